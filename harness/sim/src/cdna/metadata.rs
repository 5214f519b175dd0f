//! What the runtime reads from a code object's MessagePack note.

use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = "amdhsa.version")]
    pub(super) version: [u32; 2],
    #[serde(rename = "amdhsa.kernels")]
    pub(super) kernels: Vec<Signature>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Signature {
    #[serde(rename = ".name")]
    pub(super) name: String,
    /// Of its descriptor.
    #[serde(rename = ".symbol")]
    pub(super) symbol: String,
    #[serde(rename = ".kernarg_segment_size")]
    pub(super) argument_bytes: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub(super) lds_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    pub(super) scratch_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub(super) most_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub(super) block: Option<[u32; 3]>,
    #[serde(rename = ".args", default)]
    pub(super) arguments: Vec<Argument>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Argument {
    #[serde(rename = ".offset")]
    pub(super) offset: u32,
    #[serde(rename = ".size")]
    pub(super) size: u32,
    #[serde(rename = ".value_kind")]
    kind: String,
}

impl Argument {
    /// What it holds, if the runtime fills it in and not the caller.
    pub(super) fn hidden(&self) -> Option<&str> {
        self.kind.strip_prefix("hidden_")
    }

    pub(super) fn bytes(&self) -> std::ops::Range<usize> {
        self.offset as usize..self.offset as usize + self.size as usize
    }
}
