//! One launch of a kernel, as a device sees it: a grid, allocations and argument values.

mod allocation;
mod binding;
mod log;
mod shared;

pub use allocation::{Allocation, GUARD_SIZE};
pub use binding::Binding;
pub(crate) use binding::{Marshalled, marshal};
pub use scopegen_runtime::BadLaunch;
pub use scopegen_sim::{Races, from_image};

use scopegen::ir::{Constant, Kernel};
use scopegen_runtime::raw;
use scopegen_sim::Matrix;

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
    /// The matrix that a tensor map describes. Its address is the index of the allocation that it starts.
    Matrix(Matrix),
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
        allocations.extend(tables.iter().map(|it| Allocation::new(&it.name, &it.to_vec())));
        Ok(Self { grid, allocations, arguments, races: Races::Fault })
    }

    /// The arguments as the runtime takes them, given the address of each allocation.
    pub(crate) fn values(&self, address: impl Fn(usize) -> u64) -> Vec<raw::Value> {
        let place = |value: &Value| match *value {
            Value::Pointer(allocation) => raw::Value::Address(address(allocation)),
            Value::Number(number) => raw::Value::Number(number),
            Value::Matrix(matrix) => {
                raw::Value::Matrix(Matrix { address: address(matrix.address as usize), ..matrix })
            }
        };
        self.arguments.iter().map(place).collect()
    }

    /// Whether the grid has no blocks.
    pub fn is_empty(&self) -> bool {
        self.grid.contains(&0)
    }

    /// Checks that the arguments have the kinds and sizes that `kernel` takes. Devices call it first.
    pub(crate) fn check_against(&self, kernel: &Kernel<'_>) -> Result<(), BadLaunch> {
        let expected = kernel.arguments().count();
        if expected != self.arguments.len() {
            return Err(BadLaunch(format!(
                "the kernel takes {expected} arguments, not {}",
                self.arguments.len()
            )));
        }
        for (position, (argument, value)) in kernel.arguments().zip(&self.arguments).enumerate() {
            let is_pointer = argument.kind.is_address();
            let fits = match value {
                Value::Pointer(allocation) => is_pointer && *allocation < self.allocations.len(),
                Value::Number(number) => !is_pointer && number.elem().size() == argument.size,
                Value::Matrix(matrix) => {
                    match (
                        argument.kind.tensor_map(),
                        self.allocations.get(matrix.address as usize),
                    ) {
                        (Some(_), Some(_)) if self.is_empty() => true,
                        (Some(map), Some(allocation)) => {
                            let bytes = allocation.bytes().len() as u64;
                            raw::check_matrix(kernel, map, *matrix, &allocation.name, bytes)
                                .map(|()| true)?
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

#[cfg(test)]
mod tests {
    use crate::device::Host;
    use crate::sg;

    /// Why a copy of 2 rows of 5 words, 8 apart, does not run on the buffer `x`.
    fn refusal(copy: &str, x: &str) -> Option<String> {
        let source = format!(
            "scopegen 1\nkernel k(output x: u32 rank 2) block 1 {{\nlet all: u32 = shared.aligned 16\nlet m: u64 = shared 1\n\
             let map = tensor_map x, 2, 8, 0\nif false {{\n{copy}\n}}\n}}\nlaunch l {{\nx = {x} shape [2, 5] strides [8, 1]\n}}\n"
        );
        match sg::read(&source) {
            Ok(file) => file.launches[0].1.run(&Host::cpu(32)).err().map(|it| it.to_string()),
            Err(error) => Some(error.to_string()),
        }
    }

    #[test]
    fn a_buffer_must_hold_all_that_its_tensor_copies_touch() {
        let (load, store) = ("tensor_load all, map, 0, 0, m", "tensor_store all, map, 0, 0");
        assert_eq!([refusal(load, "[0 * 13]"), refusal(store, "[0 * 16]")], [None, None]);
        assert!(refusal(load, "[0 * 16] length 12").unwrap().contains("smaller than its shape"));
        for short in ["[0 * 13]", "[0 * 16] length 15"] {
            assert!(refusal(store, short).unwrap().contains("writes whole"));
        }
    }
}
