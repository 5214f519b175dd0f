//! A warp's arrival at a named barrier.

use super::{Executor, Step};
use crate::Races;
use crate::interpreter::action::Arrival;
use crate::interpreter::fault::Fault;
use crate::interpreter::named_barrier::{Arrived, Completion};

impl Executor<'_, '_> {
    pub(super) fn arrive(&mut self, step: Step<'_>, arrival: Arrival) -> Result<(), Fault> {
        self.require_full_warp(step)?;
        let (thread, size) = (self.thread(step, 0), self.machine.geometry.warp_size);
        let (order, own) = (&mut self.machine.detector.order, &mut self.units.races.order);
        let new = Arrived { arrival, thread, time: order.now() };
        let known = order.warp_arrival(own, thread.position..thread.position + size);
        // Which phase an unordered arrival falls in is a race, and some launches may race.
        let may_race = *self.machine.races != Races::Fault;
        let follows = |earlier: &Arrived| {
            may_race || order.warp_has_heard(own, thread, earlier.thread, earlier.time)
        };
        let completion = self.units.named_barriers.arrive(new, size, &known, follows);
        if let Some(Completion { waiters, news }) = completion.map_err(|it| thread.fault(it))? {
            for position in waiters.into_iter().flat_map(|first| first..first + size) {
                own.learn(position, &news);
            }
        }
        Ok(())
    }
}
