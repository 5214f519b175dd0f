//! The buffer in which a launch leaves what it has printed, and the asserts that have failed.
//!
//! A kernel with a `print` or an `assert` takes its address as [one more argument](crate::ir::ArgumentKind::Log). A
//! launcher starts it with [`Log::header`], and afterwards reads it with [`Log`]. `docs/debugging.md` gives the layout.
//!
//! ```
//! # use scopegen_core as scopegen;
//! use scopegen::ir::KernelBuilder;
//! use scopegen::log::Log;
//!
//! let mut storage = [0; 256];
//! let s = KernelBuilder::new("greet", &mut storage);
//! s.print("hello", &[]);
//! let kernel = s.finish()?;
//!
//! let mut bytes = [0; 1 << 16];
//! bytes[..Log::HEADER_SIZE].copy_from_slice(&Log::header(1 << 16));
//! // Here the bytes are copied to the device, the kernel is launched, and they are copied back.
//! let log = Log::new(&kernel, &bytes);
//! log.lines().for_each(|line| println!("{line}"));
//! assert!(log.failures().next().is_none());
//! # Ok::<(), scopegen::Error>(())
//! ```

use crate::Site;
use crate::ir::{Body, Constant, Item, Kernel, Literal, Op, Piece, Style, next_piece};
use crate::text::Bare;
use core::fmt::{self, Formatter};

/// The part of a log for one kind of entry. Failures have their own, so that lines cannot crowd them out.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_structs, reason = "it is hidden")]
pub struct Section {
    /// Where the header counts the bytes that threads have claimed, and the entries that found no room.
    pub claimed: u32,
    pub dropped: u32,
    /// Where the first entry lies.
    pub start: u32,
    /// Where it ends, unless that is where the log does.
    pub end: Option<u32>,
}

impl Section {
    /// Where the header has the size of the log.
    pub const LOG_SIZE: u32 = 32;
    /// No entry is larger, and none starts in so many last bytes of a section.
    pub const MARGIN: u32 = 1024;
    /// The words that an entry starts with: its operation, its size, its thread, and its block's x, y and z.
    pub const HEADING_SIZE: u32 = 24;
    const LINES_START: u32 = 1 << 15;

    /// That of a `print` or an `assert`.
    pub const fn of(op: Op) -> Self {
        if matches!(op, Op::Assert) {
            let start = Log::HEADER_SIZE as u32;
            Self { claimed: 0, dropped: 8, start, end: Some(Self::LINES_START) }
        } else {
            Self { claimed: 16, dropped: 24, start: Self::LINES_START, end: None }
        }
    }

    /// Where a value lies in an entry whose earlier bytes end at `end`, which it moves on.
    pub const fn place(item: Item, end: &mut u32) -> u32 {
        let offset = end.next_multiple_of(item.alignment());
        *end = offset + item.size();
        offset
    }

    /// The bytes of an entry of the operation at `index`.
    pub fn entry_size(body: &Body<'_>, index: u32) -> u32 {
        let mut end = Self::HEADING_SIZE;
        for item in body.printed_values(index).filter_map(|it| body.item(it)) {
            Self::place(item, &mut end);
        }
        end.next_multiple_of(16)
    }
}

/// A log after its launch.
#[derive(Clone, Copy, Debug)]
pub struct Log<'a> {
    body: Body<'a>,
    bytes: &'a [u8],
}

impl<'a> Log<'a> {
    /// The bytes that a launcher must set.
    pub const HEADER_SIZE: usize = 48;
    /// The smallest log, which has room for failures but for no line.
    pub const LEAST_SIZE: usize = (Section::LINES_START + Section::MARGIN) as usize;

    /// What a log of `size` bytes starts with before a launch. `size` is at least [`LEAST_SIZE`](Self::LEAST_SIZE).
    pub fn header(size: u64) -> [u8; Log::HEADER_SIZE] {
        let mut header = [0; _];
        header[Section::LOG_SIZE as usize..][..8].copy_from_slice(&size.to_le_bytes());
        header
    }

    /// The log in `bytes`, which `kernel` was launched with. Entries that are cut short or damaged are left out.
    pub const fn new(kernel: &Kernel<'a>, bytes: &'a [u8]) -> Self {
        Self { body: *kernel.body(), bytes }
    }

    /// The bytes at its start that the launch may have written. Only the header is read to tell.
    pub fn used_size(&self) -> usize {
        let reach = |section: Section| match self.count(section.claimed) {
            0 => Log::HEADER_SIZE as u64,
            claimed => claimed.saturating_add(section.start.into()),
        };
        let reach = reach(Section::of(Op::Assert)).max(reach(Section::of(Op::Print)));
        reach.min(self.count(Section::LOG_SIZE)).try_into().unwrap_or(usize::MAX)
    }

    /// What has been printed. The lines of one thread are in its order, and those of different threads are mixed.
    pub fn lines(&self) -> impl Iterator<Item = Message<'a>> + use<'a> {
        self.messages(Op::Print)
    }

    /// The asserts that have failed, likewise.
    pub fn failures(&self) -> impl Iterator<Item = Message<'a>> + use<'a> {
        self.messages(Op::Assert)
    }

    /// How many more lines found no room.
    pub fn dropped_lines(&self) -> u64 {
        self.count(Section::of(Op::Print).dropped)
    }

    /// How many more failures found no room.
    pub fn dropped_failures(&self) -> u64 {
        self.count(Section::of(Op::Assert).dropped)
    }

    fn count(&self, offset: u32) -> u64 {
        number(self.bytes, offset, 8)
    }

    fn messages(&self, op: Op) -> impl Iterator<Item = Message<'a>> + use<'a> {
        let (Self { body, bytes }, section) = (*self, Section::of(op));
        let end = section.end.map_or(self.count(Section::LOG_SIZE), u64::from);
        let mut next = u64::from(section.start);
        let limit = (next.saturating_add(self.count(section.claimed)))
            .min(end.saturating_sub(Section::MARGIN.into()));
        core::iter::from_fn(move || {
            let rest = bytes.get(usize::try_from(next).ok()?..).filter(|_| next < limit)?;
            let [index, size, thread, x, y, z] =
                core::array::from_fn(|word| number(rest, 4 * word as u32, 4) as u32);
            let operation = body.get(index).filter(|it| it.op() == op)?;
            let bytes =
                rest.get(..size as usize).filter(|_| size == Section::entry_size(&body, index))?;
            next += u64::from(size);
            Some(Message { site: operation.site(index), block: [x, y, z], thread, body, bytes })
        })
    }
}

/// The little-endian number of `size` bytes at `offset`, or 0 if that is past the end.
fn number(bytes: &[u8], offset: u32, size: u32) -> u64 {
    let image = bytes.get(offset as usize..(offset + size) as usize).unwrap_or_default();
    image.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// One thread's line or failed assert. It prints as its text, filled in with its values.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    /// The `print` or the `assert`.
    pub site: Site,
    /// The x, y and z of the thread's block.
    pub block: [u32; 3],
    /// The thread's linear position in that.
    pub thread: u32,
    body: Body<'a>,
    bytes: &'a [u8],
}

impl Message<'_> {
    fn show(&self, item: Item, offset: u32, style: Style, f: &mut Formatter<'_>) -> fmt::Result {
        let (elem, is_vector) = (item.elem(), item.width() > 1);
        for component in 0..u32::from(item.width()) {
            if is_vector {
                f.write_str(if component == 0 { "[" } else { ", " })?;
            }
            let bits = number(self.bytes, offset + component * elem.size(), elem.size());
            let value = Constant::from_bits(elem, bits);
            match (style, value.to_literal()) {
                (Style::Bits, _) => write!(f, "{bits:x}"),
                (Style::Decimals(count), Literal::Float(float)) if float.is_finite() => {
                    write!(f, "{float:.*}", usize::from(count))
                }
                _ => write!(f, "{}", Bare(value)),
            }?;
        }
        f.write_str(if is_vector { "]" } else { "" })
    }
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (body, index) = (&self.body, self.site.index);
        let (mut rest, mut end) =
            (body.printed_text(index).unwrap_or_default(), Section::HEADING_SIZE);
        let items = body.printed_values(index).filter_map(|it| body.item(it));
        let mut values = items.map(|item| (item, Section::place(item, &mut end)));
        let mut separator = if rest.is_empty() { "" } else { " " };
        while let Some(piece) = next_piece(&mut rest) {
            match piece {
                Piece::Words(words) => f.write_str(words),
                Piece::Value(style) => {
                    values.next().map_or(Ok(()), |(item, offset)| self.show(item, offset, style, f))
                }
            }?;
        }
        values.try_for_each(|(item, offset)| {
            f.write_str(core::mem::replace(&mut separator, " "))?;
            self.show(item, offset, Style::Plain, f)
        })
    }
}
