//! Branches, loops and jumps, and the mask of active lanes across them.
//!
//! A warp operation needs the exact set of lanes that reach it, and only a vote among lanes known to
//! be together can give that. So in scopes that hold one:
//!
//! - a branch votes on its condition, and a counted loop on each trip's test, unless all lanes count alike;
//! - after a scope that holds a `return`, the lanes that entered it vote to see who is left;
//! - `break` and `continue` do not jump straight to their loop, since lanes in other arms would never
//!   learn of it. They go to the end of each enclosing branch in turn, where everyone who entered it
//!   votes, and last to the end of the trip.

use super::Lowerer;
use super::joins::Join;
use super::survey::Holds;
use crate::ir::{Link, Op, Operation};
use crate::ssa::{Opcode, Value};
use crate::{ErrorKind, Limit};

const NONE: Value = Value::NONE;

/// Why a lane has come to a [`Gathering`].
const STAYS: u32 = 0;
const CONTINUES: u32 = 1;
const BREAKS: u32 = 2;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    kind: Kind,
    join: Join,
    holds: Holds,
    /// The lanes that entered.
    entered: Value,
    gathering: Option<Gathering>,
}

#[derive(Clone, Copy)]
enum Kind {
    /// A plain scope, or a branch on a constant. It has no region of its own.
    Inline {
        other_arm_runs: bool,
    },
    Branch {
        other_arm_lanes: Value,
    },
    /// It has no region either. Each case is a branch of its own, with no other arm.
    Switch {
        selector: Value,
        is_unmatched: Value,
    },
    /// `trip` is the join at the end of the body, which only a gathering uses.
    Loop {
        opener: u32,
        /// What a `for` has compared its counter with on this trip.
        end: Value,
        trip: Join,
        lanes_phi: Value,
    },
}

/// The end of a branch or of a trip, where lanes that are leaving meet those that stay.
#[derive(Clone, Copy)]
struct Gathering {
    reason_phi: Value,
    voters: Value,
}

impl Lowerer<'_, '_> {
    pub(super) fn control(&mut self, index: u32, operation: &Operation) -> Result<(), ErrorKind> {
        let opened = match operation.op() {
            Op::Block => self.open_inline(true),
            Op::If => {
                let condition = self.scalar(operation.operand(0));
                self.open_branch(index, operation, condition)
            }
            Op::Switch => {
                let (selector, is_unmatched) =
                    (self.scalar(operation.operand(0)), self.e.boolean(true));
                Frame { kind: Kind::Switch { selector, is_unmatched }, ..self.open_inline(true) }
            }
            Op::Case | Op::Default => {
                let condition = self.match_case(operation);
                self.open_branch(index, operation, condition)
            }
            Op::Loop | Op::For => self.open_loop(index, operation),
            op => {
                match op {
                    Op::Else => self.switch_arm(),
                    Op::End => self.close_scope(),
                    Op::EarlyReturn => self.early_return(operation),
                    _ => self.leave(op),
                }
                return Ok(());
            }
        };
        self.frames.push(opened).map_err(|_| ErrorKind::TooMany(Limit::Depth))
    }

    /// Whether `active` is kept up in the present scope.
    pub(super) fn tracks_lanes(&self) -> bool {
        self.holds().contains(Holds::WARP_OPERATION)
    }

    fn holds(&self) -> Holds {
        self.frames.last().map_or(self.survey.root_holds, |frame| frame.holds)
    }

    fn open_inline(&mut self, runs: bool) -> Frame {
        self.reachable = runs;
        let kind = Kind::Inline { other_arm_runs: !runs };
        Frame { kind, join: Join::EMPTY, holds: self.holds(), entered: NONE, gathering: None }
    }

    /// Whether this arm of the innermost switch runs.
    fn match_case(&mut self, arm: &Operation) -> Value {
        let Some(Frame { kind: Kind::Switch { selector, is_unmatched }, .. }) =
            self.frames.last_mut()
        else {
            return NONE;
        };
        let Some(label) = self.body.constant(arm.operand(0)).and_then(|it| it.integer()) else {
            return *is_unmatched;
        };
        let differs = self.e.with_constant(Opcode::Ne, *selector, label as u64);
        *is_unmatched = self.e.and(*is_unmatched, differs);
        self.e.not(differs)
    }

    fn open_branch(&mut self, index: u32, operation: &Operation, condition: Value) -> Frame {
        if let Some(known) = self.e.bits(condition) {
            return self.open_inline(known != 0);
        }
        let (holds, entered) = (self.survey.operations[index as usize].holds, self.active);
        let has_else = self.body.opener(operation.link(Link::Closer)).op() == Op::Else;
        let mut join = self.new_join(index, !has_else);
        if !has_else {
            self.arrive(&mut join);
        }
        let gathering =
            (self.tracks_lanes() && holds.contains(Holds::ESCAPE)).then(|| self.new_gathering());
        let mut other_arm_lanes = NONE;
        if holds.contains(Holds::WARP_OPERATION) {
            self.active = self.vote(condition, entered);
            other_arm_lanes = self.e.xor(entered, self.active);
        }
        join.region = self.e.open(Opcode::If, condition);
        Frame { kind: Kind::Branch { other_arm_lanes }, join, holds, entered, gathering }
    }

    fn switch_arm(&mut self) {
        let Some(mut frame) = self.frames.pop() else { return };
        if self.reachable {
            self.arrive(&mut frame.join);
        }
        match &mut frame.kind {
            Kind::Inline { other_arm_runs } => self.reachable = core::mem::take(other_arm_runs),
            Kind::Branch { other_arm_lanes } => {
                self.e.open_else(frame.join.region);
                self.rewind(&frame.join);
                (self.reachable, self.active) = (true, *other_arm_lanes);
            }
            Kind::Switch { .. } | Kind::Loop { .. } => {}
        }
        _ = self.frames.push(frame);
    }

    fn open_loop(&mut self, index: u32, operation: &Operation) -> Frame {
        let (holds, entered) = (self.survey.operations[index as usize].holds, self.active);
        let (is_counted, tracks_lanes) =
            (operation.op() == Op::For, holds.contains(Holds::WARP_OPERATION));
        let may_part = holds.intersects(Holds::ESCAPE | Holds::RETURN);
        let tracks_lanes =
            tracks_lanes && (may_part || !is_counted || !self.counts_alike(index, operation));
        if is_counted {
            let start = self.scalar(operation.operand(0));
            self.set_result(operation, &[start]);
            if self.survey.has_lodgers {
                self.put_back(index, operation);
            }
        }
        let lanes_phi = if tracks_lanes { self.e.phi_with(entered) } else { NONE };
        let mut join = self.new_join(index, true);
        join.region = self.e.open(Opcode::Loop, NONE);
        self.read_phis(&join);

        if tracks_lanes {
            self.active = self.e.read(lanes_phi);
        }
        let end = if is_counted { self.scalar(operation.operand(1)) } else { NONE };
        if is_counted {
            let goes_on = self.is_short_of(operation, end);
            if tracks_lanes {
                self.active = self.vote(goes_on, self.active);
            }
            self.unless(goes_on, |this| this.break_to(&mut join));
        }
        let mut trip = Join::EMPTY;
        let gathering = (tracks_lanes && holds.contains(Holds::ESCAPE)).then(|| {
            trip = self.new_join(index, false);
            let gathering = self.new_gathering();
            trip.region = self.e.open(Opcode::Block, NONE);
            gathering
        });
        Frame {
            kind: Kind::Loop { opener: index, end, trip, lanes_phi },
            join,
            holds,
            entered,
            gathering,
        }
    }

    fn close_scope(&mut self) {
        let Some(mut frame) = self.frames.pop() else { return };
        match frame.kind {
            Kind::Inline { other_arm_runs } => {
                self.reachable |= other_arm_runs || frame.join.is_reached;
                return;
            }
            Kind::Switch { .. } => return,
            Kind::Branch { .. } => {
                let has_one_arm = self.e.region == frame.join.region;
                if has_one_arm && !self.reachable && frame.gathering.is_none() {
                    self.passed_test = frame.join.region;
                }
                self.fall_into(&mut frame.join);
            }
            Kind::Loop { opener, end, mut trip, lanes_phi } => {
                if let Some(gathering) = frame.gathering.take() {
                    self.fall_into(&mut trip);

                    self.gather(gathering, CONTINUES, |this, _| this.break_to(&mut frame.join));
                }
                if self.reachable {
                    self.next_trip(opener, end, &frame.join, lanes_phi);
                }
                self.pass(&frame.join);
            }
        }
        self.active = frame.entered;
        match frame.gathering {
            Some(gathering) => self.gather(gathering, STAYS, Self::escape),
            None if frame.holds.contains(Holds::RETURN) => self.count_survivors(),
            None => {}
        }
    }

    /// Ends a region that its last operation may run into the end of.
    fn fall_into(&mut self, join: &mut Join) {
        if self.reachable {
            self.arrive(join);
        }
        self.pass(join);
    }

    fn next_trip(&mut self, opener: u32, end: Value, join: &Join, lanes_phi: Value) {
        let operation = self.body.opener(opener);
        if operation.op() == Op::For {
            let (counter, next) = (self.counter(&operation), self.stepped(opener, end));
            self.set_result(&operation, &[next]);
            let declaration = operation.result_declaration();
            if let Some(lodger) = declaration.filter(|it| self.survey.is_lodger(*it)) {
                self.write_lodgings(lodger);
            }
            self.write_phis(join);
            // The code after a `continue` is still on this trip.
            self.set_result(&operation, &[counter]);
        } else {
            self.write_phis(join);
        }
        if lanes_phi != NONE {
            self.e.write(lanes_phi, self.active);
        }
        self.e.jump(Opcode::Continue, join.region);
    }

    /// `break`, `continue` or `return`.
    fn leave(&mut self, op: Op) {
        if op == Op::Return {
            self.e.jump(Opcode::Return, NONE);
        } else {
            let reason = self.e.i32(if op == Op::Break { BREAKS } else { CONTINUES });
            self.escape(reason);
        }
        self.reachable = false;
    }

    /// Jumps to the nearest gathering, or else straight out of or around the innermost loop.
    fn escape(&mut self, reason: Value) {
        let stops =
            |frame: &Frame| frame.gathering.is_some() || matches!(frame.kind, Kind::Loop { .. });
        let Some(depth) = self.frames.iter().rposition(stops) else { return };
        let mut frame = self.frames[depth];
        if let Some(gathering) = frame.gathering {
            self.e.write(gathering.reason_phi, reason);
        }
        match (&mut frame.kind, frame.gathering) {
            (Kind::Loop { trip, .. }, Some(_)) => self.break_to(trip),
            (Kind::Loop { opener, end, lanes_phi, .. }, None)
                if self.e.bits(reason) == Some(CONTINUES.into()) =>
            {
                self.next_trip(*opener, *end, &frame.join, *lanes_phi);
            }
            _ => self.break_to(&mut frame.join),
        }
        self.frames[depth] = frame;
    }

    fn break_to(&mut self, join: &mut Join) {
        self.arrive(join);
        self.e.jump(Opcode::Break, join.region);
    }

    fn early_return(&mut self, operation: &Operation) {
        let (length, position) =
            (self.length(operation.operand(0)), self.index(operation.operand(1)));
        let [position, length] = position.against(&mut self.e, length);
        let past_the_end = self.e.le_u(length, position);
        let test = self.e.next_value();
        self.e.jump_if(past_the_end, Opcode::Return, NONE);
        if test < self.e.next_value() {
            self.passed_test = test;
        }
        self.count_survivors();
    }

    /// Whether the threads with `index` at or past `length` have left. Most kernels start with that test,
    /// and their bounds checks would repeat it.
    #[inline]
    pub(super) fn is_known_below(&self, index: Value, length: Value) -> bool {
        let test = self.e.node(self.e.node(self.passed_test).arguments[0]);
        test.is(Opcode::LeU)
            && test.arguments == [length, index, NONE]
            && self.e.is_available(self.passed_test)
    }

    /// Emits `jump` for the lanes in which `condition` fails.
    fn unless(&mut self, condition: Value, jump: impl FnOnce(&mut Self)) {
        let fails = self.e.not(condition);
        let branch = self.e.open(Opcode::If, fails);
        jump(self);
        self.e.close(branch);
    }

    fn new_gathering(&mut self) -> Gathering {
        let stays = self.e.i32(STAYS);
        Gathering { reason_phi: self.e.phi_with(stays), voters: self.active }
    }

    /// Goes on with the lanes whose reason is at most `last_to_stay`, and sends the others on.
    fn gather(
        &mut self,
        gathering: Gathering,
        last_to_stay: u32,
        send_on: impl FnOnce(&mut Self, Value),
    ) {
        if self.reachable {
            let reason = self.e.read(gathering.reason_phi);
            let stays = self.e.with_constant(Opcode::LeU, reason, last_to_stay.into());
            self.active = self.vote(stays, gathering.voters);
            self.unless(stays, |this| send_on(this, reason));
        }
    }

    /// Drops the lanes that have returned, which no longer vote.
    fn count_survivors(&mut self) {
        if self.reachable && self.tracks_lanes() {
            let present = self.e.boolean(true);
            self.active = self.vote(present, self.active);
        }
    }

    pub(super) fn vote(&mut self, condition: Value, voters: Value) -> Value {
        self.e.push(Opcode::Vote, self.e.ty(voters), [condition, voters, NONE], [0; 2])
    }
}
