//! Scopes and kernels through serde, without a heap. `docs/text-form.md` shows the form.
//!
//! A record is small enough for the stack, and is saved or recorded before the next is looked at.
//! Fields may come in any order, and nothing relies on a format describing itself.

mod load;
mod loader;
mod records;
mod save;

pub use load::{KernelSeed, ScopeSeed};
pub(crate) use save::ScopeView;

/// The latest version. It adds the index type, and is written only where that is not `u32`, so that earlier
/// releases read whatever they can run.
const VERSION: u32 = 2;

named_enum! {
    /// A field of a saved scope or kernel.
    #[derive(Debug)]
    enum Field as "field" {
        // Named so that it still comes before the operations where keys are sorted.
        Version = "format_version",
        Name = "name",
        BlockSize = "block_size",
        ClusterSize = "cluster_size",
        Options = "options",
        Depth = "depth",
        LayoutRef = "layout_ref",
        Parameters = "parameters",
        Operations = "operations",
        IndexType = "index_type",
    }
}

/// What a format is told of a saved scope or kernel.
struct Form {
    name: &'static str,
    /// In the order that they are written.
    fields: &'static [&'static str],
}

impl Form {
    fn has(&self, field: Field) -> bool {
        self.fields.contains(&field.name())
    }
}

const SCOPE: Form = Form {
    name: "Scope",
    fields: &[
        Field::Version.name(),
        Field::Depth.name(),
        Field::LayoutRef.name(),
        Field::Parameters.name(),
        Field::Operations.name(),
        Field::IndexType.name(),
    ],
};

const KERNEL: Form = Form {
    name: "Kernel",
    fields: &[
        Field::Version.name(),
        Field::Name.name(),
        Field::BlockSize.name(),
        Field::ClusterSize.name(),
        Field::Options.name(),
        Field::Parameters.name(),
        Field::Operations.name(),
        Field::IndexType.name(),
    ],
};
