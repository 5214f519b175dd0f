//! Instructions that look beyond their own lane.

use super::fields::{Fields, WORD};
use crate::float::Format;
use crate::sm90::elements::{Arithmetic, Element};
use crate::sm90::inst::{
    Action, Exchange, File, Port, Predicate, Product, Shuffle, Source, Special,
};

pub(super) fn special(f: &mut Fields) -> Action {
    const OF_BLOCKS: usize = 5;
    const ALL: [(u32, Special); 14] = [
        (0x25, Special::Block(0)),
        (0x26, Special::Block(1)),
        (0x27, Special::Block(2)),
        (0x88, Special::RankInCluster),
        (0x53, Special::Time),
        (0x00, Special::Lane),
        (0x21, Special::Thread(0)),
        (0x22, Special::Thread(1)),
        (0x23, Special::Thread(2)),
        (0x38, Special::Lanes(2)),
        (0x39, Special::Lanes(1)),
        (0x3a, Special::Lanes(3)),
        (0x3b, Special::Lanes(4)),
        (0x3c, Special::Lanes(6)),
    ];
    let choices = if f.is_uniform { &ALL[..OF_BLOCKS] } else { &ALL };
    Action::Special { result: f.result(1), which: f.choose(72, 8, choices) }
}

pub(super) fn shuffle(f: &mut Fields) -> Action {
    let (lane_is_immediate, bounds_are) = (f.form() & 4 != 0, f.form() & 2 != 0);
    let mut operand = |is_immediate, (first, width), register, port| {
        if is_immediate {
            return Source::immediate(f.take(first, width).into());
        }
        Source::of(f.tuple(register, 1, port))
    };
    let lane = operand(lane_is_immediate, (53, 5), 32, Port::B);
    let bounds = operand(bounds_are, (40, 13), 64, Port::C);
    let modes = [Shuffle::Index, Shuffle::Up, Shuffle::Down, Shuffle::Butterfly];
    Action::Exchange(Exchange::Shuffle {
        result: f.result(1),
        is_inside: f.predicate_result(81),
        mode: modes[f.take(58, 2) as usize],
        sources: [f.a(WORD), Source { keep: 31, ..lane }, Source { keep: 0x1f1f, ..bounds }],
    })
}

pub(super) fn vote(f: &mut Fields, is_uniform: bool) -> Action {
    type Verdict = fn(u32, u32) -> bool;
    const VERDICTS: [(u32, Verdict); 3] = [
        (0, |ayes, all| ayes == all),
        (1, |ayes, _| ayes != 0),
        (2, |ayes, all| ayes == all || ayes == 0),
    ];
    let file = if is_uniform { File::Uniform } else { File::Vector };
    Action::Exchange(Exchange::Vote {
        ballot: f.tuple_in(file, 16, 1, Port::Result),
        result: f.predicate_in(is_uniform, 81, Port::Result),
        source: f.predicate(87),
        verdict: f.choose(72, 2, &VERDICTS),
    })
}

pub(super) fn matching(f: &mut Fields) -> Action {
    f.expect(79, 1, 1);
    f.expect(81, 3, 7);
    let words = if f.flag(73) { 2 } else { 1 };
    Action::Exchange(Exchange::Match { result: f.result(1), source: f.tuple(24, words, Port::A) })
}

pub(super) fn reduce(f: &mut Fields) -> Action {
    type Combine = fn(u32, u32) -> u32;
    const UNSIGNED: [(u32, Combine); 6] = [
        (0, |a, b| a & b),
        (1, |a, b| a | b),
        (2, |a, b| a ^ b),
        (3, u32::wrapping_add),
        (4, u32::min),
        (5, u32::max),
    ];
    const SIGNED: [(u32, Combine); 3] = [
        (3, u32::wrapping_add),
        (4, |a, b| (a as i32).min(b as i32) as u32),
        (5, |a, b| (a as i32).max(b as i32) as u32),
    ];
    let choices = if f.flag(73) { &SIGNED[..] } else { &UNSIGNED };
    Action::Exchange(Exchange::Reduce {
        result: f.tuple_in(File::Uniform, 16, 1, Port::Result),
        source: f.tuple(24, 1, Port::A),
        combine: f.choose(78, 3, choices),
    })
}

pub(super) fn to_uniform(f: &mut Fields) -> Action {
    let has_differed = if f.flag(84) { f.predicate_result(81) } else { Predicate::FALSE };
    Action::Exchange(Exchange::ToUniform {
        has_differed,
        result: f.tuple_in(File::Uniform, 16, 1, Port::Result),
        differs: f.predicate_result(81),
        source: f.tuple(24, 1, Port::A),
    })
}

pub(super) fn elect(f: &mut Fields) -> Action {
    f.expect(16, 6, 63);
    f.expect(87, 4, 7);
    Action::Exchange(Exchange::Elect { result: f.predicate_result(81) })
}

pub(super) fn transpose(f: &mut Fields) -> Action {
    Action::Exchange(Exchange::Transpose { result: f.result(1), source: f.tuple(24, 1, Port::A) })
}

pub(super) fn product_of_floats(f: &mut Fields) -> Action {
    let sums = if f.flag(76) { Format::F32 } else { Format::F16 };
    let [half, brain] = [Format::F16, Format::BF16].map(Element::Float);
    let choices = [(0, half), (1, brain), (2, Element::Tf32)];
    let element = f.choose(82, 2, &choices[..if sums == Format::F32 { 3 } else { 1 }]);
    // The depth, which must be 32 bytes.
    f.expect(75, 1, u32::from(element != Element::Tf32));
    product(f, Arithmetic { factors: [element; 2], sums: Some(sums) })
}

pub(super) fn product_of_integers(f: &mut Fields) -> Action {
    [74, 75, 86].into_iter().for_each(|bit| f.expect(bit, 1, 1));
    let factors = [76, 78].map(|bit| Element::Byte { is_signed: f.flag(bit) });
    product(f, Arithmetic { factors, sums: None })
}

fn product(f: &mut Fields, arithmetic: Arithmetic) -> Action {
    let words = arithmetic.sum_width() as u8 / 8;
    let sources = [f.tuple(24, 4, Port::A), f.tuple(32, 2, Port::B), f.tuple(64, words, Port::C)];
    Action::Exchange(Exchange::Product(Product { result: f.result(words), sources, arithmetic }))
}
