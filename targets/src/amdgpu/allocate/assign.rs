//! Gives each tuple of cells the lowest registers that are free, or spills it.

use super::Budget;
use super::bank::{Bank, alignment};
use super::lives::{Cell, Lives, NEVER, Point, SCALAR_INPUTS, Write};
use super::spill::{self, Frame};
use crate::amdgpu::machine::{Encoding, File, Inputs, Inst, Op, Operand, Resources, Traits};
use core::ops::Range;

/// Marks a place that is a spill slot.
pub(super) const SPILLED: u32 = 1 << 31;
const UNPLACED: u32 = SPILLED - 1;

/// A mask that lives longer leaves `vcc` to those that come and go meanwhile.
const LONGEST_LIFE_IN_VCC: Point = 2 * 16;

const REGISTERS: usize = Resources::MAX_VGPRS as usize;

/// Sets each cell's place. If some are spill slots, it returns where those are.
pub(super) fn assign(
    insts: &[Inst],
    lives: &mut Lives<'_>,
    budget: Budget,
    resources: &mut Resources,
    slots: &mut [Point],
) -> Option<Frame> {
    let inputs = resources.inputs.register(Inputs::THREAD_Y).value;
    let mut place = |file, limit, kept| place_file(insts, lives, file, limit, kept);
    let (sgprs, scalars_fit) = place(File::Scalar, budget.sgprs, 0..0);
    let (vgprs, vectors_fit) = place(File::Vector, budget.vgprs, 0..0);
    (resources.sgprs, resources.vgprs) = (sgprs.max(inputs), vgprs.max(1));
    let frame = (!scalars_fit || !vectors_fit).then(|| {
        // Spill code needs registers of its own, so start again without those.
        let mut frame = Frame::new(insts, budget, resources.scratch_bytes);
        place_file(insts, lives, File::Scalar, frame.scalar_temporaries, 0..0);
        frame.hold_scalars(spill::give_slots(lives.cells, File::Scalar, slots));
        let (vgprs, _) = place_file(
            insts,
            lives,
            File::Vector,
            frame.vector_temporaries,
            frame.lane_registers(),
        );
        frame.hold_vectors(spill::give_slots(lives.cells, File::Vector, slots));
        resources.sgprs = budget.sgprs;
        resources.vgprs = vgprs.max(frame.lane_registers().end);
        if let Some(end) = frame.scratch_end() {
            (resources.vgprs, resources.scratch_bytes) = (budget.vgprs, end);
        }
        frame
    });
    for cell in 0..lives.cells.len() {
        lives.cells[cell].place = lives.cells[lives.cells[cell].parent as usize].place;
    }
    frame
}

/// Places a file's roots in its registers below `limit`, but for those that are `kept`. Returns how
/// many it took, and whether it spilled nothing.
fn place_file(
    insts: &[Inst],
    lives: &mut Lives<'_>,
    file: File,
    limit: u32,
    kept: Range<u32>,
) -> (u32, bool) {
    let mut free_from = [0; REGISTERS];
    match file {
        File::Scalar => free_from[..SCALAR_INPUTS].copy_from_slice(&lives.scalar_inputs),
        File::Vector => free_from[0] = lives.vector_input,
    }
    free_from[kept.start as usize..kept.end as usize].fill(NEVER);
    let is_ours = |cell: &Cell| cell.is_vector() == (file == File::Vector);
    lives.cells.iter_mut().filter(|cell| is_ours(cell)).for_each(|cell| cell.place = UNPLACED);

    let bank = Bank { free_from: &mut free_from[..limit as usize], used: 0 };
    let mut placer =
        Placer { lives, bank, holders: [NOBODY; REGISTERS], vcc_free_from: 0, all_fit: true };
    let unplaced_root = |lives: &Lives<'_>, cell: usize| {
        let root = lives.cells[cell].parent as usize;
        (is_ours(&lives.cells[root]) && lives.cells[root].place == UNPLACED).then_some(root)
    };
    for write in 1..placer.lives.writes.len() {
        let Write { at, cell, .. } = placer.lives.writes[write];
        if let Some(root) = unplaced_root(placer.lives, cell as usize) {
            placer.place(root, &insts[at as usize / 2]);
        }
    }
    // What is never written still needs a name.
    for cell in 0..placer.lives.cells.len() {
        if let Some(root) = unplaced_root(placer.lives, cell) {
            placer.place(root, &Inst::new(Op::UNDEFINED, [], []));
        }
    }
    (placer.bank.used, placer.all_fit)
}

const NOBODY: u32 = u32::MAX;

struct Placer<'a, 'w> {
    lives: &'a mut Lives<'w>,
    bank: Bank<'a>,
    /// For each register, the last cell that was put there.
    holders: [u32; REGISTERS],
    vcc_free_from: Point,
    all_fit: bool,
}

impl Placer<'_, '_> {
    /// The cells of the register that `cell` is part of.
    #[inline]
    fn tuple(&self, cell: usize) -> Range<usize> {
        let Cell { index, width, .. } = self.lives.cells[cell];
        let first = cell - usize::from(index);
        first..first + usize::from(width)
    }

    /// Places the tuple of `root`, which `birth` is the first to write.
    #[inline]
    fn place(&mut self, root: usize, birth: &Inst) {
        let cells = self.tuple(root);
        let tuple = &self.lives.cells[cells.clone()];
        let first = if self.suits_vcc(tuple) {
            self.vcc_free_from = tuple[0].end.max(tuple[1].end);
            Operand::VCC.value
        } else {
            let hint = self.hint(birth).and_then(|it| it.checked_sub((root - cells.start) as u32));
            let hint =
                hint.filter(|it| it % alignment(&tuple[0]) == 0 && self.bank.fits(tuple, *it));
            let found = hint.or_else(|| self.bank.lowest(tuple));
            let Some(first) = found.or_else(|| self.make_room(cells.clone())) else {
                return self.spill(root);
            };
            self.bank.occupy(&self.lives.cells[cells.clone()], first);
            for (holder, cell) in self.holders[first as usize..].iter_mut().zip(cells.clone()) {
                *holder = cell as u32;
            }
            first
        };
        (first..).zip(&mut self.lives.cells[cells]).for_each(|(place, cell)| cell.place = place);
    }

    #[inline]
    fn suits_vcc(&self, tuple: &[Cell]) -> bool {
        let [low, high] = tuple else { return false };
        let (start, end) = (low.start.min(high.start), low.end.max(high.end));
        let is_taken = || {
            let next = self.lives.vcc.partition_point(|[_, end]| *end <= start);
            self.lives.vcc.get(next).is_some_and(|[start, _]| *start < end)
        };
        low.marks == Cell::WANTS_VCC
            && self.vcc_free_from <= start
            && end <= start.saturating_add(LONGEST_LIFE_IN_VCC)
            && !is_taken()
    }

    /// The register in which the result of `birth` saves a move, or lets it shrink.
    #[inline]
    fn hint(&self, birth: &Inst) -> Option<u32> {
        let row = birth.row();
        let source = match birth.op {
            Op::COPY => birth.uses[0],
            Op::V_FMA_F32 => birth.uses[2],
            _ if row.encoding == Encoding::Mfma || row.has(Traits::TIED) => birth.uses[2],
            _ => return None,
        };
        if !source.is_register() || source.is_vgpr() != birth.defs[0].is_vgpr() {
            return None;
        }
        let cells = &self.lives.cells;
        let placed = || cells[cells[self.lives.cell(source)].parent as usize].place;
        Some(if source.is_virtual() { placed() } else { source.value }).filter(|it| *it < UNPLACED)
    }

    /// Spills the tuples that would hold their registers longest, if they outlive these cells.
    #[cold]
    fn make_room(&mut self, cells: Range<usize>) -> Option<u32> {
        let tuple = &self.lives.cells[cells.clone()];
        let freed_until = |first: u32| {
            (first as usize..).zip(tuple).try_fold(NEVER, |until, (register, cell)| {
                let free_from = self.bank.free_from[register];
                if free_from <= cell.start {
                    return Some(until);
                }
                let holder = self.lives.cells.get(self.holders[register] as usize)?;
                (holder.start <= cell.start).then_some(until.min(free_from))
            })
        };
        let choices = self.bank.starts(tuple).filter_map(|it| Some((freed_until(it)?, it)));
        let (until, first) = choices.max()?;
        if tuple.iter().any(|cell| cell.end >= until) {
            return None;
        }
        for (register, cell) in (first as usize..).zip(cells) {
            if self.bank.free_from[register] > self.lives.cells[cell].start {
                self.spill(self.holders[register] as usize);
            }
        }
        Some(first)
    }

    /// Keeps the tuple of `root` in memory for all its life.
    #[cold]
    fn spill(&mut self, root: usize) {
        self.all_fit = false;
        for index in self.tuple(root) {
            let cell = &mut self.lives.cells[index];
            let register = core::mem::replace(&mut cell.place, SPILLED) as usize;
            if self.holders.get(register) == Some(&(index as u32)) {
                let free_from = &mut self.bank.free_from[register];
                (self.holders[register], *free_from) = (NOBODY, cell.start.min(*free_from));
            }
        }
    }
}
