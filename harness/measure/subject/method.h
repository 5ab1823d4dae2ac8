// What a kind of subject implements in order to be run. To add a kind, add it to SubjectKind, write
// its RunnerMethods in a file of this folder, and list them in runner.c.
#pragma once

#include "harness/measure/subject/runner.h"

// Each does what the function of runner.h with its name says.
typedef struct RunnerMethods {
    size_t size; // of the kind's own state, whose first member is a Runner
    char *(*code)(Jit *, const Subject *, bool as_ir, GError **);
    // The state is zero but for its Runner. `close` is called even if this fails.
    bool (*open)(Runner *, GError **);
    void (*close)(Runner *);
    bool (*apply_all)(Runner *, const SubjectArrays *, uint64_t count, GError **); // count > 0
    // These may be NULL.
    bool (*apply_consecutive)(Runner *, uint32_t x, const SubjectArrays *, uint32_t count,
                              GError **);
    bool (*check)(Runner *, GError **);
} RunnerMethods;

struct Runner {
    const RunnerMethods *methods;
    const Lab *lab;
    const Case *c;
    char *code;
    const char *note; // for runner_note; `open` may set it
    // Results that were asked for and never written. `apply_all` adds to these.
    uint64_t unwritten;
    Sample unwritten_example;
    bool counting; // between runner_begin_pass and runner_end_pass
};

extern const RunnerMethods generated_methods, user_kernel_methods, host_methods, opencl_methods,
    callback_methods;

// Such as "x=0x1p+0, y=0x1.8p+1". The caller frees it.
char *runner_describe_input(const Subject *subject, const Sample *sample);
