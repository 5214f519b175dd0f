struct alignas(16) Samples { unsigned pairs[4]; };

// Reads what no thread will read again.
__device__ Samples load_once(const Samples* from) {
    Samples it;
    asm("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
        : "=r"(it.pairs[0]), "=r"(it.pairs[1]), "=r"(it.pairs[2]), "=r"(it.pairs[3]) : "l"(from));
    return it;
}

constexpr unsigned STRETCH = THREADS * IN_FLIGHT;
static_assert(LENGTH % (8 * STRETCH) == 0, "every stretch is whole");

extern "C" __global__ void __launch_bounds__(THREADS)
histogram(const Samples* __restrict__ samples, unsigned long long* __restrict__ counts,
          unsigned long long* totals, unsigned* done) {
    __shared__ unsigned of_block[BINS + 1];
    for (unsigned bin = threadIdx.x; bin < BINS; bin += THREADS) of_block[bin] = 0;
    __syncthreads();

    // A spare bin takes the samples that are left out, which saves a branch.
    auto count = [&](unsigned sample) { atomicAdd(&of_block[min(sample, BINS)], 1); };
    for (unsigned stretch = blockIdx.x; stretch < LENGTH / (8 * STRETCH); stretch += gridDim.x) {
        const Samples* first = samples + (size_t)stretch * STRETCH + threadIdx.x;
        Samples own[IN_FLIGHT];
#pragma unroll
        for (unsigned i = 0; i < IN_FLIGHT; i++) own[i] = load_once(first + i * THREADS);
#pragma unroll
        for (unsigned i = 0; i < 4 * IN_FLIGHT; i++) {
            count(own[i / 4].pairs[i % 4] & 0xffff);
            count(own[i / 4].pairs[i % 4] >> 16);
        }
    }
    __syncthreads();

    for (unsigned bin = threadIdx.x; bin < BINS; bin += THREADS) atomicAdd(&totals[bin], of_block[bin]);
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(done, gridDim.x - 1) == gridDim.x - 1;
        if (is_last) __threadfence();
    }
    if (!__syncthreads_or(is_last)) return;
    for (unsigned bin = threadIdx.x; bin < BINS; bin += THREADS) counts[bin] = atomicExch(&totals[bin], 0);
}
