#include "editor.h"

#include "arguments.h"
#include "complete.h"
#include "interrupt.h"
#include "line.h"
#include "terminal.h"

#include <histedit.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum {
    HISTORY_LINES = 1000,
    MOST_LISTED = 60,
    LIST_WIDTH = 80
};

struct editor {
    struct session *session;
    EditLine *line;
    History *history;
    char history_path[PATH_MAX]; /* empty if there is no home */
    char prompt[64];
};

static struct editor *editor_of(EditLine *line)
{
    struct editor *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static char *prompt(EditLine *line)
{
    struct editor *editor = editor_of(line);
    const struct session *session = editor->session;
    if (session->frame >= 0)
        snprintf(editor->prompt, sizeof editor->prompt, "(gocore g%" PRId64 " #%" PRId64 ") ", session->goroutine,
                 session->frame);
    else if (session->goroutine >= 0)
        snprintf(editor->prompt, sizeof editor->prompt, "(gocore g%" PRId64 ") ", session->goroutine);
    else
        snprintf(editor->prompt, sizeof editor->prompt, "(gocore) ");
    return editor->prompt;
}

static void list_completions(const struct completions *found)
{
    size_t count = found->count < MOST_LISTED ? found->count : MOST_LISTED;
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = strlen(found->names[i]) > width ? strlen(found->names[i]) : width;
    size_t columns = width + 2 < LIST_WIDTH ? LIST_WIDTH / (width + 2) : 1;
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "%s%-*s", i % columns == 0 ? "\n" : "  ", (int)width, found->names[i]);
    if (count < found->count)
        fprintf(stderr, "\nand %zu more", found->count - count);
    fputc('\n', stderr);
}

/* Adds what all the completions share, or lists them if that is nothing. */
static unsigned char apply_completions(EditLine *line, struct completions *found)
{
    if (found->count == 0)
        return CC_REFRESH_BEEP;
    char *first = found->names[0];
    const char *last = found->names[found->count - 1];
    size_t shared = found->typed;
    while (first[shared] != '\0' && first[shared] == last[shared])
        shared++;
    if (shared == found->typed && found->count > 1) {
        list_completions(found);
        return CC_REDISPLAY;
    }
    first[shared] = '\0';
    el_insertstr(line, first + found->typed);
    /* After an operand, a dot or an index may follow. */
    if (found->count == 1 && (first[0] == '-' || el_line(line)->cursor - el_line(line)->buffer == (ptrdiff_t)shared))
        el_insertstr(line, " ");
    return CC_REFRESH;
}

static unsigned char on_tab(EditLine *line, int key)
{
    (void)key;
    const struct session *session = editor_of(line)->session;
    const LineInfo *info = el_line(line);
    char *typed = strndup(info->buffer, (size_t)(info->cursor - info->buffer));
    if (typed == NULL)
        return CC_ERROR;
    set_interrupted_target(session->target);
    struct completions found = complete_line(session, typed);
    set_interrupted_target(NULL);
    clear_progress();
    unsigned char result = apply_completions(line, &found);
    free_completions(&found);
    free(typed);
    return result;
}

static void configure(struct editor *editor)
{
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    const char *home = getenv("HOME");
    if (home != NULL) {
        snprintf(editor->history_path, sizeof editor->history_path, "%s/.gocore_history", home);
        history(editor->history, &event, H_LOAD, editor->history_path);
    }
    EditLine *line = editor->line;
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_PROMPT, prompt);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_SIGNAL, 1);
    el_set(line, EL_HIST, history, editor->history);
    el_set(line, EL_ADDFN, "complete", "Complete a name", on_tab);
    el_set(line, EL_BIND, "^I", "complete", NULL);
    el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(line, NULL);
}

static void take_line(struct editor *editor, const char *text)
{
    char *line = strndup(text, strcspn(text, "\n"));
    if (line == NULL)
        return;
    HistEvent event;
    if (line[0] != '\0' && history(editor->history, &event, H_ENTER, line) > 0 && editor->history_path[0] != '\0')
        history(editor->history, &event, H_SAVE, editor->history_path);
    answer_line(editor->session, line);
    fflush(stdout);
    free(line);
}

static void read_lines(struct editor *editor)
{
    fputs("Type 'analyze' for what happened, or 'help'.\n", stderr);
    while (!editor->session->done && !pipe_was_closed()) {
        int length;
        const char *text = el_gets(editor->line, &length);
        bool was_interrupted = take_interrupt();
        if (text != NULL) {
            take_line(editor, text);
        } else {
            fputc('\n', stderr);
            editor->session->done = !was_interrupted || length == 0;
        }
    }
}

gocore_status converse(struct session *session, gocore_error *error)
{
    setlocale(LC_CTYPE, ""); /* without it, libedit drops all but ASCII */
    /* The prompt goes to standard error, so that the answers can be redirected. */
    struct editor editor = { session, el_init("gocore", stdin, stderr, stderr), history_init() };
    bool is_ready = editor.line != NULL && editor.history != NULL;
    if (is_ready) {
        configure(&editor);
        read_lines(&editor);
    }
    if (editor.line != NULL)
        el_end(editor.line);
    if (editor.history != NULL)
        history_end(editor.history);
    return is_ready ? GOCORE_OK : out_of_memory(error);
}
