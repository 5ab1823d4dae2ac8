// Formulas: any text is parsed or refused, and what is parsed can be scored.
#include "kernels/ops.h"
#include "reference/score/score.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const scalars[] = {"a", NULL};
    static const uint64_t inputs[] = {0x40000000, 0xbf400000, 0x00000001, 0x7149f2ca, 0xd0000000};
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    Scope scope = {.scalars = scalars, .input = &format_f32};
    g_autoptr(Formula) formula = ops_parse(text, &scope, &error);
    if (!formula) {
        if (!g_utf8_validate(error->message, -1, NULL))
            abort();
        return 0;
    }
    if (formula->count <= 24) {
        g_autoptr(Evaluator) evaluator =
            evaluator_new(&(Reference){formula, .input = &format_f32, .output = &format_f32});
        size_t count = G_N_ELEMENTS(inputs);
        for (size_t i = 0; i < count; i++)
            score_sample(evaluator, &(Sample){{inputs[i], inputs[(i + 1) % count]}, .got = 1});
    }
    formula_drop_casts(formula);
    g_autofree char *real = formula_text_over_reals(formula);
    g_autoptr(Formula) again = ops_parse(real, &scope, NULL);
    if (!again || again->arity != formula->arity)
        abort();
    return 0;
}
