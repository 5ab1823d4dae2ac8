// Kernels from scripts/random_kernels/generate.py give the digests that a GPU gave.
//
// `random_kernels DEVICE FILE...` runs no test, and prints the digests of those files' kernels.
#include "harness/device/device.h"
#include "harness/ptx/ptx.h"
#include "reference/number/format.h"
#include "tests/support/test.h"

#include <stdio.h>

// Each kind of input has a digest of its own, which says where two devices part.
typedef enum InputKind { NEAR_ONE, ANY_BITS, SPECIAL, INPUT_KINDS } InputKind;

enum { BLOCK = 128, ARGUMENTS = 3, PER_KIND = 4096, COUNT = INPUT_KINDS * PER_KIND };

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    return bits ^ bits >> 32;
}

// The 16 special values of the three arguments meet in every combination.
static uint64_t input_bits(const Format *format, size_t argument, size_t index) {
    uint64_t random = mix(index * ARGUMENTS + argument + 1);
    uint64_t infinity = format_infinity(format), normal = format_min_normal(format);
    uint64_t one = format_from_double(format, 1);
    uint64_t special[] = {
        0, 1, normal + 1, one, one + 1, infinity - 1, infinity, infinity + normal / 2};
    size_t choice = index >> 4 * argument & 15;
    switch (index / PER_KIND) {
    case NEAR_ONE:
        return (one - 4 * normal + random % (8 * normal)) | (mix(random) & format_sign_bit(format));
    case ANY_BITS:
        return random & format_mask(format);
    default:
        return special[choice / 2] | (choice % 2 ? format_sign_bit(format) : 0);
    }
}

// Appends ",digest" for each kind of input. The kernel's name gives its dtype and its width.
static bool digest_kernel(Device *device, Module *module, const char *name, GString *line,
                          GError **error) {
    g_auto(GStrv) parts = g_strsplit(name, "_", -1);
    const Format *format = format_find(parts[0]);
    size_t bytes = COUNT * format_bytes(format);
    g_autofree uint8_t *values = g_malloc(ARGUMENTS * bytes);
    for (size_t i = 0; i < (size_t)ARGUMENTS * COUNT; i++)
        format_store(format, values, i, input_bits(format, i / COUNT, i % COUNT));
    DeviceAddress x = 0;
    if (!device_allocate(device, (ARGUMENTS + 1) * bytes, &x, error))
        return false;
    DeviceAddress y = x + bytes, z = y + bytes, out = z + bytes;
    // Triton adds two pointers of its own, which these kernels do not use.
    Launch launch = {.kernel = device_kernel(device, module, name, error),
                     .groups = COUNT / BLOCK / (uint32_t)g_ascii_digit_value(parts[1][0]),
                     .block = BLOCK,
                     .arguments =
                         (void *[]){&x, &y, &z, &out, &(float){1.7f}, &(int){COUNT}, &x, &x}};
    bool done = launch.kernel && device_upload(device, x, values, ARGUMENTS * bytes, error) &&
                device_fill(device, out, 0x55, bytes, error) &&
                device_launch(device, &launch, error) &&
                device_download(device, values, out, bytes, error);
    device_release(device, x);
    for (size_t kind = 0; kind < INPUT_KINDS && done; kind++) {
        uint64_t digest = 0;
        for (size_t i = kind * PER_KIND; i < (kind + 1) * PER_KIND; i++) {
            uint64_t bits = format_load(format, values, i);
            digest = mix(digest + 1 + (format_is_nan(format, bits) ? format_nan(format) : bits));
        }
        g_string_append_printf(line, ",%08x", (uint32_t)digest);
    }
    if (done) {
        const char *note = device_kernel_note(device, launch.kernel);
        g_string_append_printf(line, ",%s\n", note ? note : "");
    }
    return done;
}

// A line for each kernel: its name, its digests, and the device's note or error.
static char *digest_file(Device *device, const char *path, GError **error) {
    g_autofree char *text = NULL;
    g_autoptr(PtxModule) ptx =
        g_file_get_contents(path, &text, NULL, error) ? ptx_parse(text, error) : NULL;
    Module *module = ptx ? device_load(device, text, error) : NULL;
    if (!module)
        return NULL;
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < ptx->functions->len; i++) {
        const PtxFunction *function = ptx->functions->pdata[i];
        if (!function->is_entry)
            continue;
        g_autoptr(GError) failure = NULL;
        g_string_append(lines, function->name);
        if (!digest_kernel(device, module, function->name, lines, &failure))
            g_string_append_printf(lines, ",,,,%s\n", failure->message);
    }
    device_unload(device, module);
    return g_string_free(lines, false);
}

static int print_digests(const char *choice, char **paths) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Device) device = device_open(choice, &(DeviceOptions){.timeout_seconds = 10}, &error);
    for (; *paths && !error; paths++) {
        g_autofree char *lines = digest_file(device, *paths, &error);
        if (lines)
            fputs(lines, stdout);
        g_prefix_error(&error, "%s: ", *paths);
    }
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}

// Beside each PTX file are the lines that an H200 gave for it.
TEST(recorded_kernels_give_a_gpus_digests) {
    static const char *const FILES[] = {"nvcc-0", "fast-20", "triton-40"};
    g_autoptr(GError) error = NULL;
    g_autoptr(Device) device = device_open("cpu", &(DeviceOptions){0}, &error);
    assert_succeeds(device, error);
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autofree char *ptx = g_strdup_printf("tests/data/random-kernels/%s.ptx", FILES[i]);
        g_autofree char *table = g_strdup_printf("tests/data/random-kernels/%s.csv", FILES[i]);
        g_autofree char *recorded = NULL, *lines = digest_file(device, ptx, &error);
        assert_succeeds(lines && g_file_get_contents(table, &recorded, NULL, &error), error);
        g_auto(GStrv) got = g_strsplit(lines, "\n", -1), want = g_strsplit(recorded, "\n", -1);
        assert_int_equal(g_strv_length(got), g_strv_length(want));
        for (size_t k = 0; got[k]; k++)
            require(g_str_has_prefix(got[k], want[k]), "%s, and on the GPU %s", got[k], want[k]);
    }
}

int main(int count, char **arguments) {
    if (count > 1)
        return print_digests(arguments[1], arguments + 2);
    const struct CMUnitTest tests[] = {cmocka_unit_test(recorded_kernels_give_a_gpus_digests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
