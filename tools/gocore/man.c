/* The man page, in roff. */
#include "help.h"

/* A line of `text`, which roff then takes for nothing but text. */
static void print_text(const char *text)
{
    fputs("\\&", stdout);
    for (; *text != '\0'; text++) {
        const char *escape = *text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : *text == '\\' ? "\\e" : NULL;
        if (escape != NULL)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_command(const gocore_command *command)
{
    printf(".SS gocore %s\n.B gocore %s\n", command->name, command->name);
    print_text(command->operands);
    puts(".PP");
    print_text(command->description);
    for (size_t i = 0; i < GOCORE_MAX_EXAMPLES && command->examples[i].line != NULL; i++) {
        fputs(".IP\n.EX\n# ", stdout);
        print_text(command->examples[i].purpose);
        print_text(command->examples[i].line);
        puts(".EE");
    }
}

static void print_option(const gocore_option *option)
{
    char heading[64];
    int start = option->letter != 0 ? snprintf(heading, sizeof heading, "-%c, ", option->letter) : 0;
    snprintf(heading + start, sizeof heading - (size_t)start, "--%s %s", option->name,
             option->value != NULL ? option->value : "");
    fputs(".TP\n.B ", stdout);
    print_text(heading);
    print_text(option->help);
    if (option->choices != NULL) {
        fputs(".br\nValues: ", stdout);
        print_text(option->choices);
    }
    const char *lead = ".br\nCommands: ";
    EACH_COMMAND (command) {
        if (gocore_command_takes(command, option)) {
            printf("%s%s", lead, command->name);
            lead = ", ";
        }
    }
    putchar('\n');
}

void print_man_page(void)
{
    printf(".TH GOCORE 1 \"\" \"gocore %s\" \"User Commands\"\n.nh\n.ad l\n", gocore_version());
    printf(".SH NAME\ngocore \\- %s\n", program_summary);
    puts(".SH SYNOPSIS\n.B gocore\n.I COMMAND CORE\n.RI [ BINARY ]\n.RI [ OPTION ]...\n.br\n"
         ".B gocore\n.I COMMAND\n.B \\-\\-pid\n.I PID\n.RI [ OPTION ]...\n.SH DESCRIPTION");
    print_text(
        "gocore reads the core of a Go program, or the running process, and reports why it crashed, why it "
        "hangs and what holds its memory. Reports go to standard output, errors and progress to standard error.");
    puts(".PP");
    print_text(getting_a_core);
    puts(".SH COMMANDS");
    EACH_COMMAND (command)
        print_command(command);
    puts(".SH OPTIONS");
    EACH_OPTION (option)
        print_option(option);
    puts(".SH EXIT STATUS");
    for (const struct exit_status *row = exit_statuses; row->meaning != NULL; row++) {
        printf(".TP\n.B %d\n", (int)row->status);
        print_text(row->meaning);
    }
    puts(".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nIf not empty, text has no colour.\n"
         ".TP\n.B TMPDIR\nWhere compressed and piped cores are unpacked.\n"
         ".TP\n.B DEBUGINFOD_URLS\nThe servers that \\-\\-debuginfod asks.\n"
         ".SH SEE ALSO\n.BR core (5),\n.BR coredumpctl (1),\nand the manual in share/doc/gocore.");
}
