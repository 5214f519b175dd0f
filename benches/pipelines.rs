//! Scheduling and checking the loop of a matrix product.
//!
//! `cargo bench -p scopegen-benches --bench pipelines`

use criterion::{Criterion, criterion_group, criterion_main};
use scopegen::pipeline::{Loop, Step, Work};
use scopegen::schedule::Op;
use scopegen::{ScheduleOps, Target};
use std::hint::black_box;

struct Product;
impl ScheduleOps for Product {}

/// Two copies, then four slices that are each loaded and multiplied.
fn product() -> Loop<Product> {
    let mut body = Loop::new();
    let tiles = [(); 2].map(|()| body.shared("tile", 4096));
    let (fragments, sums) = ([(); 2].map(|()| body.registers("fragments")), body.registers("sums"));
    for tile in tiles {
        let via = body.registers("in transit");
        body.add(Step::new(Op::new::<0>(), "copy", Work::Copy { via }, 4).writes(tile));
    }
    for set in fragments.into_iter().cycle().take(4) {
        let load = Step::new(Op::new::<1>(), "load", Work::SharedLoad, 8);
        body.add(load.reads(tiles[0]).reads(tiles[1]).writes(set));
        body.add(Step::new(Op::new::<2>(), "multiply", Work::Matrix, 32).reads(set).updates(sums));
        body.keep_single(set);
    }
    body
}

fn pipelines(criterion: &mut Criterion) {
    let body = product();
    for chip in ["sm_90", "gfx942"] {
        let machine = chip.parse::<Target>().expect("a chip in the table").machine();
        for stages in [1, 2, 4, 8] {
            let schedule = || black_box(&body).schedule(&machine, stages).expect("it fits");
            criterion.bench_function(&format!("schedule/{chip}/{stages}"), |it| it.iter(schedule));
            let schedule = schedule();
            let check = || black_box(&schedule).check();
            criterion.bench_function(&format!("check/{chip}/{stages}"), |it| it.iter(check));
        }
    }
}

criterion_group!(benches, pipelines);
criterion_main!(benches);
