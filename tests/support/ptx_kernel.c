#include "tests/support/ptx_kernel.h"

#include <inttypes.h>

int ptx_device_open(void **state) {
    const char *choice = g_getenv("PTX_DEVICE");
    *state = device_open(choice ? choice : "cpu", &(DeviceOptions){.jobs = 2}, NULL);
    return *state ? 0 : -1;
}

int ptx_device_close(void **state) {
    device_close(*state);
    return 0;
}

static char *whole_text(const Device *device, const PtxKernel *kernel) {
    const char *newest =
        device->info.is_cuda ? ".version 8.0 .target sm_90" : ".version 8.8 .target sm_100a";
    return g_strdup_printf(
        "%s .address_size 64\n"
        "%s\n"
        ".entry test(.param .u64 memory) {"
        " .reg .pred %%p<4>; .reg .b16 %%h<4>; .reg .b32 %%r<8>, %%i, %%group, %%block;"
        " .reg .b64 %%d<8>, %%memory, %%own;"
        " mov.u32 %%i, %%tid.x; mov.u32 %%group, %%ctaid.x; mov.u32 %%block, %%ntid.x;"
        " mad.lo.u32 %%i, %%group, %%block, %%i;"
        " ld.param.u64 %%memory, [memory]; mad.wide.u32 %%own, %%i, 8, %%memory;\n"
        "%s\n"
        "}\n",
        kernel->header ? kernel->header : newest, kernel->declarations ? kernel->declarations : "",
        kernel->body);
}

bool ptx_kernel_try(Device *device, const PtxKernel *kernel, uint64_t *words, GError **error) {
    for (uint64_t i = 0; i < PTX_WORDS; i++)
        words[i] = (2 * i + 1) << 32 | 2 * i;
    size_t bytes = PTX_WORDS * sizeof *words;
    g_autofree char *text = whole_text(device, kernel);
    Module *module = device_load(device, text, error);
    DeviceAddress memory = 0;
    Launch launch = {.kernel = module ? device_kernel(device, module, "test", error) : NULL,
                     .groups = kernel->groups ? kernel->groups : 1,
                     .block = kernel->block ? kernel->block : PTX_THREADS,
                     .arguments = (void *[]){&memory},
                     .shared_bytes = kernel->shared_bytes};
    bool done = launch.kernel && device_allocate(device, bytes, &memory, error) &&
                device_upload(device, memory, words, bytes, error) &&
                device_launch(device, &launch, error) &&
                device_download(device, words, memory, bytes, error);
    device_release(device, memory);
    device_unload(device, module);
    return done;
}

void ptx_kernel_run(Device *device, const PtxKernel *kernel, uint64_t *words) {
    g_autoptr(GError) error = NULL;
    require(ptx_kernel_try(device, kernel, words, &error), "%s\n%s", kernel->body, error->message);
}

void ptx_kernel_fails(Device *device, const PtxKernel *kernel, int code, const char *part) {
    g_autoptr(GError) error = NULL;
    uint64_t words[PTX_WORDS];
    require(!ptx_kernel_try(device, kernel, words, &error), "it ran: %s", kernel->body);
    assert_contains(error->message, part);
    assert_int_equal(error->code, code);
}

static void write_example(GString *body, const PtxExample *example, size_t word) {
    g_string_append(body, "mov.b64 %d0, 0; mov.b32 %r0, 0; mov.b16 %h0, 0; mov.pred %p0, 0;\n");
    for (int i = 1; i <= 3; i++)
        g_string_append_printf(body,
                               "xor.b64 %%d%d, %%d7, %#" PRIx64
                               "; cvt.u32.u64 %%r%d, %%d%d; cvt.u16.u64 %%h%d, %%d%d;\n",
                               i, example->operands[i - 1], i, i, i, i);
    g_string_append_printf(body,
                           "%s;\n"
                           "cvt.u64.u32 %%d1, %%r0; cvt.u64.u16 %%d2, %%h0;"
                           "selp.b64 %%d3, 1, 0, %%p0; or.b64 %%d0, %%d0, %%d1;"
                           "or.b64 %%d0, %%d0, %%d2; or.b64 %%d0, %%d0, %%d3;"
                           "st.global.b64 [%%memory + %zu], %%d0;\n",
                           example->text, word * sizeof(uint64_t));
}

void ptx_examples_check(Device *device, const PtxExample *examples, size_t count,
                        bool from_constants) {
    g_autoptr(GString) body =
        g_string_new(from_constants ? "mov.b64 %d7, 0;" : "cvt.u64.u32 %d7, %i;");
    for (size_t i = 0; i < count; i++)
        write_example(body, &examples[i], i);
    uint64_t words[PTX_WORDS];
    ptx_kernel_run(device, &(PtxKernel){.body = body->str, .block = 1}, words);
    for (size_t i = 0; i < count; i++)
        require(words[i] == examples[i].want, "%s gives %#" PRIx64 ", not %#" PRIx64,
                examples[i].text, words[i], examples[i].want);
}
