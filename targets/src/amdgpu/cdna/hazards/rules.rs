//! The hazards of CDNA 3 and 4 among the operations in the table.
//!
//! | First | Then | Wait states |
//! |---|---|---|
//! | vector arithmetic writes a scalar register | vector memory reads it | 5 |
//! | | it picks a lane, or is the `vcc` of `v_div_fmas` | 4 |
//! | | it is the `exec` of a lane move or a matrix product | 4 |
//! | | other vector arithmetic reads it | 2 |
//! | vector arithmetic writes a vector register | a matrix product reads it | 2 |
//! | | it is moved to a scalar register | 1 |
//! | a transcendental writes a register | other arithmetic reads it | 1 |
//! | a packed operation writes a register | arithmetic reads or writes it | 1 |
//! | vector memory stores over 8 bytes | arithmetic overwrites them | 2 |
//! | | a load or an atomic does, which AMD's manual lists and LLVM does not pad | 1 |
//! | a matrix product writes registers | they are the whole of the next one's accumulator | 0 |
//! | | they are part of that accumulator, or a label comes between | 5, on gfx950 6 |
//! | | anything else reads or writes them | 7, on gfx950 8 |
//! | a matrix product reads its accumulator | anything but a product overwrites it | 3 |

use crate::Target;
use crate::amdgpu::machine::{Encoding, Inst, Operand, Traits, Type};
use crate::target::Features;

/// No hazard lasts more wait states, and one `s_nop` can supply them.
pub(super) const LONGEST: u8 = 8;

/// From a plain write to a matrix product that reads it, which is the longest wait after one.
const BEFORE_PRODUCT: u8 = 2;

/// Until the result of a dot product is there, except for the next of a chain to add to.
const AFTER_DOT: u8 = 3;

pub(super) struct Rules {
    /// Until a matrix product's result is there. All in the table take four passes.
    product: u8,
    /// The most that any instruction of the kernel needs after a plain write of a vector register.
    after_plain_write: u8,
}

impl Rules {
    pub(super) fn new(target: Target) -> Self {
        Self { product: if target.has(Features::CDNA4) { 8 } else { 7 }, after_plain_write: 0 }
    }

    /// As if it had [noticed](Self::notice) every operation.
    pub(super) fn for_any_code(target: Target) -> Self {
        Self { after_plain_write: BEFORE_PRODUCT, ..Self::new(target) }
    }

    /// To be called with each instruction of the kernel first.
    #[inline]
    pub(super) fn notice(&mut self, inst: &Inst) {
        self.after_plain_write = self.after_plain_write.max(after_plain_write(inst));
    }

    /// The most that anything needs after `first`, given what is laid out after it.
    #[inline]
    pub(super) fn reach(&self, first: &Inst, following: &[Inst]) -> u8 {
        let row = first.row();
        match row.encoding {
            Encoding::Mfma => self.product,
            _ if !row.is_valu() => when(row.is_vmem() && first.uses[1].width > 2, 2),
            _ if first.defs[0].is_sgpr() || first.defs[1].is_sgpr() => 5,
            _ if row.has(Traits::DOT) => AFTER_DOT,
            _ if row.encoding == Encoding::Vop3p || row.has(Traits::TRANS) => {
                self.after_plain_write.max(1)
            }
            // Arithmetic takes a wait state, and few of its operations mind a plain write.
            _ if self.after_plain_write == 1 => {
                following.first().filter(|it| it.row().is_alu()).map_or(1, after_plain_write)
            }
            _ => self.after_plain_write,
        }
    }

    /// The wait states needed between the two, given that `first` has some reach.
    #[inline]
    pub(super) fn between(&self, first: &Inst, then: &Inst, past_label: bool) -> u8 {
        if then.row().encoding < Encoding::Vop1 {
            return 0;
        }
        match first.row().encoding {
            Encoding::Mfma => self.after_product(first, then, past_label),
            Encoding::Global | Encoding::Scratch => {
                let states = if then.row().is_valu() { 2 } else { 1 };
                when(then.defs[0].overlaps(first.uses[1]), states)
            }
            _ if first.row().has(Traits::DOT) => after_dot(first, then),
            _ => {
                let after = |result: Operand| match () {
                    () if result.is_sgpr() => after_scalar_write(result, then),
                    () if result.is_vgpr() => after_vector_write(first, then),
                    () => 0,
                };
                after(first.defs[0]).max(after(first.defs[1]))
            }
        }
    }

    fn after_product(&self, product: &Inst, then: &Inst, past_label: bool) -> u8 {
        let (result, [a, b, accumulator]) = (product.defs[0], then.uses);
        if then.row().encoding != Encoding::Mfma {
            let touches = reads(then, result) || then.defs[0].overlaps(result);
            return when(touches, self.product)
                .max(when(then.defs[0].overlaps(product.uses[2]), 3));
        }
        // LLVM does not always see a chain across a label. The padding passes while the unit is busy.
        let chains = accumulator == result && !past_label;
        when(a.overlaps(result) || b.overlaps(result), self.product)
            .max(when(accumulator.overlaps(result) && !chains, self.product - 2))
    }
}

fn after_dot(dot: &Inst, then: &Inst) -> u8 {
    let (result, [a, b, _]) = (dot.defs[0], then.uses);
    let is_early = match then.op == dot.op {
        true => a.overlaps(result) || b.overlaps(result),
        false => reads(then, result) || then.defs[0].overlaps(result),
    };
    when(is_early, AFTER_DOT).max(after_vector_write(dot, then))
}

#[inline]
fn after_scalar_write(result: Operand, then: &Inst) -> u8 {
    let row = then.row();
    // The halves of `vcc` count as one register.
    let result = if result.overlaps(Operand::VCC) { Operand::VCC } else { result };
    let is_exec = result.overlaps(Operand::EXEC);
    if !row.is_valu() {
        return when(row.encoding != Encoding::Ds && (is_exec || reads(then, result)), 5);
    }
    let moves_lanes = row.defs[0] == Type::Lane || row.uses[1] == Type::Lane;
    let is_read_early = (row.uses[1] == Type::Lane && then.uses[1].overlaps(result))
        || (row.has(Traits::READS_VCC) && result.overlaps(Operand::VCC))
        || (is_exec && (moves_lanes || row.encoding == Encoding::Mfma));
    if is_read_early { 4 } else { when(reads(then, result), 2) }
}

#[inline]
fn after_vector_write(first: &Inst, then: &Inst) -> u8 {
    let (row, result) = (then.row(), first.defs[0]);
    let is_packed = first.row().encoding == Encoding::Vop3p;
    if !row.is_valu() {
        0
    } else if reads(then, result) {
        let leaves_trans = first.row().has(Traits::TRANS) && !row.has(Traits::TRANS);
        after_plain_write(then).max(when(is_packed || leaves_trans, 1))
    } else {
        when(is_packed && then.defs[0].overlaps(result), 1)
    }
}

/// What `reader` needs after any vector arithmetic that writes one of its vector sources.
#[inline]
fn after_plain_write(reader: &Inst) -> u8 {
    let row = reader.row();
    if row.encoding == Encoding::Mfma { BEFORE_PRODUCT } else { when(row.defs[0] == Type::Lane, 1) }
}

#[inline(always)]
fn reads(inst: &Inst, registers: Operand) -> bool {
    let [a, b, c] = inst.uses;
    registers.overlaps(a) || registers.overlaps(b) || registers.overlaps(c)
}

#[inline]
fn when(condition: bool, states: u8) -> u8 {
    if condition { states } else { 0 }
}
