//! The three kinds of memory, so that one test can run in each.

use super::{Array, Draft, Number};
use scopegen::ir::Builtin::{BlockSize, ThreadPos};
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

    /// Likewise with `values` in it, component by component. The whole block must come here.
    pub(crate) fn holding(
        &self,
        space: Space,
        item: impl Into<Item>,
        values: impl IntoIterator<Item: Number>,
    ) -> Variable {
        let (item, values): (Item, Vec<_>) = (item.into(), values.into_iter().collect());
        let array = self.scratch(space, item, values.len() as u32 / u32::from(item.width()));
        self.copy_into(space, array, self.input(item, values));
        array
    }

    /// Stores each item of `from` in `to`, which lies in `space`. The whole block must come here.
    pub(crate) fn copy_into(&self, space: Space, to: Variable, from: Variable) {
        let copy = |i| self.store(to, i, self.load(from, i));
        if space == Space::Local {
            return self.for_range(0, self.len(from), copy);
        }
        self.barrier();
        self.for_step(ThreadPos, self.len(from), BlockSize, copy);
        self.barrier();
    }
}
