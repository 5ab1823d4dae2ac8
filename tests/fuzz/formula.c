// Formulas: any text is parsed or refused, and what is parsed can be scored. The length of the text
// chooses the dtype.
#include "kernels/ops.h"
#include "reference/number/value.h"
#include "reference/score/score.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_NODES_SCORED = 24 };

static void score(const Formula *formula, const Format *input) {
    static const double values[] = {2, -0.75, 1e-45, 1e30, -8589934592, 0};
    g_autoptr(Evaluator) evaluator =
        evaluator_new(&(Reference){formula, .input = input, .output = formula->natural});
    uint64_t previous = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        uint64_t bits = format_mask(input);
        value_parse(input, g_ascii_dtostr(text, sizeof text, values[i]), &bits, NULL);
        score_sample(evaluator, &(Sample){{bits, previous}, .got = 1});
        previous = bits;
    }
}

static void try_reference(const char *text, const Scope *scope) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Formula) formula = ops_parse(text, scope, &error);
    if (!formula) {
        check(g_utf8_validate(error->message, -1, NULL));
        return;
    }
    if (formula->count <= MOST_NODES_SCORED)
        score(formula, scope->input);
    formula_drop_casts(formula);
    g_autofree char *real = formula_text_over_reals(formula);
    g_autoptr(Formula) again = ops_parse(real, scope, NULL);
    check(again && again->arity == formula->arity);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const scalars[] = {"a", NULL};
    const Format *inputs[] = {&format_f32, &format_f16, &format_f64, &format_u32, &format_i64};
    g_autofree char *text = text_of(data, size);
    Scope scope = {.scalars = scalars, .input = inputs[size % G_N_ELEMENTS(inputs)]};
    try_reference(text, &scope);
    g_autoptr(Formula) to_run = ops_parse_to_run(text, &scope, NULL);
    for (int k = 0; to_run && k < to_run->result_count; k++)
        try_reference(to_run->parts[k], &scope);
    return 0;
}
