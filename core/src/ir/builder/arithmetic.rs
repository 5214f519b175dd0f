use crate::ir::{Elem, Item, Op, Operand, Scope, Variable};

/// Defines a method that records one operation and returns its result.
macro_rules! methods {
    ($($method:ident($($operand:ident),*) = $op:ident;)*) => {$(
        #[doc = concat!("Records [`Op::", stringify!($op), "`].")]
        #[must_use = "the result is a new local, and the operands stay as they are"]
        pub fn $method(&self, $($operand: impl Into<Operand>),*) -> Variable {
            self.apply(Op::$op, &[$($operand.into()),*])
        }
    )*};
}
pub(super) use methods;

/// Arithmetic. Each method returns a new local.
impl Scope<'_> {
    methods! {
        add(a, b) = Add;
        sub(a, b) = Sub;
        mul(a, b) = Mul;
        mul_high(a, b) = MulHigh;
        div(a, b) = Div;
        rem(a, b) = Rem;
        rem_floor(a, b) = RemFloor;
        fma(a, b, c) = Fma;
        neg(a) = Neg;
        abs(a) = Abs;
        min(a, b) = Min;
        max(a, b) = Max;
        clamp(a, low, high) = Clamp;
        recip(a) = Recip;
        sqrt(a) = Sqrt;
        floor(a) = Floor;
        ceil(a) = Ceil;

        exp(a) = Exp;
        log(a) = Log;
        log1p(a) = Log1p;
        sin(a) = Sin;
        cos(a) = Cos;
        tanh(a) = Tanh;
        erf(a) = Erf;
        pow(a, b) = Pow;

        eq(a, b) = Eq;
        ne(a, b) = Ne;
        lt(a, b) = Lt;
        le(a, b) = Le;
        gt(a, b) = Gt;
        ge(a, b) = Ge;

        and(a, b) = And;
        or(a, b) = Or;
        xor(a, b) = Xor;
        not(a) = Not;
        shl(a, count) = Shl;
        shr(a, count) = Shr;
        count_ones(a) = CountOnes;
        leading_zeros(a) = LeadingZeros;
        trailing_zeros(a) = TrailingZeros;

        select(condition, a, b) = Select;
        copy(a) = Copy;
        extract(vector, component) = Extract;
        insert(vector, component, value) = Insert;
    }

    /// Converts each component to `elem`.
    #[must_use = "the result is a new local, and the operand stays as it is"]
    pub fn cast(&self, value: impl Into<Operand>, elem: Elem) -> Variable {
        self.retype(Op::Cast, value.into(), elem)
    }

    /// Reads each component's bits as `elem`, which has the same size.
    #[must_use = "the result is a new local, and the operand stays as it is"]
    pub fn bitcast(&self, value: impl Into<Operand>, elem: Elem) -> Variable {
        self.retype(Op::Bitcast, value.into(), elem)
    }

    fn retype(&self, op: Op, value: Operand, elem: Elem) -> Variable {
        let source =
            if let Operand::Variable(variable) = value { self.item(variable) } else { None };
        let item = source.map_or(Item::scalar(elem), |source| source.with_elem(elem));
        self.register(self.operation(op, &[value], Some(item)))
    }
}
