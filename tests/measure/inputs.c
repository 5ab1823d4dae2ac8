// A case's inputs: which they are, and that the device and the host agree on them.
#include "harness/measure/inputs/inputs.h"
#include "harness/measure/inputs/batch.h"
#include "tests/support/lab.h"

#include <math.h>

// All inputs as the device generates them, in two uneven parts, checked against the host's.
static GArray *generate(Lab *lab, const Case *c) {
    g_autoptr(GError) error = NULL;
    uint64_t count = 0;
    assert_succeeds(inputs_count(c, &count, &error), error);
    g_autoptr(Inputs) inputs = inputs_new(c, &error);
    g_autoptr(Batch) batch = batch_new(lab->device, &c->subject, (uint32_t)count, &error);
    assert_succeeds(inputs && batch, error);
    Arrays rest = arrays_from(batch->arrays, &c->subject, 3);
    GArray *samples = g_array_new(false, false, sizeof(Sample));
    g_array_set_size(samples, (guint)count);
    assert_succeeds(inputs_generate(inputs, lab, 0, 3, &batch->arrays, &error) &&
                        inputs_generate(inputs, lab, 3, count - 3, &rest, &error) &&
                        batch_download(batch, (Sample *)samples->data, count, &error),
                    error);
    for (guint i = 0; i < count; i++) {
        Sample host = inputs_at(inputs, i);
        assert_memory_equal(g_array_index(samples, Sample, i).arguments, host.arguments,
                            sizeof host.arguments);
    }
    return samples;
}

static double value_at(const Case *c, const GArray *samples, guint index, int argument) {
    return format_to_double(c->subject.input,
                            g_array_index(samples, Sample, index).arguments[argument]);
}

static bool holds(const GArray *samples, uint64_t x, uint64_t y) {
    for (guint i = 0; i < samples->len; i++) {
        const uint64_t *arguments = g_array_index(samples, Sample, i).arguments;
        if (arguments[0] == x && arguments[1] == y)
            return true;
    }
    return false;
}

static void an_exhaustive_range_has_each_pair_once(void **state) {
    Case *c = test_case(*state, "x + y", NULL, &format_f16);
    test_case_range(c, 0, "-0x1p-24:0x1p-23");
    test_case_range(c, 1, "-1.002:-1");
    g_autoptr(GArray) samples = generate(*state, c);
    const uint64_t xs[] = {0, 1, 2, 0x8000, 0x8001}, ys[] = {0xbc00, 0xbc01, 0xbc02};
    assert_int_equal(samples->len, 15);
    for (size_t i = 0; i < 15; i++)
        assert_true(holds(samples, xs[i / 3], ys[i % 3]));
}

static void a_default_sample_has_every_binade_and_the_edges(void **state) {
    Case *c = test_case(*state, "exp(x)", NULL, &format_f32);
    c->inputs = (InputPlan){.samples = 5000};
    g_autoptr(GArray) samples = generate(*state, c);
    assert_int_equal(samples->len, 5000);
    int counts[512] = {0};
    for (guint i = 0; i < samples->len; i++)
        counts[format_binade(&format_f32, g_array_index(samples, Sample, i).arguments[0])]++;
    for (int i = 0; i < 512; i++)
        assert_true(counts[i] >= 3);
    // -0, -inf, the least subnormal, and both sides of the overflow at 88.72.
    const uint64_t edges[] = {0x80000000, 0xff800000, 1, 0x42b17217, 0x42b17218};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
        assert_true(holds(samples, edges[i], 0));
}

static void edges_are_crossed_and_extras_added(void **state) {
    Case *c = test_case(*state, "pow(x, y)", NULL, &format_f64);
    const Sample extra = {{0x1234, 0x5678}, 0};
    c->inputs = (InputPlan){.samples = 2000, .extra = &extra, .extra_count = 1};
    g_autoptr(GArray) samples = generate(*state, c);
    assert_int_equal(samples->len, 2001);
    assert_true(holds(samples, double_bits(-1), double_bits(2)));
    assert_true(holds(samples, 0x1234, 0x5678));
}

static void every_distribution_keeps_to_its_range(void **state) {
    for (Distribution kind = DISTRIBUTION_MIXED; kind <= DISTRIBUTION_NORMAL; kind++) {
        Case *c = test_case(*state, "x + y", NULL, &format_f32);
        c->inputs = (InputPlan){.samples = 4000, .distribution = kind, .seed = 7};
        test_case_range(c, 0, "-3:0.25");
        test_case_range(c, 1, "1e30:inf");
        g_autoptr(GArray) samples = generate(*state, c);
        for (guint i = 0; i < samples->len; i++) {
            assert_true(value_at(c, samples, i, 0) >= -3 && value_at(c, samples, i, 0) <= 0.25);
            assert_true(value_at(c, samples, i, 1) >= 1e30);
        }
    }
}

static void normal_inputs_have_the_right_moments(void **state) {
    Case *c = test_case(*state, "x", NULL, &format_f64);
    c->inputs = (InputPlan){.samples = 100000, .distribution = DISTRIBUTION_NORMAL};
    g_autoptr(GArray) samples = generate(*state, c);
    const double expected[] = {0, 1, 0, 3};
    for (int power = 1; power <= 4; power++) {
        double sum = 0;
        for (guint i = 0; i < samples->len; i++)
            sum += pow(value_at(c, samples, i, 0), power);
        assert_true(fabs(sum / samples->len - expected[power - 1]) < 0.01 * power * power);
    }
}

static void too_many_inputs_are_refused(void **state) {
    g_autoptr(GError) error = NULL;
    uint64_t count = 0;
    assert_true(inputs_count(test_case(*state, "x * y", NULL, &format_f16), &count, &error));
    assert_int_equal(count, 1ULL << 32);
    assert_false(inputs_count(test_case(*state, "x", NULL, &format_f64), &count, &error));
    assert_contains(error->message, "bench search");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exhaustive_range_has_each_pair_once),
        cmocka_unit_test(a_default_sample_has_every_binade_and_the_edges),
        cmocka_unit_test(edges_are_crossed_and_extras_added),
        cmocka_unit_test(every_distribution_keeps_to_its_range),
        cmocka_unit_test(normal_inputs_have_the_right_moments),
        cmocka_unit_test(too_many_inputs_are_refused),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
