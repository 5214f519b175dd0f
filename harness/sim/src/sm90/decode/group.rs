//! What the warps of a group do together: products, and the reallocation of registers.

use super::asynchronous::unguarded;
use super::fields::{Fields, HAS_UNIFORM};
use crate::float::Format;
use crate::sm90::elements::{Arithmetic, Element};
use crate::sm90::hopper::{Factor, GroupProduct, Hopper, SharedFactor};
use crate::sm90::inst::{Action, File, Port, Predicate, Register, Tuple};

/// No reallocation leaves a thread fewer.
const LEAST_REGISTERS: u32 = 24;
/// ptxas gives no product a register below this.
const FIRST_FOR_PRODUCTS: u16 = 16;

pub(super) fn fence_or_wait(f: &mut Fields) -> Action {
    if !f.flag(80) {
        return unguarded(f, Hopper::Announce);
    }
    f.expect(47, 1, 1);
    let left = f.take(72, 3) as u8;
    unguarded(f, Hopper::AwaitProducts { left })
}

fn float_columns(f: &mut Fields) -> u32 {
    8 * (f.take(53, 5) + 1)
}

pub(super) fn product_of_floats(f: &mut Fields) -> Action {
    let sums = if f.flag(75) { Format::F32 } else { Format::F16 };
    let halves = [Format::F16, Format::BF16].map(Element::Float);
    let choices = [(0, halves[0]), (1, halves[1]), (2, Element::Tf32)];
    let element = f.choose(76, 2, &choices[..if sums == Format::F32 { 3 } else { 1 }]);
    f.expect(58, 1, u32::from(element == Element::Tf32));
    let columns = float_columns(f);
    product(f, columns, Arithmetic { factors: [element; 2], sums: Some(sums) })
}

pub(super) fn product_of_fp8(f: &mut Fields) -> Action {
    f.expect(75, 1, 1);
    let factors = [76, 77].map(|bit| if f.flag(bit) { Element::E5M2 } else { Element::E4M3 });
    let columns = float_columns(f);
    product(f, columns, Arithmetic { factors, sums: Some(Format::F32) })
}

pub(super) fn product_of_integers(f: &mut Fields) -> Action {
    let widths = [8, 16, 24].into_iter().chain((32..=256).step_by(16));
    let columns = f.choose(53, 6, &Vec::from_iter((0..).step_by(3).zip(widths)));
    let factors = [76, 82].map(|bit| Element::Byte { is_signed: f.flag(bit) });
    product(f, columns, Arithmetic { factors, sums: None })
}

fn product(f: &mut Fields, columns: u32, arithmetic: Arithmetic) -> Action {
    f.expect(HAS_UNIFORM, 1, 1);
    let count = (columns * arithmetic.sum_width() / 64) as u8;
    let (sums, keeps_sums) = (registers(f, 16, count, Port::Result), condition(f));
    let start = registers(f, 64, count, Port::C);
    if start != sums && (start.count, keeps_sums) != (0, Predicate::FALSE) {
        f.refuse("adds to other registers than it writes");
    }
    let can_transpose = matches!(arithmetic.factors[0], Element::Float(_));
    let (a, b) = if f.form() == 6 {
        (Factor::Registers(registers(f, 24, 4, Port::A)), shared(f, 32, 1, can_transpose))
    } else {
        (Factor::Shared(shared(f, 24, 0, can_transpose)), shared(f, 24, 1, can_transpose))
    };
    let commits = f.choose(84, 3, &[(7, false), (0, true)]);
    let product = GroupProduct { sums, keeps_sums, columns, a, b, arithmetic, commits };
    unguarded(f, Hopper::Product(product))
}

fn registers(f: &mut Fields, first: u32, count: u8, port: Port) -> Tuple {
    let tuple = f.aligned(File::Vector, first, [count, 4], port);
    if tuple.count > 0 && Register(tuple.first).number() < FIRST_FOR_PRODUCTS {
        f.refuse(format!("has registers below R{FIRST_FOR_PRODUCTS}, where ptxas never puts them"));
    }
    tuple
}

/// Its number is inverted.
fn condition(f: &mut Fields) -> Predicate {
    let number = f.take(87, 3) as u8 ^ 7;
    let index = if number == 7 { number } else { number + 8 };
    let predicate = Predicate { index, is_negated: f.flag(90) };
    predicate.register().into_iter().for_each(|register| f.touch(register, Port::Flag, false));
    predicate
}

/// The two descriptors lie in four uniform registers, even where only the second counts.
fn shared(f: &mut Fields, first: u32, factor: u16, can_transpose: bool) -> SharedFactor {
    let mut descriptor = Tuple::default();
    match f.take(first, 6) as u16 {
        63 => {}
        number @ ..60 if number.is_multiple_of(4) => {
            descriptor = Tuple { first: File::Uniform.first() + number + 2 * factor, count: 2 };
            (0..2).for_each(|word| f.touch(Register(descriptor.first + word), Port::B, word > 0));
        }
        number => f.refuse(format!("cannot have its descriptors start at UR{number}")),
    }
    SharedFactor { descriptor, is_transposed: can_transpose && f.flag(61 + u32::from(factor)) }
}

pub(super) fn reallocate(f: &mut Fields) -> Action {
    let registers = f.take(32, 9);
    if !(LEAST_REGISTERS..=256).contains(&registers) || !registers.is_multiple_of(8) {
        f.refuse(format!("cannot give a thread {registers} registers"));
    }
    let instruction = if f.choose(72, 3, &[(5, false), (6, true)]) {
        Hopper::Grow { registers, succeeds: f.predicate_result(81) }
    } else {
        f.expect(81, 3, 7);
        Hopper::Shrink { registers }
    };
    unguarded(f, instruction)
}
