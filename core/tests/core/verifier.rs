//! A test for each of the verifier's rules. Its message names the operation, the tag and the cause.

use crate::support::{build, file_around, parse};
use scopegen_core::ir::{Elem, KernelBuilder, Op, Operation, Variable};
use scopegen_core::{Consistency, MemoryScope};

#[track_caller]
fn assert_blames(error: Option<scopegen_core::Error>, op: &str, cause: &str) {
    let message = error.expect("the kernel is refused").to_string();
    assert!(message.starts_with(&format!("`{op}` (operation ")), "{message}");
    assert!(message.contains(&format!(", tag 7): {cause}")), "{message}");
}

const VARIABLES: &str = "
    let private: f16 = local_array 256
    let pair: f32x2 = local
    let four = load v, 0
    let ma: f16 = matrix.a 16, 16, 16
    let mb: f16 = matrix.b 16, 16, 16
    let mc: f16 = matrix.accumulator 16, 16, 16
    let tall: f16 = matrix.a 32, 8, 16
    let brain_a: bf16 = matrix.a 16, 16, 16
    let brain_b: bf16 = matrix.b 16, 16, 16
";

/// Each body's last line is tagged, and breaks the rule.
macro_rules! rules {
    ($($name:ident: $body:literal => $op:literal $cause:literal;)*) => {$(
        #[test]
        fn $name() {
            let source = file_around(&format!("{VARIABLES}{} #7", $body));
            assert_blames(parse(&source).unwrap_err().kernel_error(), $op, $cause);
        }
    )*};
}

rules! {
    a_value_is_no_array: "let b = neg x" => "neg" "operand 1 must be a value";
    an_array_is_no_value: "let b = load a, 0" => "load" "operand 1 must be an array";
    only_buffers_have_shapes: "let b = shape private, 0" => "shape" "operand 1 must be an input or an output";
    only_parameters_are_read_as_scalars: "let b = read_scalar 1" => "read_scalar" "operand 1 must be a scalar parameter";
    a_fragment_is_no_value: "matrix_store h, 16, 1" => "matrix_store" "operand 3 must be a matrix fragment";
    a_length_is_constant: "let b: u8 = shared @rank" => "shared" "operand 1 must be a constant above zero";
    a_length_is_not_zero: "let b: u8 = local_array 0" => "local_array" "operand 1 must be a constant above zero";
    operands_agree_in_type: "let b = add a, 1:f16" => "add" "operand 2 is f16, but must be f32";
    operands_agree_in_width: "let b = add four, pair" => "add" "operand 2 is f32x2, but must be f32x4";
    a_vector_does_not_fit_a_scalar_array: "store x, 0, pair" => "store" "operand 3 is f32x2, but must be f32";
    a_result_is_wide_enough: "pair = neg four" => "neg" "the result is f32x2, but must be f32x4";
    a_load_is_as_wide_as_its_array: "pair = load x, 0" => "load" "the result is f32x2, but must be f32";
    an_index_is_an_integer: "let b = load x, a" => "load" "operand 2 must be an integer";
    a_length_has_the_index_type: "let b: u64 = len x" => "len" "the result is u64, but must be u32";
    a_matrix_stride_is_u32: "ma = matrix_load h, 16:u64" => "matrix_load" "operand 2 is u64, but must be u32";
    a_launch_gives_a_u32_length: "let b: u8 = shared a" => "shared" "operand 1 is f32, but must be u32";
    only_weak_accesses_take_hints: "store.relaxed.gpu.streaming n, 0, 1" => "store" "only a weak access takes a cache hint";
    barrier_0_has_no_name: "barrier_wait 0, 32" => "barrier_wait" "a named barrier's number is 1 to 15";
    there_are_15_named_barriers: "barrier_arrive 16, 32" => "barrier_arrive" "a named barrier's number is 1 to 15";
    a_named_barrier_counts_warps: "barrier_wait 1, 48" => "barrier_wait" "a named barrier waits for a multiple of 32";
    a_named_barrier_counts_one_block: "barrier_wait 1, 288" => "barrier_wait" "it waits for more threads than a block has";
    a_cast_keeps_a_fragments_role: "ma = matrix_cast mb" => "matrix_cast" "the fragments differ in role or shape";
    a_cast_keeps_its_shape: "ma = matrix_cast tall" => "matrix_cast" "the fragments differ in role or shape";
    a_cast_keeps_a_factors_layout: "let b: bf16 = matrix.a.col_major 16, 16, 16\nb = matrix_cast ma" => "matrix_cast" "the factors differ in layout";
    an_element_has_its_fragments_type: "ma = matrix_insert ma, 0, a" => "matrix_insert" "operand 3 is f32, but must be f16";
    a_condition_is_bool: "let b = select a, a, a" => "select" "operand 1 is f32, but must be bool";
    a_count_is_an_integer: "let b = shl 1, a" => "shl" "operand 2 must be an integer";
    the_table_limits_types: "let b = exp 1:i32" => "exp" "not defined on i32";
    only_locals_are_assigned: "a = neg a" => "neg" "the result must be a local";
    a_declaration_makes_a_variable: "pair = local" => "local" "the result must be a new variable";
    a_fragment_is_declared_first: "let b: f16 = matrix_fill 0" => "matrix_fill" "the result must be an existing matrix fragment";
    only_fragments_are_filled: "pair = matrix_fill 0" => "matrix_fill" "the result must be a matrix fragment";
    break_needs_a_loop: "loop {}\nbreak" => "break" "is not inside a loop";
    continue_needs_a_loop: "for i in 0..2 {}\ncontinue" => "continue" "is not inside a loop";
    a_bitcast_keeps_the_size: "let b: u16 = bitcast a" => "bitcast" "the two types differ in size";
    a_bitcast_keeps_the_whole_size: "let b: u8x8 = bitcast a" => "bitcast" "the two types differ in size";
    eight_bit_floats_have_no_arithmetic: "let b = add 1:f8e4m3, 2" => "add" "not defined on f8e4m3";
    nor_comparisons: "let b = eq 1:f8e5m2, 2" => "eq" "not defined on f8e5m2";
    a_bitcast_gives_no_bool: "let b: bool = bitcast 1:u8" => "bitcast" "not defined on bool";
    a_consistency_suits_its_access: "store.acquire.gpu n, 0, 1" => "store" "a store cannot be `acquire`";
    an_ordering_needs_a_scope: "fence.sc" => "fence" "an ordering above `weak` needs a scope";
    an_ordering_needs_shared_memory: "let b = slice private, 0, 2\nload.relaxed.gpu b, 0" => "load" "an ordered access needs global or shared";
    vectors_are_not_atomic: "atomic_add.relaxed.gpu v, 0, 1" => "atomic_add" "an ordered access needs an array of scalars";
    a_flat_buffer_has_no_strides: "let b = stride x, 0" => "stride" "the buffer is flat";
    a_dimension_is_below_the_rank: "let b = shape t, 2" => "shape" "the dimension is past the tensor's rank";
    a_deferred_read_needs_its_position: "let i = copy 0\nlet b: f32 = read_array.plain x, i" => "read_array" "it runs at the scope's start";
    a_strided_read_needs_a_layout: "let b: f32 = read_array t, 0" => "read_array" "there is no output layout";
    a_layout_has_the_tensors_rank: "let b = index_offset t, 0, 0, 2, y" => "index_offset" "the tensor and the layout need the same rank";
    a_fragment_has_a_known_shape: "let b: f16 = matrix.a 16, 16, 272" => "matrix" "the shape (m, n, k) must be";
    a_factor_is_32_bytes_deep: "let b: f32 = matrix.b 16, 16, 16" => "matrix" "a factor is f16 or bf16 if k is 16";
    no_factor_is_i32: "let b: i32 = matrix.b 16, 16, 8" => "matrix" "a factor is f16 or bf16 if k is 16";
    no_accumulator_has_bytes: "let b: i8 = matrix.accumulator 16, 16, 32" => "matrix" "an accumulator is f16, bf16 or f32";
    integer_sums_are_32_deep: "let b: i32 = matrix.accumulator 16, 16, 16" => "matrix" "an accumulator is f16, bf16 or f32, or i32 if k is 32";
    integers_sum_in_i32: "let p: i8 = matrix.a 16, 16, 32\nlet q: u8 = matrix.b 16, 16, 32\nlet r: f32 = matrix.accumulator 16, 16, 32\nr = matrix_mul_add p, q, r" => "matrix_mul_add" "a product's accumulators are i32 for integer factors";
    no_product_sums_in_bf16: "let b: bf16 = matrix.accumulator 16, 16, 16\nb = matrix_mul_add ma, mb, mc" => "matrix_mul_add" "a product's accumulators are";
    a_matrix_is_not_private: "ma = matrix_load private, 16" => "matrix_load" "a matrix lies in global or shared memory";
    a_matrix_stride_is_aligned: "ma = matrix_load h, 20" => "matrix_load" "a matrix's stride is a multiple of 16 bytes";
    only_accumulators_are_stored: "matrix_store h, 16, ma" => "matrix_store" "operand 3 must be an accumulator";
    factors_come_in_order: "mc = matrix_mul_add mb, ma, mc" => "matrix_mul_add" "operand 1 must be an A fragment";
    a_product_goes_to_an_accumulator: "ma = matrix_mul_add ma, mb, mc" => "matrix_mul_add" "the result must be an accumulator";
    fragments_agree_in_shape: "mc = matrix_mul_add tall, mb, mc" => "matrix_mul_add" "the fragments differ in shape";
    factors_agree_in_type: "mc = matrix_mul_add ma, brain_b, mc" => "matrix_mul_add" "the factors have one type";
    bf16_sums_in_f32: "mc = matrix_mul_add brain_a, brain_b, mc" => "matrix_mul_add" "a product's accumulators are";
}

/// For the rules that the text form cannot break.
fn tagged(fill: impl FnOnce(&KernelBuilder<'_>)) -> Option<scopegen_core::Error> {
    build(|s| {
        s.set_tag(Some(7));
        fill(s);
    })
    .err()
}

fn escaped(s: &KernelBuilder<'_>) -> Variable {
    let mut local = None;
    s.if_then(true, || local = Some(s.create_local(Elem::U32)));
    local.unwrap()
}

#[test]
fn a_variable_ends_with_its_scope() {
    assert_blames(tagged(|s| _ = s.neg(escaped(s))), "neg", "operand 1 is not in scope");
    let in_a_sibling = tagged(|s| {
        let local = escaped(s);
        s.repeat(|| s.assign(local, 1));
    });
    assert_blames(in_a_sibling, "copy", "the result is not in scope");
}

#[test]
fn a_variable_of_another_kernel_declares_nothing_here() {
    let mut foreign = None;
    build(|s| foreign = Some(s.create_local(Elem::Bool))).unwrap();
    assert_blames(
        tagged(|s| s.assign(foreign.unwrap(), true)),
        "copy",
        "the result is not in scope",
    );
}

#[test]
fn a_scope_is_closed() {
    assert_blames(tagged(|s| _ = s.apply(Op::Loop, &[])), "loop", "its scope is never closed");
}

#[test]
fn a_result_is_there_just_when_the_table_says() {
    let bare = |op| Operation::new(op, &[]).unwrap();
    assert_blames(tagged(|s| _ = s.register(bare(Op::WarpElect))), "warp_elect", "needs a result");
    let surplus = tagged(|s| _ = s.register(bare(Op::Barrier).declaring(Elem::U8)));
    assert_blames(surplus, "barrier", "has no result");
}

#[test]
fn orderings_are_accepted_just_where_they_mean_something() {
    let orderings =
        Consistency::ALL.iter().flat_map(|it| MemoryScope::ALL.iter().map(|at| it.at(*at)));
    let accepted = |access: fn(&KernelBuilder<'_>, Variable, _)| {
        let passes =
            |ordering: &_| tagged(|s| access(s, s.input("x", Elem::U32), *ordering)).is_none();
        orderings.clone().filter(passes).count()
    };
    // Weak goes with all seven scopes, and any other consistency with six.
    assert_eq!(accepted(|s, x, it| _ = s.load_ordered(x, 0, it)), 7 + 3 * 6);
    assert_eq!(accepted(|s, x, it| s.store_ordered(x, 0, 1, it)), 7 + 3 * 6);
    assert_eq!(accepted(|s, x, it| _ = s.atomic_swap(x, 0, 1, it)), 5 * 6);
    assert_eq!(accepted(|s, _, it| s.fence(it)), 4 * 6);
}

#[test]
fn parameters_are_numbered_without_gaps() {
    let message =
        |fill: fn(&KernelBuilder<'_>) -> Variable| tagged(|s| _ = fill(s)).unwrap().to_string();
    assert!(message(|s| s.input_array(1, Elem::U8)).starts_with("an input is missing"));
    assert!(message(|s| s.output_array(1, Elem::U8)).starts_with("an output is missing"));
    assert!(message(|s| s.scalar_argument(1, Elem::U8)).starts_with("a scalar is missing"));
}

#[test]
fn one_shared_array_is_sized_at_launch() {
    let error = tagged(|s| {
        let length = s.scalar("length", Elem::U32);
        (0..2).for_each(|_| _ = s.create_shared_at_launch(Elem::U8, length));
    });
    assert_blames(error, "shared", "only one shared array may be sized at launch");
}

#[test]
fn the_index_type_is_unsigned_and_comes_first() {
    let message = |fill: fn(&KernelBuilder<'_>)| tagged(fill).unwrap().to_string();
    assert_eq!(message(|s| s.set_index_type(Elem::I64)), "the index type is u32 or u64");
    let late = message(|s| {
        s.barrier();
        s.set_index_type(Elem::U64);
    });
    assert_eq!(late, "the index type is set before the first operation");
}

#[test]
fn a_block_has_threads() {
    let error =
        KernelBuilder::new("test", &mut [0; 16]).block_size([4, 0, 1]).finish().unwrap_err();
    assert_eq!(error.to_string(), "a block has at least one thread along each axis");
}

#[test]
fn extensions_get_what_the_hardware_takes() {
    for (right, wrong, cause) in [
        ("tile, @thread_pos, x,", "x, @thread_pos, x,", "in shared memory"),
        ("tile, @thread_pos, x,", "tile, @thread_pos, tile,", "in global memory"),
        ("tile, @thread_pos, x,", "tile, @thread_pos, y,", "bf16x8"),
        ("wait_copies 0", "wait_copies @lane_pos", "a constant"),
        ("wait_stores 0", "wait_stores 64", "at most 63"),
        ("bf16x8", "bf16", "at least 4 bytes"),
        ("bf16x8", "bf16x4", "a row of 16 bytes"),
        ("mma a, b, 0.0", "mma a, tile, 0.0", "a vector of 16 bytes"),
        ("mma a, b, 0.0", "mma a, b, a", "f32x8"),
        ("full: u64 = shared", "full: u32 = shared", "u64"),
        ("full: u64 = shared", "full: u64 = local_array", "a shared array"),
        ("mbarrier_init full, 2", "mbarrier_init full, 0", "at least 1 arrival"),
        ("full, 8192", "full, 1048576", "below 2^20"),
        ("shared.aligned", "shared", "an `aligned` array"),
        ("rank 2", "rank 6", "a rank from 1 to 5"),
        ("rank 2", "rank 1", "has one row"),
        ("rank 2", "rank 3", "needs a `tensor_index`"),
        ("rank 4", "rank 3", "one of those before the rows"),
        ("tensor_index deep", "tensor_index map", "for each dimension before its rows already"),
        ("deep, 1, 4", "deep, 1, 257", "at most 256"),
        ("deep, 1, 4", "deep, 0, 256\ntensor_extent deep, 1, 4", "fewer than 2^20 bytes"),
        ("deep, 1, 4", "deep, 1, 4\ntensor_extent deep, 1, 4", "directly follows"),
        ("tensor_extent deep", "barrier\ntensor_extent deep", "directly follows"),
        ("col_major tile, 128, 2048", "col_major tile, 16, 2048", "32, 64 or 128"),
        ("col_major tile, 128, 2048", "col_major tile, 128, 512", "8 swizzled lines apart"),
        ("col_major tile, 128, 2048", "row_major tile, 128, 2048", "has no panels"),
        ("row_major.unchecked bytes", "col_major bytes", "only f16 and bf16"),
        ("load_tiles.row_major bytes", "load_tiles.col_major bytes", "only f16 and bf16"),
        ("accumulator 64", "accumulator 56", "a whole number of panels"),
        ("sums, a, columns", "sums, columns, a", "operand 3 must be in shared memory"),
        ("sums, a, columns", "sums, part, columns", "have one type"),
        ("counts, unsigned, rows", "sums, unsigned, rows", "must be i32"),
        ("unsigned: u8x16", "unsigned: f8e4m3x16", "both int8 or both fp8"),
        ("i32 = accumulator 24", "i32 = accumulator 40", "8, 24 or a multiple of 16"),
        ("i32 = accumulator 24", "f16 = accumulator 24", "f32 or i32"),
        ("write_accumulator counts, 0, 7", "write_accumulator counts, 0, part", "i32x8"),
        (
            "write_accumulator counts, 0, 7",
            "write_accumulator counts, 32, 7",
            "within the accumulator",
        ),
        ("y, 64, 64, 128", "y, 257, 64, 128", "at most 256"),
        ("y, 64, 64, 128", "y, 64, 60, 0", "a multiple of 16 bytes"),
        ("y, 64, 64, 128", "y, 64, 64, 64", "the swizzle"),
        ("tile, map, 0, 64", "tile, y, 0, 64", "a tensor map"),
        ("block 128", "block 96", "whole warp groups"),
        ("grow_registers 256", "grow_registers 252", "a multiple of 8"),
        ("accumulator 64", "accumulator 68", "a multiple of 8"),
        ("sums, 48", "sums, 64", "within the accumulator"),
        ("part: f32x8", "part: f32x4", "f32x8"),
    ] {
        let source = crate::samples::EXTENSIONS.replace(right, wrong);
        let message = parse(&source).expect_err(wrong).to_string();
        assert!(message.contains(cause), "{wrong}: {message}");
    }
}
