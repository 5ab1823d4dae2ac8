// The completion script for bash: tables made from the commands', then completion.bash.
#include "harness/cli/commands.h"
#include "harness/cli/flags.h"
#include "harness/cli/help.h"
#include "kernels/named.h"
#include "kernels/ops.h"
#include "support/embedded.h"

#include <stdio.h>
#include <string.h>

// The lower-case alternatives of a value such as "cuda|opencl|none|FILE".
static void print_alternatives(const char *value_name) {
    g_auto(GStrv) alternatives = g_strsplit(value_name, "|", 0);
    for (char **alternative = alternatives; *alternative; alternative++)
        if (g_ascii_islower(**alternative) && g_strv_length(alternatives) > 1)
            printf(" %.*s", (int)strcspn(*alternative, "["), *alternative);
}

// The words that a flag's value is made of, with "/" for a path.
static void print_values(const Key *flag) {
    if (g_str_equal(flag->name, "op")) {
        printf(" all");
        for (size_t i = 0; i < op_count; i++)
            printf(" %s", ops[i].function.name);
        for (size_t i = 0; i < opencl_op_count; i++)
            printf(" %s", opencl_ops[i].function.name);
        for (size_t i = 0; i < named_formula_count; i++)
            printf(" %s", named_formulas[i].name);
    } else if (g_str_has_suffix(flag->name, "dtype")) {
        for (const Format *const *format = format_all; *format; format++)
            printf(" %s", (*format)->name);
    } else {
        print_alternatives(flag->value_name);
    }
    if (strstr(flag->value_name, "FILE") || strstr(flag->value_name, "DIR") ||
        strstr(flag->value_name, "LIBDEVICE"))
        printf(" /");
}

static void print_command_names(void) {
    for (const Command *const *command = commands + 1; *command; command++)
        printf(" %s", (*command)->name);
}

static void print_command(const Command *command) {
    g_autofree const char **names = flags_names(command);
    printf("    ['%s ']='--help", command->name);
    for (const char **name = names; *name; name++)
        printf(" --%s", *name);
    if (g_str_equal(command->name, "help"))
        print_command_names();
    else if (command->operands)
        printf(" /");
    puts("'");
    for (const char **name = names; *name; name++) {
        const Key *flag = flags_find(command, *name);
        if (flag->kind == KEY_SWITCH || flag->kind == KEY_OPTIONAL_VALUE)
            continue;
        printf("    ['%s --%s']='", command->name, *name);
        print_values(flag);
        puts("'");
    }
}

void help_print_completion(void) {
    printf("# shellcheck shell=bash\n_bench_commands='--version");
    print_command_names();
    puts("'\ndeclare -gA _bench_words=(");
    for (const Command *const *command = commands; *command; command++)
        print_command(*command);
    puts(")");
    (void)fputs(embedded_find("harness/cli/completion.bash")->start, stdout);
}
