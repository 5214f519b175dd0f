//! What named barriers order, and each way to misuse one.

use super::races::grid;
use crate::device::Host;

/// Each of the `arms` is run by one group of `lanes` threads, in order.
fn by_group(lanes: u32, arms: &[&str]) -> String {
    let cases = arms.iter().enumerate().map(|(at, arm)| format!("case {at} {{\n{arm}\n}}\n"));
    let cases: String = cases.collect();
    format!("let group = div t, {lanes}\nlet lane = rem t, {lanes}\nswitch group {{\n{cases}}}")
}

#[test]
fn an_arrival_comes_before_the_waits_of_its_phase_and_nothing_else() {
    let producer = "store y, lane, 1
        barrier_arrive 1, 96
        store flag, lane, 1 // not: store y, lane, 2 | let own = load y, 0";
    let bystander = "barrier_arrive 1, 96
        let other = load x, lane // not: let other = load y, lane";
    let consumer = "let before = load x, lane // not: let before = load y, lane
        barrier_wait 1, 96 // not: barrier_arrive 1, 96 | nothing
        let after = load y, 5";
    let outsider = "let far = load x, lane // not: let far = load y, lane";
    grid(1, 128).check(&by_group(32, &[producer, bystander, consumer, outsider]));
}

#[test]
fn order_passes_along_a_chain_of_them() {
    let first = "store y, lane, 1\nbarrier_arrive 1, 64";
    let middle = |order: [&str; 2]| order.join("\n");
    let last = "barrier_wait 2, 64\nlet value = load y, 0";
    let [wait, arrive] = ["barrier_wait 1, 64", "barrier_arrive 2, 64"];
    grid(1, 96).check(&by_group(32, &[first, &middle([wait, arrive]), last]));
    grid(1, 96).races(&by_group(32, &[first, &middle([arrive, wait]), last]));
}

#[test]
fn each_misuse_is_reported_for_warps_of_either_size() {
    for lanes in [32, 64] {
        let outcome = |arms: &[&str]| {
            let sized = |text: String, (name, warps): (&str, u32)| {
                text.replace(name, &(warps * lanes).to_string())
            };
            let body = [("TWO", 2), ("THREE", 3)].into_iter().fold(by_group(lanes, arms), sized);
            grid(1, 4 * lanes)
                .case(&body, false)
                .run(&Host::cpu(lanes))
                .map_err(|it| it.to_string())
        };
        let (arrive, wait) = ("barrier_arrive 1, TWO", "barrier_wait 1, TWO");
        let producer =
            "for i in 0..3 {\nstore y, lane, i\nbarrier_arrive 1, TWO\nbarrier_wait 2, TWO\n}";
        let consumer =
            "for i in 0..3 {\nbarrier_wait 1, TWO\nlet v = load y, 0\nbarrier_arrive 2, TWO\n}";
        assert_eq!(outcome(&[producer, consumer]), Ok(()));
        let again = format!("{wait}\n{wait}");
        assert_eq!(outcome(&[&again, &again]), Ok(()));
        for (arms, expected) in [
            (&[wait][..], "deadlock"),
            (&[wait, "barrier_wait 2, TWO"], "deadlock"),
            (&[wait, &format!("barrier\n{arrive}")], "deadlock"),
            (&[&format!("{arrive}\n{arrive}"), wait], "arrives twice"),
            (&[arrive, "barrier_wait 1, THREE"], "different counts"),
            (&[wait, wait, wait, wait], "not ordered after"),
            (&[wait, &format!("{arrive}\n{arrive}")], "not ordered after"),
            (
                &[wait, &format!("let some = lt lane, 5\nif some {{ {arrive} }}")],
                "a named barrier needs a full warp",
            ),
        ] {
            let report = outcome(arms).unwrap_err();
            assert!(report.contains(expected), "{arms:?}: {report}");
        }
    }
}

#[test]
fn warps_of_64_lanes_refuse_a_count_of_32() {
    let outcome = grid(1, 64).case("barrier_wait 1, 32", false).run(&Host::cpu(64));
    assert!(outcome.unwrap_err().to_string().contains("a named barrier for part of a warp"));
}
