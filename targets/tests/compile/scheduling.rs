//! Scheduling barriers and group barriers, from a kernel's text to its AMD listing.

use crate::{chip, compile_in, kernel};
use scopegen::{AmdScheduleBarrierMask as Mask, Format};

/// The mnemonics of a kernel whose `body` comes after a prologue and a barrier that nothing crosses.
/// The prologue computes every address that the tests use, so that only accesses are left to move.
fn mnemonics(options: &str, body: &str) -> Vec<String> {
    let source = format!(
        "block 64 fast_math no_alias {options} {{
            let cells: f32 = shared 256
            let left: f16 = matrix.a.row_major 16, 16, 16; left = matrix_load h, 16
            let right: f16 = matrix.b.col_major 16, 16, 16; right = matrix_load h, 16
            let sums: f32 = matrix.accumulator.row_major 16, 16, 16
            sums = matrix_mul_add left, right, sums
            let t = copy @thread_pos; let word = copy t; let f = load y, t; store cells, t, f
            barrier; set_priority 1
            {body}
            set_priority 2
            store n, t, word; store y, t, f; matrix_store.row_major y, 16, sums
        }}"
    );
    let (mut workspace, mut output) = (vec![0; 1 << 18], vec![0; 1 << 16]);
    let target = (chip("gfx942"), Format::Assembly);
    let listing = compile_in(&kernel(&source), target, &mut workspace, &mut output).unwrap();
    let listing = String::from_utf8(listing).unwrap();
    let between = listing.split("s_setprio").nth(1).unwrap().lines().skip(1);
    between.filter_map(|line| line.split_whitespace().next().map(String::from)).collect()
}

#[test]
fn exactly_the_classes_of_a_mask_cross_its_barrier() {
    let classes = [
        ("word = xor t, 77", "v_xor", Mask::VALU | Mask::ALL_ALU),
        ("word = mul @block_pos_x, 77", "s_mul_i32", Mask::SALU | Mask::ALL_ALU),
        ("sums = matrix_mul_add left, right, sums", "v_mfma", Mask::MFMA | Mask::ALL_ALU),
        ("f = sqrt f", "v_sqrt", Mask::TRANS | Mask::ALL_ALU),
        ("f = load x, t", "global_load", Mask::VMEM_READ | Mask::ALL_VMEM),
        ("store y, t, f", "global_store", Mask::VMEM_WRITE | Mask::ALL_VMEM),
        ("f = load cells, t", "ds_read", Mask::DS_READ | Mask::ALL_DS),
        ("store cells, t, f", "ds_write", Mask::DS_WRITE | Mask::ALL_DS),
    ];
    let singles: Vec<_> = Mask::all().iter().chain([Mask::NONE]).collect();
    let pairs = singles.iter().flat_map(|a| singles.iter().map(|b| *a | *b));
    for mask in pairs.chain(singles.iter().map(|it| !*it)) {
        for (statement, mnemonic, named_by) in classes {
            // The second scalar load is of no class, and leaves time to fill as it waits for the first.
            let body = format!(
                "let p = load x, 0; let i: u32 = bitcast p; let q = load x, i
                schedule_barrier {}; {statement}; set_priority 3; store y, 99, q",
                mask.bits()
            );
            let code = mnemonics("unchecked", &body);
            let last = |start| code.iter().rposition(|it| it.starts_with(start)).unwrap();
            let crossed = last(mnemonic) < last("s_load");
            assert_eq!(crossed, mask.intersects(named_by), "{mask}: {code:?}");
        }
    }
}

/// A letter for each instruction of the kinds that the groups below ask for.
fn letters(options: &str, body: &str, groups: &[(Mask, u32)], times: usize) -> String {
    let kinds = [
        ("global_load", 'L'),
        ("ds_read", 'r'),
        ("ds_write", 'w'),
        ("v_sqrt", 't'),
        ("v_mfma", 'm'),
    ];
    let barrier =
        |(mask, size): &(Mask, u32)| format!(";schedule_group_barrier {}, {size}, 0", mask.bits());
    let barriers = groups.iter().map(barrier).collect::<String>().repeat(times);
    let letter = |it: &String| kinds.iter().find(|kind| it.starts_with(kind.0)).map(|kind| kind.1);
    mnemonics(options, &format!("{body}{barriers}")).iter().filter_map(letter).collect()
}

/// `statements` four times, with `#` for the number of each.
fn four_times(statements: &str) -> String {
    ["1", "2", "3", "4"].map(|number| statements.replace('#', number)).join(";")
}

#[test]
fn groups_interleave_a_copy_to_shared_memory() {
    let body = four_times(
        "let i# = add t, #0; let l# = load x, i#; let r# = sqrt l#; store cells, i#, r#",
    );
    for options in ["", "unchecked"] {
        assert!(letters(options, &body, &[], 0).starts_with("LLLL"), "{options}");
        let groups = [(Mask::VMEM_READ, 2), (Mask::TRANS, 2), (Mask::DS_WRITE, 2)];
        assert_eq!(letters(options, &body, &groups, 2), "LLttwwLLttww", "{options}");
    }
}

#[test]
fn groups_interleave_matrix_products_with_reads() {
    let reads = four_times("let i# = mul t, #; let l# = load cells, i#; f = add f, l#");
    let body = format!("{reads};{}", four_times("sums = matrix_mul_add left, right, sums"));
    assert_eq!(letters("", &body, &[(Mask::MFMA, 1), (Mask::DS_READ, 1)], 4), "mrmrmrmr");
    assert_eq!(letters("", &body, &[(Mask::MFMA, 4), (Mask::ALL_DS, 4)], 1), "mmmmrrrr");
}
