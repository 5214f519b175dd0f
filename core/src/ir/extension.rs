use super::{Effect, Kernel};

named_enum! {
    /// A family of operations that only some chips have. The others refuse it by this name.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum Extension as "extension" {
        /// `cp.async`.
        AsyncCopies = "asynchronous copies",
        /// `ldmatrix`.
        TileLoads = "tile loads",
        /// `stmatrix`.
        TileStores = "tile stores",
        /// `mma.sync`.
        TileProducts = "tile products",
        /// Barriers and arrivals across the blocks of a cluster.
        Clusters = "clusters of blocks",
        /// Barriers in shared memory that count arrivals and bytes.
        Mbarriers = "mbarriers",
        /// TMA.
        TensorCopies = "tensor copies",
        /// TMA to several blocks at once.
        Multicast = "multicast tensor copies",
        /// `wgmma`.
        GroupProducts = "warp-group products",
        /// `setmaxnreg`.
        RegisterReallocation = "register reallocation",
    }
}

impl Kernel<'_> {
    /// The extensions that a chip needs to run it, in the order of [`Extension::ALL`].
    pub fn extensions(&self) -> impl Iterator<Item = Extension> + use<> {
        let mut is_used = [false; Extension::ALL.len()];
        is_used[Extension::Clusters as usize] = self.cluster_size() != [1; 3];
        for operation in self.body.operations() {
            if let Effect::Extension(extension) = operation.op().signature().effect {
                is_used[extension as usize] = true;
            }
        }
        Extension::ALL.iter().copied().filter(move |extension| is_used[*extension as usize])
    }
}
