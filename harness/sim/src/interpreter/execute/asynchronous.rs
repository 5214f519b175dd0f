//! Work that goes on beside a thread. It takes effect at once, but counts as over only after the
//! wait for it, so that an earlier use is a race.

use super::memory::Location;
use super::products::Product;
use super::{Executor, Step};
use crate::interpreter::action::{Access, AsyncAction, Queue, Reach};
use crate::interpreter::code::ArrayId;
use crate::interpreter::fault::{Cause, Fault, Thread};
use crate::interpreter::lanes::Lanes;
use crate::interpreter::mbarrier::{Message, SharedElement};
use crate::interpreter::races::{Knowledge, Manner, Time, TouchKind};
use crate::interpreter::reallocation::Reallocation;
use scopegen::ir::TensorMap;

/// Something that a lane has started and not yet waited for.
#[derive(Debug, Hash)]
pub(in crate::interpreter) struct Pending {
    queue: Queue,
    lane: u32,
    /// The lane's commits since.
    age: u64,
    pc: u32,
    started: Time,
    pub(super) product: Option<Product>,
}

impl Executor<'_, '_> {
    pub(super) fn async_operation(
        &mut self,
        step: Step<'_>,
        action: AsyncAction,
    ) -> Result<(), Fault> {
        match action {
            AsyncAction::Commit(queue) => {
                let is_ours = |it: &&mut Pending| it.queue == queue && step.lanes.contains(it.lane);
                self.warp.pending.iter_mut().filter(is_ours).for_each(|it| it.age += 1);
                self.machine.detector.order.tick();
                Ok(())
            }
            AsyncAction::Await(queue) => self.wait(step, queue),
            AsyncAction::RequireFactorsRead { first } => self.require_factors_read(step, first),
            AsyncAction::SetRegisters { grows } => self.set_registers(step, grows),
            _ => step.lanes.into_iter().try_for_each(|lane| self.in_lane(step, action, lane)),
        }
    }

    fn in_lane(&mut self, step: Step<'_>, action: AsyncAction, lane: u32) -> Result<(), Fault> {
        let thread = self.thread(step, lane);
        match action {
            AsyncAction::Fetch(access) => self.fetch_for_copy(step, access, lane),
            AsyncAction::Copy(access) => self.locate(step, access, lane)?.map_or(Ok(()), |at| {
                self.put(step, at, Manner::Copying, self.read(step.instruction.operands[3], lane))
            }),
            AsyncAction::Fence => {
                let order = &mut self.machine.detector.order;
                order.async_fence(&mut self.units.races.order, thread.position);
                Ok(())
            }
            AsyncAction::Init(array) => {
                let (mbarrier, arrivals) = self.mbarrier_and_number(step, array, lane)?;
                self.machine.changes += 1;
                let outcome = self.units.mbarriers.init(mbarrier.cell(self.machine.code), arrivals);
                outcome.map_err(|cause| thread.fault(cause))?;
                self.note(step, Location::of(mbarrier, lane), Manner::Plain, TouchKind::Store(!0))
            }
            AsyncAction::Arrive(array) => {
                let (mbarrier, bytes) = self.mbarrier_and_number(step, array, lane)?;
                let message = self.arrival(thread, mbarrier);
                let (news, bytes) = (message.known.clone(), bytes as i64);
                self.send(self.block, Message { news, bytes, ..message })
            }
            AsyncAction::ArriveAt(array) => {
                let (mbarrier, rank) = self.mbarrier_and_number(step, array, lane)?;
                let block =
                    self.machine.geometry.cluster_of(self.block).get(rank as usize).copied();
                let absent = || thread.fault(Cause::Rule("the cluster has no such block"));
                let message = self.arrival(thread, mbarrier);
                self.send(block.ok_or_else(absent)?, message)
            }
            AsyncAction::Test(array) => self.test(step, array, lane),
            AsyncAction::TensorLoad { array, map, mbarriers, reach } => {
                let mbarrier = self.mbarrier(step, mbarriers, 4, lane)?;
                self.tensor_load(step, (array, map), mbarrier, reach, lane)
            }
            AsyncAction::TensorStore { array, map } => self.tensor_store(step, array, map, lane),
            AsyncAction::Commit(_)
            | AsyncAction::Await(_)
            | AsyncAction::RequireFactorsRead { .. }
            | AsyncAction::SetRegisters { .. } => {
                unreachable!("{action:?} runs for all lanes at once")
            }
        }
    }

    fn fetch_for_copy(&mut self, step: Step<'_>, access: Access, lane: u32) -> Result<(), Fault> {
        if access.component == 0 {
            self.start(step, Queue::Copies, lane, None);
        }
        let at = self.locate(step, access, lane)?;
        let value = self.fetch_if_any(step, at, Manner::Copying)?;
        self.write(step, lane, value);
        Ok(())
    }

    /// One that publishes no writes.
    fn arrival(&mut self, sender: Thread, mbarrier: SharedElement) -> Message {
        let order = &mut self.machine.detector.order;
        let known = order.release(&mut self.units.races.order, sender.position);
        let news = known.without_writes();
        Message { sender, known, news, mbarrier, arrivals: 1, bytes: 0, writes: Vec::new() }
    }

    fn test(&mut self, step: Step<'_>, array: ArrayId, lane: u32) -> Result<(), Fault> {
        let (mbarrier, phase) = self.mbarrier_and_number(step, array, lane)?;
        self.note(step, Location::of(mbarrier, lane), Manner::Plain, TouchKind::Read)?;
        let thread = self.thread(step, lane);
        let news = self.units.mbarriers.test(mbarrier.cell(self.machine.code), phase);
        let news = news.map_err(|cause| thread.fault(cause))?;
        let is_over = news.map(|it| self.units.races.order.learn(thread.position, it)).is_some();
        self.write(step, lane, Ok(is_over.into()));
        Ok(())
    }

    fn tensor_load(
        &mut self,
        step: Step<'_>,
        (array, map): (ArrayId, TensorMap),
        mbarrier: SharedElement,
        reach: Reach,
        lane: u32,
    ) -> Result<(), Fault> {
        let mut message = self.arrival(self.thread(step, lane), mbarrier);
        message.writes = self.read_box(step, array, map, lane)?;
        (message.arrivals, message.bytes) = (0, -i64::from(map.box_bytes()));
        self.machine.detector.order.end_load(&mut message.news);
        let blocks = match reach {
            Reach::Block => vec![self.block],
            Reach::Cluster => self.machine.geometry.cluster_of(self.block),
        };
        blocks.into_iter().try_for_each(|block| self.send(block, message.clone()))
    }

    pub(super) fn start(
        &mut self,
        step: Step<'_>,
        queue: Queue,
        lane: u32,
        product: Option<Product>,
    ) {
        let started = self.machine.detector.order.now();
        self.warp.pending.push(Pending { queue, lane, age: 0, pc: step.pc, started, product });
    }

    fn wait(&mut self, step: Step<'_>, queue: Queue) -> Result<(), Fault> {
        let groups_left = self.defined(step, 0, step.lanes.lowest())?;
        let is_due = |it: &mut Pending| {
            it.queue == queue && step.lanes.contains(it.lane) && it.age > groups_left
        };
        let mut last_started = [None; Lanes::MAX];
        for Pending { lane, started, .. } in self.warp.pending.extract_if(.., is_due) {
            last_started[lane as usize] = Some(started);
            self.machine.changes += 1;
        }
        for lane in step.lanes {
            let Some(started) = last_started[lane as usize] else { continue };
            let news = Knowledge::of_completion(self.thread(step, lane), queue, started);
            // Lane 0 starts the products of its whole warp.
            for waiter in if queue == Queue::Products { step.lanes } else { Lanes(1 << lane) } {
                self.units.races.order.learn(self.warp.first_thread + waiter, &news);
            }
        }
        Ok(())
    }

    /// The next trip would put another factor in the same registers.
    fn require_factors_read(&self, step: Step<'_>, first: u32) -> Result<(), Fault> {
        let is_reading =
            |it: &&Pending| it.pc >= first && it.product.is_some_and(|it| it.reads_registers);
        self.warp.pending.iter().find(is_reading).map_or(Ok(()), |unfinished| {
            let rule = "a factor is in registers, and the loop's trip ends before the wait";
            Err(self.fault(Step { pc: unfinished.pc, ..step }, 0, Cause::Rule(rule)))
        })
    }

    /// Shared memory goes with its block, so a thread must outlast the stores that read it.
    pub(super) fn check_exit(&self, step: Step<'_>) -> Result<(), Fault> {
        let is_reading = |it: &&Pending| it.queue != Queue::Copies && step.lanes.contains(it.lane);
        self.warp.pending.iter().find(is_reading).map_or(Ok(()), |unfinished| {
            let step = Step { pc: unfinished.pc, ..step };
            Err(self.fault(
                step,
                unfinished.lane,
                Cause::Rule("the thread returns before the wait"),
            ))
        })
    }

    fn set_registers(&mut self, step: Step<'_>, grows: bool) -> Result<(), Fault> {
        self.require_full_warp(step)?;
        let (thread, count) = (self.thread(step, 0), self.defined(step, 0, 0)?);
        let (order, own) = (&self.machine.detector.order, &self.units.races.order);
        let follows = |earlier: &Reallocation| {
            order.warp_has_heard(own, thread, earlier.thread, earlier.time)
        };
        let warp = (thread.position / self.machine.geometry.warp_size) as usize;
        let new = Reallocation { thread, time: order.now(), count };
        let is_made = self.units.reallocations.make(warp, new, grows, follows);
        let is_made = is_made.map_err(|cause| thread.fault(cause))?;
        self.machine.changes += u64::from(is_made);
        self.map(step, |_, _| Ok(is_made.into()));
        Ok(())
    }

    fn send(&mut self, block: u32, message: Message) -> Result<(), Fault> {
        self.machine.changes += 1;
        if block != self.block {
            return self.machine.clusters.send(block, message);
        }
        message.deliver(self.machine, block, self.units, self.cells)
    }

    /// The one that the operand at `position` names.
    fn mbarrier(
        &self,
        step: Step<'_>,
        array: ArrayId,
        position: usize,
        lane: u32,
    ) -> Result<SharedElement, Fault> {
        let element = self.array(array).element_at(self.defined(step, position, lane)?);
        self.shared(step, array, element, lane)
    }

    fn mbarrier_and_number(
        &self,
        step: Step<'_>,
        array: ArrayId,
        lane: u32,
    ) -> Result<(SharedElement, u64), Fault> {
        Ok((self.mbarrier(step, array, 0, lane)?, self.defined(step, 1, lane)?))
    }

    /// An operand that may not be poison.
    pub(super) fn defined(&self, step: Step<'_>, position: usize, lane: u32) -> Result<u64, Fault> {
        let undefined = |poison| self.fault(step, lane, Cause::PoisonInAddress(poison));
        self.read(step.instruction.operands[position], lane).map_err(undefined)
    }
}
