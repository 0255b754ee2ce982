/* The gocore command: reads its arguments, and leaves the work to the library. */
#include "arguments.h"
#include "help.h"
#include "suggest.h"
#include "terminal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static gocore_status run_command(const gocore_command *command, int argc, char **argv)
{
    gocore_error error = { "out of memory" };
    gocore_call call = { .command = command, .options = gocore_options_new(), .notice = print_notice };
    bool wants_help;
    gocore_status status = parse_arguments(&call, argc, argv, &wants_help, &error);
    if (wants_help) {
        print_command_help(stdout, command);
    } else if (status == GOCORE_OK) {
        show_progress(call.options);
        status = gocore_run(&call, &error);
    }
    gocore_options_free(call.options);
    clear_progress();
    if (status == GOCORE_USAGE)
        fprintf(stderr, "gocore: %s (see 'gocore %s --help')\n", error.text, command->name);
    else if (status == GOCORE_FAILED && !pipe_was_closed())
        fprintf(stderr, "gocore: %s\n", error.text);
    return status;
}

static gocore_status refuse_command(const char *word)
{
    const char *name = word + strspn(word, "-");
    struct suggestion suggestion = { name, strlen(name) };
    consider_commands(&suggestion);
    consider_name(&suggestion, "help");
    consider_name(&suggestion, "version");
    if (access(word, F_OK) == 0)
        fprintf(stderr, "gocore: a command comes first, as in 'gocore analyze %s'\n", word);
    else if (suggestion.best != NULL)
        fprintf(stderr, "gocore: unknown command '%s'; did you mean '%s'?\n", word, suggestion.best);
    else
        fprintf(stderr, "gocore: unknown command '%s' (see 'gocore --help')\n", word);
    return GOCORE_USAGE;
}

/* `topic` is a command, or one of the files that the build installs. */
static gocore_status print_help(const char *topic)
{
    if (topic == NULL)
        print_overview(stdout);
    else if (gocore_command_named(topic) != NULL)
        print_command_help(stdout, gocore_command_named(topic));
    else if (strcmp(topic, "man") == 0)
        print_man_page();
    else if (strcmp(topic, "bash") == 0)
        print_bash_completion();
    else if (strcmp(topic, "zsh") == 0)
        print_zsh_completion();
    else
        return refuse_command(topic);
    return GOCORE_OK;
}

/* gdb's form, BINARY -c CORE, is what coredumpctl passes. Gives the place of -c, or 0. */
static int find_core_flag(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i++)
        if (strcmp(argv[i], "-c") == 0)
            return i;
    return 0;
}

static gocore_status run_as_debugger(int argc, char **argv, int flag)
{
    /* The core becomes an operand. The NULL at the end moves too. */
    memmove(argv + flag, argv + flag + 1, (size_t)(argc - flag) * sizeof *argv);
    bool has_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    return run_command(gocore_command_named(has_terminal ? "shell" : "analyze"), argc - 1, argv);
}

int main(int argc, char **argv)
{
    const gocore_command *command = gocore_command_named(argc > 1 ? argv[1] : NULL);
    /* A program is to inherit what gocore was told to do with signals. */
    if (command == NULL || (command->flags & GOCORE_STARTS_PROGRAM) == 0)
        handle_signals();
    if (argc < 2) {
        print_overview(stderr);
        return GOCORE_USAGE;
    }
    const char *first = argv[1];
    if (command != NULL)
        return run_command(command, argc - 1, argv + 1);
    if (find_core_flag(argc, argv) > 0)
        return run_as_debugger(argc, argv, find_core_flag(argc, argv));

    gocore_status status = GOCORE_OK;
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
        status = print_help(argv[2]);
    else if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0 || strcmp(first, "version") == 0)
        printf("gocore %s\n", gocore_version());
    else
        status = refuse_command(first);
    if (fflush(stdout) == 0 || pipe_was_closed())
        return status;
    fprintf(stderr, "gocore: cannot write: %s\n", strerror(errno));
    return GOCORE_FAILED;
}
