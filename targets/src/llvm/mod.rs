//! The LLVM back end. It prints each live SSA node as a few lines of AMDGPU LLVM IR, in the dialect
//! of LLVM 22, which declares intrinsics by itself. The text needs no device library.
//!
//! Slots become `alloca`s, which LLVM's optimiser turns into phis. No instruction carries a
//! fast-math or no-wrap flag: lowering has already taken every liberty that the kernel allows.

mod arithmetic;
mod control;
mod entry;
mod matrix;
mod memory;
mod pointers;
mod template;
mod wave;

use crate::compile::{BackEnd, Effort};
use crate::output::{Output, TextBound};
use crate::{Sizes, Target};
use control::Label;
use pointers::Pointers;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::lower::Bound;
use scopegen_core::ssa::{Function, Node, Opcode, Value};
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
}

impl<'a> Module<'a> {
    pub(crate) fn begin(target: Target, mut out: Output<'a>) -> Self {
        out.text(HEADER);
        Self { out, target, kernels: 0 }
    }
}

impl<'a> BackEnd<'a> for Module<'a> {
    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        _: Effort,
    ) -> Result<(), Error> {
        let mut arena = Arena::new(core::mem::take(&mut function.spare));
        let pointers = Pointers::find(function, &mut arena)?;
        let mut printer = Printer {
            out: &mut self.out,
            function,
            pointers,
            target: self.target,
            kernel_number: self.kernels,
            value: Value::NONE,
            block: Some(Label::ENTRY),
        };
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
        use Opcode::*;
        match node.opcode() {
            Const | Special | Argument | Pointer | TensorMap | CountingTable | SharedAddress
            | PrivateAddress => {}
            Entry | List | Part | Slot | Block => {}
            Write => self.print("store $B, ptr addrspace(5) $a"),
            Read => self.print("$v = load $t, ptr addrspace(5) $a"),
            If | Else | Loop | End | Break | Continue | Return => self.control(node),
            Load | LoadInvariant | LoadOrdered | Store | Atomic => self.access(node),
            Fence => self.fence(node),
            Barrier | WarpBarrier | Vote | Shuffle => self.collective(node),
            ScheduleBarrier | ScheduleGroupBarrier | WaitVm | WaitLgkm | SetPriority => {
                self.direction(node)
            }
            MatrixMulAdd => self.matrix_product(node),
            Add | MulAdd | MulAddWide if self.pointers.space(self.value).is_some() => {
                self.derived_pointer(node)
            }
            Add | Sub | Mul | MulAdd | MulAddWide | MulHighS | MulHighU | DivS | DivU | RemS
            | RemU | MinS | MinU | MaxS | MaxU | And | Or | Xor | Not | Shl | ShrS | ShrU
            | ReverseBits | CountOnes | LeadingZeros | FAdd | FSub | FMul | Fma | FDiv | Recip
            | Sqrt | FNeg | FAbs | FMin | FMax | Floor | Ceil | Trunc | RoundEven | Exp2Approx
            | Log2Approx | RecipApprox | SqrtApprox | SinApprox | CosApprox | Eq | Ne | LtS
            | LeS | LtU | LeU | FEq | FNe | FLt | FLe | Select | Narrow | WidenS | WidenU
            | Bitcast | Half | PackHalves | FloatToFloat | SignedToFloat | UnsignedToFloat
            | FloatToSigned | FloatToUnsigned => self.arithmetic(node)?,
            InverseS | InverseU | PairAdd | PairSub | PairMul | PairFma | MatrixLoad
            | MatrixStore | LoadTiles | StoreTiles | Mma | Require | CopyAsync | Commit | Await
            | ClusterBarrier | MbarrierInit | MbarrierArrive | MbarrierWait | TensorLoad
            | TensorStore | AsyncFence | Accumulator | ReadAccumulator | ProductFence
            | GroupMma | SetRegisters => {
                return Err(NO_SUCH_OPERATION);
            }
        }
        Ok(())
    }
}
