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
mod private;
mod registers;

use crate::compile::{BackEnd, Effort};
use crate::limits::STATIC_SHARED_BYTES;
use crate::output::{Output, TextBound};
use crate::{Sizes, Target};
use disguise::{Disguises, VoteRun};
use private::Cells;
use registers::Registers;
use scopegen_core::Error;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::lower::Bound;
use scopegen_core::ssa::{Function, Node, Opcode, Value};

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
        }
    }
}

impl<'a> BackEnd<'a> for Module<'a> {
    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        _: Effort,
    ) -> Result<(), Error> {
        if function.shared_bytes > STATIC_SHARED_BYTES && !self.has_dynamic_shared {
            self.has_dynamic_shared = true;
            self.out.text("\n.extern .shared .align 1024 .b8 $dynamic[];\n");
        }
        let mut arena = Arena::new(core::mem::take(&mut function.spare));
        let mut registers = Registers::assign(function, &mut arena)?;
        let disguises = disguise::find(function, &mut registers);
        let out = core::mem::replace(&mut self.out, Output::new(&mut []));
        let (target, version, cells) = (self.target, self.version, Cells::of(function));
        let vote_run = VoteRun::default();
        let mut printer =
            Printer { out, function, registers, target, version, cells, disguises, vote_run };
        printer.heading(kernel);
        printer.declarations();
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
}

impl Printer<'_, '_> {
    fn body(&mut self) {
        let mut nodes = self.function.iter().filter(|(_, node)| node.is_live());
        while let Some((value, node)) = nodes.next() {
            if node.opcode() == Opcode::If
                && let Some(jump) = control::lone_jump(value, nodes.clone())
            {
                self.predicate(node.arguments[0]).jump(jump);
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
        use Opcode::*;
        let [a, b, _] = node.arguments;
        match node.opcode() {
            Const | Special | Argument | Pointer | TensorMap | CountingTable | SharedAddress
            | PrivateAddress => {}
            Entry | List | Part | Slot | Block => {}
            ScheduleBarrier | ScheduleGroupBarrier | WaitVm | WaitLgkm | SetPriority => {}
            Write => self.copy(a, b),
            Read if self.registers.is_shared(value, a) => {}
            Read | Bitcast => self.copy(value, a),
            If => self.branch(value, node),
            Else | Loop | End => self.label(value, node),
            Break | Continue | Return => self.predicate(Value::NONE).jump(node),
            Load | LoadInvariant | LoadOrdered => self.load(value, node),
            Store => self.store(node),
            Atomic => self.atomic(value, node),
            Fence => self.fence(node),
            Barrier | WarpBarrier | Vote | Shuffle => self.collective(value, node),
            MatrixLoad | MatrixStore => self.matrix_transfer(value, node),
            MatrixMulAdd => self.matrix_product(value, node),
            LoadTiles | StoreTiles | Mma | Require | CopyAsync | Commit | Await
            | ClusterBarrier | MbarrierInit | MbarrierArrive | MbarrierWait | TensorLoad
            | TensorStore | AsyncFence | Accumulator | ReadAccumulator | ProductFence
            | GroupMma | SetRegisters => self.extension(value, node),
            Add | Sub | Mul | MulAdd | MulAddWide | MulHighS | MulHighU | DivS | DivU | RemS
            | RemU | MinS | MinU | MaxS | MaxU | And | Or | Xor | Not | Shl | ShrS | ShrU
            | ReverseBits | CountOnes | LeadingZeros | FAdd | FSub | FMul | Fma | FDiv | Recip
            | Sqrt | FNeg | FAbs | FMin | FMax | Floor | Ceil | Trunc | RoundEven | Exp2Approx
            | Log2Approx | RecipApprox | SqrtApprox | SinApprox | CosApprox | Eq | Ne | LtS
            | LeS | LtU | LeU | FEq | FNe | FLt | FLe | Select | Narrow | WidenS | WidenU
            | Half | PackHalves | FloatToFloat | SignedToFloat | UnsignedToFloat
            | FloatToSigned | FloatToUnsigned => self.arithmetic(value, node),
            // Only passes that PTX does not ask for make these.
            InverseS | InverseU | PairAdd | PairSub | PairMul | PairFma => {}
        }
    }
}
