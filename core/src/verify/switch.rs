//! The rules of a `switch`.

use super::Verifier;
use super::rules::require;
use crate::ir::{Constant, Elem, Link, Op, Operation};
use crate::{ErrorKind, Limit};

impl Verifier<'_> {
    /// Looks ahead at what it holds, so that no labels have to be remembered for later.
    #[inline(never)]
    pub(super) fn check_switch(&mut self, switch: &Operation) -> Result<(), ErrorKind> {
        let selector = self.body.item(switch.operand(0)).map_or(Elem::U32, |it| it.elem());
        let (own_index, mut has_default) = (self.index, false);
        let mut labels = heapless::Vec::<u64, { Limit::Cases.max() }>::new();
        self.index += 1;
        while let Some(arm) = self.body.get(self.index).filter(|it| it.op() != Op::End) {
            require(
                matches!(arm.op(), Op::Case | Op::Default),
                "a `switch` holds only `case` and `default`",
            )?;
            require(!has_default, "`default` is the last arm of its `switch`")?;
            has_default = arm.op() == Op::Default;
            // A label that is no integer is reported when its turn comes.
            if let Some(label) = self.body.constant(arm.operand(0)).and_then(Constant::integer) {
                let label = Constant::new(selector, label)
                    .ok_or(ErrorKind::LiteralOutOfRange(selector))?
                    .bits();
                let place = labels
                    .binary_search(&label)
                    .err()
                    .ok_or(ErrorKind::Invalid("an earlier case has the same label"))?;
                labels.insert(place, label).map_err(|_| ErrorKind::TooMany(Limit::Cases))?;
            }
            self.index = arm.link(Link::Closer).saturating_add(1);
        }
        self.index = own_index;
        Ok(())
    }
}
