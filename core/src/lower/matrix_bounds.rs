//! Bounds checks on the accesses that a whole warp makes: of fragments, and of tiles.
//!
//! The instructions for these cannot leave out an element. So the warp finds out whether all of
//! them are in range, and if not each lane moves its own elements, one checked access at a time.

use super::Lowerer;
use super::indices::resize;
use super::memory::{Array, Location};
use super::tiles::Elements;
use super::variables::{Components, MOST_REGISTERS, NO_COMPONENTS};
use crate::ir::{Builtin, Elem, Item, Matrix, MatrixLayout, Variable};
use crate::ssa::{Opcode, ShuffleMode, Space, Type, Value};

const NONE: Value = Value::NONE;

/// A matrix in memory. An element's *place* is how many strides, and then steps of one element, it
/// lies from the start.
#[derive(Clone, Copy)]
pub(super) struct Stored {
    pub(super) matrix: Matrix,
    pub(super) variable: Variable,
    pub(super) array: Array,
    pub(super) stride: Value,
}

/// Puts a row and a column in the order of strides and steps, or back.
pub(super) fn by_layout<T>(matrix: Matrix, [first, second]: [T; 2]) -> [T; 2] {
    if matrix.layout == MatrixLayout::RowMajor { [first, second] } else { [second, first] }
}

impl Lowerer<'_, '_> {
    /// The first `count` registers that `whole` gives if `fits` holds, and that `partial` gives if not.
    pub(super) fn whole_or_partial(
        &mut self,
        fits: Value,
        (ty, count): (Type, usize),
        whole: impl FnOnce(&mut Self) -> Components,
        partial: impl FnOnce(&mut Self) -> Components,
    ) -> Components {
        match self.e.bits(fits) {
            Some(0) => return partial(self),
            Some(_) => return whole(self),
            None => {}
        }
        let mut phis = NO_COMPONENTS;
        phis[..count].fill_with(|| self.e.phi(ty));
        let hand_over = |this: &mut Self, registers: Components| {
            phis[..count].iter().zip(registers).for_each(|(phi, it)| this.e.write(*phi, it));
        };
        let branch = self.e.open(Opcode::If, fits);
        let registers = whole(self);
        hand_over(self, registers);
        self.e.open_else(branch);
        let registers = partial(self);
        hand_over(self, registers);
        self.e.close(branch);
        phis.map(|phi| if phi == NONE { NONE } else { self.e.read(phi) })
    }

    /// Whether its last element is in the array.
    pub(super) fn matrix_fits(&mut self, stored: Stored) -> Value {
        let [lines, length] = by_layout(stored.matrix, stored.matrix.dimensions());
        if let Some(stride) = self.e.bits(stored.stride) {
            let elements = u64::from(lines - 1) * stride + u64::from(length);
            let items = elements.div_ceil(self.item(stored.variable).width().into());
            let available = self.length(stored.variable);
            if items > self.e.ty(available).ones() {
                return self.e.boolean(false);
            }
            let needed = self.e.like(available, items);
            return self.e.le_u(needed, available);
        }
        let last = [lines - 1, length - 1].map(|it| self.e.i32(it));
        self.holds_element(stored, last)
    }

    fn holds_element(&mut self, stored: Stored, [strides, steps]: [Value; 2]) -> Value {
        let steps = self.e.convert(Opcode::WidenU, Type::I64, steps);
        let element = self.e.ternary(Opcode::MulAddWide, strides, stored.stride, steps);
        let (items, width) = (self.length(stored.variable), self.item(stored.variable).width());
        let items = resize(&mut self.e, items, Type::I64);
        let elements = self.e.with_constant(Opcode::Shl, items, width.ilog2().into());
        self.e.lt_u(element, elements)
    }

    pub(super) fn load_partial_fragment(&mut self, stored: Stored) -> Components {
        let mut elements = Elements::new();
        for place in self.places(stored.matrix) {
            let location = self.locate_element(stored, place);
            _ = elements.push(self.load(&location)[0]);
        }
        self.pack_elements(stored.matrix, &elements)
    }

    pub(super) fn store_partial_fragment(&mut self, stored: Stored, registers: &Components) {
        let elements = self.unpack_elements(stored.matrix, registers);
        for (place, element) in self.places(stored.matrix).into_iter().zip(elements) {
            let location = self.locate_element(stored, place);
            self.store(&location, &[element]);
        }
    }

    fn locate_element(&mut self, stored: Stored, place: [Value; 2]) -> Location {
        let (Stored { matrix, array, stride, .. }, guard) =
            (stored, self.holds_element(stored, place));
        let address = self.element_address(array.address, stride, place, matrix.elem);
        Location::plain(array.access, address, 0, Item::scalar(matrix.elem)).guarded(guard)
    }

    /// The place of each element that the lane holds.
    pub(super) fn places(&mut self, matrix: Matrix) -> Elements<[Value; 2]> {
        if let Some(layout) = self.capabilities.matrix_unit.layout(matrix) {
            return self.tile_places(layout, matrix);
        }
        // The chip keeps its layout to itself, but shows it when it loads a matrix whose elements
        // are their own numbers. An f32 takes two of the table's.
        let [lines, length] = by_layout(matrix, matrix.dimensions());
        let table = self.e.leaf(Opcode::CountingTable, Type::I64, [0; 2]);
        let stride = self.e.i32(length);
        let registers = self.load_opaque(matrix, Space::Global, table, stride);
        let (halves, unused_bits) = if matrix.elem == Elem::F32 { (1, 1) } else { (2, 0) };
        let mut places = Elements::new();
        for register in &registers[..self.register_count(matrix)] {
            let word = self.e.bitcast(Type::I32, *register);
            for half in 0..halves {
                let mut field = |lowest: u32, count: u32| {
                    let shift = 16 * half + unused_bits + lowest;
                    let lowered = self.e.with_constant(Opcode::ShrU, word, shift.into());
                    self.e.with_constant(Opcode::And, lowered, (count - 1).into())
                };
                _ = places.push([field(length.ilog2(), lines), field(0, length)]);
            }
        }
        places
    }

    /// Which lanes name a row of tiles that is in range, and whether all do.
    pub(super) fn rows_in_range(&mut self, row: &Location) -> [Value; 2] {
        let everyone = self.e.i32(u32::MAX);
        let votes = if row.guard == NONE { everyone } else { self.vote(row.guard, everyone) };
        [votes, self.e.eq(votes, everyone)]
    }

    /// Where each of the lane's numbers lies, given the row that each lane names.
    pub(super) fn tile_elements(
        &mut self,
        row: &Location,
        in_range: Value,
        layout: MatrixLayout,
        elem: Elem,
    ) -> [Location; MOST_REGISTERS] {
        let (lane, everyone) = (self.builtin(Builtin::LanePos), self.e.i32(u32::MAX));
        let quad = self.e.with_constant(Opcode::ShrU, lane, 2);
        let within_quad = self.e.with_constant(Opcode::And, lane, 3);
        let pair = self.e.with_constant(Opcode::Shl, within_quad, 1);
        core::array::from_fn(|number| {
            let (tile, of_pair) = (number as u64 / 2, number as u64 % 2);
            let along = self.e.with_constant(Opcode::Add, pair, of_pair);
            let [line, step] =
                if layout == MatrixLayout::RowMajor { [quad, along] } else { [along, quad] };
            let namer = self.e.with_constant(Opcode::Add, line, 8 * tile);
            let (arguments, mode) = ([row.address, namer, everyone], ShuffleMode::Index.value());
            let start = self.e.push(Opcode::Shuffle, Type::I32, arguments, [mode.into(), 0]);
            let vote = self.e.binary(Opcode::ShrU, in_range, namer);
            let vote = self.e.with_constant(Opcode::And, vote, 1);
            let guard = self.e.with_constant(Opcode::Ne, vote, 0);
            let address = self.advance(start, step, elem.size());
            Location::plain(row.access, address, row.offset, Item::scalar(elem)).guarded(guard)
        })
    }
}
