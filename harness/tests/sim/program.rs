//! A kernel around some lines of assembly.
//!
//! They start with the address of the only buffer in `s[4:5]`, the block's number in `s2`, the
//! thread's in `v0` and four times that in `v1`. They may use 16 vector, 8 accumulation and 18 scalar
//! registers, 256 bytes of LDS and 16 of scratch. A `;` ends an instruction.

use scopegen::Target;
use scopegen_runtime::tools::Llvm;
use scopegen_sim::cdna::{CodeObject, Function};
use scopegen_sim::{Dispatch, Error, Region};
use std::{fs, process::Command};

const ASSEMBLER: &str = "llvm-mc-22";
const ADDRESS: u64 = 0x7_0000_0000;

pub(crate) const LOAD: &str = "global_load_dword v2, v1, s[4:5]";
pub(crate) const STORE: &str = "global_store_dword v1, v2, s[4:5]";

const TEMPLATE: &str = "
    .text
    .globl k
    .p2align 8
    .type k, @function
k:  s_load_dwordx2 s[4:5], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    BODY
    s_endpgm
    .rodata
    .p2align 6
    .amdhsa_kernel k
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_next_free_vgpr 24
        .amdhsa_accum_offset 16
        .amdhsa_next_free_sgpr 18
        .amdhsa_group_segment_fixed_size 256
        .amdhsa_private_segment_fixed_size 16
        .amdhsa_enable_private_segment 1
        .amdhsa_float_denorm_mode_32 3
    .end_amdhsa_kernel
    .amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - { .name: k, .symbol: k.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 256, .private_segment_fixed_size: 16, .wavefront_size: 64,
      .sgpr_count: 24, .vgpr_count: 24, .max_flat_workgroup_size: 256,
      .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer },
              { .offset: 8, .size: 4, .value_kind: hidden_block_count_x }] }
    .end_amdgpu_metadata
";

pub(crate) fn find_tools() -> Result<(), String> {
    which::which(ASSEMBLER).map_err(|error| format!("needs {ASSEMBLER}: {error}"))?;
    Llvm::get().map(drop)
}

pub(crate) fn target(name: &str) -> Target {
    name.parse().unwrap()
}

pub(crate) fn source(body: &str) -> String {
    TEMPLATE.replace("BODY", &body.replace(';', "\n"))
}

pub(crate) fn assemble(source: &str, chip: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    let mut command = Command::new(ASSEMBLER);
    command.args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", "-mcpu", chip]).arg(file.path());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Llvm::get().unwrap().link(&output.stdout).unwrap()
}

#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) function: Function,
    pub(crate) blocks: u32,
    pub(crate) threads: u32,
    pub(crate) seed: u64,
}

impl Program {
    /// One wave on gfx950.
    pub(crate) fn new(body: &str) -> Self {
        Self::load(&assemble(&source(body), "gfx950"), "gfx950").unwrap()
    }

    pub(crate) fn load(bytes: &[u8], chip: &str) -> Result<Self, Error> {
        let function = CodeObject::load(bytes, target(chip))?.function("k")?;
        Ok(Self { function, blocks: 1, threads: 64, seed: 0 })
    }

    /// Gives the buffer as it is left.
    pub(crate) fn run_on(&self, mut words: Vec<u32>) -> Result<Vec<u32>, Error> {
        self.run_with(0, bytemuck::cast_slice_mut(&mut words)).map(|()| words)
    }

    pub(crate) fn run_with(&self, dynamic_lds_bytes: u32, bytes: &mut [u8]) -> Result<(), Error> {
        let (grid, block) = ([self.blocks, 1, 1], [self.threads, 1, 1]);
        let dispatch = Dispatch { grid, block, arguments: &ADDRESS.to_le_bytes(), seed: self.seed };
        let memory = &mut [Region { name: "data", address: ADDRESS, bytes }];
        self.function.run(&dispatch, dynamic_lds_bytes, memory).map(drop)
    }

    /// Runs it on the numbers from 0 to 63.
    pub(crate) fn run(&self) -> Result<Vec<u32>, Error> {
        self.run_on((0..64).collect())
    }

    #[track_caller]
    pub(crate) fn faults(&self, words: &[&str]) {
        match self.run() {
            Err(Error::Fault(report)) => assert_has(&report, words),
            other => panic!("expected a fault with {words:?}, but got {other:?}"),
        }
    }
}

#[track_caller]
pub(crate) fn assert_has(report: &str, words: &[&str]) {
    assert!(words.iter().all(|word| report.contains(word)), "`{report}` lacks some of {words:?}");
}
