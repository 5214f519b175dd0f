//! The mean times of `bench --compile`, drawn.

use super::{Mean, Summary, Time};
use crate::chart::{self, Bar};
use scopegen::Target;

/// The scale runs from a microsecond to a second.
const DECADES: u32 = 6;

/// An SVG image with a bar for each mean time that was measured, on a logarithmic scale.
pub fn chart(summaries: &[(Target, Summary)]) -> String {
    let bars: Vec<_> = summaries.iter().flat_map(|(target, it)| bars(*target, it)).collect();
    let rules: Vec<_> = (1..=DECADES).map(|it| f64::from(it) / f64::from(DECADES)).collect();
    chart::draw("Mean time for a kernel, from 1 µs. Each line is ten times the last", &bars, &rules)
}

fn bars(target: Target, summary: &Summary) -> impl Iterator<Item = Bar> {
    let steps = [
        ("scopegen", summary.compile_ns),
        ("scopegen, to a cubin", summary.cubin.compile_ns),
        ("CubeCL, to C++", summary.cubecl_to_cpp_ns),
        ("NVRTC", summary.nvrtc_to_ptx_ns),
        ("NVRTC, to a cubin", summary.cubin.nvrtc_to_cubin_ns),
        ("LLVM", summary.llvm_to_object_ns),
        ("first result, our cubin", summary.cubin.first_result_ns),
        ("first result, our PTX", summary.first_result_ours_ns),
        ("first result, NVRTC's PTX", summary.first_result_nvrtc_ptx_ns),
        ("first result, NVRTC's cubin", summary.first_result_nvrtc_cubin_ns),
        ("first result, NVRTC's fastest", summary.cubin.first_result_fastest_nvrtc_ns),
    ];
    steps.into_iter().filter_map(move |(step, mean)| {
        let Mean { value: nanoseconds, .. } = mean?;
        Some(Bar {
            name: format!("{target}: {step}"),
            length: (nanoseconds / 1e3).log10().max(0.0) / f64::from(DECADES),
            label: Time(nanoseconds.round() as u64).to_string(),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::{Memory, Row};

    #[test]
    fn a_millisecond_is_half_way_and_an_absent_peer_has_no_bar() {
        let row =
            Row::new("", Time(1), [Time(1_000_000); 2], Memory { ir: 1, workspace: 1, output: 1 });
        let bars: Vec<_> = bars("sm_90".parse().unwrap(), &Summary::of(&[row])).collect();
        let [Bar { length, label, .. }] = &bars[..] else { panic!("{bars:?}") };
        assert_eq!(((length * 1e3).round(), label.as_str()), (500.0, "1.0 ms"));
    }
}
