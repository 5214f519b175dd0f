//! Arrays and scalars on their way to and from a launch.

use scopegen::ir::{Constant, Elem, Literal};
use scopegen_harness::launch::from_image;
use std::fmt;

/// Little-endian elements, with the last dimension adjacent.
#[derive(Debug)]
pub(super) struct Array {
    pub(super) elem: Elem,
    pub(super) shape: Vec<u64>,
    pub(super) bytes: Vec<u8>,
}

impl Array {
    pub(super) fn zeros(elem: Elem, shape: Vec<u64>) -> Result<Self, String> {
        let size = size_in_bytes(elem, &shape)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| format!("{size} bytes do not fit in memory"))?;
        bytes.resize(size, 0);
        Ok(Self { elem, shape, bytes })
    }

    pub(super) fn elements(&self) -> u64 {
        (self.bytes.len() / self.elem.size() as usize) as u64
    }
}

pub(super) fn size_in_bytes(elem: Elem, shape: &[u64]) -> Result<usize, String> {
    let elements = shape.iter().try_fold(1u64, |product, size| product.checked_mul(*size));
    let size =
        elements.and_then(|count| usize::try_from(count).ok()?.checked_mul(elem.size() as usize));
    size.ok_or_else(|| format!("the shape {shape:?} has too many elements to count"))
}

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

/// Its type, its shape and its first values.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: u64 = 8;
        write!(f, "{}{:?} =", self.elem, self.shape)?;
        for image in self.bytes.chunks(self.elem.size() as usize).take(SHOWN as usize) {
            match Constant::from_bits(self.elem, from_image(image)).to_literal() {
                Literal::Bool(value) => write!(f, " {value}"),
                Literal::Int(value) => write!(f, " {value}"),
                Literal::Float(value) if self.elem == Elem::F64 => write!(f, " {value:?}"),
                Literal::Float(value) => write!(f, " {:?}", value as f32),
            }?;
        }
        f.write_str(if self.elements() > SHOWN { " ..." } else { "" })
    }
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
