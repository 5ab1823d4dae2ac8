#include "harness/gate/rules.h"

#include <math.h>
#include <string.h>

const SlackName slack_names[SLACKS] = {
    [SLACK_ULP] = {"allow-ulp", "allow_ulp", 0, false},
    [SLACK_ABSOLUTE] = {"allow-abs", "allow_abs", 0, false},
    [SLACK_BINADE] = {"allow-binade", "allow_binade", 1, false},
    [SLACK_MISROUNDED] = {"allow-misrounded", "allow_misrounded", 1, true},
    [SLACK_SLOWDOWN] = {"allow-slowdown", "allow_slowdown", 5, true},
};

static bool check_slack(Row *row, const SlackName *name, GError **error) {
    const char *text = row_get(row, name->column);
    if (name->is_percent && g_str_has_suffix(text, "%")) {
        g_autofree char *number = g_strndup(text, strlen(text) - 1);
        row_set(row, name->column, g_strchomp(number));
    }
    double value;
    return row_number(row, name->column, &value, error) &&
           (value >= 0 || row_refuse(row, name->column, "but it must be 0 or more", error));
}

static bool check_acceptance(const Row *row, GError **error) {
    uint64_t digest;
    if (g_ascii_strcasecmp(row_get(row, "accept"), "missing") != 0 &&
        !row_digest(row, "accept", &digest, NULL))
        return row_refuse(row, "accept", "neither the 16 hex digits of a digest nor 'missing'",
                          error);
    return !row_is_empty(row, "reason") ||
           error_set(error, ERROR_INPUT, "%s: an accepted change needs a reason", row_origin(row));
}

static bool check_rule(Row *row, GError **error) {
    bool has_effect = !row_is_empty(row, "accept");
    if (row_is_empty(row, "op"))
        return error_set(error, ERROR_INPUT, "%s: op is empty; write * for every op",
                         row_origin(row));
    if (has_effect && !check_acceptance(row, error))
        return false;
    for (const SlackName *name = slack_names; name < slack_names + SLACKS; name++) {
        if (row_is_empty(row, name->column))
            continue;
        if (!check_slack(row, name, error))
            return false;
        has_effect = true;
    }
    return has_effect || error_set(error, ERROR_INPUT,
                                   "%s: the rule sets none of accept, allow_ulp, allow_abs, "
                                   "allow_binade, allow_misrounded and allow_slowdown",
                                   row_origin(row));
}

Table *gate_rules_read(const char *path, GError **error) {
    g_autoptr(Table) rules = table_read(path, "op", error);
    for (size_t i = 0; rules && i < table_count(rules); i++)
        if (!check_rule(table_row(rules, i), error))
            return NULL;
    return g_steal_pointer(&rules);
}

static bool matches(const Row *rule, const Row *row, const char *column) {
    return row_is_empty(rule, column) || row_is(rule, column, "*") ||
           g_ascii_strcasecmp(row_get(rule, column), row_get(row, column)) == 0;
}

void gate_rules_apply(const Table *rules, const Row *row, const char *state, Rule *rule,
                      GHashTable *used) {
    for (size_t i = 0; i < table_count(rules); i++) {
        Row *line = table_row(rules, i);
        if (!matches(line, row, "op") || !matches(line, row, "dtype") ||
            !matches(line, row, "mode"))
            continue;
        for (Slack slack = 0; slack < SLACKS; slack++) {
            double value = row_number_or(line, slack_names[slack].column, NAN);
            if (!isnan(value)) {
                rule->slack[slack] = value;
                g_hash_table_add(used, line);
            }
        }
        if (*state && g_ascii_strcasecmp(row_get(line, "accept"), state) == 0) {
            rule->reason = row_get(line, "reason");
            g_hash_table_add(used, line);
        }
    }
}
