//! A file's launches, each read again for every combination of the constants that it sweeps.

use super::outline::{Outline, Problem, Work};
use super::tokens::Tokens;
use super::{Error, Fault, File, Files, Reading};
use crate::case::Case;
use crate::file::printable;
use rayon::prelude::*;
use scopegen::ir::Literal;
use scopegen::text::{self, Given};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most operations in all of a launch's variants, which bounds the time and the memory that reading them takes.
const MOST_OPERATIONS: usize = 4_000_000;
/// The most of them that cannot be read, each of which may have taken as long as the largest kernel.
const MOST_UNREADABLE: usize = 8;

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

/// Reads a whole file, and every variant of each launch that `is_wanted`. A constant that is `given` is not swept.
pub fn variants(
    source: &str,
    given: Given<'_>,
    files: &Files,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Variants>, Error> {
    let File { launches, outlines, lacking, .. } = super::read_with(source, given, files)?;
    if let Some(error) = lacking.into_iter().next() {
        return Err(error);
    }
    let of_launch = |((launch, own), outline): ((String, Case), Outline)| {
        let all = if outline.sweep.axes.is_empty() {
            vec![Variant { constants: Vec::new(), read: Ok((own, outline.work)) }]
        } else {
            swept(source, given, files, &outline)
        };
        Variants { launch, all }
    };
    Ok(launches
        .into_iter()
        .zip(outlines)
        .filter(|((name, _), _)| is_wanted(name))
        .map(of_launch)
        .collect())
}

/// Past a limit, there is only one variant, which says so.
fn swept(source: &str, given: Given<'_>, files: &Files, outline: &Outline) -> Vec<Variant> {
    let (operations, unreadable) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let is_too_large = || operations.load(Relaxed) > MOST_OPERATIONS;
    let is_too_wrong = || unreadable.load(Relaxed) > MOST_UNREADABLE;
    let read = |constants: Vec<(&str, Literal)>| {
        if is_too_large() || is_too_wrong() {
            return None;
        }
        let read =
            read_variant(source, &[given, &constants].concat(), files, outline).transpose()?;
        match &read {
            Ok((case, _)) => {
                operations.fetch_add(case.kernel.kernel().body().operations().len(), Relaxed)
            }
            Err(_) => unreadable.fetch_add(1, Relaxed),
        };
        Some((
            Vec::from_iter(constants.into_iter().map(|(name, value)| (name.to_owned(), value))),
            read,
        ))
    };
    let combinations = outline.sweep.combinations(|name| given.iter().any(|it| it.0 == name));
    let mut all: Vec<_> = combinations.into_par_iter().filter_map(read).collect();
    if is_too_large() {
        let cause =
            format!("the variants of a launch have at most {MOST_OPERATIONS} operations in all");
        let error =
            Fault::new(Tokens::new(&source[outline.start..]).peek(), cause).located_in(source);
        return vec![Variant { constants: Vec::new(), read: Err(error) }];
    }
    if is_too_wrong() {
        all = all.into_iter().filter(|(_, read)| read.is_err()).take(1).collect();
    }

    // Fixing a constant, as to debug a variant, must not change what that is held to.
    let unswept = Vec::from_iter(
        given.iter().copied().filter(|(name, _)| outline.sweep.axes.iter().all(|it| it.0 != *name)),
    );
    let own = read_variant(source, &unswept, files, outline).ok().flatten();
    share_references(own, all.iter_mut().filter_map(|(_, read)| read.as_mut().ok()));
    all.into_iter()
        .map(|(constants, read)| Variant {
            constants,
            read: read.map(|(case, it)| (case, it.work)),
        })
        .collect()
}

/// `None` if a condition leaves it out. Its kernel is then not read, since that may have no meaning.
fn read_variant(
    source: &str,
    given: Given<'_>,
    files: &Files,
    outline: &Outline,
) -> Result<Option<(Case, Outline)>, Error> {
    let mut workspace = vec![0; text::workspace_bound(source)];
    let mut reading = Reading::new(source, &source[outline.start..], given, files, &mut workspace)?;
    if !reading.admits(&outline.sweep).map_err(|it| it.located_in(source))? {
        return Ok(None);
    }
    let (kernel, _) = files.own_kernel(source, given)?;
    let (_, case, outline) = reading.launch(&kernel).map_err(|it| it.located_in(source))?;
    Ok(Some((case, outline)))
}

/// A variant that is wrong in itself would agree with its own run on the interpreter. So all that have the same problem
/// are held to one reference: that for the file's `own` constants, or else that of the first of them.
fn share_references<'a>(
    own: Option<(Case, Outline)>,
    variants: impl Iterator<Item = &'a mut (Case, Outline)>,
) {
    let mut leaders: Vec<(Case, Problem)> =
        Vec::from_iter(own.map(|(case, it)| (case, it.problem)));
    for (case, Outline { problem, .. }) in variants {
        match leaders.iter().find(|(_, its)| its == problem) {
            Some((leader, _)) => case.expect_like(leader),
            None => leaders.push((case.clone(), problem.clone())),
        }
    }
}
