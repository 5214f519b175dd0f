//! What must stay in order within a passage.
//!
//! Every constraint is a resource that instructions read or write, and only two reads may pass each
//! other. Beside the registers, the resources are:
//!
//! - the flag, which an instruction counts as reading if nothing wants what it puts there, and as writing
//!   if it gives or takes a value, so that only the unwanted writes pass each other;
//! - each address space, since any two accesses to one may alias;
//! - the order of memory, which every access reads, and which waits, barriers, cache control and
//!   ordered accesses write;
//! - each pipe, which its instructions read, and which a scheduling barrier writes unless
//!   it lets the pipe cross.

use super::endings::Endings;
use crate::machine::{Access, Class, Directive, FlagUse, Instruction, Machine, Operand, Pipes};
use bytemuck::{Pod, Zeroable};
use scopegen_core::arena::Arena;
use scopegen_core::{Buffer, Error};

pub(super) const PIPES: usize = Pipes::BITS as usize;

const FLAG: usize = 0;
const FAVOURITE: usize = 1;
const FIRST_SPACE: usize = 2;
const MEMORY_ORDER: usize = FIRST_SPACE + 3;
/// What is in no pipe crosses no scheduling barrier.
const NO_PIPE: usize = MEMORY_ORDER + 1;
const FIRST_PIPE: usize = NO_PIPE + 1;
const FIRST_REGISTER: usize = FIRST_PIPE + PIPES;

/// Ends each list.
pub(super) const END: u32 = u32::MAX;

/// An instruction, or a bundle of several.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Node {
    /// Where it lies in the passage.
    pub(super) first: u16,
    pub(super) len: u16,
    pub(super) first_in: u32,
    pub(super) first_out: u32,
    /// The edges that lead here from what has not been issued.
    pub(super) blockers: u32,
    /// When its sources are ready.
    pub(super) ready: u32,
    /// The registers that it is the first to write, less those that it frees if they are counted.
    pub(super) takes: [i8; Class::MOST],
    latency: u16,
    pub(super) marks: u16,
}

impl Node {
    /// It is a load, or one needs its result.
    pub(super) const URGENT: u16 = 1;
    pub(super) const ISSUED: u16 = 2;
    pub(super) const LOADS: u16 = 4;
    pub(super) const PACED: u16 = 8;

    /// How long it takes to issue.
    pub(super) fn duration(&self) -> u32 {
        self.latency.min(1).into()
    }
}

/// `to` is issued after `from`, and best `latency` later.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Edge {
    pub(super) from: u16,
    pub(super) to: u16,
    pub(super) latency: u16,
    carries_value: u16,
    pub(super) next_in: u32,
    pub(super) next_out: u32,
}

/// Nodes and reads are numbered on from passage to passage, so that old ones need no clearing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Resource {
    writer: u32,
    /// The last read since.
    last_read: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Read {
    node: u32,
    previous: u32,
}

pub(super) struct Graph<'w, M> {
    pub(super) machine: M,
    /// The first `len` are the passage's.
    pub(super) nodes: &'w mut [Node],
    pub(super) len: usize,
    pub(super) edges: &'w mut [Edge],
    /// It counts on past the end of the table.
    edge_count: usize,
    /// The last node that set the flag.
    sets_flag: Option<usize>,
    /// The least latency of the values that the instruction at hand reads.
    gap: u16,
    pub(super) endings: Endings<'w>,
    resources: &'w mut [Resource],
    reads: &'w mut [Read],
    read_count: u32,
    first_node: u32,
    first_read: u32,
}

impl<'w, M: Machine> Graph<'w, M> {
    /// The sources, a result that is kept in part, the flag or the favourite, a space, the order of memory, and two pipes.
    const MOST_READS: usize = M::Inst::USES + 6;

    /// For passages of up to `nodes` instructions. It takes the rest of the arena.
    pub(super) fn new(
        machine: M,
        nodes: usize,
        registers: u32,
        endings: Endings<'w>,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let resources = arena.take(FIRST_REGISTER + registers as usize)?;
        resources.fill(Resource::zeroed());
        Ok(Self {
            machine,
            endings,
            resources,
            reads: arena.take(nodes * Self::MOST_READS)?,
            nodes: arena.take(nodes)?,
            edges: arena.take_rest()?,
            len: 0,
            edge_count: 0,
            sets_flag: None,
            gap: 0,
            read_count: 0,
            first_node: 1,
            first_read: 1,
        })
    }

    /// Whether every edge was kept.
    pub(super) fn check_room(&self) -> Result<(), Buffer> {
        if self.edge_count <= self.edges.len() { Ok(()) } else { Err(Buffer::Workspace) }
    }

    #[inline(never)]
    pub(super) fn build(&mut self, passage: &[M::Inst], has_barriers: bool) {
        self.first_node += self.len as u32;
        self.first_read += self.read_count;
        (self.len, self.edge_count, self.read_count, self.sets_flag) = (0, 0, 0, None);
        let (mut node, mut unit_end) = (0, 0);
        for (position, inst) in passage.iter().enumerate() {
            if position == unit_end {
                let len = self.machine.bundle_len(inst, &passage[position + 1..]);
                (node, unit_end, self.len) = (self.len, position + len, self.len + 1);
                let (first, len) = (position as u16, len as u16);
                self.nodes[node] =
                    Node { first, len, first_in: END, first_out: END, ..Node::zeroed() };
            }
            self.add_registers(node, position, inst);
            if let Some(access) = self.machine.access(inst) {
                self.add_memory(node, inst, access);
            }
            if has_barriers {
                self.add_pipes(node, inst);
            }
        }
        self.keep_flag();
        let kept = self.edge_count.min(self.edges.len());
        for edge in self.edges[..kept].iter().rev() {
            if self.nodes[usize::from(edge.to)].marks & edge.carries_value != 0 {
                self.nodes[usize::from(edge.from)].marks |= Node::URGENT;
            }
        }
    }

    #[inline(always)]
    fn add_registers(&mut self, node: usize, position: usize, inst: &M::Inst) {
        let machine = self.machine;
        self.gap = machine.least_latency_into(inst).into();
        for source in inst.uses() {
            if let Some(resource) = self.resource(*source) {
                self.read(node, resource, true);
            }
        }
        let constraints = machine.constraints(inst).unwrap_or_default();
        if constraints.partial
            && let Some(resource) = self.resource(inst.defs()[0])
        {
            self.read(node, resource, true);
        }
        if constraints.reads_favourite {
            self.read(node, FAVOURITE, true);
        }
        if let Some(flag) = machine.flag_use(inst) {
            self.add_flag(node, flag);
        }

        let result = inst.defs()[0];
        let is_new = self.resource(result).is_some_and(|resource| self.write(node, resource));
        for other in &inst.defs()[1..] {
            if let Some(resource) = self.resource(*other) {
                self.write(node, resource);
                self.nodes[node].takes[other.class().index()] += other.width as i8;
            }
        }
        let node = &mut self.nodes[node];
        node.latency = node.latency.max(machine.latency(inst));
        node.marks |= u16::from(machine.is_paced(inst)) * Node::PACED;
        // Coalescing removes most copies and the tuples that a bundle makes, and masks that a bundle saves end with it.
        let is_free = inst.is_copy() && result.kind == inst.uses()[0].kind
            || inst.is_undefined() && node.len > 1;
        if is_new && !is_free && !constraints.sets_lanes {
            node.takes[result.class().index()] += result.width as i8;
        }
        if M::MOST_ADDED_BY_ARITHMETIC.is_some() && !is_free {
            let born = (is_new && result.is_virtual()).then_some(result);
            self.endings.pass(position, born, inst.uses(), &mut node.takes);
        }
    }

    /// The resource of an operand that a passage can write.
    #[inline(always)]
    fn resource(&self, operand: Operand) -> Option<usize> {
        match () {
            () if operand.is_virtual() => Some(FIRST_REGISTER + operand.value as usize),
            () if !operand.is_register() => None,
            () => operand.overlaps(self.machine.favourite()).then_some(FAVOURITE),
        }
    }

    #[inline(never)]
    fn add_flag(&mut self, node: usize, flag: FlagUse) {
        if flag.reads {
            if let Some(setter) = self.keep_flag() {
                self.connect(setter, node, true);
            }
            self.write(node, FLAG);
        }
        if flag.sets {
            self.read(node, FLAG, false);
            self.sets_flag = Some(node);
        }
    }

    /// Puts the last node that set the flag after the others, as its value is wanted after all.
    fn keep_flag(&mut self) -> Option<usize> {
        self.sets_flag.take().inspect(|setter| _ = self.write(*setter, FLAG))
    }

    #[inline(never)]
    fn add_memory(&mut self, node: usize, inst: &M::Inst, access: Access) {
        if !inst.defs()[0].is_none() {
            self.nodes[node].marks |= Node::URGENT | Node::LOADS;
        }
        if let Access::Ordered = access {
            self.write(node, MEMORY_ORDER);
            return;
        }
        self.read(node, MEMORY_ORDER, false);
        match access {
            Access::Writes(space) => _ = self.write(node, FIRST_SPACE + space as usize),
            Access::Reads(space) => self.read(node, FIRST_SPACE + space as usize, false),
            Access::Ordered | Access::Independent => {}
        }
    }

    #[inline(never)]
    fn add_pipes(&mut self, node: usize, inst: &M::Inst) {
        match self.machine.directive(inst) {
            Some(Directive::Barrier(crossing)) => {
                self.write(node, NO_PIPE);
                each_pipe(!crossing).for_each(|pipe| _ = self.write(node, FIRST_PIPE + pipe));
            }
            Some(Directive::Group { .. }) => {}
            None if inst.is_undefined() => {}
            None => match self.machine.pipes(inst) {
                0 => self.read(node, NO_PIPE, false),
                pipes => each_pipe(pipes).for_each(|it| self.read(node, FIRST_PIPE + it, false)),
            },
        }
    }

    #[inline(always)]
    fn read(&mut self, node: usize, resource: usize, is_value: bool) {
        let Resource { writer, last_read } = self.resources[resource];
        if let Some(writer) = writer.checked_sub(self.first_node) {
            self.connect(writer as usize, node, is_value);
        }
        self.reads[self.read_count as usize] = Read { node: node as u32, previous: last_read };
        self.resources[resource].last_read = self.first_read + self.read_count;
        self.read_count += 1;
    }

    /// Returns whether it is the first write in the passage.
    #[inline(always)]
    fn write(&mut self, node: usize, resource: usize) -> bool {
        let now = Resource { writer: self.first_node + node as u32, last_read: 0 };
        let Resource { writer, mut last_read } =
            core::mem::replace(&mut self.resources[resource], now);
        if let Some(writer) = writer.checked_sub(self.first_node) {
            self.connect(writer as usize, node, false);
        }
        while let Some(read) = last_read.checked_sub(self.first_read) {
            let Read { node: reader, previous } = self.reads[read as usize];
            self.connect(reader as usize, node, false);
            last_read = previous;
        }
        writer < self.first_node
    }

    /// Makes `to` follow `from`.
    #[inline(always)]
    pub(super) fn connect(&mut self, from: usize, to: usize, carries_value: bool) {
        if from == to {
            return;
        }
        let index = self.edge_count as u32;
        self.edge_count += 1;
        let Some(edge) = self.edges.get_mut(index as usize) else { return };
        let source = &mut self.nodes[from];
        let latency = if carries_value { source.latency.max(self.gap) } else { 0 };
        let next_out = core::mem::replace(&mut source.first_out, index);
        let target = &mut self.nodes[to];
        target.blockers += 1;
        let next_in = core::mem::replace(&mut target.first_in, index);
        let (from, to, carries_value) = (from as u16, to as u16, carries_value.into());
        *edge = Edge { from, to, latency, carries_value, next_in, next_out };
    }
}

pub(super) fn each_pipe(pipes: Pipes) -> impl Iterator<Item = usize> {
    let rests = core::iter::successors(Some(pipes), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize % PIPES)
}
