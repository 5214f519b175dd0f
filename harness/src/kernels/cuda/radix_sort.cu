constexpr unsigned DIGITS = THREADS, WARPS = THREADS / 32, TILE = THREADS * KEYS, TILES = LENGTH / TILE;
static_assert(LENGTH % (4 * TILE) == 0 && TILES % (4 * THREADS) == 0, "every tile and every trip is whole");

__device__ unsigned digit(unsigned key, unsigned shift) { return key >> shift & (DIGITS - 1); }

__device__ unsigned warp_sum(unsigned value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(~0u, value);
#else
    for (unsigned distance = 16; distance; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
    return value;
#endif
}

// Turns each of `values` into its sum over the threads below, and gives the sums over all in `totals`.
template <unsigned N> __device__ void scan_block(unsigned (&values)[N], unsigned (&totals)[N]) {
    __shared__ unsigned of_warps[N][WARPS];
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
#pragma unroll
    for (unsigned i = 0; i < N; i++) {
        unsigned sum = values[i];
#pragma unroll
        for (unsigned distance = 1; distance < 32; distance *= 2) {
            unsigned below = __shfl_up_sync(~0u, sum, distance);
            if (lane >= distance) sum += below;
        }
        if (lane == 31) of_warps[i][warp] = sum;
        values[i] = sum - values[i];
    }
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < N; i++) {
        unsigned of_warp = lane < WARPS ? of_warps[i][lane] : 0;
        values[i] += warp_sum(lane < warp ? of_warp : 0);
        totals[i] = warp_sum(of_warp);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
radix_count(const uint4* __restrict__ keys, unsigned* __restrict__ counts, unsigned shift) {
    __shared__ unsigned of_tile[DIGITS];
    keys += (size_t)blockIdx.x * (TILE / 4) + threadIdx.x;
    uint4 own[KEYS / 4];
#pragma unroll
    for (unsigned i = 0; i < KEYS / 4; i++) own[i] = keys[i * THREADS];
    of_tile[threadIdx.x] = 0;
    __syncthreads();
    auto count = [&](unsigned key) { atomicAdd(&of_tile[digit(key, shift)], 1); };
#pragma unroll
    for (uint4 four : own) count(four.x), count(four.y), count(four.z), count(four.w);
    __syncthreads();
    counts[threadIdx.x * TILES + blockIdx.x] = of_tile[threadIdx.x];
}

extern "C" __global__ void __launch_bounds__(THREADS)
radix_offsets(const uint4* __restrict__ counts, uint4* __restrict__ offsets, unsigned* __restrict__ totals) {
    unsigned total = 0, start = blockIdx.x * (TILES / 4) + threadIdx.x;
#pragma unroll
    for (unsigned first = 0; first < TILES / 4; first += THREADS) {
        uint4 own = counts[start + first];
        unsigned before[] = {own.x + own.y + own.z + own.w}, of_block[1];
        scan_block(before, of_block);
        unsigned sum = total + before[0];
        offsets[start + first] = {sum, sum + own.x, sum + own.x + own.y, sum + own.x + own.y + own.z};
        total += of_block[0];
        __syncthreads();
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

extern "C" __global__ void __launch_bounds__(THREADS)
radix_scatter(const unsigned* __restrict__ keys, const unsigned* __restrict__ offsets,
              const unsigned* __restrict__ totals, unsigned* __restrict__ sorted, unsigned shift) {
    __shared__ unsigned holders[WARPS][DIGITS], counts[WARPS][DIGITS], moves[DIGITS], tile[TILE];
    unsigned thread = threadIdx.x, warp = thread / 32, own_bit = 1u << thread % 32;
    keys += (size_t)blockIdx.x * TILE + warp * 32 * KEYS + thread % 32;
    unsigned own[KEYS], ranks[KEYS];
#pragma unroll
    for (unsigned i = 0; i < KEYS; i++) own[i] = keys[i * 32];
    unsigned in_earlier_tiles = offsets[thread * TILES + blockIdx.x], starts[] = {0, totals[thread]};
#pragma unroll
    for (unsigned i = 0; i < WARPS; i++) holders[i][thread] = counts[i][thread] = 0;
    __syncthreads();

#pragma unroll
    for (unsigned i = 0; i < KEYS; i++) {
        unsigned d = digit(own[i], shift);
        atomicOr(&holders[warp][d], own_bit);
        __syncwarp();
        unsigned alike = holders[warp][d], below = alike & (own_bit - 1);
        ranks[i] = counts[warp][d] + __popc(below);
        __syncwarp();
        if ((below | own_bit) == alike) holders[warp][d] = 0, counts[warp][d] = ranks[i] + 1;
        __syncwarp();
    }
    __syncthreads();

    unsigned of_warps[WARPS], unused[2];
#pragma unroll
    for (unsigned i = 0; i < WARPS; i++) starts[0] += of_warps[i] = counts[i][thread];
    scan_block(starts, unused);
    moves[thread] = starts[1] + in_earlier_tiles - starts[0];
#pragma unroll
    for (unsigned i = 0; i < WARPS; i++) counts[i][thread] = starts[0], starts[0] += of_warps[i];
    __syncthreads();

#pragma unroll
    for (unsigned i = 0; i < KEYS; i++) tile[counts[warp][digit(own[i], shift)] + ranks[i]] = own[i];
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < KEYS; i++) {
        unsigned place = thread + i * THREADS, key = tile[place];
        sorted[place + moves[digit(key, shift)]] = key;
    }
}
