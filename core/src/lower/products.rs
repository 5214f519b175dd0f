//! The products of tiles and of warp groups.

use super::Lowerer;
use super::variables::{Components, NO_COMPONENTS, register_type};
use crate::ir::{Elem, Factor, MatrixLayout, Op, Operation};
use crate::ssa::{Factors, Opcode, Type, Value};

const NONE: Value = Value::NONE;
/// The registers in which a lane holds four tiles of a factor.
pub(super) const TILE_WORDS: usize = 4;

impl Lowerer<'_, '_> {
    pub(super) fn mma(&mut self, operation: &Operation) {
        let (a, b) = (operation.operand(0), operation.operand(1));
        let (left, right) = (self.view(a), self.view(b));
        let (a, b, mut sums) = (self.item(a), self.item(b), self.vector(operation.operand(2)));
        let words = [self.packed_view(a, left), self.packed_view(b, right)];
        self.multiply_quads([a.elem(), b.elem()], &words, &mut sums);
        self.set_result(operation, &sums);
    }

    /// Adds the product of four tiles by four to `sums`. The hardware multiplies eight columns at a time.
    pub(super) fn multiply_quads(
        &mut self,
        elems: [Elem; 2],
        [a, b]: &[Components; 2],
        sums: &mut Components,
    ) {
        let (a, factors) =
            (self.e.list(&a[..TILE_WORDS]), Factors { elems, transposed: [false; 2] });
        for (b, sums) in b.chunks(2).zip(sums.chunks_mut(4)) {
            let lists = [a, self.e.list(b), self.e.list(sums)];
            let whole = self.e.push(Opcode::Mma, Type::None, lists, [factors.to_bits(), 0]);
            self.e.split(whole, register_type(elems[0].sums()), sums);
        }
    }

    pub(super) fn declare_accumulator(&mut self, operation: &Operation, columns: u32) {
        let registers = self.e.push(Opcode::Accumulator, Type::None, [NONE; 3], [columns / 2, 0]);
        self.set_result(operation, &[registers]);
    }

    /// Where an accumulator ends after 8 of the 16 columns, the others read as zero and are not written.
    pub(super) fn access_accumulator(&mut self, operation: &Operation, sums: Value, column: Value) {
        let (first, end) =
            (self.e.bits(column).unwrap_or(0) as u32 / 2, self.e.node(sums).immediates[0]);
        let ty = register_type(self.item(operation.operand(0)).elem());
        if operation.op() == Op::WriteAccumulator {
            for (register, value) in (first..end).zip(self.vector(operation.operand(2))) {
                self.e.push(
                    Opcode::WriteAccumulator,
                    Type::None,
                    [sums, value, NONE],
                    [register, 0],
                );
            }
            return;
        }
        let mut components = NO_COMPONENTS;
        for (register, component) in (first..).zip(&mut components) {
            *component = match register < end {
                true => self.e.push(Opcode::ReadAccumulator, ty, [sums, NONE, NONE], [register, 0]),
                false => self.e.constant(ty, 0),
            };
        }
        self.set_result(operation, &components);
    }

    pub(super) fn group_mma(
        &mut self,
        operation: &Operation,
        sums: Value,
        addresses: [Value; 2],
        keep: Value,
    ) {
        let mut factors = Factors { elems: [Elem::F16; 2], transposed: [false; 2] };
        let (mut list, mut words) = ([NONE, NONE, keep], NO_COMPONENTS);
        for which in 0..2 {
            let operand = operation.operand(1 + which);
            factors.elems[which] = self.item(operand).elem();
            match self.body.factor(operand) {
                Some(factor) => {
                    factors.transposed[which] = factor.layout == MatrixLayout::ColMajor;
                    list[which] = self.descriptor(addresses[which], &factor);
                }
                None => {
                    let view = self.view(operand);
                    words = self.packed_view(self.item(operand), view);
                }
            }
        }
        if !self.follows_a_product() || words.iter().any(|word| *word > self.product_fence) {
            self.product_fence = self.e.push(Opcode::ProductFence, Type::None, [NONE; 3], [0; 2]);
        }
        let arguments = match list {
            [NONE, rest @ ..] => [sums, self.e.list(&words[..TILE_WORDS]), self.e.list(&rest)],
            _ => [sums, NONE, self.e.list(&list)],
        };
        self.e.push(Opcode::GroupMma, Type::None, arguments, [factors.to_bits(), 0]);
    }

    /// Whether only arithmetic has come since the last product, so that its fence serves.
    fn follows_a_product(&self) -> bool {
        let earlier = (0..self.e.next_value().index()).rev();
        let mut opcodes = earlier.map(|index| self.e.node(Value(index)).opcode());
        opcodes.find(|opcode| !opcode.class().is_pure() && *opcode != Opcode::List)
            == Some(Opcode::GroupMma)
    }

    /// Describes swizzled lines, in packs of eight, to the tensor cores.
    fn descriptor(&mut self, address: Value, factor: &Factor) -> Value {
        const UNIT_BITS: u64 = 4;
        const ADDRESS_MASK: u64 = (1 << 18) - 1;
        let units = |bytes: u32| u64::from(bytes) >> UNIT_BITS;
        // The swizzles are numbered from 1, widest first.
        let swizzle = u64::from((256 / factor.swizzle).ilog2());
        let form =
            units(factor.panel_bytes) << 16 | units(8 * factor.swizzle) << 32 | swizzle << 62;
        let within_block = self.e.with_constant(Opcode::And, address, ADDRESS_MASK);
        let start = self.e.with_constant(Opcode::ShrU, within_block, UNIT_BITS);
        let start = self.e.convert(Opcode::WidenU, Type::I64, start);
        self.e.with_constant(Opcode::Or, start, form)
    }
}
