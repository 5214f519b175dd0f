//! Appends instructions, moving their operands to where the encoding wants them.

use super::Selector;
use crate::amdgpu::cdna::{choices, is_encodable, wave};
use crate::amdgpu::machine::{File, Inst, Op, Operand, Traits, Type};
use scopegen_core::ssa::{ShuffleMode, Value};

/// Something that is no SSA value, but is worth computing once for several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shared {
    Lane,
    Constant {
        bits: u64,
        width: u8,
        file: File,
    },
    /// A pair of registers with this f32 in the first.
    LowOfPair(Value, File),
    /// The address of the lane that a shuffle by this value reads.
    SourceLane(ShuffleMode, Value),
    /// This float, with a signalling NaN made quiet.
    Quiet(Value),
    Reciprocal {
        divisor: Value,
        is_signed: bool,
    },
    /// `index × scale + base + addend`, in one or two registers.
    Address {
        index: Value,
        scale: u32,
        base: Value,
        addend: u32,
        width: u8,
    },
    /// The same of one scalar register, copied to a vector one.
    VectorAddress {
        index: Value,
        scale: u32,
        base: Value,
        addend: u32,
    },
}

/// The latest [`Shared`] things with each hash, and the regions that computed them.
pub(super) struct Memo([(Shared, Operand, Value); Self::SIZE]);

impl Memo {
    const SIZE: usize = 64;

    pub(super) const fn new() -> Self {
        Self([(Shared::Lane, Operand::NONE, Value::NONE); Self::SIZE])
    }

    #[inline]
    fn position(key: Shared) -> usize {
        let number = match key {
            // It is used far apart, so it has a place of its own.
            Shared::Lane => return 0,
            Shared::Quiet(value) => value.index() ^ 1 << 22,
            Shared::LowOfPair(value, file) => value.index() ^ (file as u32) << 20,
            Shared::Constant { bits, file, .. } => {
                (bits >> 32) as u32 ^ (bits as u32).rotate_right(13) ^ (file as u32 + 1) << 9
            }
            Shared::Reciprocal { divisor: value, .. } | Shared::SourceLane(_, value) => {
                value.index()
            }
            Shared::Address { index, scale, base, addend, .. } => {
                index.index() ^ base.index() << 12 ^ scale << 22 ^ addend
            }
            Shared::VectorAddress { index, base, .. } => !(index.index() ^ base.index() << 12),
        };
        (number.wrapping_mul(0x9e37_79b9) >> (32 - Self::SIZE.ilog2())).max(1) as usize
    }
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn push(&mut self, inst: Inst) {
        match self.code.buffer.get_mut(self.code.len) {
            Some(free) => {
                *free = Inst { origin: self.origin, ..inst };
                self.code.len += 1;
            }
            None => self.overflowed = true,
        }
    }

    #[inline]
    pub(super) fn fresh(&mut self, file: File, width: u8) -> Operand {
        self.registers += 1;
        Operand::virtual_register(file, self.registers - 1, width)
    }

    /// A register that will be written in parts, or by only some lanes at a time.
    pub(super) fn undefined(&mut self, file: File, width: u8) -> Operand {
        let register = self.fresh(file, width);
        self.push(Inst::new(Op::UNDEFINED, [register], []));
        register
    }

    /// What `compute` gave for `key` in a region that is still open, or else what it gives now.
    #[inline]
    pub(super) fn shared(
        &mut self,
        key: Shared,
        compute: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let position = Memo::position(key);
        let (known, operand, region) = self.memo.0[position];
        if known == key && !operand.is_none() && self.values[region].has_ended == 0 {
            return operand;
        }
        let operand = compute(self);
        self.memo.0[position] = (key, operand, self.region);
        operand
    }

    /// Registers that hold `bits`. Others may be reading them too.
    pub(super) fn constant_in(&mut self, file: File, bits: u64, width: u8) -> Operand {
        self.shared(Shared::Constant { bits, width, file }, |this| {
            let halves = [bits as u32, (bits >> 32) as u32].map(Operand::constant);
            let whole = if width == 1 { Some(halves[0]) } else { Operand::constant64(bits) };
            match whole {
                Some(whole) => this.copy_to(file, whole, width),
                None => this.join_in(file, halves),
            }
        })
    }

    /// A 64-bit constant, inline if it can be.
    pub(super) fn constant64(&mut self, bits: u64) -> Operand {
        Operand::constant64(bits).unwrap_or_else(|| self.constant_in(File::Scalar, bits, 2))
    }

    /// A source in a vector register that ends up in a scalar one must be uniform.
    pub(super) fn copy(&mut self, to: Operand, from: Operand) {
        let op = match (from.is_constant(), to.is_vgpr(), to.width) {
            _ if to == from => return,
            (true, true, 1) => Op::V_MOV_B32,
            (true, true, _) => choices::MOVE_PAIR,
            (true, false, 1) => Op::S_MOV_B32,
            (true, false, _) => Op::S_MOV_B64,
            (false, ..) => Op::COPY,
        };
        self.push(Inst::new(op, [to], [from]));
    }

    pub(super) fn copy_to(&mut self, file: File, from: Operand, width: u8) -> Operand {
        let register = self.fresh(file, width);
        self.copy(register, from);
        register
    }

    /// `operand`, in a register of `file` and with the same modifiers.
    #[inline]
    pub(super) fn in_file(&mut self, file: File, operand: Operand, width: u8) -> Operand {
        if operand.is_register() && file_for(&[operand]) == file {
            return operand;
        }
        let register = if operand.is_constant() {
            let bits = operand.constant_bits(4 * u32::from(width)) as u64;
            self.constant_in(file, bits & u64::MAX >> (64 - 32 * u32::from(width)), width)
        } else {
            self.copy_to(file, operand.with_modifiers(0), width)
        };
        register.with_modifiers(operand.modifiers)
    }

    /// The pair of a low and a high word.
    pub(super) fn join(&mut self, halves: [Operand; 2]) -> Operand {
        self.join_in(file_for(&halves), halves)
    }

    fn join_in(&mut self, file: File, [low, high]: [Operand; 2]) -> Operand {
        let pair = self.undefined(file, 2);
        self.copy(pair.part(0, 1), low);
        self.copy(pair.part(1, 1), high);
        pair
    }

    /// A scalar operation, with a new register for its result if it has one.
    #[inline]
    pub(super) fn scalar<const N: usize>(&mut self, op: Op, uses: [Operand; N]) -> Operand {
        let result = match op.row().defs[0].width() {
            0 => Operand::NONE,
            width => self.fresh(File::Scalar, width),
        };
        self.scalar_into(result, op, uses);
        result
    }

    #[inline]
    pub(super) fn scalar_into<const N: usize>(&mut self, to: Operand, op: Op, uses: [Operand; N]) {
        let mut inst = Inst::new(op, [to], uses);
        let [a, b, _] = inst.uses;
        if a.is_literal() && b.is_literal() && a != b {
            inst.uses[1] = self.in_file(File::Scalar, b, 1);
        }
        self.push(inst);
    }

    /// A vector operation, with a new register for its result.
    #[inline]
    pub(super) fn vector<const N: usize>(&mut self, op: Op, uses: [Operand; N]) -> Operand {
        let ty = op.row().defs[0];
        let file = if matches!(ty, Type::Mask | Type::Lane) { File::Scalar } else { File::Vector };
        let result = self.fresh(file, ty.width());
        self.vector_into(result, op, uses);
        result
    }

    /// Gives the carry, if the operation has one.
    #[inline]
    pub(super) fn vector_into<const N: usize>(
        &mut self,
        to: Operand,
        op: Op,
        uses: [Operand; N],
    ) -> Operand {
        let has_carry = op.row().defs[1] == Type::Mask;
        let carry =
            if has_carry { self.fresh(File::Scalar, wave::MASK_WIDTH) } else { Operand::NONE };
        self.push_vector(Inst::new(op, [to, carry], uses));
        carry
    }

    /// The scalar operation if no source is in a vector register, or else the vector one.
    #[inline]
    pub(super) fn either<const N: usize>(&mut self, ops: [Op; 2], uses: [Operand; N]) -> Operand {
        match file_for(&uses) {
            File::Scalar => self.scalar(ops[0], uses),
            File::Vector => self.vector(ops[1], uses),
        }
    }

    pub(super) fn push_vector(&mut self, mut inst: Inst) {
        if !is_encodable(&inst) {
            self.legalise(&mut inst);
        }
        self.push(inst);
    }

    /// Leaves one source on the constant bus: the mask if there is one, else rather a register than a
    /// literal, whose copy others can share.
    fn legalise(&mut self, inst: &mut Inst) {
        let row = inst.row();
        let mut on_bus = match () {
            () if row.uses[2] == Type::Mask => inst.uses[2],
            () if row.has(Traits::READS_VCC) => Operand::VCC,
            () => inst.uses.into_iter().find(|it| it.is_sgpr()).unwrap_or(Operand::NONE),
        }
        .with_modifiers(0);
        for (source, ty) in inst.uses.iter_mut().zip(row.uses) {
            let bare = source.with_modifiers(0);
            if on_bus.is_none() && bare.is_literal() {
                on_bus = bare;
            } else if (bare.is_sgpr() || bare.is_literal()) && bare != on_bus {
                *source = self.in_file(File::Vector, *source, ty.width());
            }
        }
        if on_bus.is_literal() && !is_encodable(inst) {
            for source in inst.uses.iter_mut().filter(|it| it.is_literal()) {
                *source = self.in_file(File::Scalar, *source, 1);
            }
        }
    }
}

/// Where an integer operation on these sources runs.
#[inline]
pub(super) fn file_for(sources: &[Operand]) -> File {
    if sources.iter().any(|it| it.is_vgpr()) { File::Vector } else { File::Scalar }
}

/// The low and high words of a 64-bit operand without modifiers.
#[inline]
pub(super) fn halves(pair: Operand) -> [Operand; 2] {
    if pair.is_constant() {
        let bits = pair.constant_bits(8);
        return [bits as u32, (bits >> 32) as u32].map(Operand::constant);
    }
    [pair.part(0, 1), pair.part(1, 1)]
}

/// The bits of a 32-bit operand, if it is a constant.
#[inline]
pub(super) fn known(word: Operand) -> Option<u32> {
    word.is_constant().then(|| word.constant_bits(4) as u32)
}

/// A word as the source of an f16 operation, to which inline floats mean other bits.
pub(super) fn as_half(word: Operand) -> Operand {
    let half = |bits| Operand::constant16(bits as u16).with_modifiers(word.modifiers);
    known(word).map_or(word, half)
}
