//! The kernels to time.

use super::Error;
use crate::case::Case;
use crate::cubecl::{self, Definition};
use crate::definitions::Definitions;
use crate::file;
use crate::kernels::{self, Bundled};
use crate::source::{self, Format};
use scopegen::ir::{Kernel, Options};
use scopegen::text;
use scopegen_runtime::heap::{self, OwnedKernel};
use std::cell::RefCell;
use std::path::Path;

/// A kernel, and the means to build it again.
#[derive(Debug)]
pub struct Subject {
    name: String,
    kernel: OwnedKernel,
    case: Option<Case>,
    pub(super) origin: Origin,
}

#[derive(Debug)]
pub(super) enum Origin {
    Bundled(&'static Bundled),
    CubeCl { json: String, definition: Box<Definition> },
    Text { source: String, definitions: Definitions, workspace: RefCell<Vec<u8>> },
}

impl Subject {
    /// The bundled kernels.
    pub fn bundled() -> impl Iterator<Item = Self> {
        kernels::ALL.into_iter().map(|bundled| {
            let (case, origin) = (bundled.case(), Origin::Bundled(bundled));
            Self {
                name: bundled.name.into(),
                kernel: case.kernel.clone(),
                case: Some(case),
                origin,
            }
        })
    }

    /// The kernel in a `.sg`, `.json` or `.launch.json` file.
    pub fn read(path: &Path, definitions: &Definitions) -> Result<Self, Error> {
        let source::Source { kernel, cases, .. } = source::read_with(path, definitions)?;
        let origin = match Format::of(path) {
            Some(Format::Text) => {
                let source = file::read_text(path)?;
                let workspace = RefCell::new(vec![0; text::workspace_bound(&source)]);
                Origin::Text { definitions: definitions.of(&source), source, workspace }
            }
            Some(Format::Launch) => Origin::cubecl(&cubecl::read_launch(path)?.kernel_path)?,
            _ => Origin::cubecl(path)?,
        };
        let runs_on_nvidia = |case: &Case| case.fault.is_none() && case.warp_size != Some(64);
        let case = cases.into_iter().map(|(_, case)| case).find(runs_on_nvidia);
        Ok(Self { name: Self::name_of(path), kernel, case, origin })
    }

    /// Has it compiled with other options.
    pub fn set_options(&mut self, options: Options) {
        self.kernel = heap::own(&self.kernel().with_options(options));
        if let Some(case) = &mut self.case {
            case.kernel = self.kernel.clone();
        }
    }

    /// What the kernel in a file is called in reports: the file's name without its ending.
    pub fn name_of(path: &Path) -> String {
        let stem = Path::new(path.file_stem().unwrap_or_default());
        let is_launch = Format::of(path) == Some(Format::Launch);
        file::printable(stem.file_stem().filter(|_| is_launch).unwrap_or(stem.as_os_str()))
    }

    /// What it is called in reports.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The finished IR.
    pub fn kernel(&self) -> Kernel<'_> {
        self.kernel.kernel()
    }

    /// Enough storage to [`build`](Self::build) it in.
    pub fn storage(&self) -> Vec<u8> {
        vec![0; self.kernel().body().storage_size()]
    }

    /// Records it again: with the builder, from CubeCL's IR in memory, or from its text.
    pub fn build<'a>(&self, storage: &'a mut [u8]) -> Result<Kernel<'a>, Error> {
        Ok(match &self.origin {
            Origin::Bundled(bundled) => (bundled.build)(storage)?,
            Origin::CubeCl { definition, .. } => {
                let kernel = self.kernel();
                definition.import(kernel.name(), kernel.options().checked, storage)?
            }
            Origin::Text { source, definitions, workspace } => {
                text::parse_with(source, &definitions.given(), storage, &mut workspace.borrow_mut())
                    .map_err(|error| error.to_string())?
            }
        })
    }

    pub(super) const fn case(&self) -> Option<&Case> {
        self.case.as_ref()
    }
}

impl Origin {
    fn cubecl(path: &Path) -> Result<Self, Error> {
        let json = file::read_text(path)?;
        Ok(Self::CubeCl { definition: Box::new(Definition::from_json(&json)?), json })
    }
}
