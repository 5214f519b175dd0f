//! A kernel in Scope IR.

use crate::errors::{Refused, refused, refused_in, spelt};
use crate::replay::{Instruction, Replay};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use scopegen::ir::{Elem, Item, KernelBuilder, ParameterKind};
use scopegen::{Entry, Format, LaunchLimits, Target};
use scopegen_runtime::{OwnedKernel, heap::Compiler};

const FORMATS: [(&str, Format); 5] = [
    ("native", Format::Native),
    ("assembly", Format::Assembly),
    ("cubin", Format::Cubin),
    ("sass", Format::Sass),
    ("llvm", Format::LlvmIr),
];

/// What a kernel has beside its parameters and its code.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Heading {
    name: String,
    block: [u32; 3],
    cluster: [u32; 3],
    index: String,
    checked: bool,
    contract: bool,
    fast_math: bool,
    no_alias: bool,
}

/// A kernel that has been verified.
#[pyclass(frozen, module = "scopegen._native")]
pub(crate) struct Program(pub(crate) OwnedKernel);

#[pymethods]
impl Program {
    /// Each parameter is a kind, a name, a type and a rank.
    #[new]
    fn new(
        heading: Heading,
        parameters: Vec<(String, String, String, u8)>,
        code: &Bound<'_, PyList>,
    ) -> PyResult<Self> {
        let read = |(kind, name, item, rank): (String, String, String, u8)| {
            Ok((spelt::<ParameterKind>(&kind)?, name, spelt::<Item>(&item)?, rank))
        };
        let parameters = parameters.into_iter().map(read).collect::<PyResult<Vec<_>>>()?;
        let (index, code) = (spelt::<Elem>(&heading.index)?, Instruction::read_all(code)?);
        let built = scopegen_runtime::build(|storage| {
            let builder = KernelBuilder::new(&heading.name, storage)
                .block_size(heading.block)
                .cluster_size(heading.cluster)
                .index_type(index)
                .options(|options| {
                    options.checked = heading.checked;
                    options.contract = heading.contract;
                    options.fast_math = heading.fast_math;
                    options.no_alias = heading.no_alias;
                });
            let declared = parameters
                .iter()
                .map(|(kind, name, item, rank)| builder.parameter(*kind, name, *item, *rank));
            Replay { scope: &builder, variables: (1..).zip(declared).collect() }.run(&code)?;
            builder.finish()
        });
        built.map(Self).map_err(refused)
    }

    /// Reads `.sg` text. A refusal starts with the line and the column.
    #[staticmethod]
    fn parse(py: Python<'_>, text: &str) -> PyResult<Self> {
        let parsed = py.detach(|| scopegen_runtime::parse(text));
        parsed.map(Self).map_err(|error| Refused::new_err(error.to_string()))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.kernel().name()
    }

    #[getter]
    fn block(&self) -> (u32, u32, u32) {
        self.0.kernel().block_size().into()
    }

    /// Each one's kind, name, type and rank, and whether the kernel writes it.
    fn parameters(&self) -> Vec<(&'static str, &str, String, u8, bool)> {
        let kernel = self.0.kernel();
        let limits = LaunchLimits::of(&kernel);
        kernel
            .parameters()
            .map(|it| (it.kind.name(), it.name, it.item.to_string(), it.rank, limits.writes(&it)))
            .collect()
    }

    fn text(&self) -> String {
        self.0.kernel().to_string()
    }

    /// The code, the bytes of shared memory that it takes, and those of them that a launch must ask for.
    fn compile<'py>(
        &self,
        py: Python<'py>,
        chip: &str,
        format: &str,
    ) -> PyResult<(Bound<'py, PyBytes>, u32, u32)> {
        let (kernel, target) = (self.0.kernel(), spelt::<Target>(chip)?);
        let Some((_, format)) = FORMATS.into_iter().find(|(name, _)| *name == format) else {
            let names = FORMATS.map(|(name, _)| name).join(", ");
            return Err(Refused::new_err(format!("`{format}` is no format; they are {names}")));
        };
        let code = py.detach(|| Compiler::new(format).compile(&kernel, target));
        let code = code.map_err(|error| refused_in(&kernel, error))?;
        let entry = Entry::new(&kernel, target);
        Ok((PyBytes::new(py, &code), entry.shared_bytes(), entry.dynamic_shared_bytes()))
    }
}
