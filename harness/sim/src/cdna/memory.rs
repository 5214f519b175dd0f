//! The addresses that the runtime gives meaning to.

use super::value::ones;

// What the runtime maps, above any address that a caller could have.
pub(super) const IMAGE: u64 = 0xffff_8000 << 32;
pub(super) const ARGUMENTS: u64 = 0xffff_8001 << 32;
pub(super) const PACKET: u64 = 0xffff_8002 << 32;
pub(super) const LDS_APERTURE: u64 = 0xffff_8003 << 32;
pub(super) const SCRATCH_APERTURE: u64 = 0xffff_8004 << 32;

/// The 4 GiB window that `address` is in, and its offset there.
pub(super) const fn window(address: u64) -> (u64, u64) {
    (address & !ones(32), address & ones(32))
}
