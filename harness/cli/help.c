#include "harness/cli/help.h"

#include "harness/cli/commands.h"
#include "harness/cli/flags.h"

#include <stdio.h>
#include <string.h>

enum { HELP_INDENT = 28, HELP_WIDTH = 100 };

char *help_flag_usage(const Key *flag) {
    if (flag->kind == KEY_SWITCH)
        return g_strdup_printf("--%s", flag->name);
    bool bracket = flag->kind == KEY_OPTIONAL_VALUE && flag->value_name[0] != '[';
    return g_strdup_printf(bracket ? "--%s [%s]" : "--%s %s", flag->name, flag->value_name);
}

char *help_command_usage(const Command *command) {
    g_autofree char *title = command_title(command);
    return g_strjoin(" ", title, "[FLAGS]", command->operands, NULL);
}

// Prints a term, and beside it its explanation, wrapped.
static void print_entry(const char *term, const char *explanation, int indent) {
    int column = printf("  %s", term);
    g_auto(GStrv) words = g_strsplit(explanation, " ", 0);
    for (char **word = words; *word; word++) {
        if (word == words ? column >= indent : column + 1 + (int)strlen(*word) > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s %s", MAX(indent - column, 0), "", *word);
    }
    putchar('\n');
}

static void print_flags(const Command *command, const char *title, const Key *flags) {
    bool first = true;
    for (const Key *flag = flags; flag && flag->name; flag++) {
        if (flags != command->flags && !flags_shared(command, flag->name))
            continue;
        if (first)
            printf("\n%s:\n", title);
        first = false;
        g_autofree char *usage = help_flag_usage(flag);
        print_entry(usage, flag->help, HELP_INDENT);
    }
}

static void print_examples(const Command *command) {
    puts("\nExamples:");
    g_auto(GStrv) lines = g_strsplit(command->examples, "\n", 0);
    for (char **line = lines; *line; line++)
        if (**line)
            printf("  %s\n", *line);
}

static void print_commands(void) {
    puts("\nOther commands (`bench COMMAND --help` tells more):");
    for (const Command *const *command = commands + 1; *command; command++)
        print_entry((*command)->name, (*command)->summary, 12);
}

void help_print(const Command *command) {
    g_autofree char *usage = help_command_usage(command);
    printf("usage: %s\n%s\n", usage, command->summary);
    print_examples(command);
    if (command == commands[0])
        print_commands();
    print_flags(command, "Flags", command->flags);
    for (const FlagSection *section = flag_sections; section->title; section++) {
        g_autofree Key *flags = flags_of_groups(section->group);
        print_flags(command, section->title, flags);
    }
    puts("\nExit status: 0 passed, 1 a check failed, 2 bad usage or input, 3 the environment or "
         "device failed.");
}
