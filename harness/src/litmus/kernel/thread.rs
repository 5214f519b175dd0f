//! The test's threads, as structured code.

use super::Writer;
use super::round::{Round, Use, advance};
use crate::litmus::Stress;
use crate::litmus::layout::ThreadResult;
use crate::litmus::meetings::Call;
use crate::litmus::program::{Instruction, Thread, Value};
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::{Block, Gpu};
use scopegen::ir::Builtin::{AbsolutePos, BlockPos, WarpSize};
use scopegen::ir::Elem::U32;
use scopegen::ir::{Operand, Variable};

/// The most loads that a rescuer lets pass, in which a barrier that does not hold would show.
const RESCUE_DELAY: u32 = 32;

/// Where one of an instance's locations lies.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub(super) array: Variable,
    pub(super) index: Variable,
}

/// What a thread's code works on.
struct State {
    locations: Vec<Cell>,
    registers: Vec<Variable>,
    timed_out: Variable,
    /// The source of its delays. The lanes of a warp start with the same.
    random: Variable,
}

impl Writer<'_, '_> {
    pub(super) fn run(&self, round: &Round<'_, '_>) {
        let (instance, array) = (round.instance(), self.parameters.locations);
        let cells = round.locations(instance).into_iter().map(|index| Cell { array, index });
        let (cells, test) =
            (Vec::from_iter(cells), |cells: &[Cell]| self.play(round, instance, cells));
        match &self.disturbance {
            Some(disturbance) => disturbance.surround(self, round, &cells, test),
            None => test(&cells),
        }
    }

    /// This thread's part in one instance.
    fn play(&self, round: &Round<'_, '_>, instance: Variable, locations: &[Cell]) {
        let (s, layout, threads) = (self.s, self.layout, &self.layout.program.threads);
        let registers = threads.iter().map(|thread| thread.registers.len()).max().unwrap_or(0);
        let state = State {
            locations: locations.to_vec(),
            registers: (0..registers).map(|_| s.create_local(layout.elem)).collect(),
            timed_out: s.create_local(layout.elem),
            random: round.draw(Use::Delays, s.div(AbsolutePos, WarpSize)),
        };
        self.stagger(round, &state);

        s.switch(self.role, || {
            for (number, thread) in threads.iter().enumerate() {
                s.case(number, || {
                    self.thread(number, thread, &state);
                    self.leave_results(number, &state, |result| round.result(instance, result));
                });
            }
            for (number, calls) in (threads.len()..).zip(&layout.meetings.rescues) {
                s.case(number, || self.rescue(calls, &state));
            }
        });
    }

    /// Its code between the barriers, and each of those that it reaches.
    fn thread(&self, number: usize, thread: &Thread, state: &State) {
        let (s, meetings) = (self.s, &self.layout.meetings);
        for (register, cell) in state.registers.iter().zip(&thread.registers) {
            s.assign(*register, self.constant(cell.initial));
        }
        let (calls, mut start) = (&meetings.calls[number], 0);
        let stretches = calls.len() + usize::from(!meetings.is_stuck[number]);
        for (stretch, code) in
            thread.code.split(Instruction::is_barrier).take(stretches).enumerate()
        {
            self.code(number, code, start, state);
            start += code.len() + 1;
            calls.get(stretch).into_iter().for_each(|call| self.call(call));
        }
        if let Some(flag) = self.is_rescued.filter(|_| meetings.is_stuck[number]) {
            s.assign(
                state.timed_out,
                s.cast(s.load_ordered(flag, 0, Relaxed.at(Block)), self.layout.elem),
            );
        }
    }

    fn call(&self, &Call { number, threads, waits }: &Call) {
        match (threads, waits) {
            (1, _) => {}
            (_, true) => self.s.barrier_wait(number, threads * self.layout.seats),
            (_, false) => self.s.barrier_arrive(number, threads * self.layout.seats),
        }
    }

    /// Lets the threads that wait for each other go, so that the launch ends.
    fn rescue(&self, calls: &[Call], state: &State) {
        self.delay(RESCUE_DELAY, state);
        self.is_rescued
            .into_iter()
            .for_each(|flag| self.s.store_ordered(flag, 0, 1, Relaxed.at(Block)));
        calls.iter().for_each(|call| self.call(call));
    }

    /// Starts the warps at different times, or else the longer thread would always come last.
    fn stagger(&self, round: &Round<'_, '_>, state: &State) {
        let s = self.s;
        let delay: Operand =
            self.disturbance.map_or(Stress::PLAIN.delay.into(), |it| it.delay.into());
        let longest = s.shl(1, s.mul_high(round.draw(Use::Patience, 0), delay));
        self.delay(longest, state);
    }

    /// Waits for fewer than `limit` loads. The interpreter and the simulator switch warps at each.
    fn delay(&self, limit: impl Into<Operand>, state: &State) {
        let s = self.s;
        let left = s.mul_high(advance(s, state.random), limit);
        s.repeat(|| {
            s.break_if(s.eq(left, 0));
            // The next trip depends on the load, so that it takes the load's time.
            let zero = s.load_ordered(self.parameters.zeros, BlockPos, Relaxed.at(Gpu));
            s.assign(left, s.sub(s.add(left, zero), 1));
        });
    }

    /// Jumps may lead anywhere, so each run of instructions without one in it is guarded by the
    /// position that is next. A backward jump then only needs another pass.
    fn code(&self, thread: usize, code: &[Instruction], first: usize, state: &State) {
        let (s, last) = (self.s, first + code.len());
        let next = s.create_with_value(first, U32);
        let (mut starts, mut spins) = (vec![first, last], false);
        for (position, instruction) in (first..).zip(code) {
            if let Instruction::Jump { to, .. } = *instruction {
                starts.extend([position + 1, to]);
                spins |= to <= position;
            }
        }
        starts.sort_unstable();
        starts.dedup();
        let pass = || {
            for &[start, end] in starts.array_windows() {
                s.if_then(s.eq(next, start as u32), || {
                    s.assign(next, end as u32);
                    let run = &code[start - first..end - first];
                    let offsets =
                        self.disturbance.map(|it| it.offsets(self, thread, run, &state.locations));
                    for (position, instruction) in run.iter().enumerate() {
                        let offset = offsets.as_ref().and_then(|it| it[position]);
                        self.instruction(instruction, offset, next, state);
                    }
                });
            }
        };
        if !spins {
            return pass();
        }
        s.for_range(0, self.layout.spin_limit(), |_| {
            pass();
            s.break_if(s.eq(next, last as u32));
        });
        let gave_up = s.cast(s.ne(next, last as u32), self.layout.elem);
        s.assign(state.timed_out, s.or(state.timed_out, gave_up));
    }

    fn instruction(
        &self,
        instruction: &Instruction,
        offset: Option<Variable>,
        next: Variable,
        state: &State,
    ) {
        let s = self.s;
        let operands = instruction.operands().iter().map(|value| match *value {
            Value::Constant(constant) => self.constant(constant).into(),
            Value::Register(register) => state.registers[register].into(),
        });
        let operands: Vec<Operand> = operands.collect();
        match *instruction {
            Instruction::Compute { op, result, .. } => {
                s.apply_to(state.registers[result], op, &operands);
            }
            Instruction::Access { op, ordering, result, location, .. } => {
                // Hardware interleaves by itself, and a delay would hide its reordering.
                if !self.layout.is_hardware {
                    self.delay(3, state);
                }
                let Cell { array, index } = state.locations[location];
                let place = [array.into(), offset.map_or(index, |it| s.add(index, it)).into()];
                let operands = [&place[..], &operands].concat();
                let access = s.operation(op, &operands, None).with_ordering(ordering);
                s.register(result.map_or(access, |it| access.writing(state.registers[it])));
            }
            Instruction::Fence(ordering) => s.fence(ordering),
            Instruction::Jump { comparison: None, to } => s.assign(next, to as u32),
            Instruction::Jump { comparison: Some((op, _)), to } => {
                s.assign(next, s.select(s.apply(op, &operands), to as u32, next));
            }
            Instruction::Barrier { .. } => unreachable!("barriers lie between stretches"),
        }
    }

    fn leave_results(&self, own: usize, state: &State, index: impl Fn(usize) -> Variable) {
        for (number, result) in self.layout.results.iter().enumerate() {
            let value = match *result {
                ThreadResult::Register { thread, register } if thread == own => {
                    state.registers[register]
                }
                ThreadResult::TimedOut { thread } if thread == own => state.timed_out,
                _ => continue,
            };
            self.s.store(self.parameters.results, index(number), value);
        }
    }
}
