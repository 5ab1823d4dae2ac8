#include "tests/support/screen.h"

#include "kernels/ops.h"

#include <math.h>

Tally *test_tally(const Format *format, const Limit *limit) {
    g_autoptr(Formula) formula = ops_parse("x", NULL, NULL);
    return tally_new(&(Reference){.formula = formula, .input = format, .output = format}, 1, limit);
}

Accuracy *test_sweep(Lab *lab, const Case *c, bool screen) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Runner) runner = runner_new(lab, c, &error);
    assert_succeeds(runner, error);
    g_autoptr(Sweep) sweep = sweep_new(lab, c, runner, screen, &error);
    assert_succeeds(sweep, error);
    Accuracy *accuracy = sweep_run(sweep, &error);
    assert_succeeds(accuracy, error);
    return accuracy;
}

static void assert_same_worst(const Witness *a, const Witness *b, bool same_input) {
    assert_int_equal(a->found, b->found);
    require(!a->found ||
                fabs(a->score.ulp - b->score.ulp) <= ULP_RESOLUTION + a->score.ulp * 0x1p-48,
            "the maxima are %.9g and %.9g", a->score.ulp, b->score.ulp);
    if (a->found && same_input)
        assert_memory_equal(&a->sample, &b->sample, sizeof(Sample));
}

static void assert_same_figures(const Figures *a, const Figures *b) {
    assert_int_equal(a->inputs, b->inputs);
    assert_int_equal(a->digest, b->digest);
    assert_int_equal(a->input_digest, b->input_digest);
    assert_int_equal(a->unsettled, 0);
    assert_int_equal(a->scored, b->scored);
    assert_int_equal(a->misrounded, b->misrounded);
    assert_int_equal(a->flushed, b->flushed);
    assert_int_equal(a->max_steps, b->max_steps);
    assert_true(a->max_absolute == b->max_absolute);
    assert_true(a->max_relative == b->max_relative);
    assert_memory_equal(a->histogram, b->histogram, sizeof a->histogram);
    for (int kind = 0; kind < FAULT_SLOTS; kind++) {
        assert_int_equal(a->faults[kind].count, b->faults[kind].count);
        assert_int_equal(a->faults[kind].low_rank, b->faults[kind].low_rank);
        assert_int_equal(a->faults[kind].high_rank, b->faults[kind].high_rank);
        assert_memory_equal(&a->faults[kind].y, &b->faults[kind].y, sizeof(RankSpan));
        assert_int_equal(a->faults[kind].example.found, a->faults[kind].count > 0);
    }
    assert_same_worst(&a->worst, &b->worst, false);
    assert_same_worst(&a->worst_finite, &b->worst_finite, false);
}

static void assert_close(double a, double b, const char *what) {
    require(a == b || fabs(a - b) <= 0x1p-16 * fmax(1, fabs(a)), "%s: %.9g and %.9g", what, a, b);
}

// Each column of `a` must be made of whole columns of `b`.
static void assert_same_spread(const Tally *a, const Tally *b) {
    double scored = (double)MAX(tally_total(a).scored, 1);
    double rms = sqrt(a->spread.squares / scored);
    assert_close(rms, sqrt(b->spread.squares / scored), "rms");
    require(fabs(a->spread.sum - b->spread.sum) / scored <= ULP_RESOLUTION * fmax(1, rms),
            "the means are %.9g and %.9g", a->spread.sum / scored, b->spread.sum / scored);
    const Columns *wide = &a->spread.columns, *narrow = &b->spread.columns;
    bool are_alike = wide->scale == narrow->scale && wide->first == narrow->first &&
                     wide->shift == narrow->shift && wide->last == narrow->last;
    g_autoptr(Tally) joined = tally_new_like(a);
    for (uint32_t i = 0, k = 0; k <= (uint32_t)narrow->last; k++) {
        while (i < (uint32_t)wide->last && (are_alike ? i < k
                                                      : columns_edge(wide, a->input, i + 1) <=
                                                            columns_edge(narrow, a->input, k)))
            i++;
        spread_widen(&joined->spread, i, b->spread.least[k], b->spread.greatest[k]);
    }
    for (uint32_t i = 0; i <= (uint32_t)wide->last; i++) {
        assert_close(a->spread.least[i], joined->spread.least[i], "least");
        assert_close(a->spread.greatest[i], joined->spread.greatest[i], "greatest");
    }
}

void assert_same_tallies(const Tally *a, const Tally *b) {
    for (uint32_t i = 0; i < format_binades(a->input); i++)
        assert_same_figures(tally_binade(a, i), tally_binade(b, i));
    assert_same_spread(a, b);
}

Accuracy *screen_compare(Lab *lab, const Case *c) {
    print_message("%s in %s\n", c->name, c->subject.input->name);
    Accuracy *screened = test_sweep(lab, c, true);
    g_autoptr(Accuracy) plain = test_sweep(lab, c, false);
    assert_same_tallies(screened->tally, plain->tally);
    Figures a = tally_total(screened->tally), b = tally_total(plain->tally);
    assert_same_worst(&a.worst, &b.worst, a.inputs <= 1 << 16);
    return screened;
}

Figures screen_compare_quick(Lab *lab, const Case *c) {
    g_autoptr(Accuracy) screened = screen_compare(lab, c);
    Figures total = tally_total(screened->tally);
    require(!screened->note, "%s", screened->note);
    assert_in_range(screened->settled_by_mpfr, 1, total.inputs / 4);
    return total;
}

Case *test_stretch(Lab *lab, const char *formula, const char *reference, const char *range) {
    Case *c = test_case(lab, formula, reference, &format_f32);
    test_case_range(c, 0, range);
    return c;
}
