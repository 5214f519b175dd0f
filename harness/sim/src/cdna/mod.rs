//! The simulator of gfx942 and gfx950.
//!
//! It takes the bytes that HIP would be given (`loader`), starts waves from the kernel's descriptor
//! (`block`) and gives them turns (`scheduler`). Each instruction is decoded when it is first reached
//! (`decode`), and then run for all lanes at once (`execute`, with the tables of `operations`).
//!
//! It is stricter than a chip, so that code which is only right by luck fails: see `fault` for what
//! ends a launch. Memory is sequentially consistent, and neither time nor hazards are modelled.

mod decode;
mod descriptor;
mod dispatch;
mod execute;
mod inst;
mod loader;
mod memory;
mod metadata;

mod operations;
mod registers;

mod value;
mod waits;
mod wave;

pub use loader::{CodeObject, Function};

use crate::{Dispatch, Error, Region};
use scopegen::Target;

#[derive(Clone, Copy)]
struct Chip {
    name: &'static str,
    /// Its number in an ELF header's flags.
    machine: u32,
    lds_bytes: u32,
    is_cdna4: bool,
}

impl Chip {
    const ALL: [Self; 2] = [
        Self { name: "gfx942", machine: 0x4c, lds_bytes: 64 << 10, is_cdna4: false },
        Self { name: "gfx950", machine: 0x4f, lds_bytes: 160 << 10, is_cdna4: true },
    ];

    fn of(target: Target) -> Option<Self> {
        Self::ALL.into_iter().find(|chip| chip.name == target.name())
    }
}

/// Whether it can simulate this chip.
pub fn has(target: Target) -> bool {
    Chip::of(target).is_some()
}
