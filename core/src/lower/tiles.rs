//! Fragments as tiles in a known layout, for a matrix unit that only multiplies. A tile has 16 lines,
//! which in a factor are 32 bytes long.
//!
//! On AMD's chips the warp is groups of 16 lanes. A lane's place in its group picks a *line* of the tile: a row of
//! A, or a column of B or of an accumulator. Its group picks which elements along that line it holds.
//! A side of 32 takes two tiles. A side of 8 is repeated to fill one, so lanes load the same
//! elements twice, and store the same results twice.
//!
//! On NVIDIA's, each *quad* of four lanes has two lines, 8 apart, and those of an accumulator are rows.

use super::Lowerer;
use super::memory::{Array, Location};
use super::packing::{field, pack_word};
use super::variables::{Components, MOST_REGISTERS, NO_COMPONENTS};
use crate::ir::{Builtin, Elem, Item, Matrix, MatrixLayout, MatrixRole};
use crate::ssa::{Opcode, Type, Value};

const SIDE: u32 = 16;
pub(super) const MOST_ELEMENTS: usize = 2 * MOST_REGISTERS;

/// A value for each element that a lane holds of a fragment.
pub(super) type Elements<T = Value> = heapless::Vec<T, MOST_ELEMENTS>;

/// Gives `D` from the registers of `A`, `B` and `C`, and the types of all four.
type Multiply = fn(&mut Lowerer<'_, '_>, TileLayout, &[Components; 3], [Matrix; 4]) -> Components;

/// Where a matrix unit expects the elements of a tile.
#[derive(Clone, Copy, Debug)]
pub struct TileLayout {
    /// That of 16-bit elements. Those of another size take the same bytes.
    factor: Spread,
    accumulator: Spread,
    has_quads: bool,
    /// Whether it multiplies the Open Compute Project's 8-bit floats, and not some other kind.
    pub(super) has_ocp_fp8: bool,
    /// A pointer, so that a build for one vendor is linked without the other's.
    pub(super) multiply: Multiply,
}

/// Element `i` of a lane's run lies `g × group_step + i × step` along its line, where `g` is its group
/// or its place in its quad. A second run is 8 lines further on, and a third and fourth are 8 further along.
#[derive(Clone, Copy, Debug)]
struct Spread {
    elements: u32,
    run: u32,
    group_step: u32,
    step: u32,
}

impl Spread {
    const fn adjacent(elements: u32, run: u32) -> Self {
        Self { elements, run, group_step: run % SIDE, step: 1 }
    }
}

impl TileLayout {
    /// CDNA's MFMA, on 64 lanes.
    pub const MFMA: Self = Self::in_groups(Spread::adjacent(4, 4), Spread::adjacent(4, 4));
    /// That of CDNA 4.
    pub const MFMA_CDNA4: Self = Self { has_ocp_fp8: true, ..Self::MFMA };
    /// RDNA 3's WMMA, on 32 lanes. Both groups hold all of a factor.
    pub const WMMA_RDNA3: Self = Self::in_groups(
        Spread::adjacent(16, 16),
        Spread { elements: 8, run: 8, group_step: 1, step: 2 },
    );
    /// RDNA 4's WMMA, on 32 lanes. It numbers k in another order, but the same in both factors.
    pub const WMMA_RDNA4: Self = Self::in_groups(Spread::adjacent(8, 8), Spread::adjacent(8, 8));
    /// NVIDIA's `mma`, of which the same is true.
    pub(super) const QUADS: Self = Self {
        factor: Spread::adjacent(8, 4),
        accumulator: Spread::adjacent(8, 2),
        has_quads: true,
        has_ocp_fp8: true,
        multiply: |lowerer, _, operands, matrices| lowerer.multiply_in_quads(operands, matrices),
    };

    const fn in_groups(factor: Spread, accumulator: Spread) -> Self {
        let multiply: Multiply = |lowerer, layout, operands, matrices| {
            lowerer.multiply_in_groups(layout, operands, matrices)
        };
        Self { factor, accumulator, has_quads: false, has_ocp_fp8: false, multiply }
    }

    fn spread(self, matrix: Matrix) -> Spread {
        if matrix.role == MatrixRole::Accumulator {
            return self.accumulator;
        }
        let scaled = |count: u32| count * 2 / matrix.elem.size();
        let Spread { elements, run, group_step, step } = self.factor;
        Spread {
            elements: scaled(elements),
            run: scaled(run),
            group_step: scaled(group_step),
            step,
        }
    }

    pub(super) fn elements(self, matrix: Matrix) -> u32 {
        tile_count(matrix) * self.spread(matrix).elements
    }

    pub(super) fn registers(self, matrix: Matrix) -> u32 {
        self.elements(matrix) * matrix.elem.size() / 4
    }

    /// The strides and steps from a lane's first element to another.
    fn distance(self, matrix: Matrix, element: u32) -> [u32; 2] {
        let Spread { elements, run, step, .. } = self.spread(matrix);
        let (skip, runs) = (element / elements * SIDE, element % elements / run);
        let (line, along) = (runs % 2 * 8, runs / 2 * 8 + element % run * step);
        let (line, along) =
            if lines_and_length(matrix)[0] > SIDE { (skip, along) } else { (line, skip + along) };
        if self.lines_are_adjacent(matrix) { [line, along] } else { [along, line] }
    }

    /// Whether the elements of a line are next to each other in memory.
    fn lines_are_adjacent(self, matrix: Matrix) -> bool {
        let lines_are_rows =
            matrix.role == MatrixRole::A || self.has_quads && matrix.role != MatrixRole::B;
        lines_are_rows == (matrix.layout == MatrixLayout::RowMajor)
    }

    /// Whether a variable has room for the largest fragment of this shape, an f32 accumulator.
    pub(super) fn holds(self, shape: [u8; 3]) -> bool {
        let (role, layout) = (MatrixRole::Accumulator, MatrixLayout::RowMajor);
        self.registers(Matrix { role, shape, elem: Elem::F32, layout }) <= MOST_REGISTERS as u32
    }
}

/// Where two lanes hold the same elements, the bit in which their positions differ.
pub(super) fn twin_bit(matrix: Matrix) -> u32 {
    match lines_and_length(matrix) {
        [lines @ ..SIDE, _] => lines,
        [_, ..SIDE] => 2 * SIDE,
        _ => SIDE,
    }
}

pub(super) fn tile_count(matrix: Matrix) -> u32 {
    let [rows, columns] = matrix.dimensions();
    if matrix.is_for_halves() { rows.max(columns) / SIDE } else { 1 }
}

fn lines_and_length(matrix: Matrix) -> [u32; 2] {
    let [rows, columns] = matrix.dimensions();
    if matrix.role == MatrixRole::A { [rows, columns] } else { [columns, rows] }
}

impl Lowerer<'_, '_> {
    pub(super) fn load_tiles(
        &mut self,
        layout: TileLayout,
        matrix: Matrix,
        array: Array,
        stride: Value,
    ) -> Components {
        let mut elements = Elements::new();
        self.for_each_run(layout, matrix, array, stride, |this, location, length| {
            _ = elements.extend_from_slice(&this.load(&location)[..length]);
        });
        self.pack_elements(matrix, &elements)
    }

    pub(super) fn store_tiles(
        &mut self,
        layout: TileLayout,
        matrix: Matrix,
        array: Array,
        stride: Value,
        registers: &Components,
    ) {
        let mut elements = self.unpack_elements(matrix, registers).into_iter();
        self.for_each_run(layout, matrix, array, stride, |this, location, length| {
            let mut components = NO_COMPONENTS;
            components[..length].fill_with(|| elements.next().unwrap_or(Value::NONE));
            this.store(&location, &components);
        });
    }

    /// Visits the lane's elements in order, in runs that are adjacent in memory.
    fn for_each_run(
        &mut self,
        layout: TileLayout,
        matrix: Matrix,
        array: Array,
        stride: Value,
        mut visit: impl FnMut(&mut Self, Location, usize),
    ) {
        let (spread, size) = (layout.spread(matrix), matrix.elem.size());
        let place = self.first_place(layout, matrix);
        let first = self.element_address(array.address, stride, place, matrix.elem);
        let length = if layout.lines_are_adjacent(matrix) && spread.step == 1 {
            spread.run.min(MOST_REGISTERS as u32)
        } else {
            1
        };
        let item = Item::new(matrix.elem, length as u8).unwrap_or(Item::scalar(matrix.elem));
        for element in (0..layout.elements(matrix)).step_by(length as usize) {
            let [strides, steps] = layout.distance(matrix, element);
            let (address, offset) = self.address_of(first, stride, strides * size);
            visit(
                self,
                Location::plain(array.access, address, offset + steps * size, item),
                length as usize,
            );
        }
    }

    /// The strides and steps from the matrix's start to the lane's first element.
    fn first_place(&mut self, layout: TileLayout, matrix: Matrix) -> [Value; 2] {
        let [lines, line_length] = lines_and_length(matrix);
        let lane = self.builtin(Builtin::LanePos);
        let (mask, shift) =
            if layout.has_quads { (3, 2) } else { (lines.min(SIDE) - 1, SIDE.ilog2()) };
        let low = self.e.with_constant(Opcode::And, lane, mask.into());
        let high = self.e.with_constant(Opcode::ShrU, lane, shift.into());
        let (line, group) = if layout.has_quads { (high, low) } else { (low, high) };
        let tile_length = line_length.min(SIDE.max(matrix.shape[2].into()));
        let along =
            self.e.with_constant(Opcode::Mul, group, layout.spread(matrix).group_step.into());
        let along = self.e.with_constant(Opcode::And, along, (tile_length - 1).into());
        if layout.lines_are_adjacent(matrix) { [line, along] } else { [along, line] }
    }

    /// The same for each of its elements.
    pub(super) fn tile_places(
        &mut self,
        layout: TileLayout,
        matrix: Matrix,
    ) -> Elements<[Value; 2]> {
        let first = self.first_place(layout, matrix);
        let place = |element| {
            let distance = layout.distance(matrix, element);
            [0, 1].map(|axis| self.e.with_constant(Opcode::Add, first[axis], distance[axis].into()))
        };
        (0..layout.elements(matrix)).map(place).collect()
    }

    /// The address that is so many strides and steps past `start`.
    pub(super) fn element_address(
        &mut self,
        start: Value,
        stride: Value,
        [strides, steps]: [Value; 2],
        elem: Elem,
    ) -> Value {
        let along = self.advance(start, steps, elem.size());
        let bytes = self.e.with_constant(Opcode::Mul, strides, elem.size().into());
        let opcode =
            if self.e.ty(along) == Type::I64 { Opcode::MulAddWide } else { Opcode::MulAdd };
        self.e.ternary(opcode, bytes, stride, along)
    }

    pub(super) fn unpack_elements(&mut self, matrix: Matrix, registers: &Components) -> Elements {
        let count = self.register_count(matrix) as u32 * 4 / matrix.elem.size();
        let element = |index: u32| match matrix.elem.size() {
            4 => registers[index as usize],
            size => {
                let byte = index * size;
                field(&mut self.e, matrix.elem, registers[byte as usize / 4], byte % 4)
            }
        };
        (0..count).map(element).collect()
    }

    pub(super) fn pack_elements(&mut self, matrix: Matrix, elements: &[Value]) -> Components {
        let mut registers = NO_COMPONENTS;
        for (register, elements) in
            registers.iter_mut().zip(elements.chunks(4 / matrix.elem.size() as usize))
        {
            *register = match *elements {
                [whole] => whole,
                _ => pack_word(&mut self.e, matrix.elem, elements),
            };
        }
        registers
    }
}
