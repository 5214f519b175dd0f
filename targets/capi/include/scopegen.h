// scopegen: GPU kernels to PTX and AMD code objects, in your memory. docs/embedding.md is the guide.
// Made by cbindgen; do not edit. Licensed under MIT or Apache-2.0, at your option.
//
// - Nothing allocates or keeps global state. Threads may share finished kernels and schedules only.
// - Byte buffers need no alignment and no clearing. Every other pointer is aligned to its type.
// - A pointer may be null if its size or count is 0, or where its function says so.
// - Nothing that a call writes may overlap another of its arguments.
// - Strings end in a NUL, and are not kept after the call. They and `.sg` text are UTF-8.
// - No function, struct, number or name will change its meaning or go away.

#ifndef SCOPEGEN_H
#define SCOPEGEN_H

#include <stddef.h>
#include <stdint.h>

// The version of this header: major * 1000000 + minor * 1000 + patch.
#define SCOPEGEN_VERSION 1000

// A tag, position or count that is not there.
#define SCOPEGEN_NONE 4294967295

// A kernel. It lies in the storage that it was made in, and is valid until that is changed, moved
// or freed. There is nothing to release.
typedef struct scopegen_kernel scopegen_kernel;

// A scheduled loop. It lies in the storage that it was made in, and is valid until that is changed, moved
// or freed. It never changes, so threads may share it. There is nothing to release.
typedef struct scopegen_schedule scopegen_schedule;

// How a call ended. Take one that you do not know as a failure.
typedef uint32_t scopegen_status;

// Why a call failed. It is written only then, and the pointer to it may be null.
typedef struct scopegen_error {
  // Never `SCOPEGEN_OK`.
  scopegen_status status;
  // The position of the kernel at fault among several, or `SCOPEGEN_NONE`.
  uint32_t kernel;
  // The position of the operation at fault or being prepared, from 0, or `SCOPEGEN_NONE`.
  uint32_t operation;
  // Your tag for that operation, or `SCOPEGEN_NONE`.
  uint32_t tag;
  // The line in a text, from 1, or `SCOPEGEN_NONE`.
  uint32_t line;
  // The column in characters, likewise.
  uint32_t column;
  // Zero.
  uint32_t reserved[2];
  // For people, in UTF-8. Its wording may change.
  char message[480];
} scopegen_error;

// Bits that change what a kernel means.
typedef uint32_t scopegen_options;

// The form of the code. All but code objects and cubins are ASCII text, followed by a NUL.
typedef uint32_t scopegen_format;

// How to launch one kernel of a module. `scopegen_get_grid_limits` says with how many blocks.
typedef struct scopegen_entry {
  // The name to look up in the loaded module.
  char name[256];
  // The only block size it may be launched with.
  uint32_t block_size[3];
  // The blocks of a cluster. The code declares it; a launcher only makes the grid a multiple.
  uint32_t cluster_size[3];
  // The shared memory that each block takes, without an array that is sized at launch.
  uint32_t shared_bytes;
  // The shared memory that a launcher must ask for. Unless it is 0, first raise the function's
  // attribute `MAX_DYNAMIC_SHARED_SIZE_BYTES` to it.
  uint32_t dynamic_shared_bytes;
  // How many `scopegen_get_parameters` gives.
  uint32_t parameter_count;
  // How many `scopegen_get_arguments` gives.
  uint32_t argument_count;
  // The size of the arguments when they are packed into one block.
  uint32_t argument_bytes;
  // The bytes of an item of the shared array that is sized at launch, or 0 if there is none. With one, ask
  // `scopegen_get_dynamic_shared_bytes` in place of `dynamic_shared_bytes`.
  uint32_t launch_shared_item_size;
  // The position of the scalar that is that array's length.
  uint32_t launch_shared_parameter;
  // Zero.
  uint32_t reserved[3];
} scopegen_entry;

// What a launch supplies for a parameter.
typedef uint32_t scopegen_parameter_kind;

// A buffer or scalar that a kernel is launched with.
typedef struct scopegen_parameter {
  // Its name.
  char name[256];
  // The type of a buffer's items, or of the scalar, such as "f32x4".
  char type[16];
  // Input, output or scalar.
  scopegen_parameter_kind kind;
  // The bytes of that type.
  uint32_t item_size;
  // The dimensions of a tensor, or 0.
  uint32_t rank;
  // What a buffer's address must be a multiple of, for its items, its views, matrix operations and tensor maps.
  uint32_t alignment;
  // Zero.
  uint32_t reserved[4];
} scopegen_parameter;

// What an argument holds. Refuse to launch a kernel with one that you do not know.
typedef uint32_t scopegen_argument_kind;

// One value that a launcher passes to a kernel. Fields that its kind does not use are 0.
typedef struct scopegen_argument {
  // What it holds.
  scopegen_argument_kind kind;
  // Where it lies when the arguments are packed into one block.
  uint32_t offset;
  // Its bytes.
  uint32_t size;
  // The position of the parameter that it is about, or `SCOPEGEN_NONE`.
  uint32_t parameter;
  // Of a shape or stride: the dimension, outermost first.
  uint32_t dimension;
  // Of a tensor map: the rows and columns of a box.
  uint32_t box_size[2];
  // Of a tensor map: the bytes of its swizzle, or 0.
  uint32_t swizzle;
  // Of a scalar, an array of them or a tensor map: the element type, such as "f32".
  char type[16];
  // Of a tensor map: its rank, from 1 to 5.
  uint16_t rank;
  // Of a tensor map: a box's sizes along the dimensions before the rows, outermost first, and then ones.
  uint16_t outer_box_size[3];
  // Zero.
  uint32_t reserved[2];
} scopegen_argument;

// The largest grid that a kernel gets right on a target. With more blocks, a position that it
// reads would wrap or the driver would fail, so a launcher must refuse them.
typedef struct scopegen_grid_limits {
  // Blocks in all. It is `UINT64_MAX` if only `grid_size` limits them.
  uint64_t blocks;
  // Blocks along x, y and z.
  uint32_t grid_size[3];
  // Zero.
  uint32_t reserved[3];
} scopegen_grid_limits;

// Something that an operation reads or writes. It means nothing outside its own kernel. It is 0
// for an operation without a result, and once building has failed.
typedef uint32_t scopegen_variable;

// Which part of a step is meant. Only a copy through registers has two.
typedef uint32_t scopegen_part;

// A step that is to be recorded. It is valid until your function returns.
typedef struct scopegen_issue {
  // Its position in the loop.
  uint32_t step;
  // Which part of it.
  scopegen_part part;
  // The trip to work on: a "u32" that is below the number of trips.
  scopegen_variable trip;
  // Zero.
  uint32_t reserved;
  // For each buffer in registers, by its position, the slot that this trip uses.
  const uint32_t *register_slots;
} scopegen_issue;

// Records one step in `kernel`, with the functions that build one. It must close each scope that it opens, leave the
// kernel's and the schedule's storage alone, and return: no exception or `longjmp` may leave it. Finishing the
// kernel there, or setting its sizes or options, is an error.
typedef void (*scopegen_record)(void *user, struct scopegen_kernel *kernel, const struct scopegen_issue *issue);

// Something that the steps of a loop pass data through. Buffers go by their positions, from 0.
typedef struct scopegen_loop_buffer {
  // For timelines and errors. It has at most 64 bytes.
  const char *name;
  // The shared memory that one slot takes, or 0 for a buffer in each thread's registers.
  uint32_t shared_bytes;
  // 1 to give it one slot however many stages there are, or else 0.
  uint32_t keep_single;
  // Zero.
  uint32_t reserved[2];
} scopegen_loop_buffer;

// What the instructions of a step do.
typedef uint32_t scopegen_work;

// A run of like instructions that is scheduled as one. Steps go by their positions, from 0. A set of
// buffers or of steps has the bit `1 << position` for each.
typedef struct scopegen_step {
  // For timelines and errors. It has at most 64 bytes.
  const char *name;
  // What it does.
  scopegen_work work;
  // How many instructions a warp issues for it, from 1 to 4096.
  uint32_t instructions;
  // The set of buffers that it reads. It gets the last write before it, in this trip or the one before.
  uint64_t reads;
  // The set of buffers whose whole contents it replaces.
  uint64_t writes;
  // The set of steps that each trip must issue before it, for dependences that no buffer shows.
  uint64_t after;
  // For a copy, the registers that it passes through where it cannot be asynchronous. Otherwise 0.
  uint32_t via;
  // Zero.
  uint32_t reserved[3];
} scopegen_step;

// One trip of a loop, as it would run without overlap. docs/pipelines.md has the rules.
typedef struct scopegen_loop {
  // Its buffers.
  const struct scopegen_loop_buffer *buffers;
  // At most 32.
  size_t buffer_count;
  // Its steps, in order.
  const struct scopegen_step *steps;
  // At most 32.
  size_t step_count;
} scopegen_loop;

// Bits that change how a loop is scheduled.
typedef uint32_t scopegen_schedule_options;

// What an entry of a round does.
typedef uint32_t scopegen_round_kind;

// One thing that a round does. The fields that its kind does not mention are zero.
typedef struct scopegen_round_entry {
  // What it does.
  scopegen_round_kind kind;
  // The position of a step in its loop.
  uint32_t step;
  // Which part of that.
  scopegen_part part;
  // How many rounds after its trip began, from 0 to 7.
  uint32_t stage;
  // A count, or a priority.
  uint32_t count;
  // Classes of instruction, with the bits that docs/amd-scheduling.md lists.
  uint32_t mask;
  // Zero.
  uint32_t reserved[2];
} scopegen_round_entry;

// The figures of a schedule.
typedef struct scopegen_schedule_summary {
  // How many trips are under way at once.
  uint32_t stages;
  // The cycles from one trip to the next, by the target's estimates.
  uint32_t interval;
  // An interval that no schedule with as many stages and slots can beat.
  uint32_t lower_bound;
  // How many entries a round has.
  uint32_t entry_count;
  // Zero.
  uint32_t reserved[4];
} scopegen_schedule_summary;

// Accesses do not check their index, unless they say so.
#define SCOPEGEN_OPTION_UNCHECKED 1

// A multiply and an add may be fused.
#define SCOPEGEN_OPTION_CONTRACT 2

// Division, square roots and transcendentals may use the chip's approximations.
#define SCOPEGEN_OPTION_FAST_MATH 4

// No buffer that the kernel writes overlaps another.
#define SCOPEGEN_OPTION_NO_ALIAS 8

// Arguments arrive by CubeCL's convention.
#define SCOPEGEN_OPTION_CUBECL 16

// What the driver loads: PTX for NVIDIA, a code object for AMD.
#define SCOPEGEN_FORMAT_NATIVE 0

// The same code as text: PTX again, or a listing that `llvm-mc` assembles.
#define SCOPEGEN_FORMAT_ASSEMBLY 1

// For AMD, LLVM IR.
#define SCOPEGEN_FORMAT_LLVM_IR 2

// For AMD, the native code as LLVM's machine IR. Its text follows LLVM's, now version 22.
#define SCOPEGEN_FORMAT_MIR 3

// For sm_90 and sm_90a, machine code, which the driver loads without compiling anything.
#define SCOPEGEN_FORMAT_CUBIN 4

// The code of a cubin, as `nvdisasm` lists it.
#define SCOPEGEN_FORMAT_SASS 5

// It succeeded.
#define SCOPEGEN_OK 0

// A pointer is null or misaligned, buffers overlap, a handle is not valid, or a number stands
// for nothing.
#define SCOPEGEN_BAD_ARGUMENT 1

// The kernel breaks a rule of the IR or of the text form, or names something that they lack.
#define SCOPEGEN_BAD_KERNEL 2

// The target is unknown, or it or this build of the library cannot do what is asked.
#define SCOPEGEN_UNSUPPORTED 3

// The kernel's storage is too small. Build it again in a larger one.
#define SCOPEGEN_STORAGE_FULL 4

// The workspace is too small. The same call succeeds with a larger one.
#define SCOPEGEN_WORKSPACE_FULL 5

// The output is too small. The same call succeeds with a larger one.
#define SCOPEGEN_OUTPUT_FULL 6

// A bug in scopegen.
#define SCOPEGEN_INTERNAL 7

// A grid or a buffer is larger than the kernel or the target can count.
#define SCOPEGEN_TOO_LARGE 8

// A loop or a handwritten round breaks a rule of the scheduler, or could give a wrong result.
#define SCOPEGEN_BAD_PIPELINE 9

// A buffer's 64-bit address. It has the parameter's alignment.
#define SCOPEGEN_ARGUMENT_POINTER 0

// A scalar's value.
#define SCOPEGEN_ARGUMENT_SCALAR 1

// A buffer's length in items, as a `uint32_t`.
#define SCOPEGEN_ARGUMENT_LENGTH 2

// A tensor's size along a dimension in elements, as a `uint32_t`.
#define SCOPEGEN_ARGUMENT_SHAPE 3

// A tensor's step along a dimension in elements, as a `uint32_t`.
#define SCOPEGEN_ARGUMENT_STRIDE 4

// The address of CubeCL's `info`.
#define SCOPEGEN_ARGUMENT_INFO 5

// By CubeCL's convention, the address of an array of all the scalars of one type.
#define SCOPEGEN_ARGUMENT_SCALARS 6

// A `CUtensorMap` of rank 2 by value, as `cuTensorMapEncodeTiled` makes it.
#define SCOPEGEN_ARGUMENT_TENSOR_MAP 7

// A length as a `uint64_t`, in a kernel with that index type.
#define SCOPEGEN_ARGUMENT_WIDE_LENGTH 8

// A size along a dimension as a `uint64_t`.
#define SCOPEGEN_ARGUMENT_WIDE_SHAPE 9

// A step along a dimension as a `uint64_t`.
#define SCOPEGEN_ARGUMENT_WIDE_STRIDE 10

// The address of an `info` whose numbers are `uint64_t`.
#define SCOPEGEN_ARGUMENT_WIDE_INFO 11

// The address of the log that a kernel with a `print` or an `assert` writes to. `docs/debugging.md` gives its layout.
#define SCOPEGEN_ARGUMENT_LOG 12

// A `CUtensorMap` of another rank.
#define SCOPEGEN_ARGUMENT_RANKED_TENSOR_MAP 13

// A buffer that holds data at launch.
#define SCOPEGEN_PARAMETER_INPUT 0

// A buffer for results.
#define SCOPEGEN_PARAMETER_OUTPUT 1

// One number.
#define SCOPEGEN_PARAMETER_SCALAR 2

// Copy from global to shared memory.
#define SCOPEGEN_WORK_COPY 0

// Load from global memory into registers.
#define SCOPEGEN_WORK_GLOBAL_LOAD 1

// Store to global memory.
#define SCOPEGEN_WORK_GLOBAL_STORE 2

// Load from shared memory into registers.
#define SCOPEGEN_WORK_SHARED_LOAD 3

// Store to shared memory.
#define SCOPEGEN_WORK_SHARED_STORE 4

// Multiply on the matrix unit.
#define SCOPEGEN_WORK_MATRIX 5

// Any other arithmetic.
#define SCOPEGEN_WORK_VECTOR 6

// All of it. A copy that is whole is an asynchronous one.
#define SCOPEGEN_PART_WHOLE 0

// From global memory into the registers.
#define SCOPEGEN_PART_LOAD 1

// From the registers into shared memory.
#define SCOPEGEN_PART_STORE 2

// Issues `part` of `step`, in `stage`.
#define SCOPEGEN_ROUND_STEP 0

// A block barrier.
#define SCOPEGEN_ROUND_BARRIER 1

// Leaves at most `count` groups of copies in flight, or on AMD global loads.
#define SCOPEGEN_ROUND_WAIT_VM 2

// Likewise for shared loads and stores, on AMD.
#define SCOPEGEN_ROUND_WAIT_LGKM 3

// On AMD, sets the wave's priority to `count`.
#define SCOPEGEN_ROUND_SET_PRIORITY 4

// On AMD, lets only the instructions in `mask` be moved across this point.
#define SCOPEGEN_ROUND_SCHEDULE_BARRIER 5

// On AMD, claims `count` of the instructions in `mask`, to be issued in order.
#define SCOPEGEN_ROUND_GROUP_BARRIER 6

// Copies go through registers on any target, for data that is not aligned.
#define SCOPEGEN_SCHEDULE_NO_ASYNC_COPIES 1

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The `SCOPEGEN_VERSION` of the library. Any that is not lower has all that this header declares.
uint32_t scopegen_version(void);

// Changes whenever the same input may compile to different bytes. Put it in cache keys.
uint32_t scopegen_output_version(void);

// Enough storage for this many operations, with a constant for each operand, and parameters.
size_t scopegen_storage_bound(size_t operations, size_t parameters);

// Starts a kernel in `storage`, with blocks of 256 threads and no options. Returns null on failure.
//
// The functions that build on it need no checks. It keeps its first error, ignores what follows,
// and reports it from `scopegen_finish`.
struct scopegen_kernel *scopegen_begin(const char *name,
                                       void *storage,
                                       size_t storage_size,
                                       struct scopegen_error *error);

// Sets the threads of a block. Every launch uses exactly this size.
void scopegen_set_block_size(struct scopegen_kernel *kernel, uint32_t x, uint32_t y, uint32_t z);

// Sets the blocks of a cluster.
void scopegen_set_cluster_size(struct scopegen_kernel *kernel, uint32_t x, uint32_t y, uint32_t z);

// Sets the type of built-ins, lengths, shapes and strides: "u32", as it starts, or "u64". It must come before the
// first operation.
void scopegen_set_index_type(struct scopegen_kernel *kernel,
                             const char *type);

// Sets all the options.
void scopegen_set_options(struct scopegen_kernel *kernel, scopegen_options options);

// Gives `tag` to the operations from now on, or none if it is `SCOPEGEN_NONE`. Errors repeat it, so
// that you can point at your own source.
void scopegen_set_tag(struct scopegen_kernel *kernel, uint32_t tag);

// Verifies the kernel, or reports the first error in building it. A finished kernel never changes,
// so threads may share it, and building on it does nothing.
scopegen_status scopegen_finish(struct scopegen_kernel *kernel, struct scopegen_error *error);

// Gives sizes with which `scopegen_compile` is sure not to run out.
//
// They are several times what most kernels take, and for AMD's machine code far more than that.
// Where memory is short, start smaller and grow the buffer that the status names.
scopegen_status scopegen_compile_bound(struct scopegen_kernel *const *kernels,
                                       size_t count,
                                       const char *target,
                                       scopegen_format format,
                                       size_t *workspace_size,
                                       size_t *output_size,
                                       struct scopegen_error *error);

// Compiles `count` finished kernels into one module of `code_size` bytes at the start of `output`.
//
// `entries`, unless it is null, gets how to launch each of them. What the buffers held does not
// affect the result, and the workspace is free again afterwards.
scopegen_status scopegen_compile(struct scopegen_kernel *const *kernels,
                                 size_t count,
                                 const char *target,
                                 scopegen_format format,
                                 void *workspace,
                                 size_t workspace_size,
                                 void *output,
                                 size_t output_size,
                                 size_t *code_size,
                                 struct scopegen_entry *entries,
                                 struct scopegen_error *error);

// Gives a finished kernel's inputs, then its outputs, then its scalars.
scopegen_status scopegen_get_parameters(const struct scopegen_kernel *kernel,
                                        struct scopegen_parameter *parameters,
                                        size_t capacity,
                                        struct scopegen_error *error);

// Gives the values that a launcher passes to a finished kernel, in order.
//
// Only the offset of a tensor map depends on the target, and it is given for the one that the
// kernel has been compiled for. With none, or several that disagree, such a kernel is refused.
scopegen_status scopegen_get_arguments(const struct scopegen_kernel *kernel,
                                       struct scopegen_argument *arguments,
                                       size_t capacity,
                                       struct scopegen_error *error);

// Like `scopegen_get_arguments`, with the offsets on `target`. Name the GPU's own target if it is
// later than the one that the PTX was compiled for. The block ends with the last argument.
scopegen_status scopegen_get_arguments_on(const struct scopegen_kernel *kernel,
                                          const char *target,
                                          struct scopegen_argument *arguments,
                                          size_t capacity,
                                          struct scopegen_error *error);

// Gives the limits on the grid of a finished kernel.
scopegen_status scopegen_get_grid_limits(const struct scopegen_kernel *kernel,
                                         const char *target,
                                         struct scopegen_grid_limits *limits,
                                         struct scopegen_error *error);

// Gives `SCOPEGEN_TOO_LARGE`, and names the limit, if a grid of so many blocks is past those limits.
// A grid with no blocks passes, and does nothing: leave that launch out, since a driver would refuse it.
scopegen_status scopegen_check_grid(const struct scopegen_kernel *kernel,
                                    const char *target,
                                    uint64_t x,
                                    uint64_t y,
                                    uint64_t z,
                                    struct scopegen_error *error);

// Gives `SCOPEGEN_TOO_LARGE`, and names the limit, if the buffer at the position `parameter` is
// larger than the kernel can count. `shape` and `strides` have `rank` numbers each, in elements.
// If it passes, the kernel reads no number of it that is too large for its index type: pass
// `UINT32_MAX` for those.
scopegen_status scopegen_check_buffer(const struct scopegen_kernel *kernel,
                                      uint32_t parameter,
                                      uint64_t items,
                                      const uint64_t *shape,
                                      const uint64_t *strides,
                                      size_t rank,
                                      struct scopegen_error *error);

// Gives the shared memory that a launcher must ask for, if the scalar that sizes the kernel's shared array at launch
// is `items`. On NVIDIA, first raise the function's attribute `MAX_DYNAMIC_SHARED_SIZE_BYTES` to it. Gives
// `SCOPEGEN_TOO_LARGE` if the target has too little.
scopegen_status scopegen_get_dynamic_shared_bytes(const struct scopegen_kernel *kernel,
                                                  const char *target,
                                                  uint32_t items,
                                                  uint32_t *bytes,
                                                  struct scopegen_error *error);

// Adds a parameter of a type such as "f32" or "f16x8". A buffer whose `rank` is not 0 is a tensor,
// and is launched with a shape and strides.
scopegen_variable scopegen_add_parameter(struct scopegen_kernel *kernel,
                                         scopegen_parameter_kind kind,
                                         const char *name,
                                         const char *type,
                                         uint32_t rank);

// A built-in, such as "absolute_pos".
scopegen_variable scopegen_builtin(struct scopegen_kernel *kernel, const char *name);

// A constant of a type such as "f32" or "u32". A float type rounds `value`; an integer type must
// hold it exactly.
scopegen_variable scopegen_constant(struct scopegen_kernel *kernel, const char *type, double value);

// A constant with these bits: for a "bool", a 64-bit integer or a particular NaN. A negative
// integer may come extended by its sign.
scopegen_variable scopegen_constant_bits(struct scopegen_kernel *kernel, const char *type, uint64_t bits);

// A text in UTF-8, as an operand of "print" or "assert". Their values are those of the "print_value"s just before them.
scopegen_variable scopegen_text(struct scopegen_kernel *kernel,
                                const char *text);

// Appends an operation, and returns its result as a new variable.
//
// `op` is spelt as in the text form, with any settings: "add", "load.acquire.gpu". "if", "for",
// "loop", "block", "switch", "case" and "default" open a scope, which "else" or "end" closes. `type` is the
// result's, and may be null where the operands give it.
scopegen_variable scopegen_emit(struct scopegen_kernel *kernel,
                                const char *op,
                                const char *type,
                                const scopegen_variable *operands,
                                size_t count);

// Appends an operation whose result goes to an existing local or matrix fragment.
void scopegen_emit_to(struct scopegen_kernel *kernel,
                      const char *op,
                      scopegen_variable result,
                      const scopegen_variable *operands,
                      size_t count);

// Records a scheduled loop in a kernel, calling `record` for each step wherever it occurs. `user` is passed on to
// that, and may be null. Errors are kept for `scopegen_finish`.
//
// `trips` is a "u32" that is the same throughout the block, and may be 0. What `record` creates is in scope for that
// one step, so create the buffers beforehand. Put a barrier before any later use of the shared ones.
void scopegen_expand(struct scopegen_kernel *kernel,
                     const struct scopegen_schedule *schedule,
                     scopegen_variable trips,
                     scopegen_record record,
                     void *user);

// The slot that `trip` uses of the buffer in shared memory at the position `buffer`, as a new "u32".
scopegen_variable scopegen_shared_slot(struct scopegen_kernel *kernel,
                                       const struct scopegen_schedule *schedule,
                                       uint32_t buffer,
                                       scopegen_variable trip);

// Enough storage for the schedule of any loop.
size_t scopegen_schedule_bound(void);

// Overlaps the trips of a loop on `target`, in at most `stages` stages, from 1 to 8. The schedule is made in
// `storage`, and needs the loop no more. Returns null on failure.
//
// The status is `SCOPEGEN_UNSUPPORTED` if the buffers need more shared memory than the target has.
struct scopegen_schedule *scopegen_schedule_loop(const struct scopegen_loop *loop,
                                                 const char *target,
                                                 scopegen_schedule_options options,
                                                 uint32_t stages,
                                                 void *storage,
                                                 size_t storage_size,
                                                 struct scopegen_error *error);

// Likewise for a round of `count` entries that you have written. `slots` has the number of slots of each of the
// loop's buffers. It gives a schedule only if the checker proves it right for any number of trips.
struct scopegen_schedule *scopegen_schedule_by_hand(const struct scopegen_loop *loop,
                                                    const char *target,
                                                    scopegen_schedule_options options,
                                                    const struct scopegen_round_entry *round,
                                                    size_t count,
                                                    const uint32_t *slots,
                                                    void *storage,
                                                    size_t storage_size,
                                                    struct scopegen_error *error);

// Gives the figures of a schedule.
scopegen_status scopegen_get_schedule_summary(const struct scopegen_schedule *schedule,
                                              struct scopegen_schedule_summary *summary,
                                              struct scopegen_error *error);

// Gives how many slots each of the loop's buffers needs. It is 0 for the registers of a copy that does without
// them. `capacity` must be at least the number of buffers.
scopegen_status scopegen_get_slots(const struct scopegen_schedule *schedule,
                                   uint32_t *slots,
                                   size_t capacity,
                                   struct scopegen_error *error);

// Gives one round of the steady state. `capacity` must be at least the summary's `entry_count`.
scopegen_status scopegen_get_round(const struct scopegen_schedule *schedule,
                                   struct scopegen_round_entry *round,
                                   size_t capacity,
                                   struct scopegen_error *error);

// Prints one round as a timeline, followed by a NUL. It is UTF-8 for people, and its form may change.
//
// `length` gets the text's length without the NUL, also when the output is too small.
scopegen_status scopegen_print_timeline(const struct scopegen_schedule *schedule,
                                        char *output,
                                        size_t output_size,
                                        size_t *length,
                                        struct scopegen_error *error);

// The name of a target, such as "sm_90" or "gfx942", counting from 0. It is null past the last.
// The order may change from one version to the next.
const char *scopegen_target(size_t index);

// The newest target without a suffix that an NVIDIA GPU of this compute capability runs, or null.
const char *scopegen_target_for_compute_capability(uint32_t major, uint32_t minor);

// Gives sizes with which `scopegen_parse` is sure not to run out.
scopegen_status scopegen_parse_bound(const char *text,
                                     size_t length,
                                     size_t *storage_size,
                                     size_t *workspace_size,
                                     struct scopegen_error *error);

// Reads `length` bytes of `.sg` text as a finished kernel in `storage`. Returns null on failure.
// The text and the workspace are free again afterwards.
struct scopegen_kernel *scopegen_parse(const char *text,
                                       size_t length,
                                       void *storage,
                                       size_t storage_size,
                                       void *workspace,
                                       size_t workspace_size,
                                       struct scopegen_error *error);

// Prints a finished kernel as `.sg` text, followed by a NUL.
//
// `length` gets the text's length without the NUL, also when the output is too small.
scopegen_status scopegen_print(const struct scopegen_kernel *kernel,
                               char *output,
                               size_t output_size,
                               size_t *length,
                               struct scopegen_error *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SCOPEGEN_H */
