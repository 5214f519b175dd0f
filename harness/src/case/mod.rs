//! A launch together with the results to expect of it.

mod compare;
mod contents;
mod pages;
mod random;
mod reference;
#[cfg(test)]
mod tests;

pub use compare::{Mismatch, Tolerance};
pub(crate) use compare::{poison, show};
pub use contents::Contents;
pub(crate) use contents::Pattern;
pub(crate) use pages::prefer_large_pages;
pub(crate) use random::{Random, Seed};
pub use reference::Reference;

use crate::device::{Device, DeviceError};
use crate::launch::{self, Allocation, BadLaunch, Binding, Launch, Races, Value};
use scopegen::ir::{Elem, Op};
use scopegen_runtime::heap::OwnedKernel;
use scopegen_runtime::raw;
use scopegen_runtime::report::own_words;
use std::{fmt, sync::Arc};

/// One test: a kernel, a launch of it and what must come of that.
#[derive(Clone, Debug)]
pub struct Case {
    /// The kernel.
    pub kernel: OwnedKernel,
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// One for each allocation.
    pub buffers: Vec<Buffer>,
    /// One for each of the kernel's arguments. A pointer is an index into `buffers`.
    pub arguments: Vec<Value>,
    /// The only warp size at which the expected results hold.
    pub warp_size: Option<u32>,
    /// Set if the launch is undefined or fails an assert: text that the device's report must contain.
    pub fault: Option<String>,
    /// What becomes of a data race.
    pub races: Races,
}

/// An allocation before and after the launch.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// What messages call it.
    pub name: String,
    /// The type it is compared and printed in.
    pub elem: Elem,
    /// What it starts with. For an output that is [`Contents::poison`].
    pub before: Contents,
    /// What it must end with.
    pub after: Expected,
}

/// What a buffer must hold after the launch.
#[derive(Clone)]
pub enum Expected {
    /// The bits it started with.
    Unchanged,
    /// These values.
    Values(Contents, Tolerance),
    /// What another launch leaves in it, which is known once the case is [settled](Case::settle).
    Like(Arc<Reference>, Tolerance),
    /// Anything this function accepts, for results that have a set of allowed answers.
    Satisfying(Arc<Judge>),
}

/// Accepts a buffer's bytes or says what is wrong with them.
pub type Judge = dyn Fn(&[u8]) -> Result<(), String> + Send + Sync;

impl Expected {
    /// What any contents pass.
    pub fn anything() -> Self {
        Self::Satisfying(Arc::new(|_| Ok(())))
    }
}

impl fmt::Debug for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchanged => f.write_str("Unchanged"),
            Self::Values(values, tolerance) => {
                f.debug_tuple("Values").field(values).field(tolerance).finish()
            }
            Self::Like(reference, tolerance) => {
                f.debug_tuple("Like").field(reference).field(tolerance).finish()
            }
            Self::Satisfying(_) => f.write_str("Satisfying(..)"),
        }
    }
}

/// Why a [`Case`] did not pass.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// There was no result.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// A value is wrong.
    #[error("buffer `{buffer}`, {mismatch}")]
    Mismatch {
        /// The buffer's name.
        buffer: String,
        /// The first wrong value.
        mismatch: Mismatch,
    },
    /// A buffer's contents were rejected, or the bytes around it were written.
    #[error("buffer `{buffer}`: {reason}")]
    Rejected {
        /// The buffer's name.
        buffer: String,
        /// What is wrong.
        reason: String,
    },
    /// There is nothing to compare with.
    #[error("{origin} gave no results to expect: {cause}")]
    Reference {
        /// `cpu`, or the other kernel's file.
        origin: String,
        /// Why not.
        cause: String,
    },
    /// An undefined launch ran to its end.
    #[error("the device should have reported \"{0}\", but reported nothing")]
    NoFault(String),
}

impl Case {
    /// A case with one binding per parameter, spelt out in the kernel's calling convention.
    pub fn new(
        kernel: OwnedKernel,
        grid: [u32; 3],
        mut buffers: Vec<Buffer>,
        bindings: &[Binding],
    ) -> Result<Self, BadLaunch> {
        let launch::Marshalled { arguments, tables } =
            launch::marshal(&kernel.kernel(), bindings, buffers.len())?;
        buffers.extend(tables.into_iter().map(|table| Buffer {
            after: if table.name == raw::LOG_NAME {
                Expected::anything()
            } else {
                Expected::Unchanged
            },
            name: table.name.clone(),
            elem: table.elem,
            before: table.into(),
        }));
        let races = Races::Fault;
        Ok(Self { kernel, grid, buffers, arguments, warp_size: None, fault: None, races })
    }

    /// Has its random data follow the seed of a run.
    pub fn follow(&mut self, seed: u64) {
        self.buffers.iter_mut().for_each(|it| it.before.follow(seed));
    }

    /// The launch, with fresh allocations.
    pub fn launch(&self) -> Launch {
        let allocations = self.buffers.iter().map(|it| it.before.allocated(&it.name));
        Launch {
            grid: self.grid,
            allocations: allocations.collect(),
            arguments: self.arguments.clone(),
            races: self.races.clone(),
        }
    }

    /// Runs the launch on `device` and checks the results.
    pub fn run(&self, device: &dyn Device) -> Result<(), Failure> {
        self.run_as(&mut self.launch(), device)
    }

    /// Likewise, on a [`launch`](Self::launch) that the caller wants to look at afterwards.
    pub fn run_as(&self, launch: &mut Launch, device: &dyn Device) -> Result<(), Failure> {
        match (device.load(&self.kernel.kernel())?.run(launch), &self.fault) {
            (Ok(()), None) if self.buffers.iter().any(|it| it.reference().is_some()) => {
                let mut settled = self.clone();
                settled.settle(device).and_then(|()| settled.check(launch))
            }
            (Ok(()), None) => self.check(launch),
            (Ok(()), Some(fault)) => Err(Failure::NoFault(fault.clone())),
            (Err(DeviceError::Fault(report)), Some(fault))
                if own_words(&self.kernel.kernel(), &report).contains(fault) =>
            {
                Ok(())
            }
            (Err(DeviceError::Assertion(report)), Some(fault))
                if own_words(&self.kernel.kernel(), &report).contains(fault) =>
            {
                // It has run to its end, but a file that expects a fault gives no results.
                let pairs = self.buffers.iter().zip(&launch.allocations);
                let mut expected = pairs.filter(|it| !matches!(it.0.after, Expected::Unchanged));
                expected.try_for_each(|(buffer, allocation)| buffer.check(allocation))
            }
            (Err(error), _) => Err(error.into()),
        }
    }

    /// The fault that it expects, unless that is a failed assert, which is safe to try on any device.
    pub(crate) fn undefined_behaviour(&self) -> Option<&String> {
        let body = *self.kernel.kernel().body();
        let asserts = (0..).zip(body.operations()).filter(|(_, it)| it.op() == Op::Assert);
        let mut texts = asserts.filter_map(|(index, _)| body.printed_text(index));
        self.fault.as_ref().filter(|fault| {
            !texts.any(|text| fault.contains(raw::ASSERTION_FAILED) || text.contains(*fault))
        })
    }

    /// Checks the allocations of a launch that has run.
    pub fn check(&self, launch: &Launch) -> Result<(), Failure> {
        self.buffers
            .iter()
            .zip(&launch.allocations)
            .try_for_each(|(buffer, allocation)| buffer.check(allocation))
    }
}

impl Buffer {
    fn check(&self, allocation: &Allocation) -> Result<(), Failure> {
        let rejected = |reason| Failure::Rejected { buffer: self.name.clone(), reason };
        let actual = allocation.bytes();
        if let Some(offset) = allocation.damaged_guard() {
            return Err(rejected(format!(
                "written at byte {offset}, outside its {} bytes",
                actual.len()
            )));
        }
        let (expected, tolerance) = match &self.after {
            Expected::Unchanged => (&self.before, Tolerance::Bits),
            Expected::Values(values, tolerance) => (values, *tolerance),
            Expected::Like(..) => return Err(rejected("its reference has not run".into())),
            Expected::Satisfying(judge) => return judge(actual).map_err(rejected),
        };
        if expected.size() != actual.len() {
            return Err(rejected(format!(
                "has {} bytes, but {} are expected of it",
                actual.len(),
                expected.size()
            )));
        }
        match compare::first_mismatch(self.elem, expected, actual, tolerance) {
            Some(mismatch) => Err(Failure::Mismatch { buffer: self.name.clone(), mismatch }),
            None => Ok(()),
        }
    }
}
