/* gocore top: the report "top", drawn again and again. */
#include "screen.h"

#include <errno.h>
#include <gocore/gocore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_INTERVAL_MS = 2000
};

static const char rows_for_any_screen[] = "200";
static const char footer[] = "q quits; space refreshes; group by c current, u user, s start, g go";

static gocore_status fail(gocore_error *error, const char *action)
{
    if (error != NULL)
        snprintf(error->text, sizeof error->text, "cannot %s: %s", action, strerror(errno));
    return GOCORE_FAILED;
}

static gocore_status draw(const struct goc_screen *screen, gocore_target *target, const gocore_options *options,
                          gocore_error *error)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL)
        return fail(error, "draw the screen");
    gocore_status status = gocore_report(target, "top", options, stream, error);
    bool has_report = status != GOCORE_FAILED && status != GOCORE_USAGE;
    if (fclose(stream) == 0 && has_report)
        goc_screen_draw(screen, text, footer);
    free(text);
    return has_report ? GOCORE_OK : status;
}

/* NULL for a key that chooses none. */
static const char *grouping_of(int key)
{
    static const char *const groupings[] = { "user", "current", "start", "go" };
    for (size_t i = 0; i < sizeof groupings / sizeof *groupings; i++)
        if (key == groupings[i][0])
            return groupings[i];
    return NULL;
}

static gocore_status watch(struct goc_screen *screen, gocore_target *target, gocore_options *options,
                           gocore_error *error)
{
    const char *seconds = gocore_options_get(options, "interval");
    int interval = seconds != NULL ? (int)(strtod(seconds, NULL) * 1000) : DEFAULT_INTERVAL_MS;
    for (int remaining = interval;;) {
        gocore_status status = draw(screen, target, options, error);
        int event = status == GOCORE_OK ? goc_screen_wait(screen, &remaining) : GOC_SCREEN_END;
        if (event == GOC_SCREEN_END || event == 'q' || event == 'Q')
            return status;
        if (grouping_of(event) != NULL) {
            status = gocore_options_set(options, "group-by", grouping_of(event), error);
        } else if (event == GOC_SCREEN_TIMEOUT || event == ' ') {
            status = gocore_refresh(target, options, error);
            remaining = interval;
        }
        if (status != GOCORE_OK)
            return status;
    }
}

/* The report is drawn into memory first, where "auto" would mean no colour. */
static bool adapt_options(gocore_options *options)
{
    const char *color = gocore_wants_color(options, stdout) ? "always" : "never";
    gocore_options_on_progress(options, NULL, NULL);
    return gocore_options_set(options, "color", color, NULL) == GOCORE_OK &&
           gocore_options_set(options, "purpose", "top", NULL) == GOCORE_OK &&
           (gocore_options_get(options, "top") != NULL ||
            gocore_options_set(options, "top", rows_for_any_screen, NULL) == GOCORE_OK);
}

static bool can_refresh(gocore_target *target, const gocore_options *options)
{
    const char *terminal = getenv("TERM");
    const char *format = gocore_options_get(options, "format");
    return gocore_is_live(target) && isatty(STDOUT_FILENO) && gocore_options_get(options, "output") == NULL &&
           (format == NULL || strcmp(format, "text") == 0) && (terminal == NULL || strcmp(terminal, "dumb") != 0);
}

gocore_status gocore_top(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    if (!can_refresh(target, options))
        return gocore_report(target, "top", options, NULL, error);
    gocore_options *own = gocore_options_copy(options);
    struct goc_screen screen;
    gocore_status status;
    if (own != NULL && adapt_options(own) && goc_screen_open(&screen, stdout)) {
        status = watch(&screen, target, own, error);
        goc_screen_close(&screen);
    } else {
        status = fail(error, "use the terminal");
    }
    gocore_options_free(own);
    return status;
}
