// `bench doctor`: what was found where, and what to do about what was not.
#include "harness/engine/tasks/doctor.h"
#include "harness/cli/measuring.h"
#include "harness/engine/tasks/self_test.h"

static bool run_self_test(Invocation *call, GError **error) {
    if (!context_begin(call->context, call->spec, NEEDS_BOTH, error))
        return false;
    if (!context_on_gpu(call->context))
        return error_set(error, ERROR_ENVIRONMENT,
                         "--self-test needs a GPU to compare the CPU device with; `bench doctor` "
                         "shows what was found");
    g_autoptr(GPtrArray) rows = self_test_rows(call->context, 0, error);
    if (!rows || !self_test_compute(call->context, rows, error))
        return false;
    const char *card = context_run_record(call->context).device;
    size_t differing = show_differing_digests(call, rows, "the CPU device", card);
    if (differing)
        printer_failure(call->printer, "The CPU device and %s DISAGREE on %zu of %u digests", card,
                        differing, rows->len);
    else
        printer_line(call->printer, "The CPU device and %s agree on all %u digests", card,
                     rows->len);
    return true;
}

static void print_note(void *call, const char *topic, const char *text) {
    printer_line(((const Invocation *)call)->printer, "%-10s %s", topic, text);
}

static bool run_doctor(Invocation *call, GError **error) {
    if (options_has(call->options, "self-test"))
        return run_self_test(call, error);
    if (!doctor_examine(call->context, call->spec, print_note, call, error))
        return false;
    printer_line(call->printer, "\nReady: a kernel compiles and runs on %s.",
                 context_run_record(call->context).device_description);
    return true;
}

const Command command_doctor = {
    .name = "doctor",
    .summary = "what was found where, and what to do",
    .examples = "bench doctor\n"
                "bench doctor --self-test\n",
    .groups = KEYS_WHERE,
    .flags =
        (const Key[]){
            {"self-test", KEY_SWITCH, NULL, "check that the CPU device gives this GPU's bits"},
            {"libdevice", KEY_VALUE, "FILE", "the library to check (default: the installed one)"},
            {0},
        },
    .without = "shard",
    .run = run_doctor,
};
