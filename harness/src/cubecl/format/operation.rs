//! Every kind of operation that a scope lists.

use super::operator::{Binary, Choice, Operator, Position, Subcube};
use super::{Call, Layout, Meaning, Scope, Variable, Write};
use scopegen::ir::Bounds;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
pub(in crate::cubecl) enum Operation {
    Operator(Operator),
    Subcube(Subcube),
    Procedure(Procedure),
    Metadata(Metadata),
    Branch(Branch),
    Synchronization(Synchronization),
    CoopMma(CoopMma),
}

#[derive(Clone, Debug, Deserialize)]
pub(in crate::cubecl) enum Procedure {
    ReadGlobal(Position),
    CheckedIndex(Binary),
    CheckedIndexAssign(Binary),
    ConditionalAssign(Choice),
    WriteGlobal(Write),
    EarlyReturn {
        global: Variable,
        position: Variable,
    },
    ReadGlobalWithLayout {
        globals: Vec<Variable>,
        outs: Vec<Variable>,
        layout: Variable,
        position: Variable,
    },
    IndexOffsetGlobalWithLayout {
        tensors: Vec<Variable>,
        indexes: Vec<Variable>,
        layout: Variable,
        position: Variable,
        dim_start: Variable,
        dim_end: Variable,
    },
}

#[derive(Clone, Debug, Deserialize)]
pub(in crate::cubecl) enum Metadata {
    Stride { dim: Variable, var: Variable, out: Variable },
    Shape { dim: Variable, var: Variable, out: Variable },
    Length { var: Variable, out: Variable },
}

#[derive(Clone, Debug, Deserialize)]
pub(in crate::cubecl) enum Branch {
    If {
        cond: Variable,
        scope: Box<Scope>,
    },
    IfElse {
        cond: Variable,
        scope_if: Box<Scope>,
        scope_else: Box<Scope>,
    },
    RangeLoop {
        i: Variable,
        start: Variable,
        end: Variable,
        step: Option<Variable>,
        scope: Box<Scope>,
    },
    Loop {
        scope: Box<Scope>,
    },
    Return,
    Break,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(in crate::cubecl) enum Synchronization {
    SyncUnits,
    SyncStorage,
}

#[derive(Clone, Debug, Deserialize)]
pub(in crate::cubecl) enum CoopMma {
    Fill { mat: Variable, value: Variable },
    Load { mat: Variable, value: Variable, stride: Variable },
    Execute { mat_a: Variable, mat_b: Variable, mat_c: Variable, mat_d: Variable },
    Store { output: Variable, mat: Variable, stride: Variable, layout: Layout },
}

impl Operation {
    /// Its common form, if it is an operator or a procedure that acts like one.
    pub(in crate::cubecl) fn call(&self) -> Option<Call<'_>> {
        Some(match self {
            Self::Operator(operator) => operator.call(),
            Self::Subcube(operator) => operator.call(),
            Self::Procedure(Procedure::ReadGlobal(list)) => {
                list.call("ReadGlobal", Meaning::Index(Bounds::Default))
            }
            Self::Procedure(Procedure::CheckedIndex(list)) => {
                list.call("CheckedIndex", Meaning::Index(Bounds::Checked))
            }
            Self::Procedure(Procedure::CheckedIndexAssign(list)) => {
                list.call("CheckedIndexAssign", Meaning::IndexAssign(Bounds::Checked))
            }
            Self::Procedure(Procedure::ConditionalAssign(list)) => {
                list.call("ConditionalAssign", Meaning::Select)
            }
            _ => return None,
        })
    }

    /// What errors call it.
    pub(in crate::cubecl) fn name(&self) -> &'static str {
        match self {
            Self::Metadata(_) => "Metadata",
            Self::Branch(_) => "Branch",
            Self::Synchronization(_) => "Synchronization",
            Self::CoopMma(_) => "CoopMma",
            _ => self.call().map_or("Procedure", |call| call.name),
        }
    }

    /// Whether it has `local` among its results.
    pub(in crate::cubecl) fn assigns(&self, local: &Variable) -> bool {
        let is_local = |result: &Variable| result.key() == local.key();
        match self {
            Self::Metadata(
                Metadata::Stride { out, .. }
                | Metadata::Shape { out, .. }
                | Metadata::Length { out, .. },
            ) => is_local(out),
            Self::Procedure(
                Procedure::ReadGlobalWithLayout { outs, .. }
                | Procedure::IndexOffsetGlobalWithLayout { indexes: outs, .. },
            ) => outs.iter().any(is_local),
            _ => self.call().is_some_and(|call| is_local(call.out)),
        }
    }

    /// The scopes directly within it.
    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        let scopes = match self {
            Self::Branch(
                Branch::If { scope, .. } | Branch::RangeLoop { scope, .. } | Branch::Loop { scope },
            ) => [Some(scope), None],
            Self::Branch(Branch::IfElse { scope_if, scope_else, .. }) => {
                [Some(scope_if), Some(scope_else)]
            }
            _ => [None; 2],
        };
        scopes.into_iter().flatten().map(Box::as_ref)
    }

    fn visit_arrays(&self, visit: &mut impl FnMut(&Variable)) {
        match self {
            Self::Procedure(
                Procedure::WriteGlobal(Write { global: array, .. })
                | Procedure::EarlyReturn { global: array, .. },
            )
            | Self::Metadata(Metadata::Length { var: array, .. })
            | Self::CoopMma(
                CoopMma::Load { value: array, .. } | CoopMma::Store { output: array, .. },
            ) => visit(array),
            Self::Branch(_) => self.scopes().for_each(|scope| scope.visit_arrays(visit)),
            _ => {
                if let Some(Call { operands, out, .. }) = self.call() {
                    operands.first().copied().into_iter().chain([out]).for_each(visit);
                }
            }
        }
    }
}

impl Scope {
    /// Whether `test` holds of an operation in it, at any depth.
    pub(in crate::cubecl) fn any(&self, test: &impl Fn(&Operation) -> bool) -> bool {
        self.operations.iter().any(|it| test(it) || it.scopes().any(|scope| scope.any(test)))
    }

    /// Visits, in order, every mention that could be of a shared or local array.
    pub(in crate::cubecl) fn visit_arrays(&self, visit: &mut impl FnMut(&Variable)) {
        self.operations.iter().for_each(|operation| operation.visit_arrays(visit));
        self.writes_global.iter().for_each(|write| visit(&write.global));
    }
}
