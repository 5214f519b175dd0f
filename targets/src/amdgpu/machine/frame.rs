//! Where spilled values are, and the code that moves them.
//!
//! A vector goes to scratch memory under the present `exec`, so lanes that are off keep their homes
//! as they would their registers. Scalars go to the lanes of a vector register, a row of them. The
//! first rows stay in registers, and the others are themselves kept in scratch memory.

use super::{Budget, File, Inst, Op, Operand, Resources};
use crate::Target;
use crate::amdgpu::cdna::{offsets, wave};
use crate::machine::{self, Class, PerClass, Rewriter, Way};
use core::ops::Range;
use scopegen_core::{Error, ErrorKind};

pub(crate) struct Frame {
    target: Target,
    budget: Budget,
    has_spills: bool,
    /// These three are at the top of their files.
    saved_exec: Operand,
    far_offset: Operand,
    /// Holds a row of scalars on its way to or from scratch memory.
    page: Operand,
    resident_rows: u32,
    /// In bytes of scratch memory.
    paged_rows: u32,
    vectors: u32,
    end: u32,
}

impl Frame {
    /// Spills go after the first `scratch_bytes`.
    pub(crate) fn new(budget: Budget, scratch_bytes: u32, target: Target) -> Self {
        let start = scratch_bytes.next_multiple_of(16);
        Self {
            target,
            budget,
            has_spills: false,
            saved_exec: Operand::sgpr(budget.sgprs - 2, wave::MASK_WIDTH),
            far_offset: Operand::sgpr(budget.sgprs - 3, 1),
            page: Operand::vgpr(budget.vgprs - 1, 1),
            resident_rows: 0,
            paged_rows: start,
            vectors: start,
            end: start,
        }
    }

    /// Whether every home is in a register or within an immediate's reach, for code that has no scratch
    /// memory of its own and writes so many registers.
    pub(crate) fn stays_near(budget: Budget, written: usize) -> bool {
        let in_rows = Self::most_resident_rows(budget) * wave::LANES;
        written <= in_rows.min(offsets::SCRATCH / 4) as usize
    }

    const fn most_resident_rows(budget: Budget) -> u32 {
        (budget.vgprs - 1) / 16
    }

    /// Counts the registers that allocation `used`, and what spills add.
    pub(crate) fn count(&self, used: PerClass, resources: &mut Resources) -> Result<(), Error> {
        let [sgprs, vgprs, ..] = used;
        resources.sgprs = if self.has_spills { self.budget.sgprs } else { sgprs };
        resources.sgprs = resources.sgprs.max(resources.inputs.sgprs());
        resources.vgprs = vgprs.max(self.rows().end);
        if self.end > self.paged_rows {
            (resources.vgprs, resources.scratch_bytes) = (self.budget.vgprs, self.end);
        }
        self.check(resources.scratch_bytes)
    }

    fn check(&self, bytes: u32) -> Result<(), Error> {
        let resource = "bytes of private memory and spills";
        Ok(ErrorKind::check_fits(
            resource,
            bytes.into(),
            offsets::SCRATCH_BYTES,
            self.target.name(),
        )?)
    }

    /// The vector registers that hold scalars. `v0` holds an input.
    fn rows(&self) -> Range<u32> {
        1..1 + self.resident_rows
    }

    /// Moves vector registers from or to scratch memory.
    fn access(&self, way: Way, registers: Operand, address: u32, out: &mut Rewriter<'_, Inst>) {
        const OPS: [[Op; 2]; 4] = [
            [Op::SCRATCH_LOAD_DWORD, Op::SCRATCH_STORE_DWORD],
            [Op::SCRATCH_LOAD_DWORDX2, Op::SCRATCH_STORE_DWORDX2],
            [Op::SCRATCH_LOAD_DWORDX3, Op::SCRATCH_STORE_DWORDX3],
            [Op::SCRATCH_LOAD_DWORDX4, Op::SCRATCH_STORE_DWORDX4],
        ];
        let (mut base, mut offset) = (Operand::NONE, address);
        if address + 4 * u32::from(registers.width - 1) >= offsets::SCRATCH {
            out.push(Inst::new(Op::S_MOV_B32, [self.far_offset], [Operand::literal(address)]));
            (base, offset) = (self.far_offset, 0);
        }
        let mut first = 0;
        while first < registers.width {
            let is_aligned = (registers.value + u32::from(first)).is_multiple_of(2);
            let most = if is_aligned { OPS.len() as u8 } else { 1 };
            let part = registers.part(first, (registers.width - first).min(most));
            let [load, store] = OPS[usize::from(part.width - 1)];
            let inst = match way {
                Way::Fetch => Inst::new(load, [part], [Operand::NONE, Operand::NONE, base]),
                Way::Store => Inst::new(store, [], [Operand::NONE, part, base]),
            };
            out.push(inst.with_immediate((offset + 4 * u32::from(first)) as i32));
            first += part.width;
        }
    }
}

impl machine::Frame<Inst> for Frame {
    fn limit(&self, class: Class) -> u32 {
        if class == File::Vector.class() { self.page.value } else { self.far_offset.value }
    }

    fn taken(&self, class: Class) -> Range<u32> {
        if class == File::Vector.class() { self.rows() } else { 0..0 }
    }

    fn hold(&mut self, class: Class, words: u32) -> Result<(), Error> {
        self.has_spills = true;
        if class == File::Scalar.class() {
            let rows = words.div_ceil(wave::LANES);
            self.resident_rows = rows.min(Self::most_resident_rows(self.budget));
            self.vectors = (self.paged_rows + 4 * (rows - self.resident_rows)).next_multiple_of(16);
            self.end = self.vectors;
        } else {
            self.end = self.vectors.saturating_add(words.saturating_mul(4));
        }
        self.check(self.end)
    }

    fn transfer(&self, way: Way, registers: Operand, home: u32, out: &mut Rewriter<'_, Inst>) {
        if registers.is_vgpr() {
            return self.access(way, registers, self.vectors + 4 * home, out);
        }
        let (row, lane) = (home / wave::LANES, home % wave::LANES);
        match row.checked_sub(self.resident_rows) {
            None => {
                move_lanes(way, registers, Operand::vgpr(self.rows().start + row, 1), lane, out)
            }
            Some(row) => {
                let address = self.paged_rows + 4 * row;
                self.wake_lanes(out);
                self.access(Way::Fetch, self.page, address, out);
                move_lanes(way, registers, self.page, lane, out);
                if way == Way::Store {
                    self.access(Way::Store, self.page, address, out);
                }
                self.restore_lanes(out);
            }
        }
    }

    fn wake_lanes(&self, out: &mut Rewriter<'_, Inst>) {
        out.push(Inst::new(wave::MOV, [self.saved_exec], [Operand::EXEC]));
        out.push(Inst::new(wave::MOV, [Operand::EXEC], [Operand::constant(u32::MAX)]));
    }

    fn restore_lanes(&self, out: &mut Rewriter<'_, Inst>) {
        out.push(Inst::new(wave::MOV, [Operand::EXEC], [self.saved_exec]));
    }
}

/// Moves scalar registers from or to the lanes of `row` that start at `first`.
fn move_lanes(way: Way, scalars: Operand, row: Operand, first: u32, out: &mut Rewriter<'_, Inst>) {
    for part in 0..scalars.width {
        let (scalar, lane) = (scalars.part(part, 1), Operand::constant(first + u32::from(part)));
        out.push(match way {
            Way::Fetch => Inst::new(Op::V_READLANE_B32, [scalar], [row, lane]),
            Way::Store => Inst::new(Op::V_WRITELANE_B32, [row], [scalar, lane, row]),
        });
    }
}
