//! Scope IR to scalar [SSA](crate::ssa), in one walk after a survey.
//!
//! This is the interface between this crate and `scopegen`, and changes with any release.
//!
//! Whatever every target needs happens here: procedures, bounds checks, vectors, narrow types, the
//! edge cases of division and conversion, maths functions, and the lane masks of warp operations.
//! The emitter folds and numbers values on the way. The kernel must have been verified.

mod arithmetic;
mod async_bounds;
mod atomics;
mod barriers;
mod bound;
mod builtins;
mod componentwise;
mod control;
mod convert;
mod counter;
mod elements;
mod extensions;
mod fp8;
mod indices;
mod joins;
mod layout;
mod lodgers;
mod maths;
mod matrix;
mod matrix_bounds;
mod memory;
mod metadata;
mod packing;
mod pairs;
mod printing;
mod products;
mod remainder;
mod scans;
mod schedule;
mod survey;
mod tile_products;
mod tiles;
mod variables;
mod warp;

pub use bound::{Bound, bound};
pub use extensions::Extensions;
pub use matrix::MatrixUnit;
pub use tiles::TileLayout;

use crate::arena::Arena;
use crate::ir::{Body, Builtin, Effect, Elem, Extension, Kernel, Op, Operation, Options, RunOrder};
use crate::ssa::{Emitter, Function, Type, Value};
use crate::{Error, ErrorKind, Limit};
use arithmetic::Arithmetic;
use bytemuck::Zeroable;
use survey::Survey;

/// What lowering needs to know about a chip.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// The chip's name, for errors.
    pub target: &'static str,
    /// The lanes of a warp: 32 or 64. Lane masks are integers of as many bits.
    pub warp_size: u32,
    /// Whether it converts to bf16, and multiplies and adds in it, rounding correctly.
    pub bf16: bool,
    /// Whether it takes the minimum and maximum of two 16-bit floats at once.
    pub pair_extremes: bool,
    /// Whether it converts to and from the 8-bit floats.
    pub fp8: bool,
    /// Whether its only atomics on the host's memory are integer add, swap and compare-and-swap.
    pub pcie_atomics_only: bool,
    /// Whether it has barriers for some of a block's warps.
    pub named_barriers: bool,
    /// The most shared memory a block may declare.
    pub shared_bytes: u32,
    /// The most private memory a thread may declare.
    pub private_bytes: u32,
    /// How it holds and multiplies fragments.
    pub matrix_unit: MatrixUnit,
    /// The extensions it has.
    pub extensions: Extensions,
}

/// Lowers a verified kernel into `workspace`.
pub fn lower<'w>(
    kernel: &Kernel<'_>,
    capabilities: &Capabilities,
    workspace: &'w mut [u8],
) -> Result<Function<'w>, Error> {
    let mut arena = Arena::new(workspace);
    let survey = Survey::of(kernel, capabilities, &mut arena)?;
    let components = arena.take(survey.component_count as usize)?;
    // A loop may have a second join, at the end of its trip.
    let carried = arena.take(survey.carried_components.saturating_mul(2))?;
    let lodgings = arena.take(if survey.has_lodgers { components.len() } else { 0 })?;
    lodgings.fill(Zeroable::zeroed());
    let e = Emitter::new(&mut arena, survey.expected_nodes)?;
    let mut lowerer = Lowerer {
        e,
        body: kernel.body(),
        block_size: kernel.block_size(),
        cluster_blocks: kernel.cluster_size().into_iter().fold(1, u32::saturating_mul),
        options: kernel.options(),
        index_type: if kernel.index_type() == Elem::U64 { Type::I64 } else { Type::I32 },
        capabilities,
        arithmetic: Arithmetic::new(kernel.options(), capabilities),
        fences_global_memory: survey.extensions.contains(Extension::TensorCopies)
            && survey.mixes_global_accesses(kernel.options().no_alias),
        survey,
        order: kernel.body().run_order(),
        components,
        carried,
        carried_count: 0,
        lodgings,
        builtins: [Value::NONE; Builtin::ALL.len()],
        offsets: heapless::Deque::new(),
        frames: heapless::Vec::new(),
        reachable: true,
        active: Value::NONE,
        factors_fit: None,
        product_fence: Value::NONE,
        passed_test: Value::NONE,
    };
    lowerer.run()?;
    let Survey { shared_bytes, is_sized_at_launch, private_bytes, extensions, .. } = lowerer.survey;
    let (nodes, spare) = lowerer.e.finish()?;
    Ok(Function {
        nodes,
        block_size: kernel.block_size(),
        shared_bytes,
        is_sized_at_launch,
        private_bytes,
        extensions,
        spare,
    })
}

struct Lowerer<'k, 'w> {
    e: Emitter<'w>,
    body: &'k Body<'k>,
    block_size: [u32; 3],
    cluster_blocks: u32,
    options: Options,
    /// That of a buffer's length.
    index_type: Type,
    capabilities: &'k Capabilities,
    arithmetic: Arithmetic,
    /// Whether an `async_fence` has anything to order in global memory, which costs far more.
    fences_global_memory: bool,
    survey: Survey<'w>,
    /// The operations still to come.
    order: RunOrder<'k>,
    /// The present value of each component of each variable.
    components: &'w mut [Value],
    /// A stack of the phis of the joins that are ahead, and its height.
    carried: &'w mut [joins::Carried],
    carried_count: u32,
    /// A row for each component, if the kernel has [lodgers].
    lodgings: &'w mut [lodgers::Lodging],
    /// Each built-in as last computed.
    builtins: [Value; Builtin::ALL.len()],
    /// Offsets computed ahead for the operations that come next.
    offsets: heapless::Deque<Value, { layout::BATCH }>,
    /// The scopes around the operation at hand.
    frames: heapless::Vec<control::Frame, { Limit::Depth.max() }>,
    reachable: bool,
    /// The mask of the lanes that get here. Kept up only in scopes that hold a warp operation.
    active: Value,
    /// Whether the factors of the present run of group products are all in range.
    factors_fit: Option<Value>,
    /// The latest fence before group products.
    product_fence: Value,
    /// The latest `If` that no thread comes out of.
    passed_test: Value,
}

impl Lowerer<'_, '_> {
    fn run(&mut self) -> Result<(), Error> {
        if self.tracks_lanes() {
            self.active = self.launched_lanes();
        }
        if let Some(counters) = self.survey.counters {
            self.clear_counters(counters);
        }
        let mut skipped_scopes = 0;
        while let Some((index, operation)) = self.order.next() {
            let op = operation.op();
            if !self.reachable && (skipped_scopes > 0 || !op.closes_scope()) {
                skipped_scopes += i32::from(op.opens_scope()) - i32::from(op.closes_scope());
                continue;
            }
            if self.factors_fit.is_some() {
                self.settle_factors(op);
            }
            self.e.origin = index + 1;
            self.operation(index, &operation).map_err(|kind| kind.at(operation.site(index)))?;
            // A `for` has to write its counter before its loop starts.
            if self.survey.has_lodgers && op != Op::For {
                self.put_back(index, &operation);
            }
            self.e.check()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn operation(&mut self, index: u32, operation: &Operation) -> Result<(), ErrorKind> {
        match operation.op() {
            Op::Local => self.declare_local(operation),
            Op::Shared | Op::LocalArray => self.declare_array(index, operation),
            Op::Slice => self.declare_slice(operation),
            Op::View => self.declare_view(operation),
            Op::Matrix => self.declare_matrix(operation)?,
            Op::Len | Op::Shape | Op::Stride => self.metadata(operation),
            Op::IndexOffset => self.index_offset(operation),
            Op::ReadArray => self.read_array(operation),
            Op::WriteGlobal => self.write_global(operation),
            Op::Extract | Op::Insert => self.component_access(operation),
            Op::Sum | Op::Dot => self.sum(operation),
            Op::Bitcast => self.bitcast(operation),
            Op::BarrierArrive | Op::BarrierWait => self.named_barrier(operation)?,
            Op::MatrixCast
            | Op::MatrixLen
            | Op::MatrixExtract
            | Op::MatrixInsert
            | Op::MatrixRow
            | Op::MatrixColumn => self.element_access(operation),
            op => match op.signature().effect {
                Effect::Control => self.control(index, operation)?,
                Effect::Memory => self.memory(operation),
                Effect::Warp => self.warp(operation),
                Effect::WholeWarp => self.matrix(operation),
                Effect::Extension(_) => self.extension(index, operation),
                Effect::Schedule => self.schedule(operation),
                Effect::Prints => self.print(index, operation),
                _ => self.componentwise(operation),
            },
        }
        Ok(())
    }
}
