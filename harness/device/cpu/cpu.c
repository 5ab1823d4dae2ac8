#include "harness/device/cpu/cpu.h"

#include "harness/device/cpu/compiler.h"
#include "harness/device/cpu/grid.h"
#include "harness/ptx/ptxas.h"

#include <string.h>
#include <unistd.h>

enum {
    ARCHITECTURE = 90,
    BATCH_BYTES_PER_THREAD = 4 << 20,
    RESIDENT_THREADS_PER_THREAD = 256,
    ASSUMED_CACHE_BYTES = 32 << 20,
};

typedef struct CpuDevice {
    Device base;
    Memory *memory;
    Compiler *compiler;
    GridRunner *runner;
    bool counts_instructions;
} CpuDevice;

typedef struct CpuModule {
    PtxModule *ptx;
    guint text_hash;
    Globals globals;
    GArray *allocations;  // of DeviceAddress
    pthread_mutex_t lock; // guards `kernels`
    GHashTable *kernels;  // from a PtxFunction to its CompiledKernel
} CpuModule;

static CpuDevice *cpu_of(Device *device) {
    return (CpuDevice *)device;
}

static void close_device(Device *device) {
    CpuDevice *cpu = cpu_of(device);
    grid_runner_free(cpu->runner);
    compiler_free(cpu->compiler);
    memory_free(cpu->memory);
    g_free(cpu);
}

static void unload(Device *device, Module *handle) {
    CpuModule *module = (CpuModule *)handle;
    GHashTableIter kernels;
    g_hash_table_iter_init(&kernels, module->kernels);
    for (void *kernel; g_hash_table_iter_next(&kernels, NULL, &kernel);)
        compiler_release(cpu_of(device)->compiler, kernel);
    for (size_t i = 0; i < module->allocations->len; i++)
        memory_release(cpu_of(device)->memory, g_array_index(module->allocations, uint64_t, i));
    g_hash_table_unref(module->kernels);
    g_hash_table_unref(module->globals.addresses);
    g_array_unref(module->allocations);
    pthread_mutex_destroy(&module->lock);
    ptx_free(module->ptx);
    g_free(module);
}

// Gives variables of one space a region together, with their initial values.
static bool place(Memory *memory, CpuModule *module, const PtxVariable *const *variables,
                  size_t count, uint64_t *region, GError **error) {
    g_autofree size_t *offsets = g_new(size_t, count);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        offsets[i] = ptx_append_variable(&bytes, variables[i]);
    // Addresses are part of the compiled code, which is found in the cache only if they repeat.
    if (!memory_allocate_seeded(memory, bytes, module->text_hash, region, error))
        return false;
    g_array_append_val(module->allocations, *region);
    uint8_t *start = memset(memory_find(memory, *region, bytes, NULL), 0, bytes);
    for (size_t i = 0; i < count; i++) {
        if (variables[i]->initial_bytes)
            memcpy(start + offsets[i], variables[i]->initial, variables[i]->initial_bytes);
        g_hash_table_insert(module->globals.addresses, (void *)variables[i],
                            (void *)(*region + offsets[i]));
    }
    return true;
}

// A variable that gets no address here is refused where it is used.
static bool place_variables(Memory *memory, CpuModule *module, GError **error) {
    g_autoptr(GPtrArray) variables = g_ptr_array_copy(module->ptx->variables, NULL, NULL);
    for (size_t i = 0; i < module->ptx->functions->len; i++) {
        const PtxFunction *function = module->ptx->functions->pdata[i];
        g_ptr_array_extend(variables, function->variables, NULL, NULL);
    }
    g_autoptr(GPtrArray) constants = g_ptr_array_new();
    for (size_t i = 0; i < variables->len; i++) {
        const PtxVariable *variable = variables->pdata[i];
        uint64_t region;
        if (variable->is_extern || variable->holds_addresses)
            continue;
        if (variable->space == PTX_CONST)
            g_ptr_array_add(constants, (void *)variable);
        if (variable->space == PTX_GLOBAL && !place(memory, module, &variable, 1, &region, error))
            return false;
    }
    return constants->len == 0 || place(memory, module, (const PtxVariable **)constants->pdata,
                                        constants->len, &module->globals.constants, error);
}

static Module *load(Device *device, const char *text, GError **error) {
    PtxModule *ptx = ptx_parse(text, error);
    if (!ptx || !ptxas_check(ptx, error)) {
        ptx_free(ptx);
        return NULL;
    }
    ptxas_rewrite(ptx);
    CpuModule *module = g_new(CpuModule, 1);
    *module = (CpuModule){.ptx = ptx,
                          .text_hash = g_str_hash(text),
                          .globals.addresses = g_hash_table_new(NULL, NULL),
                          .globals.counts_blocks = cpu_of(device)->counts_instructions,
                          .allocations = g_array_new(false, false, sizeof(DeviceAddress)),
                          .kernels = g_hash_table_new(NULL, NULL)};
    pthread_mutex_init(&module->lock, NULL);
    if (place_variables(cpu_of(device)->memory, module, error))
        return (Module *)module;
    unload(device, (Module *)module);
    return NULL;
}

static Kernel *find_kernel(Device *device, Module *handle, const char *name, GError **error) {
    CpuModule *module = (CpuModule *)handle;
    const PtxFunction *entry = ptx_find_entry(module->ptx, name);
    if (!entry) {
        g_autofree char *names = ptx_entry_names(module->ptx);
        error_format(error, ERROR_INPUT, "the PTX has no kernel '%s'; it has: %s", name,
                     *names ? names : "none");
        return NULL;
    }
    pthread_mutex_lock(&module->lock);
    CompiledKernel *kernel = g_hash_table_lookup(module->kernels, entry);
    if (!kernel)
        kernel = compiler_compile(cpu_of(device)->compiler, entry, &module->globals, error);
    if (kernel)
        g_hash_table_insert(module->kernels, (void *)entry, kernel);
    pthread_mutex_unlock(&module->lock);
    return (Kernel *)kernel;
}

static const char *kernel_note(const Kernel *kernel) {
    return ptxas_doubt(((const CompiledKernel *)kernel)->layout.entry);
}

static size_t free_bytes(Device *device) {
    return memory_free_bytes(cpu_of(device)->memory);
}

static bool allocate(Device *device, size_t bytes, DeviceAddress *address, GError **error) {
    return memory_allocate(cpu_of(device)->memory, bytes, address, error);
}

static void release(Device *device, DeviceAddress address) {
    memory_release(cpu_of(device)->memory, address);
}

static bool upload(Device *device, DeviceAddress to, const void *from, size_t bytes,
                   GError **error) {
    uint8_t *start = memory_find(cpu_of(device)->memory, to, bytes, error);
    return start && memcpy(start, from, bytes);
}

static bool download(Device *device, void *to, DeviceAddress from, size_t bytes, GError **error) {
    const uint8_t *start = memory_find(cpu_of(device)->memory, from, bytes, error);
    return start && memcpy(to, start, bytes);
}

static bool copy(Device *device, DeviceAddress to, DeviceAddress from, size_t bytes,
                 GError **error) {
    const uint8_t *start = memory_find(cpu_of(device)->memory, from, bytes, error);
    return start && upload(device, to, start, bytes, error);
}

static bool fill(Device *device, DeviceAddress to, uint8_t byte, size_t bytes, GError **error) {
    uint8_t *start = memory_find(cpu_of(device)->memory, to, bytes, error);
    return start && memset(start, byte, bytes);
}

static bool launch_kernel(Device *device, const Launch *launch, GError **error) {
    const CompiledKernel *kernel = (const CompiledKernel *)launch->kernel;
    return grid_run(cpu_of(device)->runner, &kernel->layout, kernel->code, launch, error);
}

static bool time_launches(Device *device, const Launch *launches, size_t count,
                          double *microseconds, GError **error) {
    uint64_t start = warp_nanoseconds();
    for (size_t i = 0; i < count; i++)
        if (!launch_kernel(device, &launches[i], error))
            return false;
    *microseconds = (double)(warp_nanoseconds() - start) / 1000;
    return true;
}

static const DeviceMethods METHODS = {
    .close = close_device,
    .load = load,
    .unload = unload,
    .kernel = find_kernel,
    .note = kernel_note,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .copy = copy,
    .fill = fill,
    .launch = launch_kernel,
    .time = time_launches,
};

static DeviceInfo describe(const Compiler *compiler, int jobs) {
    long cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    DeviceInfo info = {.name = "cpu",
                       .arch = ARCHITECTURE,
                       .max_block = GRID_MAX_BLOCK,
                       .processors = jobs,
                       .resident_threads = (size_t)jobs * RESIDENT_THREADS_PER_THREAD,
                       .cache_bytes = cache_bytes > 0 ? (size_t)cache_bytes : ASSUMED_CACHE_BYTES,
                       .batch_bytes = (size_t)jobs * BATCH_BYTES_PER_THREAD};
    g_snprintf(info.description, sizeof info.description, "the CPU (%s, %d thread%s)",
               compiler_processor(compiler), jobs, jobs == 1 ? "" : "s");
    return info;
}

Device *cpu_open(const DeviceOptions *options, GError **error) {
    DeviceOptions own = *options;
    own.jobs = own.counts_instructions ? 1 : MAX(own.jobs, 1);
    CpuDevice *cpu = g_new0(CpuDevice, 1);
    cpu->counts_instructions = own.counts_instructions;
    cpu->memory = memory_new();
    cpu->compiler = compiler_new(&own.observer, error);
    cpu->runner = cpu->compiler ? grid_runner_new(cpu->memory, &own, error) : NULL;
    if (!cpu->runner) {
        close_device(&cpu->base);
        return NULL;
    }
    cpu->base = (Device){.methods = &METHODS, .info = describe(cpu->compiler, own.jobs)};
    return &cpu->base;
}

void cpu_reverse_warps(Device *device, bool reversed) {
    grid_runner_reverse(cpu_of(device)->runner, reversed);
}

// A guarded instruction is issued wherever its guard is tested, whether or not that holds.
GArray *cpu_take_counts(Kernel *kernel) {
    const GPtrArray *counters = ((CompiledKernel *)kernel)->layout.counters;
    GArray *counts = g_array_new(false, false, sizeof(IssueCount));
    for (guint i = 0; i < counters->len; i++) {
        BlockCounter *counter = counters->pdata[i];
        for (size_t k = counter->first; k <= counter->end; k++) {
            IssueCount count = {counter->function,
                                k < counter->end ? counter->function->instructions->pdata[k]
                                                 : counter->branch,
                                counter->runs};
            if (k < counter->end ? !count.instruction->guard : count.instruction != NULL)
                g_array_append_val(counts, count);
        }
        counter->runs = 0;
    }
    return counts;
}
