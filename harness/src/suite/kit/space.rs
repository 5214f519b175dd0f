//! The three kinds of memory, so that one test can run in each.

use super::{Array, Draft, Number};
use scopegen::ir::{Item, Variable};
use std::fmt;

/// Where an array lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Shared,
    Local,
}

impl Space {
    pub(crate) const ALL: [Self; 3] = [Self::Global, Self::Shared, Self::Local];
    /// Those that other threads can reach.
    pub(crate) const COMMON: [Self; 2] = [Self::Global, Self::Shared];
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Local => "local",
        })
    }
}

impl Draft<'_> {
    /// An array to work in. Write before reading it; what it ends with is not checked.
    pub(crate) fn scratch(&self, space: Space, item: impl Into<Item>, length: u32) -> Variable {
        let item = item.into();
        match space {
            Space::Global => {
                let values = (0..length * u32::from(item.width())).map(|_| 0x5A.to(item.elem()));
                self.bind(
                    Array::output(&self.fresh_name("scratch"), item, values).judged(|_| Ok(())),
                )
            }
            Space::Shared => self.create_shared(item, length),
            Space::Local => self.create_local_array(item, length),
        }
    }
}
