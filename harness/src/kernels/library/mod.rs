//! Kernels that run at the speed of memory, on `f32`, for any size and any chip.
//!
//! Compiling takes microseconds, so each is built for its size: that picks the widest access that
//! divides it, and unrolls what it can. Ragged edges are left to bounds checks. No buffer that one
//! writes may overlap another.

pub(crate) mod elementwise;
pub(crate) mod rows;
pub(crate) mod scan;
pub(crate) mod sum;
pub(crate) mod transpose;

use scopegen::ir::Builtin::{BlockSize, LanePos, ThreadPos, WarpSize};
use scopegen::ir::Elem::F32;
use scopegen::ir::{Item, KernelBuilder, Op, Scope, Variable};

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
