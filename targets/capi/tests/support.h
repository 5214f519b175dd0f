// What the tests share. Buffers come from `malloc` at their exact sizes and are never cleared, so
// that valgrind sees any access past an end, and any use of what they held.

#include <scopegen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
// The call must end with `status`, and say `words` in `error`.
#define REFUSES(call, status, words) CHECK((call) == (status) && says(&error, status, words))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define OPERANDS(...) (scopegen_variable[]){__VA_ARGS__}, COUNT(((scopegen_variable[]){__VA_ARGS__}))

static const char DOUBLE[] = "scopegen 1\n"
                             "kernel double_it(input x: f32, output y: f32) block 64 {\n"
                             "    let value = load x, @absolute_pos\n"
                             "    value = mul value, 2\n"
                             "    store y, @absolute_pos, value\n"
                             "}\n";

typedef struct {
    char *bytes;
    size_t size;
} buffer;

static inline void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    exit(1);
}

static inline int says(const scopegen_error *error, scopegen_status status, const char *words) {
    if (error->status == status && strstr(error->message, words)) return 1;
    fprintf(stderr, "status %u: %s\n", error->status, error->message);
    return 0;
}

static inline buffer allocate(size_t size) {
    buffer made = {malloc(size), size};
    CHECK(made.bytes);
    return made;
}

// Compares and frees them.
static inline int same(buffer a, buffer b) {
    int are_same = a.size == b.size && !memcmp(a.bytes, b.bytes, a.size);
    free(a.bytes), free(b.bytes);
    return are_same;
}

// The kernel lives in `*storage`, for the caller to free.
static inline scopegen_kernel *parse(const char *text, buffer *storage) {
    size_t storage_size, workspace_size;
    scopegen_error error;
    CHECK(!scopegen_parse_bound(text, strlen(text), &storage_size, &workspace_size, NULL));
    buffer workspace = allocate(workspace_size);
    *storage = allocate(storage_size);
    scopegen_kernel *kernel = scopegen_parse(text, strlen(text), storage->bytes, storage->size,
                                             workspace.bytes, workspace.size, &error);
    if (!kernel) fail(__FILE__, __LINE__, error.message);
    free(workspace.bytes);
    return kernel;
}

// The code, in buffers of the promised sizes.
static inline buffer compile(scopegen_kernel *const *kernels, size_t count, const char *target,
                             scopegen_format format, scopegen_entry *entries) {
    size_t workspace_size, output_size;
    scopegen_error error;
    CHECK(!scopegen_compile_bound(kernels, count, target, format, &workspace_size, &output_size, NULL));
    buffer workspace = allocate(workspace_size), code = allocate(output_size);
    if (scopegen_compile(kernels, count, target, format, workspace.bytes, workspace.size, code.bytes,
                         code.size, &code.size, entries, &error))
        fail(__FILE__, __LINE__, error.message);
    free(workspace.bytes);
    return code;
}

void test_building(void);
void test_compiling(void);
void test_pipelines(void);
void test_pointers(void);
void test_threads(void);
