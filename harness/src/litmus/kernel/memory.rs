//! The kernel's parameters, and the host's side of them.

use super::disturbance::SCRATCH_WORDS;
use crate::launch::{Allocation, BadLaunch, Binding, Launch};
use crate::litmus::Stress;
use crate::litmus::layout::Layout;
use scopegen::ir::Elem::{U32, U64};
use scopegen::ir::{Constant, Kernel, KernelBuilder, Variable};

/// The distinct outcomes that a table has room for. A power of two.
pub(in crate::litmus) const TABLE_SIZE: u32 = 4096;

#[derive(Clone, Copy)]
pub(super) struct Parameters {
    /// To pass time by reading: one for each block, or `stride` of them under stress.
    pub(super) zeros: Variable,
    /// How many launches each block has seen.
    pub(super) launches: Variable,
    /// For each half and each location, `stride` cells.
    pub(super) locations: Variable,
    /// For each half and each of [`Layout::results`], `stride` cells.
    pub(super) results: Variable,
    /// For each row of the tables: the hash of its outcome, or zero while it is free.
    pub(super) keys: Variable,
    pub(super) counts: Variable,
    /// For each row: whether the instances timed out, then the values observed.
    pub(super) outcomes: Variable,
    /// The instances of a round, rounded up to a power of two.
    pub(super) stride: Variable,
    /// Of the first round. Each later one adds 1.
    pub(super) seed: Variable,
    pub(super) rounds: Variable,
}

impl Parameters {
    pub(super) fn declare(s: &KernelBuilder<'_>, layout: &Layout<'_>) -> Self {
        Self {
            zeros: s.input("zeros", U32),
            launches: s.output("launches", U32),
            locations: s.output("locations", layout.elem),
            results: s.output("results", layout.elem),
            keys: s.output("keys", U64),
            counts: s.output("counts", U32),
            outcomes: s.output("outcomes", layout.elem),
            stride: s.scalar("stride", U32),
            seed: s.scalar("seed", U32),
            rounds: s.scalar("rounds", U32),
        }
    }
}

/// The memory for one series of launches.
pub(in crate::litmus) struct Memory<'a> {
    layout: &'a Layout<'a>,
    pub(in crate::litmus) launch: Launch,
}

impl<'a> Memory<'a> {
    /// Ready for `rounds` rounds, which take one launch more than that.
    pub(in crate::litmus) fn new(
        layout: &'a Layout<'a>,
        kernel: &Kernel<'_>,
        stress: Stress,
        blocks: u32,
        seed: u32,
        rounds: u32,
    ) -> Result<Self, BadLaunch> {
        let (program, stride) = (layout.program, (blocks * layout.seats).next_power_of_two());
        let rows = layout.tables() * TABLE_SIZE;
        let (mut allocations, mut bindings) = (Vec::new(), Vec::new());
        for parameter in kernel.parameters() {
            let number = match parameter.name {
                "zeros" if stress.variant().is_some() => stride,
                "zeros" | "launches" => blocks,
                "locations" => 2 * program.locations.len() as u32 * stride,
                "results" => 2 * layout.results.len() as u32 * stride,
                "keys" | "counts" => rows,
                "outcomes" => rows * (1 + program.observed.len() as u32),
                "stride" => stride,
                "seed" => seed,
                "rounds" => rounds,
                "scratch" => SCRATCH_WORDS,
                "warm" => stress.warm.into(),
                "delay" => stress.delay,
                "traffic" => stress.traffic as u32,
                "trips" => stress.trips,
                "lines" => stress.lines,
                other => unreachable!("`{other}` is not declared"),
            };
            if !parameter.is_buffer() {
                bindings.push(Binding::Scalar(Constant::from_bits(U32, number.into())));
                continue;
            }
            let (allocation, size) = (allocations.len(), parameter.item.size() as usize);
            bindings.push(Binding::flat(allocation, number.into()));
            allocations.push(Allocation::zeroed(parameter.name, number as usize * size));
            if parameter.name == "locations" {
                let arrays = allocations[allocation].bytes_mut().chunks_mut(stride as usize * size);
                let arrays = arrays.zip(program.locations.iter().cycle());
                for (array, location) in arrays.filter(|(_, location)| location.initial != 0) {
                    let initial = &location.initial.to_le_bytes()[..size];
                    array.chunks_mut(size).for_each(|cell| cell.copy_from_slice(initial));
                }
            }
        }
        Ok(Self { layout, launch: Launch::new(kernel, [blocks, 1, 1], allocations, &bindings)? })
    }

    /// Each outcome that was counted, or `None` for timing out, and its count. They may repeat.
    pub(in crate::litmus) fn tally(&self) -> impl Iterator<Item = (Option<Vec<i64>>, u64)> {
        let size = self.layout.elem.size() as usize;
        let rows = self.buffer("outcomes").chunks(size * (1 + self.layout.program.observed.len()));
        let counts = self.buffer("counts").as_chunks().0.iter().copied().map(u32::from_le_bytes);
        rows.zip(counts).filter(|(_, count)| *count > 0).map(move |(row, count)| {
            let mut values = row.chunks(size).map(signed);
            let is_complete = values.next() == Some(0);
            (is_complete.then(|| values.collect()), count.into())
        })
    }

    fn buffer(&self, name: &str) -> &[u8] {
        let mut allocations = self.launch.allocations.iter();
        allocations.find(|it| it.name == name).expect("the buffer is declared").bytes()
    }
}

fn signed(little_endian: &[u8]) -> i64 {
    let mut bytes = [0; 8];
    bytes[8 - little_endian.len()..].copy_from_slice(little_endian);
    i64::from_le_bytes(bytes) >> (64 - 8 * little_endian.len())
}
