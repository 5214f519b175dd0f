// A word holds two f16, which are computed with by PTX so that no header is needed.
__device__ unsigned fma2(unsigned a, unsigned b, unsigned c) {
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}

__device__ float sum2(unsigned pair) {
    float sum;
    asm("{ .reg .f16 a, b; mov.b32 {a, b}, %1; add.f16 a, a, b; cvt.f32.f16 %0, a; }"
        : "=f"(sum) : "r"(pair));
    return sum;
}

__device__ float widen(unsigned short half) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(half));
    return wide;
}

// The `j`th four bits of each half of `word`, less 8. They are laid over the bits of 1024 in one instruction.
__device__ unsigned unpack(unsigned word, unsigned j) {
    constexpr unsigned ONE = 0x3c003c00, SIXTEENTH = 0x2c002c00;
    constexpr unsigned MINUS_1032 = 0xe408e408, MINUS_72 = 0xd480d480;
    unsigned raised, mask = j % 2 ? 0x00f000f0 : 0x000f000f;
    asm("lop3.b32 %0, %1, %2, 0x64006400, 0xea;" : "=r"(raised) : "r"(word >> j / 2 * 8), "r"(mask));
    return j % 2 ? fma2(raised, SIXTEENTH, MINUS_72) : fma2(raised, ONE, MINUS_1032);
}

struct alignas(16) Words { unsigned at[4]; };

// Reads what no thread will read again.
__device__ Words load_once(const Words* from) {
    Words it;
    asm("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
        : "=r"(it.at[0]), "=r"(it.at[1]), "=r"(it.at[2]), "=r"(it.at[3]) : "l"(from));
    return it;
}

constexpr unsigned PACKS = COLUMNS / 32, GROUPS = COLUMNS / GROUP;
static_assert(PACKS % 32 == 0 && 32 * 32 % GROUP == 0, "a warp takes whole groups at once");

// The rows must fill the blocks.
extern "C" __global__ void __launch_bounds__(THREADS)
q4_matvec(const Words* __restrict__ weights, const unsigned short* __restrict__ scales,
          const Words* __restrict__ x, float* __restrict__ y) {
    unsigned lane = threadIdx.x % 32, first = (blockIdx.x * (THREADS / 32) + threadIdx.x / 32) * ROWS;
    weights += (size_t)first * PACKS + lane;
    scales += (size_t)first * GROUPS + lane * 32 / GROUP;
    x += 4 * lane;

    float sums[ROWS] = {};
#pragma unroll 2
    for (unsigned trip = 0; trip < PACKS / 32; trip++) {
        Words bits[ROWS], vector[4];
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) bits[row] = load_once(weights + row * PACKS);
#pragma unroll
        for (unsigned j = 0; j < 4; j++) vector[j] = x[j];
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            unsigned products = 0;
#pragma unroll
            for (unsigned i = 0; i < 16; i++)
                products = fma2(unpack(bits[row].at[i % 4], i / 4), vector[i / 4].at[i % 4], products);
            sums[row] += sum2(products) * widen(scales[row * GROUPS]);
        }
        weights += 32, scales += 32 * 32 / GROUP, x += 4 * 32;
    }

#pragma unroll
    for (unsigned row = 0; row < ROWS; row++) {
#pragma unroll
        for (unsigned distance = 16; distance; distance /= 2)
            sums[row] += __shfl_xor_sync(~0u, sums[row], distance);
        if (lane == 0) y[first + row] = sums[row];
    }
}
