//! Instructions in which lanes see each other's values.

use super::{Turn, each, mask_of, whole_warp};
use crate::fault::Cause;
use crate::sm90::LANES;
use crate::sm90::inst::{Exchange, Predicate, Shuffle, Source, Tuple};
use crate::sm90::registers::ALL;
use crate::value::Word;

const POISON: Word = Word::poison(32);

impl Turn<'_, '_, '_> {
    pub(super) fn exchange(&mut self, exchange: &Exchange, lanes: u32) -> Result<(), Cause> {
        let first = lanes.trailing_zeros() as usize;
        let registers = &mut self.warp.own.registers;
        match *exchange {
            Exchange::Shuffle { result, is_inside, mode, ref sources } => {
                let inside = self.shuffle(result, mode, sources, lanes);
                self.warp.own.registers.set_predicate(is_inside, lanes, inside);
            }
            Exchange::Vote { ballot, result, source, verdict } => {
                let ayes = registers.predicate(source).moved(|bits| bits & u64::from(lanes));
                // If the poison could change the verdict, all of it for or against would.
                let [least, most] = [ayes.bits & !ayes.undefined, ayes.bits | ayes.undefined];
                let [least, most] = [least, most].map(|ayes| verdict(ayes as u32, lanes));
                let flag = if least == most { Word::new(ALL * u64::from(least)) } else { POISON };
                each(lanes).for_each(|lane| registers.set_word(ballot, 0, lane, ayes));
                registers.set_predicate(result, lanes, flag);
            }
            Exchange::Match { result, source } => {
                let values = self.values(source);
                for lane in each(lanes) {
                    let same = mask_of(lanes, |other| Some(values[lane]? == values[other]?));
                    self.warp.own.registers.set_word(result, 0, lane, same);
                }
            }
            Exchange::Reduce { result, source, combine } => {
                let values = self.values(source);
                let words = each(lanes).map(|lane| values[lane].map(|bits| bits as u32));
                let all = words.reduce(|a, b| Some(combine(a?, b?))).flatten();
                let word = all.map_or(POISON, |bits| Word::new(bits.into()));
                self.warp.own.registers.set_word(result, 0, first, word);
            }
            Exchange::ToUniform { result, differs, has_differed, source } => {
                let before = registers.predicate(has_differed);
                let (word, values) = (registers.word(source, 0, first), self.values(source));
                let different = mask_of(lanes, |lane| Some(values[lane]? != values[first]?));
                // Which lane the hardware takes is not known. Code that asks which differ does not mind.
                let word = if different.bits == 0 || differs != Predicate::TRUE {
                    word
                } else {
                    self.note(POISON)
                };
                self.warp.own.registers.set_word(result, 0, first, word);
                self.warp.own.registers.set_predicate(
                    differs,
                    lanes,
                    Word::logic(0xfc, [different, before, before]),
                );
            }
            Exchange::Elect { result } => {
                registers.set_predicate(result, lanes, Word::new(1 << first))
            }
            Exchange::Transpose { result, source } => {
                whole_warp(lanes)?;
                let tile = std::array::from_fn(|lane| registers.word(source, 0, lane));
                self.set_tile(result, 0, &super::matrix::transposed(&tile));
            }
            Exchange::Product(product) => {
                whole_warp(lanes)?;
                self.multiply_matrices(&product);
            }
        }
        Ok(())
    }

    /// Each lane's value, unless it has poison.
    fn values(&self, source: Tuple) -> [Option<u64>; LANES] {
        std::array::from_fn(|lane| self.warp.own.registers.pair(source, lane).defined())
    }

    /// Gives the lanes whose source was within their bounds. The others keep their own value.
    fn shuffle(&mut self, result: Tuple, mode: Shuffle, sources: &[Source; 3], lanes: u32) -> Word {
        let mut taken = [POISON; LANES];
        let registers = &self.warp.own.registers;
        let inside = mask_of(lanes, |lane| {
            let operand =
                |which: usize| Some(registers.source(&sources[which], lane).defined()? as i32);
            let (own, distance, bounds) = (lane as i32, operand(1)? & 31, operand(2)?);
            let fixed = bounds >> 8 & 31;
            let limit = own & fixed | bounds & 31 & !fixed;
            let from = match mode {
                Shuffle::Index => own & fixed | distance & !fixed,
                Shuffle::Up => own - distance,
                Shuffle::Down => own + distance,
                Shuffle::Butterfly => own ^ distance,
            };
            let is_inside = if mode == Shuffle::Up { from >= limit } else { from <= limit };
            let from = if is_inside { from as usize } else { lane };
            if lanes >> from & 1 == 1 {
                taken[lane] = registers.source(&sources[0], from);
            }
            Some(is_inside)
        });
        for lane in each(lanes) {
            let word = self.note(taken[lane]);
            self.warp.own.registers.set_word(result, 0, lane, word);
        }
        inside
    }
}
