//! A wave's registers. All start as poison.

use super::inst::{EXEC, Operand, SCALAR_REGISTERS};
use super::value::{LANES, Lanes, Word, lanes_of};
use std::array;

/// What an undefined register holds: like nothing that a kernel would want there.
const JUNK: u32 = 0xdead_beef;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Registers {
    scalars: [u32; SCALAR_REGISTERS],
    undefined: [u32; SCALAR_REGISTERS],
    vectors: Vec<Vector>,
}

#[derive(Clone, PartialEq, Eq)]
struct Vector {
    bits: [u32; LANES],
    /// Meaningful in the tainted lanes only.
    undefined: [u32; LANES],
    /// The lanes that hold any poison.
    tainted: u64,
}

impl Vector {
    #[inline]
    fn get(&self, lane: usize) -> Word {
        let undefined = if self.tainted >> lane & 1 == 1 { self.undefined[lane] } else { 0 };
        Word { bits: self.bits[lane].into(), undefined: undefined.into() }
    }

    #[inline]
    fn set(&mut self, lane: usize, word: Word) {
        (self.bits[lane], self.undefined[lane]) = (word.bits as u32, word.undefined as u32);
        self.tainted = self.tainted & !(1 << lane) | u64::from(word.undefined as u32 != 0) << lane;
    }
}

impl Registers {
    pub(super) fn new(vectors: u32) -> Self {
        let vector =
            Vector { bits: [JUNK; LANES], undefined: [u32::MAX; LANES], tainted: u64::MAX };
        Self {
            scalars: [JUNK; SCALAR_REGISTERS],
            undefined: [u32::MAX; SCALAR_REGISTERS],
            vectors: vec![vector; vectors as usize],
        }
    }

    /// The active lanes.
    #[inline]
    pub(super) fn exec(&self) -> Word {
        self.scalar(EXEC)
    }

    /// A constant, or up to two scalar registers.
    #[inline]
    pub(super) fn scalar(&self, operand: Operand) -> Word {
        match operand {
            Operand::None => Word::new(0),
            Operand::Constant(bits) => Word::new(bits),
            Operand::Scalar { first, count } => {
                let word = |file: &[u32; SCALAR_REGISTERS]| {
                    let high = if count > 1 { file[usize::from(first) + 1] } else { 0 };
                    u64::from(high) << 32 | u64::from(file[usize::from(first)])
                };
                Word { bits: word(&self.scalars), undefined: word(&self.undefined) }
            }
            Operand::Poison | Operand::Vector { .. } => Word::poison(64),
        }
    }

    #[inline]
    pub(super) fn set_scalar(&mut self, operand: Operand, word: Word) {
        if let Operand::Scalar { .. } = operand {
            for (register, shift) in operand.registers().zip([0, 32]) {
                self.scalars[register] = (word.bits >> shift) as u32;
                self.undefined[register] = (word.undefined >> shift) as u32;
            }
        }
    }

    /// What one lane sees of an operand of up to two registers.
    #[inline]
    pub(super) fn lane(&self, operand: Operand, lane: usize) -> Word {
        match self.vectors_of(operand) {
            [] => self.scalar(operand),
            [only] => only.get(lane),
            [low, high, ..] => low.get(lane).join(high.get(lane).moved(|bits| bits << 32)),
        }
    }

    #[inline]
    pub(super) fn set_lane(&mut self, operand: Operand, lane: usize, word: Word) {
        for (vector, shift) in self.vectors_mut(operand).iter_mut().zip([0, 32]) {
            vector.set(lane, word.moved(|bits| bits >> shift));
        }
    }

    /// What every lane sees of an operand. Poison outside the `wanted` lanes may be left out.
    #[inline]
    pub(super) fn read(&self, operand: Operand, wanted: u64, lanes: &mut Lanes) {
        let tainted = match self.vectors_of(operand) {
            [] => return *lanes = Lanes::splat(self.scalar(operand)),
            [only] => {
                lanes.bits.iter_mut().zip(&only.bits).for_each(|(to, from)| *to = (*from).into());
                only.tainted
            }
            [low, high, ..] => {
                for (lane, to) in lanes.bits.iter_mut().enumerate() {
                    *to = u64::from(high.bits[lane]) << 32 | u64::from(low.bits[lane]);
                }
                low.tainted | high.tainted
            }
        };
        lanes.undefined = (tainted & wanted != 0)
            .then(|| Box::new(array::from_fn(|lane| self.lane(operand, lane).undefined)));
    }

    /// Writes the `active` lanes of up to two vector registers.
    #[inline]
    pub(super) fn write(&mut self, operand: Operand, active: u64, lanes: &Lanes) {
        if lanes.undefined.is_some() {
            return lanes_of(active).for_each(|lane| self.set_lane(operand, lane, lanes.get(lane)));
        }
        for (vector, shift) in self.vectors_mut(operand).iter_mut().zip([0, 32]) {
            vector.tainted &= !active;
            if active == u64::MAX {
                let pairs = vector.bits.iter_mut().zip(&lanes.bits);
                pairs.for_each(|(to, from)| *to = from.wrapping_shr(shift) as u32);
            } else {
                lanes_of(active).for_each(|it| vector.bits[it] = (lanes.bits[it] >> shift) as u32);
            }
        }
    }

    #[inline]
    fn vectors_of(&self, operand: Operand) -> &[Vector] {
        match operand {
            Operand::Vector { first, count } => &self.vectors[first.into()..][..count.into()],
            _ => &[],
        }
    }

    #[inline]
    fn vectors_mut(&mut self, operand: Operand) -> &mut [Vector] {
        match operand {
            Operand::Vector { first, count } => &mut self.vectors[first.into()..][..count.into()],
            _ => &mut [],
        }
    }
}
