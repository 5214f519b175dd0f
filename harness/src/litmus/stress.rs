//! The conditions that a test runs under. None changes what the memory model allows of it.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::{fmt, iter, str::FromStr};

/// The lines of 128 bytes that traffic may go to.
pub(super) const MOST_LINES: u32 = 8192;
/// The first locations of a test, which the masks have a bit for.
pub(super) const MASKED_LOCATIONS: usize = u8::BITS as usize;
const MOST_DELAY: u32 = 8;
const MOST_THINNING: u32 = 16;
const MOST_TRIPS: u32 = 32;

/// Placement, timing and traffic. As text it is `plain`, or the settings that differ, as in `traffic=store,trips=8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stress {
    /// The grid is divided by this, so that fewer blocks share a multiprocessor.
    pub(super) thinning: u32,
    /// A bit for each location that lies in shared memory.
    pub(super) shared: u8,
    /// A bit for each location that every thread reads first, to have it in its cache.
    pub(super) warm: u8,
    /// Each round draws a power of two below `1 << delay`, and each warp waits for fewer loads than that.
    pub(super) delay: u32,
    pub(super) addresses: Addresses,
    pub(super) traffic: Traffic,
    /// The most accesses of traffic that a warp makes before its part in the test, and again after it.
    pub(super) trips: u32,
    /// How many lines those go to.
    pub(super) lines: u32,
}

/// When each access of a thread learns its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Addresses {
    /// At the start. A compiler sees which are the same, and may merge weak accesses.
    Known,
    /// From a load of its own.
    Hidden,
    /// From a load that waits for the next access's, which tempts a compiler to put that access first.
    Reversed,
    /// Reversed in every second thread and hidden in the rest, so that threads with the same code differ.
    Alternating,
}

/// What warps do to memory that is no part of the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Traffic {
    /// Loads that go past the multiprocessor's cache.
    Load,
    /// Loads that fill that cache, and so evict the test's lines.
    Evict,
    /// Loads that acquire, and so empty it.
    Acquire,
    Store,
    Atomic,
    /// Stores to one bank of shared memory, which hold up the path to all memory.
    Conflict,
    /// Each warp draws one of those.
    Mixed,
}

/// The part of a [`Stress`] that its kernel depends on. The rest are that kernel's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub(super) shared: u8,
    pub(super) addresses: Addresses,
}

impl Traffic {
    pub(super) const UNMIXED: [Self; 6] =
        [Self::Load, Self::Evict, Self::Acquire, Self::Store, Self::Atomic, Self::Conflict];
}

impl Stress {
    /// Only what each round draws anyway: partners, addresses and short delays.
    pub const PLAIN: Self = Self {
        thinning: 1,
        shared: 0,
        warm: 0,
        delay: 5,
        addresses: Addresses::Known,
        traffic: Traffic::Mixed,
        trips: 0,
        lines: 1,
    };

    /// What a search with this seed tries, in order, on a test with so many locations. The first is plain.
    pub fn candidates(seed: u64, locations: usize) -> impl Iterator<Item = Self> {
        let mut random = Rng::with_seed(seed);
        let locations = locations.clamp(1, MASKED_LOCATIONS) as u32;
        [Self::PLAIN]
            .into_iter()
            .chain(iter::repeat_with(move || Self::draw(&mut random, locations)))
    }

    /// The odds favour what exposes most on Hopper: a full GPU, warm caches, and one location apart from
    /// the others, since accesses to shared memory overtake those to global memory.
    fn draw(random: &mut Rng, locations: u32) -> Self {
        use Addresses::*;
        use Traffic::*;
        let [thinning, trips, lines] =
            [MOST_THINNING, MOST_TRIPS, MOST_LINES].map(|most| 1 << random.u32(..=most.ilog2()));
        let (one, any) = (1 << random.u32(..locations), random.u8(..));
        let warm = random.u8(..);
        let calm = Self {
            thinning: pick(random, &[1, 1, thinning]),
            shared: pick(random, &[!one, !one, !one, !one, one, any]),
            warm: pick(random, &[u8::MAX, u8::MAX, warm, 0]),
            delay: random.u32(..=Self::PLAIN.delay),
            addresses: pick(random, &[Known, Known, Hidden, Reversed, Alternating]),
            ..Self::PLAIN
        };
        let kinds = [Load, Evict, Acquire, Store, Atomic, Mixed, Conflict, Conflict, Conflict];
        let busy = Self { traffic: pick(random, &kinds), trips, lines, ..calm };
        pick(random, &[calm, busy, busy, busy])
    }

    /// `None` if the plain kernel will do, which has no code for stress.
    pub(super) fn variant(self) -> Option<Variant> {
        let Self { shared, addresses, .. } = self;
        (Self { thinning: 1, ..self } != Self::PLAIN).then_some(Variant { shared, addresses })
    }

    fn settings(self) -> Map<String, Value> {
        serde_json::from_value(json!(self)).expect("a structure is an object")
    }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.u32(..choices.len() as u32) as usize]
}

impl Default for Stress {
    fn default() -> Self {
        Self::PLAIN
    }
}

impl fmt::Display for Stress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = Self::PLAIN.settings();
        let changed = self.settings().into_iter().filter(|(name, value)| plain[name] != *value);
        let pairs: Vec<_> = changed.map(|(name, value)| format!("{name}={value}")).collect();
        f.pad(&if pairs.is_empty() { "plain".into() } else { pairs.join(",").replace('"', "") })
    }
}

impl FromStr for Stress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut settings = Map::new();
        for pair in text.split(',').filter(|_| text != "plain") {
            let (name, value) = pair
                .split_once('=')
                .ok_or("expected `plain`, or NAME=VALUE with commas between")?;
            let value = value.parse::<u32>().map_or_else(|_| value.into(), Value::from);
            if settings.insert(name.into(), value).is_some() {
                return Err(format!("`{name}` is given twice"));
            }
        }
        let stress: Self = serde_json::from_value(settings.into()).map_err(|it| it.to_string())?;
        let limits = [
            ("thinning", stress.thinning, 1, MOST_THINNING),
            ("delay", stress.delay, 0, MOST_DELAY),
            ("trips", stress.trips, 0, MOST_TRIPS),
            ("lines", stress.lines, 1, MOST_LINES),
        ];
        match limits.iter().find(|(_, value, least, most)| value < least || value > most) {
            Some((name, _, least, most)) => Err(format!("`{name}` must be from {least} to {most}")),
            None => Ok(stress),
        }
    }
}
