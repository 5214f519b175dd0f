//! The values that are known on entry: constants, arguments and positions.

use super::emit::Shared;
use super::{Selector, width_of};
use crate::amdgpu::cdna::{registers::COORDINATE_BITS, wave};
use crate::amdgpu::machine::{File, Flags, Inputs, Inst, Op, Operand};
use scopegen_core::Error;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::{Kind, Node, Opcode, Special, Type, Value, Width, op};

/// The most words that one load fetches. They all stay in registers until the last is done with.
const WIDEST_LOAD: usize = 8;
/// The words of hidden arguments.
const GRID_WORDS: usize = 3;
/// Marks a word that is yet to be loaded.
const WANTED: Operand = Operand::ZERO;

pub(super) fn table_bound(kernel: &Kernel<'_>) -> usize {
    let count = kernel.arguments().count();
    count * size_of::<u32>() + (2 * count + GRID_WORDS) * size_of::<Operand>()
}

/// The block of memory that holds a launch's arguments.
pub(super) struct Arguments<'w> {
    /// Of each argument, in bytes.
    offsets: &'w mut [u32],
    /// The register of each word. The grid's come last.
    words: &'w mut [Operand],
    /// The words that are there even if the grid is not asked for.
    own_words: usize,
}

impl<'w> Arguments<'w> {
    pub(super) fn of(kernel: &Kernel<'_>, arena: &mut Arena<'w>) -> Result<Self, Error> {
        let table: &mut [u32] = arena.take_rest()?;
        let (mut count, mut end) = (0, 0);
        for argument in kernel.arguments() {
            *table.get_mut(count).ok_or(scopegen_core::Buffer::Workspace)? = argument.offset;
            (count, end) = (count + 1, (argument.offset + argument.size) as usize);
        }
        let offsets = arena.shrink(table, count);
        let words: &mut [Operand] = arena.take(end.next_multiple_of(8) / 4 + GRID_WORDS)?;
        words.fill(Operand::NONE);
        Ok(Self { offsets, words, own_words: end.div_ceil(4) })
    }

    /// The byte at which a leaf lies, if it is in the block.
    #[inline]
    fn offset_of(&self, node: &Node) -> Option<usize> {
        let number = node.immediates[0] as usize;
        match node.opcode() {
            Opcode::Argument | Opcode::Pointer => self.offsets.get(number).map(|it| *it as usize),
            Opcode::Special => {
                let axis = number.checked_sub(Special::GridX as usize).filter(|it| *it < 3)?;
                Some(4 * (self.words.len() - GRID_WORDS + axis))
            }
            _ => None,
        }
    }
}

impl Selector<'_, '_> {
    pub(super) fn enter(&mut self, block_size: [u32; 3], mut arguments: Arguments<'_>) -> Inputs {
        let (function, mut value) = (self.function, self.values[Value::NONE].home);
        let mut inputs = Inputs::empty();
        let mut specials = [Value::NONE; Special::ALL.len()];
        // The others are chained through their operands, to save a second walk.
        let mut last_argument = Value::NONE;
        while value != Value::NONE {
            use op::Leaf::*;
            let node = &function[value];
            match node.kind() {
                Kind::Leaf(Const | SharedAddress | PrivateAddress) => {
                    self.enter_constant(value, node)
                }
                _ if !self.values.is_needed(value) => {}
                Kind::Leaf(Argument | Pointer | Special)
                    if let Some(offset) = arguments.offset_of(node) =>
                {
                    arguments.words[offset / 4..][..width_of(node.ty()).into()].fill(WANTED);
                    inputs |= Inputs::ARGUMENTS;
                    if node.is(Opcode::Special) {
                        inputs |= Inputs::GRID;
                    }
                    self.values[value].operand.value = last_argument.index();
                    last_argument = value;
                }
                Kind::Leaf(Special)
                    if let Some(special) = self::Special::from_value(node.immediates[0] as u8) =>
                {
                    specials[special as usize] = value;
                    inputs |= input_for(special);
                }
                _ => self.refuse(),
            }
            value = self.values[value].home;
        }
        self.enter_positions(block_size, specials, inputs);
        self.load_arguments(&mut arguments, inputs);
        while last_argument != Value::NONE {
            let earlier = Value::NONE.offset(self.values[last_argument].operand.value);
            self.enter_argument(last_argument, &arguments);
            last_argument = earlier;
        }
        inputs
    }

    #[inline]
    fn enter_constant(&mut self, value: Value, node: &Node) {
        let low = node.immediates[0];
        let operand = match node.ty() {
            Type::Bool => Operand::constant(low.wrapping_neg()),
            Type::I64 | Type::F64 => {
                node.constant().and_then(Operand::constant64).unwrap_or(Operand::NONE)
            }
            _ => {
                self.values.note_maximum(value, low);
                Operand::constant(low)
            }
        };
        self.values.settle(value, operand);
    }

    /// Takes the hardware's registers before anything else can be put in them.
    fn enter_positions(
        &mut self,
        block_size: [u32; 3],
        specials: [Value; Special::ALL.len()],
        inputs: Inputs,
    ) {
        let wanted =
            |special: Special| Some(specials[special as usize]).filter(|it| *it != Value::NONE);
        let threads = [Special::ThreadX, Special::ThreadY, Special::ThreadZ].map(wanted);
        let mut packed = Operand::vgpr(0, 1);
        if threads.iter().any(Option::is_some) {
            packed = self.copy_to(File::Vector, packed, 1);
        }
        for special in [Special::BlockX, Special::BlockY, Special::BlockZ] {
            if let Some(value) = wanted(special) {
                let register = self.copy_to(File::Scalar, inputs.register(input_for(special)), 1);
                self.values.settle(value, register);
            }
        }
        if inputs.contains(Inputs::ARGUMENTS) {
            let address = self.copy_to(File::Scalar, inputs.register(Inputs::ARGUMENTS), 2);
            self.values[Value::NONE].operand = address;
        }
        for (axis, value) in (0..).zip(threads) {
            let Some(value) = value else { continue };
            let mut position = packed;
            if axis > 0 || block_size[1..] != [1, 1] {
                let field = [axis * COORDINATE_BITS, COORDINATE_BITS].map(Operand::constant);
                position = self.vector(Op::V_BFE_U32, [packed, field[0], field[1]]);
            }
            if self.uniformity.is_uniform(value) {
                position = self.copy_to(File::Scalar, position, 1);
            }
            self.values.settle(value, position);
            self.values.note_maximum(value, block_size[axis as usize].saturating_sub(1));
        }
        if let Some(value) = wanted(Special::Lane) {
            let lane = self.lane();
            self.values.settle(value, lane);
            self.values.note_maximum(value, wave::LANES - 1);
        }
    }

    pub(super) fn lane(&mut self) -> Operand {
        self.shared(Shared::Lane, |this| {
            let everyone = Operand::constant(u32::MAX);
            let count = |below, op| this.vector(op, [everyone, below]);
            wave::COUNT_BELOW.into_iter().fold(Operand::ZERO, count)
        })
    }

    /// Covers the wanted words with few loads, none of which reads past the block.
    fn load_arguments(&mut self, arguments: &mut Arguments<'_>, inputs: Inputs) {
        let address = core::mem::replace(&mut self.values[Value::NONE].operand, Operand::NONE);
        let end =
            if inputs.contains(Inputs::GRID) { arguments.words.len() } else { arguments.own_words };
        let mut next = 0;
        while let Some(skipped) = arguments.words[next..end].iter().position(|it| *it == WANTED) {
            let mut start = next + skipped;
            // Pairs must land on even registers.
            if start % 2 == 1 && arguments.words[start + 1..end].contains(&WANTED) {
                start -= 1;
            }
            let window = &mut arguments.words[start..end.min(start + WIDEST_LOAD)];
            let span = window.iter().rposition(|it| *it == WANTED).unwrap_or(0) + 1;
            let width = span.next_power_of_two().min(1 << window.len().ilog2());
            let registers = self.fresh(File::Scalar, width as u8);
            let load = Inst::new(super::memory::scalar_load(width as u8), [registers], [address]);
            self.push(load.with_immediate(4 * start as i32).with_flags(Flags::INVARIANT));
            (0..).zip(&mut window[..width]).for_each(|(it, word)| *word = registers.part(it, 1));
            next = start + width;
        }
    }

    fn enter_argument(&mut self, value: Value, arguments: &Arguments<'_>) {
        let node = &self.function[value];
        let offset = arguments.offset_of(node).unwrap_or(0);
        let word = arguments.words[offset / 4].part(0, width_of(node.ty()));
        let field = |bits: u32| Operand::constant(bits << 16 | (offset as u32 % 4 * 8));
        let operand = match Width::from_value(node.immediates[1] as u8) {
            Some(Width::U8) => self.scalar(Op::S_BFE_U32, [word, field(8)]),
            Some(Width::S8) => self.scalar(Op::S_BFE_I32, [word, field(8)]),
            Some(Width::U16) => self.scalar(Op::S_BFE_U32, [word, field(16)]),
            Some(Width::S16) => self.scalar(Op::S_BFE_I32, [word, field(16)]),
            _ => word,
        };
        self.values.settle(value, operand);
    }
}

fn input_for(special: Special) -> Inputs {
    match special {
        Special::ThreadY => Inputs::THREAD_Y,
        Special::ThreadZ => Inputs::THREAD_Z,
        Special::BlockX => Inputs::BLOCK_X,
        Special::BlockY => Inputs::BLOCK_Y,
        Special::BlockZ => Inputs::BLOCK_Z,
        _ => Inputs::empty(),
    }
}
