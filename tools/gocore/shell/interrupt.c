#include "interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static gocore_target *_Atomic interrupted_target;
static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t answering;
static volatile sig_atomic_t muted;
static int terminal = -1; /* standard output, if it is one */
static int nowhere = -1;

static void on_interrupt(int number)
{
    (void)number;
    int saved_errno = errno;
    gocore_target *target = interrupted_target;
    interrupted = true;
    if (target != NULL)
        gocore_cancel(target);
    /* A report that is being written can no longer be cancelled, and may be a million lines long. */
    if (answering && terminal >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0)
        muted = true;
    errno = saved_errno;
}

void catch_interrupts(void)
{
    if (isatty(STDOUT_FILENO)) {
        terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    }
    struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESTART };
    sigaction(SIGINT, &action, NULL);
}

void set_interrupted_target(gocore_target *target)
{
    interrupted_target = target;
}

void begin_answer(void)
{
    answering = true;
}

void end_answer(void)
{
    fflush(stdout);
    answering = false;
    interrupted = false;
    if (!muted)
        return;
    muted = false;
    dup2(terminal, STDOUT_FILENO);
    /* The text may have been cut within a colour. */
    fputs(gocore_wants_color(NULL, stdout) ? "\033[0m\n" : "\n", stdout);
    fflush(stdout);
}

bool take_interrupt(void)
{
    bool was_interrupted = interrupted;
    interrupted = false;
    return was_interrupted;
}
