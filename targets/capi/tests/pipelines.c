// Loops that are described, scheduled and expanded. `pipelines.txt` has what Rust makes of the same loop.

#include "support.h"

static scopegen_error error;
static char kernel_storage[32 << 10];
static buffer storage;

enum { TILE, TRANSIT, TOTAL, BUFFERS };
enum { COPY, ADD, STEPS };
static const scopegen_loop_buffer buffers[BUFFERS] = {
    [TILE] = {.name = "tile", .shared_bytes = 1024},
    [TRANSIT] = {.name = "in transit"},
    [TOTAL] = {.name = "total"},
};
static const scopegen_step steps[STEPS] = {
    [COPY] = {"copy", SCOPEGEN_WORK_COPY, .instructions = 1, .writes = 1 << TILE, .via = TRANSIT},
    [ADD] = {"add", SCOPEGEN_WORK_VECTOR, .instructions = 1, .reads = 1 << TILE | 1 << TOTAL, .writes = 1 << TOTAL},
};
static const scopegen_loop sums = {buffers, BUFFERS, steps, STEPS};

#define EMIT(k, op, ...) scopegen_emit(k, op, NULL, OPERANDS(__VA_ARGS__))
#define WORD(k, value) scopegen_constant(k, "u32", value)

typedef struct {
    const scopegen_schedule *schedule;
    scopegen_variable x, cells, transit[8], sum;
} variables;

static void record(void *user, scopegen_kernel *k, const scopegen_issue *issue) {
    const variables *v = user;
    scopegen_variable thread = scopegen_builtin(k, "thread_pos"), size = WORD(k, 256);
    scopegen_variable slot = scopegen_shared_slot(k, v->schedule, TILE, issue->trip);
    scopegen_variable to = EMIT(k, "add", EMIT(k, "mul", slot, size), thread);
    scopegen_variable from = EMIT(k, "fma", issue->trip, size, thread);
    scopegen_variable transit = v->transit[issue->register_slots[TRANSIT]];
    if (issue->part == SCOPEGEN_PART_LOAD) {
        scopegen_emit_to(k, "copy", transit, OPERANDS(EMIT(k, "load", v->x, from)));
    } else if (issue->part == SCOPEGEN_PART_STORE) {
        EMIT(k, "store", v->cells, to, transit);
    } else if (issue->step == COPY) {
        EMIT(k, "copy_async", v->cells, to, v->x, from);
    } else {
        scopegen_variable term = EMIT(k, "load", v->cells, EMIT(k, "xor", to, WORD(k, 255)));
        scopegen_emit_to(k, "copy", v->sum, OPERANDS(EMIT(k, "add", v->sum, term)));
    }
}

// All but the end of the kernel, in so many bytes.
static scopegen_kernel *expand(const scopegen_schedule *schedule, scopegen_record record, size_t size) {
    uint32_t slots[BUFFERS];
    CHECK(!scopegen_get_slots(schedule, slots, BUFFERS, NULL));
    scopegen_kernel *k = scopegen_begin("sums", kernel_storage, size, NULL);
    variables v = {.schedule = schedule, .x = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_INPUT, "x", "f32", 0)};
    scopegen_variable y = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_OUTPUT, "y", "f32", 0);
    scopegen_variable trips = scopegen_add_parameter(k, SCOPEGEN_PARAMETER_SCALAR, "trips", "u32", 0);
    v.cells = scopegen_emit(k, "shared", "f32", OPERANDS(WORD(k, slots[TILE] * 256)));
    for (uint32_t n = 0; n < slots[TRANSIT]; n++) v.transit[n] = scopegen_emit(k, "local", "f32", NULL, 0);
    v.sum = scopegen_emit(k, "local", "f32", NULL, 0);
    scopegen_emit_to(k, "copy", v.sum, OPERANDS(scopegen_constant(k, "f32", 0)));
    scopegen_expand(k, schedule, trips, record, &v);
    EMIT(k, "store", y, scopegen_builtin(k, "thread_pos"), v.sum);
    return k;
}

static scopegen_schedule *schedule_of(const scopegen_loop *loop, const char *target, uint32_t options, uint32_t stages) {
    return scopegen_schedule_loop(loop, target, options, stages, storage.bytes, storage.size, &error);
}

static scopegen_schedule *by_hand(const char *target, const scopegen_round_entry *round, size_t count,
                                  const uint32_t *slots) {
    return scopegen_schedule_by_hand(&sums, target, 0, round, count, slots, storage.bytes, storage.size, &error);
}

// The call must give no schedule, and say why.
#define GIVES_NONE(call, status, words) CHECK(!(call) && says(&error, status, words))

static size_t print_kernel(const scopegen_schedule *schedule, char *text, size_t size) {
    size_t length;
    scopegen_kernel *k = expand(schedule, record, sizeof kernel_storage);
    if (scopegen_finish(k, &error)) fail(__FILE__, __LINE__, error.message);
    CHECK(!scopegen_print(k, text, size, &length, NULL));
    return length;
}

static void the_manuals_loop_is_as_from_rust(void) {
    const char *targets[] = {"sm_90", "sm_90", "gfx942"};
    buffer text = allocate(64 << 10), expected = allocate(64 << 10);
    size_t end = 0, length;
    for (size_t n = 0; n < COUNT(targets); n++) {
        scopegen_schedule *schedule = schedule_of(&sums, targets[n], n == 1 ? SCOPEGEN_SCHEDULE_NO_ASYNC_COPIES : 0, 3);
        REFUSES(scopegen_print_timeline(schedule, NULL, 0, &length, &error), SCOPEGEN_OUTPUT_FULL, "too small");
        CHECK(!scopegen_print_timeline(schedule, text.bytes + end, length + 1, &length, NULL));
        end += length;
        end += print_kernel(schedule, text.bytes + end, text.size - end);
    }
    FILE *file = fopen("tests/pipelines.txt", "rb");
    CHECK(file);
    text.size = end, expected.size = fread(expected.bytes, 1, expected.size, file);
    CHECK(!fclose(file) && same(text, expected));
}

static void the_schedulers_round_passes_as_handwritten(const char *target) {
    scopegen_schedule_summary summary;
    uint32_t slots[BUFFERS];
    scopegen_round_entry round[32];
    scopegen_schedule *schedule = schedule_of(&sums, target, 0, 3);
    CHECK(!scopegen_get_schedule_summary(schedule, &summary, NULL));
    CHECK(summary.stages == 3 && summary.lower_bound > 0 && summary.interval >= summary.lower_bound);
    REFUSES(scopegen_get_slots(schedule, slots, BUFFERS - 1, &error), SCOPEGEN_OUTPUT_FULL, "too small");
    REFUSES(scopegen_get_round(schedule, round, summary.entry_count - 1, &error), SCOPEGEN_OUTPUT_FULL, "too small");
    CHECK(!scopegen_get_slots(schedule, slots, BUFFERS, NULL) && !scopegen_get_round(schedule, round, COUNT(round), NULL));
    buffer scheduled = allocate(32 << 10), written = allocate(32 << 10);
    scheduled.size = print_kernel(schedule, scheduled.bytes, scheduled.size);
    written.size = print_kernel(by_hand(target, round, summary.entry_count, slots), written.bytes, written.size);
    CHECK(same(scheduled, written));
}

// The manual's round, with one change.
#define ROUND_FAILS(change, status, words)                                                         \
    do {                                                                                           \
        scopegen_round_entry round[4];                                                             \
        uint32_t slots[BUFFERS] = {3, 1, 1};                                                       \
        memcpy(round, safe, sizeof round);                                                         \
        CHECK(by_hand("sm_90", round, 4, slots));                                                  \
        change;                                                                                    \
        GIVES_NONE(by_hand("sm_90", round, 4, slots), status, words);                              \
    } while (0)

static void a_wrong_round_is_refused(void) {
    static const scopegen_round_entry safe[] = {{SCOPEGEN_ROUND_WAIT_VM, .count = 1},
                                                {.kind = SCOPEGEN_ROUND_BARRIER},
                                                {SCOPEGEN_ROUND_STEP, .step = COPY, .stage = 0},
                                                {SCOPEGEN_ROUND_STEP, .step = ADD, .stage = 2}};
    const scopegen_status pipeline = SCOPEGEN_BAD_PIPELINE, argument = SCOPEGEN_BAD_ARGUMENT;
    ROUND_FAILS(round[0].count = 2, pipeline, "`add` reads `tile` before it arrives");
    ROUND_FAILS(round[1] = round[0], pipeline, "a barrier is missing");
    ROUND_FAILS(slots[TILE] = 2, pipeline, "`tile`");
    ROUND_FAILS(slots[TILE] = 256 + 3, pipeline, "1 to 8 slots");
    ROUND_FAILS(round[2].part = SCOPEGEN_PART_LOAD, pipeline, "a step is issued whole");
    ROUND_FAILS(round[3].stage = 8, pipeline, "stages are numbered 0 to 7");
    ROUND_FAILS(round[3].stage = 256 + 2, argument, "entry 3: `stage` is too large");
    ROUND_FAILS(round[0].count = 256 + 1, argument, "entry 0: `count` is too large");
    ROUND_FAILS(round[3].step = STEPS, argument, "`step` names a step that the loop lacks");
    ROUND_FAILS(round[3].part = 3, argument, "`part` stands for no part");
    ROUND_FAILS(round[1].kind = 7, argument, "`kind` stands for no kind");
    ROUND_FAILS(round[0].stage = 1, argument, "has no use for a field");
    ROUND_FAILS(round[1].reserved[1] = 1, argument, "`reserved` is not zero");
    ROUND_FAILS((round[1].kind = SCOPEGEN_ROUND_SCHEDULE_BARRIER, round[1].mask = 1 << 11), argument, "`mask`");
    static const scopegen_round_entry many[257];
    const uint32_t slots[BUFFERS] = {3, 1, 1};
    GIVES_NONE(by_hand("sm_90", many, COUNT(many), slots), pipeline, "at most 256 entries");
    GIVES_NONE(by_hand("sm_90", NULL, 0, slots), pipeline, "missing from the round");
    GIVES_NONE(by_hand("sm_90", NULL, 4, slots), argument, "`round` is null");
    GIVES_NONE(by_hand("sm_90", safe, 4, NULL), argument, "`slots` is null");
}

// Copies of the manual's tables, to change.
#define CHANGED_LOOP                                                                               \
    scopegen_loop_buffer b[33] = {buffers[0], buffers[1], buffers[2]};                             \
    scopegen_step s[33] = {steps[0], steps[1]};                                                    \
    scopegen_loop loop = {b, BUFFERS, s, STEPS}

#define LOOP_FAILS(change, status, words)                                                          \
    do {                                                                                           \
        CHANGED_LOOP;                                                                              \
        change;                                                                                    \
        GIVES_NONE(schedule_of(&loop, "sm_90", 0, 3), status, words);                              \
    } while (0)

static void a_wrong_loop_is_refused(void) {
    const scopegen_status pipeline = SCOPEGEN_BAD_PIPELINE, argument = SCOPEGEN_BAD_ARGUMENT;
    LOOP_FAILS(s[COPY].after = 1 << ADD, pipeline, "dependence cycle");
    LOOP_FAILS(s[ADD].instructions = 0, pipeline, "step `add`: a step has 1 to 4096 instructions");
    LOOP_FAILS(s[COPY].via = TILE, pipeline, "copies go via registers");
    LOOP_FAILS(loop.step_count = 0, pipeline, "no steps");
    LOOP_FAILS(loop.step_count = 33, pipeline, "at most 32 steps");
    LOOP_FAILS(loop.buffer_count = 33, pipeline, "at most 32 buffers");
    LOOP_FAILS(b[TILE].shared_bytes = UINT32_MAX, SCOPEGEN_UNSUPPORTED, "but sm_90 allows");
    LOOP_FAILS(s[ADD].reads = 1 << BUFFERS, argument, "step `add`: `reads` names a buffer that the loop lacks");
    LOOP_FAILS(s[ADD].writes = (uint64_t)1 << 63, argument, "`writes` names a buffer");
    LOOP_FAILS(s[ADD].after = 1 << STEPS, argument, "`after` names a step");
    LOOP_FAILS(s[COPY].via = 256 + TRANSIT, argument, "`via` names a buffer");
    LOOP_FAILS(s[ADD].via = TRANSIT, argument, "`via` is only for a copy");
    LOOP_FAILS(s[ADD].work = 7, argument, "`work` stands for no kind");
    LOOP_FAILS(s[ADD].reserved[2] = 1, argument, "`reserved` is not zero");
    LOOP_FAILS(b[TILE].reserved[0] = 1, argument, "buffer `tile`: `reserved`");
    LOOP_FAILS(b[TILE].keep_single = 2, argument, "`keep_single`");
    LOOP_FAILS(b[TILE].name = NULL, argument, "`name` is null");
    LOOP_FAILS(s[ADD].name = "\xff", argument, "`name` is not UTF-8");
    LOOP_FAILS(s[ADD].name = strcpy(storage.bytes, "add"), argument, "`name` overlaps `storage`");
    LOOP_FAILS(loop.steps = NULL, argument, "`steps` is null");
    LOOP_FAILS(loop.buffers = (void *)((char *)b + 1), argument, "`buffers` is misaligned");
    LOOP_FAILS(loop.step_count = SIZE_MAX, argument, "larger than memory");
    GIVES_NONE(schedule_of(NULL, "sm_90", 0, 3), argument, "`loop` is null");
    GIVES_NONE(schedule_of(&sums, "sm_1", 0, 3), SCOPEGEN_UNSUPPORTED, "unknown target");
    GIVES_NONE(schedule_of(&sums, "sm_90", 2, 3), argument, "`options`");
    GIVES_NONE(schedule_of(&sums, "sm_90", 0, 9), pipeline, "1 to 8 stages, not 9");
}

static void keep_single_holds_a_buffer_to_one_slot(void) {
    CHANGED_LOOP;
    uint32_t slots[BUFFERS];
    CHECK(!scopegen_get_slots(schedule_of(&loop, "sm_90", 0, 3), slots, BUFFERS, NULL));
    CHECK(slots[TILE] == 3 && slots[TRANSIT] == 0 && slots[TOTAL] == 1);
    b[TILE].keep_single = 1;
    CHECK(!scopegen_get_slots(schedule_of(&loop, "sm_90", 0, 3), slots, BUFFERS, NULL) && slots[TILE] == 1);
}

static void the_largest_loop_fits_the_bound_and_keeps_its_names(void) {
    buffer name = allocate(66), text = allocate(16 << 10), odd = allocate(storage.size + 1);
    memset(name.bytes, 'n', 65), name.bytes[65] = 0;
    scopegen_loop_buffer b[32];
    scopegen_step s[32];
    for (int n = 0; n < 32; n++) {
        b[n] = (scopegen_loop_buffer){.name = name.bytes};
        s[n] = (scopegen_step){name.bytes, SCOPEGEN_WORK_VECTOR, 1, .writes = (uint64_t)1 << n};
    }
    scopegen_loop loop = {b, 32, s, 32};
    GIVES_NONE(schedule_of(&loop, "sm_90", 0, 1), SCOPEGEN_BAD_ARGUMENT, "`name` is too long");
    name.bytes[64] = 0;
    for (size_t size = 0; size < storage.size; size += size < storage.size - 99 ? 97 : 1)
        GIVES_NONE(scopegen_schedule_loop(&loop, "sm_90", 0, 1, odd.bytes, size, &error), SCOPEGEN_STORAGE_FULL, "");
    scopegen_schedule *schedule = scopegen_schedule_loop(&loop, "sm_90", 0, 1, odd.bytes + 1, storage.size, NULL);
    free(name.bytes);
    size_t length;
    CHECK(!scopegen_print_timeline(schedule, text.bytes, text.size, &length, NULL) && strstr(text.bytes, "nn 31"));
    free(text.bytes), free(odd.bytes);
}

static void only_a_schedule_passes_for_one(void) {
    const scopegen_status argument = SCOPEGEN_BAD_ARGUMENT;
    uint32_t slots[BUFFERS];
    scopegen_schedule *schedule = schedule_of(&sums, "sm_90", 0, 3);
    REFUSES(scopegen_get_slots(NULL, slots, BUFFERS, &error), argument, "`schedule` is null");
    REFUSES(scopegen_get_slots(schedule, (uint32_t *)schedule + 64, BUFFERS, &error), argument, "overlaps");
    REFUSES(scopegen_finish((scopegen_kernel *)schedule, &error), argument, "never made");
    buffer moved = allocate(storage.size);
    memcpy(moved.bytes, storage.bytes, storage.size);
    REFUSES(scopegen_get_slots((void *)moved.bytes, slots, BUFFERS, &error), argument, "never made");
    free(moved.bytes);
    CHECK(!schedule_of(&sums, "sm_90", 0, 0));
    REFUSES(scopegen_get_slots(schedule, slots, BUFFERS, &error), argument, "never made");
    CHECK(schedule_of(&sums, "sm_90", 0, 3) && scopegen_begin("k", storage.bytes, storage.size, NULL));
    REFUSES(scopegen_get_slots(schedule, slots, BUFFERS, &error), argument, "never made");
}

static int mistake;

static void record_badly(void *user, scopegen_kernel *k, const scopegen_issue *issue) {
    const variables *v = user;
    scopegen_set_tag(k, 7);
    if (mistake == 0) EMIT(k, "ad", v->sum, v->sum);
    if (mistake == 1) CHECK(scopegen_finish(k, NULL) == SCOPEGEN_BAD_ARGUMENT);
    if (mistake == 2) scopegen_set_block_size(k, 1, 1, 1);
    if (mistake == 3) scopegen_shared_slot(k, v->schedule, BUFFERS, issue->trip);
    if (mistake == 4) scopegen_expand(k, v->schedule, v->sum, record, user);
    if (mistake == 5) scopegen_expand(k, NULL, issue->trip, record, user);
    scopegen_set_tag(k, 8);
    EMIT(k, "later", v->sum);
}

static void record_nested(void *user, scopegen_kernel *k, const scopegen_issue *issue) {
    if (issue->step == ADD) scopegen_expand(k, ((variables *)user)->schedule, issue->trip, record, user);
}

static void errors_in_an_expansion_are_kept(void) {
    const scopegen_status kernel = SCOPEGEN_BAD_KERNEL, argument = SCOPEGEN_BAD_ARGUMENT;
    const scopegen_status statuses[] = {kernel, argument, argument, argument, kernel, argument};
    const char *words[] = {"`ad`: unknown",           "is being expanded",    "is being expanded",
                           "`buffer` names a buffer", "`trips` is not a u32", "`schedule` is null"};
    scopegen_schedule *schedule = schedule_of(&sums, "sm_90", 0, 3);
    const size_t all = sizeof kernel_storage;
    for (mistake = 0; mistake < (int)COUNT(words); mistake++) {
        REFUSES(scopegen_finish(expand(schedule, record_badly, all), &error), statuses[mistake], words[mistake]);
        CHECK(error.tag == 7 && error.operation == SCOPEGEN_NONE);
    }
    REFUSES(scopegen_finish(expand(schedule, NULL, all), &error), argument, "`record` is null");
    CHECK(!scopegen_finish(expand(schedule, record_nested, all), NULL));

    size_t size = scopegen_storage_bound(0, 1);
    while (scopegen_finish(expand(schedule, record, size), &error)) {
        CHECK(says(&error, SCOPEGEN_STORAGE_FULL, "too small"));
        size += 88;
    }

    // The builder's own errors count the operations of the expansion, and so do those of the C functions.
    scopegen_kernel *k = expand(schedule, record, all);
    scopegen_emit(k, "end", NULL, NULL, 0);
    REFUSES(scopegen_finish(k, &error), kernel, "no scope to close");
    uint32_t position = error.operation;
    k = expand(schedule, record, all);
    scopegen_emit(k, "ad", NULL, NULL, 0);
    char mention[32];
    snprintf(mention, sizeof mention, "operation %u", position);
    CHECK(strstr(error.message, mention) && scopegen_finish(k, &error) && error.operation == position);
}

void test_pipelines(void) {
    storage = allocate(scopegen_schedule_bound());
    the_manuals_loop_is_as_from_rust();
    the_schedulers_round_passes_as_handwritten("sm_90");
    the_schedulers_round_passes_as_handwritten("gfx942");
    a_wrong_round_is_refused();
    a_wrong_loop_is_refused();
    keep_single_holds_a_buffer_to_one_slot();
    the_largest_loop_fits_the_bound_and_keeps_its_names();
    only_a_schedule_passes_for_one();
    errors_in_an_expansion_are_kept();
    free(storage.bytes);
}
