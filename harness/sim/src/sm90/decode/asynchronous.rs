//! Mbarriers, a cluster's barrier and tensor copies.

use super::fields::{Fields, HAS_UNIFORM};
use crate::sm90::hopper::{Hopper, MbarrierUse, TensorCopy};
use crate::sm90::inst::{Action, Address, File, Port, Space, Tuple};

fn mbarrier(f: &mut Fields, base: Tuple, uniform: u32, operation: MbarrierUse) -> Action {
    f.expect(HAS_UNIFORM, 1, 1);
    let (uniform, offset) = (f.tuple_in(File::Uniform, uniform, 1, Port::C), f.take_signed(40, 24));
    let address =
        Address { space: Space::Shared, base, uniform, offset: offset as i32, descriptor: None };
    Action::Hopper(Hopper::Mbarrier(address, operation))
}

pub(super) fn init(f: &mut Fields) -> Action {
    f.expect(16, 6, 63);
    f.expect(72, 1, 1);
    let state = f.tuple(32, 2, Port::B);
    mbarrier(f, Tuple::default(), 24, MbarrierUse::Init { state })
}

pub(super) fn arrive(f: &mut Fields) -> Action {
    f.expect(16, 8, 255);
    if f.flag(84) {
        // `.A1T0` expects no bytes.
        f.expect(32, 8, 255);
    }
    let (base, expected_bytes) = (f.tuple(24, 1, Port::A), f.tuple(32, 1, Port::B));
    let may_be_remote = f.flag(74);
    mbarrier(f, base, 64, MbarrierUse::Arrive { expected_bytes, may_be_remote })
}

pub(super) fn test(f: &mut Fields) -> Action {
    f.expect(70, 1, 1);
    // Whether it may sleep for a while.
    f.flag(72);
    let (base, parity) = (f.tuple(24, 1, Port::A), f.tuple(32, 1, Port::B));
    let is_over = f.predicate_result(81);
    mbarrier(f, base, 64, MbarrierUse::Test { parity, is_over })
}

pub(super) fn tensor_copy(f: &mut Fields, is_store: bool) -> Action {
    let rank: u8 = f.choose(79, 3, &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]);
    let count = rank + if is_store { 1 } else { 2 };
    let is_multicast = !is_store && f.form() == 1;
    f.expect(75, 1, is_multicast.into());
    Action::Hopper(Hopper::Tensor(TensorCopy {
        map: f.tuple(24, 2, Port::A),
        operands: f.aligned(File::Uniform, 32, [count, count.next_power_of_two()], Port::B),
        rank: rank.into(),
        is_store,
        multicast: is_multicast.then(|| f.tuple(64, 1, Port::C)),
    }))
}

/// An instruction for a whole warp or more, which ptxas never guards.
pub(super) fn unguarded(f: &mut Fields, instruction: Hopper) -> Action {
    f.expect(12, 4, 7);
    Action::Hopper(instruction)
}
