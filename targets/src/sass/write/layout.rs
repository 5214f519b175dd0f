//! Which of the usual places in an encoding each row fills.
//!
//! Most operands have one place, whatever the instruction. So the encoder puts every operand there and
//! masks what the row lacks, which takes no branch. It goes through a row's fields only if one is unusual.

use crate::sass::isa::*;
use scopegen_core::table;

/// The first bit of each usual place. The *near* source may be a literal or uniform, and the *far* one may not.
pub(super) const FORM: u8 = 9;
pub(super) const GUARD: u8 = 12;
pub(super) const RESULT: u8 = 16;
pub(super) const FIRST: u8 = 24;
pub(super) const NEAR: u8 = 32;
pub(super) const FAR: u8 = 64;
pub(super) const FLAG: u8 = 81;
pub(super) const CONDITION: u8 = 87;
pub(super) const NEAR_IS_UNIFORM: u8 = 91;

/// A number's place: its first bit, and the bits of it that count.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) position: u8,
    pub(super) mask: u32,
}

/// The sources that can have modifiers.
#[derive(Clone, Copy)]
pub(super) enum Sources {
    None,
    Two,
    /// Two, of which the second is far if it is a register.
    SecondFar,
    Three,
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) fixed: u128,
    /// The usual places that it has.
    pub(super) mask: u128,
    pub(super) suffixes: [Place; 3],
    pub(super) immediate: Place,
    /// The result that is in [`FLAG`].
    pub(super) flag: u8,
    /// Whether a second source that is not a register counts as the third.
    pub(super) has_addend: bool,
    pub(super) sources: Sources,
    /// A bit for each of its fields that is unusual.
    pub(super) unusual: u8,
}

const fn bits(position: u8, length: u8) -> u128 {
    ((1 << length) - 1) << position
}

impl Layout {
    #[inline(always)]
    pub(super) fn of(op: Op) -> &'static Self {
        static LAYOUTS: [Layout; Op::ALL.len()] = table!(|op| Layout::new(Op::ALL[op].row()));
        &LAYOUTS[op.index()]
    }

    const fn new(row: &Row) -> Self {
        const NOWHERE: Place = Place { position: 0, mask: 0 };
        let suffixes = table!(|index| match index < row.suffixes.len() {
            true if row.suffixes[index].names.len() > 1 =>
                Place { position: row.suffixes[index].position, mask: u32::MAX },
            _ => NOWHERE,
        });
        let mut layout = Self {
            fixed: row.bits,
            mask: bits(GUARD, 4),
            suffixes,
            immediate: NOWHERE,
            flag: 0,
            has_addend: false,
            sources: Sources::None,
            unusual: 0,
        };
        let mut index = 0;
        while index < row.fields.len() {
            match layout.add(row.fields[index]) {
                Some(mask) => layout.mask |= mask,
                None => layout.unusual |= 1 << index,
            }
            index += 1;
        }
        layout
    }

    /// The usual places that the field takes, unless it is unusual.
    const fn add(&mut self, field: Field) -> Option<u128> {
        const ANY_NEAR: u128 = bits(NEAR, 32) | bits(FORM, 3) | bits(NEAR_IS_UNIFORM, 1);
        const OFFSET: Place = Place { position: 40, mask: 0xff_ffff };
        self.sources = match field {
            Field::A | Field::B => Sources::Two,
            Field::Far => Sources::SecondFar,
            Field::C => Sources::Three,
            _ => self.sources,
        };
        self.has_addend |= matches!(field, Field::Addend);
        Some(match field {
            Field::Result => bits(RESULT, 8),
            Field::Flag(index) => {
                self.flag = index;
                bits(FLAG, 3)
            }
            Field::Carry => return self.add(Field::Flag(1)),
            Field::A | Field::Register(0, FIRST) => bits(FIRST, 8),
            Field::B | Field::Addend => ANY_NEAR,
            Field::Register(1, NEAR) => bits(NEAR, 8),
            Field::C | Field::Register(2, FAR) => bits(FAR, 8),
            Field::Predicate(3, CONDITION) => bits(CONDITION, 4),
            Field::Immediate(position, _) => self.holding(Place { position, mask: u32::MAX }),
            Field::Constant => return self.add(Field::Immediate(38, 16)),
            Field::Special => return self.add(Field::Immediate(72, 8)),
            Field::Barrier => return self.add(Field::Immediate(RESULT, 4)),
            Field::Address => self.holding(OFFSET) | bits(FIRST, 8),
            Field::Global(descriptor) => {
                self.fixed |= (DESCRIPTOR.value as u128) << descriptor;
                return self.add(Field::Address);
            }
            Field::Text(_) => 0,
            _ => return None,
        })
    }

    const fn holding(&mut self, immediate: Place) -> u128 {
        self.immediate = immediate;
        0
    }
}
