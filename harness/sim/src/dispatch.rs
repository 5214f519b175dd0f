//! One launch, as a runtime hands it to the hardware.

/// The shape and arguments of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The explicit arguments, each at its offset. The hidden ones are filled in.
    pub arguments: &'a [u8],
    /// Decides how warps interleave and how approximate instructions err.
    pub seed: u64,
}

impl Dispatch<'_> {
    /// The threads of a block.
    pub fn threads(&self) -> u32 {
        self.block.into_iter().fold(1, u32::saturating_mul)
    }

    /// The blocks of the grid.
    pub fn blocks(&self) -> u64 {
        self.grid.map(u64::from).into_iter().fold(1, u64::saturating_mul)
    }

    /// The position in its block of the thread with this number.
    pub fn thread_position(&self, thread: u32) -> [u32; 3] {
        let [width, height, _] = self.block;
        [thread % width, thread / width % height, thread / width / height]
    }
}
