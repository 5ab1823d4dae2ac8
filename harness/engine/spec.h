// What to measure, on which inputs, where, and within which limits. The command line and the C
// library both fill in a spec by key, and spec.c has one row for each key: its name, its help, its
// range and its member. A spec holds only what was asked for; the plan supplies the defaults.
//
// A spec owns its memory. A copy made by assignment borrows it, and may be given other values.
#pragma once

#include "harness/engine/plan/launch.h"
#include "harness/gate/rules.h"

#define SPEC_MOST_SAMPLES ((uint64_t)1 << 40)

// The values of a key that may be given several times. Starts as zeros.
typedef struct Texts {
    const char **items; // then NULL, unless there are none
    size_t count;
} Texts;

typedef struct Shard {
    unsigned part, count; // part counts from 1; both are 0 for the whole
} Shard;

// A function of the program that called the library.
typedef struct NamedCallback {
    const char *name;
    const Callback *callback;
} NamedCallback;

// How a whole kernel is launched.
typedef struct KernelKeys {
    const char *args;
    Count per_block, multiple, count;
} KernelKeys;

#define KERNEL_KEYS_MISUSED "--args, --per-block, --multiple and --count are for a whole kernel"

typedef struct Spec {
    // The functions.
    Texts ops, formulas, implementations;
    const NamedCallback *callbacks; // borrowed; no key sets them
    size_t callback_count;
    Texts references, arrays, scalars, dtypes;
    const Format *out_dtype;

    // How they are compiled and launched.
    // The first came before any implementation, the second after the rival, the others after each.
    KernelKeys *kernel_keys;
    size_t kernel_key_count;
    size_t keyed; // which of them the next such key goes to
    Mode mode;    // with fast_math, the modes that it implies need not be set
    int arch;
    const char *libdevice;
    Texts libraries, include_folders, defines;

    const char *device;
    Count jobs;
    Shard shard;
    Figure timeout;

    bool exhaustive;
    Count samples, seed;
    Texts ranges;
    Count distribution; // a Distribution

    const char *bounds;
    Figure max_ulp, atol, rtol, max_bias;
    Texts required;

    bool size_ladder; // "sizes" was given, with or without a list
    ValueList axes[AXES];
    Texts strides, offsets;
    bool in_place, scalar_in_memory;

    bool no_screen;
    Figure seconds;
    bool fresh, trace;

    bool exact;
    Figure slack[SLACKS];
    const char *rules;

    GPtrArray *memory;
} Spec;

Spec *spec_new(void);
void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

// `value` is NULL or "" for a key that is given none.
bool spec_set(Spec *spec, const char *key, const char *value, GError **error);

// The keys of implementation number `index`: those that followed it, those that came before any,
// and any that was given just once.
KernelKeys spec_kernel_keys(const Spec *spec, int index);

enum { SPEC_RIVAL = -1 };

// Says that an implementation outside the spec has been named, such as the one to compare with. Its
// number is SPEC_RIVAL.
void spec_note_rival(Spec *spec);

// NULL, with an error that lists the formats, for an unknown one.
const Format *spec_find_format(const char *name, GError **error);

// The keys, for whoever offers them to people.

typedef enum KeyKind {
    KEY_SWITCH,
    KEY_VALUE,
    KEY_OPTIONAL_VALUE, // such as sizes [LIST]
    KEY_REPEATED,       // each value adds to a list
} KeyKind;

typedef struct Key {
    const char *name;
    KeyKind kind;
    const char *value_name;
    const char *help;
} Key;

typedef enum KeyGroup {
    KEYS_FUNCTION = 1 << 0, // what is computed, in which formats
    KEYS_CODE = 1 << 1,     // the code that computes it, and how that is compiled
    KEYS_WHERE = 1 << 2,
    KEYS_INPUTS = 1 << 3,
    KEYS_LIMITS = 1 << 4,
    KEYS_LAUNCH = 1 << 5,
    KEYS_SCREEN = 1 << 6,
    KEYS_SEARCH = 1 << 7,
    KEYS_GATE = 1 << 8,
} KeyGroup;

// The keys in order, counting from 0, and then NULL.
const Key *spec_key(size_t index, KeyGroup *group);

bool spec_has_key(const char *name);
