// The GPU architectures that the compilers know.
#include "harness/jit/jit.h"
#include "harness/jit/source/cuda.h"
#include "support/worker/worker.h"

#include <llvm/Config/llvm-config.h>

// LLVM's C interface cannot be asked for these.
static const struct {
    int arch;
    int since_llvm;
} architectures[] = {
    {50, 19}, {52, 19},  {53, 19},  {60, 19},  {61, 19},  {62, 19},  {70, 19},
    {72, 19}, {75, 19},  {80, 19},  {86, 19},  {87, 19},  {88, 22},  {89, 19},
    {90, 19}, {100, 20}, {103, 21}, {110, 22}, {120, 20}, {121, 21},
};

int jit_target_arch(int arch) {
    int target = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (architectures[i].arch <= arch && architectures[i].since_llvm <= LLVM_VERSION_MAJOR)
            target = architectures[i].arch;
    return target;
}

static GVariant *list_task(GVariant *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    GArray *known = cuda_architectures();
    return g_variant_new_fixed_array(G_VARIANT_TYPE_INT32, known->data, known->len, sizeof(int));
}

enum { LARGEST_ARCH = 999 };

static void mark_cuda_architectures(bool known[LARGEST_ARCH + 1]) {
    g_autoptr(Workers) workers = workers_new(NULL);
    g_autoptr(GVariant) list = workers_run(workers, list_task, g_variant_new("()"), NULL);
    gsize count = 0;
    const int *archs = list ? g_variant_get_fixed_array(list, &count, sizeof(int)) : NULL;
    for (gsize i = 0; i < count; i++)
        known[CLAMP(archs[i], 0, LARGEST_ARCH)] = true;
}

bool jit_parse_arch(const char *text, int *arch, GError **error) {
    const char *digits = g_str_has_prefix(text, "sm_") ? text + 3 : text;
    guint64 number = 0;
    g_ascii_string_to_unsigned(digits, 10, 1, LARGEST_ARCH, &number, NULL);
    bool known[LARGEST_ARCH + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        known[architectures[i].arch] = architectures[i].since_llvm <= LLVM_VERSION_MAJOR;
    if (!known[number])
        mark_cuda_architectures(known);
    if (known[number] && jit_target_arch((int)number)) {
        *arch = (int)number;
        return true;
    }
    g_autoptr(GString) list = g_string_new("");
    for (int other = 0; other <= LARGEST_ARCH; other++)
        if (known[other] && jit_target_arch(other))
            g_string_append_printf(list, " sm_%d", other);
    return error_set(error, ERROR_INPUT, "unknown architecture '%s': the compilers here know%s",
                     text, list->str);
}
