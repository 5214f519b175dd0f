//! Kernels whose names mean something else to a tool that reads our output.

use crate::Outcome;
use scopegen::ir::{Builtin::ThreadPos, Elem::U32, KernelBuilder};
use scopegen_runtime::heap::{self, OwnedKernel};

const WORDS: [&str; 5] = [
    // Ours, without their marks, and those that other compilers derive from a kernel's.
    "k k_param_0 k_kd kd p0 r1 L0 shared local dynamic arg0 entry0 bb",
    // PTX.
    "ld ret entry tid sm_90 generic vprintf",
    // AMD's assembler and the linker.
    "v0 s1 vcc exec off max s_endpgm end_amdgpu_metadata _start _end",
    // YAML.
    "true null NULL y No inf nan e1 _1",
    // LLVM.
    "llvm define main memcpy",
];

/// On either side of where MessagePack needs a wider length, for the name and for `NAME.kd`.
const LENGTHS: [usize; 7] = [28, 29, 31, 32, 252, 253, 255];

pub(crate) fn kernels() -> Outcome<Vec<OwnedKernel>> {
    let words = WORDS.iter().flat_map(|words| words.split(' ')).map(String::from);
    let kernel = |name: String| {
        Ok(heap::build(|storage| {
            let s = KernelBuilder::new(&name, storage);
            s.store(s.output(&name, U32), ThreadPos, 1);
            s.finish()
        })?)
    };
    words.chain(LENGTHS.map(|length| "x".repeat(length))).map(kernel).collect()
}
