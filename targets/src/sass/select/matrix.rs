//! Fragments of matrices, tiles, and their products.
//!
//! The machine multiplies 16×16 by 16×8. A fragment is a list of *tiles* of 8×8. A tile has eight
//! *lines*, each held by four lanes with two neighbouring elements apiece. The lines of a factor run
//! along k. A product of 8×32 is done transposed, so that the *wide* factor is always the first.

use super::Selector;
use super::emit::{Shared, name};
use super::memory::Address;
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ir::{CacheHint, Elem, Matrix, MatrixLayout, MatrixRole};
use scopegen_core::ssa::{Factors, Fragment, Node, Opcode, Space, Type, Value};

const TILE: u32 = 8;

fn fragments(immediate: u32) -> [Matrix; 2] {
    [immediate as u16, (immediate >> 16) as u16].map(|bits| Fragment(bits).matrix())
}

/// How a fragment's tiles lie in memory.
#[derive(Clone, Copy)]
struct Tiling {
    matrix: Matrix,
    tiles: u32,
    is_narrow_factor: bool,
    /// Whether the elements of a line are next to each other.
    lines_are_adjacent: bool,
}

impl Tiling {
    fn of(matrix: Matrix) -> Self {
        let ([rows, columns], is_transposed) = (matrix.dimensions(), matrix.shape[0] == 8);
        let lines_are_rows = match matrix.role {
            MatrixRole::A => true,
            MatrixRole::B => false,
            _ => !is_transposed,
        };
        Self {
            matrix,
            tiles: rows * columns / (TILE * TILE),
            is_narrow_factor: matrix.role
                == if is_transposed { MatrixRole::A } else { MatrixRole::B },
            lines_are_adjacent: lines_are_rows == (matrix.layout == MatrixLayout::RowMajor),
        }
    }

    /// So many lines and places along them, as strides and steps of one element.
    const fn in_memory<T: Copy>(self, line: T, along: T) -> [T; 2] {
        if self.lines_are_adjacent { [line, along] } else { [along, line] }
    }

    /// The strides and steps to a tile's first element.
    fn corner(self, tile: u32) -> [u32; 2] {
        let (line, along) = match self.matrix.role {
            MatrixRole::Accumulator if self.matrix.shape[0] != 16 => (tile, 0),
            _ if self.is_narrow_factor => (tile / 2, tile % 2),
            _ => (tile % 2 + tile / 4 * 2, tile / 2 % 2),
        };
        self.in_memory(TILE * line, TILE * along)
    }

    const fn size(self) -> u32 {
        self.matrix.elem.size()
    }

    /// The registers of a tile.
    const fn width(self) -> u8 {
        self.size() as u8 / 2
    }
}

/// A matrix in memory, as a lane sees it.
#[derive(Clone, Copy)]
struct Stored {
    tiling: Tiling,
    space: Space,
    stride: Operand,
    /// The lane's address in the first tile, and what has yet to be added to it.
    first: Operand,
    offset: u32,
}

/// Which part of a tile a lane names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    /// Its own two elements.
    Elements { lines_are_adjacent: bool },
    /// A row of one of four tiles, of which the second lies 8 strides after the first, or 8 steps.
    Rows { second_is_below: bool },
}

impl Selector<'_, '_> {
    pub(super) fn load_tiles(&mut self, node: &Node) -> Operand {
        self.gather_warp();
        let (address, result) = (self.address_of(node), self.fresh(GENERAL, 4));
        let choices = [node.immediates[0] as u8, FOUR_TILES];
        self.push(address.access(Op::LDSM, result, NONE).choosing(choices));
        result
    }

    pub(super) fn store_tiles(&mut self, node: &Node) {
        self.gather_warp();
        let (address, data) =
            (self.address_of(node), self.tuple(self.function.list(node.arguments[2])));
        let choices = [node.immediates[0] as u8, FOUR_TILES];
        self.push(address.access(Op::STSM, NONE, data).choosing(choices));
    }

    pub(super) fn multiply_tiles(&mut self, node: &Node) -> Operand {
        self.gather_warp();
        let sources = node.arguments.map(|it| self.function.list(it)).map(|it| self.tuple(it));
        match Factors::from_bits(node.immediates[0]).elems {
            elems @ [Elem::F8E4M3 | Elem::F8E5M2, _] => self.multiply_fp8(sources, elems),
            elems => self.product(sources, elems),
        }
    }

    /// This chip has no such product, so the first two bytes of each word are multiplied as f16, and then the other two.
    fn multiply_fp8(&mut self, [a, b, sums]: [Operand; 3], elems: [Elem; 2]) -> Operand {
        [false, true].into_iter().fold(sums, |sums, is_upper| {
            let [a, b] = [(a, elems[0]), (b, elems[1])].map(|(bytes, elem)| {
                let halves = self.undefined(GENERAL, bytes.width);
                for part in 0..bytes.width {
                    let (to, word) = (halves.part(part, 1), bytes.part(part, 1));
                    let inst = match (elem, is_upper) {
                        // It is the upper byte of an f16.
                        (Elem::F8E5M2, false) => {
                            Inst::new(Op::PRMT, to, [word, literal(0x1404), ZERO])
                        }
                        (Elem::F8E5M2, true) => {
                            Inst::new(Op::PRMT, to, [word, literal(0x3424), ZERO])
                        }
                        (_, false) => Inst::unary(Op::F2FP_FROM_8, to, word),
                        (_, true) => Inst::unary(
                            Op::F2FP_FROM_8,
                            to,
                            self.shift_right(word, literal(16), U32),
                        ),
                    };
                    self.push(inst);
                }
                halves
            });
            self.product([a, b, sums], [Elem::F16; 2])
        })
    }

    fn product(&mut self, sources: [Operand; 3], elems: [Elem; 2]) -> Operand {
        let [a, b, mut c] = sources;
        // Summing in place keeps a chain of products in one set of registers.
        let sums = if c == ZERO { self.fresh(GENERAL, 4) } else { self.copied(c, 4) };
        if c != ZERO {
            c = sums;
        }
        let (op, choices) = match elems[0] {
            Elem::I8 | Elem::U8 => (Op::IMMA, elems.map(|it| u8::from(it == Elem::I8))),
            Elem::F32 => (Op::HMMA_TF32, [0; 2]),
            elem => (Op::HMMA, [u8::from(elem == Elem::BF16), 0]),
        };
        self.has_products = true;
        self.push(Inst::new(op, sums, [a, b, c]).choosing(choices));
        sums
    }

    /// Two products. They sum in f32, whatever the accumulators hold.
    pub(super) fn multiply_fragments(&mut self, value: Value, node: &Node) -> Operand {
        self.gather_warp();
        let (function, [[a, _], [c, d]]) = (self.function, node.immediates.map(fragments));
        let [mut wide, mut narrow, sums] = node.arguments.map(|it| function.list(it));
        if a.shape[0] == 8 {
            (wide, narrow) = (narrow, wide);
        }
        let mut results = function.parts(value);
        let mut left = NONE;
        for half in 0..2 {
            let [of_wide, of_narrow] = if a.shape[0] == 16 { [0, half] } else { [half, 0] };
            if half == of_wide {
                left = self.tuple(wide.clone().skip(4 * of_wide).take(4));
            }
            let right = self.tuple(narrow.clone().skip(2 * of_narrow).take(2));
            let addends = if sums.clone().all(|it| function[it].constant() == Some(0)) {
                ZERO
            } else if c.elem == Elem::F32 {
                self.tuple(sums.clone().skip(4 * half).take(4))
            } else {
                let widened = self.undefined(GENERAL, 4);
                for (first, pair) in [0, 2].into_iter().zip(sums.clone().skip(2 * half)) {
                    let pair = self.general(self.modified(pair));
                    for (part, which) in [(first, LOW_HALF), (first + 1, HIGH_HALF)] {
                        self.push(Inst::unary(
                            Op::HADD2_F32,
                            widened.part(part, 1),
                            pair.with_modifiers(which),
                        ));
                    }
                }
                widened
            };
            let product = self.product([left, right, addends], [a.elem; 2]);
            let step = if d.elem == Elem::F32 { 1 } else { 2 };
            for (first, result) in (0..4).step_by(step).zip(&mut results) {
                self.facts[result].operand = match step {
                    1 => product.part(first, 1),
                    _ => self.round_halves(
                        Type::F16,
                        product.part(first, 1),
                        product.part(first + 1, 1),
                    ),
                };
            }
        }
        NONE
    }

    /// The strides and steps to what the lane names in the first tile.
    fn lane_place(&mut self, naming: Naming) -> [Operand; 2] {
        let lane = self.lane;
        let bits = |this: &mut Self, word, mask| this.logic(Opcode::And, word, literal(mask));
        match naming {
            Naming::Elements { lines_are_adjacent } => {
                let (line, doubled) =
                    (self.shift_right(lane, literal(2), U32), self.shift_left(lane, literal(1)));
                let along = bits(self, doubled, 6);
                if lines_are_adjacent { [line, along] } else { [along, line] }
            }
            Naming::Rows { second_is_below } => {
                let halved = self.shift_right(lane, literal(1), U32);
                let [own, mask, other] = TRUTHS;
                match second_is_below {
                    true => [bits(self, lane, 15), bits(self, halved, 8)],
                    false => [
                        self.bitwise([lane, literal(7), halved], own & mask | other & !mask),
                        bits(self, lane, 8),
                    ],
                }
            }
        }
    }

    fn locate(&mut self, value: Value, node: &Node, tiling: Tiling, naming: Naming) -> Stored {
        let ([mut start, stride, _], mut offset) = (node.arguments, 0);
        if self.facts[value].absorbed().is_some() {
            let [rest, step, _] = self.function[start].arguments;
            (start, offset) = (rest, self.modified(step).value);
        }
        let space = Space::from_value(node.immediates[1] as u8).unwrap_or(Space::Global);
        let (start, stride, size) =
            (self.whole(start), self.modified(stride), literal(tiling.size()));
        let within = |this: &mut Self| {
            let [strides, steps] = this.lane_place(naming);
            let elements = this.multiply_add(strides, stride, steps);
            this.multiply_add(elements, size, ZERO)
        };
        let first = match (space, known(stride)) {
            (Space::Global, _) => {
                let [strides, steps] = self.lane_place(naming);
                let (along, bytes) = (
                    self.widening_product([steps, size, start]),
                    self.multiply_add(strides, size, ZERO),
                );
                self.widening_product([bytes, stride, along])
            }
            (_, Some(stride)) => {
                let (Naming::Elements { lines_are_adjacent: flag }
                | Naming::Rows { second_is_below: flag }) = naming;
                let form = u8::from(flag)
                    | u8::from(matches!(naming, Naming::Rows { .. })) << 1
                    | (size.value as u8) << 2;
                let bytes = self.shared(Shared::Lane(form, stride), Some(&[]), within);
                match known(start) {
                    Some(start) => {
                        offset = offset.wrapping_add(start);
                        bytes
                    }
                    None => {
                        let key = Shared::Sum(name(start), bytes.value);
                        self.shared(key, Some(&[start, bytes]), |this| this.add(bytes, start))
                    }
                }
            }
            _ => {
                let bytes = within(self);
                self.add(bytes, start)
            }
        };
        Stored { tiling, space, stride, first, offset }
    }

    /// The lane's address, so many strides and steps further on.
    fn further(&mut self, stored: &Stored, [strides, steps]: [u32; 2]) -> Address {
        let (size, width) = (stored.tiling.size(), stored.first.width);
        let offset = stored.offset.wrapping_add(steps * size);
        let factors = [stored.stride, literal(strides * size), stored.first];
        match known(stored.stride) {
            _ if strides == 0 => self.address(stored.first, width, offset),
            Some(stride @ ..0x10_0000) => {
                self.address(stored.first, width, offset.wrapping_add(strides * size * stride))
            }
            _ => {
                let base = if width == 2 {
                    self.widening_product(factors)
                } else {
                    self.apply(Op::IMAD, factors)
                };
                self.address(base, width, offset)
            }
        }
    }

    pub(super) fn load_fragment(&mut self, value: Value, node: &Node) -> Operand {
        self.gather_warp();
        let tiling = Tiling::of(fragments(node.immediates[0])[0]);
        let (size, width) = (tiling.size(), tiling.width());
        let mut results = self.function.parts(value);
        let mut define = |this: &mut Self, registers: Operand| {
            for (part, result) in (0..registers.width).zip(&mut results) {
                this.facts[result].operand = registers.part(part, 1);
            }
        };
        if self.function[node.arguments[0]].opcode() == Opcode::CountingTable {
            self.count_elements(tiling, self.modified(node.arguments[1]).value, define);
            return NONE;
        }
        let is_shared = node.immediates[1] == Space::Shared.value().into();
        if is_shared && tiling.matrix.role != MatrixRole::Accumulator {
            let naming = Naming::Rows { second_is_below: tiling.corner(1)[0] != 0 };
            let stored = self.locate(value, node, tiling, naming);
            for tile in (0..tiling.tiles).step_by(4) {
                let (address, count) =
                    (self.further(&stored, tiling.corner(tile)), tiling.tiles.min(4) as u8);
                let (registers, choices) =
                    (self.fresh(GENERAL, count), [(!tiling.lines_are_adjacent).into(), count / 2]);
                self.push(address.access(Op::LDSM, registers, NONE).choosing(choices));
                define(self, registers);
            }
            return NONE;
        }
        let stored = self.locate(
            value,
            node,
            tiling,
            Naming::Elements { lines_are_adjacent: tiling.lines_are_adjacent },
        );
        for [strides, steps] in (0..tiling.tiles).map(|tile| tiling.corner(tile)) {
            let mut load = |further: u32, size: u8, width: u8| {
                let (address, registers) =
                    (self.further(&stored, [strides + further, steps]), self.fresh(GENERAL, width));
                self.push(address.transfer(
                    stored.space,
                    CacheHint::Default,
                    [registers, NONE],
                    [size, WEAK],
                ));
                registers
            };
            if tiling.lines_are_adjacent {
                let registers = load(0, words(width), width);
                define(self, registers);
                continue;
            }
            let [low, high] =
                [0, 1].map(|it| load(it, if size == 2 { SHORT } else { ONE_WORD }, 1));
            if size == 2 {
                let packed = self.pack(low, high);
                define(self, packed);
            } else {
                [low, high].into_iter().for_each(|it| define(self, it));
            }
        }
        NONE
    }

    /// What a load would give of memory that holds the 16-bit numbers from 0 up.
    fn count_elements(
        &mut self,
        tiling: Tiling,
        stride: u32,
        mut define: impl FnMut(&mut Self, Operand),
    ) {
        const IN_BOTH_HALVES: u32 = 0x1_0001;
        let [strides, steps] =
            self.lane_place(Naming::Elements { lines_are_adjacent: tiling.lines_are_adjacent });
        let own = self.multiply_add(strides, literal(stride), steps);
        let (numbers, next) =
            (u32::from(tiling.width()), if tiling.lines_are_adjacent { 1 } else { stride });
        let spread = self.multiply_add(own, literal(numbers * IN_BOTH_HALVES), ZERO);
        for [strides, steps] in (0..tiling.tiles).map(|tile| tiling.corner(tile)) {
            for element in (0..numbers).map(|it| strides * stride + steps + it * next) {
                let upper = if numbers == 1 { next } else { 1 };
                let word =
                    self.add(spread, literal(element * numbers * IN_BOTH_HALVES + (upper << 16)));
                define(self, word);
            }
        }
    }

    pub(super) fn store_fragment(&mut self, value: Value, node: &Node) {
        self.gather_warp();
        let values = self.function.list(node.arguments[2]);
        let tiling = Tiling::of(fragments(node.immediates[0])[0]);
        let (size, width) = (tiling.size(), tiling.width());
        let stored = self.locate(
            value,
            node,
            tiling,
            Naming::Elements { lines_are_adjacent: tiling.lines_are_adjacent },
        );
        for tile in 0..tiling.tiles {
            let [strides, steps] = tiling.corner(tile);
            let data = self
                .tuple(values.clone().skip(tile as usize * usize::from(width)).take(width.into()));
            let pieces = match size {
                _ if tiling.lines_are_adjacent => [(data, words(width)), (NONE, 0)],
                2 => [(data, SHORT), (self.shift_right(data, literal(16), U32), SHORT)],
                _ => [0, 1].map(|it| (data.part(it, 1), ONE_WORD)),
            };
            for (further, (piece, size)) in (0..).zip(pieces).filter(|(_, it)| !it.0.is_none()) {
                let address = self.further(&stored, [strides + further, steps]);
                self.push(address.transfer(
                    stored.space,
                    CacheHint::Default,
                    [NONE, piece],
                    [size, WEAK],
                ));
            }
        }
    }
}
