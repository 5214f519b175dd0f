//! Address modes: takes an address apart, and lets the access add up what it can.

use super::super::Selector;
use super::super::emit::Shared;
use crate::amdgpu::cdna::offsets;
use crate::amdgpu::machine::{File, Inst, Op, Operand};
use scopegen_core::ssa::{Function, Node, Opcode, Space, Type, Value};

/// `index × scale`, where `NONE` is zero.
#[derive(Clone, Copy)]
struct Term {
    index: Value,
    scale: u32,
}

/// The sum of a base, two terms and an offset.
pub(in super::super) struct Address {
    /// `NONE` for the start of shared or private memory.
    base: Value,
    /// The second is there only in an address that `is_near`.
    terms: [Term; 2],
    offset: u32,
    /// Whether it is known to be less than 4 GiB past its base.
    is_near: bool,
}

impl Address {
    /// The address of the access `node`, as a bare base unless `takes_apart`.
    #[inline]
    pub(in super::super) fn of(function: &Function<'_>, node: &Node, takes_apart: bool) -> Self {
        let is_near = node.opcode() == Opcode::LoadInvariant;
        let terms = [Term { index: Value::NONE, scale: 0 }; 2];
        let mut this = Self { base: node.arguments[0], terms, offset: node.immediates[1], is_near };
        let is_start = |value: Value| {
            matches!(function[value].opcode(), Opcode::SharedAddress | Opcode::PrivateAddress)
        };
        for term in &mut this.terms[..usize::from(takes_apart) << usize::from(is_near)] {
            let sum = &function[this.base];
            (*term, this.base) = match (sum.opcode(), sum.arguments) {
                (Opcode::MulAdd | Opcode::MulAddWide, [index, scale, base])
                    if function[index].ty() == Type::I32 =>
                {
                    let Some(scale) = function[scale].constant() else { break };
                    (Term { index, scale: scale as u32 }, base)
                }
                (Opcode::Add, [base, index, _] | [index, base, _]) if is_start(base) => {
                    (Term { index, scale: 1 }, base)
                }
                _ => break,
            };
        }
        if is_start(this.base) {
            this.offset = this.offset.wrapping_add(function[this.base].immediates[0]);
            this.base = Value::NONE;
        }
        this
    }

    pub(super) const fn move_by(&mut self, wrapping_bytes: u32) {
        self.offset = self.offset.wrapping_add(wrapping_bytes);
    }

    /// What the access reads to make it.
    pub(in super::super) fn values(&self) -> impl Iterator<Item = Value> {
        [self.base, self.terms[0].index, self.terms[1].index].into_iter()
    }
}

impl Selector<'_, '_> {
    /// `op` with its address filled in.
    pub(super) fn vector_access(&mut self, op: Op, space: Space, address: &Address) -> Inst {
        let limit = match space {
            Space::Global => offsets::GLOBAL,
            Space::Shared => offsets::LDS,
            Space::Private => offsets::SCRATCH,
        };
        let (offset, addend) = (address.offset % limit, address.offset / limit * limit);
        let [vector, scalar] = match space {
            Space::Global => self.global_address(address, addend),
            Space::Shared => {
                let sum = self.sum32(address.terms[0], address.base, addend);
                if !sum.is_sgpr() {
                    [self.in_file(File::Vector, sum, 1), Operand::NONE]
                } else {
                    let (Term { index, scale }, base) = (address.terms[0], address.base);
                    let key = Shared::VectorAddress { index, scale, base, addend };
                    [self.shared(key, |this| this.copy_to(File::Vector, sum, 1)), Operand::NONE]
                }
            }
            Space::Private => match self.sum32(address.terms[0], address.base, addend) {
                Operand::ZERO => [Operand::NONE; 2],
                sum if sum.is_vgpr() => [sum, Operand::NONE],
                sum => [Operand::NONE, self.in_file(File::Scalar, sum, 1)],
            },
        };
        Inst::new(op, [], [vector, Operand::NONE, scalar]).with_immediate(offset as i32)
    }

    pub(super) fn scalar_access(&mut self, op: Op, address: &Address) -> Inst {
        let (offset, addend) =
            (address.offset % offsets::SCALAR, address.offset / offsets::SCALAR * offsets::SCALAR);
        let (base, distance) = if self.is_near(address, addend) {
            (self.plain(address.base), self.distance(address, addend))
        } else {
            (self.sum64(address, addend, File::Scalar), Operand::ZERO)
        };
        let distance = match distance {
            Operand::ZERO => Operand::NONE,
            distance => self.in_file(File::Scalar, distance, 1),
        };
        let base = self.in_file(File::Scalar, base, 2);
        Inst::new(op, [], [base, distance]).with_immediate(offset as i32)
    }

    /// A vector address, or a vector offset and a scalar base.
    fn global_address(&mut self, address: &Address, addend: u32) -> [Operand; 2] {
        let base = self.plain(address.base);
        if base.is_sgpr() && self.is_near(address, addend) {
            let distance = self.distance(address, addend);
            return [self.in_file(File::Vector, distance, 1), base];
        }
        [self.sum64(address, addend, File::Vector), Operand::NONE]
    }

    fn is_near(&self, address: &Address, addend: u32) -> bool {
        let Term { index, scale } = address.terms[0];
        let largest = ((1_u64 << self.values.bits(index)) - 1) * u64::from(scale);
        address.is_near || largest + u64::from(addend) <= u32::MAX.into()
    }

    /// From the base to an address that is near it.
    fn distance(&mut self, address: &Address, addend: u32) -> Operand {
        let [first, second] = address.terms;
        if second.index == Value::NONE {
            return self.sum32(first, Value::NONE, addend);
        }
        let row = self.sum32(second, Value::NONE, addend);
        self.multiply_add(first.index, Operand::constant(first.scale), row)
    }

    fn sum32(&mut self, Term { index, scale }: Term, base: Value, addend: u32) -> Operand {
        match (index, base, addend) {
            (Value::NONE, Value::NONE, _) => return Operand::constant(addend),
            (Value::NONE, _, 0) => return self.plain(base),
            (_, Value::NONE, 0) if scale == 1 => return self.plain(index),
            _ => {}
        }
        self.shared(Shared::Address { index, scale, base, addend, width: 1 }, |this| {
            let start = match (base, addend) {
                (Value::NONE, _) => Operand::constant(addend),
                (_, 0) => this.plain(base),
                _ => {
                    let base = this.plain(base);
                    this.add(base, Operand::constant(addend))
                }
            };
            match index {
                Value::NONE => start,
                _ => this.multiply_add(index, Operand::constant(scale), start),
            }
        })
    }

    /// The sum in a pair of `file`.
    fn sum64(&mut self, address: &Address, addend: u32, file: File) -> Operand {
        let Address { base, terms: [Term { index, scale }, second], .. } = *address;
        let compute = |this: &mut Self| {
            let mut sum = this.plain(base);
            if addend != 0 {
                let addend = this.constant64(addend.into());
                sum = this.add64(sum, addend);
            }
            for Term { index, scale } in
                address.terms.into_iter().filter(|it| it.index != Value::NONE)
            {
                let index = this.plain(index);
                let index = this.in_file(file, index, 1);
                sum = this.multiply_add_wide(index, Operand::constant(scale), sum);
            }
            this.in_file(file, sum, 2)
        };
        if file == File::Scalar || second.index != Value::NONE || index == Value::NONE {
            return compute(self);
        }
        self.shared(Shared::Address { index, scale, base, addend, width: 2 }, compute)
    }
}
