//! An array on its way to or from a file.

use scopegen::ir::{Constant, Elem, Literal};
use scopegen_sim::from_image;
use std::fmt;

/// Little-endian elements, with the last dimension adjacent.
#[derive(Debug)]
pub struct Array {
    /// Their type.
    pub elem: Elem,
    /// Its size along each dimension.
    pub shape: Vec<u64>,
    /// All of them.
    pub bytes: Vec<u8>,
}

impl Array {
    /// Fails if memory cannot hold it.
    pub fn zeros(elem: Elem, shape: Vec<u64>) -> Result<Self, String> {
        let size = size_in_bytes(elem, &shape)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| format!("{size} bytes do not fit in memory"))?;
        bytes.resize(size, 0);
        Ok(Self { elem, shape, bytes })
    }

    /// How many it has.
    pub fn elements(&self) -> u64 {
        (self.bytes.len() / self.elem.size() as usize) as u64
    }
}

pub(super) fn size_in_bytes(elem: Elem, shape: &[u64]) -> Result<usize, String> {
    let elements = shape.iter().try_fold(1u64, |product, size| product.checked_mul(*size));
    let size =
        elements.and_then(|count| usize::try_from(count).ok()?.checked_mul(elem.size() as usize));
    size.ok_or_else(|| format!("the shape {shape:?} has too many elements to count"))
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
