//! Reports give the file and the line.

use crate::contexts;
use scopegen::ir::{Elem::U32, KernelBuilder};
use scopegen_runtime::{Context, Error, OwnedKernel, build, parse, parse_file};

const STRAY: &str = "scopegen 2
fn put(array, at) {
    array[at] = 1 #7
}
fn put_past(array) {
    put(array, @thread_pos + 1000)
}
kernel stray(output y: u32) block 4 unchecked {
    y[@thread_pos] = 0
    put_past(y)
}";

fn fault(context: &Context, kernel: &OwnedKernel) -> String {
    let (module, mut y) =
        (context.load(&kernel.kernel()).unwrap(), context.zeros::<u32>(4).unwrap());
    match context.default_stream().launch(&module, 1, (&mut y,)) {
        Err(Error::Fault(report)) => report,
        other => panic!("{other:?} on {}", context.name()),
    }
}

#[track_caller]
fn assert_has(report: &str, part: &str) {
    assert!(report.contains(part), "no {part:?} in:\n{report}");
}

#[test]
fn a_fault_gives_its_line_its_calls_and_its_tag_however_the_file_was_saved() {
    let saved = [
        STRAY.into(),
        STRAY.replace('\n', "\r\n"),
        format!("\u{feff}{}", STRAY.replace('\n', "\r")),
    ];
    for (context, text) in contexts().iter().flat_map(|it| saved.iter().map(move |text| (it, text)))
    {
        let report = fault(context, &parse_file("a/é.sg", text).unwrap());
        assert_has(
            &report,
            "`store` (a/é.sg:3:5, called from a/é.sg:6:5, called from a/é.sg:10:5, tag 7)",
        );
        let quotes = "\n     3 | array[at] = 1 #7\n     6 | put(array, @thread_pos + 1000)\n    10 | put_past(y)";
        assert!(report.ends_with(quotes), "{report}");
    }
}

#[test]
fn an_unwritten_read_is_named_beside_the_store_of_it() {
    let text = "scopegen 2
    fn next(array) { return array[@thread_pos + 1] }
    kernel k(output y: u32) block 4 {
        let tile: u32 = shared 8
        tile[@thread_pos] = 1
        barrier
        let item = next(tile)
        y[@thread_pos] = item
    }";
    for context in contexts() {
        let report = fault(&context, &parse(text).unwrap());
        assert_has(&report, "`store` (<text>:8:9)");
        assert_has(&report, "`load` (<text>:2:29, called from <text>:7:20)");
    }
}

#[test]
fn a_hang_is_put_down_to_its_loop() {
    let text = "scopegen 2
    kernel k(output y: u32) block 1 {
        y[1] = 1
        while load.acquire.gpu(y, 0) == 0 {}
        y[2] = 1
    }";
    contexts().iter().for_each(|it| assert_has(&fault(it, &parse(text).unwrap()), "(<text>:4:"));
}

#[test]
fn both_sides_of_a_race_are_given() {
    let text = "scopegen 2\nkernel k(output y: u32) block 2 {\nlet a = y[1 - @thread_pos]\ny[@thread_pos] = a + 1\n}";
    let report = fault(&Context::open("cpu").unwrap(), &parse_file("k.sg", text).unwrap());
    ["data race", "`load` (k.sg:3:9)", "`store` (k.sg:4:1)"]
        .iter()
        .for_each(|it| assert_has(&report, it));
}

#[test]
fn a_kernel_that_was_built_has_its_operations_named_on_the_simulators_too() {
    let kernel = build(|storage| {
        let s = KernelBuilder::new("k", storage).options(|it| it.checked = false);
        s.set_tag(Some(5));
        s.store(s.output("y", U32), 1000, 1);
        s.finish()
    });
    let kernel = kernel.unwrap();
    contexts()
        .iter()
        .for_each(|it| assert_has(&fault(it, &kernel), "`store` (operation 0, tag 5)"));
}

#[test]
fn what_a_chip_lacks_is_refused_with_its_line() {
    let text = "scopegen 2\nkernel k() {\n    cluster_barrier\n}";
    let load = |kernel: OwnedKernel| {
        Context::open("sim:gfx942").unwrap().load(&kernel.kernel()).unwrap_err()
    };
    let error = load(parse_file("k.sg", text).unwrap());
    assert!(matches!(error, Error::CompileAt { .. }));
    assert_has(&error.to_string(), "`cluster_barrier` (k.sg:3:5): gfx942 lacks");
    assert!(matches!(load(parse(text).unwrap()), Error::Compile(_)));
}

#[test]
fn a_name_or_a_line_cannot_steer_the_terminal() {
    let text = STRAY.replace("#7", "// \x1b[2J\u{202e}");
    let report =
        fault(&Context::open("cpu").unwrap(), &parse_file("a\x1b[2J\n\0.sg", &text).unwrap());
    assert!(
        !report.contains(['\x1b', '\0', '\u{202e}']) && report.lines().count() == 4,
        "{report}"
    );
}
