// The formula parser: recursive descent, with C's precedence. Each parsing function gives the index
// of a node, or FAILED once the error is set.
#include "reference/formula/formula.h"
#include "reference/formula/names.h"
#include "reference/number/real.h"
#include "reference/number/value.h"

#include <string.h>

enum { FAILED = -1, EXCERPT_BYTES = 40 };

typedef struct Parser {
    const char *text, *at;
    const Vocabulary *vocabulary;
    Formula *formula;
    GHashTable *known;       // a node's description to its index, so that equal ones are one node
    GHashTable *temporaries; // a name to its node's index
    int depth;
    const char *on_bits; // where a function is called that only works as the whole formula
    GError **error;
} Parser;

typedef struct Operator {
    const char *text;
    const char *function; // of NODE_CALL
    NodeKind kind;
    int level; // the higher binds tighter
    bool swapped;
} Operator;

// A longer spelling comes before its prefix.
static const Operator operators[] = {
    {"||", NULL, NODE_OR, 1, false},         {"&&", NULL, NODE_AND, 2, false},
    {"==", NULL, NODE_EQUAL, 3, false},      {"!=", NULL, NODE_NOT_EQUAL, 3, false},
    {"<=", NULL, NODE_LESS_EQUAL, 4, false}, {">=", NULL, NODE_LESS_EQUAL, 4, true},
    {"<", NULL, NODE_LESS, 4, false},        {">", NULL, NODE_LESS, 4, true},
    {"+", "add", NODE_CALL, 5, false},       {"-", "sub", NODE_CALL, 5, false},
    {"*", "mul", NODE_CALL, 6, false},       {"/", "div", NODE_CALL, 6, false},
};

const Format *formula_cast_format(const char *name) {
    return format_find(names_without_alias(name));
}

G_GNUC_PRINTF(3, 4)
static int fail(const Parser *parser, const char *where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    // All before `where` was accepted, so it is ASCII and a byte is a column.
    size_t offset = (size_t)(where - parser->text);
    size_t skipped = offset > EXCERPT_BYTES ? offset - EXCERPT_BYTES : 0;
    size_t shown = strnlen(where, EXCERPT_BYTES);
    g_autofree char *excerpt =
        g_utf8_make_valid(parser->text + skipped, (gssize)(offset - skipped + shown));
    error_format(parser->error, ERROR_INPUT, "column %zu of the formula '%s%s%s': %s", offset + 1,
                 skipped ? "..." : "", g_strdelimit(excerpt, "\r\n\t\f\v", ' '),
                 where[shown] ? "..." : "", reason);
    return FAILED;
}

static const char *peek(Parser *parser) {
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    return parser->at;
}

static bool accept(Parser *parser, char c) {
    if (*peek(parser) != c)
        return false;
    parser->at++;
    return true;
}

static bool is_name_part(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

static int unexpected(Parser *parser, const char *expected) {
    const char *at = peek(parser);
    if (*at == '^' || (at[0] == '*' && at > parser->text && at[-1] == '*'))
        return fail(parser, at - (*at == '*'), "there is no power operator; write pow(x, 2)");
    if (*at == '%')
        return fail(parser, at, "there is no %% operator; write fmod(x, y)");
    if (*at == '=')
        return fail(parser, at, "compare with ==, or define a temporary as in t = x*x; t + 1");
    if (*at & 0x80)
        return fail(parser, at, "expected %s, but found a character that is not ASCII", expected);
    if (!*at)
        return fail(parser, at, "expected %s, but the formula ends", expected);
    if (!g_ascii_isprint(*at))
        return fail(parser, at, "expected %s, but found a control character", expected);
    return fail(parser, at, "expected %s, but found '%c'", expected, *at);
}

static int too_many_nodes(const Parser *parser) {
    return fail(parser, parser->at, "a formula may have at most %d values and operations",
                FORMULA_MAX_NODES);
}

// The node equal to this one, which is added if it is new. Copies its literal.
static int intern(Parser *parser, Node node) {
    g_autofree char *key =
        g_strdup_printf("%d %d %d %d %d %p %p %s", node.kind, node.operands[0], node.operands[1],
                        node.operands[2], node.index, (const void *)node.function,
                        (const void *)node.format, node.literal ? node.literal : "");
    gpointer index;
    if (g_hash_table_lookup_extended(parser->known, key, NULL, &index))
        return GPOINTER_TO_INT(index);
    Formula *formula = parser->formula;
    if (formula->count == FORMULA_MAX_NODES)
        return too_many_nodes(parser);
    node.literal = g_strdup(node.literal);
    formula->nodes[formula->count] = node;
    g_hash_table_insert(parser->known, g_steal_pointer(&key), GINT_TO_POINTER(formula->count));
    return formula->count++;
}

// Also knows C's names, with or without their f, and CUDA's for the fast intrinsics.
static const Function *find_function(const Parser *parser, const char *name, const char *where) {
    g_autoptr(GError) unknown = NULL;
    const Function *function = parser->vocabulary->function(names_without_alias(name), &unknown);
    if (!function && g_str_has_suffix(name, "f")) {
        g_autofree char *stem = g_strndup(name, strlen(name) - 1);
        const char *plain = names_without_alias(stem);
        g_autofree char *own =
            g_str_has_prefix(plain, "__") ? g_strconcat("fast_", plain + 2, NULL) : g_strdup(plain);
        function = parser->vocabulary->function(own, NULL);
    }
    if (!function)
        fail(parser, where, "%s", unknown->message);
    return function;
}

static int intern_operation(Parser *parser, Node node, const char *function) {
    for (int k = 0; k < node.operand_count; k++)
        if (node.operands[k] == FAILED)
            return FAILED;
    node.function = function ? find_function(parser, function, parser->at) : NULL;
    return function && !node.function ? FAILED : intern(parser, node);
}

static int parse_expression(Parser *parser);
static int parse_statements(Parser *parser);

static Definition find_definition(const Parser *parser, const char *name) {
    const char *predicate = names_predicate(name);
    return predicate ? (Definition){predicate, 1} : parser->vocabulary->definition(name);
}

// Adds a definition's nodes, with the call's operands for x, y and z. Only the number of nodes can
// stop that.
static int expand(const Parser *parser, const char *definition, const Node *call) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int k = 0; k < call->operand_count; k++)
        g_hash_table_insert(names, g_strdup(formula_argument_name(NULL, k)),
                            GINT_TO_POINTER(call->operands[k]));
    Parser inner = {.text = definition,
                    .at = definition,
                    .vocabulary = parser->vocabulary,
                    .formula = parser->formula,
                    .known = parser->known,
                    .temporaries = names};
    int result = parse_statements(&inner);
    return result == FAILED ? too_many_nodes(parser) : result;
}

static int parse_number(Parser *parser) {
    const char *start = parser->at, *end = start;
    bool hex = g_ascii_strncasecmp(start, "0x", 2) == 0;
    char exponent = hex ? 'p' : 'e';
    while (is_name_part(*end) || *end == '.' ||
           ((*end == '+' || *end == '-') && g_ascii_tolower(end[-1]) == exponent))
        end++;
    parser->at = end;
    g_autofree char *literal = g_strndup(start, (size_t)(end - start));
    bool is_f32 = g_ascii_tolower(end[-1]) == 'f' && (!hex || strpbrk(literal, "pP"));
    if (is_f32)
        literal[end - start - 1] = '\0';
    MPFR_DECL_INIT(number, 64);
    int side;
    if (!real_parse(number, literal, &side))
        return fail(parser, start, "this is not a number; a product is written 2*x");
    ValueText rounded = value_text(&format_f32, real_round(&format_f32, number, side));
    return intern(parser, (Node){.kind = NODE_LITERAL, .literal = is_f32 ? rounded.text : literal});
}

// After the opening parenthesis.
static int parse_call(Parser *parser, const char *name, const char *where) {
    Node node = {.kind = NODE_CAST, .format = formula_cast_format(name)};
    if (node.format && !node.format->is_float)
        return fail(parser, where, "a cast is to f16, bf16, f32 or f64");
    Definition definition = find_definition(parser, name);
    if (!node.format && !definition.text) {
        node = (Node){.kind = NODE_CALL, .function = find_function(parser, name, where)};
        if (!node.function)
            return FAILED;
        if (node.function->arity == 1 && !node.function->unary)
            parser->on_bits = where;
    }
    int arity = node.function ? node.function->arity : MAX(definition.arity, 1), count = 0;
    if (!accept(parser, ')')) {
        do {
            int operand = parse_expression(parser);
            if (operand == FAILED)
                return FAILED;
            if (count++ < arity)
                node.operands[node.operand_count++] = operand;
        } while (accept(parser, ','));
        if (!accept(parser, ')'))
            return unexpected(parser, "')'");
    }
    if (count != arity)
        return fail(parser, where, "%s takes %d argument%s, not %d", name, arity,
                    arity == 1 ? "" : "s", count);
    return definition.text ? expand(parser, definition.text, &node) : intern(parser, node);
}

static int parse_variable(Parser *parser, const char *name, const char *where) {
    gpointer index;
    if (g_hash_table_lookup_extended(parser->temporaries, name, NULL, &index))
        return GPOINTER_TO_INT(index);
    const char *argument;
    for (int i = 0; (argument = formula_argument_name(parser->vocabulary->arguments, i)); i++)
        if (strcmp(argument, name) == 0)
            return intern(parser, (Node){.kind = NODE_ARGUMENT, .index = i});
    const char *const *scalars = parser->vocabulary->scalars;
    for (int i = 0; scalars && scalars[i]; i++)
        if (strcmp(scalars[i], name) == 0)
            return intern(parser, (Node){.kind = NODE_SCALAR, .index = i});
    const char *plain = names_without_alias(name);
    if (strcmp(plain, "pi") == 0 || strcmp(plain, "e") == 0)
        return intern(parser, (Node){.kind = *plain == 'e' ? NODE_E : NODE_PI});
    if (names_constant(plain))
        return intern(parser,
                      (Node){.kind = NODE_LITERAL, .literal = (char *)names_constant(plain)});
    if (is_name_part(*peek(parser)) &&
        g_strv_contains((const char *[]){"f32", "f64", "f16", "const", "auto", "return", NULL},
                        plain))
        return fail(parser, where, "leave out '%s', as in t = x*x; t + 1", name);
    if (format_find(plain) || find_definition(parser, name).text ||
        parser->vocabulary->function(plain, NULL))
        return fail(parser, where, "%s is a function; write %s(x)", name, name);
    return fail(parser, where,
                "unknown name '%.40s'; the inputs are x, y and z, --arg NAME adds another, and "
                "--scalar NAME=VALUE adds a number",
                name);
}

// NULL if no name starts here.
static char *read_name(Parser *parser) {
    const char *start = peek(parser);
    if (g_ascii_isdigit(*start) || !is_name_part(*start))
        return NULL;
    while (is_name_part(*parser->at))
        parser->at++;
    return g_strndup(start, (size_t)(parser->at - start));
}

static int parse_primary(Parser *parser) {
    const char *start = peek(parser);
    if (accept(parser, '(')) {
        int inner = parse_expression(parser);
        return inner == FAILED || accept(parser, ')') ? inner : unexpected(parser, "')'");
    }
    if (g_ascii_isdigit(*start) || *start == '.')
        return parse_number(parser);
    g_autofree char *name = read_name(parser);
    if (!name)
        return unexpected(parser, "a value");
    return accept(parser, '(') ? parse_call(parser, name, start)
                               : parse_variable(parser, name, start);
}

static int parse_nested(Parser *parser, int (*parse)(Parser *)) {
    if (parser->depth == FORMULA_MAX_DEPTH)
        return fail(parser, parser->at, "a formula may nest at most %d deep", FORMULA_MAX_DEPTH);
    parser->depth++;
    int result = parse(parser);
    parser->depth--;
    return result;
}

static int parse_unary(Parser *parser) {
    char sign = *peek(parser);
    if (sign != '+' && sign != '-' && sign != '!')
        return parse_primary(parser);
    parser->at++;
    Node node = {.kind = sign == '-' ? NODE_CALL : NODE_NOT,
                 .operand_count = 1,
                 .operands = {parse_nested(parser, parse_unary)}};
    return sign == '+' ? node.operands[0]
                       : intern_operation(parser, node, sign == '-' ? "neg" : NULL);
}

static const Operator *peek_operator(Parser *parser) {
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (strncmp(peek(parser), operators[i].text, strlen(operators[i].text)) == 0)
            return &operators[i];
    return NULL;
}

// Takes the operators of this level and tighter.
static int parse_binary(Parser *parser, int level) {
    int left = parse_unary(parser);
    const Operator *next;
    while (left != FAILED && (next = peek_operator(parser)) && next->level >= level) {
        parser->at += strlen(next->text);
        int right = parse_binary(parser, next->level + 1);
        Node node = {.kind = next->kind, .operand_count = 2};
        node.operands[next->swapped] = left;
        node.operands[!next->swapped] = right;
        left = intern_operation(parser, node, next->function);
    }
    return left;
}

static int parse_conditional(Parser *parser) {
    int condition = parse_binary(parser, 1);
    if (condition == FAILED || !accept(parser, '?'))
        return condition;
    int chosen = parse_expression(parser);
    if (chosen == FAILED)
        return FAILED;
    if (!accept(parser, ':'))
        return unexpected(parser, "':'");
    Node node = {.kind = NODE_SELECT,
                 .operand_count = 3,
                 .operands = {condition, chosen, parse_expression(parser)}};
    return intern_operation(parser, node, NULL);
}

static int parse_expression(Parser *parser) {
    return parse_nested(parser, parse_conditional);
}

// Takes `NAME =` and gives the name, or takes nothing and gives NULL.
static char *read_assignment(Parser *parser) {
    const char *start = parser->at;
    g_autofree char *name = read_name(parser);
    if (name && accept(parser, '=') && *parser->at != '=')
        return g_steal_pointer(&name);
    parser->at = start;
    return NULL;
}

// Takes the results that follow `first`, which began at `start`.
static int parse_further_results(Parser *parser, const char *start, int first) {
    Formula *formula = parser->formula;
    int statements = (int)(start - parser->text);
    for (int value = first; value != FAILED; value = parse_expression(parser)) {
        if (formula->result_count == MAX_OUTPUTS)
            return fail(parser, start, "a formula may have at most %d results", MAX_OUTPUTS);
        formula->results[formula->result_count] = value;
        formula->parts[formula->result_count++] = g_strchomp(g_strdup_printf(
            "%.*s%.*s", statements, parser->text, (int)(parser->at - start), start));
        if (!accept(parser, ','))
            return first;
        start = peek(parser);
    }
    return FAILED;
}

static int parse_statements(Parser *parser) {
    for (;;) {
        const char *start = peek(parser);
        g_autofree char *name = read_assignment(parser);
        int value = parse_expression(parser);
        if (value != FAILED && !name && *peek(parser) == ',')
            value = parse_further_results(parser, start, value);
        if (value == FAILED)
            return FAILED;
        bool ended = accept(parser, ';');
        if (!name)
            return *peek(parser) ? unexpected(parser, ended ? "nothing more" : "an operator")
                                 : value;
        if (!ended)
            return unexpected(parser, "';' and then the result");
        g_hash_table_insert(parser->temporaries, g_steal_pointer(&name), GINT_TO_POINTER(value));
    }
}

static bool check_calls(const Formula *formula, GError **error) {
    static const char *const arithmetic[] = {"add", "sub", "mul",  "div",  "neg",
                                             "fma", "abs", "fmin", "fmax", NULL};
    int calls = 0;
    for (const Node *node = formula->nodes; node < formula->nodes + formula->count; node++)
        calls += node->kind == NODE_CALL && !g_strv_contains(arithmetic, node->function->name);
    return calls <= FORMULA_MAX_CALLS ||
           error_set(error, ERROR_INPUT,
                     "a formula may have at most %d calls of library functions, not %d",
                     FORMULA_MAX_CALLS, calls);
}

Formula *formula_parse(const char *text, const Vocabulary *vocabulary, GError **error) {
    size_t length = strlen(text);
    if (length > FORMULA_MAX_LENGTH) {
        error_format(error, ERROR_INPUT, "a formula may have at most %d characters, not %zu",
                     FORMULA_MAX_LENGTH, length);
        return NULL;
    }
    g_autoptr(Formula) formula = g_new0(Formula, 1);
    formula->text = g_strdup(text);
    formula->nodes = g_new(Node, FORMULA_MAX_NODES);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Parser parser = {.text = text,
                     .at = text,
                     .vocabulary = vocabulary,
                     .formula = formula,
                     .known = known,
                     .temporaries = names,
                     .error = error};
    int result = parse_statements(&parser);
    if (result == FAILED)
        return NULL;
    formula_prune(formula, result);
    formula->nodes = g_renew(Node, formula->nodes, formula->count);
    const Function *whole = formula_single_call(formula);
    if (parser.on_bits && !formula->result_count && !(whole && whole->on_bits)) {
        fail(&parser, parser.on_bits,
             "this function works on the bits of x, so it cannot be part of a larger formula");
        return NULL;
    }
    return check_calls(formula, error) ? g_steal_pointer(&formula) : NULL;
}
