// Limits to and from words. The published ones are in bounds_published.c.
#include "reference/score/bounds.h"

#include "reference/number/value.h"

#include <math.h>
#include <string.h>

// Leaves room in Bound.words for all that bound_allow adds, twice over.
enum { MOST_CHARACTERS = 400 };

// Each reader takes what it names from *at, after any spaces, or is false.
static bool read_word(const char **at, const char *word) {
    const char *start = *at + strspn(*at, " ");
    if (g_ascii_strncasecmp(start, word, strlen(word)) != 0)
        return false;
    *at = start + strlen(word);
    return true;
}

// A float, pi or a power of two, with an optional minus.
static bool read_number(const char **at, double *value) {
    double sign = read_word(at, "-") ? -1 : 1;
    if (read_word(at, "pi")) {
        *value = sign * M_PI; // the last double below pi
        return true;
    }
    bool power = read_word(at, "2^");
    char *end;
    double number = g_ascii_strtod(*at, &end);
    bool found = end != *at && !isnan(number);
    *value = sign * (power ? exp2(number) : number);
    *at = end;
    return found;
}

static bool read_term(const char **at, Allowance *allowance) {
    if (read_word(at, "any")) {
        allowance->ulp = INFINITY;
        allowance->anything = true;
        return true;
    }
    double amount, growth = 0;
    if (!read_number(at, &amount) || amount < 0)
        return false;
    if (read_word(at, "+") && !(read_number(at, &growth) && growth > 0 && read_word(at, "|x|")))
        return false;
    double *member = read_word(at, "step")  ? &allowance->steps
                     : growth > 0           ? NULL
                     : read_word(at, "ulp") ? &allowance->ulp
                     : read_word(at, "abs") ? &allowance->absolute
                     : read_word(at, "rel") ? &allowance->relative
                                            : NULL;
    // An allowance has room for one term that grows.
    if (!member || (growth > 0 && allowance->steps_per_x > 0))
        return false;
    *at += **at == 's';
    *member = fmax(*member, amount);
    if (growth > 0) {
        allowance->steps_at_zero = amount;
        allowance->steps_per_x = growth;
    }
    return true;
}

// Adds to the allowance.
static bool read_terms(const char **at, Allowance *allowance) {
    do {
        if (!read_term(at, allowance))
            return false;
    } while (read_word(at, "or "));
    return true;
}

static bool read_argument(const char **at, Limit *limit) {
    limit->of_magnitude = read_word(at, "|");
    limit->argument = read_word(at, "x") ? 0 : read_word(at, "y") ? 1 : read_word(at, "z") ? 2 : -1;
    return limit->argument >= 0 && (!limit->of_magnitude || read_word(at, "|"));
}

// A limit's range has its ends, so an open end moves in by one double.
static bool read_range(const char **at, Limit *limit) {
    bool open_low = read_word(at, "(");
    if ((!open_low && !read_word(at, "[")) || !read_number(at, &limit->low) ||
        !read_word(at, ",") || !read_number(at, &limit->high))
        return false;
    bool open_high = read_word(at, ")");
    limit->low = open_low ? nextafter(limit->low, INFINITY) : limit->low;
    limit->high = open_high ? nextafter(limit->high, -INFINITY) : limit->high;
    return (open_high || read_word(at, "]")) && limit->low <= limit->high;
}

static bool read_limit(const char *at, Limit *limit) {
    *limit = (Limit){.given = true, .low = -INFINITY, .high = INFINITY, .inside = ALLOWANCE_NONE};
    if (!read_terms(&at, &limit->inside))
        return false;
    limit->outside = limit->inside;
    if (read_word(&at, "for")) {
        if (!read_argument(&at, limit))
            return false;
        bool outside = read_word(&at, "outside");
        Allowance *other = outside ? &limit->inside : &limit->outside;
        *other = ALLOWANCE_NONE;
        if ((!outside && !read_word(&at, "in")) || !read_range(&at, limit) ||
            !read_word(&at, "; else") || !read_terms(&at, other))
            return false;
    }
    while (read_word(&at, "; or")) {
        const char *again = at;
        if (!read_terms(&at, &limit->inside) || !read_terms(&again, &limit->outside))
            return false;
    }
    return at[strspn(at, " ")] == '\0';
}

bool bound_parse(const char *words, Bound *bound, GError **error) {
    *bound = (Bound){0};
    if (strlen(words) > MOST_CHARACTERS)
        return error_set(error, ERROR_INPUT, "a bound may have at most %d characters",
                         MOST_CHARACTERS);
    if (*words && !read_limit(words, &bound->limit))
        return error_set(error, ERROR_INPUT,
                         "'%s' is not a bound; write it like '2 steps', '4 ulp or 1e-6 abs' or '9 "
                         "steps for |x| in [0, 8); else any'",
                         words);
    g_strlcpy(bound->words, words, sizeof bound->words);
    return true;
}

static void allow(Bound *bound, double amount, const char *unit) {
    if (!(amount >= 0))
        return;
    bool ranged = strchr(bound->words, ';') && !strstr(bound->words, "; or");
    const char *joint = !bound->limit.given ? "" : ranged ? "; or " : " or ";
    g_autofree char *words =
        g_strdup_printf("%s%s%s %s", bound->words, joint,
                        value_decimal(&format_f64, double_bits(amount)).text, unit);
    g_strlcpy(bound->words, words, sizeof bound->words);
    read_limit(words, &bound->limit);
}

void bound_allow(Bound *bound, double max_ulp, double absolute, double relative) {
    allow(bound, max_ulp, "ulp");
    allow(bound, absolute, "abs");
    allow(bound, relative, "rel");
}

double bound_allowed_ulp(const Allowance *allowance, double x) {
    double more = allowance->steps_per_x > 0 ? floor(fabs(allowance->steps_per_x * x)) : 0;
    if (allowance->absolute >= 0 || allowance->relative >= 0 || isnan(more) ||
        isinf(allowance->ulp))
        return -1;
    double steps = fmax(allowance->steps, allowance->steps_at_zero + more);
    return fmax(allowance->ulp, allowance->steps >= 0 ? steps + 0.5 : -1);
}

void bound_allow_steps(Bound *bound, double steps) {
    allow(bound, steps, steps == 1 ? "step" : "steps");
}
