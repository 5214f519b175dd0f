use crate::AmdScheduleBarrierMask;
use crate::ir::{Op, Scope};

/// Tuning for AMD. None of it changes a result, and NVIDIA's code is the same without it.
impl Scope<'_> {
    /// Lets only the instructions that `mask` names be scheduled across this point.
    pub fn schedule_barrier(&self, mask: AmdScheduleBarrierMask) {
        self.apply(Op::ScheduleBarrier, &[mask.bits().into()]);
    }

    /// Claims `size` earlier instructions that `mask` names as a group, at most 65,535. Groups with
    /// one `sync_id` are issued in the order of their barriers.
    pub fn schedule_group_barrier(&self, mask: AmdScheduleBarrierMask, size: u32, sync_id: u32) {
        self.apply(Op::ScheduleGroupBarrier, &[mask.bits().into(), size.into(), sync_id.into()]);
    }

    /// Waits until at most `count` vector memory instructions are outstanding, up to 63. The
    /// compiler adds every wait that a result needs, so this only paces the warp.
    pub fn wait_vm(&self, count: u32) {
        self.apply(Op::WaitVm, &[count.into()]);
    }

    /// Likewise for LDS and scalar memory instructions, up to 15.
    pub fn wait_lgkm(&self, count: u32) {
        self.apply(Op::WaitLgkm, &[count.into()]);
    }

    /// Sets the warp's priority, from 0, which it starts with, up to 3.
    pub fn set_priority(&self, priority: u32) {
        self.apply(Op::SetPriority, &[priority.into()]);
    }
}
