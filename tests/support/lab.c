#include "tests/support/lab.h"

#include "harness/jit/libdevice.h"
#include "kernels/ops.h"
#include "reference/number/value.h"

typedef struct TestLab {
    Lab lab; // first, so that a test's state is both
    Libdevice *library;
    GPtrArray *cases;
} TestLab;

int test_lab_open(void **state) {
    g_autoptr(GError) error = NULL;
    TestLab *test = g_new0(TestLab, 1);
    Lab *lab = &test->lab;
    lab->jobs = 2;
    lab->jit = jit_new(NULL);
    test->library = libdevice_find(&lab->observer, &error);
    assert_succeeds(test->library, error);
    DeviceOptions options = {.jobs = lab->jobs, .timeout_seconds = 600};
    lab->device = device_open("cpu", &options, &error);
    assert_succeeds(lab->device, error);
    lab->yardstick = test->library->path;
    lab_begin(lab);
    test->cases = g_ptr_array_new();
    *state = test;
    return 0;
}

int test_lab_close(void **state) {
    TestLab *test = *state;
    for (guint i = 0; i < test->cases->len; i++) {
        Case *c = test->cases->pdata[i];
        formula_free((Formula *)c->reference.formula);
        g_free(c);
    }
    g_ptr_array_unref(test->cases);
    lab_end(&test->lab);
    device_close(test->lab.device);
    jit_free(test->lab.jit);
    libdevice_free(test->library);
    g_free(test);
    return 0;
}

Case *test_case(Lab *lab, const char *formula, const char *reference, const Format *format) {
    TestLab *test = (TestLab *)lab;
    g_autoptr(GError) error = NULL;
    Scope scope = {.input = format};
    g_autoptr(Formula) candidate = ops_parse(formula, &scope, &error);
    assert_succeeds(candidate, error);
    Formula *truth = ops_parse(reference ? reference : formula, &scope, &error);
    assert_succeeds(truth, error);
    Case *c = g_new0(Case, 1);
    c->name = g_intern_string(formula);
    c->subject = (Subject){.formula = c->name,
                           .arity = MAX(candidate->arity, truth->arity),
                           .input = format,
                           .output = format,
                           .library = test->library->path,
                           .arch = lab->device->info.arch};
    c->reference = (Reference){.formula = truth, .input = format, .output = format};
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        c->typical[i][0] = -10;
        c->typical[i][1] = 10;
    }
    c->inputs.exhaustive = true;
    g_ptr_array_add(test->cases, c);
    return c;
}

void test_case_range(Case *c, int argument, const char *range) {
    g_autoptr(GError) error = NULL;
    Range *set = &c->inputs.ranges[argument];
    set->given = true;
    assert_succeeds(
        value_parse_range(c->subject.input, range, &set->low_rank, &set->high_rank, &error), error);
}
