//! What a GPU allows of a launch. The driver's own refusal would say only "invalid argument".

use crate::launch::{self, BadLaunch};

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) threads: u32,
    pub(super) block: [u32; 3],
    pub(super) grid: [u32; 3],
    pub(super) shared_bytes: u32,
    pub(super) multiprocessors: u32,
}

impl Limits {
    pub(super) fn check_block(&self, size: [u32; 3], shared_bytes: u64) -> Result<(), BadLaunch> {
        for ((axis, size), limit) in ['x', 'y', 'z'].into_iter().zip(size).zip(self.block) {
            within(format_args!("threads of a block along {axis}"), size.into(), limit)?;
        }
        within("threads in a block", size.map(u64::from).iter().product(), self.threads)?;
        self.check_shared(shared_bytes)
    }

    pub(super) fn check_shared(&self, bytes: u64) -> Result<(), BadLaunch> {
        within("bytes of shared memory", bytes, self.shared_bytes)
    }

    pub(super) fn check_grid(&self, grid: [u32; 3]) -> Result<(), BadLaunch> {
        if grid.contains(&0) { Ok(()) } else { launch::check_grid(grid, self.grid, "the GPU") }
    }
}

fn within(what: impl std::fmt::Display, needed: u64, limit: u32) -> Result<(), BadLaunch> {
    if needed > limit.into() {
        return Err(BadLaunch(format!(
            "the launch has {needed} {what}, but the GPU allows {limit}"
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        threads: 1024,
        block: [1024, 1024, 64],
        grid: [i32::MAX as u32, 65535, 65535],
        shared_bytes: 48 << 10,
        multiprocessors: 132,
    };

    #[test]
    fn each_limit_is_allowed_and_one_more_is_refused_by_name() {
        let refusal = |result: Result<(), BadLaunch>| result.unwrap_err().0;
        assert_eq!(LIMITS.check_block([4, 4, 64], 48 << 10), Ok(()));
        assert_eq!(LIMITS.check_grid(LIMITS.grid), Ok(()));
        assert_eq!(LIMITS.check_grid([0, 65536, 1]), Ok(()));
        assert!(
            refusal(LIMITS.check_block([1, 1, 65], 0)).contains("65 threads of a block along z")
        );
        assert!(refusal(LIMITS.check_block([41, 25, 1], 0)).contains("1025 threads in a block"));
        assert!(refusal(LIMITS.check_block([1; 3], 49153)).contains("49153 bytes of shared"));
        assert!(refusal(LIMITS.check_grid([1, 65536, 1])).contains("65536 blocks along y"));
    }
}
