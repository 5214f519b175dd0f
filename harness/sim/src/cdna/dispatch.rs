//! One launch, as the runtime hands it to the hardware.

use super::execute::Machine;
use super::memory::{ARGUMENTS, IMAGE, PACKET};
use super::{Dispatch, Error, Function, Region};
use crate::memory::{Cells, Global};
use crate::scheduler;

const MOST_THREADS: u32 = 1024;
/// The vector registers of a compute unit, which all the waves of a block must fit in.
const SIMDS: u32 = 4;
const REGISTERS_PER_SIMD: u32 = 512;

impl Function {
    /// The size of its explicit arguments.
    pub fn argument_bytes(&self) -> usize {
        let explicit = self.signature.arguments.iter().filter(|it| it.hidden().is_none());
        explicit.map(|argument| argument.bytes().end).max().unwrap_or(0)
    }

    /// Sets the instructions after which a launch counts as endless if no wave has ended.
    pub fn with_work_limit(mut self, instructions: u64) -> Self {
        self.work_limit = instructions;
        self
    }

    /// Runs it to the end with this much LDS beside what it declares, and gives the instructions that
    /// its waves ran. `memory` is all that it may write.
    pub fn run(
        &self,
        dispatch: &Dispatch<'_>,
        dynamic_lds_bytes: u32,
        memory: &mut [Region<'_>],
    ) -> Result<u64, Error> {
        let lds_bytes = self.descriptor.lds_bytes.saturating_add(dynamic_lds_bytes);
        self.check(dispatch, lds_bytes).map_err(Error::Launch)?;
        let (arguments, packet) = (self.arguments(dispatch), packet(dispatch)?);
        let constants = [(IMAGE, &*self.image), (ARGUMENTS, &arguments), (PACKET, &packet)];
        let machine = Machine::new(self, *dispatch, lds_bytes, Global::new(memory, &constants));
        scheduler::run(machine, dispatch, self.work_limit)
    }

    fn check(&self, dispatch: &Dispatch<'_>, lds_bytes: u32) -> Result<(), String> {
        let (name, block, threads) = (&self.signature.name, dispatch.block, dispatch.threads());
        let (registers, needed) = (self.descriptor.vector_registers, self.argument_bytes());
        let problem = match self.signature.block {
            Some(required) if required != block => format!("blocks of {required:?}, not {block:?}"),
            _ if threads > self.signature.most_threads.min(MOST_THREADS) => {
                format!("smaller blocks than {block:?}")
            }
            _ if threads.div_ceil(64 * SIMDS) * registers > REGISTERS_PER_SIMD => {
                format!("{registers} vector registers, too many for a block of {threads} threads")
            }
            _ if lds_bytes > self.chip.lds_bytes => {
                format!("{lds_bytes} bytes of LDS, of at most {}", self.chip.lds_bytes)
            }
            _ if dispatch.arguments.len() < needed => {
                format!("{needed} bytes of arguments, not {}", dispatch.arguments.len())
            }
            _ => return Ok(()),
        };
        Err(format!("`{name}` takes {problem}"))
    }

    /// The argument segment. What the metadata does not declare stays undefined.
    fn arguments(&self, dispatch: &Dispatch<'_>) -> Cells {
        let mut segment = Cells::undefined(self.signature.argument_bytes as usize);
        for argument in &self.signature.arguments {
            let bytes = argument.bytes();
            match argument.hidden().map(|kind| hidden(dispatch, kind)) {
                None => segment.fill(bytes.start, &dispatch.arguments[bytes]),
                Some(Some(value)) => {
                    segment
                        .fill(bytes.start, &u64::from(value).to_le_bytes()[..bytes.len().min(8)]);
                }
                Some(None) => {}
            }
        }
        segment
    }
}

/// The value of a hidden argument, if it is one that the simulator knows.
fn hidden(dispatch: &Dispatch<'_>, kind: &str) -> Option<u32> {
    let (kind, axis) = kind.rsplit_once('_')?;
    let axis = ["x", "y", "z"].into_iter().position(|it| it == axis);
    match (kind, axis) {
        ("block_count", Some(axis)) => Some(dispatch.grid[axis]),
        ("group_size", Some(axis)) => Some(dispatch.block[axis]),
        ("remainder" | "global_offset", Some(_)) => Some(0),
        _ => None,
    }
}

/// HSA's dispatch packet, as far as it gives the block's and the grid's size in threads.
fn packet(dispatch: &Dispatch<'_>) -> Result<Cells, Error> {
    let mut packet = Cells::undefined(64);
    for (axis, (threads, blocks)) in dispatch.block.into_iter().zip(dispatch.grid).enumerate() {
        let all = threads.checked_mul(blocks).filter(|all| *all > 0).ok_or_else(|| {
            let shape = format!("{:?} blocks of {:?}", dispatch.grid, dispatch.block);
            Error::Launch(format!("{shape} is not 1 to 2^32 - 1 threads along each axis"))
        })?;
        packet.fill(4 + 2 * axis, &(threads as u16).to_le_bytes());
        packet.fill(12 + 4 * axis, &all.to_le_bytes());
    }
    packet.fill(10, &[0; 2]);
    Ok(packet)
}
