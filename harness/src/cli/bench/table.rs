//! The results of `--compile` for people, printed as they come.

use super::compile::{caveats, method};
use scopegen_harness::bench::{Bench, Mean, Row, Subject, Summary, Time};
use std::io::{self, Write};

const MEAN: &str = "geometric mean";

struct Column {
    title: &'static str,
    of_row: fn(&Row) -> Option<f64>,
    mean: fn(&Summary) -> Option<Mean>,
    show: fn(f64) -> String,
}

const fn column(
    title: &'static str,
    of_row: fn(&Row) -> Option<f64>,
    mean: fn(&Summary) -> Option<Mean>,
    show: fn(f64) -> String,
) -> Column {
    Column { title, of_row, mean, show }
}

const OURS: &[Column] = &[
    column("build", |row| nanoseconds(row.build), |all| all.build_ns, time),
    column("compile", |row| nanoseconds(row.compile), |all| all.compile_ns, time),
    column("warm", |row| nanoseconds(row.warm_compile), |all| all.warm_compile_ns, time),
];

const BESIDE_NVRTC: &[Column] = &[
    column("CubeCL", |row| nanoseconds(row.cubecl_to_cpp?), |all| all.cubecl_to_cpp_ns, time),
    column("NVRTC", |row| nanoseconds(row.nvrtc_to_ptx?), |all| all.nvrtc_to_ptx_ns, time),
    column("speed-up", Row::speed_up, |all| all.speed_up_over_nvrtc, times),
    column("instrs", |row| Some(row.sass?.instructions.into()), |all| all.sass_instructions, count),
    column(
        "NVRTC's",
        |row| Some(row.nvrtc_sass?.instructions.into()),
        |all| all.nvrtc_sass_instructions,
        count,
    ),
    column("ratio", Row::sass_ratio, |all| all.instruction_ratio_to_nvrtc, fraction),
    column("registers", |row| Some(row.sass?.registers.into()), |all| all.registers, count),
    column(
        "NVRTC's",
        |row| Some(row.nvrtc_sass?.registers.into()),
        |all| all.nvrtc_registers,
        count,
    ),
];

const BESIDE_LLVM: &[Column] = &[
    column("LLVM", |row| nanoseconds(row.llvm_to_object?), |all| all.llvm_to_object_ns, time),
    column("speed-up", Row::speed_up_over_llvm, |all| all.speed_up_over_llvm, times),
    column("instrs", |row| Some(row.code?.instructions.into()), |all| all.instructions, count),
    column(
        "LLVM's",
        |row| Some(row.llvm_code?.instructions.into()),
        |all| all.llvm_instructions,
        count,
    ),
    column("ratio", Row::instruction_ratio, |all| all.instruction_ratio_to_llvm, fraction),
    column("VGPRs", |row| Some(row.code?.vgprs.into()), |all| all.vgprs, count),
    column("LLVM's", |row| Some(row.llvm_code?.vgprs.into()), |all| all.llvm_vgprs, count),
];

const MEMORY: &[Column] =
    &[column("memory", |row| Some(row.memory.total() as f64), |all| all.memory_bytes, kibibytes)];

const ON_A_GPU: &[Column] = &[
    column(
        "1st: ours",
        |row| nanoseconds(row.first_result?.ours),
        |all| all.first_result_ours_ns,
        time,
    ),
    column(
        "NVRTC PTX",
        |row| nanoseconds(row.first_result?.nvrtc_ptx?),
        |all| all.first_result_nvrtc_ptx_ns,
        time,
    ),
    column(
        "cubin",
        |row| nanoseconds(row.first_result?.nvrtc_cubin?),
        |all| all.first_result_nvrtc_cubin_ns,
        time,
    ),
    column(
        "fraction",
        |row| row.first_result?.fraction(),
        |all| all.first_result_fraction_of_nvrtc,
        fraction,
    ),
];

const CUBINS: &[Column] = &[
    column("compile", |row| nanoseconds(row.cubin?.compile), |all| all.cubin.compile_ns, time),
    column(
        "warm",
        |row| nanoseconds(row.cubin?.warm_compile),
        |all| all.cubin.warm_compile_ns,
        time,
    ),
    column(
        "NVRTC",
        |row| nanoseconds(row.nvrtc_to_cubin?),
        |all| all.cubin.nvrtc_to_cubin_ns,
        time,
    ),
    column("speed-up", Row::cubin_speed_up, |all| all.cubin.speed_up_over_nvrtc, times),
    column(
        "instrs",
        |row| Some(row.cubin?.sass.instructions.into()),
        |all| all.cubin.instructions,
        count,
    ),
    column(
        "ptxas's",
        |row| Some(row.sass?.instructions.into()),
        |all| all.sass_instructions,
        count,
    ),
    column(
        "ratio",
        Row::cubin_instruction_ratio,
        |all| all.cubin.instruction_ratio_to_ptxas,
        fraction,
    ),
    column(
        "registers",
        |row| Some(row.cubin?.sass.registers.into()),
        |all| all.cubin.registers,
        count,
    ),
    column("ptxas's", |row| Some(row.sass?.registers.into()), |all| all.registers, count),
    column(
        "memory",
        |row| Some(row.cubin?.memory.total() as f64),
        |all| all.cubin.memory_bytes,
        kibibytes,
    ),
];

const CUBINS_ON_A_GPU: &[Column] = &[
    column(
        "1st: ours",
        |row| nanoseconds(row.first_result?.cubin?),
        |all| all.cubin.first_result_ns,
        time,
    ),
    column(
        "fastest",
        |row| nanoseconds(row.first_result?.fastest_nvrtc()?),
        |all| all.cubin.first_result_fastest_nvrtc_ns,
        time,
    ),
    column(
        "sooner",
        Row::cubin_first_result_speed_up,
        |all| all.cubin.first_result_speed_up,
        times,
    ),
];

const fn nanoseconds(time: Time) -> Option<f64> {
    Some(time.0 as f64)
}

fn time(nanoseconds: f64) -> String {
    Time(nanoseconds.round() as u64).to_string()
}

fn times(factor: f64) -> String {
    format!("{factor:.0}×")
}

fn fraction(ratio: f64) -> String {
    format!("{ratio:.2}")
}

fn count(number: f64) -> String {
    format!("{number:.*}", usize::from(number.fract() != 0.0))
}

fn kibibytes(bytes: f64) -> String {
    format!("{:.1} KiB", bytes / 1024.0)
}

pub(super) struct Table<'a> {
    bench: &'a Bench,
    columns: Vec<&'static Column>,
    name_width: usize,
}

impl<'a> Table<'a> {
    pub(super) fn new(bench: &'a Bench, subjects: &[Subject]) -> Self {
        let on_a_gpu = if bench.gpu().is_ok() { ON_A_GPU } else { &[] };
        let widths = subjects.iter().map(|subject| subject.name().chars().count());
        let name_width = widths.fold(MEAN.len(), usize::max);
        let peers = if bench.is_amd() { BESIDE_LLVM } else { BESIDE_NVRTC };
        let columns = [OURS, peers, MEMORY, on_a_gpu].into_iter().flatten().collect();
        Self { bench, columns, name_width }
    }

    pub(super) fn print_heading(&self) -> io::Result<()> {
        let mut out = io::stdout();
        writeln!(out, "Target: {}", self.bench.target())?;
        self.bench.nvrtc().iter().try_for_each(|nvrtc| writeln!(out, "NVRTC: {nvrtc}"))?;
        self.bench.ptxas().iter().try_for_each(|ptxas| writeln!(out, "ptxas: {ptxas}"))?;
        self.bench.llvm().iter().try_for_each(|llvm| writeln!(out, "LLVM: {llvm}"))?;
        self.bench.gpu().iter().try_for_each(|gpu| writeln!(out, "Device: {gpu}"))?;
        caveats(self.bench).iter().try_for_each(|caveat| writeln!(out, "{caveat}"))?;
        writeln!(out)?;
        self.print_line("kernel", |column| Some(column.title.into()))
    }

    pub(super) fn print_row(&self, row: &Row) -> io::Result<()> {
        self.print_line(&row.name, |column| (column.of_row)(row).map(column.show))
    }

    pub(super) fn print_summary(&self, rows: &[Row]) -> io::Result<()> {
        let (mut out, all) = (io::stdout(), Summary::of(rows));
        self.print_means(&all)?;
        for (mean, ours) in [
            (all.speed_up_over_cubecl_to_cpp, "our IR to PTX"),
            (all.speed_up_over_cubecl_with_import, "our import and that together"),
        ] {
            if let Some(Mean { value, .. }) = mean {
                writeln!(out, "CubeCL's IR to C++ takes {value:.2} times as long as {ours}.")?;
            }
        }
        self.bench.interference().iter().try_for_each(|warning| writeln!(out, "{warning}"))?;
        let (small, total) = (all.kernels_within_256_kib, rows.len());
        writeln!(out, "{small} of {total} kernels compile in 256 KiB.")?;
        if self.bench.has_cubins() {
            self.print_cubins(rows, &all)?;
        }
        print_notes(rows)?;
        writeln!(out, "\n{}", method(self.bench))
    }

    fn print_means(&self, all: &Summary) -> io::Result<()> {
        writeln!(io::stdout())?;
        self.print_line(MEAN, |column| (column.mean)(all).map(|it| (column.show)(it.value)))?;
        self.print_line("over kernels", |column| Some((column.mean)(all)?.kernels.to_string()))?;
        writeln!(io::stdout())
    }

    fn print_cubins(&self, rows: &[Row], all: &Summary) -> io::Result<()> {
        let on_a_gpu = if self.bench.gpu().is_ok() { CUBINS_ON_A_GPU } else { &[] };
        let table = Self { columns: CUBINS.iter().chain(on_a_gpu).collect(), ..*self };
        writeln!(io::stdout(), "\nAs our cubins:\n")?;
        table.print_line("kernel", |column| Some(column.title.into()))?;
        rows.iter().try_for_each(|row| table.print_row(row))?;
        table.print_means(all)?;
        let (small, total) = (all.cubin.kernels_within_512_kib, rows.len());
        writeln!(io::stdout(), "{small} of {total} kernels compile to a cubin in 512 KiB.")
    }

    fn print_line(&self, name: &str, cell: impl Fn(&Column) -> Option<String>) -> io::Result<()> {
        let cells = self.columns.iter().map(|column| cell(column).unwrap_or_else(|| "-".into()));
        let cells: String = cells.map(|cell| format!(" {cell:>10}")).collect();
        writeln!(io::stdout(), "{name:<width$}{cells}", width = self.name_width)
    }
}

/// Each distinct note once, with the kernels it applies to.
fn print_notes(rows: &[Row]) -> io::Result<()> {
    let mut kernels = std::collections::BTreeMap::<&str, Vec<&str>>::new();
    for row in rows {
        row.notes.iter().for_each(|note| kernels.entry(note).or_default().push(&row.name));
    }
    kernels.into_iter().try_for_each(|(note, names)| {
        let is_all = names.len() == rows.len() && names.len() > 1;
        let names = if is_all { "every kernel".into() } else { names.join(", ") };
        writeln!(io::stdout(), "Left out, for {names}: {note}")
    })
}
