//! Statements in which threads meet, kept to the forms whose outcome no timing can change.

use super::control::MOST_DEPTH;
use super::memory::{Array, CELLS};
use super::parameters::Fill;
use super::values::{FLAG, INDEX};
use super::{Flow, Generator, emit};
use crate::suite::atomic_operations;
use scopegen::AmdScheduleBarrierMask;
use scopegen::ir::{Effect, Elem, Item, Op, ParameterKind};
use scopegen::memory::{Access, Scope};

/// The counters of each kind that threads contend for.
const COUNTERS: u32 = 4;
const LANE_MASK: Item = Item::scalar(Elem::U64);
/// The threads that write in a relay, which are whole warps on every chip.
const SENDERS: u32 = 64;

pub(super) fn warp_operations() -> impl Iterator<Item = Op> {
    Op::ALL.iter().copied().filter(|op| op.signature().effect == Effect::Warp)
}

impl Generator<'_> {
    /// Whether every lane is active, at either size of warp.
    pub(super) fn has_whole_warps(&self) -> bool {
        self.flow.is_uniform
            && !self.theme.may_return
            && self.theme.block_threads().is_multiple_of(64)
    }

    /// Reads another thread's cell, between barriers that keep its owner off it.
    pub(super) fn exchange(&mut self) {
        if !self.flow.is_uniform {
            return;
        }
        let (item, is_uniform) = (self.any_item(), self.wants_uniform());
        let (array, block) = self.owned_cells(item);
        let cell = self.below(self.theme.block_threads() * CELLS, is_uniform);
        let index = self.temporary(INDEX, &format!("add {block}, {cell}"));
        self.optional(|it| {
            let own = it.temporary(INDEX, &format!("fma @thread_pos, {CELLS}, {block}"));
            let value = it.operand(item, false);
            emit!(it, "store {}, {own}, {value}", array.name);
        });
        self.meet_as_a_block();
        self.define(item, is_uniform, &format!("load {}, {index}", array.name));
        self.meet_as_a_block();
    }

    /// Relays have the named barriers below 13.
    fn meet_as_a_block(&mut self) {
        let number = self.rng.u32(13..=15);
        if self.one_in(3) && self.has_whole_warps() {
            emit!(self, "barrier_wait {number}, {}", self.theme.block_threads());
        } else {
            self.line("barrier");
        }
    }

    /// The first threads write their cells and arrive at a named barrier. The rest wait there, read, and
    /// arrive at a second for which the first wait. Odd numbers only ever lead one way and even ones back,
    /// so no warp can be a phase ahead.
    pub(super) fn relay(&mut self) {
        let threads = self.theme.block_threads();
        if !self.has_whole_warps() || threads <= SENDERS || self.flow.depth >= MOST_DEPTH {
            return;
        }
        let [full, empty] = [1, 2].map(|first| first + 2 * self.rng.u32(..6));
        let item = self.any_item();
        let ((array, block), received) = (self.owned_cells(item), self.temporary(item, "local"));
        let apart =
            Flow { is_uniform: false, loop_is_uniform: None, may_return: false, ..self.flow };
        let other_work = |it: &mut Self| {
            it.line("block {");
            it.scope(apart, 1);
            it.line("}");
        };
        let sends = self.temporary(FLAG, &format!("lt @thread_pos, {SENDERS}"));
        let cell = self.below(SENDERS * CELLS, false);
        let value = self.operand(item, false);
        emit!(self, "if {sends} {{");
        let own = self.temporary(INDEX, &format!("fma @thread_pos, {CELLS}, {block}"));
        emit!(self, "store {}, {own}, {value}", array.name);
        emit!(self, "barrier_arrive {full}, {threads}");
        emit!(self, "barrier_wait {empty}, {threads}");
        self.line("} else {");
        emit!(self, "barrier_wait {full}, {threads}");
        self.optional(other_work);
        let index = self.temporary(INDEX, &format!("add {block}, {cell}"));
        emit!(self, "{received} = load {}, {index}", array.name);
        emit!(self, "barrier_arrive {empty}, {threads}");
        self.line("}");
        self.define(item, false, &format!("copy {received}"));
    }

    /// An atomic on a counter that only ever sees that operation, so that the order does not matter.
    pub(super) fn tally(&mut self) {
        let commuting =
            atomic_operations().filter(|op| !matches!(op, Op::AtomicSwap | Op::AtomicCas));
        let op = self.pick(&commuting.collect::<Vec<_>>());
        let mut elem = self.elem_for(op).unwrap_or(Elem::U32);
        let (is_sum, mut name) = (matches!(op, Op::AtomicAdd | Op::AtomicSub), op.to_string());
        // A `bf16` has the whole numbers only up to 256, so few threads may add to it, and only here.
        if is_sum && matches!(elem, Elem::F16 | Elem::BF16) {
            if 2 * self.theme.threads() * self.flow.trips + 2
                <= if elem == Elem::F16 { 2048 } else { 256 }
            {
                name = format!("{op}_{:x}", self.part);
            } else {
                elem = Elem::F32;
            }
        }
        let (item, name) = (Item::from(elem), format!("{name}_{elem}"));
        let fill = if is_sum && elem.is_float() { Fill::Small } else { Fill::Any };
        let (name, scope) = if self.rng.bool() {
            let array = self.shared_array(format!("shared_{name}"), item, COUNTERS, fill);
            if self.tallies.iter().all(|it| it.name != array.name) {
                self.tallies.push(Array { id: self.part.rotate_left(16), ..array.clone() });
            }
            (array.name, Scope::Block)
        } else {
            self.parameter(ParameterKind::Output, &name, item, COUNTERS, fill);
            (name, Scope::Gpu)
        };
        let is_uniform = [self.wants_uniform(), self.wants_uniform()];
        let index = self.any_index(COUNTERS + 1, is_uniform[0]);
        let value = match fill {
            Fill::Small => self.small_whole(item, is_uniform[1]),
            _ => self.operand(item, is_uniform[1]),
        };
        let ordering = self.ordering(Access::ReadModifyWrite, scope);
        emit!(self, "{op}{ordering}.checked {name}, {index}, {value}");
    }

    pub(super) fn read_tallies(&mut self) {
        for Array { name, id, item, .. } in std::mem::take(&mut self.tallies) {
            self.part(id, |it| {
                it.line("barrier");
                let index = it.temporary(INDEX, &format!("rem @thread_pos, {COUNTERS}"));
                let total = it.temporary(item, &format!("load {name}, {index}"));
                it.observe(&total, item);
            });
        }
    }

    pub(super) fn warp_operation(&mut self) {
        let (op, elem) = self.typed_operation(|it| &it.theme.warp_operations);
        let (item, is_uniform) = (self.item_of(elem), self.one_in(8));
        let result = self.result_item(op, item);
        let expression = match op {
            _ if !self.keeps() => self.fresh(result, false),
            Op::Shuffle | Op::ShuffleXor | Op::ShuffleUp | Op::ShuffleDown => {
                self.shuffle(op, item)
            }
            Op::WarpSum | Op::WarpInclusiveSum | Op::WarpExclusiveSum if elem.is_float() => {
                format!("{op} {}", self.small_whole(item, is_uniform))
            }
            Op::WarpProd | Op::WarpInclusiveProd | Op::WarpExclusiveProd if elem.is_float() => {
                let is_negative = self.operand(item.with_elem(Elem::Bool), is_uniform);
                format!("{op} {}", self.temporary(item, &format!("select {is_negative}, -1, 1")))
            }
            _ => self.expression(op, item, is_uniform),
        };
        self.define(result, false, &expression);
    }

    /// What an inactive lane gives is not defined, so a thread that asked one takes its own value.
    fn shuffle(&mut self, op: Op, item: Item) -> String {
        let (value, is_uniform) = (self.operand(item, false), self.rng.bool());
        let bound = self.pick(&[4, 32, 64, 128]);
        let selector = self.any_index(bound, is_uniform);
        let shuffle = format!("{op} {value}, {selector}");
        if self.has_whole_warps() {
            return shuffle;
        }
        let received = self.temporary(item, &shuffle);
        let extended = self.temporary(Elem::U64.into(), &format!("cast {selector}"));
        let capped = self.temporary(Elem::U64.into(), &format!("min {extended}, 64"));
        let [selector, distance] =
            [extended, capped].map(|it| self.temporary(INDEX, &format!("cast {it}")));
        // Where the warp has no such lane this is wrong, but the thread has its own value anyway.
        let source = match op {
            Op::Shuffle => format!("copy {selector}"),
            Op::ShuffleXor => format!("xor @lane_pos, {selector}"),
            Op::ShuffleUp => format!("sub @lane_pos, {distance}"),
            _ => format!("add @lane_pos, {distance}"),
        };
        let source = self.temporary(INDEX, &source);
        let lane = self.temporary(INDEX, &format!("rem {source}, @warp_size"));
        let active = self.temporary(LANE_MASK, "ballot true");
        let shifted = self.temporary(LANE_MASK, &format!("shr {active}, {lane}"));
        let bit = self.temporary(LANE_MASK, &format!("and {shifted}, 1"));
        let is_inactive = self.temporary(FLAG, &format!("eq {bit}, 0"));
        emit!(self, "if {is_inactive} {{");
        emit!(self, "{received} = copy {value}");
        self.line("}");
        format!("copy {received}")
    }

    /// A direction to AMD's scheduler, which must change no result.
    pub(super) fn direction(&mut self) {
        let mask = self.rng.u32(..) & self.rng.u32(..) & AmdScheduleBarrierMask::all().bits();
        let rng = &mut self.rng;
        let direction = match rng.u32(..6) {
            0 => format!("schedule_barrier {mask}"),
            1 => format!("wait_vm {}", rng.u32(..64) >> rng.u32(..6)),
            2 => format!("wait_lgkm {}", rng.u32(..16) >> rng.u32(..4)),
            3 => format!("set_priority {}", rng.u32(..4)),
            _ => format!("schedule_group_barrier {mask}, {}, {}", rng.u32(1..8), rng.u32(..2)),
        };
        self.line(&direction);
    }
}
