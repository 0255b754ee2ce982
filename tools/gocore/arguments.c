#include "arguments.h"

#include "help.h"
#include "suggest.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    FIRST_LONG_OPTION = 256
};

/* What getopt_long needs to know. It is told of all options, so that one of another command gets a useful error. */
struct getopt_tables {
    struct option *names;
    char *letters;
};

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
    char *letter = stpcpy(tables->letters, (command->flags & GOCORE_STARTS_PROGRAM) != 0 ? "+:h" : ":h");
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

gocore_status wrong_usage(gocore_error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    return GOCORE_USAGE;
}

gocore_status out_of_memory(gocore_error *error)
{
    *error = (gocore_error){ "out of memory" };
    return GOCORE_FAILED;
}

bool takes_option(const gocore_command *command, const char *name)
{
    EACH_OPTION (option)
        if (strcmp(option->name, name) == 0 && gocore_command_takes(command, option))
            return true;
    return false;
}

const char *opening_option(const gocore_options *options, const gocore_options *inherited)
{
    static const char *const names[] = { "pid", "no-stop", "sysroot", "binaries", "debug-file", "debuginfod", "force" };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = gocore_options_get(options, names[i]);
        const char *before = gocore_options_get(inherited, names[i]);
        if (value != NULL && (before == NULL || strcmp(value, before) != 0))
            return names[i];
    }
    return NULL;
}

bool is_formatless(const gocore_options *options)
{
    return gocore_options_get(options, "raw") != NULL || gocore_options_get(options, "dot") != NULL;
}

/* Whether the word after an option is another option, so that the value was forgotten. */
static bool is_option_word(const gocore_option *option, const char *word)
{
    bool takes_path = strcmp(option->value, "FILE") == 0 || strcmp(option->value, "DIR") == 0;
    return word[0] == '-' && (takes_path ? word[1] != '\0' : word[1] == '-' && isalpha((unsigned char)word[2]));
}

/* In the library a second "id" replaces the first, so they are given to it as one list. */
static gocore_status add_ids(gocore_options *options, const char *ids, gocore_error *error)
{
    const char *earlier = gocore_options_get(options, "id");
    char *all;
    if (earlier == NULL)
        return gocore_options_set(options, "id", ids, error);
    if (asprintf(&all, "%s,%s", earlier, ids) < 0)
        return out_of_memory(error);
    gocore_status status = gocore_options_set(options, "id", all, error);
    free(all);
    return status;
}

static gocore_status set_option(gocore_options *options, const gocore_option *option, const char *last_word,
                                gocore_error *error)
{
    if (option->value == NULL)
        return gocore_options_set(options, option->name, NULL, error);
    if (optarg == last_word && is_option_word(option, optarg))
        return wrong_usage(error, "--%s needs a value, but %s follows it; if that is the value, write --%s=%s",
                           option->name, optarg, option->name, optarg);
    return strcmp(option->name, "id") == 0 ? add_ids(options, optarg, error)
                                           : gocore_options_set(options, option->name, optarg, error);
}

/* `code` is what getopt_long returned, and `last_word` the last that it read. */
static gocore_status apply_option(const gocore_call *call, int code, const char *last_word, gocore_error *error)
{
    const char *name = code >= FIRST_LONG_OPTION ? gocore_option_at((size_t)code - FIRST_LONG_OPTION)->name : "";
    EACH_OPTION (option) {
        if (code >= FIRST_LONG_OPTION ? strcmp(option->name, name) != 0 : option->letter != code)
            continue;
        name = option->name;
        if (gocore_command_takes(call->command, option))
            return set_option(call->options, option, last_word, error);
    }
    return wrong_usage(error, "%s has no option --%s", call->command->name, name);
}

static gocore_status refuse_option(const gocore_command *command, const char *word, gocore_error *error)
{
    const char *name = word + strspn(word, "-");
    struct suggestion suggestion = { name, strcspn(name, "=") };
    consider_name(&suggestion, "help");
    EACH_OPTION (option)
        if (gocore_command_takes(command, option))
            consider_name(&suggestion, option->name);
    if (suggestion.best == NULL)
        return wrong_usage(error, "unknown option '%s'", word);
    return wrong_usage(error, "unknown option '%s'; did you mean --%s?", word, suggestion.best);
}

/* Go's own tools spell long options with one dash, which getopt takes for a row of letters. */
static gocore_status refuse_letter(const gocore_command *command, const char *word, gocore_error *error)
{
    if (word != NULL && word[0] == '-' && word[1] == optopt && word[2] != '\0')
        return refuse_option(command, word, error);
    return wrong_usage(error, "unknown option '-%c'", optopt);
}

static gocore_status imply_format(const gocore_call *call, gocore_error *error)
{
    static const struct {
        const char *suffix;
        const char *format;
    } formats[] = { { ".json", "json" }, { ".jsonl", "jsonl" }, { ".html", "html" },
                    { ".htm", "html" },  { ".md", "markdown" }, { ".markdown", "markdown" } };
    const char *output = gocore_options_get(call->options, "output");
    const char *suffix = output != NULL ? strrchr(output, '.') : NULL;
    if (suffix == NULL || gocore_options_get(call->options, "format") != NULL || is_formatless(call->options) ||
        !takes_option(call->command, "format"))
        return GOCORE_OK;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(suffix, formats[i].suffix) == 0)
            return gocore_options_set(call->options, "format", formats[i].format, error);
    return GOCORE_OK;
}

static gocore_status parse(gocore_call *call, const struct getopt_tables *tables, int argc, char **argv,
                           bool *wants_help, gocore_error *error)
{
    optind = 0; /* getopt forgets an earlier line */
    for (int code; (code = getopt_long(argc, argv, tables->letters, tables->names, NULL)) != -1;) {
        *wants_help = code == 'h';
        if (*wants_help)
            return GOCORE_OK;
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_OPTION)
            return refuse_letter(call->command, argv[optind], error);
        if (code == '?')
            return refuse_option(call->command, argv[optind - 1], error);
        if (code == ':')
            return wrong_usage(error, "%s needs a value", argv[optind - 1]);
        gocore_status status = apply_option(call, code, argv[optind - 1], error);
        if (status != GOCORE_OK)
            return status;
    }
    call->operands = (const char *const *)argv + optind;
    call->operand_count = (size_t)(argc - optind);
    return imply_format(call, error);
}

gocore_status parse_arguments(gocore_call *call, int argc, char **argv, bool *wants_help, gocore_error *error)
{
    struct getopt_tables tables;
    *wants_help = false;
    gocore_status status = fill_getopt_tables(&tables, call->command) && call->options != NULL
                               ? parse(call, &tables, argc, argv, wants_help, error)
                               : out_of_memory(error);
    free(tables.names);
    free(tables.letters);
    return status;
}
