//! Reads a launch's `sweep` and `where` lines.

use super::numbers::Reach;
use super::tokens::Tokens;
use super::{Fault, Reading};
use scopegen::ir::{Elem, Literal};
use scopegen::text::{self, Suggestion};

/// The most variants of a launch, before `where` leaves any out.
const MOST_VARIANTS: usize = 10_000;

/// The values of constants that a launch is tried with, in every combination.
#[derive(Clone, Debug, Default)]
pub(super) struct Sweep {
    pub(super) axes: Vec<(String, Vec<Literal>)>,
    /// Where in the source each condition starts.
    pub(super) conditions: Vec<usize>,
}

impl Sweep {
    /// Each combination, with the last constant changing fastest. A constant that `is_fixed` is left out.
    pub(super) fn combinations(
        &self,
        is_fixed: impl Fn(&str) -> bool,
    ) -> Vec<Vec<(&str, Literal)>> {
        let axes = self.axes.iter().filter(|(name, _)| !is_fixed(name));
        axes.fold(vec![Vec::new()], |starts, (name, values)| {
            let extended = starts.iter().flat_map(|start| {
                values.iter().map(move |it| [&start[..], &[(name.as_str(), *it)]].concat())
            });
            extended.collect()
        })
    }
}

impl<'s> Reading<'s, '_> {
    /// Reads what follows `sweep`.
    pub(super) fn axis(&mut self, sweep: &mut Sweep) -> Result<(), Fault<'s>> {
        let written = self.tokens.take();
        let name = written.strip_prefix('%').unwrap_or(written);
        if text::constant_names(self.source).all(|it| it != name) {
            let nearest = Suggestion::among(name, &mut text::constant_names(self.source));
            return Err(Fault::new(
                written,
                format!("no constant before the kernel has this name{nearest}"),
            ));
        }
        if sweep.axes.iter().any(|(earlier, _)| earlier == name) {
            return Err(Fault::new(written, "it is swept twice"));
        }
        self.tokens.expect("=")?;
        let most = MOST_VARIANTS / sweep.axes.iter().map(|(_, it)| it.len()).product::<usize>();
        let (mut values, numbers) = (Vec::new(), &mut self.numbers);
        self.tokens.list(|tokens| {
            let (text, earlier) = (tokens.peek(), values.len());
            match numbers.range(tokens)? {
                Some(range) => {
                    values.extend(range.take(most + 1).map(|it| Literal::Int(it.into())))
                }
                None => values.push(numbers.literal(tokens)?),
            }
            if values.len() > most {
                return Err(Fault::new(
                    text,
                    format!("a launch has at most {MOST_VARIANTS} variants"),
                ));
            }
            let (earlier, added) = values.split_at(earlier);
            if added.iter().any(|it| earlier.contains(it)) {
                return Err(Fault::new(text, "a value is listed twice"));
            }
            Ok(())
        })?;
        if values.is_empty() {
            return Err(Fault::new(written, "it is given no values"));
        }
        sweep.axes.push((name.into(), values));
        Ok(())
    }

    /// Reads what follows `where`.
    pub(super) fn condition(&mut self, sweep: &mut Sweep) -> Result<(), Fault<'s>> {
        sweep.conditions.push(self.offset());
        self.numbers.value(&mut self.tokens, Elem::Bool, Reach::Whole).map(drop)
    }

    /// Whether the constants meet all of the conditions.
    pub(super) fn admits(&mut self, sweep: &Sweep) -> Result<bool, Fault<'s>> {
        for &start in &sweep.conditions {
            if self
                .numbers
                .value(&mut Tokens::new(&self.source[start..]), Elem::Bool, Reach::Whole)?
                .bits()
                == 0
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
