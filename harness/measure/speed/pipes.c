#include "harness/measure/speed/pipes.h"

const char *pipe_name(Pipe pipe) {
    static const char *const names[PIPES] = {"f32", "integer", "special", "conversion",
                                             "f64", "memory",  "other"};
    return names[pipe];
}

typedef struct Expansion {
    const char *opcodes;
    const char *types;     // one of its types is among these; NULL for any
    const char *modifiers; // one of its modifiers is among these; NULL for any
    double counts[PIPES];
} Expansion;

#define DIRECTED "rz rm rp"
#define WIDE "b64 u64 s64"
#define HALVES "f16 f16x2 bf16 bf16x2"
#define SPECIAL "ex2 lg2 rsqrt rcp sqrt"

// The first row that fits counts. A division or a root is its usual path, not the one that zeros
// and subnormal numbers take. Signs and moves mostly vanish into the instruction that uses them.
// clang-format off
static const Expansion expansions[] = {
    //                                            f32   int  spec  conv   f64   mem other
    {"mov cvta", NULL, NULL,                     {  0,    0,    0,    0,    0,    0,    0}},
    {"ld st", NULL, "param const",               {  0,    0,    0,    0,    0,    0,  0.5}},
    {"ld ldu st atom red shfl", NULL, NULL,      {  0,    0,    0,    0,    0,    1,    0}},
    {"bra brx call ret exit", NULL, NULL,        {  0,    0,    0,    0,    0,    0,    3}},
    {"abs neg", "f32 f64 " HALVES, NULL,         {  0,    0,    0,    0,    0,    0,    0}},
    {"and or xor not", "pred", NULL,             {  0,    0,    0,    0,    0,    0,    0}},

    {"rcp rsqrt", "f64", "ftz",                  {  0,    0,    1,    0,    0,    0,    1}},
    {"rsqrt", "f64", NULL,                       {  0,    3,    1,    0,    5,    0,    8}},
    {"div", "f64", DIRECTED,                     {  2,   20,    1,    0,   12,    0,   25}},
    {"rcp sqrt", "f64", DIRECTED,                {  2,   15,    1,    0,   10,    0,   22}},
    {"div", "f64", NULL,                         {  1,    2,    1,    0,    8,    0,    9}},
    {"sqrt", "f64", NULL,                        {  0,    3,    1,    0,    8,    0,   10}},
    {"rcp", "f64", NULL,                         {  0,    2,    1,    0,    5,    0,    5}},
    {"min max", "f64", NULL,                     {  0,    3,    0,    0,    1,    0,    3}},
    {"selp", "f64 " WIDE, NULL,                  {  0,    2,    0,    0,    0,    0,    0}},
    {"add sub mul mad fma setp", "f64", NULL,    {  0,    0,    0,    0,    1,    0,    0}},

    {"div", "f32", DIRECTED,                     { 10,   18,    1,    0,    0,    0,   17}},
    {"div", "f32", "rn",                         {  5,    0,    2,    0,    0,    0,    5}},
    {"sqrt", "f32", DIRECTED,                    {  6,    3,    1,    0,    0,    0,    4}},
    {"rcp sqrt", "f32", "rn " DIRECTED,          {  3,    2,    1,    0,    0,    0,    4}},
    {"sin cos", NULL, NULL,                      {  1,    0,    1,    0,    0,    0,    0}},
    {SPECIAL " tanh", "f16x2 bf16x2", NULL,      {  0,    1,    2,    0,    0,    0,    0}},
    {SPECIAL, NULL, "ftz",                       {  0,    0,    1,    0,    0,    0,    0}},
    {SPECIAL, "f32", NULL,                       {  2,    1,    1,    0,    0,    0,    0}},
    {SPECIAL " tanh", NULL, NULL,                {  0,    0,    1,    0,    0,    0,    0}},

    {"cvt", "f64", NULL,                         {  0,    0,    0,    1,    0,    0,    0}},
    {"cvt", NULL, "rni rzi rmi rpi",             {  0,    0,    0,    1,    0,    0,    0}},
    {"cvt", "f32", "sat",                        {  1,    0,    0,    0,    0,    0,    0}},
    {"cvt", WIDE, "rn " DIRECTED,                {  0,    0,    0,    1,    0,    0,    0}},
    {"cvt", WIDE, NULL,                          {  0,    0,    0,    0,    0,    0,    0}},

    {"add sub mul mad fma", "f32 " HALVES, NULL, {  1,    0,    0,    0,    0,    0,    0}},
    {"div rem", WIDE, NULL,                      { 30,   35,    1,    2,    0,    0,   10}},
    {"div rem", NULL, NULL,                      {  8,    9,    1,    2,    0,    0,    0}},
    {"popc clz bfind brev", NULL, NULL,          {  0,    0,    1,    0,    0,    0,    0}},
    {"mul mad", WIDE, NULL,                      {  4,    0,    0,    0,    0,    0,    0}},
    {"mul mad", NULL, NULL,                      {  1,    0,    0,    0,    0,    0,    0}},
    {"min max", WIDE, NULL,                      {  0,    4,    0,    0,    0,    0,    0}},
    // The compiler shares these between two pipes, as sums and as products by a constant.
    {"add sub shl", WIDE, NULL,                  {  1,    1,    0,    0,    0,    0,    0}},
    {"add sub shl", NULL, NULL,                  {0.5,  0.5,    0,    0,    0,    0,    0}},
    {NULL, WIDE, NULL,                           {  0,    2,    0,    0,    0,    0,    0}},
    {NULL, NULL, NULL,                           {  0,    1,    0,    0,    0,    0,    0}},
};
// clang-format on

static bool fits(const Expansion *expansion, const PtxInstruction *instruction) {
    bool has_type = !expansion->types;
    for (size_t i = 0; i < instruction->type_count && !has_type; i++)
        has_type = ptx_is_listed(instruction->types[i]->name, expansion->types);
    return has_type && (!expansion->opcodes || ptx_is(instruction, expansion->opcodes)) &&
           (!expansion->modifiers || ptx_modifier_among(instruction, expansion->modifiers));
}

// A machine instruction holds one constant, of 32 bits. Others are moved into registers, some of
// them once for several uses; the shares are fitted to the catalog's timings.
static double count_moves(const PtxInstruction *instruction) {
    int wide = 0, narrow = 0;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_F64 && (uint32_t)operand->value != 0)
            wide++;
        else if (operand->kind >= PTX_OPERAND_INTEGER && operand->kind <= PTX_OPERAND_F64)
            narrow++;
    }
    return 1.75 * wide + 0.25 * MAX(narrow - 1, 0);
}

void pipes_add(const PtxInstruction *instruction, double times, double counts[PIPES]) {
    const Expansion *expansion = expansions;
    while (!fits(expansion, instruction))
        expansion++;
    for (Pipe pipe = 0; pipe < PIPES; pipe++)
        counts[pipe] += times * expansion->counts[pipe];
    counts[PIPE_OTHER] += times * count_moves(instruction);
}

// Adds `change` to the count of each register that the operand names.
static void count_registers(const PtxOperand *operand, int change, int *counts) {
    if (operand->kind == PTX_OPERAND_REGISTER)
        counts[operand->index] += change;
    for (size_t i = 0; i < operand->element_count; i++)
        count_registers(&operand->elements[i], change, counts);
}

static void count_sources(const PtxInstruction *instruction, int change, int *reads) {
    for (size_t i = ptx_has_result(instruction); i < instruction->operand_count; i++)
        count_registers(&instruction->operands[i], change, reads);
    if (instruction->guard)
        count_registers(instruction->guard, change, reads);
}

// `same` has the registers whose values are known to be the same in every round of the loop.
static bool is_invariant(const PtxFunction *function, const PtxOperand *operand, const bool *same) {
    bool is_same = operand->kind != PTX_OPERAND_REGISTER || same[operand->index];
    if (operand->is_address)
        is_same = function->is_entry && operand->variable &&
                  g_ptr_array_find(function->parameters, operand->variable, NULL);
    for (size_t i = 0; i < operand->element_count; i++)
        is_same &= is_invariant(function, &operand->elements[i], same);
    return is_same;
}

// LLVM has moved most such work out of the loop. What it leaves is inside one PTX instruction, as
// is the reciprocal of a constant divisor. The table has its own allowance for moves.
static void add_invariants(const PtxFunction *function, GHashTable *costless) {
    const GPtrArray *all = function->instructions;
    g_autofree int *writes = g_new0(int, function->registers->len);
    g_autofree bool *same = g_new0(bool, function->registers->len);
    for (guint i = 0; i < all->len; i++) {
        const PtxInstruction *instruction = all->pdata[i];
        if (ptx_has_result(instruction))
            count_registers(instruction->operands, 1, writes);
    }
    for (guint i = 0; i < all->len; i++) {
        const PtxInstruction *instruction = all->pdata[i];
        const PtxOperand *result = instruction->operands;
        bool is_same = ptx_has_result(instruction) && result->kind == PTX_OPERAND_REGISTER &&
                       writes[result->index] == 1 && !instruction->guard;
        for (size_t k = 1; is_same && k < instruction->operand_count; k++)
            is_same = is_invariant(function, &instruction->operands[k], same);
        if (!is_same)
            continue;
        same[result->index] = true;
        if (!ptx_is(instruction, "mov ld"))
            g_hash_table_add(costless, (void *)instruction);
    }
}

GHashTable *pipes_find_free(const PtxFunction *function) {
    const GPtrArray *all = function->instructions;
    g_autofree int *reads = g_new0(int, function->registers->len);
    g_autofree int *absorbed = g_new0(int, function->registers->len);
    for (guint i = 0; i < all->len; i++)
        count_sources(all->pdata[i], 1, reads);
    GHashTable *costless = g_hash_table_new(NULL, NULL);
    for (guint i = all->len; i-- > 0;) {
        const PtxInstruction *instruction = all->pdata[i];
        if (!ptx_has_result(instruction) || ptx_has_modifier(instruction, "cc") ||
            ptx_is(instruction, "atom call") ||
            instruction->operands[0].kind != PTX_OPERAND_REGISTER)
            continue;
        size_t result = instruction->operands[0].index;
        bool is_logic = ptx_is(instruction, "and or xor not");
        if (reads[result] == 0)
            count_sources(instruction, -1, reads);
        if (reads[result] == 0 || (is_logic && absorbed[result] == reads[result]))
            g_hash_table_add(costless, (void *)instruction);
        else if (is_logic)
            count_sources(instruction, 1, absorbed);
    }
    add_invariants(function, costless);
    return costless;
}
