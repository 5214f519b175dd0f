//! The shapes and scalars of a command line.

use scopegen::ir::{Constant, Elem};

/// The step along each dimension of `shape`, in elements.
pub(super) fn strides(shape: &[u64]) -> Vec<u64> {
    let inner = |dimension: usize| shape[dimension + 1..].iter().copied();
    (0..shape.len()).map(|dimension| inner(dimension).fold(1, u64::saturating_mul)).collect()
}

/// `shape` with ones before it, up to `rank` dimensions.
pub(super) fn padded(shape: &[u64], rank: usize) -> Vec<u64> {
    [&vec![1; rank.saturating_sub(shape.len())], shape].concat()
}

/// The shape that both stretch to, by NumPy's rules.
pub(super) fn broadcast(a: &[u64], b: &[u64]) -> Option<Vec<u64>> {
    let pairs = padded(a, b.len()).into_iter().zip(padded(b, a.len()));
    pairs.map(|(a, b)| if a == 1 { Some(b) } else { (b == 1 || a == b).then_some(a) }).collect()
}

/// The value that `text` spells, as in the text form but in any case, if `elem` holds it.
pub(super) fn scalar(elem: Elem, text: &str) -> Option<Constant> {
    Constant::parse(elem, &text.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scalar_must_fit_its_type() {
        let bits = |elem, text| scalar(elem, text).map(Constant::bits);
        assert_eq!(bits(Elem::I8, "-128"), Some(0x80));
        assert_eq!(bits(Elem::U64, "18446744073709551615"), Some(u64::MAX));
        assert_eq!(bits(Elem::Bool, "True"), Some(1));
        assert_eq!(bits(Elem::F16, "-inf"), Some(0xFC00));
        // Just above a tie, which rounding to f64 first would turn into one.
        assert_eq!(bits(Elem::F32, "1.00000005960464477539062500001"), Some(0x3F80_0001));
        assert_eq!(bits(Elem::F16, "1.00048828125000000001"), Some(0x3C01));
        assert_eq!(bits(Elem::BF16, "1.00390625000000000001"), Some(0x3F81));
        assert_eq!(bits(Elem::U32, "0xFFFF_0000"), Some(0xFFFF_0000));
        for (elem, text) in
            [(Elem::U8, "256"), (Elem::I32, "1.5"), (Elem::F32, "1e39"), (Elem::F16, "7e4")]
        {
            assert_eq!(bits(elem, text), None, "{text} as {elem}");
        }
    }

    #[test]
    fn shapes_broadcast_as_in_numpy() {
        assert_eq!(broadcast(&[4, 1], &[3]), Some(vec![4, 3]));
        assert_eq!(broadcast(&[], &[0, 2]), Some(vec![0, 2]));
        assert_eq!(broadcast(&[4, 2], &[3]), None);
    }
}
