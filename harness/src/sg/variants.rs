//! A file's launches, each read again for every combination of the constants that it sweeps.

use super::launch::{Outline, Work};
use super::{Error, File, Files, Reading};
use crate::case::Case;
use crate::file::printable;
use rayon::prelude::*;
use scopegen::ir::Literal;
use scopegen::text::{self, Given};

/// A launch, and all that it stands for.
#[derive(Debug)]
pub struct Variants {
    /// The launch's name.
    pub launch: String,
    /// One, unless it sweeps. There is none if `where` leaves them all out.
    pub all: Vec<Variant>,
}

/// A launch with one value for each constant that it sweeps.
#[derive(Debug)]
pub struct Variant {
    /// Those constants, and their values.
    pub constants: Vec<(String, Literal)>,
    /// What the file means with them.
    pub read: Result<(Case, Work), Error>,
}

impl Variants {
    /// What is wrong with a launch that has none.
    pub const NONE: &str = "its `where` leaves out every variant";
}

impl Variant {
    /// What reports call the variant of `launch` that has this [label](Self::label).
    pub fn name(launch: &str, label: &str) -> String {
        if label.is_empty() { launch.into() } else { format!("{launch}[{label}]") }
    }

    /// Such as `TILE=16,UNROLL=2`, or nothing if it is the only one.
    pub fn label(&self) -> String {
        let spelt = self.constants.iter().map(|(name, value)| match value {
            Literal::Bool(value) => format!("{name}={value}"),
            Literal::Int(value) => format!("{name}={value}"),
            Literal::Float(value) => format!("{name}={value:?}"),
        });
        printable(spelt.collect::<Vec<_>>().join(","))
    }
}

/// Reads a whole file, and every variant of each launch. A constant that is `given` is not swept.
pub fn variants(source: &str, given: Given<'_>, files: &Files) -> Result<Vec<Variants>, Error> {
    let File { launches, outlines, lacking, .. } = super::read_with(source, given, files)?;
    if let Some(error) = lacking.into_iter().next() {
        return Err(error);
    }
    let of_launch = |((launch, own), outline): ((String, Case), Outline)| {
        if outline.sweep.axes.is_empty() {
            return Variants {
                launch,
                all: vec![Variant { constants: Vec::new(), read: Ok((own, outline.work)) }],
            };
        }
        let combinations = outline.sweep.combinations(|name| given.iter().any(|it| it.0 == name));
        let read = |constants: &Vec<(&str, Literal)>| {
            let read =
                read_variant(source, &[given, constants].concat(), files, &outline).transpose()?;
            Some(Variant {
                constants: constants.iter().map(|(name, value)| ((*name).into(), *value)).collect(),
                read,
            })
        };
        let mut all: Vec<_> = combinations.par_iter().filter_map(read).collect();
        let own = read_variant(source, given, files, &outline).ok().flatten();
        share_references(own.map(|(case, _)| case), &mut all);
        Variants { launch, all }
    };
    Ok(launches.into_iter().zip(outlines).map(of_launch).collect())
}

/// `None` if a condition leaves it out. Its kernel is then not read, since that may have no meaning.
fn read_variant(
    source: &str,
    given: Given<'_>,
    files: &Files,
    outline: &Outline,
) -> Result<Option<(Case, Work)>, Error> {
    let mut workspace = vec![0; text::workspace_bound(source)];
    let mut reading = Reading::new(source, &source[outline.start..], given, files, &mut workspace)?;
    if !reading.admits(&outline.sweep).map_err(|it| it.located_in(source))? {
        return Ok(None);
    }
    let (kernel, _) = files.own_kernel(source, given)?;
    let (_, case, outline) = reading.launch(&kernel).map_err(|it| it.located_in(source))?;
    Ok(Some((case, outline.work)))
}

/// A variant that is wrong in itself would agree with its own run on the interpreter. So all that have the same inputs
/// are held to one reference: that for the file's `own` constants, or else that of the first of them.
fn share_references(own: Option<Case>, variants: &mut [Variant]) {
    let mut leaders = Vec::from_iter(own);
    for (case, _) in variants.iter_mut().filter_map(|it| it.read.as_mut().ok()) {
        match leaders.iter().find(|it| it.has_inputs_of(case)) {
            Some(leader) => case.adopt(leader),
            None => leaders.push(case.clone()),
        }
    }
}
