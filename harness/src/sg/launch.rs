//! Reads the braces of one launch, and makes a [`Case`] of them.

use super::data::Data;
use super::numbers::{Numbers, Reach};
use super::origin::Origin;
use super::outline::{Outline, Problem};
use super::tokens::Tokens;
use super::values::Room;
use super::view::View;
use super::{Fault, NEEDS_VERSION_2, Reading, commas, values, view};
use crate::case::{Buffer, Case, Contents, Expected, Tolerance};
use crate::launch::Binding;
use scopegen::ir::Parameter;
use scopegen::text::Suggestion;
use scopegen_runtime::heap::OwnedKernel;

impl<'s> Reading<'s, '_> {
    /// Reads a launch from its name on, and gives that too.
    pub(super) fn launch(
        &mut self,
        kernel: &OwnedKernel,
    ) -> Result<(&'s str, Case, Outline), Fault<'s>> {
        let parameters: Vec<_> = kernel.kernel().parameters().collect();
        let mut draft = Draft {
            bindings: vec![None; parameters.len()],
            parameters,
            room: Room::of(&kernel.kernel()),
            outline: Outline { start: self.offset(), ..Outline::default() },
            ..Draft::default()
        };
        let (title, name) = (self.tokens.peek(), self.tokens.label("the launch's name")?);
        self.tokens.skip_newlines().expect("{")?;
        while !self.tokens.skip_newlines().eat("}") {
            draft.line(self)?;
            self.tokens.expect_line_end()?;
        }
        if draft.outline.sweep.axes.is_empty() && !draft.outline.sweep.conditions.is_empty() {
            return Err(Fault::new(title, "it has a `where`, but no `sweep`"));
        }
        draft.finish(kernel, title).map(|(case, outline)| (name, case, outline))
    }
}

/// What follows `expect name =`.
enum Expectation<'s> {
    Anything,
    Data(Data, Tolerance),
    Like(Origin<'s>, Tolerance),
}

#[derive(Default)]
struct Draft<'k, 's> {
    parameters: Vec<Parameter<'k>>,
    bindings: Vec<Option<Binding>>,
    buffers: Vec<Buffer>,
    room: Room,
    /// Applied last, so that an `expect` may come before its buffer's values.
    expectations: Vec<(&'s str, Parameter<'k>, Expectation<'s>)>,
    /// By allocation. A reference is made of the finished case.
    origins: Vec<(usize, Origin<'s>, Tolerance)>,
    grid: Option<[u32; 3]>,
    warp_size: Option<u32>,
    fault: Option<&'s str>,
    outline: Outline,
}

impl<'k, 's> Draft<'k, 's> {
    fn line(&mut self, reading: &mut Reading<'s, '_>) -> Result<(), Fault<'s>> {
        const FIRST: [&str; 4] = ["expect", "grid", "warp_size", "fault"];
        const SECOND: [&str; 4] = ["sweep", "where", "flops", "bytes"];
        let (Reading { tokens, numbers, .. }, Outline { sweep, work, .. }) =
            (&mut *reading, &mut self.outline);
        let first = tokens.take();
        let repeated = match first {
            _ if tokens.eat("=") => {
                let parameter = self.parameter(first)?;
                let binding = self.binding(&parameter, first, reading)?;
                self.binding_of(&parameter).replace(binding).is_some()
            }
            "grid" => self.grid.replace(grid(tokens, numbers)?).is_some(),
            "warp_size" => self.warp_size.replace(warp_size(tokens)?).is_some(),
            "fault" => self.fault.replace(tokens.label("part of the report, in quotes")?).is_some(),
            "expect" => return self.expectation(reading),
            _ if SECOND.contains(&first) && !numbers.0.has_expressions() => {
                return Err(Fault::new(first, NEEDS_VERSION_2));
            }
            "sweep" => return reading.axis(sweep),
            "where" => return reading.condition(sweep),
            "flops" => work.flops.replace(reading.count("a number of operations")?).is_some(),
            "bytes" => work.bytes.replace(reading.count("a number of bytes")?).is_some(),
            _ => {
                let mut words = FIRST.into_iter().chain(SECOND);
                let all = words.clone().map(|it| format!("`{it}`, ")).collect::<String>();
                let nearest = Suggestion::among(first, &mut words);
                return Err(Fault::new(first, format!("expected `name =`, {all}or `}}`{nearest}")));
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
        reading: &mut Reading<'s, '_>,
    ) -> Result<Binding, Fault<'s>> {
        if !parameter.is_buffer() {
            let value =
                reading.numbers.value(&mut reading.tokens, parameter.item.elem(), Reach::Whole);
            return value.map(Binding::Scalar);
        }
        let (allocation, shape) = if let Some(other) = self.earlier_buffer(&mut reading.tokens) {
            (other, None)
        } else {
            let wanted = "`[`, `random`, `zeros`, `poison`, `file`, or a buffer that was given its values above";
            let Data { contents, shape } = reading
                .data(parameter, self.room)?
                .ok_or_else(|| reading.tokens.expected(wanted))?;
            (self.allocate(parameter, contents), shape)
        };
        let view =
            View::read(&mut reading.tokens, &mut reading.numbers)?.or_shape(shape, parameter);
        view.bind(parameter, allocation, self.buffers[allocation].before.size(), name)
    }

    /// Takes the name of one, and gives its allocation. If a size or a file's name follows, it is a word such as `zeros`.
    fn earlier_buffer(&self, tokens: &mut Tokens<'s>) -> Option<usize> {
        let mut ahead = *tokens;
        let word = ahead.take();
        let allocation = self.allocation_of(&self.parameter(word).ok()?)?;
        let is_name = !Data::WORDS.contains(&word)
            || ahead.expect_line_end().is_ok()
            || matches!(ahead.peek(), "length" | "shape" | "strides");
        is_name.then(|| *tokens = ahead).map(|()| allocation)
    }

    /// Reads what follows `expect`.
    fn expectation(&mut self, reading: &mut Reading<'s, '_>) -> Result<(), Fault<'s>> {
        let name = reading.tokens.take();
        let parameter = self.parameter(name)?;
        if !parameter.is_buffer() {
            return Err(Fault::new(name, "only a buffer has results"));
        }
        reading.tokens.expect("=")?;
        let elem = parameter.item.elem();
        let expectation = if reading.tokens.eat("anything") {
            Expectation::Anything
        } else if reading.tokens.peek() == "random" {
            return Err(Fault::new(
                reading.tokens.peek(),
                "only what a buffer starts with can be random",
            ));
        } else if let Some(origin) = reading.origin()? {
            Expectation::Like(origin, values::tolerance(&mut reading.tokens, elem)?)
        } else {
            let wanted = "`[`, `cpu`, `kernel`, `file`, `zeros` or `anything`";
            let data = reading
                .data(&parameter, self.room)?
                .ok_or_else(|| reading.tokens.expected(wanted))?;
            Expectation::Data(data, values::tolerance(&mut reading.tokens, elem)?)
        };
        self.expectations.push((name, parameter, expectation));
        Ok(())
    }

    /// A buffer that is only expected starts poisoned, at the size that is expected of it.
    fn apply(
        &mut self,
        (name, parameter, expectation): (&'s str, Parameter<'_>, Expectation<'s>),
    ) -> Result<(), Fault<'s>> {
        let data = if let Expectation::Data(data, _) = &expectation { Some(data) } else { None };
        let size = data.map(|it| it.contents.size());
        let allocation = match (self.allocation_of(&parameter), data) {
            (Some(allocation), _) => allocation,
            (None, Some(Data { contents, shape })) => {
                let allocation = self.allocate(&parameter, Contents::poison(contents.size()));
                let view = View::default().or_shape(shape.clone(), &parameter);
                *self.binding_of(&parameter) =
                    Some(view.bind(&parameter, allocation, contents.size(), name)?);
                allocation
            }
            (None, None) if matches!(expectation, Expectation::Like(..)) => {
                return Err(Fault::new(
                    name,
                    format!("it has no size: add a line such as `{name} = poison 1024`"),
                ));
            }
            (None, None) => return Err(missing(&parameter, name)),
        };
        if let (Some(Data { shape: Some(expected), .. }), Some(binding)) =
            (data, self.binding_of(&parameter))
        {
            view::check_shape(binding, expected, name)?;
        }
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
        let anything = Expected::anything();
        let expected = match expectation {
            Expectation::Anything => anything,
            Expectation::Data(data, tolerance) => Expected::Values(data.contents, tolerance),
            Expectation::Like(origin, tolerance) => {
                self.origins.push((allocation, origin, tolerance));
                anything
            }
        };
        (buffer.name, buffer.elem, buffer.after) = (parameter.name.into(), elem, expected);
        Ok(())
    }

    fn finish(
        mut self,
        kernel: &OwnedKernel,
        title: &'s str,
    ) -> Result<(Case, Outline), Fault<'s>> {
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
        let is_compared = |number| self.origins.iter().any(|it| it.0 == number);
        let is_scratch = |(number, it): (usize, &Buffer)| {
            !matches!(it.after, Expected::Values(..))
                && !is_compared(number)
                && it.before.is_blank()
        };
        let is_scratch: Vec<_> = self.buffers.iter().enumerate().map(is_scratch).collect();
        if !self.outline.sweep.axes.is_empty() {
            self.outline.problem = Problem::of(&bindings, &self.buffers, &is_scratch);
        }
        let mut case =
            Case::new(kernel.clone(), self.grid.unwrap_or([1; 3]), self.buffers, &bindings)
                .map_err(|problem| Fault::new(title, problem.0))?;
        for (allocation, origin, tolerance) in self.origins {
            let reference = origin.reference(&case, &bindings, &is_scratch)?;
            case.buffers[allocation].after = Expected::Like(reference.into(), tolerance);
        }
        Ok((
            Case { warp_size: self.warp_size, fault: self.fault.map(Into::into), ..case },
            self.outline,
        ))
    }
}

fn missing<'s>(parameter: &Parameter<'_>, text: &'s str) -> Fault<'s> {
    Fault::new(text, format!("`{0}` has no value: add a line `{0} = ...`", parameter.name))
}

pub(super) fn grid<'s>(
    tokens: &mut Tokens<'s>,
    numbers: &mut Numbers<'s, '_>,
) -> Result<[u32; 3], Fault<'s>> {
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
