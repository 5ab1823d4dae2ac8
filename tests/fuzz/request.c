// Requests, as a line of KEY=VALUE for each flag or key of the C library: any is planned or
// refused, each formula is lowered to valid IR or refused, and each case can be planned again from
// its record, as the gate does. The key `purpose` chooses the command.
#include "harness/engine/plan/plan.h"
#include "harness/results/columns.h"
#include "kernels/lower/lower.h"
#include "tests/fuzz/fuzz.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>

enum { MOST_CASES_TRIED = 4 };

// These would open a file that the fuzzer names.
static bool names_file(const char *key, const char *value) {
    static const char *const keys[] = {"impl", "library", "libdevice", "include", NULL};
    static const char *const published[] = {"cuda", "opencl", "none", NULL};
    return g_strv_contains(keys, key) ||
           (g_str_equal(key, "bounds") && !g_strv_contains(published, value));
}

static void lower(const Subject *subject) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    g_autoptr(GError) error = NULL;
    if (lower_formula(module, subject, subject->arch, &error))
        LLVMVerifyModule(module, LLVMAbortProcessAction, NULL);
    else
        check_refusal(error);
    LLVMContextDispose(context);
}

// Adds the case to the set, and gives the text of the set's cases.csv.
static char *record_text(const PlannedCase *planned, ResultSet *set) {
    CaseRecord record = planned_case_record(planned);
    result_set_add(set, &record);
    g_autoptr(Table) table = result_set_table(set, RECORD_CASE);
    return table_text(table);
}

static void check_repeatable(const PlannedCase *planned) {
    g_autoptr(ResultSet) first = result_set_new(NULL);
    g_autoptr(ResultSet) second = result_set_new(NULL);
    g_autofree char *before = record_text(planned, first);
    g_autoptr(GError) error = NULL;
    g_autoptr(PlannedCase) again = planned_case_from_record(first->cases->pdata[0], NULL, &error);
    g_autofree char *after = again ? record_text(again, second) : g_strdup(error->message);
    g_assert_cmpstr(before, ==, after);
}

static Plan *plan_request(const Context *context, Spec *spec, char **lines, GError **error) {
    static const Purpose purposes[] = {PURPOSE_ACCURACY, PURPOSE_SPEED, PURPOSE_BOTH,
                                       PURPOSE_SEARCH};
    Purpose purpose = PURPOSE_ACCURACY;
    for (; *lines; lines++) {
        char *value = *lines;
        const char *key = strsep(&value, "=");
        if (value && g_str_equal(key, "purpose"))
            purpose = purposes[(unsigned char)*value % G_N_ELEMENTS(purposes)];
        else if (*key && !names_file(key, value ? value : "") && !spec_set(spec, key, value, error))
            return NULL;
    }
    return plan_from_spec(context, spec, purpose, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Context *context;
    if (!context)
        context = context_new(&(Observer){0});
    g_autofree char *text = text_of(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(Spec) spec = spec_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = plan_request(context, spec, lines, &error);
    if (!plan)
        check_refusal(error);
    for (guint i = 0; plan && i < MIN(plan->cases->len, MOST_CASES_TRIED); i++) {
        lower(&plan_case(plan, i)->c.subject);
        check_repeatable(plan_case(plan, i));
    }
    return 0;
}
