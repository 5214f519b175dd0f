//! Waits for each load just before its result is touched, and for all of LDS before a barrier.
//!
//! A wait leaves every later access in flight. The walk follows the code in order, and each label
//! keeps the worst of what reaches it. When a backward branch makes that worse, the walk goes back
//! to the label. It may retrace only a few times the length of the code, so that time stays linear;
//! after that such a branch waits for everything instead.

mod counts;
mod in_flight;
mod loops;

pub(crate) use counts::Wait;

use crate::amdgpu::machine::{Code, Inst, Op};
use in_flight::{AtLabels, InFlight};
use loops::Loops;
use scopegen_core::Error;

/// How many times over the walk may retrace the code.
const RETRACING: usize = 8;

#[inline(never)]
pub(crate) fn insert_waits(code: &mut Code<'_>, vgprs: u32) -> Result<(), Error> {
    let waits = code.take_table(code.len, Wait::NOTHING)?;
    let mut loops = Loops::find(code)?;
    let mut at_labels = AtLabels::new(code, loops.labels, vgprs)?;
    plan(code.insts(), waits, InFlight::new(vgprs), &mut at_labels, &mut loops);

    let (insts, mut count) = (code.insts_mut(), 0);
    for (position, wait) in waits.iter_mut().enumerate().filter(|(_, it)| !it.is_nothing()) {
        match insts[..position].last_mut().filter(|it| it.op == Op::S_WAITCNT) {
            Some(explicit) => {
                *explicit = Inst::wait(wait.and(Wait::from_bits(explicit.immediate)));
                *wait = Wait::NOTHING;
            }
            None => count += 1,
        }
    }
    let needed = waits.iter().enumerate().filter(|(_, wait)| !wait.is_nothing());
    code.insert(count, needed.map(|(position, wait)| (position, Inst::wait(*wait))))
}

/// Finds the wait that goes before each instruction.
fn plan(
    insts: &[Inst],
    waits: &mut [Wait],
    mut now: InFlight,
    at_labels: &mut AtLabels<'_>,
    loops: &mut Loops<'_>,
) {
    let mut budget = insts.len().saturating_mul(RETRACING);
    let mut afford = |length| budget.checked_sub(length).map(|left| budget = left).is_some();
    let mut position = 0;
    while let Some(inst) = insts.get(position) {
        if let Some(label) = inst.marks() {
            let body = loops.extent(label);
            let drains = !body.is_empty()
                && now.awaits_vector_memory()
                && (!afford(body.len()) || loops.is_better_entered_drained(label, insts, &now));
            waits[position] = if drains { Wait::vm(0) } else { Wait::NOTHING };
            // Scalar loads are quick, and one in flight would make every trip wait for all of LDS.
            if !body.is_empty() && now.awaits_scalar_memory() {
                waits[position].lgkm = 0;
            }
            now.wait(waits[position]);
            at_labels.add(loops.ordinal(label), &now);
            at_labels.restore(loops.ordinal(label), &mut now);
            position += 1;
            continue;
        }
        if now.is_idle() && inst.row().is_alu() {
            let run = insts[position..].iter().take_while(|it| it.row().is_alu()).count();
            waits[position..][..run].fill(Wait::NOTHING);
            position += run;
            continue;
        }
        waits[position] = now.needed_by(inst);
        now.wait(waits[position]);
        now.issue(inst);
        if let Some(target) = inst.target() {
            let (start, target) = (loops.extent(target).start, loops.ordinal(target));
            if start > position {
                at_labels.add(target, &now);
            } else if !at_labels.covers(target, &now) {
                if afford(position - start) {
                    at_labels.add(target, &now);
                    at_labels.restore(target, &mut now);
                    position = start + 1;
                    continue;
                }
                waits[position] = Wait::ALL;
                now.wait(Wait::ALL);
            }
        }
        if !inst.falls_through() {
            now.wait(Wait::ALL);
        }
        position += 1;
    }
}
