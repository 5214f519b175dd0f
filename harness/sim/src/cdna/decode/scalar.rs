//! The scalar ALU's and program flow's encodings.

use super::Decoder;
use crate::cdna::inst::{Action, EXEC, Inst, M0, Operand, SCC, VCC};
use crate::cdna::operations::scalar::{SAVE_EXEC, SOP1, SOP2, SOPC, SOPK};
use crate::cdna::operations::{Row, Type, find};
use crate::cdna::value::field;

const B32: Type = Type::Unsigned(32);
const B64: Type = Type::Unsigned(64);

impl Decoder<'_> {
    pub(super) fn sop1(&self) -> Option<Inst> {
        let code = field(self.first, 8, 8);
        let source = |of| self.scalar_source(0, of);
        let relative = |name, source_moves, of: Type| {
            Inst::new(name, Action::MoveRelative { source: source_moves })
                .with(&[self.scalar_result(of)], &[source(of), M0])
        };
        Some(match code {
            28 => Inst::new("s_getpc_b64", Action::Link).with(&[self.scalar_result(B64)], &[]),
            29 => Inst::new("s_setpc_b64", Action::Link).with(&[], &[source(B64)]),
            30 => Inst::new("s_swappc_b64", Action::Link)
                .with(&[self.scalar_result(B64)], &[source(B64)]),
            42 => relative("s_movrels_b32", true, B32),
            43 => relative("s_movrels_b64", true, B64),
            44 => relative("s_movreld_b32", false, B32),
            45 => relative("s_movreld_b64", false, B64),
            50 => Inst::new("s_set_gpr_idx_idx", Action::SetIndexing(None))
                .with(&[M0], &[source(B32)]),
            _ => match find(SAVE_EXEC, code) {
                Some(row) => Inst::new(row.name, Action::SaveExec(row))
                    .with(&[self.scalar_result(B64), SCC], &[source(B64), EXEC]),
                None => self.scalar_alu(find(SOP1, code)?, |_, of| source(of)),
            },
        })
    }

    pub(super) fn sop2(&self) -> Option<Inst> {
        let row = find(SOP2, field(self.first, 23, 7))?;
        Some(self.scalar_alu(row, |position, of| self.scalar_source(position, of)))
    }

    pub(super) fn sopc(&self) -> Option<Inst> {
        Some(match field(self.first, 16, 7) {
            17 => Inst::new("s_set_gpr_idx_on", Action::SetIndexing(Some(field(self.first, 8, 4))))
                .with(&[M0], &[self.scalar_source(0, B32)]),
            code => self.scalar_alu(find(SOPC, code)?, |at, of| self.scalar_source(at, of)),
        })
    }

    pub(super) fn sopk(&self) -> Option<Inst> {
        let constant = |of| match of {
            Type::Signed(_) => Operand::Constant(i64::from(self.first as i16) as u64),
            _ => Operand::Constant((self.first as u16).into()),
        };
        Some(match field(self.first, 23, 5) {
            code @ 2..14 => {
                let row = find(SOPC, code - 2)?;
                Inst::new(row.name.replace("cmp", "cmpk"), Action::Scalar(row)).with(
                    &[Operand::None, SCC],
                    &[self.scalar_result(B32), constant(row.sources[1])],
                )
            }
            code => self.scalar_alu(find(SOPK, code)?, |_, of| constant(of)),
        })
    }

    pub(super) fn sopp(&self) -> Option<Inst> {
        let target = self.address.wrapping_add_signed(4 + 4 * i64::from(self.first as i16));
        let branch =
            |name, on, when| Inst::new(name, Action::Branch { target, when }).with(&[], &[on]);
        Some(match field(self.first, 16, 7) {
            0 => Inst::new("s_nop", Action::Nothing),
            1 => Inst::new("s_endpgm", Action::End),
            2 => branch("s_branch", Operand::None, false),
            4 => branch("s_cbranch_scc0", SCC, false),
            5 => branch("s_cbranch_scc1", SCC, true),
            6 => branch("s_cbranch_vccz", VCC, false),
            7 => branch("s_cbranch_vccnz", VCC, true),
            8 => branch("s_cbranch_execz", EXEC, false),
            9 => branch("s_cbranch_execnz", EXEC, true),
            10 => Inst::new("s_barrier", Action::Barrier),
            12 => {
                let vmcnt = field(self.first, 0, 4) | field(self.first, 14, 2) << 4;
                Inst::new("s_waitcnt", Action::Wait { vmcnt, lgkmcnt: field(self.first, 8, 4) })
            }
            14 => Inst::new("s_sleep", Action::Nothing),
            15 => Inst::new("s_setprio", Action::Nothing),
            18 => Inst::new("s_trap", Action::Invalid("aborts the kernel".into())),
            28 => Inst::new("s_set_gpr_idx_off", Action::SetIndexing(Some(0))),
            _ => return None,
        })
    }

    fn scalar_alu(&self, row: &'static Row, encoded: impl Fn(usize, Type) -> Operand) -> Inst {
        let mut inst = Inst::new(row.name, Action::Scalar(row));
        let result = row.result.map_or(Operand::None, |of| self.scalar_result(of));
        inst.defs = [result, if row.has_flag { SCC } else { Operand::None }];
        for (position, &of) in row.sources.iter().enumerate() {
            inst.uses[position] = match of {
                Type::Flag => SCC,
                _ if row.is(Row::TIED) && position + 1 == row.sources.len() => result,
                _ => encoded(position, of),
            };
        }
        inst
    }

    fn scalar_source(&self, position: usize, of: Type) -> Operand {
        self.source(field(self.first, 8 * position as u32, 8), of)
    }

    fn scalar_result(&self, of: Type) -> Operand {
        self.scalars(field(self.first, 16, 7), of.registers())
    }
}
