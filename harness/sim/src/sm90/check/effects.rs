//! Slow instructions that write no register, but that some others must wait for all the same.

use super::pending::Meeting;
use crate::sm90::hopper::{Fence, Hopper, MbarrierUse};
use crate::sm90::inst::{Action, File, Flow, Inst};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    ProxyFence,
    /// An mbarrier's, which goes by another way than its other instructions.
    Init,
    Shrink,
}

impl Effect {
    fn of(inst: &Inst) -> Option<Self> {
        match inst.action {
            Action::Fence(Fence::Proxy) => Some(Self::ProxyFence),
            Action::Hopper(Hopper::Mbarrier(_, MbarrierUse::Init { .. })) => Some(Self::Init),
            Action::Hopper(Hopper::Shrink { .. }) => Some(Self::Shrink),
            _ => None,
        }
    }

    fn holds_back(self, later: &Inst) -> bool {
        match (self, &later.action) {
            (Self::Shrink, Action::Hopper(Hopper::Grow { .. } | Hopper::Shrink { .. })) => true,
            (Self::Shrink, _) => later.touches.iter().any(|it| it.register.file() == File::Vector),
            (Self::Init, Action::Hopper(Hopper::Mbarrier(_, MbarrierUse::Init { .. }))) => false,
            (_, Action::Flow(Flow::Barrier { .. })) => true,
            (
                _,
                Action::Hopper(Hopper::Mbarrier(..) | Hopper::ClusterArrive | Hopper::Tensor(_)),
            ) => true,
            (Self::ProxyFence, Action::Hopper(Hopper::Product(_))) => true,
            _ => false,
        }
    }
}

/// Those that may be in flight, by their places in the code, each with the scoreboards that tell its end.
#[derive(Clone, Debug, Default)]
pub(super) struct Effects(BTreeMap<usize, (Effect, u8)>);

impl Effects {
    pub(super) fn end(&mut self, boards: u8) {
        self.0.retain(|_, (_, own)| *own & boards == 0);
    }

    pub(super) fn issue(&mut self, inst: &Inst, at: usize, meet: &mut dyn FnMut(Meeting)) {
        for (&earlier, _) in self.0.iter().filter(|(_, (effect, _))| effect.holds_back(inst)) {
            meet(Meeting::Unfinished { earlier, at });
        }
        let Some(new) = Effect::of(inst) else { return };
        // Those of one kind end in order.
        let alike = self.0.values_mut().filter(|it| it.0 == new);
        alike.for_each(|(_, boards)| *boards |= inst.control.until_written);
        self.0.insert(at, (new, inst.control.until_written));
    }

    /// Takes in what another path brings, and says whether that is more.
    pub(super) fn join(&mut self, other: &Self) -> bool {
        let mut has_grown = false;
        for (&at, &(effect, boards)) in &other.0 {
            let before = self.0.get(&at).map(|old| old.1);
            let after = before.map_or(boards, |before| before & boards);
            self.0.insert(at, (effect, after));
            has_grown |= before != Some(after);
        }
        has_grown
    }
}
