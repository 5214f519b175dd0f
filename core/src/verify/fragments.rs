//! The rules of matrix fragments.

use super::Verifier;
use super::products::check_factor_types;
use super::rules::require;
use crate::ir::{Elem, Matrix, MatrixRole, Op, Operation, Variable};
use crate::{ErrorKind, Place};

impl Verifier<'_> {
    fn fragment(&self, variable: Option<Variable>) -> Result<Matrix, ErrorKind> {
        let matrix = variable.and_then(|variable| self.body.matrix(variable));
        let known = matrix.filter(|matrix| Matrix::SHAPES.contains(&matrix.shape));
        known.ok_or(ErrorKind::Invalid(
            "the shape (m, n, k) must be 16×16×16, 32×8×16, 8×32×16, 16×16×32 or 16×16×8",
        ))
    }

    pub(super) fn check_fragment(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let matrix = self.fragment(operation.result())?;
        let (elem, depth) = (matrix.elem, u32::from(matrix.shape[2]));
        if matrix.role == MatrixRole::Accumulator {
            return require(
                elem.size() > 1 && (elem != Elem::I32 || depth == 32),
                "an accumulator is f16, bf16 or f32, or i32 if k is 32",
            );
        }
        require(
            elem != Elem::I32 && elem.size() * depth == 32,
            "a factor is f16 or bf16 if k is 16, int8 or fp8 if k is 32, and f32 if k is 8",
        )
    }

    /// Of an operation that makes one fragment from another, element by element.
    pub(super) fn check_same_form(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let (from, to) =
            (self.fragment(Some(operation.operand(0)))?, self.fragment(operation.result())?);
        require(
            (from.role, from.shape) == (to.role, to.shape),
            "the fragments differ in role or shape",
        )?;
        require(
            from.role == MatrixRole::Accumulator || from.layout == to.layout,
            "the factors differ in layout",
        )
    }

    pub(super) fn check_matrix_access(&self, operation: &Operation) -> Result<(), ErrorKind> {
        require(
            !self.is_private(operation.operand(0)),
            "a matrix lies in global or shared memory",
        )?;
        if operation.op() == Op::MatrixStore {
            self.fragment_as(
                Some(operation.operand(2)),
                MatrixRole::Accumulator,
                Place::Operand(2),
            )?;
        }
        let size = self.body.item(operation.operand(0)).map_or(0, |item| item.elem().size());
        let stride = self.body.constant(operation.operand(1)).map_or(0, |stride| stride.bits());
        require(
            (stride * u64::from(size)).is_multiple_of(16),
            "a matrix's stride is a multiple of 16 bytes",
        )
    }

    fn fragment_as(
        &self,
        variable: Option<Variable>,
        role: MatrixRole,
        place: Place,
    ) -> Result<Matrix, ErrorKind> {
        let expected = match role {
            MatrixRole::A => "an A fragment",
            MatrixRole::B => "a B fragment",
            MatrixRole::Accumulator => "an accumulator",
        };
        Some(self.fragment(variable)?)
            .filter(|it| it.role == role)
            .ok_or(ErrorKind::WrongKind { place, expected })
    }

    pub(super) fn check_product(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let operand = |position: u8, role| {
            self.fragment_as(
                Some(operation.operand(position.into())),
                role,
                Place::Operand(position),
            )
        };
        let (a, b, c) = (
            operand(0, MatrixRole::A)?,
            operand(1, MatrixRole::B)?,
            operand(2, MatrixRole::Accumulator)?,
        );
        let d = self.fragment_as(operation.result(), MatrixRole::Accumulator, Place::Result)?;
        require(
            [b, c, d].iter().all(|other| other.shape == a.shape),
            "the fragments differ in shape",
        )?;
        check_factor_types(a.elem, b.elem)?;
        let suits = |sums: Elem| sums == a.elem.sums() || [sums, a.elem] == [Elem::F16; 2];
        require(
            suits(c.elem) && suits(d.elem),
            "a product's accumulators are i32 for integer factors, and else f32, or f16 for f16 factors",
        )
    }
}
