// Formulas: C-like expressions over arguments and named scalars. A catalog op is a formula of one
// call, so everything that is measured or used as a reference is one of these.
#pragma once

#include "reference/functions/function.h"
#include "reference/number/sample.h"
#include "support/error.h"

#define FORMULA_MAX_NODES 2048
enum { FORMULA_MAX_LENGTH = 65536, FORMULA_MAX_DEPTH = 256 };

// Of functions other than plain arithmetic. Each is compiled in line.
enum { FORMULA_MAX_CALLS = 100 };

typedef enum NodeKind {
    NODE_ARGUMENT, // `index`: 0 is x
    NODE_SCALAR,   // `index` into the scalars
    NODE_LITERAL,  // `literal`; never negative
    NODE_PI,
    NODE_E,
    NODE_CALL,    // `function`. + - * / and unary minus are calls of add, sub, mul, div and neg
    NODE_CAST,    // to `format`: an integer keeps its low bits in another, and all else is rounded
    NODE_INTEGER, // `integer`, on operands of its `format`. `function` is set if that is an op
    NODE_BITS,    // the array element that holds its operand, which has a float format
    NODE_FROM_BITS, // the value that an element of `format` holds
    // These give 1 or 0, and take anything but 0 as true, as in C. a > b is parsed as b < a.
    NODE_LESS,
    NODE_LESS_EQUAL,
    NODE_EQUAL,
    NODE_NOT_EQUAL,
    NODE_AND,
    NODE_OR,
    NODE_NOT,
    NODE_SELECT, // condition ? second : third
} NodeKind;

typedef struct Node {
    NodeKind kind;
    int operand_count;
    int operands[MAX_OPERANDS]; // indices of earlier nodes
    int index;
    char *literal; // as written, without a suffix: a decimal or hex float, inf or nan
    const Function *function;
    IntegerOp integer;
    const Format *format; // whose values it takes; NULL: any real number
    bool is_kept;         // a cast that says how it rounds, which formula_drop_casts leaves
} Node;

static inline bool node_is_integer(const Node *node) {
    return node->format && !node->format->is_float;
}

// What a formula is about: the names and formats of its values.
typedef struct Scope {
    const char *const *arguments; // their names in order, then NULL; NULL for x, y, z
    const char *const *scalars;   // ends with NULL; may be NULL
    const Format *input;
    // NULL for those that have the input format. A formula may be offered x, y and z besides all
    // the arguments that a case can have.
    const Format *argument_formats[MAX_OPERANDS + MAX_ARGUMENTS], *scalar_formats[MAX_SCALARS];
    const Format *output; // NULL where that is not decided, or there are several
    Overflow overflow;    // of its casts
    bool over_reals;      // as after formula_drop_casts
} Scope;

// The dtype, or for an integer one the float format that takes its place.
const Format *scope_float(const Scope *scope);

// Operands come before their users, every node is used, and the last one is the result. A
// temporary, or anything else that is written twice, is one node with several users.
typedef struct Formula {
    char *text;
    Scope scope;           // owns its names
    const Format *natural; // the format that suits its result, where none is asked for
    Node *nodes;
    int count;
    // A formula to run may end in several results, as in `t = exp(x); t + 1, t - 1`. These are
    // their nodes, and each as a formula of its own. Otherwise the count is 0.
    int result_count, results[MAX_OUTPUTS];
    char *parts[MAX_OUTPUTS];
    int arity; // counts up to the last argument that it uses, and is at least 1
} Formula;

// A formula in x, y and z that a call stands for.
typedef struct Definition {
    const char *text; // NULL: there is none
    int arity;
} Definition;

// The names a formula may use. kernels/ops.h has the catalog's.
typedef struct Vocabulary {
    // NULL, with an error that suggests the nearest name, for an unknown function.
    const Function *(*function)(const char *name, GError **error);
    Definition (*definition)(const char *name);
} Vocabulary;

// The name of an argument, given a Scope's `arguments`. NULL just past the last.
const char *formula_argument_name(const char *const *arguments, int index);

// An error gives its column. A NULL scope is x, y and z in f32.
Formula *formula_parse(const char *text, const Vocabulary *vocabulary, const Scope *scope,
                       GError **error);
void formula_free(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_free)

// Keeps only what the node `result` needs, and makes that node the last. Several results stay too.
void formula_prune(Formula *formula, int result);

// Makes it the same formula over the reals: plain casts to floats no longer round.
void formula_drop_casts(Formula *formula);

// A text that means the same as that. The caller frees it.
char *formula_text_over_reals(const Formula *formula);

// Makes it what it would be had its scope had this rule.
void formula_set_overflow(Formula *formula, Overflow overflow);

// Whether it is made of real functions and of roundings as IEEE's default. Otherwise it may jump
// between any two neighbouring inputs, so nothing can be interpolated.
bool formula_is_real(const Formula *formula);

// Whether a condition or a choice has no value where its operand `k` has none. That is so for one
// that tests an integer, as x/y > 3 does, if the formula's result is an integer too.
bool formula_needs_value(const Formula *formula, const Node *node, int k);
// Refuses one whose value depends on how floats are laid out.
bool formula_check_over_reals(const Formula *formula, GError **error);

// The node of a result, of which there is one unless `result_count` says more.
int formula_result(const Formula *formula, int index);

// The function, if the formula is just that function of its arguments in order; else NULL.
const Function *formula_single_call(const Formula *formula);

// The bits of a literal, pi or e, rounded once to a format.
uint64_t formula_constant(const Node *node, const Format *format);

// The doubles next below and above a literal, pi or e; the same one twice if it is a double.
void formula_constant_bounds(const Node *node, double *low, double *high);
