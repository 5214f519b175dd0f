use super::body::Entry;
use super::operation::{Link, Record};
use super::recorder::{Recorder, State};
use super::{Body, Class, Elem, Op, Operation, ReadingStrategy, RunOrder, Variable};
use crate::{Error, ErrorKind};
use core::{cell::RefCell, fmt, ops};

/// The container a kernel is built in: it records operations in the caller's storage.
///
/// Building methods take `&self`, so calls nest like the formula they spell. None of them fails: the
/// scope keeps its first error, ignores what follows, and reports it from
/// [`KernelBuilder::finish`](super::KernelBuilder::finish).
///
/// A scope mentions buffers and scalars by number. Their names, ranks and calling convention are for
/// the [kernel around it](super::KernelBuilder::around) to decide.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, KernelBuilder, Scope};
///
/// let mut storage = [0; 1024];
/// let scope = Scope::root(&mut storage);
/// let [a, b] = [0, 1].map(|input| scope.read_array(input, F32, AbsolutePos));
/// let output = scope.output_array(0, F32);
/// scope.write_global(scope.add(a, b), output, AbsolutePos);
///
/// let builder = KernelBuilder::around("sum", scope);
/// builder.bind(builder.input_array(0, F32), "a", 2);
/// builder.bind(builder.input_array(1, F32), "b", 2);
/// builder.bind(output, "y", 2);
/// assert!(builder.finish()?.parameters().map(|it| it.name).eq(["a", "b", "y"]));
/// # Ok::<(), scopegen::Error>(())
/// ```
pub struct Scope<'a> {
    pub(super) recorder: RefCell<Recorder<'a>>,
}

impl<'a> Scope<'a> {
    /// The outermost scope. `storage` needs no alignment, and its contents do not matter.
    pub fn root(storage: &'a mut [u8]) -> Self {
        Self::resume(storage, State::new())
    }

    pub(super) fn resume(storage: &'a mut [u8], state: State) -> Self {
        Self { recorder: RefCell::new(Recorder { storage, state }) }
    }

    /// Enough storage for this many operations, declarations and scope ends included, whatever
    /// their operands, and for this many parameters and a kernel, whatever their names. Count each
    /// [text](Self::text) as a parameter.
    pub const fn storage_bound(operations: usize, parameters: usize) -> usize {
        let operation = size_of::<Record>() + Operation::MAX_OPERANDS * size_of::<Entry>();
        let parameter = size_of::<Entry>()
            + crate::Limit::NameLength.max().next_multiple_of(size_of::<Entry>());
        operations
            .saturating_mul(operation)
            .saturating_add(parameters.saturating_add(1).saturating_mul(parameter))
    }

    /// An empty scope a level deeper, which inherits `layout_ref` and ends when it is dropped.
    pub fn child(&mut self) -> Child<'_, 'a> {
        self.register(Operation::bare(Op::Block));
        Child(self)
    }

    /// How many scopes are open around the next operation; 0 at the root.
    pub fn depth(&self) -> u8 {
        self.recorder.borrow().depth()
    }

    /// The output whose layout [`read_array`](Self::read_array) follows.
    pub fn layout_ref(&self) -> Option<Variable> {
        Some(self.recorder.borrow().layout_ref()).filter(|layout| *layout != Variable::ABSENT)
    }

    /// The first error, if building has failed.
    pub fn error(&self) -> Option<Error> {
        self.recorder.borrow().state.error
    }

    /// Sets the [index type](Body::index_type) to `u32` or `u64`. It must come before the first operation.
    pub fn set_index_type(&self, elem: Elem) {
        if self.inspect(|body| body.len() > 0 && body.index_type() != elem) {
            let late = ErrorKind::Invalid("the index type is set before the first operation");
            self.record(|_| Err(late.into()));
        }
        self.restore_index_type(elem);
    }

    /// Likewise, for operations that already have their types.
    pub(crate) fn restore_index_type(&self, elem: Elem) {
        self.record(|recorder| {
            if !matches!(elem, Elem::U32 | Elem::U64) {
                return Err(ErrorKind::Invalid("the index type is u32 or u64").into());
            }
            recorder.state.extent.index_type = elem;
            Ok(Variable::ABSENT)
        });
    }

    /// Gives `tag` to the operations recorded from now on. Errors repeat it, so a front end can
    /// point at its own source.
    pub fn set_tag(&self, tag: Option<u32>) {
        self.recorder.borrow_mut().state.tag = tag;
    }

    /// Appends an operation and returns its result, which for one without is valid nowhere.
    pub fn register(&self, operation: Operation) -> Variable {
        self.record(|recorder| recorder.push(operation))
    }

    /// The operations of this scope and those in it, as recorded since the last
    /// [`process`](Self::process).
    pub fn operations(&self) -> impl Iterator<Item = Operation> {
        let start = self.recorder.borrow().level().unprocessed;
        (start..).map_while(|index| self.inspect(|body| body.get(index)))
    }

    /// The most recent local that [`process`](Self::process) would list.
    pub fn last_local_index(&self) -> Option<Variable> {
        let recorder = self.recorder.borrow();
        let body = recorder.body();
        let listed = listed_variables(body, recorder.level().unprocessed);
        listed.filter(|variable| matches!(body.classify(*variable), Some((Class::Local, _)))).last()
    }

    /// The number and strategy of each input that [`read_array`](Self::read_array) has read here.
    pub fn read_globals(&self) -> impl Iterator<Item = (u16, ReadingStrategy)> {
        let depth = self.depth();
        self.operations()
            .filter(move |read| read.op() == Op::ReadArray && read.0.depth == depth)
            .filter_map(|read| {
                let index =
                    self.inspect(|body| Some(body.nameless_parameter(read.operand(0))?.index))?;
                Some((index, read.reading_strategy()))
            })
    }

    /// The variables to declare and the operations to run, of what was recorded since the last call.
    ///
    /// The scope can be used again, and new variables never clash with old ones. A kernel finished
    /// around it still holds everything.
    pub fn process(&mut self) -> Processed<'_> {
        let recorder = self.recorder.get_mut();
        let level = recorder.level();
        recorder.level_mut().unprocessed = recorder.state.extent.operations;
        Processed { body: recorder.body(), opener: level.opener, start: level.unprocessed }
    }

    /// Everything recorded so far, from the root down.
    pub fn body(&mut self) -> Body<'_> {
        self.recorder.get_mut().body()
    }

    /// A copy in other storage, which can be built on independently.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Full`](crate::ErrorKind::Full) if `storage` is too small.
    pub fn clone_into<'b>(&self, storage: &'b mut [u8]) -> Result<Scope<'b>, Error> {
        let recorder = self.recorder.borrow();
        recorder.body().copy_to(storage)?;
        Ok(Scope::resume(storage, recorder.state.clone()))
    }

    pub(crate) fn inspect<T>(&self, read: impl FnOnce(&Body<'_>) -> T) -> T {
        read(&self.recorder.borrow().body())
    }

    pub(super) fn record(
        &self,
        step: impl FnOnce(&mut Recorder<'a>) -> Result<Variable, Error>,
    ) -> Variable {
        self.recorder.borrow_mut().attempt(step).unwrap_or(Variable::ABSENT)
    }
}

impl PartialEq<Scope<'_>> for Scope<'_> {
    fn eq(&self, other: &Scope<'_>) -> bool {
        self.error() == other.error() && self.inspect(|ours| other.inspect(|theirs| ours == theirs))
    }
}

impl Eq for Scope<'_> {}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Scope");
        fields.field("depth", &self.depth()).field("layout_ref", &self.layout_ref());
        self.inspect(|body| fields.field("operations", body).field("error", &self.error()).finish())
    }
}

/// A [`Scope`] nested in the one it borrows. Dropping it ends it.
#[derive(Debug)]
#[must_use = "dropping it ends the scope"]
pub struct Child<'parent, 'a>(&'parent mut Scope<'a>);

impl<'a> ops::Deref for Child<'_, 'a> {
    type Target = Scope<'a>;

    fn deref(&self) -> &Scope<'a> {
        self.0
    }
}

impl ops::DerefMut for Child<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}

impl Drop for Child<'_, '_> {
    fn drop(&mut self) {
        self.register(Operation::bare(Op::End));
    }
}

/// What [`Scope::process`] hands out.
#[derive(Clone, Copy, Debug)]
pub struct Processed<'a> {
    body: Body<'a>,
    opener: u32,
    start: u32,
}

impl<'a> Processed<'a> {
    /// The scope's own locals, slices and fragments.
    pub fn variables(&self) -> impl Iterator<Item = Variable> + use<'a> {
        listed_variables(self.body, self.start)
    }

    /// The operations to run, in the order of [`RunOrder`], without the scope's own declarations
    /// that do nothing else.
    pub fn operations(&self) -> impl Iterator<Item = Operation> + use<'a> {
        let depth = self.body.opener(self.opener).0.depth;
        let only_declares = move |operation: &Operation| {
            matches!(operation.op(), Op::Local | Op::Matrix) && operation.0.depth == depth
        };
        let order = RunOrder::new(self.body, self.opener, self.start);
        order.map(|(_, operation)| operation).filter(move |operation| !only_declares(operation))
    }

    /// Where to look its variables up.
    pub const fn body(&self) -> Body<'a> {
        self.body
    }
}

/// The listed variables of the open scope that the operations from `start` on belong to.
fn listed_variables(body: Body<'_>, start: u32) -> impl Iterator<Item = Variable> {
    let at = move |index| Some((index, body.get(index)?));
    let own = core::iter::successors(at(start), move |(index, operation)| {
        at(if operation.op().opens_scope() { operation.link(Link::Closer) } else { index + 1 })
    });
    own.filter(|(index, operation)| {
        let listed = !matches!(operation.op(), Op::For | Op::Shared | Op::LocalArray);
        listed && operation.declares(*index) && !operation.is_unlisted()
    })
    .map(|(index, _)| Variable::declared_at(index))
}
