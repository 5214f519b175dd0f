//! Plain loads and stores: bounds, slices, aliasing and addresses.

mod aliasing;
mod bounds;
mod interleaved;

use super::Test;

pub(super) fn tests() -> Vec<Test> {
    [bounds::tests(), aliasing::tests(), interleaved::tests()].concat()
}
