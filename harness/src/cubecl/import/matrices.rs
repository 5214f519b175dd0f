//! Cooperative matrices. CubeCL never checks their accesses: to them a slice is only a start.

use super::names::Entity;
use super::{Importer, Result};
use crate::cubecl::error::refuse;
use crate::cubecl::format::{CoopMma, Layout, Variable};

impl Importer<'_, '_> {
    pub(super) fn declare_matrix(&mut self, variable: &Variable) -> Result {
        let Variable::Matrix { mat, .. } = variable else {
            refuse!("{variable} is listed in `matrices`");
        };
        self.names.declare(variable, Entity::Matrix(self.s.create_matrix(mat.to_ir())))
    }

    pub(super) fn matrix_operation(&self, operation: &CoopMma) -> Result {
        let matrix = |variable| self.names.matrix(variable);
        let array = |variable| self.names.array(variable).map(|(array, _)| array);
        match operation {
            CoopMma::Fill { mat, value } => {
                self.s.matrix_fill(matrix(mat)?, self.scalar(value, mat.elem())?);
            }
            CoopMma::Load { mat, value, stride } => {
                if matches!(mat, Variable::Matrix { mat, .. } if mat.layout == Layout::Undefined) {
                    refuse!("{mat} cannot be loaded, since its layout is `Undefined`");
                }
                self.s.matrix_load_unchecked(matrix(mat)?, array(value)?, self.word(stride)?);
            }
            CoopMma::Execute { mat_a, mat_b, mat_c, mat_d } => {
                let (a, b, c) = (matrix(mat_a)?, matrix(mat_b)?, matrix(mat_c)?);
                self.s.matrix_mul_add(matrix(mat_d)?, a, b, c);
            }
            CoopMma::Store { output, mat, stride, layout } => {
                let Some(layout) = layout.to_ir() else {
                    refuse!("{mat} cannot be stored with the layout `Undefined`");
                };
                self.s.matrix_store_unchecked(
                    array(output)?,
                    self.word(stride)?,
                    matrix(mat)?,
                    layout,
                );
            }
        }
        Ok(())
    }
}
