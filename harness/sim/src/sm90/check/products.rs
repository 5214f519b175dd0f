//! The group products that may be in flight at a place in the code.
//!
//! Until the wait for a product, only later ones of the same shape may touch its sums, and nothing
//! may write a factor that it has in registers. Whatever else touches the sums or writes the factor
//! must come before the `WARPGROUP.ARRIVE` that announces the product.

use super::pending::{Meeting, Use};
use crate::sm90::hopper::{Factor, GroupProduct, Hopper};
use crate::sm90::inst::{Action, File, Inst, Register, Tuple};
use std::collections::{BTreeMap, BTreeSet};

/// More than any wait leaves.
const MOST_COMMITS: u8 = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Products {
    /// By their places in the code, each with the fewest commits that there can have been since.
    flying: BTreeMap<usize, (GroupProduct, u8)>,
    /// The registers used since the latest announcement, each with whether it was written. None if a
    /// path has had no announcement.
    used: Option<BTreeSet<(Register, bool)>>,
}

fn factor_of(product: &GroupProduct) -> Tuple {
    match product.a {
        Factor::Registers(tuple) => tuple,
        Factor::Shared(_) => Tuple::default(),
    }
}

fn forbids(product: &GroupProduct, register: Register, is_write: bool) -> bool {
    product.sums.holds(register) || is_write && factor_of(product).holds(register)
}

impl Products {
    /// `unfinished` are the writes that no scoreboard has yet been waited for.
    pub(super) fn issue(
        &mut self,
        (inst, at): (&Inst, usize),
        uses: impl Iterator<Item = Use>,
        unfinished: impl Iterator<Item = Use>,
        meet: &mut dyn FnMut(Meeting),
    ) {
        let new = match &inst.action {
            Action::Hopper(Hopper::Product(product)) => Some(product),
            _ => None,
        };
        for later in uses.filter(|it| it.touch.register.file() == File::Vector) {
            let (register, is_write) = (later.touch.register, later.is_write());
            for (&product, (old, _)) in &self.flying {
                let continues = |new: &GroupProduct| {
                    (new.sums, new.arithmetic) == (old.sums, old.arithmetic)
                        && !factor_of(new).holds(register)
                };
                if forbids(old, register, is_write) && !new.is_some_and(continues) {
                    meet(Meeting::InProduct { product, later });
                }
            }
            if let Some(used) = self.used.as_mut().filter(|_| new.is_none()) {
                used.insert((register, is_write));
            }
        }
        match inst.action {
            Action::Hopper(Hopper::Announce) => {
                self.used = Some(unfinished.map(|it| (it.touch.register, true)).collect());
            }
            Action::Hopper(Hopper::Product(product)) => self.start(product, at, meet),
            Action::Hopper(Hopper::AwaitProducts { left }) => {
                self.flying.retain(|_, (_, commits)| *commits <= left);
            }
            Action::Hopper(Hopper::Shrink { .. } | Hopper::Grow { .. }) => {
                self.flying.keys().for_each(|&earlier| meet(Meeting::Unfinished { earlier, at }));
            }
            _ => {}
        }
    }

    fn start(&mut self, product: GroupProduct, at: usize, meet: &mut dyn FnMut(Meeting)) {
        let clash = |used: &BTreeSet<(Register, bool)>| {
            used.iter().find(|it| forbids(&product, it.0, it.1)).map(|it| it.0)
        };
        match self.used.as_ref().map(clash) {
            Some(None) => {}
            clash => meet(Meeting::Unannounced { at, register: clash.flatten() }),
        }
        if product.sums.count > 0 {
            self.flying.insert(at, (product, 0));
        }
        for (_, commits) in self.flying.values_mut().filter(|_| product.commits) {
            *commits = MOST_COMMITS.min(*commits + 1);
        }
    }

    /// Takes in what another path brings, and says whether that is more.
    pub(super) fn join(&mut self, other: &Self) -> bool {
        let mut has_grown = match (&mut self.used, &other.used) {
            (Some(used), Some(more)) => more.iter().fold(false, |is, it| used.insert(*it) | is),
            (used, _) => used.take().is_some(),
        };
        for (&at, &(product, commits)) in &other.flying {
            if self.flying.get(&at).is_none_or(|old| commits < old.1) {
                self.flying.insert(at, (product, commits));
                has_grown = true;
            }
        }
        has_grown
    }
}
