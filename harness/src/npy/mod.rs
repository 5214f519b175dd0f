//! NumPy's `.npy` files.

mod array;

pub use array::Array;

use npyz::{DType, TypeStr, WriteOptions, WriterBuilder};
use py_literal::Value;
use scopegen::ir::Elem;

/// NumPy's own limit.
const MOST_HEADER_BYTES: usize = 10_000;
/// A plain array's header opens two, and the time to parse one doubles with each that is nested.
const MOST_BRACKETS: usize = 6;

/// npyz's own reader refuses a type without `<` or `>`, which NumPy takes for the machine's order.
struct Header {
    dtype: Value,
    is_fortran: bool,
    shape: Vec<u64>,
}

/// Reads an array of `elem`, in either byte order and either order of dimensions.
pub fn decode(file: &[u8], elem: Elem) -> Result<Array, String> {
    let (header, data) = split(file).ok_or("not a .npy file")?;
    // Brackets are counted, not matched, since those in a string would cancel real ones.
    let brackets = header.iter().filter(|byte| b"([{".contains(byte)).count();
    if header.len() > MOST_HEADER_BYTES || brackets > MOST_BRACKETS {
        return Err(format!(
            "its header is too long or has too many brackets for an array of {elem}"
        ));
    }
    let Header { dtype: found, is_fortran, shape } = Header::parse(header)?;
    let spelling = found.as_string().map_or("", String::as_str);
    if !spells(spelling, elem) {
        let found = elem_of(spelling).map_or_else(|| found.to_string(), |it| it.to_string());
        return Err(format!("holds {found}, but must hold {elem} (dtype '{}')", dtype(elem)));
    }
    let size = array::size_in_bytes(elem, &shape)?;
    if data.len() != size {
        return Err(format!("has {} bytes of data, but its shape needs {size}", data.len()));
    }

    let size = elem.size() as usize;
    let mut bytes = if is_fortran { in_c_order(data, &shape, size) } else { data.to_vec() };
    if spelling.starts_with('>') {
        bytes.chunks_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(Array { elem, shape, bytes })
}

/// The header's text, and the data.
fn split(file: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = match file.strip_prefix(b"\x93NUMPY")? {
        [1, 0, a, b, rest @ ..] => ([*a, *b, 0, 0], rest),
        [2 | 3, 0, a, b, c, d, rest @ ..] => ([*a, *b, *c, *d], rest),
        _ => return None,
    };
    rest.split_at_checked(u32::from_le_bytes(length) as usize)
}

impl Header {
    fn parse(text: &[u8]) -> Result<Self, String> {
        let malformed = |what: &str| format!("not a .npy file: its header has no valid {what}");
        let header = str::from_utf8(text).ok().and_then(|text| text.trim().parse().ok());
        let Some(Value::Dict(fields)) = header else { return Err(malformed("dictionary")) };
        let field = |key: &str| {
            let mut fields = fields.iter().rev();
            fields.find(|it| it.0.as_string().is_some_and(|it| it == key)).map(|it| &it.1)
        };
        let size = |size: &Value| {
            let size = size.as_integer().ok_or_else(|| malformed("`shape`"))?;
            u64::try_from(size)
                .map_err(|_| format!("a dimension is {size}, not from 0 to 2^64 - 1"))
        };
        let shape = field("shape").and_then(|it| it.as_tuple().or(it.as_list()));
        let is_fortran = field("fortran_order").and_then(Value::as_boolean);
        Ok(Self {
            dtype: field("descr").ok_or_else(|| malformed("`descr`"))?.clone(),
            is_fortran: is_fortran.ok_or_else(|| malformed("`fortran_order`"))?,
            shape: shape
                .ok_or_else(|| malformed("`shape`"))?
                .iter()
                .map(size)
                .collect::<Result<_, _>>()?,
        })
    }
}

/// The elements of `data`, whose first dimension is adjacent, with the last one adjacent.
fn in_c_order(data: &[u8], shape: &[u64], size: usize) -> Vec<u8> {
    let element = |mut position: usize| {
        let mut offset = 0;
        for extent in shape.iter().rev().map(|it| *it as usize) {
            offset = offset * extent + position % extent;
            position /= extent;
        }
        &data[offset * size..][..size]
    };
    (0..data.len() / size).flat_map(element).copied().collect()
}

/// The bytes of its file.
pub fn encode(array: &Array) -> Vec<u8> {
    let header = WriteOptions::new_header_only().dtype(DType::Plain(dtype(array.elem)));
    let header = header.shape(&array.shape).writer(Vec::new()).write_header_only();
    [header.expect("writing to memory cannot fail").as_slice(), &array.bytes].concat()
}

fn dtype(elem: Elem) -> TypeStr {
    let kind = match elem {
        Elem::Bool => 'b',
        // NumPy has none of these, and saves those of ml_dtypes as raw bytes.
        Elem::BF16 | Elem::F8E4M3 | Elem::F8E5M2 => 'V',
        _ if elem.is_float() => 'f',
        _ if elem.is_signed() => 'i',
        _ => 'u',
    };
    let order = if elem.size() == 1 { '|' } else { '<' };
    format!("{order}{kind}{}", elem.size()).parse().expect("NumPy has each of these types")
}

fn spells(spelling: &str, elem: Elem) -> bool {
    match spelling.strip_prefix(['<', '>', '=', '|']).unwrap_or(spelling) {
        "?" => elem == Elem::Bool,
        // As ml_dtypes may name its own.
        "f1" => elem == Elem::F8E5M2,
        kind => dtype(elem).to_string()[1..] == *kind,
    }
}

fn elem_of(spelling: &str) -> Option<Elem> {
    Elem::ALL.iter().copied().find(|elem| spells(spelling, *elem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_and_rank_round_trips() {
        for &elem in Elem::ALL {
            for shape in [vec![], vec![0], vec![5], vec![2, 1, 3]] {
                let mut array = Array::zeros(elem, shape).unwrap();
                array.bytes.iter_mut().zip(1..).for_each(|(byte, value)| *byte = value);
                let read = decode(&encode(&array), elem).unwrap();
                assert_eq!((read.shape, read.bytes), (array.shape, array.bytes), "{elem}");
            }
        }
    }

    #[test]
    fn a_file_cut_anywhere_is_refused() {
        let file = encode(&Array::zeros(Elem::F32, vec![2, 3]).unwrap());
        for length in 0..file.len() {
            assert!(decode(&file[..length], Elem::F32).is_err(), "{length} bytes");
        }
    }
}
