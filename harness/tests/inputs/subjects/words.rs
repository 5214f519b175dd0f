//! A dictionary: for a word of any of the formats, others that might stand in its place.

use fastrand::Rng;
use scopegen::ir::{Builtin, Elem, Op};
use scopegen::{Consistency, MemoryScope};
use std::sync::LazyLock;

const NUMBERS: &str = "0 0 1 1 2 3 4 7 8 16 31 32 64 127 128 255 256 1024 1025 32768 65535 65536 \
    16777216 268435456 2147483648 4294967295 4294967296 18446744073709551615 18446744073709551616";

/// What fits nowhere in particular.
pub(super) const STRANGERS: &[&str] = &[
    "-",
    "-1",
    "0.5",
    "1e999",
    "0x",
    "nan(0x",
    "inf",
    "é",
    "\u{feff}",
    "\u{85}",
    "\0",
    "\r",
    "\t",
    "\n",
    "%",
    "@",
    "#",
    ".",
    "..",
    ":",
    ",",
    "*",
    "=",
    "//",
    "(*",
    "<<",
    "\"",
    "\\",
    "null",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "~",
    "|",
    ";",
    "loop {\n",
    "} else {\n",
    "break\n",
    "return\n",
];

const GROUPS: &[&str] = &[
    // The text form and saved kernels.
    "input output scalar",
    "checked unchecked aligned unlisted contract fast_math no_alias",
    "streaming lasting skip_l1",
    "index block cluster convention",
    "a b accumulator",
    "row_major col_major plain output_layout cubecl",
    "true false poison nan inf",
    "launch grid expect warp_size fault length shape strides within bitwise anything ulp",
    "sweep where flops bytes grid expect",
    "random zeros poison file cpu kernel from to seed",
    "const fn let mut unroll for while if else return print assert",
    "variable parameter constant builtin new",
    // CubeCL.
    "Add Sub Mul Div Modulo Remainder Min Max BitwiseAnd BitwiseXor ShiftLeft ShiftRight Powf Equal \
     NotEqual Lower LowerEqual Greater GreaterEqual And Or Index UncheckedIndex IndexAssign \
     UncheckedIndexAssign AtomicSwap AtomicAdd AtomicSub AtomicMin AtomicMax AtomicAnd AtomicOr AtomicXor",
    "Abs Recip Sqrt Floor Ceil Exp Log Log1p Sin Cos Tanh Erf Not Assign Bitcast AtomicLoad AtomicStore",
    "All Any Sum Prod Min Max And Or Xor",
    "GlobalInputArray GlobalOutputArray Local Slice SharedMemory LocalArray",
    "Rank UnitPos UnitPosY CubePos CubePosZ CubeDim CubeCount SubcubeDim AbsolutePos AbsolutePosX",
    "F16 BF16 F32 F64",
    "I32 I64",
    "UInt AtomicUInt Bool",
    "Return Break",
    "A B Accumulator",
    "RowMajor ColMajor Undefined",
    "OutputLayout Plain",
    "lhs rhs input out cond start end step dim var value stride position global layout layout_ref mat",
    "before after same_as",
    // Litmus tests.
    "weak relaxed acquire release acq_rel sc",
    "cta cluster gpu sys",
    "add sub mul div and or xor exch cas",
    "beq bne blt ble bgt bge",
    "ld st atom red fence bar goto tld sust sync arrive proxy",
    "exists forall final filter locations not",
    "r0 r1 r2 r3",
    "x y z",
];

static KIN: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    fn spelt<T: ToString>(all: impl IntoIterator<Item = T>) -> Vec<String> {
        all.into_iter().map(|it| it.to_string()).collect()
    }
    let items = Elem::ALL.iter().flat_map(|&it| it.items().chain([it.x32()]));
    let mut groups = vec![spelt(Elem::ALL), spelt(items), spelt(Builtin::ALL), spelt(Op::ALL)];
    groups.extend([spelt(Consistency::ALL), spelt(MemoryScope::ALL)]);
    groups.extend(Op::ALL.iter().map(|op| {
        spelt(Op::ALL.iter().filter(|it| it.signature().operands == op.signature().operands))
    }));
    groups.extend(GROUPS.iter().map(|group| spelt(group.split_whitespace())));
    groups
});

/// The words of one of the groups that hold `word`.
pub(super) fn kin(word: &str, rng: &mut Rng) -> &'static [String] {
    let groups: Vec<_> = KIN.iter().filter(|group| group.iter().any(|it| it == word)).collect();
    rng.choice(groups).map_or(&[], Vec::as_slice)
}

/// One at an edge of some type or limit.
pub(super) fn number(rng: &mut Rng) -> &'static str {
    rng.choice(NUMBERS.split_whitespace().collect::<Vec<_>>()).expect("there are numbers")
}
