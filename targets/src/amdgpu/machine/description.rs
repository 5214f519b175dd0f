//! What the shared scheduler and allocator are told of AMD's instructions.
//!
//! Beyond the rules of [`allocate`](crate::machine::allocate), the code keeps these.
//!
//! - The only physical registers are `exec`, `scc`, `vcc` and the wave's inputs.
//! - A matrix product, which ignores `exec`, does not run while lanes that will go on are off.
//! - A `COPY` from a vector to a scalar register reads the first active lane. A constant for more
//!   than one register has 64 bits.
//!
//! Nothing that allocation adds touches `scc` or `vcc`.

use super::{Budget, Encoding, File, Flags, Inst, Op, Operand, Traits, Type};
use crate::amdgpu::cdna::{choices, registers, timing, wave};
use crate::machine::{
    Access, Class, Constraints, Directive, FlagUse, Machine, PerClass, Pipes, Rewriter, Space,
    pipes,
};
use scopegen_core::AmdScheduleBarrierMask as Mask;

/// The most instructions that move together under a mask of their own.
const LONGEST_UNIT: usize = 8;

/// The longest run of loads, and of copies between them, whose sources are all kept until its end.
const LONGEST_CLAUSE: usize = 16;

/// Its classes are the [`File`]s, its flag is `scc` and its favourite is `vcc`.
#[derive(Clone, Copy)]
pub(crate) struct Amd;

impl Machine for Amd {
    type Inst = Inst;

    const CLASSES: usize = 2;

    #[inline(always)]
    fn alignment(self, class: Class, width: u8) -> u32 {
        let file = if self.is_per_lane(class) { File::Vector } else { File::Scalar };
        registers::alignment(file, width)
    }

    #[inline(always)]
    fn is_per_lane(self, class: Class) -> bool {
        class == File::Vector.class()
    }

    #[inline(always)]
    fn lane_mask(self) -> Operand {
        Operand::EXEC
    }

    #[inline(always)]
    fn favourite(self) -> Operand {
        Operand::VCC
    }

    #[inline(always)]
    fn want_favourite(self, inst: &Inst, mut want: impl FnMut(Operand)) {
        let (row, [result, carry], [a, _, c]) = (inst.row(), &inst.defs, &inst.uses);
        match row.encoding {
            Encoding::Vopc => want(*result),
            Encoding::Vop2 if !carry.is_none() || row.uses[2] == Type::Mask => {
                want(*carry);
                want(*c);
            }
            Encoding::Pseudo if *a == Operand::VCC => want(*result),
            Encoding::Pseudo if *result == Operand::VCC => want(*a),
            _ => {}
        }
    }

    #[inline(always)]
    fn constraints(self, inst: &Inst) -> Option<Constraints> {
        const RARE: Traits = Traits::EARLY_CLOBBER
            .union(Traits::TIED)
            .union(Traits::READS_VCC)
            .union(Traits::SETS_EXEC);
        let row = inst.row();
        row.traits.intersects(RARE).then(|| Constraints {
            tied: row.has(Traits::TIED).then_some(2),
            early_clobber: row.has(Traits::EARLY_CLOBBER),
            partial: inst.op == Op::V_WRITELANE_B32,
            sets_lanes: row.has(Traits::SETS_EXEC),
            reads_favourite: row.has(Traits::READS_VCC),
            pins: false,
        })
    }

    fn ignores_lane_mask(self, inst: &Inst) -> bool {
        let row = inst.row();
        row.encoding == Encoding::Mfma
            || [row.defs[0], row.uses[0]].contains(&Type::Lane)
            || (inst.op == Op::COPY && inst.defs[0].is_sgpr() && inst.uses[0].is_vgpr())
    }

    #[inline(always)]
    fn preferred_source(self, inst: &Inst) -> Option<Operand> {
        let row = inst.row();
        (inst.op == Op::V_FMA_F32 || row.encoding == Encoding::Mfma || row.has(Traits::TIED))
            .then_some(inst.uses[2])
    }

    /// A run of loads needs padding if one overwrites the source of another.
    #[inline(always)]
    fn is_replayed(self, inst: &Inst) -> bool {
        let row = inst.row();
        (row.encoding == Encoding::Smem || row.is_vmem()) && !inst.defs[0].is_none()
    }

    #[inline]
    fn replayed_with(self, load: &Inst, following: &[Inst]) -> u32 {
        let is_scalar = |inst: &Inst| inst.row().encoding == Encoding::Smem;
        (1..)
            .zip(following.iter().take(LONGEST_CLAUSE - 1))
            .filter(|(_, inst)| inst.row().encoding != Encoding::Pseudo || inst.op == Op::LABEL)
            .take_while(|(_, inst)| self.is_replayed(inst) && is_scalar(inst) == is_scalar(load))
            .last()
            .map_or(0, |(distance, _)| distance)
    }

    fn ends_program(self, inst: &Inst) -> bool {
        inst.op == Op::S_ENDPGM
    }

    fn copy(self, to: Operand, from: Operand, out: &mut Rewriter<'_, Inst>) {
        let reads_a_lane = to.is_sgpr() && from.is_vgpr();
        let is_even = |it: Operand| !it.is_register() || it.value.is_multiple_of(2);
        let in_pairs = is_even(to) && is_even(from) && !reads_a_lane && !from.is_literal();
        let step = if in_pairs { 2 } else { 1 };
        // Where the two overlap, no move may overwrite the source of a later one.
        let downwards = to.kind == from.kind && to.value > from.value;
        let moves = to.width.div_ceil(step);
        for count in 0..moves {
            let first = step * if downwards { moves - 1 - count } else { count };
            let width = step.min(to.width - first);
            let op = match (to.is_vgpr(), width) {
                _ if reads_a_lane => Op::V_READFIRSTLANE_B32,
                (true, 1) => Op::V_MOV_B32,
                (true, _) => choices::MOVE_PAIR,
                (false, 1) => Op::S_MOV_B32,
                (false, _) => Op::S_MOV_B64,
            };
            let source = match () {
                () if from.is_register() => from.part(first, width),
                () if to.width == 1 || width == 2 => from,
                () => self.constant_part(from, to.width, first),
            };
            out.push(Inst::new(op, [to.part(first, width)], [source]));
        }
    }

    fn constant_part(self, constant: Operand, width: u8, part: u8) -> Operand {
        if width == 1 {
            return constant;
        }
        Operand::constant((constant.constant_bits(8) >> (32 * (part % 2))) as u32)
    }

    #[inline(always)]
    fn most_added(self, _: PerClass, _: PerClass) -> PerClass {
        Budget { sgprs: 32, vgprs: 48 }.per_class()
    }

    #[inline(always)]
    fn latency(self, inst: &Inst) -> u16 {
        timing::latency(inst).into()
    }

    #[inline(always)]
    fn least_latency_into(self, inst: &Inst) -> u8 {
        timing::least_latency_into(inst)
    }

    #[inline(always)]
    fn ends_passage(self, inst: &Inst) -> bool {
        let (row, [result, carry]) = (inst.row(), inst.defs);
        let is_exec = |it: Operand| !it.is_virtual() && it.overlaps(Operand::EXEC);
        match row.encoding {
            Encoding::Sopp => !matches!(inst.op, Op::S_WAITCNT | Op::S_BARRIER),
            _ => {
                inst.op == Op::LABEL
                    || row.has(Traits::SETS_EXEC)
                    || is_exec(result)
                    || is_exec(carry)
            }
        }
    }

    /// A few that save `exec`, narrow it and put it back, as a checked access does, are one bundle.
    #[inline(always)]
    fn bundle_len(self, first: &Inst, following: &[Inst]) -> usize {
        let saves = first.op == wave::AND_SAVEEXEC
            || (first.op == wave::MOV && first.uses[0] == Operand::EXEC);
        if saves { 1 + until_restored(first.defs[0], following).unwrap_or(0) } else { 1 }
    }

    #[inline(always)]
    fn access(self, inst: &Inst) -> Option<Access> {
        let encoding = inst.row().encoding;
        let is_access =
            matches!(encoding, Encoding::Sopp | Encoding::Smem) || encoding >= Encoding::Ds;
        (is_access || inst.flags.contains(Flags::ORDERED)).then(|| access(inst))
    }

    #[inline(always)]
    fn flag_use(self, inst: &Inst) -> Option<FlagUse> {
        let row = inst.row();
        (row.traits.intersects(Traits::READS_SCC | Traits::SETS_SCC))
            .then(|| FlagUse { reads: row.has(Traits::READS_SCC), sets: row.has(Traits::SETS_SCC) })
    }

    #[inline(always)]
    fn directive(self, inst: &Inst) -> Option<Directive> {
        let named = || pipes(Mask::from_bits_truncate(inst.immediate as u32).expanded());
        match inst.op {
            Op::SCHEDULE_BARRIER => Some(Directive::Barrier(named())),
            Op::SCHEDULE_GROUP_BARRIER => {
                let [size, sequence, _] = inst.uses.map(|it| it.value);
                Some(Directive::Group { pipes: named(), size, sequence })
            }
            _ => None,
        }
    }

    fn pipes(self, inst: &Inst) -> Pipes {
        pipes(match inst.op {
            Op::COPY if inst.defs[0].is_vgpr() || inst.uses[0].is_vgpr() => Mask::VALU,
            Op::COPY => Mask::SALU,
            _ => inst.row().class(),
        })
    }

    /// A copy may vanish, so it is not claimed. A checked access is claimed as the access.
    fn claimed_for(self, bundle: &[Inst]) -> Pipes {
        let classes = bundle.iter().fold(Mask::NONE, |classes, inst| classes | inst.row().class());
        pipes(if bundle.len() > 1 { classes - Mask::SALU } else { classes })
    }
}

#[inline]
fn access(inst: &Inst) -> Access {
    let row = inst.row();
    let space = match row.encoding {
        _ if inst.flags.contains(Flags::ORDERED) => return Access::Ordered,
        Encoding::Sopp | Encoding::Cache => return Access::Ordered,
        Encoding::Ds => Space::Shared,
        Encoding::Scratch => Space::Private,
        _ => Space::Global,
    };
    let loads = row.has(Traits::LOADS) || row.encoding == Encoding::Smem;
    match () {
        () if row.has(Traits::STORES) => Access::Writes(space),
        () if loads && !inst.flags.contains(Flags::INVARIANT) => Access::Reads(space),
        () => Access::Independent,
    }
}

fn until_restored(saved: Operand, following: &[Inst]) -> Option<usize> {
    let may_be_inside = |inst: &&Inst| {
        let directs =
            [Op::LABEL, Op::SCHEDULE_BARRIER, Op::SCHEDULE_GROUP_BARRIER].contains(&inst.op);
        let changes_saved = inst.defs.iter().any(|result| result.overlaps(saved));
        !directs && !changes_saved && inst.row().encoding != Encoding::Sopp
    };
    let restores = |inst: &Inst| {
        inst.op == wave::MOV && inst.defs[0] == Operand::EXEC && inst.uses[0] == saved
    };
    Some(1 + following.iter().take(LONGEST_UNIT - 1).take_while(may_be_inside).position(restores)?)
}
