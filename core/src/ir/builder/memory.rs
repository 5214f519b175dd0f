use crate::ir::op::methods;
use crate::ir::{Bounds, CacheHint, Op, Operand, Scope, Variable};
use crate::memory::Ordering;

macro_rules! atomics {
    ($($method:ident($($value:ident),*) = $op:ident;)*) => {$(
        #[doc = concat!("Records [`Op::", stringify!($op), "`] and returns the old value.")]
        pub fn $method(
            &self,
            array: Variable,
            index: impl Into<Operand>,
            $($value: impl Into<Operand>,)*
            ordering: Ordering,
        ) -> Variable {
            self.access(Op::$op, &[array.into(), index.into(), $($value.into()),*], ordering, Bounds::Default)
        }
    )*};
}

/// Memory. An `array` is a buffer, a shared array, a local array, a slice or a view, and is indexed in
/// items, by any integer.
impl Scope<'_> {
    /// Reads `array[index]`.
    pub fn load(&self, array: Variable, index: impl Into<Operand>) -> Variable {
        self.load_ordered(array, index, Ordering::PLAIN)
    }

    /// Writes `array[index]`.
    pub fn store(&self, array: Variable, index: impl Into<Operand>, value: impl Into<Operand>) {
        self.store_ordered(array, index, value, Ordering::PLAIN);
    }

    /// Reads `array[index]` without a bounds check, even in a checked kernel.
    pub fn load_unchecked(&self, array: Variable, index: impl Into<Operand>) -> Variable {
        self.access(Op::Load, &[array.into(), index.into()], Ordering::PLAIN, Bounds::Unchecked)
    }

    /// Writes `array[index]` without a bounds check, even in a checked kernel.
    pub fn store_unchecked(
        &self,
        array: Variable,
        index: impl Into<Operand>,
        value: impl Into<Operand>,
    ) {
        self.access(
            Op::Store,
            &[array.into(), index.into(), value.into()],
            Ordering::PLAIN,
            Bounds::Unchecked,
        );
    }

    /// Reads `array[index]`, and tells the caches what to expect.
    pub fn load_hinted(
        &self,
        array: Variable,
        index: impl Into<Operand>,
        hint: CacheHint,
    ) -> Variable {
        let load = self.operation(Op::Load, &[array.into(), index.into()], None);
        self.register(load.with_cache_hint(hint))
    }

    /// Writes `array[index]`, and tells the caches what to expect.
    pub fn store_hinted(
        &self,
        array: Variable,
        index: impl Into<Operand>,
        value: impl Into<Operand>,
        hint: CacheHint,
    ) {
        let store = self.operation(Op::Store, &[array.into(), index.into(), value.into()], None);
        self.register(store.with_cache_hint(hint));
    }

    /// Reads `array[index]` with an ordering, such as `Acquire.at(Gpu)`.
    pub fn load_ordered(
        &self,
        array: Variable,
        index: impl Into<Operand>,
        ordering: Ordering,
    ) -> Variable {
        self.access(Op::Load, &[array.into(), index.into()], ordering, Bounds::Default)
    }

    /// Writes `array[index]` with an ordering, such as `Release.at(Gpu)`.
    pub fn store_ordered(
        &self,
        array: Variable,
        index: impl Into<Operand>,
        value: impl Into<Operand>,
        ordering: Ordering,
    ) {
        self.access(
            Op::Store,
            &[array.into(), index.into(), value.into()],
            ordering,
            Bounds::Default,
        );
    }

    atomics! {
        atomic_swap(value) = AtomicSwap;
        atomic_add(value) = AtomicAdd;
        atomic_sub(value) = AtomicSub;
        atomic_min(value) = AtomicMin;
        atomic_max(value) = AtomicMax;
        atomic_and(value) = AtomicAnd;
        atomic_or(value) = AtomicOr;
        atomic_xor(value) = AtomicXor;
        atomic_cas(expected, value) = AtomicCas;
    }

    /// Orders the thread's other accesses.
    pub fn fence(&self, ordering: Ordering) {
        self.access(Op::Fence, &[], ordering, Bounds::Default);
    }

    /// Waits for the block's threads that have not returned, and orders memory among them.
    pub fn barrier(&self) {
        self.apply(Op::Barrier, &[]);
    }

    /// Counts a full warp as arrived at the barrier `number`, 1 to 15, which waits for so many `threads`.
    pub fn barrier_arrive(&self, number: u32, threads: u32) {
        self.apply(Op::BarrierArrive, &[number.into(), threads.into()]);
    }

    /// [Arrives](Self::barrier_arrive), and waits until that many threads have.
    pub fn barrier_wait(&self, number: u32, threads: u32) {
        self.apply(Op::BarrierWait, &[number.into(), threads.into()]);
    }

    methods! {
        len(array) = Len;
        shape(tensor, dimension) = Shape;
        stride(tensor, dimension) = Stride;
    }

    fn access(&self, op: Op, operands: &[Operand], ordering: Ordering, bounds: Bounds) -> Variable {
        self.register(
            self.operation(op, operands, None).with_ordering(ordering).with_bounds(bounds),
        )
    }
}
