//! What was measured, and its geometric means.

use super::{Cubin, CubinSummary, Memory, Time};
use crate::amd::CodeSize;
use crate::sass::Sass;
use serde::Serialize;

/// One kernel's measurements. A peer that is absent or fails has none.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The kernel or its file.
    pub name: String,
    /// Building, importing or parsing it into finished IR.
    #[serde(rename = "build_ns")]
    pub build: Time,
    /// Ours, from finished IR to PTX or a code object, when each kernel is compiled once, in turn.
    #[serde(rename = "compile_ns")]
    pub compile: Time,
    /// The same when this one is compiled again and again, as it is built and as CubeCL is timed.
    #[serde(rename = "warm_compile_ns")]
    pub warm_compile: Time,
    /// What that needs.
    #[serde(rename = "memory_bytes")]
    pub memory: Memory,
    /// CubeCL's, from its IR to CUDA C++.
    #[serde(rename = "cubecl_to_cpp_ns")]
    pub cubecl_to_cpp: Option<Time>,
    /// NVRTC's, from CUDA C++ to PTX.
    #[serde(rename = "nvrtc_to_ptx_ns")]
    pub nvrtc_to_ptx: Option<Time>,
    /// NVRTC's, from CUDA C++ to a cubin.
    #[serde(rename = "nvrtc_to_cubin_ns")]
    pub nvrtc_to_cubin: Option<Time>,
    /// Ours as a cubin, where the chip and the kernel have one.
    pub cubin: Option<Cubin>,
    /// LLVM's, from its IR in memory to an object file.
    #[serde(rename = "llvm_to_object_ns")]
    pub llvm_to_object: Option<Time>,
    /// What ptxas makes of our PTX.
    pub sass: Option<Sass>,
    /// What it makes of NVRTC's.
    pub nvrtc_sass: Option<Sass>,
    /// The size of our AMD machine code.
    pub code: Option<CodeSize>,
    /// The size of LLVM's.
    pub llvm_code: Option<CodeSize>,
    /// On a GPU.
    #[serde(rename = "first_result_ns")]
    pub first_result: Option<FirstResult>,
    /// Why a peer has no time.
    pub notes: Vec<String>,
}

/// Times from finished IR or source to the end of a launch whose results were right.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FirstResult {
    /// Our PTX, then the driver's JIT.
    pub ours: Time,
    /// Our cubin.
    pub cubin: Option<Time>,
    /// NVRTC's PTX, then the driver's JIT.
    pub nvrtc_ptx: Option<Time>,
    /// NVRTC's cubin.
    pub nvrtc_cubin: Option<Time>,
    /// NVRTC's PTX with `--Ofast-compile=max`, then the driver's JIT.
    pub nvrtc_hasty_ptx: Option<Time>,
    /// NVRTC's cubin with that flag.
    pub nvrtc_hasty_cubin: Option<Time>,
}

impl FirstResult {
    /// The least of NVRTC's four.
    pub fn fastest_nvrtc(self) -> Option<Time> {
        [self.nvrtc_ptx, self.nvrtc_cubin, self.nvrtc_hasty_ptx, self.nvrtc_hasty_cubin]
            .into_iter()
            .flatten()
            .min()
    }

    /// Our PTX's as a fraction of NVRTC's faster route with default options.
    pub fn fraction(self) -> Option<f64> {
        Some(ratio(self.ours, self.nvrtc_ptx.into_iter().chain(self.nvrtc_cubin).min()?))
    }
}

impl Row {
    pub(super) fn new(
        name: &str,
        build: Time,
        [compile, warm_compile]: [Time; 2],
        memory: Memory,
    ) -> Self {
        Self {
            name: name.into(),
            build,
            compile,
            warm_compile,
            memory,
            cubecl_to_cpp: None,
            nvrtc_to_ptx: None,
            nvrtc_to_cubin: None,
            cubin: None,
            llvm_to_object: None,
            sass: None,
            nvrtc_sass: None,
            code: None,
            llvm_code: None,
            first_result: None,
            notes: Vec::new(),
        }
    }

    /// Keeps a peer's failure as a note.
    pub(super) fn note<T>(&mut self, result: Result<T, String>) -> Option<T> {
        result.map_err(|note| self.notes.push(note)).ok()
    }

    /// How many times faster than NVRTC we compile it.
    pub fn speed_up(&self) -> Option<f64> {
        Some(ratio(self.nvrtc_to_ptx?, self.compile))
    }

    /// How many times faster than LLVM we compile it.
    pub fn speed_up_over_llvm(&self) -> Option<f64> {
        Some(ratio(self.llvm_to_object?, self.compile))
    }

    /// Our instructions for each of NVRTC's.
    pub fn sass_ratio(&self) -> Option<f64> {
        Some(f64::from(self.sass?.instructions) / f64::from(self.nvrtc_sass?.instructions))
    }

    /// Our instructions for each of LLVM's.
    pub fn instruction_ratio(&self) -> Option<f64> {
        Some(f64::from(self.code?.instructions) / f64::from(self.llvm_code?.instructions))
    }
}

pub(super) fn ratio(numerator: Time, denominator: Time) -> f64 {
    numerator.0 as f64 / denominator.0.max(1) as f64
}

/// A geometric mean over the kernels that have the figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Mean {
    /// The mean.
    pub value: f64,
    /// How many kernels it covers.
    pub kernels: usize,
}

/// The geometric means of some [`Row`]s. A ratio is the mean of each kernel's own ratio.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Of [`Row::build`].
    pub build_ns: Option<Mean>,
    /// Of [`Row::compile`].
    pub compile_ns: Option<Mean>,
    /// Of [`Row::warm_compile`].
    pub warm_compile_ns: Option<Mean>,
    /// Of [`Memory::total`].
    pub memory_bytes: Option<Mean>,
    /// Of [`Row::cubecl_to_cpp`].
    pub cubecl_to_cpp_ns: Option<Mean>,
    /// Of [`Row::nvrtc_to_ptx`].
    pub nvrtc_to_ptx_ns: Option<Mean>,
    /// Of [`FirstResult::ours`].
    pub first_result_ours_ns: Option<Mean>,
    /// Of [`FirstResult::nvrtc_ptx`].
    pub first_result_nvrtc_ptx_ns: Option<Mean>,
    /// Of [`FirstResult::nvrtc_cubin`].
    pub first_result_nvrtc_cubin_ns: Option<Mean>,
    /// Of [`Row::speed_up`].
    pub speed_up_over_nvrtc: Option<Mean>,
    /// Of CubeCL's time to C++ over ours to PTX, both warm.
    pub speed_up_over_cubecl_to_cpp: Option<Mean>,
    /// Of that time over ours with the import, so that both start from CubeCL's IR.
    pub speed_up_over_cubecl_with_import: Option<Mean>,
    /// Of [`FirstResult::fraction`].
    pub first_result_fraction_of_nvrtc: Option<Mean>,
    /// Of the instructions of [`Row::sass`].
    pub sass_instructions: Option<Mean>,
    /// Of those of [`Row::nvrtc_sass`].
    pub nvrtc_sass_instructions: Option<Mean>,
    /// Of [`Row::sass_ratio`].
    pub instruction_ratio_to_nvrtc: Option<Mean>,
    /// Of the registers of [`Row::sass`].
    pub registers: Option<Mean>,
    /// Of those of [`Row::nvrtc_sass`].
    pub nvrtc_registers: Option<Mean>,
    /// Of [`Row::llvm_to_object`].
    pub llvm_to_object_ns: Option<Mean>,
    /// Of [`Row::speed_up_over_llvm`].
    pub speed_up_over_llvm: Option<Mean>,
    /// Of the instructions of [`Row::code`].
    pub instructions: Option<Mean>,
    /// Of those of [`Row::llvm_code`].
    pub llvm_instructions: Option<Mean>,
    /// Of [`Row::instruction_ratio`].
    pub instruction_ratio_to_llvm: Option<Mean>,
    /// Of the vector registers of [`Row::code`].
    pub vgprs: Option<Mean>,
    /// Of those of [`Row::llvm_code`].
    pub llvm_vgprs: Option<Mean>,
    /// How many kernels need at most 256 KiB in all.
    pub kernels_within_256_kib: usize,
    /// Those for our cubins.
    pub cubin: CubinSummary,
}

impl Summary {
    /// Takes the means.
    pub fn of(rows: &[Row]) -> Self {
        let mean = |figure: fn(&Row) -> Option<f64>| geometric_mean(rows.iter().filter_map(figure));
        let mean_time = |time: fn(&Row) -> Option<Time>| {
            geometric_mean(rows.iter().filter_map(time).map(|time| time.0 as f64))
        };
        let small = rows.iter().filter(|row| row.memory.total() <= 256 << 10);
        Self {
            build_ns: mean_time(|row| Some(row.build)),
            compile_ns: mean_time(|row| Some(row.compile)),
            warm_compile_ns: mean_time(|row| Some(row.warm_compile)),
            memory_bytes: mean(|row| Some(row.memory.total() as f64)),
            cubecl_to_cpp_ns: mean_time(|row| row.cubecl_to_cpp),
            nvrtc_to_ptx_ns: mean_time(|row| row.nvrtc_to_ptx),
            first_result_ours_ns: mean_time(|row| Some(row.first_result?.ours)),
            first_result_nvrtc_ptx_ns: mean_time(|row| row.first_result?.nvrtc_ptx),
            first_result_nvrtc_cubin_ns: mean_time(|row| row.first_result?.nvrtc_cubin),
            speed_up_over_nvrtc: mean(Row::speed_up),
            speed_up_over_cubecl_to_cpp: mean(|row| {
                Some(ratio(row.cubecl_to_cpp?, row.warm_compile))
            }),
            speed_up_over_cubecl_with_import: mean(|row| {
                Some(ratio(row.cubecl_to_cpp?, Time(row.build.0 + row.warm_compile.0)))
            }),
            first_result_fraction_of_nvrtc: mean(|row| row.first_result?.fraction()),
            sass_instructions: mean(|row| Some(row.sass?.instructions.into())),
            nvrtc_sass_instructions: mean(|row| Some(row.nvrtc_sass?.instructions.into())),
            instruction_ratio_to_nvrtc: mean(Row::sass_ratio),
            registers: mean(|row| Some(row.sass?.registers.into())),
            nvrtc_registers: mean(|row| Some(row.nvrtc_sass?.registers.into())),
            llvm_to_object_ns: mean_time(|row| row.llvm_to_object),
            speed_up_over_llvm: mean(Row::speed_up_over_llvm),
            instructions: mean(|row| Some(row.code?.instructions.into())),
            llvm_instructions: mean(|row| Some(row.llvm_code?.instructions.into())),
            instruction_ratio_to_llvm: mean(Row::instruction_ratio),
            // A kernel that LLVM reduces to nothing takes none, which would make the mean zero.
            vgprs: mean(|row| Some(row.code?.vgprs.max(1).into())),
            llvm_vgprs: mean(|row| Some(row.llvm_code?.vgprs.max(1).into())),
            kernels_within_256_kib: small.count(),
            cubin: CubinSummary::of(rows),
        }
    }
}

pub(super) fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<Mean> {
    let (logs, kernels) =
        values.fold((0.0, 0), |(sum, count), value| (sum + value.ln(), count + 1));
    (kernels > 0).then(|| Mean { value: (logs / kernels as f64).exp(), kernels })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(compile: u64, nvrtc: Option<u64>) -> Row {
        let memory = Memory { ir: 1, workspace: compile as usize, output: 1 };
        Row { nvrtc_to_ptx: nvrtc.map(Time), ..Row::new("", Time(1), [Time(compile); 2], memory) }
    }

    #[test]
    fn a_kernel_without_a_peer_is_left_out_of_the_ratio() {
        let summary = Summary::of(&[row(10, Some(20)), row(100, Some(800)), row(1 << 18, None)]);
        let speed_up = summary.speed_up_over_nvrtc.unwrap();
        assert_eq!(((speed_up.value * 1e6).round(), speed_up.kernels), (4e6, 2));
        assert_eq!(summary.compile_ns.unwrap().kernels, 3);
        assert_eq!(summary.cubecl_to_cpp_ns, None);
        assert_eq!(summary.kernels_within_256_kib, 2);
    }

    #[test]
    fn first_result_is_set_against_the_faster_route_that_worked() {
        let times = |ptx: Option<u64>, cubin: Option<u64>| FirstResult {
            ours: Time(10),
            cubin: Some(Time(2)),
            nvrtc_ptx: ptx.map(Time),
            nvrtc_cubin: cubin.map(Time),
            nvrtc_hasty_ptx: None,
            nvrtc_hasty_cubin: Some(Time(30)),
        };
        let sooner = |ptx| {
            Row { first_result: Some(times(ptx, None)), ..row(1, None) }
                .cubin_first_result_speed_up()
        };
        assert_eq!([sooner(Some(40)), sooner(Some(20))], [Some(15.0), Some(10.0)]);
        let fraction = |ptx, cubin| times(ptx, cubin).fraction();
        assert_eq!(fraction(Some(40), Some(20)), Some(0.5));
        assert_eq!(fraction(Some(40), None), Some(0.25));
        assert_eq!(fraction(None, None), None);
    }
}
