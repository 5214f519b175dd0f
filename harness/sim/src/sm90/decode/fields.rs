//! Reads the fields of an instruction, and remembers which bits and registers that took.

use crate::float::{Format, Rounding};
use crate::sm90::inst::{Action, Compute, File, Port, Predicate, Register, Source, Touch, Tuple};
use crate::sm90::lanewise::Operation;
use crate::value::{ones, signed};

/// What an arithmetic operand holds, which decides its registers and its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// This many words, with no modifiers.
    Bits(u8),
    /// This many words, whose bits may be inverted.
    Integer(u8),
    Float(Format),
    /// Two halves, either of which may stand for both.
    Halves,
}

pub(super) const WORD: Kind = Kind::Bits(1);
pub(super) const F32: Kind = Kind::Float(Format::F32);

/// Where an operand and its modifiers lie.
#[derive(Clone, Copy)]
struct Layout {
    register: u32,
    absolute: u32,
    negate: u32,
    halves: u32,
}

const FIRST: Layout = Layout { register: 24, absolute: 73, negate: 72, halves: 74 };
/// It may also hold an immediate or a uniform register.
const SECOND: Layout = Layout { register: 32, absolute: 62, negate: 63, halves: 60 };
const THIRD: Layout = Layout { register: 64, absolute: 74, negate: 75, halves: 81 };

/// Set in instructions that name a uniform register.
pub(super) const HAS_UNIFORM: u32 = 91;

pub(super) struct Fields {
    bits: u128,
    /// The bits that have been given a meaning.
    seen: u128,
    /// The instruction's place in the code.
    pub(super) index: usize,
    /// Whether its registers and predicates are the uniform ones.
    pub(super) is_uniform: bool,
    pub(super) touches: Vec<Touch>,
    problem: Option<String>,
}

impl Fields {
    pub(super) fn new(bits: u128, index: usize, is_uniform: bool) -> Self {
        Self { bits, seen: 0xfff, index, is_uniform, touches: Vec::with_capacity(8), problem: None }
    }

    /// Fails unless all that was read made sense, and all else is zero.
    pub(super) fn finish(self) -> Result<Vec<Touch>, String> {
        match (self.problem, self.bits & !self.seen) {
            (Some(problem), _) => Err(problem),
            (None, 0) => Ok(self.touches),
            (None, rest) => {
                Err(format!("sets bit {}, which is not simulated", rest.trailing_zeros()))
            }
        }
    }

    #[cold]
    pub(super) fn refuse(&mut self, problem: impl Into<String>) {
        self.problem.get_or_insert(problem.into());
    }

    /// The highest bits of the opcode, which tell the kinds of its operands.
    pub(super) fn form(&self) -> u32 {
        self.bits as u32 >> 9 & 7
    }

    pub(super) fn take(&mut self, first: u32, width: u32) -> u32 {
        self.take_long(first, width) as u32
    }

    pub(super) fn take_signed(&mut self, first: u32, width: u32) -> i64 {
        signed(self.take_long(first, width), width)
    }

    fn take_long(&mut self, first: u32, width: u32) -> u64 {
        self.seen |= u128::from(ones(width)) << first;
        (self.bits >> first) as u64 & ones(width)
    }

    pub(super) fn flag(&mut self, bit: u32) -> bool {
        self.take(bit, 1) == 1
    }

    /// The meaning that `choices` gives to a field's value.
    pub(super) fn choose<T: Copy>(&mut self, first: u32, width: u32, choices: &[(u32, T)]) -> T {
        let value = self.take(first, width);
        let choice = choices.iter().find(|it| it.0 == value).unwrap_or_else(|| {
            let last = first + width - 1;
            self.refuse(format!(
                "has {value:#x} in bits {first} to {last}, which is not simulated"
            ));
            &choices[0]
        });
        choice.1
    }

    pub(super) fn expect(&mut self, first: u32, width: u32, value: u32) {
        self.choose(first, width, &[(value, ())]);
    }

    pub(super) fn rounding(&mut self, first: u32) -> Rounding {
        [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::Zero]
            [self.take(first, 2) as usize]
    }

    pub(super) fn touch(&mut self, register: Register, port: Port, is_high: bool) {
        self.touches.push(Touch { register, port, is_high });
    }

    /// `count` registers of `file`, the first of which is named at `first`.
    pub(super) fn tuple_in(&mut self, file: File, first: u32, count: u8, port: Port) -> Tuple {
        self.aligned(file, first, [count; 2], port)
    }

    /// The same where the first is a multiple of `alignment`.
    pub(super) fn aligned(
        &mut self,
        file: File,
        first: u32,
        [count, alignment]: [u8; 2],
        port: Port,
    ) -> Tuple {
        let width = if file == File::Uniform { 6 } else { 8 };
        let (number, zero) = (self.take(first, width) as u16, ones(width) as u16);
        if number == zero {
            return Tuple::default();
        }
        let first = file.first() + number;
        if !number.is_multiple_of(alignment.into()) || number + u16::from(count) > zero {
            self.refuse(format!("cannot have {count} registers start at {}", Register(first)));
            return Tuple::default();
        }
        (0..count.into()).for_each(|word| self.touch(Register(first + word), port, word > 0));
        Tuple { first, count }
    }

    /// Registers of the instruction's own file.
    pub(super) fn tuple(&mut self, first: u32, count: u8, port: Port) -> Tuple {
        self.tuple_in(
            if self.is_uniform { File::Uniform } else { File::Vector },
            first,
            count,
            port,
        )
    }

    pub(super) fn result(&mut self, count: u8) -> Tuple {
        self.tuple(16, count, Port::Result)
    }

    /// A predicate, followed by its negation unless it is a result.
    pub(super) fn predicate_in(&mut self, is_uniform: bool, first: u32, port: Port) -> Predicate {
        let number = self.take(first, 3) as u8;
        let index = if is_uniform && number != 7 { number + 8 } else { number };
        let predicate =
            Predicate { index, is_negated: port != Port::Result && self.flag(first + 3) };
        if let Some(register) = predicate.register() {
            self.touch(register, port, false);
        }
        predicate
    }

    pub(super) fn predicate(&mut self, first: u32) -> Predicate {
        self.predicate_in(self.is_uniform, first, Port::Flag)
    }

    pub(super) fn predicate_result(&mut self, first: u32) -> Predicate {
        self.predicate_in(self.is_uniform, first, Port::Result)
    }

    /// A predicate operand that counts only if `is_used`, and else must be `!PT`.
    pub(super) fn carry(&mut self, first: u32, is_used: bool) -> Predicate {
        if is_used {
            return self.predicate(first);
        }
        self.expect(first, 4, 15);
        Predicate::FALSE
    }

    pub(super) fn a(&mut self, kind: Kind) -> Source {
        self.register(FIRST, kind, Port::A)
    }

    /// B trades places with a C that is not a register.
    pub(super) fn b(&mut self, kind: Kind) -> Source {
        if matches!(self.form(), 2 | 7) {
            return self.register(THIRD, kind, Port::B);
        }
        self.second(kind, Port::B)
    }

    pub(super) fn c(&mut self, kind: Kind) -> Source {
        if matches!(self.form(), 2 | 7) {
            return self.second(kind, Port::C);
        }
        self.register(THIRD, kind, Port::C)
    }

    /// Whether the operand at this port, which has been read as an integer, is inverted.
    pub(super) fn is_inverted(&self, port: Port) -> bool {
        let layout = match (port, self.form()) {
            (Port::A, _) => FIRST,
            (Port::B, 4) | (Port::C, 2) => return false,
            (Port::B, 2 | 7) | (Port::C, 1 | 4 | 6) => THIRD,
            _ => SECOND,
        };
        self.bits >> layout.negate & 1 == 1
    }

    /// The operand in bits 32 to 63.
    pub(super) fn second(&mut self, kind: Kind, port: Port) -> Source {
        match (self.form(), kind) {
            (2 | 4, Kind::Float(Format::F64)) => Source::immediate(self.take_long(32, 32) << 32),
            (2 | 4, Kind::Bits(2) | Kind::Integer(2)) => {
                self.refuse("has an immediate for a 64-bit integer, which is not simulated");
                Source::ZERO
            }
            (2 | 4, _) => Source::immediate(self.take_long(32, 32)),
            (6 | 7, _) => {
                self.expect(HAS_UNIFORM, 1, 1);
                let tuple = self.tuple_in(File::Uniform, SECOND.register, kind.words(), port);
                self.modified(tuple, SECOND, kind)
            }
            _ => self.register(SECOND, kind, port),
        }
    }

    fn register(&mut self, layout: Layout, kind: Kind, port: Port) -> Source {
        let tuple = self.tuple(layout.register, kind.words(), port);
        self.modified(tuple, layout, kind)
    }

    /// The shifts of a source's low and high half, of which either may stand for both.
    pub(super) fn selected_half(&mut self, first: u32) -> (u8, Option<u8>) {
        self.choose(first, 2, &[(0, (0, None)), (2, (0, Some(0))), (3, (16, Some(16)))])
    }

    fn modified(&mut self, tuple: Tuple, mut layout: Layout, kind: Kind) -> Source {
        let mut source = Source::of(tuple);
        let signs = match kind {
            Kind::Bits(_) => return source,
            Kind::Integer(words) => {
                source.flip =
                    if self.flag(layout.negate) { ones(32 * u32::from(words)) } else { 0 };
                return source;
            }
            Kind::Float(format) => {
                source.keep = ones(format.width);
                format.sign()
            }
            Kind::Halves => {
                (source.shift, source.high_shift) = self.selected_half(layout.halves);
                if layout.register == THIRD.register {
                    (layout.absolute, layout.negate) = (83, 84);
                }
                0x8000_8000
            }
        };
        source.keep &= if self.flag(layout.absolute) { !signs } else { u64::MAX };
        source.flip = if self.flag(layout.negate) { signs } else { 0 };
        source
    }

    /// Arithmetic with a result of this many words, and no predicates.
    pub(super) fn compute(
        &mut self,
        words: u8,
        sources: [Source; 3],
        operation: Box<dyn Operation>,
    ) -> Compute {
        Compute {
            operation,
            sources,
            flags: [Predicate::TRUE; 2],
            result: if words == 0 { Tuple::default() } else { self.result(words) },
            flag_results: [Predicate::TRUE; 2],
            join: None,
        }
    }

    /// A comparison, whose flags are joined with a predicate by the function named at `join`.
    pub(super) fn comparison(
        &mut self,
        [a, b]: [Source; 2],
        join: u32,
        operation: Box<dyn Operation>,
    ) -> Compute {
        let table = self.choose(join, 2, &[(0, 0xc0), (1, 0xfc), (2, 0x3c)]);
        Compute {
            flag_results: [81, 84].map(|first| self.predicate_result(first)),
            join: Some((table, self.predicate(87))),
            ..self.compute(0, [a, b, Source::ZERO], operation)
        }
    }
}

impl Kind {
    pub(super) fn words(self) -> u8 {
        match self {
            Self::Bits(words) | Self::Integer(words) => words,
            Self::Float(format) => format.width.div_ceil(32) as u8,
            Self::Halves => 1,
        }
    }
}

impl From<Compute> for Action {
    fn from(compute: Compute) -> Self {
        Self::Compute(compute)
    }
}

/// Whether a comparison holds. `cases` counts less as 1, equal 2, greater 4 and unordered 8.
#[inline]
pub(super) fn holds<T: PartialOrd>(cases: u32, a: T, b: T) -> bool {
    let case = u32::from(a < b) | u32::from(a == b) << 1 | u32::from(a > b) << 2;
    cases & if case == 0 { 8 } else { case } != 0
}
