struct alignas(16) Four { double x, y, z, w; };

static_assert(BODIES % THREADS == 0, "every tile is whole");

extern "C" __global__ void __launch_bounds__(THREADS)
n_body(const Four* __restrict__ bodies, const Four* __restrict__ velocities,
       Four* __restrict__ next_bodies, Four* __restrict__ next_velocities, double step, double softening) {
    __shared__ Four tile[THREADS];
    unsigned place = blockIdx.x * THREADS + threadIdx.x;
    Four own = bodies[place];
    double ax = 0.0, ay = 0.0, az = 0.0;
    for (unsigned first = 0; first < BODIES; first += THREADS) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
#pragma unroll 64
        for (unsigned i = 0; i < THREADS; i++) {
            Four other = tile[i];
            double x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            double nearness = rsqrt(fma(z, z, fma(y, y, fma(x, x, softening))));
            double pull = nearness * nearness * (nearness * other.w);
            ax += x * pull, ay += y * pull, az += z * pull;
        }
        __syncthreads();
    }

    Four v = velocities[place];
    v.x += ax * step, v.y += ay * step, v.z += az * step;
    next_velocities[place] = v;
    next_bodies[place] = {own.x + v.x * step, own.y + v.y * step, own.z + v.z * step, own.w};
}
