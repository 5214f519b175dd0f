//! Proves that no path through a kernel has a hazard.
//!
//! Nothing interlocks on this chip. An instruction of fixed latency must be followed by enough stall
//! cycles (`distances`), and any other must be waited for by a scoreboard. What may be in flight
//! (`pending`) is carried along every path (`paths`). The fields that time one instruction have
//! rules of their own (`control`), as have group products (`products`) and instructions that must
//! end before others though they write no register (`effects`).
//!
//! A lane follows one path, and other lanes' turns only add time, so this covers divergent warps too.

mod control;
mod distances;
mod effects;
mod paths;
mod pending;
mod products;

use super::inst::Inst;
use super::{Function, INSTRUCTION_BYTES};
use crate::Error;
use pending::Meeting;

/// Names an instruction, with the address that a disassembler shows for it.
pub(super) fn describe(code: &[Inst], at: usize) -> String {
    format!("`{}` at {:#x}", code[at].name, at * INSTRUCTION_BYTES)
}

/// Gives the first hazard that it finds.
pub(super) fn check(code: &[Inst]) -> Result<(), String> {
    let mut hazard = None;
    let reached = paths::walk(code, &mut |meeting| {
        if hazard.is_none() && !is_safe(&meeting) {
            hazard = Some(explain(code, &meeting));
        }
    })?;
    let mut reached = (0..code.len()).filter(|at| reached[*at]);
    reached.try_for_each(|at| {
        control::check(code, at).map_err(|why| format!("{} {why}", describe(code, at)))
    })?;
    hazard.map_or(Ok(()), Err)
}

fn is_safe(meeting: &Meeting) -> bool {
    match *meeting {
        Meeting::Timed { earlier, later, cycles } => cycles >= distances::least(earlier, later),
        Meeting::Waited { cycles, .. } => cycles >= distances::SET_TO_WAIT,
        Meeting::Unwaited { .. }
        | Meeting::InProduct { .. }
        | Meeting::Unannounced { .. }
        | Meeting::Unfinished { .. } => false,
    }
}

fn explain(code: &[Inst], meeting: &Meeting) -> String {
    let verb = |it: pending::Use| if it.is_write() { "writes" } else { "reads" };
    let opening = |it: pending::Use| {
        format!("{} {} {}", describe(code, it.at()), verb(it), it.touch.register)
    };
    match *meeting {
        Meeting::Timed { earlier, later, cycles } => format!(
            "{} {cycles} cycles after {} {} it, and needs {}",
            opening(later),
            describe(code, earlier.at()),
            verb(earlier),
            distances::least(earlier, later)
        ),
        Meeting::Unwaited { earlier, later } => format!(
            "{} before waiting for {}, which {} it",
            opening(later),
            describe(code, earlier.at()),
            verb(earlier)
        ),
        Meeting::Waited { at, board, cycles } => format!(
            "{} waits for scoreboard {board} only {cycles} cycle after it is set, and needs {}",
            describe(code, at),
            distances::SET_TO_WAIT
        ),
        Meeting::InProduct { product, later } => {
            format!(
                "{} before the wait for {}, which has it",
                opening(later),
                describe(code, product)
            )
        }
        Meeting::Unannounced { at, register } => format!(
            "{} follows no `WARPGROUP.ARRIVE`{}",
            describe(code, at),
            register.map_or(String::new(), |it| format!(" since {it} was used"))
        ),
        Meeting::Unfinished { earlier, at } => {
            format!("{} does not wait for {}", describe(code, at), describe(code, earlier))
        }
    }
}

/// Two uses of a register that follow each other closely. The least distances in ptxas's code are
/// the evidence for the checker's own.
#[derive(Clone, Debug)]
pub struct Dependence {
    /// The register file, and how each instruction uses the register.
    pub kind: String,
    /// The two instructions.
    pub place: String,
    /// The cycles between them.
    pub cycles: u8,
    /// Those that the checker asks for.
    pub needed: u8,
}

impl Dependence {
    /// Visits those on every path through the kernel of this name, whether or not it has hazards.
    pub fn find(cubin: &[u8], name: &str, mut visit: impl FnMut(Self)) -> Result<(), Error> {
        let code = Function::load_unchecked(cubin, name)?.code;
        let mut meet = |meeting: Meeting| {
            let (kind, cycles, needed) = match meeting {
                Meeting::Timed { earlier, later, cycles } => {
                    (distances::kind(earlier, later), cycles, distances::least(earlier, later))
                }
                Meeting::Unwaited { earlier, later } => {
                    (format!("unwaited {}", distances::kind(earlier, later)), 0, u8::MAX)
                }
                Meeting::Waited { cycles, .. } => {
                    ("scoreboard".into(), cycles, distances::SET_TO_WAIT)
                }
                Meeting::InProduct { .. } | Meeting::Unannounced { .. } => {
                    ("product".into(), 0, u8::MAX)
                }
                Meeting::Unfinished { earlier, at } => {
                    (format!("unwaited {} {}", code[earlier].name, code[at].name), 0, u8::MAX)
                }
            };
            visit(Self { kind, place: explain(&code, &meeting), cycles, needed });
        };
        paths::walk(&code, &mut meet).map(drop).map_err(Error::Object)
    }
}
