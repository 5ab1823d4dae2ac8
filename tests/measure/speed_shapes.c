// Launch shapes give the scalar kernel's outputs and touch nothing else, and the check that says so
// catches planted faults. The tests run on the CPU device, and again on a GPU if there is one.
#include "harness/device/cuda/cuda.h"
#include "harness/measure/speed/shape_kernels.h"
#include "harness/measure/speed/speed.h"
#include "tests/support/lab.h"

#include <inttypes.h>
#include <math.h>

#define PICK(random, ...)                                                                          \
    ((const uint32_t[]){__VA_ARGS__})[g_rand_int_range(                                            \
        random, 0, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))]

static const TimingBudget one_sample = {
    .overhead_us = 1, .min_samples = 1, .usual_samples = 1, .max_samples = 1};

static Runner *new_runner(const Lab *lab, const Case *c) {
    g_autoptr(GError) error = NULL;
    Runner *runner = runner_new(lab, c, &error);
    assert_succeeds(runner, error);
    return runner;
}

static Mismatches check(Workload *workload) {
    g_autoptr(GError) error = NULL;
    Mismatches mismatches;
    assert_succeeds(workload_check(workload, &mismatches, &error), error);
    return mismatches;
}

// One kernel's worth of choices: all else can vary without compiling again.
static void try_kernel(const Lab *lab, const Case *c, Runner *runner, GRand *random) {
    g_autoptr(GError) error = NULL;
    g_autoptr(ShapeKernels) kernels = shape_kernels_new(lab, &c->subject, NULL);
    LaunchShape shape = {.width = PICK(random, 1, 2, 4, 4, 8, 8, 16),
                         .fetch = PICK(random, FETCH_STRIDED, FETCH_CONTIGUOUS),
                         .tail = PICK(random, TAIL_MASK, TAIL_MASK, TAIL_FALLBACK),
                         .load = PICK(random, LOAD_PLAIN, LOAD_PREDICATED)};
    bool loops = g_rand_boolean(random), strided = PICK(random, 0, 0, 0, 0, 1);
    Layout layout = layout_dense;
    layout.scalars_in_memory = c->subject.scalar_names && g_rand_boolean(random);
    for (int trial = 0; trial < 12; trial++) {
        uint32_t width = shape.width;
        uint64_t size = PICK(random, 1, MAX(width - 1, 1), width, width + 1, 31, 257, 1021, 4099,
                             33 * width, 32 * width, 331 * width);
        // A GPU has too few registers for the largest block of the widest threads.
        shape.block = PICK(random, 1, 3, 32, 48, 100, 256, width <= 2 ? 1024 : 224);
        shape.groups = loops ? PICK(random, 1, 2, 7, 40) : 0;
        layout.in_place = c->subject.input == c->subject.output && PICK(random, 0, 0, 1);
        for (int array = 0; array < LAYOUT_ARRAYS; array++) {
            layout.strides[array] = strided ? PICK(random, 1, 2, 17) : 1;
            layout.offsets[array] = trial % 4 ? PICK(random, 0, 0, 8, 24) : PICK(random, 0, 1, 6);
        }
        if (layout.in_place) {
            layout.strides[LAYOUT_OUTPUT] = layout.strides[c->subject.arity - 1];
            layout.offsets[LAYOUT_OUTPUT] = layout.offsets[c->subject.arity - 1];
        }
        Geometry geometry = launch_shape_resolve(&shape, &c->subject, &layout, size);
        shape_kernels_want(kernels, &geometry.kernel);
        g_autoptr(Workload) workload = workload_new(lab, c, runner, &layout, size, &error);
        assert_succeeds(
            workload && shape_kernels_compile(kernels, &error) &&
                workload_poison(workload, &error) &&
                shape_kernels_run(kernels, &geometry, workload_operands(workload), NULL, &error),
            error);
        Mismatches mismatches = check(workload);
        require(!mismatches.wrong && !mismatches.strays,
                "%s %s: %" PRIu64 " wrong and %" PRIu64 " strays at size %" PRIu64
                ", block %u, width %u, groups %u, fetch %d, tail %d, load %d, trial %d",
                c->name, c->subject.input->name, mismatches.wrong, mismatches.strays, size,
                shape.block, width, shape.groups, shape.fetch, shape.tail, shape.load, trial);
    }
}

TEST(every_shape_agrees_with_the_scalar_kernel) {
    Lab *lab = *state;
    static const char *const scalar_names[] = {"a", NULL};
    Case *cases[] = {
        test_case(lab, "x*x", NULL, &format_f16),
        test_case(lab, "x*y - z", NULL, &format_bf16),
        test_case(lab, "x - y", NULL, &format_f32),
        test_case(lab, "x*3", NULL, &format_f64),
        test_case(lab, "x*3", NULL, &format_f16),
        test_case(lab, "x - y", NULL, &format_f64),
        test_case(lab, "x*y - z", NULL, &format_bf16),
    };
    cases[2]->subject.formula = "a*x - y";
    cases[2]->subject.scalar_names = scalar_names;
    cases[2]->reference.scalars.bits[0] = format_from_double(&format_f32, 2.5);
    cases[4]->subject.output = &format_f32;
    cases[5]->subject.output = &format_f16;
    cases[6]->subject.formula = "t = x*y; t - z, t";
    cases[6]->subject.own.arguments[1] = &format_f32;
    cases[6]->subject.outputs =
        (SubjectOutputs){.count = 2, .formats = {&format_bf16, &format_f64}};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Runner) runner = new_runner(lab, cases[i]);
        for (int k = 0; k < (lab->device->info.times_a_gpu ? 16 : 4); k++)
            try_kernel(lab, cases[i], runner, random);
    }
}

TEST(the_scalar_kernel_computes_each_element) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Runner) runner = new_runner(*state, test_case(*state, "x*y - z", NULL, &format_f64));
    enum { COUNT = 2 * 1024 + 259 };
    g_autofree Sample *samples = g_new0(Sample, COUNT);
    for (int i = 0; i < COUNT; i++)
        samples[i] = (Sample){.arguments = {double_bits(i), double_bits(i + 1), double_bits(7)}};
    assert_succeeds(runner_evaluate(runner, samples, COUNT, &error), error);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(samples[i].got, double_bits(i * (i + 1) - 7));
}

static void plant(const Lab *lab, DeviceAddress address, float value) {
    g_autoptr(GError) error = NULL;
    assert_succeeds(device_upload(lab->device, address, &value, sizeof value, &error), error);
}

TEST(the_check_catches_planted_faults) {
    Lab *lab = *state;
    g_autoptr(GError) error = NULL;
    Case *c = test_case(lab, "x < 100 ? 0 : nan", NULL, &format_f32);
    g_autoptr(Runner) runner = new_runner(lab, c);
    Layout layout = layout_dense;
    layout.strides[LAYOUT_OUTPUT] = 2;
    g_autoptr(Workload) workload = workload_new(lab, c, runner, &layout, 3, &error);
    assert_succeeds(workload, error);
    DeviceAddress out = workload_operands(workload).arrays.at[ARRAY_OUTPUTS];
    const struct {
        int place; // the outputs are at 0, 2 and 4
        float value;
        uint64_t wrong, strays;
        double max_diff;
    } faults[] = {{2, 0.25F, 1, 0, 0.25}, {4, -0.0F, 1, 0, 0}, {0, NAN, 1, 0, INFINITY},
                  {-1, 0, 0, 1, 0},       {3, 0, 0, 1, 0},     {5, 0, 0, 1, 0},
                  {2, 0, 0, 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        assert_succeeds(workload_poison(workload, &error), error);
        for (size_t place = 0; place <= 4; place += 2)
            plant(lab, out + place * sizeof(float), 0);
        plant(lab, out + faults[i].place * sizeof(float), faults[i].value);
        Mismatches mismatches = check(workload);
        assert_int_equal(mismatches.wrong, faults[i].wrong);
        assert_int_equal(mismatches.strays, faults[i].strays);
        assert_int_equal(mismatches.max_diff_bits, double_bits(faults[i].max_diff));
    }
    // An output that was never written is wrong, even where NaN is right.
    test_case_range(c, 0, "200:300");
    g_autoptr(Workload) all_nan = workload_new(lab, c, runner, &layout_dense, 1000, &error);
    assert_succeeds(all_nan && workload_poison(all_nan, &error), error);
    assert_int_equal(check(all_nan).wrong, 1000);
}

TEST(a_predicated_load_fills_without_a_branch) {
    Lab *lab = *state;
    g_autoptr(GError) error = NULL;
    JitRequest request = {.templates = (const char *[]){"verify", NULL},
                          .kernels = (const char *[]){"spread_evens", NULL},
                          .specialization = &format_f32,
                          .specialization_size = sizeof format_f32,
                          .arch = lab->device->info.arch};
    g_autofree char *ptx = jit_compile(lab->jit, &request, &error);
    assert_succeeds(ptx, error);
    assert_contains(ptx, "@p ld.global");
    assert_null(strstr(ptx, "bra"));
    float a[16], b[32];
    for (int i = 0; i < 16; i++)
        a[i] = 10 + (float)i;
    DeviceAddress from = 0, to = 0;
    Module *module = device_load(lab->device, ptx, &error);
    assert_succeeds(module, error);
    Launch launch = {device_kernel(lab->device, module, "spread_evens", &error), 1, 32,
                     (void *[]){&from, &to}, 0};
    assert_succeeds(launch.kernel && device_allocate(lab->device, sizeof a, &from, &error) &&
                        device_allocate(lab->device, sizeof b, &to, &error) &&
                        device_upload(lab->device, from, a, sizeof a, &error) &&
                        device_launch(lab->device, &launch, &error) &&
                        device_download(lab->device, b, to, sizeof b, &error),
                    error);
    for (int thread = 0; thread < 32; thread++)
        assert_true(b[thread] == (thread % 2 ? 0 : a[thread / 2]) + 1);
    device_release(lab->device, from);
    device_release(lab->device, to);
    device_unload(lab->device, module);
}

static size_t count_lines(const char *text, const char *part) {
    size_t count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

TEST(whole_slots_move_16_bytes_at_a_time) {
    Lab *lab = *state;
    const Format *const formats[] = {&format_f16, &format_f32, &format_f64};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(formats); i++) {
        g_autoptr(GError) error = NULL;
        const Subject *subject = &test_case(lab, "exp(x)", NULL, formats[i / 2])->subject;
        size_t vectors = i % 2 + 1;
        LaunchShape shape = {.block = 1, .width = vectors * 16 / format_bytes(subject->input)};
        Geometry geometry = launch_shape_resolve(&shape, subject, &layout_dense, 1);
        g_autofree char *ptx =
            shape_kernel_code(lab->jit, subject, &geometry.kernel, false, &error);
        assert_succeeds(ptx, error);
        bool wide = subject->input == &format_f64;
        assert_int_equal(count_lines(ptx, wide ? "ld.global.v2" : "ld.global.v4"), vectors);
        assert_int_equal(count_lines(ptx, wide ? "st.global.v2" : "st.global.v4"), vectors);
    }
}

TEST(grids_are_right_past_32_bits) {
    const Subject *subject = &test_case(*state, "x", NULL, &format_f16)->subject;
    uint64_t size = ((uint64_t)1 << 32) + 3;
    Geometry wide = launch_shape_resolve(&(LaunchShape){.block = 256, .width = 8}, subject,
                                         &layout_dense, size);
    assert_int_equal(wide.groups, (1 << 21) + 1);
    assert_false(wide.kernel.loops);
    Geometry narrow =
        launch_shape_resolve(&(LaunchShape){.block = 1, .width = 1}, subject, &layout_dense, size);
    assert_int_equal(narrow.groups, INT32_MAX);
    assert_true(narrow.kernel.loops);
    assert_int_equal(narrow.run, 3);
}

TEST(bandwidth_counts_the_bytes_that_move) {
    Lab *lab = *state;
    g_autoptr(GError) error = NULL;
    Case *c = test_case(lab, "y + z", NULL, &format_f32);
    g_autoptr(Runner) runner = new_runner(lab, c);
    SpeedPlan plan = {.sizes = (const uint64_t[]){1000, (uint64_t)1 << 40},
                      .size_count = 2,
                      .shapes = &(LaunchShape){.block = 64, .width = 1},
                      .shape_count = 1,
                      .layout = layout_dense,
                      .budget = one_sample};
    g_autoptr(Speed) speed = speed_measure(lab, c, runner, &plan, &error);
    assert_succeeds(speed, error);
    assert_int_equal(speed->rows->len, 1);
    const SpeedRow *row = &g_array_index(speed->rows, SpeedRow, 0);
    assert_true(fabs(row->gb_per_s * row->timing.median_us * 1e3 - 3 * 4 * 1000) < 1e-6);
    assert_true(row->copy_gb_per_s > 0 && speed->ps_per_eval > 0);
    assert_int_equal(row->place, PLACE_BEST);
}

// Moves the lab to the GPU.
static int open_on_gpu(void **state) {
    test_lab_open(state);
    Lab *lab = *state;
    lab_end(lab);
    device_close(lab->device);
    lab->device = cuda_open(0, &(DeviceOptions){.timeout_seconds = 60}, NULL);
    lab_begin(lab);
    return lab->device ? 0 : -1;
}

// Stands for the GPU's group where there is none, so that it is counted as skipped.
TEST(all_of_that_holds_on_a_gpu) {
    skip();
}

int main(void) {
    const struct CMUnitTest no_gpu[] = {cmocka_unit_test(all_of_that_holds_on_a_gpu)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_agrees_with_the_scalar_kernel),
        cmocka_unit_test(the_scalar_kernel_computes_each_element),
        cmocka_unit_test(the_check_catches_planted_faults),
        cmocka_unit_test(a_predicated_load_fills_without_a_branch),
        cmocka_unit_test(whole_slots_move_16_bytes_at_a_time),
        cmocka_unit_test(grids_are_right_past_32_bits),
        cmocka_unit_test(bandwidth_counts_the_bytes_that_move),
    };
    int failed = cmocka_run_group_tests_name("cpu", tests, test_lab_open, test_lab_close);
    if (cuda_count(NULL) == 0)
        return failed + cmocka_run_group_tests_name("gpu", no_gpu, NULL, NULL);
    return failed + cmocka_run_group_tests_name("gpu", tests, open_on_gpu, test_lab_close);
}
