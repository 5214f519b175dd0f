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

int main(void) { return frozen_version() < 1000; }
