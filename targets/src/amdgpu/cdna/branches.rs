//! Makes every branch reach its label.
//!
//! A branch reaches 128 KiB either way. If any does not, each that might not becomes a jump through
//! a pair of scalar registers. That is decided once, as if every branch grew, so no decision undoes
//! another.

use super::encode;
use crate::amdgpu::machine::{Code, Encoding, Inst, Kind, Label, Op, Operand, Resources};
use scopegen_core::Error;

const REACH: usize = 128 << 10;
/// The instructions that a long branch adds, and its bytes.
const LONG_ADDS: usize = 5;
pub(super) const LONG_BYTES: usize = 24;
const _: () = assert!(Code::MOST * LONG_BYTES <= i32::MAX as usize);

/// Afterwards the immediate of whatever names a label is the bytes from its own start to the label.
pub(crate) fn resolve_branches(
    code: &mut Code<'_>,
    resources: &mut Resources,
) -> Result<(), Error> {
    if !set_distances(code)? {
        lengthen(code, resources)?;
        set_distances(code)?;
    }
    Ok(())
}

/// Returns whether every label is within the reach of a branch.
fn set_distances(code: &mut Code<'_>) -> Result<bool, Error> {
    let offsets = code.take_table(code.labels as usize, 0)?;
    let insts = code.insts_mut();
    // What names a label keeps its own offset for now. Until the first, no offset matters.
    let first = insts.iter().position(|it| named_label(it).is_some()).unwrap_or(insts.len());
    let (mut offset, mut end) = (0, first);
    for (position, inst) in insts.iter_mut().enumerate().skip(first) {
        if let Some(label) = inst.marks() {
            offsets[label.index()] = offset;
            continue;
        } else if inst.row().encoding <= Encoding::Sop2 && named_label(inst).is_some() {
            (inst.immediate, end) = (offset, position + 1);
        }
        offset += encode::size(inst) as i32;
    }
    let mut all_reach = true;
    for inst in insts[first..end].iter_mut().filter(|it| it.op != Op::LABEL) {
        if let Some(label) = named_label(inst) {
            inst.immediate = offsets[label.index()] - inst.immediate;
            all_reach &= !is_too_far(inst.immediate);
        }
    }
    Ok(all_reach)
}

/// A long branch names its label in any place.
#[inline]
pub(super) fn named_label(inst: &Inst) -> Option<Label> {
    inst.uses.iter().find(|source| source.kind == Kind::LABEL).map(|it| Label(it.value))
}

pub(super) fn is_too_far(distance: i32) -> bool {
    distance.unsigned_abs() as usize + LONG_BYTES >= REACH
}

#[cold]
fn lengthen(code: &mut Code<'_>, resources: &mut Resources) -> Result<(), Error> {
    let size = |inst: &Inst| if inst.target().is_some() { LONG_BYTES } else { encode::size(inst) };
    let offsets = code.take_table(code.labels as usize, 0)?;
    code.insts().iter().fold(0, |offset, inst| {
        inst.marks().inspect(|label| offsets[label.index()] = offset);
        offset + size(inst) as i32
    });
    let is_far = |inst: &Inst, offset: i32| {
        is_too_far(inst.target().map_or(0, |target| offsets[target.index()] - offset))
    };
    let mut offset = 0;
    let mut count = 0;
    for inst in code.insts() {
        count += usize::from(is_far(inst, offset));
        offset += size(inst) as i32;
    }
    let address = reserve_address(resources);

    // Moves the code up, and rewrites it downwards.
    let (len, shift) = (code.len, count * LONG_ADDS);
    code.insert(shift, core::iter::repeat_n((0, Inst::new(Op::NOTHING, [], [])), shift))?;
    (code.len, offset) = (0, 0);
    for position in shift..shift + len {
        let inst = code.buffer[position];
        let mut push = |inst| {
            code.buffer[code.len] = inst;
            code.len += 1;
        };
        match inst.target().filter(|_| is_far(&inst, offset)) {
            None => push(inst),
            Some(target) => {
                let is_backward = offsets[target.index()] <= offset;
                long(inst, is_backward, address, Label(code.labels)).for_each(push);
                code.labels += 1;
            }
        }
        offset += size(&inst) as i32;
    }
    Ok(())
}

/// The pair of scalar registers that long branches jump through.
pub(super) fn reserve_address(resources: &mut Resources) -> Operand {
    let address = Operand::sgpr(resources.sgprs.next_multiple_of(2), 2);
    resources.sgprs = address.value + 2;
    address
}

/// The long form of `branch`, which ends at the new label `past` if it has a condition.
pub(super) fn long(
    branch: Inst,
    is_backward: bool,
    address: Operand,
    past: Label,
) -> impl Iterator<Item = Inst> {
    let skip = opposite(branch.op).map(|op| Inst::branch(op, past));
    let jump = jump(Label(branch.uses[0].value), is_backward, address);
    skip.into_iter().chain(jump).chain(skip.map(|_| Inst::label(past)))
}

/// `s_getpc_b64` gives the address of the addition, whose label stands for the distance from there.
fn jump(target: Label, is_backward: bool, address: Operand) -> [Inst; 4] {
    let (low, high) = (address.part(0, 1), address.part(1, 1));
    let sign = Operand::constant(if is_backward { u32::MAX } else { 0 });
    [
        Inst::new(Op::S_GETPC_B64, [address], []),
        Inst::new(Op::S_ADD_U32, [low], [low, Operand::label(target)]),
        Inst::new(Op::S_ADDC_U32, [high], [high, sign]),
        Inst::new(Op::S_SETPC_B64, [], [address, Operand::NONE, Operand::label(target)]),
    ]
}

/// The branch that is taken when this one is not.
fn opposite(branch: Op) -> Option<Op> {
    const PAIRS: [[Op; 2]; 2] =
        [[Op::S_CBRANCH_SCC0, Op::S_CBRANCH_SCC1], [Op::S_CBRANCH_EXECZ, Op::S_CBRANCH_EXECNZ]];
    let [a, b] = PAIRS.into_iter().find(|pair| pair.contains(&branch))?;
    Some(if branch == a { b } else { a })
}
