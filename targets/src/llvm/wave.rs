//! What the lanes of a wave do together, and directions to the wave and to LLVM's scheduler.

use super::Printer;
use super::template::Piece::{Number, Text};
use crate::target::Features;
use scopegen_core::ssa::{Node, ShuffleMode, op};

// The intrinsics order no memory by themselves.
pub(super) const BARRIER: &str = r#"fence syncscope("workgroup") release
    call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") acquire"#;
pub(super) const WARP_BARRIER: &str = r#"fence syncscope("wavefront") release
    call void @llvm.amdgcn.wave.barrier()
    fence syncscope("wavefront") acquire"#;
/// LLVM may have more lanes running here than the structured program has.
pub(super) const VOTE: &str = "$v.running = call $t @llvm.amdgcn.ballot($A)
    $v = and $t $v.running, $b";

impl Printer<'_, '_> {
    pub(super) fn shuffle(&mut self, node: &Node) {
        let mode = ShuffleMode::from_value(node.immediates[0] as u8).unwrap_or(ShuffleMode::Index);
        if mode != ShuffleMode::Index {
            self.lane("$v.lane");
        }
        let last_lane = [Number(self.target.warp_size() - 1)];
        self.print_with("$v.operand = and $B, $0", &last_lane);
        let source = match mode {
            ShuffleMode::Index => "$v.byte = shl i32 $v.operand, 2",
            ShuffleMode::Xor => {
                "$v.source = xor i32 $v.lane, $v.operand
                 $v.byte = shl i32 $v.source, 2"
            }
            ShuffleMode::Up => "$v.other = sub i32 $v.lane, $v.operand",
            ShuffleMode::Down => "$v.other = add i32 $v.lane, $v.operand",
        };
        self.print(source);
        if let ShuffleMode::Up | ShuffleMode::Down = mode {
            self.print_with(
                "$v.exists = icmp ule i32 $v.other, $0
                 $v.source = select i1 $v.exists, i32 $v.other, i32 $v.lane
                 $v.byte = shl i32 $v.source, 2",
                &last_lane,
            );
        }
        self.print(
            "$v.own = bitcast $A to i32
             $v.moved = call i32 @llvm.amdgcn.ds.bpermute(i32 $v.byte, i32 $v.own)
             $v = bitcast i32 $v.moved to $t",
        );
    }

    /// Defines `name` as the thread's lane.
    pub(super) fn lane(&mut self, name: &'static str) {
        let template = if self.target.has(Features::WAVE64) {
            "$0.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
             $0 = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 $0.low)"
        } else {
            "$0 = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)"
        };
        self.print_with(template, &[Text(name)]);
    }

    pub(super) fn direction(&mut self, op: op::Schedule, node: &Node) {
        use op::Schedule::*;
        let [i, _] = node.immediates;
        let has_split_waits = self.target.has(Features::SPLIT_WAITS);
        let template = match op {
            ScheduleBarrier => "call void @llvm.amdgcn.sched.barrier(i32 $i)",
            ScheduleGroupBarrier => {
                "call void @llvm.amdgcn.sched.group.barrier(i32 $0, i32 $1, i32 $j)"
            }
            SetPriority => "call void @llvm.amdgcn.s.setprio(i16 $i)",
            WaitVm if has_split_waits => {
                "call void @llvm.amdgcn.s.wait.loadcnt(i16 $i)
                 call void @llvm.amdgcn.s.wait.storecnt(i16 $i)"
            }
            WaitLgkm if has_split_waits => {
                "call void @llvm.amdgcn.s.wait.dscnt(i16 $i)
                 call void @llvm.amdgcn.s.wait.kmcnt(i16 $i)"
            }
            WaitVm => return self.wait(Some(i), None),
            WaitLgkm => return self.wait(None, Some(i)),
        };
        self.print_with(template, &[i & 0xffff, i >> 16].map(Number));
    }

    /// A counter that is not waited for gets its highest value.
    fn wait(&mut self, vm: Option<u32>, lgkm: Option<u32>) {
        const EXPORTS: u32 = 7;
        let vm = vm.unwrap_or(63);
        let operand = if self.target.has(Features::WAITCNT_RDNA3) {
            vm << 10 | lgkm.unwrap_or(63) << 4 | EXPORTS
        } else {
            (vm >> 4) << 14 | lgkm.unwrap_or(15) << 8 | EXPORTS << 4 | vm & 15
        };
        self.print_with("call void @llvm.amdgcn.s.waitcnt(i32 $0)", &[Number(operand)]);
    }
}
