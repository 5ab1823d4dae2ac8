// What the parts of the PTX parser share. The first error sticks, and from then on the parser sees
// only the end of the text, so that every loop ends without a check of its own.
#pragma once

#include "harness/ptx/ptx.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NAME,      // with its dots: ld.global.f32, %tid.x
    TOKEN_DIRECTIVE, // .reg
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_PUNCTUATION,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    const char *text; // lives as long as the module
    int line;
} Token;

// What a name stands for.
typedef struct Symbol {
    PtxOperand operand;
    const PtxType *register_type;
    uint64_t register_count; // of a family such as %r<9>, which is filed under "%r<"
} Symbol;

typedef struct SymbolScope {
    struct SymbolScope *outer;
    GHashTable *symbols;
    int depth;
} SymbolScope;

typedef struct Parser {
    PtxModule *module;
    const char *next; // the text after `token`
    int line;         // of `next`
    Token token;
    GString *scratch;
    GError *error;
    SymbolScope *scope;
    GPtrArray *tables;     // owns the scopes' symbols
    PtxFunction *function; // the one being read
    GArray *references;    // its uses of labels, resolved at its end
    size_t variable_bytes;
} Parser;

// tokens.c
void parser_fail(Parser *parser, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);
void parser_fail_expecting(Parser *parser, const char *wanted);
// Moves on, and gives the token that was current.
Token parser_advance(Parser *parser);
bool parser_at(const Parser *parser, const char *text);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);
const char *parser_name(Parser *parser);
// An integer or floating-point literal, with its sign.
PtxOperand parser_literal(Parser *parser);
// An integer from 0 to 2^32 - 1.
uint32_t parser_count(Parser *parser);
void parser_skip_past(Parser *parser, const char *text);
// Skips a pragma or a debug directive, if one is next.
bool parser_skip_annotation(Parser *parser);

// symbols.c
// Zeroed memory that the module owns.
void *parser_allocate(Parser *parser, size_t bytes);
void parser_open_scope(Parser *parser);
void parser_close_scope(Parser *parser);
Symbol *parser_declare(Parser *parser, const char *name);
// NULL if neither `scope` nor one around it declares the name.
const Symbol *parser_find(Parser *parser, const SymbolScope *scope, const char *name);
void parser_declare_register(Parser *parser, const char *name, const PtxType *type);

// declarations.c
// Reads "a, b[4] = {...};" with its space and type into `variables`, if a state space is next.
bool parser_variables(Parser *parser, bool is_extern, GPtrArray *variables);
void parser_parameters(Parser *parser, GPtrArray *parameters);
void parser_registers(Parser *parser);

// body.c
void parser_body(Parser *parser);
