// The ABI as it was released, written out apart from the header. Only add to it.
// It is compiled as C99 and as C++, and passes by compiling and linking.

#include <scopegen.h>

#define JOIN(a, b) a##b
#define NAME(line) JOIN(check_, line)
#define HOLDS(condition) typedef char NAME(__LINE__)[(condition) ? 1 : -1]
#define FIELD(type, field, offset, size)                                                           \
    HOLDS(offsetof(scopegen_##type, field) == offset && sizeof(((scopegen_##type *)0)->field) == size)
#define FUNCTION(result, name, parameters) result(*frozen_##name) parameters = scopegen_##name

HOLDS(SCOPEGEN_NONE == 4294967295);
HOLDS(SCOPEGEN_OPTION_UNCHECKED == 1);
HOLDS(SCOPEGEN_OPTION_CONTRACT == 2);
HOLDS(SCOPEGEN_OPTION_FAST_MATH == 4);
HOLDS(SCOPEGEN_OPTION_NO_ALIAS == 8);
HOLDS(SCOPEGEN_OPTION_CUBECL == 16);
HOLDS(SCOPEGEN_FORMAT_NATIVE == 0);
HOLDS(SCOPEGEN_FORMAT_ASSEMBLY == 1);
HOLDS(SCOPEGEN_FORMAT_LLVM_IR == 2);
HOLDS(SCOPEGEN_FORMAT_MIR == 3);
HOLDS(SCOPEGEN_FORMAT_CUBIN == 4);
HOLDS(SCOPEGEN_FORMAT_SASS == 5);
HOLDS(SCOPEGEN_OK == 0);
HOLDS(SCOPEGEN_BAD_ARGUMENT == 1);
HOLDS(SCOPEGEN_BAD_KERNEL == 2);
HOLDS(SCOPEGEN_UNSUPPORTED == 3);
HOLDS(SCOPEGEN_STORAGE_FULL == 4);
HOLDS(SCOPEGEN_WORKSPACE_FULL == 5);
HOLDS(SCOPEGEN_OUTPUT_FULL == 6);
HOLDS(SCOPEGEN_INTERNAL == 7);
HOLDS(SCOPEGEN_TOO_LARGE == 8);
HOLDS(SCOPEGEN_ARGUMENT_POINTER == 0);
HOLDS(SCOPEGEN_ARGUMENT_SCALAR == 1);
HOLDS(SCOPEGEN_ARGUMENT_LENGTH == 2);
HOLDS(SCOPEGEN_ARGUMENT_SHAPE == 3);
HOLDS(SCOPEGEN_ARGUMENT_STRIDE == 4);
HOLDS(SCOPEGEN_ARGUMENT_INFO == 5);
HOLDS(SCOPEGEN_ARGUMENT_SCALARS == 6);
HOLDS(SCOPEGEN_ARGUMENT_TENSOR_MAP == 7);
HOLDS(SCOPEGEN_PARAMETER_INPUT == 0);
HOLDS(SCOPEGEN_PARAMETER_OUTPUT == 1);
HOLDS(SCOPEGEN_PARAMETER_SCALAR == 2);

FIELD(error, status, 0, 4);
FIELD(error, kernel, 4, 4);
FIELD(error, operation, 8, 4);
FIELD(error, tag, 12, 4);
FIELD(error, line, 16, 4);
FIELD(error, column, 20, 4);
FIELD(error, message, 32, 480);
HOLDS(sizeof(scopegen_error) == 512);

FIELD(entry, name, 0, 256);
FIELD(entry, block_size, 256, 12);
FIELD(entry, cluster_size, 268, 12);
FIELD(entry, shared_bytes, 280, 4);
FIELD(entry, dynamic_shared_bytes, 284, 4);
FIELD(entry, parameter_count, 288, 4);
FIELD(entry, argument_count, 292, 4);
FIELD(entry, argument_bytes, 296, 4);
HOLDS(sizeof(scopegen_entry) == 320);

FIELD(parameter, name, 0, 256);
FIELD(parameter, type, 256, 16);
FIELD(parameter, kind, 272, 4);
FIELD(parameter, item_size, 276, 4);
FIELD(parameter, rank, 280, 4);
HOLDS(sizeof(scopegen_parameter) == 304);

FIELD(argument, kind, 0, 4);
FIELD(argument, offset, 4, 4);
FIELD(argument, size, 8, 4);
FIELD(argument, parameter, 12, 4);
FIELD(argument, dimension, 16, 4);
FIELD(argument, box_size, 20, 8);
FIELD(argument, swizzle, 28, 4);
FIELD(argument, type, 32, 16);
HOLDS(sizeof(scopegen_argument) == 64);

FIELD(grid_limits, blocks, 0, 8);
FIELD(grid_limits, grid_size, 8, 12);
HOLDS(sizeof(scopegen_grid_limits) == 32);

FUNCTION(uint32_t, version, (void));
FUNCTION(uint32_t, output_version, (void));
FUNCTION(size_t, storage_bound, (size_t, size_t));
FUNCTION(struct scopegen_kernel *, begin, (const char *, void *, size_t, struct scopegen_error *));
FUNCTION(void, set_block_size, (struct scopegen_kernel *, uint32_t, uint32_t, uint32_t));
FUNCTION(void, set_cluster_size, (struct scopegen_kernel *, uint32_t, uint32_t, uint32_t));
FUNCTION(void, set_options, (struct scopegen_kernel *, uint32_t));
FUNCTION(void, set_tag, (struct scopegen_kernel *, uint32_t));
FUNCTION(uint32_t, finish, (struct scopegen_kernel *, struct scopegen_error *));
FUNCTION(uint32_t, compile_bound, (struct scopegen_kernel *const *, size_t, const char *, uint32_t,
         size_t *, size_t *, struct scopegen_error *));
FUNCTION(uint32_t, compile, (struct scopegen_kernel *const *, size_t, const char *, uint32_t, void *,
         size_t, void *, size_t, size_t *, struct scopegen_entry *, struct scopegen_error *));
FUNCTION(uint32_t, get_parameters, (const struct scopegen_kernel *, struct scopegen_parameter *, size_t,
         struct scopegen_error *));
FUNCTION(uint32_t, get_arguments, (const struct scopegen_kernel *, struct scopegen_argument *, size_t,
         struct scopegen_error *));
FUNCTION(uint32_t, get_arguments_on, (const struct scopegen_kernel *, const char *,
         struct scopegen_argument *, size_t, struct scopegen_error *));
FUNCTION(uint32_t, get_grid_limits, (const struct scopegen_kernel *, const char *,
         struct scopegen_grid_limits *, struct scopegen_error *));
FUNCTION(uint32_t, check_grid, (const struct scopegen_kernel *, const char *, uint64_t, uint64_t, uint64_t,
         struct scopegen_error *));
FUNCTION(uint32_t, check_buffer, (const struct scopegen_kernel *, uint32_t, uint64_t, const uint64_t *,
         const uint64_t *, size_t, struct scopegen_error *));
FUNCTION(uint32_t, add_parameter, (struct scopegen_kernel *, uint32_t, const char *, const char *,
         uint32_t));
FUNCTION(uint32_t, builtin, (struct scopegen_kernel *, const char *));
FUNCTION(uint32_t, constant, (struct scopegen_kernel *, const char *, double));
FUNCTION(uint32_t, constant_bits, (struct scopegen_kernel *, const char *, uint64_t));
FUNCTION(uint32_t, emit, (struct scopegen_kernel *, const char *, const char *, const uint32_t *,
         size_t));
FUNCTION(void, emit_to, (struct scopegen_kernel *, const char *, uint32_t, const uint32_t *, size_t));
FUNCTION(const char *, target, (size_t));
FUNCTION(const char *, target_for_compute_capability, (uint32_t, uint32_t));
FUNCTION(uint32_t, parse_bound, (const char *, size_t, size_t *, size_t *, struct scopegen_error *));
FUNCTION(struct scopegen_kernel *, parse, (const char *, size_t, void *, size_t, void *, size_t, struct
         scopegen_error *));
FUNCTION(uint32_t, print, (const struct scopegen_kernel *, char *, size_t, size_t *, struct
         scopegen_error *));

// The pipeline scheduler.
HOLDS(SCOPEGEN_BAD_PIPELINE == 9);
HOLDS(SCOPEGEN_WORK_COPY == 0);
HOLDS(SCOPEGEN_WORK_GLOBAL_LOAD == 1);
HOLDS(SCOPEGEN_WORK_GLOBAL_STORE == 2);
HOLDS(SCOPEGEN_WORK_SHARED_LOAD == 3);
HOLDS(SCOPEGEN_WORK_SHARED_STORE == 4);
HOLDS(SCOPEGEN_WORK_MATRIX == 5);
HOLDS(SCOPEGEN_WORK_VECTOR == 6);
HOLDS(SCOPEGEN_PART_WHOLE == 0);
HOLDS(SCOPEGEN_PART_LOAD == 1);
HOLDS(SCOPEGEN_PART_STORE == 2);
HOLDS(SCOPEGEN_ROUND_STEP == 0);
HOLDS(SCOPEGEN_ROUND_BARRIER == 1);
HOLDS(SCOPEGEN_ROUND_WAIT_VM == 2);
HOLDS(SCOPEGEN_ROUND_WAIT_LGKM == 3);
HOLDS(SCOPEGEN_ROUND_SET_PRIORITY == 4);
HOLDS(SCOPEGEN_ROUND_SCHEDULE_BARRIER == 5);
HOLDS(SCOPEGEN_ROUND_GROUP_BARRIER == 6);
HOLDS(SCOPEGEN_SCHEDULE_NO_ASYNC_COPIES == 1);

FIELD(round_entry, kind, 0, 4);
FIELD(round_entry, step, 4, 4);
FIELD(round_entry, part, 8, 4);
FIELD(round_entry, stage, 12, 4);
FIELD(round_entry, count, 16, 4);
FIELD(round_entry, mask, 20, 4);
HOLDS(sizeof(scopegen_round_entry) == 32);

FIELD(schedule_summary, stages, 0, 4);
FIELD(schedule_summary, interval, 4, 4);
FIELD(schedule_summary, lower_bound, 8, 4);
FIELD(schedule_summary, entry_count, 12, 4);
HOLDS(sizeof(scopegen_schedule_summary) == 32);

#if UINTPTR_MAX == UINT64_MAX
FIELD(loop_buffer, name, 0, 8);
FIELD(loop_buffer, shared_bytes, 8, 4);
FIELD(loop_buffer, keep_single, 12, 4);
HOLDS(sizeof(scopegen_loop_buffer) == 24);

FIELD(step, name, 0, 8);
FIELD(step, work, 8, 4);
FIELD(step, instructions, 12, 4);
FIELD(step, reads, 16, 8);
FIELD(step, writes, 24, 8);
FIELD(step, after, 32, 8);
FIELD(step, via, 40, 4);
HOLDS(sizeof(scopegen_step) == 56);

FIELD(loop, buffers, 0, 8);
FIELD(loop, buffer_count, 8, 8);
FIELD(loop, steps, 16, 8);
FIELD(loop, step_count, 24, 8);
HOLDS(sizeof(scopegen_loop) == 32);

FIELD(issue, step, 0, 4);
FIELD(issue, part, 4, 4);
FIELD(issue, trip, 8, 4);
FIELD(issue, register_slots, 16, 8);
HOLDS(sizeof(scopegen_issue) == 24);
#endif

FUNCTION(size_t, schedule_bound, (void));
FUNCTION(struct scopegen_schedule *, schedule_loop, (const struct scopegen_loop *, const char *, uint32_t,
         uint32_t, void *, size_t, struct scopegen_error *));
FUNCTION(struct scopegen_schedule *, schedule_by_hand, (const struct scopegen_loop *, const char *, uint32_t,
         const struct scopegen_round_entry *, size_t, const uint32_t *, void *, size_t, struct scopegen_error *));
FUNCTION(uint32_t, get_schedule_summary, (const struct scopegen_schedule *, struct scopegen_schedule_summary *,
         struct scopegen_error *));
FUNCTION(uint32_t, get_slots, (const struct scopegen_schedule *, uint32_t *, size_t, struct scopegen_error *));
FUNCTION(uint32_t, get_round, (const struct scopegen_schedule *, struct scopegen_round_entry *, size_t,
         struct scopegen_error *));
FUNCTION(uint32_t, print_timeline, (const struct scopegen_schedule *, char *, size_t, size_t *,
         struct scopegen_error *));
FUNCTION(void, expand, (struct scopegen_kernel *, const struct scopegen_schedule *, uint32_t,
         void (*)(void *, struct scopegen_kernel *, const struct scopegen_issue *), void *));
FUNCTION(uint32_t, shared_slot, (struct scopegen_kernel *, const struct scopegen_schedule *, uint32_t, uint32_t));

int main(void) { return frozen_version() < 1000; }
