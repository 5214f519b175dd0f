//! The range of each word and predicate, and what follows from it.
//!
//! A value gets an interval of unsigned numbers when it is made, from those of its operands. A branch
//! narrows the intervals of its condition and of what that compares, until its region ends. So after
//! `if i ≥ n { return }` both `i < n` and an upper bound on `i` are known, and a loop's test bounds its
//! counter. Nothing is iterated: what comes round a loop starts as any number.

use super::copier::{Copier, NONE};
use crate::ssa::{Access, Emitter, Node, Opcode, Special, Type, Value, Width};
use bytemuck::{Pod, Zeroable};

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

    const fn decided(always: bool, never: bool) -> Self {
        Self { low: always as u32, high: !never as u32 }
    }

    const fn ends(self) -> (u64, u64) {
        (self.low as u64, self.high as u64)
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
    /// Wherever the value can be used.
    always: Range,
    /// From the last branch that said something of it, until `region` ends.
    narrowed: Range,
    region: Value,
}

/// A row for each node of the copy.
pub(super) struct Ranges<'a> {
    rows: &'a mut [Row],
    /// The nodes before this one have theirs.
    next: Value,
    block_size: [u32; 3],
}

impl<'a> Ranges<'a> {
    pub(super) const fn new(rows: &'a mut [Row], block_size: [u32; 3]) -> Self {
        Self { rows, next: NONE, block_size }
    }

    /// The range of `value` here.
    #[inline]
    pub(super) fn of(&mut self, e: &Emitter<'_>, value: Value) -> Range {
        if value >= self.next {
            self.catch_up(e);
        }
        self.present(e, value)
    }

    #[inline]
    fn present(&self, e: &Emitter<'_>, value: Value) -> Range {
        let row = &self.rows[value.index() as usize];
        if e.is_open(row.region) { row.narrowed } else { row.always }
    }

    /// No branch has been learnt from since these nodes were made, and one that has ended since only
    /// leaves their operands' ranges wider.
    fn catch_up(&mut self, e: &Emitter<'_>) {
        while self.next < e.next_value() {
            let node = e.node(self.next);
            let range = match node.ty() {
                Type::I32 => self.of_word(e, node),
                Type::Bool => self.of_predicate(e, node),
                _ => Range::ANY,
            };
            self.rows[self.next.index() as usize] =
                Row { always: range, narrowed: range, region: NONE };
            self.next = self.next.offset(1);
        }
    }

    fn of_word(&self, e: &Emitter<'_>, node: &Node) -> Range {
        use Opcode::*;
        let operand = |position: usize| self.present(e, node.arguments[position]);
        match node.opcode() {
            Const => Range::only(node.immediates[0]),
            Special => match self::Special::from_value(node.immediates[0] as u8) {
                Some(
                    axis @ (self::Special::ThreadX
                    | self::Special::ThreadY
                    | self::Special::ThreadZ),
                ) => Range::up_to(self.block_size[usize::from(axis.value())].saturating_sub(1)),
                Some(self::Special::Lane) => Range::up_to(63),
                _ => Range::ANY,
            },
            Load | LoadInvariant => match Access::from_bits(node.immediates[0]).width {
                Width::U8 => Range::up_to(u8::MAX.into()),
                Width::U16 => Range::up_to(u16::MAX.into()),
                Width::Full | Width::S8 | Width::S16 => Range::ANY,
            },
            CountOnes | LeadingZeros => Range::up_to(64),
            Select => Range {
                low: operand(1).low.min(operand(2).low),
                high: operand(1).high.max(operand(2).high),
            },
            MulAdd => {
                let [a, b, c] = [0, 1, 2].map(|position| operand(position).ends());
                Range::of(a.0 * b.0 + c.0, a.1 * b.1 + c.1)
            }
            Add | Sub | Mul | MulHighU | DivU | RemU | MinU | MaxU | And | Or | Xor | Shl
            | ShrU => of_binary(node.opcode(), operand(0), operand(1)),
            _ => Range::ANY,
        }
    }

    fn of_predicate(&self, e: &Emitter<'_>, node: &Node) -> Range {
        use Opcode::*;
        let opcode = node.opcode();
        if opcode == Const {
            return Range::only(node.immediates[0]);
        }
        if !matches!(opcode, Not | And | Or | Eq | Ne | LtU | LeU)
            || e.ty(node.arguments[0]) == Type::I64
        {
            return Range::EITHER;
        }
        let [a, b] = [0, 1].map(|position| self.present(e, node.arguments[position]));
        let (is_same, is_apart) = (a.low == a.high && a == b, a.high < b.low || b.high < a.low);
        match opcode {
            Not => Range { low: 1 - a.high, high: 1 - a.low },
            And => Range { low: a.low & b.low, high: a.high & b.high },
            Or => Range { low: a.low | b.low, high: a.high | b.high },
            Eq => Range::decided(is_same, is_apart),
            Ne => Range::decided(is_apart, is_same),
            LtU => Range::decided(a.high < b.low, a.low >= b.high),
            _ => Range::decided(a.high <= b.low, a.low > b.high),
        }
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
        self.catch_up(e);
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
            (self.present(e, a), self.present(e, b), u32::from(holding.opcode() == Opcode::LtU));
        if holding.opcode() == Opcode::Eq {
            self.narrow(e, a, y);
            self.narrow(e, b, x);
        } else {
            self.narrow(e, a, Range::up_to(y.high.saturating_sub(gap)));
            self.narrow(e, b, Range { low: x.low.saturating_add(gap), high: u32::MAX });
        }
    }

    fn narrow(&mut self, e: &Emitter<'_>, value: Value, to: Range) {
        let present = self.present(e, value);
        let narrowed = Range { low: present.low.max(to.low), high: present.high.min(to.high) };
        // Where nothing is left, no thread gets here.
        if narrowed != present && narrowed.low <= narrowed.high {
            let row = &mut self.rows[value.index() as usize];
            (row.narrowed, row.region) = (narrowed, e.region);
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
        Shl => Range::of(a.0 << fewest, a.1 << most),
        ShrU => Range::of(a.0 >> most, a.1 >> fewest),
        _ => Range::ANY,
    }
}

/// A 64-bit division or comparison of what are really words, done in 32 bits.
fn narrowed(e: &mut Emitter<'_>, opcode: Opcode, [a, b, _]: [Value; 3]) -> Option<Value> {
    use Opcode::*;
    let unsigned = match opcode {
        DivS | DivU => DivU,
        RemS | RemU => RemU,
        LtS | LtU => LtU,
        LeS | LeU => LeU,
        Eq | Ne | MinU | MaxU => opcode,
        _ => return None,
    };
    let is_word = |it: Value| {
        e.node(it).opcode() == WidenU || e.bits(it).is_some_and(|bits| bits <= u32::MAX.into())
    };
    if !(is_word(a) && is_word(b)) {
        return None;
    }
    let [a, b] = [a, b].map(|it| e.convert(Narrow, Type::I32, it));
    let result = e.binary(unsigned, a, b);
    Some(if e.ty(result) == Type::Bool { result } else { e.convert(WidenU, Type::I64, result) })
}
