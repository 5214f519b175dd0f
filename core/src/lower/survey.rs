//! What lowering must know before it gets there: where each variable's components live, which variables
//! each branch or loop assigns, which are [lodgers](super::lodgers), and how buffers are used.

use super::lodgers::{Allowance, MOST_JOINS};
use super::{Capabilities, Extensions, maths};
use crate::arena::Arena;
use crate::ir::{
    Body, Convention, Effect, Elem, Extension, Kernel, Link, Op, Operation, SharedLayout, Variable,
    allocate,
};
use crate::ssa::Value;
use crate::{Buffer, Consistency, Error, ErrorKind, Limit};
use bytemuck::{Pod, Zeroable};

bitflags::bitflags! {
    /// What a scope holds, at any depth.
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(transparent)]
    pub(super) struct Holds: u8 {
        const WARP_OPERATION = 1;
        const RETURN = 1 << 1;
        /// A `break` or `continue` of this loop, or of one around this branch.
        const ESCAPE = 1 << 2;
    }
}

bitflags::bitflags! {
    /// What the kernel does with a buffer.
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(transparent)]
    pub(super) struct Uses: u16 {
        const READ = 1;
        const WRITTEN = 1 << 1;
        /// The same by tensor copies.
        const COPIED_FROM = 1 << 2;
        const COPIED_TO = 1 << 3;
    }
}

impl Uses {
    /// Whether a tensor copy and another access may touch one place, and one of them write it.
    fn conflict(self) -> bool {
        self.contains(Self::WRITTEN | Self::COPIED_FROM)
            || self.contains(Self::COPIED_TO) && self.intersects(Self::READ | Self::WRITTEN)
    }
}

/// Facts about one operation.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Facts {
    /// Where the components of the variable it declares start.
    pub(super) first_component: u32,
    pub(super) component_count: u16,
    pub(super) holds: Holds,
    /// Whether that variable is a lodger.
    is_lodger: u8,
    /// The last operation seen to write that variable.
    last_write: u32,
    /// Of a branch or loop, the list of outer variables it assigns. Of an array, its byte offset.
    /// Of a tensor map, its number.
    pub(super) detail: u32,
}

/// A link in a list of assigned variables.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Assigned {
    pub(super) declaration: u32,
    /// Past the end of the table if there is none.
    pub(super) next: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ParameterFacts {
    /// The dimensions of the tensors before it.
    pub(super) first_dimension: u16,
    pub(super) uses: Uses,
    /// A buffer's length as last computed.
    pub(super) length: Value,
}

/// How many there are of each kind of argument, from which each one's number follows.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) buffers: u32,
    pub(super) parameters: u32,
    pub(super) dimensions: u32,
    pub(super) highest_rank: u8,
    /// Under CubeCL's convention, each type's place among the arrays of scalars.
    pub(super) scalar_array: [u8; Elem::ALL.len()],
    pub(super) scalar_arrays: u8,
}

pub(super) struct Survey<'w> {
    pub(super) operations: &'w mut [Facts],
    pub(super) parameters: &'w mut [ParameterFacts],
    pub(super) assigned: &'w mut [Assigned],
    pub(super) counts: Counts,
    pub(super) root_holds: Holds,
    pub(super) has_lodgers: bool,
    /// The components in all the lists of assigned variables.
    pub(super) carried_components: usize,
    /// Whether any operation acquires or releases. Another kernel or the host may then write an input
    /// while this one runs, and its loads must keep to their side of the ordering.
    pub(super) hands_over: bool,
    /// Whether any is ordered at all.
    synchronises: bool,
    pub(super) component_count: u32,
    pub(super) shared_bytes: u32,
    pub(super) is_sized_at_launch: bool,
    /// Where the arrivals at named barriers are counted, on a chip that has none.
    pub(super) counters: Option<u32>,
    pub(super) private_bytes: u32,
    pub(super) extensions: Extensions,
    /// A guess, to size the hash table.
    pub(super) expected_nodes: usize,
}

#[derive(Clone, Copy)]
struct Open {
    opener: u32,
    jumps_before: u32,
}

struct Surveyor<'k, 'w> {
    body: &'k Body<'k>,
    capabilities: &'k Capabilities,
    survey: Survey<'w>,
    assigned_count: usize,
    allowance: Allowance,
    /// The nested branches and loops. An `else` goes on under its `if`.
    open: heapless::Vec<Open, { Limit::Depth.max() }>,
    /// The `break`s and `continue`s so far of the loops that are open.
    jumps: u32,
    shared: SharedLayout,
    private_end: u64,
    tensor_maps: u32,
}

impl<'w> Survey<'w> {
    pub(super) fn of(
        kernel: &Kernel<'_>,
        capabilities: &Capabilities,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let body = kernel.body();
        let parameters = arena.take(body.nameless_parameters().count())?;
        let survey = Survey {
            counts: count_parameters(kernel, parameters),
            parameters,
            operations: arena.take(body.len() as usize)?,
            assigned: arena.take_rest()?,
            root_holds: Holds::empty(),
            has_lodgers: false,
            carried_components: 0,
            hands_over: false,
            synchronises: false,
            component_count: 0,
            shared_bytes: 0,
            is_sized_at_launch: false,
            counters: None,
            private_bytes: 0,
            extensions: Extensions::NONE,
            expected_nodes: BASE_NODES,
        };
        let open = heapless::Vec::new();
        let mut surveyor = Surveyor {
            body,
            capabilities,
            survey,
            assigned_count: 0,
            allowance: Allowance::new(),
            open,
            jumps: 0,
            shared: SharedLayout::default(),
            private_end: 0,
            tensor_maps: 0,
        };
        for (index, operation) in (0..).zip(body.operations()) {
            surveyor.visit(index, &operation)?;
        }
        let Surveyor { mut survey, assigned_count, mut shared, private_end, .. } = surveyor;
        survey.counters = shared.finish(body).map(|offset| offset as u32);
        if let Some(declaration) = shared.sized_at_launch {
            survey.operations[declaration as usize].detail = shared.end as u32;
            survey.is_sized_at_launch = true;
        }
        survey.assigned = arena.shrink(survey.assigned, assigned_count);
        let fit = |resource, needed: u64, available: u32| {
            ErrorKind::check_fits(resource, needed, available, capabilities.target)
                .map(|()| needed as u32)
        };
        survey.shared_bytes = fit("bytes of shared memory", shared.end, capabilities.shared_bytes)?;
        survey.private_bytes =
            fit("bytes of local arrays", private_end, capabilities.private_bytes)?;
        Ok(survey)
    }

    /// Whether the order of tensor copies and other accesses to global memory can matter. If the
    /// kernel has ordered accesses, either may be another kernel's.
    pub(super) fn mixes_global_accesses(&self, no_alias: bool) -> bool {
        let mut uses = self.parameters.iter().map(|it| it.uses);
        self.synchronises
            || if no_alias { uses.any(Uses::conflict) } else { uses.collect::<Uses>().conflict() }
    }

    #[inline]
    pub(super) fn is_lodger(&self, declaration: u32) -> bool {
        self.operations[declaration as usize].is_lodger != 0
    }

    /// Whether no operation after `writer` assigns the variable of `declaration`.
    pub(super) fn is_last_written_by(&self, declaration: u32, writer: u32) -> bool {
        self.operations[declaration as usize].last_write == writer
    }

    /// Whether neither operation `position` nor any after it assigns that variable.
    pub(super) fn is_last_written_before(&self, declaration: u32, position: u32) -> bool {
        self.operations[declaration as usize].last_write < position
    }
}

/// The nodes expected of a kernel's preamble.
pub(super) const BASE_NODES: usize = 48;

/// The nodes expected of an operation that writes `components` components.
#[inline]
pub(super) fn expected_nodes(op: Op, components: u16) -> usize {
    const PER_COMPONENT: &[u8; Op::ALL.len()] =
        &table!(|number| match maths::node_bound(Op::ALL[number], false) {
            0 => 1,
            most => (most / 2) as u8,
        });
    usize::from(components) * usize::from(PER_COMPONENT[op as usize]) + 1
}

/// The components that lowering keeps for the variable that `declaration` declares.
#[inline]
pub(super) fn components_of(
    body: &Body<'_>,
    capabilities: &Capabilities,
    declaration: &Operation,
) -> u16 {
    match declaration.op() {
        // Its address and its length.
        Op::Shared | Op::LocalArray | Op::Slice | Op::View => 2,
        Op::Matrix => declaration
            .result()
            .and_then(|it| body.matrix(it))
            .map_or(0, |matrix| capabilities.matrix_unit.registers(matrix))
            .into(),
        _ => declaration.item().width().into(),
    }
}

fn count_parameters(kernel: &Kernel<'_>, facts: &mut [ParameterFacts]) -> Counts {
    let mut counts = Counts::default();
    for (parameter, facts) in kernel.body().nameless_parameters().zip(facts) {
        *facts = ParameterFacts {
            first_dimension: counts.dimensions as u16,
            uses: Uses::empty(),
            length: Value::NONE,
        };
        counts.parameters += 1;
        counts.buffers += u32::from(parameter.is_buffer());
        counts.dimensions += u32::from(parameter.rank);
        counts.highest_rank = counts.highest_rank.max(parameter.rank);
        if kernel.options().convention == Convention::CubeCl
            && !parameter.is_buffer()
            && parameter.index == 0
        {
            counts.scalar_array[parameter.item.elem() as usize] = counts.scalar_arrays;
            counts.scalar_arrays += 1;
        }
    }
    counts
}

impl Surveyor<'_, '_> {
    #[inline]
    fn visit(&mut self, index: u32, operation: &Operation) -> Result<(), Error> {
        let op = operation.op();
        let mut facts = Facts {
            first_component: self.survey.component_count,
            component_count: 0,
            holds: Holds::empty(),
            is_lodger: 0,
            last_write: index,
            detail: u32::MAX,
        };
        let result = operation.result_declaration();
        let written_components = match result {
            Some(declaration) if declaration == index => {
                facts.component_count = components_of(self.body, self.capabilities, operation);
                self.survey.component_count += u32::from(facts.component_count);
                facts.component_count
            }
            Some(declaration) => self.assign(declaration, index)?,
            None => 0,
        };
        self.allowance.earn(op, written_components);
        self.survey.expected_nodes =
            self.survey.expected_nodes.saturating_add(expected_nodes(op, written_components));
        match op {
            Op::Shared => {
                facts.detail = self.shared.add(self.body, index, operation).unwrap_or(0) as u32
            }
            Op::LocalArray => {
                facts.detail = allocate(self.body, operation, &mut self.private_end) as u32
            }
            Op::If | Op::Case | Op::Default | Op::Loop | Op::For => {
                let scope = Open { opener: index, jumps_before: self.jumps };
                self.open.push(scope).map_err(|_| ErrorKind::TooMany(Limit::Depth))?
            }
            Op::End
                if !matches!(
                    self.body.opener(operation.link(Link::Opener)).op(),
                    Op::Block | Op::Switch
                ) =>
            {
                self.close()
            }
            Op::Break | Op::Continue => {
                self.jumps += 1;
                self.note(Holds::ESCAPE);
            }
            Op::Return | Op::EarlyReturn => self.note(Holds::RETURN),
            Op::BarrierArrive | Op::BarrierWait => {
                self.shared.needs_counters = !self.capabilities.named_barriers
            }
            Op::MatrixMulAdd => {
                self.note_extensions(operation).map_err(|it| it.at(operation.site(index)))?
            }
            Op::Fence | Op::Barrier => self.note_ordering(operation),
            Op::Load | Op::ReadArray | Op::MatrixLoad => {
                self.note_ordering(operation);
                // Only tensor copies make reads matter.
                if self.body.has_tensor_maps() {
                    self.note_use(operation.operand(0), Uses::READ);
                }
            }
            Op::WriteGlobal | Op::MatrixStore => self.note_use(operation.operand(0), Uses::WRITTEN),
            _ => match op.signature().effect {
                Effect::Warp => self.note(Holds::WARP_OPERATION),
                Effect::Memory => {
                    self.note_ordering(operation);
                    self.note_use(operation.operand(0), Uses::WRITTEN);
                }
                Effect::Extension(_) => {
                    self.note_extensions(operation).map_err(|it| it.at(operation.site(index)))?;
                    self.note_copy(operation);
                    facts.detail = self.tensor_maps;
                    self.tensor_maps += u32::from(op == Op::TensorMap);
                }
                _ => {}
            },
        }
        self.survey.operations[index as usize] = facts;
        match (op, result) {
            (Op::For, Some(counter)) => self.add_to_list(index, counter),
            _ => Ok(()),
        }
    }

    /// Lists the variable with each branch and loop that has opened since it was last written, which
    /// are the ones that lack it, or else makes it a lodger. Returns its components.
    #[inline]
    fn assign(&mut self, declaration: u32, index: u32) -> Result<u16, Error> {
        let facts = &mut self.survey.operations[declaration as usize];
        let (last_write, component_count) =
            (core::mem::replace(&mut facts.last_write, index), facts.component_count);
        let lacking = self.open.iter().rev().take_while(|it| it.opener > last_write);
        let joins = lacking.take(MOST_JOINS + 1).count();
        if joins == 0 || facts.is_lodger != 0 {
            return Ok(component_count);
        }
        if joins <= MOST_JOINS && self.allowance.spend(joins as u64 * u64::from(component_count)) {
            for depth in self.open.len() - joins..self.open.len() {
                self.add_to_list(self.open[depth].opener, declaration)?;
            }
        } else {
            self.make_lodger(declaration);
        }
        Ok(component_count)
    }

    fn make_lodger(&mut self, declaration: u32) {
        self.survey.operations[declaration as usize].is_lodger = 1;
        self.survey.has_lodgers = true;
    }

    fn add_to_list(&mut self, opener: u32, declaration: u32) -> Result<(), Error> {
        self.survey.carried_components +=
            usize::from(self.survey.operations[declaration as usize].component_count);
        let head = &mut self.survey.operations[opener as usize].detail;
        let next = core::mem::replace(head, self.assigned_count as u32);
        *self.survey.assigned.get_mut(self.assigned_count).ok_or(Buffer::Workspace)? =
            Assigned { declaration, next };
        self.assigned_count += 1;
        Ok(())
    }

    fn close(&mut self) {
        if let Some(Open { opener, jumps_before }) = self.open.pop() {
            if self.jumps > jumps_before {
                self.pay_for_jumps(opener, self.jumps - jumps_before);
            }
            let mut holds = self.survey.operations[opener as usize].holds;
            if matches!(self.body.opener(opener).op(), Op::Loop | Op::For) {
                holds.remove(Holds::ESCAPE);
                self.jumps = jumps_before;
            }
            self.note(holds);
        }
    }

    /// Each jump in a scope may be an edge to its join.
    fn pay_for_jumps(&mut self, opener: u32, jumps: u32) {
        let mut link = self.survey.operations[opener as usize].detail;
        while let Some(&Assigned { declaration, next }) = self.survey.assigned.get(link as usize) {
            let components = self.survey.operations[declaration as usize].component_count;
            let cost = u64::from(jumps) * u64::from(components);
            if !self.survey.is_lodger(declaration) && !self.allowance.spend(cost) {
                self.make_lodger(declaration);
            }
            link = next;
        }
    }

    fn note(&mut self, holds: Holds) {
        match self.open.last() {
            Some(scope) => self.survey.operations[scope.opener as usize].holds |= holds,
            None => self.survey.root_holds |= holds,
        }
    }

    fn note_extension(&mut self, extension: Extension) -> Result<(), ErrorKind> {
        let Capabilities { extensions, target, .. } = *self.capabilities;
        self.survey.extensions = self.survey.extensions.with(&[extension]);
        match extensions.contains(extension) {
            true => Ok(()),
            false => Err(ErrorKind::Unsupported { feature: extension.name(), target }),
        }
    }

    fn note_extensions(&mut self, operation: &Operation) -> Result<(), ErrorKind> {
        if let Effect::Extension(extension) = operation.op().signature().effect {
            self.note_extension(extension)?;
        }
        self.body.extension_for_factors(operation).map_or(Ok(()), |it| self.note_extension(it))
    }

    fn note_copy(&mut self, operation: &Operation) {
        let uses = match operation.op() {
            Op::CopyAsync => return self.note_use(operation.operand(2), Uses::READ),
            Op::TensorLoad | Op::TensorMulticast => Uses::COPIED_FROM,
            Op::TensorStore => Uses::COPIED_TO,
            _ => return,
        };
        if let Some(map) = self.body.map_behind(operation.operand(1)) {
            self.survey.parameters[usize::from(map.parameter)].uses |= uses;
        }
    }

    fn note_ordering(&mut self, operation: &Operation) {
        use Consistency::{Relaxed, Weak};
        let consistency = operation.ordering().consistency;
        self.survey.synchronises |= consistency != Weak;
        self.survey.hands_over |= !matches!(consistency, Weak | Relaxed);
    }

    fn note_use(&mut self, array: Variable, uses: Uses) {
        if let Some(buffer) = self.body.nameless_parameter(self.body.root_array(array)) {
            self.survey.parameters[usize::from(buffer.position)].uses |= uses;
        }
    }
}
