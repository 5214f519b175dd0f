//! A decoded kernel: instructions on single numbers, with every name and type looked up.

use super::action::Action;
use scopegen::Site;
use scopegen::ir::{Item, Matrix};
use std::borrow::Cow;

#[derive(Clone, Debug, Default)]
pub(super) struct Code {
    pub(super) instructions: Vec<Instruction>,
    /// The instruction that each [`Label`] stands before.
    pub(super) labels: Vec<u32>,
    /// How many a thread needs.
    pub(super) registers: u32,
    pub(super) uniforms: Vec<Uniform>,
    /// The buffers in order of position, then the shared and local arrays and the views.
    pub(super) arrays: Vec<Array>,
    pub(super) fragments: Vec<Fragment>,
    /// The shared arrays of a block.
    pub(super) shared: Extent,
    /// The one whose length a launch gives. Until then it has none.
    pub(super) launch_shared: Option<ArrayId>,
    /// The local arrays of a thread.
    pub(super) local: Extent,
    /// The elements of a warp's fragments.
    pub(super) fragment_elements: usize,
}

impl Code {
    /// The same, with so many `items` in the shared array that a launch sizes.
    pub(super) fn sized(&self, items: u32) -> Cow<'_, Self> {
        let Some(root) = self.launch_shared else { return Cow::Borrowed(self) };
        let mut code = self.clone();
        let (offset, length) = code.shared.reserve(&self.arrays[root.index()], items.into());
        for array in code.arrays.iter_mut().filter(|it| it.root == root) {
            array.space = Space::Shared { offset, length };
        }
        Cow::Owned(code)
    }

    pub(super) fn target(&self, label: Label) -> u32 {
        self.labels[label.index()]
    }

    /// The instructions that may run next after the one at `pc`.
    pub(super) fn successors(&self, pc: u32) -> impl Iterator<Item = u32> {
        let Instruction { action, operands: [condition, ..], .. } = self.instructions[pc as usize];
        let (jump, falls_through) = match action {
            Action::Branch { otherwise } => (Some(otherwise), true),
            Action::Leave { to, .. } => (Some(to), condition != Source::TRUE),
            Action::Repeat { head } => (Some(head), false),
            Action::Halt => (None, false),
            _ => (None, true),
        };
        jump.map(|label| self.target(label)).into_iter().chain(falls_through.then_some(pc + 1))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub(super) cells: u64,
    pub(super) bytes: u64,
}

impl Extent {
    /// Makes room for so many `items` of `array`, and gives their offset and length in cells.
    pub(super) fn reserve(&mut self, array: &Array, items: u64) -> (u64, u64) {
        let (offset, bytes) = (self.cells, items * u64::from(array.item.size()));
        self.cells += bytes / u64::from(array.cell_size);
        self.bytes += bytes;
        (offset, self.cells - offset)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub(super) action: Action,
    pub(super) result: Option<Register>,
    /// Padded with [`Source::ZERO`].
    pub(super) operands: [Source; 5],
    /// The operation it is part of.
    pub(super) site: Site,
}

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Register(Register),
    /// An index into [`Code::uniforms`].
    Uniform(u32),
}

impl Source {
    // The decoder makes these the first two uniforms.
    pub(super) const ZERO: Self = Self::Uniform(0);
    pub(super) const TRUE: Self = Self::Uniform(1);
}

/// A value that is the same throughout a launch. Parameters go by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Uniform {
    Constant(u64),
    Scalar(u16),
    Length(u16),
    Rank,
}

/// Memory as items of one type. A view is another of these over the same memory.
#[derive(Clone, Debug)]
pub(super) struct Array {
    /// What reports call it.
    pub(super) name: String,
    pub(super) item: Item,
    pub(super) space: Space,
    /// The array that it views, or itself.
    pub(super) root: ArrayId,
    /// The bytes of a *cell*, which is defined or undefined as a whole: those of the smallest element
    /// that the memory is seen as.
    pub(super) cell_size: u32,
}

impl Array {
    #[inline]
    pub(super) const fn cells_per_element(&self) -> u32 {
        self.item.elem().size() >> self.cell_size.trailing_zeros()
    }

    /// The element that starts at this byte.
    #[inline]
    pub(super) const fn element_at(&self, byte: u64) -> u64 {
        byte >> self.item.elem().size().trailing_zeros()
    }
}

/// Where an array lies. Offsets and lengths count cells.
#[derive(Clone, Copy, Debug)]
pub(super) enum Space {
    Global,
    Shared { offset: u64, length: u64 },
    Local { offset: u64, length: u64 },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    pub(super) matrix: Matrix,
    /// Where its elements start among the warp's. They lie row by row.
    pub(super) offset: usize,
}

impl Fragment {
    pub(super) fn elements(&self) -> std::ops::Range<usize> {
        let [rows, columns] = self.matrix.dimensions();
        self.offset..self.offset + (rows * columns) as usize
    }
}

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) struct $name(pub(super) u32);

        impl $name {
            #[inline]
            pub(super) const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// Holds one number per thread.
    Register;
    /// An index into [`Code::labels`].
    Label;
    /// An index into [`Code::arrays`]. That of a buffer is also its position.
    ArrayId;
    /// An index into [`Code::fragments`].
    FragmentId;
}
