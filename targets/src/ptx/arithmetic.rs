//! Instructions that compute a register from registers.

use super::Printer;
use super::disguise::may_forget_nan;
use super::registers::Class;
use crate::output::Padded;
use crate::target::Features;
use scopegen_core::ssa::{self, Function, Node, Opcode, Type, Value};
use scopegen_core::table;

/// An instruction up to the bits of its first operand's type.
///
/// It runs while this crate compiles, so an arithmetic opcode without an arm stops the build.
/// Float arithmetic always names its rounding, since ptxas would otherwise fuse it.
const fn stem(opcode: Opcode) -> &'static str {
    use Opcode::*;
    match opcode {
        Add => "\tadd.s",
        Sub => "\tsub.s",
        Mul => "\tmul.lo.s",
        MulAdd => "\tmad.lo.s",
        MulHighS => "\tmul.hi.s",
        MulHighU => "\tmul.hi.u",
        DivS => "\tdiv.s",
        DivU => "\tdiv.u",
        RemS => "\trem.s",
        RemU => "\trem.u",
        MinS => "\tmin.s",
        MinU => "\tmin.u",
        MaxS => "\tmax.s",
        MaxU => "\tmax.u",
        Shl => "\tshl.b",
        ShrS => "\tshr.s",
        ShrU => "\tshr.u",
        ReverseBits => "\tbrev.b",
        CountOnes => "\tpopc.b",
        LeadingZeros => "\tclz.b",
        FAdd => "\tadd.rn.f",
        FSub => "\tsub.rn.f",
        FMul => "\tmul.rn.f",
        Fma => "\tfma.rn.f",
        FDiv => "\tdiv.rn.f",
        Recip => "\trcp.rn.f",
        Sqrt => "\tsqrt.rn.f",
        Rsqrt => "\trsqrt.approx.f",
        FNeg => "\tneg.f",
        FAbs => "\tabs.f",
        FMin => "\tmin.f",
        FMax => "\tmax.f",
        Exp2Approx => "\tex2.approx.ftz.f",
        Log2Approx => "\tlg2.approx.ftz.f",
        RecipApprox => "\trcp.approx.ftz.f",
        SqrtApprox => "\tsqrt.approx.ftz.f",
        RsqrtApprox => "\trsqrt.approx.ftz.f",
        SinApprox => "\tsin.approx.ftz.f",
        CosApprox => "\tcos.approx.ftz.f",
        Eq => "\tsetp.eq.s",
        Ne => "\tsetp.ne.s",
        LtS => "\tsetp.lt.s",
        LeS => "\tsetp.le.s",
        LtU => "\tsetp.lt.u",
        LeU => "\tsetp.le.u",
        FEq => "\tsetp.eq.f",
        FNe => "\tsetp.neu.f",
        FLt => "\tsetp.lt.f",
        FLe => "\tsetp.le.f",
        Narrow => "\tcvt.u32.u",
        WidenS => "\tcvt.s64.s",
        WidenU => "\tcvt.u64.u",
        // These go on with a register class.
        And => "\tand",
        Or => "\tor",
        Xor => "\txor",
        Not => "\tnot",
        Select => "\tselp",
        // These go on with two types.
        Floor => "\tcvt.rmi",
        Ceil => "\tcvt.rpi",
        Trunc | FloatToSigned | FloatToUnsigned => "\tcvt.rzi",
        RoundEven => "\tcvt.rni",
        SignedToFloat | UnsignedToFloat | FloatToFloat => "\tcvt.rn",
        // These are printed in ways of their own, or are made only by passes that PTX does not ask for.
        MulAddWide | Bitcast | Half | PackHalves | InverseS | InverseU | PairAdd | PairSub
        | PairMul | PairFma | PairMin | PairMax | PairToFp8 | PairFromFp8 | DotBytes => "",
        _ => {
            assert!(
                opcode.class() as u8 > ssa::Class::Conversion as u8 || opcode.is_leaf(),
                "it has no instruction"
            );
            ""
        }
    }
}

static STEMS: [Padded; Opcode::ALL.len()] = table!(|number| Padded::new(stem(Opcode::ALL[number])));

/// The bits of each type, and the space after.
static BITS: [&[u8; 3]; Type::ALL.len()] =
    table!(|number| [b"16 ", b"32 ", b"64 "][Type::ALL[number].bits() as usize / 32]);

const fn type_name(ty: Type, signed: bool) -> &'static str {
    match (ty, signed) {
        (Type::F16, _) => ".f16",
        (Type::BF16, _) => ".bf16",
        (Type::F32, _) => ".f32",
        (Type::F64, _) => ".f64",
        (Type::I64, true) => ".s64",
        (Type::I64, false) => ".u64",
        (_, true) => ".s32",
        (_, false) => ".u32",
    }
}

/// The two f32s, if `node` packs what they were rounded to. It may then read them itself.
#[inline]
pub(super) fn paired_conversion(function: &Function<'_>, node: &Node) -> Option<[Value; 2]> {
    let source = |half: Value| {
        (function[half].opcode() == Opcode::FloatToFloat).then_some(function[half].arguments[0])
    };
    let [low, high, _] = (node.opcode() == Opcode::PackHalves).then_some(node.arguments)?;
    Some([source(low)?, source(high)?])
}

impl Printer<'_, '_> {
    #[inline]
    pub(super) fn arithmetic(&mut self, value: Value, node: &Node) {
        use Opcode::*;
        let (opcode, [a, b, c]) = (node.opcode(), node.arguments);
        let (stem, from, to) = (&STEMS[opcode as usize], self.function[a].ty(), node.ty());
        match opcode {
            Bitcast => return self.copy(value, a),
            Half | PackHalves => return self.halves(value, node),
            MulAddWide => return self.wide_multiply_add(value, node),
            FLt | FLe if may_forget_nan(self.function, a, b) => {
                return self.compare_numbers(value, node);
            }
            And | Or | Xor | Not | Select => {
                self.out.padded(stem).padded(Class::of(to).type_name())
            }
            Fma if to == Type::BF16 => self.out.text("\tfma.rn.bf16 "),
            // Widening is exact, and takes no rounding.
            FloatToFloat if to.bits() > from.bits() => {
                self.conversion(&Padded::new("\tcvt"), opcode, to, from)
            }
            Floor | Ceil | Trunc | RoundEven | FloatToFloat | SignedToFloat | UnsignedToFloat
            | FloatToSigned | FloatToUnsigned => self.conversion(stem, opcode, to, from),
            _ => self.out.padded(stem).bytes(BITS[from as usize]),
        };
        self.end_with(if opcode == Select { [value, b, c, a] } else { [value, a, b, c] });
    }

    /// ptxas makes one instruction of this pair, but up to four of a `mad.wide`.
    fn wide_multiply_add(&mut self, value: Value, node: &Node) {
        let [a, b, c] = node.arguments;
        self.out.text("\tmul.wide.u32 ");
        self.end_with([value, a, b, Value::NONE]);
        self.out.text("\tadd.s64 ");
        self.end_with([value, value, c, Value::NONE]);
    }

    fn halves(&mut self, value: Value, node: &Node) {
        let [a, b, _] = node.arguments;
        if let Some([low, high]) = paired_conversion(self.function, node)
            && self.target.has(Features::BF16)
        {
            // ptxas does not pair conversions by itself, and a lone one runs on a slower unit.
            self.out.text("\tcvt.rn").text(type_name(self.function[a].ty(), false)).text("x2.f32 ");
            return self.operand(value).then(high).then(low).end();
        }
        if node.opcode() == Opcode::PackHalves {
            self.move_to(value).out.text(", ");
            self.vector([a, b].into_iter()).end();
        } else if node.immediates[0] == 0 {
            self.out.text("\tmov.b32 {");
            self.operand(value).out.text(", _}");
            self.then(a).end();
        } else {
            self.shift_out_high_half(value, a);
        }
    }
}

impl<'a> Printer<'a, '_> {
    fn conversion(
        &mut self,
        stem: &Padded,
        opcode: Opcode,
        to: Type,
        from: Type,
    ) -> &mut crate::output::Output<'a> {
        let signed = matches!(opcode, Opcode::SignedToFloat | Opcode::FloatToSigned);
        self.out.padded(stem).text(type_name(to, signed)).text(type_name(from, signed)).text(" ")
    }
}
