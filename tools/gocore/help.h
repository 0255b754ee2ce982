/* The tables of commands and options, written out for people and for shells. */
#pragma once

#include "commands.h"

void print_overview(FILE *out);
void print_command_help(FILE *out, const struct command *command);

void print_man_page(void);
void print_bash_completion(void);
void print_zsh_completion(void);
