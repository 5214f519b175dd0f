//! The elements of shared and local arrays. One that lies in several cells is undefined if any of them is.

use super::code::Array;
use super::scalar;
use super::value::{self, Value};
use std::ops::Range;

/// The element at this index of `array`, which has these `cells`; `None` past its end.
#[inline]
pub(super) fn read(array: &Array, cells: &[Value], element: u64) -> Option<Value> {
    let bits = match cells.get(range(array, element)?)? {
        [whole] => *whole,
        parts => parts
            .iter()
            .rev()
            .try_fold(0, |bits, part| Ok(bits << (8 * array.cell_size) | (*part)?)),
    };
    Some(bits.map(|bits| scalar::loaded(array.item.elem(), bits)))
}

/// Replaces that element, and gives the bits that changed.
#[inline]
pub(super) fn write(array: &Array, cells: &mut [Value], element: u64, new: Value) -> Option<u64> {
    let parts = match cells.get_mut(range(array, element)?)? {
        [whole] => return Some(value::difference(std::mem::replace(whole, new), new)),
        parts => parts,
    };
    let (width, mut changed) = (8 * array.cell_size, 0);
    let mask = (1 << width) - 1;
    for (part, shift) in parts.iter_mut().zip((0..).step_by(width as usize)) {
        let new = new.map(|bits| bits >> shift & mask);
        changed |= (value::difference(std::mem::replace(part, new), new) & mask) << shift;
    }
    Some(changed)
}

#[inline]
fn range(array: &Array, element: u64) -> Option<Range<usize>> {
    let count = array.cells_per_element() as usize;
    let start = usize::try_from(element).ok()?.checked_mul(count)?;
    Some(start..start.checked_add(count)?)
}
