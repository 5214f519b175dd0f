//! The rules of matrix fragments.

use super::Verifier;
use super::rules::require;
use crate::ir::{Elem, Matrix, MatrixRole, Op, Operation, Variable};
use crate::{ErrorKind, Place};

impl Verifier<'_> {
    fn fragment(&self, variable: Option<Variable>) -> Result<Matrix, ErrorKind> {
        let matrix = variable.and_then(|variable| self.body.matrix(variable));
        let known = matrix.filter(|matrix| Matrix::SHAPES.contains(&matrix.shape));
        known.ok_or(ErrorKind::Invalid("the shape (m, n, k) must be 16×16×16, 32×8×16 or 8×32×16"))
    }

    pub(super) fn check_fragment(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let matrix = self.fragment(operation.result())?;
        require(
            matrix.role == MatrixRole::Accumulator || matrix.elem != Elem::F32,
            "a factor is f16 or bf16",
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
        require(a.elem == b.elem, "the factors differ in type")?;
        require(
            c.elem != Elem::BF16 && d.elem != Elem::BF16,
            "a product's accumulator is f32 or f16",
        )?;
        let accumulates_in_f32 = c.elem == Elem::F32 && d.elem == Elem::F32;
        require(a.elem == Elem::F16 || accumulates_in_f32, "bf16 factors need f32 accumulators")
    }
}
