//! All that the scheduler and the allocator know of a machine.

use super::{Class, Label, Operand, PerClass, Rewriter};
use bytemuck::Pod;
use scopegen_core::AmdScheduleBarrierMask as Mask;

/// A machine's instruction, which serves before and after allocation.
pub(crate) trait Instruction: Pod {
    /// How many results and sources it has room for. Those that it lacks are [`Operand::NONE`].
    const DEFS: usize;
    const USES: usize;

    fn defs(&self) -> &[Operand];
    /// A guard predicate is one of them.
    fn uses(&self) -> &[Operand];
    /// The results and the sources.
    fn operands_mut(&mut self) -> (&mut [Operand], &mut [Operand]);

    /// The label that it marks or may jump to.
    fn named_label(&self) -> Option<Label>;
    fn is_label(&self) -> bool;
    /// Whether it is the pseudo instruction that copies its first source to its first result.
    fn is_copy(&self) -> bool;
    /// Whether it is the pseudo instruction that names its first result without writing it.
    fn is_undefined(&self) -> bool;

    /// Gives `each` its virtual sources, and then its virtual results.
    #[inline(always)]
    fn for_each_virtual(&self, mut each: impl FnMut(Operand)) {
        for operands in [self.uses(), self.defs()] {
            operands.iter().filter(|it| it.is_virtual()).for_each(|it| each(*it));
        }
    }

    /// Its share of a kernel's [weight](scopegen_core::lower::Bound::weight).
    fn weight(&self) -> usize {
        self.defs().iter().map(|it| usize::from(it.width)).sum::<usize>().div_ceil(2).max(1)
    }
}

/// A value, so that one type can stand for several generations. The methods that have a body are for
/// features that a machine may lack.
pub(crate) trait Machine: Copy {
    type Inst: Instruction;

    // Registers.

    /// How many classes there are, up to [`Class::MOST`]. They have 384 registers at most, and no
    /// one has more than 256. A class may spill to the registers of a later one.
    const CLASSES: usize;

    /// What the first of `width` registers is a multiple of: a power of two that grows with `width`.
    fn alignment(self, class: Class, width: u8) -> u32;
    /// Whether each lane has its own, which is written only while the lane is active.
    fn is_per_lane(self, class: Class) -> bool;
    /// The register that says which lanes are active, if code switches them itself.
    fn lane_mask(self) -> Operand {
        Operand::NONE
    }
    /// A register outside the budget, which the code may use itself between two labels, and which
    /// gives some instructions a shorter form.
    fn favourite(self) -> Operand {
        Operand::NONE
    }
    /// Names the operands of `inst` that are best in the [favourite](Self::favourite).
    fn want_favourite(self, _inst: &Self::Inst, _want: impl FnMut(Operand)) {}

    // Allocation.

    /// `None` for the many instructions that have none.
    fn constraints(self, inst: &Self::Inst) -> Option<Constraints>;
    /// Whether it reads or writes lanes that are not active.
    fn ignores_lane_mask(self, _inst: &Self::Inst) -> bool {
        false
    }
    /// The source whose registers suit its first result best, apart from that of a copy.
    fn preferred_source(self, _inst: &Self::Inst) -> Option<Operand> {
        None
    }
    /// Whether it may be run again, together with those of its kind that follow.
    fn is_replayed(self, _inst: &Self::Inst) -> bool {
        false
    }
    /// How many of `following` are replayed with `first`. None of them should overwrite a source.
    fn replayed_with(self, _first: &Self::Inst, _following: &[Self::Inst]) -> u32 {
        0
    }
    /// For how many instructions after it its sources of a class should be left alone, since overwriting one would wait.
    fn lingers(self, _inst: &Self::Inst) -> Option<(Class, u32)> {
        None
    }
    /// The lowest register of a tuple that is [pinned](Constraints::pins).
    fn first_pinned(self) -> u32 {
        0
    }
    /// A budget a little below what has been `used`, if more warps would fit in that.
    fn worth_squeezing_to(self, _used: PerClass) -> Option<PerClass> {
        None
    }
    /// Whether what has been `used` lets so few warps fit that, if squeezing fails, a worse order is a fair price for more.
    fn is_dear(self, _used: PerClass) -> bool {
        false
    }
    /// Whether every lane that gets to it is done, so that it no longer matters what any register holds.
    fn ends_program(self, _inst: &Self::Inst) -> bool {
        false
    }
    /// Writes a copy to physical registers, from others that may overlap them or from a constant.
    fn copy(self, to: Operand, from: Operand, out: &mut Rewriter<'_, Self::Inst>);
    /// The constant that a copy of `constant` to `width` registers puts in the one at `part`.
    fn constant_part(self, constant: Operand, width: u8, part: u8) -> Operand;

    // Scheduling.

    /// The most registers that reordering may add. More would cost more in resident warps than it hides. With
    /// [`MOST_ADDED_BY_ARITHMETIC`](Self::MOST_ADDED_BY_ARITHMETIC), it is told about how many the kernel needs already, and
    /// how many the code at hand does.
    fn most_added(self, in_kernel: PerClass, at_hand: PerClass) -> PerClass;
    /// What reordering may add to a class that spills in any case, since it spills to other registers.
    const ALWAYS_SPARE: PerClass = [0; Class::MOST];
    /// The most that reordering may add for the sake of anything but loads, if warps are so many that
    /// they hide short latencies by themselves. The scheduler then also counts the registers that early
    /// instructions free, which lets loads go further ahead within the same limit.
    const MOST_ADDED_BY_ARITHMETIC: Option<PerClass> = None;
    /// How many instructions should issue between it and a use of its result.
    fn latency(self, inst: &Self::Inst) -> u16;
    /// The same between any of its sources and it.
    fn least_latency_into(self, _inst: &Self::Inst) -> u8 {
        0
    }
    /// Whether it goes to a pipe that is worth keeping busy, and that takes one in every few instructions.
    fn is_paced(self, _inst: &Self::Inst) -> bool {
        false
    }
    /// Whether nothing may cross it: a label, a branch, or a change of the active lanes.
    fn ends_passage(self, inst: &Self::Inst) -> bool;
    /// How many instructions move as one with `first`. Several switch some lanes off and on again, or put the
    /// sources of the last together. They have no label or branch among them.
    fn bundle_len(self, _first: &Self::Inst, _following: &[Self::Inst]) -> usize {
        1
    }
    fn access(self, inst: &Self::Inst) -> Option<Access>;
    /// What it does with the flag, a condition that instructions set in passing.
    fn flag_use(self, _inst: &Self::Inst) -> Option<FlagUse> {
        None
    }
    fn directive(self, _inst: &Self::Inst) -> Option<Directive> {
        None
    }
    /// The pipes that it issues to. Without any, it crosses no [`Directive::Barrier`].
    fn pipes(self, _inst: &Self::Inst) -> Pipes {
        0
    }
    /// The pipes for which a [`Directive::Group`] may claim a bundle.
    fn claimed_for(self, bundle: &[Self::Inst]) -> Pipes {
        bundle.iter().fold(0, |pipes, inst| pipes | self.pipes(inst))
    }
}

/// What an instruction asks of its registers, beyond their classes and widths.
#[derive(Clone, Copy, Default)]
pub(crate) struct Constraints {
    /// The source whose registers are also those of the first result.
    pub(crate) tied: Option<usize>,
    /// The results share no register with a source.
    pub(crate) early_clobber: bool,
    /// It leaves its results as they were in some active lanes, as one with a guard predicate does.
    pub(crate) partial: bool,
    /// It writes the lane mask without naming it. Then it has no result that is per lane.
    pub(crate) sets_lanes: bool,
    /// It reads the favourite without naming it.
    pub(crate) reads_favourite: bool,
    /// It starts or ends work that goes on in the background. Its virtual operands keep their registers
    /// for all their lives, and nothing is computed straight into such registers from before it.
    pub(crate) pins: bool,
}

/// Any two accesses to one space may alias.
#[derive(Clone, Copy)]
pub(crate) enum Space {
    Global,
    Shared,
    Private,
}

/// What an instruction does to memory.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// No access may cross it: a wait, a barrier, cache control or an ordered access.
    Ordered,
    Writes(Space),
    Reads(Space),
    /// It passes stores, as a read of what nothing writes does.
    Independent,
}

#[derive(Clone, Copy)]
pub(crate) struct FlagUse {
    pub(crate) reads: bool,
    pub(crate) sets: bool,
}

/// A bit for each kind of instruction that a directive can name.
pub(crate) type Pipes = u8;

/// The pipes of the classes that a scheduling barrier's mask names, its umbrella flags aside.
#[inline]
pub(crate) fn pipes(classes: Mask) -> Pipes {
    const PIPES: [Mask; Pipes::BITS as usize] = [
        Mask::VALU,
        Mask::SALU,
        Mask::MFMA,
        Mask::TRANS,
        Mask::VMEM_READ,
        Mask::VMEM_WRITE,
        Mask::DS_READ,
        Mask::DS_WRITE,
    ];
    (0..).zip(PIPES).fold(0, |pipes, (pipe, it)| pipes | u8::from(classes.contains(it)) << pipe)
}

/// A pseudo instruction that steers the scheduler.
#[derive(Clone, Copy)]
pub(crate) enum Directive {
    /// Only instructions of these pipes may cross it.
    Barrier(Pipes),
    /// Claims `size` instructions from before it, to follow the earlier groups of its `sequence`.
    Group { pipes: Pipes, size: u32, sequence: u32 },
}
