//! Hopper's own instructions, decoded.

use super::elements::Arithmetic;
use super::inst::{Address, Predicate, Tuple};

/// Work for an asynchronous unit, or with other warps.
pub(super) enum Hopper {
    Mbarrier(Address, MbarrierUse),
    ClusterArrive,
    ClusterWait,
    Tensor(TensorCopy),
    /// Closes a group of tensor stores.
    CommitStores,
    /// Tells the products that follow that their registers are ready.
    Announce,
    Product(GroupProduct),
    /// Waits until at most `left` groups of products are in flight.
    AwaitProducts {
        left: u8,
    },
    Shrink {
        registers: u32,
    },
    Grow {
        registers: u32,
        succeeds: Predicate,
    },
}

impl Hopper {
    /// Whether whole warp groups run it, which only sm_90a has.
    pub(super) fn is_for_groups(&self) -> bool {
        use Hopper::{Announce, AwaitProducts, Grow, Product, Shrink};
        matches!(self, Announce | Product(_) | AwaitProducts { .. } | Shrink { .. } | Grow { .. })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum MbarrierUse {
    Init {
        state: Tuple,
    },
    Arrive {
        expected_bytes: Tuple,
        may_be_remote: bool,
    },
    /// The highest bit of `parity` is that of the phase.
    Test {
        parity: Tuple,
        is_over: Predicate,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TensorCopy {
    /// The address of the tensor map.
    pub(super) map: Tuple,
    /// The shared address, then a load's mbarrier, then the coordinates from the innermost.
    pub(super) operands: Tuple,
    pub(super) rank: usize,
    pub(super) is_store: bool,
    /// Its upper half has a bit for each block that a load goes to.
    pub(super) multicast: Option<Tuple>,
}

/// 64 rows times `columns`, each 32 bytes deep. One without `sums` only commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct GroupProduct {
    pub(super) sums: Tuple,
    pub(super) keeps_sums: Predicate,
    pub(super) columns: u32,
    pub(super) a: Factor,
    pub(super) b: SharedFactor,
    pub(super) arithmetic: Arithmetic,
    pub(super) commits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Factor {
    Registers(Tuple),
    Shared(SharedFactor),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SharedFactor {
    pub(super) descriptor: Tuple,
    pub(super) is_transposed: bool,
}

/// What a fence orders a warp's earlier writes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fence {
    Block,
    Device,
    /// The asynchronous units, once one of the others has ordered them.
    Proxy,
}
