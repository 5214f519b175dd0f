//! The parameters that are worth timing for a size.

use super::Hopper;
use crate::kernels::warp_groups::ROW_BYTES;
use std::fmt;

/// Rows, cluster and slices, and the columns that go with those. Widths such as 48, 112 and 224 cut
/// common layers into just under one tile for each multiprocessor.
const TILES: [([u32; 3], &[u32]); 13] = [
    ([16, 1, 4], &[32, 48, 64]),
    ([16, 1, 2], &[32, 48, 112, 128, 224]),
    ([16, 1, 1], &[112, 224, 256]),
    ([32, 1, 4], &[32, 64]),
    ([32, 2, 4], &[64]),
    ([64, 1, 2], &[32, 48, 64, 128]),
    ([64, 1, 1], &[64, 128, 256]),
    ([64, 2, 2], &[64, 96, 128]),
    ([64, 2, 1], &[64, 256]),
    ([128, 1, 1], &[128, 192, 256]),
    ([128, 2, 1], &[128, 192, 224, 256]),
    ([192, 1, 1], &[192]),
    ([192, 2, 1], &[128, 192]),
];

/// So many tiles are timed for one size, and the likeliest few of them in other bands too.
const TIMED_TILES: usize = 16;
const REBANDED_TILES: usize = 3;
const OTHER_BANDS: [u32; 2] = [4, 16];

impl Hopper {
    /// The same product with each of the tiles, and as many stages as fit.
    pub(crate) fn variants(self) -> impl Iterator<Item = Self> {
        TILES.into_iter().flat_map(move |([rows, cluster, slices], widths)| {
            widths.iter().map(move |&columns| {
                let tiled = Self { rows, columns, cluster, slices, ..self };
                Self { stages: tiled.most_stages(), ..tiled }
            })
        })
    }

    /// The variants that promise most for a `c` of `m` by `n`, the likeliest first.
    pub(crate) fn candidates(self, m: u32, n: u32, multiprocessors: u32) -> Vec<Self> {
        let mut variants: Vec<_> = self.variants().collect();
        variants.sort_by_key(|it| it.cycles_per_slice(m, n, multiprocessors));
        variants.truncate(TIMED_TILES);
        let rebanded: Vec<_> = variants[..REBANDED_TILES]
            .iter()
            .flat_map(|it| OTHER_BANDS.map(|band| Self { band, ..*it }))
            // All bands that cover `c` give the same order.
            .filter(|it| m.div_ceil(it.tile_rows()) > it.band.min(self.band))
            .collect();
        variants.extend(rebanded);
        variants
    }

    /// A rough time for the busiest multiprocessor, which waits either for its tensor cores or for L2.
    fn cycles_per_slice(self, m: u32, n: u32, multiprocessors: u32) -> u64 {
        const L2_BYTES_PER_CYCLE: u32 = 32;
        let tiles = u64::from(m.div_ceil(self.tile_rows())) * u64::from(n.div_ceil(self.columns));
        let waves = tiles.div_ceil((multiprocessors / self.cluster).max(1).into());
        let multiplying = 2 * self.groups() * self.columns;
        let loading = (self.rows + self.columns / self.cluster) * ROW_BYTES / L2_BYTES_PER_CYCLE;
        waves * u64::from(multiplying.max(loading))
    }
}

/// The parameters that a search chooses.
impl fmt::Display for Hopper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, columns, cluster, slices, stages, band, .. } = self;
        write!(
            f,
            "rows {rows}, columns {columns}, cluster {cluster}, slices {slices}, stages {stages}, band {band}"
        )
    }
}
