//! The test's threads, as structured code.

use super::Writer;
use super::round::{Round, Use};
use crate::litmus::layout::ThreadResult;
use crate::litmus::program::{Instruction, Value};
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::Gpu;
use scopegen::ir::Builtin::{AbsolutePos, BlockPos, WarpSize};
use scopegen::ir::Elem::U32;
use scopegen::ir::{Operand, Variable};

/// What a thread's code works on.
struct State {
    /// The index of each location.
    locations: Vec<Variable>,
    registers: Vec<Variable>,
    timed_out: Variable,
    /// The source of its delays. The lanes of a warp start with the same.
    random: Variable,
}

impl Writer<'_, '_> {
    pub(super) fn run(&self, round: &Round<'_, '_>) {
        let (s, layout, threads) = (self.s, self.layout, &self.layout.program.threads);
        let instance = round.instance();
        let registers = threads.iter().map(|thread| thread.registers.len()).max().unwrap_or(0);
        let state = State {
            locations: round.locations(instance),
            registers: (0..registers).map(|_| s.create_local(layout.elem)).collect(),
            timed_out: s.create_local(layout.elem),
            random: round.draw(Use::Delays, s.div(AbsolutePos, WarpSize)),
        };
        self.stagger(round, &state);

        let last_phase = threads.iter().map(|thread| thread.barriers().count()).max().unwrap_or(0);
        for phase in 0..=last_phase {
            if phase > 0 {
                s.barrier();
            }
            for (number, thread) in threads.iter().enumerate() {
                s.if_then(s.eq(self.role, number as u32), || {
                    if phase == 0 {
                        for (register, cell) in state.registers.iter().zip(&thread.registers) {
                            s.assign(*register, self.constant(cell.initial));
                        }
                    }
                    let code = thread.code.split(Instruction::is_barrier).nth(phase);
                    self.code(code.unwrap_or_default(), thread.spins(), &state);
                    if phase == last_phase {
                        self.leave_results(number, &state, |result| round.result(instance, result));
                    }
                });
            }
        }
    }

    /// Starts the warps at different times, or else the longer thread would always come last.
    fn stagger(&self, round: &Round<'_, '_>, state: &State) {
        let s = self.s;
        let longest = s.shl(1, s.mul_high(round.draw(Use::Patience, 0), 5));
        self.delay(longest, state);
    }

    /// Waits for fewer than `limit` loads. The interpreter and the simulator switch warps at each.
    fn delay(&self, limit: impl Into<Operand>, state: &State) {
        let s = self.s;
        s.assign(state.random, s.add(s.mul(state.random, 1_664_525), 1_013_904_223));
        let left = s.mul_high(state.random, limit);
        s.repeat(|| {
            s.break_if(s.eq(left, 0));
            // The next trip depends on the load, so that it takes the load's time.
            let zero = s.load_ordered(self.parameters.zeros, BlockPos, Relaxed.at(Gpu));
            s.assign(left, s.sub(s.add(left, zero), 1));
        });
    }

    /// Jumps may lead anywhere, so each run of instructions without one in it is guarded by the
    /// position that is next. A backward jump then only needs another pass.
    fn code(&self, code: &[Instruction], spins: bool, state: &State) {
        let s = self.s;
        let next = s.create_local(U32);
        let mut starts = vec![0, code.len()];
        for (position, instruction) in code.iter().enumerate() {
            if let Instruction::Jump { to, .. } = instruction {
                starts.extend([position + 1, *to]);
            }
        }
        starts.sort_unstable();
        starts.dedup();
        let pass = || {
            for &[start, end] in starts.array_windows() {
                s.if_then(s.eq(next, start as u32), || {
                    s.assign(next, end as u32);
                    code[start..end].iter().for_each(|it| self.instruction(it, next, state));
                });
            }
        };
        if !spins {
            return pass();
        }
        s.for_range(0, self.layout.spin_limit(), |_| {
            pass();
            s.break_if(s.eq(next, code.len() as u32));
        });
        s.assign(state.timed_out, s.cast(s.ne(next, code.len() as u32), self.layout.elem));
    }

    fn instruction(&self, instruction: &Instruction, next: Variable, state: &State) {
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
                let place = [self.parameters.locations.into(), state.locations[location].into()];
                let operands = [&place[..], &operands].concat();
                let access = s.operation(op, &operands, None).with_ordering(ordering);
                s.register(result.map_or(access, |it| access.writing(state.registers[it])));
            }
            Instruction::Fence(ordering) => s.fence(ordering),
            Instruction::Jump { comparison: None, to } => s.assign(next, to as u32),
            Instruction::Jump { comparison: Some((op, _)), to } => {
                s.assign(next, s.select(s.apply(op, &operands), to as u32, next));
            }
            Instruction::Barrier(_) => unreachable!("barriers lie between phases"),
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
