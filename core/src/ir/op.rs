//! The operation table. The builder, verifier, parser and printer all work from it.
//! A row's position is its number, so new rows go at the end.
//!
//! After `=>` stands the [`Scope`] method that records the operation, unless that is written by hand.
//! A transcendental function ends with `ulps`, the most that it may be off in `f32` and `f64`.

use super::signature::{Effect, Modifier, Role, Signature, Types};
use super::{Extension, Operand, Scope, Variable};
use crate::memory::Access;

/// Defines a method that records one operation and returns its result.
macro_rules! methods {
    ($($method:ident($($operand:ident),*) = $op:ident;)*) => {$(
        #[doc = concat!("Records [`Op::", stringify!($op), "`].")]
        #[must_use = "the result is a new local, and the operands stay as they are"]
        pub fn $method(&self, $($operand: impl Into<Operand>),*) -> Variable {
            self.apply(Op::$op, &[$($operand.into()),*])
        }
    )*};
}
pub(super) use methods;

macro_rules! operations {
    ($(
        $(#[doc = $doc:literal])*
        $op:ident $name:literal ($($operand:ident),*) $(-> $result:ident)?, $types:ident, $effect:ident
        $(($extension:ident))? $(, $modifier:ident $(($access:ident))?)?
        $(=> $method:ident $parameters:tt $(, ulps: $ulps:literal)?)?;
    )*) => {
        named_enum! {
            /// What an [`Operation`](super::Operation) does. `docs/ir.md` gives the edge cases.
            ///
            /// Names and numbers are stable.
            #[derive(Debug)]
            #[non_exhaustive]
            pub enum Op as "operation" {
                $($(#[doc = $doc])* $op = $name,)*
            }
        }

        const SIGNATURES: &[Signature] = &[$(Signature {
            result: [$(Some(Role::$result),)? None][0],
            operands: &[$(Role::$operand),*],
            types: Types::$types,
            modifier: [$(Modifier::$modifier $((Access::$access))?,)? Modifier::None][0],
            effect: Effect::$effect $((Extension::$extension))?,
        }),*];

        const ULPS: &[Option<u32>] = &[$([$($(Some($ulps),)?)? None][0]),*];

        /// Arithmetic. Each method returns a new local.
        impl Scope<'_> {
            methods! { $($($method $parameters = $op;)?)* }
        }
    };
}

operations! {
    /// Declares a local, which starts at zero.
    Local "local" () -> Lanes, ANY, Declares;
    /// Declares an array of the given length per block. One array of a kernel may have a scalar parameter
    /// as its length, and so be sized at launch.
    Shared "shared" (Length) -> Array, ANY, Declares, Alignment;
    /// Declares an array of the given length per thread.
    LocalArray "local_array" (Size) -> Array, ANY, Declares;
    /// Declares the part of `array` from `start` up to `end`, as far as `array` reaches. Only
    /// if it is itself set to be unchecked is its length `end − start` regardless.
    Slice "slice" (Array, Index, Index) -> Array, ANY, Declares, Bounds;
    /// Declares a fragment for a product of shape `m`, `n`, `k`.
    Matrix "matrix" (Size, Size, Size) -> Matrix, FRAGMENT, Declares, Fragment;

    /// `a + b`.
    Add "add" (Lanes, Lanes) -> Lanes, NUMBER, Pure => add(a, b);
    /// `a − b`.
    Sub "sub" (Lanes, Lanes) -> Lanes, NUMBER, Pure => sub(a, b);
    /// `a × b`.
    Mul "mul" (Lanes, Lanes) -> Lanes, NUMBER, Pure => mul(a, b);
    /// The upper half of the double-width product.
    MulHigh "mul_high" (Lanes, Lanes) -> Lanes, INTEGER, Pure => mul_high(a, b);
    /// `a ÷ b`. Integers truncate, and dividing one by zero leaves it as it is.
    Div "div" (Lanes, Lanes) -> Lanes, NUMBER, Pure => div(a, b);
    /// The exact remainder with the sign of `a`, as C's `fmod`. That of an integer by zero is zero.
    Rem "rem" (Lanes, Lanes) -> Lanes, NUMBER, Pure => rem(a, b);
    /// The remainder with the sign of `b`, as Python's `%`. That of an integer by zero is zero.
    RemFloor "rem_floor" (Lanes, Lanes) -> Lanes, NUMBER, Pure => rem_floor(a, b);
    /// `a × b + c`, rounded once.
    Fma "fma" (Lanes, Lanes, Lanes) -> Lanes, NUMBER, Pure => fma(a, b, c);
    /// `−a`.
    Neg "neg" (Lanes) -> Lanes, NUMBER, Pure => neg(a);
    /// `|a|`.
    Abs "abs" (Lanes) -> Lanes, NUMBER, Pure => abs(a);
    /// The smaller operand, or the one that is not NaN.
    Min "min" (Lanes, Lanes) -> Lanes, NUMBER, Pure => min(a, b);
    /// The larger operand, or the one that is not NaN.
    Max "max" (Lanes, Lanes) -> Lanes, NUMBER, Pure => max(a, b);
    /// `max(low, min(high, a))`, given `a`, `low`, `high`.
    Clamp "clamp" (Lanes, Lanes, Lanes) -> Lanes, NUMBER, Pure => clamp(a, low, high);
    /// `1 ÷ a`.
    Recip "recip" (Lanes) -> Lanes, FLOAT, Pure => recip(a);
    /// `√a`.
    Sqrt "sqrt" (Lanes) -> Lanes, FLOAT, Pure => sqrt(a);
    /// Rounds down to a whole number.
    Floor "floor" (Lanes) -> Lanes, FLOAT, Pure => floor(a);
    /// Rounds up to a whole number.
    Ceil "ceil" (Lanes) -> Lanes, FLOAT, Pure => ceil(a);

    /// `eᵃ`.
    Exp "exp" (Lanes) -> Lanes, FLOAT, Pure => exp(a), ulps: 4;
    /// The natural logarithm.
    Log "log" (Lanes) -> Lanes, FLOAT, Pure => log(a), ulps: 4;
    /// `log(1 + a)`.
    Log1p "log1p" (Lanes) -> Lanes, FLOAT, Pure => log1p(a), ulps: 4;
    /// The sine.
    Sin "sin" (Lanes) -> Lanes, FLOAT, Pure => sin(a), ulps: 4;
    /// The cosine.
    Cos "cos" (Lanes) -> Lanes, FLOAT, Pure => cos(a), ulps: 4;
    /// The hyperbolic tangent.
    Tanh "tanh" (Lanes) -> Lanes, FLOAT, Pure => tanh(a), ulps: 4;
    /// The error function.
    Erf "erf" (Lanes) -> Lanes, FLOAT, Pure => erf(a), ulps: 4;
    /// `aᵇ`.
    Pow "pow" (Lanes, Lanes) -> Lanes, FLOAT, Pure => pow(a, b), ulps: 8;

    /// `a = b`.
    Eq "eq" (Lanes, Lanes) -> Flags, COMPARABLE, Pure => eq(a, b);
    /// `a ≠ b`: the only comparison that is true of a NaN.
    Ne "ne" (Lanes, Lanes) -> Flags, COMPARABLE, Pure => ne(a, b);
    /// `a < b`.
    Lt "lt" (Lanes, Lanes) -> Flags, NUMBER, Pure => lt(a, b);
    /// `a ≤ b`.
    Le "le" (Lanes, Lanes) -> Flags, NUMBER, Pure => le(a, b);
    /// `a > b`.
    Gt "gt" (Lanes, Lanes) -> Flags, NUMBER, Pure => gt(a, b);
    /// `a ≥ b`.
    Ge "ge" (Lanes, Lanes) -> Flags, NUMBER, Pure => ge(a, b);

    /// Bitwise or logical and.
    And "and" (Lanes, Lanes) -> Lanes, BITS, Pure => and(a, b);
    /// Bitwise or logical or.
    Or "or" (Lanes, Lanes) -> Lanes, BITS, Pure => or(a, b);
    /// Bitwise or logical exclusive or.
    Xor "xor" (Lanes, Lanes) -> Lanes, BITS, Pure => xor(a, b);
    /// Bitwise or logical not.
    Not "not" (Lanes) -> Lanes, BITS, Pure => not(a);
    /// Shifts left, by the count modulo the type's width.
    Shl "shl" (Lanes, Counts) -> Lanes, INTEGER, Pure => shl(a, count);
    /// Shifts right, by the count modulo the type's width. A signed type keeps its sign.
    Shr "shr" (Lanes, Counts) -> Lanes, INTEGER, Pure => shr(a, count);
    /// The number of bits set.
    CountOnes "count_ones" (Lanes) -> Lanes, INTEGER, Pure => count_ones(a);
    /// The number of clear bits above the highest one set.
    LeadingZeros "leading_zeros" (Lanes) -> Lanes, INTEGER, Pure => leading_zeros(a);
    /// The number of clear bits below the lowest one set.
    TrailingZeros "trailing_zeros" (Lanes) -> Lanes, INTEGER, Pure => trailing_zeros(a);

    /// `a` where the condition holds and `b` elsewhere, given the condition, `a`, `b`.
    Select "select" (Flags, Lanes, Lanes) -> Lanes, ANY, Pure => select(condition, a, b);
    /// Copies a value.
    Copy "copy" (Lanes) -> Lanes, ANY, Pure => copy(a);
    /// Converts a value to the result's type.
    Cast "cast" (Lanes) -> Converted, ANY, Pure;
    /// Reads a value's bits as another type of the same size. The first component has the lowest bits.
    Bitcast "bitcast" (Lanes) -> Converted, ALL_BUT_BOOL, Pure;
    /// One component of a vector, or zero past its width.
    Extract "extract" (Lanes, Index) -> Scalar, ANY, Pure => extract(vector, component);
    /// The vector with one component replaced, or unchanged past its width.
    Insert "insert" (Lanes, Index, Scalar) -> Lanes, ANY, Pure => insert(vector, component, value);

    /// Reads `array[index]`.
    Load "load" (Array, Index) -> Lanes, ANY, Memory, Access(Load);
    /// Writes `array[index]`.
    Store "store" (Array, Index, Lanes), ANY, Memory, Access(Store);
    /// Replaces `array[index]`. Like every atomic it gives the old value.
    AtomicSwap "atomic_swap" (Array, Index, Scalar) -> Scalar, NUMBER, Memory, Access(ReadModifyWrite);
    /// Adds to `array[index]`.
    AtomicAdd "atomic_add" (Array, Index, Scalar) -> Scalar, NUMBER, Memory, Access(ReadModifyWrite);
    /// Subtracts from `array[index]`.
    AtomicSub "atomic_sub" (Array, Index, Scalar) -> Scalar, NUMBER, Memory, Access(ReadModifyWrite);
    /// Lowers `array[index]` to the value, as by `min`.
    AtomicMin "atomic_min" (Array, Index, Scalar) -> Scalar, NUMBER, Memory, Access(ReadModifyWrite);
    /// Raises `array[index]` to the value, as by `max`.
    AtomicMax "atomic_max" (Array, Index, Scalar) -> Scalar, NUMBER, Memory, Access(ReadModifyWrite);
    /// Ands into `array[index]`.
    AtomicAnd "atomic_and" (Array, Index, Scalar) -> Scalar, INTEGER, Memory, Access(ReadModifyWrite);
    /// Ors into `array[index]`.
    AtomicOr "atomic_or" (Array, Index, Scalar) -> Scalar, INTEGER, Memory, Access(ReadModifyWrite);
    /// Exclusive-ors into `array[index]`.
    AtomicXor "atomic_xor" (Array, Index, Scalar) -> Scalar, INTEGER, Memory, Access(ReadModifyWrite);
    /// Replaces `array[index]` with the second value if it equals the first.
    AtomicCas "atomic_cas" (Array, Index, Scalar, Scalar) -> Scalar, INTEGER, Memory, Access(ReadModifyWrite);
    /// Orders the thread's other accesses.
    Fence "fence" (), ANY, Memory, Access(Fence);
    /// Waits for the block's threads that have not returned, and orders memory among them.
    Barrier "barrier" (), ANY, Memory;

    /// An array's length in items.
    Len "len" (Array) -> Index, ANY, Pure;
    /// A tensor's size along a dimension, in elements.
    Shape "shape" (Buffer, Index) -> Index, ANY, Pure;
    /// A tensor's step along a dimension, in elements.
    Stride "stride" (Buffer, Index) -> Index, ANY, Pure;
    /// The index in a tensor that matches a position in the layout, given the tensor, the position,
    /// the first dimension, the end of the dimensions, and the layout.
    IndexOffset "index_offset" (Buffer, Index, Index, Index, Layout) -> Index, ANY, Pure;

    /// At the scope's start, reads a buffer at a position and converts to the result's type.
    ReadArray "read_array" (Buffer, Index, Layout) -> Converted, ANY, Deferred, Strategy;
    /// At the scope's start, reads a scalar parameter.
    ReadScalar "read_scalar" (ScalarParameter) -> Scalar, ANY, Deferred;
    /// At the scope's end, converts a value and writes it to a buffer at a position.
    WriteGlobal "write_global" (Buffer, Index, Converted), ANY, Deferred;
    /// Makes a buffer the scope's `layout_ref` if it has none.
    WriteGlobalCustom "write_global_custom" (Buffer), ANY, Deferred;
    /// Returns if a position is past an array's end.
    EarlyReturn "early_return" (Array, Index), ANY, Control;

    /// Opens a scope that runs once.
    Block "block" (), ANY, Control;
    /// Opens a scope that runs if the condition holds.
    If "if" (Condition), ANY, Control;
    /// Closes the scope of an `if` and opens one that runs if that did not.
    Else "else" (), ANY, Control;
    /// Opens a scope that repeats until it is left.
    Loop "loop" (), ANY, Control;
    /// Opens a scope that repeats while its counter is below `end`, or above it if the step is negative,
    /// given `start`, `end`, `step`. The last two are read again on each trip. The counter never wraps: it
    /// stops at the end of its type's range.
    For "for" (Scalar, Scalar, Step) -> Scalar, INTEGER, Control;
    /// Closes the innermost scope.
    End "end" (), ANY, Control;
    /// Leaves the innermost loop.
    Break "break" (), ANY, Control;
    /// Starts the innermost loop's next trip.
    Continue "continue" (), ANY, Control;
    /// Ends the thread.
    Return "return" (), ANY, Control;

    /// True in the lowest active lane only.
    WarpElect "warp_elect" () -> Condition, ANY, Warp;
    /// Whether the condition holds in every active lane.
    WarpAll "warp_all" (Lanes) -> Lanes, BOOL, Warp;
    /// Whether the condition holds in some active lane.
    WarpAny "warp_any" (Lanes) -> Lanes, BOOL, Warp;
    /// A bit for each active lane in which the condition holds.
    Ballot "ballot" (Condition) -> LaneMask, ANY, Warp;
    /// The value in the given lane, modulo the warp's size. With one lane for all, a broadcast.
    Shuffle "shuffle" (Lanes, Index) -> Lanes, ANY, Warp;
    /// The value in lane `lane_pos ^ mask`, modulo the warp's size.
    ShuffleXor "shuffle_xor" (Lanes, Index) -> Lanes, ANY, Warp;
    /// The value a distance of lanes below, or the thread's own if the warp has no such lane.
    ShuffleUp "shuffle_up" (Lanes, Index) -> Lanes, ANY, Warp;
    /// The value a distance of lanes above, or the thread's own if a full warp has no such lane.
    ShuffleDown "shuffle_down" (Lanes, Index) -> Lanes, ANY, Warp;
    /// The sum over the active lanes.
    WarpSum "warp_sum" (Lanes) -> Lanes, NUMBER, Warp;
    /// The product over the active lanes.
    WarpProd "warp_prod" (Lanes) -> Lanes, NUMBER, Warp;
    /// The minimum over the active lanes.
    WarpMin "warp_min" (Lanes) -> Lanes, NUMBER, Warp;
    /// The maximum over the active lanes.
    WarpMax "warp_max" (Lanes) -> Lanes, NUMBER, Warp;
    /// The and over the active lanes.
    WarpAnd "warp_and" (Lanes) -> Lanes, BITS, Warp;
    /// The or over the active lanes.
    WarpOr "warp_or" (Lanes) -> Lanes, BITS, Warp;
    /// The exclusive or over the active lanes.
    WarpXor "warp_xor" (Lanes) -> Lanes, BITS, Warp;

    /// Sets every element of a fragment.
    MatrixFill "matrix_fill" (Scalar) -> Matrix, FRAGMENT, WholeWarp;
    /// Loads a fragment from the start of an array, given the stride in elements.
    MatrixLoad "matrix_load" (Array, Word) -> Matrix, FRAGMENT, WholeWarp, Bounds;
    /// `A × B + C`, summed in `f32` or `i32`.
    MatrixMulAdd "matrix_mul_add" (Matrix, Matrix, Matrix) -> Matrix, FRAGMENT, WholeWarp;
    /// Stores an accumulator at the start of an array, given the stride in elements.
    MatrixStore "matrix_store" (Array, Word, Matrix), ACCUMULATOR, WholeWarp, Layout;

    /// Brings a full warp together, and orders memory within it.
    WarpBarrier "warp_barrier" (), ANY, WholeWarp;

    /// Starts copying an item to `shared[i]` from `global[j]`, given `shared`, `i`, `global`, `j`.
    /// Its bounds setting is about the read.
    CopyAsync "copy_async" (Array, Index, Array, Index), ANY, Extension(AsyncCopies), Bounds;
    /// Makes a group of the copies that the thread has started since the last.
    CommitCopies "commit_copies" (), ANY, Extension(AsyncCopies);
    /// Waits for all but so many of the thread's latest groups of copies.
    WaitCopies "wait_copies" (Immediate), ANY, Extension(AsyncCopies);

    /// Reads four tiles of 8 rows of 16 bytes across the warp. Lane `8t + r` gives the index of row `r` of tile `t`.
    LoadTiles "load_tiles" (Array, Index) -> Lanes, FACTOR, Extension(TileLoads), Layout;
    /// Writes four tiles likewise.
    StoreTiles "store_tiles" (Array, Index, Lanes), FACTOR, Extension(TileStores), Layout;
    /// `a × b + c`, on matrices that the warp holds as four tiles each. The result is 16×16.
    Mma "mma" (Factor, Factor, Sums) -> Sums, FACTOR, Extension(TileProducts);

    /// Waits for the cluster's threads that have not returned, and orders memory among them.
    ClusterBarrier "cluster_barrier" (), ANY, Extension(Clusters);
    /// Starts phase 0 of an mbarrier, given the arrivals that each phase takes.
    MbarrierInit "mbarrier_init" (Mbarrier, Word), ANY, Extension(Mbarriers);
    /// Arrives, releasing the thread's accesses to the block.
    MbarrierArrive "mbarrier_arrive" (Mbarrier), ANY, Extension(Mbarriers);
    /// Arrives, and makes the phase also wait for so many bytes of tensor loads.
    MbarrierExpect "mbarrier_expect" (Mbarrier, Word), ANY, Extension(TensorCopies);
    /// Arrives at the same mbarrier in the given block of the cluster. It publishes no writes.
    MbarrierArriveAt "mbarrier_arrive_at" (Mbarrier, Word), ANY, Extension(Clusters);
    /// Waits while the number of the present phase has the same lowest bit as the operand. After
    /// 12 seconds it may fault instead, so that a mistake does not hang the GPU.
    MbarrierWait "mbarrier_wait" (Mbarrier, Word), ANY, Extension(Mbarriers);

    /// Declares the boxes in which a tensor is copied, given it, their rows and columns, and the
    /// bytes of their swizzle or 0.
    TensorMap "tensor_map" (Buffer, Size, Size, Immediate) -> Map, ALL_BUT_BOOL, Extension(TensorCopies);
    /// Starts copying the box at a row and column to the start of a shared array. What lies outside
    /// the tensor is zero. The box's bytes count towards the mbarrier.
    TensorLoad "tensor_load" (Array, Map, Word, Word, Mbarrier), ALL_BUT_BOOL, Extension(TensorCopies);
    /// Likewise, to the same array and mbarrier in every block of the cluster.
    TensorMulticast "tensor_multicast" (Array, Map, Word, Word, Mbarrier), ALL_BUT_BOOL, Extension(Multicast);
    /// Starts copying the start of a shared array to the box at a row and column, as far as the
    /// tensor reaches. A row is written up to the next multiple of 16 bytes.
    TensorStore "tensor_store" (Array, Map, Word, Word), ALL_BUT_BOOL, Extension(TensorCopies);
    /// Makes a group of the tensor stores that the thread has started since the last.
    CommitStores "commit_stores" (), ANY, Extension(TensorCopies);
    /// Waits until all but so many of its latest groups have written global memory.
    WaitStores "wait_stores" (Immediate), ANY, Extension(TensorCopies);
    /// Orders the thread's earlier accesses before tensor copies and group products.
    AsyncFence "async_fence" (), ANY, Extension(TensorCopies);

    /// Declares 64 rows of so many columns, which a warp group holds. They start at zero, and are `f32`
    /// unless the result's type is `i32`.
    Accumulator "accumulator" (Size) -> Accumulator, ANY, Extension(GroupProducts);
    /// Starts adding `A × Bᵀ` to an accumulator, given it, `A`, `B`, and whether to keep what it
    /// holds. The factors are 32 bytes deep.
    GroupMma "group_mma" (Accumulator, Factor, Factor, Condition), FACTOR, Extension(GroupProducts);
    /// Makes a group of the products that the warp group has started since the last.
    CommitProducts "commit_products" (), ANY, Extension(GroupProducts);
    /// Waits for all but so many of its latest groups of products.
    WaitProducts "wait_products" (Immediate), ANY, Extension(GroupProducts);
    /// The warp's 16 rows of an accumulator, in the 16 columns from the given one, as four tiles.
    ReadAccumulator "read_accumulator" (Accumulator, Immediate) -> Sums, ANY, Extension(GroupProducts);
    /// Gives up each thread's registers beyond this many.
    ShrinkRegisters "shrink_registers" (Immediate), ANY, Extension(RegisterReallocation);
    /// Waits until each thread can have this many registers, and takes them.
    GrowRegisters "grow_registers" (Immediate), ANY, Extension(RegisterReallocation);

    /// Lets only the classes of instruction in a mask be scheduled across this point.
    ScheduleBarrier "schedule_barrier" (Immediate), ANY, Schedule;
    /// Claims `size` earlier instructions of the mask's classes as a group, given the mask, `size`
    /// and `sync_id`. Groups with one `sync_id` are issued in the order of their barriers.
    ScheduleGroupBarrier "schedule_group_barrier" (Immediate, Immediate, Immediate), ANY, Schedule;
    /// Waits until at most so many of the warp's vector memory instructions are outstanding, 0 to 63.
    WaitVm "wait_vm" (Immediate), ANY, Schedule;
    /// Waits until at most so many of its LDS and scalar memory instructions are outstanding, 0 to 15.
    WaitLgkm "wait_lgkm" (Immediate), ANY, Schedule;
    /// Sets the warp's priority, from 0, which it starts with, up to 3.
    SetPriority "set_priority" (Immediate), ANY, Schedule;

    /// `1 ÷ √a`.
    Rsqrt "rsqrt" (Lanes) -> Lanes, FLOAT, Pure => rsqrt(a), ulps: 4;
    /// `2ᵃ`.
    Exp2 "exp2" (Lanes) -> Lanes, FLOAT, Pure => exp2(a), ulps: 4;
    /// The logarithm to base 2.
    Log2 "log2" (Lanes) -> Lanes, FLOAT, Pure => log2(a), ulps: 4;
    /// `eᵃ − 1`.
    Expm1 "expm1" (Lanes) -> Lanes, FLOAT, Pure => expm1(a), ulps: 4;
    /// The tangent.
    Tan "tan" (Lanes) -> Lanes, FLOAT, Pure => tan(a), ulps: 4;
    /// The arcsine.
    Asin "asin" (Lanes) -> Lanes, FLOAT, Pure => asin(a), ulps: 4;
    /// The arccosine.
    Acos "acos" (Lanes) -> Lanes, FLOAT, Pure => acos(a), ulps: 4;
    /// The arctangent.
    Atan "atan" (Lanes) -> Lanes, FLOAT, Pure => atan(a), ulps: 4;
    /// The angle of the point `(x, y)`, from −π to π, given `y`, `x`.
    Atan2 "atan2" (Lanes, Lanes) -> Lanes, FLOAT, Pure => atan2(y, x), ulps: 4;
    /// The hyperbolic sine.
    Sinh "sinh" (Lanes) -> Lanes, FLOAT, Pure => sinh(a), ulps: 4;
    /// The hyperbolic cosine.
    Cosh "cosh" (Lanes) -> Lanes, FLOAT, Pure => cosh(a), ulps: 4;
    /// The inverse hyperbolic sine.
    Asinh "asinh" (Lanes) -> Lanes, FLOAT, Pure => asinh(a), ulps: 4;
    /// The inverse hyperbolic cosine.
    Acosh "acosh" (Lanes) -> Lanes, FLOAT, Pure => acosh(a), ulps: 4;
    /// The inverse hyperbolic tangent.
    Atanh "atanh" (Lanes) -> Lanes, FLOAT, Pure => atanh(a), ulps: 4;
    /// `√(a² + b²)`, which overflows only if the result does.
    Hypot "hypot" (Lanes, Lanes) -> Lanes, FLOAT, Pure => hypot(a, b), ulps: 4;

    /// Rounds to the nearest whole number, with ties to even.
    Round "round" (Lanes) -> Lanes, FLOAT, Pure => round(a);
    /// Rounds toward zero, to a whole number.
    Trunc "trunc" (Lanes) -> Lanes, FLOAT, Pure => trunc(a);
    /// `a` with the sign bit of `b`.
    Copysign "copysign" (Lanes, Lanes) -> Lanes, FLOAT, Pure => copysign(a, b);
    /// Whether `a` is a NaN.
    IsNan "is_nan" (Lanes) -> Flags, FLOAT, Pure => is_nan(a);
    /// Whether `a` is either infinity.
    IsInf "is_inf" (Lanes) -> Flags, FLOAT, Pure => is_inf(a);

    /// The bits in the opposite order.
    ReverseBits "reverse_bits" (Lanes) -> Lanes, INTEGER, Pure => reverse_bits(a);
    /// `a + b`, or the end of the type's range that this would pass.
    SaturatingAdd "saturating_add" (Lanes, Lanes) -> Lanes, INTEGER, Pure => saturating_add(a, b);
    /// `a − b`, or the end of the type's range that this would pass.
    SaturatingSub "saturating_sub" (Lanes, Lanes) -> Lanes, INTEGER, Pure => saturating_sub(a, b);

    /// The sum of a vector's components. The even ones are added in order, as are the odd ones, and
    /// then the two sums.
    Sum "sum" (Lanes) -> Scalar, NUMBER, Pure => sum(vector);
    /// The sum of the components' products, in the order of `sum`. Each product after the first two is
    /// added as by `fma`.
    Dot "dot" (Lanes, Lanes) -> Scalar, NUMBER, Pure => dot(a, b);
    /// `c` plus the products of the four bytes of `a` with those of `b`. The bytes are signed if the type is.
    DotPacked "dot_packed" (Lanes, Lanes, Lanes) -> Lanes, FOUR_BYTES, Pure => dot_packed(a, b, c);

    /// Declares the bytes of an array as items of the result's type, as many as fit. It must start at a
    /// multiple of their size, or of 16 bytes if that is less.
    View "view" (Array) -> View, ANY, Declares;

    /// Opens a scope of `case`s, of which the one for this value runs.
    Switch "switch" (Scalar), INTEGER, Control;
    /// Opens a scope that runs if the `switch` around it has this value.
    Case "case" (Label), ANY, Control;
    /// Opens the last scope of a `switch`, which runs if no `case` did.
    Default "default" (), ANY, Control;

    /// The sum over the active lanes up to the thread's own.
    WarpInclusiveSum "warp_inclusive_sum" (Lanes) -> Lanes, NUMBER, Warp;
    /// The sum over the active lanes below the thread's own, or 0 in the lowest.
    WarpExclusiveSum "warp_exclusive_sum" (Lanes) -> Lanes, NUMBER, Warp;
    /// The product over the active lanes up to the thread's own.
    WarpInclusiveProd "warp_inclusive_prod" (Lanes) -> Lanes, NUMBER, Warp;
    /// The product over the active lanes below the thread's own, or 1 in the lowest.
    WarpExclusiveProd "warp_exclusive_prod" (Lanes) -> Lanes, NUMBER, Warp;
    /// The minimum over the active lanes up to the thread's own.
    WarpInclusiveMin "warp_inclusive_min" (Lanes) -> Lanes, NUMBER, Warp;
    /// The maximum over the active lanes up to the thread's own.
    WarpInclusiveMax "warp_inclusive_max" (Lanes) -> Lanes, NUMBER, Warp;

    /// Counts a full warp as arrived at a named barrier and goes on, given the barrier's number, 1 to 15, and
    /// the threads that it waits for. Its earlier accesses are ordered before those of the waiting threads.
    BarrierArrive "barrier_arrive" (Immediate, Immediate), ANY, WholeWarp;
    /// Arrives likewise, and waits until that many threads have.
    BarrierWait "barrier_wait" (Immediate, Immediate), ANY, WholeWarp;

    /// Converts each element of a fragment to the type of another, which has the same role and shape.
    MatrixCast "matrix_cast" (Matrix) -> Matrix, FRAGMENT, WholeWarp;
    /// How many elements of a fragment each lane has. Every element is one lane's, and the chip chooses whose.
    MatrixLen "matrix_len" (Matrix) -> Word, FRAGMENT, Pure;
    /// One of the lane's elements, or zero past the last.
    MatrixExtract "matrix_extract" (Matrix, Index) -> Scalar, FRAGMENT, WholeWarp;
    /// The fragment with one of the lane's elements replaced, or unchanged past the last.
    MatrixInsert "matrix_insert" (Matrix, Index, Scalar) -> Matrix, FRAGMENT, WholeWarp;
    /// The row of one of the lane's elements, or zero past the last.
    MatrixRow "matrix_row" (Matrix, Index) -> Word, FRAGMENT, WholeWarp;
    /// The column of one of the lane's elements, or zero past the last.
    MatrixColumn "matrix_column" (Matrix, Index) -> Word, FRAGMENT, WholeWarp;

    /// Gives a value to the `print` or `assert` that follows. Only more values may stand between them.
    PrintValue "print_value" (Converted), ANY, Prints;
    /// Prints a line, with those values in the places that the text has for them.
    Print "print" (Text), ANY, Prints;
    /// Fails the launch unless the condition holds, with such a line as the message. The thread goes on.
    Assert "assert" (Condition, Text), ANY, Prints;

    /// Declares how a factor of `group_mma` lies at the start of a shared array, given the bytes of its swizzle
    /// and, if it is column-major, the bytes from one panel to the next.
    GroupFactor "group_factor" (Array, Immediate, Immediate) -> Factor, FACTOR, Extension(GroupProducts), Layout;
    /// Replaces what `read_accumulator` gives.
    WriteAccumulator "write_accumulator" (Accumulator, Immediate, Sums), ANY, Extension(GroupProducts);
    /// Sets the size of a map's boxes along a dimension before the rows, which is otherwise 1. It directly
    /// follows the map, or that of an earlier dimension.
    TensorExtent "tensor_extent" (Map, Immediate, Size), ALL_BUT_BOOL, Extension(TensorCopies);
    /// The map whose boxes start at this coordinate along the outermost dimension that has none yet.
    TensorIndex "tensor_index" (Map, Word) -> Map, ALL_BUT_BOOL, Extension(TensorCopies);
}

impl Op {
    /// Its row of the operation table.
    #[inline]
    pub const fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    /// Of a transcendental function: the most that it may be off in `f32` and `f64`, in units of the last place.
    #[doc(hidden)]
    #[inline]
    pub const fn approximation_ulps(self) -> Option<u32> {
        ULPS[self as usize]
    }

    /// Whether it has a result whose type does not follow from its operands.
    #[doc(hidden)]
    pub fn needs_result_type(self) -> bool {
        let Signature { result, operands, .. } = self.signature();
        result.is_some_and(|role| {
            let follows_operand = role.is_typed() && operands.iter().any(|it| it.is_typed());
            let is_implied = matches!(role, Role::Index | Role::Sums | Role::Accumulator);
            role.fixed_elem().is_none() && !is_implied && !follows_operand
        })
    }

    /// Whether the operations after it are a level deeper.
    #[inline]
    pub const fn opens_scope(self) -> bool {
        use Op::*;
        matches!(self, Block | If | Else | Loop | For | Switch | Case | Default)
    }

    /// Whether it ends the scope of the operations before it.
    #[inline]
    pub const fn closes_scope(self) -> bool {
        matches!(self, Self::Else | Self::End)
    }
}
