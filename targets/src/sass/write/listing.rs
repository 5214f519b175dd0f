//! The code as nvdisasm prints it, with each instruction's stall and scoreboards in a comment.

use super::{Placed, Program, Resources, Steps};
use crate::lines::Lines;
use crate::machine::Operand;
use crate::output::Output;
use crate::sass::generation::INSTRUCTION_BYTES;
use crate::sass::hazards::NO_SCOREBOARD;
use crate::sass::isa::choices::SPECIALS;
use crate::sass::isa::*;
use core::fmt::Write;
use scopegen_core::ir::Kernel;

const COMMENT_COLUMN: usize = 72;
/// The lines that name the target and a kernel, without its name.
pub(super) const FRAME_BYTES: usize = 160;
/// An address, a guarded sum of halves with two long literals, and a comment that names every scoreboard.
pub(super) const LONGEST_LINE: usize = 176;

pub(super) fn kernel(
    kernel: &Kernel<'_>,
    program: &Program<'_, impl Steps>,
    resources: Resources,
    out: &mut Output<'_>,
) {
    out.text("\n// ").decimal(program.instructions()).text(" instructions, ");
    out.decimal(resources.registers).text(" registers, ");
    out.decimal(resources.shared_bytes).text(" bytes of shared memory, ");
    out.decimal(resources.stack_bytes).text(" of stack\n").text(kernel.name()).text(":\n");
    let mut lines = Lines::of(kernel);
    let mut list = |placed: Placed<'_>| {
        if let Some(position) = lines.as_mut().and_then(|it| it.step(placed.inst.origin)) {
            out.text("\t// line ").decimal(position.line);
            out.text(", column ").decimal(position.column).text("\n");
        }
        let start = out.len();
        digits(out.text("\t/*"), placed.address, 4);
        instruction(&placed, out.text("*/ "));
        out.text(" ;");
        (out.len() - start..COMMENT_COLUMN).for_each(|_| _ = out.text(" "));
        let control = placed.control;
        out.text(" // stall ").decimal(control.stall.into());
        for (name, held) in [(", write ", control.until_written), (", read ", control.until_read)] {
            if held != NO_SCOREBOARD {
                out.text(name).decimal(held.into());
            }
        }
        let mut separator = ", wait ";
        for scoreboard in (0..u8::BITS).filter(|it| control.waits >> it & 1 != 0) {
            out.text(core::mem::replace(&mut separator, " ")).decimal(scoreboard);
        }
        out.text("\n");
    };
    program.each(&mut list);
    let rest = (program.end..program.bytes()).step_by(INSTRUCTION_BYTES as usize);
    rest.skip(1).for_each(|address| list(Placed::idle(address, 0)));
}

pub(in crate::sass) fn instruction(placed: &Placed<'_>, out: &mut Output<'_>) {
    let (inst, row) = (placed.inst, placed.inst.row());
    if !inst.guard().is_none() && inst.guard() != TRUE {
        predicate(out.text("@"), inst.guard());
        out.text(" ");
    }
    out.text(row.stem).text(alias(inst));
    for (suffix, choice) in row.suffixes.iter().zip(inst.choices.into_iter().chain([0])) {
        let chosen = suffix.names.iter().find(|it| it.0 == choice || suffix.names.len() == 1);
        out.text(chosen.map_or("", |it| it.1));
    }
    let mut separator = " ";
    for field in row.fields {
        let is_left_out = match field {
            Field::Carry => inst.defs[1].is_none(),
            Field::Presence => inst.uses[2].is_none() || inst.uses[2] == TRUE,
            Field::Accumulates => inst.uses[3] == TRUE,
            Field::GroupEnd => inst.immediate & ENDS_GROUP == 0,
            _ => false,
        };
        if !is_left_out {
            operand(placed, *field, out.text(core::mem::replace(&mut separator, ", ")));
        }
    }
}

/// nvdisasm names the products that are really moves, sums and shifts.
fn alias(inst: &Inst) -> &'static str {
    let [a, b, c, _] = inst.uses.map(|it| it.with_modifiers(0));
    match () {
        () if inst.op != Op::IMAD || b.is_in(UNIFORM) || c.is_in(UNIFORM) => "",
        () if a == ZERO || b == ZERO || b == literal(1) && c == ZERO => ".MOV",
        () if b == literal(1) => ".IADD",
        () if b.is_literal() && is_shift(b.value) && c == ZERO => ".SHL",
        () => "",
    }
}

fn operand(placed: &Placed<'_>, field: Field, out: &mut Output<'_>) {
    let inst = placed.inst;
    let (row, [a, b, c, _], immediate) = (inst.row(), inst.uses, inst.immediate);
    match field {
        Field::Result => register(out, row, inst.defs[0]),
        Field::Flag(index) => predicate(out, inst.defs[usize::from(index) % 2]),
        Field::Carry => predicate(out, inst.defs[1]),
        Field::A => source(out, row, a),
        Field::B | Field::Addend | Field::Far => source(out, row, b),
        Field::C => source(out, row, c),
        Field::Register(index, _) => plain_source(placed, index, out),
        Field::Predicate(index, _) => predicate(out, inst.uses[usize::from(index) % 4]),
        Field::Laid(index, _, layout) => {
            plain_source(placed, index, out);
            out.text(layout);
        }
        Field::Presence => predicate(out, c),
        Field::Lane(_) => hex(out, b.value),
        Field::Exchange => {
            register(out, row, b);
            register(out.text(", "), row, b.part(b.width / 2, 1));
        }
        Field::Immediate(..) | Field::Truths => hex(out, immediate),
        Field::Address => address(out, row, a, "", immediate),
        Field::UniformAddress if a.is_register() => address(out, row, a, "+URZ", immediate),
        Field::UniformAddress if immediate == 0 => _ = out.text("[URZ]"),
        Field::UniformAddress => {
            hex(out.text("[URZ+"), immediate);
            out.text("]");
        }
        Field::Global(_) => global_address(out, row, a, immediate),
        Field::CopyAddresses => {
            address(out, row, a, "", immediate);
            global_address(out.text(", "), row, b, 0);
        }
        Field::Constant => {
            signed(out.text("c[0x0]["), (immediate as i16).into());
            out.text("]");
        }
        Field::Special => {
            _ = out.text(SPECIALS.iter().find(|it| it.0 == immediate).map_or("", |it| it.1))
        }
        Field::Barrier => _ = out.text("B").decimal(immediate),
        Field::NamedBarrier => {
            let [number, threads] = inst.barrier().unwrap_or_default();
            hex(out, number);
            hex(out.text(", "), threads);
        }
        Field::Target | Field::Join | Field::Location => hex(out, placed.target),
        Field::Return => {
            register(out, row, a);
            out.text(" 0x0");
        }
        Field::Uniform(index, _, bracket) => {
            register(out.text(bracket), row, inst.uses[usize::from(index) % 4]);
            out.text(if bracket.is_empty() { "" } else { "]" });
        }
        Field::Descriptors(_) => {
            register(out.text("gdesc["), row, b);
            out.text("]").text(["", ".tnspA", ".tnspB", ".tnspA.tnspB"][immediate as usize % 4]);
        }
        Field::Accumulates => _ = out.text(if inst.uses[3].is_register() { "UP0" } else { "!UPT" }),
        Field::GroupEnd => _ = out.text("gsb0"),
        Field::Text(text) => _ = out.text(text),
    }
}

fn plain_source(placed: &Placed<'_>, source: u8, out: &mut Output<'_>) {
    register(out, placed.inst.row(), placed.inst.uses[usize::from(source) % 4]);
    out.text(if source == 0 && placed.reuses() { ".reuse" } else { "" });
}

fn register(out: &mut Output<'_>, row: &Row, operand: Operand) {
    match operand.is_register() {
        true => out.text(if operand.is_in(UNIFORM) { "UR" } else { "R" }).decimal(operand.value),
        false => out.text(if row.unit.is_uniform() { "URZ" } else { "RZ" }),
    };
}

fn predicate(out: &mut Output<'_>, operand: Operand) {
    out.text(if operand.modifiers & NEGATED != 0 { "!P" } else { "P" });
    if operand.is_register() {
        out.decimal(operand.value)
    } else {
        out.text("T")
    };
}

fn source(out: &mut Output<'_>, row: &Row, operand: Operand) {
    if operand.is_literal() {
        return number(out, row.number, operand.value);
    }
    let bar = if operand.modifiers & ABSOLUTE != 0 { "|" } else { "" };
    if operand.modifiers & NEGATED != 0 {
        out.text(if row.number == Number::Inverted { "~" } else { "-" });
    }
    register(out.text(bar), row, operand);
    out.text(bar).text(match operand.modifiers & HIGH_HALF {
        LOW_HALF => ".H0_H0",
        HIGH_HALF => ".H1_H1",
        _ => "",
    });
}

fn address(out: &mut Output<'_>, row: &Row, base: Operand, after_base: &str, offset: u32) {
    out.text("[");
    if base.is_register() || offset == 0 {
        register(out, row, base);
        out.text(after_base).text(if offset == 0 { "" } else { "+" });
    }
    if offset != 0 {
        hex(out, offset);
    }
    out.text("]");
}

fn global_address(out: &mut Output<'_>, row: &Row, base: Operand, offset: u32) {
    register(out.text("desc["), row, DESCRIPTOR);
    address(out.text("]"), row, base, ".64", offset);
}

fn digits(out: &mut Output<'_>, number: u32, least: u32) {
    for place in (0..(number.max(1).ilog2() / 4 + 1).max(least)).rev() {
        out.array([b"0123456789abcdef"[(number >> (4 * place) & 15) as usize]]);
    }
}

fn hex(out: &mut Output<'_>, number: u32) {
    digits(out.text("0x"), number, 1);
}

fn signed(out: &mut Output<'_>, number: i32) {
    hex(out.text(if number < 0 { "-" } else { "" }), number.unsigned_abs());
}

fn number(out: &mut Output<'_>, kind: Number, bits: u32) {
    match kind {
        Number::Bits => hex(out, bits),
        Number::Signed | Number::Inverted => signed(out, bits.cast_signed()),
        Number::F64 => float(out, bits, 11),
        Number::F32 => float(out, bits, 8),
        Number::F16 | Number::BF16 => {
            let exponent_bits = if kind == Number::F16 { 5 } else { 8 };
            float(out, bits & 0xffff_0000, exponent_bits);
            float(out.text(", "), bits << 16, exponent_bits);
        }
    }
}

/// The float whose highest bits these are, as C's `%.20g` prints it, or `%.20e` if it is large.
fn float(out: &mut Output<'_>, bits: u32, exponent_bits: u32) {
    const DIGITS: i32 = 20;
    const LARGE: f64 = 1e9;
    let (is_negative, top) = (bits >> 31 != 0, (1 << exponent_bits) - 1);
    let (exponent, fraction) = (bits << 1 >> (32 - exponent_bits), bits << (1 + exponent_bits));
    if exponent == top {
        let name =
            ["INF ", "SNAN ", "QNAN "][usize::from(fraction != 0) + (fraction >> 31) as usize];
        out.text(if is_negative { "-" } else { "+" }).text(name);
        return;
    }
    let unit = f64::from_bits(u64::from(exponent.max(1) + 1023 - top / 2) << 52);
    let size =
        (f64::from(fraction) / (1_u64 << 32) as f64 + f64::from(u8::from(exponent != 0))) * unit;
    out.text(if is_negative { "-" } else { "" });
    if size == 0.0 {
        out.text(if is_negative { "0.0 " } else { "0" });
        return;
    }
    let mut text = heapless::String::<48>::new();
    _ = write!(text, "{size:.*e}", DIGITS as usize - usize::from(size < LARGE));
    let (mantissa, power) = text.split_once('e').unwrap_or_default();
    let power: i32 = power.parse().unwrap_or(0);
    if size >= LARGE || power < -4 {
        out.text(if size >= LARGE { mantissa } else { trimmed(mantissa) });
        out.text(if power < 0 { "e-" } else { "e+" }).text(if power.abs() < 10 { "0" } else { "" });
        out.decimal(power.unsigned_abs());
    } else {
        text.clear();
        _ = write!(text, "{size:.*}", (DIGITS - 1 - power) as usize);
        out.text(trimmed(&text));
    }
}

fn trimmed(decimal: &str) -> &str {
    decimal.trim_end_matches('0').trim_end_matches('.')
}

/// Whether nvdisasm calls a product with this factor a shift.
const fn is_shift(factor: u32) -> bool {
    factor.is_power_of_two() && factor != 1 << 16 && factor != 1 << 31
}
