// The self-test's comparison. The CPU device plays the GPU's part, as itself or with a fault.
#include "harness/engine/self_test.h"
#include "harness/cli/options.h"
#include "harness/engine/self_test_rows.h"
#include "kernels/ops.h"
#include "tests/support/lab.h"

static Workbench *open_workbench(const Lab *lab, Options **options) {
    static const Command command = {.name = "doctor", .groups = FLAGS_WHERE | FLAGS_OUTPUT};
    static const char *const words[] = {"--device", "cpu", "--quiet", NULL};
    g_autoptr(GError) error = NULL;
    *options = options_parse(&command, words, &error);
    Workbench *workbench = *options ? workbench_open(*options, lab->jit, &error) : NULL;
    assert_succeeds(workbench, error);
    return workbench;
}

static void every_op_is_planned_and_old_cards_get_their_own_instructions(void **state) {
    g_autoptr(Options) options = NULL;
    g_autoptr(Workbench) workbench = open_workbench(*state, &options);
    g_autoptr(Table) rows = self_test_rows(60);
    g_autoptr(Table) plans = table_new("name");
    g_autoptr(GError) error = NULL;
    assert_succeeds(digests_plan(workbench, rows, plans, &error), error);
    size_t functions = 0;
    for (size_t i = 0; i < table_count(plans); i++) {
        functions += !row_is_empty(table_row(plans, i), "name");
        assert_null(strstr(row_get(table_row(plans, i), "instruction"), "tanh"));
    }
    assert_int_equal(functions, op_count);
}

// A card whose sine is the cosine.
static Module *load_with_fault(Device *device, const char *ptx, GError **error) {
    g_autoptr(GString) changed = g_string_new(ptx);
    g_string_replace(changed, "sin.approx", "cos.approx", 0);
    const DeviceMethods *faulty = device->methods;
    return faulty[1].load(device, changed->str, error);
}

static void a_card_agrees_unless_an_instruction_differs(void **state) {
    g_autoptr(Options) options = NULL;
    g_autoptr(Workbench) workbench = open_workbench(*state, &options);
    g_autoptr(Table) rows = table_new("instruction," DIGEST_COLUMNS);
    Row *instruction = table_add_row(rows), *function = table_add_row(rows);
    row_set(instruction, "instruction", "sin.approx.f32");
    row_set(instruction, "inputs", "1000");
    row_set(function, "op", "exp");
    row_set(function, "dtype", "f32");
    row_set(function, "mode", "default");
    row_set(function, "inputs", "1000");

    g_autoptr(GError) error = NULL;
    Outcome outcome = OUTCOME_FAILED;
    assert_succeeds(self_test_compare(workbench, rows, &outcome, &error), error);
    assert_int_equal(outcome, OUTCOME_PASSED);

    Device *device = workbench->lab.device;
    const DeviceMethods *sound = device->methods;
    DeviceMethods faulty_then_sound[] = {*sound, *sound};
    faulty_then_sound[0].load = load_with_fault;
    device->methods = faulty_then_sound;
    bool compared = self_test_compare(workbench, rows, &outcome, &error);
    device->methods = sound;
    assert_succeeds(compared, error);
    assert_int_equal(outcome, OUTCOME_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_op_is_planned_and_old_cards_get_their_own_instructions),
        cmocka_unit_test(a_card_agrees_unless_an_instruction_differs),
    };
    return cmocka_run_group_tests(tests, test_lab_open, test_lab_close);
}
