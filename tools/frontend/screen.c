#include "screen.h"

#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#define ENTER "\033[?1049h\033[?25l\033[?7l" /* the alternate screen, no cursor, no wrapping */
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static void enter(struct goc_screen *screen)
{
    screen->keys = tcgetattr(STDIN_FILENO, &screen->old_mode) == 0 ? STDIN_FILENO : -1;
    if (screen->keys >= 0) {
        struct termios mode = screen->old_mode;
        mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        mode.c_cc[VMIN] = 1;
        mode.c_cc[VTIME] = 0;
        tcsetattr(screen->keys, TCSANOW, &mode);
    }
    fputs(ENTER, screen->stream);
}

static void leave(const struct goc_screen *screen)
{
    fputs(LEAVE, screen->stream);
    fflush(screen->stream);
    if (screen->keys >= 0)
        tcsetattr(screen->keys, TCSAFLUSH, &screen->old_mode);
}

bool goc_screen_open(struct goc_screen *screen, FILE *stream)
{
    static const int numbers[] = { SIGWINCH, SIGTSTP, SIGINT, SIGQUIT, SIGTERM, SIGHUP };
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&taken, numbers[i]);
    *screen = (struct goc_screen){ .stream = stream, .signals = signalfd(-1, &taken, SFD_CLOEXEC) };
    if (screen->signals < 0)
        return false;
    pthread_sigmask(SIG_BLOCK, &taken, &screen->old_mask);
    enter(screen);
    return true;
}

void goc_screen_close(struct goc_screen *screen)
{
    leave(screen);
    close(screen->signals);
    pthread_sigmask(SIG_SETMASK, &screen->old_mask, NULL);
}

/* Gives the next line. */
static const char *draw_line(FILE *stream, int row, int columns, const char *line)
{
    fprintf(stream, "\033[%d;1H\033[K", row);
    const char *end = line + strcspn(line, "\n");
    while (line < end) {
        size_t length = 1;
        if (*line == '\033')
            length += strcspn(line, "m\n");
        else
            columns -= (*line & 0xc0) != 0x80;
        if (*line == '\033' || columns >= 0)
            fwrite(line, 1, MIN(length, (size_t)(end - line)), stream);
        line += MIN(length, (size_t)(end - line));
    }
    return end + (*end == '\n');
}

void goc_screen_draw(const struct goc_screen *screen, const char *text, const char *footer)
{
    struct winsize size;
    if (ioctl(fileno(screen->stream), TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
        size = (struct winsize){ .ws_row = 24, .ws_col = 80 };
    for (int row = 1; row < size.ws_row; row++)
        text = draw_line(screen->stream, row, size.ws_col, text);
    draw_line(screen->stream, size.ws_row, size.ws_col, footer);
    fflush(screen->stream);
}

static int take_signal(struct goc_screen *screen)
{
    struct signalfd_siginfo info;
    if (read(screen->signals, &info, sizeof info) != sizeof info)
        return GOC_SCREEN_END;
    if (info.ssi_signo == SIGTSTP) {
        leave(screen);
        raise(SIGSTOP);
        enter(screen);
    }
    return info.ssi_signo == SIGTSTP || info.ssi_signo == SIGWINCH ? GOC_SCREEN_REDRAW : GOC_SCREEN_END;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int goc_screen_wait(struct goc_screen *screen, int *milliseconds)
{
    struct pollfd sources[] = { { screen->signals, POLLIN }, { screen->keys, POLLIN } };
    int64_t began = now_ms();
    int ready = poll(sources, sizeof sources / sizeof *sources, *milliseconds);
    int64_t waited = now_ms() - began;
    *milliseconds -= (int)MIN(waited, *milliseconds);
    if (ready <= 0)
        return ready == 0 ? GOC_SCREEN_TIMEOUT : GOC_SCREEN_REDRAW;
    if (sources[0].revents != 0)
        return take_signal(screen);
    unsigned char key;
    return read(screen->keys, &key, 1) == 1 ? key : GOC_SCREEN_END;
}
