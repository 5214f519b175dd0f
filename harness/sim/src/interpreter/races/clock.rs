//! Vector clocks that share their memory.
//!
//! A launch may have millions of threads, each of which hears of all those before it. So a clock is
//! an immutable binary trie: a copy is a pointer, and a join visits only the parts that differ.

use std::rc::Rc;

/// A reading of the launch's one counter, which starts at 1 and ticks when threads synchronise.
pub(in crate::interpreter) type Time = u64;

/// A time for each key. Those that it lacks have 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

#[derive(Debug)]
struct Node {
    /// The bits above `fork` that all its keys have.
    prefix: u64,
    /// The bit that chooses a side; 0 in a leaf.
    fork: u64,
    contents: Contents,
}

#[derive(Debug)]
enum Contents {
    Leaf(Time),
    Sides([Rc<Node>; 2]),
}

impl Clock {
    #[inline]
    pub(super) fn get(&self, key: u64) -> Time {
        let Some(mut node) = self.0.as_deref() else { return 0 };
        loop {
            match &node.contents {
                Contents::Leaf(time) if node.prefix == key => return *time,
                Contents::Sides(sides) if node.admits(key) => node = &sides[node.side_of(key)],
                _ => return 0,
            }
        }
    }

    /// Makes the time of `key` at least `time`.
    pub(super) fn raise(&mut self, key: u64, time: Time) {
        if self.get(key) < time {
            let leaf = Node { prefix: key, fork: 0, contents: Contents::Leaf(time) };
            self.join(&Self(Some(Rc::new(leaf))));
        }
    }

    /// Takes the later time for each key.
    #[inline]
    pub(super) fn join(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (_, None) => {}
            (None, _) => self.clone_from(other),
            (Some(ours), Some(theirs)) => self.0 = Some(join(ours, theirs)),
        }
    }

    /// Whether one is a copy of the other.
    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub(super) const fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl Node {
    #[inline]
    const fn admits(&self, key: u64) -> bool {
        let free_bits = self.fork | self.fork.saturating_sub(1);
        key & !free_bits == self.prefix
    }

    #[inline]
    const fn side_of(&self, key: u64) -> usize {
        (key & self.fork != 0) as usize
    }

    fn has_sides(&self, [low, high]: &[Rc<Self>; 2]) -> bool {
        matches!(&self.contents, Contents::Sides([a, b]) if Rc::ptr_eq(a, low) && Rc::ptr_eq(b, high))
    }
}

/// Gives one of its operands whenever it can. Of two equal ones that is always the same, so clocks
/// that were built apart come to share their nodes.
fn join(a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
    if Rc::ptr_eq(a, b) {
        return Rc::clone(a);
    }
    let (a, b) = if (a.fork, Rc::as_ptr(a)) > (b.fork, Rc::as_ptr(b)) { (a, b) } else { (b, a) };
    if !a.admits(b.prefix) {
        let fork = 1 << (a.prefix ^ b.prefix).ilog2();
        let sides = if a.prefix & fork == 0 { [a, b] } else { [b, a] }.map(Rc::clone);
        let prefix = a.prefix & !(fork | (fork - 1));
        return Rc::new(Node { prefix, fork, contents: Contents::Sides(sides) });
    }
    let sides = match (&a.contents, &b.contents) {
        (Contents::Leaf(ours), Contents::Leaf(theirs)) if ours < theirs => return Rc::clone(b),
        (Contents::Leaf(_), _) => return Rc::clone(a),
        (Contents::Sides(ours), Contents::Sides(theirs)) if a.fork == b.fork => {
            [0, 1].map(|side| join(&ours[side], &theirs[side]))
        }
        (Contents::Sides(ours), _) => {
            let (mut sides, side) = (ours.clone(), a.side_of(b.prefix));
            sides[side] = join(&ours[side], b);
            sides
        }
    };
    match [a, b].into_iter().find(|it| it.has_sides(&sides)) {
        Some(unchanged) => Rc::clone(unchanged),
        None => Rc::new(Node { contents: Contents::Sides(sides), ..**a }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_agree_with_arrays() {
        let mut random = fastrand::Rng::with_seed(0);
        let keys: [u64; 40] =
            std::array::from_fn(|it| (it as u64 % 8) | (it as u64 / 8) << [3, 20, 61][it / 16]);
        let mut clocks = vec![(Clock::default(), [0; 40]); 6];
        for now in 1..3000 {
            let (other, theirs) = clocks[random.usize(..6)].clone();
            let (clock, times) = &mut clocks[random.usize(..6)];
            match random.u8(..20) {
                0 => (*clock, *times) = (Clock::default(), [0; 40]),
                1..8 => {
                    clock.join(&other);
                    *times = std::array::from_fn(|it| times[it].max(theirs[it]));
                }
                _ => {
                    let (which, time) = (random.usize(..40), random.u64(..now));
                    clock.raise(keys[which], time);
                    times[which] = times[which].max(time);
                }
            }
            assert_eq!(keys.map(|key| clock.get(key)), *times);
        }
    }

    #[test]
    fn joining_an_earlier_version_copies_nothing() {
        let mut clock = Clock::default();
        (0..1000).for_each(|key| clock.raise(key, 1));
        let mut earlier = clock.clone();
        clock.raise(500, 2);
        earlier.join(&clock);
        assert!(earlier.is(&clock));
    }
}
