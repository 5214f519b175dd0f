//! Reads the braces of one launch, and makes a [`Case`] of them.

use super::numbers::{Numbers, Reach};
use super::tokens::Tokens;
use super::values::Room;
use super::view::View;
use super::{Fault, commas, values};
use crate::case::{Buffer, Case, Contents, Expected};
use crate::launch::Binding;
use scopegen::ir::Parameter;
use scopegen::text::Suggestion;
use scopegen_runtime::heap::OwnedKernel;
use std::sync::Arc;

/// `title` is the text to blame for what is wrong with the launch as a whole.
pub(super) fn read<'s>(
    kernel: &OwnedKernel,
    title: &'s str,
    tokens: &mut Tokens<'s>,
    numbers: &mut Numbers<'s, '_>,
) -> Result<Case, Fault<'s>> {
    let parameters: Vec<_> = kernel.kernel().parameters().collect();
    let mut draft = Draft {
        bindings: vec![None; parameters.len()],
        parameters,
        room: Room::of(&kernel.kernel()),
        ..Draft::default()
    };
    tokens.skip_newlines().expect("{")?;
    while !tokens.skip_newlines().eat("}") {
        draft.line(tokens, numbers)?;
        tokens.expect_line_end()?;
    }
    draft.finish(kernel, title)
}

#[derive(Default)]
struct Draft<'k, 's> {
    parameters: Vec<Parameter<'k>>,
    bindings: Vec<Option<Binding>>,
    buffers: Vec<Buffer>,
    room: Room,
    /// Applied last, so that an `expect` may come before its buffer's values.
    expectations: Vec<(&'s str, Parameter<'k>, Expected)>,
    grid: Option<[u32; 3]>,
    warp_size: Option<u32>,
    fault: Option<&'s str>,
}

impl<'k, 's> Draft<'k, 's> {
    fn line(
        &mut self,
        tokens: &mut Tokens<'s>,
        numbers: &mut Numbers<'s, '_>,
    ) -> Result<(), Fault<'s>> {
        let first = tokens.take();
        let repeated = match first {
            _ if tokens.eat("=") => {
                let parameter = self.parameter(first)?;
                let binding = self.binding(&parameter, first, tokens, numbers)?;
                self.binding_of(&parameter).replace(binding).is_some()
            }
            "grid" => self.grid.replace(grid(tokens, numbers)?).is_some(),
            "warp_size" => self.warp_size.replace(warp_size(tokens)?).is_some(),
            "fault" => self.fault.replace(tokens.label("part of the report, in quotes")?).is_some(),
            "expect" => return self.expectation(tokens, numbers),
            _ => {
                let wanted = "expected `name =`, `expect`, `grid`, `warp_size`, `fault` or `}`";
                return Err(Fault::new(first, wanted));
            }
        };
        if repeated { Err(Fault::new(first, "it is given twice")) } else { Ok(()) }
    }

    fn parameter(&self, written: &'s str) -> Result<Parameter<'k>, Fault<'s>> {
        let name = written.strip_prefix('%').unwrap_or(written);
        let parameter = self.parameters.iter().find(|it| it.name == name).copied();
        parameter.ok_or_else(|| {
            let nearest = Suggestion::among(name, &mut self.parameters.iter().map(|it| it.name));
            Fault::new(written, format!("the kernel has no parameter of this name{nearest}"))
        })
    }

    fn binding_of(&mut self, parameter: &Parameter<'_>) -> &mut Option<Binding> {
        &mut self.bindings[usize::from(parameter.position)]
    }

    fn allocation_of(&self, parameter: &Parameter<'_>) -> Option<usize> {
        match self.bindings[usize::from(parameter.position)] {
            Some(Binding::Buffer { allocation, .. }) => Some(allocation),
            _ => None,
        }
    }

    fn allocate(&mut self, parameter: &Parameter<'_>, before: Contents) -> usize {
        let (name, elem) = (parameter.name.into(), parameter.item.elem());
        self.buffers.push(Buffer { name, elem, before, after: Expected::Unchanged });
        self.buffers.len() - 1
    }

    /// Reads what follows `name =`.
    fn binding(
        &mut self,
        parameter: &Parameter<'_>,
        name: &'s str,
        tokens: &mut Tokens<'s>,
        numbers: &mut Numbers<'s, '_>,
    ) -> Result<Binding, Fault<'s>> {
        let elem = parameter.item.elem();
        if !parameter.is_buffer() {
            return numbers.value(tokens, elem, Reach::Whole).map(Binding::Scalar);
        }
        let allocation = if tokens.peek() == "[" {
            self.allocate(parameter, values::elements(tokens, numbers, elem, self.room)?)
        } else {
            let other = self.parameter(tokens.peek()).ok().and_then(|it| self.allocation_of(&it));
            let wanted = || tokens.expected("`[`, or a buffer that was given its values above");
            other.ok_or_else(wanted).inspect(|_| _ = tokens.take())?
        };
        let view = View::read(tokens, numbers)?;
        view.bind(parameter, allocation, self.buffers[allocation].before.size(), name)
    }

    /// Reads what follows `expect`.
    fn expectation(
        &mut self,
        tokens: &mut Tokens<'s>,
        numbers: &mut Numbers<'s, '_>,
    ) -> Result<(), Fault<'s>> {
        let name = tokens.take();
        let parameter = self.parameter(name)?;
        if !parameter.is_buffer() {
            return Err(Fault::new(name, "only a buffer has results"));
        }
        tokens.expect("=")?;
        let elem = parameter.item.elem();
        let expected = if tokens.eat("anything") {
            Expected::Satisfying(Arc::new(|_| Ok(())))
        } else {
            let elements = values::elements(tokens, numbers, elem, self.room)?;
            Expected::Values(elements, values::tolerance(tokens, elem)?)
        };
        self.expectations.push((name, parameter, expected));
        Ok(())
    }

    /// A buffer that is only expected starts poisoned, at the size that is expected of it.
    fn apply(
        &mut self,
        (name, parameter, expected): (&'s str, Parameter<'_>, Expected),
    ) -> Result<(), Fault<'s>> {
        let size =
            if let Expected::Values(values, _) = &expected { Some(values.size()) } else { None };
        let allocation = match (self.allocation_of(&parameter), size) {
            (Some(allocation), _) => allocation,
            (None, Some(size)) => {
                let allocation = self.allocate(&parameter, Contents::poison(size));
                let binding = View::default().bind(&parameter, allocation, size, name)?;
                *self.binding_of(&parameter) = Some(binding);
                allocation
            }
            (None, None) => return Err(missing(&parameter, name)),
        };
        let (buffer, elem) = (&mut self.buffers[allocation], parameter.item.elem());
        if !matches!(buffer.after, Expected::Unchanged) {
            return Err(Fault::new(name, "this memory already has an `expect`"));
        }
        if let Some(size) = size.filter(|size| *size != buffer.before.size()) {
            let [has, listed] = [buffer.before.size(), size].map(|it| it / elem.size() as usize);
            return Err(Fault::new(
                name,
                format!("it has {has} elements, but {listed} are listed"),
            ));
        }
        (buffer.name, buffer.elem, buffer.after) = (parameter.name.into(), elem, expected);
        Ok(())
    }

    fn finish(mut self, kernel: &OwnedKernel, title: &'s str) -> Result<Case, Fault<'s>> {
        let expectations = std::mem::take(&mut self.expectations);
        if let (Some(_), Some((name, ..))) = (self.fault, expectations.first()) {
            return Err(Fault::new(name, "a launch that faults has no results to expect"));
        }
        expectations.into_iter().try_for_each(|it| self.apply(it))?;
        self.room.check(self.buffers.iter().map(|it| it.before.size() as u64).sum(), title)?;
        let bindings = self.bindings.into_iter().zip(&self.parameters);
        let bindings = bindings
            .map(|(binding, parameter)| binding.ok_or_else(|| missing(parameter, title)))
            .collect::<Result<Vec<_>, _>>()?;
        let case = Case::new(kernel.clone(), self.grid.unwrap_or([1; 3]), self.buffers, &bindings)
            .map_err(|problem| Fault::new(title, problem.0))?;
        Ok(Case { warp_size: self.warp_size, fault: self.fault.map(Into::into), ..case })
    }
}

fn missing<'s>(parameter: &Parameter<'_>, text: &'s str) -> Fault<'s> {
    Fault::new(text, format!("`{0}` has no value: add a line `{0} = ...`", parameter.name))
}

fn grid<'s>(tokens: &mut Tokens<'s>, numbers: &mut Numbers<'s, '_>) -> Result<[u32; 3], Fault<'s>> {
    const BLOCKS: &str = "a number of blocks";
    let (start, mut grid) = (*tokens, [1; 3]);
    for (axis, blocks) in grid.iter_mut().enumerate() {
        if axis == 0 || tokens.eat(",") {
            let too_many = tokens.expected(BLOCKS);
            *blocks =
                numbers.count(tokens, BLOCKS, Reach::Whole)?.try_into().map_err(|_| too_many)?;
        }
    }
    commas::check_grid(tokens.text_since(start)).map(|()| grid)
}

fn warp_size<'s>(tokens: &mut Tokens<'s>) -> Result<u32, Fault<'s>> {
    let size = [32, 64].into_iter().find(|size| tokens.eat(&size.to_string()));
    size.ok_or_else(|| tokens.expected("32 or 64"))
}
