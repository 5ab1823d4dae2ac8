// The formula parser: recursive descent, with C's precedence. Each parsing function gives the index
// of a node, or FAILED once the error is set.
#include "reference/formula/build.h"

#include <string.h>

enum { EXCERPT_BYTES = 40 };

typedef struct FormulaParser {
    const char *text, *at;
    const Vocabulary *vocabulary;
    Builder *builder;
    GHashTable *temporaries; // a name to its node's index
    int depth;
    const char *on_bits; // where a function is called that only works as the whole formula
    GError **error;
} FormulaParser;

typedef struct Operator {
    const char *text;
    int level; // the higher binds tighter
    NodeKind kind;
    const char *function; // of NODE_CALL
    IntegerOp integer;    // of NODE_INTEGER
    bool swapped;
} Operator;

// A longer spelling comes before its prefix.
static const Operator operators[] = {
    {"||", 1, .kind = NODE_OR},
    {"&&", 2, .kind = NODE_AND},
    {"|", 3, NODE_INTEGER, .integer = INTEGER_OR},
    {"^", 4, NODE_INTEGER, .integer = INTEGER_XOR},
    {"&", 5, NODE_INTEGER, .integer = INTEGER_AND},
    {"==", 6, .kind = NODE_EQUAL},
    {"!=", 6, .kind = NODE_NOT_EQUAL},
    {"<<", 8, NODE_INTEGER, .integer = INTEGER_SHIFT_LEFT},
    {">>", 8, NODE_INTEGER, .integer = INTEGER_SHIFT_RIGHT},
    {"<=", 7, .kind = NODE_LESS_EQUAL},
    {">=", 7, NODE_LESS_EQUAL, .swapped = true},
    {"<", 7, .kind = NODE_LESS},
    {">", 7, NODE_LESS, .swapped = true},
    {"+", 9, NODE_CALL, .function = "add"},
    {"-", 9, NODE_CALL, .function = "sub"},
    {"*", 10, NODE_CALL, .function = "mul"},
    {"/", 10, NODE_CALL, .function = "div"},
    {"%", 10, NODE_INTEGER, .integer = INTEGER_REMAINDER},
};

static const Operator prefixes[] = {
    {"-", .kind = NODE_CALL, .function = "neg"},
    {"!", .kind = NODE_NOT},
    {"~", .kind = NODE_INTEGER, .integer = INTEGER_COMPLEMENT},
};

G_GNUC_PRINTF(3, 4)
static int fail(const FormulaParser *parser, const char *where, const char *format, ...) {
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

static const char *peek(FormulaParser *parser) {
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    return parser->at;
}

static bool accept(FormulaParser *parser, char c) {
    if (*peek(parser) != c)
        return false;
    parser->at++;
    return true;
}

static bool is_name_part(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

static int unexpected(FormulaParser *parser, const char *expected) {
    const char *at = peek(parser);
    if (at[0] == '*' && at > parser->text && at[-1] == '*')
        return fail(parser, at - 1, "there is no power operator; write pow(x, 2)");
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

// Passes on what the builder gave for the text at `where`.
static int built(const FormulaParser *parser, const char *where, int index) {
    return index == FAILED ? fail(parser, where, "%s", parser->builder->problem) : index;
}

// Also knows C's names, with or without their f, and CUDA's for the fast intrinsics.
static const Function *find_function(const FormulaParser *parser, const char *name,
                                     const char *where) {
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

static int apply(FormulaParser *parser, const Operator *operation, const char *where,
                 const int *operands) {
    if (operation->kind == NODE_INTEGER)
        return built(parser, where, build_integer(parser->builder, operation->integer, operands));
    if (operation->kind != NODE_CALL)
        return built(parser, where, build_condition(parser->builder, operation->kind, operands));
    const Function *function = find_function(parser, operation->function, where);
    return function ? built(parser, where, build_call(parser->builder, function, operands))
                    : FAILED;
}

static int parse_expression(FormulaParser *parser);
static int parse_statements(FormulaParser *parser);

static Definition find_definition(const FormulaParser *parser, const char *name) {
    Definition definition = names_definition(name);
    return definition.text ? definition : parser->vocabulary->definition(names_without_alias(name));
}

// Adds a definition's nodes, with the operands for x, y and z. Only the builder can stop that.
static int expand(const FormulaParser *parser, Definition definition, const int *operands) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int k = 0; k < definition.arity; k++)
        g_hash_table_insert(names, g_strdup(formula_argument_name(NULL, k)),
                            GINT_TO_POINTER(operands[k]));
    FormulaParser inner = {.text = definition.text,
                           .at = definition.text,
                           .vocabulary = parser->vocabulary,
                           .builder = parser->builder,
                           .temporaries = names};
    return parse_statements(&inner);
}

static int parse_number(FormulaParser *parser) {
    const char *start = parser->at, *end = start;
    char exponent = g_ascii_strncasecmp(start, "0x", 2) == 0 ? 'p' : 'e';
    while (is_name_part(*end) || *end == '.' ||
           ((*end == '+' || *end == '-') && g_ascii_tolower(end[-1]) == exponent))
        end++;
    parser->at = end;
    g_autofree char *literal = g_strndup(start, (size_t)(end - start));
    return built(parser, start, build_literal(parser->builder, literal));
}

// Takes the operands and the closing parenthesis, and gives how many there were.
static int parse_operands(FormulaParser *parser, int *operands) {
    if (accept(parser, ')'))
        return 0;
    int count = 0;
    do {
        int operand = parse_expression(parser);
        if (operand == FAILED)
            return FAILED;
        if (count < MAX_OPERANDS)
            operands[count] = operand;
        count++;
    } while (accept(parser, ','));
    return accept(parser, ')') ? count : unexpected(parser, "')'");
}

// After the opening parenthesis.
static int parse_call(FormulaParser *parser, const char *name, const char *where) {
    Cast cast = names_cast(name);
    Definition definition = find_definition(parser, name);
    bool is_function = !cast.kind && !definition.text;
    const Function *function = is_function ? find_function(parser, name, where) : NULL;
    if (is_function && !function)
        return FAILED;
    if (function && function->on_bits && function->arity == 1)
        parser->on_bits = where;
    int operands[MAX_OPERANDS] = {0}, count = parse_operands(parser, operands);
    int arity = function ? function->arity : cast.kind ? 1 : definition.arity;
    if (count == FAILED)
        return FAILED;
    if (count != arity)
        return fail(parser, where, "%s takes %d argument%s, not %d", name, arity,
                    arity == 1 ? "" : "s", count);
    return built(parser, where,
                 function    ? build_call(parser->builder, function, operands)
                 : cast.kind ? build_cast(parser->builder, cast, operands[0])
                             : expand(parser, definition, operands));
}

static int parse_variable(FormulaParser *parser, const char *name, const char *where) {
    gpointer index;
    if (g_hash_table_lookup_extended(parser->temporaries, name, NULL, &index))
        return GPOINTER_TO_INT(index);
    Builder *builder = parser->builder;
    const Scope *scope = &builder->formula->scope;
    const char *argument;
    for (int i = 0; (argument = formula_argument_name(scope->arguments, i)); i++)
        if (strcmp(argument, name) == 0)
            return built(parser, where, build_leaf(builder, NODE_ARGUMENT, i));
    for (int i = 0; scope->scalars && scope->scalars[i]; i++)
        if (strcmp(scope->scalars[i], name) == 0)
            return built(parser, where, build_leaf(builder, NODE_SCALAR, i));
    const char *plain = names_without_alias(name);
    if (strcmp(plain, "pi") == 0 || strcmp(plain, "e") == 0)
        return built(parser, where, build_leaf(builder, *plain == 'e' ? NODE_E : NODE_PI, 0));
    if (names_constant(plain))
        return built(parser, where, build_literal(builder, names_constant(plain)));
    if (is_name_part(*peek(parser)) &&
        g_strv_contains(
            (const char *[]){"f32", "f64", "f16", "i32", "u32", "const", "auto", "return", NULL},
            plain))
        return fail(parser, where, "leave out '%s', as in t = x*x; t + 1", name);
    if (names_cast(name).kind || find_definition(parser, name).text ||
        parser->vocabulary->function(plain, NULL))
        return fail(parser, where, "%s is a function; write %s(x)", name, name);
    return fail(parser, where,
                "unknown name '%.40s'; the inputs are x, y and z, --arg NAME adds another, and "
                "--scalar NAME=VALUE adds a number",
                name);
}

// NULL if no name starts here.
static char *read_name(FormulaParser *parser) {
    const char *start = peek(parser);
    if (g_ascii_isdigit(*start) || !is_name_part(*start))
        return NULL;
    while (is_name_part(*parser->at))
        parser->at++;
    return g_strndup(start, (size_t)(parser->at - start));
}

static int parse_primary(FormulaParser *parser) {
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

static int parse_nested(FormulaParser *parser, int (*parse)(FormulaParser *)) {
    if (parser->depth == FORMULA_MAX_DEPTH)
        return fail(parser, parser->at, "a formula may nest at most %d deep", FORMULA_MAX_DEPTH);
    parser->depth++;
    int result = parse(parser);
    parser->depth--;
    return result;
}

static int parse_unary(FormulaParser *parser) {
    const char *where = peek(parser);
    if (accept(parser, '+'))
        return parse_nested(parser, parse_unary);
    for (const Operator *prefix = prefixes; prefix < prefixes + G_N_ELEMENTS(prefixes); prefix++)
        if (accept(parser, *prefix->text)) {
            int operand = parse_nested(parser, parse_unary);
            return operand == FAILED ? FAILED : apply(parser, prefix, where, &operand);
        }
    return parse_primary(parser);
}

static const Operator *peek_operator(FormulaParser *parser) {
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (strncmp(peek(parser), operators[i].text, strlen(operators[i].text)) == 0)
            return &operators[i];
    return NULL;
}

// Takes the operators of this level and tighter.
static int parse_binary(FormulaParser *parser, int level) {
    int left = parse_unary(parser);
    const Operator *next;
    while (left != FAILED && (next = peek_operator(parser)) && next->level >= level) {
        const char *where = parser->at;
        parser->at += strlen(next->text);
        int operands[2];
        operands[next->swapped] = left;
        int right = operands[!next->swapped] = parse_binary(parser, next->level + 1);
        left = right == FAILED ? FAILED : apply(parser, next, where, operands);
    }
    return left;
}

static int parse_conditional(FormulaParser *parser) {
    int condition = parse_binary(parser, 1);
    if (condition == FAILED || !accept(parser, '?'))
        return condition;
    int chosen = parse_expression(parser);
    if (chosen == FAILED)
        return FAILED;
    if (!accept(parser, ':'))
        return unexpected(parser, "':'");
    int operands[] = {condition, chosen, parse_expression(parser)};
    return operands[2] == FAILED
               ? FAILED
               : built(parser, parser->at, build_condition(parser->builder, NODE_SELECT, operands));
}

static int parse_expression(FormulaParser *parser) {
    return parse_nested(parser, parse_conditional);
}

// Takes `NAME =` and gives the name, or takes nothing and gives NULL.
static char *read_assignment(FormulaParser *parser) {
    const char *start = parser->at;
    g_autofree char *name = read_name(parser);
    if (name && accept(parser, '=') && *parser->at != '=')
        return g_steal_pointer(&name);
    parser->at = start;
    return NULL;
}

// Takes the results that follow `first`, which began at `start`.
static int parse_further_results(FormulaParser *parser, const char *start, int first) {
    Formula *formula = parser->builder->formula;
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

static int parse_statements(FormulaParser *parser) {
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

Formula *formula_parse(const char *text, const Vocabulary *vocabulary, const Scope *scope,
                       GError **error) {
    size_t length = strlen(text);
    if (length > FORMULA_MAX_LENGTH) {
        error_format(error, ERROR_INPUT, "a formula may have at most %d characters, not %zu",
                     FORMULA_MAX_LENGTH, length);
        return NULL;
    }
    g_autoptr(Formula) formula = g_new0(Formula, 1);
    formula->text = g_strdup(text);
    formula->nodes = g_new(Node, FORMULA_MAX_NODES);
    formula->scope = scope ? *scope : (Scope){.input = &format_f32};
    formula->scope.arguments = (const char *const *)g_strdupv((char **)formula->scope.arguments);
    formula->scope.scalars = (const char *const *)g_strdupv((char **)formula->scope.scalars);
    g_auto(Builder) builder = builder_new(formula);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FormulaParser parser = {.text = text,
                            .at = text,
                            .vocabulary = vocabulary,
                            .builder = &builder,
                            .temporaries = names,
                            .error = error};
    int result = parse_statements(&parser);
    if (result != FAILED && !formula->result_count)
        result = built(&parser, parser.at, build_result(&builder, result));
    if (result == FAILED)
        return NULL;
    formula->natural = build_natural_format(&builder, result);
    formula_prune(formula, result);
    if (formula->scope.over_reals)
        formula_drop_casts(formula);
    formula->nodes = g_renew(Node, formula->nodes, formula->count);
    const Function *whole = formula_single_call(formula);
    if (parser.on_bits && !formula->result_count && !(whole && whole->on_bits)) {
        fail(&parser, parser.on_bits,
             "this function cannot be part of a larger formula; write bits(x) or from_bits(u)");
        return NULL;
    }
    return check_calls(formula, error) ? g_steal_pointer(&formula) : NULL;
}
