//! A kernel and its arguments, indexed for walking.

use super::span::Span;
use rustc_hash::FxHashSet;
use scopegen::ir::{Effect, Kernel, Op, Operation, Parameter, Variable, VariableKind};
use scopegen_harness::launch::Binding;
use std::cell::Cell;

/// Nested loops multiply the work. Past this many steps the user is asked instead.
const MOST_STEPS: usize = 20_000_000;

pub(super) struct Subject<'a> {
    pub(super) kernel: Kernel<'a>,
    pub(super) warp_size: u32,
    /// In the order that it runs.
    pub(super) code: Vec<Operation>,
    /// Where the scope that each operation opens is closed, or else the operation's own place.
    pub(super) closers: Vec<usize>,
    pub(super) used: FxHashSet<Variable>,
    pub(super) reassigned: FxHashSet<Variable>,
    bindings: &'a [Binding],
    steps: Cell<usize>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(kernel: &Kernel<'a>, bindings: &'a [Binding], warp_size: u32) -> Self {
        let code: Vec<_> = kernel.body().run_order().map(|(_, operation)| operation).collect();
        let (mut closers, mut open) = (Vec::from_iter(0..code.len()), Vec::new());
        let (mut assigned, mut reassigned) = (FxHashSet::default(), FxHashSet::default());
        for (at, operation) in code.iter().enumerate() {
            let op = operation.op();
            if let Some(opener) = open.pop_if(|_| matches!(op, Op::Else | Op::End)) {
                closers[opener] = at;
            }
            if matches!(
                op,
                Op::Block
                    | Op::If
                    | Op::Else
                    | Op::Loop
                    | Op::For
                    | Op::Switch
                    | Op::Case
                    | Op::Default
            ) {
                open.push(at);
            }
            reassigned
                .extend(operation.result().filter(|it| !assigned.insert(*it) || op == Op::For));
        }
        let (used, steps) = (code.iter().flat_map(Operation::operands).collect(), Cell::new(0));
        Self { kernel: *kernel, warp_size, code, closers, used, reassigned, bindings, steps }
    }

    pub(super) fn binding(&self, variable: Variable) -> Option<&'a Binding> {
        let VariableKind::Parameter(parameter) = self.kernel.body().kind(variable)? else {
            return None;
        };
        self.bindings.get(usize::from(parameter.position))
    }

    pub(super) fn scalar(&self, parameter: &Parameter<'_>) -> Option<Span> {
        match self.bindings.get(usize::from(parameter.position))? {
            Binding::Scalar(value) => Some(Span::of(*value)),
            Binding::Buffer { .. } => None,
        }
    }

    pub(super) fn threads(&self) -> u32 {
        self.kernel.block_size().into_iter().fold(1, u32::saturating_mul)
    }

    pub(super) fn rank(&self) -> u32 {
        self.buffers().map(|(_, rank)| rank as u32).max().unwrap_or(0)
    }

    pub(super) fn longest_buffer(&self) -> u64 {
        self.buffers().map(|(length, _)| length).max().unwrap_or(0)
    }

    pub(super) fn has_empty_buffer(&self) -> bool {
        self.buffers().any(|(length, _)| length == 0)
    }

    fn buffers(&self) -> impl Iterator<Item = (u64, usize)> {
        self.bindings.iter().filter_map(|binding| match binding {
            Binding::Buffer { length, shape, .. } => Some((*length, shape.len())),
            Binding::Scalar(_) => None,
        })
    }

    /// Whether it uses what an atomic gave, by which blocks can share out work without a position.
    pub(super) fn draws_tickets(&self) -> bool {
        self.code.iter().any(|operation| {
            let kind = operation.operands().next().and_then(|it| self.kernel.body().kind(it));
            operation.op().signature().effect == Effect::Memory
                && operation.op() != Op::Load
                && !matches!(
                    kind,
                    Some(VariableKind::Shared { .. } | VariableKind::LaunchShared { .. })
                )
                && operation.result().is_some_and(|it| self.used.contains(&it))
        })
    }

    pub(super) fn spend(&self, steps: usize) {
        self.steps.update(|spent| spent + steps);
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.steps.get() > MOST_STEPS
    }
}
