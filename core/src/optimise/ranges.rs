//! The range of each word and predicate, and what follows from it.
//!
//! A value gets an interval of unsigned numbers when one is first asked for, from those of its operands.
//! A branch narrows the intervals of its condition and of what that compares, until its region ends. So
//! after `if i ≥ n { return }` both `i < n` and an upper bound on `i` are known, and a loop's test bounds
//! its counter. Nothing is iterated: what comes round a loop starts as any number.

use super::copier::{Copier, NONE};
use crate::ssa::{Access, Emitter, Node, Opcode, Special, Type, Value, Width};
use bytemuck::{Pod, Zeroable};

/// How many operations back a range is worked out from.
const DEEPEST: u32 = 12;

/// From `low` to `high`, both included. A predicate is 0 or 1.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Range {
    pub(super) low: u32,
    pub(super) high: u32,
}

impl Range {
    const ANY: Self = Self::up_to(u32::MAX);
    const EITHER: Self = Self::up_to(1);

    const fn up_to(high: u32) -> Self {
        Self { low: 0, high }
    }

    const fn only(number: u32) -> Self {
        Self { low: number, high: number }
    }

    /// Any number, if the ends may have wrapped.
    fn of(low: u64, high: u64) -> Self {
        u32::try_from(high).map_or(Self::ANY, |high| Self { low: low as u32, high })
    }

    /// The same of a multiple of 2 to the power of `zeros`, which it still is after wrapping.
    fn of_multiple(low: u64, high: u64, zeros: u32) -> Self {
        let wrapped = Self::up_to((u64::MAX << zeros) as u32);
        u32::try_from(high).map_or(wrapped, |high| Self { low: low as u32, high })
    }

    const fn decided(always: bool, never: bool) -> Self {
        Self { low: always as u32, high: !never as u32 }
    }

    const fn ends(self) -> (u64, u64) {
        (self.low as u64, self.high as u64)
    }

    pub(super) const fn is_one_number(self) -> bool {
        self.low == self.high
    }

    /// Whether it means the same signed as unsigned.
    const fn is_small(self) -> bool {
        self.high <= i32::MAX as u32
    }

    /// Every bit that may be set.
    const fn bits(self) -> u32 {
        (u32::MAX as u64 >> self.high.leading_zeros()) as u32
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    range: Range,
    /// It holds until this region ends.
    region: Value,
}

impl Row {
    const UNKNOWN: Self = Self { range: Range::ANY, region: Value(u32::MAX) };
}

/// A row for each node of the copy.
pub(super) struct Ranges<'a> {
    rows: &'a mut [Row],
    /// The rows from this one on hold anything.
    cleared: usize,
    /// The innermost region that the range being worked out relies on.
    basis: Value,
    block_size: [u32; 3],
}

impl<'a> Ranges<'a> {
    pub(super) const fn new(rows: &'a mut [Row], block_size: [u32; 3]) -> Self {
        Self { rows, cleared: 0, basis: NONE, block_size }
    }

    /// The range of the word or predicate `value` here.
    #[inline]
    pub(super) fn of(&mut self, e: &Emitter<'_>, value: Value) -> Range {
        if value.index() as usize >= self.cleared {
            self.clear_past(value);
        }
        self.look_up(e, value, DEEPEST)
    }

    #[inline(never)]
    fn clear_past(&mut self, value: Value) {
        const BATCH: usize = 64;
        let end = self.rows.len().min(value.index() as usize + BATCH);
        self.rows[self.cleared..end].fill(Row::UNKNOWN);
        self.cleared = end;
    }

    #[inline]
    fn look_up(&mut self, e: &Emitter<'_>, value: Value, depth: u32) -> Range {
        let Row { range, region } = self.rows[value.index() as usize];
        if region != Row::UNKNOWN.region && e.is_open(region) {
            self.basis = self.basis.max(region);
            return range;
        }
        self.work_out(e, value, depth)
    }

    #[inline(never)]
    fn work_out(&mut self, e: &Emitter<'_>, value: Value, depth: u32) -> Range {
        let (node, outer_basis) = (e.node(value), core::mem::replace(&mut self.basis, NONE));
        let range = match (node.ty(), depth.checked_sub(1)) {
            _ if node.is(Opcode::Const) => Range::only(node.immediates[0]),
            (Type::Bool, Some(depth)) => self.of_predicate(e, node, depth).unwrap_or(Range::EITHER),
            (Type::Bool, None) => Range::EITHER,
            (Type::I32, Some(depth)) => self.of_word(e, node, depth).unwrap_or(Range::ANY),
            _ => Range::ANY,
        };
        self.rows[value.index() as usize] = Row { range, region: self.basis };
        self.basis = self.basis.max(outer_basis);
        range
    }

    #[inline]
    fn of_word(&mut self, e: &Emitter<'_>, node: &Node, depth: u32) -> Option<Range> {
        use Opcode::*;
        let mut operand = |position: usize| self.look_up(e, node.arguments[position], depth);
        // Most words may be any number, and then so may a sum of them.
        let mut bounded = |position| Some(operand(position)).filter(|it| *it != Range::ANY);
        Some(match node.opcode() {
            Special => match self::Special::from_value(node.immediates[0] as u8)? {
                axis @ (self::Special::ThreadX
                | self::Special::ThreadY
                | self::Special::ThreadZ) => {
                    Range::up_to(self.block_size[usize::from(axis.value())].saturating_sub(1))
                }
                self::Special::Lane => Range::up_to(63),
                _ => return None,
            },
            Load | LoadInvariant => match Access::from_bits(node.immediates[0]).width {
                Width::U8 => Range::up_to(u8::MAX.into()),
                Width::U16 => Range::up_to(u16::MAX.into()),
                Width::Full | Width::S8 | Width::S16 => return None,
            },
            CountOnes | LeadingZeros => Range::up_to(64),
            Select => {
                let (a, b) = (bounded(1)?, bounded(2)?);
                Range { low: a.low.min(b.low), high: a.high.max(b.high) }
            }
            opcode @ (Mul | MulAdd) => {
                let factor = bounded(1)?;
                let addend = if opcode == Mul { Range::only(0) } else { bounded(2)? };
                of_binary(Add, of_binary(Mul, operand(0), factor), addend)
            }
            opcode @ (Add | Sub) => of_binary(opcode, bounded(0)?, bounded(1)?),
            opcode @ (MulHighU | DivU | RemU | MinU | MaxU | And | Or | Xor | Shl | ShrU) => {
                of_binary(opcode, operand(0), operand(1))
            }
            _ => return None,
        })
    }

    #[inline]
    fn of_predicate(&mut self, e: &Emitter<'_>, node: &Node, depth: u32) -> Option<Range> {
        use Opcode::*;
        let (opcode, [x, y, _]) = (node.opcode(), node.arguments);
        if !matches!(opcode, Not | And | Or | Eq | Ne | LtU | LeU) || e.ty(x) == Type::I64 {
            return None;
        }
        if opcode == Not {
            let a = self.look_up(e, x, depth);
            return Some(Range { low: 1 - a.high, high: 1 - a.low });
        }
        // That is most bounds checks, whose index is then not worth a look.
        let b = Some(self.look_up(e, y, depth))
            .filter(|it| *it != Range::ANY || e.node(x).is(Const))?;
        let a = self.look_up(e, x, depth);
        let (is_same, is_apart) = (a.is_one_number() && a == b, a.high < b.low || b.high < a.low);
        Some(match opcode {
            And => Range { low: a.low & b.low, high: a.high & b.high },
            Or => Range { low: a.low | b.low, high: a.high | b.high },
            Eq => Range::decided(is_same, is_apart),
            Ne => Range::decided(is_apart, is_same),
            LtU => Range::decided(a.high < b.low, a.low >= b.high),
            LeU => Range::decided(a.high <= b.low, a.low > b.high),
            _ => return None,
        })
    }

    /// `value`, or a constant if it can only be one number here.
    #[inline]
    pub(super) fn settled(&mut self, e: &mut Emitter<'_>, value: Value) -> Value {
        let Range { low, high } = self.of(e, value);
        if low == high { e.like(value, low.into()) } else { value }
    }

    /// What the pure `node` gives for these arguments, made cheaper where their ranges allow.
    #[inline]
    pub(super) fn compute(
        &mut self,
        c: &mut Copier<'_>,
        node: &Node,
        mut arguments: [Value; 3],
    ) -> Value {
        let e = &mut c.e;
        let cheaper = match e.ty(arguments[0]) {
            Type::Bool => {
                arguments[0] = self.settled(e, arguments[0]);
                if e.ty(arguments[1]) == Type::Bool {
                    arguments[1] = self.settled(e, arguments[1]);
                }
                None
            }
            Type::I32 => self.cheaper_word(e, node.opcode(), arguments),
            Type::I64 => narrowed(e, node.opcode(), arguments),
            _ => None,
        };
        let result = cheaper.unwrap_or_else(|| c.compute(node, arguments));
        if node.ty() == Type::Bool { self.settled(&mut c.e, result) } else { result }
    }

    #[inline]
    fn cheaper_word(
        &mut self,
        e: &mut Emitter<'_>,
        opcode: Opcode,
        [a, b, _]: [Value; 3],
    ) -> Option<Value> {
        use Opcode::*;
        if !matches!(
            opcode,
            MinU | MaxU | RemU | And | DivS | RemS | ShrS | MinS | MaxS | LtS | LeS
        ) {
            return None;
        }
        let (x, y) = (self.of(e, a), self.of(e, b));
        let unsigned = match opcode {
            MinU | MaxU if x.high <= y.low => return Some(if opcode == MinU { a } else { b }),
            MinU | MaxU if y.high <= x.low => return Some(if opcode == MinU { b } else { a }),
            RemU if x.high < y.low => return Some(a),
            And if y.low == y.high && x.bits() & !y.low == 0 => return Some(a),
            DivS => DivU,
            RemS => RemU,
            ShrS => ShrU,
            MinS => MinU,
            MaxS => MaxU,
            LtS => LtU,
            LeS => LeU,
            _ => return None,
        };
        (x.is_small() && y.is_small()).then(|| e.binary(unsigned, a, b))
    }

    /// Notes that `condition` has this `outcome` from here to the end of the open region.
    pub(super) fn learn(&mut self, e: &mut Emitter<'_>, condition: Value, outcome: bool) {
        let node = *e.node(condition);
        self.learn_of_one(e, condition, outcome);
        if node.opcode() == if outcome { Opcode::And } else { Opcode::Or } {
            node.arguments[..2].iter().for_each(|it| self.learn_of_one(e, *it, outcome));
        }
    }

    fn learn_of_one(&mut self, e: &mut Emitter<'_>, condition: Value, outcome: bool) {
        // The opposite of a comparison is another, which later code may spell out.
        let opposite = e.not(condition);
        self.narrow(e, condition, Range::only(outcome.into()));
        self.narrow(e, opposite, Range::only((!outcome).into()));
        let holding = e.node(if outcome { condition } else { opposite });
        let [a, b, _] = holding.arguments;
        if !matches!(holding.opcode(), Opcode::LtU | Opcode::LeU | Opcode::Eq)
            || e.ty(a) != Type::I32
        {
            return;
        }
        let (x, y, gap) =
            (self.of(e, a), self.of(e, b), u32::from(holding.opcode() == Opcode::LtU));
        if holding.opcode() == Opcode::Eq {
            self.narrow(e, a, y);
            self.narrow(e, b, x);
        } else {
            self.narrow(e, a, Range::up_to(y.high.saturating_sub(gap)));
            self.narrow(e, b, Range { low: x.low.saturating_add(gap), high: u32::MAX });
        }
    }

    fn narrow(&mut self, e: &Emitter<'_>, value: Value, to: Range) {
        let present = self.of(e, value);
        let narrowed = Range { low: present.low.max(to.low), high: present.high.min(to.high) };
        // Where nothing is left, no thread gets here.
        if narrowed != present && narrowed.low <= narrowed.high {
            self.rows[value.index() as usize] = Row { range: narrowed, region: e.region };
        }
    }
}

fn of_binary(opcode: Opcode, x: Range, y: Range) -> Range {
    use Opcode::*;
    let (a, b) = (x.ends(), y.ends());
    let (fewest, most) = (b.0.min(31), b.1.min(31));
    match opcode {
        // Both ends wrap alike where a constant is taken away.
        Add if a.0 + b.0 > u32::MAX.into() => {
            Range::of((a.0 + b.0) - (1 << 32), (a.1 + b.1) - (1 << 32))
        }
        Add => Range::of(a.0 + b.0, a.1 + b.1),
        Sub if a.0 >= b.1 => Range::of(a.0 - b.1, a.1 - b.0),
        Mul if y.is_one_number() => {
            Range::of_multiple(a.0 * b.0, a.1 * b.1, y.low.trailing_zeros())
        }
        Mul => Range::of(a.0 * b.0, a.1 * b.1),
        MulHighU => Range::of((a.0 * b.0) >> 32, (a.1 * b.1) >> 32),
        // A division that is never by zero where it matters may be computed elsewhere too.
        DivU if b.0 > 0 => Range::of(a.0 / b.1, a.1 / b.0),
        RemU if b.0 > 0 => Range::of(0, a.1.min(b.1 - 1)),
        MinU => Range::of(a.0.min(b.0), a.1.min(b.1)),
        MaxU => Range::of(a.0.max(b.0), a.1.max(b.1)),
        And => Range::of(0, a.1.min(b.1)),
        Or => Range { low: x.low.max(y.low), high: x.bits() | y.bits() },
        Xor => Range::up_to(x.bits() | y.bits()),
        Shl => Range::of_multiple(a.0 << fewest, a.1 << most, fewest as u32),
        ShrU => Range::of(a.0 >> most, a.1 >> fewest),
        _ => Range::ANY,
    }
}

/// A 64-bit division, product or comparison of what are really words, done on those.
fn narrowed(e: &mut Emitter<'_>, opcode: Opcode, [a, b, c]: [Value; 3]) -> Option<Value> {
    use Opcode::*;
    let is_bare_product =
        |it: Value| e.node(it).is(MulAddWide) && e.bits(e.node(it).arguments[2]) == Some(0);
    if opcode == Add {
        let (product, addend) =
            [(a, b), (b, a)].into_iter().find(|(it, _)| is_bare_product(*it))?;
        let [x, y, _] = e.node(product).arguments;
        return Some(e.ternary(MulAddWide, x, y, addend));
    }
    let unsigned = match opcode {
        DivS | DivU => DivU,
        RemS | RemU => RemU,
        LtS | LtU => LtU,
        LeS | LeU => LeU,
        Eq | Ne | MinU | MaxU | Mul | MulAdd => opcode,
        _ => return None,
    };
    let is_word = |it: Value| {
        e.node(it).opcode() == WidenU || e.bits(it).is_some_and(|bits| bits <= u32::MAX.into())
    };
    if !(is_word(a) && is_word(b)) {
        return None;
    }
    let [a, b] = [a, b].map(|it| e.convert(Narrow, Type::I32, it));
    if let Mul | MulAdd = opcode {
        let addend = if opcode == Mul { e.constant(Type::I64, 0) } else { c };
        return Some(e.ternary(MulAddWide, a, b, addend));
    }
    let result = e.binary(unsigned, a, b);
    Some(if e.ty(result) == Type::Bool { result } else { e.convert(WidenU, Type::I64, result) })
}
