// Nested scopes of names. A register of a family such as %r<900> comes into being at its first use.
#include "harness/ptx/parser.h"

#include <string.h>

enum { MAX_INDEX_DIGITS = 10 };

void *parser_allocate(Parser *parser, size_t bytes) {
    void *memory = g_malloc0(MAX(bytes, 1));
    g_ptr_array_add(parser->module->storage, memory);
    return memory;
}

void parser_open_scope(Parser *parser) {
    SymbolScope *scope = parser_allocate(parser, sizeof *scope);
    scope->outer = parser->scope;
    scope->depth = parser->scope ? parser->scope->depth + 1 : 0;
    parser->scope = scope;
    if (scope->depth > PTX_MAX_NESTING)
        parser_fail(parser, parser->token.line, "braces nest more than %d deep", PTX_MAX_NESTING);
}

void parser_close_scope(Parser *parser) {
    parser->scope = parser->scope->outer;
}

static Symbol *add_symbol(Parser *parser, GHashTable *symbols, const char *name) {
    Symbol *symbol = parser_allocate(parser, sizeof *symbol);
    char *kept = g_string_chunk_insert_const(parser->module->strings, name);
    symbol->operand.name = kept;
    if (!g_hash_table_insert(symbols, kept, symbol))
        parser_fail(parser, parser->token.line, "'%.60s' is declared twice", name);
    return symbol;
}

Symbol *parser_declare(Parser *parser, const char *name) {
    if (!parser->scope->symbols) {
        parser->scope->symbols = g_hash_table_new(g_str_hash, g_str_equal);
        g_ptr_array_add(parser->tables, parser->scope->symbols);
    }
    return add_symbol(parser, parser->scope->symbols, name);
}

static Symbol *make_register(Parser *parser, Symbol *symbol, const PtxType *type) {
    symbol->operand.kind = PTX_OPERAND_REGISTER;
    symbol->operand.index = parser->function->registers->len;
    symbol->register_type = type;
    g_ptr_array_add(parser->function->registers, (void *)type);
    return symbol;
}

void parser_declare_register(Parser *parser, const char *name, const PtxType *type) {
    make_register(parser, parser_declare(parser, name), type);
}

// A family's own name may end in digits, so each way to split the name is tried.
static const Symbol *find_in_family(Parser *parser, GHashTable *symbols, const char *name) {
    size_t length = strlen(name);
    for (size_t digits = 1; digits < length && digits <= MAX_INDEX_DIGITS; digits++) {
        const char *index = name + length - digits;
        if (!g_ascii_isdigit(*index))
            break;
        g_string_append_len(g_string_truncate(parser->scratch, 0), name, index - name);
        const Symbol *family =
            g_hash_table_lookup(symbols, g_string_append_c(parser->scratch, '<')->str);
        if (family && (*index != '0' || digits == 1) &&
            g_ascii_strtoull(index, NULL, 10) < family->register_count)
            return make_register(parser, add_symbol(parser, symbols, name), family->register_type);
    }
    return NULL;
}

const Symbol *parser_find(Parser *parser, const SymbolScope *scope, const char *name) {
    for (; scope; scope = scope->outer) {
        if (!scope->symbols)
            continue;
        const Symbol *symbol = g_hash_table_lookup(scope->symbols, name);
        if (!symbol)
            symbol = find_in_family(parser, scope->symbols, name);
        if (symbol)
            return symbol;
    }
    return NULL;
}
