//! Turns the arithmetic of one lane into that of a warp, with a rule for where poison goes.

use super::LANES;
use crate::value::{Word, lanes_of};

/// The operands of one lane, or which of their bits are poison.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub(super) a: u64,
    pub(super) b: u64,
    pub(super) c: u64,
    pub(super) p: bool,
    pub(super) q: bool,
    /// The launch's.
    pub(super) seed: u64,
}

/// The number and the two flags that a lane gives.
pub(super) type Outcome = (u64, [bool; 2]);

/// A [`Lane`] for each lane.
#[derive(Default)]
pub(super) struct Inputs {
    pub(super) columns: [[u64; LANES]; 3],
    pub(super) flags: [u32; 2],
    pub(super) seed: u64,
}

impl Inputs {
    #[inline(always)]
    fn lane(&self, lane: usize) -> Lane {
        let [a, b, c] = &self.columns;
        let flag = |which: usize| self.flags[which] >> lane & 1 == 1;
        Lane { a: a[lane], b: b[lane], c: c[lane], p: flag(0), q: flag(1), seed: self.seed }
    }
}

/// An [`Outcome`] for each lane.
#[derive(Default)]
pub(super) struct Outputs {
    pub(super) column: [u64; LANES],
    pub(super) flags: [u32; 2],
}

pub(super) trait Operation: Send + Sync {
    /// Gives the outcomes of at least `lanes`.
    fn run(&self, lanes: u32, inputs: &Inputs, outputs: &mut Outputs);

    /// Gives the poison in the outcomes of `lanes`, each of which has some in its inputs.
    fn spread(&self, lanes: u32, inputs: &Inputs, poison: &Inputs, outputs: &mut Outputs);
}

struct Lanewise<F, R>(F, R);

impl<F, R> Operation for Lanewise<F, R>
where
    F: Fn(Lane) -> Outcome + Send + Sync,
    R: Fn(Lane, Lane) -> Outcome + Send + Sync,
{
    fn run(&self, lanes: u32, inputs: &Inputs, outputs: &mut Outputs) {
        let mut flags = [0; 2];
        for lane in lanes.trailing_zeros() as usize..LANES - lanes.leading_zeros() as usize {
            let (value, [p, q]) = self.0(inputs.lane(lane));
            outputs.column[lane] = value;
            flags = [flags[0] | u32::from(p) << lane, flags[1] | u32::from(q) << lane];
        }
        outputs.flags = flags;
    }

    fn spread(&self, lanes: u32, inputs: &Inputs, poison: &Inputs, outputs: &mut Outputs) {
        spread(&self.1, lanes, inputs, poison, outputs);
    }
}

fn spread(
    rule: &dyn Fn(Lane, Lane) -> Outcome,
    lanes: u32,
    inputs: &Inputs,
    poison: &Inputs,
    outputs: &mut Outputs,
) {
    for lane in lanes_of(lanes.into()) {
        let (value, flags) = rule(inputs.lane(lane), poison.lane(lane));
        outputs.column[lane] = value;
        (0..2).for_each(|which| outputs.flags[which] |= u32::from(flags[which]) << lane);
    }
}

/// `rule` is given a lane's operands and their poison, and gives the poison of its outcome.
pub(super) fn with_rule(
    function: impl Fn(Lane) -> Outcome + Send + Sync + 'static,
    rule: impl Fn(Lane, Lane) -> Outcome + Send + Sync + 'static,
) -> Box<dyn Operation> {
    Box::new(Lanewise(function, rule))
}

/// A number, all of which any poison spoils.
pub(super) fn number(function: impl Fn(Lane) -> u64 + Send + Sync + 'static) -> Box<dyn Operation> {
    with_rule(move |it| (function(it), [false; 2]), everywhere)
}

/// A flag and its inverse, which any poison spoils.
pub(super) fn test(function: impl Fn(Lane) -> bool + Send + Sync + 'static) -> Box<dyn Operation> {
    let both = move |it| {
        let holds = function(it);
        (0, [holds, !holds])
    };
    with_rule(both, everywhere)
}

/// A function that only moves, copies or clears bits of `a` and `c`, as `b` and `p` direct it.
pub(super) fn moving(
    function: impl Fn(Lane) -> u64 + Copy + Send + Sync + 'static,
) -> Box<dyn Operation> {
    let rule = move |it: Lane, poison: Lane| {
        let is_directed = poison.b == 0 && !poison.p;
        let moved = function(Lane { a: poison.a, c: poison.c, ..it });
        (if is_directed { moved } else { u64::MAX }, [false; 2])
    };
    with_rule(move |it| (function(it), [false; 2]), rule)
}

/// A number and a flag from each half of the operands.
pub(super) fn halves(
    function: impl Fn(Lane) -> (u64, bool) + Send + Sync + 'static,
) -> Box<dyn Operation> {
    fn each(it: Lane, function: &dyn Fn(Lane) -> (u64, bool)) -> Outcome {
        let [low, high] = [0, 16].map(|shift| {
            let [a, b, c] = [it.a, it.b, it.c].map(|whole| whole >> shift & 0xffff);
            function(Lane { a, b, c, ..it })
        });
        (low.0 & 0xffff | (high.0 & 0xffff) << 16, [low.1, high.1])
    }
    let spoiled = |it: Lane| if it.a | it.b | it.c != 0 || it.p { (!0, true) } else { (0, false) };
    with_rule(move |it| each(it, &function), move |_, poison| each(poison, &spoiled))
}

/// The rule that poison anywhere spoils everything.
pub(super) fn everywhere(_: Lane, _: Lane) -> Outcome {
    (u64::MAX, [true; 2])
}

/// The poison of a sum whose terms have this: its lowest bit, and all above.
pub(super) fn upward(poison: u64) -> u64 {
    poison | poison.wrapping_neg()
}

/// The poison of a product. The known zeros at the bottom of one factor raise that of the other.
pub(super) fn of_product(a: Word, b: Word) -> u64 {
    let raised =
        |it: Word, by: Word| it.undefined.unbounded_shl((by.bits | by.undefined).trailing_zeros());
    upward(raised(a, b) | raised(b, a))
}
