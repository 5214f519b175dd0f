//! The PTX back end. It prints each live SSA node as it stands: the driver selects instructions,
//! schedules them and allocates registers.
//!
//! Everything the back end names starts with `$` or `%`, which no kernel's name can.

mod arithmetic;
mod control;
mod disguise;
mod entry;
mod extensions;
mod matrix;
mod memory;
mod packed;
mod private;
mod products;
mod registers;

use crate::compile::{Attempt, BackEnd};
use crate::limits::declared_shared_bytes;
use crate::lines::{Lines, NO_ORIGIN};
use crate::output::{Output, TextBound};
use crate::{Sizes, Target, Vendor};
use disguise::{Disguises, VoteRun};
use private::Cells;
use registers::Registers;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::lower::Bound;
use scopegen_core::ssa::{Class, Function, Kind, Node, Opcode, Value, op};
use scopegen_core::{Error, by_opcode};

/// What a module with this kernel alone takes beyond lowering.
pub(crate) fn size_bound(kernel: &Kernel<'_>, lowered: Bound) -> Sizes {
    let text = TextBound { frame: 780, per_argument: 40, per_step: 64 };
    Sizes { workspace: Registers::workspace_size(lowered.nodes), output: text.of(kernel, lowered) }
}

/// A module being printed.
pub(crate) struct Module<'a> {
    out: Output<'a>,
    target: Target,
    /// Ten times the lowest PTX version that has everything printed so far.
    version: u8,
    version_position: usize,
    has_dynamic_shared: bool,
    /// How many sources have been declared.
    files: u32,
}

impl<'a> Module<'a> {
    pub(crate) fn begin(target: Target, mut out: Output<'a>) -> Self {
        let version_position = out.text(".version ").len();
        out.text("?.?\n.target ").text(target.name()).text("\n.address_size 64\n");
        Self {
            out,
            target,
            version: target.0.ptx_version,
            version_position,
            has_dynamic_shared: false,
            files: 0,
        }
    }
}

impl<'a> BackEnd<'a> for Module<'a> {
    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        _: Attempt,
    ) -> Result<(), Error> {
        if declared_shared_bytes(Vendor::Nvidia, function).is_none() && !self.has_dynamic_shared {
            self.has_dynamic_shared = true;
            self.out.text("\n.extern .shared .align 1024 .b8 $dynamic[];\n");
        }
        let mut arena = Arena::new(core::mem::take(&mut function.spare));
        let mut registers = Registers::assign(function, &mut arena)?;
        let disguises = disguise::find(function, &mut registers);
        let lines = Lines::of(kernel).map(|lines| {
            self.files += 1;
            lines.declare_file(self.files, &mut self.out);
            (lines, self.files)
        });
        let out = core::mem::replace(&mut self.out, Output::new(&mut []));
        let (target, version, cells) = (self.target, self.version, Cells::of(function));
        let vote_run = VoteRun::default();
        let mut printer = Printer {
            out,
            function,
            registers,
            target,
            version,
            cells,
            disguises,
            vote_run,
            lines,
        };
        printer.heading(kernel);
        printer.declarations();
        printer.locate(NO_ORIGIN);
        printer.declare_hidden_zero();
        printer.leaves();
        printer.body();
        (self.out, self.version) = (printer.out, printer.version);
        Ok(())
    }

    fn finish(mut self) -> Result<&'a [u8], Error> {
        self.out.patch(
            self.version_position,
            &[b'0' + self.version / 10, b'.', b'0' + self.version % 10],
        );
        self.out.finish()
    }
}

/// Prints one entry.
struct Printer<'a, 'f> {
    out: Output<'a>,
    function: &'f Function<'f>,
    registers: Registers<'f>,
    target: Target,
    version: u8,
    /// Private memory, if it is kept in registers.
    cells: Option<Cells>,
    disguises: Disguises,
    vote_run: VoteRun,
    /// With the number of their file.
    lines: Option<(Lines<'f>, u32)>,
}

impl Printer<'_, '_> {
    #[inline]
    fn locate(&mut self, origin: u32) {
        if let Some((lines, file)) = &mut self.lines {
            lines.locate(*file, origin, &mut self.out);
        }
    }

    fn body(&mut self) {
        let prints = |node: &Node| {
            by_opcode!(node, |opcode| -> bool {
                !matches!(opcode.class(), Class::Leaf | Class::Tuple)
            })
        };
        let mut nodes = self.function.iter().filter(|(_, node)| node.is_live() & prints(node));
        while let Some((value, node)) = nodes.next() {
            self.locate(node.origin);
            if node.is(Opcode::If)
                && let Some((op, target)) = control::lone_jump(value, nodes.clone())
            {
                self.predicate(node.arguments[0]).jump(op, target);
                nodes.nth(1);
                continue;
            }
            self.statement(value, node);
            if self.disguises.results {
                self.pin_result(value, node);
            }
        }
        self.out.text("\tret;\n}\n");
    }

    #[inline]
    fn statement(&mut self, value: Value, node: &Node) {
        use op::{Collective, Ordering::*, Phi, Read, Region};
        let [a, b, _] = node.arguments;
        match node.kind() {
            Kind::Integer(_)
            | Kind::Division(_)
            | Kind::Float(_)
            | Kind::Comparison(_)
            | Kind::Choice(_)
            | Kind::Conversion(_) => self.arithmetic(value, node),
            Kind::Pair(op) => self.packed(op, value, node),
            Kind::Leaf(_) | Kind::Tuple(_) | Kind::Schedule(_) | Kind::Phi(Phi::Phi) => {}
            Kind::Phi(Phi::Write) => self.copy(a, b),
            Kind::Phi(Phi::Read) if self.registers.is_shared(value, a) => {}
            Kind::Phi(Phi::Read) => self.copy(value, a),
            Kind::Region(Region::Entry | Region::Block) => {}
            Kind::Region(Region::If) => self.branch(value, node),
            Kind::Region(Region::Else) => {
                self.out.text("\tbra $E").decimal(a.index()).text(";\n");
                self.label(*b"$L", value);
            }
            Kind::Region(Region::Loop) => self.label(*b"$L", value),
            Kind::Region(Region::End) => self.label(*b"$E", a),
            Kind::Jump(op) => self.predicate(Value::NONE).jump(op, a),
            Kind::Read(Read::Load)
            | Kind::InvariantRead(op::InvariantRead::LoadInvariant)
            | Kind::Ordering(LoadOrdered) => self.load(value, node),
            Kind::Write(op::Write::Store) | Kind::Ordering(StoreOrdered) => self.store(node),
            Kind::Ordering(Atomic) => self.atomic(value, node),
            Kind::Ordering(Fence) => self.fence(node),
            // Not `bar.sync`, which assumes that a warp arrives whole: some lanes may be yet to return.
            Kind::Ordering(Barrier) => _ = self.out.text("\tbarrier.sync 0;\n"),
            Kind::Ordering(op @ (BarrierArrive | BarrierWait)) => {
                let [number, threads] = node.immediates;
                self.out.text(if op == BarrierWait {
                    "\tbarrier.sync "
                } else {
                    "\tbarrier.arrive "
                });
                self.out.decimal(number).text(", ").decimal(threads).text(";\n");
            }
            Kind::Ordering(WarpBarrier) => _ = self.out.text("\tbar.warp.sync 0xffffffff;\n"),
            Kind::Collective(Collective::Vote) => self.vote(value, node),
            Kind::Collective(Collective::Shuffle) => self.shuffle(value, node),
            Kind::Read(Read::MatrixLoad) | Kind::Ordering(MatrixStore) => {
                self.matrix_transfer(value, node)
            }
            Kind::Collective(Collective::MatrixMulAdd) => self.matrix_product(value, node),
            Kind::Read(Read::LoadTiles) | Kind::Ordering(StoreTiles) => {
                self.move_tiles(value, node)
            }
            Kind::Collective(Collective::Mma) => self.mma(value, node),
            Kind::Read(Read::ReadAccumulator) => self.read_accumulator(value, node),
            Kind::Ordering(Require) => self.require(a),
            Kind::Ordering(CopyAsync) => self.copy_async(node),
            Kind::Ordering(Commit | Await) => self.queue(node),
            Kind::Ordering(ClusterBarrier) => {
                _ = self.out.text("\tbarrier.cluster.arrive;\n\tbarrier.cluster.wait;\n")
            }
            Kind::Ordering(MbarrierInit) => self.init(node),
            Kind::Ordering(MbarrierArrive) => self.arrive(node),
            Kind::Ordering(MbarrierWait) => self.await_phase(node),
            Kind::Ordering(TensorLoad | TensorStore) => self.tensor_copy(node),
            Kind::Ordering(AsyncFence) => self.async_fence(node),
            Kind::Ordering(Accumulator) => self.declare_accumulator(value, node),
            Kind::Ordering(WriteAccumulator) => self.write_accumulator(node),
            Kind::Ordering(ProductFence) => _ = self.out.text("\twgmma.fence.sync.aligned;\n"),
            Kind::Ordering(GroupMma) => self.group_mma(node),
            Kind::Ordering(SetRegisters) => self.set_registers(node),
        }
    }
}
