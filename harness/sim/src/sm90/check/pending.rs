//! The reads and writes that may be in flight at a place in the code.

use super::distances::{self, SET_TO_WAIT};
use super::effects::Effects;
use super::products::Products;
use crate::sm90::hopper::Hopper;
use crate::sm90::inst::{Action, File, Inst, Port, Predicate, Register, Touch, Unit};

/// One instruction's read or write of one register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    at: u32,
    pub(super) unit: Unit,
    pub(super) touch: Touch,
    pub(super) is_guarded: bool,
}

impl Use {
    pub(super) fn at(self) -> usize {
        self.at as usize
    }

    pub(super) fn is_write(self) -> bool {
        self.touch.port == Port::Result
    }

    fn is_alike(self, other: Self) -> bool {
        (self.touch, self.unit, self.is_guarded) == (other.touch, other.unit, other.is_guarded)
    }
}

/// Something that a path shows, and that is a hazard unless there is time enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Meeting {
    /// Two uses of a register, of which one or both write, and the first takes a fixed time.
    Timed { earlier: Use, later: Use, cycles: u8 },
    /// The same where the first takes any time, and has not been waited for.
    Unwaited { earlier: Use, later: Use },
    /// A wait for a scoreboard that was set this long before.
    Waited { at: usize, board: usize, cycles: u8 },
    /// A use of a register that a product in flight has.
    InProduct { product: usize, later: Use },
    /// A product with no announcement before it, or none since this register of its was used.
    Unannounced { at: usize, register: Option<Register> },
    /// An instruction that must wait for an earlier one, with which it need share no register.
    Unfinished { earlier: usize, at: usize },
}

#[derive(Clone, Copy, Debug)]
struct Flight {
    of: Use,
    end: End,
    /// It happens only in lanes where this is true.
    guard: Predicate,
}

/// What ends a flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum End {
    /// Time, of which at least so many cycles have passed.
    Time(u8),
    /// A wait for any of these scoreboards.
    Wait(u8),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pending {
    flights: Vec<Flight>,
    /// For each scoreboard, the cycles until a wait would see that it has been set.
    unsettled: [u8; 6],
    has_products: bool,
    products: Products,
    effects: Effects,
}

impl Pending {
    /// At the start of `code`.
    pub(super) fn new(code: &[Inst]) -> Self {
        let has_products = code.iter().any(|inst| inst.unit == Unit::GroupProduct);
        Self { has_products, ..Self::default() }
    }

    /// Starts `inst`, and lets its stall pass.
    pub(super) fn issue(&mut self, inst: &Inst, at: usize, meet: &mut dyn FnMut(Meeting)) {
        self.wait(inst, at, meet);
        let is_guarded = inst.guard != Predicate::TRUE;
        let uses = inst.touches.iter().map(|&touch| Use {
            at: at as u32,
            unit: inst.unit,
            touch,
            is_guarded,
        });
        if inst.guard != Predicate::FALSE {
            uses.clone().for_each(|later| self.meet(later, inst.guard, meet));
            self.meet_hopper(inst, at, uses.clone(), meet);
            self.queue_behind(inst);
            let is_timed = |it: &Use| {
                it.unit != Unit::GroupProduct || it.touch.register.file() != File::Vector
            };
            uses.clone().filter(is_timed).for_each(|it| self.start(it, inst));
        }
        for written in uses.filter(|it| it.is_write()).map(|it| Some(it.touch.register)) {
            let guarded = self.flights.iter_mut().filter(|it| it.guard.register() == written);
            guarded.for_each(|flight| flight.guard = Predicate::TRUE);
        }
        self.pass(inst);
    }

    fn wait(&mut self, inst: &Inst, at: usize, meet: &mut dyn FnMut(Meeting)) {
        let waits = inst.control.waits;
        for board in (0..6).filter(|board| waits >> board & 1 == 1 && self.unsettled[*board] > 0) {
            meet(Meeting::Waited { at, board, cycles: SET_TO_WAIT - self.unsettled[board] });
        }
        let ended = match inst.action {
            Action::Await { board, left: 0, drained } => waits | drained | board,
            Action::Await { drained, .. } => waits | drained,
            _ => waits,
        };
        if ended == 0 {
            return;
        }
        self.flights.retain(|it| !matches!(it.end, End::Wait(boards) if boards & ended != 0));
        self.effects.end(ended);
    }

    fn meet_hopper(
        &mut self,
        inst: &Inst,
        at: usize,
        uses: impl Iterator<Item = Use>,
        meet: &mut dyn FnMut(Meeting),
    ) {
        let slow = self.flights.iter().filter(|it| matches!(it.end, End::Wait(_))).map(|it| it.of);
        let slow = slow.filter(|it| it.touch.register.file() == File::Vector);
        if let Action::Hopper(Hopper::Shrink { registers }) = inst.action {
            let lost = slow.clone().filter(|it| u32::from(it.touch.register.number()) >= registers);
            lost.for_each(|it| meet(Meeting::Unfinished { earlier: it.at(), at }));
        }
        self.products.issue((inst, at), uses, slow.filter(|it| it.is_write()), meet);
        self.effects.issue(inst, at, meet);
    }

    fn meet(&self, later: Use, guard: Predicate, meet: &mut dyn FnMut(Meeting)) {
        for flight in self.flights.iter().filter(|it| it.of.touch.register == later.touch.register)
        {
            let earlier = flight.of;
            let is_apart =
                flight.guard == guard.negated() && later.touch.register.file() == File::Vector;
            let can_follow = is_apart || distances::ends_before(earlier, later.unit);
            match flight.end {
                _ if !earlier.is_write() && !later.is_write() => {}
                End::Time(cycles) => meet(Meeting::Timed { earlier, later, cycles }),
                End::Wait(_) if later.is_write() && can_follow => {}
                End::Wait(_) => meet(Meeting::Unwaited { earlier, later }),
            }
        }
    }

    /// What ends before `inst` does is also waited for by its scoreboards.
    fn queue_behind(&mut self, inst: &Inst) {
        let (written, read) = (inst.control.until_written, inst.control.until_read);
        for flight in self.flights.iter_mut().filter(|_| written | read != 0) {
            if let End::Wait(boards) = &mut flight.end
                && distances::ends_before(flight.of, inst.unit)
            {
                *boards |= written | if flight.of.is_write() { 0 } else { read };
            }
        }
    }

    fn start(&mut self, of: Use, inst: &Inst) {
        let (written, read) = (inst.control.until_written, inst.control.until_read);
        let end = match (distances::needs_scoreboard(of), of.is_write()) {
            (false, _) => End::Time(0),
            (true, true) => End::Wait(written),
            (true, false) => End::Wait(written | read),
        };
        let is_brief = end == End::Time(0) && distances::longest(of) <= inst.control.stall;
        if is_brief && !of.is_write() {
            return;
        }
        let mut guard = inst.guard;
        self.flights.retain(|old| {
            if old.of.touch.register != of.touch.register
                || old.of.at == of.at && !old.of.is_alike(of)
            {
                return true;
            }
            // The new one stands for an older one that it cannot end before.
            let is_covered = old.of.is_alike(of)
                && (end == End::Time(0) || distances::ends_before(old.of, of.unit));
            if is_covered && old.guard != guard {
                guard = Predicate::TRUE;
            }
            let is_overwritten = of.is_write() && !of.is_guarded;
            !is_covered && !is_overwritten
        });
        self.flights.push(Flight { of, end, guard });
    }

    fn pass(&mut self, inst: &Inst) {
        let (stall, set) =
            (inst.control.stall.max(1), inst.control.until_written | inst.control.until_read);
        // A stall of 0 lasts until the instruction is under way.
        let set = if inst.control.stall == 0 { 0 } else { set };
        let longest =
            if self.has_products { distances::longest_before_product } else { distances::longest };
        for (board, left) in self.unsettled.iter_mut().enumerate() {
            *left = if set >> board & 1 == 1 { SET_TO_WAIT } else { *left }.saturating_sub(stall);
        }
        self.flights.retain_mut(|flight| match &mut flight.end {
            End::Time(cycles) => {
                *cycles += stall;
                *cycles < longest(flight.of)
            }
            End::Wait(_) => true,
        });
    }

    /// Takes in what another path brings, and says whether that is more.
    pub(super) fn join(&mut self, other: &Self) -> bool {
        let before = self.unsettled;
        self.unsettled = std::array::from_fn(|board| before[board].max(other.unsettled[board]));
        let mut has_grown = self.unsettled != before;
        has_grown |= self.products.join(&other.products) | self.effects.join(&other.effects);
        for new in &other.flights {
            let is_same = |it: &&mut Flight| {
                it.of.is_alike(new.of)
                    && it.guard == new.guard
                    && match (it.end, new.end) {
                        (End::Wait(a), End::Wait(b)) => a & b == a || a & b == b,
                        _ => true,
                    }
            };
            let Some(old) = self.flights.iter_mut().find(is_same) else {
                self.flights.push(*new);
                has_grown = true;
                continue;
            };
            let is_worse = match (old.end, new.end) {
                (End::Time(old), End::Time(new)) | (End::Wait(old), End::Wait(new)) => new < old,
                _ => false,
            };
            if is_worse {
                (*old, has_grown) = (*new, true);
            }
        }
        has_grown
    }
}
