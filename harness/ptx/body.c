// The body of a function: scopes, labels, instructions and their operands.
#include "harness/ptx/parser.h"

#include <string.h>

// A name that was unknown where it stood, and so must be a label further on.
typedef struct ForwardLabel {
    PtxOperand *operand;
    const SymbolScope *scope;
    int line;
} ForwardLabel;

static PtxOperand read_named(Parser *parser) {
    const char *name = parser_name(parser);
    if (g_str_equal(name, "_"))
        return (PtxOperand){.kind = PTX_OPERAND_SINK, .name = name};
    if (g_str_equal(name, "WARP_SZ"))
        return (PtxOperand){.kind = PTX_OPERAND_INTEGER, .name = name, .value = 32};
    const Symbol *symbol = parser_find(parser, parser->scope, name);
    if (symbol)
        return symbol->operand;
    return (PtxOperand){.kind = name[0] == '%' ? PTX_OPERAND_SPECIAL : PTX_OPERAND_LABEL,
                        .name = name};
}

static uint64_t read_offset(Parser *parser) {
    int line = parser->token.line;
    PtxOperand offset = parser_literal(parser);
    if (offset.kind != PTX_OPERAND_INTEGER)
        parser_fail(parser, line, "an offset must be an integer");
    return offset.value;
}

// Anything but a list or an address.
static PtxOperand read_simple(Parser *parser) {
    if (parser->token.kind == TOKEN_NUMBER || parser_at(parser, "-"))
        return parser_literal(parser);
    bool negated = parser_accept(parser, "!");
    if (parser->token.kind != TOKEN_NAME)
        parser_fail_expecting(parser, "an operand");
    PtxOperand operand = read_named(parser);
    operand.negated = negated;
    if (operand.kind == PTX_OPERAND_VARIABLE && parser_accept(parser, "[")) {
        operand.value = read_offset(parser) * (operand.variable->type->bits / 8);
        parser_expect(parser, "]");
    }
    if (parser_accept(parser, "+") || parser_at(parser, "-"))
        operand.value += read_offset(parser);
    return operand;
}

// Moves operands into the module, where they stay put, so that their labels can be resolved later.
static PtxOperand *keep_operands(Parser *parser, const GArray *operands, int line) {
    PtxOperand *kept = parser_allocate(parser, operands->len * sizeof *kept);
    for (size_t i = 0; i < operands->len; i++) {
        kept[i] = g_array_index(operands, PtxOperand, i);
        ForwardLabel reference = {.operand = &kept[i], .scope = parser->scope, .line = line};
        if (kept[i].kind == PTX_OPERAND_LABEL)
            g_array_append_val(parser->references, reference);
    }
    return kept;
}

static PtxOperand make_list(Parser *parser, const GArray *elements) {
    int line = parser->token.line;
    for (size_t i = 0; i < elements->len; i++)
        if (g_array_index(elements, PtxOperand, i).kind == PTX_OPERAND_LIST)
            parser_fail(parser, line, "a list cannot hold a list of branch targets");
    return (PtxOperand){.kind = PTX_OPERAND_LIST,
                        .name = "{...}",
                        .elements = keep_operands(parser, elements, line),
                        .element_count = elements->len};
}

static PtxOperand read_list(Parser *parser, const char *closer) {
    g_autoptr(GArray) elements = g_array_new(false, false, sizeof(PtxOperand));
    if (!parser_at(parser, closer)) {
        do {
            PtxOperand element = read_simple(parser);
            g_array_append_val(elements, element);
        } while (parser_accept(parser, ","));
    }
    PtxOperand list = make_list(parser, elements);
    parser_expect(parser, closer);
    return list;
}

static PtxOperand read_operand(Parser *parser) {
    if (parser_accept(parser, "{"))
        return read_list(parser, "}");
    if (parser_accept(parser, "("))
        return read_list(parser, ")");
    bool is_address = parser_accept(parser, "[");
    PtxOperand operand = read_simple(parser);
    operand.is_address = is_address;
    if (is_address) {
        // Texture and tensor instructions have coordinates after a comma.
        if (parser_at(parser, ","))
            parser_skip_past(parser, "]");
        else
            parser_expect(parser, "]");
    } else if (parser_accept(parser, "|")) {
        PtxOperand pair[] = {operand, read_simple(parser)};
        g_autoptr(GArray) elements = g_array_new(false, false, sizeof(PtxOperand));
        return make_list(parser, g_array_append_vals(elements, pair, G_N_ELEMENTS(pair)));
    }
    return operand;
}

static void read_instruction(Parser *parser, const char *name, int line, const PtxOperand *guard) {
    PtxInstruction *instruction = parser_allocate(parser, sizeof *instruction);
    *instruction = (PtxInstruction){.line = line, .name = name, .guard = guard};
    if (!ptx_split_name(parser->module, name, instruction))
        parser_fail(parser, line, "'%.60s' has too many modifiers or types", name);
    g_autoptr(GArray) operands = g_array_new(false, false, sizeof(PtxOperand));
    if (!parser_at(parser, ";")) {
        do {
            PtxOperand operand = read_operand(parser);
            g_array_append_val(operands, operand);
        } while (parser_accept(parser, ","));
    }
    parser_expect(parser, ";");
    instruction->operands = keep_operands(parser, operands, line);
    instruction->operand_count = operands->len;
    g_ptr_array_add(parser->function->instructions, instruction);
}

static void read_guarded(Parser *parser) {
    int line = parser->token.line;
    PtxOperand *guard = parser_allocate(parser, sizeof *guard);
    *guard = read_simple(parser);
    const GPtrArray *registers = parser->function->registers;
    if (guard->kind != PTX_OPERAND_REGISTER || registers->pdata[guard->index] != ptx_type("pred"))
        parser_fail(parser, line, "'%.60s' is not a predicate register", guard->name);
    read_instruction(parser, parser_name(parser), line, guard);
}

static void read_label(Parser *parser, const char *name) {
    Symbol *symbol = parser_declare(parser, name);
    symbol->operand.kind = PTX_OPERAND_LABEL;
    symbol->operand.index = parser->function->instructions->len;
    if (parser_accept(parser, ".branchtargets"))
        symbol->operand = read_list(parser, ";");
    else if (parser_at(parser, ".callprototype") || parser_at(parser, ".calltargets"))
        parser_skip_past(parser, ";");
}

static void read_block(Parser *parser);

static void read_statement(Parser *parser) {
    if (parser_skip_annotation(parser) || parser_accept(parser, ";") ||
        parser_variables(parser, false, parser->function->variables))
        return;
    if (parser_at(parser, "{")) {
        read_block(parser);
    } else if (parser_accept(parser, ".reg")) {
        parser_registers(parser);
    } else if (parser_accept(parser, "@")) {
        read_guarded(parser);
    } else if (parser->token.kind == TOKEN_NAME) {
        Token name = parser_advance(parser);
        if (parser_accept(parser, ":"))
            read_label(parser, name.text);
        else
            read_instruction(parser, name.text, name.line, NULL);
    } else {
        parser_fail_expecting(parser, "an instruction");
    }
}

static void read_block(Parser *parser) {
    parser_expect(parser, "{");
    parser_open_scope(parser);
    while (parser->token.kind != TOKEN_END && !parser_at(parser, "}"))
        read_statement(parser);
    parser_close_scope(parser);
    parser_expect(parser, "}");
}

void parser_body(Parser *parser) {
    g_autoptr(GArray) references = g_array_new(false, false, sizeof(ForwardLabel));
    parser->references = references;
    read_block(parser);
    for (size_t i = 0; i < references->len && !parser->error; i++) {
        const ForwardLabel *reference = &g_array_index(references, ForwardLabel, i);
        const char *name = reference->operand->name;
        const Symbol *symbol = parser_find(parser, reference->scope, name);
        if (symbol && symbol->operand.kind == PTX_OPERAND_LABEL)
            reference->operand->index = symbol->operand.index;
        else
            parser_fail(parser, reference->line, "'%.60s' is not declared", name);
    }
    parser->references = NULL;
}
