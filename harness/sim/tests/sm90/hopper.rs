//! Encodes Hopper's own instructions, and declares what they need. Their slow ones set scoreboard 0.

use crate::assemble::*;
use crate::cubin::*;

pub(crate) const URZ: u32 = 63;
/// The uniform register that has the block's number in its cluster, as shared addresses do.
pub(crate) const OWN: u32 = 8;
/// The predicate that is true in a block's first thread, and the one that is in its first warp.
pub(crate) const FIRST_THREAD: u32 = 5;
pub(crate) const FIRST_WARP: u32 = 6;
pub(crate) const MBARRIER: u32 = SHARED + 1024;

pub(crate) const MOST_REGISTERS: u32 = 0x1b;
pub(crate) const MBARRIERS: u32 = 0x38;
pub(crate) const EXPLICIT_CLUSTER: u32 = 0x3e;

/// Each instruction of these parts waits for scoreboard 0.
pub(crate) fn kernel(parts: &[&[Inst]]) -> Kernel {
    exact_kernel(&Vec::from_iter(parts.concat().into_iter().map(|inst| inst.after(0))))
}

pub(crate) fn exact_kernel(body: &[Inst]) -> Kernel {
    let start = [
        Inst::new(0x9c3, &[(16, 6, OWN), (72, 8, 0x88)]).until_written(0),
        multiply(OWN, OWN, 1 << 24).with(0, 12, 0x8a4).with(64, 8, URZ).with(91, 1, 1).after(0),
        is_below(FIRST_THREAD, THREAD, 1),
        is_below(FIRST_WARP, THREAD, 32),
    ];
    Kernel {
        is_for_sm_90a: true,
        registers: 48,
        dynamic_shared_bytes: 2048,
        attributes: vec![(MOST_REGISTERS, 48), (MBARRIERS, 1), (EXPLICIT_CLUSTER, 0)],
        ..Kernel::of(&[&start, body, &[nothing().after(0)]].concat())
    }
}

impl Kernel {
    pub(crate) fn without(mut self, attribute: u32) -> Self {
        self.attributes.retain(|it| it.0 != attribute);
        self
    }

    pub(crate) fn each_seed(&self) -> impl Iterator<Item = Self> {
        (0..16).map(|seed| Self { seed, ..self.clone() })
    }
}

/// Only the lanes in which `predicate` is true run `body`. It must be the same in a whole warp.
pub(crate) fn only_if(predicate: u32, body: &[Inst]) -> Vec<Inst> {
    [&[branch(body.len() as i32).when(predicate ^ NOT)], body].concat()
}

/// Only the block with this number in its cluster runs `body`.
pub(crate) fn in_block(rank: u32, body: &[Inst]) -> Vec<Inst> {
    let test = [from_uniform(4, OWN), add(4, 4, (rank << 24).wrapping_neg()), is_below(4, 4, 1)];
    [&test[..], &only_if(4, body)].concat()
}

pub(crate) fn set_uniform(result: u32, value: u32) -> Inst {
    Inst::new(0x882, &[(16, 6, result), (32, 32, value)])
}

/// Of the state in UR20 and UR21.
pub(crate) fn exchange(address: u32) -> Inst {
    let fields =
        [(16, 6, URZ), (24, 6, OWN), (32, 6, 20), (40, 24, address), (72, 1, 1), (91, 1, 1)];
    Inst::new(0x5b2, &fields).until_written(0)
}

pub(crate) fn init(arrivals: u32) -> [Inst; 3] {
    let negated = (1 << 20) - arrivals;
    [set_uniform(20, negated << 1), set_uniform(21, negated << 11), exchange(MBARRIER)]
}

fn on_mbarrier(opcode: u32, operand: u32) -> Inst {
    Inst::new(
        opcode,
        &[(24, 8, RZ), (32, 8, operand), (40, 24, MBARRIER), (64, 6, OWN), (91, 1, 1)],
    )
}

pub(crate) fn arrive() -> Inst {
    on_mbarrier(0x9a7, RZ).with(16, 8, RZ).with(84, 1, 1).until_read(0)
}

/// The block's first thread arrives, and expects so many bytes.
pub(crate) fn expect(bytes: u32) -> [Inst; 2] {
    [set(5, bytes), arrive().with(84, 1, 0).with(32, 8, 5).when(FIRST_THREAD)]
}

pub(crate) fn arrive_in_block(rank: u32) -> [Inst; 2] {
    [set(5, rank << 24), arrive().with(24, 8, 5).with(64, 6, URZ).with(74, 1, 1)]
}

/// P0 becomes whether the phase of this parity is over.
pub(crate) fn test_phase(parity: u32) -> [Inst; 2] {
    let test = on_mbarrier(0x5a7, 5).with(70, 1, 1).with(72, 1, 1).until_written(0);
    [set(5, parity << 31), test]
}

pub(crate) fn await_phase(parity: u32) -> [Inst; 3] {
    let [set, test] = test_phase(parity);
    [set, test, branch(-2).when(NOT)]
}

pub(crate) fn reallocate(registers: u32, kind: u32) -> Inst {
    Inst::new(0x9c8, &[(32, 9, registers), (72, 3, kind), (91, 1, 1)]).until_written(0)
}

pub(crate) fn shrink(registers: u32) -> Inst {
    reallocate(registers, 5).with(81, 3, PT).stall(0)
}

pub(crate) fn cluster_barrier() -> [Inst; 2] {
    [0x9c7, 0xdc7].map(|opcode| Inst::new(opcode, &[(91, 1, 1)]))
}

pub(crate) fn proxy_fence() -> Inst {
    Inst::new(0x3c6, &[]).until_written(0)
}

/// For shared memory, or for global memory too.
pub(crate) fn async_fence(is_global: bool) -> [Inst; 2] {
    [Inst::new(0x992, &[(77, 1, is_global.into()), (79, 1, 1)]), proxy_fence()]
}

/// Each thread stores `value` in its own word from the start of shared memory.
pub(crate) fn fill_shared(value: u32) -> [Inst; 3] {
    let store = store_shared(SHARED, 7).with(24, 8, 6).until_read(0);
    [multiply(6, THREAD, 4), set(7, value), store]
}

/// Each thread's result becomes its own word from the start of shared memory.
pub(crate) fn read_shared() -> [Inst; 2] {
    let load = load_shared(RESULT, SHARED).with(24, 8, 6).with(32, 6, OWN).with(91, 1, 1);
    [multiply(6, THREAD, 4), load.until_written(0)]
}
