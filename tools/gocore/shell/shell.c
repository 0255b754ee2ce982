/* `gocore shell`: opens the target once, and answers lines from a terminal or a pipe. */
#include "arguments.h"
#include "editor.h"
#include "interrupt.h"
#include "line.h"
#include "reply.h"
#include "terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The table of commands names it. */
gocore_status goc_run_shell(const gocore_call *call, gocore_error *error);

static gocore_status read_piped_lines(struct session *session, gocore_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    int write_error = 0;
    for (ssize_t length; !session->done && write_error == 0 && (length = getline(&line, &capacity, stdin)) >= 0;) {
        if (strlen(line) == (size_t)length)
            answer_line(session, line);
        else
            reply_error(session, "the line holds a NUL byte");
        if (fflush(stdout) != 0 || ferror(stdout))
            write_error = errno != 0 ? errno : EIO;
    }
    int failure = ferror(stdin) ? errno : write_error;
    free(line);
    if (failure == 0 || pipe_was_closed())
        return GOCORE_OK;
    snprintf(error->text, sizeof error->text, "cannot %s: %s", ferror(stdin) ? "read" : "write", strerror(failure));
    return GOCORE_FAILED;
}

static gocore_status check_operands(const gocore_call *call, gocore_error *error)
{
    if (call->operand_count > 2)
        return wrong_usage(error, "too many operands");
    for (size_t i = 0; i < call->operand_count; i++)
        if (strcmp(call->operands[i], "-") == 0)
            return wrong_usage(error, "the shell reads its commands from standard input, so the core must be a file");
    return GOCORE_OK;
}

gocore_status goc_run_shell(const gocore_call *call, gocore_error *error)
{
    const char *format = gocore_options_get(call->options, "format");
    struct session session = {
        .call = call, .json = format != NULL && strcmp(format, "json") == 0, .goroutine = -1, .frame = -1
    };
    gocore_status status = check_operands(call, error);
    if (status == GOCORE_OK)
        status = gocore_options_set(call->options, "purpose", "shell", error);
    if (status == GOCORE_OK)
        status = open_session_target(&session, call->options, error, &session.target);
    if (status != GOCORE_OK)
        return status;
    clear_progress();
    catch_interrupts();
    status = isatty(STDIN_FILENO) ? converse(&session, error) : read_piped_lines(&session, error);
    gocore_close(session.target);
    return status;
}
