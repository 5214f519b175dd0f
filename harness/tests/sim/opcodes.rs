//! The opcodes that only our back end uses. LLVM's code does not calibrate the simulator on those,
//! so `docs/simulator.md` lists them as checked against AMD's manual, and each has examples.

use crate::Tests;
use crate::examples::{CDNA4_EXAMPLES, EXAMPLES, Example};
use crate::program::{Program, assemble, source};
use scopegen_runtime::Via;
use std::collections::BTreeSet;
use std::{fs, path::Path};

pub(crate) const TESTS: Tests = named![each_listed_one_does_as_amd_s_manual_says];

const DOCS: &str = include_str!("../../../docs/simulator.md");
const BACK_END: &str = include_str!("../../../targets/src/amdgpu/cdna/table.rs");

fn listed() -> BTreeSet<&'static str> {
    let (_, section) = DOCS.split_once("## Opcodes that only our").expect("the docs have a list");
    let cells = section.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

/// All that the back end can write, for any kernel. Its rows read `NAME: Encoding ...`.
fn in_our_table() -> BTreeSet<String> {
    let (_, table) = BACK_END.split_once("\ntable! {").expect("the back end has a table");
    let rows = table.lines().filter_map(|line| line.trim().split_once(": "));
    let real = rows.filter(|(name, rest)| !name.starts_with("//") && !rest.starts_with("Pseudo"));
    real.map(|(name, _)| name.to_lowercase()).collect()
}

/// `log` is what runs of the suite on both routes left in the opcode log.
pub(crate) fn llvm_runs_all_but_the_listed(log: &Path) {
    let log = fs::read_to_string(log).expect("the log can be read");
    let run_via = |via| -> BTreeSet<&str> {
        let lines = log.lines().map(|line| line.split_once(' ').expect("a device and an opcode"));
        lines.filter(|(device, _)| Via::split(device).1 == via).map(|(_, opcode)| opcode).collect()
    };
    let (ours, llvms, table) = (run_via(Via::Native), run_via(Via::Llvm), in_our_table());
    assert!(!ours.is_empty() && !llvms.is_empty(), "the log lacks one of the routes");
    let table: BTreeSet<_> = table.iter().map(String::as_str).collect();
    assert_eq!(&ours - &table, BTreeSet::new(), "these ran, but were not found in the table");
    assert_eq!(&(&table - &llvms) - &listed(), BTreeSet::new(), "the docs must list these");
}

fn each_listed_one_does_as_amd_s_manual_says() {
    check_examples("gfx942", EXAMPLES.iter());
    let program = check_examples("gfx950", EXAMPLES.iter().chain(CDNA4_EXAMPLES));
    let untested = &listed() - &program.function.opcodes_run();
    assert_eq!(untested, BTreeSet::new(), "these need examples");
}

/// Runs each with `scc` clear and with it set, all in one program.
fn check_examples<'a>(chip: &str, examples: impl Iterator<Item = &'a Example>) -> Program {
    let runs: Vec<_> = examples.flat_map(|it| [(it, false), (it, true)]).collect();
    let body: String = runs.iter().map(|(example, scc)| recorded(example, *scc)).collect();
    let program = Program::load(&assemble(&source(&body), chip), chip).unwrap();
    let found = program.run_on(vec![0; 3 * runs.len()]).unwrap();
    for ((Example(code, [a, b], result, scc), before), found) in runs.iter().zip(found.chunks(3)) {
        assert_eq!(
            (u64::from(found[1]) << 32 | u64::from(found[0]), found[2] == 1),
            (*result, scc.unwrap_or(*before)),
            "`{code}` of {a:#x} and {b:#x} on {chip}, with `scc` {before} before"
        );
    }
    program
}

/// Runs the example, stores its result and `scc`, and moves on to the next three words.
fn recorded(Example(code, [a, b], ..): &Example, scc: bool) -> String {
    let [a, a_high, b, b_high] = [*a, a >> 32, *b, b >> 32].map(|word| word as u32);
    let scc = u32::from(scc);
    format!(
        "s_mov_b32 s6, {a}; s_mov_b32 s7, {a_high}; s_mov_b32 s8, {b}; s_mov_b32 s9, {b_high};
        v_mov_b64 v[6:7], s[6:7]; v_mov_b64 v[8:9], s[8:9]; v_mov_b32 v5, 0;
        s_mov_b64 s[10:11], 0; v_mov_b64 v[10:11], 0; s_cmp_eq_u32 {scc}, 1;
        {code}; s_waitcnt 0; s_cselect_b32 s12, 1, 0; v_mov_b32 v12, s12;
        v_or_b32 v10, s10, v10; v_or_b32 v11, s11, v11; global_store_dwordx3 v5, v[10:12], s[4:5];
        s_add_u32 s4, s4, 12; s_addc_u32 s5, s5, 0;"
    )
}
