//! The LLVM back end. It prints each live SSA node as a few lines of AMDGPU LLVM IR, in the dialect
//! of LLVM 22, which declares intrinsics by itself. The text needs no device library.
//!
//! Our phis become `alloca`s, of which LLVM's optimiser makes its own. No instruction carries a
//! fast-math or no-wrap flag: lowering has already taken every liberty that the kernel allows.

mod arithmetic;
mod control;
mod debug;
mod entry;
mod matrix;
mod memory;
mod pointers;
mod template;
mod wave;

use crate::compile::{Attempt, BackEnd};
use crate::output::{Output, TextBound};
use crate::{Sizes, Target};
use control::Label;
use debug::Debug;
use pointers::Pointers;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::lower::Bound;
use scopegen_core::ssa::{Function, Kind, Node, Value, op};
use scopegen_core::{Error, ErrorKind};

const HEADER: &str = r#"target triple = "amdgcn-amd-amdhsa"

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
"#;

const NO_SUCH_OPERATION: ErrorKind =
    ErrorKind::Invalid("lowering gave an operation that AMD chips do not have");

/// What a module with this kernel alone takes beyond lowering.
pub(crate) fn size_bound(kernel: &Kernel<'_>, lowered: Bound) -> Sizes {
    let text = TextBound { frame: 768, per_argument: 32, per_step: 128 };
    Sizes { workspace: Pointers::workspace_size(lowered.nodes), output: text.of(kernel, lowered) }
}

/// A module being printed.
pub(crate) struct Module<'a> {
    out: Output<'a>,
    target: Target,
    kernels: u32,
    has_line_info: bool,
}

impl<'a> Module<'a> {
    pub(crate) fn begin(target: Target, mut out: Output<'a>) -> Self {
        out.text(HEADER);
        Self { out, target, kernels: 0, has_line_info: false }
    }
}

impl<'a> BackEnd<'a> for Module<'a> {
    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        _: Attempt,
    ) -> Result<(), Error> {
        let mut arena = Arena::new(core::mem::take(&mut function.spare));
        let pointers = Pointers::find(function, &mut arena)?;
        let debug = Debug::of(kernel);
        if debug.is_some() && !core::mem::replace(&mut self.has_line_info, true) {
            self.out.text(debug::FLAG);
        }
        let mut printer = Printer {
            out: &mut self.out,
            function,
            pointers,
            target: self.target,
            kernel_number: self.kernels,
            value: Value::NONE,
            block: Some(Label::ENTRY),
            debug,
        };
        printer.declare_source(kernel);
        printer.heading(kernel);
        printer.body()?;
        self.kernels += 1;
        Ok(())
    }

    fn finish(self) -> Result<&'a [u8], Error> {
        self.out.finish()
    }
}

/// Prints one function.
struct Printer<'a, 'f> {
    out: &'f mut Output<'a>,
    function: &'f Function<'f>,
    pointers: Pointers<'f>,
    target: Target,
    /// Tells its shared memory from that of the module's other kernels.
    kernel_number: u32,
    /// The node at hand.
    value: Value,
    /// The basic block that is open; none after a jump.
    block: Option<Label>,
    debug: Option<Debug<'f>>,
}

impl Printer<'_, '_> {
    fn body(&mut self) -> Result<(), ErrorKind> {
        let nodes = self.function.iter().filter(|(_, node)| node.is_live());
        for (value, node) in nodes.clone() {
            self.value = value;
            self.on_entry(node);
        }
        for (value, node) in nodes {
            self.value = value;
            self.statement(node)?;
        }
        self.terminate("ret void", &[]);
        self.out.text("}\n");
        Ok(())
    }

    fn statement(&mut self, node: &Node) -> Result<(), ErrorKind> {
        use op::{Collective, Integer, Jump, Ordering::*, Phi, Read, Region};
        let a = node.arguments[0];
        match node.kind() {
            Kind::Leaf(_) | Kind::Tuple(_) | Kind::Phi(Phi::Phi) => {}
            Kind::Phi(Phi::Write) => self.print("store $B, ptr addrspace(5) $a"),
            Kind::Phi(Phi::Read) => self.print("$v = load $t, ptr addrspace(5) $a"),
            Kind::Region(Region::Entry | Region::Block) => {}
            Kind::Region(Region::If) => self.fork(node),
            Kind::Region(Region::Else) => {
                self.jump(Label::end(a));
                self.start(Label::other_arm(a));
            }
            Kind::Region(Region::Loop) => self.start(Label::trip(self.value)),
            Kind::Region(Region::End) => self.start(Label::end(a)),
            Kind::Jump(Jump::Break) => self.jump(Label::end(a)),
            Kind::Jump(Jump::Continue) => self.jump(Label::trip(a)),
            Kind::Jump(Jump::Return) => self.terminate("ret void", &[]),
            Kind::Read(Read::Load)
            | Kind::InvariantRead(op::InvariantRead::LoadInvariant)
            | Kind::Write(op::Write::Store)
            | Kind::Ordering(LoadOrdered | StoreOrdered | Atomic) => self.access(node),
            Kind::Ordering(Fence) => self.fence(node),
            Kind::Ordering(Barrier) => self.print(wave::BARRIER),
            Kind::Ordering(WarpBarrier) => self.print(wave::WARP_BARRIER),
            Kind::Collective(Collective::Vote) => self.print(wave::VOTE),
            Kind::Collective(Collective::Shuffle) => self.shuffle(node),
            Kind::Collective(Collective::MatrixMulAdd) => self.matrix_product(node),
            Kind::Schedule(op) => self.direction(op, node),
            Kind::Integer(Integer::Add | Integer::MulAdd | Integer::MulAddWide)
                if self.pointers.space(self.value).is_some() =>
            {
                self.derived_pointer(node)
            }
            Kind::Integer(_)
            | Kind::Division(_)
            | Kind::Float(_)
            | Kind::Comparison(_)
            | Kind::Choice(_)
            | Kind::Conversion(_) => self.arithmetic(node)?,
            Kind::Pair(op) => self.packed(op, node)?,
            Kind::Read(Read::MatrixLoad | Read::LoadTiles | Read::ReadAccumulator)
            | Kind::Collective(Collective::Mma)
            | Kind::Ordering(
                MatrixStore | BarrierArrive | BarrierWait | StoreTiles | Require | CopyAsync
                | Commit | Await | ClusterBarrier | MbarrierInit | MbarrierArrive | MbarrierWait
                | TensorLoad | TensorStore | AsyncFence | Accumulator | WriteAccumulator
                | ProductFence | GroupMma | SetRegisters,
            ) => return Err(NO_SUCH_OPERATION),
        }
        Ok(())
    }
}
