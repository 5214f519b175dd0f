//! The 64 bytes that tell the hardware how to start a kernel's waves.

use crate::amdgpu::machine::{Inputs, Resources};
use crate::output::Output;

/// `vcc`, `xnack_mask` and `flat_scratch`, which come out of a wave's scalar registers.
const SPECIAL_SGPRS: u32 = 6;

/// What the descriptor and the metadata say about a kernel.
pub(crate) struct Descriptor {
    pub(crate) resources: Resources,
    /// With the hidden ones.
    pub(crate) argument_bytes: u32,
}

impl Descriptor {
    pub(crate) const BYTES: usize = 64;

    pub(crate) fn new(mut resources: Resources, argument_bytes: u32) -> Self {
        // The hardware writes the inputs whether or not the code reads them.
        resources.sgprs = resources.sgprs.max(resources.inputs.sgprs());
        resources.vgprs = resources.vgprs.max(1);
        Self { resources, argument_bytes }
    }

    pub(crate) fn all_sgprs(&self) -> u32 {
        self.resources.sgprs + SPECIAL_SGPRS
    }

    fn wants(&self, input: Inputs) -> u32 {
        self.resources.inputs.contains(input).into()
    }

    /// How many of the thread's y and z it wants.
    fn thread_dimensions(&self) -> u32 {
        (2 * self.wants(Inputs::THREAD_Z)).max(self.wants(Inputs::THREAD_Y))
    }

    /// Where accumulation registers would start. We use none.
    fn accumulator_offset(&self) -> u32 {
        self.resources.vgprs.next_multiple_of(4)
    }

    /// The bytes, for code that starts `entry_offset` bytes after them.
    pub(crate) fn encode(&self, entry_offset: u64) -> [u8; Self::BYTES] {
        const KEEP_SUBNORMALS: u32 = 0xf << 16;
        const DX10_CLAMP: u32 = 1 << 21;
        const IEEE_MODE: u32 = 1 << 23;
        let Resources { vgprs, lds_bytes, scratch_bytes, .. } = self.resources;
        let registers = (vgprs.div_ceil(8) - 1) | (self.all_sgprs().div_ceil(8) - 1) << 6;
        let inputs = u32::from(scratch_bytes > 0)
            | (2 * self.wants(Inputs::ARGUMENTS)) << 1
            | self.wants(Inputs::BLOCK_X) << 7
            | self.wants(Inputs::BLOCK_Y) << 8
            | self.wants(Inputs::BLOCK_Z) << 9
            | self.thread_dimensions() << 11;
        let mut words = [0; Self::BYTES / 4];
        words[..3].copy_from_slice(&[lds_bytes, scratch_bytes, self.argument_bytes]);
        words[4..6].copy_from_slice(&[entry_offset as u32, (entry_offset >> 32) as u32]);
        words[11..15].copy_from_slice(&[
            self.accumulator_offset() / 4 - 1,
            registers | KEEP_SUBNORMALS | DX10_CLAMP | IEEE_MODE,
            inputs,
            self.wants(Inputs::ARGUMENTS) << 3,
        ]);
        bytemuck::cast(words.map(u32::to_le))
    }

    /// The same as an assembler's directives.
    pub(crate) fn print(&self, out: &mut Output<'_>) {
        let Resources { sgprs, vgprs, lds_bytes, scratch_bytes, .. } = self.resources;
        let settings = [
            ("group_segment_fixed_size", lds_bytes),
            ("private_segment_fixed_size", scratch_bytes),
            ("kernarg_size", self.argument_bytes),
            ("user_sgpr_kernarg_segment_ptr", self.wants(Inputs::ARGUMENTS)),
            ("enable_private_segment", (scratch_bytes > 0).into()),
            ("system_sgpr_workgroup_id_x", self.wants(Inputs::BLOCK_X)),
            ("system_sgpr_workgroup_id_y", self.wants(Inputs::BLOCK_Y)),
            ("system_sgpr_workgroup_id_z", self.wants(Inputs::BLOCK_Z)),
            ("system_vgpr_workitem_id", self.thread_dimensions()),
            ("next_free_vgpr", vgprs),
            ("next_free_sgpr", sgprs),
            ("accum_offset", self.accumulator_offset()),
            ("float_denorm_mode_32", 3),
            ("float_denorm_mode_16_64", 3),
        ];
        for (name, value) in settings {
            out.text("\t\t.amdhsa_").text(name).text(" ").decimal(value).text("\n");
        }
    }
}
