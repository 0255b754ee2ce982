/* The gocore command: reads its arguments, and leaves the work to the library. */
#include "help.h"
#include "terminal.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_LONG_OPTION = 256
};

/* What getopt_long needs to know. It is told of all options, so that one of another command gets a useful error. */
struct getopt_tables {
    struct option *names;
    char *letters;
};

/* The program then owns the words after its name, and inherits what gocore was told to do with signals. */
static bool starts_program(const char *command)
{
    return strcmp(command, "run") == 0;
}

/* False when out of memory. The caller frees both tables either way. */
static bool fill_getopt_tables(struct getopt_tables *tables, const gocore_command *command)
{
    size_t count = 0;
    while (gocore_option_at(count) != NULL)
        count++;
    tables->names = calloc(count + 2, sizeof *tables->names);
    tables->letters = calloc(2 * count + sizeof "+:h", 1);
    if (tables->names == NULL || tables->letters == NULL)
        return false;
    tables->names[0] = (struct option){ "help", no_argument, NULL, 'h' };
    char *letter = stpcpy(tables->letters, starts_program(command->name) ? "+:h" : ":h");
    for (size_t i = 0; i < count; i++) {
        const gocore_option *option = gocore_option_at(i);
        tables->names[i + 1] = (struct option){ option->name, option->value != NULL ? required_argument : no_argument,
                                                NULL, FIRST_LONG_OPTION + (int)i };
        if (option->letter != 0)
            *letter++ = option->letter;
        if (option->letter != 0 && option->value != NULL)
            *letter++ = ':';
    }
    return true;
}

__attribute__((format(printf, 2, 3))) static gocore_status wrong_usage(gocore_error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    return GOCORE_USAGE;
}

/* `code` is what getopt_long returned. */
static gocore_status apply_option(const gocore_call *call, int code, gocore_error *error)
{
    const char *name = code >= FIRST_LONG_OPTION ? gocore_option_at((size_t)code - FIRST_LONG_OPTION)->name : "";
    EACH_OPTION (option) {
        if (code >= FIRST_LONG_OPTION ? strcmp(option->name, name) != 0 : option->letter != code)
            continue;
        name = option->name;
        if (gocore_command_takes(call->command, option))
            return gocore_options_set(call->options, name, option->value != NULL ? optarg : NULL, error);
    }
    return wrong_usage(error, "%s has no option --%s", call->command->name, name);
}

/* `argv` starts with the command's name. */
static gocore_status parse_and_run(gocore_call *call, const struct getopt_tables *tables, int argc, char **argv,
                                   gocore_error *error)
{
    for (int code; (code = getopt_long(argc, argv, tables->letters, tables->names, NULL)) != -1;) {
        if (code == 'h') {
            print_command_help(stdout, call->command);
            return GOCORE_OK;
        }
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_OPTION)
            return wrong_usage(error, "unknown option '-%c'", optopt);
        if (code == '?' || code == ':')
            return wrong_usage(error, code == '?' ? "unknown option '%s'" : "%s needs a value", argv[optind - 1]);
        gocore_status status = apply_option(call, code, error);
        if (status != GOCORE_OK)
            return status;
    }
    call->operands = (const char *const *)argv + optind;
    call->operand_count = (size_t)(argc - optind);
    show_progress(call->options);
    return gocore_run(call, error);
}

static void print_notice(void *context, const char *line)
{
    (void)context;
    clear_progress();
    fprintf(stderr, "gocore: %s\n", line);
}

static gocore_status run_command(const gocore_command *command, int argc, char **argv)
{
    gocore_error error = { "out of memory" };
    gocore_call call = { .command = command, .options = gocore_options_new(), .notice = print_notice };
    struct getopt_tables tables;
    gocore_status status = GOCORE_FAILED;
    if (fill_getopt_tables(&tables, command) && call.options != NULL)
        status = parse_and_run(&call, &tables, argc, argv, &error);
    free(tables.names);
    free(tables.letters);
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

int main(int argc, char **argv)
{
    if (argc < 2 || !starts_program(argv[1]))
        handle_signals();
    if (argc < 2) {
        print_overview(stderr);
        return GOCORE_USAGE;
    }
    const char *first = argv[1];
    if (gocore_command_named(first) != NULL)
        return run_command(gocore_command_named(first), argc - 1, argv + 1);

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
