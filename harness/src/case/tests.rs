use super::*;
use crate::device::Host;
use crate::launch::GUARD_SIZE;
use scopegen::ir::{Builtin, Constant, KernelBuilder};
use scopegen_runtime::heap;

fn words(values: &[u32]) -> Contents {
    values.iter().map(|it| Constant::from_bits(Elem::U32, (*it).into())).collect()
}

/// Each of `threads` writes its position, unchecked, to a buffer of four words.
fn case(threads: u32, after: Expected) -> Case {
    let kernel = heap::build(|storage| {
        let s = KernelBuilder::new("positions", storage).block_size([threads, 1, 1]);
        s.store_unchecked(s.output("out", Elem::U32), Builtin::ThreadPos, Builtin::ThreadPos);
        s.finish()
    });
    let buffer =
        Buffer { name: "out".into(), elem: Elem::U32, before: Contents::poison(16), after };
    let binding = Binding::flat(0, 4);
    Case::new(kernel.unwrap(), [1; 3], vec![buffer], &[binding]).unwrap()
}

fn expecting(threads: u32, values: &[u32]) -> Case {
    case(threads, Expected::Values(words(values), Tolerance::Exact))
}

fn failure(case: &Case) -> String {
    case.run(&Host::cpu(32)).unwrap_err().to_string()
}

#[test]
fn a_mismatch_gives_the_buffer_index_and_both_values() {
    expecting(4, &[0, 1, 2, 3]).run(&Host::cpu(32)).unwrap();
    assert_eq!(
        failure(&expecting(4, &[0, 1, 20, 30])),
        "buffer `out`, index 2: expected 20 (0x00000014), actual 2 (0x00000002); 2 elements differ"
    );
}

#[test]
fn an_output_that_was_never_written_says_so() {
    let message = failure(&expecting(3, &[0, 1, 2, 0]));
    assert!(message.ends_with("(0x5a5a5a5a), as if never written"), "{message}");
}

#[test]
fn a_buffer_is_held_to_its_size_its_old_contents_or_its_judge() {
    assert!(failure(&expecting(4, &[0, 1, 2])).contains("has 16 bytes, but 12"));
    assert!(failure(&case(1, Expected::Unchanged)).contains("index 0"));
    let judge = Expected::Satisfying(Arc::new(|bytes| Err(format!("byte 4 is {}", bytes[4]))));
    assert_eq!(failure(&case(4, judge)), "buffer `out`: byte 4 is 1");
}

#[test]
fn a_write_to_either_guard_is_found() {
    let (case, guard) = (case(4, Expected::Unchanged), GUARD_SIZE as isize);
    case.check(&case.launch()).unwrap();
    for offset in [-guard, -1, 16, 15 + guard] {
        let mut launch = case.launch();
        launch.allocations[0].guarded_mut()[(guard + offset) as usize] = 0;
        assert_eq!(
            case.check(&launch).unwrap_err().to_string(),
            format!("buffer `out`: written at byte {offset}, outside its 16 bytes")
        );
    }
}

#[test]
fn an_expected_fault_must_happen_and_be_the_right_one() {
    let faulting = |threads, fault: &str| Case {
        fault: Some(fault.into()),
        ..expecting(threads, &[0, 1, 2, 3])
    };
    faulting(5, "out of range").run(&Host::cpu(32)).unwrap();
    assert!(failure(&faulting(4, "out of range")).contains("reported nothing"));
    assert!(failure(&faulting(5, "different barriers")).contains("out of range"));
}

#[test]
fn a_mismatch_is_placed_far_into_sparse_contents() {
    let expected = Contents::filled(1 << 18, 0).with((1 << 17) - 2, vec![1, 0, 0, 2]);
    let mut actual = expected.to_vec();
    assert_eq!(compare::first_mismatch(Elem::U16, &expected, &actual, Tolerance::Bits), None);
    actual[(1 << 17) + 1] = 3;
    let found = compare::first_mismatch(Elem::U16, &expected, &actual, Tolerance::Bits).unwrap();
    assert_eq!(
        (found.index, found.expected, found.actual, found.count),
        (1 << 16, 0x200, 0x300, 1)
    );
}

#[test]
fn tolerances_stop_where_they_say() {
    use Tolerance::{Bits, Exact, Ulps};
    let above_one = |steps: u32| f32::from_bits(1.0_f32.to_bits() + steps);
    for (tolerance, expected, actual, accepted) in [
        (Bits, f32::NAN, -f32::NAN, false),
        (Exact, f32::NAN, -f32::NAN, true),
        (Exact, 0.0, -0.0, false),
        (Exact, 1.0, above_one(1), false),
        (Ulps(4), 1.0, above_one(4), true),
        (Ulps(4), above_one(5), 1.0, false),
        (Ulps(4), f32::INFINITY, f32::MAX, false),
        (Tolerance::within(0.1), 100.0, 109.0, true),
        (Tolerance::within(0.1), 0.0, 0.2, false),
        (Tolerance::within(0.1), 1.0, f32::NAN, false),
    ] {
        let found =
            tolerance.accepts(Elem::F32, expected.to_bits().into(), actual.to_bits().into());
        assert_eq!(found, accepted, "{tolerance:?}: {actual} for {expected}");
    }
    assert!(!Tolerance::within(0.1).accepts(Elem::U32, 100, 101));
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    let case = expecting(4, &[0; 4]);
    let refusal = |bindings: &[Binding]| {
        Case::new(case.kernel.clone(), [1; 3], vec![], bindings).unwrap_err().0
    };
    let one = Constant::from_bits(Elem::U32, 1);
    assert_eq!(refusal(&[]), "the kernel has 1 parameters, not 0");
    assert_eq!(refusal(&[Binding::Scalar(one)]), "`out` is a buffer, but was given a scalar");
    let tensor = Binding::Buffer { allocation: 0, length: 4, shape: vec![4], strides: vec![1] };
    assert!(refusal(&[tensor]).contains("has rank 0"));

    assert!(failure(&Case { arguments: vec![], ..case.clone() }).contains("takes 2 arguments"));
    let dangling = vec![Value::Pointer(1), Value::Number(one)];
    assert!(failure(&Case { arguments: dangling, ..case }).contains("argument 0"));
}

#[test]
fn only_the_words_of_a_failed_assert_make_a_fault_safe_on_hardware() {
    let is_safe = |statement: &str, words: &str| {
        let source =
            format!("scopegen 2\nkernel k() {{ {statement} }}\nlaunch l {{ fault \"{words}\" }}");
        crate::sg::read(&source).unwrap().launches[0].1.undefined_behaviour().is_none()
    };
    let assert = "assert false, \"{} is too large\", 5";
    assert!(is_safe(assert, "too large") && is_safe(assert, "assertion failed: 5"));
    assert!(!is_safe(assert, "out of range") && !is_safe("print \"too large\"", "too large"));
    assert!(!is_safe("", "assertion failed"));
}
