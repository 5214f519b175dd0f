//! The parameters that are worth timing for a size.

use super::Factor::{self, A, B};
use super::Hopper;
use crate::kernels::warp_groups::ROW_BYTES;
use std::fmt;

/// Rows, cluster and slices, the common factor, and the columns that go with those. Widths such as 48, 112
/// and 224 cut usual layers into just under one tile for each multiprocessor.
const TILES: [([u32; 3], Factor, &[u32]); 20] = [
    ([16, 1, 4], B, &[32, 48, 64]),
    ([16, 1, 2], B, &[32, 48, 112, 128, 224]),
    ([16, 1, 1], B, &[112, 224, 256]),
    ([16, 2, 4], A, &[48]),
    ([32, 1, 4], B, &[32, 64]),
    ([32, 2, 4], B, &[64]),
    ([64, 1, 2], B, &[32, 48, 64, 128]),
    ([64, 1, 1], B, &[64, 128, 256]),
    ([64, 2, 2], A, &[32, 64, 128]),
    ([64, 2, 1], A, &[256]),
    ([64, 4, 2], A, &[32, 64]),
    ([64, 4, 4], A, &[32]),
    ([64, 2, 2], B, &[64, 96, 128]),
    ([64, 2, 1], B, &[64, 256]),
    ([128, 1, 1], B, &[128, 192, 256]),
    ([128, 2, 1], A, &[256]),
    ([128, 4, 2], A, &[32]),
    ([128, 2, 1], B, &[128, 192, 224, 256]),
    ([192, 1, 1], B, &[192]),
    ([192, 2, 1], B, &[128, 192]),
];

/// So many tiles are timed for one size, and the likeliest few of them in other bands too.
const TIMED_TILES: usize = 16;
const REBANDED_TILES: usize = 3;
const OTHER_BANDS: [u32; 2] = [4, 16];

impl Hopper {
    /// The same product with each of the tiles, and as many stages as fit.
    pub(crate) fn variants(self) -> impl Iterator<Item = Self> {
        TILES.into_iter().flat_map(move |([rows, cluster, slices], common, widths)| {
            widths.iter().map(move |&columns| {
                let tiled = Self { rows, columns, cluster, common, slices, ..self };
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
            .filter(|it| m.div_ceil(it.tile()[0]) > it.band.min(self.band))
            .collect();
        variants.extend(rebanded);
        variants
    }

    /// A rough time for the busiest multiprocessor, which waits either for its tensor cores or for L2.
    fn cycles_per_slice(self, m: u32, n: u32, multiprocessors: u32) -> u64 {
        const L2_BYTES_PER_CYCLE: u32 = 32;
        let waves = self.tiles(m, n).div_ceil((multiprocessors / self.cluster).max(1));
        let multiplying = 2 * self.groups() * self.columns;
        let loading = self.loaded_rows().iter().sum::<u32>() * ROW_BYTES / L2_BYTES_PER_CYCLE;
        u64::from(waves) * u64::from(multiplying.max(loading))
    }
}

/// The parameters that a search chooses.
impl fmt::Display for Hopper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, columns, cluster, slices, stages, band, .. } = self;
        write!(f, "rows {rows}, columns {columns}, cluster {cluster}")?;
        if *cluster > 1 {
            write!(f, " sharing {}", if self.common == A { "a" } else { "b" })?;
        }
        write!(f, ", slices {slices}, stages {stages}, band {band}")
    }
}
