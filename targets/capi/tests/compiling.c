// Modules, and their launch signatures.

#include "support.h"

static char workspace[64 << 10], output[64 << 10];
static size_t size;
static scopegen_error error;

static scopegen_status try(scopegen_kernel **kernels, size_t count, const char *target, scopegen_format format) {
    return scopegen_compile(kernels, count, target, format, workspace, sizeof workspace, output,
                            sizeof output, &size, NULL, &error);
}

static void every_target_and_format(scopegen_kernel *kernel) {
    const char *target;
    size_t compiled = 0, unused;
    for (size_t n = 0; (target = scopegen_target(n)); n++) {
        for (scopegen_format format = SCOPEGEN_FORMAT_NATIVE; format <= SCOPEGEN_FORMAT_SASS; format++) {
            if (try(&kernel, 1, target, format)) {
                CHECK(says(&error, SCOPEGEN_UNSUPPORTED, "lacks a back end"));
                REFUSES(scopegen_compile_bound(&kernel, 1, target, format, &size, &unused, &error),
                        SCOPEGEN_UNSUPPORTED, "lacks a back end");
                continue;
            }
            buffer code = compile(&kernel, 1, target, format, NULL);
            CHECK(code.size == size && !memcmp(code.bytes, output, size));
            const char *marks[] = {"\177ELF", ".amdhsa_kernel", "define ", "S_ENDPGM", "\177ELF", "EXIT"};
            const int is_ptx = target[0] == 's' && format < SCOPEGEN_FORMAT_CUBIN;
            const char *mark = is_ptx ? ".entry double_it" : marks[format];
            CHECK(strstr(code.bytes, mark) && (*mark == '\177' || strlen(code.bytes) == size));
            free(code.bytes);
            compiled++;
        }
    }
    CHECK(compiled >= 8 * 2 + 2 * 2 + 2 * 4 + 3);
    CHECK(!try(&kernel, 1, "gfx942:sramecc+:xnack-", SCOPEGEN_FORMAT_NATIVE));
    REFUSES(try(&kernel, 1, "sm_20", SCOPEGEN_FORMAT_NATIVE), SCOPEGEN_UNSUPPORTED, "are sm_75 sm_80");
    REFUSES(try(&kernel, 1, "sm_90", 6), SCOPEGEN_BAD_ARGUMENT, "`format`");
    CHECK(!strcmp(scopegen_target_for_compute_capability(8, 7), "sm_86"));
    CHECK(!scopegen_target_for_compute_capability(7, 0) && !scopegen_target(SIZE_MAX));
}

static void a_short_buffer_is_named(scopegen_kernel *kernel, const char *target) {
    CHECK(!try(&kernel, 1, target, SCOPEGEN_FORMAT_NATIVE));
    size_t sizes[] = {0, 0}, code_size;
    scopegen_status status;
    do {
        // One byte in, so that neither is aligned.
        buffer scratch = allocate(sizes[0] + 1), code = allocate(sizes[1] + 1);
        status = scopegen_compile(&kernel, 1, target, SCOPEGEN_FORMAT_NATIVE, scratch.bytes + 1, sizes[0],
                                  code.bytes + 1, sizes[1], &code_size, NULL, NULL);
        CHECK(status ? status == SCOPEGEN_WORKSPACE_FULL || status == SCOPEGEN_OUTPUT_FULL
                     : code_size == size && !memcmp(code.bytes + 1, output, size));
        size_t *grown = &sizes[status == SCOPEGEN_OUTPUT_FULL];
        *grown += 1 + *grown / 4;
        free(scratch.bytes), free(code.bytes);
    } while (status);
}

static void several_kernels_make_a_module(scopegen_kernel *first) {
    buffer storage[200];
    scopegen_kernel *kernels[COUNT(storage)];
    scopegen_entry entries[COUNT(storage)];
    for (size_t n = 0; n < COUNT(kernels); n++) {
        storage[n] = allocate(scopegen_storage_bound(0, 0));
        char name[8];
        snprintf(name, sizeof name, "k%zu", n);
        kernels[n] = scopegen_begin(name, storage[n].bytes, storage[n].size, NULL);
        CHECK(!scopegen_finish(kernels[n], NULL));
    }
    buffer code = compile(kernels, COUNT(kernels), "sm_90", SCOPEGEN_FORMAT_NATIVE, entries);
    CHECK(strstr(code.bytes, ".entry k0") && strstr(code.bytes, ".entry k199"));
    CHECK(!strcmp(entries[199].name, "k199") && entries[199].argument_bytes == 0);
    free(code.bytes);
    for (size_t n = 0; n < COUNT(kernels); n++) free(storage[n].bytes);

    kernels[0] = kernels[1] = first;
    REFUSES(try(kernels, 2, "sm_90", SCOPEGEN_FORMAT_NATIVE), SCOPEGEN_BAD_KERNEL, "the same name");
    kernels[1] = parse("scopegen 1 kernel k() {\nbarrier\ncommit_copies #5\n}", &storage[0]);
    REFUSES(try(kernels, 2, "sm_75", SCOPEGEN_FORMAT_NATIVE), SCOPEGEN_UNSUPPORTED, "sm_75 lacks");
    CHECK(error.kernel == 1 && error.operation == 1 && error.tag == 5);
    free(storage[0].bytes);
}

static void check_arguments(const scopegen_kernel *kernel, const scopegen_argument *expected, size_t count) {
    buffer got = allocate(count * sizeof *expected);
    CHECK(scopegen_get_arguments(kernel, (void *)got.bytes, count - 1, NULL) == SCOPEGEN_OUTPUT_FULL);
    CHECK(!scopegen_get_arguments(kernel, (void *)got.bytes, count, NULL));
    CHECK(!memcmp(got.bytes, expected, got.size));
    free(got.bytes);
}

#define ARGUMENT(what, at, bytes, ...)                                                             \
    {.kind = SCOPEGEN_ARGUMENT_##what, .offset = at, .size = bytes, .parameter = __VA_ARGS__}

static void the_launch_signature_is_complete(void) {
    buffer storage;
    scopegen_kernel *k = parse("scopegen 1\n"
                               "kernel k(input x: u8x4, output y: bf16 rank 2, scalar a: f64)\n"
                               "block 32, 4 cluster 2 {\n"
                               "    let tile: f32 = shared 16384\n"
                               "    let map = tensor_map y, 8, 64, 128\n"
                               "}", &storage);
    scopegen_entry entry;
    free(compile(&k, 1, "sm_90", SCOPEGEN_FORMAT_NATIVE, &entry).bytes);
    const scopegen_entry expected = {"k", {32, 4, 1}, {2, 1, 1}, 65536, 65536, 3, 10, 176, 0, 0, {0}};
    CHECK(!memcmp(&entry, &expected, sizeof entry));

    const scopegen_parameter declared[] = {{"x", "u8x4", SCOPEGEN_PARAMETER_INPUT, 4, 0, 4, {0}},
                                           {"y", "bf16", SCOPEGEN_PARAMETER_OUTPUT, 2, 2, 16, {0}},
                                           {"a", "f64", SCOPEGEN_PARAMETER_SCALAR, 8, 0, 8, {0}}};
    scopegen_parameter parameters[3];
    REFUSES(scopegen_get_parameters(k, parameters, 2, &error), SCOPEGEN_OUTPUT_FULL, "too small");
    CHECK(!scopegen_get_parameters(k, parameters, 3, NULL) && !memcmp(parameters, declared, sizeof declared));

    const scopegen_argument plain[] = {
        ARGUMENT(POINTER, 0, 8, 0), ARGUMENT(POINTER, 8, 8, 1), ARGUMENT(SCALAR, 16, 8, 2, .type = "f64"),
        ARGUMENT(LENGTH, 24, 4, 0), ARGUMENT(LENGTH, 28, 4, 1),
        ARGUMENT(SHAPE, 32, 4, 1), ARGUMENT(SHAPE, 36, 4, 1, .dimension = 1),
        ARGUMENT(STRIDE, 40, 4, 1), ARGUMENT(STRIDE, 44, 4, 1, .dimension = 1),
        ARGUMENT(TENSOR_MAP, 48, 128, 1, .box_size = {8, 64}, .swizzle = 128, .type = "bf16", .rank = 2,
                 .outer_box_size = {1, 1, 1})};
    check_arguments(k, plain, COUNT(plain));
    free(storage.bytes);

    k = parse("scopegen 1 kernel k(output y: f32, scalar a: u8, scalar b: u8) convention cubecl {}", &storage);
    const scopegen_argument cubecl[] = {ARGUMENT(POINTER, 0, 8, 0), ARGUMENT(INFO, 8, 8, SCOPEGEN_NONE),
                                        ARGUMENT(SCALARS, 16, 8, SCOPEGEN_NONE, .type = "u8")};
    check_arguments(k, cubecl, COUNT(cubecl));
    free(storage.bytes);
}

static void a_tensor_maps_offset_is_the_targets(void) {
    buffer storage;
    scopegen_argument got[7];
    scopegen_entry entry;
    scopegen_kernel *k = parse("scopegen 1 kernel k(input x: f32 rank 2) { let m = tensor_map x, 4, 8, 0 }", &storage);
    REFUSES(scopegen_get_arguments(k, got, 7, &error), SCOPEGEN_BAD_ARGUMENT, "scopegen_get_arguments_on");
    free(compile(&k, 1, "sm_100", SCOPEGEN_FORMAT_NATIVE, &entry).bytes);
    free(compile(&k, 1, "sm_120", SCOPEGEN_FORMAT_NATIVE, NULL).bytes);
    CHECK(!scopegen_get_arguments(k, got, 7, NULL) && got[6].offset == 64 && entry.argument_bytes == 192);
    free(compile(&k, 1, "sm_90", SCOPEGEN_FORMAT_NATIVE, NULL).bytes);
    REFUSES(scopegen_get_arguments(k, got, 7, &error), SCOPEGEN_BAD_ARGUMENT, "scopegen_get_arguments_on");
    CHECK(!scopegen_get_arguments_on(k, "sm_90", got, 7, NULL) && got[6].offset == 48);
    CHECK(!scopegen_get_arguments_on(k, "sm_120", got, 7, NULL) && got[6].offset == 64);
    REFUSES(scopegen_get_arguments_on(k, "sm_20", got, 7, &error), SCOPEGEN_UNSUPPORTED, "unknown target");
    free(storage.bytes);
}

static void another_rank_is_another_kind_of_argument(void) {
    buffer storage;
    scopegen_argument got[11];
    scopegen_kernel *k = parse("scopegen 1 kernel k(input x: u8 rank 4) {\n"
                               "    let m = tensor_map x, 4, 16, 0\n"
                               "    tensor_extent m, 1, 3\n"
                               "}", &storage);
    const scopegen_argument expected = ARGUMENT(RANKED_TENSOR_MAP, 48, 128, 0, .box_size = {4, 16}, .type = "u8",
                                                .rank = 4, .outer_box_size = {1, 3, 1});
    CHECK(!scopegen_get_arguments_on(k, "sm_90", got, 11, NULL) && !memcmp(&got[10], &expected, sizeof expected));
    free(storage.bytes);
}

static void a_launch_that_would_wrap_is_refused(void) {
    const uint64_t blocks = 1 << 26, items = UINT32_MAX;
    buffer storage;
    scopegen_grid_limits limits, expected = {blocks, {blocks, 65535, 65535}, {0}};
    scopegen_kernel *k = parse(DOUBLE, &storage);
    CHECK(!scopegen_get_grid_limits(k, "sm_90", &limits, NULL) && !memcmp(&limits, &expected, sizeof limits));
    CHECK(!scopegen_check_grid(k, "sm_90", blocks, 1, 1, NULL) && !scopegen_check_grid(k, "sm_90", 0, 1, 1, NULL));
    REFUSES(scopegen_check_grid(k, "sm_90", blocks + 1, 1, 1, &error), SCOPEGEN_TOO_LARGE, "`@absolute_pos`");
    REFUSES(scopegen_check_grid(k, "gfx942", blocks, 1, 1, &error), SCOPEGEN_TOO_LARGE, "gfx942 allows");
    CHECK(!scopegen_check_buffer(k, 1, items, NULL, NULL, 0, NULL));
    REFUSES(scopegen_check_buffer(k, 1, items + 1, NULL, NULL, 0, &error), SCOPEGEN_TOO_LARGE, "`y` is too large");
    REFUSES(scopegen_check_buffer(k, 2, 1, NULL, NULL, 0, &error), SCOPEGEN_BAD_ARGUMENT, "`parameter`");
    REFUSES(scopegen_check_buffer(k, 1, 1, NULL, NULL, 1, &error), SCOPEGEN_BAD_ARGUMENT, "`shape` is null");
    free(storage.bytes);
}

void test_compiling(void) {
    buffer storage;
    scopegen_kernel *kernel = parse(DOUBLE, &storage);
    every_target_and_format(kernel);
    a_short_buffer_is_named(kernel, "sm_90");
    a_short_buffer_is_named(kernel, "gfx942");
    several_kernels_make_a_module(kernel);
    the_launch_signature_is_complete();
    a_tensor_maps_offset_is_the_targets();
    another_rank_is_another_kind_of_argument();
    a_launch_that_would_wrap_is_refused();
    free(storage.bytes);
}
