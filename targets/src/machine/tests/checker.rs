//! Proves that allocated code computes what the virtual code does, on every way through it.
//!
//! A machine's tests decode both into [`Step`]s. Apart from moves, the two must have the same steps in
//! the same order. The checker follows one lane, which may go off or come on wherever the active
//! lanes change, and finds for each place the virtual words that it is sure to hold. Every read must
//! find its word. It shares nothing with the allocator, and knows no lives.

use crate::machine::{Label, Operand};
use std::collections::{HashMap, HashSet};
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

/// What one register holds, or where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum At {
    /// Its number, and the part.
    Virtual(u32, u8),
    /// Its class and number.
    Register(u8, u32),
    /// In the decoder's own terms.
    Home(u32, u32),
    Constant(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word {
    pub(crate) at: At,
    /// Whether it is read and written only in the active lanes.
    pub(crate) is_masked: bool,
}

impl Word {
    /// Those of a register, and none of anything else.
    pub(crate) fn of(operand: Operand, is_masked: bool) -> impl Iterator<Item = Self> {
        (0..operand.width).map(move |part| {
            let part = operand.part(part, 1);
            let at = match part.is_virtual() {
                true => At::Virtual(part.value, part.first),
                false => At::Register(part.class().0, part.value),
            };
            Self { at, is_masked }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lanes {
    Stay,
    /// They stay, and those that are off never come on again.
    Whole,
    Change,
    /// Some may go off, and none comes on.
    Narrow,
    /// To what they were before the last change.
    Return,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// All the sources are read first.
    Move(Vec<(Word, At)>),
    /// What these hold no longer matters, or is no longer known.
    Forget(Vec<At>),
    /// `name` is all that it does, apart from its registers.
    Compute {
        name: String,
        reads: Vec<Word>,
        writes: Vec<Word>,
        lanes: Lanes,
    },
    Label(Label),
    Branch {
        target: Label,
        falls_through: bool,
    },
}

/// The steps of the two sides up to one that they share, and that step on each side.
struct Stride<'a> {
    moves: [&'a [Step]; 2],
    shared: [&'a Step; 2],
}

/// For each place, a set of virtual words. One that is undefined is in every set.
#[derive(Clone, PartialEq)]
struct Holdings {
    sets: Vec<u64>,
    undefined: Vec<u64>,
}

/// By whether the lane is on, and twice whether it was before the last change. `None` cannot happen.
type State = [Option<Holdings>; 4];

/// Numbers the words of the virtual side, and the places of the other.
#[derive(Default)]
struct Checker([HashMap<At, usize>; 2]);

/// Says where `allocated` first fails to do what `original` does.
pub(crate) fn check(original: &[Step], allocated: &[Step]) -> Result<(), String> {
    let original = with_births(original);
    let is_shared = |step: &Step| !matches!(step, Step::Move(_) | Step::Forget(_));
    let [left, right] = [&original[..], allocated].map(|steps| {
        let pieces = steps.split_inclusive(is_shared).filter_map(<[Step]>::split_last);
        pieces.filter(|(last, _)| is_shared(last)).collect::<Vec<_>>()
    });
    if left.len() != right.len() {
        return Err(format!("{} steps have become {}", left.len(), right.len()));
    }
    let strides =
        left.iter().zip(&right).map(|(a, b)| Stride { moves: [a.1, b.1], shared: [a.0, b.0] });
    let strides: Vec<_> = strides.collect();
    let checker = Checker::of([&original, allocated]);
    let mut at_labels = HashMap::new();
    while checker.pass(&strides, &mut at_labels)? {}
    Ok(())
}

fn mentions(step: &Step) -> Vec<At> {
    match step {
        Step::Move(pairs) => pairs.iter().flat_map(|(to, from)| [to.at, *from]).collect(),
        Step::Forget(words) => words.clone(),
        Step::Compute { reads, writes, .. } => reads.iter().chain(writes).map(|it| it.at).collect(),
        Step::Label(_) | Step::Branch { .. } => Vec::new(),
    }
}

/// Nothing is carried round a loop into a virtual register's first mention.
fn with_births(steps: &[Step]) -> Vec<Step> {
    let mut born = HashSet::new();
    let with_birth = |step: &Step| {
        let mut new = mentions(step);
        new.retain(|at| matches!(at, At::Virtual(..)) && born.insert(*at));
        [Step::Forget(new), step.clone()]
    };
    steps.iter().flat_map(with_birth).collect()
}

/// Keeps in `into` only what `other` is sure of too, and tells whether that changed it.
fn meet(into: &mut Option<Holdings>, other: Option<&Holdings>) -> bool {
    let Some(other) = other else { return false };
    let Some(into) = into else { return into.replace(other.clone()).is_none() };
    let mut lost = 0;
    for (kept, other) in [(&mut into.sets, &other.sets), (&mut into.undefined, &other.undefined)] {
        for (kept, other) in kept.iter_mut().zip(other) {
            lost |= *kept & !other;
            *kept &= other;
        }
    }
    lost != 0
}

fn meet_all(into: &mut State, other: &State) -> bool {
    into.iter_mut().zip(other).fold(false, |changed, (a, b)| meet(a, b.as_ref()) | changed)
}

fn change_lanes(state: &State, lanes: Lanes) -> State {
    let mut next = State::default();
    for (index, holdings) in state.iter().enumerate() {
        let (is_on, was_on) = (index % 2, index / 2);
        let outcomes = match lanes {
            Lanes::Stay => is_on..=is_on,
            Lanes::Whole => 1..=is_on,
            Lanes::Change => 0..=1,
            Lanes::Narrow => 0..=is_on,
            Lanes::Return => was_on..=was_on,
        };
        for becomes in outcomes {
            meet(&mut next[becomes + 2 * is_on], holdings.as_ref());
        }
    }
    next
}

impl Checker {
    fn of(sides: [&[Step]; 2]) -> Self {
        let mut checker = Self::default();
        for (side, steps) in sides.into_iter().enumerate() {
            for at in steps.iter().flat_map(mentions) {
                // The virtual code's physical registers and constants are places too.
                for numbers in
                    &mut checker.0[side..if matches!(at, At::Virtual(..)) { 1 } else { 2 }]
                {
                    let next = numbers.len();
                    numbers.entry(at).or_insert(next);
                }
            }
        }
        checker
    }

    fn start(&self) -> State {
        let width = self.0[0].len() / 64 + 1;
        let mut holdings =
            Holdings { sets: vec![0; width * self.0[1].len()], undefined: vec![0; width] };
        for (at, word) in &self.0[0] {
            match at {
                At::Virtual(..) => holdings.assign(*word, None),
                _ => holdings.sets[self.0[1][at] * width + word / 64] |= 1 << (word % 64),
            }
        }
        [None, None, None, Some(holdings)]
    }

    /// Goes through the code once, and tells whether a label that it has passed has learnt more.
    fn pass(
        &self,
        strides: &[Stride<'_>],
        at_labels: &mut HashMap<u32, State>,
    ) -> Result<bool, String> {
        let (mut state, mut passed, mut changed) = (self.start(), HashSet::new(), false);
        for Stride { moves, shared } in strides {
            let fault = |what: &str| format!("{what}: {:?} has become {:?}", shared[0], shared[1]);
            for (index, holdings) in state.iter_mut().enumerate() {
                let Some(holdings) = holdings else { continue };
                moves[0].iter().for_each(|step| self.move_words(holdings, step, index % 2 == 1));
                moves[1].iter().for_each(|step| self.move_places(holdings, step, index % 2 == 1));
                self.compute(holdings, *shared, index % 2 == 1).map_err(|what| fault(&what))?;
            }
            match *shared {
                [Step::Compute { lanes: Lanes::Stay, .. }, Step::Compute { .. }] => {}
                [Step::Compute { lanes, .. }, Step::Compute { .. }] => {
                    state = change_lanes(&state, *lanes)
                }
                [Step::Label(label), Step::Label(same)] if label == same => {
                    let known = at_labels.entry(label.0).or_default();
                    meet_all(known, &state);
                    state = known.clone();
                    passed.insert(label.0);
                }
                [Step::Branch { target, falls_through }, Step::Branch { target: same, .. }]
                    if target == same =>
                {
                    changed |= meet_all(at_labels.entry(target.0).or_default(), &state)
                        && passed.contains(&target.0);
                    if !falls_through {
                        state = State::default();
                    }
                }
                _ => return Err(fault("another step")),
            }
        }
        Ok(changed)
    }

    fn move_words(&self, holdings: &mut Holdings, step: &Step, is_on: bool) {
        let words = &self.0[0];
        match step {
            Step::Move(pairs) => {
                let pairs = pairs.iter().filter(|(to, _)| is_on || !to.is_masked);
                let read: Vec<_> =
                    pairs.map(|(to, from)| (to.at, holdings.places_of(words[from]))).collect();
                read.iter().for_each(|(to, places)| holdings.assign(words[to], places.as_deref()));
            }
            _ => mentions(step).iter().for_each(|at| holdings.assign(words[at], None)),
        }
    }

    fn move_places(&self, holdings: &mut Holdings, step: &Step, is_on: bool) {
        let places = &self.0[1];
        match step {
            Step::Move(pairs) => {
                let pairs = pairs.iter().filter(|(to, _)| is_on || !to.is_masked);
                let read: Vec<_> =
                    pairs.map(|(to, from)| (to.at, holdings.set(places[from]).to_vec())).collect();
                read.iter().for_each(|(to, set)| holdings.set(places[to]).copy_from_slice(set));
            }
            _ => mentions(step).iter().for_each(|at| holdings.overwrite(places[at])),
        }
    }

    fn compute(
        &self,
        holdings: &mut Holdings,
        shared: [&Step; 2],
        is_on: bool,
    ) -> Result<(), String> {
        let [
            Step::Compute { name, reads, writes, .. },
            Step::Compute { name: same, reads: from, writes: to, .. },
        ] = shared
        else {
            return Ok(());
        };
        if name != same || reads.len() != from.len() || writes.len() != to.len() {
            return Err("another operation".into());
        }
        let pairs = |words: &[Word], places: &[Word]| -> Vec<_> {
            let pairs = words.iter().zip(places).filter(|(word, _)| is_on || !word.is_masked);
            pairs
                .map(|(word, place)| (word.at, self.0[0][&word.at], self.0[1][&place.at]))
                .collect()
        };
        for (at, word, place) in pairs(reads, from) {
            if holdings.set(place)[word / 64] >> (word % 64) & 1 == 0 {
                return Err(format!(
                    "{at:?} may be lost, in a lane that is {}",
                    if is_on { "on" } else { "off" }
                ));
            }
        }
        for (_, word, place) in pairs(writes, to) {
            holdings.overwrite(place);
            holdings.assign(word, Some(&[place]));
        }
        Ok(())
    }
}

impl Holdings {
    fn set(&mut self, place: usize) -> &mut [u64] {
        let width = self.undefined.len();
        &mut self.sets[place * width..][..width]
    }

    fn overwrite(&mut self, place: usize) {
        let undefined = self.undefined.clone();
        self.set(place).copy_from_slice(&undefined);
    }

    /// `None` if it is undefined.
    fn places_of(&self, word: usize) -> Option<Vec<usize>> {
        let has = |set: &[u64]| set[word / 64] >> (word % 64) & 1 != 0;
        let sets = self.sets.chunks(self.undefined.len()).enumerate();
        (!has(&self.undefined)).then(|| sets.filter(|(_, set)| has(set)).map(|it| it.0).collect())
    }

    /// Leaves `word` in `places` alone, or undefined.
    fn assign(&mut self, word: usize, places: Option<&[usize]>) {
        let (index, bit, width) = (word / 64, 1 << (word % 64), self.undefined.len());
        let everywhere = if places.is_none() { bit } else { 0 };
        for set in self.sets.chunks_mut(width).chain([&mut self.undefined[..]]) {
            set[index] = set[index] & !bit | everywhere;
        }
        places.into_iter().flatten().for_each(|place| self.set(*place)[index] |= bit);
    }
}
