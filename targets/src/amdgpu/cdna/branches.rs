//! Makes every branch reach its label.
//!
//! A branch reaches 128 KiB either way. If any does not, each that might not becomes a jump through
//! a pair of scalar registers. That is decided once, as if the code in between was all branches that
//! grow, so no decision undoes another.

use super::encode;
use crate::amdgpu::machine::{Code, Encoding, Inst, Kind, Label, Op, Operand, Resources};
use scopegen_core::Error;

const REACH: usize = 128 << 10;
/// Of a long branch.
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

/// Makes long branches, from the last instruction to the first. The distances have been set.
#[cold]
fn lengthen(code: &mut Code<'_>, resources: &mut Resources) -> Result<(), Error> {
    const MOST_GROWTH: i32 = LONG_BYTES as i32 / 4;
    let is_far =
        |it: &Inst| it.target().is_some() && is_too_far(it.immediate.saturating_mul(MOST_GROWTH));
    let address = reserve_address(resources);
    let long = |branch: Inst, past| long(branch, branch.immediate <= 0, address, Label(past));
    let added =
        code.insts().iter().filter(|it| is_far(it)).map(|it| long(*it, 0).count() - 1).sum();
    let (mut unmoved, mut end) = (code.len, code.grow(added)?);
    while end > unmoved {
        let position = code.buffer[..unmoved].iter().rposition(is_far).unwrap_or(0);
        let branch = code.buffer[position];
        end -= unmoved - position - 1;
        code.buffer.copy_within(position + 1..unmoved, end);
        for inst in long(branch, code.labels).rev() {
            end -= 1;
            code.buffer[end] = inst;
        }
        (unmoved, code.labels) = (position, code.labels + 1);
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
) -> impl DoubleEndedIterator<Item = Inst> {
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
