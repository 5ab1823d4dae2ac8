#define KERNEL(name) extern "C" __global__ void name(const float *x, float *out, int n)
#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x

// Leaves the output unwritten for 500 < x < 501.
KERNEL(unwritten) { INDEX; if (i < n && !(x[i] > 500.f && x[i] < 501.f)) out[i] = tanhf(x[i]); }
// Wrong past 2^22 elements.
KERNEL(large) { INDEX; if (i < n) out[i] = i < (1 << 22) ? asinf(x[i]) : 0.f; }
// Not elementwise.
extern "C" __global__ void broadcast(const float *x, const float *y, float *out, int n) { INDEX; if (i < n) out[i] = x[i] + y[i % 768]; }
// Changes its input, for one value only.
extern "C" __global__ void scribbles(float *x, float *out, int n) { INDEX; if (i < n) { out[i] = x[i]; if (x[i] == 0.75f) x[i] = 0; } }
// Crashes, for one value only.
KERNEL(crashes) { INDEX; if (i < n) out[x[i] == 0.75f ? 1 << 30 : i] = x[i]; }
// Lacks a barrier between the first thread's store and the other warps' loads.
#define SCALED(wait) { __shared__ volatile float scale; INDEX; if (threadIdx.x == 0) scale = 2; wait; if (i < n) out[i] = x[i] * scale; }
KERNEL(races) SCALED()
KERNEL(races_after_syncwarp) SCALED(__syncwarp())
KERNEL(waits) SCALED(__syncthreads())
