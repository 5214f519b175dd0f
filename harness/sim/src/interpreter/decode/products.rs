//! Decodes the products of tiles and of warp groups.

use super::Decoder;
use crate::interpreter::action::{Action, AsyncAction, FirstFactor, MatrixAction, SharedFactor};
use crate::interpreter::code::{FragmentId, Source};
use scopegen::ir::{Elem, Matrix, MatrixLayout, MatrixRole, Operation, Variable, VariableKind};

/// The sums that a lane holds of 16 columns.
const SUMS: u8 = 8;
const GROUP_ROWS: u32 = 64;
const DEPTH_BYTES: u32 = 32;

/// The type of a fragment in a product of 16×16 sums, whose factors are of the type `factor`.
const fn square(role: MatrixRole, elem: Elem, factor: Elem) -> Matrix {
    Matrix::new(role, [16, 16, (DEPTH_BYTES / factor.size()) as u8], elem, MatrixLayout::RowMajor)
}

impl Decoder<'_> {
    pub(super) fn mma(&mut self, result: Variable, operands: [Variable; 3]) {
        let factor = self.item(operands[0]).elem();
        let [a, b, c] =
            [0, 1, 2].map(|it| self.gathered(operands[it], MatrixRole::ALL[it], factor));
        self.emit(Action::Matrix(MatrixAction::MulAdd([c, a, b, c])), None, &[]);
        self.scatter(result, c);
    }

    /// A fragment that holds the warp's `tiles` until the next of its type is gathered.
    fn gathered(&mut self, tiles: Variable, role: MatrixRole, factor: Elem) -> FragmentId {
        let item = self.item(tiles);
        let matrix = square(role, item.elem(), factor);
        let known = self.workbenches.get(&matrix).copied();
        let fragment = known.unwrap_or_else(|| self.cleared_fragment(matrix));
        self.workbenches.insert(matrix, fragment);
        self.gather(
            fragment,
            tiles,
            if role == MatrixRole::Accumulator { SUMS } else { item.width() },
        );
        fragment
    }

    fn gather(&mut self, fragment: FragmentId, tiles: Variable, components: u8) {
        for component in 0..components {
            let value = self.source(tiles, component);
            self.emit(Action::Matrix(MatrixAction::Gather(fragment, component)), None, &[value]);
        }
    }

    fn scatter(&mut self, result: Variable, fragment: FragmentId) {
        for component in 0..SUMS {
            let action = Action::Matrix(MatrixAction::Scatter(fragment, component));
            self.assign(result, component, action, &[]);
        }
    }

    fn columns(&self, accumulator: Variable) -> Option<u32> {
        match self.body.kind(accumulator)? {
            VariableKind::Accumulator { columns, .. } => Some(columns),
            _ => None,
        }
    }

    pub(super) fn declare_accumulator(&mut self, accumulator: Variable) -> Option<()> {
        self.fragments.insert(accumulator, FragmentId(self.code.fragments.len() as u32));
        let matrix = square(MatrixRole::Accumulator, self.item(accumulator).elem(), Elem::F16);
        for _ in 0..self.columns(accumulator)?.div_ceil(16) {
            self.cleared_fragment(matrix);
        }
        Some(())
    }

    pub(super) fn access_accumulator(
        &mut self,
        operation: &Operation,
        operands: &[Variable],
    ) -> Option<()> {
        let (first, column) = (self.fragments[&operands[0]], self.fixed(operands[1])? as u32);
        let fragment = FragmentId(first.0 + column / 16);
        self.emit(Action::Matrix(MatrixAction::RequireSettled(first)), None, &[]);
        match operation.result() {
            Some(result) => self.scatter(result, fragment),
            None => {
                let columns_left = self.columns(operands[0])? - column;
                self.gather(fragment, operands[2], (columns_left / 2).min(SUMS.into()) as u8);
            }
        }
        Some(())
    }

    pub(super) fn group_mma(
        &mut self,
        sums: Variable,
        [a, b]: [Variable; 2],
        keep: Variable,
    ) -> Option<()> {
        let columns = self.columns(sums)?;
        let (a, a_start) = match self.shared_factor(a, GROUP_ROWS) {
            Some((factor, start)) => (FirstFactor::Shared(factor), start),
            None => {
                self.register_product = Some(self.code.instructions.len() as u32);
                let fragment = self.gathered(a, MatrixRole::A, self.item(a).elem());
                (FirstFactor::Gathered(fragment), Source::ZERO)
            }
        };
        let ((b, b_start), keep) = (self.shared_factor(b, columns)?, self.source(keep, 0));
        let product = MatrixAction::GroupMulAdd { sums: self.fragments[&sums], columns, a, b };
        self.emit(Action::Matrix(product), None, &[a_start, b_start, keep]);
        Some(())
    }

    /// With its first byte.
    fn shared_factor(&mut self, operand: Variable, rows: u32) -> Option<(SharedFactor, Source)> {
        let factor = self.body.factor(operand)?;
        let (layout, line, panel_bytes) = (factor.layout, factor.swizzle, factor.panel_bytes);
        let size = self.item(operand).elem().size();
        let bytes = match layout {
            MatrixLayout::RowMajor => (rows - 1) * line + DEPTH_BYTES,
            MatrixLayout::ColMajor => {
                (rows * size / line - 1) * panel_bytes + DEPTH_BYTES / size * line
            }
        };
        let array = self.views[&factor.array].array;
        let start = self.start_of(factor.array, bytes);
        Some((SharedFactor { array, layout, swizzle: line as u8, panel_bytes }, start))
    }

    /// At the end of a trip of the loop that starts with the instruction `first`.
    pub(super) fn require_factors_read(&mut self, first: u32) {
        if self.register_product.is_some_and(|it| it >= first) {
            self.emit(Action::Async(AsyncAction::RequireFactorsRead { first }), None, &[]);
        }
    }
}
