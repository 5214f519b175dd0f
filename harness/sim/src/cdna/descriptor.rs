//! The 64 bytes from which the hardware sets up a kernel's waves.

use super::value::{field, flag};

/// The scalar registers that `vcc`, `flat_scratch` and `xnack_mask` take from those declared.
const RESERVED_SCALARS: u32 = 6;
const ADDRESSABLE_SCALARS: u32 = 102;
const ADDRESSABLE_VECTORS: u32 = 512;
/// Rounding to nearest and keeping subnormals, at every width.
const FLOAT_MODE: u32 = 0xf0;

/// Something that a wave finds in its first scalar registers.
#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    Packet,
    Arguments,
    /// The word at this byte of the arguments.
    Preloaded(u32),
    ScratchBytes,
    /// Along this axis.
    BlockPosition(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Descriptor {
    pub(super) lds_bytes: u32,
    /// For each lane.
    pub(super) scratch_bytes: u32,
    /// Of the first instruction, from the descriptor.
    pub(super) entry_offset: i64,
    pub(super) scalar_registers: u32,
    /// Accumulation registers included.
    pub(super) vector_registers: u32,
    pub(super) first_accumulator: u32,
    /// Each with the first register that holds it. Those that are not modelled stay undefined.
    pub(super) inputs: Vec<(u16, Input)>,
    /// How many axes of the thread's position `v0` holds.
    pub(super) thread_axes: u32,
    pub(super) ieee: bool,
    /// Whether `clamp` turns NaN into zero.
    pub(super) clamps_nan: bool,
}

impl Descriptor {
    pub(super) fn parse(bytes: &[u8; 64]) -> Result<Self, String> {
        let words: [[u8; 4]; 16] = bytemuck::cast(*bytes);
        let [lds_bytes, scratch_bytes, _, _, low, high, .., rsrc3, rsrc1, rsrc2, properties, _] =
            words.map(u32::from_le_bytes);
        let vector_registers = 8 * (field(rsrc1, 0, 6) + 1);
        let first_accumulator = 4 * (field(rsrc3, 0, 6) + 1);
        let mode = field(rsrc1, 12, 8);
        if mode != FLOAT_MODE {
            return Err(format!("its float mode is {mode:#x}; only {FLOAT_MODE:#x} is simulated"));
        }
        if !(first_accumulator..=ADDRESSABLE_VECTORS).contains(&vector_registers) {
            return Err(format!(
                "its accumulation registers start at {first_accumulator} of {vector_registers}"
            ));
        }
        let scalar_registers = 8 * (field(rsrc1, 6, 4) + 1) - RESERVED_SCALARS;
        Ok(Self {
            lds_bytes,
            scratch_bytes: if flag(rsrc2, 0) { scratch_bytes } else { 0 },
            entry_offset: i64::from(high as i32) << 32 | i64::from(low),
            scalar_registers: scalar_registers.min(ADDRESSABLE_SCALARS),
            vector_registers,
            first_accumulator,
            inputs: inputs(properties, rsrc2)?,
            thread_axes: field(rsrc2, 11, 2).min(2) + 1,
            ieee: flag(rsrc1, 23),
            clamps_nan: flag(rsrc1, 21),
        })
    }
}

fn inputs(properties: u32, rsrc2: u32) -> Result<Vec<(u16, Input)>, String> {
    use Input::{Arguments, BlockPosition, Packet, Preloaded, ScratchBytes};
    // The scratch buffer, packet, queue, arguments, dispatch number, flat scratch and scratch size.
    const USER: [(u16, Option<Input>); 7] = [
        (4, None),
        (2, Some(Packet)),
        (2, None),
        (2, Some(Arguments)),
        (2, None),
        (2, None),
        (1, Some(ScratchBytes)),
    ];
    let enabled = (0..).zip(USER).filter_map(|(bit, input)| flag(properties, bit).then_some(input));
    let preloaded = (0..field(properties, 16, 7))
        .map(|word| (1, Some(Preloaded(4 * (field(properties, 23, 9) + word)))));
    let (mut inputs, mut next) = (Vec::new(), 0);
    for (registers, input) in enabled.chain(preloaded) {
        inputs.extend(input.map(|input| (next, input)));
        next += registers;
    }
    let declared = field(rsrc2, 1, 5) as u16;
    if declared < next {
        return Err(format!("it enables {next} user registers, but counts {declared}"));
    }
    let axes = (0..3).filter(|axis| flag(rsrc2, 7 + *axis as u32));
    inputs.extend((declared..).zip(axes.map(BlockPosition)));
    Ok(inputs)
}
