//! An instruction's bits, in the formats of the CDNA 3 manual's chapter on microcode.

use crate::amdgpu::machine::{Encoding, Flags, Inst, Kind, Op, Operand, Traits};

/// `s_nop 0`, which fills the gaps between kernels.
pub(crate) const FILLER: u32 = 0xbf80_0000;

/// The source code that stands for the word after the instruction.
const LITERAL: u32 = 255;
/// In place of a scalar address.
const OFF: u32 = 0x7f;

/// Its bytes: 4 or 8, and 0 for a label.
#[inline]
pub(crate) fn size(inst: &Inst) -> usize {
    use Encoding::{Pseudo, Sop1, Sop2, Sopc, Sopk, Sopp};
    match inst.row().encoding {
        Pseudo => 0,
        Sopp | Sopk => 4,
        Sop1 | Sop2 | Sopc if literal(inst).is_none() => 4,
        _ if inst.flags.contains(Flags::SHORT) && literal(inst).is_none() => 4,
        _ => 8,
    }
}

#[inline]
fn literal(inst: &Inst) -> Option<u32> {
    if inst.uses[1].kind == Kind::LABEL {
        return Some(inst.immediate as u32);
    }
    inst.uses.iter().find(|source| source.is_literal()).map(|source| source.value)
}

/// Both words, of which [`size`] bytes count.
#[inline]
pub(crate) fn encode(inst: &Inst) -> [u32; 2] {
    let row = inst.row();
    let (op, result) = (u32::from(row.code), inst.defs[0].value);
    let [a, b, c] = inst.uses.map(source);
    let is_short = inst.flags.contains(Flags::SHORT);
    let word = match row.encoding {
        Encoding::Pseudo => 0,
        Encoding::Sopp if inst.target().is_some() => {
            0xbf80_0000 | op << 16 | (inst.immediate / 4 - 1) as u32 & 0xffff
        }
        Encoding::Sopp => 0xbf80_0000 | op << 16 | inst.immediate as u32 & 0xffff,
        Encoding::Sopk => 0xb000_0000 | op << 23 | result << 16 | inst.immediate as u32 & 0xffff,
        Encoding::Sop1 => 0xbe80_0000 | result << 16 | op << 8 | a,
        Encoding::Sop2 => 0x8000_0000 | op << 23 | result << 16 | b << 8 | a,
        Encoding::Sopc => 0xbf00_0000 | op << 16 | b << 8 | a,
        Encoding::Vop1 if is_short => 0x7e00_0000 | result << 17 | op << 9 | a,
        Encoding::Vop2 if is_short => {
            let vector = if inst.op == Op::V_FMAMK_F32 { c } else { b };
            op << 25 | result << 17 | (vector & 0xff) << 9 | a
        }
        Encoding::Vopc if is_short => 0x7c00_0000 | op << 17 | (b & 0xff) << 9 | a,
        Encoding::Vop1 => return long_vector(inst, op + 320, [a, b, c]),
        Encoding::Vop2 => return long_vector(inst, op + 256, [a, b, c]),
        Encoding::Vopc | Encoding::Vop3 => return long_vector(inst, op, [a, b, c]),
        Encoding::Vop3p => return packed(inst, op, [a, b, c]),
        Encoding::Mfma => return [0xd380_0000 | op << 16 | result, a | b << 9 | c << 18],
        Encoding::Smem => return scalar_load(inst, op),
        Encoding::Ds => {
            let registers = a & 0xff | (b & 0xff) << 8 | (c & 0xff) << 16 | result << 24;
            return [0xd800_0000 | op << 17 | inst.immediate as u32 & 0xffff, registers];
        }
        Encoding::Global | Encoding::Scratch => return vector_memory(inst, op),
        Encoding::Cache => return [0xe000_0000 | op << 18 | cache_bits(inst, [14, 15, 17]), 0],
    };
    [word, literal(inst).unwrap_or(0)]
}

/// The nine bits that name a source, and 0 for none.
#[inline]
fn source(operand: Operand) -> u32 {
    // What to keep of the value, and what to add. Looking them up is quicker than three branches.
    const BY_KIND: [[u32; 2]; Kind::COUNT] =
        scopegen_core::table!(|number| match Kind::from_number(number) {
            Kind::VGPR => [u32::MAX, 256],
            Kind::LITERAL | Kind::LABEL => [0, LITERAL],
            _ => [u32::MAX, 0],
        });
    let [kept, added] = BY_KIND[operand.kind.number()];
    operand.value & kept | added
}

/// A bit for each source that has `modifier`.
#[inline]
pub(crate) fn sources_with(inst: &Inst, modifier: u8) -> u32 {
    let [a, b, c] = inst.uses.map(|source| u32::from(source.modifiers & modifier != 0));
    a | b << 1 | c << 2
}

/// What long and packed vector operations have in common.
#[inline]
fn three_sources(inst: &Inst, [a, b, c]: [u32; 3]) -> [u32; 2] {
    let selection = sources_with(inst, Operand::HIGH) << 11 | sources_with(inst, Operand::ABS) << 8;
    [selection | inst.defs[0].value, sources_with(inst, Operand::NEG) << 29 | c << 18 | b << 9 | a]
}

/// A carry takes the place of the absolute values.
#[inline]
fn long_vector(inst: &Inst, op: u32, [a, b, c]: [u32; 3]) -> [u32; 2] {
    let c = if inst.row().has(Traits::TIED) { 0 } else { c };
    let [first, second] = three_sources(inst, [a, b, c]);
    [0xd000_0000 | op << 16 | inst.defs[1].value << 8 | first, second]
}

fn packed(inst: &Inst, op: u32, sources: [u32; 3]) -> [u32; 2] {
    let [first, second] = three_sources(inst, sources);
    let high = !sources_with(inst, Operand::LOW_FOR_HIGH);
    [0xd380_0000 | op << 16 | (high >> 2 & 1) << 14 | first, (high & 3) << 27 | second]
}

fn scalar_load(inst: &Inst, op: u32) -> [u32; 2] {
    const IMMEDIATE: u32 = 1 << 17;
    let ([base, offset, _], immediate) = (inst.uses, inst.immediate as u32);
    let first = 0xc000_0000 | op << 18 | inst.defs[0].value << 6 | base.value >> 1;
    let has_register = u32::from(!offset.is_none());
    [first | IMMEDIATE | has_register << 14, offset.value << 25 | immediate]
}

fn vector_memory(inst: &Inst, op: u32) -> [u32; 2] {
    let [address, value, base] = inst.uses;
    let segment = match inst.row().encoding {
        Encoding::Scratch => 1 << 14 | u32::from(!address.is_none()) << 13,
        _ => 2 << 14,
    };
    let base = if base.is_none() { OFF } else { base.value };
    let offset = inst.immediate as u32 & 0x1fff;
    [
        0xdc00_0000 | op << 18 | cache_bits(inst, [16, 25, 17]) | segment | offset,
        inst.defs[0].value << 24 | base << 16 | value.value << 8 | address.value,
    ]
}

/// `sc0`, `sc1` and `nt` at the given positions.
fn cache_bits(inst: &Inst, [sc0, sc1, nt]: [u32; 3]) -> u32 {
    let policy = inst.cache_policy();
    let has = |flag| u32::from(policy.contains(flag));
    has(Flags::SC0) << sc0 | has(Flags::SC1) << sc1 | has(Flags::NT) << nt
}
