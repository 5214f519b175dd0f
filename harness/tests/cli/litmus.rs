use crate::support::{Folder, assert_has};

const RACE: &str = "PTX race
{ x = 0; }
P0@cta 0,gpu 0      | P1@cta 1,gpu 0       ;
st.relaxed.gpu x, 1 | ld.relaxed.gpu r0, x ;
exists (P1:r0 == 1)
";

/// One file that passes, one that is malformed, and one that is skipped.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("a_typo.litmus", RACE.replace("ld.relaxed", "ld.relaxd"));
    folder.write("race.litmus", RACE);
    folder.write("wide.litmus", RACE.replace("cta 1,gpu 0", "cta 1,gpu 1"));
    folder
}

#[test]
fn the_histogram_marks_a_forbidden_outcome_and_the_status_says_so() {
    let folder = folder();
    let (out, _) = folder.exits(0, "litmus race.litmus -n 2e3");
    assert_has(&out, &["on cpu: ", "count  P1:r0\n", "1  <- allowed\n", "in 2,048 instances"]);
    assert_has(&out, &["1 passed, 0 failed", "shows no weak behaviour"]);

    folder.write("expected.tsv", "file\toutcome\nrace.litmus\tforbidden\n");
    assert_has(&folder.exits(101, "litmus race.litmus").0, &["FAILED  race", "1  <- FORBIDDEN\n"]);
    assert_has(&folder.exits(101, "test --from race.litmus").0, &["1  <- FORBIDDEN\n"]);
}

#[test]
fn a_malformed_file_gets_its_line_and_the_others_still_run() {
    let (folder, blame) = (folder(), "a_typo.litmus:4: expected one of `weak`");
    let (out, err) = folder.exits(1, "litmus . --summary");
    assert_has(&err, &[blame, "`relaxd`"]);
    assert_has(&out, &["needs two GPUs", "1 passed, 0 failed, 1 skipped, 1 unreadable"]);
    let (out, _) = folder.exits(101, "test --from . litmus");
    assert_has(&out, &[blame, "needs two GPUs", "1 passed; 1 failed; 1 ignored"]);
}

#[test]
fn the_family_reports_its_controls() {
    let (out, _) = Folder::new().exits(0, "litmus --filter atomic_add::gpu --summary");
    assert_has(&out, &["exposed litmus::atomic_add::gpu::weakened", "1 of 3 controls exposed"]);
}

#[test]
fn an_emitted_test_runs_and_its_kernel_compiles_where_there_are_clusters() {
    let folder = Folder::new();
    let (source, _) = folder.exits(0, "litmus --filter iriw::cluster::weakened --emit litmus");
    folder.write("iriw.litmus", source);
    folder.exits(0, "litmus iriw.litmus");
    let (kernel, _) = folder.exits(0, "litmus iriw.litmus --emit ir");
    folder.write("iriw.sg", &kernel);
    assert_has(&folder.exits(0, "compile iriw.sg -t sm_90").0, &[".reqnctapercluster 4, 1, 1\n"]);
    assert_has(&folder.exits(1, "compile iriw.sg -t sm_89").1, &["sm_89 lacks clusters"]);
    folder.write("iriw.sg", kernel.replace("cluster 4", "cluster 4, 3"));
    assert_has(&folder.exits(1, "compile iriw.sg -t sm_90").1, &["12 blocks in a cluster"]);
}

#[test]
fn a_grid_is_a_whole_number_of_clusters() {
    let folder = Folder::new();
    folder.write("pairs.sg", "scopegen 1\nkernel pairs(output y: u32) block 2 cluster 2 {\n}\n");
    folder.exits(0, "run pairs.sg --shape y=5");
    let (_, err) = folder.exits(1, "run pairs.sg --shape y=5 --grid 3");
    assert_has(&err, &["not a whole number of clusters"]);
}

#[test]
fn nothing_to_run_is_an_error() {
    let folder = Folder::new();
    assert_has(&folder.exits(1, "litmus .").1, &["no .litmus file"]);
    assert_has(&folder.exits(1, "litmus gone.litmus").1, &["gone.litmus: "]);
    assert_has(&folder.exits(1, "litmus --filter nothing").1, &["`nothing`"]);
    assert_has(&folder.exits(3, "litmus --device cuda:4096").1, &["is absent"]);
    for count in ["0", "1.5", "many"] {
        folder.exits(2, &format!("litmus -n {count}"));
    }
}

#[test]
fn a_run_that_skips_every_test_fails() {
    assert_has(&folder().exits(1, "litmus wide.litmus").1, &["no test ran"]);
}

#[test]
fn a_verdict_is_applied_or_refused_but_never_dropped() {
    let folder = folder();
    folder.write("expected.tsv", "file\toutcome\n./race.litmus\tforbidden\n");
    assert_has(&folder.exits(101, "litmus .").0, &["FAILED  ./race"]);
    folder.write("expected.tsv", "file\toutcome\nraec.litmus\tforbidden\n");
    assert_eq!(folder.exits(1, "litmus .").1.matches("expected.tsv:2: `raec.litmus`").count(), 1);
    assert_has(&folder.exits(101, "test --from race.litmus").0, &["`raec.litmus`"]);
}

#[test]
fn a_condition_is_judged_on_all_64_bits() {
    let folder = Folder::new();
    let rows = "ld r0, 32767; L:; add r0, r0, r0; add r1, r1, 1; blt r1, 17, L; st.weak x, r0;";
    folder
        .write("wide.litmus", format!("PTX w {{}} P0@cta 0,gpu 0; {rows} ~exists x == 4294836224"));
    assert_has(&folder.exits(101, "litmus wide.litmus").0, &["4294836224  <- FORBIDDEN"]);
}

#[test]
fn a_search_is_reported_and_its_settings_run_again() {
    let folder = folder();
    folder.write("never.litmus", RACE.replace("== 1", "== 2"));
    let (out, _) = folder.exits(0, "litmus never.litmus --search 2 -n 1 --json found.json");
    assert_has(&out, &["during the search; candidates tried: 2"]);
    let tried = &folder.json("found.json")["tests"][0]["details"]["search"][1];
    let stress = tried["stress"].as_str().unwrap();
    let (out, _) = folder.exits(0, &format!("litmus race.litmus -n 500 --stress {stress}"));
    assert_has(&out, &[&format!("; most with --stress {stress}\n")]);
    folder.exits(2, "litmus race.litmus --stress trips=1000000");
}
