//! What the kernels for Hopper share. In each, one warp group loads and the others multiply.

use scopegen::ir::Builtin::{LanePos, ThreadPos};
use scopegen::ir::MatrixLayout::RowMajor;
use scopegen::ir::{Elem, Operand, Scope, Variable};

pub(super) const GROUP: u32 = 128;
pub(super) const GROUP_WARPS: u32 = GROUP / 32;
pub(super) const GROUP_ROWS: u32 = 64;
pub(super) const WARP_ROWS: u32 = 16;
/// The bytes of a swizzled row, and its items of 16 bytes.
pub(super) const ROW_BYTES: u32 = 128;
pub(super) const ROW_ITEMS: u32 = ROW_BYTES / 16;
/// The items of a row that one product takes.
pub(super) const STEP_ITEMS: u32 = 2;
/// A box of results is a warp's rows, in as many 16-bit columns as fill a swizzled row.
pub(super) const BOX_COLUMNS: u32 = ROW_BYTES / 2;
pub(super) const BOX_ITEMS: u32 = WARP_ROWS * ROW_ITEMS;

pub(super) fn from(s: &Scope<'_>, array: Variable, start: impl Into<Operand>) -> Variable {
    s.create_slice_unchecked(array, start, s.len(array))
}

/// Runs `load` in the block's first thread, and `multiply` in the `groups` after the first, which take that
/// one's registers. It is given the warp's number among theirs.
pub(super) fn take_roles(
    s: &Scope<'_>,
    groups: u32,
    load: impl FnOnce(),
    multiply: impl FnOnce(Variable),
) {
    let registers = match groups {
        1 => None,
        2 => Some((40, 232)),
        _ => Some((32, 160)),
    };
    // Through a shuffle, so that ptxas knows a warp's lanes agree and keeps it in a uniform register.
    let warp = s.shuffle(s.div(ThreadPos, 32), 0);
    let loading = || {
        registers.inspect(|it| s.shrink_registers(it.0));
        s.if_then(s.eq(ThreadPos, 0), load);
    };
    let multiplying = || {
        registers.inspect(|it| s.grow_registers(it.1));
        multiply(s.sub(warp, GROUP_WARPS));
    };
    s.if_else(s.lt(warp, GROUP_WARPS), loading, multiplying);
}

/// Whether a component of 16 columns of sums is in the lower of the lane's two rows.
pub(super) const fn lower_row(component: u32) -> usize {
    component as usize / 2 % 2
}

/// The vector of eight `f32` that `component` gives.
pub(super) fn sums_of(s: &Scope<'_>, component: impl Fn(u32) -> Variable) -> Variable {
    (0..8).fold(s.zero(Elem::F32.x8()), |vector, it| s.insert(vector, it, component(it)))
}

/// The row, and the item of 16 columns, that the lane names when the warp stores tiles.
pub(super) fn named_item(s: &Scope<'_>) -> [Variable; 2] {
    [s.rem(LanePos, WARP_ROWS), s.div(LanePos, WARP_ROWS)]
}

/// Swizzles the warp's results into the box at the start of `outgoing`, ready for a tensor store. `tiles`
/// gives the 16 columns from the given one.
pub(super) fn fill_box(
    s: &Scope<'_>,
    outgoing: Variable,
    named: [Variable; 2],
    tiles: impl Fn(u32) -> Variable,
) {
    fill_box_of(s, BOX_COLUMNS, outgoing, named, tiles);
}

/// Likewise for a box of 16, 32 or 64 `columns`, whose swizzle is as wide as its rows.
pub(super) fn fill_box_of(
    s: &Scope<'_>,
    columns: u32,
    outgoing: Variable,
    [own_row, own_item]: [Variable; 2],
    tiles: impl Fn(u32) -> Variable,
) {
    let items = columns / 8;
    for offset in (0..columns).step_by(16) {
        let tiles = tiles(offset);
        let swizzled =
            s.xor(s.add(own_item, offset / 8), s.rem(s.div(own_row, ROW_ITEMS / items), items));
        s.store_tiles_unchecked(outgoing, s.fma(own_row, items, swizzled), tiles, RowMajor);
    }
    s.async_fence();
    s.warp_barrier();
}
