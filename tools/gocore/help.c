/* --help */
#include "help.h"

#include <string.h>

enum {
    WIDTH = 80,
    OPTION_COLUMN = 26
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

static void print_examples(FILE *out, const struct command *command)
{
    fputs("\nExamples:\n", out);
    for (size_t i = 0; i < MAX_EXAMPLES && command->examples[i].line != NULL; i++)
        fprintf(out, "  # %s\n  %s\n", command->examples[i].purpose, command->examples[i].line);
}

void print_overview(FILE *out)
{
    fprintf(out, "gocore: %s\n\n", program_summary);
    fputs("Usage: gocore COMMAND CORE [BINARY] [OPTION]...\n"
          "       gocore COMMAND --pid PID [OPTION]...\n"
          "       gocore COMMAND --help\n"
          "       gocore --version\n\nCommands:\n",
          out);
    for (const struct command *command = commands; command->name != NULL; command++)
        fprintf(out, "  %-12s%s\n", command->name, command->summary);
    print_examples(out, &commands[0]);
    fputs("\nExit status:\n", out);
    for (const struct exit_status *row = exit_statuses; row->meaning != NULL; row++)
        fprintf(out, "  %d  %s\n", (int)row->status, row->meaning);
    fputc('\n', out);
    print_wrapped(out, getting_a_core, 0);
}

static void print_option(FILE *out, const struct command_option *option)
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

void print_command_help(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: gocore %s %s [OPTION]...\n\n", command->name, command->operands);
    print_wrapped(out, command->description, 0);
    fputs("\nOptions:\n", out);
    for (const struct command_option *option = command_options; option->name != NULL; option++)
        if ((option->commands & command->bit) != 0)
            print_option(out, option);
    print_examples(out, command);
}
