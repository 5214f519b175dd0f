//! A buffer parameter together with its contents before and after the launch.

use super::number::{Number, highest};
use crate::case::{Buffer, Contents, Expected, Tolerance};
use crate::launch::{Binding, from_image};
use scopegen::ir::{Constant, Elem, Item, Parameter, ParameterKind};
use std::sync::Arc;

/// A buffer for [`Draft::bind`](super::Draft::bind). Its values are given component by component.
pub(crate) struct Array {
    pub(super) kind: ParameterKind,
    pub(super) item: Item,
    pub(super) buffer: Buffer,
    pub(super) view: View,
}

/// How a parameter sees its allocation.
#[derive(Default)]
pub(super) struct View {
    /// In items. Left out, it is all that the allocation holds, or the most that the kernel can count.
    length: Option<u32>,
    pub(super) shape: Vec<u64>,
    strides: Vec<u64>,
}

fn contents(item: Item, values: impl IntoIterator<Item: Number>) -> Contents {
    values.into_iter().map(|value| value.to(item.elem())).collect()
}

impl Array {
    /// A buffer of any kind and contents.
    pub(crate) fn new(
        kind: ParameterKind,
        name: &str,
        item: impl Into<Item>,
        before: Contents,
        after: Expected,
    ) -> Self {
        let item = item.into();
        let buffer = Buffer { name: name.into(), elem: item.elem(), before, after };
        Self { kind, item, buffer, view: View::default() }
    }

    /// An input that holds `values` and keeps them.
    pub(crate) fn input(
        name: &str,
        item: impl Into<Item> + Copy,
        values: impl IntoIterator<Item: Number>,
    ) -> Self {
        let before = contents(item.into(), values);
        Self::new(ParameterKind::Input, name, item, before, Expected::Unchanged)
    }

    /// An output that starts poisoned and ends as `values`.
    pub(crate) fn output(
        name: &str,
        item: impl Into<Item> + Copy,
        values: impl IntoIterator<Item: Number>,
    ) -> Self {
        let after = contents(item.into(), values);
        let before = Contents::poison(after.size());
        Self::new(
            ParameterKind::Output,
            name,
            item,
            before,
            Expected::Values(after, Tolerance::Exact),
        )
    }

    /// It ends as `values` instead.
    pub(crate) fn becoming(mut self, values: impl IntoIterator<Item: Number>) -> Self {
        self.buffer.after = Expected::Values(contents(self.item, values), Tolerance::Exact);
        self
    }

    /// It ends as anything that `judge` accepts instead.
    pub(crate) fn judged(
        mut self,
        judge: impl Fn(Vec<Constant>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        let elem = self.item.elem();
        self.buffer.after = Expected::Satisfying(Arc::new(move |bytes| {
            let elements = bytes.chunks(elem.size() as usize);
            judge(elements.map(|it| Constant::from_bits(elem, from_image(it))).collect())
        }));
        self
    }

    /// The launch declares this many items, whatever it holds.
    pub(crate) fn declared_length(mut self, length: u32) -> Self {
        self.view.length = Some(length);
        self
    }

    /// It is a tensor.
    pub(crate) fn tensor(self, shape: &[u32], strides: &[u32]) -> Self {
        let [shape, strides] =
            [shape, strides].map(|it| Vec::from_iter(it.iter().map(|&n| n.into())));
        self.wide_tensor(&shape, &strides)
    }

    /// Likewise, for a kernel that is `index u64`.
    pub(crate) fn wide_tensor(mut self, shape: &[u64], strides: &[u64]) -> Self {
        (self.view.shape, self.view.strides) = (shape.into(), strides.into());
        self
    }
}

impl View {
    /// Binds `parameter` to an allocation of `size` bytes. A flat buffer becomes a tensor of
    /// `least_rank`, since CubeCL's convention gives every buffer the same rank.
    pub(super) fn binding(
        &self,
        parameter: &Parameter<'_>,
        allocation: usize,
        size: usize,
        least_rank: usize,
        index_type: Elem,
    ) -> Binding {
        let held = (size as u64 / u64::from(parameter.item.size())).min(highest(index_type) as u64);
        let length = self.length.map_or(held, u64::from);
        let (mut shape, mut strides) = (self.shape.clone(), self.strides.clone());
        if shape.is_empty() {
            (shape, strides) = (vec![1; least_rank], vec![1; least_rank]);
        }
        Binding::Buffer { allocation, length, shape, strides }
    }
}
