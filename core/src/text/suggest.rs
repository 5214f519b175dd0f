//! Finds the name that a misspelt one most likely stands for.

use core::fmt;

/// Longer names are never suggested.
const LONGEST: usize = 23;

/// A name to suggest, or none. It prints as the end of a message.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suggestion {
    bytes: [u8; LONGEST],
    length: u8,
}

impl Suggestion {
    /// The first of the `names` that are nearest to `written`, if at most a third of it has to change.
    #[cold]
    pub fn among(written: &str, names: &mut dyn Iterator<Item = &str>) -> Self {
        let (mut nearest, mut bound) = ("", written.len().min(written.len().max(3) / 3 + 1));
        for name in names.filter(|it| it.len().max(written.len()) <= LONGEST) {
            let distance = distance(written.as_bytes(), name.as_bytes());
            if distance < bound {
                (nearest, bound) = (name, distance);
            }
        }
        let mut bytes = [0; LONGEST];
        bytes[..nearest.len()].copy_from_slice(nearest.as_bytes());
        Self { bytes, length: nearest.len() as u8 }
    }
}

/// How many bytes must be added, dropped, changed or swapped with the next. Case does not count.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let mut table = [[0_u8; LONGEST + 1]; LONGEST + 1];
    let same = |i: usize, j: usize| a[i - 1].eq_ignore_ascii_case(&b[j - 1]);
    for i in 0..a.len() + 1 {
        for j in 0..b.len() + 1 {
            let mut least = (i + j) as u8;
            if i > 0 && j > 0 {
                let changed = table[i - 1][j - 1] + u8::from(!same(i, j));
                least = changed.min(table[i - 1][j].min(table[i][j - 1]) + 1);
            }
            if i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j) {
                least = least.min(table[i - 2][j - 2] + 1);
            }
            table[i][j] = least;
        }
    }
    table[a.len()][b.len()].into()
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match str::from_utf8(&self.bytes[..self.length.into()]).unwrap_or_default() {
            "" => Ok(()),
            name => write!(f, "; did you mean `{name}`?"),
        }
    }
}
