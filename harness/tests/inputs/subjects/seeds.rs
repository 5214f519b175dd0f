//! Well-formed inputs to start from, so that no corpus has to be kept.

use super::{MOST_BYTES, calls, mutate};
use fastrand::Rng;
use scopegen::ir::{Elem, FixedScope};
use scopegen_harness::cubecl::{self, Definition};
use scopegen_harness::{litmus, sg};
use scopegen_runtime::heap::OwnedKernel;
use serde_json::json;
use std::sync::LazyLock;

pub(super) const FILES: [&str; 9] = [
    include_str!("../../../../core/tests/samples/version_1.sg"),
    include_str!("../../../../core/tests/samples/extensions.sg"),
    include_str!("../../../../core/tests/samples/wide.sg"),
    include_str!("../../kernels/block_sum.sg"),
    include_str!("../../kernels/broadcast_exp.sg"),
    include_str!("../../kernels/saxpy.sg"),
    include_str!("../../kernels/swept_scale.sg"),
    include_str!("../../kernels/warp_scan.sg"),
    include_str!("../../samples/version_2.sg"),
];

/// What the built-in family leaves out.
const LITMUS: &str = r#"PTX rest "of the grammar"
{ x = 1; P3:r1 = -2; 1:r0 = 0x10; p = &x; }
P3@cta 2,gpu 0 | P1@cta 0,cluster 1,gpu 0 ; (* a comment *)
ld.weak r0, p | LC0: ;
atom.acq_rel.sys.cas r2, x, r0, 1 | mul r1, r0, 3 ;
div r3, r2, r1 | blt r0, 0, LC0 ;
red.release.cta.xor y, r1 | goto LC1 ;
fence.sc.cluster | LC1: ;
locations [y; P1:r0;]
filter 1:r0 > 0;
final (3:r0 = x /\ not ([x] = 1 \/ 1 <= x[0])); with tso: ~exists;
"#;

/// The kernels that launches name by number.
pub(super) static LAUNCHED: LazyLock<Vec<OwnedKernel>> = LazyLock::new(|| {
    let import = |json: String| Definition::from_json(&json)?.import_owned("launched", true);
    cubecl::examples().map(|json| import(json).expect("an example imports")).collect()
});

pub(super) fn calls() -> Vec<Vec<u8>> {
    let mut rng = Rng::with_seed(0);
    let grown = |_| {
        let grow = |input: Vec<u8>, _| {
            let longer = [&input[..], &mutate::call(&mut rng)].concat();
            if calls::build(&longer).is_ok() { longer } else { input }
        };
        (0..10).fold(Vec::new(), grow)
    };
    (0..48).map(grown).collect()
}

fn built() -> impl Iterator<Item = OwnedKernel> {
    super::BUILDER.seeds.iter().map(|input| calls::build(input).expect("a seed builds"))
}

pub(super) fn text() -> Vec<Vec<u8>> {
    // Only the files have launches, so they come up as often as the rest.
    let files = FILES.into_iter().cycle().map(String::from);
    let pairs = built().zip(files).map(|(built, file)| [built.kernel().to_string(), file]);
    pairs.flatten().map(String::into_bytes).collect()
}

pub(super) fn saved() -> Vec<Vec<u8>> {
    fn in_both_formats(value: impl serde::Serialize) -> [Vec<u8>; 2] {
        [
            serde_json::to_vec(&value).expect("JSON"),
            postcard::to_allocvec(&value).expect("postcard"),
        ]
    }
    let mut scope = FixedScope::<1024>::new();
    scope.edit(|s| {
        let value = s.mul(s.read_array(0, Elem::F32, 0), s.read_scalar(0, Elem::F32));
        s.repeat(|| s.break_if(s.lt(value, 1)));
        s.write_global(value, s.output_array(0, Elem::F16), 0);
    });
    let files = FILES.map(|file| sg::read(file).expect("a sample parses").kernel);
    let kernels = built().chain(files).flat_map(in_both_formats);
    kernels.chain(std::iter::repeat_n(scope, 8).flat_map(in_both_formats)).collect()
}

pub(super) fn cubecl() -> Vec<Vec<u8>> {
    cubecl::examples().map(String::into_bytes).filter(|it| it.len() < MOST_BYTES).collect()
}

pub(super) fn launch() -> Vec<Vec<u8>> {
    let ones = "01000000".repeat(16);
    let buffer = |position: usize| {
        let (key, value) = match position % 5 {
            1 => ("after", json!(ones)),
            3 => ("same_as", json!(0)),
            _ => ("before", json!(ones)),
        };
        json!({ "name": "buffer", "elem": "u32", "bytes": 64, key: value })
    };
    let launch = |(number, kernel): (usize, &OwnedKernel)| {
        let buffers: Vec<_> = (0..kernel.kernel().arguments().count()).map(buffer).collect();
        let kernel = number.to_string();
        json!({ "kernel": kernel, "checked": true, "cube_count": [1, 1, 1], "buffers": buffers })
    };
    LAUNCHED.iter().enumerate().map(launch).map(|it| it.to_string().into_bytes()).collect()
}

pub(super) fn litmus() -> Vec<Vec<u8>> {
    let family = litmus::family();
    let sources = family.chunks(4).flat_map(|tests| [tests[0].source(), LITMUS]);
    sources.map(Vec::from).collect()
}
