//! Loads, stores, atomics and fences.

use super::fields::{Fields, HAS_UNIFORM};
use super::float::{Mode, Sum};
use crate::float::Format;
use crate::sm90::hopper::Fence;
use crate::sm90::inst::{
    Access, Action, Address, File, Order, Port, Size, Source, Space, Tuple, Update,
};
use crate::sm90::lanewise::Lane;
use crate::value::signed;

const NONE: Tuple = Tuple { first: 0, count: 0 };

fn size(f: &mut Fields, most_bytes: u32) -> Size {
    let sizes = [(1, false), (1, true), (2, false), (2, true), (4, false), (8, false), (16, false)];
    let choices: [_; 7] = std::array::from_fn(|code| (code as u32, sizes[code]));
    let (bytes, is_signed) = f.choose(73, 3, &choices[..=most_bytes.ilog2() as usize + 2]);
    Size { bytes, is_signed }
}

/// The bits that say how a global address is made.
struct Layout {
    uniform: u32,
    is_long: u32,
    has_descriptor: u32,
}

/// A register of 32 or 64 bits, and a uniform pair that is either a descriptor or added to it.
fn global_base(f: &mut Fields, layout: Layout, offset: i64) -> Address {
    f.expect(HAS_UNIFORM, 1, 1);
    let (has_descriptor, is_long) = (f.flag(layout.has_descriptor), f.flag(layout.is_long));
    if has_descriptor && !is_long {
        f.refuse("has a descriptor and a 32-bit address");
    }
    let pair = f.tuple_in(File::Uniform, layout.uniform, 2, Port::C);
    Address {
        space: Space::Global,
        base: f.tuple(24, if is_long { 2 } else { 1 }, Port::A),
        uniform: if has_descriptor { NONE } else { pair },
        offset: offset as i32,
        descriptor: has_descriptor.then_some(pair),
    }
}

fn global_address(f: &mut Fields, layout: Layout) -> Address {
    f.expect(72, 1, 1);
    let offset = f.take_signed(40, 24);
    global_base(f, layout, offset)
}

/// The address of shared or private memory. Its uniform register, if it may have one, is named at `uniform`.
fn short_address(f: &mut Fields, space: Space, uniform: Option<u32>) -> Address {
    let uniform = uniform.filter(|_| f.flag(HAS_UNIFORM));
    Address {
        space,
        base: f.tuple(24, 1, Port::A),
        uniform: uniform.map_or(NONE, |first| f.tuple_in(File::Uniform, first, 1, Port::C)),
        offset: f.take_signed(40, 24) as i32,
        descriptor: None,
    }
}

/// The same where the opcode says whether there is a uniform register.
fn stored_address(f: &mut Fields, space: Space) -> Address {
    f.expect(HAS_UNIFORM, 1, u32::from(f.form() != 1));
    short_address(f, space, Some(64))
}

const STRONG: [(u32, Order); 3] = [(5, Order::Strong), (7, Order::Strong), (10, Order::Strong)];

/// Of the priorities in the cache, only a private load's last use has an effect, which is not modelled.
fn eviction(f: &mut Fields) {
    f.choose(84, 3, &[1, 0, 2, 3, 4, 5].map(|code| (code, ())));
}

pub(super) fn load(f: &mut Fields, space: Space) -> Action {
    let (size, mut order) = (size(f, 16), Order::Weak);
    let address = if space == Space::Global {
        f.expect(81, 3, 7);
        let [block, gpu, system] = STRONG;
        order = f.choose(77, 4, &[(0, Order::Weak), (4, Order::ReadOnly), block, gpu, system]);
        global_address(f, Layout { uniform: 32, is_long: 90, has_descriptor: 76 })
    } else {
        short_address(f, space, Some(32))
    };
    if space != Space::Shared {
        eviction(f);
    }
    Action::Access(address, Access::Load { result: f.result(size.words()), size, order })
}

pub(super) fn store(f: &mut Fields, space: Space) -> Action {
    let size = size(f, 16);
    let address = if space == Space::Global {
        let [block, gpu, system] = STRONG;
        f.choose(77, 4, &[(0, Order::Weak), block, gpu, system]);
        global_address(f, Layout { uniform: 64, is_long: 90, has_descriptor: 76 })
    } else {
        stored_address(f, space)
    };
    if space != Space::Shared {
        eviction(f);
    }
    Action::Access(address, Access::Store { data: f.tuple(32, size.words(), Port::B), size })
}

pub(super) fn constant(f: &mut Fields) -> Action {
    let size = size(f, 8);
    let index = Source::of(if f.is_uniform { NONE } else { f.tuple(24, 1, Port::A) });
    let (offset, bank) = (f.take_signed(38, 16) as i32, f.take(54, 5));
    // Without an index the offset has no sign.
    let offset = if index.tuple == NONE { offset & 0xffff } else { offset };
    Action::Constant { result: f.result(size.words()), bank, index, offset, size }
}

pub(super) fn tiles(f: &mut Fields, is_store: bool) -> Action {
    let (count, is_transposed) = (f.choose(72, 2, &[(0, 1), (1, 2), (2, 4)]), f.flag(78));
    let address = short_address(f, Space::Shared, Some(if is_store { 64 } else { 32 }));
    let data = if is_store { f.tuple(32, count, Port::B) } else { f.result(count) };
    Action::Access(address, Access::Tiles { data, count, is_transposed, is_store })
}

pub(super) fn copy(f: &mut Fields) -> Action {
    let bytes = f.choose(73, 3, &[(4, 4), (5, 8), (6, 16)]);
    if !f.flag(81) && bytes != 16 {
        f.refuse("bypasses the cache with fewer than 16 bytes");
    }
    eviction(f);
    let offset = f.take_signed(32, 12);
    let from = global_base(f, Layout { uniform: 64, is_long: 70, has_descriptor: 76 }, offset);
    let (base, offset) = (f.tuple(16, 1, Port::B), f.take_signed(44, 20) as i32);
    let to = Address { space: Space::Shared, base, uniform: NONE, offset, descriptor: None };
    Action::Access(from, Access::Copy { to, bytes, is_read: f.predicate(87), is_short: f.flag(82) })
}

pub(super) fn wait(f: &mut Fields) -> Action {
    f.expect(47, 1, 1);
    let boards: [_; 6] = std::array::from_fn(|board| (board as u32, 1 << board));
    let (left, drained) = (f.take(38, 6) as u8, f.take(32, 6) as u8);
    Action::Await { board: f.choose(44, 3, &boards), left, drained }
}

pub(super) fn fence(f: &mut Fields) -> Action {
    // Whether it is sequentially consistent.
    f.flag(79);
    Action::Fence(f.choose(76, 3, &[(0, Fence::Block), (2, Fence::Device), (3, Fence::Device)]))
}

pub(super) fn invalidate(f: &mut Fields) -> Action {
    f.expect(24, 8, 255);
    f.expect(87, 4, 4);
    Action::Nothing
}

/// Reads an atomic's bytes and function. The number of that has `width` bits.
type Updater = fn(&mut Fields, u32) -> (u32, Update);

pub(super) fn integer_update(f: &mut Fields, width: u32) -> (u32, Update) {
    type Function = fn(i128, i128) -> i128;
    const FUNCTIONS: [(u32, Function); 9] = [
        (0, |old, new| old + new),
        (1, i128::min),
        (2, i128::max),
        (3, |old, limit| if old >= limit { 0 } else { old + 1 }),
        (4, |old, limit| if old == 0 || old > limit { limit } else { old - 1 }),
        (5, |old, new| old & new),
        (6, |old, new| old | new),
        (7, |old, new| old ^ new),
        (8, |_, new| new),
    ];
    let (is_signed, bytes) = (f.flag(73), if f.flag(74) { 8 } else { 4 });
    let function = f.choose(87, width, &FUNCTIONS);
    let widen =
        move |bits: u64| if is_signed { signed(bits, 8 * bytes).into() } else { bits.into() };
    (bytes, Box::new(move |old, new, _| function(widen(old), widen(new)) as u64))
}

pub(super) fn float_update(f: &mut Fields, width: u32) -> (u32, Update) {
    f.expect(87, width, 0);
    let single = Mode { flushes: true, ..Mode::plain(Format::F32) };
    let [half, brain, double] = [Format::F16, Format::BF16, Format::F64].map(Mode::plain);
    let mode = f.choose(73, 4, &[(9, single), (15, double), (0, half), (3, brain)]);
    let add = move |a, c| mode.apply(Sum::Add, Lane { a, b: 0, c, p: false, q: false, seed: 0 });
    match mode.format.width {
        16 => (4, Box::new(move |old, new, _| add(old >> 16, new >> 16) << 16 | add(old, new))),
        width => (width / 8, Box::new(move |old, new, _| add(old, new))),
    }
}

fn update(
    f: &mut Fields,
    address: Address,
    has_result: bool,
    (bytes, update): (u32, Update),
) -> Action {
    let words = bytes as u8 / 4;
    let result = if has_result { f.result(words) } else { NONE };
    let operands = [f.tuple(32, words, Port::B), NONE];
    Action::Access(
        address,
        Access::Atomic { result, operands, bytes, update, gives_success: false },
    )
}

fn global_ordering(f: &mut Fields) {
    f.choose(77, 4, &STRONG);
    eviction(f);
}

pub(super) fn atomic(f: &mut Fields, updater: Updater) -> Action {
    f.expect(81, 3, 7);
    global_ordering(f);
    let address = global_address(f, Layout { uniform: 64, is_long: 70, has_descriptor: 71 });
    let function = updater(f, 4);
    update(f, address, true, function)
}

pub(super) fn reduction(f: &mut Fields, updater: Updater) -> Action {
    global_ordering(f);
    let address = global_address(f, Layout { uniform: 64, is_long: 90, has_descriptor: 71 });
    let function = updater(f, 3);
    update(f, address, false, function)
}

pub(super) fn shared_atomic(f: &mut Fields) -> Action {
    let address = stored_address(f, Space::Shared);
    if f.form() == 7 {
        // `.POPC.INC`: each lane adds one.
        f.expect(87, 4, 11);
        f.expect(16, 8, 255);
        let (operands, update) = ([NONE; 2], Box::new(|old, _, _| old + 1));
        let access =
            Access::Atomic { result: NONE, operands, bytes: 4, update, gives_success: false };
        return Action::Access(address, access);
    }
    let function = integer_update(f, 4);
    if function.0 == 8 {
        // Only an exchange has 64 bits.
        f.expect(87, 4, 8);
    }
    update(f, address, true, function)
}

pub(super) fn compare_exchange(f: &mut Fields, space: Space) -> Action {
    let (address, gives_success) = if space == Space::Global {
        f.expect(72, 1, 1);
        f.expect(81, 3, 7);
        global_ordering(f);
        let (base, offset) = (f.tuple(24, 2, Port::A), f.take_signed(40, 24) as i32);
        (Address { space, base, uniform: NONE, offset, descriptor: None }, false)
    } else {
        (short_address(f, space, None), f.choose(87, 2, &[(0, false), (3, true)]))
    };
    let words = if f.flag(74) { 2 } else { 1 };
    let access = Access::Atomic {
        result: f.result(words),
        operands: [f.tuple(32, words, Port::B), f.tuple(64, words, Port::C)],
        bytes: 4 * u32::from(words),
        update: Box::new(|old, expected, new| if old == expected { new } else { old }),
        gives_success,
    };
    Action::Access(address, access)
}
