// Splits PTX into tokens, and reads literals.
#include "harness/ptx/parser.h"

#include <errno.h>
#include <string.h>

enum { MAX_TOKEN_BYTES = 1 << 16 };

void ptx_error(GError **error, int line, const char *format, ...) {
    if (!error || *error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_format(error, ERROR_INPUT, "PTX line %d: %s", line, message);
}

void parser_fail(Parser *parser, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ptx_error(&parser->error, line, "%s", message);
    parser->token = (Token){.kind = TOKEN_END, .text = "", .line = line};
    parser->next = "";
}

void parser_fail_expecting(Parser *parser, const char *wanted) {
    Token found = parser->token;
    if (found.kind == TOKEN_END)
        parser_fail(parser, found.line, "expected %s, but the text ends", wanted);
    else
        parser_fail(parser, found.line, "expected %s, not '%.60s'", wanted, found.text);
}

static void skip_comment(Parser *parser) {
    const char *end = strstr(parser->next + 2, "*/");
    if (!end) {
        parser_fail(parser, parser->line, "a comment is never closed");
        return;
    }
    for (; parser->next < end + 2; parser->next++)
        parser->line += *parser->next == '\n';
}

static void skip_space(Parser *parser) {
    for (;;) {
        const char *at = parser->next;
        if (g_ascii_isspace(*at))
            parser->line += *parser->next++ == '\n';
        else if (at[0] == '/' && at[1] == '/')
            parser->next += strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*')
            skip_comment(parser);
        else
            return;
    }
}

static bool is_word_character(char character) {
    return g_ascii_isalnum(character) || character == '_' || character == '$';
}

static const char *end_of_name(const char *at) {
    for (at++;; at++) {
        if (at[0] == ':' && at[1] == ':')
            at++;
        else if (!is_word_character(*at) && *at != '.')
            return at;
    }
}

static const char *end_of_directive(const char *at) {
    do
        at++;
    while (is_word_character(*at));
    return at;
}

static const char *end_of_number(const char *at) {
    bool is_decimal = !g_ascii_isalpha(at[1]) || g_ascii_tolower(at[1]) == 'e';
    while (g_ascii_isalnum(*at) || *at == '.' ||
           (is_decimal && (*at == '+' || *at == '-') && g_ascii_tolower(at[-1]) == 'e'))
        at++;
    return at;
}

// A string that is not closed ends with its line.
static const char *end_of_string(const char *at) {
    for (at++; *at && *at != '\n' && *at != '"'; at++)
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
    return at + (*at == '"');
}

static TokenKind scan(const char *at, const char **end) {
    if (g_ascii_isdigit(*at)) {
        *end = end_of_number(at);
        return TOKEN_NUMBER;
    }
    if (is_word_character(*at) || *at == '%') {
        *end = end_of_name(at);
        return TOKEN_NAME;
    }
    if (*at == '.') {
        *end = end_of_directive(at);
        return TOKEN_DIRECTIVE;
    }
    if (*at == '"') {
        *end = end_of_string(at);
        return TOKEN_STRING;
    }
    *end = at + (*at != 0);
    return *at ? TOKEN_PUNCTUATION : TOKEN_END;
}

Token parser_advance(Parser *parser) {
    Token previous = parser->token;
    skip_space(parser);
    const char *start = parser->next;
    TokenKind kind = scan(start, &parser->next);
    if (kind == TOKEN_PUNCTUATION && !g_ascii_isgraph(*start)) {
        parser_fail(parser, parser->line,
                    "the byte 0x%02x has no place in PTX, which is ASCII text",
                    (unsigned char)*start);
    } else if (parser->next - start > MAX_TOKEN_BYTES) {
        parser_fail(parser, parser->line, "a word is longer than %d bytes", MAX_TOKEN_BYTES);
    } else {
        g_string_append_len(g_string_truncate(parser->scratch, 0), start, parser->next - start);
        const char *text = kind == TOKEN_STRING ? "\"...\"" : parser->scratch->str;
        parser->token = (Token){.kind = kind,
                                .text = g_string_chunk_insert_const(parser->module->strings, text),
                                .line = parser->line};
    }
    return previous;
}

bool parser_at(const Parser *parser, const char *text) {
    return g_str_equal(parser->token.text, text);
}

bool parser_accept(Parser *parser, const char *text) {
    if (!parser_at(parser, text))
        return false;
    parser_advance(parser);
    return true;
}

void parser_expect(Parser *parser, const char *text) {
    if (parser_accept(parser, text))
        return;
    g_autofree char *quoted = g_strdup_printf("'%s'", text);
    parser_fail_expecting(parser, quoted);
}

const char *parser_name(Parser *parser) {
    if (parser->token.kind != TOKEN_NAME)
        parser_fail_expecting(parser, "a name");
    return parser_advance(parser).text;
}

// Reads 0f3F800000, 0d3FF0000000000000, 1.5e3, 0x1F, 0b11, 017 and 15U.
static bool read_number(const char *text, PtxOperand *number) {
    int prefix = text[0] == '0' ? g_ascii_tolower(text[1]) : 0;
    if (prefix == 'f' || prefix == 'd') {
        number->kind = prefix == 'f' ? PTX_OPERAND_F32 : PTX_OPERAND_F64;
        return strlen(text + 2) == (prefix == 'f' ? 8 : 16) &&
               g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, &number->value, NULL);
    }
    char *end = NULL;
    if (prefix != 'x' && strpbrk(text, ".eE")) {
        double real = g_ascii_strtod(text, &end);
        number->kind = PTX_OPERAND_F64;
        memcpy(&number->value, &real, sizeof real);
        return !*end;
    }
    errno = 0;
    number->value =
        prefix == 'b' ? g_ascii_strtoull(text + 2, &end, 2) : g_ascii_strtoull(text, &end, 0);
    return errno == 0 && (!*end || g_str_equal(end, "U"));
}

PtxOperand parser_literal(Parser *parser) {
    PtxOperand number = {.kind = PTX_OPERAND_INTEGER};
    bool negative = parser_accept(parser, "-");
    if (parser->token.kind != TOKEN_NUMBER || !read_number(parser->token.text, &number))
        parser_fail_expecting(parser, "a number");
    number.name = parser_advance(parser).text;
    if (negative && number.kind == PTX_OPERAND_INTEGER)
        number.value = -number.value;
    else if (negative)
        number.value ^= UINT64_C(1) << (number.kind == PTX_OPERAND_F32 ? 31 : 63);
    return number;
}

uint32_t parser_count(Parser *parser) {
    int line = parser->token.line;
    PtxOperand number = parser_literal(parser);
    if (number.kind == PTX_OPERAND_INTEGER && number.value <= UINT32_MAX)
        return (uint32_t)number.value;
    parser_fail(parser, line, "expected a whole number from 0 to %u", UINT32_MAX);
    return 0;
}

void parser_skip_past(Parser *parser, const char *text) {
    while (parser->token.kind != TOKEN_END && !parser_at(parser, text))
        parser_advance(parser);
    parser_expect(parser, text);
}

bool parser_skip_annotation(Parser *parser) {
    if (parser_at(parser, ".loc") || parser_at(parser, ".file")) {
        parser->next += strcspn(parser->next, "\n");
        parser_advance(parser);
    } else if (parser_at(parser, ".section")) {
        parser_skip_past(parser, "}");
    } else if (parser_at(parser, ".pragma")) {
        parser_skip_past(parser, ";");
    } else {
        return false;
    }
    return true;
}
