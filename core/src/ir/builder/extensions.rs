use crate::ir::op::methods;
use crate::ir::{Bounds, Elem, MatrixLayout, Op, Operand, Scope, Variable};

/// Like `methods`, for operations without a result.
macro_rules! statements {
    ($($method:ident($($operand:ident),*) = $op:ident;)*) => {$(
        #[doc = concat!("Records [`Op::", stringify!($op), "`].")]
        pub fn $method(&self, $($operand: impl Into<Operand>),*) {
            self.apply(Op::$op, &[$($operand.into()),*]);
        }
    )*};
}

/// The operations that need an [`Extension`](crate::ir::Extension). `docs/extensions.md` has their rules.
impl Scope<'_> {
    /// Starts copying `global[from]` to `shared[to]`. If `from` is past the end, `bounds` says
    /// whether that gives zeros.
    pub fn copy_async(
        &self,
        shared: Variable,
        to: impl Into<Operand>,
        global: Variable,
        from: impl Into<Operand>,
        bounds: Bounds,
    ) {
        let operands = [shared.into(), to.into(), global.into(), from.into()];
        self.register(self.operation(Op::CopyAsync, &operands, None).with_bounds(bounds));
    }

    /// Records [`Op::LoadTiles`]. Column-major tiles are transposed.
    pub fn load_tiles(
        &self,
        shared: Variable,
        row: impl Into<Operand>,
        layout: MatrixLayout,
    ) -> Variable {
        self.laid_out(Op::LoadTiles, &[shared.into(), row.into()], layout, Bounds::Default)
    }

    /// Likewise without a bounds check, even in a checked kernel.
    pub fn load_tiles_unchecked(
        &self,
        shared: Variable,
        row: impl Into<Operand>,
        layout: MatrixLayout,
    ) -> Variable {
        self.laid_out(Op::LoadTiles, &[shared.into(), row.into()], layout, Bounds::Unchecked)
    }

    /// Records [`Op::StoreTiles`]. Column-major tiles are transposed.
    pub fn store_tiles(
        &self,
        shared: Variable,
        row: impl Into<Operand>,
        tiles: Variable,
        layout: MatrixLayout,
    ) {
        self.laid_out(
            Op::StoreTiles,
            &[shared.into(), row.into(), tiles.into()],
            layout,
            Bounds::Default,
        );
    }

    /// Likewise without a bounds check, even in a checked kernel.
    pub fn store_tiles_unchecked(
        &self,
        shared: Variable,
        row: impl Into<Operand>,
        tiles: Variable,
        layout: MatrixLayout,
    ) {
        self.laid_out(
            Op::StoreTiles,
            &[shared.into(), row.into(), tiles.into()],
            layout,
            Bounds::Unchecked,
        );
    }

    /// Records [`Op::Accumulator`] with sums of `elem`, which is `f32` or `i32`.
    pub fn create_accumulator_of(&self, elem: Elem, columns: u32) -> Variable {
        self.register(self.operation(Op::Accumulator, &[columns.into()], Some(elem.into())))
    }

    /// Records [`Op::ReadAccumulator`].
    pub fn read_accumulator(&self, accumulator: Variable, column: u32) -> Variable {
        self.apply(Op::ReadAccumulator, &[accumulator.into(), column.into()])
    }

    /// Records [`Op::GroupFactor`] for rows of `swizzle` bytes.
    pub fn row_major_factor(&self, shared: Variable, swizzle: u32) -> Variable {
        let operands = [shared.into(), swizzle.into(), 0.into()];
        self.laid_out(Op::GroupFactor, &operands, MatrixLayout::RowMajor, Bounds::Default)
    }

    /// Records [`Op::GroupFactor`] for columns that are cut into panels of `swizzle` bytes.
    pub fn col_major_factor(&self, shared: Variable, swizzle: u32, panel_bytes: u32) -> Variable {
        let operands = [shared.into(), swizzle.into(), panel_bytes.into()];
        self.laid_out(Op::GroupFactor, &operands, MatrixLayout::ColMajor, Bounds::Default)
    }

    methods! {
        mma(a, b, c) = Mma;
        create_tensor_map(tensor, rows, columns, swizzle) = TensorMap;
        tensor_index(map, coordinate) = TensorIndex;
        create_accumulator(columns) = Accumulator;
    }

    statements! {
        commit_copies() = CommitCopies;
        wait_copies(groups_left) = WaitCopies;
        cluster_barrier() = ClusterBarrier;
        mbarrier_init(mbarrier, arrivals) = MbarrierInit;
        mbarrier_arrive(mbarrier) = MbarrierArrive;
        mbarrier_expect(mbarrier, bytes) = MbarrierExpect;
        mbarrier_arrive_at(mbarrier, block) = MbarrierArriveAt;
        mbarrier_wait(mbarrier, phase) = MbarrierWait;
        tensor_extent(map, dimension, size) = TensorExtent;
        tensor_load(shared, map, row, column, mbarrier) = TensorLoad;
        tensor_multicast(shared, map, row, column, mbarrier) = TensorMulticast;
        tensor_store(shared, map, row, column) = TensorStore;
        commit_stores() = CommitStores;
        wait_stores(groups_left) = WaitStores;
        async_fence() = AsyncFence;
        group_mma(accumulator, a, b, accumulate) = GroupMma;
        write_accumulator(accumulator, column, sums) = WriteAccumulator;
        commit_products() = CommitProducts;
        wait_products(groups_left) = WaitProducts;
        shrink_registers(count) = ShrinkRegisters;
        grow_registers(count) = GrowRegisters;
    }
}
