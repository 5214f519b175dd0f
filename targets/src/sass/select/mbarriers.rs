//! Barriers in shared memory that count arrivals and bytes.

use super::Selector;
use super::memory::Address;
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ir::Extension;
use scopegen_core::ssa::{Function, Node, Opcode, Value};

/// An mbarrier counts its arrivals up to this.
const COUNTS_TO: u32 = 1 << 20;
/// A wait faults when the [clock](Op::CS2R_CLOCK) has ticked this often, which takes over 12 seconds.
const PATIENCE: u32 = 4;

/// A number whose lowest bit is `parity`. A wait looks at no other.
pub(super) fn phase(function: &Function<'_>, parity: Value) -> Value {
    let [number, mask, _] = function[parity].arguments;
    if function[parity].is(Opcode::And) && function[mask].constant() == Some(1) {
        number
    } else {
        parity
    }
}

impl Selector<'_, '_> {
    pub(super) fn initialise_mbarrier(&mut self, node: &Node) {
        let [address, arrivals] = [0, 1].map(|it| self.plain(node.arguments[it]));
        // The count at which each phase starts, and the present one.
        let state = [1, 11].map(|place| match known(arrivals) {
            Some(arrivals) => literal(COUNTS_TO.wrapping_sub(arrivals) << place),
            None => {
                let step = literal((1_u32 << place).wrapping_neg());
                self.multiply_add(arrivals, step, literal(COUNTS_TO << place))
            }
        });
        let sources = [STAGE.part(2, 1), STAGE.part(0, 2), NONE];
        self.for_each_lane(node, |this, chosen| {
            this.stage(STAGE, &[state[0], state[1], address], chosen);
            this.push_and_await(Inst::bare(Op::FENCE_ASYNC));
            this.push_and_await(Inst::new(Op::SYNCS_EXCH, NONE, sources));
        });
        if self.function.extensions.contains(Extension::TensorCopies) {
            self.async_fence(false);
        }
    }

    pub(super) fn arrive(&mut self, node: &Node) {
        let [_, bytes, block] = node.arguments;
        let (mut address, mut home) = (self.plain(node.arguments[0]), IN_OWN_BLOCK);
        if block != Value::NONE && self.is_clustered {
            // The highest byte of a shared address is the block's rank.
            let sources = [self.plain(block), literal(0x654), address];
            (address, home) = (self.compute(Inst::new(Op::PRMT, NONE, sources), 1), IN_ANY_BLOCK);
        }
        let (bytes, expectation) = match bytes {
            Value::NONE => (ZERO, NO_BYTES),
            _ => (self.plain(bytes), SOME_BYTES),
        };
        let (address, bytes) = (self.address(address, 1, 0), self.general(bytes));
        self.push(
            address
                .access(Op::SYNCS_ARRIVE, NONE, bytes)
                .choosing([home, expectation])
                .with_predicate(self.guard),
        );
    }

    /// Each lane goes on when its own wait is over. The clock is read only once a first look has failed.
    pub(super) fn await_phase(&mut self, node: &Node) {
        let (address, parity) =
            (self.address_of(node), self.plain(phase(self.function, node.arguments[1])));
        let parity = match known(parity) {
            Some(parity) => literal(parity << 31),
            None => self.shift_left(parity, literal(31)),
        };
        let (parity, [again, over]) = (self.general(parity), [0; 2].map(|_| self.new_label()));
        let leave_if_over = |this: &mut Self, address: Address| {
            let is_over = this.fresh(PREDICATE, 1);
            this.push(address.access(Op::SYNCS_TRY, is_over, parity));
            this.push(Inst::labelled(Op::BRA, over).with_predicate(is_over));
        };
        leave_if_over(self, address);
        let start = self.read_clock();
        self.push(Inst::labelled(Op::LABEL, again));
        self.push(Inst::bare(Op::YIELD));
        leave_if_over(self, address);
        let now = self.read_clock();
        let waited = self.add(now, negated(start));
        let is_patient =
            self.compare(Op::ISETP, waited, literal(PATIENCE), [LESS, UNSIGNED, BOTH], TRUE);
        self.push(Inst::labelled(Op::BRA, again).with_predicate(is_patient));
        self.fault_if(NONE);
        self.push(Inst::labelled(Op::LABEL, over));
        self.gathered = None;
    }

    fn read_clock(&mut self) -> Operand {
        self.compute(Inst::bare(Op::CS2R_CLOCK), 1)
    }
}
