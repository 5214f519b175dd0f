//! One launch, as the driver hands it to the hardware.

use super::cubin::hopper_instructions;
use super::execute::Machine;
use super::groups::WARPS_PER_GROUP;
use super::hopper::Hopper;
use super::{Function, LANES};
use crate::memory::{Cells, Global};
use crate::{Dispatch, Error, Region, scheduler};

// Places in constant bank 0.
const BLOCK_SIZE: usize = 0;
const GRID_SIZE: usize = 0xc;
const STACK_POINTER: usize = 0x28;
const DYNAMIC_SHARED_BYTES: usize = 0x2c;
const IS_CLUSTERED: usize = 0x140;
const PARAMETERS_ADDRESS: usize = 0x198;
const MEMORY_DESCRIPTOR: usize = 0x208;
pub(super) const PARAMETERS: u32 = 0x210;

/// The system keeps the shared memory below this.
pub(super) const SHARED_START: u32 = 0x400;
/// Where private memory ends.
pub(super) const STACK_TOP: u32 = 0xff_fdc0;
/// What global accesses must name. Its bits mean nothing here.
pub(super) const DESCRIPTOR: u64 = 0xde5c_0001_de5c_0002;
/// The module's variables lie above any address that a caller could have.
pub(super) const DATA: u64 = 0xffff_8000 << 32;
/// Where the bank lies for tensor copies, which take their maps by address.
const BANK: u64 = 0xffff_4000 << 32;

const MOST_BLOCKS_PER_CLUSTER: u32 = 8;
const MOST_THREADS: u32 = 1024;
const MOST_SHARED_BYTES: u32 = 228 << 10;
/// A multiprocessor deals a block's warps out to this many parts, each with its own registers.
const PARTITIONS: u32 = 4;
const REGISTERS_PER_PARTITION: u32 = 512;

impl Function {
    /// Runs it to the end with this much shared memory beside what it declares, and gives the
    /// instructions that its warps ran. `memory` is all that it may write.
    pub fn run(
        &self,
        dispatch: &Dispatch<'_>,
        dynamic_shared_bytes: u32,
        memory: &mut [Region<'_>],
    ) -> Result<u64, Error> {
        let shared_bytes = self.shared_bytes.saturating_add(dynamic_shared_bytes);
        self.check_launch(dispatch, shared_bytes).map_err(Error::Launch)?;
        let bank = self.bank(dispatch, dynamic_shared_bytes);
        let data = [(DATA, &self.data), (BANK, &bank)];
        let machine =
            Machine::new(self, *dispatch, &bank, shared_bytes, Global::new(memory, &data));
        scheduler::run(machine, dispatch, self.work_limit)
    }

    fn argument_bytes(&self) -> usize {
        self.parameters.last().map_or(0, |last| last.end)
    }

    fn check_launch(&self, dispatch: &Dispatch<'_>, shared_bytes: u32) -> Result<(), String> {
        let (block, threads, needed) = (dispatch.block, dispatch.threads(), self.argument_bytes());
        let warps = threads.div_ceil(LANES as u32 * PARTITIONS);
        let problem = match self.block {
            Some(required) if required != block => format!("blocks of {required:?}, not {block:?}"),
            _ if !(1..=MOST_THREADS).contains(&threads) => {
                format!("blocks of 1 to {MOST_THREADS} threads, not {block:?}")
            }
            _ if warps * self.registers.next_multiple_of(8) > REGISTERS_PER_PARTITION => {
                format!("{} registers, too many for a block of {threads} threads", self.registers)
            }
            _ if !threads.is_multiple_of((WARPS_PER_GROUP * LANES) as u32)
                && hopper_instructions(&self.code).any(Hopper::is_for_groups) =>
            {
                format!("whole warp groups, not a block of {threads} threads")
            }
            _ if self.cluster.into_iter().fold(1, u32::saturating_mul)
                > MOST_BLOCKS_PER_CLUSTER =>
            {
                format!(
                    "clusters of {:?}, more than {MOST_BLOCKS_PER_CLUSTER} blocks",
                    self.cluster
                )
            }
            _ if (0..3)
                .any(|axis| dispatch.grid[axis].checked_rem(self.cluster[axis]) != Some(0)) =>
            {
                format!("whole clusters of {:?} blocks, not {:?}", self.cluster, dispatch.grid)
            }
            _ if shared_bytes > MOST_SHARED_BYTES => {
                format!("{shared_bytes} bytes of shared memory, of at most {MOST_SHARED_BYTES}")
            }
            _ if dispatch.arguments.len() != needed => {
                format!("{needed} bytes of arguments, not {}", dispatch.arguments.len())
            }
            _ => return Ok(()),
        };
        Err(format!("`{}` takes {problem}", self.name))
    }

    /// Constant bank 0. What the driver is not known to put there stays undefined.
    fn bank(&self, dispatch: &Dispatch<'_>, dynamic_shared_bytes: u32) -> Cells {
        let mut bank = Cells::undefined(PARAMETERS as usize + self.argument_bytes());
        for axis in 0..3 {
            bank.fill(BLOCK_SIZE + 4 * axis, &dispatch.block[axis].to_le_bytes());
            bank.fill(GRID_SIZE + 4 * axis, &dispatch.grid[axis].to_le_bytes());
        }
        bank.fill(STACK_POINTER, &STACK_TOP.to_le_bytes());
        bank.fill(DYNAMIC_SHARED_BYTES, &dynamic_shared_bytes.to_le_bytes());
        bank.fill(IS_CLUSTERED, &u32::from(self.is_clustered).to_le_bytes());
        bank.fill(PARAMETERS_ADDRESS, &(BANK + u64::from(PARAMETERS)).to_le_bytes());
        bank.fill(MEMORY_DESCRIPTOR, &DESCRIPTOR.to_le_bytes());
        for bytes in &self.parameters {
            bank.fill(PARAMETERS as usize + bytes.start, &dispatch.arguments[bytes.clone()]);
        }
        bank
    }
}
