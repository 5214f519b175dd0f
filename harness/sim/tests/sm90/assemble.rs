//! Encodes the few instructions that the tests need. Each starts with the longest stall.

pub(crate) const RZ: u32 = 255;
pub(crate) const PT: u32 = 7;
/// Added to a predicate's number.
pub(crate) const NOT: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst(pub(crate) u128);

impl Inst {
    pub(crate) fn new(opcode: u32, fields: &[(u32, u32, u32)]) -> Self {
        let plain = Self(opcode.into()).when(PT).with(110, 6, 63).stall(15);
        fields.iter().fold(plain, |inst, &(first, width, value)| inst.with(first, width, value))
    }

    pub(crate) fn with(self, first: u32, width: u32, value: u32) -> Self {
        let mask = ((1 << width) - 1) << first;
        Self(self.0 & !mask | (value as i32 as u128) << first & mask)
    }

    pub(crate) fn when(self, predicate: u32) -> Self {
        self.with(12, 4, predicate)
    }

    /// It yields only where it must.
    pub(crate) fn stall(self, cycles: u32) -> Self {
        self.with(105, 4, cycles).with(109, 1, (1..12).contains(&cycles).into())
    }

    pub(crate) fn until_written(self, board: u32) -> Self {
        self.with(110, 3, board)
    }

    pub(crate) fn until_read(self, board: u32) -> Self {
        self.with(113, 3, board)
    }

    pub(crate) fn after(self, board: u32) -> Self {
        self.with(116 + board, 1, 1)
    }

    pub(crate) fn reusing_a(self) -> Self {
        self.with(122, 1, 1)
    }
}

pub(crate) fn set(result: u32, value: u32) -> Inst {
    Inst::new(0x802, &[(16, 8, result), (32, 32, value), (72, 4, 15)])
}

pub(crate) fn add(result: u32, a: u32, value: u32) -> Inst {
    Inst::new(0x810, &[(16, 8, result), (24, 8, a), (32, 32, value), (64, 8, RZ), (77, 14, 0x3fff)])
}

pub(crate) fn and(result: u32, a: u32, value: u32) -> Inst {
    let rest = [(64, 8, RZ), (72, 8, 0xc0), (81, 3, PT), (87, 4, NOT + PT)];
    Inst::new(0x812, &[&[(16, 8, result), (24, 8, a), (32, 32, value)], &rest[..]].concat())
}

pub(crate) fn multiply(result: u32, a: u32, value: u32) -> Inst {
    let rest = [(64, 8, RZ), (81, 3, PT), (87, 4, NOT + PT)];
    Inst::new(0x824, &[&[(16, 8, result), (24, 8, a), (32, 32, value)], &rest[..]].concat())
}

/// The pair at `result` becomes four times `a` more than the pair at `base`.
pub(crate) fn index(result: u32, a: u32, base: u32) -> Inst {
    multiply(result, a, 4).with(0, 12, 0x825).with(64, 8, base)
}

pub(crate) fn is_below(result: u32, a: u32, value: u32) -> Inst {
    let rest = [(68, 4, PT), (76, 3, 1), (84, 3, PT), (87, 4, PT)];
    Inst::new(0x80c, &[&[(81, 3, result), (24, 8, a), (32, 32, value)], &rest[..]].concat())
}

pub(crate) fn reciprocal(result: u32, source: u32) -> Inst {
    Inst::new(0x308, &[(16, 8, result), (32, 8, source), (74, 4, 4)])
}

pub(crate) fn thread(result: u32) -> Inst {
    Inst::new(0x919, &[(16, 8, result), (72, 8, 0x21)])
}

pub(crate) fn constant_pair(result: u32, offset: u32) -> Inst {
    Inst::new(0xb82, &[(16, 8, result), (24, 8, RZ), (38, 16, offset), (73, 3, 5)])
}

pub(crate) fn uniform_pair(result: u32, offset: u32) -> Inst {
    Inst::new(0xab9, &[(16, 6, result), (38, 16, offset), (73, 3, 5)])
}

pub(crate) fn uniform_add(result: u32, a: u32, value: u32) -> Inst {
    add(result, a, value).with(0, 12, 0x890).with(64, 8, 63).with(91, 1, 1)
}

pub(crate) fn from_uniform(result: u32, source: u32) -> Inst {
    set(result, source).with(0, 12, 0xc02).with(91, 1, 1)
}

/// A word at a 64-bit address, with the descriptor in UR4.
const GLOBAL: [(u32, u32, u32); 5] = [(72, 1, 1), (73, 3, 4), (76, 1, 1), (84, 3, 1), (90, 2, 3)];

pub(crate) fn load(result: u32, address: u32) -> Inst {
    Inst::new(0x981, &GLOBAL)
        .with(16, 8, result)
        .with(24, 8, address)
        .with(32, 6, 4)
        .with(81, 3, PT)
}

pub(crate) fn store(address: u32, data: u32) -> Inst {
    Inst::new(0x986, &GLOBAL).with(24, 8, address).with(32, 8, data).with(64, 6, 4)
}

pub(crate) fn load_shared(result: u32, offset: u32) -> Inst {
    Inst::new(0x984, &[(16, 8, result), (24, 8, RZ), (40, 24, offset), (73, 3, 4)])
}

pub(crate) fn store_shared(offset: u32, data: u32) -> Inst {
    Inst::new(0x388, &[(24, 8, RZ), (32, 8, data), (40, 24, offset), (73, 3, 4)])
}

pub(crate) fn add_shared(result: u32, offset: u32, data: u32) -> Inst {
    Inst::new(0x38c, &[(16, 8, result), (24, 8, RZ), (32, 8, data), (40, 24, offset)])
}

/// The value to expect is in `expected`, and its replacement in the next register.
pub(crate) fn swap_shared(result: u32, offset: u32, expected: u32) -> Inst {
    add_shared(result, offset, expected).with(0, 12, 0x38d).with(64, 8, expected + 1)
}

pub(crate) fn ballot(result: u32) -> Inst {
    Inst::new(0x806, &[(16, 8, result), (72, 2, 1), (81, 3, PT), (87, 4, PT)])
}

pub(crate) fn shuffle_from(result: u32, source: u32, lane: u32) -> Inst {
    Inst::new(0xf89, &[(16, 8, result), (24, 8, source), (40, 13, 31), (53, 5, lane), (81, 3, PT)])
}

fn flow(opcode: u32) -> Inst {
    Inst::new(opcode, &[(87, 4, PT)])
}

/// To the instruction this many after the next.
pub(crate) fn branch(distance: i32) -> Inst {
    flow(0x947).with(16, 8, (4 * distance) as u32).with(34, 48, (distance >> 6) as u32)
}

pub(crate) fn call(distance: i32) -> Inst {
    branch(distance).with(0, 12, 0x944).with(86, 1, 1)
}

/// The instruction at `at`, which returns to the offset in a pair.
pub(crate) fn go_back(at: i32, offset: u32) -> Inst {
    call(-1 - at).with(0, 12, 0x950).with(24, 8, offset)
}

pub(crate) fn enter(barrier: u32) -> Inst {
    flow(0x945).with(16, 4, barrier)
}

pub(crate) fn leave(barrier: u32) -> Inst {
    flow(0x942).with(16, 4, barrier)
}

pub(crate) fn converge(barrier: u32) -> Inst {
    flow(0x941).with(16, 4, barrier)
}

pub(crate) fn meet_all() -> Inst {
    flow(0x948)
}

pub(crate) fn give_way() -> Inst {
    flow(0x946)
}

pub(crate) fn exit() -> Inst {
    flow(0x94d)
}

pub(crate) fn barrier() -> Inst {
    Inst::new(0xb1d, &[(80, 1, 1)])
}

pub(crate) fn wait_at(number: u32, threads: u32) -> Inst {
    barrier().with(42, 12, threads).with(54, 4, number)
}

pub(crate) fn arrive_at(number: u32, threads: u32) -> Inst {
    wait_at(number, threads).with(77, 4, 1)
}

pub(crate) fn nothing() -> Inst {
    Inst::new(0x918, &[])
}
