// Declarations of variables, parameters and registers.
#include "harness/ptx/parser.h"

#include <string.h>

enum { MAX_ALIGNMENT = 1 << 16 };

static bool accept_space(Parser *parser, PtxSpace *space) {
    static const char *const SPACES[] = {[PTX_GLOBAL] = ".global",
                                         [PTX_CONST] = ".const",
                                         [PTX_LOCAL] = ".local",
                                         [PTX_SHARED] = ".shared",
                                         [PTX_PARAM] = ".param"};
    for (size_t i = 0; i < G_N_ELEMENTS(SPACES); i++) {
        if (parser_accept(parser, SPACES[i])) {
            *space = (PtxSpace)i;
            return true;
        }
    }
    return false;
}

static const PtxType *read_type(Parser *parser) {
    const PtxType *type =
        parser->token.kind == TOKEN_DIRECTIVE ? ptx_type(parser->token.text + 1) : NULL;
    if (!type)
        parser_fail_expecting(parser, "a scalar type");
    parser_advance(parser);
    return type ? type : ptx_type("b8");
}

static size_t read_alignment(Parser *parser) {
    if (!parser_accept(parser, ".align"))
        return 1;
    uint32_t alignment = parser_count(parser);
    if (alignment && alignment <= MAX_ALIGNMENT && !(alignment & (alignment - 1)))
        return alignment;
    parser_fail(parser, parser->token.line, "an alignment must be a power of two up to %d",
                MAX_ALIGNMENT);
    return 1;
}

// What stands between the state space and the first name.
static void read_attributes(Parser *parser, PtxVariable *variable) {
    if (parser_accept(parser, ".attribute"))
        parser_skip_past(parser, ")");
    size_t alignment = read_alignment(parser);
    size_t elements = parser_accept(parser, ".v2") ? 2 : parser_accept(parser, ".v4") ? 4 : 1;
    variable->type = read_type(parser);
    if (variable->type->kind == PTX_PREDICATE)
        parser_fail(parser, parser->token.line, "only a register can be a predicate");
    variable->bytes = elements * variable->type->bits / 8;
    variable->alignment = MAX(alignment, variable->bytes);
    variable->is_pointer = parser_accept(parser, ".ptr");
    if (variable->is_pointer) {
        PtxSpace pointee;
        accept_space(parser, &pointee);
        read_alignment(parser);
    }
}

static uint64_t initial_bits(Parser *parser, const PtxType *type) {
    PtxOperand literal = parser_literal(parser);
    if (literal.kind == PTX_OPERAND_F64 && type == ptx_type("f32")) {
        double wide;
        memcpy(&wide, &literal.value, sizeof wide);
        float narrow = (float)wide;
        uint32_t bits;
        memcpy(&bits, &narrow, sizeof bits);
        return bits;
    }
    bool fits = literal.kind == PTX_OPERAND_INTEGER
                    ? !ptx_is_float(type) || literal.value == 0
                    : type->bits == (literal.kind == PTX_OPERAND_F32 ? 32 : 64);
    if (!fits || type->bits > 64)
        parser_fail(parser, parser->token.line, "%.60s is not a value of type .%s", literal.name,
                    type->name);
    return literal.value;
}

// One value, or an address such as generic(table)+8 or 0xFF00(table).
static void read_initial_value(Parser *parser, PtxVariable *variable, GByteArray *bytes) {
    uint64_t bits = 0;
    if (parser->token.kind != TOKEN_NAME)
        bits = GUINT64_TO_LE(initial_bits(parser, variable->type));
    while (parser->token.kind != TOKEN_END && !strchr(",};", parser->token.text[0])) {
        variable->holds_addresses = true;
        parser_advance(parser);
    }
    g_byte_array_append(bytes, (const uint8_t *)&bits, MIN(variable->type->bits / 8, sizeof bits));
}

// `row_bytes` is the size of what an inner pair of braces holds: a short row is padded to it.
static void read_initializer(Parser *parser, PtxVariable *variable, const size_t *row_bytes,
                             size_t dimensions, GByteArray *bytes) {
    if (dimensions == 0 || !parser_accept(parser, "{")) {
        read_initial_value(parser, variable, bytes);
        return;
    }
    do {
        size_t end = bytes->len + (parser_at(parser, "{") ? *row_bytes : 0);
        read_initializer(parser, variable, row_bytes + 1, dimensions - 1, bytes);
        size_t filled = bytes->len;
        if (end > PTX_MAX_VARIABLE_BYTES)
            parser_fail(parser, variable->line, "'%.60s' is too large", variable->name);
        else if (end > filled)
            memset(g_byte_array_set_size(bytes, (guint)end)->data + filled, 0, end - filled);
    } while (parser_accept(parser, ","));
    parser_expect(parser, "}");
}

// Reads [a][b]..., sets the size, and gives how many dimensions there are. A vector is one more.
static size_t read_dimensions(Parser *parser, PtxVariable *variable, size_t *row_bytes) {
    size_t lengths[PTX_MAX_NESTING];
    size_t count = 0;
    while (count + 1 < PTX_MAX_NESTING && parser_accept(parser, "[")) {
        lengths[count++] = parser_at(parser, "]") ? 0 : parser_count(parser);
        parser_expect(parser, "]");
    }
    variable->is_array = count > 0;
    bool is_vector = variable->bytes > variable->type->bits / 8;
    row_bytes[count] = 0;
    for (size_t i = count; i-- > 0;) {
        row_bytes[i] = variable->bytes;
        variable->bytes = MIN(variable->bytes * lengths[i], PTX_MAX_VARIABLE_BYTES + 1);
    }
    return count + is_vector;
}

static PtxVariable *read_variable(Parser *parser, const PtxVariable *attributes) {
    PtxVariable *variable = parser_allocate(parser, sizeof *variable);
    *variable = *attributes;
    variable->line = parser->token.line;
    variable->name = parser_name(parser);
    size_t row_bytes[PTX_MAX_NESTING];
    size_t dimensions = read_dimensions(parser, variable, row_bytes);
    if (variable->space <= PTX_CONST && parser_accept(parser, "=")) {
        GByteArray *bytes = g_byte_array_new();
        read_initializer(parser, variable, row_bytes, dimensions, bytes);
        variable->initial_bytes = bytes->len;
        variable->initial = g_byte_array_free(bytes, false);
        g_ptr_array_add(parser->module->storage, (void *)variable->initial);
        if (variable->bytes == 0)
            variable->bytes = variable->initial_bytes;
        if (variable->initial_bytes > variable->bytes)
            parser_fail(parser, variable->line, "'%.60s' has too many values", variable->name);
    }
    parser->variable_bytes += variable->bytes;
    if (parser->variable_bytes > PTX_MAX_VARIABLE_BYTES)
        parser_fail(parser, variable->line, "the variables take more than %d MiB",
                    PTX_MAX_VARIABLE_BYTES >> 20);
    Symbol *symbol = parser_declare(parser, variable->name);
    symbol->operand.kind = PTX_OPERAND_VARIABLE;
    symbol->operand.variable = variable;
    return variable;
}

bool parser_variables(Parser *parser, bool is_extern, GPtrArray *variables) {
    PtxVariable attributes = {.is_extern = is_extern};
    if (!accept_space(parser, &attributes.space))
        return false;
    read_attributes(parser, &attributes);
    do
        g_ptr_array_add(variables, read_variable(parser, &attributes));
    while (parser_accept(parser, ","));
    parser_expect(parser, ";");
    return true;
}

void parser_parameters(Parser *parser, GPtrArray *parameters) {
    if (!parser_accept(parser, "(") || parser_accept(parser, ")"))
        return;
    do {
        PtxVariable attributes = {.space = PTX_PARAM};
        parser_expect(parser, ".param");
        read_attributes(parser, &attributes);
        g_ptr_array_add(parameters, read_variable(parser, &attributes));
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}

void parser_registers(Parser *parser) {
    const PtxType *type = read_type(parser);
    do {
        const char *name = parser_name(parser);
        if (!parser_accept(parser, "<")) {
            parser_declare_register(parser, name, type);
            continue;
        }
        g_autofree char *key = g_strconcat(name, "<", NULL);
        Symbol *family = parser_declare(parser, key);
        family->register_type = type;
        family->register_count = parser_count(parser);
        parser_expect(parser, ">");
    } while (parser_accept(parser, ","));
    parser_expect(parser, ";");
}
