//! Appends text and bytes to the caller's buffer, without `core::fmt`.

use scopegen_core::ir::Kernel;
use scopegen_core::lower::Bound;
use scopegen_core::{Buffer, Error, table};

/// Writes past the end are counted and dropped, so only [`finish`](Self::finish) has to check.
pub(crate) struct Output<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

/// The most bytes that a back end prints for each part of a module with one kernel.
pub(crate) struct TextBound {
    pub(crate) frame: usize,
    pub(crate) per_argument: usize,
    /// For each node and each unit of weight, so that a long statement counts as several.
    pub(crate) per_step: usize,
}

impl TextBound {
    pub(crate) fn of(self, kernel: &Kernel<'_>, lowered: Bound) -> usize {
        let heading = kernel.name().len() + kernel.arguments().count() * self.per_argument;
        let steps = lowered.nodes.saturating_add(lowered.weight);
        steps.saturating_mul(self.per_step).saturating_add(self.frame + heading)
    }
}

/// A short text, padded so that appending it is one copy of a fixed size.
#[derive(Clone, Copy)]
pub(crate) struct Padded {
    bytes: [u8; 23],
    len: u8,
}

impl Padded {
    pub(crate) const fn new(text: &str) -> Self {
        let mut bytes = [0; 23];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { bytes, len: text.len() as u8 }
    }
}

/// Up to three digits of a number, and last how many.
type Digits = [u8; 4];

/// The digits of each number below 1,000.
static SHORTEST: [Digits; 1000] = table!(|number| digits(number, 1));
/// The same with leading zeros, for the later digits of a larger number.
static THREE: [Digits; 1000] = table!(|number| digits(number, 3));

const fn digits(mut number: usize, least: u8) -> Digits {
    let mut digits = [0; 4];
    while number > 0 || digits[3] < least {
        digits = [b'0' + (number % 10) as u8, digits[0], digits[1], digits[3] + 1];
        number /= 10;
    }
    digits
}

impl<'a> Output<'a> {
    pub(crate) const fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0 }
    }

    pub(crate) const fn len(&self) -> usize {
        self.len
    }

    /// The text, which a NUL follows in the buffer.
    pub(crate) fn finish(self) -> Result<&'a [u8], Error> {
        *self.buffer.get_mut(self.len).ok_or(Buffer::Output)? = 0;
        Ok(&self.buffer[..self.len])
    }

    /// Replaces bytes that were appended earlier.
    pub(crate) fn patch(&mut self, position: usize, bytes: &[u8]) {
        if let Some(old) = self.buffer.get_mut(position..position + bytes.len()) {
            old.copy_from_slice(bytes);
        }
    }

    /// Goes on writing at `position`, and returns where it was.
    pub(crate) const fn seek(&mut self, position: usize) -> usize {
        core::mem::replace(&mut self.len, position)
    }

    /// Everything up to here, unless the buffer is too small.
    pub(crate) fn written(&mut self) -> Result<&mut [u8], Error> {
        Ok(self.buffer.get_mut(..self.len).ok_or(Buffer::Output)?)
    }

    /// Moves what was written since `start` to the far end of the buffer, where `kept` bytes are already, and gives
    /// how many are there now. They lie backwards, so that they can grow. Nothing protects them, but what overwrites
    /// them leaves no room to [take them back](Self::take_back).
    pub(crate) fn set_aside(&mut self, start: usize, kept: usize) -> usize {
        let end = self.seek(start);
        if let Some(free) = self.buffer.len().checked_sub(kept).filter(|free| end <= *free) {
            self.buffer[start..end].reverse();
            self.buffer.copy_within(start..end, free - (end - start));
        }
        kept.saturating_add(end - start)
    }

    /// Appends the `kept` bytes that were set aside.
    pub(crate) fn take_back(&mut self, kept: usize) -> Result<(), Error> {
        let start = self.buffer.len().checked_sub(kept).filter(|it| self.len <= *it);
        self.buffer.copy_within(start.ok_or(Buffer::Output)?.., self.len);
        self.buffer[self.len..][..kept].reverse();
        self.len += kept;
        Ok(())
    }

    /// Repeats `pattern` as often as fits before `end`.
    #[inline]
    pub(crate) fn fill<const N: usize>(&mut self, pattern: [u8; N], end: usize) -> &mut Self {
        if let Some(free) = self.buffer.get_mut(self.len..end) {
            free.as_chunks_mut().0.fill(pattern);
        }
        self.len = end;
        self
    }

    #[inline(always)]
    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    pub(crate) fn array<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.bytes(&bytes)
    }

    /// A build for size has one copy of it, and any other inlines it.
    #[inline]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        match self.room(bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len += bytes.len();
            }
            None => {
                core::hint::cold_path();
                self.len = self.len.saturating_add(bytes.len());
            }
        }
        self
    }

    /// The next `size` bytes of the buffer, if it has them.
    #[inline(always)]
    fn room(&mut self, size: usize) -> Option<&mut [u8]> {
        self.buffer.get_mut(self.len..self.len.wrapping_add(size))
    }

    /// Appends the first `len` of `bytes`. The rest may be written too, and is overwritten next.
    #[inline(always)]
    pub(crate) fn prefix<const N: usize>(&mut self, bytes: &[u8; N], len: usize) -> &mut Self {
        match self.room(N) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len += len;
            }
            None => self.near_the_end(bytes, len),
        }
        self
    }

    /// Appends the first `len` of each of `items`, with a comma between those that are not empty, and then
    /// `end`. It looks for room once. The first item must not be empty.
    #[inline(always)]
    pub(crate) fn list<const N: usize>(&mut self, items: [(&[u8; N], u8); 4], end: [u8; 2]) {
        /// A length is taken modulo this, which shows that all will fit.
        const MOST: usize = 32;
        const { assert!(N + 2 < MOST) };
        let Some(room) = self.room(5 * MOST) else { return self.list_near_the_end(items, end) };
        let mut len = 0;
        for (position, (bytes, item_len)) in items.into_iter().enumerate() {
            let comma = if position == 0 { 0 } else { 2 };
            room[len..len + comma].copy_from_slice(&b", "[..comma]);
            room[len + comma..len + comma + N].copy_from_slice(bytes);
            len += (usize::from(item_len) + comma * usize::from(item_len > 0)) % MOST;
        }
        room[len..len + 2].copy_from_slice(&end);
        self.len += len + 2;
    }

    #[cold]
    #[inline(never)]
    fn list_near_the_end<const N: usize>(&mut self, items: [(&[u8; N], u8); 4], end: [u8; 2]) {
        for (position, (bytes, len)) in items.into_iter().enumerate().filter(|(_, it)| it.1 > 0) {
            self.text(if position == 0 { "" } else { ", " }).bytes(&bytes[..len.into()]);
        }
        self.array(end);
    }

    #[cold]
    #[inline(never)]
    fn near_the_end(&mut self, bytes: &[u8], len: usize) {
        self.bytes(&bytes[..len]);
    }

    #[inline(always)]
    pub(crate) fn padded(&mut self, text: &Padded) -> &mut Self {
        self.prefix(&text.bytes, text.len.into())
    }

    pub(crate) fn decimal(&mut self, number: u32) -> &mut Self {
        self.numbered([], number)
    }

    /// Appends `stem` and then `number`: in one step, if that is short.
    #[inline(always)]
    pub(crate) fn numbered<const N: usize>(&mut self, stem: [u8; N], number: u32) -> &mut Self {
        match (SHORTEST.get(number as usize), self.room(N + size_of::<Digits>())) {
            (Some(digits), Some(room)) => {
                room[..N].copy_from_slice(&stem);
                room[N..].copy_from_slice(digits);
                self.len += N + usize::from(digits[3]);
            }
            _ => self.array(stem).in_thousands(number as usize),
        }
        self
    }

    #[inline(never)]
    fn in_thousands(&mut self, number: usize) {
        let (thousands, rest) = (number / 1000, number % 1000);
        if thousands > 0 {
            self.numbered([], thousands as u32);
        }
        let digits = if thousands > 0 { &THREE[rest] } else { &SHORTEST[rest] };
        self.prefix(digits, digits[3].into());
    }

    pub(crate) fn signed(&mut self, number: i64) -> &mut Self {
        self.bytes(itoa::Buffer::new().format(number).as_bytes())
    }

    /// All eight digits.
    #[inline]
    pub(crate) fn hex(&mut self, number: u32) -> &mut Self {
        // Spreads the nibbles over the bytes, and adds what makes each a digit or a letter.
        const EACH: u64 = u64::MAX / 0xff;
        let spread = [(16, 0x0000_ffff_0000_ffff), (8, 0x00ff_00ff_00ff_00ff), (4, 0x0f * EACH)];
        let nibbles = spread
            .into_iter()
            .fold(u64::from(number), |bits, (shift, mask)| (bits | bits << shift) & mask);
        let letters = (nibbles + 6 * EACH) >> 4 & EACH;
        self.array(
            (nibbles + u64::from(b'0') * EACH + letters * u64::from(b'a' - b'9' - 1)).to_be_bytes(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Output;

    #[test]
    fn numbers_print_as_the_standard_library_does() {
        for number in (0..20_000).chain([999_999, 1_000_000, 1_000_000_007, u32::MAX]) {
            let expected = std::format!("{number} {number:08x}");
            let mut buffer = std::vec![0xff; expected.len() + 1];
            let mut output = Output::new(&mut buffer);
            output.decimal(number).text(" ").hex(number);
            assert_eq!(output.finish(), Ok(expected.as_bytes()));
        }
    }
}
