// f32 to each narrow format at every tie and boundary, against ml_dtypes, gfloat and CUDA's
// headers: as the screen rounds, as MPFR's numbers are rounded, and as our own kernels convert.
#include "harness/files/table.h"
#include "harness/measure/subject/runner.h"
#include "reference/formula/names.h"
#include "reference/number/real.h"
#include "tests/support/lab.h"

#include <math.h>

// The inputs of scripts/conversion_digests.py.
static GArray *inputs_of(const Row *row) {
    GArray *samples = g_array_new(false, false, sizeof(Sample));
    uint64_t step = row_is(row, "dtype", "tf32") ? 1 << 12 : 1 << 15;
    bool with_nans = row_is(row, "with_nans", "yes");
    for (uint64_t middle = 0; middle <= UINT32_MAX; middle += step)
        for (uint64_t bits = middle - 1; bits != middle + 2; bits++) {
            Sample sample = {.arguments = {bits & UINT32_MAX}};
            if (with_nans || !format_is_nan(&format_f32, sample.arguments[0]))
                g_array_append_val(samples, sample);
        }
    return samples;
}

static void assert_digest(const Row *row, const Format *format, const GArray *samples,
                          const char *who) {
    uint64_t digest = 0;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        digest += digest_result(digest_arguments(sample, 1), format, sample->got);
    }
    require(digest == g_ascii_strtoull(row_get(row, "digest"), NULL, 16), "%s differs from %s", who,
            row_origin(row));
}

static void check_host(const Row *row, const Format *format, GArray *samples) {
    MPFR_DECL_INIT(number, 64);
    for (guint i = 0; i < samples->len; i++) {
        Sample *sample = &g_array_index(samples, Sample, i);
        double x = format_to_double(&format_f32, sample->arguments[0]);
        sample->got = format_from_double(format, x);
        mpfr_set_d(number, x, MPFR_RNDN);
        require(isnan(x) || real_round(format, number, 0) == sample->got, "%a in %s", x,
                row_origin(row));
    }
    assert_digest(row, format, samples, "the host");
}

static void conversions_agree_with_other_software(void **state) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = table_read("tests/data/conversion-digests.csv",
                                        "dtype,rounding,overflow,with_nans,digest", &error);
    assert_succeeds(table, error);
    assert_true(table_count(table) > 50);
    for (size_t i = 0; i < table_count(table); i++) {
        const Row *row = table_row(table, i);
        g_autofree char *name =
            g_strconcat(row_get(row, "dtype"), "_", row_get(row, "rounding"), NULL);
        g_autofree char *formula = g_strconcat(name, "(x)", NULL);
        Cast cast = names_cast(name);
        Overflow overflow = row_is(row, "overflow", "ieee") ? OVERFLOW_IEEE : OVERFLOW_SATURATE;
        const Format *format =
            format_with_overflow(format_with_rounding(cast.format, cast.rounding), overflow);
        g_autoptr(GArray) samples = inputs_of(row);
        check_host(row, format, samples);

        Case *c = test_case(*state, formula, NULL, &format_f32);
        c->subject.output = cast.format;
        c->subject.mode.overflow = overflow;
        g_autoptr(Runner) runner = runner_new(*state, c, &error);
        assert_succeeds(runner && runner_evaluate(runner, &g_array_index(samples, Sample, 0),
                                                  samples->len, &error),
                        error);
        assert_digest(row, format, samples, "the kernel");
    }
}

// With the test above, this pins the value of every bit pattern.
static void values_convert_back_and_forth(void **state) {
    for (const Format *const *each = format_all; *each; each++) {
        const Format *format = *each;
        if (format->width > 8)
            continue;
        Sample samples[256] = {0};
        for (uint64_t bits = 0; bits <= format_mask(format); bits++)
            samples[bits].arguments[0] = bits;
        Case *c = test_case(*state, "x", NULL, format);
        c->subject.output = &format_f32;
        g_autoptr(GError) error = NULL;
        g_autoptr(Runner) runner = runner_new(*state, c, &error);
        assert_succeeds(runner && runner_evaluate(runner, samples, format_mask(format) + 1, &error),
                        error);
        double below = -INFINITY;
        for (uint64_t rank = 0; rank <= format_mask(format); rank++) {
            uint64_t bits = format_from_rank(format, rank);
            double value = format_to_double(format, bits);
            double got = format_to_double(&format_f32, samples[bits].got);
            assert_int_equal(format_rank(format, bits), rank);
            assert_true(format_is_nan(format, bits) == (isnan(value) && isnan(got)));
            if (isnan(value))
                continue;
            require(double_bits(got) == double_bits(value) && value >= below, "%s: %a",
                    format->name, value);
            assert_int_equal(format_from_double(format_for_values(format), value), bits);
            below = value;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_agree_with_other_software),
        cmocka_unit_test(values_convert_back_and_forth),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
