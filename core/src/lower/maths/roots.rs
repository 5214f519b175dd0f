//! `rsqrt` and `hypot`, which scale their arguments away from the ends of the range.

use super::term::{Term, power_of_two};
use crate::ssa::Opcode;

impl Term<'_, '_> {
    /// Within 2.5 ulp in f32, all of them the approximation's, and 1 in f64.
    pub(super) fn rsqrt(self) -> Self {
        if self.is_double {
            return self.unary(Opcode::Rsqrt);
        }
        let is_tiny = self.below(f32::MIN_POSITIVE);
        let estimate = is_tiny.select(self * power_of_two(24), self).fast_rsqrt();
        is_tiny.select(estimate * power_of_two(12), estimate)
    }

    pub(super) fn fast_rsqrt(self) -> Self {
        self.unary(Opcode::RsqrtApprox)
    }

    /// Within 1.5 ulp.
    pub(super) fn hypot(self, y: Self) -> Self {
        // The larger square is then normal with digits to spare, and the sum is finite.
        let [limit, shift] = self.either([40, 90], [400, 700]);
        let larger = self.abs().max(y.abs());
        let is_large = larger.above(power_of_two(limit));
        let is_small = larger.below(power_of_two(-limit));
        let [scale, inverse] = [shift, -shift]
            .map(|up| is_large.select(power_of_two(-up), is_small.select(power_of_two(up), 1.0)));
        let (a, b) = (self * scale, y * scale);
        let length = a.fma(a, b * b).unary(Opcode::Sqrt) * inverse;
        // An infinity wins even over a NaN, which `max` has dropped.
        larger.equals(f32::INFINITY).select(larger, length)
    }
}
