#include "reference/formula/build.h"

#include "reference/number/real.h"
#include "reference/number/value.h"

#include <string.h>

typedef struct NodeTraits {
    bool whole;           // it is real, but C would make it an integer
    int as_integer;       // then that integer's node, once it has been built; else 0
    bool wide;            // it is computed in f64
    const Format *origin; // of an integer: the float format whose bits it was made from
} NodeTraits;

Builder builder_new(Formula *formula) {
    return (Builder){.formula = formula,
                     .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .traits = g_new0(NodeTraits, FORMULA_MAX_NODES)};
}

void builder_clear(Builder *builder) {
    g_hash_table_unref(builder->known);
    g_free(builder->traits);
}

static int refuse(Builder *builder, const char *problem) {
    builder->problem = problem;
    return FAILED;
}

static const Node *node_at(const Builder *builder, int index) {
    return &builder->formula->nodes[index];
}

static NodeTraits inherited(const Builder *builder, const Node *node) {
    NodeTraits traits = {.wide =
                             node->format && node->format->is_float && node->format->width == 64};
    bool chooses = node->kind == NODE_SELECT;
    int integer_width = node->format && !node->format->is_float ? node->format->width : 0;
    for (int k = node->operand_count - 1; k >= chooses; k--) {
        const NodeTraits *operand = &builder->traits[node->operands[k]];
        traits.wide |= operand->wide && !node->format && (chooses || node->kind == NODE_CALL);
        if (operand->origin && operand->origin->width <= integer_width)
            traits.origin = operand->origin;
    }
    if (node->kind == NODE_BITS)
        traits.origin = format_plain(node_at(builder, node->operands[0])->format);
    return traits;
}

// The node equal to this one, which is added if it is new. Copies its literal.
static int intern(Builder *builder, Node node, bool whole) {
    for (int k = 0; k < node.operand_count; k++)
        if (node.operands[k] == FAILED)
            return FAILED;
    g_autofree char *key = g_strdup_printf(
        "%d %d %d %d %d %d %d %p %p %s", node.kind, node.operands[0], node.operands[1],
        node.operands[2], node.index, node.integer, node.is_kept, (const void *)node.function,
        (const void *)node.format, node.literal ? node.literal : "");
    gpointer index;
    if (g_hash_table_lookup_extended(builder->known, key, NULL, &index))
        return GPOINTER_TO_INT(index);
    Formula *formula = builder->formula;
    if (formula->count == FORMULA_MAX_NODES)
        return refuse(builder, "a formula may have at most " G_STRINGIFY(
                                   FORMULA_MAX_NODES) " values and operations");
    node.literal = g_strdup(node.literal);
    builder->traits[formula->count] = inherited(builder, &node);
    builder->traits[formula->count].whole = whole;
    formula->nodes[formula->count] = node;
    g_hash_table_insert(builder->known, g_steal_pointer(&key), GINT_TO_POINTER(formula->count));
    return formula->count++;
}

static Node node_of(NodeKind kind, const int *operands, int count) {
    Node node = {.kind = kind, .operand_count = count};
    memcpy(node.operands, operands, (size_t)count * sizeof *operands);
    return node;
}

static int apply(Builder *builder, NodeKind kind, const Format *format, int operand) {
    Node node = {.kind = kind, .operand_count = 1, .operands = {operand}, .format = format};
    return intern(builder, node, false);
}

int build_leaf(Builder *builder, NodeKind kind, int index) {
    const Scope *scope = &builder->formula->scope;
    Node node = {.kind = kind, .index = index};
    if (kind == NODE_ARGUMENT || kind == NODE_SCALAR) {
        node.format =
            (kind == NODE_ARGUMENT ? scope->argument_formats : scope->scalar_formats)[index];
        node.format = node.format ? node.format : scope->input;
    }
    return intern(builder, node, false);
}

// The type that C gives to these digits and this suffix; NULL unless they are an integer.
static const Format *integer_literal_format(const char *digits, const char *suffix) {
    bool hex = g_ascii_strncasecmp(digits, "0x", 2) == 0;
    guint64 value;
    if (!g_ascii_string_to_unsigned(digits + (hex ? 2 : 0), hex ? 16 : 10, 0, UINT64_MAX, &value,
                                    NULL))
        return NULL;
    bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");
    if (!is_long && !is_unsigned && value <= INT32_MAX)
        return &format_i32;
    if (!is_long && (hex || is_unsigned) && value <= UINT32_MAX)
        return &format_u32;
    return !is_unsigned && value <= INT64_MAX ? &format_i64 : &format_u64;
}

// A number without its integer suffix. An octal one becomes hexadecimal, which C gives the same
// types; NULL if it is not valid.
static char *literal_digits(const char *text, size_t length) {
    g_autofree char *digits = g_strndup(text, length);
    if (*digits != '0' || length == 1 || digits[strspn(digits, "0123456789")])
        return g_steal_pointer(&digits);
    guint64 value;
    return g_ascii_string_to_unsigned(digits, 8, 0, UINT64_MAX, &value, NULL)
               ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x", value)
               : NULL;
}

int build_literal(Builder *builder, const char *text) {
    const char *suffix = text + strcspn(text, "uUlL");
    g_autofree char *digits = literal_digits(text, (size_t)(suffix - text));
    if (!digits)
        return refuse(builder,
                      "a whole number that starts with 0 is octal, and this is not valid as one");
    size_t length = strlen(digits);
    const Format *format = integer_literal_format(digits, suffix);
    bool is_f32 = !format && !g_ascii_isalpha(*text) &&
                  g_ascii_tolower(digits[length - 1]) == 'f' &&
                  (!strpbrk(digits, "xX") || strpbrk(digits, "pP"));
    digits[length - is_f32] = '\0';
    MPFR_DECL_INIT(number, 64);
    int side;
    if (!real_parse(number, digits, &side) ||
        (*suffix && (!format || strlen(suffix) > 3 || suffix[strspn(suffix, "uUlL")])))
        return refuse(builder, "this is not a number; a product is written 2*x");
    ValueText rounded = value_text(&format_f32, real_round(&format_f32, number, side));
    Node node = {.kind = NODE_LITERAL,
                 .literal = is_f32 ? rounded.text : digits,
                 .format = *suffix ? format : NULL};
    return intern(builder, node, format && !*suffix);
}

static bool may_be_integer(const Builder *builder, int index) {
    return node_is_integer(node_at(builder, index)) || builder->traits[index].whole;
}

static bool all_may_be_integers(const Builder *builder, const int *operands, int count) {
    return may_be_integer(builder, operands[0]) && may_be_integer(builder, operands[count - 1]);
}

// Whether one or two operands make an operation one on integers.
static bool are_integers(const Builder *builder, const int *operands, int count) {
    return all_may_be_integers(builder, operands, count) &&
           (node_is_integer(node_at(builder, operands[0])) ||
            node_is_integer(node_at(builder, operands[count - 1])));
}

static int convert(Builder *builder, int index, const Format *format) {
    return node_at(builder, index)->format == format ? index
                                                     : apply(builder, NODE_CAST, format, index);
}

static int select_integer(Builder *builder, const int *operands);

// A node that may be an integer, as one of at least 32 bits.
static int promote(Builder *builder, int index) {
    Node node = *node_at(builder, index);
    NodeTraits *traits = &builder->traits[index];
    if (node_is_integer(&node))
        return node.format->width < 32 ? convert(builder, index, &format_i32) : index;
    if (traits->as_integer)
        return traits->as_integer;
    if (node.kind == NODE_LITERAL) {
        node.format = integer_literal_format(node.literal, "");
        traits->as_integer = intern(builder, node, false);
    } else if (node.kind == NODE_CALL) {
        traits->as_integer = build_integer(builder, node.function->integer, node.operands);
    } else if (node.kind == NODE_SELECT) {
        traits->as_integer = select_integer(builder, node.operands);
    } else {
        traits->as_integer = convert(builder, index, &format_i32);
    }
    return traits->as_integer;
}

// Converts one or two operands to their common type, or else to that of the first, and gives it.
// NULL on failure.
static const Format *unify(Builder *builder, int *operands, int count, bool to_first) {
    const Format *common = NULL;
    for (int k = 0; k < count; k++) {
        operands[k] = promote(builder, operands[k]);
        if (operands[k] == FAILED)
            return NULL;
        const Format *own = node_at(builder, operands[k])->format;
        if (!common ||
            (!to_first && own->width + !own->is_signed > common->width + !common->is_signed))
            common = own;
    }
    for (int k = 0; k < count; k++)
        operands[k] = convert(builder, operands[k], common);
    return common;
}

static int select_integer(Builder *builder, const int *operands) {
    Node node = node_of(NODE_SELECT, operands, 3);
    node.format = unify(builder, node.operands + 1, 2, false);
    return intern(builder, node, false);
}

static int integer_node(Builder *builder, IntegerOp op, const Function *function,
                        const int *operands) {
    int count = integer_arity(op);
    // 2^10 is far more often meant as a power than as an exclusive or.
    if (op == INTEGER_XOR && !are_integers(builder, operands, count))
        return refuse(builder, "there is no power operator; write pow(x, 2)");
    if (!all_may_be_integers(builder, operands, count))
        return refuse(builder, op == INTEGER_REMAINDER
                                   ? "% takes integers; for floats write fmod(x, y)"
                                   : "this takes integers; bits(x) and i32(x) make one of a float");
    Node node = node_of(NODE_INTEGER, operands, count);
    node.integer = op;
    node.function = function;
    node.format =
        unify(builder, node.operands, count, op == INTEGER_SHIFT_LEFT || op == INTEGER_SHIFT_RIGHT);
    return intern(builder, node, false);
}

int build_integer(Builder *builder, IntegerOp op, const int *operands) {
    return integer_node(builder, op, NULL, operands);
}

int build_call(Builder *builder, const Function *function, const int *operands) {
    int count = function->arity;
    IntegerOp op = function->integer;
    if (op && (are_integers(builder, operands, count) || !(function->unary || function->binary)))
        return integer_node(builder, op, op >= INTEGER_ABS ? function : NULL, operands);
    Node node = node_of(NODE_CALL, operands, count);
    node.function = function;
    node.format = function->result;
    return intern(builder, node, op && all_may_be_integers(builder, operands, count));
}

int build_condition(Builder *builder, NodeKind kind, const int *operands) {
    if (kind == NODE_SELECT)
        return are_integers(builder, operands + 1, 2)
                   ? select_integer(builder, operands)
                   : intern(builder, node_of(kind, operands, 3),
                            all_may_be_integers(builder, operands + 1, 2));
    Node node = node_of(kind, operands, kind == NODE_NOT ? 1 : 2);
    if (kind != NODE_NOT && kind != NODE_AND && kind != NODE_OR &&
        are_integers(builder, operands, 2))
        unify(builder, node.operands, 2, false);
    return intern(builder, node, true);
}

// The float format that a real node has, if nothing else rounds it.
static const Format *float_format(const Builder *builder, int index) {
    return builder->traits[index].wide ? &format_f64 : scope_float(&builder->formula->scope);
}

static int round_to(Builder *builder, const Format *format, bool is_kept, int operand) {
    Node node = {.kind = NODE_CAST,
                 .operand_count = 1,
                 .operands = {operand},
                 .format = format_with_overflow(format, builder->formula->scope.overflow),
                 .is_kept = is_kept};
    return intern(builder, node, false);
}

static int read_bits(Builder *builder, int operand) {
    const Node *node = node_at(builder, operand);
    if (node_is_integer(node))
        return refuse(builder, "bits takes a float, and this is an integer");
    if (!node->format)
        operand = round_to(builder, float_format(builder, operand), true, operand);
    if (operand == FAILED)
        return FAILED;
    size_t bytes = format_bytes(node_at(builder, operand)->format);
    return apply(builder, NODE_BITS,
                 bytes == 8   ? &format_u64
                 : bytes == 4 ? &format_u32
                              : &format_i32,
                 operand);
}

static int from_bits(Builder *builder, const Format *format, int operand) {
    if (!may_be_integer(builder, operand))
        return refuse(builder,
                      "from_bits takes an integer; bits(x) and i32(x) make one of a float");
    operand = promote(builder, operand);
    if (operand == FAILED)
        return FAILED;
    const Format *input = builder->formula->scope.input;
    if (!format)
        format = builder->traits[operand].origin;
    if (!format && input->is_float)
        format = input;
    if (!format)
        format = node_at(builder, operand)->format->width == 64 ? &format_f64 : &format_f32;
    return apply(builder, NODE_FROM_BITS, format, operand);
}

int build_cast(Builder *builder, Cast cast, int operand) {
    if (cast.kind == CAST_BITS)
        return read_bits(builder, operand);
    if (cast.kind == CAST_FROM_BITS)
        return from_bits(builder, cast.format, operand);
    const Format *format = cast.format;
    if (!format)
        format = float_format(builder, operand) == &format_f64 ? &format_f64 : &format_f32;
    bool plain = cast.kind == CAST_PLAIN;
    if (!format->is_float &&
        (plain ? may_be_integer(builder, operand) : node_is_integer(node_at(builder, operand)))) {
        operand = promote(builder, operand);
        return operand == FAILED ? FAILED : convert(builder, operand, format);
    }
    Rounding rounding = !plain ? cast.rounding : format->is_float ? ROUND_NEAREST : ROUND_TO_ZERO;
    return round_to(builder, format_with_rounding(format, rounding), !plain, operand);
}

int build_result(Builder *builder, int operand) {
    const Scope *scope = &builder->formula->scope;
    const Format *output = scope->output ? scope->output : scope->input;
    if (!output->is_float && builder->traits[operand].whole)
        operand = promote(builder, operand);
    bool wraps = operand != FAILED && scope->output && !output->is_float &&
                 node_is_integer(node_at(builder, operand));
    return wraps ? convert(builder, operand, format_plain(output)) : operand;
}

const Format *build_natural_format(const Builder *builder, int result) {
    const Node *node = node_at(builder, result);
    const Format *input = builder->formula->scope.input;
    if (input->is_float && !node_is_integer(node))
        return input;
    return node->format ? format_plain(node->format) : float_format(builder, result);
}
