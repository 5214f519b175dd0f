//! The opcode table: what each operation of SSA takes, gives and does.

use super::row::{Class, Row, Takes, Uniform};

macro_rules! opcodes {
    ($($class:ident {$(
        $(#[doc = $doc:literal])*
        $opcode:ident $name:literal ($($operand:ident),*) -> $result:ident
        $(, commutes: $commutes:literal)? $(, uniform: $uniform:ident)?;
    )*})*) => {
        named_enum! {
            /// What a [`Node`](super::Node) does. `a`, `b` and `c` are its arguments; `i` and `j` its
            /// immediates. Float operations round to nearest and keep subnormals unless they say otherwise.
            #[derive(Debug)]
            pub enum Opcode as "opcode" {
                $($($(#[doc = $doc])* $opcode = $name,)*)*
            }
        }

        const ROWS: &[Row; Opcode::ALL.len()] = &[$($(Row {
            operands: Takes::padded(&[$(Takes::$operand),*]),
            result: Takes::$result,
            class: Class::$class,
            commutes: [$($commutes,)? false][0],
            uniform: [$(Uniform::$uniform,)? Class::$class.usual_uniformity()][0],
        },)*)*];

        /// An [`Opcode`], by its class. Code that deals with one class can match that whole, so a new
        /// opcode does not compile until each such place has an arm for it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(missing_docs, reason = "`Class` has them")]
        pub enum Kind {
            $($class(op::$class),)*
        }

        const KINDS: &[Kind; Opcode::ALL.len()] = &[$($(Kind::$class(op::$class::$opcode),)*)*];

        /// The opcodes of each class.
        #[expect(missing_docs, reason = "`Opcode` has them")]
        pub mod op {$(
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum $class {
                $($opcode,)*
            }

            impl $class {
                pub const ALL: &[Self] = &[$(Self::$opcode),*];
            }
        )*}
    };
}

opcodes! {
    Region {
        /// The outermost region, and the first node.
        Entry "entry" () -> Nothing, uniform: Always;
        /// Opens a region that only a [`Break`](Self::Break) makes use of.
        Block "block" () -> Nothing, uniform: ByRule;
        /// Opens a region that runs if `a` holds. `i` is its `Else`, if it has one.
        If "if" (Flag) -> Nothing, uniform: ByRule;
        /// Closes the region of the `If` `a` and opens the other arm.
        Else "else" (Node) -> Nothing, uniform: ByRule;
        /// Opens a region that a [`Continue`](Self::Continue) repeats.
        Loop "loop" () -> Nothing, uniform: ByRule;
        /// Closes the `Block`, `If` or `Loop` `a`.
        End "end" (Node) -> Nothing, uniform: ByRule;
    }

    Leaf {
        /// The bits `i` and `j`, low half first.
        Const "const" () -> Any;
        /// The [`Special`] register `i`.
        Special "special" () -> Word, uniform: ByRule;
        /// The kernel's argument number `i`, extended from the [`Width`](super::Width) `j`.
        Argument "argument" () -> Any;
        /// The global address that argument number `i` holds.
        Pointer "pointer" () -> Wide;
        /// The generic address of the kernel's tensor map number `i`.
        TensorMap "tensor_map" () -> Wide;
        /// The global address of the 16-bit numbers from 0 up to [`COUNTING_TABLE_LENGTH`].
        CountingTable "counting_table" () -> Wide;
        /// The address of byte `i` of the block's shared memory, where an array of `j` bytes starts.
        /// That is 0 if it is sized at launch.
        SharedAddress "shared_address" () -> Word;
        /// The same in the thread's private memory.
        PrivateAddress "private_address" () -> Word;
    }

    Integer {
        /// `a + b`.
        Add "add" (Same, Same) -> Int, commutes: true;
        /// `a − b`.
        Sub "sub" (Same, Same) -> Int;
        /// `a × b`.
        Mul "mul" (Same, Same) -> Int, commutes: true;
        /// `a × b + c`.
        MulAdd "mul_add" (Same, Same, Same) -> Int;
        /// `a × b + c` in 64 bits, with `a` and `b` unsigned 32-bit.
        MulAddWide "mul_add_wide" (Word, Word, Wide) -> Wide;
        /// The upper half of the signed product.
        MulHighS "mul_high_s" (Same, Same) -> Int, commutes: true;
        /// The upper half of the unsigned product.
        MulHighU "mul_high_u" (Same, Same) -> Int, commutes: true;
        /// The signed minimum.
        MinS "min_s" (Same, Same) -> Int, commutes: true;
        /// The unsigned minimum.
        MinU "min_u" (Same, Same) -> Int, commutes: true;
        /// The signed maximum.
        MaxS "max_s" (Same, Same) -> Int, commutes: true;
        /// The unsigned maximum.
        MaxU "max_u" (Same, Same) -> Int, commutes: true;
        /// `a & b`, also of predicates.
        And "and" (Same, Same) -> Bits, commutes: true;
        /// `a | b`, also of predicates.
        Or "or" (Same, Same) -> Bits, commutes: true;
        /// `a ^ b`, also of predicates.
        Xor "xor" (Same, Same) -> Bits, commutes: true;
        /// `!a`, also of a predicate.
        Not "not" (Same) -> Bits;
        /// `a << b`. Like every shift's, the count is 32-bit and below the width.
        Shl "shl" (Same, Word) -> Int;
        /// `a >> b`, keeping the sign.
        ShrS "shr_s" (Same, Word) -> Int;
        /// `a >> b`, filling with zeros.
        ShrU "shr_u" (Same, Word) -> Int;
        /// The bits in the opposite order.
        ReverseBits "reverse_bits" (Same) -> Int;
        /// The number of bits set, in 32 bits.
        CountOnes "count_ones" (Int) -> Word;
        /// The number of leading zeros, in 32 bits.
        LeadingZeros "leading_zeros" (Int) -> Word;
    }

    Division {
        /// Signed `a ÷ b`. Never by zero, and never overflowing. If `c` is given, as in the next three,
        /// it is the [inverse](Self::InverseS) of `b`.
        DivS "div_s" (Same, Same, MaybeWord) -> Int;
        /// Unsigned `a ÷ b`. Never by zero.
        DivU "div_u" (Same, Same, MaybeWord) -> Int;
        /// The remainder of [`DivS`](Self::DivS).
        RemS "rem_s" (Same, Same, MaybeWord) -> Int;
        /// The remainder of [`DivU`](Self::DivU).
        RemU "rem_u" (Same, Same, MaybeWord) -> Int;
        /// A word that depends on the signed divisor `a` alone, and saves a division by it some work.
        InverseS "inverse_s" (Word) -> Word;
        /// The same for an unsigned divisor.
        InverseU "inverse_u" (Word) -> Word;
    }

    Float {
        /// `a + b`, in f16, f32 or f64.
        FAdd "fadd" (Same, Same) -> Float, commutes: true;
        /// `a − b`, in f16, f32 or f64.
        FSub "fsub" (Same, Same) -> Float;
        /// `a × b`, in f16, f32 or f64.
        FMul "fmul" (Same, Same) -> Float, commutes: true;
        /// `a × b + c`; in bf16 only on a target with `bf16`.
        Fma "fma" (Same, Same, Same) -> Float;
        /// `a ÷ b`. This and the float operations after it are f32 or f64.
        FDiv "fdiv" (Same, Same) -> Float;
        /// `1 ÷ a`.
        Recip "recip" (Same) -> Float;
        /// `√a`.
        Sqrt "sqrt" (Same) -> Float;
        /// `1 ÷ √a` within 1 ulp, in f64 alone.
        Rsqrt "rsqrt" (Same) -> Float;
        /// `−a`.
        FNeg "fneg" (Same) -> Float;
        /// `|a|`.
        FAbs "fabs" (Same) -> Float;
        /// The smaller, or the one that is not NaN; −0 is below +0.
        FMin "fmin" (Same, Same) -> Float, commutes: true;
        /// The larger, likewise.
        FMax "fmax" (Same, Same) -> Float, commutes: true;
        /// Rounds down.
        Floor "floor" (Same) -> Float;
        /// Rounds up.
        Ceil "ceil" (Same) -> Float;
        /// Rounds toward zero.
        Trunc "trunc" (Same) -> Float;
        /// Rounds to the nearest whole number, ties to even.
        RoundEven "round_even" (Same) -> Float;
        /// `2ᵃ` within 2 ulp. Every approximation but one is f32 alone, and flushes subnormals in and out.
        Exp2Approx "exp2_approx" (Same) -> Float;
        /// About `log₂ a`.
        Log2Approx "log2_approx" (Same) -> Float;
        /// `1 ÷ a` within 1 ulp, or in f64 within a relative 2⁻¹⁹. There it may keep subnormals.
        RecipApprox "recip_approx" (Same) -> Float;
        /// About `√a`.
        SqrtApprox "sqrt_approx" (Same) -> Float;
        /// `1 ÷ √a` within 2 ulp.
        RsqrtApprox "rsqrt_approx" (Same) -> Float;
        /// About `sin a`, for small `a`.
        SinApprox "sin_approx" (Same) -> Float;
        /// About `cos a`, for small `a`.
        CosApprox "cos_approx" (Same) -> Float;
    }

    Pair {
        /// `a + b` in each half of a *pair*, which is two f16 in a word or two f32 in 64 bits. An argument
        /// is a pair, or one float for both halves. Only the optimiser makes pairs of f32.
        PairAdd "pair_add" (Any, Any) -> Int;
        /// `a − b`, likewise.
        PairSub "pair_sub" (Any, Any) -> Int;
        /// `a × b`, likewise.
        PairMul "pair_mul" (Any, Any) -> Int;
        /// `a × b + c`, likewise. If `i` is 1 the halves are bf16, as they may be in this and the next two
        /// on a target with `bf16`.
        PairFma "pair_fma" (Any, Any, Any) -> Int;
        /// As [`FMin`](Self::FMin), on 16-bit floats, on a target with `pair_extremes`.
        PairMin "pair_min" (Any, Any) -> Word;
        /// As [`FMax`](Self::FMax), likewise.
        PairMax "pair_max" (Any, Any) -> Word;
        /// The f32s `a` and `b` as the lowest two bytes of a word, on a target with `fp8`. They are f8e5m2 if
        /// `i` is 1, and else f8e4m3. Infinities saturate too.
        PairToFp8 "pair_to_fp8" (Float, Float) -> Word;
        /// The pair of f16 that the lowest two bytes of `a` are as f8e4m3, on a target with `fp8`.
        PairFromFp8 "pair_from_fp8" (Word) -> Word;
        /// `c` plus the products of the four bytes of `a` with those of `b`. They are signed if `i` is 1.
        DotBytes "dot_bytes" (Word, Word, Word) -> Word;
    }

    Comparison {
        /// Integer `a = b`.
        Eq "eq" (Int, First) -> Flag, commutes: true;
        /// Integer `a ≠ b`.
        Ne "ne" (Int, First) -> Flag, commutes: true;
        /// Signed `a < b`.
        LtS "lt_s" (Int, First) -> Flag;
        /// Signed `a ≤ b`.
        LeS "le_s" (Int, First) -> Flag;
        /// Unsigned `a < b`.
        LtU "lt_u" (Int, First) -> Flag;
        /// Unsigned `a ≤ b`.
        LeU "le_u" (Int, First) -> Flag;
        /// Float `a = b`.
        FEq "feq" (Float, First) -> Flag, commutes: true;
        /// Float `a ≠ b`, true of a NaN.
        FNe "fne" (Float, First) -> Flag, commutes: true;
        /// Float `a < b`.
        FLt "flt" (Float, First) -> Flag;
        /// Float `a ≤ b`.
        FLe "fle" (Float, First) -> Flag;
    }

    Choice {
        /// `b` if `a`, else `c`. Not of predicates.
        Select "select" (Flag, Same, Same) -> Any;
    }

    Conversion {
        /// The low 32 bits of 64.
        Narrow "narrow" (Wide) -> Word;
        /// 32 bits to 64, by sign.
        WidenS "widen_s" (Word) -> Wide;
        /// 32 bits to 64, by zeros.
        WidenU "widen_u" (Word) -> Wide;
        /// The same 32 or 64 bits as another type.
        Bitcast "bitcast" (Any) -> Any;
        /// Half `i` of `a`, as a float: a 16-bit one of a word, or an f32 of 64 bits.
        Half "half" (Int) -> Float;
        /// The integer whose low and high halves are the floats `a` and `b`.
        PackHalves "pack_halves" (Float, Float) -> Int;
        /// Between f32 and f16 or f64, or from f32 to bf16 on a target with `bf16`.
        FloatToFloat "float_to_float" (Float) -> Float;
        /// A signed integer to f32 or f64.
        SignedToFloat "signed_to_float" (Int) -> Float;
        /// An unsigned integer to f32 or f64.
        UnsignedToFloat "unsigned_to_float" (Int) -> Float;
        /// f32 or f64 to a signed integer, toward zero and saturating. NaN gives 0 from 32 bits to 32,
        /// and anything otherwise.
        FloatToSigned "float_to_signed" (Float) -> Int;
        /// Likewise, to an unsigned integer.
        FloatToUnsigned "float_to_unsigned" (Float) -> Int;
    }

    InvariantRead {
        /// Reads global memory that nothing writes during the launch, as [`Load`](Self::Load) does.
        /// The address is less than 4 GiB past a [`Pointer`](Self::Pointer).
        LoadInvariant "load_invariant" (Wide) -> Any;
    }

    Tuple {
        /// The values `a` and `b`, if given, and then those of the list `c`.
        List "list" (Any, MaybeAny, MaybeList) -> Nothing;
        /// A result of `a`, which has several. They follow it in order.
        Part "part" (Node) -> Any;
    }

    Phi {
        /// A variable that carries a value to a join. `a` is its last write.
        Phi "phi" (Link) -> Any, uniform: ByRule;
        /// Sets the phi `a` to `b`. `c` is the write before it.
        Write "write" (Phi, First, Link) -> Nothing, uniform: ByRule;
        /// What the phi `a` holds.
        Read "read" (Phi) -> First, uniform: ByRule;
    }

    Read {
        /// Reads at `a` plus `j` as the [`Access`](super::Access) `i` says, or gives zero where the
        /// predicate `b` is given and false. A read of several registers has `Part`s.
        Load "load" (Int, Guard) -> AnyOrParts, uniform: ByRule;
        /// Reads the [`Fragment`](super::Fragment) `i` at `a`, with stride `b`, in the space `j`.
        MatrixLoad "matrix_load" (Int, Word) -> Nothing;
        /// Reads four tiles, a row at `a` plus `j` for each lane, transposed if `i` is 1.
        LoadTiles "load_tiles" (Word) -> Nothing;
        /// Register `i` of the [`Accumulator`](Self::Accumulator) `a`.
        ReadAccumulator "read_accumulator" (Node) -> Any;
    }

    Collective {
        /// The mask of the lanes of `b` in which `a` holds. All of `b` that have not returned run it.
        /// A mask has as many bits as a warp has lanes.
        Vote "vote" (Flag, Same) -> Int, uniform: Always;
        /// The 32 bits `a` of the lane that the [`ShuffleMode`] `i` makes of `b`, among the lanes `c`.
        Shuffle "shuffle" (Same, Word, Int) -> Any, uniform: ByRule;
        /// `a × b + c` on lists. `i` has the fragments of `a` and `b`, low half first; `j` those of
        /// `c` and of the result. On a [tiled](crate::lower::MatrixUnit::Tiled) unit it is always one
        /// product into 16×16 of f32 or i32, without `u8`, and the only matrix opcode.
        MatrixMulAdd "matrix_mul_add" (List, List, List) -> Nothing;
        /// The product `a × b + c` on lists, of 16×8 sums, with the [`Factors`](super::Factors) `i`.
        Mma "mma" (List, List, List) -> Nothing;
    }

    Write {
        /// Writes the list `c`, with the rest as in [`Load`](Self::Load).
        Store "store" (Int, Guard, List) -> Nothing;
    }

    Ordering {
        /// An ordered [`Load`](Self::Load).
        LoadOrdered "load_ordered" (Int, Guard) -> Any;
        /// An ordered [`Store`](Self::Store).
        StoreOrdered "store_ordered" (Int, Guard, List) -> Nothing;
        /// Updates memory with the list `c` and gives the old value, as in [`Load`](Self::Load).
        Atomic "atomic" (Int, Guard, List) -> Any;
        /// Ends the launch with a fault, unless `a` holds.
        Require "require" (Flag) -> Nothing;
        /// A fence with the ordering of the [`Access`](super::Access) `i`.
        Fence "fence" () -> Nothing;
        /// A block barrier.
        Barrier "barrier" () -> Nothing;
        /// A full warp arrives at the barrier `i`, which waits for `j` threads, on a target with `named_barriers`.
        BarrierArrive "barrier_arrive" () -> Nothing;
        /// It arrives likewise, and waits.
        BarrierWait "barrier_wait" () -> Nothing;
        /// Brings a full warp together and orders memory within it.
        WarpBarrier "warp_barrier" () -> Nothing;
        /// Writes the list `c`, with the rest as in [`MatrixLoad`](Self::MatrixLoad).
        MatrixStore "matrix_store" (Int, Word, List) -> Nothing;
        /// Starts copying `i` bytes to the shared address `a` plus `j`. The list `c` holds their
        /// global address and, if the rest are to be zeros, how many to read. `b` is as in `Load`.
        CopyAsync "copy_async" (Word, Guard, List) -> Nothing;
        /// Makes a group of what was started in the [`Queue`] `i`.
        Commit "commit" () -> Nothing;
        /// Waits for all but `j` groups of the [`Queue`] `i`.
        Await "await" () -> Nothing;
        /// Writes the list `c`, with the rest as in [`LoadTiles`](Self::LoadTiles).
        StoreTiles "store_tiles" (Word, Nothing, List) -> Nothing;
        /// A barrier across the cluster.
        ClusterBarrier "cluster_barrier" () -> Nothing;
        /// Sets up the mbarrier at `a` for `b` arrivals.
        MbarrierInit "mbarrier_init" (Word, Word) -> Nothing;
        /// Arrives at the mbarrier `a`, expecting `b` bytes or in the block `c` if either is given.
        MbarrierArrive "mbarrier_arrive" (Word, MaybeWord, MaybeWord) -> Nothing;
        /// Waits until the mbarrier `a` has finished a phase of the parity `b`.
        MbarrierWait "mbarrier_wait" (Word, Word) -> Nothing;
        /// Starts a copy to `a` with the mbarrier `b`, for the blocks in the mask `i` if that is not
        /// 0. The list `c` holds the map and its coordinates, innermost first.
        TensorLoad "tensor_load" (Word, MaybeWord, List) -> Nothing;
        /// Starts a copy from `a`, with `c` likewise.
        TensorStore "tensor_store" (Word, MaybeWord, List) -> Nothing;
        /// Orders shared accesses, and global ones if `i` is 1, before those of the asynchronous units.
        AsyncFence "async_fence" () -> Nothing;
        /// Zeroes `i` registers, which stay in place since products write them asynchronously.
        Accumulator "accumulator" () -> Nothing;
        /// Sets register `i` of the `Accumulator` `a` to `b`.
        WriteAccumulator "write_accumulator" (Node, Any) -> Nothing;
        /// Orders earlier uses of accumulators, and writes of factors in registers, before the products that follow.
        ProductFence "product_fence" () -> Nothing;
        /// Starts a product into the `Accumulator` `a`, of the [`Factors`](super::Factors) `i`. The list
        /// `c` holds their descriptors, and whether to accumulate. If the list `b` is given, it is the first
        /// factor, which then has no descriptor. The product reads those registers until the wait for it.
        GroupMma "group_mma" (Node, MaybeList, List) -> Nothing;
        /// Sets the thread's registers to `i`, which is more than it has if `j` is 1.
        SetRegisters "set_registers" () -> Nothing;
    }

    Schedule {
        /// Only the classes of instruction in the mask `i` may be scheduled across it.
        ScheduleBarrier "schedule_barrier" () -> Nothing;
        /// Claims earlier instructions for the sequence `j`. The low half of `i` is the mask of
        /// their classes, and the high half is how many.
        ScheduleGroupBarrier "schedule_group_barrier" () -> Nothing;
        /// Waits until at most `i` vector memory instructions are outstanding.
        WaitVm "wait_vm" () -> Nothing;
        /// Waits until at most `i` LDS and scalar memory instructions are outstanding.
        WaitLgkm "wait_lgkm" () -> Nothing;
        /// Sets the wave's priority to `i`.
        SetPriority "set_priority" () -> Nothing;
    }

    Jump {
        /// Jumps to the end of the `Block`, `If` or `Loop` `a`.
        Break "break" (Region) -> Nothing, uniform: ByRule;
        /// Jumps to the start of the `Loop` `a`.
        Continue "continue" (Region) -> Nothing, uniform: ByRule;
        /// Ends the thread.
        Return "return" () -> Nothing, uniform: ByRule;
    }
}

/// The elements of the largest fragment.
pub const COUNTING_TABLE_LENGTH: u32 = 512;

impl Opcode {
    /// Its row of the table.
    #[inline]
    pub const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// What kind of thing it does.
    #[inline]
    pub const fn class(self) -> Class {
        self.row().class
    }

    /// Its class, and which of that it is.
    #[inline]
    pub const fn kind(self) -> Kind {
        KINDS[self as usize]
    }

    /// Whether the value is known on entry.
    #[inline]
    pub const fn is_leaf(self) -> bool {
        matches!(self.class(), Class::Leaf)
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
