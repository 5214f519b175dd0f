use crate::ir::op::methods;
use crate::ir::{Bounds, MatrixLayout, Op, Operand, Scope, Variable};

/// Warp operations, which act on the lanes that reach them on this loop trip.
impl Scope<'_> {
    methods! {
        warp_elect() = WarpElect;
        warp_all(condition) = WarpAll;
        warp_any(condition) = WarpAny;
        ballot(condition) = Ballot;
        shuffle(value, lane) = Shuffle;
        shuffle_xor(value, mask) = ShuffleXor;
        shuffle_up(value, distance) = ShuffleUp;
        shuffle_down(value, distance) = ShuffleDown;
        warp_sum(value) = WarpSum;
        warp_prod(value) = WarpProd;
        warp_min(value) = WarpMin;
        warp_max(value) = WarpMax;
        warp_and(value) = WarpAnd;
        warp_or(value) = WarpOr;
        warp_xor(value) = WarpXor;
        warp_inclusive_sum(value) = WarpInclusiveSum;
        warp_exclusive_sum(value) = WarpExclusiveSum;
        warp_inclusive_prod(value) = WarpInclusiveProd;
        warp_exclusive_prod(value) = WarpExclusiveProd;
        warp_inclusive_min(value) = WarpInclusiveMin;
        warp_inclusive_max(value) = WarpInclusiveMax;
    }
}

/// Matrix operations, which a full warp runs as one with the same operands in every lane.
///
/// A matrix in memory starts at a multiple of 32 bytes, and its stride is a multiple of 16 bytes.
/// In a checked kernel, its elements past the end of the array are read as zero and not written.
impl Scope<'_> {
    /// Brings the warp together, and orders memory within it.
    pub fn warp_barrier(&self) {
        self.apply(Op::WarpBarrier, &[]);
    }

    /// Sets every element of `matrix`.
    pub fn matrix_fill(&self, matrix: Variable, value: impl Into<Operand>) {
        self.apply_to(matrix, Op::MatrixFill, &[value.into()]);
    }

    /// Loads `matrix` from the start of `array`, whose rows or columns are `stride` elements apart.
    pub fn matrix_load(&self, matrix: Variable, array: Variable, stride: impl Into<Operand>) {
        self.load_matrix(matrix, [array.into(), stride.into()], Bounds::Default);
    }

    /// Likewise without a bounds check, even in a checked kernel.
    pub fn matrix_load_unchecked(
        &self,
        matrix: Variable,
        array: Variable,
        stride: impl Into<Operand>,
    ) {
        self.load_matrix(matrix, [array.into(), stride.into()], Bounds::Unchecked);
    }

    fn load_matrix(&self, matrix: Variable, operands: [Operand; 2], bounds: Bounds) {
        let load = self.operation(Op::MatrixLoad, &operands, self.item(matrix));
        self.register_to(matrix, load.with_bounds(bounds));
    }

    /// `d = a × b + c`.
    pub fn matrix_mul_add(&self, d: Variable, a: Variable, b: Variable, c: Variable) {
        self.apply_to(d, Op::MatrixMulAdd, &[a.into(), b.into(), c.into()]);
    }

    /// Sets `to` from the elements of `from`, which has the same role and shape.
    pub fn matrix_cast(&self, to: Variable, from: Variable) {
        self.apply_to(to, Op::MatrixCast, &[from.into()]);
    }

    /// Replaces one of the lane's elements of `matrix`. Lanes may give different operands.
    pub fn matrix_insert(
        &self,
        matrix: Variable,
        element: impl Into<Operand>,
        value: impl Into<Operand>,
    ) {
        self.apply_to(matrix, Op::MatrixInsert, &[matrix.into(), element.into(), value.into()]);
    }

    methods! {
        matrix_len(matrix) = MatrixLen;
        matrix_extract(matrix, element) = MatrixExtract;
        matrix_row(matrix, element) = MatrixRow;
        matrix_column(matrix, element) = MatrixColumn;
    }

    /// Stores the accumulator `matrix` at the start of `array`.
    pub fn matrix_store(
        &self,
        array: Variable,
        stride: impl Into<Operand>,
        matrix: Variable,
        layout: MatrixLayout,
    ) {
        self.laid_out(
            Op::MatrixStore,
            &[array.into(), stride.into(), matrix.into()],
            layout,
            Bounds::Default,
        );
    }

    /// Likewise without a bounds check, even in a checked kernel.
    pub fn matrix_store_unchecked(
        &self,
        array: Variable,
        stride: impl Into<Operand>,
        matrix: Variable,
        layout: MatrixLayout,
    ) {
        self.laid_out(
            Op::MatrixStore,
            &[array.into(), stride.into(), matrix.into()],
            layout,
            Bounds::Unchecked,
        );
    }

    /// Records an access to a matrix or to tiles.
    pub(super) fn laid_out(
        &self,
        op: Op,
        operands: &[Operand],
        layout: MatrixLayout,
        bounds: Bounds,
    ) -> Variable {
        self.register(
            self.operation(op, operands, None).with_matrix_layout(layout).with_bounds(bounds),
        )
    }
}
