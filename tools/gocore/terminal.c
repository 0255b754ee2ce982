#include "terminal.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    QUIET_AT_START_MS = 300,
    REDRAW_MS = 100
};

static volatile sig_atomic_t progress_visible;
static volatile sig_atomic_t pipe_closed;
static int64_t next_redraw_ms;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Safe in a signal handler. */
static void write_to_stderr(const char *text)
{
    ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

void clear_progress(void)
{
    if (progress_visible)
        write_to_stderr("\r\033[K");
    progress_visible = false;
}

static void draw_progress(void *context, const char *step, uint64_t done, uint64_t total)
{
    (void)context;
    if (done == total) {
        clear_progress();
        return;
    }
    if (now_ms() < next_redraw_ms)
        return;
    next_redraw_ms = now_ms() + REDRAW_MS;
    progress_visible = true;
    if (total > 0)
        fprintf(stderr, "\r%s: %.0f%%\033[K", step, 100.0 * (double)done / (double)total);
    else
        fprintf(stderr, "\r%s: %" PRIu64 " MiB\033[K", step, done >> 20);
}

void show_progress(gocore_options *options)
{
    next_redraw_ms = now_ms() + QUIET_AT_START_MS;
    if (isatty(STDERR_FILENO))
        gocore_options_on_progress(options, draw_progress, NULL);
}

void print_notice(void *context, const char *line)
{
    (void)context;
    clear_progress();
    fprintf(stderr, "gocore: %s\n", line);
}

/* An output file gets its name only when it is whole, so there is nothing to remove. */
static void on_interrupt(int number)
{
    clear_progress();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_closed_pipe(int number)
{
    (void)number;
    pipe_closed = true;
}

/* Inputs are mapped, so this is how a file that shrinks or a failing disk shows. */
static void on_lost_page(int number)
{
    (void)number;
    clear_progress();
    write_to_stderr("gocore: an input file shrank or became unreadable while it was being read; "
                    "try again when nothing writes to it\n");
    _exit(GOCORE_FAILED);
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };
    sigaction(number, &action, NULL);
}

void handle_signals(void)
{
    struct sigaction inherited;
    if (sigaction(SIGINT, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        handle(SIGINT, on_interrupt);
    handle(SIGPIPE, on_closed_pipe);
    handle(SIGBUS, on_lost_page);
    handle(SIGXFSZ, SIG_IGN);
}

bool pipe_was_closed(void)
{
    return pipe_closed;
}
