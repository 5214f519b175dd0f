//! Data and reference results for the histogram and the sort, which must be exact.

use super::Unit;
use super::job::{self, Job, Numbers, exactly, input, left_at_zero};
use crate::bench::Error;
use crate::case::prefer_large_pages;
use crate::kernels::library::histogram;
use crate::kernels::library::radix_sort::{self, DIGITS, SHIFTS, TILE};
use rayon::prelude::*;
use std::sync::Arc;

/// Random samples below `end`, but for every seventh value, whose bin stays empty.
pub(super) fn samples(length: u32, end: u32) -> Numbers<u16> {
    job::random(0, length, |random| {
        let value = ((u32::from(random.u16(..)) * end) >> 16) as u16;
        value - u16::from(value % 7 == 6)
    })
}

pub(super) fn histogram(samples: &Numbers<u16>, bins: u32) -> Result<Job, Error> {
    let count = |part: &[u16]| {
        let mut counts = vec![0u64; 1 << 16];
        part.iter().for_each(|sample| counts[usize::from(*sample)] += 1);
        counts
    };
    let parts: Vec<_> = samples.par_chunks(1 << 22).map(count).collect();
    let total = |bin| parts.iter().map(|counts| counts[bin]).sum::<u64>();
    let counts = Arc::new((0..bins as usize).map(total).collect());

    let (length, build) = (u32::try_from(samples.len())?, job::build(histogram::build));
    let data = vec![input(samples), exactly(&counts), left_at_zero(8 * bins), left_at_zero(4)];
    let blocks = histogram::blocks(length.into());
    Ok(Job {
        cases: vec![job::case(job::kernel(&build)?, blocks, data, &[bins.into()], 0)?],
        size: format!("{length} u16"),
        work: size_of_val(&samples[..]) as u64,
        unit: Unit::GigabytesPerSecond,
        trials: Vec::new(),
        builds: vec![build],
    })
}

/// Random keys, in which only the bits of `mask` differ and the others are set.
pub(super) fn keys(length: u32, mask: u32) -> Numbers<u32> {
    job::random(0, length, |it| it.u32(..) | !mask)
}

/// Each launch starts from exactly what those before it must give.
pub(super) fn radix_sort(mut keys: Numbers<u32>) -> Result<Job, Error> {
    let length = u32::try_from(keys.len())?;
    let builds = [radix_sort::count, radix_sort::offsets, radix_sort::scatter]
        .map(|build| job::build(move |storage| build(length, storage)));
    let (tiles, mut cases) = (radix_sort::tiles(length), Vec::new());
    for shift in SHIFTS {
        let digit = |key: u32| usize::from((key >> shift) as u8);
        let of_tile = |tile: u32| {
            let own = keys.get((tile * TILE) as usize..).unwrap_or_default();
            let filled = own.iter().copied().chain(std::iter::repeat(u32::MAX));
            let mut counts = [0u32; DIGITS as usize];
            filled.take(TILE as usize).for_each(|key| counts[digit(key)] += 1);
            counts
        };
        let of_tiles: Vec<_> = (0..tiles).into_par_iter().map(of_tile).collect();
        let of_digit = |digit| of_tiles.iter().map(move |counts| counts[digit]);
        let counts: Vec<_> = (0..DIGITS as usize).flat_map(of_digit).collect();
        let (mut offsets, mut totals) = (Vec::new(), Vec::new());
        for row in counts.chunks(tiles as usize) {
            totals.push(row.iter().fold(0, |sum, count| {
                offsets.push(sum);
                sum + count
            }));
        }
        let into_buckets = |part: &[u32]| {
            let mut buckets = vec![Vec::new(); DIGITS as usize];
            part.iter().for_each(|&key| buckets[digit(key)].push(key));
            buckets
        };
        let parts: Vec<_> = keys.par_chunks(1 << 20).map(into_buckets).collect();
        let mut sorted = vec![0; keys.len()];
        prefer_large_pages(bytemuck::cast_slice_mut(&mut sorted));
        let mut rest = &mut sorted[..];
        for bucket in (0..DIGITS as usize).flat_map(|digit| parts.iter().map(move |it| &it[digit]))
        {
            rest.split_off_mut(..bucket.len()).expect("each key is in one").copy_from_slice(bucket);
        }
        let [counts, offsets, totals, sorted] = [counts, offsets, totals, sorted].map(Arc::new);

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
        work: (3 * SHIFTS.len() * size_of_val(&keys[..])) as u64,
        unit: Unit::GigabytesPerSecond,
        trials: Vec::new(),
        builds: builds.into(),
    })
}
