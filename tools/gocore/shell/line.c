#include "line.h"

#include "arguments.h"
#include "help.h"
#include "interrupt.h"
#include "position.h"
#include "question.h"
#include "reply.h"
#include "suggest.h"
#include "terminal.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

static shell_command show_help;

static gocore_status do_nothing(const struct session *session)
{
    if (session->json)
        reply_json(NULL, NULL);
    return GOCORE_OK;
}

static gocore_status quit(struct session *session, const char *operand, gocore_error *error)
{
    (void)operand;
    (void)error;
    session->done = true;
    return do_nothing(session);
}

static const struct own_command {
    const char *name;
    const char *alias;
    const char *operand; /* "" if it takes none */
    const char *summary;
    shell_command *run;
} own_commands[] = {
    { "goroutine", "gr", "[N]", "show or choose the current goroutine", choose_goroutine },
    { "frame", "f", "[K]", "show or choose the current frame, counting from 0", choose_frame },
    { "up", NULL, "[N]", "go to the caller", move_up },
    { "down", NULL, "[N]", "go to the callee", move_down },
    { "stack", "bt", "", "the frames of the current goroutine", show_stack },
    { "locals", NULL, "", "the variables of the current frame", show_locals },
    { "help", "?", "[COMMAND]", "this, or a command's options", show_help },
    { "quit", "exit", "", "leave, as Ctrl-D does", quit },
    { NULL },
};

const char *shell_command_name(size_t index)
{
    return index < sizeof own_commands / sizeof *own_commands ? own_commands[index].name : NULL;
}

static const struct own_command *own_command_named(const char *word)
{
    for (const struct own_command *command = own_commands; command->name != NULL; command++)
        if (strcmp(command->name, word) == 0 || (command->alias != NULL && strcmp(command->alias, word) == 0))
            return command;
    return NULL;
}

const gocore_command *command_in_shell(const char *word)
{
    const gocore_command *command = gocore_command_named(strcmp(word, "p") == 0 ? "print" : word);
    return command != NULL && is_question(command) ? command : NULL;
}

static gocore_status refuse_command(const char *word, gocore_error *error)
{
    if (gocore_command_named(word) != NULL)
        return wrong_usage(error, "%s does not run inside the shell", word);
    struct suggestion suggestion = { word, strlen(word) };
    consider_commands(&suggestion);
    for (const struct own_command *command = own_commands; command->name != NULL; command++)
        consider_name(&suggestion, command->name);
    if (suggestion.best != NULL)
        return wrong_usage(error, "unknown command '%s'; did you mean '%s'?", word, suggestion.best);
    return wrong_usage(error, "unknown command '%.100s' (see 'help')", word);
}

/* `command` is NULL for all of them. */
static void print_help(FILE *out, const gocore_command *command)
{
    if (command != NULL) {
        print_command_help(out, command);
        fputs("\nIn the shell, leave out 'gocore', CORE and BINARY.\n", out);
        return;
    }
    EACH_COMMAND (listed)
        if (is_question(listed))
            fprintf(out, "  %-16s%s\n", listed->name, listed->summary);
    fputc('\n', out);
    for (const struct own_command *own = own_commands; own->name != NULL; own++) {
        fprintf(out, "  %s %-*s%s", own->name, 15 - (int)strlen(own->name), own->operand, own->summary);
        if (own->alias != NULL)
            fprintf(out, "; also %s", own->alias);
        fputc('\n', out);
    }
    fputs("\np is short for print. Tab completes names, and Ctrl-C cancels a question.\n", out);
}

static gocore_status show_help(struct session *session, const char *operand, gocore_error *error)
{
    const gocore_command *command = operand != NULL ? command_in_shell(operand) : NULL;
    if (operand != NULL && command == NULL && own_command_named(operand) == NULL)
        return refuse_command(operand, error);
    char *text = NULL;
    size_t size;
    FILE *out = session->json ? open_memstream(&text, &size) : stdout;
    if (out == NULL)
        return out_of_memory(error);
    print_help(out, command);
    if (session->json)
        reply_json(json_pack("{s:o}", "help", json_of_text(fclose(out) == 0 ? text : NULL)), NULL);
    free(text);
    return GOCORE_OK;
}

static gocore_status run_words(struct session *session, struct words words, gocore_error *error)
{
    if (words.count == 0)
        return do_nothing(session);
    const struct own_command *own = own_command_named(words.items[0]);
    if (own != NULL && words.count > (own->operand[0] != '\0' ? 2 : 1))
        return wrong_usage(error, "too many words for %s (see 'help')", own->name);
    if (own != NULL)
        return own->run(session, words.items[1], error);
    gocore_call call = { command_in_shell(words.items[0]) };
    if (call.command == NULL)
        return refuse_command(words.items[0], error);
    call.options = gocore_options_new();
    bool wants_help;
    gocore_status status = parse_arguments(&call, words.count, words.items, &wants_help, error);
    if (status == GOCORE_OK)
        status = wants_help ? show_help(session, call.command->name, error) : ask_question(session, &call, error);
    gocore_options_free(call.options);
    return status;
}

void answer_line(struct session *session, char *line)
{
    gocore_error error = { "" };
    struct words words;
    begin_answer();
    gocore_status status = split_words(line, &words, &error);
    if (status == GOCORE_OK)
        status = run_words(session, words, &error);
    free(words.items);
    clear_progress();
    end_answer();
    if (!has_result(status))
        reply_error(session, error.text);
}
