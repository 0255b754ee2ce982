#include "question.h"

#include "arguments.h"
#include "help.h"
#include "interrupt.h"
#include "reply.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_set(const gocore_call *call, const char *option)
{
    return gocore_options_get(call->options, option) != NULL;
}

static bool has_flag(const gocore_call *call, gocore_command_flag flag)
{
    return (call->command->flags & flag) != 0;
}

static bool reads_target(const gocore_call *call)
{
    return takes_option(call->command, "pid");
}

bool is_question(const gocore_command *command)
{
    return (command->flags & GOCORE_KEEPS_RUNNING) == 0;
}

static bool names_file(const char *path, const struct stat *file)
{
    struct stat named;
    return stat(path, &named) == 0 && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

/* `path` may be NULL. */
static bool is_stream(const char *path, int fd)
{
    struct stat stream;
    return path != NULL && (strcmp(path, "-") == 0 || (fstat(fd, &stream) == 0 && names_file(path, &stream)));
}

/* The library spares a command's own inputs, but `triage` and `abi` know nothing of the shell's. */
static bool is_shell_input(const struct session *session, const char *path)
{
    struct stat input;
    for (size_t i = 0; path != NULL && i < session->call->operand_count; i++)
        if (stat(session->call->operands[i], &input) == 0 && names_file(path, &input))
            return true;
    return false;
}

static gocore_status check_line(const struct session *session, const gocore_call *call, gocore_error *error)
{
    const char *misplaced = reads_target(call) ? opening_option(call->options, NULL) : NULL;
    if (misplaced != NULL)
        return wrong_usage(error, "the target is open already; give --%s to 'gocore shell'", misplaced);
    const char *output = gocore_options_get(call->options, "output");
    if (is_shell_input(session, output))
        return wrong_usage(error, "%s is one of the inputs; give -o another name", output);
    if (is_stream(output, STDOUT_FILENO))
        return wrong_usage(error, "in the shell, -o takes a file other than standard output");
    bool takes_input =
        is_stream(output, STDIN_FILENO) || is_stream(gocore_options_get(call->options, "base"), STDIN_FILENO);
    for (size_t i = 0; !reads_target(call) && i < call->operand_count; i++)
        takes_input |= is_stream(call->operands[i], STDIN_FILENO);
    return takes_input ? wrong_usage(error, "the shell reads its commands from there; name another file") : GOCORE_OK;
}

static gocore_status inherit_options(const struct session *session, const gocore_call *call, gocore_error *error)
{
    EACH_OPTION (option) {
        const char *value = gocore_options_get(session->call->options, option->name);
        if (value == NULL || is_set(call, option->name) || !gocore_command_takes(call->command, option) ||
            (strcmp(option->name, "format") == 0 && is_formatless(call->options)))
            continue;
        gocore_status status =
            gocore_options_set(call->options, option->name, option->value != NULL ? value : NULL, error);
        if (status != GOCORE_OK)
            return status;
    }
    return GOCORE_OK;
}

static gocore_status default_to(const gocore_call *call, const char *option, int64_t number, gocore_error *error)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    return number < 0 || is_set(call, option) ? GOCORE_OK : gocore_options_set(call->options, option, text, error);
}

static gocore_status inherit_position(const struct session *session, const gocore_call *call, gocore_error *error)
{
    if (!takes_option(call->command, "goroutine") || is_set(call, "goroutine"))
        return GOCORE_OK;
    gocore_status status = default_to(call, "goroutine", session->goroutine, error);
    return status == GOCORE_OK ? default_to(call, "frame", session->frame, error) : status;
}

static gocore_status answer_in_json(gocore_call call, gocore_error *error)
{
    const char *output = gocore_options_get(call.options, "output");
    if (output != NULL) {
        gocore_status status = gocore_run(&call, error);
        if (has_result(status))
            reply_json(json_pack("{s:o}", "output", json_of_text(output)), call.target);
        return status;
    }
    const char *format = gocore_options_get(call.options, "format");
    if (format == NULL || strcmp(format, "json") != 0)
        return wrong_usage(error, "this shell answers in JSON, which that is not%s",
                           takes_option(call.command, "output") ? "; add -o FILE" : "");
    /* A report that fails half way must leave nothing before its error. */
    char *report = NULL;
    size_t size;
    if ((call.stream = open_memstream(&report, &size)) == NULL)
        return out_of_memory(error);
    gocore_status status = gocore_run(&call, error);
    if (fclose(call.stream) != 0)
        status = out_of_memory(error);
    if (has_result(status))
        reply_squeezed(report);
    free(report);
    return status;
}

/* `target` is NULL for the commands that need none. */
static gocore_status answer_from(const struct session *session, gocore_target *target, gocore_call call,
                                 gocore_error *error)
{
    call.target = target;
    call.notice = session->json ? NULL : print_notice;
    set_interrupted_target(target);
    gocore_status status = session->json ? answer_in_json(call, error) : gocore_run(&call, error);
    set_interrupted_target(NULL);
    if (!has_result(status) && session->json && is_set(&call, "redact") && has_flag(&call, GOCORE_EVALUATES))
        *error = (gocore_error){ "[redacted]" };
    return status;
}

static gocore_status answer_afresh(const struct session *session, const gocore_call *call, gocore_error *error)
{
    gocore_target *target;
    gocore_status status = gocore_options_set(call->options, "purpose", call->command->name, error);
    if (status == GOCORE_OK)
        status = open_session_target(session, call->options, error, &target);
    if (status != GOCORE_OK)
        return status;
    status = answer_from(session, target, *call, error);
    gocore_close(target);
    return status;
}

gocore_status ask_question(const struct session *session, const gocore_call *call, gocore_error *error)
{
    gocore_status status = check_line(session, call, error);
    if (status == GOCORE_OK)
        status = inherit_options(session, call, error);
    if (status == GOCORE_OK)
        status = inherit_position(session, call, error);
    if (status != GOCORE_OK)
        return status;
    show_progress(call->options);
    /* Without an output it is refused, which needs no opening. */
    if (has_flag(call, GOCORE_WRITES_CORE) && is_set(call, "output"))
        return answer_afresh(session, call, error);
    return answer_from(session, reads_target(call) ? session->target : NULL, *call, error);
}
