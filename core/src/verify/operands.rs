//! Checks an operation's variables against its row of the operation table.

use super::Verifier;
use crate::ir::{Class, Effect, Elem, Item, Op, Operation, Role, Signature, Variable};
use crate::{ErrorKind, Place};

/// What the variables seen so far have settled.
struct Typing {
    elem: Option<Elem>,
    /// The components of the vectors among the operands.
    width: u8,
    /// Whether an array's item set `width`, which nothing may then exceed.
    width_is_fixed: bool,
}

impl Verifier<'_> {
    pub(super) fn check_variables(&self, operation: &Operation) -> Result<(), ErrorKind> {
        // Most operations are arithmetic. They get a copy of the checks in which the roles are known.
        const IS_ARITHMETIC: &[bool; Op::ALL.len()] = &table!(|number| matches!(
            Op::ALL[number].signature(),
            Signature {
                effect: Effect::Pure,
                result: Some(Role::Lanes),
                operands: [Role::Lanes]
                    | [Role::Lanes, Role::Lanes]
                    | [Role::Lanes, Role::Lanes, Role::Lanes],
                ..
            }
        ));
        let signature = operation.op().signature();
        if IS_ARITHMETIC[operation.op() as usize] {
            self.check_roles(operation, |_| Role::Lanes, Some(Role::Lanes), Effect::Pure)
        } else {
            self.check_roles(
                operation,
                |position| signature.operands[position],
                signature.result,
                signature.effect,
            )
        }
    }

    #[inline(always)]
    fn check_roles(
        &self,
        operation: &Operation,
        role_of: impl Fn(usize) -> Role,
        result_role: Option<Role>,
        effect: Effect,
    ) -> Result<(), ErrorKind> {
        let signature = operation.op().signature();
        let mut typing = Typing { elem: None, width: 1, width_is_fixed: false };
        for position in 0..signature.operands.len() {
            let role = role_of(position);
            let (variable, place) = (operation.operand(position), Place::Operand(position as u8));
            if role == Role::Layout && variable == Variable::ABSENT {
                continue;
            }
            let (class, item) = self.in_scope(variable).ok_or(ErrorKind::NotInScope(place))?;
            check_kind(role, class, place)?;
            if role == Role::Size
                && self.body.constant(variable).is_none_or(|size| size.bits() == 0)
            {
                return Err(ErrorKind::WrongKind { place, expected: "a constant above zero" });
            }
            // These fragments differ in type by design, and have rules of their own.
            if role != Role::Matrix || !matches!(operation.op(), Op::MatrixMulAdd | Op::MatrixCast)
            {
                typing.operand(role, item, place)?;
            }
        }
        match (result_role, operation.result()) {
            (Some(role), Some(result)) => {
                let item = self.check_result(operation, role, effect, result)?;
                typing.result(role, item, operation.op(), self.body.index_type())?;
            }
            (None, None) => {}
            (Some(_), None) => return Err(ErrorKind::Invalid("needs a result")),
            (None, Some(_)) => return Err(ErrorKind::Invalid("has no result")),
        }
        match typing.elem {
            Some(elem) if !signature.types.contains(elem) => Err(ErrorKind::NotDefinedOn(elem)),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn check_result(
        &self,
        operation: &Operation,
        role: Role,
        effect: Effect,
        result: Variable,
    ) -> Result<Item, ErrorKind> {
        let must_declare = matches!(effect, Effect::Declares | Effect::Deferred)
            || matches!(role, Role::Map | Role::Accumulator | Role::Factor);
        let wrong = |expected| Err(ErrorKind::WrongKind { place: Place::Result, expected });
        match (operation.declares(self.index), must_declare) {
            (true, false) if role == Role::Matrix => return wrong("an existing matrix fragment"),
            (true, _) if operation.item().exists() => return Ok(operation.item()),
            (true, _) => return Err(ErrorKind::Invalid(Item::WIDTH_RULE)),
            (false, true) => return wrong("a new variable"),
            (false, false) => {}
        }
        match self.in_scope(result).ok_or(ErrorKind::NotInScope(Place::Result))? {
            (Class::Matrix, item) if role == Role::Matrix => Ok(item),
            _ if role == Role::Matrix => wrong("a matrix fragment"),
            (Class::Local, item) => Ok(item),
            _ => wrong("a local"),
        }
    }

    #[inline(always)]
    fn in_scope(&self, variable: Variable) -> Option<(Class, Item)> {
        if let Some(declaration) = variable.declaration() {
            // Had its scope ended, any scope now open at that depth would have begun after it.
            let depth = usize::from(self.body.get(declaration)?.0.depth);
            if declaration >= self.index || depth > 0 && *self.open.get(depth - 1)? > declaration {
                return None;
            }
        }
        self.body.classify(variable)
    }
}

#[inline(always)]
fn check_kind(role: Role, class: Class, place: Place) -> Result<(), ErrorKind> {
    let (fits, expected) = match role {
        Role::Array => (
            matches!(class, Class::Buffer | Class::Shared | Class::LocalArray | Class::Slice),
            "an array",
        ),
        Role::Buffer | Role::Layout => (class == Class::Buffer, "an input or an output"),
        Role::ScalarParameter => (class == Class::Scalar, "a scalar parameter"),
        Role::Matrix => (class == Class::Matrix, "a matrix fragment"),
        Role::Mbarrier => (matches!(class, Class::Shared | Class::Slice), "a shared array"),
        Role::Map => (class == Class::TensorMap, "a tensor map"),
        Role::Accumulator => (class == Class::Accumulator, "a warp group's accumulator"),
        Role::Factor => (
            matches!(class, Class::Local | Class::Shared | Class::Slice | Class::Factor),
            "a vector, a shared array or a `group_factor`",
        ),
        Role::Text => (class == Class::Text, "a text"),
        Role::Label => (class == Class::Constant, "a constant"),
        _ => (
            matches!(class, Class::Local | Class::Constant | Class::Builtin | Class::Scalar),
            "a value",
        ),
    };
    if fits { Ok(()) } else { Err(ErrorKind::WrongKind { place, expected }) }
}

impl Typing {
    #[inline(always)]
    fn operand(&mut self, role: Role, found: Item, place: Place) -> Result<(), ErrorKind> {
        if matches!(role, Role::Counts | Role::Index | Role::Label) && !found.elem().is_integer() {
            return Err(ErrorKind::WrongKind { place, expected: "an integer" });
        }
        let width = match role {
            Role::Layout => found.width(),
            // The two may differ in type, and have rules of their own.
            Role::Factor => {
                self.elem.get_or_insert(found.elem());
                return Ok(());
            }
            Role::Sums if found.width() > 1 => 8,
            Role::Array if self.width_is_fixed => self.width,
            Role::Array | Role::Buffer => {
                (self.width, self.width_is_fixed) = (found.width(), true);
                found.width()
            }
            _ if !role.is_lanewise() || found.width() == 1 => 1,
            _ => self.widen(found.width()),
        };
        self.expect(role, width, found, place)
    }

    #[inline(always)]
    fn result(&mut self, role: Role, found: Item, op: Op, index: Elem) -> Result<(), ErrorKind> {
        // A bitcast's width goes by its size, which `check_bitcast` sees to, as `check_sums` does for sums.
        if matches!(role, Role::View | Role::Sums) || role == Role::Converted && op == Op::Bitcast {
            return Ok(());
        }
        if role == Role::Index && found != index.into() {
            return Err(ErrorKind::WrongType {
                place: Place::Result,
                expected: index.into(),
                found,
            });
        }
        // A result may be a vector of scalar operands, unless it has to match an array's item.
        let follows_operands =
            role.is_lanewise() || matches!(op, Op::Slice | Op::Shared | Op::LocalArray);
        let width = if follows_operands { self.widen(found.width()) } else { 1 };
        self.expect(role, width, found, Place::Result)
    }

    #[inline(always)]
    fn widen(&mut self, width: u8) -> u8 {
        if self.width == 1 && !self.width_is_fixed {
            self.width = width;
        }
        self.width
    }

    #[inline(always)]
    fn expect(
        &mut self,
        role: Role,
        width: u8,
        found: Item,
        place: Place,
    ) -> Result<(), ErrorKind> {
        let elem = match role.fixed_elem() {
            Some(elem) => elem,
            None if role.is_typed() => *self.elem.get_or_insert(found.elem()),
            None => found.elem(),
        };
        if (elem, width) == (found.elem(), found.width()) {
            return Ok(());
        }
        Err(ErrorKind::WrongType {
            place,
            expected: Item::new(elem, width).unwrap_or(found),
            found,
        })
    }
}
