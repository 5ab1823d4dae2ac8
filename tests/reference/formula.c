// The formula parser.
#include "kernels/named.h"
#include "kernels/ops.h"
#include "tests/support/test.h"

#include <math.h>

static const char *const scalars[] = {"a", "beta", NULL};

static void describe(GString *text, const Formula *formula, int index) {
    static const char *const names[] = {
        [NODE_PI] = "pi",    [NODE_E] = "e",          [NODE_LESS] = "<", [NODE_LESS_EQUAL] = "<=",
        [NODE_EQUAL] = "==", [NODE_NOT_EQUAL] = "!=", [NODE_AND] = "&&", [NODE_OR] = "||",
        [NODE_NOT] = "!",    [NODE_SELECT] = "?"};
    const Node *node = &formula->nodes[index];
    g_string_append(text, node->kind == NODE_ARGUMENT  ? (char[]){"xyz"[node->index], 0}
                          : node->kind == NODE_SCALAR  ? scalars[node->index]
                          : node->kind == NODE_LITERAL ? node->literal
                          : node->kind == NODE_CALL    ? node->function->name
                          : node->kind == NODE_CAST    ? node->format->name
                                                       : names[node->kind]);
    for (int k = 0; k < node->operand_count; k++) {
        g_string_append_c(text, k ? ',' : '(');
        describe(text, formula, node->operands[k]);
    }
    g_string_append(text, node->operand_count ? ")" : "");
}

static void assert_tree(const Formula *formula, const char *tree) {
    g_autoptr(GString) text = g_string_new("");
    describe(text, formula, formula->count - 1);
    assert_string_equal(text->str, tree);
}

static Formula *parse(const char *text) {
    g_autoptr(GError) error = NULL;
    Formula *formula = ops_parse(text, &(Scope){.scalars = scalars, .input = &format_f32}, &error);
    assert_succeeds(formula, error);
    return formula;
}

static void assert_refused(const char *text, const char *column, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Formula) formula =
        ops_parse(text, &(Scope){.scalars = scalars, .input = &format_f32}, &error);
    require(!formula && error, "'%.60s' was accepted", text);
    assert_contains(error->message, column);
    assert_contains(error->message, cause);
    assert_true(g_utf8_validate(error->message, -1, NULL) && !strchr(error->message, '\n'));
}

TEST(precedence_and_names_are_those_of_c) {
    static const char *const cases[][2] = {
        {"x - y - z", "sub(sub(x,y),z)"},
        {"-x*y + a/beta/2", "add(mul(neg(x),y),div(div(a,beta),2))"},
        {"x > 1 == y <= 2", "==(<(1,x),<=(y,2))"},
        {"!x || y >= 0 && z != 0", "||(!(x),&&(<=(0,y),!=(z,0)))"},
        {"x ? 1 : y ? 2 : 3", "?(x,1,?(y,2,3))"},
        {"1.0f + .5e-1F*0x1.8p+1f - 0xf",
         "sub(add(0x1.000000p+0,mul(0x1.99999ap-5,0x1.800000p+1)),0xf)"},
        {"010 + 0 + 010.5 + 010e1 + 0777u", "add(add(add(add(0x8,0),010.5),010e1),0x1ff)"},
        {"0x1e+2", "add(0x1e,2)"},
        {"fabsf(min(erf(x), erff(+M_PI*e)))", "abs(fmin(erf(x),erf(mul(pi,e))))"},
        {"__expf(half(x)) + __fdividef(x, INFINITY)", "add(fast_exp(f16(x)),fast_div(x,inf))"},
        {"isnan(y) || isinf(ln(x))", "||(!=(y,y),==(abs(log(x)),inf))"},
        {"t = 2; safe_tanh(y) + t", "add(tanh(y),2)"},
        {"x = x*2;\n t = x; t == x;", "==(mul(x,2),mul(x,2))"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Formula) formula = parse(cases[i][0]);
        assert_tree(formula, cases[i][1]);
    }
}

TEST(equal_parts_are_one_node_and_unused_ones_go) {
    g_autoptr(Formula) formula = parse("unused = z + 1; t = exp(y); t - exp(y)");
    assert_int_equal(formula->count, 3);
    assert_int_equal(formula->arity, 2);
    g_autoptr(Formula) call = parse("t = y; pow(x, t)");
    g_autoptr(Formula) swapped = parse("pow(y, x)");
    assert_ptr_equal(formula_single_call(call), &op_find("pow")->function);
    assert_null(formula_single_call(swapped));
    g_autoptr(Formula) called = parse("gelu_tanh(x)");
    g_autoptr(Formula) written = parse(named_find("gelu_tanh")->reference);
    assert_int_equal(called->count, written->count);
}

TEST(dropping_casts_changes_the_text_too) {
    g_autoptr(Formula) formula = parse("f16 = 0xf16; bf16 (float(x + f16)*2)");
    formula_drop_casts(formula);
    g_autofree char *real = formula_text_over_reals(formula);
    g_autoptr(Formula) again = parse(real);
    assert_tree(formula, "mul(add(x,0xf16),2)");
    assert_tree(again, "mul(add(x,0xf16),2)");
}

TEST(constants_round_once) {
    g_autoptr(Formula) formula = parse("0.1 + pi + 1.00000000000000000000000000000000000000000001");
    double low, high;
    assert_int_equal(formula_constant(&formula->nodes[0], &format_f32), 0x3dcccccd);
    assert_int_equal(formula_constant(&formula->nodes[1], &format_f16), 0x4248);
    formula_constant_bounds(&formula->nodes[1], &low, &high);
    assert_true(low == M_PI && high == nextafter(M_PI, 4));
    formula_constant_bounds(&formula->nodes[3], &low, &high);
    assert_true(low == 1 && high == nextafter(1, 2));
    g_autoptr(Formula) named = parse("M_SQRT1_2");
    assert_int_equal(formula_constant(named->nodes, &format_f64), double_bits(sqrt(0.5)));
}

TEST(an_error_gives_its_column_and_cause) {
    assert_refused("", "column 1 ", "the formula ends");
    assert_refused("exp(x", "column 6 ", "expected ')'");
    assert_refused("x^2", "column 2 ", "pow");
    assert_refused("x ** 2", "column 3 ", "pow");
    assert_refused("x % 2", "column 3 ", "fmod");
    assert_refused("1 + 2x", "column 5 ", "2*x");
    assert_refused("x +\n sinn(x)", "column 6 ", "did you mean sin");
    assert_refused("x + b", "column 5 ", "--scalar");
    assert_refused("pow(x)", "column 1 ", "takes 2 arguments, not 1");
    assert_refused("x ? 1", "column 6 ", "':'");
    assert_refused("t = x*x", "column 8 ", "the result");
    assert_refused("x \xe2\x88\x92 1 \xff", "column 3 ", "ASCII");
    assert_refused("float t = x; t", "column 1 ", "leave out 'float'");
    assert_refused("t = x; return t", "column 8 ", "leave out 'return'");
    assert_refused("gelu(x, y)", "column 1 ", "takes 1 argument, not 2");
    assert_refused("1 + popcount(x)", "column 5 ", "takes integers");
    assert_refused("x >> 1", "column 3 ", "bits(x)");
    assert_refused("x*(2^10)", "column 5 ", "pow");
    assert_refused("bits(bits(x))", "column 1 ", "takes a float");
    assert_refused("from_bits(x)", "column 1 ", "takes an integer");
    assert_refused("x + 08", "column 5 ", "octal");
    assert_refused("1.5u", "column 1 ", "not a number");
    assert_refused("i32_rna(x)", "column 1 ", "unknown function");
    assert_refused("nextafter(bitcast(x), y)", "column 11 ", "larger formula");
}

TEST(limits_are_refused) {
    g_autofree char *deep = g_strnfill(60000, '('), *negated = g_strnfill(60000, '-');
    g_autofree char *spacious = g_strnfill(FORMULA_MAX_LENGTH + 1, ' ');
    g_autoptr(GString) sum = g_string_new("x");
    for (int i = 1; i < FORMULA_MAX_NODES; i++)
        g_string_append(sum, "+x");
    g_autoptr(Formula) longest = parse(sum->str);
    assert_int_equal(longest->count, FORMULA_MAX_NODES);
    assert_refused(g_string_append(sum, "+x")->str, "column", "at most 2048");
    g_string_assign(sum, "x");
    for (int i = 0; i <= FORMULA_MAX_CALLS; i++)
        g_string_append_printf(sum, "+sin(%d*x)", i);
    assert_refused(sum->str, "formula", "at most 100 calls");
    assert_refused(deep, "column 257 ", "256 deep");
    assert_refused(negated, "column 257 ", "256 deep");
    assert_refused(spacious, "formula", "65536 characters");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precedence_and_names_are_those_of_c),
        cmocka_unit_test(equal_parts_are_one_node_and_unused_ones_go),
        cmocka_unit_test(dropping_casts_changes_the_text_too),
        cmocka_unit_test(constants_round_once),
        cmocka_unit_test(an_error_gives_its_column_and_cause),
        cmocka_unit_test(limits_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
