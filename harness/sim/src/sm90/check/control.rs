//! The rules for one instruction's stall count, yield bit, scoreboards and reuse flags.
//!
//! They allow what ptxas writes, and little else.

use super::describe;
use crate::sm90::hopper::Hopper;
use crate::sm90::inst::{Action, Control, File, Inst, Port, Register, Unit};

/// Gives the rest of a sentence about the instruction at `at`, if it breaks a rule.
pub(super) fn check(code: &[Inst], at: usize) -> Result<(), String> {
    let inst = &code[at];
    let Control { stall, yields, until_written, until_read, .. } = inst.control;
    let least = least_stall(inst);
    match stall {
        _ if inst.name == "ERRBAR" && (stall, yields) != (0, true) => {
            Err("must stall 0 and yield".into())
        }
        0 if least == 0 && !yields => Err("must yield with a stall of 0".into()),
        _ if stall < least => Err(format!("stalls {stall} cycles, and needs {least}")),
        1 if yields && inst.name != "NOP" => Err("cannot yield with a stall of 1".into()),
        12.. if !yields => Err(format!("must yield with a stall of {stall}")),
        _ if inst.name == "DEPBAR" && !yields => Err("must yield".into()),
        _ if until_written | until_read != 0 && !inst.unit.needs_scoreboard() => {
            Err("takes a fixed time, and cannot set a scoreboard".into())
        }
        _ => check_spacing(code, at).and_then(|()| check_reuse(code, at)),
    }
}

fn least_stall(inst: &Inst) -> u8 {
    match inst.name {
        "ERRBAR" => 0,
        _ if matches!(inst.action, Action::Hopper(Hopper::Shrink { .. })) => 0,
        "BSSY" | "BAR" | "BPT" => 1,
        "WARPGROUP.DEPBAR" => 2,
        "DEPBAR" => 4,
        "MEMBAR" | "CGAERRBAR" => 6,
        _ if matches!(inst.action, Action::Flow(_)) => 5,
        _ => 1,
    }
}

const MOST_SPACING: u8 = 8;

/// The cycles between two instructions that share no register. None is above `MOST_SPACING`.
fn least_spacing(earlier: &Inst, later: &Inst) -> u8 {
    match (earlier.name, later.name) {
        ("CGAERRBAR", "UCGABAR_ARV") => 8,
        ("UCGABAR_ARV", "UCGABAR_WAIT") => 6,
        ("WARPGROUP.ARRIVE", _) if later.unit == Unit::GroupProduct => 6,
        (_, "WARPGROUP.DEPBAR") if earlier.unit == Unit::GroupProduct => 3,
        _ if [earlier.unit, later.unit] == [Unit::GroupProduct; 2] => 4,
        ("BAR", _) if later.unit >= Unit::Branch => 6,
        ("BAR", "HMMA") => 4,
        ("BSSY", "BRA" | "BREAK" | "BSYNC" | "BMOV" | "CALL" | "RET") => 4,
        ("NANOSLEEP", "NOP" | "EXIT" | "BRA") => 5,
        ("NANOSLEEP", _) => 6,
        (_, "CCTL") if matches!(earlier.unit, Unit::Shared | Unit::Global | Unit::GlobalWrite) => 4,
        ("SYNCS.ARRIVE", "BSYNC") => 1,
        (_, "BSYNC" | "CALL" | "RET") if earlier.unit.needs_scoreboard() => 2,
        _ => 1,
    }
}

/// A branch's own stall covers whatever it leads to, so only the instructions that follow count.
fn check_spacing(code: &[Inst], at: usize) -> Result<(), String> {
    let (earlier, mut cycles) = (&code[at], code[at].control.stall.max(1));
    if earlier.unit < Unit::Branch {
        return Ok(());
    }
    for (place, later) in code.iter().enumerate().skip(at + 1) {
        let needed = least_spacing(earlier, later);
        if cycles < needed {
            return Err(format!(
                "is {cycles} cycles before {}, and needs {needed}",
                describe(code, place)
            ));
        }
        cycles += later.control.stall.max(1);
        if cycles >= MOST_SPACING {
            break;
        }
    }
    Ok(())
}

/// A port that keeps a register does not see writes to it. So it must be read through that port
/// again before any write, and before any branch.
fn check_reuse(code: &[Inst], at: usize) -> Result<(), String> {
    let inst = &code[at];
    let ports = [Port::A, Port::B, Port::C].into_iter().enumerate();
    for (_, port) in ports.filter(|(bit, _)| inst.control.reuse >> bit & 1 == 1) {
        let kept: Vec<_> = through(inst, port).collect();
        if kept.is_empty() || inst.control.yields || inst.unit >= Unit::Branch {
            return Err(format!("cannot keep an operand {port:?} for reuse"));
        }
        let writes = |inst: &Inst| through(inst, Port::Result).any(|it| kept.contains(&it));
        for (place, later) in code.iter().enumerate().skip(at) {
            let reads =
                later.unit < Unit::Branch && through(later, port).any(|it| kept.contains(&it));
            if place > at && reads {
                break;
            }
            if writes(later) || matches!(later.name, "BRA" | "BSYNC" | "CALL" | "RET" | "EXIT") {
                return Err(format!("keeps {} for reuse past {}", kept[0], describe(code, place)));
            }
        }
    }
    Ok(())
}

fn through(inst: &Inst, port: Port) -> impl Iterator<Item = Register> {
    let touches = inst.touches.iter().filter(move |touch| touch.port == port);
    touches.map(|touch| touch.register).filter(|register| register.file() == File::Vector)
}
