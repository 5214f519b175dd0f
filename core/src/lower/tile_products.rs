//! The products of fragments that are held as [tiles](super::tiles).

use super::Lowerer;
use super::tiles::{TileLayout, tile_count};
use super::variables::{Components, NO_COMPONENTS};
use crate::ir::{Elem, Matrix};
use crate::ssa::{Opcode, Type, Value};

/// What a lane of an MFMA holds of a factor, and of the sums.
type Words = [Value; 2];
const MFMA_SUMS: usize = 4;

const HALVES: [u8; 3] = [16; 3];

impl Lowerer<'_, '_> {
    pub(super) fn multiply_in_quads(
        &mut self,
        operands: &[Components; 3],
        [a, b, ..]: [Matrix; 4],
    ) -> Components {
        let [mut left, right, mut sums] = *operands;
        // The instruction takes the two lines of A in turns.
        left.swap(1, 2);
        self.multiply_quads([a.elem, b.elem], &[left, right], &mut sums);
        sums
    }

    pub(super) fn multiply_in_groups(
        &mut self,
        layout: TileLayout,
        operands: &[Components; 3],
        matrices @ [a, ..]: [Matrix; 4],
    ) -> Components {
        let [left, right, sums] = *operands;
        let words = [[left[0], left[1]], [right[0], right[1]]];
        match a.elem {
            Elem::F16 | Elem::BF16 => self.multiply_halves(layout, operands, matrices),
            Elem::I8 | Elem::U8 => self.multiply_integers(words, sums, matrices),
            Elem::F32 => {
                let cut = words.map(|factor| factor.map(|word| self.cut_to_tf32(word)));
                self.mfma(cut, &sums, matrices)
            }
            _ if layout.has_ocp_fp8 => self.mfma(words, &sums, matrices),
            _ => self.multiply_widened(words, sums, matrices),
        }
    }

    /// One product for each tile of the result. f16 accumulators go through f32 and round once.
    fn multiply_halves(
        &mut self,
        layout: TileLayout,
        operands: &[Components; 3],
        [a, b, c, d]: [Matrix; 4],
    ) -> Components {
        let square = |matrix| Matrix { shape: HALVES, ..matrix };
        let sums = square(Matrix { elem: Elem::F32, ..d });
        let mut elements = self.unpack_elements(c, &operands[2]);
        elements.iter_mut().for_each(|it| *it = self.arithmetic.widen(&mut self.e, *it));
        for (tile, elements) in (0..).zip(elements.chunks_mut(layout.elements(sums) as usize)) {
            let [left, right] =
                [(a, &operands[0]), (b, &operands[1])].map(|(matrix, registers)| {
                    let count = layout.registers(square(matrix)) as usize;
                    self.e.list(&registers[(tile % tile_count(matrix)) as usize * count..][..count])
                });
            let lists = [left, right, self.e.list(elements)];
            let results = self.product(lists, [square(a), square(b), sums, sums]);
            for (element, result) in elements.iter_mut().zip(results) {
                *element = self.arithmetic.cast(&mut self.e, Elem::F32, d.elem, result);
            }
        }
        self.pack_elements(d, &elements)
    }

    fn mfma(&mut self, [a, b]: [Words; 2], sums: &Components, matrices: [Matrix; 4]) -> Components {
        let lists = [self.e.list(&a), self.e.list(&b), self.e.list(&sums[..MFMA_SUMS])];
        self.product(lists, matrices)
    }

    /// AMD's manual leaves open how its unit rounds.
    fn cut_to_tf32(&mut self, number: Value) -> Value {
        let bits = self.e.bitcast(Type::I32, number);
        self.e.with_constant(Opcode::And, bits, !0 << 13)
    }

    /// The unit has signed bytes only. An unsigned one is that with its top bit flipped, less −128.
    fn multiply_integers(
        &mut self,
        [mut left, mut right]: [Words; 2],
        sums: Components,
        [a, b, c, d]: [Matrix; 4],
    ) -> Components {
        let (lowest, zero) = (self.e.i32(0x8080_8080), self.e.i32(0));
        let is_unsigned = [a.elem == Elem::U8, b.elem == Elem::U8];
        for (words, _) in [&mut left, &mut right].into_iter().zip(is_unsigned).filter(|it| it.1) {
            *words = words.map(|word| self.e.xor(word, lowest));
        }
        let signed = [Matrix { elem: Elem::I8, ..a }, Matrix { elem: Elem::I8, ..b }, c, d];
        // What is to be added, and what subtracted.
        let mut totals = [sums, [zero; NO_COMPONENTS.len()]];
        for first in 0..=usize::from(is_unsigned[0]) {
            for second in 0..=usize::from(is_unsigned[1]) {
                let terms = [[left, [lowest; 2]][first], [right, [lowest; 2]][second]];
                totals[first ^ second] = self.mfma(terms, &totals[first ^ second], signed);
            }
        }
        let [mut sums, excess] = totals;
        for (sum, excess) in sums[..MFMA_SUMS].iter_mut().zip(excess) {
            *sum = self.e.sub(*sum, excess);
        }
        sums
    }

    /// The unit's own 8-bit floats have another bias, no infinity, and their NaN where ours have −0. Each
    /// of ours is exactly an f16.
    fn multiply_widened(
        &mut self,
        [left, right]: [Words; 2],
        mut sums: Components,
        [a, b, c, d]: [Matrix; 4],
    ) -> Components {
        let half = |matrix| Matrix { shape: HALVES, elem: Elem::F16, ..matrix };
        for (left, right) in left.into_iter().zip(right) {
            let words = [self.widen_fp8(a.elem, left), self.widen_fp8(b.elem, right)];
            sums = self.mfma(words, &sums, [half(a), half(b), c, d]);
        }
        sums
    }

    /// The even bytes of `word` as a pair of f16, and then the odd ones.
    fn widen_fp8(&mut self, elem: Elem, word: Value) -> Words {
        const SIGNS: u64 = 0x8000_8000;
        const SIZES: u64 = 0x7f00_7f00;
        const HALF_OF_256: u64 = 0x5c00;
        let e = &mut self.e;
        [e.with_constant(Opcode::Shl, word, 8), word].map(|bytes| {
            if elem == Elem::F8E5M2 {
                return e.with_constant(Opcode::And, bytes, SIGNS | SIZES);
            }
            let signs = e.with_constant(Opcode::And, bytes, SIGNS);
            let sizes = e.with_constant(Opcode::And, bytes, SIZES);
            // Only a NaN carries into the sign's place, and that fills its exponent.
            let stepped = e.with_constant(Opcode::Add, sizes, 0x0100_0100);
            let nans = e.with_constant(Opcode::And, stepped, SIGNS);
            let fields = e.or(sizes, nans);
            let fields = e.with_constant(Opcode::ShrU, fields, 1);
            let arguments = [e.or(signs, fields), e.constant(Type::F16, HALF_OF_256), Value::NONE];
            e.number(Opcode::PairMul, Type::I32, arguments, [0; 2])
        })
    }
}
