//! All that the warps of a block share.

use super::cluster::Member;
use super::groups::Groups;
use super::mbarrier::Mbarrier;
use super::named::NamedBarriers;
use super::proxy::Write;
use crate::fault::Cause;
use crate::memory::Cells;
use std::collections::BTreeMap;

#[derive(Debug)]
pub(super) struct Shared {
    pub(super) cells: Cells,
    /// For each word.
    pub(super) claims: Vec<Claim>,
    /// For each word, its latest ordinary write. Empty unless an asynchronous unit may come to it.
    pub(super) writes: Vec<Option<Write>>,
    pub(super) barriers: NamedBarriers,
    /// By address. The words that they lie in are poison.
    pub(super) mbarriers: BTreeMap<u32, Mbarrier>,
    pub(super) groups: Groups,
    pub(super) member: Member,
}

/// What keeps a word of memory from being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    Free,
    /// A copy to it has not been waited for.
    Target,
    /// So many tensor stores and products that read it have not.
    Source(u32),
    Mbarrier,
}

impl Claim {
    pub(super) fn allows_write(self) -> Result<(), Cause> {
        Err(Cause::Invalid(String::from(match self {
            Self::Free => return Ok(()),
            Self::Target => "races with a copy: its target is written before the wait",
            Self::Source(_) => {
                "races with a tensor store or a product: its source is written before the wait"
            }
            Self::Mbarrier => "overwrites an mbarrier",
        })))
    }
}

impl Shared {
    pub(super) fn new(bytes: usize, warps: usize, follows_writes: bool) -> Self {
        let words = bytes.div_ceil(4);
        Self {
            cells: Cells::undefined(bytes),
            claims: vec![Claim::Free; words],
            writes: vec![None; if follows_writes { words } else { 0 }],
            barriers: NamedBarriers::default(),
            mbarriers: BTreeMap::new(),
            groups: Groups::new(warps),
            member: Member::new(warps),
        }
    }

    /// Keeps the word at `address` from being written until it is released. One that has another
    /// claim is poison already.
    pub(super) fn hold(&mut self, address: u32) -> bool {
        let claim = &mut self.claims[address as usize / 4];
        *claim = match *claim {
            Claim::Free => Claim::Source(1),
            Claim::Source(readers) => Claim::Source(readers + 1),
            _ => return false,
        };
        true
    }

    pub(super) fn release(&mut self, addresses: &[u32]) {
        for address in addresses {
            let claim = &mut self.claims[*address as usize / 4];
            *claim = match *claim {
                Claim::Source(readers @ 2..) => Claim::Source(readers - 1),
                _ => Claim::Free,
            };
        }
    }
}
