//! What each name stands for: a hash table in the workspace, and a log that undoes a scope's names.

use super::error::{Cause, Fault, offset_of};
use super::lexer::unmarked;
use crate::ir::{Builtin, Variable};
use crate::{Buffer, ErrorKind, Limit};
use bytemuck::{Pod, Zeroable};

/// A name, as a range of the source. It keeps its bucket when its scope ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Bucket {
    start: u32,
    /// 0 in a free bucket.
    length: u32,
    variable: u32,
}

/// What a bucket held before a declaration.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Undo {
    bucket: u32,
    variable: u32,
}

/// Keeps the table at most half full, so that searches are short and always end.
const BUCKETS_PER_DECLARATION: usize = 2;
pub(super) const BYTES_PER_DECLARATION: usize =
    BUCKETS_PER_DECLARATION * size_of::<Bucket>() + size_of::<Undo>();

pub(super) const fn most_declarations(source: &str) -> usize {
    source.len() / "let a=or".len()
}

pub(super) struct Symbols<'s, 'w> {
    source: &'s str,
    buckets: &'w mut [Bucket],
    log: &'w mut [Undo],
    logged: usize,
    declarations: usize,
    /// How long the log was when each open scope began.
    scopes: heapless::Vec<u32, { Limit::Depth.max() }>,
}

impl<'s, 'w> Symbols<'s, 'w> {
    /// `source` is shorter than 4 GiB.
    pub(super) fn new(source: &'s str, workspace: &'w mut [u8]) -> Self {
        let capacity = most_declarations(source).min(workspace.len() / BYTES_PER_DECLARATION);
        let used = &mut workspace[..capacity * BYTES_PER_DECLARATION];
        let (log, buckets) = used.split_at_mut(capacity * size_of::<Undo>());
        buckets.fill(0);
        let (buckets, log) = (bytemuck::cast_slice_mut(buckets), bytemuck::cast_slice_mut(log));
        Self { source, buckets, log, logged: 0, declarations: 0, scopes: heapless::Vec::new() }
    }

    /// Gives `written` a meaning until the innermost scope ends, hiding any that it has.
    pub(super) fn declare(
        &mut self,
        written: &'s str,
        variable: Variable,
    ) -> Result<(), Fault<'s>> {
        let name = unmarked(written);
        let room = self.find(name).filter(|_| self.declarations < self.log.len());
        let bucket = room.ok_or(Cause::kernel(Buffer::Workspace).at(written))?;
        self.log[self.logged] =
            Undo { bucket: bucket as u32, variable: self.buckets[bucket].variable };
        self.logged += 1;
        self.declarations += 1;
        let start = offset_of(name, self.source) as u32;
        self.buckets[bucket] = Bucket { start, length: name.len() as u32, variable: variable.0 };
        Ok(())
    }

    pub(super) fn get(&self, written: &'s str) -> Result<Variable, Fault<'s>> {
        let bucket = self.find(unmarked(written)).map(|bucket| self.buckets[bucket]);
        let problem =
            match bucket.filter(|bucket| bucket.length != 0).map(|it| Variable(it.variable)) {
                Some(Variable::ABSENT) => "the scope that declared this name has ended",
                Some(variable) => return Ok(variable),
                None if written.parse::<Builtin>().is_ok() => {
                    "a built-in is written with `@` before it"
                }
                None => "nothing of this name is declared",
            };
        Err(Cause::Invalid(problem).at(written))
    }

    pub(super) fn open_scope(&mut self) -> Result<(), ErrorKind> {
        self.scopes.push(self.logged as u32).map_err(|_| ErrorKind::TooMany(Limit::Depth))
    }

    pub(super) fn close_scope(&mut self) {
        let start = self.scopes.pop().unwrap_or_default() as usize;
        for undo in self.log[start..self.logged].iter().rev() {
            self.buckets[undo.bucket as usize].variable = undo.variable;
        }
        self.logged = start;
    }

    /// The bucket that holds `name`, or else the free one where it belongs.
    fn find(&self, name: &str) -> Option<usize> {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix =
            |hash: u64, byte| (hash.rotate_left(26) ^ u64::from(byte)).wrapping_mul(GOLDEN_RATIO);
        let home = (((name.bytes().fold(0, mix) >> 32) * self.buckets.len() as u64) >> 32) as usize;
        (home..self.buckets.len()).chain(0..home).find(|&index| {
            let Bucket { start, length, .. } = self.buckets[index];
            length == 0 || self.source.get(start as usize..(start + length) as usize) == Some(name)
        })
    }
}
