//! Decodes indices. They have any integer type, and count by their value.

use super::Decoder;
use crate::interpreter::action::Action;
use crate::interpreter::code::{Source, Uniform};
use scopegen::ir::{Elem, Op, Variable};

impl Decoder<'_> {
    /// As a `u64`, in which a negative one is past the end of every array.
    pub(super) fn index(&mut self, index: Variable) -> Source {
        let (from, bits) = (self.item(index).elem(), self.source(index, 0));
        if from.is_signed() {
            self.temporary(Action::Cast { from, to: Elem::U64 }, &[bits])
        } else {
            bits
        }
    }

    /// See [`Op::IndexOffset`]. Without `dimensions` it takes them all.
    pub(super) fn index_offset(
        &mut self,
        [tensor, layout]: [Variable; 2],
        position: Variable,
        dimensions: Option<[Variable; 2]>,
    ) -> Source {
        let [first, end] = match dimensions {
            Some(bounds) => bounds.map(|it| self.dimension_bound(it)),
            None => [Source::ZERO, self.uniform(Uniform::Rank)],
        };
        let [tensor, layout] = [tensor, layout].map(|it| self.views[&it].array);
        let (index_type, elem, index) =
            (self.index_type, self.item(position).elem(), self.index(position));
        let offset = self
            .temporary(Action::IndexOffset { tensor, layout, index_type }, &[index, first, end]);
        if !elem.is_signed() && elem.size() <= index_type.size() {
            return offset;
        }
        let largest = u64::MAX >> (u64::BITS - index_type.bits());
        let most_held = self.constant(largest.min(u64::MAX >> u32::from(elem.is_signed())));
        let (is_held, largest) =
            (self.compute(Op::Le, Elem::U64, &[index, most_held]), self.constant(largest));
        self.temporary(Action::Select, &[is_held, offset, largest])
    }

    fn dimension_bound(&mut self, bound: Variable) -> Source {
        if self.item(bound).elem() == Elem::U32 {
            return self.source(bound, 0);
        }
        let sources = [self.index(bound), self.constant(u32::MAX.into())];
        self.compute(Op::Min, Elem::U64, &sources)
    }
}
