// --args, on the first line, against the kernel in the PTX that follows: it is refused, or all that
// it binds lies within the kernel's parameters.
#include "harness/measure/subject/user_signature.h"
#include "tests/fuzz/fuzz.h"

static void check_bindings(const KernelSignature *signature) {
    size_t bytes = 0, end = 0;
    for (guint i = 0; i < signature->entry->parameters->len; i++)
        ptx_append_variable(&bytes, signature->entry->parameters->pdata[i]);
    for (size_t i = 0; i < signature->binding_count; i++) {
        const Binding *binding = &signature->bindings[i];
        check(binding->offset >= end && binding->bytes > 0 && binding->bytes <= sizeof(uint64_t));
        end = binding->offset + binding->bytes;
    }
    check(end <= bytes && bytes <= SIGNATURE_MAX_BYTES && signature->outputs <= MAX_OUTPUTS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const scalars[] = {"a", "b", NULL};
    g_autofree char *text = text_of(data, size);
    char *ptx = text;
    const char *arguments = strsep(&ptx, "\n");
    g_autoptr(PtxModule) module = ptx ? ptx_parse(ptx, NULL) : NULL;
    Subject subject = {.kind = SUBJECT_PTX,
                       .path = "kernel.ptx",
                       .parameters = *arguments ? arguments : NULL,
                       .arity = 2,
                       .input = &format_f32,
                       .output = &format_f32,
                       .own = {.arguments[1] = &format_f16, .scalars[1] = &format_i64},
                       .scalar_names = scalars};
    KernelSignature signature;
    g_autoptr(GError) error = NULL;
    if (module && signature_bind(module, &subject, &signature, &error))
        check_bindings(&signature);
    else if (module)
        check_refusal(error);
    return 0;
}
