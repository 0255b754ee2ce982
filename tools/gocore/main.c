/* The gocore command: reads its arguments, and leaves the work to the library. */
#include "help.h"
#include "run.h"
#include "terminal.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_LONG_OPTION = 256
};

/* What getopt_long needs to know. It is told of all options, so that one of another command gets a useful error. */
struct getopt_tables {
    struct option names[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
};

static void fill_getopt_tables(struct getopt_tables *tables)
{
    *tables = (struct getopt_tables){ .names = { { "help", no_argument, NULL, 'h' } }, .letters = ":h" };
    char *letter = tables->letters + strlen(tables->letters);
    for (int i = 0; command_options[i].name != NULL; i++) {
        const struct command_option *option = &command_options[i];
        tables->names[i + 1] = (struct option){ option->name, option->value != NULL ? required_argument : no_argument,
                                                NULL, FIRST_LONG_OPTION + i };
        if (option->letter != 0)
            *letter++ = option->letter;
        if (option->letter != 0 && option->value != NULL)
            *letter++ = ':';
    }
}

static const char *option_name(int code)
{
    const struct command_option *option = command_options;
    while (code < FIRST_LONG_OPTION && option->letter != code)
        option++;
    return code < FIRST_LONG_OPTION ? option->name : command_options[code - FIRST_LONG_OPTION].name;
}

static gocore_status apply_option(struct invocation *call, const char *name, bool *given, gocore_error *error)
{
    for (size_t i = 0; command_options[i].name != NULL; i++) {
        if (strcmp(command_options[i].name, name) != 0 || (command_options[i].commands & call->command->bit) == 0)
            continue;
        given[i] = true;
        call->has_pid |= strcmp(name, "pid") == 0;
        call->plain_output |= strcmp(name, "raw") == 0 || strcmp(name, "dot") == 0 ||
                              (strcmp(name, "format") == 0 && strcmp(optarg, "telemetry") == 0);
        return gocore_options_set(call->options, name, command_options[i].value != NULL ? optarg : NULL, error);
    }
    return wrong_usage(error, "%s has no option --%s", call->command->name, name);
}

/* `argv` starts with the command's name. */
static gocore_status parse_and_run(struct invocation *call, int argc, char **argv, gocore_error *error)
{
    struct getopt_tables tables;
    bool given[MAX_OPTIONS] = { false };
    fill_getopt_tables(&tables);
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        if (code == 'h') {
            print_command_help(stdout, call->command);
            return GOCORE_OK;
        }
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_OPTION)
            return wrong_usage(error, "unknown option '-%c'", optopt);
        if (code == '?' || code == ':')
            return wrong_usage(error, code == '?' ? "unknown option '%s'" : "%s needs a value", argv[optind - 1]);
        gocore_status status = apply_option(call, option_name(code), given, error);
        if (status != GOCORE_OK)
            return status;
    }
    for (size_t i = 0; command_options[i].name != NULL; i++)
        if ((command_options[i].required_by & call->command->bit) != 0 && !given[i])
            return wrong_usage(error, "%s needs --%s %s", call->command->name, command_options[i].name,
                               command_options[i].value);
    call->operands = argv + optind;
    call->operand_count = (size_t)(argc - optind);
    show_progress(call->options);
    return call->command->run(call, error);
}

static gocore_status run_command(const struct command *command, int argc, char **argv)
{
    gocore_error error = { "out of memory" };
    struct invocation call = { .command = command, .options = gocore_options_new() };
    gocore_status status = call.options != NULL ? parse_and_run(&call, argc, argv, &error) : GOCORE_FAILED;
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
    if (access(word, F_OK) == 0)
        fprintf(stderr, "gocore: a command comes first, as in 'gocore analyze %s'\n", word);
    else
        fprintf(stderr, "gocore: unknown command '%s' (see 'gocore --help')\n", word);
    return GOCORE_USAGE;
}

/* `topic` is a command, or one of the files that the build installs. */
static gocore_status print_help(const char *topic)
{
    if (topic == NULL)
        print_overview(stdout);
    else if (command_named(topic) != NULL)
        print_command_help(stdout, command_named(topic));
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

int main(int argc, char **argv)
{
    handle_signals();
    if (argc < 2) {
        print_overview(stderr);
        return GOCORE_USAGE;
    }
    const char *first = argv[1];
    if (command_named(first) != NULL)
        return run_command(command_named(first), argc - 1, argv + 1);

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
