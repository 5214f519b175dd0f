//! Gives each live value a virtual register, and prints values as operands.

use super::arithmetic::paired_conversion;
use super::{Printer, disguise};
use crate::output::Padded;
use scopegen_core::ssa::{Function, Node, Opcode, Type, Value};

/// The register number of a constant that is printed in place.
const IMMEDIATE: u32 = u32::MAX;
/// Marks a constant that is yet to be numbered. Lowering leaves only positions of nodes there.
const WANTS_REGISTER: u32 = u32::MAX - 1;
/// Where a slot keeps the position of its last write so far, while registers are assigned.
const LAST_WRITE: usize = 0;

/// PTX's untyped register classes, which integers and floats share.
#[derive(Clone, Copy)]
pub(super) enum Class {
    Predicate,
    Half,
    Word,
    Double,
}

impl Class {
    pub(super) const ALL: [Self; 4] = [Self::Predicate, Self::Half, Self::Word, Self::Double];

    #[inline]
    pub(super) const fn of(ty: Type) -> Self {
        match ty {
            Type::None | Type::Bool => Self::Predicate,
            Type::F16 | Type::BF16 => Self::Half,
            Type::I32 | Type::F32 => Self::Word,
            Type::I64 | Type::F64 => Self::Double,
        }
    }

    /// Its type, and the space after.
    #[inline]
    pub(super) fn type_name(self) -> &'static Padded {
        const NAMES: [Padded; 4] = [
            Padded::new(".pred "),
            Padded::new(".b16 "),
            Padded::new(".b32 "),
            Padded::new(".b64 "),
        ];
        &NAMES[self as usize]
    }

    #[inline]
    pub(super) const fn prefix(self) -> [u8; 2] {
        [b'%', b"phrd"[self as usize]]
    }
}

/// What [`assign`] found.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    /// How many each class has.
    pub(super) counts: [u32; 4],
    /// Whether some constant is in a register in order to be disguised.
    pub(super) has_disguises: bool,
}

/// Numbers the registers densely into each node's `scratch`.
///
/// A read shares its slot's register, unless it is still needed after the slot's next write. ptxas
/// does not always see through such copies, and then holds every accumulator of a loop twice.
pub(super) fn assign(function: &mut Function<'_>) -> Registers {
    let (mut counts, mut has_disguises) = ([0; 4], false);
    let mut give_register = |node: &mut Node| {
        let count = &mut counts[Class::of(node.ty()) as usize];
        node.scratch = *count;
        *count += 1;
    };
    for position in 0..function.nodes.len() {
        if !function.nodes[position].is_live() {
            continue;
        }
        if let Some(constant) = disguise::misleading_constant(function, &function.nodes[position]) {
            has_disguises = true;
            let constant_is_ahead = constant.index() as usize > position;
            let constant = &mut function.nodes[constant.index() as usize];
            if constant_is_ahead {
                constant.scratch = WANTS_REGISTER;
            } else if constant.scratch == IMMEDIATE {
                give_register(constant);
            }
        }
        let arguments = function.nodes[position].arguments;
        let sources =
            paired_conversion(function, &function.nodes[position]).unwrap_or([Value::NONE; 2]);
        for argument in arguments.into_iter().chain(sources) {
            if is_overwritten(function, argument) {
                give_register(&mut function.nodes[argument.index() as usize]);
            }
        }
        let node = &mut function.nodes[position];
        match node.opcode() {
            Opcode::Slot => {
                node.immediates[LAST_WRITE] = 0;
                give_register(node);
            }
            Opcode::Write => {
                function.nodes[arguments[0].index() as usize].immediates[LAST_WRITE] =
                    position as u32;
            }
            Opcode::Read => function.nodes[position].scratch = function[arguments[0]].scratch,
            // Half-precision instructions take no immediates, and few take a constant predicate.
            Opcode::Const if node.ty().bits() >= 32 && node.scratch != WANTS_REGISTER => {
                node.scratch = IMMEDIATE
            }
            // Nor do matrix instructions, or a store of several registers.
            Opcode::List if node.arguments[1] != Value::NONE => {
                let [a, b, _] = node.arguments;
                for member in [a, b] {
                    let member = &mut function.nodes[member.index() as usize];
                    if member.scratch == IMMEDIATE {
                        give_register(member);
                    }
                }
            }
            _ if node.ty() != Type::None => give_register(node),
            _ => {}
        }
    }
    Registers { counts, has_disguises }
}

/// Whether `value` is a read that shares the register of a slot that has been written since. No
/// later write can come round to here, since a loop inside the slot's own is left after any write.
#[inline]
fn is_overwritten(function: &Function<'_>, value: Value) -> bool {
    let read = &function[value];
    read.opcode() == Opcode::Read && {
        let slot = &function[read.arguments[0]];
        slot.scratch == read.scratch && slot.immediates[LAST_WRITE] > value.index()
    }
}

/// Whether a leaf has to be put in a register.
pub(super) const fn has_register(node: &Node) -> bool {
    node.scratch != IMMEDIATE
}

impl Printer<'_, '_> {
    #[inline]
    pub(super) fn operand(&mut self, value: Value) -> &mut Self {
        let node = &self.function[value];
        if has_register(node) {
            self.out.array(Class::of(node.ty()).prefix()).decimal(node.scratch);
        } else {
            self.immediate(node);
        }
        self
    }

    /// A comma and an operand.
    #[inline]
    pub(super) fn then(&mut self, value: Value) -> &mut Self {
        self.out.text(", ");
        self.operand(value)
    }

    #[inline]
    pub(super) fn end(&mut self) {
        self.out.text(";\n");
    }

    pub(super) fn immediate(&mut self, constant: &Node) {
        let ([low, high], out) = (constant.immediates, &mut self.out);
        match constant.ty() {
            Type::F32 => out.text("0f").hex(low),
            Type::F64 => out.text("0d").hex(high).hex(low),
            _ if high != 0 => out.text("0x").hex(high).hex(low),
            _ if low < 10_000 => out.decimal(low),
            _ => out.text("0x").hex(low),
        };
    }

    /// Several values in braces, or one as it is.
    pub(super) fn vector(&mut self, values: impl Iterator<Item = Value> + Clone) -> &mut Self {
        let braces = values.clone().nth(1).is_some();
        for (position, value) in values.enumerate() {
            match position {
                0 if braces => _ = self.out.text("{"),
                0 => {}
                _ => _ = self.out.text(", "),
            }
            self.operand(value);
        }
        if braces {
            self.out.text("}");
        }
        self
    }

    /// Starts a `mov` to `target`.
    #[inline]
    pub(super) fn move_to(&mut self, target: Value) -> &mut Self {
        self.out.text("\tmov").padded(Class::of(self.function[target].ty()).type_name());
        self.operand(target)
    }

    #[inline]
    pub(super) fn copy(&mut self, target: Value, source: Value) {
        self.move_to(target).then(source).end();
    }
}
