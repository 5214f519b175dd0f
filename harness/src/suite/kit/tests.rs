use super::{Answer, Number};
use crate::case::Case;
use crate::device::Host;
use crate::suite::tests;
use scopegen::ir::Elem::F32;
use scopegen::text;
use scopegen_runtime::heap;

/// Runs a test of the suite with a word of its kernel's text replaced, as a miscompilation would.
fn failure_with(name: &str, right: &str, wrong: &str) -> String {
    let test = tests().into_iter().find(|test| test.name == name).expect("there is such a test");
    let case = test.cases().unwrap().remove(0);
    let source = case.kernel.kernel().to_string().replace(right, wrong);
    let [mut storage, mut workspace] = [(); 2].map(|()| vec![0; text::storage_bound(&source)]);
    let kernel = heap::own(&text::parse(&source, &mut storage, &mut workspace).unwrap());
    let outcome = Case { kernel, ..case }.run(&Host::cpu(32));
    outcome.expect_err(&format!("{name} passes with `{wrong}` for `{right}`")).to_string()
}

#[test]
fn a_failure_names_the_operation_and_its_operands() {
    let message = failure_with("arithmetic::rem_floor::i8", " rem_floor ", " rem ");
    let cause = "index 22: expected -127 (0x81), actual 1 (0x01), \
        for rem_floor.i8(loaded 1 (0x01), loaded -128 (0x80)) in thread 22";
    assert!(message.starts_with("buffer `results_i8`") && message.contains(cause), "{message}");
}

#[test]
fn near_misses_are_caught() {
    for (name, right, wrong) in [
        ("arithmetic::le::bf16", " le ", " lt "),
        ("algebra::divisors::i64", " rem ", " rem_floor "),
        ("maths::log1p::f32", " log1p ", " log "),
        ("control::nested_exits", "continue", "break"),
        ("divergence::break::block83::warp32", "break", "return"),
        ("divergence::continue::block128::warp32", "continue", "break"),
        ("warp::shuffle::u8::block83::warp32", "shuffle_up", "shuffle_down"),
        ("atomics::atomic_or::u64", "= atomic_or", "= atomic_xor"),
        ("matrices::m8n32k16::f16_f32_f32::shared", "col_major", "row_major"),
    ] {
        let message = failure_with(name, right, wrong);
        let is_about_a_value =
            ["expected", "undefined value"].iter().any(|it| message.contains(it));
        assert!(is_about_a_value, "{name}: {message}");
    }
}

#[test]
fn an_approximation_is_measured_from_the_real_number() {
    let (step, greatest) = (f64::from(f32::EPSILON), f64::from(f32::MAX));
    for (exact, actual, allowed) in [
        (1.0, 1.0 + 4.0 * step, true),
        (1.0 + 0.75 * step, 1.0 + 5.0 * step, false),
        (0.0, 1e-45, false),
        (0.0, -0.0, false),
        (1e-50, -0.0, false),
        (1e-42, 0.0, false),
        (greatest, f64::INFINITY, true),
        (2.0 * greatest, greatest, false),
        (f64::INFINITY, greatest, false),
        (f64::NAN, 1.0, false),
        (1.0, f64::NAN, false),
    ] {
        let found = Answer::Near { exact, ulps: 4 }.allows(F32, actual.to(F32).bits());
        assert_eq!(found, allowed, "{actual:e} for {exact:e}");
    }
}
