//! The kernel that runs a test, and its memory.
//!
//! Launch number *n* runs round *n* of instances in one half of the memory, and counts the outcomes
//! of round *n* − 1 in the other half, which it then resets. So what is counted was ordered by the
//! end of a launch, never by the operations under test, and nothing returns to the host in between.

mod disturbance;
mod memory;
mod round;
mod tally;
mod thread;

pub(super) use memory::{Memory, TABLE_SIZE};

use super::layout::Layout;
use super::stress::Variant;
use disturbance::Disturbance;
use memory::Parameters;
use round::Round;
use scopegen::Error;
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::{Constant, Elem, KernelBuilder, Variable};
use scopegen_runtime::heap::{self, OwnedKernel};

pub(super) fn build(layout: &Layout<'_>, variant: Option<Variant>) -> Result<OwnedKernel, Error> {
    heap::build(|storage| {
        let s = KernelBuilder::new("litmus", storage)
            .block_size([layout.block_size(), 1, 1])
            .cluster_size([layout.cluster_size, 1, 1])
            .options(|options| options.checked = false);
        Writer {
            s: &s,
            layout,
            parameters: Parameters::declare(&s, layout),
            disturbance: variant.map(|it| Disturbance::declare(&s, it)),
            role: s.div(ThreadPos, layout.seats),
            seat: s.rem(ThreadPos, layout.seats),
            is_rescued: layout.meetings.deadlock().then(|| s.create_shared(Elem::U32, 1)),
        }
        .launch();
        s.finish()
    })
}

struct Writer<'a, 'storage> {
    s: &'a KernelBuilder<'storage>,
    layout: &'a Layout<'a>,
    parameters: Parameters,
    disturbance: Option<Disturbance>,
    /// Which of the test's threads this one plays.
    role: Variable,
    seat: Variable,
    /// In a test whose threads wait for each other: set before anything should let them go on.
    is_rescued: Option<Variable>,
}

impl Writer<'_, '_> {
    fn launch(&self) {
        let Self { s, parameters, .. } = self;
        let number = s.load(parameters.launches, BlockPos);
        if let Some(flag) = self.is_rescued {
            s.if_then(s.eq(ThreadPos, 0), || s.store(flag, 0, 0));
        }
        s.barrier();
        s.if_then(s.eq(ThreadPos, 0), || s.store(parameters.launches, BlockPos, s.add(number, 1)));
        s.if_then(s.lt(number, parameters.rounds), || self.run(&Round::new(self, number)));
        s.if_then(s.and(s.gt(number, 0), s.eq(self.role, 0)), || {
            self.tally(&Round::new(self, s.sub(number, 1)));
        });
    }

    fn constant(&self, value: i64) -> Constant {
        Constant::converted(self.layout.elem, value)
    }
}
