// A word holds two f16, which are converted by PTX so that no header is needed.
__device__ float2 widen(unsigned pair) {
    float2 wide;
    asm("{ .reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b; }"
        : "=f"(wide.x), "=f"(wide.y) : "r"(pair));
    return wide;
}

__device__ unsigned narrow(float low, float high) {
    unsigned pair;
    asm("{ .reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b}; }"
        : "=r"(pair) : "f"(low), "f"(high));
    return pair;
}

struct alignas(16) Halves { unsigned pairs[4]; };
struct alignas(16) Turns { float2 pairs[4]; };

constexpr unsigned ITEMS = COLUMNS / 8, KEPT = ITEMS / THREADS, OF_HEAD = HEAD / 8;
static_assert(COLUMNS % (8 * THREADS) == 0 && HEAD % 8 == 0, "every thread has whole vectors");
static_assert(THREADS % OF_HEAD == 0, "they all have the same place in their heads");

extern "C" __global__ void __launch_bounds__(THREADS)
rms_norm_rope(const Halves* __restrict__ x, const Halves* __restrict__ gain,
              const Turns* __restrict__ turns, Halves* __restrict__ y, float epsilon) {
    __shared__ float partials[THREADS / 32];
    x += (size_t)blockIdx.x * ITEMS + threadIdx.x;
    y += (size_t)blockIdx.x * ITEMS + threadIdx.x;
    Turns turn = turns[blockIdx.x % POSITIONS * OF_HEAD + threadIdx.x % OF_HEAD];

    Halves own[KEPT];
    float squares = 0.0f;
#pragma unroll
    for (unsigned i = 0; i < KEPT; i++) {
        own[i] = x[i * THREADS];
#pragma unroll
        for (unsigned pair : own[i].pairs) {
            float2 v = widen(pair);
            squares += v.x * v.x + v.y * v.y;
        }
    }
#pragma unroll
    for (unsigned distance = 16; distance; distance /= 2)
        squares += __shfl_xor_sync(~0u, squares, distance);
    if (threadIdx.x % 32 == 0) partials[threadIdx.x / 32] = squares;
    __syncthreads();
    squares = 0.0f;
#pragma unroll
    for (float partial : partials) squares += partial;
    float scale = rsqrtf(squares * (1.0f / COLUMNS) + epsilon);

#pragma unroll
    for (unsigned i = 0; i < KEPT; i++) {
        Halves gains = gain[threadIdx.x + i * THREADS], turned;
#pragma unroll
        for (unsigned j = 0; j < 4; j++) {
            float2 v = widen(own[i].pairs[j]), g = widen(gains.pairs[j]), t = turn.pairs[j];
            float a = v.x * scale * g.x, b = v.y * scale * g.y;
            turned.pairs[j] = narrow(a * t.x - b * t.y, a * t.y + b * t.x);
        }
        y[i * THREADS] = turned;
    }
}
