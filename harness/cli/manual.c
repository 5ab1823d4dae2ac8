// The manual page: its commands and flags come from their tables, the rest from manual.roff.
#include "harness/cli/commands.h"
#include "harness/cli/flags.h"
#include "harness/cli/help.h"
#include "include/ulpbench.h"
#include "support/embedded.h"

#include <stdio.h>

// Prints text as lines that roff sets just as they are.
static void print_text(const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, "`", "\\(ga", 0);
    g_string_replace(escaped, "^", "\\(ha", 0);
    printf("\\&%s\n", g_strchomp(escaped->str));
}

static void print_flags(const Key *flags) {
    for (const Key *flag = flags; flag && flag->name; flag++) {
        g_autofree char *usage = help_flag_usage(flag);
        puts(".TP\n.B");
        print_text(usage);
        print_text(flag->help);
    }
}

// Names the groups that the command takes, and what it leaves out of them.
static void print_groups(const Command *command) {
    g_autoptr(GString) text = g_string_new("");
    for (const FlagSection *section = flag_sections; section->title; section++)
        if (command->groups & section->group)
            g_string_append_printf(text, "%s %s",
                                   text->len ? "," : "Shared flags:", section->title);
    if (!text->len)
        return;
    if (command->without) {
        g_auto(GStrv) names = g_strsplit(command->without, ",", 0);
        g_autofree char *list = g_strjoinv(", --", names);
        g_string_append_printf(text, "; but not --%s", list);
    }
    puts(".PP");
    print_text(g_string_append_c(text, '.')->str);
}

static void print_command(const Command *command) {
    g_autofree char *usage = help_command_usage(command);
    puts(".SS");
    print_text(usage);
    print_text(command->summary);
    print_groups(command);
    print_flags(command->flags);
    puts(".PP\n.RS 4\n.EX");
    print_text(command->examples);
    puts(".EE\n.RE");
}

void help_print_manual(void) {
    puts(".TH BENCH 1 \"\" \"ulpbench " ULPBENCH_VERSION "\" \"User Commands\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\n"
         "bench \\- measure the error and the speed of GPU math functions\n"
         ".SH SYNOPSIS\n"
         ".B bench\n"
         ".RI [ COMMAND \"] [\" FLAGS ]\n"
         ".SH COMMANDS");
    for (const Command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH SHARED FLAGS");
    for (const FlagSection *section = flag_sections; section->title; section++) {
        printf(".SS %s\n", section->title);
        g_autofree Key *flags = flags_of_groups(section->group);
        print_flags(flags);
    }
    (void)fputs(embedded_find("harness/cli/manual.roff")->start, stdout);
}
