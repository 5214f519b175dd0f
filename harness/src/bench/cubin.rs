//! Our cubins, beside NVRTC's and beside what ptxas makes of our PTX.

use super::report::{Mean, geometric_mean, ratio};
use super::{Error, Memory, Row, Time, compile_time};
use crate::sass::Sass;
use scopegen::ir::Kernel;
use scopegen::{Format, Target};
use scopegen_runtime::heap::Compiler;
use serde::Serialize;

/// One kernel as our cubin.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cubin {
    /// From finished IR, when each kernel is compiled once, in turn.
    #[serde(rename = "compile_ns")]
    pub compile: Time,
    /// The same when this one is compiled again and again.
    #[serde(rename = "warm_compile_ns")]
    pub warm_compile: Time,
    /// What that needs.
    #[serde(rename = "memory_bytes")]
    pub memory: Memory,
    /// Its machine code, counted as ptxas's is.
    pub sass: Sass,
}

impl Cubin {
    /// Takes the time `in_turn`, which a kernel that does not compile lacks.
    pub(super) fn measure(
        kernel: &Kernel<'_>,
        target: Target,
        in_turn: Option<Time>,
    ) -> Result<Self, Error> {
        let sass = Compiler::new(Format::Cubin).compile_with(&[*kernel], target, |module| {
            Sass::of(module.code(), module.counts().expect("a cubin has counts").registers)
        })??;
        Ok(Self {
            compile: in_turn.expect("it has just compiled"),
            warm_compile: compile_time(kernel, target, Format::Cubin)?,
            memory: Memory::of(kernel, target, Format::Cubin)?,
            sass,
        })
    }
}

impl Row {
    /// How many times faster than NVRTC we make a cubin of it.
    pub fn cubin_speed_up(&self) -> Option<f64> {
        Some(ratio(self.nvrtc_to_cubin?, self.cubin?.compile))
    }

    /// Our cubin's instructions for each that ptxas makes of our PTX.
    pub fn cubin_instruction_ratio(&self) -> Option<f64> {
        Some(f64::from(self.cubin?.sass.instructions) / f64::from(self.sass?.instructions))
    }

    /// How many times sooner our cubin gives a first result than NVRTC's fastest route.
    pub fn cubin_first_result_speed_up(&self) -> Option<f64> {
        Some(ratio(self.first_result?.fastest_nvrtc()?, self.first_result?.cubin?))
    }
}

/// The geometric means of the figures for cubins.
#[derive(Clone, Debug, Serialize)]
pub struct CubinSummary {
    /// Of [`Cubin::compile`].
    pub compile_ns: Option<Mean>,
    /// Of [`Cubin::warm_compile`].
    pub warm_compile_ns: Option<Mean>,
    /// Of [`Row::nvrtc_to_cubin`].
    pub nvrtc_to_cubin_ns: Option<Mean>,
    /// Of [`Row::cubin_speed_up`].
    pub speed_up_over_nvrtc: Option<Mean>,
    /// Of the instructions of [`Cubin::sass`].
    pub instructions: Option<Mean>,
    /// Of [`Row::cubin_instruction_ratio`].
    pub instruction_ratio_to_ptxas: Option<Mean>,
    /// Of the registers of [`Cubin::sass`].
    pub registers: Option<Mean>,
    /// Of [`Memory::total`].
    pub memory_bytes: Option<Mean>,
    /// Of the time to a first result.
    pub first_result_ns: Option<Mean>,
    /// Of that by each kernel's fastest route through NVRTC.
    pub first_result_fastest_nvrtc_ns: Option<Mean>,
    /// Of [`Row::cubin_first_result_speed_up`].
    pub first_result_speed_up: Option<Mean>,
    /// How many kernels need at most 512 KiB in all.
    pub kernels_within_512_kib: usize,
}

impl CubinSummary {
    pub(super) fn of(rows: &[Row]) -> Self {
        let mean = |figure: fn(&Row) -> Option<f64>| geometric_mean(rows.iter().filter_map(figure));
        let small =
            rows.iter().filter_map(|row| row.cubin).filter(|it| it.memory.total() <= 512 << 10);
        Self {
            compile_ns: mean(|row| Some(row.cubin?.compile.0 as f64)),
            warm_compile_ns: mean(|row| Some(row.cubin?.warm_compile.0 as f64)),
            nvrtc_to_cubin_ns: mean(|row| Some(row.nvrtc_to_cubin?.0 as f64)),
            speed_up_over_nvrtc: mean(Row::cubin_speed_up),
            instructions: mean(|row| Some(row.cubin?.sass.instructions.into())),
            instruction_ratio_to_ptxas: mean(Row::cubin_instruction_ratio),
            registers: mean(|row| Some(row.cubin?.sass.registers.into())),
            memory_bytes: mean(|row| Some(row.cubin?.memory.total() as f64)),
            first_result_ns: mean(|row| Some(row.first_result?.cubin?.0 as f64)),
            first_result_fastest_nvrtc_ns: mean(|row| {
                Some(row.first_result?.fastest_nvrtc()?.0 as f64)
            }),
            first_result_speed_up: mean(Row::cubin_first_result_speed_up),
            kernels_within_512_kib: small.count(),
        }
    }
}
