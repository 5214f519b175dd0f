//! Matrices that a warp of 32 holds as four 8×8 tiles. Each lane has two numbers of each tile.

use super::memory::Location;
use super::{Executor, Step};
use crate::interpreter::action::Access;
use crate::interpreter::code::FragmentId;
use crate::interpreter::fault::Fault;
use scopegen::ir::{MatrixLayout, MatrixRole};

/// The tile, row and column of a lane's number.
fn place(lane: u32, component: u8, is_transposed: bool) -> [u32; 3] {
    let (tile, row, column) = (component / 2, lane / 4, lane % 4 * 2 + u32::from(component % 2));
    if is_transposed { [tile.into(), column, row] } else { [tile.into(), row, column] }
}

impl Executor<'_, '_> {
    /// Where a lane's number lies among the warp's fragments. Tiles go down, and then across.
    pub(super) fn tile_element(&self, id: FragmentId, component: u8, lane: u32) -> usize {
        let fragment = self.fragment(id);
        let [tile, row, column] = place(lane, component, fragment.matrix.role == MatrixRole::B);
        fragment.offset + ((tile % 2 * 8 + row) * 16 + tile / 2 * 8 + column) as usize
    }

    /// Where a lane's number lies in memory, given the rows that the lanes name; `None` if its
    /// row fails its bounds check.
    pub(super) fn tile_location(
        &self,
        step: Step<'_>,
        access: Access,
        layout: MatrixLayout,
        lane: u32,
    ) -> Result<Option<Location>, Fault> {
        let [tile, row, column] = place(lane, access.component, layout == MatrixLayout::ColMajor);
        let named =
            self.locate(step, Access { component: column as u8, ..access }, tile * 8 + row)?;
        Ok(named.map(|at| Location { lane, ..at }))
    }
}
