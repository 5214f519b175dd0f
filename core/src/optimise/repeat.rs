//! Makes the copies of a [counted](Counted) loop's body.

use super::copier::NONE;
use super::rotate;
use super::simplify::Simplifier;
use super::survey::Found;
use super::unroll::{Counted, Unrolling};
use crate::ssa::{Opcode, Value};

/// The most loops, one inside the other, that are being repeated at once. It bounds the stack.
const DEEPEST: u32 = 3;
/// The most copies that [`Counted::choose`] puts behind tests.
const MOST_TESTS: usize = 16;

impl Simplifier<'_> {
    /// Unrolls the loop at `opener` if it suits, and says whether nothing is left of it to copy.
    #[inline(never)]
    pub(super) fn repeat(&mut self, opener: Value) -> bool {
        let row = self.outline[opener];
        let Some(counted) =
            Counted::of(self.c.old, opener, &row).filter(|_| self.repeating < DEEPEST)
        else {
            return false;
        };
        let end = self.copy_ahead(opener, counted.end);
        let end = self.ranges.settled(&mut self.c.e, end);
        // What a partial unrolling leaves may be a few known trips.
        for is_remainder in [false, true] {
            let start = self.c.read(self.counter_phi(&counted));
            let start = self.ranges.settled(&mut self.c.e, start);
            let ranges = [start, end].map(|it| self.ranges.of(&self.c.e, it));
            let mut budget = self.unrolling_left;
            let unrolling = match counted.choose(self.c.old, &row, ranges, self.passes, &mut budget)
            {
                Some(Unrolling::Partial { .. }) if is_remainder => break,
                Some(unrolling) => unrolling,
                None => break,
            };
            (self.unrolling_left, self.repeating) = (budget, self.repeating + 1);
            match unrolling {
                Unrolling::Whole { copies } => self.repeat_whole(&counted, [start, end], copies),
                Unrolling::Partial { copies } => {
                    self.repeat_in_part(&counted, [start, end], copies)
                }
            }
            self.repeating -= 1;
            if let Unrolling::Whole { .. } = unrolling {
                return true;
            }
        }
        false
    }

    /// Copies an invariant `value` of the loop's head before the loop.
    fn copy_ahead(&mut self, opener: Value, value: Value) -> Value {
        let node = &self.c.old[value];
        if value > opener {
            node.arguments.into_iter().for_each(|it| _ = self.copy_ahead(opener, it));
            self.copy_between(value, value.offset(1));
        }
        self.c.get(value)
    }

    fn counter_phi(&self, counted: &Counted) -> Value {
        self.c.get(self.c.old[counted.counter].arguments[0])
    }

    fn copy_head(&mut self, counted: &Counted) {
        self.copy_between(counted.opener.offset(1), counted.test);
    }

    /// Follows the head, on a trip that is known to run.
    fn copy_body(&mut self, counted: &Counted) {
        let done = self.c.get(self.c.old[counted.test].arguments[0]);
        self.ranges.learn(&mut self.c.e, done, false);
        let jump_back = Value(self.outline[counted.opener].end.index() - 1);
        self.copy_between(self.outline[counted.test].end.offset(1), jump_back);
    }

    /// With a known start, each copy is inside the test of the one before, so the first that fails skips
    /// the rest.
    fn repeat_whole(&mut self, counted: &Counted, [start, end]: [Value; 2], copies: u32) {
        let first = self.ranges.of(&self.c.e, start);
        let mut open = heapless::Vec::<Value, MOST_TESTS>::new();
        for copy in 0..copies {
            let e = &mut self.c.e;
            let count = e.i32(first.low + copy * counted.step);
            let [has_begun, goes_on] =
                [e.le_u(start, count), e.lt_u(count, end)].map(|it| self.ranges.settled(e, it));
            let runs = e.and(has_begun, goes_on);
            if e.bits(runs) == Some(0) {
                continue;
            }
            if e.bits(runs).is_none() {
                _ = open.push(self.c.open(Opcode::If, runs));
            }
            self.c.write(self.counter_phi(counted), count);
            self.copy_head(counted);
            self.copy_body(counted);
            if !first.is_one_number() {
                open.pop().into_iter().for_each(|branch| self.c.close(branch));
            }
        }
        open.into_iter().rev().for_each(|branch| self.c.close(branch));
    }

    /// Makes the loop that runs for as long as there are trips for all its copies.
    fn repeat_in_part(&mut self, counted: &Counted, [start, end]: [Value; 2], copies: u32) {
        let (old, reach) = (self.c.old, (copies - 1) * counted.step);
        let raised = self.c.e.with_constant(Opcode::MaxU, end, reach.into());
        let limit = self.c.e.with_constant(Opcode::Sub, raised, reach.into());

        self.recent.forget(self.outline[counted.opener].changes, self.c.e.next_value());
        let repeat = self.c.open(Opcode::Loop, NONE);
        self.copy_head(counted);
        let done = self.c.e.le_u(limit, self.c.get(counted.counter));
        let test = self.c.open(Opcode::If, done);
        self.c.jump(Opcode::Break, repeat);
        self.c.close(test);
        self.ranges.learn(&mut self.c.e, done, false);
        self.copy_body(counted);
        self.is_in_later_copy = true;
        for _ in 1..copies {
            self.copy_head(counted);
            self.copy_body(counted);
        }
        self.is_in_later_copy = false;
        self.c.jump(Opcode::Continue, repeat);
        self.c.close(repeat);
        self.found |= Found::LOOP;

        // A counter is known by its phi's having one write in one loop, so the remainder gets new phis.
        for (_, phi) in rotate::carried(old, counted.opener, counted.test) {
            let last = self.c.read(self.c.get(phi));
            let fresh = self.c.phi_with(last);
            self.c.set(phi, fresh);
        }
        if let (Some(start), Some(limit)) = (self.c.e.bits(start), self.c.e.bits(limit)) {
            let stride = u64::from(copies * counted.step);
            let reached = start + limit.saturating_sub(start).next_multiple_of(stride);
            if let Ok(reached) = u32::try_from(reached) {
                let reached = self.c.e.i32(reached);
                self.c.write(self.counter_phi(counted), reached);
            }
        }
    }
}
