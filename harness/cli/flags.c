#include "harness/cli/flags.h"

// The shared flags that are no keys of a spec.
static const struct {
    unsigned group;
    Key key;
} own_flags[] = {
    {KEYS_FOLDER, {"out", KEY_VALUE, "DIR", "the result folder (default results/latest)"}},
    {KEYS_FOLDER, {"add", KEY_SWITCH, NULL, "keep the other measurements that the folder holds"}},
    {KEYS_FOLDER, {"replace", KEY_SWITCH, NULL, "drop them"}},
    {KEYS_FOLDER, {"no-charts", KEY_SWITCH, NULL, "write the CSV files alone"}},
    {KEYS_FOLDER,
     {"brief", KEY_SWITCH, NULL, "leave out the large files that say where the errors lie"}},
    {KEYS_OUTPUT,
     {"csv", KEY_SWITCH, NULL, "the main table as CSV on standard output, and nothing else there"}},
    {KEYS_OUTPUT, {"quiet", KEY_SWITCH, NULL, "print only failures and errors"}},
    {KEYS_OUTPUT,
     {"dry-run", KEY_SWITCH, NULL, "list the cases with a time estimate, and run nothing"}},
};

const FlagSection flag_sections[] = {
    {KEYS_FUNCTION, "Function"},    {KEYS_CODE, "Code"},     {KEYS_WHERE, "Where"},
    {KEYS_INPUTS, "Inputs"},        {KEYS_LIMITS, "Limits"}, {KEYS_LAUNCH, "Launch"},
    {KEYS_SEARCH, "Search"},        {KEYS_SCREEN, "Method"}, {KEYS_GATE, "Thresholds"},
    {KEYS_FOLDER, "Result folder"}, {KEYS_OUTPUT, "Output"}, {0},
};

// The next shared flag that is in one of the groups, or NULL. *index starts as 0.
static const Key *next_in(unsigned groups, size_t *index) {
    for (; *index < G_N_ELEMENTS(own_flags); ++*index)
        if (own_flags[*index].group & groups)
            return &own_flags[(*index)++].key;
    KeyGroup group = 0;
    const Key *key = NULL;
    do
        key = spec_key((*index)++ - G_N_ELEMENTS(own_flags), &group);
    while (key && !(group & groups));
    return key;
}

Key *flags_of_groups(unsigned groups) {
    GArray *keys = g_array_new(true, false, sizeof(Key));
    size_t index = 0;
    for (const Key *key = NULL; (key = next_in(groups, &index));)
        g_array_append_vals(keys, key, 1);
    return (Key *)g_array_free(keys, false);
}

static const Key *find_own(const Command *command, const char *name) {
    for (const Key *flag = command->flags; flag && flag->name; flag++)
        if (g_str_equal(flag->name, name))
            return flag;
    return NULL;
}

const Key *flags_find(const Command *command, const char *name) {
    const Key *flag = find_own(command, name);
    g_auto(GStrv) without = g_strsplit(command->without ? command->without : "", ",", 0);
    if (flag || g_strv_contains((const char *const *)without, name))
        return flag;
    size_t index = 0;
    do
        flag = next_in(command->groups, &index);
    while (flag && !g_str_equal(flag->name, name));
    return flag;
}

bool flags_shared(const Command *command, const char *name) {
    return !find_own(command, name) && flags_find(command, name);
}

const char **flags_names(const Command *command) {
    GPtrArray *names = g_ptr_array_new();
    g_autofree Key *shared = flags_of_groups(command->groups);
    for (const Key *flag = command->flags; flag && flag->name; flag++)
        g_ptr_array_add(names, (char *)flag->name);
    for (const Key *flag = shared; flag->name; flag++)
        if (flags_shared(command, flag->name))
            g_ptr_array_add(names, (char *)flag->name);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, false);
}
