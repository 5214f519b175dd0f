//! Decodes instructions by a table of opcodes. A bit that no row gives a meaning must be zero.

mod asynchronous;
mod bits;
mod convert;
mod exchange;
mod fields;
mod float;
mod flow;
mod group;
mod half;
mod integer;
mod memory;
mod table;

use super::hopper::Hopper;
use super::inst::{Action, Control, File, Inst, Port, Unit};
use fields::{Fields, HAS_UNIFORM};
use table::Bank;

/// The instruction at this place of the code, or the rest of a sentence that says why there is none.
pub(super) fn decode(bits: u128, index: usize) -> Result<Inst, String> {
    let opcode = bits as usize & 0xfff;
    let at = |what: &str| format!("{what} at {:#x}", index * super::INSTRUCTION_BYTES);
    let row = table::find(opcode)
        .ok_or_else(|| format!("{} is not simulated", at(&format!("opcode {opcode:#x}"))))?;
    let mut fields = Fields::new(bits, index, row.bank != Bank::Vector);
    if row.bank == Bank::Uniform {
        fields.expect(HAS_UNIFORM, 1, 1);
    }
    let guard = fields.predicate_in(fields.is_uniform, 12, Port::Guard);
    let (control, action) = (control(&mut fields), (row.decode)(&mut fields));
    let touches =
        fields.finish().map_err(|why| format!("{} {why}", at(&format!("`{}`", row.name))))?;
    let (name, unit) = match action {
        Action::Hopper(Hopper::Announce) => ("WARPGROUP.ARRIVE", row.unit),
        // `CS2R` gives the time sooner than it clears.
        Action::Special { .. } if row.unit == Unit::Clear => (row.name, Unit::Alu),
        _ if row.name == "HADD2" && bits >> half::WIDENS & 1 == 1 => (row.name, Unit::Widen),
        _ => (row.name, row.unit),
    };
    let vector = touches.iter().map(|it| it.register).filter(|it| it.file() == File::Vector);
    let registers = vector.map(|it| u32::from(it.number()) + 1).max().unwrap_or(0);
    Ok(Inst { name, unit, guard, control, touches, registers, action })
}

fn control(fields: &mut Fields) -> Control {
    let mut board = |first| {
        let choices = [(7, 0), (0, 1), (1, 2), (2, 4), (3, 8), (4, 16), (5, 32)];
        fields.choose(first, 3, &choices)
    };
    Control {
        until_written: board(110),
        until_read: board(113),
        stall: fields.take(105, 4) as u8,
        yields: !fields.flag(109),
        waits: fields.take(116, 6) as u8,
        reuse: fields.take(122, 3) as u8,
    }
}
