//! The suffixes of mnemonics, and the values that an instruction chooses for them.

/// A field of bits, and the name of each value that we use.
#[derive(Clone, Copy)]
pub(crate) struct Suffix {
    pub(crate) position: u8,
    pub(crate) names: &'static [(u8, &'static str)],
}

pub(super) const fn at(position: u8, names: &'static [(u8, &'static str)]) -> Suffix {
    Suffix { position, names }
}

macro_rules! suffix {
    ($suffix:ident at $position:literal { $($choice:ident = $value:literal $name:literal),* $(,)? }) => {
        $(pub(crate) const $choice: u8 = $value;)*
        pub(super) const $suffix: Suffix = at($position, &[$(($choice, $name)),*]);
    };
}

suffix!(SIGN at 73 { UNSIGNED = 0 ".U32", SIGNED = 1 "" });
suffix!(RELATION at 76 {
    LESS = 1 ".LT", EQUAL = 2 ".EQ", AT_MOST = 3 ".LE", GREATER = 4 ".GT", DIFFERENT = 5 ".NE",
    AT_LEAST = 6 ".GE",
});
/// Added to a relation of floats, it makes that hold of a NaN.
pub(crate) const OR_UNORDERED: u8 = 8;
/// Relations of f64 that tell whether the first source is the minimum or the maximum.
pub(crate) const IS_MINIMUM: u8 = 0;
pub(crate) const IS_MAXIMUM: u8 = 15;
const FLOAT_RELATIONS: &[(u8, &str)] = &[
    (IS_MINIMUM, ".MIN"),
    (IS_MAXIMUM, ".MAX"),
    (LESS, ".LT"),
    (EQUAL, ".EQ"),
    (AT_MOST, ".LE"),
    (GREATER, ".GT"),
    (DIFFERENT, ".NE"),
    (AT_LEAST, ".GE"),
    (DIFFERENT | OR_UNORDERED, ".NEU"),
];
pub(super) const F64_RELATION: Suffix = at(76, FLOAT_RELATIONS);
pub(super) const F32_RELATION: Suffix = at(76, FLOAT_RELATIONS.split_at(2).1);
suffix!(COMBINATION at 74 { BOTH = 0 ".AND", EITHER = 1 ".OR", ONE_OF = 2 ".XOR" });

suffix!(DIRECTION at 76 { LEFT = 0 ".L", RIGHT = 1 ".R" });
suffix!(SHIFTED at 73 { S64 = 0 ".S64", U64 = 1 ".U64", S32 = 2 ".S32", U32 = 3 ".U32" });
suffix!(WORD at 80 { LOW = 0 "", HIGH = 1 ".HI" });

suffix!(ROUNDING at 78 { NEAREST = 0 "", DOWN = 1 ".RM", UP = 2 ".RP", TO_ZERO = 3 ".RZ" });
pub(super) const TO_WHOLE: Suffix =
    at(78, &[(NEAREST, ""), (DOWN, ".FLOOR"), (UP, ".CEIL"), (TO_ZERO, ".TRUNC")]);
suffix!(FUNCTION at 74 {
    COSINE = 0 ".COS", SINE = 1 ".SIN", EXP2 = 2 ".EX2", LOG2 = 3 ".LG2", RECIPROCAL = 4 ".RCP",
    INVERSE_ROOT = 5 ".RSQ", RECIPROCAL_64 = 6 ".RCP64H", INVERSE_ROOT_64 = 7 ".RSQ64H",
    ROOT = 8 ".SQRT",
});

suffix!(BYTES at 73 { UNSIGNED_BYTES = 0 ".U8.U8", SIGNED_BYTES = 3 ".S8.S8" });
suffix!(FP8 at 76 { E5M2 = 0 ".E5M2", E4M3 = 1 ".E4M3" });

suffix!(SIZE at 73 {
    BYTE = 0 ".U8", SIGNED_BYTE = 1 ".S8", SHORT = 2 ".U16", SIGNED_SHORT = 3 ".S16", ONE_WORD = 4 "",
    TWO_WORDS = 5 ".64", FOUR_WORDS = 6 ".128",
});
pub(super) const CONSTANT_SIZE: Suffix = at(73, SIZE.names.split_at(6).0);

/// The size of an access to `width` whole registers.
pub(crate) const fn words(width: u8) -> u8 {
    ONE_WORD + width / 2
}

suffix!(STRENGTH at 77 {
    READ_ONLY = 4 ".CONSTANT", WEAK = 0 "", IN_BLOCK = 5 ".STRONG.SM", IN_GPU = 7 ".STRONG.GPU",
    IN_SYSTEM = 10 ".STRONG.SYS",
});
pub(super) const STORE_STRENGTH: Suffix = at(77, STRENGTH.names.split_at(1).1);
pub(super) const ATOMIC_STRENGTH: Suffix = at(77, STRENGTH.names.split_at(2).1);
suffix!(EVICTION at 84 { EVICT_FIRST = 0 ".EF", EVICT_IN_TURN = 1 "", EVICT_LAST = 2 ".EL", UNCACHED = 5 ".NA" });
suffix!(UPDATE at 87 {
    ADD = 0 ".ADD", MINIMUM = 1 ".MIN", MAXIMUM = 2 ".MAX", AND = 5 ".AND", OR = 6 ".OR",
    XOR = 7 ".XOR", SWAP = 8 ".EXCH",
});
pub(super) const REDUCTION: Suffix = at(87, UPDATE.names.split_at(6).0);
suffix!(UPDATED at 73 { OF_U32 = 0 "", OF_S32 = 1 ".S32", OF_U64 = 2 ".64", OF_S64 = 3 ".S64" });
pub(super) const EXCHANGED: Suffix = at(73, &[(OF_U32, ""), (OF_U64, ".64")]);
suffix!(ADDED at 73 { OF_F32 = 9 ".F32.FTZ.RN", OF_F64 = 15 ".F64.RN" });
suffix!(FENCE at 79 { SEQUENTIAL = 0 ".SC", ACQUIRE_RELEASE = 1 ".ALL" });
suffix!(REACH at 76 { GPU = 2 ".GPU", SYSTEM = 3 ".SYS" });
suffix!(CACHING at 81 { BYPASSING = 0 ".BYPASS", CACHED = 1 "" });

suffix!(SHUFFLE at 58 { INDEXED = 0 ".IDX", BELOW = 1 ".UP", ABOVE = 2 ".DOWN", ACROSS = 3 ".BFLY" });
pub(super) const TRANSPOSED: Suffix = at(78, &[(0, ".M88"), (1, ".MT88")]);
suffix!(TILES at 72 { TWO_TILES = 1 ".2", FOUR_TILES = 2 ".4" });

suffix!(HOME at 74 { IN_OWN_BLOCK = 0 "", IN_ANY_BLOCK = 1 ".RED" });
suffix!(EXPECTATION at 84 { SOME_BYTES = 0 "", NO_BYTES = 1 ".A1T0" });
pub(super) const RANK: Suffix =
    at(79, &[(0, ".1D"), (1, ".2D"), (2, ".3D"), (3, ".4D"), (4, ".5D")]);

/// The choice for a group product of so many columns. Integers have only multiples of 16 from 32 on.
pub(crate) const fn columns(count: u32, is_integer: bool) -> u8 {
    (match count / 8 {
        eights if !is_integer => eights - 1,
        eights @ ..=4 => 3 * (eights - 1),
        eights => 3 * (eights / 2 + 1),
    }) as u8
}

macro_rules! shapes {
    ($is_integer:literal: $($count:literal)*) => {
        at(53, &[$((columns($count, $is_integer), concat!(".64x", $count))),*])
    };
}

pub(super) const COLUMNS: Suffix = shapes!(false:
    8 16 24 32 40 48 56 64 72 80 88 96 104 112 120 128 136 144 152 160 168 176 184 192 200 208 216 224 232 240 248 256
);
pub(super) const INTEGER_COLUMNS: Suffix =
    shapes!(true: 8 16 24 32 48 64 80 96 112 128 144 160 176 192 208 224 240 256);
pub(super) const HALF_FACTORS: Suffix = at(76, &[(0, "x16.F32"), (1, "x16.F32.BF16")]);
pub(super) const FIRST_FP8: Suffix = at(76, &[(0, "x32.F32.E4M3"), (1, "x32.F32.E5M2")]);
pub(super) const SECOND_FP8: Suffix = at(77, &[(0, ".E4M3"), (1, ".E5M2")]);
pub(super) const FIRST_BYTES: Suffix = at(76, &[(UNSIGNED, "x32.U8"), (SIGNED, "x32.S8")]);
pub(super) const SECOND_BYTES: Suffix = at(82, &[(UNSIGNED, ".U8"), (SIGNED, ".S8")]);

/// The special registers that we read.
pub(crate) const LANE: u32 = 0;
pub(crate) const THREAD: u32 = 0x21;
pub(crate) const BLOCK: u32 = 0x25;
pub(crate) const RANK_IN_CLUSTER: u32 = 0x88;
pub(crate) const SPECIALS: [(u32, &str); 8] = [
    (LANE, "SR_LANEID"),
    (THREAD, "SR_TID.X"),
    (THREAD + 1, "SR_TID.Y"),
    (THREAD + 2, "SR_TID.Z"),
    (BLOCK, "SR_CTAID.X"),
    (BLOCK + 1, "SR_CTAID.Y"),
    (BLOCK + 2, "SR_CTAID.Z"),
    (RANK_IN_CLUSTER, "SR_CgaCtaId"),
];

/// The truth tables of the three sources of a logic operation, which combine into its own.
pub(crate) const TRUTHS: [u32; 3] = [0xf0, 0xcc, 0xaa];
