// The launcher promises whole blocks, so there is no count and no guard.
extern "C" __global__ void no_count(float *out, const float *x) { int i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = expf(x[i]); }
extern "C" __global__ void unused_count(const float *x, float *out, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = expf(x[i]); }
extern "C" __global__ void in_place(float *g, const float *x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) g[i] *= expf(x[i]); }
// One block a row; a row holds d gates and then d values.
extern "C" __global__ void packed_rows(float *out, const float *in, int d) {
    for (int j = threadIdx.x; j < d; j += blockDim.x) out[blockIdx.x * d + j] = expf(in[2 * blockIdx.x * d + j]) * in[(2 * blockIdx.x + 1) * d + j];
}
// The launcher always gives a block 128 threads.
extern "C" __global__ void fixed_block(const float *x, float *out, int n) { int i = blockIdx.x * 128 + threadIdx.x; if (i < n) out[i] = expf(x[i]); }
// Built for one size.
extern "C" __global__ void fixed_count(const float *x, float *out, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < 300001) out[i] = expf(x[i]); }
