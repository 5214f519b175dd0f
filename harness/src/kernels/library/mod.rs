//! Kernels for any size and any chip. Most run at the speed of memory.
//!
//! Compiling takes microseconds, so most are built for their size: that picks the widest access that
//! divides it, and unrolls what it can. Ragged edges are left to bounds checks. No buffer that one
//! writes may overlap another. Some have a *peer*: the same algorithm in CUDA C++, for one large size.

pub(crate) mod elementwise;
pub(crate) mod histogram;
pub(crate) mod n_body;
pub(crate) mod quantised;
pub(crate) mod radix_sort;
pub(crate) mod rows;
pub(crate) mod scan;
pub(crate) mod sum;
pub(crate) mod transpose;

use scopegen::Consistency::AcqRel;
use scopegen::MemoryScope::Gpu;
use scopegen::ir::Builtin::{BlockPos, BlockSize, GridSize, LanePos, ThreadPos, WarpSize};
use scopegen::ir::Elem::{F32, U32};
use scopegen::ir::{Bounds, CacheHint, Item, KernelBuilder, Op, Scope, Variable};

/// Of a block.
pub(super) const THREADS: u32 = 256;

fn builder<'a>(name: &str, storage: &'a mut [u8]) -> KernelBuilder<'a> {
    KernelBuilder::new(name, storage).block_size([THREADS, 1, 1]).options(|it| it.no_alias = true)
}

/// The widest vector that `length` numbers are a whole number of, and that number.
fn vectors(length: u32) -> (Item, u32) {
    let item = [F32.x4(), F32.x2()].into_iter().find(|it| length.is_multiple_of(it.width().into()));
    item.map_or((F32.into(), length), |item| (item, length / u32::from(item.width())))
}

/// A peer's `source`, after `THREADS` and the other `constants` that it is compiled for.
fn peer_source(source: &str, constants: &[(&str, u32)]) -> String {
    let constants = [("THREADS", THREADS)].into_iter().chain(constants.iter().copied());
    let lines = constants.map(|(name, value)| format!("constexpr unsigned {name} = {value};\n"));
    lines.collect::<String>() + source
}

/// Reads, without a bounds check, an item that no thread will read again.
fn load_once(s: &Scope<'_>, array: Variable, index: u32) -> Variable {
    let load = s.operation(Op::Load, &[array.into(), index.into()], None);
    s.register(load.with_bounds(Bounds::Unchecked).with_cache_hint(CacheHint::SkipL1))
}

/// The row of `matrix` that has the block's number.
fn own_row(s: &Scope<'_>, matrix: Variable, items: u32) -> Variable {
    let start = s.mul(BlockPos, items);
    s.create_slice(matrix, start, s.add(start, items))
}

/// `array` from `start` on, which must be within it. Accesses at constant indices of this share one address.
fn onward(s: &Scope<'_>, array: Variable, start: Variable) -> Variable {
    s.create_slice_unchecked(array, start, s.len(array))
}

/// Ends every block but the last to get here, which then sees what the first thread of each has seen.
/// The counter `done` starts at zero, and is left so.
fn leave_all_but_the_last_block(s: &Scope<'_>, done: Variable) {
    let (is_first, finished_before) = (s.eq(ThreadPos, 0), s.create_shared(U32, 1));
    s.if_then(is_first, || s.store(finished_before, 0, s.atomic_add(done, 0, 1, AcqRel.at(Gpu))));
    s.barrier();
    s.exit_if(s.lt(s.load(finished_before, 0), s.sub(s.cast(GridSize, U32), 1)));
    s.if_then(is_first, || s.store(done, 0, 0));
}

/// Combines a vector's components.
fn across_components(s: &Scope<'_>, vector: Variable, combine: Op) -> Variable {
    let components =
        (1..s.item(vector).map_or(1, Item::width)).map(|component| s.extract(vector, component));
    components.fold(s.extract(vector, 0), |so_far, component| {
        s.apply(combine, &[so_far.into(), component.into()])
    })
}

/// Gives every thread the reduction of `value` over the block: first within warps, then across.
pub(super) fn across_block(
    s: &Scope<'_>,
    value: Variable,
    within_warp: Op,
    combine: Op,
) -> Variable {
    let partials = s.create_shared(F32, THREADS / 32);
    let partial = s.apply(within_warp, &[value.into()]);
    s.if_then(s.eq(LanePos, 0), || {
        s.store_unchecked(partials, s.div(ThreadPos, WarpSize), partial)
    });
    s.barrier();
    let total = s.load_unchecked(partials, 0);
    s.for_range(1, s.div(BlockSize, WarpSize), |warp| {
        s.apply_to(total, combine, &[total.into(), s.load_unchecked(partials, warp).into()]);
    });
    total
}

/// The sum of every component of every thread's `vector`.
fn block_sum(s: &Scope<'_>, vector: Variable) -> Variable {
    across_block(s, across_components(s, vector, Op::Add), Op::WarpSum, Op::Add)
}
