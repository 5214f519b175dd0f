//! One launch of a kernel, as a device sees it: a grid, allocations and argument values.

mod allocation;
mod marshal;
mod matrix;
mod races;
mod shared;

pub use allocation::{Allocation, GUARD_SIZE, from_image};
pub use marshal::Binding;
pub(crate) use marshal::{Marshalled, marshal};
pub use matrix::MappedMatrix;
pub use races::Races;

use scopegen::ir::{ArgumentKind, Constant, Kernel};
use scopegen::{Entry, LaunchLimits, Target};

/// The memory and arguments of one launch.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Blocks along x, y and z. With none, the launch does nothing.
    pub grid: [u32; 3],
    /// Global memory. Running the launch updates it.
    pub allocations: Vec<Allocation>,
    /// One for each of [`Kernel::arguments`].
    pub arguments: Vec<Value>,
    /// What becomes of a data race.
    pub races: Races,
}

/// The value of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// The address of the allocation at this index.
    Pointer(usize),
    /// A scalar, length, shape or stride.
    Number(Constant),
    /// The matrix that a tensor map describes.
    Matrix(MappedMatrix),
}

/// A launch that does not fit its kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadLaunch(pub String);

/// Checks a grid against the `most` blocks along each axis that `device` allows.
pub(crate) fn check_grid(grid: [u32; 3], most: [u32; 3], device: &str) -> Result<(), BadLaunch> {
    match (0..3).find(|&axis| grid[axis] > most[axis]) {
        Some(axis) => Err(BadLaunch(format!(
            "the launch has {} blocks along {}, but {device} allows {}",
            grid[axis],
            ['x', 'y', 'z'][axis],
            most[axis]
        ))),
        None => Ok(()),
    }
}

impl Launch {
    /// A launch with one binding per parameter. The calling convention may add to `allocations`.
    pub fn new(
        kernel: &Kernel<'_>,
        grid: [u32; 3],
        mut allocations: Vec<Allocation>,
        bindings: &[Binding],
    ) -> Result<Self, BadLaunch> {
        let Marshalled { arguments, tables } = marshal(kernel, bindings, allocations.len())?;
        allocations
            .extend(tables.into_iter().map(|(name, _, bytes)| Allocation::new(name, &bytes)));
        Ok(Self { grid, allocations, arguments, races: Races::Fault })
    }

    /// The arguments of a checked launch without tensor maps as one block, given the address of each allocation.
    pub(crate) fn pack_arguments(
        &self,
        kernel: &Kernel<'_>,
        address: impl Fn(usize) -> u64,
    ) -> Vec<u8> {
        let mut block = Vec::new();
        for (argument, value) in kernel.arguments().zip(&self.arguments) {
            let bits = match value {
                Value::Pointer(allocation) => address(*allocation),
                Value::Number(number) => number.bits(),
                Value::Matrix(_) => unreachable!("no such kernel is loaded"),
            };
            block.resize(argument.offset as usize, 0);
            block.extend(&bits.to_le_bytes()[..argument.size as usize]);
        }
        block
    }

    /// Whether the grid has no blocks.
    pub fn is_empty(&self) -> bool {
        self.grid.contains(&0)
    }

    /// Checks that `kernel` can count the grid, on `chip` if there is one, and that the arguments
    /// have the kinds and sizes that it takes. Devices call it first.
    pub(crate) fn check_against(
        &self,
        kernel: &Kernel<'_>,
        chip: Option<Target>,
    ) -> Result<(), BadLaunch> {
        let expected = kernel.arguments().count();
        if expected != self.arguments.len() {
            return Err(BadLaunch(format!(
                "the kernel takes {expected} arguments, not {}",
                self.arguments.len()
            )));
        }
        let limits = match chip {
            Some(chip) => Entry::new(kernel, chip).limits(),
            None => LaunchLimits::of(kernel),
        };
        limits.check_grid(self.grid.map(u64::from)).map_err(|it| BadLaunch(it.to_string()))?;
        let cluster = kernel.cluster_size();
        let is_whole = self.grid.iter().zip(cluster).all(|(all, size)| all.is_multiple_of(size));
        if !is_whole && !self.is_empty() {
            return Err(BadLaunch(format!(
                "the grid {:?} is not a whole number of clusters of {cluster:?} blocks",
                self.grid
            )));
        }
        for (position, (argument, value)) in kernel.arguments().zip(&self.arguments).enumerate() {
            let is_pointer = matches!(
                argument.kind,
                ArgumentKind::Pointer { .. }
                    | ArgumentKind::Info
                    | ArgumentKind::WideInfo
                    | ArgumentKind::Scalars(_)
            );
            let fits = match value {
                Value::Pointer(allocation) => is_pointer && *allocation < self.allocations.len(),
                Value::Number(number) => !is_pointer && number.elem().size() == argument.size,
                Value::Matrix(matrix) => {
                    match (argument.kind, self.allocations.get(matrix.allocation)) {
                        (ArgumentKind::TensorMap(_), Some(_)) if self.is_empty() => true,
                        (ArgumentKind::TensorMap(map), Some(allocation)) => {
                            let bytes = allocation.bytes().len() as u64;
                            matrix.check(kernel, map, &allocation.name, bytes).map(|()| true)?
                        }
                        _ => false,
                    }
                }
            };
            if !fits {
                return Err(BadLaunch(format!(
                    "argument {position} is {:?}, but was given {value:?}",
                    argument.kind
                )));
            }
        }
        Ok(())
    }
}
