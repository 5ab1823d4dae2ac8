// The columns of the result files, in the order that they are written. New ones go at the end.
#include "harness/results/columns.h"

static const char *const no_yes[] = {"no", "yes", NULL};
static const char *const blank_yes[] = {"", "yes", NULL};
static const char *const exhaustive[] = {"exhaustive", NULL};
static const char *const ranks[] = {
    [RANK_SLOWER] = "", [RANK_TIED] = "tied", [RANK_BEST] = "best", NULL};
static const char *const measures[] = {[MEASURE_UNKNOWN] = "",
                                       [MEASURE_ACCURACY] = "accuracy",
                                       [MEASURE_SPEED] = "speed",
                                       [MEASURE_BOTH] = "accuracy+speed",
                                       [MEASURE_SEARCH] = "search",
                                       [MEASURE_CHECK] = "check",
                                       NULL};
static const char *const distributions[] = {[DISTRIBUTION_MIXED] = "mixed",
                                            [DISTRIBUTION_BITS] = "bits",
                                            [DISTRIBUTION_UNIFORM] = "uniform",
                                            [DISTRIBUTION_NORMAL] = "normal",
                                            NULL};
static const char *const coverages[] = {[COVERAGE_NONE] = "",
                                        [COVERAGE_EXHAUSTIVE] = "exhaustive",
                                        [COVERAGE_SAMPLED] = "sampled",
                                        [COVERAGE_SEARCHED] = "searched",
                                        NULL};
static const char *const statuses[] = {[VERDICT_PASS] = "pass",
                                       [VERDICT_FAIL] = "fail",
                                       [VERDICT_UNBOUNDED] = "unbounded",
                                       [VERDICT_SKIPPED] = "skipped",
                                       NULL};
static const char *const fault_kinds[] = {[FAULT_WRONG_NAN] = "wrong_nan",
                                          [FAULT_WRONG_INF] = "wrong_inf",
                                          [FAULT_WRONG_ZERO_SIGN] = "wrong_zero_sign",
                                          [FAULT_OVERFLOWED] = "overflowed",
                                          [FAULT_OVER_LIMIT] = "over_limit",
                                          [FAULT_OUT_OF_RANGE] = "out_of_range",
                                          [FAULT_NON_MONOTONIC] = "non_monotonic",
                                          NULL};

const char *coverage_name(Coverage coverage) {
    return coverages[coverage];
}

const char *distribution_name(Distribution distribution) {
    return distributions[distribution];
}

#define RUN(member) .offset = offsetof(RunRecord, member)
const Column run_columns[] = {
    {"version", RUN(version)},
    {"command", RUN(command)},
    {"date", RUN(date)},
    {"device", RUN(device)},
    {"device_description", RUN(device_description)},
    {"driver", RUN(driver)},
    {"llvm", RUN(llvm)},
    {"mpfr", RUN(mpfr)},
    {"libdevice", RUN(libdevice)},
    {"libdevice_sha256", RUN(libdevice_sha256)},
    {"yardstick", RUN(yardstick)},
    {"yardstick_sha256", RUN(yardstick_sha256)},
    {"shard", RUN(shard)},
    {"incomplete", RUN(incomplete)},
    {0},
};

#define CASE(member) .offset = offsetof(CaseRecord, member)
static const Column case_key[] = {
    {"name", CASE(name), CELL_TEXT, COLUMN_FILLED},
    {"dtype", CASE(dtype), CELL_FORMAT, COLUMN_FILLED},
    {"mode", CASE(mode), CELL_MODE, COLUMN_FILLED},
    {0},
};
static const Column other_key[] = {
    {"op", CASE(name), CELL_TEXT, COLUMN_FILLED},
    {"dtype", CASE(dtype), CELL_FORMAT, COLUMN_FILLED},
    {"mode", CASE(mode), CELL_MODE, COLUMN_FILLED},
    {0},
};

static const Column case_columns[] = {
    {"measure", CASE(measure), CELL_ENUM, .words = measures},
    {"out_dtype", CASE(out_dtype), CELL_FORMAT},
    {"arity", CASE(arity), CELL_COUNT},
    {"arch", CASE(arch), CELL_KEYWORD},
    {"catalog", CASE(catalog), CELL_TEXT},
    {"formula", CASE(formula), CELL_TEXT},
    {"implementation", CASE(implementation), CELL_PATH},
    {"symbol", CASE(symbol), CELL_TEXT},
    {"args", CASE(args), CELL_TEXT},
    {"per_block", CASE(per_block), CELL_COUNT},
    {"reference", CASE(reference), CELL_TEXT},
    {"scalars", CASE(scalars), CELL_TEXT},
    {"samples", CASE(samples), CELL_COUNT, .words = exhaustive},
    {"ranges", CASE(ranges), CELL_TEXT},
    {"typical", CASE(typical), CELL_TEXT},
    {"distribution", CASE(distribution), CELL_ENUM, .words = distributions},
    {"seed", CASE(seed), CELL_COUNT},
    {"generator_version", CASE(generator_version), CELL_COUNT},
    {"extra_inputs", CASE(extra_inputs), CELL_TEXT},
    {"bound", CASE(bound), CELL_KEYWORD},
    {"limit_zero_sign", CASE(limit_zero_sign), CELL_FLAG, .words = blank_yes},
    {"input_digest", CASE(input_digest), CELL_DIGEST},
    {"ptx_sha256", CASE(ptx_sha256), CELL_KEYWORD},
    {"ptx_instructions", CASE(ptx_instructions), CELL_COUNT},
    {"estimated_ps", CASE(estimated_ps), CELL_AMOUNT, .digits = "%.3f"},
    {"sizes", CASE(launch.sizes), CELL_TEXT},
    {"blocks", CASE(launch.blocks), CELL_TEXT},
    {"widths", CASE(launch.widths), CELL_TEXT},
    {"groups", CASE(launch.groups), CELL_TEXT},
    {"fetch", CASE(launch.fetch), CELL_KEYWORD},
    {"tail", CASE(launch.tail), CELL_KEYWORD},
    {"load", CASE(launch.load), CELL_KEYWORD},
    {"stride", CASE(launch.stride), CELL_KEYWORD},
    {"offset", CASE(launch.offset), CELL_KEYWORD},
    {"in_place", CASE(launch.in_place), CELL_FLAG, .words = no_yes},
    {"scalar_in_memory", CASE(launch.scalar_in_memory), CELL_FLAG, .words = no_yes},
    {"search_seconds", CASE(search_seconds), CELL_FIGURE, .digits = "%.3f"},
    {"arguments", CASE(arguments), CELL_TEXT},
    {"scalar_types", CASE(scalar_types), CELL_TEXT},
    {"outputs", CASE(outputs), CELL_TEXT},
    {"output", CASE(output), CELL_TEXT},
    {"references", CASE(references), CELL_TEXT},
    {"multiple", CASE(multiple), CELL_COUNT},
    {"count", CASE(count), CELL_COUNT},
    {"include_folders", CASE(include_folders), CELL_TEXT},
    {"defines", CASE(defines), CELL_TEXT},
    {"own_library", CASE(own_library), CELL_TEXT},
    {"library", CASE(library), CELL_TEXT},
    {"processor", CASE(processor), CELL_TEXT},
    {"require", CASE(require), CELL_KEYWORD},
    {"max_bias", CASE(max_bias), CELL_AMOUNT, .digits = "%.15g"},
    {"opencl", CASE(opencl), CELL_TEXT},
    {"platform", CASE(platform), CELL_TEXT},
    {0},
};

#define ACCURACY(member) .offset = offsetof(AccuracyRecord, member)
static const Column accuracy_columns[] = {
    {"device", ACCURACY(device), CELL_TEXT},
    {"coverage", ACCURACY(coverage), CELL_ENUM, COLUMN_PRESENT, .words = coverages},
    {"range", ACCURACY(range), CELL_TEXT},
    {"inputs", ACCURACY(inputs), CELL_COUNT, COLUMN_PRESENT},
    {"scored", ACCURACY(scored), CELL_COUNT},
    {"max_ulp", ACCURACY(max_ulp), CELL_AMOUNT, COLUMN_PRESENT},
    {"max_finite_ulp", ACCURACY(max_finite_ulp), CELL_AMOUNT, COLUMN_PRESENT},
    {"worst_x", ACCURACY(worst.arguments[0]), CELL_VALUE},
    {"worst_y", ACCURACY(worst.arguments[1]), CELL_VALUE},
    {"worst_z", ACCURACY(worst.arguments[2]), CELL_VALUE},
    {"got", ACCURACY(worst.got), CELL_VALUE},
    {"want", ACCURACY(worst.want), CELL_VALUE},
    {"max_steps", ACCURACY(max_steps), CELL_COUNT},
    {"misrounded", ACCURACY(misrounded), CELL_COUNT, COLUMN_PRESENT},
    {"wrong_nan", ACCURACY(faults[FAULT_WRONG_NAN]), CELL_COUNT, COLUMN_PRESENT},
    {"wrong_inf", ACCURACY(faults[FAULT_WRONG_INF]), CELL_COUNT, COLUMN_PRESENT},
    {"wrong_zero_sign", ACCURACY(faults[FAULT_WRONG_ZERO_SIGN]), CELL_COUNT, COLUMN_PRESENT},
    {"overflowed", ACCURACY(faults[FAULT_OVERFLOWED]), CELL_COUNT, COLUMN_PRESENT},
    {"flushed", ACCURACY(flushed), CELL_COUNT},
    {"max_abs", ACCURACY(max_abs), CELL_AMOUNT, COLUMN_PRESENT},
    {"max_rel", ACCURACY(max_rel), CELL_AMOUNT},
    {"digest", ACCURACY(digest), CELL_DIGEST, COLUMN_PRESENT},
    {"bound", ACCURACY(bound), CELL_KEYWORD},
    {"status", ACCURACY(status), CELL_ENUM, COLUMN_FILLED, .words = statuses},
    {"over_limit", ACCURACY(faults[FAULT_OVER_LIMIT]), CELL_COUNT},
    {"bound_ulp", ACCURACY(bound_ulp), CELL_AMOUNT},
    {"input_digest", ACCURACY(input_digest), CELL_DIGEST},
    {"note", ACCURACY(note), CELL_TEXT},
    {"unsettled", ACCURACY(unsettled), CELL_COUNT},
    {"worst_index", ACCURACY(worst.index), CELL_COUNT},
    {"against_differing", ACCURACY(against.differing), CELL_COUNT},
    {"against_max_abs", ACCURACY(against.max_abs), CELL_AMOUNT},
    {"against_max_steps", ACCURACY(against.max_steps), CELL_COUNT},
    {"against_nan", ACCURACY(against.one_sided_nans), CELL_COUNT},
    {"worst_further", ACCURACY(worst.arguments[MAX_OPERANDS]), CELL_KEYWORD},
    {"mean_ulp", ACCURACY(mean_ulp), CELL_FIGURE},
    {"rms_ulp", ACCURACY(rms_ulp), CELL_AMOUNT},
    {"out_of_range", ACCURACY(faults[FAULT_OUT_OF_RANGE]), CELL_COUNT},
    {"non_monotonic", ACCURACY(faults[FAULT_NON_MONOTONIC]), CELL_COUNT},
    {0},
};

#define BINADE(member) .offset = offsetof(BinadeRecord, member)
static const Column binade_columns[] = {
    {"low_x", BINADE(low_x), CELL_EDGE, COLUMN_FILLED},
    {"high_x", BINADE(high_x), CELL_EDGE, COLUMN_FILLED},
    {"inputs", BINADE(inputs), CELL_COUNT},
    {"misrounded", BINADE(misrounded), CELL_COUNT},
    {"wrong", BINADE(wrong), CELL_COUNT},
    {"max_ulp", BINADE(max_ulp), CELL_AMOUNT, COLUMN_PRESENT},
    {"worst_x", BINADE(worst.arguments[0]), CELL_VALUE},
    {"worst_y", BINADE(worst.arguments[1]), CELL_VALUE},
    {"worst_z", BINADE(worst.arguments[2]), CELL_VALUE},
    {"got", BINADE(worst.got), CELL_VALUE},
    {"want", BINADE(worst.want), CELL_VALUE},
    {"digest", BINADE(digest), CELL_DIGEST},
    {"max_abs", BINADE(max_abs), CELL_AMOUNT},
    {"unsettled", BINADE(unsettled), CELL_COUNT},
    {"worst_further", BINADE(worst.arguments[MAX_OPERANDS]), CELL_KEYWORD},
    {0},
};

#define HISTOGRAM(member) .offset = offsetof(HistogramRecord, member)
static const Column histogram_columns[] = {
    {"above_ulp", HISTOGRAM(above_ulp), CELL_AMOUNT, COLUMN_FILLED},
    {"up_to_ulp", HISTOGRAM(up_to_ulp), CELL_AMOUNT, COLUMN_FILLED},
    {"count", HISTOGRAM(count), CELL_COUNT, COLUMN_FILLED},
    {0},
};

#define FAULT(member) .offset = offsetof(FaultRecord, member)
static const Column fault_columns[] = {
    {"kind", FAULT(kind), CELL_ENUM, COLUMN_FILLED, .words = fault_kinds},
    {"low_x", FAULT(low_x), CELL_VALUE, COLUMN_PRESENT},
    {"high_x", FAULT(high_x), CELL_VALUE, COLUMN_PRESENT},
    {"count", FAULT(count), CELL_COUNT, COLUMN_FILLED},
    {"x", FAULT(example.arguments[0]), CELL_VALUE},
    {"y", FAULT(example.arguments[1]), CELL_VALUE},
    {"z", FAULT(example.arguments[2]), CELL_VALUE},
    {"got", FAULT(example.got), CELL_VALUE},
    {"want", FAULT(example.want), CELL_VALUE},
    {"ulp", FAULT(ulp), CELL_AMOUNT},
    {"index", FAULT(example.index), CELL_COUNT},
    {"further", FAULT(example.arguments[MAX_OPERANDS]), CELL_KEYWORD},
    {"low_y", FAULT(low_y), CELL_VALUE},
    {"high_y", FAULT(high_y), CELL_VALUE},
    {0},
};

#define ENVELOPE(member) .offset = offsetof(EnvelopeRecord, member)
static const Column envelope_columns[] = {
    {"low_x", ENVELOPE(low_x), CELL_EDGE, COLUMN_FILLED},
    {"high_x", ENVELOPE(high_x), CELL_EDGE, COLUMN_FILLED},
    {"least_ulp", ENVELOPE(least_ulp), CELL_FIGURE, COLUMN_FILLED, .digits = "%.4g"},
    {"greatest_ulp", ENVELOPE(greatest_ulp), CELL_FIGURE, COLUMN_FILLED, .digits = "%.4g"},
    {0},
};

#define SPEED(member) .offset = offsetof(SpeedRecord, member)
static const Column speed_columns[] = {
    {"device", SPEED(device), CELL_TEXT, COLUMN_FILLED},
    {"size", SPEED(size), CELL_COUNT, COLUMN_FILLED},
    {"block", SPEED(block), CELL_COUNT, COLUMN_PRESENT},
    {"width", SPEED(width), CELL_COUNT, COLUMN_PRESENT},
    {"groups", SPEED(groups), CELL_COUNT},
    {"fetch", SPEED(fetch), CELL_KEYWORD},
    {"tail", SPEED(tail), CELL_KEYWORD},
    {"load", SPEED(load), CELL_KEYWORD},
    {"stride", SPEED(stride), CELL_KEYWORD},
    {"offset", SPEED(offset), CELL_KEYWORD},
    {"range", SPEED(range), CELL_TEXT},
    {"median_us", SPEED(median_us), CELL_FIGURE, .digits = "%.3f"},
    {"min_us", SPEED(min_us), CELL_FIGURE, .digits = "%.3f"},
    {"noise", SPEED(noise), CELL_FIGURE, COLUMN_PRESENT, .digits = "%.4f"},
    {"samples", SPEED(samples), CELL_COUNT},
    {"gb_per_s", SPEED(gb_per_s), CELL_AMOUNT, COLUMN_PRESENT, .digits = "%.6g"},
    {"gelem_per_s", SPEED(gelem_per_s), CELL_FIGURE, .digits = "%.6g"},
    {"copy_gb_per_s", SPEED(copy_gb_per_s), CELL_FIGURE, .digits = "%.6g"},
    {"ps_per_eval", SPEED(ps_per_eval), CELL_AMOUNT, COLUMN_PRESENT, .digits = "%.5g"},
    {"max_diff", SPEED(max_diff), CELL_FIGURE},
    {"verified", SPEED(verified), CELL_FLAG, COLUMN_FILLED, .words = no_yes},
    {"in_place", SPEED(in_place), CELL_FLAG, .words = no_yes},
    {"scalar_in_memory", SPEED(scalar_in_memory), CELL_FLAG, .words = no_yes},
    {"kernel_width", SPEED(kernel_width), CELL_COUNT},
    {"ps_noise", SPEED(ps_noise), CELL_FIGURE, .digits = "%.4f"},
    {"memory_bound", SPEED(memory_bound), CELL_FLAG, .words = no_yes},
    {"best", SPEED(best), CELL_ENUM, .words = ranks},
    {"throttled", SPEED(throttled), CELL_FLAG, .words = blank_yes},
    {"note", SPEED(note), CELL_TEXT},
    {0},
};

#define LIST(member) offsetof(CaseResult, member)
const RecordFile record_files[RECORD_KINDS] = {
    [RECORD_CASE] = {"cases.csv", case_columns, sizeof(CaseRecord), 0},
    [RECORD_ACCURACY] = {"accuracy.csv", accuracy_columns, sizeof(AccuracyRecord), 0},
    [RECORD_BINADE] = {"binades.csv", binade_columns, sizeof(BinadeRecord), LIST(binades)},
    [RECORD_HISTOGRAM] = {"histogram.csv", histogram_columns, sizeof(HistogramRecord),
                          LIST(histogram)},
    [RECORD_FAULT] = {"faults.csv", fault_columns, sizeof(FaultRecord), LIST(faults)},
    [RECORD_ENVELOPE] = {"envelope.csv", envelope_columns, sizeof(EnvelopeRecord), LIST(envelope)},
    [RECORD_SPEED] = {"speed.csv", speed_columns, sizeof(SpeedRecord), LIST(speed)},
};

const Column *key_columns(RecordKind kind) {
    return kind == RECORD_CASE ? case_key : other_key;
}

char *required_columns(RecordKind kind) {
    GString *names = g_string_new(key_columns(kind)->name);
    g_string_append(names, ",dtype,mode");
    for (const Column *column = record_files[kind].columns; column->name; column++)
        if (column->need != COLUMN_OPTIONAL)
            g_string_append_printf(names, ",%s", column->name);
    return g_string_free(names, false);
}
