//! What C cannot check. The rest is in `tests/`.

use crate::*;
use core::ptr::{null, null_mut};
use scopegen::ir::{
    Bounds, Builtin, CacheHint, Elem, MatrixLayout, MatrixRole, Op, ReadingStrategy,
};
use scopegen::{Consistency, MemoryScope, Target};
use std::ffi::CString;
use std::vec::Vec;

#[test]
fn the_version_is_the_packages() {
    let parts = env!("CARGO_PKG_VERSION").split(['.', '-']).take(3);
    let version = parts.fold(0, |version, part| version * 1000 + part.parse::<u32>().unwrap());
    assert_eq!(scopegen_version(), version);
}

/// Names are the ABI's numbers. The file may gain some, but never lose one.
#[test]
fn snapshot_of_the_names() {
    macro_rules! names {
        ($($kind:ty),*) => { [$(<$kind>::ALL.iter().map(|it| it.name()).collect::<Vec<_>>().join("\n")),*] };
    }
    let known = names!(
        Op,
        Elem,
        Builtin,
        Target,
        Consistency,
        MemoryScope,
        Bounds,
        ReadingStrategy,
        MatrixRole,
        MatrixLayout,
        CacheHint
    );
    snapbox::assert_data_eq!(known.join("\n\n") + "\n", snapbox::file!["../tests/names.txt"].raw());
}

/// Types are the verifier's business, so one variable does for every operand.
#[test]
fn every_operation_can_be_recorded() {
    let mut storage = [0_u8; 4096];
    for op in Op::ALL {
        let role = if *op == Op::Matrix { ".a" } else { "" };
        let spelling = CString::new(std::format!("{op}{role}")).unwrap();
        let (signature, size) = (op.signature(), storage.len());
        let item = signature.result.map_or(null(), |_| c"u32".as_ptr());
        // SAFETY: each pointer is to what its size says.
        unsafe {
            let k = scopegen_begin(c"k".as_ptr(), storage.as_mut_ptr().cast(), size, null_mut());
            let operands = [scopegen_constant(k, c"u32".as_ptr(), 1.0); 5];
            scopegen_emit(k, c"if".as_ptr(), null(), operands.as_ptr(), 1);
            scopegen_emit(k, spelling.as_ptr(), item, operands.as_ptr(), signature.operands.len());
            assert_ne!(scopegen_builtin(k, c"rank".as_ptr()), 0, "`{op}` made building fail");
        }
    }
}

#[test]
fn a_kernel_that_prints_shows_its_log_among_its_arguments() {
    let (mut storage, mut arguments) = ([0_u8; 4096], [Argument::default(); 1]);
    // SAFETY: each pointer is to what its size says.
    unsafe {
        let k = scopegen_begin(c"k".as_ptr(), storage.as_mut_ptr().cast(), 4096, null_mut());
        let value = scopegen_builtin(k, c"thread_pos".as_ptr());
        let text = scopegen_text(k, c"from {}".as_ptr());
        scopegen_emit(k, c"print_value".as_ptr(), null(), &value, 1);
        scopegen_emit(k, c"print".as_ptr(), null(), &text, 1);
        assert_eq!(scopegen_finish(k, null_mut()), SCOPEGEN_OK);
        assert_eq!(scopegen_get_arguments(k, arguments.as_mut_ptr(), 1, null_mut()), SCOPEGEN_OK);
    }
    assert_eq!((arguments[0].kind, arguments[0].size), (SCOPEGEN_ARGUMENT_LOG, 8));
}

/// The example of `docs/pipelines.md`. `tests/pipelines.c` must get the same from C.
#[test]
fn snapshot_of_the_pipelines() {
    use scopegen::ir::{Builtin::ThreadPos, Elem::*, KernelBuilder};
    use scopegen::pipeline::{Loop, Part, Step, Work};
    use scopegen::schedule::{Op, ScheduleOps};

    struct Sum;
    impl ScheduleOps for Sum {}
    const COPY: Op<Sum> = Op::new::<0>();
    const ADD: Op<Sum> = Op::new::<1>();

    let mut body = Loop::new();
    let tile = body.shared("tile", 1024);
    let (via, total) = (body.registers("in transit"), body.registers("total"));
    body.add(Step::new(COPY, "copy", Work::Copy { via }, 1).writes(tile));
    body.add(Step::new(ADD, "add", Work::Vector, 1).reads(tile).updates(total));
    let [nvidia, amd] = ["sm_90", "gfx942"].map(|it| it.parse::<Target>().unwrap().machine());
    let texts = [nvidia, nvidia.without_async_copies(), amd].map(|machine| {
        let (schedule, mut storage) = (body.schedule(&machine, 3).unwrap(), [0; 1 << 15]);
        let s = KernelBuilder::new("sums", &mut storage);
        let (x, y, trips) = (s.input("x", F32), s.output("y", F32), s.scalar("trips", U32));
        let cells = s.create_shared(F32, schedule.slots(tile) * 256);
        let transit: Vec<_> = (0..schedule.slots(via)).map(|_| s.create_local(F32)).collect();
        let sum = s.zero(F32);
        schedule.expand(&s, trips, |step| {
            let first = s.mul(step.shared_slot(&s, tile), 256);
            let (to, from) = (s.add(first, ThreadPos), s.fma(step.trip, 256, ThreadPos));
            match step.part {
                Part::Load => s.assign(transit[step.register_slot(via)], s.load(x, from)),
                Part::Store => s.store(cells, to, transit[step.register_slot(via)]),
                _ if step.op == COPY => s.copy_async(cells, to, x, from, Bounds::Default),
                _ => s.assign(sum, s.add(sum, s.load(cells, s.xor(to, 255)))),
            }
        });
        s.store(y, ThreadPos, sum);
        std::format!("{schedule}{}", s.finish().unwrap())
    });
    snapbox::assert_data_eq!(texts.concat(), snapbox::file!["../tests/pipelines.txt"].raw());
}
