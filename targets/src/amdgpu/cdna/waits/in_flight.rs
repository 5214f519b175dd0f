//! Which registers memory has yet to write.
//!
//! Vector memory accesses finish in order, and so do LDS accesses. A register's age is the number
//! of accesses on its counter since its load, which is the count to wait for. Scalar loads finish in
//! any order and share the counter of LDS, so while one is in flight only a count of 0 says anything.
//! An access counts even if no lane is active: CDNA skips no instruction for an empty `exec`.

use crate::amdgpu::cdna::{Wait, registers};
use crate::amdgpu::machine::{Code, Encoding, Inst, Op, Operand, Traits};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;

const VGPRS: usize = registers::VGPRS as usize;
/// The age of a register that nothing is about to write.
const READY: u8 = u8::MAX;

/// The age of each vector register on one counter.
struct Ages {
    of: [u8; VGPRS],
    /// How many registers to bother with.
    len: usize,
    /// Ages stop here, since one more is the count that waits for nothing.
    oldest: u8,
    /// Whether all are known to be ready, as they are in most of the code.
    is_idle: bool,
}

impl Ages {
    fn new(vgprs: u32, no_wait: u8) -> Self {
        Self { of: [READY; VGPRS], len: tracked(vgprs), oldest: no_wait - 1, is_idle: true }
    }

    #[inline(always)]
    fn youngest_of(&self, operands: [Operand; 4]) -> u8 {
        let [a, b, c, d] = operands;
        self.youngest(a).min(self.youngest(b)).min(self.youngest(c)).min(self.youngest(d))
    }

    #[inline(always)]
    fn youngest(&self, operand: Operand) -> u8 {
        let age = |part| self.of[(operand.value as usize + part) % VGPRS];
        match operand.width {
            _ if !operand.is_vgpr() => READY,
            1 => age(0),
            width => (1..width.into()).fold(age(0), |youngest, part| youngest.min(age(part))),
        }
    }

    #[inline]
    fn issue(&mut self, result: Operand) {
        if !self.is_idle {
            self.of[..self.len].iter_mut().for_each(|age| *age += u8::from(*age < self.oldest));
        }
        self.is_idle &= result.is_none();
        for part in 0..usize::from(result.width) {
            self.of[(result.value as usize + part) % VGPRS] = 0;
        }
    }

    #[inline]
    fn wait(&mut self, count: u8) {
        if count <= self.oldest && !self.is_idle {
            self.is_idle = count == 0;
            for age in &mut self.of[..self.len] {
                *age = if *age >= count { READY } else { *age };
            }
        }
    }
}

/// A whole number of the host's vectors.
fn tracked(vgprs: u32) -> usize {
    (vgprs as usize).next_multiple_of(32).min(VGPRS)
}

/// What is in flight but has no age.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
struct Unordered {
    /// A bit for each scalar register.
    scalars: u128,
    /// 1 if any LDS access is, with or without a result.
    lds: u8,
}

impl Unordered {
    fn union(self, other: Self) -> Self {
        Self { scalars: self.scalars | other.scalars, lds: self.lds | other.lds }
    }
}

#[inline]
fn scalar_bits(registers: Operand) -> u128 {
    u128::from((1_u32 << registers.width) - 1) << (registers.value % u128::BITS)
}

/// What may be in flight at one place in the code.
pub(super) struct InFlight {
    vm: Ages,
    lds: Ages,
    unordered: Unordered,
}

impl InFlight {
    pub(super) fn new(vgprs: u32) -> Self {
        Self {
            vm: Ages::new(vgprs, Wait::NOTHING.vm),
            lds: Ages::new(vgprs, Wait::NOTHING.lgkm),
            unordered: Unordered::zeroed(),
        }
    }

    /// The registers that global or scratch loads have yet to write.
    pub(super) fn vector_memory_results(&self) -> impl Iterator<Item = usize> {
        (0..self.vm.len).filter(|register| self.vm.of[*register] != READY)
    }

    pub(super) fn awaits_vector_memory(&self) -> bool {
        !self.vm.is_idle && self.vector_memory_results().next().is_some()
    }

    pub(super) fn awaits_scalar_memory(&self) -> bool {
        self.unordered.scalars != 0
    }

    /// Whether no register is about to be written.
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.vm.is_idle && self.lds.is_idle && self.unordered.scalars == 0
    }

    /// The weakest wait after which `inst` may issue.
    #[inline]
    pub(super) fn needed_by(&self, inst: &Inst) -> Wait {
        let (row, scalars) = (inst.row(), self.unordered.scalars);
        let mut wait = Wait::NOTHING;
        let ([result, carry], [a, b, c]) = (inst.defs, inst.uses);
        if !self.vm.is_idle {
            // Its own result comes after those before it.
            let result = if row.is_vmem() { Operand::NONE } else { result };
            wait.vm = wait.vm.min(self.vm.youngest_of([result, a, b, c]));
        }
        if !self.lds.is_idle {
            wait.lgkm = wait.lgkm.min(self.lds.youngest_of([result, a, b, c]));
        }
        if scalars != 0 {
            let is_awaited = |it: Operand| it.is_sgpr() && scalars & scalar_bits(it) != 0;
            let vcc = if row.has(Traits::READS_VCC) { Operand::VCC } else { Operand::NONE };
            if [a, b, c, result, carry, vcc].into_iter().any(is_awaited) {
                wait.lgkm = 0;
            }
        }
        let drains_lds = inst.op == Op::S_BARRIER && self.unordered.lds != 0;
        if drains_lds || (scalars != 0 && wait.lgkm != Wait::NOTHING.lgkm) {
            wait.lgkm = 0;
        }
        wait
    }

    #[inline]
    pub(super) fn wait(&mut self, wait: Wait) {
        self.vm.wait(wait.vm);
        if wait.lgkm == 0 {
            self.unordered = Unordered::zeroed();
        }
        if self.unordered.scalars == 0 {
            self.lds.wait(wait.lgkm);
        }
    }

    /// Cache control is not counted, which can only make a wait stronger than it need be.
    #[inline]
    pub(super) fn issue(&mut self, inst: &Inst) {
        match inst.row().encoding {
            Encoding::Global | Encoding::Scratch => self.vm.issue(inst.defs[0]),
            Encoding::Ds => {
                self.lds.issue(inst.defs[0]);
                self.unordered.lds = 1;
            }
            Encoding::Smem => self.unordered.scalars |= scalar_bits(inst.defs[0]),
            _ if inst.op == Op::S_WAITCNT => self.wait(Wait::from_bits(inst.immediate)),
            _ => {}
        }
    }
}

/// For each label, by its ordinal, the worst of what is in flight on the ways to it.
pub(super) struct AtLabels<'w> {
    /// The ages on both counters, label after label.
    ages: &'w mut [u8],
    unordered: &'w mut [Unordered],
    registers: usize,
}

impl<'w> AtLabels<'w> {
    pub(super) fn new(code: &mut Code<'w>, labels: usize, vgprs: u32) -> Result<Self, Error> {
        let registers = tracked(vgprs);
        Ok(Self {
            ages: code.take_table(labels.saturating_mul(2 * registers), READY)?,
            unordered: code.take_table(labels, Unordered::zeroed())?,
            registers,
        })
    }

    fn row(&mut self, label: usize) -> ([&mut [u8]; 2], &mut Unordered) {
        let both = &mut self.ages[label * 2 * self.registers..][..2 * self.registers];
        (both.split_at_mut(self.registers).into(), &mut self.unordered[label])
    }

    /// Whether adding `way` would change nothing.
    pub(super) fn covers(&mut self, label: usize, way: &InFlight) -> bool {
        let (counters, unordered) = self.row(label);
        let covers = |(kept, new): (&mut [u8], &Ages)| {
            kept.iter().zip(&new.of).fold(true, |all, (kept, new)| all & (kept <= new))
        };
        unordered.union(way.unordered) == *unordered
            && counters.into_iter().zip([&way.vm, &way.lds]).all(covers)
    }

    pub(super) fn add(&mut self, label: usize, way: &InFlight) {
        let (counters, unordered) = self.row(label);
        *unordered = unordered.union(way.unordered);
        for (kept, new) in counters.into_iter().zip([&way.vm, &way.lds]) {
            kept.iter_mut().zip(&new.of).for_each(|(kept, new)| *kept = (*kept).min(*new));
        }
    }

    pub(super) fn restore(&mut self, label: usize, now: &mut InFlight) {
        let (counters, unordered) = self.row(label);
        now.unordered = *unordered;
        for (kept, ages) in counters.into_iter().zip([&mut now.vm, &mut now.lds]) {
            ages.of[..kept.len()].copy_from_slice(kept);
            ages.is_idle = kept.iter().fold(READY, |all, age| all & age) == READY;
        }
    }
}
