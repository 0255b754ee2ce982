/* A terminal that is taken over whole, for a view that refreshes. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <termios.h>

struct goc_screen {
    FILE *stream;
    int keys;    /* -1 without a keyboard */
    int signals; /* those that the screen takes while it is open */
    sigset_t old_mask;
    struct termios old_mode;
};

enum {
    GOC_SCREEN_TIMEOUT = -1,
    GOC_SCREEN_REDRAW = -2, /* it was resized, or has come back from Ctrl-Z */
    GOC_SCREEN_END = -3
};

/* False, with errno set, on failure. */
bool goc_screen_open(struct goc_screen *screen, FILE *stream);
void goc_screen_close(struct goc_screen *screen);

/* Shows as much of `text` as fits, and `footer` on the last line. Both may hold colours. */
void goc_screen_draw(const struct goc_screen *screen, const char *text, const char *footer);

/* Gives a key or one of the events above, and takes the time that it waited from `milliseconds`. */
int goc_screen_wait(struct goc_screen *screen, int *milliseconds);
