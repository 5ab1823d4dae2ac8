// Reading .npy files.
#include "harness/files/npy.h"
#include "tests/support/npy_file.h"

#include <inttypes.h>

// Reads a file of one value. Gives the error's message, or NULL.
static char *read_one(int version, const char *type, const char *shape, const char *bytes,
                      size_t size, const Format *format, uint64_t *bits) {
    g_autoptr(GError) error = NULL;
    g_autofree char *path = npy_file("one.npy", version, type, "False", shape, bytes, size);
    g_autoptr(NpyReader) reader = npy_open(path, &error);
    return reader && npy_read(reader, format, bits, &error) ? NULL : g_strdup(error->message);
}

TEST(every_version_byte_order_and_type_is_read) {
    static const struct {
        const char *type, *bytes;
        size_t size;
        const Format *format;
        uint64_t bits;
    } cases[] = {
        {"'<f4'", "\1\0\x80\x3f", 4, &format_f32, 0x3f800001},
        {"'>f4'", "\x3f\x80\0\1", 4, &format_f32, 0x3f800001},
        {"'>f8'", "\xbf\xf8\0\0\0\0\0\0", 8, &format_f16, 0xbe00},
        {"'<f4'", "\0\0\xc0\xff", 4, &format_bf16, 0xffff},
        {"'<u2'", "\x81\x3f", 2, &format_bf16, 0x3f81},
        {"'|V2'", "\x81\x3f", 2, &format_bf16, 0x3f81},
        {"\"|u1\"", "\xff", 1, &format_i32, 255},
        {"'<i8'", "\xfe\xff\xff\xff\xff\xff\xff\xff", 8, &format_i32, 0xfffffffe},
        {"'<i4'", "\xfe\xff\xff\xff", 4, &format_u32, 0xfffffffe},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t bits = 0;
        g_autofree char *message = read_one(1 + (int)i % 3, cases[i].type, i & 1 ? "" : "1L, 1",
                                            cases[i].bytes, cases[i].size, cases[i].format, &bits);
        require(!message, "%s", message);
        assert_int_equal(bits, cases[i].bits);
    }
}

TEST(what_cannot_be_read_is_named) {
    static const struct {
        int version;
        const char *type, *shape;
        size_t size;
        const char *cause;
    } cases[] = {
        {1, "'|O'", "1,", 8, "object array"},
        {1, "[('a', '<f4')]", "1,", 4, "structured"},
        {1, "'<c8'", "1,", 8, "'<c8'"},
        {1, "'<f4'", "2,", 7, "truncated: it holds 1 of its 2"},
        {1, "'<f4'", "1,", 8, "goes on after"},
        {1, "'<f4'", "3, 0", 0, "empty"},
        {1, "'<f4'", "4294967296, 4294967296", 0, "2^56"},
        {1, "'<f4'", "-1,", 4, "damaged"},
        {4, "'<f4'", "1,", 4, "version is 4"},
        {1, "'<u4'", "1,", 4, "integers, not f32"},
        {1, "'<f8'", "1,", 8, "index 0 is not exactly"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t bits;
        g_autofree char *message = read_one(cases[i].version, cases[i].type, cases[i].shape,
                                            "12345678", cases[i].size, &format_f32, &bits);
        require(message, "a file with '%s' was read", cases[i].cause);
        assert_contains(message, "one.npy");
        assert_contains(message, cases[i].cause);
    }
}

// The larger arrays take two blocks, split on the first axis and on the second.
TEST(fortran_order_is_read_in_c_order) {
    static const uint64_t shapes[][3] = {{2, 3, 4}, {5, 1, 7}, {170, 160, 155}, {2, 2100, 2000}};
    for (size_t s = 0; s < G_N_ELEMENTS(shapes); s++) {
        uint64_t a = shapes[s][0], b = shapes[s][1], c = shapes[s][2], count = a * b * c;
        g_autofree uint64_t *data = g_new(uint64_t, count);
        for (uint64_t i = 0; i < count; i++)
            data[i] = (i % a * b + i / a % b) * c + i / a / b;
        g_autofree char *shape = g_strdup_printf("%" PRIu64 ", %" PRIu64 ", %" PRIu64, a, b, c);
        g_autofree char *path = npy_file("order.npy", 1, "'<u8'", "True", shape, data, count * 8);
        g_autoptr(NpyReader) reader = npy_open(path, NULL);
        uint64_t bits = 0;
        for (uint64_t i = 0; i < count; i++)
            require(npy_read(reader, &format_u64, &bits, NULL) && bits == i, "(%s)", shape);
        assert_false(npy_read(reader, &format_u64, &bits, NULL));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_byte_order_and_type_is_read),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(fortran_order_is_read_in_c_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
