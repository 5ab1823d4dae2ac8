#include "harness/gate/rules.h"

#include "harness/files/folder.h"
#include "harness/results/words.h"
#include "support/code_hash.h"

#include <string.h>

const SlackName slack_names[SLACKS] = {
    [SLACK_ULP] = {"allow-ulp", "allow_ulp", 0, false},
    [SLACK_ABSOLUTE] = {"allow-abs", "allow_abs", 0, false},
    [SLACK_BINADE] = {"allow-binade", "allow_binade", 1, false},
    [SLACK_MISROUNDED] = {"allow-misrounded", "allow_misrounded", 1, true},
    [SLACK_SLOWDOWN] = {"allow-slowdown", "allow_slowdown", 5, true},
};

static void rule_free(void *data) {
    Rule *rule = data;
    char *texts[] = {rule->op, rule->dtype, rule->mode, rule->accept, rule->reason, rule->origin};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(rule);
}

static bool matches_all(const char *pattern) {
    return !*pattern || g_str_equal(pattern, "*");
}

static bool read_slack(Row *row, const SlackName *name, Figure *slack, GError **error) {
    const char *text = row_get(row, name->column);
    if (name->is_percent && g_str_has_suffix(text, "%")) {
        g_autofree char *number = g_strndup(text, strlen(text) - 1);
        row_set(row, name->column, g_strchomp(number));
    }
    slack->known = *text;
    return !*text || (row_number(row, name->column, &slack->value, error) &&
                      (slack->value >= 0 ||
                       row_refuse(row, name->column, "but it must be 0 or more", error)));
}

static bool check_acceptance(const Row *row, const Rule *rule, GError **error) {
    uint64_t digest;
    if (!g_str_equal(rule->accept, "missing") && !row_digest(row, "accept", &digest, NULL))
        return row_refuse(row, "accept", "neither the 16 hex digits of a digest nor 'missing'",
                          error);
    return *rule->reason ||
           error_set(error, ERROR_INPUT, "%s: an accepted change needs a reason", rule->origin);
}

// A misspelt type or mode would match no case, so that a stricter threshold would not hold. A mode
// is brought into the one spelling that mode_name() gives.
static bool read_cases(const Row *row, Rule *rule, GError **error) {
    if (!matches_all(rule->dtype) && !format_find(rule->dtype)) {
        g_autoptr(GString) types = g_string_new("not one of *");
        for (const Format *const *format = format_all; *format; format++)
            g_string_append_printf(types, ", %s", (*format)->name);
        return row_refuse(row, "dtype", types->str, error);
    }
    Mode mode;
    if (matches_all(rule->mode))
        return true;
    if (!mode_parse(rule->mode, &mode, error)) {
        g_prefix_error(error, "%s: ", rule->origin);
        return false;
    }
    g_free(rule->mode);
    rule->mode = mode_name(mode);
    return true;
}

static bool read_rule(Row *row, Rule *rule, GError **error) {
    *rule = (Rule){.op = g_strdup(row_get(row, "op")),
                   .dtype = g_ascii_strdown(row_get(row, "dtype"), -1),
                   .mode = g_ascii_strdown(row_get(row, "mode"), -1),
                   .accept = g_ascii_strdown(row_get(row, "accept"), -1),
                   .reason = g_strdup(row_get(row, "reason")),
                   .origin = g_strdup(row_origin(row))};
    bool has_effect = *rule->accept;
    if (!*rule->op)
        return error_set(error, ERROR_INPUT, "%s: op is empty; write * for every op", rule->origin);
    if (!read_cases(row, rule, error) || (has_effect && !check_acceptance(row, rule, error)))
        return false;
    for (Slack slack = 0; slack < SLACKS; slack++) {
        if (!read_slack(row, &slack_names[slack], &rule->slack[slack], error))
            return false;
        has_effect |= rule->slack[slack].known;
    }
    return has_effect ||
           error_set(error, ERROR_INPUT,
                     "%s: the rule sets neither accept nor a threshold such as allow_ulp",
                     rule->origin);
}

char *rules_default_path(const char *baseline_folder) {
    return g_build_filename(baseline_folder, "rules.csv", NULL);
}

Rules *rules_read(const char *path, GError **error) {
    g_autoptr(Table) table = table_read(path, "op", error);
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    for (size_t i = 0; table && i < table_count(table); i++) {
        g_ptr_array_add(rules, g_new(Rule, 1));
        if (!read_rule(table_row(table, i), rules->pdata[i], error))
            return NULL;
    }
    return table ? g_steal_pointer(&rules) : NULL;
}

static bool matches(const char *pattern, const char *text) {
    return matches_all(pattern) || g_ascii_strcasecmp(pattern, text) == 0;
}

// The first 16 hex digits of the hash of a case's code, or "" unless all of that is known.
static FigureText code_text(const CaseResult *result) {
    FigureText code = {""};
    if (code_hash_is_whole(result->record.ptx_sha256))
        g_strlcpy(code.text, result->record.ptx_sha256, 16 + 1);
    return code;
}

static bool accepts(const Rule *rule, const CaseResult *now) {
    if (!now)
        return g_str_equal(rule->accept, "missing");
    return *rule->accept && now->accuracy &&
           (g_str_equal(rule->accept, digest_text(now->accuracy->digest).text) ||
            g_str_equal(rule->accept, code_text(now).text));
}

void rules_apply(const Rules *rules, const CaseRecord *named, const CaseResult *now, CaseRule *rule,
                 GHashTable *used) {
    g_autofree char *mode = mode_name(named->mode);
    for (guint i = 0; i < rules->len; i++) {
        Rule *line = rules->pdata[i];
        if (!matches(line->op, named->name) || !matches(line->dtype, named->dtype->name) ||
            !matches(line->mode, mode))
            continue;
        for (Slack slack = 0; slack < SLACKS; slack++)
            if (line->slack[slack].known) {
                rule->slack[slack] = line->slack[slack].value;
                g_hash_table_add(used, line);
            }
        if (accepts(line, now)) {
            rule->reason = line->reason;
            g_hash_table_add(used, line);
        }
    }
}

// The digest of a sample misses a later change at other inputs, so the code stands for it.
static FigureText state_text(const CaseResult *now) {
    if (!now)
        return (FigureText){"missing"};
    bool by_code = *code_text(now).text && now->accuracy->coverage != COVERAGE_EXHAUSTIVE;
    return by_code ? code_text(now) : digest_text(now->accuracy->digest);
}

bool rules_add_acceptance(const char *path, const CaseRecord *named, const CaseResult *now,
                          const char *reason, GError **error) {
    if (!*state_text(now).text)
        return error_set(error, ERROR_INPUT, "%s has neither a digest nor code to be accepted by",
                         now->key);
    g_autoptr(Table) row = table_new("");
    g_autofree char *mode = mode_name(named->mode);
    Row *cells = table_add_row(row);
    row_set(cells, "op", named->name);
    row_set(cells, "dtype", named->dtype->name);
    row_set(cells, "mode", mode);
    row_set(cells, "accept", state_text(now).text);
    row_set(cells, "reason", reason);
    g_autofree char *text = table_text_appended(path, cells, error);
    return text && file_replace(path, text, error);
}
