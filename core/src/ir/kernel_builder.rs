//! Gives a scope a name and bindings, and finishes it as a kernel.

use super::kernel::Heading;
use super::recorder::Recorder;
use super::{Body, Elem, Item, Kernel, Options, ParameterKind, Scope, Variable};
use crate::{Error, ErrorKind, Limit};
use core::{fmt::Write, ops};

/// A kernel being built: its bindings, around a root [`Scope`] that it dereferences to.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, KernelBuilder};
///
/// let mut storage = [0; 2048];
/// let s = KernelBuilder::new("row_sums", &mut storage).block_size([64, 1, 1]);
/// let (x, y) = (s.input_tensor("x", F32, 2), s.output("y", F32));
/// let (sum, row) = (s.zero(F32), s.mul(AbsolutePos, s.stride(x, 0)));
/// s.for_range(0, s.shape(x, 1), |column| {
///     s.assign(sum, s.add(sum, s.load(x, s.add(row, column))));
/// });
/// s.store(y, AbsolutePos, sum);
/// assert_eq!(s.finish()?.parameters().count(), 2);
/// # Ok::<(), scopegen::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "errors show only when the kernel is finished"]
pub struct KernelBuilder<'a> {
    heading: Heading,
    scope: Scope<'a>,
}

impl<'a> KernelBuilder<'a> {
    /// An empty kernel with blocks of 256 threads, each its own cluster, and default options.
    pub fn new(name: &str, storage: &'a mut [u8]) -> Self {
        Self::around(name, Scope::root(storage))
    }

    /// A kernel around a scope that may already be filled. The parameters it mentions can be
    /// [bound](Self::bind); the rest are called `input0`, `output0`, `scalar_f32_0` and so on.
    pub fn around(name: &str, scope: Scope<'a>) -> Self {
        let name = scope.recorder.borrow_mut().attempt(|recorder| Ok(recorder.name(name)?));
        let heading = Heading {
            name: name.unwrap_or_default(),
            block_size: [256, 1, 1],
            cluster_size: [1; 3],
            options: Options::default(),
            has_line_info: false,
        };
        Self { heading, scope }
    }

    /// Sets the threads of a block along x, y and z.
    pub fn block_size(mut self, size: [u32; 3]) -> Self {
        self.heading.block_size = size;
        self
    }

    /// Sets the blocks of a cluster along x, y and z: those that [`Cluster`](crate::MemoryScope::Cluster)
    /// scope reaches. A chip without clusters refuses more than one.
    pub fn cluster_size(mut self, size: [u32; 3]) -> Self {
        self.heading.cluster_size = size;
        self
    }

    /// Sets the type of built-ins, lengths, shapes and strides. It is `u32` unless this makes it `u64`, which
    /// must come before the first operation.
    pub fn index_type(self, elem: Elem) -> Self {
        self.scope.set_index_type(elem);
        self
    }

    /// Changes options: `builder.options(|o| o.contract = true)`.
    pub fn options(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.heading.options);
        self
    }

    /// Adds a flat input buffer.
    pub fn input(&self, name: &str, item: impl Into<Item>) -> Variable {
        self.parameter(ParameterKind::Input, name, item.into(), 0)
    }

    /// Adds a flat output buffer.
    pub fn output(&self, name: &str, item: impl Into<Item>) -> Variable {
        self.parameter(ParameterKind::Output, name, item.into(), 0)
    }

    /// Adds an input that is launched with a shape and strides of `rank` dimensions.
    pub fn input_tensor(&self, name: &str, item: impl Into<Item>, rank: u8) -> Variable {
        self.parameter(ParameterKind::Input, name, item.into(), rank)
    }

    /// Adds an output that is launched with a shape and strides of `rank` dimensions.
    pub fn output_tensor(&self, name: &str, item: impl Into<Item>, rank: u8) -> Variable {
        self.parameter(ParameterKind::Output, name, item.into(), rank)
    }

    /// Adds a scalar, which operations can use as it is.
    pub fn scalar(&self, name: &str, elem: Elem) -> Variable {
        self.parameter(ParameterKind::Scalar, name, elem.into(), 0)
    }

    /// Adds a parameter of any kind, numbered after the last of its series.
    pub fn parameter(&self, kind: ParameterKind, name: &str, item: Item, rank: u8) -> Variable {
        let parameter = self.record(|recorder| {
            let series = recorder.body().nameless_parameters();
            let last =
                series.filter(|it| it.kind == kind && (it.is_buffer() || it.item == item)).last();
            let index = last.map_or(Some(0), |last| last.index.checked_add(1));
            Ok(recorder.parameter(
                kind,
                index.ok_or(ErrorKind::TooMany(Limit::Parameters))?,
                item,
            )?)
        });
        self.bind(parameter, name, rank);
        parameter
    }

    /// Names a parameter that the scope mentioned by number, and gives a buffer its rank.
    pub fn bind(&self, parameter: Variable, name: &str, rank: u8) {
        self.record(|recorder| Ok(bind(recorder, parameter, name, rank).map(|()| parameter)?));
    }

    /// The kernel, verified.
    ///
    /// # Errors
    ///
    /// The first error in building it, such as [full](ErrorKind::Full) storage, or else the first
    /// that [`verify`](crate::verify()) finds.
    pub fn finish(self) -> Result<Kernel<'a>, Error> {
        let mut recorder = self.scope.recorder.into_inner();
        recorder.attempt(|recorder| Ok(name_the_unbound(recorder)?));
        if let Some(error) = recorder.state.error {
            return Err(error);
        }
        let kernel = Kernel {
            heading: self.heading,
            body: Body::new(recorder.storage, recorder.state.extent),
        };
        crate::verify(&kernel).map(|()| kernel)
    }
}

pub(super) fn bind(
    recorder: &mut Recorder<'_>,
    variable: Variable,
    name: &str,
    rank: u8,
) -> Result<(), ErrorKind> {
    let body = recorder.body();
    let parameter =
        body.parameter(variable).ok_or(ErrorKind::Invalid("only a parameter can be bound"))?;
    if !parameter.is_buffer() && (rank != 0 || parameter.item.width() != 1) {
        return Err(ErrorKind::Invalid("a scalar parameter has one component and no rank"));
    }
    if usize::from(rank) > Limit::Rank.max() {
        return Err(ErrorKind::TooMany(Limit::Rank));
    }
    if body
        .parameters()
        .any(|other| other.name == name && other.variable != variable && !name.is_empty())
    {
        return Err(ErrorKind::Invalid("two parameters have the same name"));
    }
    let name = recorder.name(name)?;
    recorder.edit_parameter(variable, |entry| {
        (entry.low_or_name, entry.name_length, entry.rank) = (name.row, name.length, rank);
    });
    Ok(())
}

fn name_the_unbound(recorder: &mut Recorder<'_>) -> Result<(), ErrorKind> {
    loop {
        let Some(unbound) = recorder.body().parameters().find(|it| it.name.is_empty()) else {
            return Ok(());
        };
        let mut name = heapless::String::<24>::new();
        let written = match unbound.kind {
            ParameterKind::Scalar => write!(name, "scalar_{}_{}", unbound.item, unbound.index),
            kind => write!(name, "{kind}{}", unbound.index),
        };
        written.map_err(|_| ErrorKind::TooMany(Limit::NameLength))?;
        let variable = unbound.variable;
        bind(recorder, variable, &name, 0)?;
    }
}

impl<'a> ops::Deref for KernelBuilder<'a> {
    type Target = Scope<'a>;

    fn deref(&self) -> &Scope<'a> {
        &self.scope
    }
}

impl ops::DerefMut for KernelBuilder<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.scope
    }
}
