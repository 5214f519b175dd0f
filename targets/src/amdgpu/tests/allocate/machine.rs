//! Runs code, with virtual or physical registers, on a wave whose operations mean nothing.
//!
//! A result is a hash of the operation and its sources, so two programs give the same values only if
//! the same values reach every operand. Only moves, masks, branches and memory have their meaning.
//! It shares nothing with the passes that it judges.

use crate::amdgpu::cdna::is_encodable;
use crate::amdgpu::machine::{
    Encoding, Flags, Inst, Kind, Op, Operand, Resources, Row, Traits, Type,
};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::vec::Vec;

const LANES: usize = 64;
type Lanes = [u32; LANES];

/// What an instruction read, named by its immediate, and which time it ran.
pub(crate) type Trace = HashMap<(i32, u32), u64>;

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

const fn mix(state: u64, value: u64) -> u64 {
    (state.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

#[derive(Default)]
struct Wave {
    /// By whether it is virtual, its number and its part. What was never written holds junk.
    scalars: HashMap<(bool, u32, u8), u32>,
    vectors: HashMap<(bool, u32, u8), Lanes>,
    spills: HashMap<u32, Lanes>,
    /// A hash of the stores to each space, and of the accesses since the last ordered one.
    spaces: [u64; 3],
    epoch: u64,
    accesses: u64,
    junk: u32,
    runs: HashMap<i32, u32>,
    trace: Trace,
}

/// Runs `insts` on inputs made from `seed`. Given `resources`, it checks that they are allocated.
pub(crate) fn run(insts: &[Inst], seed: u32, resources: Option<(Resources, u32)>) -> Trace {
    let mut wave = Wave { junk: u32::from(resources.is_some()), ..Wave::default() };
    wave.set_pair(Operand::EXEC, u64::MAX);
    (0..3)
        .for_each(|input| wave.set_scalar(Operand::sgpr(input, 1), 0, hash((seed, input)) as u32));
    wave.vectors.insert((false, 0, 0), core::array::from_fn(|lane| hash((seed, lane)) as u32));
    let labels: HashMap<_, _> = (0..insts.len())
        .filter(|it| insts[*it].op == Op::LABEL)
        .map(|it| (insts[it].uses[0].value, it))
        .collect();
    if let Some((resources, private_bytes)) = resources {
        insts.iter().for_each(|inst| check_allocated(inst, resources, private_bytes));
    }
    let (mut next, mut steps) = (0, 0);
    while let Some(inst) = insts.get(next) {
        let jumps = match inst.op {
            Op::S_BRANCH => true,
            Op::S_CBRANCH_SCC0 => wave.scalar(Operand::SCC, 0) == 0,
            Op::S_CBRANCH_SCC1 => wave.scalar(Operand::SCC, 0) != 0,
            Op::S_CBRANCH_EXECZ => wave.pair(Operand::EXEC) == 0,
            Op::S_CBRANCH_EXECNZ => wave.pair(Operand::EXEC) != 0,
            _ => {
                wave.step(inst);
                false
            }
        };
        next = if jumps { labels[&inst.uses[0].value] } else { next + 1 };
        steps += 1;
        assert!(steps < 10_000_000, "it does not end");
    }
    wave.trace
}

fn check_allocated(inst: &Inst, resources: Resources, private_bytes: u32) {
    let row = inst.row();
    assert!(!matches!(inst.op, Op::COPY | Op::UNDEFINED), "{inst:?}");
    for operand in inst.defs.iter().chain(&inst.uses).filter(|it| it.is_register()) {
        let (alignment, end) = match (operand.kind, operand.width) {
            (Kind::SGPR, _) if operand.value >= Operand::VCC.value => continue,
            (Kind::SGPR, width) => {
                ([1, 1, 2].get(usize::from(width)).unwrap_or(&4), resources.sgprs)
            }
            (Kind::VGPR, width) => (if width == 1 { &1 } else { &2 }, resources.vgprs),
            _ => panic!("virtual: {inst:?}"),
        };
        assert!(operand.value % alignment == 0, "misaligned: {inst:?}");
        assert!(operand.value + u32::from(operand.width) <= end, "undeclared: {inst:?}");
    }
    let [result, _] = inst.defs;
    assert!(!row.has(Traits::TIED) || result == inst.uses[2], "not tied: {inst:?}");
    let clobbers = inst.uses.iter().any(|source| source.overlaps(result));
    assert!(!row.has(Traits::EARLY_CLOBBER) || !clobbers, "clobbered: {inst:?}");
    let is_alu = row.is_valu() || (Encoding::Sop1..=Encoding::Sopc).contains(&row.encoding);
    assert!(!is_alu || is_encodable(inst), "no encoding: {inst:?}");
    if row.encoding == Encoding::Scratch && inst.uses[0].is_none() && inst.uses[2].is_none() {
        let end = inst.immediate as u32 + 4 * u32::from(result.width + inst.uses[1].width);
        assert!(inst.immediate < 4096 && inst.immediate as u32 >= private_bytes, "{inst:?}");
        assert!(end <= resources.scratch_bytes, "past the end: {inst:?}");
    }
}

fn key(operand: Operand, part: u8) -> (bool, u32, u8) {
    let part = operand.part(part, 1);
    (part.is_virtual(), part.value, part.first)
}

impl Wave {
    fn scalar(&self, operand: Operand, part: u8) -> u32 {
        match operand.kind {
            Kind::NONE => 0,
            _ if operand.is_constant() => (operand.constant_bits(4) >> (32 * (part % 2))) as u32,
            _ => self.scalars.get(&key(operand, part)).copied().unwrap_or(self.junk),
        }
    }

    fn set_scalar(&mut self, operand: Operand, part: u8, value: u32) {
        assert!(operand.is_sgpr());
        self.scalars.insert(key(operand, part), value);
    }

    fn pair(&self, operand: Operand) -> u64 {
        u64::from(self.scalar(operand, 0)) | u64::from(self.scalar(operand, 1)) << 32
    }

    fn set_pair(&mut self, operand: Operand, value: u64) {
        (0..2).for_each(|part| self.set_scalar(operand, part, (value >> (32 * part)) as u32));
    }

    fn lanes(&self, operand: Operand, part: u8) -> Lanes {
        if !operand.is_vgpr() {
            return [self.scalar(operand, part); LANES];
        }
        self.vectors.get(&key(operand, part)).copied().unwrap_or([self.junk; LANES])
    }

    fn set_lanes(&mut self, operand: Operand, part: u8, mask: u64, values: Lanes) {
        assert!(operand.is_vgpr());
        let merged = blend(mask, values, self.lanes(operand, part));
        self.vectors.insert(key(operand, part), merged);
    }

    fn step(&mut self, inst: &Inst) {
        let ([result, _], [a, b, c]) = (inst.defs, inst.uses);
        let (row, exec) = (inst.row(), self.pair(Operand::EXEC));
        match inst.op {
            Op::UNDEFINED | Op::LABEL | Op::SCHEDULE_BARRIER | Op::SCHEDULE_GROUP_BARRIER => {}
            Op::COPY
            | Op::S_MOV_B32
            | Op::S_MOV_B64
            | Op::V_MOV_B32
            | Op::V_MOV_B64
            | Op::V_READFIRSTLANE_B32 => {
                assert!(inst.op == Op::COPY || result.width == row.defs[0].width());
                let values: Vec<_> = (0..result.width).map(|part| self.lanes(a, part)).collect();
                for (part, values) in (0..).zip(values) {
                    match result.is_vgpr() {
                        true => self.set_lanes(result, part, exec, values),
                        false => self.set_scalar(
                            result,
                            part,
                            values[exec.trailing_zeros() as usize % LANES],
                        ),
                    }
                }
            }
            Op::V_READLANE_B32 => {
                self.set_scalar(result, 0, self.lanes(a, 0)[self.scalar(b, 0) as usize]);
            }
            Op::V_WRITELANE_B32 => {
                self.set_lanes(result, 0, exec, self.lanes(c, 0));
                self.set_lanes(result, 0, 1 << self.scalar(b, 0), self.lanes(a, 0));
            }
            Op::S_AND_SAVEEXEC_B64 => {
                self.set_pair(Operand::EXEC, exec & self.pair(a));
                self.set_pair(result, exec);
                self.set_scalar(Operand::SCC, 0, (self.pair(Operand::EXEC) != 0).into());
            }
            Op::S_AND_B64 => self.set_pair(result, self.pair(a) & self.pair(b)),
            Op::S_ANDN2_B64 => self.set_pair(result, self.pair(a) & !self.pair(b)),
            Op::S_SUB_U32 => {
                let (difference, borrow) = self.scalar(a, 0).overflowing_sub(self.scalar(b, 0));
                self.set_scalar(result, 0, difference);
                self.set_scalar(Operand::SCC, 0, borrow.into());
            }
            _ if row.encoding == Encoding::Scratch && a.is_none() => self.spill(inst, exec),
            _ => self.compute(inst, row, exec),
        }
    }

    fn spill(&mut self, inst: &Inst, exec: u64) {
        let address = self.scalar(inst.uses[2], 0) + inst.immediate as u32;
        for part in 0..inst.defs[0].width + inst.uses[1].width {
            let address = address + 4 * u32::from(part);
            let held = self.spills.get(&address).copied().unwrap_or([self.junk; LANES]);
            if inst.defs[0].is_none() {
                self.spills.insert(address, blend(exec, self.lanes(inst.uses[1], part), held));
            } else {
                self.set_lanes(inst.defs[0], part, exec, held);
            }
        }
    }

    /// What an access sees of memory, and what it does to it.
    fn access(&mut self, inst: &Inst, row: &Row) -> u64 {
        let space = [Encoding::Ds, Encoding::Scratch].iter().position(|it| *it == row.encoding);
        let (space, name) = (&mut self.spaces[space.unwrap_or(2)], hash(inst.immediate));
        if inst.flags.contains(Flags::ORDERED)
            || matches!(row.encoding, Encoding::Sopp | Encoding::Cache)
        {
            self.epoch = mix(mix(self.epoch, self.accesses), name);
        } else if row.encoding != Encoding::Smem && row.encoding < Encoding::Ds {
            return 0;
        }
        self.accesses = self.accesses.wrapping_add(name);
        if row.has(Traits::STORES) {
            *space = mix(*space, name);
        }
        mix(self.epoch, if inst.flags.contains(Flags::INVARIANT) { 0 } else { *space })
    }

    fn compute(&mut self, inst: &Inst, row: &Row, exec: u64) {
        let is_vector = row.encoding >= Encoding::Vop1;
        let exec = if is_vector && row.encoding != Encoding::Mfma { exec } else { u64::MAX };
        let mut state = [mix(inst.immediate as u64, self.access(inst, row)); LANES];
        let condition = inst
            .reads()
            .filter(|it| *it == Operand::SCC || row.has(Traits::READS_VCC) && *it == Operand::VCC);
        for source in inst.uses.into_iter().chain(condition) {
            for part in 0..source.width.max(1) {
                let values = self.lanes(source, part);
                state = core::array::from_fn(|lane| mix(state[lane], values[lane].into()));
            }
        }
        let active = || (0..LANES).filter(|lane| exec >> lane & 1 != 0);
        let runs = self.runs.entry(inst.immediate).or_default();
        self.trace
            .insert((inst.immediate, *runs), active().fold(exec, |all, it| mix(all, state[it])));
        *runs += 1;

        for (result, kind) in inst.defs.into_iter().zip(row.defs).filter(|it| !it.0.is_none()) {
            if kind == Type::Mask {
                self.set_pair(result, active().map(|lane| (state[lane] >> 40 & 1) << lane).sum());
                continue;
            }
            for part in 0..result.width {
                let values = state.map(|state| mix(state, part.into()) as u32);
                match is_vector {
                    true => self.set_lanes(result, part, exec, values),
                    false => self.set_scalar(result, part, values[0]),
                }
            }
        }
        if row.has(Traits::SETS_SCC) {
            self.set_scalar(Operand::SCC, 0, (state[0] >> 40 & 1) as u32);
        }
    }
}

fn blend(mask: u64, on: Lanes, off: Lanes) -> Lanes {
    core::array::from_fn(|lane| if mask >> lane & 1 != 0 { on[lane] } else { off[lane] })
}
