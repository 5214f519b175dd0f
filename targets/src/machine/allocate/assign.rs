//! Gives each tuple of strands the lowest registers that are free, or spills it.

use super::bank::Bank;
use super::costs::{Recipe, is_remade};
use super::eviction::Holders;
use super::homes::{Lot, give_homes};
use super::lives::{Lives, NEVER, Point, Strand, Write};
use super::{Frame, MOST_INPUTS, MOST_REGISTERS, detour};
use crate::machine::{Class, Instruction, Machine, PerClass, RegisterSet};
use core::ops::Range;
use scopegen_core::{Error, ErrorKind};

/// A value that lives longer leaves the favourite to those that come and go meanwhile.
const LONGEST_LIFE_IN_FAVOURITE: Point = 2 * 16;

/// A class that spills keeps at least one in this many of its registers for the spilled values.
const LEAST_SHARE: u32 = 32;

const PINS_EXCEED: ErrorKind = ErrorKind::unsupported(
    "the registers for these accumulators and factors",
    "a block of this size",
);

/// How a class is divided when the kernel spills.
#[derive(Clone, Copy, Default)]
pub(super) struct Division {
    /// The registers from this one up to the `limit` are never a resident's, and never lent.
    pub(super) temporaries: u32,
    pub(super) limit: u32,
    /// One more than the highest that may be used.
    pub(super) used: u32,
    /// The first home for residents that lend their registers, and the end of those.
    pub(super) shelters: [u32; 2],
}

pub(super) type Plan = [Division; Class::MOST];

/// Gives every strand a register, and returns how many that took. It stops at once if there are too few. `holes` is
/// empty, or has room for those of every register.
#[inline(never)]
pub(super) fn fit<M: Machine>(
    machine: M,
    insts: &[M::Inst],
    lives: &mut Lives<'_>,
    budget: PerClass,
    mut holes: &mut [[Point; 2]],
) -> Option<PerClass> {
    let mut registers = [0; MOST_REGISTERS];
    let (mut banks, mut rest) = (<[Bank<'_>; Class::MOST]>::default(), &mut registers[..]);
    for class in 0..M::CLASSES {
        rest[..MOST_INPUTS].copy_from_slice(&lives.inputs[class]);
        (banks[class].free_from, rest) = rest.split_at_mut(budget[class] as usize);
        (banks[class].holes, holes) = holes.split_at_mut(holes.len().min(budget[class] as usize));
    }
    let first_pinned = machine.first_pinned();
    let mut placer =
        Placer { machine, lives, banks, holders: None, favourite_free_from: 0, first_pinned };
    placer.place_all(insts, None)?;
    Some(placer.banks.map(|bank| bank.used))
}

/// The same again with more care: it fills the holes in lives, and keeps room for tuples.
#[cold]
#[inline(never)]
pub(super) fn fit_tightly<M: Machine>(
    machine: M,
    insts: &[M::Inst],
    lives: &mut Lives<'_>,
    budget: PerClass,
) -> Option<PerClass> {
    lives.strands.iter_mut().for_each(|strand| strand.place = Strand::UNPLACED);
    fit(machine, insts, lives, budget, &mut [[0; 2]; MOST_REGISTERS])
}

/// What may be done with values that do not fit.
pub(super) struct Spilling<'a> {
    /// With these, constants need no homes.
    pub(super) recipes: Option<&'a [Recipe]>,
    /// Whether residents may want homes while they lend their registers.
    pub(super) shelters: bool,
    /// Room for a table.
    pub(super) lots: &'a mut [Lot],
}

/// Gives every root a register or a home, or leaves it to be made again.
#[inline(never)]
pub(super) fn fit_or_spill<M: Machine>(
    machine: M,
    insts: &[M::Inst],
    lives: &mut Lives<'_>,
    frame: &mut impl Frame<M::Inst>,
    Spilling { recipes, shelters, lots }: Spilling<'_>,
) -> Result<Plan, Error> {
    let (mut plan, for_detours) = (Plan::default(), detour::temporaries(machine, insts));
    // In order, since the homes of one class may take registers of the next.
    for class in Class::first(M::CLASSES) {
        let (all, taken) = (frame.limit(class), frame.taken(class));
        let alignment = machine.alignment(class, u8::MAX);
        // What is pinned goes to the top, so that the temporaries can be the highest of the rest.
        let limit = match lives.has_pins.then(|| pinned_registers(machine, lives, class)) {
            None | Some(0) => all,
            Some(pinned) => all.saturating_sub(pinned) & !(alignment - 1),
        };
        let below = |kept: u32| limit.saturating_sub(kept) & !(alignment - 1);
        let temporaries = below(for_detours[class.index()]);
        if limit < all && (limit < machine.first_pinned() || temporaries < taken.end) {
            return Err(PINS_EXCEED.into());
        }
        let mut place = |residents: u32, holders: Option<&mut Holders>| {
            let mut registers = [0; RegisterSet::CAPACITY];
            registers[..MOST_INPUTS].copy_from_slice(&lives.inputs[class.index()]);
            registers[taken.start as usize..taken.end as usize].fill(NEVER);
            registers[residents as usize..limit as usize].fill(NEVER);
            let end = if limit < all { all } else { residents };
            let mut placer = Placer::afresh(machine, lives, class, &mut registers[..end as usize]);
            (placer.holders, placer.first_pinned) = (holders, limit);
            placer.place_all(insts, Some(class)).map(|()| placer.banks[class.index()].used)
        };
        if let Some(used) = place(limit, None) {
            frame.hold(class, 0)?;
            plan[class.index()] = Division { temporaries: limit, limit, used, shelters: [0; 2] };
            continue;
        }
        let residents = temporaries.min(below(limit / LEAST_SHARE));
        place(residents, Some(&mut { Holders::NONE }));

        let mut spilled = 0;
        for root in 0..lives.strands.len() {
            if lives.strands[root].place == Strand::AWAITS_HOME
                && lives.strands[root].class() == class
            {
                spilled += 1;
                if recipes.is_some_and(|it| is_remade(&it[Strand::tuple(lives.strands, root)])) {
                    lives.strands[root].place = Strand::REMADE;
                }
            }
        }
        let homes = give_homes(lives, class, lots)?;
        let mut end = homes + if shelters { residents.min(spilled) } else { 0 };
        if frame.hold(class, end).is_err() {
            end = homes;
            frame.hold(class, end)?;
        }
        plan[class.index()] = Division { temporaries, limit, used: all, shelters: [homes, end] };
    }
    Ok(plan)
}

/// How many registers of `class` the pinned tuples take between them.
#[cold]
fn pinned_registers(machine: impl Machine, lives: &mut Lives<'_>, class: Class) -> u32 {
    let registers = &mut [0; RegisterSet::CAPACITY];
    let mut placer = Placer::afresh(machine, lives, class, registers);
    let placed = placer.place_pinned(|it| it.place == Strand::UNPLACED && it.class() == class);
    placed.map_or(u32::MAX, |()| placer.banks[class.index()].used)
}

struct Placer<'a, 'b, 'w, M> {
    machine: M,
    lives: &'a mut Lives<'w>,
    banks: [Bank<'a>; Class::MOST],
    /// Of the class that may spill.
    holders: Option<&'b mut Holders>,
    favourite_free_from: Point,
    first_pinned: u32,
}

impl<'a, 'w, M: Machine> Placer<'a, '_, 'w, M> {
    /// For one class, whose strands lose the places that they had.
    fn afresh(
        machine: M,
        lives: &'a mut Lives<'w>,
        class: Class,
        free_from: &'a mut [Point],
    ) -> Self {
        let mut banks = <[Bank<'_>; Class::MOST]>::default();
        banks[class.index()].free_from = free_from;
        for strand in lives.strands.iter_mut().filter(|strand| strand.class() == class) {
            strand.place = Strand::UNPLACED;
        }
        Self { machine, lives, banks, holders: None, favourite_free_from: 0, first_pinned: 0 }
    }

    /// Places all strands, or `only` the roots of one class. With holders it cannot fail.
    #[inline(never)]
    fn place_all(&mut self, insts: &[M::Inst], only: Option<Class>) -> Option<()> {
        let is_due = |strand: &Strand| {
            strand.place == Strand::UNPLACED && only.is_none_or(|it| it == strand.class())
        };
        if self.lives.has_pins {
            self.place_pinned(is_due)?;
        }
        for write in 1..self.lives.writes.len() {
            let Write { at, strand, .. } = self.lives.writes[write];
            let root = self.lives.strands[strand as usize].parent as usize;
            let strand = &self.lives.strands[root];
            // Constant widths unroll the loops.
            match strand.width {
                _ if !is_due(strand) => {}
                1 => self.place(root, 1, Some(&insts[at as usize / 2]))?,
                2 => self.place(root, 2, Some(&insts[at as usize / 2]))?,
                _ => self.place_any(root, Some(&insts[at as usize / 2]))?,
            }
        }
        for strand in 0..self.lives.strands.len() {
            let root = self.lives.strands[strand].parent as usize;
            // What is never written still needs a name.
            if is_due(&self.lives.strands[root]) {
                self.place_any(root, None)?;
            }
            if only.is_none() {
                self.lives.strands[strand].place = self.lives.strands[root].place;
            }
        }
        Some(())
    }

    /// These come first, so they find room in one piece. They have no holders, so nothing evicts them.
    #[cold]
    fn place_pinned(&mut self, is_due: impl Fn(&Strand) -> bool) -> Option<()> {
        for write in 1..self.lives.writes.len() {
            let strands = &*self.lives.strands;
            let root = strands[self.lives.writes[write].strand as usize].parent as usize;
            let (parts, class) = (Strand::tuple(strands, root), strands[root].class());
            let tuple = &strands[parts.clone()];
            if is_due(&strands[root]) && tuple.iter().any(|it| it.marks & Strand::PINNED != 0) {
                let bank = &mut self.banks[class.index()];
                let mut starts = bank.starts(tuple, self.machine.alignment(class, tuple[0].width));
                let first = starts.find(|it| *it >= self.first_pinned && bank.fits(tuple, *it))?;
                bank.occupy(tuple, first);
                self.settle(parts, first);
            }
        }
        Some(())
    }

    #[inline(never)]
    fn place_any(&mut self, root: usize, birth: Option<&M::Inst>) -> Option<()> {
        self.place(root, self.lives.strands[root].width.into(), birth)
    }

    /// Places the tuple of `root`, which `birth` is the first to write, unless it neither fits
    /// nor may spill.
    #[inline(always)]
    fn place(&mut self, root: usize, width: usize, birth: Option<&M::Inst>) -> Option<()> {
        let index = if width == 1 { 0 } else { self.lives.strands[root].index };
        let head = root - usize::from(index);
        let tuple = &self.lives.strands[head..][..width];
        let class = tuple[0].class();
        let first = if self.suits_favourite(tuple) {
            self.favourite_free_from =
                self.favourite_free_from.max(tuple[0].end).max(tuple[width - 1].end);
            self.machine.favourite().value
        } else {
            let (bank, alignment) =
                (&self.banks[class.index()], self.machine.alignment(class, width as u8));
            let hint = birth
                .and_then(|it| self.hint(it, class))
                .and_then(|it| it.checked_sub(index.into()));
            let hint = hint.filter(|it| it & (alignment - 1) == 0 && bank.fits(tuple, *it));
            let found = match hint {
                None if bank.holes.is_empty() || width >= 4 => bank.lowest(tuple, alignment),
                None => bank.snuggest(tuple, alignment),
                hint => hint,
            };
            // What fits a hole leaves a whole register to what does not. Narrow values would break holes up.
            if (found.is_none() || width >= 4)
                && let Some(first) =
                    self.banks[class.index()].fill_holes(tuple, alignment, found.is_none())
            {
                self.settle(head..head + width, first);
                return Some(());
            }
            let Some(first) = found.or_else(|| self.make_room(head..head + width, alignment))
            else {
                return self.spill(root);
            };
            let tuple = &self.lives.strands[head..][..width];
            self.banks[class.index()].occupy(tuple, first);
            if let Some(holders) = &mut self.holders {
                for (part, strand) in tuple.iter().enumerate() {
                    holders.set(first as usize + part, head + part, strand);
                }
            }
            first
        };
        self.settle(head..head + width, first);
        Some(())
    }

    #[inline(always)]
    fn settle(&mut self, strands: Range<usize>, first: u32) {
        (first..)
            .zip(&mut self.lives.strands[strands])
            .for_each(|(place, strand)| strand.place = place);
    }

    #[inline(always)]
    fn suits_favourite(&self, tuple: &[Strand]) -> bool {
        let favourite = self.machine.favourite();
        if tuple.len() != usize::from(favourite.width) {
            return false;
        }
        let (low, high) = (&tuple[0], &tuple[tuple.len() - 1]);
        let (start, end) = (low.start.min(high.start), low.end.max(high.end));
        let is_taken = || {
            let next = self.lives.favourite.partition_point(|[_, end]| *end <= start);
            self.lives.favourite.get(next).is_some_and(|[start, _]| *start < end)
        };
        low.marks == Strand::WANTS_FAVOURITE | favourite.class().0
            && self.favourite_free_from <= start
            && end <= start.saturating_add(LONGEST_LIFE_IN_FAVOURITE)
            && !is_taken()
    }

    /// The register in which the result of `birth` saves a move, or lets it shrink.
    #[inline(always)]
    fn hint(&self, birth: &M::Inst, class: Class) -> Option<u32> {
        let source =
            if birth.is_copy() { birth.uses()[0] } else { self.machine.preferred_source(birth)? };
        if !source.is_in(class) {
            return None;
        }
        let strands = &self.lives.strands;
        let placed = || strands[strands[self.lives.strand(source)].parent as usize].place;
        Some(if source.is_virtual() { placed() } else { source.value })
            .filter(|it| *it < Strand::UNPLACED)
    }

    /// Spills the tuples in the way that are most worth it, if they are more so than these strands.
    #[cold]
    fn make_room(&mut self, strands: Range<usize>, alignment: u32) -> Option<u32> {
        let tuple = &self.lives.strands[strands.clone()];
        let class = tuple[0].class().index();
        let first = self.holders.as_ref()?.choose(&self.banks[class], tuple, alignment)?;
        for (register, strand) in (first as usize..).zip(strands) {
            if self.banks[class].free_from[register] > self.lives.strands[strand].start {
                self.spill(self.holders.as_ref()?.of(register))?;
            }
        }
        Some(first)
    }

    /// Takes its registers from the tuple of `root`, for all its life.
    #[cold]
    fn spill(&mut self, root: usize) -> Option<()> {
        let holders = self.holders.as_mut()?;
        let class = self.lives.strands[root].class().index();
        for index in Strand::tuple(self.lives.strands, root) {
            let strand = &mut self.lives.strands[index];
            let register = core::mem::replace(&mut strand.place, Strand::AWAITS_HOME) as usize;
            if holders.release(register, index) {
                let free_from = &mut self.banks[class].free_from[register];
                *free_from = strand.start.min(*free_from);
            }
        }
        Some(())
    }
}
