use super::{Body, Bounds, Class, MatrixLayout, Op, Variable};

/// How a factor of [`Op::GroupMma`] lies in shared memory. It has 64 rows, or as many as the accumulator
/// has columns, and each is 32 bytes deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Factor {
    /// It lies at the start of this.
    pub array: Variable,
    /// Whether memory's lines hold its rows, or pieces of its columns.
    pub layout: MatrixLayout,
    /// The bytes of a line: 32, 64 or 128. They are [swizzled](super::TensorMap::swizzle).
    pub swizzle: u32,
    /// A *panel* of a column-major factor is as many rows as fill a line. These bytes lie from one to the next.
    pub panel_bytes: u32,
    /// Whether a product checks that it is within the array.
    pub bounds: Bounds,
}

impl Body<'_> {
    /// Those of a warp group's accumulator.
    pub(crate) fn columns(&self, accumulator: Variable) -> u32 {
        accumulator.declaration().and_then(|it| self.number(&self.opener(it), 0)).unwrap_or(0)
    }

    /// What an operand of [`Op::GroupMma`] stands for, unless it is in registers. An array stands for rows
    /// of 128 bytes.
    pub fn factor(&self, operand: Variable) -> Option<Factor> {
        let declaration = self.get(operand.declaration()?)?;
        if declaration.op() != Op::GroupFactor {
            let is_array = matches!(self.classify(operand)?.0, Class::Shared | Class::Slice);
            return is_array.then_some(Factor {
                array: operand,
                layout: MatrixLayout::RowMajor,
                swizzle: 128,
                panel_bytes: 0,
                bounds: Bounds::Default,
            });
        }
        Some(Factor {
            array: declaration.operand(0),
            layout: declaration.matrix_layout(),
            swizzle: self.number(&declaration, 1)?,
            panel_bytes: self.number(&declaration, 2)?,
            bounds: declaration.bounds(),
        })
    }
}
