use scopegen::ir::Constant;

/// The bytes of a buffer: one byte repeated, with runs laid over it, so a huge one stays cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    size: usize,
    fill: u8,
    runs: Vec<(usize, Vec<u8>)>,
}

impl Contents {
    /// The byte that outputs start with, so that a result never written shows.
    pub const POISON: u8 = 0x5A;

    /// `size` copies of `fill`.
    pub const fn filled(size: usize, fill: u8) -> Self {
        Self { size, fill, runs: Vec::new() }
    }

    /// `size` bytes that no kernel has written.
    pub const fn poison(size: usize) -> Self {
        Self::filled(size, Self::POISON)
    }

    /// The same, with `bytes` at `offset`. It grows to hold them.
    #[must_use]
    pub fn with(mut self, offset: usize, bytes: Vec<u8>) -> Self {
        self.size = self.size.max(offset + bytes.len());
        self.runs.push((offset, bytes));
        self
    }

    /// Its length in bytes.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// All of it.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size];
        self.write_over_zeros(&mut bytes);
        bytes
    }

    /// Leaves zeros alone, so that their pages are never touched.
    pub(super) fn write_over_zeros(&self, bytes: &mut [u8]) {
        if self.fill != 0 {
            bytes.fill(self.fill);
        }
        self.overlay(0, bytes);
    }

    /// Fills `window` with the bytes from `start` on.
    pub(super) fn read(&self, start: usize, window: &mut [u8]) {
        window.fill(self.fill);
        self.overlay(start, window);
    }

    fn overlay(&self, start: usize, window: &mut [u8]) {
        for (offset, run) in &self.runs {
            let (from, to) = (start.max(*offset), (start + window.len()).min(offset + run.len()));
            if from < to {
                window[from - start..to - start].copy_from_slice(&run[from - offset..to - offset]);
            }
        }
    }
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self::filled(0, 0).with(0, bytes)
    }
}

impl FromIterator<Constant> for Contents {
    fn from_iter<I: IntoIterator<Item = Constant>>(values: I) -> Self {
        let image = |value: Constant| {
            value.bits().to_le_bytes().into_iter().take(value.elem().size() as usize)
        };
        values.into_iter().flat_map(image).collect::<Vec<u8>>().into()
    }
}
