//! What a warp group does together: its products, and the reallocation of its registers.
//!
//! Products come in *runs*. A run starts with an arrival, has only arithmetic between its products, and its last ends a
//! group, as in ptxas's code. A commit that follows takes that group for its own. If none does, later waits only wait for more.
//!
//! A product works on its registers in the background, so they are pinned until a wait that is sure to end it.

use super::Selector;
use crate::machine::Operand;
use crate::sass::isa::choices::{S32, columns};
use crate::sass::isa::*;
use scopegen_core::ir::Elem;
use scopegen_core::ssa::{Factors, Function, Node, Opcode, Value};

const DESCRIPTORS: Operand = STAGE.part(0, 4);
/// The most groups that a wait can leave.
const MOST_GROUPS: u32 = 7;
/// More tuples than fit in a thread's registers.
const MOST_IN_FLIGHT: usize = 64;

/// Registers that a product may be at work on.
#[derive(Clone, Copy)]
struct Flight {
    registers: Operand,
    /// The commits that are sure to have come since.
    commits: u32,
    /// What lies in more constructs than this may be skipped on the way from the product.
    depth: usize,
}

pub(super) struct Products {
    flights: heapless::Vec<Flight, MOST_IN_FLIGHT>,
    /// Whether the next product may join the run of the last.
    is_in_run: bool,
    /// Whether a commit may take the group that the last run ended.
    has_spare_group: bool,
    /// For each factor, what the run has put in [`DESCRIPTORS`].
    staged: [Option<Descriptor>; 2],
}

impl Products {
    pub(super) const fn new() -> Self {
        Self {
            flights: heapless::Vec::new(),
            is_in_run: false,
            has_spare_group: false,
            staged: [None; 2],
        }
    }

    pub(super) fn end_run(&mut self) {
        self.is_in_run = false;
    }

    /// Notes that threads may leave the construct at `depth` here.
    #[inline]
    pub(super) fn leave(&mut self, depth: usize) {
        self.flights.iter_mut().for_each(|it| it.depth = it.depth.min(depth.saturating_sub(1)));
    }
}

/// The 64 bits that tell the tensor cores where a factor is.
#[derive(Clone, Copy)]
pub(super) enum Descriptor {
    /// A sixteenth of the shared address `base`, plus `bits`. The products of a run mostly share their bases.
    Offset {
        base: Value,
        bits: u64,
    },
    Whole(Value),
}

impl Descriptor {
    pub(super) fn of(function: &Function<'_>, descriptor: Value) -> Self {
        Self::offset(function, descriptor).unwrap_or(Self::Whole(descriptor))
    }

    fn offset(function: &Function<'_>, descriptor: Value) -> Option<Self> {
        const ADDRESS_BITS: u64 = (1 << 18) - 1;
        let with_constant = |value: Value, opcode| {
            let [rest, constant, _] = function[value].arguments;
            Some((rest, function[constant].constant().filter(|_| function[value].is(opcode))?))
        };
        let (wide, layout) =
            with_constant(descriptor, Opcode::Or).filter(|it| it.1 & ADDRESS_BITS >> 4 == 0)?;
        let start = function[wide].is(Opcode::WidenU).then_some(function[wide].arguments[0])?;
        let (within_block, _) = with_constant(start, Opcode::ShrU).filter(|it| it.1 == 4)?;
        let address = with_constant(within_block, Opcode::And).filter(|it| it.1 == ADDRESS_BITS);
        let address = address.map_or(within_block, |it| it.0);
        let step =
            with_constant(address, Opcode::Add).filter(|it| it.1 & !(ADDRESS_BITS - 15) == 0);
        let (base, step) = step.unwrap_or((address, 0));
        Some(Self::Offset { base, bits: layout | step >> 4 })
    }

    pub(super) const fn source(self) -> Value {
        let (Self::Offset { base: source, .. } | Self::Whole(source)) = self;
        source
    }
}

/// A product's descriptors, of which a factor in registers has none, and whether it adds to its sums.
pub(super) fn sources(function: &Function<'_>, product: &Node) -> ([Value; 2], Value) {
    let [_, held, list] = product.arguments;
    let mut values =
        (held != Value::NONE).then_some(Value::NONE).into_iter().chain(function.list(list));
    let [a, b, accumulates] = [0; 3].map(|_| values.next().unwrap_or(Value::NONE));
    ([a, b], accumulates)
}

/// The rows for a first factor in shared memory and in registers, and their choices for the factors' types.
fn rows(elems: [Elem; 2]) -> ([Op; 2], [u8; 2]) {
    let marking = |marked: Elem| elems.map(|it| u8::from(it == marked));
    match elems[0] {
        Elem::I8 | Elem::U8 => ([Op::IGMMA, Op::IGMMA_HELD], marking(Elem::I8)),
        Elem::F8E4M3 | Elem::F8E5M2 => ([Op::QGMMA, Op::QGMMA_HELD], marking(Elem::F8E5M2)),
        Elem::F32 => ([Op::HGMMA_TF32, Op::HGMMA_TF32_HELD], [0; 2]),
        _ => ([Op::HGMMA, Op::HGMMA_HELD], marking(Elem::BF16)),
    }
}

impl Selector<'_, '_> {
    pub(super) fn declare_accumulator(&mut self, value: Value, node: &Node) {
        let sums = self.fresh(GENERAL, node.immediates[0] as u8);
        self.mark(Inst::new(Op::PIN, sums, [NONE; 3]));
        if self.facts[value].is_needed() {
            (0..sums.width).step_by(4).for_each(|first| self.copy(sums.part(first, 4), ZERO));
        }
        self.facts[value].operand = sums;
    }

    /// The register that `node` reads or writes. If no wait was sure to end its products, one is added where all come by.
    fn register_of(&mut self, node: &Node) -> Operand {
        let sums = self.facts[node.arguments[0]].operand;
        if self.products.flights.iter().any(|it| it.registers == sums && self.depth <= it.depth) {
            self.commit_products();
            self.await_products(0);
        }
        sums.part(node.immediates[0] as u8, 1)
    }

    pub(super) fn read_accumulator(&mut self, node: &Node) -> Operand {
        let register = self.register_of(node);
        self.copied(register, 1)
    }

    pub(super) fn write_accumulator(&mut self, node: &Node) {
        let (register, word) = (self.register_of(node), self.plain(node.arguments[1]));
        self.copy(register, word);
    }

    /// The last product, if the code since then is straight and has only filled the stage or done ordinary work.
    fn last_product(&mut self) -> Option<&mut Inst> {
        let last = self.code.insts_mut().iter_mut().rfind(|it| it.row().has(Traits::PARTS));
        last.filter(|it| it.row().fields.contains(&Field::GroupEnd))
    }

    pub(super) fn start_product(&mut self, value: Value, node: &Node) {
        let (function, [sums, held, _]) = (self.function, node.arguments);
        let is_ready = held == Value::NONE || !self.facts[value].operand.is_none();
        let joins = self.products.is_in_run && is_ready;
        let joins =
            self.last_product().filter(|_| joins).map(|it| it.immediate &= !ENDS_GROUP).is_some();
        if !joins {
            self.gather_factors(value);
            self.gather_warp();
            self.push(Inst::bare(Op::WARPGROUP_ARRIVE));
            self.products.staged = [None; 2];
        }
        let (descriptors, accumulates) = sources(function, node);
        let mut accumulates = self.modified(accumulates);
        if accumulates.is_register() {
            self.push(Inst::new(Op::VOTEU, UNIFORM_FLAG, [accumulates, NONE, NONE]));
            accumulates = UNIFORM_FLAG;
        }
        self.stage_descriptors(
            descriptors.map(|it| (it != Value::NONE).then(|| Descriptor::of(function, it))),
        );

        let Factors { elems, transposed } = Factors::from_bits(node.immediates[0]);
        let [sums, held] = [sums, value].map(|it| self.facts[it].operand);
        let (ops, [first, second]) = rows(elems);
        let shape = columns(2 * u32::from(sums.width), ops[0] == Op::IGMMA);
        let addends = if accumulates == negated(TRUE) { ZERO } else { sums };
        let product =
            Inst::new(ops[usize::from(!held.is_none())], sums, [held, DESCRIPTORS, addends]);
        let flags = u32::from(transposed[0]) | u32::from(transposed[1]) << 1 | ENDS_GROUP;
        self.push(
            product
                .choosing([shape, first, second])
                .with_immediate(flags)
                .with_predicate(accumulates),
        );
        (self.products.is_in_run, self.products.has_spare_group) = (true, true);
        self.launch([sums, held]);
    }

    /// Puts each first factor that the run from `first` on takes from registers in four of its own, if it is known by now.
    fn gather_factors(&mut self, first: Value) {
        let function = self.function;
        let following =
            (0..).map(|it| first.offset(it)).zip(&function.nodes[first.index() as usize..]);
        let run = following
            .filter(|(_, it)| it.is_live() && !it.class().is_pure() && !it.is(Opcode::List));
        let most = if self.is_brief { 1 } else { MOST_IN_FLIGHT };
        for (product, node) in run.take_while(|(_, it)| it.is(Opcode::GroupMma)).take(most) {
            let words = function.list(node.arguments[1]);
            if words.clone().any(|it| it > first && function[it].constant().is_none()) {
                break;
            }
            if self.facts[product].operand.is_none() {
                self.facts[product].operand = self.tuple(words);
            }
        }
    }

    /// Both are worked out before either crosses over, since that takes long.
    fn stage_descriptors(&mut self, descriptors: [Option<Descriptor>; 2]) {
        use Descriptor::{Offset, Whole};
        let words = [0, 1].map(|factor| {
            let descriptor = descriptors[factor]?;
            match (self.products.staged[factor].replace(descriptor), descriptor) {
                (Some(Offset { base: old_base, bits: old }), Offset { base, bits })
                    if base == old_base && (old ^ bits) >> 32 == 0 =>
                {
                    let (low, step) =
                        (DESCRIPTORS.part(2 * factor as u8, 1), bits.wrapping_sub(old) as u32);
                    self.push(Inst::new(Op::UIADD3, low, [low, literal(step), ZERO]));
                    None
                }
                (_, Offset { base, bits }) => {
                    let start = self.sixteenth(base);
                    let low = if bits as u32 == 0 {
                        start
                    } else {
                        self.add(start, literal(bits as u32))
                    };
                    Some([low, literal((bits >> 32) as u32)])
                }
                (_, Whole(whole)) => Some(self.words(whole)),
            }
        });
        for (first, words) in [0, 2].into_iter().zip(words) {
            self.stage(DESCRIPTORS.part(first, 2), words.as_ref().map_or(&[], |it| it), NONE);
        }
    }

    /// Of a shared address, without the block's rank. The sign stays, since a base may lie before its array.
    fn sixteenth(&mut self, address: Value) -> Operand {
        let address = self.plain(address);
        match known(address) {
            Some(address) => literal((address.cast_signed() >> 4).cast_unsigned()),
            None if self.is_clustered => {
                let raised = self.shift_left(address, literal(8));
                self.shift_right(raised, literal(12), S32)
            }
            None => self.shift_right(address, literal(4), S32),
        }
    }

    /// Notes that a product has started on `tuples`. If they cannot be followed, or the effort is plain, it is awaited at once.
    fn launch(&mut self, tuples: [Operand; 2]) {
        let (depth, flights) = (self.depth, &mut self.products.flights);
        let tuples = tuples.into_iter().filter(|it| !it.is_none());
        if self.is_brief || flights.len() + 2 > MOST_IN_FLIGHT {
            self.push(Inst::bare(Op::WARPGROUP_DEPBAR));
            return tuples.for_each(|it| self.keep(it));
        }
        for registers in tuples {
            match flights.iter_mut().find(|it| it.registers == registers) {
                Some(flight) => (flight.commits, flight.depth) = (0, flight.depth.min(depth)),
                None => _ = flights.push(Flight { registers, commits: 0, depth }),
            }
        }
    }

    fn keep(&mut self, registers: Operand) {
        self.mark(Inst::new(Op::PIN, NONE, [registers, NONE, NONE]));
    }

    pub(super) fn commit_products(&mut self) {
        if !core::mem::take(&mut self.products.has_spare_group) || self.last_product().is_none() {
            self.gather_warp();
            self.push(Inst::bare(Op::WARPGROUP_ARRIVE));
            self.push(Inst::bare(Op::HGMMA_IDLE));
        }
        self.products.end_run();
        let sure = self.products.flights.iter_mut().filter(|it| self.depth <= it.depth);
        sure.for_each(|flight| flight.commits += 1);
    }

    pub(super) fn await_products(&mut self, groups_left: u32) {
        self.gather_warp();
        self.push(Inst::bare(Op::WARPGROUP_DEPBAR).with_immediate(groups_left.min(MOST_GROUPS)));
        for index in (0..self.products.flights.len()).rev() {
            let Flight { registers, commits, depth } = self.products.flights[index];
            if self.depth <= depth && commits > groups_left {
                self.products.flights.swap_remove(index);
                self.keep(registers);
            }
        }
    }

    /// A jump to `target` may skip the commits and waits that follow within it.
    pub(super) fn pass_jump(&mut self, target: Value) {
        if target != Value::NONE && !self.products.flights.is_empty() {
            self.products.leave(self.depth_of(target));
        }
    }

    /// Keeps what no wait was sure to end until the kernel does.
    pub(super) fn end_products(&mut self) {
        while let Some(flight) = self.products.flights.pop() {
            self.keep(flight.registers);
        }
    }

    pub(super) fn reallocate(&mut self, node: &Node) {
        let [count, is_more] = node.immediates;
        if !self.reallocates {
            return;
        }
        self.gather_warp();
        if is_more == 0 {
            self.push(Inst::bare(Op::PAUSE));
            return self.push_and_await(Inst::bare(Op::USETMAXREG_SHRINK).with_immediate(count));
        }
        let (again, is_granted) = (self.new_label(), self.fresh(PREDICATE, 1));
        self.push(Inst::labelled(Op::LABEL, again));
        self.push(Inst::bare(Op::PAUSE));
        self.push(Inst::new(Op::USETMAXREG_GROW, UNIFORM_FLAG, [NONE; 3]).with_immediate(count));
        self.push(Inst::new(Op::PLOP3_UNIFORM, is_granted, [UNIFORM_FLAG, NONE, NONE]));
        self.push(Inst::labelled(Op::BRA, again).with_predicate(negated(is_granted)));
    }
}
