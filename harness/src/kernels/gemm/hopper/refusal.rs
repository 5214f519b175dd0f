//! The parameters that make no kernel.

use super::Hopper;
use crate::kernels::warp_groups::GROUP_ROWS;
use scopegen::ir::Elem::{BF16, F8E4M3, F8E5M2, F16, F32, I8, U8};

impl Hopper {
    /// Names the first parameter that is wrong, and says what it may be.
    pub(super) fn check(self) -> Result<(), String> {
        let Self { factors, result, rows, columns, cluster, slices, stages, band, .. } = self;
        let refuse = |reason: String| Err(format!("the Hopper GEMM {reason}"));
        if !matches!(factors, F16 | BF16 | F32 | I8 | U8 | F8E4M3 | F8E5M2) {
            return refuse(format!("has no factors of {factors}"));
        }
        if !matches!(result, F16 | BF16) {
            return refuse(format!("gives f16 or bf16, not {result}"));
        }
        if !matches!(rows, 16 | 32 | 48 | 64 | 128 | 192) {
            return refuse(format!("takes 16, 32, 48, 64, 128 or 192 rows, not {rows}"));
        }
        // Three groups have too few registers for more.
        let widest = if self.groups() == 3 { 192 } else { 256 };
        if !(16..=widest).contains(&columns) || columns % 16 != 0 {
            return refuse(format!(
                "with {rows} rows takes a multiple of 16 columns up to {widest}, not {columns}"
            ));
        }
        if !matches!(cluster, 1 | 2 | 4) {
            return refuse(format!("takes a cluster of 1, 2 or 4 blocks, not {cluster}"));
        }
        if self.loaded_rows().iter().any(|it| it % 8 != 0) {
            return refuse(format!(
                "in clusters of {cluster} needs a multiple of {} rows of their common factor",
                8 * cluster
            ));
        }
        if !(1..=8).contains(&slices) {
            return refuse(format!("takes 1 to 8 slices, not {slices}"));
        }
        if rows + slices * columns < GROUP_ROWS {
            return refuse(format!("needs rows + slices × columns to be at least {GROUP_ROWS}"));
        }
        // A stage is released only once the next has arrived.
        let most = self.most_stages();
        if !(2..=most).contains(&stages) {
            return refuse(format!(
                "needs at least 2 stages, and shared memory holds {most} of these, not {stages}"
            ));
        }
        if !(1..=256).contains(&band) {
            return refuse(format!("takes a band of 1 to 256 tiles, not {band}"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use scopegen::ir::Elem::F64;

    #[test]
    fn each_wrong_parameter_is_named() {
        let usual = Hopper::new(BF16);
        for (hopper, words) in [
            (Hopper::new(F64), "no factors of f64"),
            (Hopper { result: F32, ..usual }, "not f32"),
            (Hopper { rows: 0, ..usual }, "rows, not 0"),
            (Hopper { rows: 96, ..usual }, "rows, not 96"),
            (Hopper { columns: 0, ..usual }, "up to 256, not 0"),
            (Hopper { columns: 40, ..usual }, "up to 256, not 40"),
            (Hopper { rows: 192, ..usual }, "up to 192, not 256"),
            (Hopper { cluster: 0, ..usual }, "blocks, not 0"),
            (Hopper { cluster: 4, columns: 48, ..usual }, "a multiple of 32 rows"),
            (Hopper { slices: u32::MAX, ..usual }, "1 to 8 slices"),
            (Hopper { rows: 16, columns: 32, ..usual }, "at least 64"),
            (Hopper { stages: 1, ..usual }, "at least 2 stages"),
            (Hopper { stages: 5, ..usual }, "holds 4 of these, not 5"),
            (Hopper { band: 0, ..usual }, "tiles, not 0"),
        ] {
            let message = hopper.build(&mut []).map(drop).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
    }

    #[test]
    fn no_candidate_is_refused() {
        for (m, n) in [(1, 1), (64, 32000), (8192, 8192), (u32::MAX, u32::MAX)] {
            for candidate in Hopper::new(BF16).candidates(m, n, 132) {
                assert_eq!(candidate.check(), Ok(()));
            }
        }
    }
}
