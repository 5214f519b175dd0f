//! Results that another run gives: that of the interpreter, or of another kernel.

use super::{Buffer, Case, Contents, Expected, Failure, Pattern};
use crate::device::{Device, Host};
use crate::launch::{Launch, Value};
use scopegen_runtime::heap::OwnedKernel;
use std::sync::Arc;

/// A launch on a case's buffers as they start, whose results are those to expect.
#[derive(Debug, PartialEq)]
pub struct Reference {
    /// The file of another kernel, which runs on the device under test. Without one, the interpreter runs it.
    pub(crate) file: Option<String>,
    pub(crate) kernel: OwnedKernel,
    pub(crate) grid: [u32; 3],
    pub(crate) arguments: Vec<Value>,
    /// For each allocation, its name and contents unless they are the case's. Its scratch memory, its tables and its log are
    /// its own, so it also serves a case that has others.
    pub(crate) own: Vec<Option<(String, Contents)>>,
}

impl Reference {
    fn failure(&self, cause: impl ToString) -> Failure {
        Failure::Reference {
            origin: self.file.clone().unwrap_or("cpu".into()),
            cause: cause.to_string(),
        }
    }

    /// Runs it on the case's buffers, with this byte for poison.
    fn run(&self, case: &Case, poison: u8, device: &dyn Device) -> Result<Launch, Failure> {
        let allocate = |(number, own): (usize, &Option<(String, Contents)>)| match own {
            Some((name, contents)) => contents.allocated(name),
            None => match &case.buffers[number] {
                Buffer { name, before, .. } if before.is_poison() => {
                    Contents::filled(before.size(), poison).allocated(name)
                }
                Buffer { name, before, .. } => before.allocated(name),
            },
        };
        let allocations = self.own.iter().enumerate().map(allocate).collect();
        let mut launch = Launch {
            grid: self.grid,
            allocations,
            arguments: self.arguments.clone(),
            races: case.races.clone(),
        };
        let interpreter = Host::cpu(device.warp_size());
        let device = if self.file.is_some() { device } else { &interpreter };
        device
            .load(&self.kernel.kernel())
            .and_then(|it| it.run(&mut launch))
            .map_err(|it| self.failure(it))?;
        match launch.allocations.iter().find_map(|it| Some((&it.name, it.damaged_guard()?))) {
            Some((name, offset)) => {
                Err(self.failure(format_args!("it writes outside `{name}`, at byte {offset}")))
            }
            None => Ok(launch),
        }
    }

    /// Two kernels that both leave a result unwritten would agree on it. A result may look like poison by chance, so one
    /// that does is tried again with another.
    fn check_written(
        &self,
        case: &Case,
        number: usize,
        results: &[u8],
        device: &dyn Device,
    ) -> Result<(), Failure> {
        let Buffer { name, elem, before, .. } = &case.buffers[number];
        let size = elem.size() as usize;
        let is_all = |element: &[u8], byte| element.iter().all(|it| *it == byte);
        if !before.is_poison() || !results.chunks(size).any(|it| is_all(it, Contents::POISON)) {
            return Ok(());
        }
        let again = self.run(case, !Contents::POISON, device)?;
        let mut pairs = results.chunks(size).zip(again.allocations[number].bytes().chunks(size));
        let unwritten = pairs.position(|(first, second)| {
            is_all(first, Contents::POISON) && is_all(second, !Contents::POISON)
        });
        unwritten.map_or(Ok(()), |index| {
            Err(self.failure(format_args!(
                "it never writes index {index} of `{name}`. Give it a larger grid or, if that is meant, start the buffer with zeros"
            )))
        })
    }
}

impl Case {
    /// Runs the references, and expects their results in their place.
    pub fn settle(&mut self, device: &dyn Device) -> Result<(), Failure> {
        while let Some(reference) = self.buffers.iter().find_map(Buffer::reference).cloned() {
            let launch = reference.run(self, Contents::POISON, device)?;
            for number in 0..self.buffers.len() {
                if let Expected::Like(its, tolerance) = &self.buffers[number].after
                    && *its == reference
                {
                    let results = launch.allocations[number].bytes();
                    reference.check_written(self, number, results, device)?;
                    self.buffers[number].after = Expected::Values(
                        Pattern::Shared(results.to_vec().into()).into(),
                        *tolerance,
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether the launches have the same buffers and scalars, as far as the kernels can tell.
    pub(crate) fn has_inputs_of(&self, other: &Self) -> bool {
        self.arguments == other.arguments
            && self.buffers.len() == other.buffers.len()
            && self.buffers.iter().zip(&other.buffers).all(|(a, b)| a.before == b.before)
    }

    /// Takes the data of a case with the same inputs, and the results of its references.
    pub(crate) fn adopt(&mut self, other: &Self) {
        self.buffers
            .iter_mut()
            .zip(&other.buffers)
            .for_each(|(ours, theirs)| ours.before = theirs.before.clone());
        self.expect_like(other);
    }

    /// Expects what `other` does, wherever this has a reference.
    pub(crate) fn expect_like(&mut self, other: &Self) {
        for (buffer, theirs) in self.buffers.iter_mut().zip(&other.buffers) {
            if buffer.reference().is_some() {
                buffer.after = theirs.after.clone();
            }
        }
    }
}

impl Buffer {
    pub(crate) const fn reference(&self) -> Option<&Arc<Reference>> {
        if let Expected::Like(reference, _) = &self.after { Some(reference) } else { None }
    }
}
