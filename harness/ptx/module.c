// The top level of a module: its header, and its functions up to their bodies.
#include "harness/ptx/parser.h"

#include <string.h>

static void free_function(void *pointer) {
    PtxFunction *function = pointer;
    g_ptr_array_unref(function->parameters);
    g_ptr_array_unref(function->results);
    g_ptr_array_unref(function->variables);
    g_ptr_array_unref(function->registers);
    g_ptr_array_unref(function->instructions);
    g_free(function);
}

void ptx_free(PtxModule *module) {
    if (!module)
        return;
    g_ptr_array_unref(module->functions);
    g_ptr_array_unref(module->variables);
    g_ptr_array_unref(module->storage);
    g_string_chunk_free(module->strings);
    g_free(module);
}

// A function may be declared before it is defined; calls then point at the one record.
static PtxFunction *declare_function(Parser *parser, const char *name) {
    const Symbol *known = parser_find(parser, parser->scope, name);
    if (known && known->operand.function && !known->operand.function->is_defined)
        return (PtxFunction *)known->operand.function;
    PtxFunction *function = g_new(PtxFunction, 1);
    *function = (PtxFunction){.name = name,
                              .parameters = g_ptr_array_new(),
                              .results = g_ptr_array_new(),
                              .variables = g_ptr_array_new(),
                              .registers = g_ptr_array_new(),
                              .instructions = g_ptr_array_new()};
    g_ptr_array_add(parser->module->functions, function);
    Symbol *symbol = parser_declare(parser, name);
    symbol->operand.kind = PTX_OPERAND_FUNCTION;
    symbol->operand.function = function;
    return function;
}

// The product of "x, y, z", saturating.
static uint32_t read_extent(Parser *parser) {
    uint64_t product = 1;
    do {
        product *= parser_count(parser);
        product = MIN(product, UINT32_MAX);
    } while (parser_accept(parser, ","));
    return (uint32_t)product;
}

static void read_tuning(Parser *parser, PtxFunction *function) {
    static const char *const HINTS[] = {".minnctapersm",      ".maxnctapersm",   ".maxnreg",
                                        ".reqnctapercluster", ".maxclusterrank", ".noreturn",
                                        ".explicitcluster",   ".abi_preserve",   NULL};
    for (;;) {
        if (parser_accept(parser, ".reqntid")) {
            function->required_block = read_extent(parser);
        } else if (parser_accept(parser, ".maxntid")) {
            function->max_block = read_extent(parser);
        } else if (g_strv_contains(HINTS, parser->token.text)) {
            parser_advance(parser);
            if (parser->token.kind == TOKEN_NUMBER)
                read_extent(parser);
        } else if (!parser_skip_annotation(parser)) {
            return;
        }
    }
}

static void read_function(Parser *parser) {
    Token keyword = parser_advance(parser);
    SymbolScope *module_scope = parser->scope;
    parser_open_scope(parser);
    SymbolScope *own_scope = parser->scope;
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    parser_parameters(parser, results);

    parser->scope = module_scope;
    PtxFunction *function = declare_function(parser, parser_name(parser));
    parser->scope = own_scope;
    parser->function = function;
    function->line = keyword.line;
    function->is_entry = g_str_equal(keyword.text, ".entry");
    g_ptr_array_set_size(function->results, 0);
    g_ptr_array_extend(function->results, results, NULL, NULL);
    g_ptr_array_set_size(function->parameters, 0);
    parser_parameters(parser, function->parameters);
    read_tuning(parser, function);

    function->is_defined = !parser_accept(parser, ";");
    if (function->is_defined)
        parser_body(parser);
    parser_close_scope(parser);
}

static void read_header(Parser *parser) {
    if (!parser_accept(parser, ".version"))
        parser_fail_expecting(parser, "'.version', with which PTX starts");
    parser->module->version = parser_literal(parser).name;
    parser->module->target_line = parser->token.line;
    parser_expect(parser, ".target");
    parser->module->target = parser_name(parser);
    while (parser_accept(parser, ","))
        parser_name(parser);
    int line = parser->token.line;
    if (!parser_accept(parser, ".address_size") || parser_count(parser) != 64)
        parser_fail(parser, line, "only '.address_size 64' is supported");
}

static void read_item(Parser *parser) {
    static const char *const LINKAGES[] = {".extern", ".visible", ".weak", ".common", NULL};
    if (parser_skip_annotation(parser) || parser_accept(parser, ";"))
        return;
    bool is_extern = parser_at(parser, ".extern");
    if (g_strv_contains(LINKAGES, parser->token.text))
        parser_advance(parser);
    if (parser_at(parser, ".entry") || parser_at(parser, ".func"))
        read_function(parser);
    else if (!parser_variables(parser, is_extern, parser->module->variables))
        parser_fail_expecting(parser, "a function or a variable");
}

PtxModule *ptx_parse(const char *text, GError **error) {
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    if (strnlen(text, PTX_MAX_TEXT_BYTES + 1) > PTX_MAX_TEXT_BYTES) {
        error_format(error, ERROR_INPUT, "the PTX is larger than %d MiB", PTX_MAX_TEXT_BYTES >> 20);
        return NULL;
    }
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    g_autoptr(PtxModule) module = g_new(PtxModule, 1);
    *module = (PtxModule){.functions = g_ptr_array_new_with_free_func(free_function),
                          .variables = g_ptr_array_new(),
                          .storage = g_ptr_array_new_with_free_func(g_free),
                          .strings = g_string_chunk_new(1 << 12)};
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GPtrArray) tables =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    Parser parser = {
        .module = module, .next = text, .line = 1, .scratch = scratch, .tables = tables};
    parser_open_scope(&parser);
    parser_advance(&parser);
    read_header(&parser);
    while (parser.token.kind != TOKEN_END)
        read_item(&parser);
    if (parser.error) {
        g_propagate_error(error, parser.error);
        return NULL;
    }
    return g_steal_pointer(&module);
}
