//! Component-wise operators. A constant takes its type as CubeCL gives it; then the operands are promoted
//! as in C++, and the result is converted to `out`.

use super::values::Value;
use super::{Importer, Result};
use crate::cubecl::format::Variable;
use scopegen::ir::{Constant, Elem, Op, Operand};

type Values = heapless::Vec<Value, 3>;

const fn is_half(elem: Elem) -> bool {
    matches!(elem, Elem::F16 | Elem::BF16)
}

/// C++'s usual arithmetic conversions, but for two bools, which [`promoted`] sees to.
fn common(values: &[Value]) -> Elem {
    values.iter().map(|value| value.elem()).fold(Elem::Bool, |a, b| {
        if a != b && is_half(a) && is_half(b) {
            return Elem::F32;
        }
        std::cmp::max_by_key(a, b, |elem| (elem.is_float(), elem.size(), !elem.is_signed()))
    })
}

/// A bool counts as an `int` in an operation that does not exist for bools.
const fn promoted(op: Op, elem: Elem) -> Elem {
    match elem {
        Elem::Bool if !op.signature().types.contains(elem) => Elem::I32,
        _ => elem,
    }
}

impl Importer<'_, '_> {
    pub(super) fn arithmetic(&self, op: Op, operands: &[&Variable], out: &Variable) -> Result {
        let values = self.operands(operands, out.elem())?;
        let elem = promoted(op, common(&values));
        if op == Op::Recip && !elem.is_float() {
            let one = Constant::converted(elem, 1).into();
            return self.componentwise(Op::Div, &[one, values[0]], elem, out);
        }
        if matches!(op, Op::Rem | Op::RemFloor) && elem.is_float() {
            return self.float_remainder(op, &values, elem, out);
        }
        self.componentwise(op, &values, elem, out)
    }

    /// CubeCL's is not exact, as the IR's is. It is `a − b × whole(a ÷ b)`, rounded at each step.
    fn float_remainder(&self, op: Op, values: &[Value], elem: Elem, out: &Variable) -> Result {
        let (s, item) = (self.s, self.local(out)?.item.with_elem(elem));
        let (a, b) = (self.convert(values[0], item)?, self.convert(values[1], item)?);
        let quotient = s.div(a, b);
        let mut whole = s.floor(quotient);
        if op == Op::Rem {
            whole = s.select(s.lt(quotient, 0), s.ceil(quotient), whole);
        }
        self.compute(Op::Sub, &[a, s.mul(b, whole).into()], item, self.local(out)?)
    }

    pub(super) fn function(&self, op: Op, operands: &[&Variable], out: &Variable) -> Result {
        let values = self.operands(operands, out.elem())?;
        let elem = match (common(&values), out.elem()) {
            // CubeCL picks `hexp` and the like by the result's type, but always calls `powf`.
            (given, wanted) if is_half(wanted) && (op != Op::Pow || given == wanted) => wanted,
            (Elem::F64, _) => Elem::F64,
            (given, _) if !given.is_float() && op.approximation_ulps().is_none() => Elem::F64,
            _ => Elem::F32,
        };
        self.componentwise(op, &values, elem, out)
    }

    /// The count has no say in the type.
    pub(super) fn shift(&self, op: Op, operands: &[&Variable], out: &Variable) -> Result {
        let values = self.operands(operands, out.elem())?;
        self.componentwise(op, &values, promoted(op, values[0].elem()), out)
    }

    pub(super) fn comparison(&self, op: Op, operands: &[&Variable], out: &Variable) -> Result {
        let values = self.peers(operands)?;
        self.componentwise(op, &values, promoted(op, common(&values)), out)
    }

    pub(super) fn logic(&self, op: Op, operands: &[&Variable], out: &Variable) -> Result {
        self.componentwise(op, &self.peers(operands)?, Elem::Bool, out)
    }

    pub(super) fn select(&self, operands: &[&Variable], out: &Variable) -> Result {
        let mut values = self.operands(operands, out.elem())?;
        values[0] = self.operand(operands[0], Elem::Bool)?;
        self.componentwise(Op::Select, &values, out.elem(), out)
    }

    /// The value is converted first, so a reduction works in the type of `out`.
    pub(super) fn warp(&self, op: Op, operands: &[&Variable], out: &Variable) -> Result {
        if op == Op::WarpElect {
            return self.compute(op, &[], Elem::Bool, self.local(out)?);
        }
        let values: Values = operands.iter().map(|it| self.value(it)).collect::<Result<_>>()?;
        let votes = matches!(op, Op::WarpAll | Op::WarpAny);
        self.componentwise(
            op,
            &values,
            if votes { Elem::Bool } else { promoted(op, out.elem()) },
            out,
        )
    }

    /// A 16-bit float stands for the low half of an integer, which is extended by its sign.
    pub(super) fn bitcast(&self, input: &Variable, out: &Variable) -> Result {
        let (value, out) = (self.value(input)?, self.local(out)?);
        let (from, to) = match (value.elem(), out.item.elem()) {
            (from, to) if from == to => return self.assign(out, value),
            (from, to) if is_half(from) && to.is_signed() => (from, Elem::I16),
            (from, to) if is_half(from) && to.is_integer() => (from, Elem::U16),
            (from, to) if from.is_integer() && is_half(to) => (Elem::U16, to),
            same_size => same_size,
        };
        let operand = self.convert(value, out.item.with_elem(from))?;
        self.compute(Op::Bitcast, &[operand], out.item.with_elem(to), out)
    }

    fn operands(&self, operands: &[&Variable], constants: Elem) -> Result<Values> {
        operands.iter().map(|operand| self.operand(operand, constants)).collect()
    }

    /// Of two operands, a constant takes the other's type. One on its own is a bool.
    fn peers(&self, operands: &[&Variable]) -> Result<Values> {
        let elem = match operands {
            [Variable::ConstantScalar(_), other] | [other, _] => other.elem(),
            _ => Elem::Bool,
        };
        self.operands(operands, elem)
    }

    /// Records `op` working on `elem`, with each operand converted as its role requires.
    fn componentwise(&self, op: Op, values: &[Value], elem: Elem, out: &Variable) -> Result {
        let (out, signature) = (self.local(out)?, op.signature());
        let operands = values.iter().zip(signature.operands).map(|(value, role)| {
            let elem = match role.fixed_elem() {
                Some(fixed) => fixed,
                None if role.is_typed() => elem,
                None => promoted(op, value.elem()),
            };
            let item = if role.is_lanewise() { out.item.with_elem(elem) } else { elem.into() };
            self.convert(*value, item)
        });
        let operands: heapless::Vec<Operand, 3> = operands.collect::<Result<_>>()?;
        let result = signature.result.and_then(|role| role.fixed_elem()).unwrap_or(elem);
        self.compute(op, &operands, out.item.with_elem(result), out)
    }
}
