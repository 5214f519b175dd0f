//! The 8-bit floats, as the chip converts them.

#[derive(Clone, Copy)]
pub(super) struct Fp8 {
    fraction_bits: i32,
    /// That of the least subnormal.
    least_exponent: i32,
    /// The bits of the greatest finite number.
    greatest: u64,
}

const SIGN: u64 = 0x80;
const NAN: u64 = 0x7f;

impl Fp8 {
    pub(super) const E4M3: Self = Self { fraction_bits: 3, least_exponent: -9, greatest: 0x7e };
    pub(super) const E5M2: Self = Self { fraction_bits: 2, least_exponent: -16, greatest: 0x7b };

    /// The value of a finite number, or else NaN.
    pub(super) fn value(self, bits: u64) -> f64 {
        let size = bits & !SIGN;
        let binade = (size >> self.fraction_bits).saturating_sub(1);
        let steps = if size > self.greatest {
            f64::NAN
        } else {
            (size - (binade << self.fraction_bits)) as f64
        };
        steps * self.step(binade) * if bits & SIGN == 0 { 1.0 } else { -1.0 }
    }

    /// The nearest finite number, with ties to even.
    pub(super) fn saturated(self, value: f64) -> u64 {
        if value.is_nan() {
            return NAN;
        }
        let size = value.abs().min(self.value(self.greatest));
        let leading = ((size / self.step(0)) as u64).checked_ilog2().unwrap_or(0);
        let binade = leading.saturating_sub(self.fraction_bits as u32).into();
        let steps = (size / self.step(binade)).round_ties_even() as u64;
        (binade << self.fraction_bits) + steps + if value.is_sign_negative() { SIGN } else { 0 }
    }

    /// The last place of the subnormals, doubled so many times.
    fn step(self, binade: u64) -> f64 {
        (1_u64 << binade) as f64 / f64::from(1 << -self.least_exponent)
    }
}
