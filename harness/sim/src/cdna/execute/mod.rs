//! Runs a wave's instructions, all lanes at a time.

mod indexing;
mod lanes;
mod matrix;
mod memory;
mod vector;

use super::inst::{Action, EXEC, Inst, Operand, SCALAR_REGISTERS};
use super::memory::IMAGE;
use super::operations::{Context, Row};
use super::value::{LANES, Lanes, Word};
use super::wave::Wave;
use super::{Dispatch, Function};
use crate::block::{Block, State};
use crate::fault::Cause;
use crate::memory::{Cells, Global};
use crate::scheduler::{self, Progress, TRIPS_PER_TURN};
use std::sync::atomic::Ordering::Relaxed;

/// All that the waves of a launch share.
pub(super) struct Machine<'a, 'regions> {
    pub(super) function: &'a Function,
    pub(super) dispatch: Dispatch<'a>,
    pub(super) global: Global<'a, 'regions>,
    lds_bytes: u32,
    progress: Progress,
    /// Room for the sources of a vector instruction.
    sources: Box<[Lanes; 4]>,
}

impl<'a, 'regions> Machine<'a, 'regions> {
    pub(super) fn new(
        function: &'a Function,
        dispatch: Dispatch<'a>,
        lds_bytes: u32,
        global: Global<'a, 'regions>,
    ) -> Self {
        let sources = Box::new([Lanes::ZERO; 4]);
        Self { function, dispatch, global, lds_bytes, progress: Progress::default(), sources }
    }

    /// Names an instruction, with the address that a disassembler shows for it.
    fn describe(&self, address: u64) -> String {
        let name = self.function.fetch(address).map_or("nothing", |it| &it.inst.name);
        let Function { origins, entry, .. } = self.function;
        let origin = crate::lines::provenance(origins.as_ref(), address.wrapping_sub(*entry));
        format!("`{name}` at {address:#x}{origin}")
    }

    fn register_name(&self, register: usize) -> String {
        let accumulators = self.function.descriptor.first_accumulator as usize;
        match register.checked_sub(SCALAR_REGISTERS) {
            None if matches!(register, 106 | 107) => "vcc".into(),
            None => format!("s{register}"),
            Some(vector) if vector < accumulators => format!("v{vector}"),
            Some(vector) => format!("a{}", vector - accumulators),
        }
    }
}

impl scheduler::Machine for Machine<'_, '_> {
    type Warp = Wave;

    fn footprint(&self) -> u64 {
        let descriptor = &self.function.descriptor;
        let lane = u64::from(4 * descriptor.vector_registers + descriptor.scratch_bytes);
        let lanes = self.dispatch.threads().next_multiple_of(LANES as u32);
        2 * (lane * u64::from(lanes) + u64::from(self.lds_bytes))
    }

    fn start(&mut self, position: [u32; 3]) -> Block<Wave> {
        let firsts = (0..self.dispatch.threads()).step_by(LANES);
        Block {
            position,
            warps: firsts.map(|first| Wave::start(self, position, first)).collect(),
            shared: Cells::undefined(self.lds_bytes as usize),
        }
    }

    fn progress(&mut self) -> &mut Progress {
        &mut self.progress
    }

    fn take_turn(
        &mut self,
        cluster: &mut [Block<Wave>],
        [block, index]: [usize; 2],
        accesses: u32,
    ) -> Result<(), Cause> {
        let block = &mut cluster[block];
        let held = block.warps.iter().find(|wave| wave.state == State::AtBarrier);
        let mut turn = Turn {
            barrier: held.map(|wave| wave.address),
            machine: self,
            wave: &mut block.warps[index],
            lds: &mut block.shared,
            accesses_left: accesses,
            trips_left: TRIPS_PER_TURN,
        };
        turn.run()
    }

    fn report(&self, block: &Block<Wave>, index: usize, cause: &Cause) -> String {
        let wave = &block.warps[index];
        let (inst, position) = (self.describe(wave.address), block.position);
        let mut report = format!("in wave {index} of block {position:?}, {inst} {cause}");
        if let Some(source) = wave.poison_source.filter(|_| cause.is_poison()) {
            report += &format!("; the latest undefined read was by {}", self.describe(source));
        }
        report
    }
}

struct Turn<'t, 'a, 'regions> {
    machine: &'t mut Machine<'a, 'regions>,
    wave: &'t mut Wave,
    lds: &'t mut Cells,
    /// The barrier that other waves of the block are at.
    barrier: Option<u64>,
    accesses_left: u32,
    trips_left: u32,
}

impl Turn<'_, '_, '_> {
    fn run(&mut self) -> Result<(), Cause> {
        let function = self.machine.function;
        let fetch = |address| function.fetch(address).ok_or(Cause::NoCode(address));
        let mut decoded = fetch(self.wave.address)?;
        while self.accesses_left > 0 && self.trips_left > 0 {
            let inst = &decoded.inst;
            self.machine.progress.work += 1;
            self.machine.progress.executed += 1;
            if self.active() != 0 {
                decoded.has_run.store(true, Relaxed);
            }
            let jump =
                if self.wave.indexing != 0 || matches!(inst.action, Action::MoveRelative { .. }) {
                    self.step(&self.indexed(inst)?)?
                } else {
                    self.step(inst)?
                };
            if self.wave.state != State::Running {
                break;
            }
            let next = jump.unwrap_or(self.wave.address + inst.size);
            decoded = fetch(next)?;
            if std::mem::replace(&mut self.wave.address, next) >= next {
                self.start_trip();
            }
        }
        Ok(())
    }

    /// Runs one instruction, and gives the address that it jumps to.
    fn step(&mut self, inst: &Inst) -> Result<Option<u64>, Cause> {
        self.wave.waits.issue(inst, self.wave.address).map_err(|(register, load)| {
            let machine = &self.machine;
            Cause::NotWaitedFor {
                register: machine.register_name(register),
                load: machine.describe(load),
            }
        })?;
        match &inst.action {
            Action::Invalid(reason) => return Err(Cause::Invalid(reason.clone())),
            Action::Nothing => {}
            Action::End => (self.wave.state, self.machine.progress.work) = (State::Ended, 0),
            Action::Barrier => self.arrive()?,
            Action::Wait { vmcnt, lgkmcnt } => self.wave.waits.wait(*vmcnt, *lgkmcnt),
            Action::Branch { target, when } => {
                let condition = self.wave.registers.scalar(inst.uses[0]).any();
                let condition = condition.ok_or(Cause::PoisonUsed("a branch's condition"))?;
                return Ok((condition == *when).then_some(*target));
            }
            Action::Link => return self.link(inst),
            Action::Scalar(row) => self.scalar(row, inst.uses, inst.defs),
            Action::SaveExec(row) => {
                let saved = self.wave.registers.exec();
                self.scalar(row, inst.uses, [EXEC, inst.defs[1]]);
                self.wave.registers.set_scalar(inst.defs[0], saved);
            }
            Action::MoveRelative { .. } => {
                let moved = self.wave.registers.scalar(inst.uses[0]);
                self.wave.registers.set_scalar(inst.defs[0], moved);
            }
            Action::SetIndexing(operands) => self.set_indexing(inst, *operands),
            Action::Vector(vector) => self.vector(inst, vector),
            Action::ReadLane => self.read_lane(inst),
            Action::WriteLane => self.write_lane(inst)?,
            Action::Swap => self.swap(inst),
            Action::Gather { offset } => self.gather(inst, *offset),
            Action::Swizzle { pattern } => self.swizzle(inst, *pattern),
            Action::Matrix(types) => self.multiply_matrices(inst, *types),
            Action::ScalarLoad { offset } => self.scalar_load(inst, *offset)?,
            Action::Memory(access) => self.access(inst, access)?,
        }
        self.wave.registers.exec().defined().ok_or(Cause::PoisonUsed("a branch's lane mask"))?;
        Ok(None)
    }

    /// The active lanes, which are never undefined between instructions.
    #[inline]
    fn active(&self) -> u64 {
        self.wave.registers.exec().bits
    }

    fn scalar(&mut self, row: &Row, uses: [Operand; 4], [result, scc]: [Operand; 2]) {
        let registers = &mut self.wave.registers;
        let [value, flag] = row.evaluate(&Context::default(), uses.map(|it| registers.scalar(it)));
        registers.set_scalar(result, value);
        registers.set_scalar(scc, flag);
    }

    fn link(&mut self, inst: &Inst) -> Result<Option<u64>, Cause> {
        let target = self.wave.registers.scalar(inst.uses[0]).defined();
        let target = target.ok_or(Cause::PoisonUsed("a branch's address"))?;
        self.wave.registers.set_scalar(inst.defs[0], Word::new(IMAGE + self.wave.address + 4));
        Ok((inst.uses[0] != Operand::None).then_some(target.wrapping_sub(IMAGE)))
    }

    fn arrive(&mut self) -> Result<(), Cause> {
        if let Some(access) = self.wave.waits.pending_lds_access() {
            return Err(Cause::PendingAtBarrier { access: self.machine.describe(access) });
        }
        if let Some(other) = self.barrier.filter(|other| *other != self.wave.address) {
            return Err(Cause::DifferentBarriers { other: self.machine.describe(other) });
        }
        self.wave.state = State::AtBarrier;
        Ok(())
    }

    /// Follows a jump backwards. A wave that polls or repeats itself lets the others run.
    fn start_trip(&mut self) {
        let (wave, changes) = (&mut *self.wave, self.machine.progress.changes);
        wave.spin.observe(changes, wave.address, &wave.registers);
        let has_polled = std::mem::take(&mut wave.has_polled);
        self.machine.progress.has_polled |= has_polled;
        let yields = has_polled || wave.spin.cycle(changes).is_some();
        self.trips_left = if yields { 0 } else { self.trips_left - 1 };
    }

    /// Remembers the instruction if `word`, which it read, holds poison.
    #[inline]
    fn note(&mut self, word: Word) -> Word {
        if word.undefined != 0 {
            self.wave.poison_source = Some(self.wave.address);
        }
        word
    }
}
