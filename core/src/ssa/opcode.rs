named_enum! {
    /// What a [`Node`](super::Node) does. `a`, `b` and `c` are its arguments; `i` and `j` its
    /// immediates. Float operations round to nearest and keep subnormals unless they say otherwise.
    #[derive(Debug)]
    pub enum Opcode as "opcode" {
        /// The outermost region, and the first node.
        Entry = "entry",

        // Known on entry. They are defined in the outermost region wherever they stand in the list.
        /// The bits `i` and `j`, low half first.
        Const = "const",
        /// The [`Special`] register `i`.
        Special = "special",
        /// The kernel's argument number `i`, extended from the [`Width`](super::Width) `j`.
        Argument = "argument",
        /// The global address that argument number `i` holds.
        Pointer = "pointer",
        /// The generic address of the kernel's tensor map number `i`.
        TensorMap = "tensor_map",
        /// The global address of the 16-bit numbers from 0 up to [`COUNTING_TABLE_LENGTH`].
        CountingTable = "counting_table",
        /// The address of byte `i` of the block's shared memory.
        SharedAddress = "shared_address",
        /// The address of byte `i` of the thread's private memory.
        PrivateAddress = "private_address",

        /// `a + b`.
        Add = "add",
        /// `a − b`.
        Sub = "sub",
        /// `a × b`.
        Mul = "mul",
        /// `a × b + c`.
        MulAdd = "mul_add",
        /// `a × b + c` in 64 bits, with `a` and `b` unsigned 32-bit.
        MulAddWide = "mul_add_wide",
        /// The upper half of the signed product.
        MulHighS = "mul_high_s",
        /// The upper half of the unsigned product.
        MulHighU = "mul_high_u",
        /// Signed `a ÷ b`. Never by zero, and never overflowing.
        DivS = "div_s",
        /// Unsigned `a ÷ b`. Never by zero.
        DivU = "div_u",
        /// The remainder of [`DivS`](Self::DivS).
        RemS = "rem_s",
        /// The remainder of [`DivU`](Self::DivU).
        RemU = "rem_u",
        /// The signed minimum.
        MinS = "min_s",
        /// The unsigned minimum.
        MinU = "min_u",
        /// The signed maximum.
        MaxS = "max_s",
        /// The unsigned maximum.
        MaxU = "max_u",
        /// `a & b`, also of predicates.
        And = "and",
        /// `a | b`, also of predicates.
        Or = "or",
        /// `a ^ b`, also of predicates.
        Xor = "xor",
        /// `!a`, also of a predicate.
        Not = "not",
        /// `a << b`. Like every shift's, the count is 32-bit and below the width.
        Shl = "shl",
        /// `a >> b`, keeping the sign.
        ShrS = "shr_s",
        /// `a >> b`, filling with zeros.
        ShrU = "shr_u",
        /// The bits in the opposite order.
        ReverseBits = "reverse_bits",
        /// The number of bits set, in 32 bits.
        CountOnes = "count_ones",
        /// The number of leading zeros, in 32 bits.
        LeadingZeros = "leading_zeros",

        /// `a + b`, in f16, f32 or f64.
        FAdd = "fadd",
        /// `a − b`, in f16, f32 or f64.
        FSub = "fsub",
        /// `a × b`, in f16, f32 or f64.
        FMul = "fmul",
        /// `a × b + c`; in bf16 only on a target with `bf16`.
        Fma = "fma",
        /// `a ÷ b`. This and the float operations after it are f32 or f64.
        FDiv = "fdiv",
        /// `1 ÷ a`.
        Recip = "recip",
        /// `√a`.
        Sqrt = "sqrt",
        /// `−a`.
        FNeg = "fneg",
        /// `|a|`.
        FAbs = "fabs",
        /// The smaller, or the one that is not NaN; −0 is below +0.
        FMin = "fmin",
        /// The larger, likewise.
        FMax = "fmax",
        /// Rounds down.
        Floor = "floor",
        /// Rounds up.
        Ceil = "ceil",
        /// Rounds toward zero.
        Trunc = "trunc",
        /// Rounds to the nearest whole number, ties to even.
        RoundEven = "round_even",
        /// `2ᵃ` within 2 ulp. Every approximation is f32, and flushes subnormals in and out.
        Exp2Approx = "exp2_approx",
        /// About `log₂ a`.
        Log2Approx = "log2_approx",
        /// `1 ÷ a` within 1 ulp.
        RecipApprox = "recip_approx",
        /// About `√a`.
        SqrtApprox = "sqrt_approx",
        /// About `sin a`, for small `a`.
        SinApprox = "sin_approx",
        /// About `cos a`, for small `a`.
        CosApprox = "cos_approx",

        /// Integer `a = b`.
        Eq = "eq",
        /// Integer `a ≠ b`.
        Ne = "ne",
        /// Signed `a < b`.
        LtS = "lt_s",
        /// Signed `a ≤ b`.
        LeS = "le_s",
        /// Unsigned `a < b`.
        LtU = "lt_u",
        /// Unsigned `a ≤ b`.
        LeU = "le_u",
        /// Float `a = b`.
        FEq = "feq",
        /// Float `a ≠ b`, true of a NaN.
        FNe = "fne",
        /// Float `a < b`.
        FLt = "flt",
        /// Float `a ≤ b`.
        FLe = "fle",
        /// `b` if `a`, else `c`. Not of predicates.
        Select = "select",

        /// The low 32 bits of 64.
        Narrow = "narrow",
        /// 32 bits to 64, by sign.
        WidenS = "widen_s",
        /// 32 bits to 64, by zeros.
        WidenU = "widen_u",
        /// The same 32 or 64 bits as another type.
        Bitcast = "bitcast",
        /// Half `i` of the word `a`, as f16 or bf16.
        Half = "half",
        /// The word whose low and high halves are the 16-bit floats `a` and `b`.
        PackHalves = "pack_halves",
        /// Between f32 and f16 or f64, or from f32 to bf16 on a target with `bf16`.
        FloatToFloat = "float_to_float",
        /// A signed integer to f32 or f64.
        SignedToFloat = "signed_to_float",
        /// An unsigned integer to f32 or f64.
        UnsignedToFloat = "unsigned_to_float",
        /// f32 or f64 to a signed integer, toward zero and saturating. NaN gives 0 from 32 bits to 32,
        /// and anything otherwise.
        FloatToSigned = "float_to_signed",
        /// Likewise, to an unsigned integer.
        FloatToUnsigned = "float_to_unsigned",
        /// Reads global memory that nothing writes during the launch, as [`Load`](Self::Load) does.
        /// The address is less than 4 GiB past a [`Pointer`](Self::Pointer).
        LoadInvariant = "load_invariant",

        // From here on, equal nodes are not interchangeable.
        /// The values `a` and `b`, if given, and then those of the list `c`.
        List = "list",
        /// A result of `a`, which has several. They follow it in order.
        Part = "part",
        /// Reads at `a` plus `j` as the [`Access`](super::Access) `i` says, or gives zero where the
        /// predicate `b` is given and false. A read of several registers has `Part`s.
        Load = "load",
        /// The mask of the lanes of `b` in which `a` holds. All of `b` that have not returned run it.
        /// A mask has as many bits as a warp has lanes.
        Vote = "vote",
        /// The 32 bits `a` of the lane that the [`ShuffleMode`] `i` makes of `b`, among the lanes `c`.
        Shuffle = "shuffle",
        /// Reads the [`Fragment`](super::Fragment) `i` at `a`, with stride `b`, in the space `j`.
        MatrixLoad = "matrix_load",
        /// `a × b + c` on lists. `i` has the fragments of `a` and `b`, low half first; `j` those of
        /// `c` and of the result. On a [tiled](crate::lower::MatrixUnit::Tiled) unit it is always one
        /// 16×16×16 product into f32, and the only matrix opcode.
        MatrixMulAdd = "matrix_mul_add",
        /// Reads four tiles, a row at `a` plus `j` for each lane, transposed if `i` is 1.
        LoadTiles = "load_tiles",
        /// The 16×8×16 product `a × b + c` on lists, with factors of the [`Type`](super::Type) `i`.
        Mma = "mma",
        /// Register `i` of the [`Accumulator`](Self::Accumulator) `a`.
        ReadAccumulator = "read_accumulator",
        /// A variable that carries a value to a join. `a` is its last write.
        Slot = "slot",
        /// Sets the slot `a` to `b`. `c` is the write before it.
        Write = "write",
        /// What the slot `a` holds.
        Read = "read",
        /// Opens a region that only a [`Break`](Self::Break) makes use of.
        Block = "block",
        /// Opens a region that runs if `a` holds. `i` is its `Else`, if it has one.
        If = "if",
        /// Closes the region of the `If` `a` and opens the other arm.
        Else = "else",
        /// Opens a region that a [`Continue`](Self::Continue) repeats.
        Loop = "loop",
        /// Closes the `Block`, `If` or `Loop` `a`.
        End = "end",

        // From here on, a node is needed even if nothing uses it.
        /// An ordered [`Load`](Self::Load).
        LoadOrdered = "load_ordered",
        /// Writes the list `c`, with the rest as in [`Load`](Self::Load).
        Store = "store",
        /// Updates memory with the list `c` and gives the old value, as in [`Load`](Self::Load).
        Atomic = "atomic",
        /// Ends the launch with a fault, unless `a` holds.
        Require = "require",
        /// A fence with the ordering of the [`Access`](super::Access) `i`.
        Fence = "fence",
        /// A block barrier.
        Barrier = "barrier",
        /// Brings a full warp together and orders memory within it.
        WarpBarrier = "warp_barrier",
        /// Only the classes of instruction in the mask `i` may be scheduled across it.
        ScheduleBarrier = "schedule_barrier",
        /// Claims earlier instructions for the sequence `j`. The low half of `i` is the mask of
        /// their classes, and the high half is how many.
        ScheduleGroupBarrier = "schedule_group_barrier",
        /// Waits until at most `i` vector memory instructions are outstanding.
        WaitVm = "wait_vm",
        /// Waits until at most `i` LDS and scalar memory instructions are outstanding.
        WaitLgkm = "wait_lgkm",
        /// Sets the wave's priority to `i`.
        SetPriority = "set_priority",
        /// Writes the list `c`, with the rest as in [`MatrixLoad`](Self::MatrixLoad).
        MatrixStore = "matrix_store",
        /// Starts copying `i` bytes to the shared address `a` plus `j`. The list `c` holds their
        /// global address and, if the rest are to be zeros, how many to read. `b` is as in `Load`.
        CopyAsync = "copy_async",
        /// Makes a group of what was started in the [`Queue`] `i`.
        Commit = "commit",
        /// Waits for all but `j` groups of the [`Queue`] `i`.
        Await = "await",
        /// Writes the list `c`, with the rest as in [`LoadTiles`](Self::LoadTiles).
        StoreTiles = "store_tiles",
        /// A barrier across the cluster.
        ClusterBarrier = "cluster_barrier",
        /// Sets up the mbarrier at `a` for `b` arrivals.
        MbarrierInit = "mbarrier_init",
        /// Arrives at the mbarrier `a`, expecting `b` bytes or in the block `c` if either is given.
        MbarrierArrive = "mbarrier_arrive",
        /// Waits until the mbarrier `a` has finished a phase of the parity `b`.
        MbarrierWait = "mbarrier_wait",
        /// Starts a copy to `a` with the mbarrier `b`, for the blocks in the mask `i` if that is not
        /// 0. The list `c` holds the map, the column and the row.
        TensorLoad = "tensor_load",
        /// Starts a copy from `a`, with `c` likewise.
        TensorStore = "tensor_store",
        /// Orders shared accesses, and global ones if `i` is 1, before those of the asynchronous units.
        AsyncFence = "async_fence",
        /// Zeroes `i` registers, which stay in place since products write them asynchronously.
        Accumulator = "accumulator",
        /// Orders earlier uses of accumulators before the products that follow.
        ProductFence = "product_fence",
        /// Starts a product into the `Accumulator` `a`, of factors of the [`Type`](super::Type) `i`.
        /// The list `c` holds their descriptors, and whether to accumulate.
        GroupMma = "group_mma",
        /// Sets the thread's registers to `i`, which is more than it has if `j` is 1.
        SetRegisters = "set_registers",
        /// Jumps to the end of the `Block`, `If` or `Loop` `a`.
        Break = "break",
        /// Jumps to the start of the `Loop` `a`.
        Continue = "continue",
        /// Ends the thread.
        Return = "return",
    }
}

/// The elements of the largest fragment.
pub const COUNTING_TABLE_LENGTH: u32 = 512;

impl Opcode {
    /// Whether the value is known on entry.
    #[inline]
    pub const fn is_leaf(self) -> bool {
        self.value() >= Self::Const.value() && self.value() <= Self::PrivateAddress.value()
    }

    /// Whether its value follows from its arguments and immediates alone.
    #[inline]
    pub(super) const fn is_pure(self) -> bool {
        self.value() <= Self::LoadInvariant.value()
    }

    #[inline]
    pub(super) const fn has_effect(self) -> bool {
        self.value() >= Self::LoadOrdered.value()
    }

    #[inline]
    pub(super) const fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            Add | Mul
                | MulHighS
                | MulHighU
                | MinS
                | MinU
                | MaxS
                | MaxU
                | And
                | Or
                | Xor
                | Eq
                | Ne
                | FAdd
                | FMul
                | FMin
                | FMax
                | FEq
                | FNe
        )
    }

    #[inline]
    pub(super) const fn is_comparison(self) -> bool {
        self.value() >= Self::Eq.value() && self.value() <= Self::FLe.value()
    }
}

named_enum! {
    /// A register that the hardware fills in.
    #[derive(Debug)]
    pub enum Special as "special register" {
        /// The thread's x in its block.
        ThreadX = "thread_x",
        /// Its y.
        ThreadY = "thread_y",
        /// Its z.
        ThreadZ = "thread_z",
        /// The block's x in the grid.
        BlockX = "block_x",
        /// Its y.
        BlockY = "block_y",
        /// Its z.
        BlockZ = "block_z",
        /// Blocks along the grid's x.
        GridX = "grid_x",
        /// Along its y.
        GridY = "grid_y",
        /// Along its z.
        GridZ = "grid_z",
        /// The thread's lane.
        Lane = "lane",
    }
}

named_enum! {
    /// How a shuffle finds its source lane. Only the low bits of its operand count.
    #[derive(Debug)]
    pub enum ShuffleMode as "shuffle mode" {
        /// The operand is the lane.
        Index = "index",
        /// The thread's lane, exclusive-or the operand.
        Xor = "xor",
        /// That many lanes below, or the thread's own.
        Up = "up",
        /// That many lanes above, or the thread's own.
        Down = "down",
    }
}

named_enum! {
    /// Work that goes on beside a thread, and that it waits for in groups.
    #[derive(Debug)]
    pub enum Queue as "queue" {
        /// Asynchronous copies.
        Copies = "copies",
        /// Tensor stores.
        Stores = "stores",
        /// A warp group's products.
        Products = "products",
    }
}
