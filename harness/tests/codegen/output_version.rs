//! `OUTPUT_VERSION` is a hash of the code of every built-in kernel, on every chip and in every format.

use crate::{Batch, Outcome};
use fnv::FnvHasher;
use libtest_mimic::Trial;
use scopegen::{Format, Target};
use scopegen_runtime::heap::{Compiler, OwnedKernel};
use snapbox::{assert_data_eq, file};
use std::hash::Hasher;
use std::sync::Arc;

const FORMATS: [Format; 5] =
    [Format::Native, Format::Cubin, Format::Assembly, Format::LlvmIr, Format::Mir];

pub(crate) fn trial(batches: &[Arc<Batch>]) -> Trial {
    let batches = batches.to_vec();
    Trial::test("snapshot_of_the_output_version", move || {
        let kernels: Vec<_> = batches.iter().map(|it| it.kernels()).collect::<Outcome<_>>()?;
        let hash = hash_of_code(&kernels.concat());
        let constant = file!["../../../targets/src/output_version.in": Text];
        assert_data_eq!(format!("{}\n", (hash >> 32 ^ hash) as u32), constant.raw());
        Ok(())
    })
}

/// A kernel that a chip refuses adds nothing, since no cache holds a refusal.
fn hash_of_code(kernels: &[OwnedKernel]) -> u64 {
    let mut hasher = FnvHasher::default();
    for format in FORMATS {
        let mut compiler = Compiler::new(format);
        for &chip in Target::ALL.iter().filter(|chip| chip.has_format(format)) {
            for kernel in kernels {
                _ = compiler.compile_with(&[kernel.kernel()], chip, |it| hasher.write(it.code()));
            }
        }
    }
    hasher.finish()
}
