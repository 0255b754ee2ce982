/* The tables of commands and options, written out for people and for shells. */
#pragma once

#include <gocore/gocore.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name to declare */
#define EACH_ROW(type, row, row_at)                                                                                    \
    for (size_t row##_index = 0; row_at(row##_index) != NULL; row##_index++)                                           \
        for (const type *row = row_at(row##_index); row != NULL; row = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `break` does not leave these loops. */
#define EACH_COMMAND(command) EACH_ROW(gocore_command, command, gocore_command_at)
#define EACH_OPTION(option) EACH_ROW(gocore_option, option, gocore_option_at)

struct exit_status {
    gocore_status status;
    const char *meaning;
};

extern const struct exit_status exit_statuses[]; /* it ends with a zeroed row */
extern const char program_summary[];
extern const char getting_a_core[];

void print_overview(FILE *out);
void print_command_help(FILE *out, const gocore_command *command);

void print_man_page(void);
void print_bash_completion(void);
void print_zsh_completion(void);
