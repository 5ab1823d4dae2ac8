// Times launches on a GPU between two events, with a cold cache and without the host's time.
#include "harness/device/cuda/gpu.h"

enum {
    EVICT_BLOCK = 256,
    EVICT_BLOCK_BYTES = EVICT_BLOCK * 16,
    EVICT_CACHES = 3, // replacement is not strictly by age, so one cache's worth is too little
};

// `evict` only reads, so it leaves the cache full of clean lines: dirty ones would be written back
// on the timed kernel's time. The buffer is never 0, so its store never happens.
//
// `hold` keeps the stream waiting until the host has queued everything. It gives up after 10 ms,
// since under a profiler or a debugger the host is itself waiting for this kernel.
static const char helper_ptx[] = ".version 6.0\n"
                                 ".target sm_50\n"
                                 ".address_size 64\n"
                                 ".visible .entry evict(.param .u64 buffer) {\n"
                                 "    .reg .b32 block, size, index, a, b, c, d;\n"
                                 "    .reg .b64 address;\n"
                                 "    .reg .pred empty;\n"
                                 "    ld.param.u64 address, [buffer];\n"
                                 "    mov.u32 block, %ctaid.x;\n"
                                 "    mov.u32 size, %ntid.x;\n"
                                 "    mov.u32 index, %tid.x;\n"
                                 "    mad.lo.u32 index, block, size, index;\n"
                                 "    mad.wide.u32 address, index, 16, address;\n"
                                 "    ld.global.cg.v4.u32 {a, b, c, d}, [address];\n"
                                 "    or.b32 a, a, b;\n"
                                 "    or.b32 c, c, d;\n"
                                 "    or.b32 a, a, c;\n"
                                 "    setp.eq.u32 empty, a, 0;\n"
                                 "    @empty st.global.u32 [address], index;\n"
                                 "    ret;\n"
                                 "}\n"
                                 ".visible .entry hold(.param .u64 flag) {\n"
                                 "    .reg .b32 held;\n"
                                 "    .reg .b64 address, now, deadline;\n"
                                 "    .reg .pred again;\n"
                                 "    ld.param.u64 address, [flag];\n"
                                 "    mov.u64 deadline, %globaltimer;\n"
                                 "    add.u64 deadline, deadline, 10000000;\n"
                                 "poll:\n"
                                 "    ld.volatile.global.u32 held, [address];\n"
                                 "    mov.u64 now, %globaltimer;\n"
                                 "    setp.ne.u32 again, held, 0;\n"
                                 "    setp.lt.and.u64 again, now, deadline, again;\n"
                                 "    @again bra poll;\n"
                                 "    ret;\n"
                                 "}\n";

struct Stopwatch {
    Module *module;
    Kernel *evict, *hold;
    DeviceAddress buffer;
    uint32_t evict_groups;
    atomic_uint *held; // host memory that the GPU sees at `held_address`
    DriverAddress held_address;
    DriverEvent start, stop;
};

// A failure here is the context's, and the next call that can report it does.
void stopwatch_free(Gpu *gpu, Stopwatch *stopwatch, bool idle) {
    if (stopwatch && idle) {
        if (stopwatch->start)
            GPU_CALL(gpu, NULL, cuEventDestroy_v2, stopwatch->start);
        if (stopwatch->stop)
            GPU_CALL(gpu, NULL, cuEventDestroy_v2, stopwatch->stop);
        if (stopwatch->held)
            GPU_CALL(gpu, NULL, cuMemFreeHost, stopwatch->held);
        device_release(&gpu->device, stopwatch->buffer);
        device_unload(&gpu->device, stopwatch->module);
    }
    g_free(stopwatch);
}

static bool stopwatch_prepare(Gpu *gpu, Stopwatch *watch, GError **error) {
    Device *device = &gpu->device;
    watch->evict_groups = EVICT_CACHES * device->info.cache_bytes / EVICT_BLOCK_BYTES + 1;
    size_t bytes = (size_t)watch->evict_groups * EVICT_BLOCK_BYTES;
    watch->module = device_load(device, helper_ptx, error);
    if (!watch->module)
        return false;
    watch->evict = device_kernel(device, watch->module, "evict", error);
    watch->hold = watch->evict ? device_kernel(device, watch->module, "hold", error) : NULL;
    return watch->hold && device_allocate(device, bytes, &watch->buffer, error) &&
           device_fill(device, watch->buffer, 0x5a, bytes, error) &&
           GPU_CALL(gpu, error, cuMemHostAlloc, (void **)&watch->held, sizeof *watch->held,
                    DRIVER_MAP_TO_DEVICE) &&
           GPU_CALL(gpu, error, cuMemHostGetDevicePointer_v2, &watch->held_address, watch->held,
                    0) &&
           GPU_CALL(gpu, error, cuEventCreate, &watch->start, 0) &&
           GPU_CALL(gpu, error, cuEventCreate, &watch->stop, 0);
}

static bool queue_timed(Gpu *gpu, const Launch *launches, size_t count, GError **error) {
    Stopwatch *watch = gpu->stopwatch;
    Launch evict = {watch->evict, watch->evict_groups, EVICT_BLOCK, (void *[]){&watch->buffer}, 0};
    Launch hold = {watch->hold, 1, 1, (void *[]){&watch->held_address}, 0};
    if (!gpu_queue(gpu, &evict, error) || !gpu_queue(gpu, &hold, error) ||
        !GPU_CALL(gpu, error, cuEventRecord, watch->start, gpu->stream))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!gpu_queue(gpu, &launches[i], error))
            return false;
    return GPU_CALL(gpu, error, cuEventRecord, watch->stop, gpu->stream);
}

bool gpu_time(Device *device, const Launch *launches, size_t count, double *microseconds,
              GError **error) {
    Gpu *gpu = (Gpu *)device;
    g_autoptr(GpuVisit) visit = gpu_enter(gpu, error);
    if (!visit || !gpu_wait(gpu, error))
        return false;
    if (!gpu->stopwatch) {
        Stopwatch *fresh = g_new0(Stopwatch, 1);
        if (!stopwatch_prepare(gpu, fresh, error)) {
            stopwatch_free(gpu, fresh, true);
            return false;
        }
        gpu->stopwatch = fresh;
    }
    Stopwatch *watch = gpu->stopwatch;
    atomic_store(watch->held, 1);
    bool queued = queue_timed(gpu, launches, count, error);
    atomic_store(watch->held, 0);
    float milliseconds = 0;
    if (!queued || !gpu_wait(gpu, error) ||
        !GPU_CALL(gpu, error, cuEventElapsedTime, &milliseconds, watch->start, watch->stop))
        return false;
    *microseconds = 1000.0 * milliseconds;
    return true;
}
