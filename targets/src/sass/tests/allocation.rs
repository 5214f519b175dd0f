//! The machine layer's checker proves what is allocated for real kernels, however few the registers.

use super::kernels::{BODIES, crowded};
use super::{Selected, hopper, selected};
use crate::compile::Effort;
use crate::machine::allocate::{Refuse, allocate, allocate_folded};
use crate::machine::schedule::schedule;
use crate::machine::tests::checker::{At, Lanes, Step, Word, check};
use crate::machine::{Operand, PerClass};
use crate::sass::Code;
use crate::sass::description::{Nvidia, copy_predicate};
use crate::sass::frame::Frame;
use crate::sass::generation::Occupancy;
use crate::sass::isa::*;
use bytemuck::Zeroable;
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

const AMPLE: PerClass = [6, 60, 238, 0];
const TIGHT: PerClass = [6, 60, 48, 0];

fn words(operands: &[Operand]) -> Vec<Word> {
    operands.iter().flat_map(|it| Word::of(*it, false)).collect()
}

/// The general registers below `kept` are the frame's, so only spill code names them.
fn steps(inst: &Inst, kept: u32) -> Vec<Step> {
    let is_kept = |it: Operand| it.is_in(GENERAL) && !it.is_virtual() && it.value < kept;
    let ([result, _], [a, b, _, predicate]) = (inst.defs, inst.uses);
    let (mut reads, writes) = (words(&inst.uses), words(&inst.defs));
    let home = |part: usize| At::Home(0, inst.immediate / 4 + part as u32);
    let from = |source: Operand| {
        let sources = words(&[source]);
        let at = |part: usize| sources.get(part).map_or(At::Constant(source.value), |it| it.at);
        Step::Move((0..writes.len()).map(|part| (writes[part], at(part))).collect())
    };
    let step = match inst.op {
        Op::LABEL => Step::Label(inst.label()),
        Op::UNDEFINED => Step::Forget(writes.iter().map(|it| it.at).collect()),
        Op::COPY => from(a),
        Op::MOV if predicate.is_none() => from(b),
        Op::CS2R => from(ZERO),
        Op::PLOP3 if *inst == copy_predicate(result, a) && a.is_register() && a.modifiers == 0 => {
            from(a)
        }
        Op::SEL if is_kept(result) => from(predicate),
        Op::ISETP if is_kept(a) => from(a),
        Op::LDL if is_kept(a) => {
            Step::Move((0..writes.len()).map(|it| (writes[it], home(it))).collect())
        }
        Op::STL if is_kept(a) => {
            let stored = words(&[b]).into_iter().enumerate();
            Step::Move(stored.map(|(part, it)| (Word { at: home(part), ..it }, it.at)).collect())
        }
        _ => {
            reads.extend(writes.iter().filter(|_| !inst.guard().is_none()));
            let shapes = inst.uses.map(|it| (it.is_constant().then_some(it.value), it.modifiers));
            let name = format!("{:?} {:?} {} {shapes:?}", inst.op, inst.choices, inst.immediate);
            Step::Compute { name, reads, writes: writes.clone(), lanes: Lanes::Stay }
        }
    };
    let falls_through = !inst.guard().is_none();
    let branch = (inst.op == Op::BRA).then(|| Step::Branch { target: inst.label(), falls_through });
    [step].into_iter().chain(branch).collect()
}

/// The code before and after allocation, and the registers that its frame keeps.
struct Allocation([Vec<Inst>; 2], u32);

impl Allocation {
    fn of(selected: &Selected, budget: PerClass, is_folded: bool) -> Self {
        let Selected { insts, registers, labels } = selected;
        let mut buffer = insts.clone();
        buffer.resize(40 * insts.len(), Inst::zeroed());
        let mut code = Code { buffer: &mut buffer, len: insts.len(), labels: *labels };
        schedule(chip(), &mut code, *registers, budget.into(), &mut vec![0; insts.len()]).unwrap();
        let (before, mut frame) = (code.insts().to_vec(), Frame::new(hopper(), budget, 0));
        let mut after = Vec::new();
        if is_folded {
            let folding =
                allocate_folded(chip(), &mut code, *registers, budget, &mut frame).unwrap();
            folding.unfold(chip(), &frame, code.insts(), |inst| after.push(inst)).unwrap();
        } else {
            allocate(chip(), &mut code, *registers, budget, Refuse::Nothing, &mut frame).unwrap();
            after.extend(code.insts());
        }
        Self([before, after], frame.registers([0; 4]))
    }

    fn prove(&self) -> Result<(), String> {
        let [before, after] = [0, 1].map(|side| {
            let kept = self.1 * side as u32;
            self.0[side].iter().flat_map(|inst| steps(inst, kept)).collect::<Vec<_>>()
        });
        check(&before, &after)
    }

    fn count(&self, op: Op) -> usize {
        self.0[1].iter().filter(|it| it.op == op).count()
    }
}

#[test]
fn selected_code_is_proved() {
    for body in BODIES {
        let selected = selected(&crowded("k", 22, body).kernel(), Effort::Full);
        for (budget, is_folded) in [(AMPLE, false), (TIGHT, false), (TIGHT, true)] {
            let allocation = Allocation::of(&selected, budget, is_folded);
            assert!(budget == AMPLE || allocation.count(Op::STL) > 8, "{body}");
            allocation.prove().unwrap_or_else(|fault| panic!("{body}: {fault}"));
        }
    }
}

#[test]
fn the_checker_objects_to_a_lost_transfer() {
    let selected = selected(&crowded("k", 22, BODIES[1]).kernel(), Effort::Full);
    for op in [Op::LDL, Op::STL] {
        let mut allocation = Allocation::of(&selected, TIGHT, false);
        let position = allocation.0[1].iter().position(|it| it.op == op).unwrap();
        allocation.0[1].remove(position);
        assert!(allocation.prove().is_err());
    }
}

fn chip() -> Nvidia {
    Nvidia(Occupancy::new("sm_90".parse().unwrap(), [128, 1, 1], 0))
}
