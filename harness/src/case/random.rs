//! Random elements. Each follows from a seed and its own index, so any part can be made alone.

use half::{bf16, f16};
use scopegen::ir::{Constant, Elem, Literal};

/// Elements that are spread evenly from one number to another, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Random {
    low: Constant,
    high: Constant,
    count: u64,
    seed: u64,
    /// Whether the run's seed changes it.
    follows_run: bool,
}

/// What decides a buffer's random elements.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Seed<'a> {
    /// This number alone.
    Fixed(u64),
    /// This name, and the run's seed.
    OfBuffer(&'a str),
}

impl Random {
    /// From −1 to 1 for a float, and otherwise every value of the type.
    pub(crate) fn usual_range(elem: Elem) -> [Constant; 2] {
        match elem {
            Elem::Bool => [0, 1].map(|bits| Constant::from_bits(elem, bits)),
            _ if !elem.is_integer() => [-1.0, 1.0].map(|it| Constant::converted(elem, it)),
            _ => {
                let least = if elem.is_signed() { -(1_i128 << (elem.bits() - 1)) } else { 0 };
                [least, least + (1 << elem.bits()) - 1].map(|it| Constant::converted(elem, it))
            }
        }
    }

    /// `None` unless the range rises, and is finite.
    pub(crate) fn new([low, high]: [Constant; 2], count: u64, seed: Seed<'_>) -> Option<Self> {
        let rises = match (low.to_literal(), high.to_literal()) {
            (Literal::Float(low), Literal::Float(high)) => low <= high && (high - low).is_finite(),
            _ => whole(low) <= whole(high),
        };
        let (seed, follows_run) = match seed {
            Seed::Fixed(seed) => (seed, false),
            Seed::OfBuffer(name) => (name.bytes().fold(0, |seed, it| bits(seed, it.into())), true),
        };
        rises.then_some(Self { low, high, count, seed, follows_run })
    }

    pub(super) fn size(&self) -> u64 {
        self.count.saturating_mul(self.low.elem().size().into())
    }

    pub(super) fn follow(&mut self, run: u64) {
        if self.follows_run {
            self.seed ^= bits(run, 0) ^ bits(0, 0);
        }
    }

    /// Fills `window` with whole elements, from byte `start` on.
    pub(super) fn read(&self, start: usize, window: &mut [u8]) {
        let elem = self.low.elem();
        let (Literal::Float(low), Literal::Float(high)) =
            (self.low.to_literal(), self.high.to_literal())
        else {
            let (low, values) =
                (whole(self.low), (whole(self.high) - whole(self.low)).unsigned_abs() + 1);
            let offset = |bits| ((u128::from(bits) * values) >> 64) as u64;
            return self.fill(start, window, |bits| (low as u64).wrapping_add(offset(bits)));
        };
        let value = |bits: u64| low + (bits >> 11) as f64 / (1_u64 << 53) as f64 * (high - low);
        // The types of most large buffers are spared the general conversion.
        match elem {
            Elem::F32 => self.fill(start, window, |it| (value(it) as f32).to_bits().into()),
            Elem::F16 => {
                self.fill(start, window, |it| f16::from_f32(value(it) as f32).to_bits().into())
            }
            Elem::BF16 => {
                self.fill(start, window, |it| bf16::from_f32(value(it) as f32).to_bits().into())
            }
            _ => self.fill(start, window, |it| Constant::converted(elem, value(it)).bits()),
        }
    }

    fn fill(&self, start: usize, window: &mut [u8], image: impl Fn(u64) -> u64) {
        let size = self.low.elem().size() as usize;
        for (index, element) in ((start / size) as u64..).zip(window.chunks_exact_mut(size)) {
            element.copy_from_slice(&image(bits(self.seed, index)).to_le_bytes()[..size]);
        }
    }
}

fn whole(number: Constant) -> i128 {
    if let Literal::Int(value) = number.to_literal() { value } else { number.bits().into() }
}

/// The output of SplitMix64 at `index`. Files may hold results for these numbers, so they never change.
const fn bits(seed: u64, index: u64) -> u64 {
    let state = seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}
