// Kernels that are built operation by operation, or read from text.

#include "support.h"

static char storage[8 << 10];
static scopegen_error error;

static scopegen_kernel *begin(void) { return scopegen_begin("k", storage, sizeof storage, NULL); }

static buffer print(const scopegen_kernel *kernel) {
    size_t length;
    REFUSES(scopegen_print(kernel, NULL, 0, &length, &error), SCOPEGEN_OUTPUT_FULL, "too small");
    buffer text = allocate(length + 1);
    CHECK(scopegen_print(kernel, text.bytes, length, &length, NULL) == SCOPEGEN_OUTPUT_FULL);
    CHECK(!scopegen_print(kernel, text.bytes, text.size, &length, NULL));
    CHECK(strlen(text.bytes) == length);
    return text;
}

static void check_equals(scopegen_kernel *built, const char *text) {
    buffer parsed;
    if (scopegen_finish(built, &error)) fail(__FILE__, __LINE__, error.message);
    CHECK(same(print(built), print(parse(text, &parsed))));
    free(parsed.bytes);
}

// Every kind of parameter, operand, setting, result and scope.
static void all_that_text_says_can_be_built(void) {
    scopegen_kernel *k = begin();
    scopegen_set_block_size(k, 32, 2, 1);
    scopegen_set_cluster_size(k, 2, 1, 4);
    scopegen_variable n = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_SCALAR, "n", "u32", 0);
    scopegen_variable flag = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_OUTPUT, "flag", "u32", 0);
    scopegen_variable x = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_INPUT, "x", "f32x4", 2);
    scopegen_variable thread = scopegen_builtin(k, "thread_pos");
    scopegen_variable one = scopegen_constant(k, "u32", 1), side = scopegen_constant(k, "u32", 16);

    scopegen_variable v = scopegen_emit(k, "read_array.plain", "f16x4", OPERANDS(x, thread));
    scopegen_variable sum = scopegen_emit(k, "local.unlisted", "f16x4", NULL, 0);
    scopegen_emit(k, "shared.aligned", "f32", OPERANDS(side));
    scopegen_set_tag(k, 0);
    scopegen_variable i = scopegen_emit(k, "for", NULL, OPERANDS(thread, n, one));
    scopegen_set_tag(k, SCOPEGEN_NONE);
    scopegen_variable seen = scopegen_emit(k, "load.acquire.gpu.unchecked", NULL, OPERANDS(flag, i));
    scopegen_variable is_one = scopegen_emit(k, "eq", NULL, OPERANDS(seen, one));
    CHECK(scopegen_emit(k, "if", NULL, OPERANDS(is_one)) == 0);
    scopegen_emit(k, "continue", NULL, NULL, 0);
    scopegen_emit(k, "else", NULL, NULL, 0);
    scopegen_emit_to(k, "fma", sum, OPERANDS(v, scopegen_constant(k, "f16", 0.1), sum));
    scopegen_emit(k, "end", NULL, NULL, 0);
    scopegen_emit(k, "end", NULL, NULL, 0);
    scopegen_variable b = scopegen_emit(k, "matrix.b.col_major", "f16", OPERANDS(side, side, side));
    scopegen_emit_to(k, "matrix_fill", b, OPERANDS(scopegen_constant_bits(k, "f16", 0xfc01)));
    scopegen_emit(k, "select", NULL,
                  OPERANDS(scopegen_constant_bits(k, "bool", 1), scopegen_constant_bits(k, "i8", (uint64_t)-2),
                           scopegen_constant_bits(k, "i8", 0xfe)));
    scopegen_emit(k, "copy", NULL, OPERANDS(scopegen_constant_bits(k, "u64", UINT64_MAX)));

    check_equals(k, "scopegen 1\n"
                    "kernel k(input x: f32x4 rank 2, output flag: u32, scalar n: u32)\n"
                    "block 32, 2 cluster 2, 1, 4 {\n"
                    "    let v: f16x4 = read_array.plain x, @thread_pos\n"
                    "    let sum: f16x4 = local.unlisted\n"
                    "    let tile: f32 = shared.aligned 16\n"
                    "    for i in @thread_pos..n { #0\n"
                    "        let seen = load.acquire.gpu.unchecked flag, i\n"
                    "        let is_one = eq seen, 1\n"
                    "        if is_one { continue } else { sum = fma v, 0.1, sum }\n"
                    "    }\n"
                    "    let b: f16 = matrix.b.col_major 16, 16, 16\n"
                    "    b = matrix_fill -nan(0x1)\n"
                    "    let small = select true, -2:i8, -2\n"
                    "    let large = copy 0xffffffffffffffff:u64\n"
                    "}");
}

static void each_option_is_its_own(void) {
    const char *words[] = {"unchecked", "contract", "fast_math", "no_alias", "convention cubecl"};
    const scopegen_options options[] = {SCOPEGEN_OPTION_UNCHECKED, SCOPEGEN_OPTION_CONTRACT,
                                        SCOPEGEN_OPTION_FAST_MATH, SCOPEGEN_OPTION_NO_ALIAS,
                                        SCOPEGEN_OPTION_CUBECL};
    for (size_t n = 0; n < COUNT(words); n++) {
        char text[64];
        snprintf(text, sizeof text, "scopegen 1 kernel k() %s {}", words[n]);
        scopegen_kernel *k = begin();
        scopegen_set_options(k, 31);
        scopegen_set_options(k, options[n]);
        check_equals(k, text);
    }
}

// `step` is operation 1 and has tag 7. Its error must be the one that is kept.
#define STEP_FAILS(step, status, words)                                                            \
    do {                                                                                           \
        scopegen_kernel *k = begin();                                                              \
        scopegen_variable f = scopegen_emit(k, "local", "f32", NULL, 0);                           \
        scopegen_set_tag(k, 7);                                                                    \
        step;                                                                                      \
        scopegen_set_tag(k, 8);                                                                    \
        scopegen_emit(k, "not", NULL, OPERANDS(f));                                                \
        REFUSES(scopegen_finish(k, &error), status, words);                                        \
        CHECK(error.operation == 1 && error.tag == 7 && error.line == SCOPEGEN_NONE);              \
        REFUSES(scopegen_finish(k, &error), status, words);                                        \
    } while (0)

static void the_first_error_is_reported_with_its_tag(void) {
    const scopegen_status kernel = SCOPEGEN_BAD_KERNEL, argument = SCOPEGEN_BAD_ARGUMENT;
    STEP_FAILS(scopegen_emit(k, "ad", NULL, OPERANDS(f, f)), kernel, "`ad`: unknown operation");
    STEP_FAILS(scopegen_emit(k, "", NULL, NULL, 0), kernel, "unknown operation");
    STEP_FAILS(scopegen_emit(k, "fence.strong", NULL, NULL, 0), kernel, "no such setting");
    STEP_FAILS(scopegen_emit(k, "neg.gpu", NULL, OPERANDS(f)), kernel, "(operation 1, tag 7)");
    STEP_FAILS(scopegen_emit(k, "local", "f32x3", NULL, 0), kernel, "unknown type");
    STEP_FAILS(scopegen_emit(k, "cast", NULL, OPERANDS(f)), kernel, "the result's type");
    STEP_FAILS(scopegen_emit(k, "barrier", "f32", NULL, 0), kernel, "has no result");
    STEP_FAILS(scopegen_emit(k, "add", NULL, OPERANDS(f)), kernel, "takes 2 operands");
    STEP_FAILS(scopegen_emit(k, "tensor_load", NULL, OPERANDS(f, f, f, f, f, f, f)), kernel, "takes 5");
    STEP_FAILS(scopegen_emit(k, "and", NULL, OPERANDS(f, f)), kernel, "not defined on f32");
    STEP_FAILS(scopegen_emit(k, "end", NULL, NULL, 0), kernel, "no scope to close");
    const scopegen_variable strays[] = {0, 257, 1u << 30 | 1, 2u << 30, UINT32_MAX};
    for (size_t n = 0; n < COUNT(strays); n++) {
        STEP_FAILS(scopegen_emit(k, "add", NULL, OPERANDS(f, strays[n])), kernel, "operand 2 is not in");
        STEP_FAILS(scopegen_emit_to(k, "neg", strays[n], OPERANDS(f)), kernel, "the result is not in");
    }
    STEP_FAILS(scopegen_builtin(k, "tid"), kernel, "unknown built-in");
    STEP_FAILS(scopegen_constant(k, "u32", -1), kernel, "not a value of u32");
    STEP_FAILS(scopegen_constant(k, "i32", 0.5), kernel, "not a value of i32");
    STEP_FAILS(scopegen_constant_bits(k, "u8", 256), kernel, "not a value of u8");
    STEP_FAILS(scopegen_constant_bits(k, "bool", 2), kernel, "not a value of bool");
    STEP_FAILS(scopegen_add_parameter(k, SCOPEGEN_PARAMETER_INPUT, "x", "f32", 257), kernel, "dimensions");

    STEP_FAILS(scopegen_add_parameter(k, 3, "x", "f32", 0), argument, "`kind`");
    STEP_FAILS(scopegen_add_parameter(k, SCOPEGEN_PARAMETER_INPUT, NULL, "f32", 0), argument, "is null");
    STEP_FAILS(scopegen_set_options(k, 32), argument, "`options`");
    STEP_FAILS(scopegen_constant(k, NULL, 0), argument, "`type` is null");
    STEP_FAILS(scopegen_emit(k, NULL, NULL, NULL, 0), argument, "`op` is null");
    STEP_FAILS(scopegen_emit(k, "\xff", NULL, NULL, 0), argument, "not UTF-8");
    STEP_FAILS(scopegen_emit(k, "neg", NULL, NULL, 1), argument, "`operands` is null");
    STEP_FAILS(scopegen_emit(k, "neg", NULL, (void *)((char *)strays + 1), 1), argument, "misaligned");
    STEP_FAILS(scopegen_emit(k, "neg", NULL, &f, SIZE_MAX / 2), argument, "larger than memory");
    STEP_FAILS(scopegen_emit(k, "neg", NULL, (void *)k, 1), argument, "overlaps `kernel`");

    CHECK(!scopegen_begin("9", storage, sizeof storage, &error) && says(&error, kernel, "a name is"));
}

static void text_errors_have_a_place(void) {
    char workspace[1024];
    const char *text = "scopegen 1\nkernel k() {\n  let a = not 1.5 #9\n}";
    CHECK(!scopegen_parse(text, strlen(text), storage, sizeof storage, workspace, sizeof workspace, &error));
    CHECK(says(&error, SCOPEGEN_BAD_KERNEL, "3:11: at `not`"));
    CHECK(error.line == 3 && error.column == 11 && error.operation == 0 && error.tag == 9);
    CHECK(!scopegen_parse(text, 12, storage, sizeof storage, workspace, sizeof workspace, &error));
    CHECK(says(&error, SCOPEGEN_BAD_KERNEL, "expected `kernel`") && error.tag == SCOPEGEN_NONE);
    CHECK(!scopegen_parse("ab\xff", 3, storage, sizeof storage, NULL, 0, &error));
    CHECK(says(&error, SCOPEGEN_BAD_KERNEL, "not UTF-8 at byte 2"));
    CHECK(!scopegen_parse(DOUBLE, strlen(DOUBLE), storage, sizeof storage, workspace, 8, &error));
    CHECK(says(&error, SCOPEGEN_WORKSPACE_FULL, "too small"));
}

static scopegen_status build_in(size_t size, size_t offset) {
    buffer it = allocate(offset + size);
    scopegen_kernel *k = scopegen_begin("k", it.bytes + offset, size, &error);
    scopegen_variable y = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_OUTPUT, "y", "u32", 0);
    scopegen_emit(k, "store", NULL, OPERANDS(y, scopegen_constant(k, "u32", 0), scopegen_constant(k, "u32", 1)));
    scopegen_status status = k ? scopegen_finish(k, &error) : error.status;
    free(it.bytes);
    return status;
}

static void short_storage_is_named_at_any_alignment(void) {
    size_t least = 1;
    while (build_in(least, 0) == SCOPEGEN_STORAGE_FULL) least++;
    CHECK(least <= scopegen_storage_bound(1, 1) && scopegen_storage_bound(SIZE_MAX, 1) == SIZE_MAX);
    for (size_t offset = 0; offset < 16; offset++)
        CHECK(build_in(least, offset) == SCOPEGEN_OK && build_in(least - 1, offset) == SCOPEGEN_STORAGE_FULL);
}

static void wide_indices_and_shared_memory_sized_at_launch(void) {
    scopegen_kernel *k = begin();
    scopegen_set_index_type(k, "u64");
    scopegen_variable x = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_INPUT, "x", "u8", 0);
    scopegen_variable n = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_SCALAR, "n", "u32", 0);
    scopegen_emit(k, "shared", "f32x4", OPERANDS(n));
    scopegen_variable words = scopegen_emit(k, "view", "u32x2", OPERANDS(x));
    scopegen_emit(k, "switch", NULL, OPERANDS(scopegen_emit(k, "len", NULL, OPERANDS(words))));
    scopegen_emit(k, "case", NULL, OPERANDS(scopegen_constant(k, "u32", 3)));
    scopegen_emit(k, "load.streaming", NULL, OPERANDS(words, scopegen_builtin(k, "absolute_pos")));
    scopegen_emit(k, "end", NULL, NULL, 0);
    scopegen_emit(k, "end", NULL, NULL, 0);
    check_equals(k, "scopegen 1\n"
                    "kernel k(input x: u8, scalar n: u32) index u64 {\n"
                    "    let near: f32x4 = shared n\n"
                    "    let words: u32x2 = view x\n"
                    "    let count = len words\n"
                    "    switch count { case 3 { load.streaming words, @absolute_pos } }\n"
                    "}\n");

    scopegen_entry entry;
    free(compile(&k, 1, "sm_90", SCOPEGEN_FORMAT_NATIVE, &entry).bytes);
    CHECK(entry.launch_shared_item_size == 16 && entry.launch_shared_parameter == 1);
    uint32_t bytes;
    CHECK(!scopegen_get_dynamic_shared_bytes(k, "sm_90", 100, &bytes, NULL) && bytes == 1600);
    REFUSES(scopegen_get_dynamic_shared_bytes(k, "gfx942", 4097, &bytes, &error), SCOPEGEN_TOO_LARGE, "gfx942");

    scopegen_parameter parameters[2];
    scopegen_argument arguments[3];
    CHECK(!scopegen_get_parameters(k, parameters, 2, NULL) && parameters[0].alignment == 8);
    CHECK(!scopegen_get_arguments(k, arguments, 3, NULL));
    CHECK(arguments[2].kind == SCOPEGEN_ARGUMENT_WIDE_LENGTH && arguments[2].offset == 16 && arguments[2].size == 8);
}

void test_building(void) {
    wide_indices_and_shared_memory_sized_at_launch();
    all_that_text_says_can_be_built();
    each_option_is_its_own();
    the_first_error_is_reported_with_its_tag();
    text_errors_have_a_place();
    short_storage_is_named_at_any_alignment();
}
