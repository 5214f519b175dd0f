//! Turns machine code into [`Inst`]s.
//!
//! It shares no table with the back end's encoder, so that it can judge it.

mod memory;
mod operands;
mod packed;
mod scalar;
mod vector;

use super::descriptor::Descriptor;
use super::inst::{Action, Inst};
use super::value::field;
use std::cell::{Cell, OnceCell};

/// Decodes the instruction at `address`, which `bytes` start with.
pub(super) fn decode(bytes: &[u8], address: u64, descriptor: &Descriptor, cdna4: bool) -> Inst {
    let mut words = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
    let decoder = Decoder {
        first: words.next().unwrap_or(u32::MAX),
        following: words.next().unwrap_or(u32::MAX),
        address,
        descriptor,
        cdna4,
        is_long: Cell::new(false),
        objection: OnceCell::new(),
    };
    let Some(mut inst) = decoder.inst() else {
        let reason = "is not an instruction that the simulator knows on this chip";
        return Inst::new(format!("{:#010x}", decoder.first), Action::Invalid(reason.into()));
    };
    inst.size = if decoder.is_long.get() { 8 } else { 4 };
    match decoder.objection.into_inner() {
        Some(reason) => Inst::new(inst.name, Action::Invalid(reason)),
        None => inst,
    }
}

struct Decoder<'a> {
    first: u32,
    following: u32,
    address: u64,
    descriptor: &'a Descriptor,
    cdna4: bool,
    is_long: Cell<bool>,
    /// The first thing found wrong with an instruction whose opcode is known.
    objection: OnceCell<String>,
}

impl Decoder<'_> {
    fn inst(&self) -> Option<Inst> {
        match field(self.first, 23, 9) {
            0x000..0x100 => self.short_vector(),
            0x100..0x160 => self.sop2(),
            0x160..0x17d => self.sopk(),
            0x17d => self.sop1(),
            0x17e => self.sopc(),
            0x17f => self.sopp(),
            0x180..0x188 => self.smem(),
            0x1a0..0x1a7 => self.vop3(),
            0x1a7 => self.vop3p(),
            0x1b0..0x1b8 => self.ds(),
            0x1b8..0x1c0 => self.flat(),
            0x1c0..0x1c8 => self.cache_control(),
            _ => None,
        }
    }

    /// The second word, which asking for makes part of the instruction.
    fn second(&self) -> u32 {
        self.is_long.set(true);
        self.following
    }

    fn object(&self, reason: impl Into<String>) {
        self.objection.get_or_init(|| reason.into());
    }

    /// Objects if the instruction has `what`, which would otherwise be silently ignored.
    fn refuse(&self, is_present: bool, what: &str) {
        if is_present {
            self.object(format!("has {what}, which the simulator does not take here"));
        }
    }
}
