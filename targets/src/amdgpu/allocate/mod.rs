//! Register allocation: a linear scan over one interval for each 32-bit register.
//!
//! The code it is given keeps these rules.
//!
//! - A virtual register has one file and one width. Its first mention writes all of it, or is an
//!   `UNDEFINED` of all of it. After that it may be written often, and in parts. A part is aligned
//!   within its register as a physical operand of that width must be.
//! - Loops nest, and run from a label to the last branch back to it. A value is kept from its first
//!   mention to its last, and through the whole of each loop that mentions it and begins after its
//!   register's first mention. So what is carried round a loop, or read after lanes have left one on
//!   different trips, is first mentioned before the label. Lanes that are switched off keep theirs.
//! - The only physical registers are `exec`, `scc`, `vcc` and the wave's inputs, which are only
//!   read. `vcc` is not live across a label.
//! - A matrix product, which ignores `exec`, does not run while lanes that will go on are off.
//! - A tied or early-clobber result is not also a source, but for the one that it is tied to.
//! - `COPY` is of any width and between any files, without modifiers. From a vector to a scalar
//!   register it reads the first active lane. A constant for more than one register has 64 bits.
//!
//! Most copies cost nothing: see [`coalesce`]. A tied result may be any register, and starts as a
//! copy of its source. Nothing that is added here touches `scc` or `vcc`.

mod assign;
mod bank;
mod coalesce;
mod eviction;
mod lives;
mod loops;
mod pressure;
mod rewrite;
mod scan;
mod slots;
mod spill;
#[cfg(test)]
pub(super) mod tests;

pub(crate) use pressure::spare_registers;

use super::cdna::offsets::SCRATCH_BYTES;
use super::machine::{Budget, Code, Inst, Resources};
use crate::Target;
use lives::{Extent, Lives};
use pressure::peak;
use scopegen_core::arena::Arena;
use scopegen_core::{Buffer, Error, ErrorKind};

/// The bytes of the code's buffer that allocation needs past its `insts` instructions, which write
/// four registers each at most on average, and become no more than `allocated`.
pub(crate) fn workspace_bound(
    insts: usize,
    allocated: usize,
    registers: usize,
    labels: usize,
) -> usize {
    let written = insts.saturating_mul(4);
    let tables = Extent { registers, labels, written, copied: written, vcc: insts }.workspace();
    tables.saturating_add(allocated.saturating_add(2).saturating_mul(size_of::<Inst>()))
}

/// When to spill what does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spill {
    Always,
    /// Only if most vectors would be spilled in any order of the instructions.
    IfHopeless,
}

/// Replaces the virtual registers, whose numbers are below `registers`, and removes `COPY` and
/// `UNDEFINED`. It counts the registers in `resources`, and puts spills after its scratch memory.
/// Where it would have to spill and may not, it changes nothing and returns `false`.
pub(crate) fn allocate(
    code: &mut Code<'_>,
    registers: u32,
    budget: Budget,
    spill: Spill,
    resources: &mut Resources,
    target: Target,
) -> Result<bool, Error> {
    let Analysis { buffer, len, mut lives } = Analysis::of(code, registers)?;
    let (insts, spare) = buffer.split_at_mut(len);
    let mut frame = None;
    if !assign::fit(insts, &mut lives, budget, resources) {
        if spill == Spill::IfHopeless && peak(&lives, len, spare)?.vgprs <= 2 * budget.vgprs {
            return Ok(false);
        }
        let slots = bytemuck::cast_slice_mut(spare);
        frame = Some(assign::fit_or_spill(insts, &mut lives, budget, resources, slots)?);
    }
    let resource = "bytes of private memory and spills";
    ErrorKind::check_fits(resource, resources.scratch_bytes.into(), SCRATCH_BYTES, target.name())?;
    code.len = rewrite::rewrite(buffer, len, &lives, frame.as_ref())?;
    Ok(true)
}

/// A code's buffer, with the coalesced lives of its `len` instructions split off the end.
struct Analysis<'w> {
    buffer: &'w mut [Inst],
    len: usize,
    lives: Lives<'w>,
}

impl<'w> Analysis<'w> {
    fn of(code: &'w mut Code<'_>, registers: u32) -> Result<Self, Error> {
        let (len, extent) = (code.len, Extent::of(code.insts(), registers, code.labels));
        let kept = code.buffer.len().checked_sub(extent.workspace().div_ceil(size_of::<Inst>()));
        let kept = kept.filter(|kept| *kept >= len).ok_or(Buffer::Workspace)?;
        let (buffer, tables) = code.buffer.split_at_mut(kept);
        let mut arena = Arena::new(bytemuck::cast_slice_mut(tables));
        let mut lives = scan::scan(&buffer[..len], extent, &mut arena)?;
        coalesce::coalesce(&mut lives);
        Ok(Self { buffer, len, lives })
    }
}
