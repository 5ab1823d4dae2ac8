#include "harness/cli/flags.h"

#include "harness/engine/speed_job.h"

static const Flag what_flags[] = {
    {"op", FLAG_REPEATED, "NAME[,NAME...]", "ops or named formulas from `bench list`, or all"},
    {"expr", FLAG_REPEATED, "[NAME:=]FORMULA", "a formula over x, y, z and named scalars"},
    {"impl", FLAG_REPEATED, "FILE[:SYMBOL]",
     "your own code: a scalar function (.ll, .bc, .cu) or a whole kernel (.ptx)"},
    {"ref", FLAG_VALUE, "FORMULA", "the right answer (default: the formula over the reals)"},
    {"scalar", FLAG_REPEATED, "NAME=VALUE", "the value of a named scalar"},
    {"args", FLAG_VALUE, "LIST",
     "a PTX kernel's parameters, such as x,y,out,n,a (default: inputs, output, count)"},
    {"per-block", FLAG_VALUE, "N", "how many elements a block of a PTX kernel handles"},
    {"dtype", FLAG_REPEATED, "LIST", "f32 (default), f64, f16, bf16, i32, u32, i64, u64"},
    {"out-dtype", FLAG_VALUE, "DTYPE", "the format of the result, to measure a conversion"},
    {"round-each", FLAG_SWITCH, NULL, "round f16 and bf16 after each operation, not once"},
    {"ftz", FLAG_SWITCH, NULL, "flush f32 subnormals to zero"},
    {"fmad", FLAG_SWITCH, NULL, "contract products and sums into fused multiply-adds"},
    {"approx-div", FLAG_SWITCH, NULL, "approximate f32 division"},
    {"approx-sqrt", FLAG_SWITCH, NULL, "approximate f32 square root"},
    {"fast-math", FLAG_SWITCH, NULL, "those four and the fast intrinsics, as in nvcc"},
    {"arch", FLAG_VALUE, "sm_NN", "the architecture (default: the GPU's own, or sm_90)"},
    {"libdevice", FLAG_VALUE, "FILE", "the library under test (default: the installed one)"},
    {0},
};

static const Flag where_flags[] = {
    {"device", FLAG_VALUE, "auto|cpu|cuda[:N]", "default auto: a GPU if one works, else the CPU"},
    {"jobs", FLAG_VALUE, "N", "host threads (default: all cores)"},
    {"shard", FLAG_VALUE, "K/N", "only part K of N of the cases, counting from 1"},
    {"timeout", FLAG_VALUE, "SECONDS", "give up on a kernel that runs longer (default 60)"},
    {0},
};

static const Flag input_flags[] = {
    {"exhaustive", FLAG_SWITCH, NULL, "every input, up to 2^40 of them"},
    {"samples", FLAG_VALUE, "N", "this many seeded inputs, such as 1000, 1e6, 16M or 2^30"},
    {"seed", FLAG_VALUE, "N", "the seed of the samples (default 1)"},
    {"range", FLAG_REPEATED, "[ARG=]LO:HI",
     "only these values, ends included, for x, y or z, or else for every argument"},
    {"dist", FLAG_VALUE, "bits|uniform|normal",
     "how samples are drawn (default: edge values, every binade and everyday values)"},
    {0},
};

static const Flag limit_flags[] = {
    {"bounds", FLAG_VALUE, "cuda|opencl|none|FILE",
     "published or your own bounds (default cuda, for catalog ops in the default mode)"},
    {"max-ulp", FLAG_VALUE, "N", "the largest error allowed, in ULP"},
    {"atol", FLAG_VALUE, "N", "an absolute error allowed; an input within any limit passes"},
    {"rtol", FLAG_VALUE, "N", "a relative error allowed"},
    {0},
};

static const Flag output_flags[] = {
    {"out", FLAG_VALUE, "DIR", "the result folder (default results/latest)"},
    {"no-charts", FLAG_SWITCH, NULL, "write the CSV files alone"},
    {"csv", FLAG_SWITCH, NULL, "the main table as CSV on standard output, and nothing else there"},
    {"quiet", FLAG_SWITCH, NULL, "print only failures and errors"},
    {"dry-run", FLAG_SWITCH, NULL, "list the cases with a time estimate, and run nothing"},
    {0},
};

const FlagSection flag_sections[] = {
    {FLAGS_WHAT, "What", what_flags},
    {FLAGS_WHERE, "Where", where_flags},
    {FLAGS_INPUTS, "Inputs", input_flags},
    {FLAGS_LIMITS, "Limits", limit_flags},
    {FLAGS_LAUNCH, "Launch", speed_flags},
    {FLAGS_OUTPUT, "Output", output_flags},
    {0},
};

static const Flag *find_in(const Flag *flags, const char *name) {
    for (const Flag *flag = flags; flag && flag->name; flag++)
        if (g_str_equal(flag->name, name))
            return flag;
    return NULL;
}

const Flag *flags_find(const Command *command, const char *name) {
    const Flag *flag = find_in(command->flags, name);
    g_auto(GStrv) without = g_strsplit(command->without ? command->without : "", ",", 0);
    if (flag || g_strv_contains((const char *const *)without, name))
        return flag;
    for (const FlagSection *section = flag_sections; section->title && !flag; section++)
        if (command->groups & section->group)
            flag = find_in(section->flags, name);
    return flag;
}

static void add_names(GPtrArray *names, const Command *command, const Flag *flags) {
    for (const Flag *flag = flags; flag && flag->name; flag++)
        if (flags_find(command, flag->name) == flag)
            g_ptr_array_add(names, (char *)flag->name);
}

const char **flags_names(const Command *command) {
    GPtrArray *names = g_ptr_array_new();
    add_names(names, command, command->flags);
    for (const FlagSection *section = flag_sections; section->title; section++)
        add_names(names, command, section->flags);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, false);
}
