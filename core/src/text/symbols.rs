//! What each name stands for: a hash table in the workspace, and a log that undoes a scope's names.

use super::error::{Cause, Fault, offset_of};
use super::lexer::{unmarked, word_at};
use super::term::Meaning;
use crate::ir::{Builtin, Variable};
use crate::{Buffer, ErrorKind, Limit};
use bytemuck::{Pod, Zeroable};

/// That are in scope at once.
const MOST_CONSTANTS: usize = 128;
/// More functions than this never call each other, since expressions nest only so far.
pub(super) const MOST_CALLS: usize = 9;

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) enum Binding<'s> {
    Variable(Variable),
    /// A function's parameter, which it may not assign to.
    Argument(Variable),
    Constant(Meaning<'s>),
    /// With the offset of its parameters in the source.
    Function(u32),
}

/// A [`Binding`] as the table holds it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Entry {
    /// 0 once its scope has ended. Otherwise it counts on from [`Entry::VARIABLE`], and its upper bits are the
    /// [level](Symbols::level).
    kind: u8,
    value: u32,
}

impl Entry {
    const VARIABLE: u8 = 1;
    const ARGUMENT: u8 = 2;
    const CONSTANT: u8 = 3;
    const FUNCTION: u8 = 4;
    const LEVEL: u8 = 8;
}

/// A name keeps its bucket when its scope ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Bucket {
    /// Where the name starts in the source, or 0 in a free bucket.
    start: u32,
    entry: Entry,
}

/// What a bucket held before a declaration.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Undo {
    bucket: u32,
    entry: Entry,
}

/// Keeps the table at most half full, so that searches are short and always end.
const BUCKETS_PER_DECLARATION: usize = 2;
pub(super) const BYTES_PER_DECLARATION: usize =
    BUCKETS_PER_DECLARATION * size_of::<Bucket>() + size_of::<Undo>();

/// Only a function's parameter can be declared in fewer bytes than a local, and it follows a comma or a bracket.
pub(super) const fn most_declarations(source: &str) -> usize {
    let (mut rest, mut count, mut times) = (source.as_bytes(), source.len() / "let a=or".len(), 1);
    while let [first, others @ ..] = rest {
        if let [b'f', b'n', ..] = rest {
            times = MOST_CALLS;
        }
        (rest, count) = (others, count + matches!(*first, b',' | b'(') as usize);
    }
    count.saturating_mul(times)
}

/// What a `{` belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opener {
    /// An operation, whose end has to be recorded.
    Loop,
    Operation,
    /// The `else` of an `else if`, which ends with that `if`.
    Chain,
    /// An arm of an `if` that constants have chosen, and whether it is its `else`.
    Chosen {
        is_last: bool,
    },
    /// A trip of an `unroll for`, with the offset of its counter's name in the source.
    Unrolled {
        heading: u32,
        trip: u32,
    },
    Function,
}

#[derive(Clone, Copy)]
struct Scope {
    opener: Opener,
    /// Where the text that opened it starts in the source.
    start: u32,
    /// How long the log and the constants were when it began.
    logged: u32,
    constants: u8,
}

pub(super) struct Symbols<'s, 'w> {
    pub(super) source: &'s str,
    buckets: &'w mut [Bucket],
    log: &'w mut [Undo],
    logged: usize,
    names: usize,
    constants: heapless::Vec<Meaning<'s>, MOST_CONSTANTS>,
    scopes: heapless::Vec<Scope, { Limit::Depth.max() }>,
    /// The calls that have ended, from the innermost, although the operation that they return is yet to be recorded.
    pub(super) returning: heapless::Vec<u32, MOST_CALLS>,
    /// 0 before the kernel and 1 in it, and one more in each function that is called. A name is seen at its own
    /// level, or everywhere if that is 0.
    pub(super) level: u8,
}

impl<'s, 'w> Symbols<'s, 'w> {
    /// `source` is shorter than 4 GiB.
    pub(super) fn new(source: &'s str, workspace: &'w mut [u8]) -> Self {
        let capacity = most_declarations(source).min(workspace.len() / BYTES_PER_DECLARATION);
        let used = &mut workspace[..capacity * BYTES_PER_DECLARATION];
        let (log, buckets) = used.split_at_mut(capacity * size_of::<Undo>());
        buckets.fill(0);
        Self {
            source,
            buckets: bytemuck::cast_slice_mut(buckets),
            log: bytemuck::cast_slice_mut(log),
            logged: 0,
            names: 0,
            constants: heapless::Vec::new(),
            scopes: heapless::Vec::new(),
            returning: heapless::Vec::new(),
            level: 0,
        }
    }

    /// Gives `written` a meaning until the innermost scope ends, hiding any that it has in the kernel.
    pub(super) fn declare(
        &mut self,
        written: &'s str,
        binding: Binding<'s>,
    ) -> Result<(), Fault<'s>> {
        let name = unmarked(written);
        let room = self.find(name).filter(|it| {
            self.logged < self.log.len()
                && (self.names < self.log.len() || self.buckets[*it].start != 0)
        });
        let bucket = room.ok_or(Cause::kernel(Buffer::Workspace).at(written))?;
        let Bucket { start, entry: hidden } = self.buckets[bucket];
        if (Entry::VARIABLE..Entry::LEVEL).contains(&hidden.kind) {
            return Err(
                Cause::Invalid("a constant or a function of the file has this name").at(written)
            );
        }
        let (kind, value) = match binding {
            Binding::Variable(variable) => (Entry::VARIABLE, variable.0),
            Binding::Argument(variable) => (Entry::ARGUMENT, variable.0),
            Binding::Function(offset) => (Entry::FUNCTION, offset),
            Binding::Constant(meaning) => {
                let too_many = Cause::Invalid("more than 128 constants are in scope").at(written);
                self.constants.push(meaning).map_err(|_| too_many)?;
                (Entry::CONSTANT, self.constants.len() as u32 - 1)
            }
        };
        self.log[self.logged] = Undo { bucket: bucket as u32, entry: hidden };
        self.logged += 1;
        self.names += usize::from(start == 0);
        let entry = Entry { kind: kind + self.level * Entry::LEVEL, value };
        self.buckets[bucket] = Bucket { start: offset_of(name, self.source) as u32, entry };
        Ok(())
    }

    pub(super) fn look_up(&self, written: &str) -> Option<Binding<'s>> {
        self.binding(self.buckets[self.find(unmarked(written))?].entry)
    }

    fn binding(&self, Entry { kind, value }: Entry) -> Option<Binding<'s>> {
        match kind % Entry::LEVEL {
            _ if ![0, self.level].contains(&(kind / Entry::LEVEL)) => None,
            Entry::VARIABLE => Some(Binding::Variable(Variable(value))),
            Entry::ARGUMENT => Some(Binding::Argument(Variable(value))),
            Entry::CONSTANT => self.constants.get(value as usize).copied().map(Binding::Constant),
            Entry::FUNCTION => Some(Binding::Function(value)),
            _ => None,
        }
    }

    pub(super) fn get(&self, written: &'s str) -> Result<Binding<'s>, Fault<'s>> {
        self.look_up(written).ok_or_else(|| self.why_unknown(written).at(written))
    }

    #[cold]
    fn why_unknown(&self, written: &str) -> Cause {
        let bucket =
            self.find(unmarked(written)).map(|it| self.buckets[it]).filter(|it| it.start != 0);
        Cause::Invalid(match bucket.map(|it| it.entry.kind) {
            Some(0) => "the scope that declared this name has ended",
            Some(_) => "a function sees only its own names and the file's: pass this one to it",
            None if written.parse::<Builtin>().is_ok() => {
                "a built-in is written with `@` before it"
            }
            None => {
                let values = &mut self.names(|it| !matches!(it, Binding::Function(_)));
                return Cause::unknown(
                    "nothing of this name is declared",
                    unmarked(written),
                    values,
                );
            }
        })
    }

    /// The names in scope that stand for what is `wanted`.
    pub(super) fn names(&self, wanted: fn(Binding<'_>) -> bool) -> impl Iterator<Item = &'s str> {
        let declared =
            self.log[..self.logged].iter().rev().map(|it| self.buckets[it.bucket as usize]);
        declared
            .filter(move |it| self.binding(it.entry).is_some_and(wanted))
            .map(|it| self.name(it))
    }

    fn name(&self, bucket: Bucket) -> &'s str {
        word_at(self.source.get(bucket.start as usize..).unwrap_or_default())
    }

    /// Those of the open scopes, from the innermost.
    pub(super) fn openers(&self) -> impl Iterator<Item = Opener> {
        self.scopes.iter().rev().map(|it| it.opener)
    }

    /// Where the calls that are being inlined start in the source, from the innermost.
    pub(super) fn calls(&self) -> impl Iterator<Item = u32> {
        let open = self.scopes.iter().rev().filter(|it| it.opener == Opener::Function);
        self.returning.iter().copied().chain(open.map(|it| it.start))
    }

    pub(super) fn open_scope(&mut self, opener: Opener, text: &'s str) -> Result<(), Fault<'s>> {
        let start = offset_of(text, self.source) as u32;
        let scope = Scope {
            opener,
            start,
            logged: self.logged as u32,
            constants: self.constants.len() as u8,
        };
        self.scopes
            .push(scope)
            .map_err(|_| Cause::kernel(ErrorKind::TooMany(Limit::Depth)).at(text))?;
        self.level += u8::from(opener == Opener::Function);
        Ok(())
    }

    /// Ends the innermost scope, unless that is the kernel's own.
    pub(super) fn close_scope(&mut self) -> Option<Opener> {
        let Scope { opener, logged, constants, .. } = self.scopes.pop()?;
        for undo in self.log[logged as usize..self.logged].iter().rev() {
            self.buckets[undo.bucket as usize].entry = undo.entry;
        }
        self.logged = logged as usize;
        self.constants.truncate(constants.into());
        self.level -= u8::from(opener == Opener::Function);
        Some(opener)
    }

    /// The bucket that holds `name`, or else the free one where it belongs.
    fn find(&self, name: &str) -> Option<usize> {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix =
            |hash: u64, byte| (hash.rotate_left(26) ^ u64::from(byte)).wrapping_mul(GOLDEN_RATIO);
        let home = (((name.bytes().fold(0, mix) >> 32) * self.buckets.len() as u64) >> 32) as usize;
        (home..self.buckets.len()).chain(0..home).find(|&index| {
            let Bucket { start, .. } = self.buckets[index];
            let rest = self.source.get(start as usize..).and_then(|it| it.strip_prefix(name));
            start == 0 || rest.is_some_and(|it| !it.starts_with(super::lexer::is_in_word))
        })
    }
}
