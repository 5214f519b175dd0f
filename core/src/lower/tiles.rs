//! Fragments as 16×16 tiles in a known layout, for a matrix unit that only multiplies.
//!
//! The warp is groups of 16 lanes. A lane's place in its group picks a *line* of the tile: a row of
//! A, or a column of B or of an accumulator. Its group picks which elements along that line it holds.
//! A side of 32 takes two tiles. A side of 8 is repeated to fill one, so lanes load the same
//! elements twice, and store the same results twice.

use super::Lowerer;
use super::memory::{Array, Location};
use super::variables::{Components, MOST_REGISTERS, NO_COMPONENTS, register_type};
use crate::ir::{Builtin, Elem, Item, Matrix, MatrixLayout, MatrixRole};
use crate::ssa::{Opcode, Type, Value};

const SIDE: u32 = 16;

/// A value for each element that a lane holds of a fragment.
pub(super) type Elements<T = Value> = heapless::Vec<T, { 2 * MOST_REGISTERS }>;

/// Where a matrix unit expects the elements of a tile.
#[derive(Clone, Copy, Debug)]
pub struct TileLayout {
    factor: Spread,
    accumulator: Spread,
}

/// Element `i` of a lane in group `g` lies `g × group_step + i × step` along the lane's line.
#[derive(Clone, Copy, Debug)]
struct Spread {
    elements: u32,
    group_step: u32,
    step: u32,
}

impl Spread {
    const fn adjacent(elements: u32) -> Self {
        Self { elements, group_step: elements % SIDE, step: 1 }
    }
}

impl TileLayout {
    /// CDNA's MFMA, on 64 lanes.
    pub const MFMA: Self = Self { factor: Spread::adjacent(4), accumulator: Spread::adjacent(4) };
    /// RDNA 3's WMMA, on 32 lanes. Both groups hold all of a factor.
    pub const WMMA_RDNA3: Self = Self {
        factor: Spread::adjacent(16),
        accumulator: Spread { elements: 8, group_step: 1, step: 2 },
    };
    /// RDNA 4's WMMA, on 32 lanes. It numbers k in another order, but the same in both factors.
    pub const WMMA_RDNA4: Self =
        Self { factor: Spread::adjacent(8), accumulator: Spread::adjacent(8) };

    fn spread(self, matrix: Matrix) -> Spread {
        if matrix.role == MatrixRole::Accumulator { self.accumulator } else { self.factor }
    }

    fn elements(self, matrix: Matrix) -> u32 {
        tile_count(matrix) * self.spread(matrix).elements
    }

    pub(super) fn registers(self, matrix: Matrix) -> u32 {
        self.elements(matrix) * matrix.elem.size() / 4
    }

    /// The strides and steps from a lane's first element to another.
    fn distance(self, matrix: Matrix, element: u32) -> [u32; 2] {
        let Spread { elements, step, .. } = self.spread(matrix);
        let (skip, along) = (element / elements * SIDE, element % elements * step);
        let (line, along) =
            if lines_and_length(matrix)[0] > SIDE { (skip, along) } else { (0, skip + along) };
        if lines_are_adjacent(matrix) { [line, along] } else { [along, line] }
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

fn tile_count(matrix: Matrix) -> u32 {
    matrix.dimensions().into_iter().map(|side| side.div_ceil(SIDE)).product()
}

fn lines_and_length(matrix: Matrix) -> [u32; 2] {
    let [rows, columns] = matrix.dimensions();
    if matrix.role == MatrixRole::A { [rows, columns] } else { [columns, rows] }
}

/// Whether the elements of a line are next to each other in memory.
fn lines_are_adjacent(matrix: Matrix) -> bool {
    (matrix.role == MatrixRole::A) == (matrix.layout == MatrixLayout::RowMajor)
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
        let length = if lines_are_adjacent(matrix) && spread.step == 1 {
            spread.elements.min(MOST_REGISTERS as u32)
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
        let line = self.e.with_constant(Opcode::And, lane, (lines.min(SIDE) - 1).into());
        let group = self.e.with_constant(Opcode::ShrU, lane, SIDE.ilog2().into());
        let along =
            self.e.with_constant(Opcode::Mul, group, layout.spread(matrix).group_step.into());
        let along = self.e.with_constant(Opcode::And, along, (line_length.min(SIDE) - 1).into());
        if lines_are_adjacent(matrix) { [line, along] } else { [along, line] }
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

    /// One product for each tile of the result. f16 accumulators go through f32 and round once.
    pub(super) fn multiply_tiles(
        &mut self,
        layout: TileLayout,
        operands: &[Components; 3],
        [a, b, c, d]: [Matrix; 4],
    ) -> Components {
        let square = |matrix| Matrix { shape: [SIDE as u8; 3], ..matrix };
        let sums = square(Matrix { elem: Elem::F32, ..d });
        let mut elements = self.unpack_elements(c, &operands[2]);
        elements.iter_mut().for_each(|it| *it = self.arithmetic.widen(&mut self.e, *it));
        for (tile, elements) in (0..).zip(elements.chunks_mut(layout.accumulator.elements as usize))
        {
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

    pub(super) fn unpack_elements(&mut self, matrix: Matrix, registers: &Components) -> Elements {
        let count = self.register_count(matrix) as u32 * 4 / matrix.elem.size();
        let element = |index: u32| match matrix.elem {
            Elem::F32 => registers[index as usize],
            _ => self.e.half(register_type(matrix.elem), registers[index as usize / 2], index % 2),
        };
        (0..count).map(element).collect()
    }

    pub(super) fn pack_elements(&mut self, matrix: Matrix, elements: &[Value]) -> Components {
        let mut registers = NO_COMPONENTS;
        for (register, elements) in
            registers.iter_mut().zip(elements.chunks(4 / matrix.elem.size() as usize))
        {
            *register = match *elements {
                [low, high] => self.e.pack_halves(low, high),
                _ => elements[0],
            };
        }
        registers
    }
}
