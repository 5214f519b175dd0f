//! The opcode table. Each row is a form that ptxas writes too.

use super::Field::*;
use super::Number::*;
use super::choices::*;
use super::{Field, Row, Traits, Unit};
use bytemuck::{Pod, Zeroable};

/// The number of a row.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Op(u8);

macro_rules! table {
    ($($(#[$doc:meta])* $op:ident = $row:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($op),* }

        impl Op {
            $($(#[$doc])* pub(crate) const $op: Self = Self(Position::$op as u8);)*
            #[cfg(test)]
            pub(crate) const ALL: &[Self] = &[$(Self::$op),*];

            /// Runs the copy of `work` that is made for this operation's row.
            #[inline(always)]
            pub(crate) fn specialise(self, work: &mut impl PerRow) {
                match self {
                    $(Self::$op => work.run::<{ Position::$op as u8 }>(),)*
                    _ => {}
                }
            }
        }

        static ROWS: [Row; [$(Position::$op),*].len()] = [$($row),*];
    };
}

/// Work that is compiled once for each row, so that all that the row says is constant.
pub(crate) trait PerRow {
    fn run<const OP: u8>(&mut self);
}

impl Op {
    pub(crate) const fn row_of<const OP: u8>() -> &'static Row {
        &ROWS[OP as usize]
    }

    #[inline(always)]
    pub(crate) const fn row(self) -> &'static Row {
        &ROWS[self.0 as usize]
    }
}

impl core::fmt::Debug for Op {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}#{}", self.row().stem, self.0)
    }
}

/// A predicate field that is not used holds one of these.
const PT: u32 = 7;
const NOT_PT: u32 = 15;
const RZ: u32 = 255;
const URZ: u32 = 63;

const CONDITION: Field = Predicate(3, 87);
const DATA: Field = Register(1, 32);
const COMMUTING: Traits = Traits::B_ANY.union(Traits::COMMUTES);
const PRODUCT: Traits = COMMUTING.union(Traits::C_ANY);

const fn pseudo(stem: &'static str) -> Row {
    Row::new(stem, 0, Unit::Pseudo, &[])
}

const fn logic(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    Row::new(stem, opcode, Unit::Logic, fields).with(Traits::B_ANY)
}

const fn comparison(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    logic(stem, opcode, fields).set(84, PT)
}

const fn integer_product(stem: &'static str, opcode: u16, unit: Unit) -> Row {
    Row::new(stem, opcode, unit, &[Result, A, B, C]).of(Signed).set(81, PT).set(87, NOT_PT)
}

const fn rounded(stem: &'static str, opcode: u16, unit: Unit, fields: &'static [Field]) -> Row {
    let number = if matches!(unit, Unit::Double) { F64 } else { F32 };
    Row::new(stem, opcode, unit, fields).suffixes(&[ROUNDING]).of(number).with(COMMUTING)
}

const fn half(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    Row::new(stem, opcode, Unit::Half, fields)
        .of(F16)
        .with(Traits::B_LITERAL)
        .with(Traits::COMMUTES)
}

const fn slow(stem: &'static str, opcode: u16) -> Row {
    Row::new(stem, opcode, Unit::Slow, &[Result, B]).with(Traits::B_UNIFORM)
}

/// From a number of `from` bits to one of `to`.
const fn conversion(stem: &'static str, opcode: u16, to: u32, from: u32) -> Row {
    slow(stem, opcode).set(75, to.ilog2() - 3).set(84, from.ilog2() - 3)
}

const fn truncation(opcode: u16, to: u32, from: u32) -> Row {
    conversion("F2I", opcode, to, from).set(78, TO_ZERO as u32).of(if from == 64 {
        F64
    } else {
        F32
    })
}

const fn global(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    Row::new(stem, opcode, Unit::Global, fields).set(72, 1).set(84, 1)
}

const fn global_atomic(stem: &'static str, opcode: u16) -> Row {
    let row = global(stem, opcode, &[Text("PT"), Result, Global(64), DATA]);
    row.set(70, 3).set(81, PT).set(91, 1).with(Traits::ORDERS)
}

const fn reduction(stem: &'static str, opcode: u16) -> Row {
    global(stem, opcode, &[Global(64), DATA]).set(71, 1).set(90, 3).with(Traits::ORDERS)
}

const fn shared(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    Row::new(stem, opcode, Unit::Shared, fields)
}

const fn private(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    Row::new(stem, opcode, Unit::Global, fields).suffixes(&[SIZE]).set(84, 1).with(Traits::PRIVATE)
}

const fn ordering(stem: &'static str, opcode: u16, fields: &'static [Field], stall: u8) -> Row {
    Row::new(stem, opcode, Unit::Branch, fields).stalling(stall).with(Traits::ORDERS)
}

const fn control(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    Row::new(stem, opcode, Unit::Branch, fields).set(87, PT).with(Traits::PARTS)
}

/// An instruction of the whole warp, on the [`STAGE`](super::STAGE).
const fn staged(stem: &'static str, opcode: u16, fields: &'static [Field], stall: u8) -> Row {
    ordering(stem, opcode, fields, stall).set(91, 1).with(Traits::PARTS)
}

const fn tensor_copy(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    staged(stem, opcode, fields, 2).suffixes(&[RANK]).with(Traits::HOLDS_AS_READER)
}

const fn at_mbarrier(stem: &'static str, opcode: u16, fields: &'static [Field]) -> Row {
    shared(stem, opcode, fields).set(64, URZ).set(91, 1).with(Traits::ORDERS)
}

const fn group_product(stem: &'static str, opcode: u16, suffixes: &'static [Suffix]) -> Row {
    let fields = &[Result, Descriptors(24), Register(2, 64), Accumulates, GroupEnd];
    staged(stem, opcode, fields, 4).suffixes(suffixes).with(Traits::PINS)
}

/// The same group product, with its first factor in registers.
const fn from_registers(product: Row) -> Row {
    let fields =
        &[Result, Register(0, 24), Descriptors(32), Register(2, 64), Accumulates, GroupEnd];
    Row { fields, ..product }.set(10, 1)
}

const fn reallocation(stem: &'static str, fields: &'static [Field], unit: Unit) -> Row {
    Row { unit, ..staged(stem, 0x9c8, fields, 2) }.set(74, 1)
}

const BOX: Field = Uniform(1, 32, "[");
const MAP: Field = Uniform(0, 24, "[");
const HALF_PRODUCT: Row = group_product("HGMMA", 0x9f0, &[COLUMNS, HALF_FACTORS]).set(75, 1);
const TF32_PRODUCT: Row =
    group_product("HGMMA", 0x9f0, &[COLUMNS, at(0, &[(0, "x8.F32.TF32")])]).set(58, 1).set(75, 5);
const FP8_PRODUCT: Row =
    group_product("QGMMA", 0x9f3, &[COLUMNS, FIRST_FP8, SECOND_FP8]).set(75, 1);
const BYTE_PRODUCT: Row =
    group_product("IGMMA", 0x9f1, &[INTEGER_COLUMNS, FIRST_BYTES, SECOND_BYTES]);
const SUM: Row = logic("IADD3", 0x010, &[Result, Carry, A, B, C])
    .of(Signed)
    .with(Traits::COMMUTES)
    .set(77, NOT_PT)
    .set(84, PT);
const SCALED_SUM: Row =
    logic("LEA", 0x011, &[Result, A, B, Immediate(75, 5)]).set(81, PT).set(87, NOT_PT);
const BITWISE: Row = logic("LOP3.LUT", 0x012, &[]).set(87, NOT_PT);
const SHIFT: Row = logic("SHF", 0x019, &[Result, A, B, C])
    .suffixes(&[DIRECTION, SHIFTED, WORD])
    .with(Traits::C_ANY);
const MULTIPLY_ADD: Row = integer_product("IMAD", 0x024, Unit::Multiplier).set(73, 1).with(PRODUCT);
const HALF_FMA: Row = half("HFMA2", 0x031, &[Result, A, B, C]).with(Traits::C_LITERAL);
const HALF_EXTREME: Row =
    Row { unit: Unit::Widener, ..half("HMNMX2", 0x040, &[Result, A, B, CONDITION]) };
const TESTS: &[Field] = &[Flag(0), Text("PT"), A, B, CONDITION];
const FROM_WORD: Suffix = at(74, &[(UNSIGNED, ".U32"), (SIGNED, "")]);
const FROM_PAIR: Suffix = at(74, &[(UNSIGNED, ".U64"), (SIGNED, ".S64")]);
const TO_WORD: Suffix = at(72, &[(UNSIGNED, ".U32"), (SIGNED, "")]);
const TO_PAIR: Suffix = at(72, &[(UNSIGNED, ".U64"), (SIGNED, ".S64")]);

table! {
    /// Marks the label in its first source.
    LABEL = pseudo("LABEL").with(Traits::PARTS);
    COPY = pseudo("COPY");
    UNDEFINED = pseudo("UNDEFINED");
    /// Begins the life of its result, or keeps its first source until here, for the sake of group products.
    PIN = pseudo("PIN").with(Traits::PARTS).with(Traits::PINS);
    /// The immediate is the mask of its pipes. A group's sources are its size and its sequence.
    SCHEDULE_BARRIER = pseudo("SCHEDULE_BARRIER");
    SCHEDULE_GROUP = pseudo("SCHEDULE_GROUP");

    MOV = logic("MOV", 0x002, &[Result, B]).set(72, 15);
    /// Zeroes a pair.
    CS2R = Row::new("CS2R", 0x805, Unit::Clearer, &[Result, Text("SRZ")]).set(72, RZ).set(80, 1);
    /// Reads a clock that ticks every 2³² nanoseconds.
    CS2R_CLOCK = Row::new("CS2R.32", 0x805, Unit::Clearer, &[Result, Text("SR_GLOBALTIMERHI")]).set(72, 0x53);
    /// A if the predicate holds, and else B.
    SEL = logic("SEL", 0x007, &[Result, A, B, CONDITION]);
    /// Each hexadecimal digit of B picks a byte of A, or from 4 on of C.
    PRMT = Row::new("PRMT", 0x016, Unit::Logic, &[Result, A, B, C]).with(Traits::B_LITERAL);

    IADD3 = SUM.set(87, NOT_PT).or_uniform(Op::UIADD3);
    /// It adds its predicate too.
    IADD3_X = Row {
        stem: "IADD3.X",
        fields: &[Result, Carry, A, B, C, CONDITION, Text("!PT")],
        ..SUM.of(Inverted).set(74, 1).with(Traits::READS_PREDICATE)
    };
    /// B is never a general register.
    VIADD = Row::new("VIADD", 0x036, Unit::Multiplier, &[Result, A, B]).with(Traits::B_ANY);
    /// A, shifted left by the immediate, plus B.
    LEA = SCALED_SUM.set(64, RZ).or_uniform(Op::ULEA);
    IMAD = MULTIPLY_ADD.or_uniform(Op::UIMAD);
    IMAD_WIDE = integer_product("IMAD.WIDE", 0x025, Unit::WideMultiplier)
        .suffixes(&[SIGN])
        .with(COMMUTING)
        .with(Traits::C_UNIFORM);
    /// The upper word of what `IMAD_WIDE` gives.
    IMAD_HI = integer_product("IMAD.HI", 0x027, Unit::WideMultiplier).suffixes(&[SIGN]).with(COMMUTING);
    /// C plus the products of the bytes of A with those of B.
    IDP = Row::new("IDP.4A", 0x026, Unit::Multiplier, &[Result, A, B, C])
        .suffixes(&[BYTES])
        .with(Traits::B_UNIFORM)
        .with(Traits::COMMUTES);
    IABS = Row::new("IABS", 0x013, Unit::Logic, &[Result, B]).with(Traits::B_UNIFORM);
    /// The minimum if the predicate holds, and else the maximum.
    VIMNMX = logic("VIMNMX", 0x048, &[Result, A, B, CONDITION])
        .suffixes(&[TO_WORD])
        .of(Signed)
        .with(Traits::COMMUTES)
        .set(81, PT)
        .set(84, PT);
    /// The unsigned minimum of A + B and C.
    VIADDMNMX = Row::new("VIADDMNMX.U32", 0x046, Unit::Logic, &[Result, A, B, C, Text("PT")]).set(87, PT);
    LOP3 = Row { fields: &[Result, A, B, C, Immediate(72, 8), Text("!PT")], ..BITWISE }
        .set(81, PT)
        .or_uniform(Op::ULOP3);
    /// Whether any bit of what `LOP3` gives is set.
    LOP3_TEST = Row { fields: &[Flag(0), Text("RZ"), A, B, C, Immediate(72, 8), Text("!PT")], ..BITWISE }
        .set(16, RZ);
    /// Shifts C and A, as the upper and lower word of one number, by B.
    SHF = SHIFT.or_uniform(Op::USHF);
    BREV = Row::new("BREV", 0x101, Unit::Slow, &[Result, B]);
    POPC = slow("POPC", 0x109);
    /// The position of the highest bit that is set, or −1.
    FLO = slow("FLO.U32", 0x100).set(81, PT);

    UIADD3 = SUM.set(87, NOT_PT).on_uniforms("UIADD3");
    ULEA = SCALED_SUM.set(64, 63).on_uniforms("ULEA");
    UIMAD = MULTIPLY_ADD.on_uniforms("UIMAD");
    ULOP3 = Row { fields: &[Result, A, B, C, Immediate(72, 8), Text("!UPT")], ..BITWISE }
        .set(81, PT)
        .on_uniforms("ULOP3.LUT");
    USHF = SHIFT.on_uniforms("USHF");

    ISETP = comparison("ISETP", 0x00c, TESTS).suffixes(&[RELATION, SIGN, COMBINATION]).of(Signed).set(68, PT);
    /// Compares upper words. C is the predicate from the lower ones.
    ISETP_EX = comparison("ISETP", 0x00c, &[Flag(0), Text("PT"), A, B, CONDITION, Predicate(2, 68)])
        .suffixes(&[RELATION, SIGN, COMBINATION, at(0, &[(0, ".EX")])])
        .of(Signed)
        .set(72, 1);
    FSETP = comparison("FSETP", 0x00b, TESTS).suffixes(&[F32_RELATION, COMBINATION]).of(F32);
    DSETP = Row::new("DSETP", 0x02a, Unit::Double, &[Flag(0), Text("PT"), A, Addend, CONDITION])
        .suffixes(&[F64_RELATION, COMBINATION])
        .of(F64)
        .with(Traits::B_ANY)
        .set(84, PT);
    PLOP3 = Row::new("PLOP3.LUT", 0x81c, Unit::Logic, &[
        Flag(0), Text("PT"), Predicate(0, 87), Predicate(1, 77), Text("PT"), Truths, Text("0x0"),
    ]).set(68, PT).set(84, PT);

    FADD = rounded("FADD", 0x021, Unit::Multiplier, &[Result, A, Addend]);
    FMUL = rounded("FMUL", 0x020, Unit::Multiplier, &[Result, A, B]).set(86, 1);
    FFMA = rounded("FFMA", 0x023, Unit::Multiplier, &[Result, A, B, C]).with(PRODUCT);
    FMNMX = logic("FMNMX", 0x009, &[Result, A, B, CONDITION]).of(F32).with(Traits::COMMUTES);
    /// Whether A ÷ B is beyond the usual sequence, because of its exponents.
    FCHK = Row::new("FCHK", 0x102, Unit::Slow, &[Flag(0), A, B]).of(F32).with(Traits::B_ANY);
    MUFU = slow("MUFU", 0x108).suffixes(&[FUNCTION]).of(F32);
    DADD = rounded("DADD", 0x029, Unit::Double, &[Result, A, Far]);
    DMUL = rounded("DMUL", 0x028, Unit::Double, &[Result, A, B]);
    DFMA = rounded("DFMA", 0x02b, Unit::Double, &[Result, A, B, C]).with(PRODUCT);
    HADD2 = half("HADD2", 0x030, &[Result, A, Addend]);
    HMUL2 = half("HMUL2", 0x032, &[Result, A, B]);
    HFMA2 = HALF_FMA;
    /// The same on a second pipe, which keeps the distances of f64. No half of a source can stand for the other.
    HFMA2_MMA = Row { unit: Unit::Double, ..half("HFMA2.MMA", 0x035, &[Result, A, B, C]) }
        .with(Traits::C_LITERAL);
    HFMA2_BF16 = Row { stem: "HFMA2.BF16_V2", ..HALF_FMA }.of(BF16).set(85, 1);
    /// The minima if the predicate holds, and else the maxima.
    HMNMX2 = HALF_EXTREME;
    HMNMX2_BF16 = Row { stem: "HMNMX2.BF16_V2", ..HALF_EXTREME }.of(BF16).set(85, 1);

    /// An f16 as an f32.
    HADD2_F32 = Row::new("HADD2.F32", 0x030, Unit::Widener, &[Result, Text("-RZ"), B])
        .of(F16)
        .set(24, RZ)
        .set(72, 1)
        .set(78, 1);
    /// Rounds A into the upper half and B into the lower.
    F2FP = Row::new("F2FP", 0x03e, Unit::Logic, &[Result, A, B])
        .suffixes(&[at(76, &[(0, ".F16.F32.PACK_AB"), (1, ".BF16.F32.PACK_AB")])])
        .with(Traits::B_UNIFORM)
        .set(64, RZ);
    /// Rounds A into the second byte and B into the first, and clears the rest.
    F2FP_TO_8 = Row::new("F2FP.SATFINITE", 0x03e, Unit::Logic, &[Result, A, B, Text("RZ")])
        .suffixes(&[FP8, at(0, &[(0, ".F32.PACK_AB_MERGE_C")])])
        .set(64, RZ)
        .set(77, 3)
        .set(87, 9);
    /// The lowest two bytes as two f16.
    F2FP_FROM_8 = Row::new("F2FP.F16.E4M3.UNPACK_B", 0x03e, Unit::Logic, &[Result, B])
        .with(Traits::B_UNIFORM)
        .set(24, RZ)
        .set(64, RZ)
        .set(73, 3)
        .set(87, 4);
    F2F_32_64 = conversion("F2F.F32.F64", 0x110, 32, 64).of(F64);
    F2F_64_32 = conversion("F2F.F64.F32", 0x110, 64, 32).of(F32);
    FRND = conversion("FRND", 0x107, 32, 32).suffixes(&[TO_WHOLE]).of(F32);
    FRND_64 = conversion("FRND.F64", 0x113, 64, 64).suffixes(&[TO_WHOLE]).of(F64);
    I2F_32_32 = Row { unit: Unit::Logic, ..conversion("I2FP.F32", 0x045, 32, 32) }
        .suffixes(&[at(74, &[(UNSIGNED, ".U32"), (SIGNED, ".S32")])]);
    I2F_32_64 = conversion("I2F", 0x112, 32, 64).suffixes(&[FROM_PAIR]);
    I2F_64_32 = conversion("I2F.F64", 0x112, 64, 32).suffixes(&[FROM_WORD]);
    I2F_64_64 = conversion("I2F.F64", 0x112, 64, 64).suffixes(&[FROM_PAIR]);
    F2I_32_32 = truncation(0x105, 32, 32).suffixes(&[TO_WORD, at(0, &[(0, ".TRUNC.NTZ")])]).set(77, 1);
    F2I_32_64 = truncation(0x111, 32, 64).suffixes(&[TO_WORD, at(0, &[(0, ".F64.TRUNC")])]);
    F2I_64_32 = truncation(0x111, 64, 32).suffixes(&[TO_PAIR, at(0, &[(0, ".TRUNC")])]);
    F2I_64_64 = truncation(0x111, 64, 64).suffixes(&[TO_PAIR, at(0, &[(0, ".F64.TRUNC")])]);

    S2R = Row::new("S2R", 0x919, Unit::Slow, &[Result, Special]);
    S2UR = Row::new("S2UR", 0x9c3, Unit::Slow, &[Result, Special]);
    LDC = Row::new("LDC", 0xb82, Unit::Slow, &[Result, Constant]).suffixes(&[CONSTANT_SIZE]).set(24, RZ);
    ULDC = Row::new("ULDC", 0xab9, Unit::UniformLoad, &[Result, Constant]).suffixes(&[CONSTANT_SIZE]);

    LDG = Row::new("LDG.E", 0x981, Unit::Global, &[Result, Global(32)])
        .suffixes(&[EVICTION, SIZE, STRENGTH])
        .set(72, 1)
        .set(76, 1)
        .set(81, PT)
        .set(90, 3)
        .with(Traits::LOADS);
    STG = Row::new("STG.E", 0x986, Unit::Global, &[Global(64), DATA])
        .suffixes(&[EVICTION, SIZE, STORE_STRENGTH])
        .set(72, 1)
        .set(76, 1)
        .set(90, 3)
        .with(Traits::STORES);
    /// The choice after the size of every load and store is its strength, though only global ones encode it.
    LDS = shared("LDS", 0x984, &[Result, Address]).suffixes(&[SIZE]).with(Traits::LOADS);
    STS = shared("STS", 0x388, &[Address, DATA]).suffixes(&[SIZE]).with(Traits::STORES);
    LDL = private("LDL", 0x983, &[Result, Address]).with(Traits::LOADS);
    STL = private("STL", 0x387, &[Address, DATA]).with(Traits::STORES);
    ATOMG = global_atomic("ATOMG.E", 0x9a8).suffixes(&[UPDATE, UPDATED, ATOMIC_STRENGTH]);
    ATOMG_FLOAT = global_atomic("ATOMG.E.ADD", 0x9a3).suffixes(&[ADDED, ATOMIC_STRENGTH]);
    ATOMG_CAS = global("ATOMG.E.CAS", 0x3a9, &[Text("PT"), Result, Address, Exchange])
        .suffixes(&[EXCHANGED, ATOMIC_STRENGTH])
        .set(81, PT)
        .with(Traits::ORDERS);
    REDG = reduction("REDG.E", 0x98e).suffixes(&[REDUCTION, UPDATED, ATOMIC_STRENGTH]);
    REDG_FLOAT = reduction("REDG.E.ADD", 0x9a6).suffixes(&[ADDED, ATOMIC_STRENGTH]);
    ATOMS = shared("ATOMS", 0x38c, &[Result, Address, DATA])
        .suffixes(&[UPDATE, at(73, UPDATED.names.split_at(2).0)])
        .with(Traits::ORDERS);
    /// Each lane adds one. Lanes that have the same address take one turn together.
    ATOMS_COUNT = shared("ATOMS.POPC.INC.32", 0xf8c, &[Text("RZ"), UniformAddress])
        .set(16, RZ)
        .set(64, URZ)
        .set(87, 0b1_1011)
        .with(Traits::ORDERS);
    ATOMS_SWAP_64 = shared("ATOMS.EXCH.64", 0x38c, &[Result, Address, DATA])
        .set(73, OF_U64 as u32)
        .set(87, SWAP as u32)
        .with(Traits::ORDERS);
    ATOMS_CAS = shared("ATOMS.CAS", 0x38d, &[Result, Address, Exchange])
        .suffixes(&[EXCHANGED])
        .with(Traits::ORDERS);

    MEMBAR_BLOCK = ordering("MEMBAR", 0x992, &[], 6)
        .suffixes(&[FENCE, at(0, &[(0, ".CTA")])])
        .with(Traits::HOLDS_AS_READER);
    /// `ERRBAR` and `CGAERRBAR` follow it, with nothing between.
    MEMBAR = ordering("MEMBAR", 0x992, &[], 6).suffixes(&[FENCE, REACH]).with(Traits::PARTS);
    ERRBAR = ordering("ERRBAR", 0x9ab, &[], 0).with(Traits::PARTS);
    CGAERRBAR = ordering("CGAERRBAR", 0x5ab, &[], 6).with(Traits::PARTS);
    /// Empties the first-level cache.
    CCTL = ordering("CCTL.IVALL", 0x98f, &[], 4).set(24, RZ).set(89, 1).with(Traits::DRAINS);
    DRAIN = ordering("NOP", 0x918, &[], 1).with(Traits::DRAINS);
    BAR = ordering("BAR.SYNC.DEFER_BLOCKING", 0xb1d, &[Text("0x0")], 6).set(80, 1);
    BAR_WAIT = ordering("BAR.SYNC.DEFER_BLOCKING", 0xb1d, &[NamedBarrier], 6).set(80, 1);
    BAR_ARRIVE = ordering("BAR.ARV", 0xb1d, &[NamedBarrier], 6).set(77, 1);

    /// Copies from global memory to shared, or writes zeros where its third source is false.
    LDGSTS = Row::new("LDGSTS.E", 0xfae, Unit::Global, &[CopyAddresses, Presence])
        .suffixes(&[CACHING, at(73, SIZE.names.split_at(4).1)])
        .set(70, 1)
        .set(76, 1)
        .set(84, 1)
        .set(91, 1)
        .with(Traits::ORDERS);
    /// Holds the scoreboard for copies until those before it are done.
    LDGDEPBAR = ordering("LDGDEPBAR", 0x9af, &[], 4);
    DEPBAR = ordering("DEPBAR.LE", 0x91a, &[Text("SB0"), Immediate(38, 6)], 4).set(47, 1);
    LDSM = shared("LDSM.16", 0x83b, &[Result, Address]).suffixes(&[TRANSPOSED, TILES]).with(Traits::LOADS);
    STSM = shared("STSM.16", 0x844, &[Address, DATA]).suffixes(&[TRANSPOSED, TILES]).with(Traits::STORES);
    HMMA = Row::new("HMMA.16816.F32", 0x23c, Unit::Matrix, &[Result, Register(0, 24), DATA, Register(2, 64)])
        .suffixes(&[at(82, &[(0, ""), (1, ".BF16")])])
        .set(75, 3);
    HMMA_TF32 = Row::new("HMMA.1688.F32.TF32", 0x23c, Unit::Matrix, &[Result, Register(0, 24), DATA, Register(2, 64)])
        .set(76, 1)
        .set(83, 1);
    IMMA = Row::new("IMMA.16832", 0x237, Unit::Matrix, &[Result, Laid(0, 24, ".ROW"), Laid(1, 32, ".COL"), Register(2, 64)])
        .suffixes(&[at(76, SECOND_BYTES.names), at(78, SECOND_BYTES.names)])
        .set(74, 3)
        .set(86, 1);

    /// Takes a register of one active lane.
    R2UR = Row::new("R2UR", 0x2ca, Unit::Crossing, &[Result, Register(0, 24)]).set(81, PT);
    /// These two write and read the [`UNIFORM_FLAG`](super::UNIFORM_FLAG).
    VOTEU = Row::new("VOTEU.ALL", 0x886, Unit::Crossing, &[Text("UP0"), Predicate(0, 87)]).set(16, URZ);
    PLOP3_UNIFORM = Row::new("PLOP3.LUT", 0x81c, Unit::Logic, &[Flag(0), Text("PT, PT, PT, UP0, 0x80, 0x0")])
        .set(67, 1)
        .set(76, 15)
        .set(84, PT)
        .set(87, PT);
    /// Holds in one of the lanes that run it.
    ELECT = Row::new("ELECT", 0x82f, Unit::Vote, &[Flag(0), Text("URZ"), Text("PT")]).set(16, URZ).set(87, PT);
    /// Waits for the scoreboards of the instruction before it.
    AWAIT = ordering("NOP", 0x918, &[], 1).with(Traits::DRAINS).with(Traits::PARTS);
    /// Waits until all that came before is over.
    PAUSE = ordering("NOP", 0x918, &[], 8).with(Traits::DRAINS).with(Traits::SETTLES).with(Traits::PARTS);
    /// Orders shared memory's ordinary accesses before those of the asynchronous units.
    FENCE_ASYNC = ordering("FENCE.VIEW.ASYNC.S", 0x3c6, &[], 4).with(Traits::HOLDS_AS_WRITER).with(Traits::PARTS);
    UCGABAR_ARV = staged("UCGABAR_ARV", 0x9c7, &[], 6);
    UCGABAR_WAIT = staged("UCGABAR_WAIT", 0xdc7, &[], 1);
    /// Writes an mbarrier's 64 bits.
    SYNCS_EXCH = staged("SYNCS.EXCH.64", 0x5b2, &[Text("URZ"), MAP, Uniform(1, 32, "")], 2)
        .set(16, URZ)
        .set(72, 1)
        .with(Traits::HOLDS_AS_WRITER);
    SYNCS_ARRIVE = at_mbarrier("SYNCS.ARRIVE.TRANS64", 0x9a7, &[Text("RZ"), UniformAddress, DATA])
        .suffixes(&[HOME, EXPECTATION])
        .set(16, RZ);
    /// Whether the phase is over whose parity is the highest bit of the second source. It may sleep first.
    SYNCS_TRY = at_mbarrier("SYNCS.PHASECHK.TRANS64.TRYWAIT", 0x5a7, &[Flag(0), UniformAddress, DATA])
        .set(70, 1)
        .set(72, 1);
    /// The second source holds the shared address, the mbarrier's if it is a load, and the coordinates.
    UTMALDG = tensor_copy("UTMALDG", 0x5b4, &[BOX, MAP]);
    /// The upper half of the third is the mask of the blocks.
    UTMALDG_MULTICAST = tensor_copy("UTMALDG", 0x3b4, &[BOX, MAP, Uniform(2, 64, "")])
        .suffixes(&[RANK, at(0, &[(0, ".MULTICAST")])])
        .set(75, 1);
    UTMASTG = tensor_copy("UTMASTG", 0x3b5, &[BOX, MAP]);
    /// Holds the scoreboard for copies until the tensor stores before it are done.
    UTMACMDFLUSH = ordering("UTMACMDFLUSH", 0x9b7, &[], 4);
    /// Begins a run of group products.
    WARPGROUP_ARRIVE = ordering("WARPGROUP.ARRIVE", 0x9c5, &[], 6)
        .with(Traits::PARTS)
        .with(Traits::DRAINS)
        .with(Traits::SETTLES);
    WARPGROUP_DEPBAR = ordering("WARPGROUP.DEPBAR.LE", 0x9c5, &[Text("gsb0"), Immediate(72, 3)], 2)
        .set(47, 1)
        .set(80, 1)
        .with(Traits::PARTS)
        .with(Traits::PINS);
    HGMMA = HALF_PRODUCT;
    HGMMA_HELD = from_registers(HALF_PRODUCT);
    HGMMA_TF32 = TF32_PRODUCT;
    HGMMA_TF32_HELD = from_registers(TF32_PRODUCT);
    QGMMA = FP8_PRODUCT;
    QGMMA_HELD = from_registers(FP8_PRODUCT);
    IGMMA = BYTE_PRODUCT;
    IGMMA_HELD = from_registers(BYTE_PRODUCT);
    /// Only ends a group.
    HGMMA_IDLE = staged("HGMMA.64x8x16.F16", 0x9f0, &[Text("RZ, gdesc[URZ], RZ, !UPT, gsb0")], 4)
        .set(16, RZ)
        .set(24, URZ)
        .set(64, RZ)
        .set(90, 1);
    /// Tries to have as many registers as the immediate says, and sets the uniform flag if it then does.
    USETMAXREG_GROW = reallocation("USETMAXREG.TRY_ALLOC.CTAPOOL", &[Text("UP0"), Immediate(32, 8)], Unit::Slow)
        .set(73, 1);
    USETMAXREG_SHRINK = reallocation("USETMAXREG.DEALLOC.CTAPOOL", &[Immediate(32, 8)], Unit::Branch)
        .set(72, 1)
        .set(81, PT)
        .with(Traits::HOLDS_AS_WRITER);

    /// The mask of the active lanes in which its source holds, and whether there is one.
    VOTE = Row::new("VOTE.ANY", 0x806, Unit::Vote, &[Result, Text("PT"), Predicate(0, 87)]).set(72, 1).set(81, PT);
    VOTE_ANY = Row::new("VOTE.ANY", 0x806, Unit::Vote, &[Flag(0), Predicate(0, 87)]).set(16, RZ).set(72, 1);
    /// The immediate is the last lane that it may reach.
    SHFL = shared("SHFL", 0x589, &[Text("PT"), Result, Register(0, 24), DATA, Immediate(40, 5)])
        .suffixes(&[SHUFFLE])
        .set(81, PT);
    SHFL_BY = shared("SHFL", 0xf89, &[Text("PT"), Result, Register(0, 24), Lane(53), Immediate(40, 5)])
        .suffixes(&[SHUFFLE])
        .set(81, PT);
    WARPSYNC = control("WARPSYNC", 0x348, &[Register(0, 24)]);
    WARPSYNC_ALL = control("WARPSYNC.ALL", 0x948, &[]);

    BRA = control("BRA", 0x947, &[Target]);
    /// Its lanes never come back, so the passes take it for an exit.
    BRA_TO_TRAP = control("BRA", 0x947, &[Target]);
    /// Notes the active lanes in a convergence barrier.
    BSSY = control("BSSY", 0x945, &[Barrier, Join]).stalling(1);
    /// Waits for the lanes of the barrier. Its label names the instruction after it.
    BSYNC = control("BSYNC", 0x941, &[Barrier]);
    /// Takes lanes out of the barrier.
    BREAK = control("BREAK", 0x942, &[Barrier]);
    /// Lets the warp's other lanes run, even past a barrier that waits for these.
    YIELD = control("YIELD", 0x946, &[]);
    MOV_LOCATION = Row::new("MOV", 0x802, Unit::Logic, &[Result, Location]).set(72, 15);
    /// The label in its second source names the instruction after it.
    CALL = control("CALL.REL.NOINC", 0x944, &[Target]).set(86, 1).with(Traits::DRAINS);
    RET = control("RET.REL.NODEC", 0x950, &[Return]).set(86, 1).with(Traits::DRAINS);
    EXIT = control("EXIT", 0x94d, &[]);
    BPT = ordering("BPT.TRAP", 0x95c, &[Text("0x1")], 5).set(34, 1).set(84, 3).with(Traits::PARTS);
    NOP = Row::new("NOP", 0x918, Unit::Branch, &[]).stalling(0);
}
