//! Matrices that a warp of 32 holds as four tiles of 8 rows. Each lane has a quarter of a row of each tile.

use super::memory::Location;
use super::{Executor, Step};
use crate::interpreter::action::Access;
use crate::interpreter::code::FragmentId;
use crate::interpreter::fault::Fault;
use scopegen::ir::{MatrixLayout, MatrixRole};

/// The tile, row and column of a lane's number, where a row has so many `columns`.
fn place(lane: u32, component: u8, columns: u32) -> [u32; 3] {
    let (component, held) = (u32::from(component), columns / 4);
    [component / held, lane / 4, lane % 4 * held + component % held]
}

impl Executor<'_, '_> {
    /// Where a lane's number lies among the warp's fragments. Tiles go down, and then across. Those of
    /// B are held transposed.
    pub(super) fn tile_element(&self, id: FragmentId, component: u8, lane: u32) -> usize {
        let fragment = self.fragment(id);
        let ([rows, columns], is_b) =
            (fragment.matrix.dimensions(), fragment.matrix.role == MatrixRole::B);
        let [tile, line, along] = place(lane, component, if is_b { rows } else { columns } / 2);
        let (row, column) = if is_b { (along, line) } else { (line, along) };
        let (row, column) = (tile % 2 * rows / 2 + row, tile / 2 * columns / 2 + column);
        fragment.offset + (row * columns + column) as usize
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
        let [tile, line, along] =
            place(lane, access.component, self.array(access.array).item.width().into());
        let (row, column) =
            if layout == MatrixLayout::ColMajor { (along, line) } else { (line, along) };
        let named =
            self.locate(step, Access { component: column as u8, ..access }, tile * 8 + row)?;
        Ok(named.map(|at| Location { lane, ..at }))
    }
}
