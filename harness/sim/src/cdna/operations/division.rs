//! The three instructions around the Newton iteration of a float division.
//!
//! `scale` moves the numerator and the denominator away from the ends of the range, and flags the
//! cases where that changes the quotient. `finish` undoes it, and `fix_up` handles special values.
//!
//! The manual's pseudo-code does not divide when taken to the letter: it scales by 2⁶⁴ and undoes
//! that with 2³², always upwards. Here each scaling is undone, which is the stated purpose.

use super::Float;

/// The power of two that operands are scaled by.
const fn step<T: Float>() -> i32 {
    if T::TYPE.width() == 64 { 128 } else { 64 }
}

/// Scales `a`, which is one of the other two.
pub(super) fn scale<T: Float>(a: T, denominator: T, numerator: T) -> (T, bool) {
    let (d, n) = (denominator.wide(), numerator.wide());
    if d == 0.0 || n == 0.0 {
        return (T::nearest(f64::NAN), false);
    }
    let is_tiny = |value: f64| T::nearest(value).exponent() == 0;
    let only = |which: T, power| (if a == which { a.scaled(power) } else { a }, true);
    let both = |power| (a.scaled(power), false);
    let step = step::<T>();
    if numerator.exponent() - denominator.exponent() >= (T::BIAS + 1) / 4 * 3 {
        return only(denominator, step);
    }
    match (is_tiny(d.recip()), is_tiny(n / d)) {
        _ if is_tiny(d) => both(step),
        (true, true) => only(denominator, -step),
        (true, false) => both(-step),
        (false, true) => only(numerator, step),
        _ if numerator.exponent() <= T::FRACTION_BITS as i32 + 1 => both(step),
        _ => (a, false),
    }
}

/// The last step, `a` × `b` + `quotient`, scaled back if `was_scaled` and rounded once.
pub(super) fn finish<T: Float>(
    [a, b, quotient]: [T; 3],
    was_scaled: bool,
    fused: fn(T, T, T) -> T,
) -> T {
    let (sum, step) = (fused(a, b, quotient), step::<T>());
    if !was_scaled {
        return sum;
    }
    if quotient.exponent() > T::BIAS {
        return sum.scaled(step);
    }
    // A subnormal result is rounded a second time. If the first rounding made that a tie, what it
    // dropped decides.
    let half_place = libm::scalbn(1.0, step - T::BIAS - T::FRACTION_BITS as i32);
    let dropped = fused(a, b, T::nearest(quotient.wide() - sum.wide())).wide();
    let is_tie = (sum.wide() - sum.scaled(-step).scaled(step).wide()).abs() == half_place;
    let nudge = if is_tie && dropped != 0.0 { half_place.copysign(dropped) } else { 0.0 };
    T::nearest(sum.wide() + nudge).scaled(-step)
}

pub(super) fn fix_up<T: Float>(quotient: T, denominator: T, numerator: T) -> T {
    let (d, n) = (denominator.wide(), numerator.wide());
    let underflows =
        numerator.exponent() - denominator.exponent() < -T::BIAS - T::FRACTION_BITS as i32;
    let magnitude = if d == 0.0 || n == 0.0 || !d.is_finite() || !n.is_finite() {
        return T::nearest(n / d);
    } else if underflows {
        0
    } else {
        // The iteration turns an overflow into NaN.
        quotient.magnitude().min(T::INFINITY_BITS)
    };
    T::from_bits((denominator.bits() ^ numerator.bits()) & T::SIGN | magnitude)
}
