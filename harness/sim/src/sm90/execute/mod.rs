//! Runs a warp's instructions, all lanes at a time.

mod cluster;
mod compute;
mod exchange;
mod flow;
mod group;
mod hopper;
mod matrix;
mod mbarrier;
mod memory;
mod proxy;
mod reallocation;
mod tensor;

use super::cubin::RESERVED_REGISTERS;
use super::inst::{Action, Inst};
use super::lanewise::{Inputs, Outputs};
use super::proxy::{Proxy, Write};
use super::shared::Shared;
use super::warp::Warp;
use super::{Function, INSTRUCTION_BYTES, LANES, check::describe};
use crate::Dispatch;
use crate::block::{Block, State, Warp as _};
use crate::fault::Cause;
use crate::lines::provenance;
use crate::memory::{Cells, Global};
use crate::scheduler::{self, Progress, TRIPS_PER_TURN};
use crate::value::{Word, lanes_of};
use rustc_hash::FxHashMap;

/// All that the warps of a launch share.
pub(super) struct Machine<'a, 'regions> {
    function: &'a Function,
    dispatch: Dispatch<'a>,
    /// Constant bank 0.
    bank: &'a Cells,
    shared_bytes: u32,
    global: Global<'a, 'regions>,
    progress: Progress,
    /// How many warps have started.
    warps: u32,
    proxy: Proxy,
    /// By the address of each word of global memory, its latest ordinary write.
    global_writes: FxHashMap<u64, Write>,
    /// By the address of each piece of global memory, the tensor stores to it that are in flight.
    stored_pieces: FxHashMap<u64, u32>,
    /// Room for the operands and the results of arithmetic.
    inputs: Inputs,
    outputs: Outputs,
}

impl<'a, 'regions> Machine<'a, 'regions> {
    pub(super) fn new(
        function: &'a Function,
        dispatch: Dispatch<'a>,
        bank: &'a Cells,
        shared_bytes: u32,
        global: Global<'a, 'regions>,
    ) -> Self {
        let (progress, outputs, warps, proxy, global_writes, stored_pieces) = Default::default();
        let inputs = Inputs { seed: dispatch.seed, ..Inputs::default() };
        Self {
            function,
            dispatch,
            bank,
            shared_bytes,
            global,
            progress,
            warps,
            proxy,
            global_writes,
            stored_pieces,
            inputs,
            outputs,
        }
    }

    fn describe(&self, at: usize) -> String {
        let Function { code, origins, .. } = self.function;
        describe(code, at) + &provenance(origins.as_ref(), (at * INSTRUCTION_BYTES) as u64)
    }
}

impl scheduler::Machine for Machine<'_, '_> {
    type Warp = Warp;

    fn footprint(&self) -> u64 {
        let lane = u64::from(4 * (64 + self.function.most_registers) + self.function.stack_bytes);
        let lanes = self.dispatch.threads().next_multiple_of(LANES as u32);
        2 * (lane * u64::from(lanes) + u64::from(self.shared_bytes))
    }

    fn cluster(&self) -> [u32; 3] {
        self.function.cluster
    }

    fn start(&mut self, position: [u32; 3]) -> Block<Warp> {
        let threads = self.dispatch.threads();
        let firsts = (0..threads).step_by(LANES);
        let start = |(first, serial)| Warp::start(self.function, serial, first, threads);
        let warps: Vec<_> = firsts.zip(self.warps..).map(start).collect();
        self.warps += warps.len() as u32;
        let shared = Shared::new(self.shared_bytes as usize, warps.len(), self.function.uses_proxy);
        Block { position, warps, shared }
    }

    fn take_turn(
        &mut self,
        cluster: &mut [Block<Warp>],
        [rank, warp]: [usize; 2],
        accesses: u32,
    ) -> Result<(), Cause> {
        let (before, rest) = cluster.split_at_mut(rank);
        let (block, after) = rest.split_first_mut().expect("the block is in its cluster");
        let held =
            block.warps.iter().find(|warp| warp.state == State::AtBarrier && !warp.is_on_a_copy);
        let mut turn = Turn {
            barrier: held.map(|warp| warp.at),
            rank: rank as u32,
            others: [before, after],
            machine: self,
            warp: &mut block.warps[warp],
            shared: &mut block.shared,
            position: block.position,
            accesses_left: accesses,
            trips_left: TRIPS_PER_TURN,
        };
        turn.run()?;
        if turn.warp.state == State::Ended {
            turn.retire()?;
        }
        for released in each(std::mem::take(&mut block.shared.barriers.released)) {
            block.warps[released].leave_barrier();
        }
        let first_in = |state| block.warps.iter().position(|warp| warp.state == state);
        match first_in(State::AtNamedBarrier) {
            Some(number) if first_in(State::Running).is_none() => {
                let waiting = format!("{} in warp {number}", self.describe(block.warps[number].at));
                Err(Cause::MissingArrivals { waiting })
            }
            _ => Ok(()),
        }
    }

    fn progress(&mut self) -> &mut Progress {
        &mut self.progress
    }

    fn report(&self, block: &Block<Warp>, index: usize, cause: &Cause) -> String {
        let warp = &block.warps[index];
        let position = block.position;
        let inst = self.describe(warp.at);
        if let (Cause::Endless { .. }, Some(delay)) = (cause, warp.delay) {
            let (inst, awaiting) = (self.describe(delay.at), delay.awaiting);
            return format!(
                "in warp {index} of block {position:?}, {inst} never finishes: it waits for {awaiting}"
            );
        }
        let mut report = format!("in warp {index} of block {position:?}, {inst} {cause}");
        if let Some(source) = warp.poison_source.filter(|_| cause.is_poison()) {
            report += &format!("; the latest undefined read was by {}", self.describe(source));
            report += if warp.has_read_early { ", before the wait for a copy" } else { "" };
        }
        report
    }
}

struct Turn<'t, 'a, 'regions> {
    machine: &'t mut Machine<'a, 'regions>,
    warp: &'t mut Warp,
    shared: &'t mut Shared,
    position: [u32; 3],
    /// The block's number in its cluster.
    rank: u32,
    /// The blocks before and after it there.
    others: [&'t mut [Block<Warp>]; 2],
    /// The barrier that other warps of the block are at.
    barrier: Option<usize>,
    accesses_left: u32,
    trips_left: u32,
}

impl Turn<'_, '_, '_> {
    fn run(&mut self) -> Result<(), Cause> {
        let code = &self.machine.function.code;
        while self.accesses_left > 0 && self.trips_left > 0 && self.warp.state == State::Running {
            self.machine.progress.work += 1;
            self.machine.progress.executed += 1;
            // The checker has shown that no path leaves the code.
            self.step(&code[self.warp.at])?;
        }
        Ok(())
    }

    fn step(&mut self, inst: &Inst) -> Result<(), Cause> {
        if inst.registers + RESERVED_REGISTERS > self.warp.registers {
            let (needed, held) = (inst.registers + RESERVED_REGISTERS, self.warp.registers);
            return Err(Cause::Invalid(format!(
                "needs {needed} registers, but its thread has {held}"
            )));
        }
        self.finish(inst.control.waits, 0)?;
        let active = u64::from(self.warp.own.active);
        let guard = self.warp.own.registers.predicate(inst.guard).moved(|bits| bits & active);
        // Where the guard is poison, arithmetic runs, and what it changes is poison.
        let (lanes, doubtful) = ((guard.bits | guard.undefined) as u32, guard.undefined as u32);
        let before = (doubtful != 0).then(|| self.warp.own.registers.clone());
        match &inst.action {
            Action::Flow(_) | Action::Access(..) | Action::Hopper(_) if doubtful != 0 => {
                return Err(Cause::PoisonUsed("the condition of a branch or an access"));
            }
            Action::Flow(flow) => return self.flow(flow, lanes),
            _ if lanes == 0 => {}
            Action::Hopper(instruction) => return self.hopper(instruction, inst.control, lanes),
            Action::Nothing => {}
            Action::Fence(fence) => self.fence(*fence),
            Action::Compute(compute) => self.compute(compute, lanes),
            Action::Logic { tables, sources, results } => {
                self.logic(*tables, sources, results, lanes)
            }
            &Action::PackFlags { result, base, first, mask, shift } => {
                self.pack_flags(result, &base, (first, mask, shift), lanes);
            }
            &Action::UnpackFlags { source, first, mask } => {
                self.unpack_flags(&source, first, mask, lanes)
            }
            Action::Special { result, which } => self.special(*result, *which, lanes),
            &Action::Constant { result, bank, index, offset, size } => {
                self.constant(result, (bank, &index, offset), size, lanes)?;
            }
            Action::Access(address, access) => self.access(address, access, lanes)?,
            Action::Commit => self.warp.copies.commit(inst.control.until_written),
            &Action::Await { board, left, drained } => {
                self.finish(drained, 0)?;
                self.finish(board, left.into())?;
            }
            Action::Exchange(exchange) => self.exchange(exchange, lanes)?,
        }
        if let Some(before) = before {
            self.spoil_results(inst, &before, doubtful);
        }
        self.warp.at += 1;
        Ok(())
    }

    /// Ends the copies that a wait for all but `left` holders of these scoreboards does.
    #[inline]
    fn finish(&mut self, boards: u8, left: usize) -> Result<(), Cause> {
        if boards != 0 && self.warp.copies.has_groups() {
            self.finish_copies(boards, left);
        }
        if boards != 0 && self.warp.stores.has_groups() {
            self.finish_stores(boards, left)?;
        }
        Ok(())
    }

    /// Remembers the instruction if `word`, which it read, holds poison.
    #[inline]
    fn note(&mut self, word: Word) -> Word {
        if word.undefined != 0 {
            (self.warp.poison_source, self.warp.has_read_early) = (Some(self.warp.at), false);
        }
        word
    }
}

fn each(lanes: u32) -> impl Iterator<Item = usize> {
    lanes_of(lanes.into())
}

/// The mask of the lanes for which `holds` does, and of those for which that is unknown.
fn mask_of(lanes: u32, mut holds: impl FnMut(usize) -> Option<bool>) -> Word {
    let bit = |lane| {
        holds(lane).map_or(Word::poison(1), |it| Word::new(it.into())).moved(|it| it << lane)
    };
    each(lanes).map(bit).fold(Word::new(0), Word::join)
}

fn whole_warp(lanes: u32) -> Result<(), Cause> {
    if lanes == u32::MAX {
        Ok(())
    } else {
        Err(Cause::PartialWarp { needed: "all 32 lanes", lanes })
    }
}
