//! Evaluates operations on constants. Values are bits, extended by zeros; callers trim the result.

use super::{Opcode, Type};
use crate::ir::Elem;
use crate::rounding::{float_from_f64, float_from_integer, float_to_f64};

fn elem(ty: Type) -> Elem {
    match ty {
        Type::F16 => Elem::F16,
        Type::BF16 => Elem::BF16,
        Type::F32 => Elem::F32,
        _ => Elem::F64,
    }
}

pub(super) fn signed(ty: Type, bits: u64) -> i64 {
    let unused = 64 - ty.bits();
    (bits << unused) as i64 >> unused
}

pub(super) fn float(ty: Type, bits: u64) -> f64 {
    float_to_f64(bits, elem(ty))
}

/// f64 has over twice the digits of the other types, so for + − × ÷ and √ rounding twice is harmless.
pub(super) fn round(ty: Type, value: f64) -> u64 {
    float_from_f64(value, elem(ty))
}

pub(super) fn unary(opcode: Opcode, from: Type, to: Type, a: u64) -> u64 {
    evaluate(opcode, from, to, [a, 0, 0])
}

pub(crate) fn binary(opcode: Opcode, ty: Type, a: u64, b: u64) -> u64 {
    evaluate(opcode, ty, ty, [a, b, 0])
}

pub(super) fn multiply_add(opcode: Opcode, ty: Type, a: u64, b: u64, c: u64) -> u64 {
    evaluate(opcode, ty, ty, [a, b, c])
}

/// `from` is the type of the operands, and `to` that of a number that results.
fn evaluate(opcode: Opcode, from: Type, to: Type, [a, b, c]: [u64; 3]) -> u64 {
    use Opcode::*;
    let (sa, sb, sign) = (signed(from, a), signed(from, b), 1 << (from.bits() - 1));
    let (x, y) = (|| float(from, a), || float(from, b));
    let choose = |first: bool| if y().is_nan() || first && !x().is_nan() { x() } else { y() };
    match opcode {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        MulAdd | MulAddWide => a.wrapping_mul(b).wrapping_add(c),
        MulHighS => ((i128::from(sa) * i128::from(sb)) >> from.bits()) as u64,
        MulHighU => ((u128::from(a) * u128::from(b)) >> from.bits()) as u64,
        DivS => sa.checked_div(sb).unwrap_or(sa) as u64,
        DivU => a.checked_div(b).unwrap_or(a),
        RemS => sa.checked_rem(sb).unwrap_or(0) as u64,
        RemU => a.checked_rem(b).unwrap_or(0),
        MinS => sa.min(sb) as u64,
        MinU => a.min(b),
        MaxS => sa.max(sb) as u64,
        MaxU => a.max(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Shl => a.wrapping_shl(b as u32),
        ShrS => sa.wrapping_shr(b as u32) as u64,
        ShrU => a.wrapping_shr(b as u32),
        ReverseBits => a.reverse_bits() >> (64 - from.bits()),
        CountOnes => a.count_ones().into(),
        LeadingZeros => (a.leading_zeros() - (64 - from.bits())).into(),

        FAdd => round(to, x() + y()),
        FSub => round(to, x() - y()),
        FMul => round(to, x() * y()),
        Fma if to == Type::F64 => round(to, libm::fma(x(), y(), float(to, c))),
        Fma => round(to, sum_to_odd(x() * y(), float(to, c))),
        FDiv => round(to, x() / y()),
        Recip => round(to, 1.0 / x()),
        Sqrt => round(to, libm::sqrt(x())),
        Rsqrt => round(to, inverse_root(x())),
        FNeg => a ^ sign,
        FAbs => a & !sign,
        FMin => round(to, choose(x().total_cmp(&y()).is_lt())),
        FMax => round(to, choose(x().total_cmp(&y()).is_gt())),
        Floor => round(to, libm::floor(x())),
        Ceil => round(to, libm::ceil(x())),
        Trunc => round(to, libm::trunc(x())),
        RoundEven => round(to, libm::rint(x())),
        Exp2Approx => approximate(a, libm::exp2f),
        Log2Approx => approximate(a, libm::log2f),
        RecipApprox if to == Type::F64 => round(to, 1.0 / x()),
        RecipApprox => approximate(a, |x| 1.0 / x),
        SqrtApprox => approximate(a, libm::sqrtf),
        RsqrtApprox => approximate(a, |x| (1.0 / libm::sqrt(x.into())) as f32),
        SinApprox => approximate(a, libm::sinf),
        CosApprox => approximate(a, libm::cosf),

        Eq => (a == b).into(),
        Ne => (a != b).into(),
        LtS => (sa < sb).into(),
        LeS => (sa <= sb).into(),
        LtU => (a < b).into(),
        LeU => (a <= b).into(),
        FEq => (x() == y()).into(),
        FNe => (x() != y()).into(),
        FLt => (x() < y()).into(),
        FLe => (x() <= y()).into(),

        Narrow | WidenU | Bitcast => a,
        WidenS => sa as u64,
        FloatToFloat => round(to, x()),
        SignedToFloat => float_from_integer(sa.into(), elem(to)),
        UnsignedToFloat => float_from_integer(a.into(), elem(to)),
        FloatToSigned if to == Type::I32 => x() as i32 as u64,
        FloatToSigned => x() as i64 as u64,
        FloatToUnsigned => (x() as u64).min(to.ones()),

        // The emitter has methods of its own for the first three, and no constant divisor is inverted.
        Select | Half | PackHalves | InverseS | InverseU => a,
        // Lowering works on constants one by one, and the optimiser copies these as they are.
        PairAdd | PairSub | PairMul | PairFma | PairMin | PairMax | PairToFp8 | PairFromFp8
        | DotBytes => a,
        // These are not computed from their arguments.
        Entry | Const | Special | Argument | Pointer | TensorMap | CountingTable
        | SharedAddress | PrivateAddress | LoadInvariant | List | Part | Load | Vote | Shuffle
        | MatrixLoad | MatrixMulAdd | LoadTiles | Mma | ReadAccumulator | Phi | Write | Read
        | Block | If | Else | Loop | End | LoadOrdered | Store | StoreOrdered | Atomic
        | Require | Fence | Barrier | BarrierArrive | BarrierWait | WarpBarrier
        | ScheduleBarrier | ScheduleGroupBarrier | WaitVm | WaitLgkm | SetPriority
        | MatrixStore | CopyAsync | Commit | Await | StoreTiles | ClusterBarrier | MbarrierInit
        | MbarrierArrive | MbarrierWait | TensorLoad | TensorStore | AsyncFence | Accumulator
        | WriteAccumulator | ProductFence | GroupMma | SetRegisters | Break | Continue | Return => {
            a
        }
    }
}

/// Within 1 ulp, by a step of Newton's that repairs the two roundings.
fn inverse_root(x: f64) -> f64 {
    let near = 1.0 / libm::sqrt(x);
    let root = x * near;
    let error = libm::fma(-root, near, 1.0) - libm::fma(x, near, -root) * near;
    if error.is_finite() { libm::fma(near / 2.0, error, near) } else { near }
}

/// One of the answers that the chip's approximation may give.
fn approximate(bits: u64, function: fn(f32) -> f32) -> u64 {
    let flush = |x: f32| if x.is_subnormal() { 0.0_f32.copysign(x) } else { x };
    round(Type::F32, flush(function(flush(f32::from_bits(bits as u32)))).into())
}

/// `x + y` rounded to odd, from the exact error of the rounded sum.
fn sum_to_odd(x: f64, y: f64) -> f64 {
    let sum = x + y;
    let y_rounded = sum - x;
    let error = (x - (sum - y_rounded)) + (y - y_rounded);
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    let overshot = (error < 0.0) != (sum < 0.0);
    f64::from_bits((sum.to_bits() - u64::from(overshot)) | 1)
}
