// A kernel is translated here, in an LLVM context of its own so that threads do not wait for each
// other. Its object file comes from the disk cache or from a worker, and ORC links it under a lock.
#include "harness/device/cpu/compiler.h"

#include "harness/device/cpu/machine_code.h"
#include "support/cache.h"
#include "support/worker/worker.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#define KERNEL_SYMBOL "kernel"

enum { COMPILE_SECONDS = 600 };

struct Compiler {
    Routines *routines;
    char *triple, *processor, *features;
    Workers *workers;
    Cache *cache;
    pthread_mutex_t lock; // guards the rest
    GQueue idle_workers;
    LLVMOrcLLJITRef jit;
    // Every kernel has the same symbols, and so an ORC library of its own. Those cannot be deleted.
    GQueue empty_libraries;
    unsigned library_count;
};

static bool check(LLVMErrorRef failure, GError **error) {
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    error_format(error, ERROR_ENVIRONMENT, "the CPU device cannot compile: %.*s",
                 (int)strcspn(message, "\n"), message);
    LLVMDisposeErrorMessage(message);
    return false;
}

// ORC would print it. The look-up that caused it fails too.
static void drop_error(void *context G_GNUC_UNUSED, LLVMErrorRef failure) {
    LLVMConsumeError(failure);
}

static char *take_message(char *message) {
    char *copy = g_strdup(message);
    LLVMDisposeMessage(message);
    return copy;
}

static void initialize_llvm(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
}

// ULPBENCH_CPU names an older processor to compile for, whose features LLVM then knows by itself.
// LLVM would abort on a name that it does not know.
static bool choose_processor(Compiler *compiler, GError **error) {
    static const char *const NAMES[] = {"generic", "x86-64-v2", "x86-64-v3", NULL};
    const char *chosen = g_getenv("ULPBENCH_CPU");
    bool is_chosen = chosen && *chosen;
    if (is_chosen && !g_strv_contains(NAMES, chosen))
        return error_set(error, ERROR_INPUT,
                         "ULPBENCH_CPU must be generic, x86-64-v2 or x86-64-v3");
    compiler->triple = g_strdup(LLVMOrcLLJITGetTripleString(compiler->jit));
    compiler->processor = is_chosen ? g_strdup(chosen) : take_message(LLVMGetHostCPUName());
    compiler->features = is_chosen ? g_strdup("") : take_message(LLVMGetHostCPUFeatures());
    return true;
}

static bool start(Compiler *compiler, GError **error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_llvm);
    compiler->routines = routines_new(error);
    if (!compiler->routines || !check(LLVMOrcCreateLLJIT(&compiler->jit, NULL), error))
        return false;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(compiler->jit),
                                            drop_error, NULL);
    return choose_processor(compiler, error);
}

Compiler *compiler_new(const Observer *observer, GError **error) {
    Compiler *compiler = g_new0(Compiler, 1);
    compiler->workers = workers_new(observer);
    compiler->cache = cache_new(LLVMContextCreate);
    pthread_mutex_init(&compiler->lock, NULL);
    if (!start(compiler, error))
        compiler_free(g_steal_pointer(&compiler));
    return compiler;
}

void compiler_free(Compiler *compiler) {
    if (!compiler)
        return;
    if (compiler->jit)
        check(LLVMOrcDisposeLLJIT(compiler->jit), NULL);
    g_queue_clear(&compiler->empty_libraries);
    g_queue_clear_full(&compiler->idle_workers, (GDestroyNotify)worker_stop);
    workers_free(compiler->workers);
    cache_free(compiler->cache);
    routines_free(compiler->routines);
    g_free(compiler->triple);
    g_free(compiler->processor);
    g_free(compiler->features);
    pthread_mutex_destroy(&compiler->lock);
    g_free(compiler);
}

const char *compiler_processor(const Compiler *compiler) {
    return compiler->processor;
}

static GVariant *pack_request(const Compiler *compiler, LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    GVariant *bytes = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, LLVMGetBufferStart(bitcode),
                                                LLVMGetBufferSize(bitcode), 1);
    LLVMDisposeMemoryBuffer(bitcode);
    return g_variant_ref_sink(g_variant_new(MACHINE_CODE_REQUEST, compiler->triple,
                                            compiler->processor, compiler->features, bytes));
}

// Workers are used again, since a fresh one takes as long to warm up as a small kernel to compile.
static GVariant *ask_worker(Compiler *compiler, GVariant *request, GError **error) {
    pthread_mutex_lock(&compiler->lock);
    g_autoptr(Worker) worker = g_queue_pop_head(&compiler->idle_workers);
    pthread_mutex_unlock(&compiler->lock);
    if (!worker)
        worker = worker_start(compiler->workers, -1, error);
    GVariant *code =
        worker ? worker_call(worker, machine_code_task, request, COMPILE_SECONDS, error) : NULL;
    if (code) {
        pthread_mutex_lock(&compiler->lock);
        g_queue_push_head(&compiler->idle_workers, g_steal_pointer(&worker));
        pthread_mutex_unlock(&compiler->lock);
    }
    return code;
}

// A MACHINE_CODE_RESULT.
static GVariant *get_machine_code(Compiler *compiler, LLVMModuleRef module, GError **error) {
    g_autoptr(GVariant) request = pack_request(compiler, module);
    g_autofree char *key = cache_key(compiler->cache, request);
    GVariant *code = cache_find(compiler->cache, key);
    if (code)
        return code;
    code = ask_worker(compiler, request, error);
    if (code)
        cache_store(compiler->cache, key, code);
    return code;
}

// It finds what the code calls, such as memcpy, in this process.
static LLVMOrcJITDylibRef take_library(Compiler *compiler, GError **error) {
    if (compiler->empty_libraries.length > 0)
        return g_queue_pop_head(&compiler->empty_libraries);
    LLVMOrcDefinitionGeneratorRef process;
    if (!check(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&process, 0, NULL, NULL),
               error))
        return NULL;
    g_autofree char *name = g_strdup_printf("kernel %u", compiler->library_count++);
    LLVMOrcJITDylibRef library = LLVMOrcExecutionSessionCreateBareJITDylib(
        LLVMOrcLLJITGetExecutionSession(compiler->jit), name);
    LLVMOrcJITDylibAddGenerator(library, process);
    return library;
}

// The symbols that are looked up in a kernel's library, and what ORC answers.
typedef struct Lookup {
    LLVMOrcSymbolStringPoolEntryRef code_name;
    LLVMOrcExecutorAddress code, host_table;
    LLVMErrorRef failure;
    sem_t answered;
} Lookup;

static void receive_symbols(LLVMErrorRef failure, LLVMOrcCSymbolMapPairs symbols, size_t count,
                            void *context) {
    Lookup *lookup = context;
    lookup->failure = failure;
    for (size_t i = 0; i < count; i++)
        *(symbols[i].Name == lookup->code_name ? &lookup->code : &lookup->host_table) =
            symbols[i].Sym.Address;
    sem_post(&lookup->answered);
}

static bool link_kernel(LLVMOrcLLJITRef jit, CompiledKernel *kernel, GError **error) {
    LLVMOrcCLookupSetElement names[] = {
        {LLVMOrcLLJITMangleAndIntern(jit, KERNEL_SYMBOL), LLVMOrcSymbolLookupFlagsRequiredSymbol},
        {LLVMOrcLLJITMangleAndIntern(jit, TRANSLATE_HOST_TABLE),
         LLVMOrcSymbolLookupFlagsRequiredSymbol},
    };
    LLVMOrcCJITDylibSearchOrderElement place = {kernel->library,
                                                LLVMOrcJITDylibLookupFlagsMatchAllSymbols};
    Lookup lookup = {.code_name = names[0].Name};
    sem_init(&lookup.answered, 0, 0);
    LLVMOrcExecutionSessionLookup(LLVMOrcLLJITGetExecutionSession(jit), LLVMOrcLookupKindStatic,
                                  &place, 1, names, G_N_ELEMENTS(names), receive_symbols, &lookup);
    TEMP_FAILURE_RETRY(sem_wait(&lookup.answered));
    sem_destroy(&lookup.answered);
    if (!check(lookup.failure, error))
        return false;
    kernel->code = (WarpFunction *)lookup.code;
    *(void ***)lookup.host_table = kernel->layout.host_pointers->pdata;
    return true;
}

static bool load(Compiler *compiler, GVariant *code, CompiledKernel *kernel, GError **error) {
    guint64 stack_bytes;
    g_autoptr(GVariant) object = NULL;
    g_variant_get(code, MACHINE_CODE_RESULT, &stack_bytes, &object);
    kernel->layout.stack_bytes = stack_bytes;
    pthread_mutex_lock(&compiler->lock);
    kernel->library = take_library(compiler, error);
    bool done = kernel->library &&
                check(LLVMOrcLLJITAddObjectFile(
                          compiler->jit, kernel->library,
                          LLVMCreateMemoryBufferWithMemoryRangeCopy(
                              g_variant_get_data(object), g_variant_get_size(object), "kernel")),
                      error) &&
                link_kernel(compiler->jit, kernel, error);
    pthread_mutex_unlock(&compiler->lock);
    return done;
}

static LLVMModuleRef new_module(const Compiler *compiler) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernel", context);
    LLVMSetTarget(module, compiler->triple);
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(compiler->jit));
    return module;
}

CompiledKernel *compiler_compile(Compiler *compiler, const PtxFunction *entry,
                                 const Globals *globals, GError **error) {
    LLVMModuleRef module = new_module(compiler);
    CompiledKernel *kernel = g_new0(CompiledKernel, 1);
    g_autoptr(GVariant) code = NULL;
    if (translate_kernel(module, KERNEL_SYMBOL, entry, globals, compiler->routines, &kernel->layout,
                         error))
        code = get_machine_code(compiler, module, error);
    LLVMContextDispose(LLVMGetModuleContext(module));
    if (!code || !load(compiler, code, kernel, error))
        compiler_release(compiler, g_steal_pointer(&kernel));
    return kernel;
}

void compiler_release(Compiler *compiler, CompiledKernel *kernel) {
    if (kernel->library) {
        pthread_mutex_lock(&compiler->lock);
        if (check(LLVMOrcJITDylibClear(kernel->library), NULL))
            g_queue_push_head(&compiler->empty_libraries, kernel->library);
        pthread_mutex_unlock(&compiler->lock);
    }
    translate_clear_layout(&kernel->layout);
    g_free(kernel);
}
