//! Which ordinary writes the asynchronous units are sure to see.
//!
//! Tensor copies and group products reach memory by another way than loads and stores. They see a
//! write once its warp has run a fence for that memory, and then the proxy fence.

use super::hopper::Fence;
use super::inst::Space;

/// Who wrote a word, and after how many fences for its memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Write {
    warp: u32,
    fences: u32,
}

/// Counts fences: first those for shared memory, then those for global memory.
#[derive(Clone, Copy, Default)]
struct Fences {
    run: [u32; 2],
    /// Those that a proxy fence has followed.
    passed_on: [u32; 2],
}

/// The fences of each warp of a launch, by its serial number.
#[derive(Default)]
pub(super) struct Proxy(Vec<Fences>);

fn column(space: Space) -> usize {
    usize::from(space == Space::Global)
}

impl Proxy {
    fn of(&mut self, warp: u32) -> &mut Fences {
        self.0.resize(self.0.len().max(warp as usize + 1), Fences::default());
        &mut self.0[warp as usize]
    }

    pub(super) fn write(&mut self, warp: u32, space: Space) -> Write {
        Write { warp, fences: self.of(warp).run[column(space)] }
    }

    pub(super) fn fence(&mut self, warp: u32, fence: Fence) {
        let fences = self.of(warp);
        match fence {
            Fence::Block => fences.run[column(Space::Shared)] += 1,
            Fence::Device => fences.run = fences.run.map(|count| count + 1),
            Fence::Proxy => fences.passed_on = fences.run,
        }
    }

    pub(super) fn sees(&self, write: Write, space: Space) -> bool {
        self.0[write.warp as usize].passed_on[column(space)] > write.fences
    }
}
