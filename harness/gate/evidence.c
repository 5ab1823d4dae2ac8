// Whether two runs of a case measured the same thing, and how much their inputs have in common.
#include "harness/gate/pair.h"

#include "harness/results/typed_names.h"
#include "kernels/ops.h"
#include "support/code_hash.h"

#include <string.h>

#define REPEAT_ADVICE "`bench gate BASELINE` repeats the baseline's own"

static bool refuse_pair(const CasePair *pair, const char *what, const char *before,
                        const char *after, const char *advice, GError **error) {
    const char *origin = pair->before->origin;
    return error_set(error, ERROR_INPUT,
                     "%s%s%s is not comparable: the runs have different %s (%.200s in the "
                     "baseline, %.200s now); %s",
                     origin, *origin ? ": " : "", pair->before->key, what, before, after, advice);
}

// Refuses a pair in which both sides say something, and not the same but for letter case.
static bool check_same(const CasePair *pair, const char *what, const char *before,
                       const char *after, GError **error) {
    return !*before || !*after || g_ascii_strcasecmp(before, after) == 0 ||
           refuse_pair(pair, what, before, after, REPEAT_ADVICE, error);
}

// A formula with no reference is measured against itself over the reals.
static Formula *parse_reference(const CaseRecord *record) {
    g_auto(GStrv) scalars = g_strsplit(record->scalars, " ", -1);
    TypedNames arguments;
    case_record_arguments(record, &arguments);
    Scope scope = {.arguments = arguments.names,
                   .scalars = (const char *const *)scalars,
                   .input = record->dtype ? record->dtype : &format_f32,
                   .output = record->out_dtype,
                   .over_reals = !*record->reference};
    memcpy(scope.argument_formats, arguments.formats, arguments.count * sizeof(const Format *));
    TypedNames typed = {0};
    typed_names_parse(record->scalar_types, &typed, NULL);
    for (int i = 0; scalars[i] && i < MAX_SCALARS; i++) {
        g_strdelimit(scalars[i], "=", '\0');
        for (int k = 0; k < typed.count; k++)
            if (g_str_equal(typed.names[k], scalars[i]))
                scope.scalar_formats[i] = typed.formats[k];
    }
    return ops_parse(case_record_reference(record), &scope, NULL);
}

// fast_sin and sin are two ways to compute one function.
static bool is_same_function(const Function *a, const Function *b) {
    return a == b || (a && b && (a->unary || a->binary) && a->unary == b->unary &&
                      a->binary == b->binary && a->result == b->result);
}

static bool is_same_node(const Node *a, const Node *b) {
    return a->kind == b->kind && a->index == b->index && a->integer == b->integer &&
           a->format == b->format && a->operand_count == b->operand_count &&
           memcmp(a->operands, b->operands, a->operand_count * sizeof *a->operands) == 0 &&
           g_strcmp0(a->literal, b->literal) == 0 && is_same_function(a->function, b->function);
}

bool gate_same_reference(const CaseRecord *first, const CaseRecord *second) {
    g_autoptr(Formula) a = parse_reference(first);
    g_autoptr(Formula) b = parse_reference(second);
    if (!a || !b)
        return g_str_equal(case_record_reference(first), case_record_reference(second));
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = is_same_node(&a->nodes[i], &b->nodes[i]);
    return same;
}

static const char *format_name(const Format *format) {
    return format ? format->name : "";
}

static bool check_function(const CasePair *pair, GError **error) {
    const CaseRecord *before = &pair->before->record, *after = &pair->after->record;
    if (before->measure == MEASURE_UNKNOWN || after->measure == MEASURE_UNKNOWN)
        return true;
    if (!gate_same_reference(before, after))
        return refuse_pair(pair, "references", case_record_reference(before),
                           case_record_reference(after), "give both runs the same --ref", error);
    if (!g_str_equal(before->arguments, after->arguments))
        return refuse_pair(pair, "arguments", before->arguments, after->arguments,
                           "give both runs the same --arg", error);
    return check_same(pair, "scalar inputs", before->scalars, after->scalars, error) &&
           check_same(pair, "output formats", format_name(before->out_dtype),
                      format_name(after->out_dtype), error);
}

// Whether a list of inputs, with spaces between them, has this one.
static bool is_listed(const char *list, const char *input) {
    size_t length = strlen(input);
    for (const char *at = list; length && (at = strstr(at, input)); at += length)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

bool case_was_hunted_at(const CaseResult *result, const Example *example) {
    g_autofree char *input = example_input(example);
    return result->accuracy->coverage == COVERAGE_SEARCHED ||
           is_listed(result->record.extra_inputs, input);
}

// Appends the x of each extra input that only the first case has.
static void add_own_extras(GArray *extras, const CaseResult *own, const CaseResult *other) {
    g_auto(GStrv) inputs = g_strsplit(own->record.extra_inputs, " ", -1);
    for (char **input = inputs; *input; input++) {
        double x = g_ascii_strtod(*input, NULL);
        if (**input && !is_listed(other->record.extra_inputs, *input))
            g_array_append_val(extras, x);
    }
}

// Two samples that differ in their extra inputs can be compared in the binades that hold none.
static Outputs compare_binades(const CasePair *pair, const GArray *extras) {
    Outputs outputs = OUTPUTS_UNKNOWN;
    for (guint i = 0; i < pair->after->binades->len; i++) {
        const BinadeRecord *now = pair->after->binades->pdata[i];
        const BinadeRecord *then = case_find_overlap(pair->before, now);
        bool is_shared = then && then->low_x == now->low_x && then->high_x == now->high_x &&
                         then->inputs.value == now->inputs.value;
        for (guint k = 0; k < extras->len && is_shared; k++) {
            double x = g_array_index(extras, double, k);
            is_shared = x < now->low_x || x > now->high_x;
        }
        if (is_shared && then->digest.value != now->digest.value)
            return OUTPUTS_DIFFER;
        outputs = is_shared ? OUTPUTS_SAME : outputs;
    }
    return outputs;
}

static bool check_same_draw(const CasePair *pair, GError **error) {
    const CaseRecord *before = &pair->before->record, *after = &pair->after->record;
    return check_same(pair, "numbers of inputs", count_text(before->samples).text,
                      count_text(after->samples).text, error) &&
           check_same(pair, "seeds for their inputs", count_text(before->seed).text,
                      count_text(after->seed).text, error) &&
           check_same(pair, "distributions of inputs", distribution_name(before->distribution),
                      distribution_name(after->distribution), error) &&
           check_same(pair, "generators of inputs", count_text(before->generator_version).text,
                      count_text(after->generator_version).text, error) &&
           check_same(pair, "typical inputs", before->typical, after->typical, error);
}

// For two sweeps, or two samples.
static bool weigh_alike(CasePair *pair, GError **error) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    bool is_sample = before->coverage == COVERAGE_SAMPLED;
    bool has_digests = before->input_digest.known && after->input_digest.known;
    bool same = before->inputs.value == after->inputs.value &&
                (!has_digests || before->input_digest.value == after->input_digest.value);
    if (is_sample && !(same && has_digests) && !check_same_draw(pair, error))
        return false;
    g_autoptr(GArray) extras = g_array_new(false, false, sizeof(double));
    if (is_sample && !same) {
        add_own_extras(extras, pair->after, pair->before);
        pair->evidence.new_extras = extras->len;
        add_own_extras(extras, pair->before, pair->after);
    }
    if (!same && extras->len == 0)
        return check_same(pair, "numbers of inputs", count_text(before->inputs).text,
                          count_text(after->inputs).text, error) &&
               refuse_pair(pair, "inputs", digest_text(before->input_digest).text,
                           digest_text(after->input_digest).text, REPEAT_ADVICE, error);
    pair->evidence.same_inputs = same;
    pair->evidence.same_sample = true;
    pair->evidence.outputs = !same ? compare_binades(pair, extras)
                             : before->digest.value == after->digest.value ? OUTPUTS_SAME
                                                                           : OUTPUTS_DIFFER;
    return true;
}

bool pair_weigh_evidence(CasePair *pair, GError **error) {
    const AccuracyRecord *before = pair->before->accuracy, *after = pair->after->accuracy;
    const char *code = pair->before->record.ptx_sha256;
    if (!check_function(pair, error) ||
        !check_same(pair, "ranges of inputs", before->range, after->range, error))
        return false;
    if (before->coverage == after->coverage && before->coverage != COVERAGE_SEARCHED) {
        if (!weigh_alike(pair, error))
            return false;
    } else if (before->coverage != after->coverage && after->coverage != COVERAGE_EXHAUSTIVE &&
               !pair->settings->repeated)
        // A sweep holds every input that the baseline tried. Fewer may leave out its worst.
        return refuse_pair(pair, "kinds of inputs", coverage_name(before->coverage),
                           coverage_name(after->coverage), REPEAT_ADVICE, error);
    pair->evidence.same_code = code_hash_is_whole(code) &&
                               g_str_equal(code, pair->after->record.ptx_sha256) &&
                               pair->evidence.outputs != OUTPUTS_DIFFER;
    return true;
}
