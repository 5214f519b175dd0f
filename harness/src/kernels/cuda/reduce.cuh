constexpr unsigned THREADS = 256;

// Each lambda has a type of its own, so each reduction gets its own shared array.
template <typename Combine> __device__ float reduce(float value, Combine combine) {
    __shared__ float partials[THREADS / 32];
    for (int mask = 16; mask > 0; mask /= 2)
        value = combine(value, __shfl_xor_sync(~0u, value, mask));
    if (threadIdx.x % 32 == 0) partials[threadIdx.x / 32] = value;
    __syncthreads();
    float total = partials[0];
    for (unsigned warp = 1; warp < THREADS / 32; warp++) total = combine(total, partials[warp]);
    return total;
}
