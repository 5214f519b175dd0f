//! Line information: which line of a kernel's source each instruction comes from.
//!
//! Each SSA node and each machine instruction has an *origin*, the number of a position in the source. It is carried
//! whether or not lines are wanted and decides nothing, so the instructions are the same either way.

use crate::output::Output;
use scopegen_core::ir::{Kernel, Position, Source};

/// The origin of what the passes add, such as a spill or a wait. It counts as part of the instruction before it.
pub(crate) const NO_ORIGIN: u32 = 0;
/// That of code which serves the whole kernel, and is put down to its heading.
#[cfg_attr(not(feature = "cubin"), expect(dead_code))]
pub(crate) const WHOLE_KERNEL: u32 = u32::MAX;

/// Follows a kernel's code through its source.
pub(crate) struct Lines<'s> {
    source: Source<'s>,
    /// Of the last instruction.
    position: Option<Position>,
}

impl<'s> Lines<'s> {
    /// If the kernel is to have line information.
    #[inline]
    pub(crate) fn of(kernel: &Kernel<'s>) -> Option<Self> {
        kernel.line_info().map(|source| Self { source, position: None })
    }

    /// The most output for a kernel that takes `bytes` at most without line information.
    pub(crate) fn bound(kernel: &Kernel<'_>, bytes: usize) -> usize {
        /// The worst is LLVM's shortest instruction, with the longest numbers after it.
        const GROWTH: usize = 8;
        Lines::of(kernel)
            .map_or(bytes, |it| bytes.saturating_add(it.file().len()).saturating_mul(GROWTH))
    }

    pub(crate) fn file(&self) -> &'s str {
        self.source.file()
    }

    /// Goes on to an instruction, and gives its position if that is not the last one's.
    pub(crate) fn step(&mut self, origin: u32) -> Option<Position> {
        if origin == NO_ORIGIN && self.position.is_some() {
            return None;
        }
        let Position { line, column, .. } = self.source.position(origin);
        let position = Position::new(line, column);
        (self.position.replace(position) != Some(position)).then_some(position)
    }

    /// The file's name in quotes. PTX has no escapes and is ASCII, so `?` stands for what it cannot hold.
    pub(crate) fn quote_file(&self, out: &mut Output<'_>) {
        out.text("\"");
        for character in self.file().chars() {
            out.array([match character {
                '\\' => b'/',
                ' '..='~' if character != '"' => character as u8,
                _ => b'?',
            }]);
        }
        out.text("\"");
    }

    /// The directive of PTX and of AMD's assembly that gives the file this `number`.
    pub(crate) fn declare_file(&self, number: u32, out: &mut Output<'_>) {
        self.quote_file(out.text("\n.file ").decimal(number).text(" "));
        out.text("\n");
    }

    /// Their directive for the instructions that follow, if they need one.
    #[cold]
    pub(crate) fn locate(&mut self, file: u32, origin: u32, out: &mut Output<'_>) {
        if let Some(Position { line, column, .. }) = self.step(origin) {
            out.text("\t.loc");
            for number in [file, line, column] {
                out.text(" ").decimal(number);
            }
            out.text("\n");
        }
    }
}
