//! A kernel and its launch, written together.

use super::answer::Expectation;
use super::array::View;
use super::probe::{Listed, Oracle, Results};
use super::{Array, Number};
use crate::case::{Buffer, Case, Expected};
use crate::launch::Binding;
use crate::suite::BuildError;
use scopegen::ir::Builtin::AbsolutePos;
use scopegen::ir::{
    Constant, Convention, Elem, Item, Kernel, KernelBuilder, Op, Operand, Options, ParameterKind,
    Scope, Variable,
};
use scopegen_runtime::{heap, raw};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

/// The shape of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) cluster: [u32; 3],
}

/// A [`Scope`] whose parameters come with their contents, and whose values can be given
/// expectations. Threads are numbered by `absolute_pos`.
pub(crate) struct Draft<'a> {
    builder: KernelBuilder<'a>,
    options: Options,
    /// How many threads the next probe has room for.
    threads: Cell<u32>,
    ledger: RefCell<Ledger>,
}

/// What the launch supplies.
#[derive(Default)]
struct Ledger {
    buffers: Vec<Buffer>,
    /// By parameter name, each with its index in `buffers`.
    views: HashMap<String, (usize, View)>,
    scalars: HashMap<String, Constant>,
    /// The input that all loaded values of one type share.
    operands: Vec<(Item, (Variable, Vec<Constant>))>,
    results: Vec<(Item, Results)>,
    /// The lines to expect, and the size of the log if that is not the usual one.
    printed: Option<(String, Option<usize>)>,
}

impl Draft<'_> {
    /// The case that `write` drafts.
    pub(crate) fn case(
        name: &str,
        geometry: Geometry,
        options: Options,
        write: &dyn Fn(&Draft<'_>),
    ) -> Result<Case, BuildError> {
        let mut ledger = Ledger::default();
        let kernel = heap::build(|storage| {
            let builder = KernelBuilder::new(name, storage)
                .block_size(geometry.block)
                .cluster_size(geometry.cluster);
            let draft = Draft {
                builder: builder.options(|it| *it = options),
                options,
                threads: Cell::new(geometry.grid.iter().chain(&geometry.block).product()),
                ledger: RefCell::default(),
            };
            write(&draft);
            ledger = draft.ledger.into_inner();
            draft.builder.finish()
        })?;
        for (item, (_, values)) in std::mem::take(&mut ledger.operands) {
            ledger.add(Array::input(&operands_name(item), item, values).buffer, View::default());
        }
        for (_, results) in std::mem::take(&mut ledger.results) {
            ledger.add(results.into_buffer(), View::default());
        }
        let bindings = ledger.bindings(&kernel.kernel());
        let mut case = Case::new(kernel.clone(), geometry.grid, ledger.buffers, &bindings)?;
        let log = case.buffers.iter_mut().find(|it| it.name == raw::LOG_NAME);
        if let Some((expected, size)) = ledger.printed {
            let log = log.expect("a kernel that prints has a log");
            if let Some(size) = size {
                log.before = raw::fresh_log(size).to_vec().into();
            }
            log.after = Expected::Satisfying(Arc::new(move |bytes| {
                let actual = raw::printed(&kernel.kernel(), bytes);
                let wrong = || format!("expected {expected:?}, actual {actual:?}");
                (actual == expected).then_some(()).ok_or_else(wrong)
            }));
        }
        Ok(case)
    }

    /// The kernel's options.
    pub(crate) fn options(&self) -> Options {
        self.options
    }

    /// The type of the kernel's positions and lengths.
    pub(crate) fn index_type(&self) -> Elem {
        self.item(AbsolutePos.into()).map_or(Elem::U32, Item::elem)
    }

    /// How many threads there are, or are left in [`first_threads`](Self::first_threads).
    pub(crate) fn threads(&self) -> u32 {
        self.threads.get()
    }

    /// Runs `body` in the first `count` threads only.
    pub(crate) fn first_threads(&self, count: u32, body: impl FnOnce()) {
        let all = self.threads.replace(count.min(self.threads()));
        self.if_then(self.lt(AbsolutePos, count), body);
        self.threads.set(all);
    }

    /// Runs `body` once, in a scope of its own.
    pub(crate) fn block(&self, body: impl FnOnce()) {
        self.apply(Op::Block, &[]);
        body();
        self.apply(Op::End, &[]);
    }

    /// Adds a buffer.
    pub(crate) fn bind(&self, array: Array) -> Variable {
        let rank = array.view.shape.len() as u8;
        let variable = self.builder.parameter(array.kind, &array.buffer.name, array.item, rank);
        self.ledger.borrow_mut().add(array.buffer, array.view);
        variable
    }

    /// Adds a buffer that is the same allocation as the one called `original`.
    pub(crate) fn alias(
        &self,
        kind: ParameterKind,
        name: &str,
        item: Item,
        original: &str,
    ) -> Variable {
        let views = &mut self.ledger.borrow_mut().views;
        views.insert(name.into(), (views[original].0, View::default()));
        self.builder.parameter(kind, name, item, 0)
    }

    /// Adds a scalar.
    pub(crate) fn scalar(&self, elem: Elem, value: impl Number) -> Variable {
        let scalars = &mut self.ledger.borrow_mut().scalars;
        let name = format!("scalar{}", scalars.len());
        scalars.insert(name.clone(), value.to(elem));
        self.builder.scalar(&name, elem)
    }

    /// Adds an input that holds `values`, component by component.
    pub(crate) fn input(
        &self,
        item: impl Into<Item> + Copy,
        values: impl IntoIterator<Item: Number>,
    ) -> Variable {
        self.bind(Array::input(&self.fresh_name("input"), item, values))
    }

    /// A name that no buffer has yet.
    pub(crate) fn fresh_name(&self, stem: &str) -> String {
        format!("{stem}{}", self.ledger.borrow().buffers.len())
    }

    /// A value that the compiler cannot know. `value` is given `thread × width + component`.
    pub(crate) fn loaded<T: Number>(
        &self,
        item: impl Into<Item>,
        value: impl FnMut(u32) -> T,
    ) -> Variable {
        let (item, ledger) = (item.into(), &mut *self.ledger.borrow_mut());
        let width = u32::from(item.width());
        let (input, values) = entry(&mut ledger.operands, item, || {
            (self.builder.input(&operands_name(item), item), Vec::new())
        });
        let first = values.len() as u32 / width;
        values.extend((0..self.threads() * width).map(value).map(|it| it.to(item.elem())));
        self.load_unchecked(*input, self.own_index(first))
    }

    /// `value` as a constant, or else [`loaded`](Self::loaded).
    pub(crate) fn constant_if(
        &self,
        is_constant: bool,
        elem: Elem,
        value: impl Number,
    ) -> Variable {
        if is_constant { self.constant(value.to(elem)) } else { self.loaded(elem, |_| value) }
    }

    /// Checks `value` in each thread. `expected` is given `thread × width + component`. In a loop, the
    /// last trip counts.
    pub(crate) fn expect<T: Expectation>(
        &self,
        label: &str,
        value: impl Into<Variable>,
        expected: impl Fn(u32) -> T,
    ) {
        let value = value.into();
        let Some(item) = self.item(value) else { return };
        let width = u32::from(item.width());
        let answers = (0..self.threads() * width).map(|it| expected(it).answer(item.elem()));
        self.probe(value, Listed { label: label.into(), width, answers: answers.collect() });
    }

    /// Checks all that the launch prints.
    pub(crate) fn expect_printed(&self, lines: String) {
        self.ledger.borrow_mut().printed = Some((lines, None));
    }

    /// Likewise, with a log of `size` bytes.
    pub(crate) fn expect_printed_in(&self, size: usize, lines: String) {
        self.ledger.borrow_mut().printed = Some((lines, Some(size)));
    }

    pub(super) fn probe(&self, value: Variable, oracle: impl Oracle + 'static) {
        let Some(item) = self.item(value) else { return };
        let ledger = &mut *self.ledger.borrow_mut();
        let results = entry(&mut ledger.results, item, || {
            Results::new(item, self.builder.output(&Results::name(item), item))
        });
        let first = results.reserve(self.threads(), Box::new(oracle));
        self.store_unchecked(results.variable, self.own_index(first), value);
    }

    /// The thread's item among those from `first` on.
    fn own_index(&self, first: u32) -> Operand {
        if self.threads() == 1 { first.into() } else { self.add(AbsolutePos, first).into() }
    }
}

/// The entry for `item`. A list keeps the order of the buffers the same from run to run.
fn entry<T>(entries: &mut Vec<(Item, T)>, item: Item, make: impl FnOnce() -> T) -> &mut T {
    let position = entries.iter().position(|(key, _)| *key == item).unwrap_or_else(|| {
        entries.push((item, make()));
        entries.len() - 1
    });
    &mut entries[position].1
}

fn operands_name(item: Item) -> String {
    format!("operands_{item}")
}

impl<'a> Deref for Draft<'a> {
    type Target = Scope<'a>;

    fn deref(&self) -> &Scope<'a> {
        &self.builder
    }
}

impl Ledger {
    fn add(&mut self, buffer: Buffer, view: View) {
        self.views.insert(buffer.name.clone(), (self.buffers.len(), view));
        self.buffers.push(buffer);
    }

    fn bindings(&self, kernel: &Kernel<'_>) -> Vec<Binding> {
        let ranks = self.views.values().map(|(_, view)| view.shape.len());
        let is_cubecl = kernel.options().convention == Convention::CubeCl;
        let least_rank = ranks.max().filter(|_| is_cubecl).unwrap_or(0);
        let bindings = kernel.parameters().map(|parameter| match self.views.get(parameter.name) {
            Some((allocation, view)) => {
                let size = self.buffers[*allocation].before.size();
                view.binding(&parameter, *allocation, size, least_rank, kernel.index_type())
            }
            None => Binding::Scalar(self.scalars[parameter.name]),
        });
        bindings.collect()
    }
}
