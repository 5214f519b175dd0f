use super::{Body, Effect, Elem, Kernel, Op, Operation};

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
        /// `mma` and `matrix_mul_add` with factors of `i8` or `u8`.
        IntegerProducts = "int8 products",
        /// Those with factors of `f8e4m3` or `f8e5m2`.
        Fp8Products = "fp8 products",
        /// Those with factors of `f32`, which count as tf32.
        Tf32Products = "tf32 products",
    }
}

impl Body<'_> {
    /// The extension that `operation` needs for the type of its factors.
    pub(crate) fn extension_for_factors(&self, operation: &Operation) -> Option<Extension> {
        if !matches!(operation.op(), Op::Mma | Op::MatrixMulAdd) {
            return None;
        }
        match self.item(operation.operand(0))?.elem() {
            Elem::I8 | Elem::U8 => Some(Extension::IntegerProducts),
            Elem::F8E4M3 | Elem::F8E5M2 => Some(Extension::Fp8Products),
            Elem::F32 => Some(Extension::Tf32Products),
            _ => None,
        }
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
            if let Some(extension) = self.body.extension_for_factors(&operation) {
                is_used[extension as usize] = true;
            }
        }
        Extension::ALL.iter().copied().filter(move |extension| is_used[*extension as usize])
    }
}
