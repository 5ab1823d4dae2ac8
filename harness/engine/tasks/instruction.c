#include "harness/engine/tasks/instruction.h"

#include <inttypes.h>
#include <string.h>

enum { BLOCK = 128, INPUTS_PER_LAUNCH = 1 << 26 };

static const InstructionType types[] = {
    {"f16", 16, 0x7c00},
    {"bf16", 16, 0x7f80},
    {"f32", 32, 0x7f800000},
    {"f64", 64, 0x7ff0000000000000},
    {"s16", 16, 0},
    {"u16", 16, 0},
    {"s32", 32, 0},
    {"u32", 32, 0},
    {"s64", 64, 0},
    {"u64", 64, 0},
    // The bits of these count in full, those of a NaN too.
    {"tf32", 32, 0},
    {"f16x2", 32, 0},
    {"e4m3x2", 16, 0},
    {"e5m2x2", 16, 0},
};

static const InstructionType *find_type(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(types[i].name, name))
            return &types[i];
    return NULL;
}

static int arity_of(const char *opcode) {
    static const char *const binary[] = {"add", "sub", "mul",      "div", "rem",
                                         "min", "max", "copysign", NULL};
    return g_str_equal(opcode, "fma") ? 3 : g_strv_contains(binary, opcode) ? 2 : 1;
}

bool instruction_shape(const char *text, InstructionShape *shape, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, ".", 0);
    size_t count = g_strv_length(parts);
    *shape = (InstructionShape){.text = text};
    if (count >= 2 && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".")]) {
        shape->operand = find_type(parts[count - 1]);
        shape->result = g_str_equal(parts[0], "cvt") ? find_type(parts[count - 2]) : shape->operand;
        bool packs =
            g_str_has_suffix(parts[count - 2], "x2") && g_str_equal(parts[count - 1], "f32");
        shape->arity = packs ? 2 : arity_of(parts[0]);
    }
    return (shape->operand && shape->result) ||
           error_set(error, ERROR_INPUT, "'%.60s' is not an instruction such as rcp.approx.f32",
                     text);
}

const char *instruction_preamble(int arch) {
    return arch >= 90   ? ".version 8.1\n.target sm_90\n.address_size 64\n"
           : arch >= 80 ? ".version 7.0\n.target sm_80\n.address_size 64\n"
           : arch >= 75 ? ".version 7.0\n.target sm_75\n.address_size 64\n"
                        : ".version 6.0\n.target sm_60\n.address_size 64\n";
}

static void write_mix(GString *ptx, const char *value) {
    g_autoptr(GString) mix =
        g_string_new("shr.u64 t, X, 30; xor.b64 X, X, t; mul.lo.u64 X, X, 0xbf58476d1ce4e5b9;\n"
                     "shr.u64 t, X, 27; xor.b64 X, X, t; mul.lo.u64 X, X, 0x94d049bb133111eb;\n"
                     "shr.u64 t, X, 31; xor.b64 X, X, t;\n");
    g_string_replace(mix, "X", value, 0);
    g_string_append(ptx, mix->str);
}

// Half of the drawn operands end in a run of zeros or ones, which makes ties, exact results, zeros,
// infinities and the ends of binades common.
static void write_operand(GString *ptx, int index, int width) {
    g_string_append_printf(ptx,
                           "mov.b64 bits, n;\n"
                           "@!drawn bra HAVE_%d;\n"
                           "mad.lo.u64 bits, n, 4, %d;\n",
                           index, index);
    write_mix(ptx, "bits");
    g_string_append(ptx, "mov.b64 run, bits;\n");
    write_mix(ptx, "run");
    g_string_append_printf(ptx,
                           "cvt.u32.u64 choice, run; and.b32 length, choice, %d;\n"
                           "setp.lt.u32 p, length, %d; selp.b32 length, length, 0, p;\n"
                           "mov.u64 run, 1; shl.b64 run, run, length; sub.u64 run, run, 1;\n"
                           "or.b64 bits, bits, run;\n"
                           "and.b32 choice, choice, 256; setp.eq.u32 p, choice, 0;\n"
                           "@p xor.b64 bits, bits, run;\n"
                           "HAVE_%d:\n"
                           "cvt.u%d.u64 operand%d, bits; cvt.u64.u%d bits, operand%d;\n"
                           "xor.b64 hash, hash, bits;\n",
                           2 * width - 1, width, index, width, index, width, index);
    write_mix(ptx, "hash");
}

static void write_result(GString *ptx, const InstructionShape *shape) {
    g_string_append_printf(ptx, "%s result", shape->text);
    for (int i = 0; i < shape->arity; i++)
        g_string_append_printf(ptx, ", operand%d", i);
    g_string_append_printf(ptx, ";\ncvt.u64.u%d bits, result;\n", shape->result->width);
    uint64_t nan = UINT64_MAX >> (65 - shape->result->width);
    if (shape->result->infinity)
        g_string_append_printf(ptx,
                               "and.b64 t, bits, %" PRIu64 "; setp.gt.u64 p, t, %" PRIu64 ";\n"
                               "selp.b64 bits, %" PRIu64 ", bits, p;\n",
                               nan, shape->result->infinity, nan);
    g_string_append(ptx, "xor.b64 hash, hash, bits;\n");
    write_mix(ptx, "hash");
}

Module *instruction_load(Device *device, const InstructionShape *shape, GError **error) {
    g_autoptr(GString) ptx = g_string_new(instruction_preamble(device->info.arch));
    g_string_append_printf(
        ptx,
        ".visible .entry digest(.param .u64 total, .param .u64 first, .param .u64 beyond) {\n"
        ".reg .b64 n, end, step, bits, run, hash, sum, t; .reg .pred p, drawn;\n"
        ".reg .b32 group, groups, block, thread, choice, length;\n"
        ".reg .b%d operand<3>; .reg .b%d result;\n"
        "mov.u32 group, %%ctaid.x; mov.u32 groups, %%nctaid.x;\n"
        "mov.u32 thread, %%tid.x; mov.u32 block, %%ntid.x;\n"
        "mad.lo.u32 thread, group, block, thread; mul.wide.u32 step, groups, block;\n"
        "ld.param.u64 t, [first]; ld.param.u64 end, [beyond];\n"
        "setp.ge.u64 drawn, t, %" PRIu64 ";\n"
        "cvt.u64.u32 n, thread; add.u64 n, n, t; mov.u64 sum, 0;\n"
        "setp.ge.u64 p, n, end; @p bra DONE;\n"
        "NEXT:\n"
        "mov.u64 hash, 0;\n",
        shape->operand->width, shape->result->width, INSTRUCTION_DRAWN);
    for (int i = 0; i < shape->arity; i++)
        write_operand(ptx, i, shape->operand->width);
    write_result(ptx, shape);
    g_string_append(ptx, "add.u64 sum, sum, hash; add.u64 n, n, step;\n"
                         "setp.lt.u64 p, n, end; @p bra NEXT;\n"
                         "ld.param.u64 t, [total]; red.global.add.u64 [t], sum;\n"
                         "DONE:\n"
                         "ret;\n"
                         "}\n");
    Module *module = device_load(device, ptx->str, error);
    // A device may put off compiling until the kernel is asked for.
    if (!module || device_kernel(device, module, "digest", error))
        return module;
    device_unload(device, module);
    return NULL;
}

bool instruction_digest(Device *device, Module *module, uint64_t first, uint64_t count,
                        const Observer *observer, uint64_t *digest, GError **error) {
    DeviceAddress total = 0;
    uint64_t end = first + count, beyond = 0;
    Launch launch = {.kernel = device_kernel(device, module, "digest", error),
                     .groups = (uint32_t)(device->info.resident_threads / BLOCK + 1),
                     .block = BLOCK,
                     .arguments = (void *[]){&total, &first, &beyond}};
    bool done = launch.kernel && device_allocate(device, sizeof *digest, &total, error) &&
                device_fill(device, total, 0, sizeof *digest, error);
    for (; done && first < end; first = beyond) {
        beyond = MIN(end, first + INPUTS_PER_LAUNCH);
        done = observer_progress(observer, "digest", 1 - (double)(end - first) / (double)count,
                                 error) &&
               device_launch(device, &launch, error);
    }
    done = done && device_download(device, digest, total, sizeof *digest, error);
    device_release(device, total);
    return done;
}
