//! The built-in suite: every operation on every type, and every rule of the semantics, on any device.
//!
//! Each file is one family of tests, written with the public builder. Expected values come from
//! literal tables and from Rust's own arithmetic, never from the interpreter or the constant folder.

/// A test in `family` for each of these functions, named after it.
macro_rules! named {
    ($family:literal, [$($write:ident),* $(,)?]) => {
        vec![$(Test::new(concat!($family, "::", stringify!($write)), $write)),*]
    };
}

pub mod accuracy;
mod algebra;
mod arithmetic;
mod atomics;
mod barriers;
mod builtins;
mod casts;
mod control;
#[cfg(test)]
mod coverage;
mod extensions;
mod factors;
mod fragments;
mod gemm;
mod indices;
pub(crate) mod kit;
mod limits;
mod maths;
mod matrices;
mod memory;
mod mixtures;
mod named_barriers;
mod narrow_atomics;
mod ordering;
mod parameters;
mod pipelines;
mod pressure;
mod printing;
mod programs;
mod races;
mod scheduling;
mod semantics;
mod undefined;
mod vectors;
mod warp;
mod wide;

pub(crate) use atomics::all as atomic_operations;
pub(crate) use kit::number::{highest, lowest};
pub(crate) use kit::reference::allowed_ulps;
pub(crate) use kit::samples;

use crate::case::Case;
use crate::launch::BadLaunch;
use kit::{Draft, Geometry};
use scopegen::ir::{Elem, Extension, Options};
use std::{fmt, sync::Arc};

/// Every test, in a fixed order. Listing them builds no kernel.
pub(crate) fn tests() -> Vec<Test> {
    let families = [
        arithmetic::tests,
        casts::tests,
        semantics::tests,
        algebra::tests,
        mixtures::tests,
        maths::tests,
        vectors::tests,
        control::tests,
        programs::tests,
        pressure::tests,
        memory::tests,
        indices::tests,
        wide::tests,
        atomics::tests,
        narrow_atomics::tests,
        ordering::tests,
        parameters::tests,
        limits::tests,
        builtins::tests,
        warp::tests,
        barriers::tests,
        named_barriers::tests,
        matrices::tests,
        factors::tests,
        fragments::tests,
        extensions::tests,
        scheduling::tests,
        pipelines::tests,
        gemm::tests,
        printing::tests,
        undefined::tests,
        races::tests,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}

/// One test of the suite.
#[derive(Clone)]
pub(crate) struct Test {
    /// Its family and subject, such as `arithmetic::add::f16`.
    pub(crate) name: String,
    /// The only warp size at which it holds.
    pub(crate) warp_size: Option<u32>,
    /// Set if it expects a fault, and so suits only devices that report undefined behaviour.
    pub(crate) undefined: Option<Trace>,
    /// The extensions that its kernels use.
    pub(crate) extensions: Vec<Extension>,
    fault: Option<&'static str>,
    geometry: Geometry,
    /// There is a case for each of these with each of the index types.
    options: Vec<Options>,
    index_types: Vec<Elem>,
    write: Arc<dyn Fn(&Draft<'_>) + Send + Sync>,
}

/// What is left of a kernel's undefined behaviour once it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trace {
    /// It depends on the launch's data, so every compiler keeps it.
    Kept,
    /// It may be plain from the kernel alone. Our back ends keep it, but other compilers fold it away.
    Foldable,
    /// Our back ends keep it, but LLVM's code is well defined, for this reason.
    LostInLlvm(&'static str),
    /// Nothing: the machine code is well defined, for this reason.
    Lost(&'static str),
    /// A data race, which only the interpreter looks for.
    Race,
}

/// A test that could not be built, which is a bug in the suite.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BuildError {
    /// Its kernel is invalid.
    #[error(transparent)]
    Kernel(#[from] scopegen::Error),
    /// Its launch does not fit its kernel.
    #[error(transparent)]
    Launch(#[from] BadLaunch),
}

impl Test {
    /// Builds its cases, all of which must pass. No two kernels of the suite have the same name.
    pub(crate) fn cases(&self) -> Result<Vec<Case>, BuildError> {
        let with_options = |index| self.options.iter().map(move |options| (index, options));
        let variants = self.index_types.iter().flat_map(with_options);
        let cases = variants.enumerate().map(|(number, (index_type, options))| {
            let name = format!("{}_{number}", self.name.replace("::", "_"));
            let case = Draft::case(&name, self.geometry, *options, &|k| {
                k.set_index_type(*index_type);
                (self.write)(k)
            })?;
            Ok(Case { warp_size: self.warp_size, fault: self.fault.map(String::from), ..case })
        });
        cases.collect()
    }

    /// A test of the kernel that `write` drafts, in one block of 64 threads with default options.
    fn new(name: impl Into<String>, write: impl Fn(&Draft<'_>) + Send + Sync + 'static) -> Self {
        Self {
            name: name.into(),
            warp_size: None,
            undefined: None,
            extensions: Vec::new(),
            fault: None,
            geometry: Geometry { grid: [1; 3], block: [64, 1, 1], cluster: [1; 3] },
            options: vec![Options::default()],
            index_types: vec![Elem::U32],
            write: Arc::new(write),
        }
    }

    /// A test in `family` for each of `subjects`, named after it.
    fn for_each<T: fmt::Display + Copy + Send + Sync + 'static>(
        family: &str,
        subjects: impl IntoIterator<Item = T>,
        write: impl Fn(&Draft<'_>, T) + Copy + Send + Sync + 'static,
    ) -> Vec<Self> {
        let test = |subject| Self::new(format!("{family}::{subject}"), move |k| write(k, subject));
        subjects.into_iter().map(test).collect()
    }

    fn launched(self, grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { geometry: Geometry { grid, block, ..self.geometry }, ..self }
    }

    /// Launches `count` blocks of `threads` along x.
    fn blocks(self, count: u32, threads: u32) -> Self {
        self.launched([count, 1, 1], [threads, 1, 1])
    }

    /// It uses these. They are defined for warps of 32, which keeps it off the interpreter of 64 too.
    fn needing(self, extensions: &[Extension]) -> Self {
        Self { extensions: extensions.into(), warp_size: Some(32), ..self }
    }

    /// It also uses what `mma` and `matrix_mul_add` need for factors of `elem`.
    fn multiplying(mut self, elem: Elem) -> Self {
        self.extensions.extend(kit::factors::extension(elem));
        self
    }

    /// Its blocks are in clusters of `size` along x.
    fn clusters(self, size: u32) -> Self {
        Self { geometry: Geometry { cluster: [size, 1, 1], ..self.geometry }, ..self }
    }

    /// Changes the options of every case so far.
    fn with(mut self, change: fn(&mut Options)) -> Self {
        self.options.iter_mut().for_each(change);
        self
    }

    /// Repeats every case so far with changed options.
    fn also_with(mut self, change: fn(&mut Options)) -> Self {
        self.options.extend(self.clone().with(change).options);
        self
    }

    /// Its kernels are `index u64`.
    fn wide(self) -> Self {
        Self { index_types: vec![Elem::U64], ..self }
    }

    /// Repeats every case as `index u64`.
    fn also_wide(self) -> Self {
        Self { index_types: vec![Elem::U32, Elem::U64], ..self }
    }

    /// Expects the device to report undefined behaviour in words that include `report`.
    fn faulting(self, report: &'static str) -> Self {
        Self { undefined: Some(Trace::Kept), fault: Some(report), ..self }
    }

    /// One test for each warp size, which `write` is given.
    fn per_warp_size(
        name: &str,
        write: impl Fn(&Draft<'_>, u32) + Clone + Send + Sync + 'static,
    ) -> [Self; 2] {
        [32, 64].map(|lanes| {
            let write = write.clone();
            let test = Self::new(format!("{name}::warp{lanes}"), move |k| write(k, lanes));
            Self { warp_size: Some(lanes), ..test }
        })
    }
}
