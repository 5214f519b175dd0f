//! Reads where an expectation is taken from, `cpu` or `kernel "FILE"`, and makes a [`Reference`] of it.

use super::tokens::Tokens;
use super::{Fault, Reading, launch};
use crate::case::{Buffer, Case, Reference};
use crate::launch::{Binding, Marshalled, marshal};
use scopegen::ir::{Literal, Parameter};
use scopegen::text;
use scopegen_runtime::heap::OwnedKernel;

/// What gives a buffer's expected results.
pub(super) enum Origin<'s> {
    Cpu,
    Kernel {
        /// The file's name as it is written.
        text: &'s str,
        /// The same as messages give it.
        file: String,
        kernel: OwnedKernel,
        grid: Option<[u32; 3]>,
    },
}

impl<'s> Reading<'s, '_> {
    /// Reads one, if it is next.
    pub(super) fn origin(&mut self) -> Result<Option<Origin<'s>>, Fault<'s>> {
        match self.keyword(&["cpu", "kernel"])? {
            None => return Ok(None),
            Some("cpu") => return Ok(Some(Origin::Cpu)),
            Some(_) => {}
        }
        let text = self.tokens.quoted("a .sg file's name")?;
        let (source, file) = self.files.text(text)?;
        let shared: Vec<_> = text::constant_names(&source)
            .filter_map(|name| Some((name, self.constant(name)?)))
            .collect();
        let (kernel, _) = super::kernel(Some(&file), &source, &shared)
            .map_err(|it| Fault::in_other_file(text, format!("{file}:{it}")))?;
        let grid =
            self.tokens.eat("grid").then(|| launch::grid(&mut self.tokens, &mut self.numbers));
        Ok(Some(Origin::Kernel { text, file, kernel, grid: grid.transpose()? }))
    }

    /// The value of one of this file's constants.
    fn constant(&mut self, name: &str) -> Option<Literal> {
        let own = text::constant_names(self.source).find(|it| *it == name)?;
        self.numbers.literal(&mut Tokens::new(own)).ok()
    }
}

impl<'s> Origin<'s> {
    /// `bindings` are those of the case's kernel, and another kernel takes those whose names it has. Each of the launch's own
    /// buffers `is_scratch` or not.
    pub(super) fn reference(
        self,
        case: &Case,
        bindings: &[Binding],
        is_scratch: &[bool],
    ) -> Result<Reference, Fault<'s>> {
        let own = |(number, buffer): (usize, &Buffer)| {
            is_scratch
                .get(number)
                .is_none_or(|it| *it)
                .then(|| (buffer.name.clone(), buffer.before.clone()))
        };
        let own = case.buffers.iter().enumerate().map(own);
        let Self::Kernel { text, file, kernel, grid } = self else {
            let Case { kernel, grid, arguments, .. } = case;
            return Ok(Reference {
                file: None,
                kernel: kernel.clone(),
                grid: *grid,
                arguments: arguments.clone(),
                own: own.collect(),
            });
        };
        let bind = |theirs: Parameter<'_>| {
            let mut ours = case.kernel.kernel().parameters().zip(bindings);
            let (ours, binding) = ours
                .find(|(it, _)| it.name == theirs.name)
                .ok_or("this kernel has no parameter of that name")?;
            rebound(binding, &ours, &theirs)
        };
        let bindings = kernel.kernel().parameters().map(|it| {
            bind(it).map_err(|why| Fault::new(text, format!("it takes `{}`, but {why}", it.name)))
        });
        let bindings = bindings.collect::<Result<Vec<_>, _>>()?;
        let Marshalled { arguments, tables } =
            marshal(&kernel.kernel(), &bindings, is_scratch.len())
                .map_err(|it| Fault::new(text, it.0))?;
        let tables = tables.into_iter().map(|it| Some((it.name.clone(), it.into())));
        Ok(Reference {
            file: Some(file),
            kernel,
            grid: grid.unwrap_or(case.grid),
            arguments,
            own: own.take(is_scratch.len()).chain(tables).collect(),
        })
    }
}

/// The same memory or number, for a parameter that may have vectors of another width, or no rank.
fn rebound(
    binding: &Binding,
    ours: &Parameter<'_>,
    theirs: &Parameter<'_>,
) -> Result<Binding, &'static str> {
    let kind = |it: &Parameter<'_>| (it.is_buffer(), it.item.elem());
    if kind(ours) != kind(theirs) {
        return Err("this kernel's has another type");
    }
    let Binding::Buffer { allocation, length, shape, strides } = binding.clone() else {
        return Ok(binding.clone());
    };
    let length = length.saturating_mul(ours.item.width().into()) / u64::from(theirs.item.width());
    match theirs.rank {
        0 => Ok(Binding::flat(allocation, length)),
        rank if rank == ours.rank => Ok(Binding::Buffer { allocation, length, shape, strides }),
        _ => Err("this kernel's has another rank"),
    }
}
