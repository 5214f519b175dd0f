//! What a launch prints, and the asserts that fail in it.

use crate::{contexts, load};
use scopegen_runtime::Error;

#[test]
fn each_launch_has_its_own_lines_and_failures() {
    let text = "(output y: u32, scalar most: u32) block 2 {;let i = copy @absolute_pos;print \"i =\", i;\
        let is_small = lt i, most;assert is_small, \"{} is too large\", i;store y, i, i;}";
    for (context, convention) in contexts().iter().flat_map(|it| [(it, "plain"), (it, "cubecl")]) {
        let module =
            load(context, &text.replace("block", &format!("convention {convention} block")));
        let (stream, mut y) = (context.default_stream(), context.zeros::<u32>(4).unwrap());
        let mut lines = String::new();
        let outcome = stream.launch_printing(&module, 2, (&mut y, 3_u32), &mut lines);
        let Err(Error::Assertion(report)) = outcome else { panic!("{outcome:?}") };
        assert!(report.starts_with("`k` failed: `assert` ("), "{report}");
        assert!(report.contains("block (1, 0, 0), thread 1: assertion failed: 3 is too large"));
        assert_eq!(y.to_vec().unwrap(), [0, 1, 2, 3]);

        stream.launch_printing(&module, 1, (&mut y, 3_u32), &mut lines).unwrap();
        stream.launch_printing(&module, 0, (&mut y, 0_u32), &mut lines).unwrap();
        assert_eq!(lines, "i = 0\ni = 1\ni = 2\ni = 3\ni = 0\ni = 1\n");
    }
}

#[test]
fn a_fault_keeps_the_lines_and_the_failure_before_it() {
    let text = "(output y: u32, scalar i: u32) block 1 unchecked {;print \"before\";let is_inside = lt i, 4;\
        assert is_inside;store y, i, i;}";
    for context in contexts() {
        let (module, mut y) = (load(&context, text), context.zeros::<u32>(4).unwrap());
        let mut lines = String::new();
        let outcome =
            context.default_stream().launch_printing(&module, 1, (&mut y, 9_u32), &mut lines);
        let Err(Error::Fault(report)) = outcome else { panic!("{outcome:?}") };
        let (failure, fault) = report.split_once("\nand then ").unwrap();
        assert!(failure.contains("assertion failed") && fault.contains("out of range"), "{report}");
        assert_eq!(lines, "before\n");
    }
}

#[test]
fn printing_an_undefined_value_is_a_fault() {
    let text = "() block 1 {;let cells: u32 = shared 2;store cells, 1, 1;let blank = load cells, @thread_pos;print blank;}";
    for context in contexts() {
        let (module, mut lines) = (load(&context, text), String::new());
        let outcome = context.default_stream().launch_printing(&module, 1, (), &mut lines);
        assert_eq!(lines, "");
        assert!(
            matches!(&outcome, Err(Error::Fault(it)) if it.contains("undefined")),
            "{outcome:?}"
        );
    }
}
