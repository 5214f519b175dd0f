//! Cooperative matrices. A fragment is a variable whose components are opaque 32-bit registers.

use super::matrix_bounds::Stored;
use super::tiles::MOST_ELEMENTS;
use super::variables::{Components, NO_COMPONENTS};
use super::{Lowerer, TileLayout};
use crate::ErrorKind;
use crate::ir::{Elem, Matrix, MatrixRole, Op, Operation};
use crate::ssa::{Fragment, Opcode, Space, Type, Value};

const NONE: Value = Value::NONE;

/// How a chip holds and multiplies fragments.
#[derive(Clone, Copy, Debug)]
pub enum MatrixUnit {
    /// It loads, multiplies and stores whole fragments, in a layout that it keeps to itself. That is for
    /// the shapes of 16-bit factors. Those of the others become plain loads and stores, and products of tiles.
    Opaque {
        /// How many 32-bit registers a lane holds of a fragment; at most 8.
        registers: fn(Matrix) -> u8,
        /// Whether factors may be bf16.
        bf16: bool,
    },
    /// It only multiplies into tiles of 16×16, in a known layout. Its back end sees plain loads and
    /// stores, and no product of another shape.
    Tiled(TileLayout),
}

impl MatrixUnit {
    pub(super) fn registers(self, matrix: Matrix) -> u8 {
        match self {
            Self::Opaque { registers, .. } if matrix.is_for_halves() => registers(matrix),
            _ => self.layout(matrix).map_or(0, |layout| layout.registers(matrix) as u8),
        }
    }

    /// Where it holds the fragment's elements, if that is known.
    pub(super) fn layout(self, matrix: Matrix) -> Option<TileLayout> {
        match self {
            Self::Opaque { .. } => (!matrix.is_for_halves()).then_some(TileLayout::QUADS),
            Self::Tiled(layout) => Some(layout),
        }
    }

    /// What the fragment needs and the unit does not have.
    fn lacks(self, matrix: Matrix) -> Option<&'static str> {
        match self {
            Self::Opaque { bf16, .. } => {
                (matrix.elem == Elem::BF16 && !bf16).then_some("bf16 matrices")
            }
            Self::Tiled(layout) if !layout.holds(matrix.shape) => {
                Some("32×8×16 and 8×32×16 matrices")
            }
            Self::Tiled(layout) => {
                (layout.elements(matrix) > MOST_ELEMENTS as u32).then_some("8-bit matrices")
            }
        }
    }
}

/// Narrow elements share a register.
const fn register_type(matrix: Matrix) -> Type {
    if matches!(matrix.elem, Elem::F32) { Type::F32 } else { Type::I32 }
}

fn transfer_immediates(matrix: Matrix, space: Space) -> [u32; 2] {
    // Chips have no accumulator of bf16, and one of f16 moves the same bits.
    let is_f16 = matrix.role == MatrixRole::Accumulator && matrix.elem == Elem::BF16;
    let matrix = if is_f16 { Matrix { elem: Elem::F16, ..matrix } } else { matrix };
    [Fragment::new(matrix).0.into(), space.value().into()]
}

impl Lowerer<'_, '_> {
    pub(super) fn declare_matrix(&mut self, operation: &Operation) -> Result<(), ErrorKind> {
        let elem = operation.item().elem();
        let matrix = operation.result().and_then(|it| self.body.matrix(it));
        if let Some(feature) = matrix.and_then(|it| self.capabilities.matrix_unit.lacks(it)) {
            return Err(ErrorKind::Unsupported { feature, target: self.capabilities.target });
        }
        let zero = self.e.constant(if elem == Elem::F32 { Type::F32 } else { Type::I32 }, 0);
        self.result_components(operation).fill(zero);
        Ok(())
    }

    pub(super) fn matrix(&mut self, operation: &Operation) {
        if operation.op() == Op::WarpBarrier {
            return self.warp_barrier();
        }
        let subject = operation.result().unwrap_or(operation.operand(2));
        let Some(matrix) = self.body.matrix(subject) else { return };
        match operation.op() {
            Op::MatrixFill => {
                let value = self.scalar(operation.operand(0));
                let copies = &[value; 4][..4 / matrix.elem.size() as usize];
                let register = self.pack_elements(matrix, copies)[0];
                self.result_components(operation).fill(register);
            }
            Op::MatrixMulAdd => self.multiply_add(operation, matrix),
            _ => self.transfer(operation, matrix),
        }
    }

    /// A load or store. Lanes touch each other's elements, so the warp meets before and after.
    fn transfer(&mut self, operation: &Operation, matrix: Matrix) {
        let (variable, stride) = (operation.operand(0), self.scalar(operation.operand(1)));
        let is_load = operation.op() == Op::MatrixLoad;
        let layout = if is_load { matrix.layout } else { operation.matrix_layout() };
        let (matrix, array) = (Matrix { layout, ..matrix }, self.array(variable));
        let stored = Stored { matrix, variable, array, stride };
        let is_checked = self.is_checked(operation.bounds());
        let fits = if is_checked { self.matrix_fits(stored) } else { self.e.boolean(true) };
        self.warp_barrier();
        if is_load {
            let registers = self.whole_or_partial(
                fits,
                (register_type(matrix), self.register_count(matrix)),
                |this| this.load_fragment(stored),
                |this| this.load_partial_fragment(stored),
            );
            self.set_result(operation, &registers);
        } else {
            let registers = self.vector(operation.operand(2));
            self.whole_or_partial(
                fits,
                (Type::None, 0),
                |this| {
                    this.store_fragment(stored, &registers);
                    NO_COMPONENTS
                },
                |this| {
                    this.store_partial_fragment(stored, &registers);
                    NO_COMPONENTS
                },
            );
        }
        self.warp_barrier();
    }

    pub(super) fn warp_barrier(&mut self) {
        self.e.push(Opcode::WarpBarrier, Type::None, [NONE; 3], [0; 2]);
    }

    fn load_fragment(&mut self, Stored { matrix, array, stride, .. }: Stored) -> Components {
        match self.capabilities.matrix_unit.layout(matrix) {
            Some(layout) => self.load_tiles(layout, matrix, array, stride),
            None => self.load_opaque(matrix, array.access.space, array.address, stride),
        }
    }

    pub(super) fn load_opaque(
        &mut self,
        matrix: Matrix,
        space: Space,
        address: Value,
        stride: Value,
    ) -> Components {
        let immediates = transfer_immediates(matrix, space);
        let whole =
            self.e.push(Opcode::MatrixLoad, Type::None, [address, stride, NONE], immediates);
        self.registers_of(whole, matrix)
    }

    fn store_fragment(
        &mut self,
        Stored { matrix, array, stride, .. }: Stored,
        registers: &Components,
    ) {
        if let Some(layout) = self.capabilities.matrix_unit.layout(matrix) {
            return self.store_tiles(layout, matrix, array, stride, registers);
        }
        let arguments = [array.address, stride, self.list_of(registers, matrix)];
        self.e.push(
            Opcode::MatrixStore,
            Type::None,
            arguments,
            transfer_immediates(matrix, array.access.space),
        );
    }

    fn multiply_add(&mut self, operation: &Operation, d: Matrix) {
        let variables = [0, 1, 2].map(|position| operation.operand(position));
        let [Some(a), Some(b), Some(c)] = variables.map(|variable| self.body.matrix(variable))
        else {
            return;
        };
        let operands = variables.map(|variable| self.vector(variable));
        if let Some(layout) = self.capabilities.matrix_unit.layout(d) {
            let registers = (layout.multiply)(self, layout, &operands, [a, b, c, d]);
            return self.set_result(operation, &registers);
        }
        let lists = [(0, a), (1, b), (2, c)].map(|(place, it)| self.list_of(&operands[place], it));
        let registers = if c.elem == Elem::F32 || d.elem == Elem::F32 {
            self.product(lists, [a, b, c, d])
        } else {
            // From f16 to f16 the hardware may sum in f16. So sum to f32, and round in a second product.
            let wide = Matrix { elem: Elem::F32, ..d };
            let sums = self.product(lists, [a, b, c, wide]);
            let zeros = [self.e.i32(0); NO_COMPONENTS.len()];
            let lists = [(&zeros, a), (&zeros, b), (&sums, wide)]
                .map(|(registers, matrix)| self.list_of(registers, matrix));
            self.product(lists, [a, b, wide, d])
        };
        self.set_result(operation, &registers);
    }

    pub(super) fn product(&mut self, lists: [Value; 3], [a, b, c, d]: [Matrix; 4]) -> Components {
        let pair =
            |low, high| u32::from(Fragment::new(low).0) | u32::from(Fragment::new(high).0) << 16;
        let whole = self.e.push(Opcode::MatrixMulAdd, Type::None, lists, [pair(a, b), pair(c, d)]);
        self.registers_of(whole, d)
    }

    pub(super) fn register_count(&self, matrix: Matrix) -> usize {
        self.capabilities.matrix_unit.registers(matrix).into()
    }

    fn registers_of(&mut self, whole: Value, matrix: Matrix) -> Components {
        let (mut registers, count) = (NO_COMPONENTS, self.register_count(matrix));
        self.e.split(whole, register_type(matrix), &mut registers[..count]);
        registers
    }

    fn list_of(&mut self, registers: &Components, matrix: Matrix) -> Value {
        let count = self.register_count(matrix);
        self.e.list(&registers[..count])
    }
}
