//! Results that another run gives: that of the interpreter, or of another kernel.

use super::{Buffer, Case, Contents, Expected, Failure, Pattern};
use crate::device::{Device, Host};
use crate::launch::{Allocation, Launch, Value};
use scopegen_runtime::heap::OwnedKernel;
use scopegen_runtime::raw::Table;
use std::sync::Arc;

/// A launch on a case's buffers as they start, whose results are those to expect.
#[derive(Debug, PartialEq)]
pub struct Reference {
    /// The file of another kernel, which runs on the device under test. Without one, the interpreter runs it.
    pub(crate) file: Option<String>,
    pub(crate) kernel: OwnedKernel,
    pub(crate) grid: [u32; 3],
    pub(crate) arguments: Vec<Value>,
    /// What those point to beyond the case's buffers.
    pub(crate) tables: Vec<Table>,
}

impl Reference {
    /// The case's own launch, on the interpreter.
    pub(crate) fn interpreting(case: &Case) -> Self {
        let (kernel, arguments) = (case.kernel.clone(), case.arguments.clone());
        Self { file: None, kernel, grid: case.grid, arguments, tables: Vec::new() }
    }

    fn failure(&self, cause: impl ToString) -> Failure {
        Failure::Reference {
            origin: self.file.clone().unwrap_or("cpu".into()),
            cause: cause.to_string(),
        }
    }

    fn run(&self, case: &Case, device: &dyn Device) -> Result<Launch, Failure> {
        let Self { arguments, tables, .. } = self;
        let mut launch = Launch { grid: self.grid, arguments: arguments.clone(), ..case.launch() };
        launch.allocations.extend(tables.iter().map(|it| Allocation::new(&it.name, &it.to_vec())));
        let interpreter = Host::cpu(device.warp_size());
        let device = if self.file.is_some() { device } else { &interpreter };
        let outcome = device.load(&self.kernel.kernel()).and_then(|it| it.run(&mut launch));
        outcome.map(|()| launch).map_err(|it| self.failure(it))
    }

    /// Two kernels that both leave a result unwritten would agree on it.
    fn result(&self, buffer: &Buffer, allocation: &Allocation) -> Result<Contents, Failure> {
        /// No narrow number is poison so many times in a row by chance.
        const LEAST_RUN: usize = 4;
        if let Some(offset) = allocation.damaged_guard() {
            return Err(
                self.failure(format_args!("it writes outside `{}`, at byte {offset}", buffer.name))
            );
        }
        let (bytes, size) = (allocation.bytes(), buffer.elem.size() as usize);
        let run = if size >= LEAST_RUN { size } else { 2 * LEAST_RUN };
        let is_poison = |part: &[u8]| part.iter().all(|it| *it == Contents::POISON);
        let unwritten =
            buffer.before.is_poison().then(|| bytes.chunks_exact(run).position(is_poison));
        if let Some(position) = unwritten.flatten() {
            return Err(self.failure(format_args!(
                "it never writes index {} of `{}`. Give it a larger grid or, if that is meant, start the buffer with zeros",
                position * run / size,
                buffer.name
            )));
        }
        Ok(Pattern::Shared(bytes.to_vec().into()).into())
    }
}

impl Case {
    /// Runs the references, and expects their results in their place.
    pub fn settle(&mut self, device: &dyn Device) -> Result<(), Failure> {
        while let Some(reference) = self.buffers.iter().find_map(Buffer::reference).cloned() {
            let launch = reference.run(self, device)?;
            for (buffer, allocation) in self.buffers.iter_mut().zip(&launch.allocations) {
                if let Expected::Like(its, tolerance) = &buffer.after
                    && *its == reference
                {
                    buffer.after =
                        Expected::Values(reference.result(buffer, allocation)?, *tolerance);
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

    /// Takes the data of a case with the same inputs, and what that expects wherever this has a reference.
    pub(crate) fn adopt(&mut self, other: &Self) {
        for (buffer, theirs) in self.buffers.iter_mut().zip(&other.buffers) {
            buffer.before = theirs.before.clone();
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
