//! Plain loads and stores: bounds, slices, aliasing and addresses.

mod aliasing;
mod bounds;
mod interleaved;
mod tiles;

use super::Test;

pub(super) fn tests() -> Vec<Test> {
    [bounds::tests(), aliasing::tests(), interleaved::tests(), tiles::tests()].concat()
}
