//! Parameters and shared arrays. Each comes into being when a statement first wants it, with contents
//! that depend only on the seed and its name.

use super::Generator;
use super::memory::{Array, Space};
use super::values::{INDEX, number};
use crate::case::Tolerance;
use crate::fuzz::sample::{Parameter, Start};
use crate::suite::samples;
use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use scopegen::ir::{Constant, Elem, Item, ParameterKind};
use std::hash::BuildHasher;

/// What a buffer starts with.
#[derive(Clone, Copy)]
pub(super) enum Fill<'a> {
    Any,
    /// Whole numbers from −2 to 2, whose sums and products are exact.
    Small,
    Poison,
    Exactly(u32),
    /// The memory of this other buffer.
    Alias(&'a str),
}

impl Generator<'_> {
    /// Finds or adds a parameter, and gives its index.
    pub(super) fn parameter(
        &mut self,
        kind: ParameterKind,
        name: &str,
        item: Item,
        length: u32,
        fill: Fill<'_>,
    ) -> usize {
        if let Some(index) = self.parameters.iter().position(|it| it.name == name) {
            return index;
        }
        let mut rng = Rng::with_seed(FxBuildHasher.hash_one((self.recipe.seed, name)));
        let rank = if kind == ParameterKind::Scalar { 0 } else { self.theme.rank };
        let [shape, strides] = [(); 2].map(|()| (0..rank).map(|_| rng.u64(1..=12)).collect());
        let (elem, elements) = (item.elem(), 0..length * u32::from(item.width()));
        let start = match fill {
            Fill::Any => {
                let edges = samples::edges(elem);
                Start::Values(elements.map(|_| number(elem, &edges, &mut rng)).collect())
            }
            Fill::Small => Start::Values(
                elements.map(|_| Constant::converted(elem, rng.i32(-2..=2))).collect(),
            ),
            Fill::Exactly(value) => {
                Start::Values(elements.map(|_| Constant::converted(elem, value)).collect())
            }
            Fill::Poison => Start::Poison,
            Fill::Alias(other) => Start::Alias(other.into()),
        };
        let (name, tolerance) = (name.into(), Tolerance::Exact);
        self.parameters.push(Parameter {
            kind,
            name,
            item,
            length,
            shape,
            strides,
            start,
            tolerance,
        });
        self.parameters.len() - 1
    }

    pub(super) fn scalar_parameter(&mut self, elem: Elem) -> String {
        let name = format!("{}_{elem}", self.pick(&["a", "b"]));
        self.parameter(ParameterKind::Scalar, &name, elem.into(), 1, Fill::Any);
        name
    }

    /// Enough for each thread to have an item.
    pub(super) fn input_length(&self) -> u32 {
        self.theme.threads() + 3
    }

    /// A buffer that nothing writes.
    pub(super) fn input(&mut self, item: Item) -> Array {
        let (name, length) = (format!("in_{item}"), self.input_length());
        self.parameter(ParameterKind::Input, &name, item, length, Fill::Any);
        Array { name, id: 0, item, length, space: Space::Input }
    }

    /// An expression for a value that depends on no variable.
    pub(super) fn fresh(&mut self, item: Item, is_uniform: bool) -> String {
        let index = match (is_uniform, self.rng.u32(..3)) {
            (true, 0) => "@@block_pos".into(),
            (true, _) => self.rng.u32(..4).to_string(),
            (false, 0) => "@@absolute_pos".into(),
            (false, _) => {
                let (step, length) = (self.rng.u32(1..64), self.input_length());
                let moved = self
                    .temporary(self.index_item(), &format!("fma @@absolute_pos, {step}, {step}"));
                self.temporary(self.index_item(), &format!("rem {moved}, {length}"))
            }
        };
        format!("load {}, {index}", self.input(item).name)
    }

    /// Adds `length` items to an output that starts poisoned. Gives its name and the first's index.
    pub(super) fn results(
        &mut self,
        item: Item,
        tolerance: Tolerance,
        length: u32,
    ) -> (String, u32) {
        let name = match tolerance {
            Tolerance::Ulps(ulps) => format!("within_{ulps}_{item}"),
            _ => format!("out_{item}"),
        };
        let index = self.parameter(ParameterKind::Output, &name, item, 0, Fill::Poison);
        let output = &mut self.parameters[index];
        output.tolerance = tolerance;
        output.length += length;
        (name, output.length - length)
    }

    /// An output, and the index of an item in it that only this thread writes, and only here.
    pub(super) fn result_cell(&mut self, item: Item, tolerance: Tolerance) -> (String, String) {
        match self.results(item, tolerance, self.theme.threads()) {
            (name, 0) => (name, "@@absolute_pos".into()),
            (name, first) => {
                (name, self.temporary(self.index_item(), &format!("add @@absolute_pos, {first}")))
            }
        }
    }

    /// A shared array, which the block fills before anything else.
    pub(super) fn shared_array(
        &mut self,
        name: String,
        item: Item,
        length: u32,
        fill: Fill<'_>,
    ) -> Array {
        if !self.shared.contains(&name) {
            self.fill_shared("shared", &name, item, length, fill);
            self.shared.push(name.clone());
        }
        Array { name, id: 0, item, length, space: Space::Shared }
    }

    pub(super) fn fill_shared(
        &mut self,
        declaration: &str,
        name: &str,
        item: Item,
        length: u32,
        fill: Fill<'_>,
    ) {
        let source = format!("{name}_start");
        self.parameter(ParameterKind::Input, &source, item, length, fill);
        let mut size = length.to_string();
        if declaration == "shared" && std::mem::take(&mut self.theme.has_launch_shared) {
            size = "shared_items".into();
            self.parameter(ParameterKind::Scalar, &size, INDEX, 1, Fill::Exactly(length));
        }
        self.prologue.extend([
            format!("let {name}: {item} = {declaration} {size}"),
            format!("for i in @@thread_pos..{length} step @@block_size {{"),
            format!("let value = load {source}, i"),
            format!("store {name}, i, value"),
            "}".into(),
        ]);
    }
}
