// The self-test's comparison. The CPU device plays the GPU's part, as itself or with a fault.
#include "harness/engine/tasks/self_test.h"
#include "harness/engine/context_parts.h"
#include "kernels/ops.h"
#include "tests/support/test.h"

static Context *open_context(void) {
    g_autoptr(GError) error = NULL;
    Context *context = context_new(&(Observer){0});
    assert_succeeds(context_begin(context, &(Spec){.device = "cpu"}, NEEDS_BOTH, &error), error);
    return context;
}

TEST(every_op_is_planned_and_old_cards_get_their_own_instructions) {
    g_autoptr(Context) context = open_context();
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rows = self_test_rows(context, 60, &error);
    assert_succeeds(rows, error);
    size_t functions = 0;
    for (guint i = 0; i < rows->len; i++) {
        const DigestRow *row = rows->pdata[i];
        functions += row->planned != NULL;
        assert_null(strstr(row->name, "tanh.approx"));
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

TEST(a_card_agrees_unless_an_instruction_differs) {
    g_autoptr(Context) context = open_context();
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rows = digest_rows_new();
    assert_succeeds(digest_rows_add_instruction(rows, "sin.approx.f32", (Count){0}, 1000, &error) &&
                        digest_rows_add_op(rows, context, "exp", "f32", (Mode){0}, 1000, &error) &&
                        self_test_compute(context, rows, &error),
                    error);
    assert_false(digest_row_differs(rows->pdata[0]) || digest_row_differs(rows->pdata[1]));

    Device *device = context->lab.device;
    const DeviceMethods *sound = device->methods;
    DeviceMethods faulty_then_sound[] = {*sound, *sound};
    faulty_then_sound[0].load = load_with_fault;
    device->methods = faulty_then_sound;
    bool compared = self_test_compute(context, rows, &error);
    device->methods = sound;
    assert_succeeds(compared, error);
    assert_true(digest_row_differs(rows->pdata[0]) && !digest_row_differs(rows->pdata[1]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_op_is_planned_and_old_cards_get_their_own_instructions),
        cmocka_unit_test(a_card_agrees_unless_an_instruction_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
