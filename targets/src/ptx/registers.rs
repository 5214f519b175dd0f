//! Gives each live value a virtual register, and prints values as operands.

use super::Printer;
use super::arithmetic::paired_conversion;
use super::disguise::is_suspect;
use crate::output::{Output, Padded};
use bytemuck::{Pod, Zeroable};
use scopegen_core::arena::Arena;
use scopegen_core::ssa::{self, Function, Node, Opcode, Table, Type, Value};
use scopegen_core::{Error, by_opcode, table};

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
        const BY_TYPE: &[Class; Type::ALL.len()] = &table!(|number| match Type::ALL[number] {
            Type::None | Type::Bool => Class::Predicate,
            Type::F16 | Type::BF16 => Class::Half,
            Type::I32 | Type::F32 => Class::Word,
            Type::I64 | Type::F64 => Class::Double,
        });
        BY_TYPE[ty as usize]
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

/// That of a 64-bit constant.
const LONGEST_OPERAND: usize = 18;

/// Where a live value is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Place {
    /// Its register, or the constant that it is, as an operand. A value is mostly printed several times.
    text: [u8; LONGEST_OPERAND],
    len: u8,
    /// Of a read: whether it shares the register of a phi that has been written since.
    is_overwritten: u8,
    /// Chains a phi to its reads since its last write, a loop to the one around it, and a leaf or
    /// a suspect to the next.
    next: Value,
}

const LEAVES: usize = 0;
const SUSPECTS: usize = 1;

/// The registers of a function, numbered densely in each class.
pub(super) struct Registers<'w> {
    places: Table<'w, Place>,
    pub(super) counts: [u32; Class::ALL.len()],
    /// No read from here on is overwritten, which saves looking most values up.
    intact_from: Value,
    /// The first leaf, and the first node that [may need a disguise](is_suspect).
    firsts: [Value; 2],
}

impl<'w> Registers<'w> {
    pub(super) const fn workspace_size(nodes: usize) -> usize {
        Table::<Place>::workspace_size(nodes)
    }

    /// A read shares its phi's register, unless it may still be needed after the phi's next write.
    /// ptxas does not always see through such copies, and then holds every accumulator of a loop twice.
    pub(super) fn assign(function: &Function<'_>, arena: &mut Arena<'w>) -> Result<Self, Error> {
        let mut this = Self {
            places: Table::new(function, arena)?,
            counts: [0; _],
            intact_from: Value::NONE,
            firsts: [Value::NONE; 2],
        };
        let (mut innermost_loop, mut lasts) = (Value::NONE, [Value::NONE; 2]);
        for (value, node) in function.iter().filter(|(_, node)| node.is_live()) {
            let [a, b, _] = node.arguments;
            this.places[value] = Place::zeroed();
            if node.class() == ssa::Class::Leaf {
                // Half-precision instructions take no immediates, and few take a constant predicate.
                if node.is(Opcode::Const) && node.ty().bits() >= 32 {
                    let place = &mut this.places[value];
                    place.len = immediate(&mut Output::new(&mut place.text), node).len() as u8;
                } else {
                    this.give(value, node.ty());
                }
                this.append(LEAVES, &mut lasts, value);
                continue;
            }
            node.arguments.into_iter().for_each(|it| this.preserve(function, it));
            if by_opcode!(node, |opcode| -> bool { is_suspect(opcode) }) {
                this.append(SUSPECTS, &mut lasts, value);
            }
            if !by_opcode!(node, |opcode| -> bool {
                matches!(opcode, Opcode::Read | Opcode::PackHalves)
            }) & (node.ty() != Type::None)
            {
                this.give(value, node.ty());
                continue;
            }
            match node.opcode() {
                Opcode::Read => {
                    this.places[value] = this.places[a];
                    this.places[a].next = value;
                }
                Opcode::Write => this.overwrite(function, a, innermost_loop),
                Opcode::Loop => {
                    this.places[value].next = core::mem::replace(&mut innermost_loop, value)
                }
                Opcode::End if a == innermost_loop => innermost_loop = this.places[a].next,
                // Matrix instructions take no immediates, nor does a store of several registers.
                Opcode::List if b != Value::NONE => {
                    this.insist(function, a);
                    this.insist(function, b);
                }
                Opcode::PackHalves => {
                    let sources = paired_conversion(function, node).into_iter().flatten();
                    sources.for_each(|source| this.preserve(function, source));
                    this.give(value, node.ty());
                }
                _ => {}
            }
        }
        Ok(this)
    }

    #[inline]
    fn append(&mut self, chain: usize, lasts: &mut [Value; 2], value: Value) {
        match core::mem::replace(&mut lasts[chain], value) {
            Value::NONE => self.firsts[chain] = value,
            last => self.places[last].next = value,
        }
    }

    pub(super) const fn first_leaf(&self) -> Value {
        self.firsts[LEAVES]
    }

    pub(super) const fn first_suspect(&self) -> Value {
        self.firsts[SUSPECTS]
    }

    /// The leaf or the suspect after `value`, or `NONE`.
    #[inline]
    pub(super) fn after(&self, value: Value) -> Value {
        self.places[value].next
    }

    #[inline]
    fn give(&mut self, value: Value, ty: Type) {
        let class = Class::of(ty);
        let count = &mut self.counts[class as usize];
        let place = &mut self.places[value];
        place.len = Output::new(&mut place.text).numbered(class.prefix(), *count).len() as u8;
        place.is_overwritten = 0;
        *count += 1;
    }

    /// Keeps `value`, if it is a constant, from being printed in place.
    #[inline]
    pub(super) fn insist(&mut self, function: &Function<'_>, value: Value) {
        if !self.has(value) {
            self.give(value, function[value].ty());
        }
    }

    /// Notes a use of `value`, which must still be in its register by then.
    #[inline]
    fn preserve(&mut self, function: &Function<'_>, value: Value) {
        if value < self.intact_from && self.places[value].is_overwritten != 0 {
            self.give(value, function[value].ty());
        }
    }

    /// Notes a write of `phi`. A read from before the loop may have a use that the next trip comes
    /// round to.
    fn overwrite(&mut self, function: &Function<'_>, phi: Value, innermost_loop: Value) {
        let mut read = core::mem::replace(&mut self.places[phi].next, Value::NONE);
        while read != Value::NONE {
            let next = self.places[read].next;
            self.places[read].is_overwritten = 1;
            self.intact_from = self.intact_from.max(read.offset(1));
            if read < innermost_loop {
                self.preserve(function, read);
            }
            read = next;
        }
    }

    /// Whether `value` is in a register. A constant may be printed in place instead.
    #[inline]
    pub(super) fn has(&self, value: Value) -> bool {
        self.places[value].text[0] == b'%'
    }

    #[inline]
    pub(super) fn is_shared(&self, read: Value, phi: Value) -> bool {
        self.places[read].text == self.places[phi].text
    }
}

pub(super) fn immediate<'o, 'a>(out: &'o mut Output<'a>, constant: &Node) -> &'o mut Output<'a> {
    let [low, high] = constant.immediates;
    match constant.ty() {
        Type::F32 => out.text("0f").hex(low),
        Type::F64 => out.text("0d").hex(high).hex(low),
        _ if high != 0 => out.text("0x").hex(high).hex(low),
        _ if low < 10_000 => out.decimal(low),
        _ => out.text("0x").hex(low),
    }
}

impl Printer<'_, '_> {
    #[inline(always)]
    pub(super) fn operand(&mut self, value: Value) -> &mut Self {
        let place = &self.registers.places[value];
        self.out.prefix(&place.text, place.len.into());
        self
    }

    /// A comma and an operand.
    #[inline(always)]
    pub(super) fn then(&mut self, value: Value) -> &mut Self {
        self.out.text(", ");
        self.operand(value)
    }

    /// Ends a statement with these operands, of which the last may be `NONE`.
    #[inline(always)]
    pub(super) fn end_with(&mut self, operands: [Value; 4]) {
        let places = operands.map(|it| &self.registers.places[it]);
        self.out.list(places.map(|it| (&it.text, it.len)), *b";\n");
    }

    #[inline]
    pub(super) fn end(&mut self) {
        self.out.text(";\n");
    }

    /// Several values in braces, or one as it is.
    pub(super) fn vector(&mut self, mut values: impl Iterator<Item = Value>) -> &mut Self {
        let Some(first) = values.next() else { return self };
        let Some(second) = values.next() else { return self.operand(first) };
        self.out.text("{");
        self.operand(first).then(second);
        values.for_each(|value| _ = self.then(value));
        self.out.text("}");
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
