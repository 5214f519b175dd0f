__device__ inline float activate(float v) { return v * fmaf(0.5f, erff(v * 0.70710678f), 0.5f); }

extern "C" __global__ void gelu(const float4* x, const float4* bias, float4* out,
                                unsigned x_len, unsigned bias_len, unsigned out_len) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= out_len) return;
    float4 v = i < x_len ? x[i] : float4{};
    float4 b = bias_len ? bias[i % bias_len] : float4{};
    out[i] = {activate(v.x + b.x), activate(v.y + b.y), activate(v.z + b.z), activate(v.w + b.w)};
}
