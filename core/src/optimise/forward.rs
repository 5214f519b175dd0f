//! Load elimination and store forwarding.
//!
//! A small table remembers recent plain accesses by their address. A load is answered from one if no
//! store to an array that may overlap, and no ordering, has come since. Another thread can change the
//! memory in between only by a data race. Likewise a store is dropped if another overwrites it before
//! anything can have read it.

use super::copier::{Copier, NONE};
use super::outline::changes;
use crate::ssa::{Access, AliasSet, Emitter, Node, Opcode, Type, Value, Width};

const ENTRIES: usize = 64;

/// All that it holds is of the copy.
pub(super) struct Recent {
    accesses: [Value; ENTRIES],
    /// For each alias class, the last node that may have changed it.
    changed_at: [Value; 32],
    /// And the last that may have read it.
    read_at: [Value; 32],
}

fn entry(address: Value, offset: u32) -> usize {
    ((address.index() ^ offset << 14).wrapping_mul(0x9e37_79b9) >> (32 - ENTRIES.ilog2())) as usize
}

impl Recent {
    pub(super) const fn new() -> Self {
        Self { accesses: [NONE; ENTRIES], changed_at: [NONE; 32], read_at: [NONE; 32] }
    }

    /// Notes that the node at `position` may change these arrays.
    #[inline]
    pub(super) fn forget(&mut self, AliasSet(mut classes): AliasSet, position: Value) {
        while classes != 0 {
            self.changed_at[classes.trailing_zeros() as usize] = position;
            classes &= classes - 1;
        }
    }

    /// Takes note of the access that has just been copied.
    pub(super) fn note(&mut self, c: &mut Copier<'_>, access: Value) {
        let node = *c.e.node(access);
        let class = usize::from(Access::from_bits(node.immediates[0]).alias_class);
        let entry = &mut self.accesses[entry(node.arguments[0], node.immediates[1])];
        if node.opcode() == Opcode::Load {
            (*entry, self.read_at[class]) = (access, access);
        } else if node.opcode() == Opcode::Store {
            let earlier = core::mem::replace(entry, access);
            let is_unread = earlier == self.changed_at[class] && earlier > self.read_at[class];
            if is_unread && c.always_follows(earlier) && overwrites(&c.e, &node, c.e.node(earlier))
            {
                c.e.erase(earlier);
            }
        }
        self.forget(changes(&node), access);
    }

    /// Gives the old `load` its results from an earlier access, and says whether it could.
    pub(super) fn answer(
        &self,
        c: &mut Copier<'_>,
        load: Value,
        [address, guard, _]: [Value; 3],
        immediates: [u32; 2],
    ) -> bool {
        let (access, earlier) =
            (Access::from_bits(immediates[0]), self.accesses[entry(address, immediates[1])]);
        let node = *c.e.node(earlier);
        // Under the same guard it has had no effect just where the load has none.
        let is_same_place = node.arguments[0] == address
            && node.immediates == immediates
            && [guard, NONE].contains(&node.arguments[1]);
        let is_current =
            access.read_only || earlier >= self.changed_at[usize::from(access.alias_class)];
        if !(earlier != NONE && is_same_place && is_current && c.e.is_available(earlier)) {
            return false;
        }
        let is_store = node.opcode() == Opcode::Store;
        // A narrow store cuts its value short.
        if is_store && access.width != Width::Full {
            return false;
        }
        let old = c.old;
        let (mut list, mut second) = (node.arguments[2], NONE);
        for (position, result) in (1..).zip(old.results(load)) {
            let mut known = earlier.offset(if node.ty() == Type::None { position } else { 0 });
            if is_store {
                known = core::mem::replace(&mut second, NONE);
                if known == NONE {
                    [known, second, list] = c.e.node(list).arguments;
                }
            }
            let is_result = is_store
                || known == earlier && position == 1
                || known < c.e.next_value() && c.e.node(known).opcode() == Opcode::Part;
            if !is_result || c.e.ty(known) != old[result].ty() {
                return false;
            }
            if guard != NONE && (is_store || node.arguments[1] == NONE) {
                let zero = c.e.like(known, 0);
                known = c.e.select(guard, known, zero);
            }
            c.set(result, known);
        }
        true
    }
}

fn overwrites(e: &Emitter<'_>, store: &Node, earlier: &Node) -> bool {
    // Lists of the same length have their gaps in the same places.
    let shape = |store: &Node| {
        let links =
            core::iter::successors(Some(store.arguments[2]), |it| Some(e.node(*it).arguments[2]));
        links
            .take_while(|it| *it != NONE)
            .map(|it| e.node(it).arguments)
            .map(|[a, b, _]| [e.ty(a), e.ty(b)])
    };
    earlier.opcode() == Opcode::Store
        && (store.arguments[0], store.immediates) == (earlier.arguments[0], earlier.immediates)
        && [NONE, earlier.arguments[1]].contains(&store.arguments[1])
        && shape(store).eq(shape(earlier))
}
