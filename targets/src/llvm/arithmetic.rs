//! Instructions that compute a value from values.

use super::template::Piece::{Number, Text, Typed};
use super::{NO_SUCH_OPERATION, Printer};
use crate::target::Features;
use scopegen_core::ssa::{Class, Kind, Node, Opcode, Type, Value, op};
use scopegen_core::{ErrorKind, table};

/// `from` is the type of the first argument. `$0` is its number of bits and `$1` twice that; `$2`
/// extends an integer by the opcode's sign.
const fn template(opcode: Opcode, from: Type, to: Type) -> Option<&'static str> {
    use Opcode::*;
    let is_long = from.bits() == 64;
    Some(match opcode {
        Add => "$v = add $A, $b",
        Sub => "$v = sub $A, $b",
        Mul => "$v = mul $A, $b",
        MulAdd => {
            "$v.product = mul $A, $b
             $v = add $t $v.product, $c"
        }
        MulAddWide => {
            "$v.a = zext $A to i64
             $v.b = zext $B to i64
             $v.product = mul i64 $v.a, $v.b
             $v = add i64 $v.product, $c"
        }
        MulHighS | MulHighU => {
            "$v.a = $2 $A to i$1
             $v.b = $2 $B to i$1
             $v.product = mul i$1 $v.a, $v.b
             $v.high = lshr i$1 $v.product, $0
             $v = trunc i$1 $v.high to $t"
        }
        DivS => "$v = sdiv $A, $b",
        DivU => "$v = udiv $A, $b",
        RemS => "$v = srem $A, $b",
        RemU => "$v = urem $A, $b",
        MinS => "$v = call $t @llvm.smin($A, $B)",
        MinU => "$v = call $t @llvm.umin($A, $B)",
        MaxS => "$v = call $t @llvm.smax($A, $B)",
        MaxU => "$v = call $t @llvm.umax($A, $B)",
        And => "$v = and $A, $b",
        Or => "$v = or $A, $b",
        Xor => "$v = xor $A, $b",
        Not => "$v = xor $A, -1",
        Shl if is_long => "$v.count = zext $B to i64\n$v = shl $A, $v.count",
        ShrS if is_long => "$v.count = zext $B to i64\n$v = ashr $A, $v.count",
        ShrU if is_long => "$v.count = zext $B to i64\n$v = lshr $A, $v.count",
        Shl => "$v = shl $A, $b",
        ShrS => "$v = ashr $A, $b",
        ShrU => "$v = lshr $A, $b",
        ReverseBits => "$v = call $t @llvm.bitreverse($A)",
        CountOnes if is_long => "$v.long = call i64 @llvm.ctpop($A)\n$v = trunc i64 $v.long to i32",
        CountOnes => "$v = call i32 @llvm.ctpop($A)",
        LeadingZeros if is_long => {
            "$v.long = call i64 @llvm.ctlz($A, i1 false)
             $v = trunc i64 $v.long to i32"
        }
        LeadingZeros => "$v = call i32 @llvm.ctlz($A, i1 false)",

        FAdd => "$v = fadd $A, $b",
        FSub => "$v = fsub $A, $b",
        FMul => "$v = fmul $A, $b",
        Fma => "$v = call $t @llvm.fma($A, $B, $C)",
        FDiv => "$v = fdiv $A, $b",
        Recip => "$v = fdiv $t 1.0, $a",
        Sqrt => "$v = call $t @llvm.sqrt($A)",
        // (1 − e)^−½ is 1 + e/2 + 3e²/8 and far less than an ulp more. The class is that of positive normals.
        Rsqrt => {
            "$v.y = call $t @llvm.amdgcn.rsq($A)
             $v.root = fmul $A, $v.y
             $v.minus = fneg $t $v.root
             $v.e = call $t @llvm.fma($t $v.minus, $t $v.y, $t 1.0)
             $v.series = call $t @llvm.fma($t $v.e, $t 0.375, $t 0.5)
             $v.step = fmul $t $v.y, $v.e
             $v.better = call $t @llvm.fma($t $v.series, $t $v.step, $t $v.y)
             $v.usual = call i1 @llvm.is.fpclass($t $v.y, i32 256)
             $v = select i1 $v.usual, $t $v.better, $t $v.y"
        }
        FNeg => "$v = fneg $A",
        FAbs => "$v = call $t @llvm.fabs($A)",
        // Not `minnum`, which may give a NaN for a signalling one.
        FMin => "$v = call $t @llvm.minimumnum($A, $B)",
        FMax => "$v = call $t @llvm.maximumnum($A, $B)",
        Floor => "$v = call $t @llvm.floor($A)",
        Ceil => "$v = call $t @llvm.ceil($A)",
        Trunc => "$v = call $t @llvm.trunc($A)",
        RoundEven => "$v = call $t @llvm.roundeven($A)",
        Exp2Approx => "$v = call $t @llvm.amdgcn.exp2($A)",
        Log2Approx => "$v = call $t @llvm.amdgcn.log($A)",
        RecipApprox => "$v = call $t @llvm.amdgcn.rcp($A)",
        SqrtApprox => "$v = call $t @llvm.amdgcn.sqrt($A)",
        RsqrtApprox => "$v = call $t @llvm.amdgcn.rsq($A)",
        SinApprox => "$v = call $t @llvm.sin($A)",
        CosApprox => "$v = call $t @llvm.cos($A)",

        Eq => "$v = icmp eq $A, $b",
        Ne => "$v = icmp ne $A, $b",
        LtS => "$v = icmp slt $A, $b",
        LeS => "$v = icmp sle $A, $b",
        LtU => "$v = icmp ult $A, $b",
        LeU => "$v = icmp ule $A, $b",
        FEq => "$v = fcmp oeq $A, $b",
        FNe => "$v = fcmp une $A, $b",
        FLt => "$v = fcmp olt $A, $b",
        FLe => "$v = fcmp ole $A, $b",
        Select => "$v = select $A, $B, $C",

        Narrow => "$v = trunc $A to $t",
        WidenS | WidenU => "$v = $2 $A to $t",
        Bitcast => "$v = bitcast $A to $t",
        Half => {
            "$v.pair = bitcast $A to <2 x $t>
             $v = extractelement <2 x $t> $v.pair, i32 $i"
        }
        PackHalves => {
            "$v.a = bitcast $A to i16
             $v.b = bitcast $B to i16
             $v.low = insertelement <2 x i16> poison, i16 $v.a, i32 0
             $v.pair = insertelement <2 x i16> $v.low, i16 $v.b, i32 1
             $v = bitcast <2 x i16> $v.pair to $t"
        }
        FloatToFloat if to.bits() > from.bits() => "$v = fpext $A to $t",
        FloatToFloat => "$v = fptrunc $A to $t",
        SignedToFloat => "$v = sitofp $A to $t",
        UnsignedToFloat => "$v = uitofp $A to $t",
        FloatToSigned => "$v = call $t @llvm.fptosi.sat($A)",
        FloatToUnsigned => "$v = call $t @llvm.fptoui.sat($A)",
        _ => return None,
    })
}

// An arithmetic opcode without a template stops the build, unless it is on pairs or only the optimiser makes it.
const _: [(); Opcode::ALL.len()] = table!(|number| {
    let opcode = Opcode::ALL[number];
    let is_needed = match opcode.kind() {
        Kind::Leaf(_)
        | Kind::Pair(_)
        | Kind::Division(op::Division::InverseS | op::Division::InverseU) => false,
        _ => opcode.class() as u8 <= Class::Conversion as u8,
    };
    assert!(template(opcode, Type::I32, Type::I32).is_some() == is_needed);
});

/// LLVM 22 would take an `fsub` for a negation in its user, though 0 − 0 is not −0.
const SUBTRACT_FROM_ZERO: &str = "$v.zero = fcmp oeq $B, $a
    $v.negated = fneg $B
    $v = select i1 $v.zero, $A, $t $v.negated";

/// Unlike `fptrunc`, this takes in no product: see [`Printer::may_mix_precisions`].
const ROUND_TO_HALF: &str = r#"$v = call $t @llvm.fptrunc.round($A, metadata !"round.tonearest")"#;

impl Printer<'_, '_> {
    /// LLVM 22 rounds a product to f16 with `v_fma_mixlo_f16` and an addend of +0, which loses the
    /// sign of a zero. On CDNA those instructions are turned off, but on RDNA it crashes without them.
    pub(super) fn may_mix_precisions(&self) -> bool {
        !self.target.has(Features::MFMA)
    }

    pub(super) fn packed(&mut self, op: op::Pair, node: &Node) -> Result<(), ErrorKind> {
        use op::Pair::*;
        let template = match op {
            PairAdd => "$v.pair = fadd $0 $v.0, $v.1",
            PairSub => "$v.pair = fsub $0 $v.0, $v.1",
            PairMul => "$v.pair = fmul $0 $v.0, $v.1",
            PairFma => "$v.pair = call $0 @llvm.fma($0 $v.0, $0 $v.1, $0 $v.2)",
            PairMin => "$v.pair = call $0 @llvm.minimumnum($0 $v.0, $0 $v.1)",
            PairMax => "$v.pair = call $0 @llvm.maximumnum($0 $v.0, $0 $v.1)",
            DotBytes => {
                let sign = Text(if node.immediates[0] == 1 { "s" } else { "u" });
                self.print_with("$v = call i32 @llvm.amdgcn.$0dot4($A, $B, $C, i1 false)", &[sign]);
                return Ok(());
            }
            PairToFp8 | PairFromFp8 => return Err(NO_SUCH_OPERATION),
        };
        let pair = Text("<2 x half>");
        for (place, argument) in (0..).zip(node.arguments).filter(|it| it.1 != Value::NONE) {
            let source = match self.function[argument].ty() {
                Type::I32 => "$v.$1 = bitcast $2 to $0",
                _ => {
                    "$v.low$1 = insertelement $0 poison, $2, i32 0
                     $v.$1 = insertelement $0 $v.low$1, $2, i32 1"
                }
            };
            self.print_with(source, &[pair, Number(place), Typed(argument)]);
        }
        self.print_with(template, &[pair]);
        self.print_with("$v = bitcast $0 $v.pair to i32", &[pair]);
        Ok(())
    }

    pub(super) fn arithmetic(&mut self, node: &Node) -> Result<(), ErrorKind> {
        let first = &self.function[node.arguments[0]];
        let (opcode, from) = (node.opcode(), first.ty());
        let template = match (opcode, node.ty()) {
            (Opcode::FSub, _) if first.constant() == Some(0) => Some(SUBTRACT_FROM_ZERO),
            (Opcode::FloatToFloat, Type::F16) if self.may_mix_precisions() => Some(ROUND_TO_HALF),
            _ => template(opcode, from, node.ty()),
        };
        let is_signed = matches!(opcode, Opcode::MulHighS | Opcode::WidenS);
        let extend = Text(if is_signed { "sext" } else { "zext" });
        let pieces = [Number(from.bits()), Number(2 * from.bits()), extend];

        self.print_with(template.ok_or(NO_SUCH_OPERATION)?, &pieces);
        Ok(())
    }
}
