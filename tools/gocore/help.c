/* --help */
#include "help.h"

#include <string.h>

enum {
    WIDTH = 80,
    OPTION_COLUMN = 26
};

const char program_summary[] = "tell what happened to a Go program, from its core or while it runs";

const char getting_a_core[] =
    "A Go program leaves a core when it dies with GOTRACEBACK=crash in its environment and 'ulimit -c unlimited' in "
    "effect. Send it SIGABRT to get the core of a hang. Under systemd, 'coredumpctl dump -o core' fetches the latest. "
    "'gocore run' gets a core of any death with none of that, and a log with a traceback can stand in for one.";

const struct exit_status exit_statuses[] = {
    { GOCORE_OK, "a complete report, whatever it found" },
    { GOCORE_FAILED, "no report: unreadable input, not a core, the wrong binary" },
    { GOCORE_USAGE, "wrong usage" },
    { GOCORE_PARTIAL, "a partial report; its warnings say what is missing" },
    { GOCORE_FINDING, "the report holds a finding named by --fail-on" },
    { 0 },
};

/* Goes on from column `indent`, and breaks lines between words. */
static void print_wrapped(FILE *out, const char *text, int indent)
{
    int column = indent;
    while (*text != '\0') {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', out);
}

static void print_examples(FILE *out, const gocore_command *command)
{
    fputs("\nExamples:\n", out);
    for (size_t i = 0; i < GOCORE_MAX_EXAMPLES && command->examples[i].line != NULL; i++)
        fprintf(out, "  # %s\n  %s\n", command->examples[i].purpose, command->examples[i].line);
}

void print_overview(FILE *out)
{
    fprintf(out, "gocore: %s\n\n", program_summary);
    fputs("Usage: gocore COMMAND CORE [BINARY] [OPTION]...\n"
          "       gocore COMMAND --pid PID [OPTION]...\n"
          "       gocore run [OPTION]... -- PROGRAM [ARG]...\n"
          "       gocore COMMAND --help\n"
          "       gocore --version\n\nCommands:\n",
          out);
    EACH_COMMAND (command)
        fprintf(out, "  %-12s%s\n", command->name, command->summary);
    print_examples(out, gocore_command_at(0));
    fputs("\nExit status:\n", out);
    for (const struct exit_status *row = exit_statuses; row->meaning != NULL; row++)
        fprintf(out, "  %d  %s\n", (int)row->status, row->meaning);
    fputc('\n', out);
    print_wrapped(out, getting_a_core, 0);
}

static void print_option(FILE *out, const gocore_option *option)
{
    int column = option->letter != 0 ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s %s", option->name, option->value != NULL ? option->value : "");
    if (column >= OPTION_COLUMN)
        column = fprintf(out, "\n") - 1;
    fprintf(out, "%*s", OPTION_COLUMN - column, "");
    char text[512];
    snprintf(text, sizeof text, "%s%s%s", option->help, option->choices != NULL ? "; values: " : "",
             option->choices != NULL ? option->choices : "");
    print_wrapped(out, text, OPTION_COLUMN);
}

void print_command_help(FILE *out, const gocore_command *command)
{
    fprintf(out, "Usage: gocore %s %s%s\n\n", command->name, command->operands,
            (command->flags & GOCORE_STARTS_PROGRAM) != 0 ? "" : " [OPTION]...");
    print_wrapped(out, command->description, 0);
    fputs("\nOptions:\n", out);
    EACH_OPTION (option)
        if (gocore_command_takes(command, option))
            print_option(out, option);
    print_examples(out, command);
}
