//! Data and reference results for the histogram and the sort, which must be exact.

use super::Unit;
use super::job::{self, Job, exactly, input, left_at_zero, random_words};
use crate::bench::Error;
use crate::kernels::library::histogram;
use crate::kernels::library::radix_sort::{self, DIGITS, SHIFTS, TILE};

/// Random samples below `end`, but for every seventh value, whose bin stays empty.
pub(super) fn samples(length: u32, end: u32) -> Vec<u16> {
    let mut samples = random_words::<u16>(0, length);
    for sample in &mut samples {
        let value = ((u32::from(*sample) * end) >> 16) as u16;
        *sample = value - u16::from(value % 7 == 6);
    }
    samples
}

pub(super) fn histogram(samples: &[u16], bins: u32) -> Result<Job, Error> {
    let mut counts = vec![0u64; 1 << 16];
    samples.iter().for_each(|sample| counts[usize::from(*sample)] += 1);
    counts.truncate(bins as usize);

    let (length, build) = (u32::try_from(samples.len())?, job::build(histogram::build));
    let data = vec![input(samples), exactly(&counts), left_at_zero(8 * bins), left_at_zero(4)];
    let blocks = histogram::blocks(length.into());
    Ok(Job {
        cases: vec![job::case(job::kernel(&build)?, blocks, data, &[bins.into()], 0)?],
        size: format!("{length} u16"),
        work: size_of_val(samples) as u64,
        unit: Unit::GigabytesPerSecond,
        builds: vec![build],
    })
}

/// Random keys, in which only the bits of `mask` differ and the others are set.
pub(super) fn keys(length: u32, mask: u32) -> Vec<u32> {
    random_words::<u32>(0, length).into_iter().map(|key| key | !mask).collect()
}

/// Each launch starts from exactly what those before it must give.
pub(super) fn radix_sort(mut keys: Vec<u32>) -> Result<Job, Error> {
    let length = u32::try_from(keys.len())?;
    let builds = [radix_sort::count, radix_sort::offsets, radix_sort::scatter]
        .map(|build| job::build(move |storage| build(length, storage)));
    let (tiles, mut cases) = (radix_sort::tiles(length), Vec::new());
    for shift in SHIFTS {
        let digit = |key: u32| usize::from((key >> shift) as u8);
        let mut counts = vec![0u32; (DIGITS * tiles) as usize];
        let filled = keys.iter().copied().chain(std::iter::repeat(u32::MAX));
        for (i, key) in (0..tiles * TILE).zip(filled) {
            counts[digit(key) * tiles as usize + (i / TILE) as usize] += 1;
        }
        let (mut offsets, mut totals) = (Vec::new(), Vec::new());
        for row in counts.chunks(tiles as usize) {
            totals.push(row.iter().fold(0, |sum, count| {
                offsets.push(sum);
                sum + count
            }));
        }
        let mut buckets = vec![Vec::new(); DIGITS as usize];
        keys.iter().for_each(|&key| buckets[digit(key)].push(key));
        let sorted = buckets.concat();

        let launches = [
            (tiles, vec![input(&keys), exactly(&counts)]),
            (DIGITS, vec![input(&counts), exactly(&offsets), exactly(&totals)]),
            (tiles, vec![input(&keys), input(&offsets), input(&totals), exactly(&sorted)]),
        ];
        for (build, (blocks, data)) in builds.iter().zip(launches) {
            cases.push(job::case(job::kernel(build)?, blocks, data, &[shift.into()], 0)?);
        }
        keys = sorted;
    }
    assert!(keys.is_sorted(), "the passes take every digit");
    Ok(Job {
        cases,
        size: format!("{length} u32"),
        // Each pass reads the keys twice, and writes them once.
        work: (3 * SHIFTS.len() * size_of_val(&*keys)) as u64,
        unit: Unit::GigabytesPerSecond,
        builds: builds.into(),
    })
}
