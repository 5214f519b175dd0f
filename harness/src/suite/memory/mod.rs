//! Plain loads and stores: bounds, slices, views, aliasing and addresses.

mod aliasing;
mod bounds;
mod hints;
mod interleaved;
mod sized_at_launch;
mod tiles;
mod views;

use super::Test;

pub(super) fn tests() -> Vec<Test> {
    [
        bounds::tests(),
        aliasing::tests(),
        interleaved::tests(),
        tiles::tests(),
        views::tests(),
        sized_at_launch::tests(),
        hints::tests(),
    ]
    .concat()
}
