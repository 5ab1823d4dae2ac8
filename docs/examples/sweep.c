// Sweeps a function of this program over every float from 0.5 to 1, against the true tanh.
//
//     cc sweep.c $(pkg-config --cflags --libs ulpbench) -lm -o sweep
#include <math.h>
#include <stdio.h>
#include <ulpbench.h>

static int my_tanh(void *user, ulp_batch *batch) {
    const float *x = batch->inputs[0];
    float *result = batch->outputs[0];
    for (size_t i = 0; i < batch->count; i++)
        result[i] = 1 - 2 / (expf(2 * x[i]) + 1);
    (void)user;
    return 0;
}

int main(void) {
    ulp_context *context = ulp_context_new();
    ulp_spec *spec = ulp_spec_new();
    ulp_result *result = NULL;
    ulp_error error;

    if (ulp_spec_add_function(spec, "my_tanh", ULP_HOST, my_tanh, NULL, &error) == ULP_OK &&
        ulp_spec_set(spec, "ref", "tanh(x)", &error) == ULP_OK &&
        ulp_spec_set(spec, "range", "0.5:1", &error) == ULP_OK &&
        ulp_spec_set(spec, "max-ulp", "4", &error) == ULP_OK)
        result = ulp_measure(context, spec, ULP_ACCURACY, &error);

    if (result)
        printf("%s inputs, at most %.2f ULP, at x = %s\n",
               ulp_result_text(result, "accuracy", 0, "inputs"),
               ulp_result_number(result, "accuracy", 0, "max_ulp"),
               ulp_result_text(result, "accuracy", 0, "worst_x"));
    else
        (void)fprintf(stderr, "%s\n", error.message);

    int status = !result ? (int)error.status : !ulp_result_passed(result);
    ulp_result_free(result);
    ulp_spec_free(spec);
    ulp_context_free(context);
    return status;
}
