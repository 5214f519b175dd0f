//! What a device allows of a launch. A driver's own refusal would say only "invalid argument".

use crate::BadLaunch;
use scopegen::{Target, TargetLimits};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) threads: u32,
    pub(crate) block: [u32; 3],
    pub(crate) grid: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) multiprocessors: u32,
    /// The most threads that one of those holds at once.
    pub(crate) resident_threads: u32,
}

impl Limits {
    /// The most that any of these chips allows.
    pub(crate) fn of_any(chips: &[Target]) -> Self {
        let most = |limit: &dyn Fn(TargetLimits) -> u32| {
            chips.iter().map(|it| limit(it.limits())).fold(0, u32::max)
        };
        let threads = most(&|it| it.block_threads);
        Self {
            threads,
            block: [threads; 3],
            grid: [0, 1, 2].map(|axis| most(&|it| it.grid_size[axis])),
            shared_bytes: most(&|it| it.shared_bytes),
            multiprocessors: 1,
            resident_threads: threads,
        }
    }

    pub(crate) fn check_block(
        &self,
        size: [u32; 3],
        shared_bytes: u64,
        device: &str,
    ) -> Result<(), BadLaunch> {
        for ((axis, size), limit) in AXES.into_iter().zip(size).zip(self.block) {
            within(format_args!("threads of a block along {axis}"), size.into(), limit, device)?;
        }
        within("threads in a block", size.map(u64::from).iter().product(), self.threads, device)?;
        self.check_shared(shared_bytes, device)
    }

    pub(crate) fn check_shared(&self, bytes: u64, device: &str) -> Result<(), BadLaunch> {
        within("bytes of shared memory", bytes, self.shared_bytes, device)
    }

    pub(crate) fn check_grid(&self, grid: [u32; 3], device: &str) -> Result<(), BadLaunch> {
        let mut axes = AXES.into_iter().zip(grid).zip(self.grid).filter(|_| !grid.contains(&0));
        axes.try_for_each(|((axis, blocks), limit)| {
            within(format_args!("blocks along {axis}"), blocks.into(), limit, device)
        })
    }
}

const AXES: [char; 3] = ['x', 'y', 'z'];

fn within(
    what: impl std::fmt::Display,
    needed: u64,
    limit: u32,
    device: &str,
) -> Result<(), BadLaunch> {
    if needed > limit.into() {
        return Err(BadLaunch(format!(
            "the launch has {needed} {what}, but {device} allows {limit}"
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
        resident_threads: 2048,
    };

    #[test]
    fn each_limit_is_allowed_and_one_more_is_refused_by_name() {
        let refusal = |result: Result<(), BadLaunch>| result.unwrap_err().0;
        assert_eq!(LIMITS.check_block([4, 4, 64], 48 << 10, "gpu"), Ok(()));
        assert_eq!(LIMITS.check_grid(LIMITS.grid, "gpu"), Ok(()));
        assert_eq!(LIMITS.check_grid([0, 65536, 1], "gpu"), Ok(()));
        assert!(
            refusal(LIMITS.check_block([1, 1, 65], 0, "gpu"))
                .contains("65 threads of a block along z")
        );
        assert!(
            refusal(LIMITS.check_block([41, 25, 1], 0, "gpu")).contains("1025 threads in a block")
        );
        assert!(
            refusal(LIMITS.check_block([1; 3], 49153, "gpu")).contains("49153 bytes of shared")
        );
        assert!(refusal(LIMITS.check_grid([1, 65536, 1], "gpu")).contains("65536 blocks along y"));
    }
}
