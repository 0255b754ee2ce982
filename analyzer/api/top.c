/* The view that refreshes. */
#include "analyzer/analysis/goroutines/counts.h"
#include "analyzer/api/rehearsal.h"
#include "analyzer/write/screen.h"

#include <errno.h>
#include <unistd.h>

enum {
    DEFAULT_INTERVAL_MS = 2000,
    ROWS_FOR_ANY_SCREEN = 200
};

static const char footer[] = "q quits; space refreshes; group by c current, u user, s start, g go";

static enum cf_status draw(const struct goc_screen *screen, gocore_target *target, const gocore_options *options,
                           struct cf_error *error)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL)
        return CF_NO_MEMORY;
    struct goc_report report = { .name = "top", .target = target->inner, .options = &options->report };
    struct goc_format format = { .writer = &goc_text_writer, .color = goc_wants_color(options, screen->stream) };
    enum cf_status status = goc_report_prepare(&report, 0, error);
    if (status == CF_OK)
        status = goc_report_write(&report, &format, stream, error);
    if (fclose(stream) == 0 && status == CF_OK)
        goc_screen_draw(screen, text, footer);
    free(text);
    return status;
}

static enum cf_status refresh(gocore_target *target, const gocore_options *options, struct cf_error *error)
{
    struct goc_target_options where = options->target;
    struct goc_target *next;
    where.pid = target->inner->process->pid;
    where.progress = (struct cf_progress){ 0 };
    CF_TRY(goc_open_live_for(options, &where, target->inner, error, &next));
    goc_target_close(target->inner);
    target->inner = next;
    return CF_OK;
}

static enum cf_status watch(struct goc_screen *screen, gocore_target *target, gocore_options *options,
                            struct cf_error *error)
{
    static const char grouping_keys[] = {
        [GOC_BY_USER] = 'u', [GOC_BY_CURRENT] = 'c', [GOC_BY_START] = 's', [GOC_BY_GO] = 'g'
    };
    int interval = options->interval > 0 ? (int)options->interval : DEFAULT_INTERVAL_MS;
    for (int remaining = interval;;) {
        CF_TRY(draw(screen, target, options, error));
        int event = goc_screen_wait(screen, &remaining);
        if (event == GOC_SCREEN_END || event == 'q' || event == 'Q')
            return CF_OK;
        for (unsigned i = 0; i < sizeof grouping_keys; i++)
            if (event == grouping_keys[i])
                options->report.group_by = i;
        if (event == GOC_SCREEN_TIMEOUT || event == ' ') {
            CF_TRY(refresh(target, options, error));
            remaining = interval;
        }
    }
}

gocore_status gocore_top(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    gocore_options own = *goc_options_or_defaults(options);
    const char *terminal = getenv("TERM");
    if (target->inner->process->origin != CF_ORIGIN_LIVE || !isatty(STDOUT_FILENO) || own.output != NULL ||
        own.format != GOC_FORMAT_TEXT || (terminal != NULL && strcmp(terminal, "dumb") == 0))
        return gocore_report(target, "top", options, NULL, error);
    own.purpose = "top";
    if (own.report.top < 0)
        own.report.top = ROWS_FOR_ANY_SCREEN;
    struct cf_error cause = { "" };
    struct goc_screen screen;
    if (goc_screen_open(&screen, stdout) != CF_OK)
        return goc_conclude(cf_fail(&cause, CF_IO, "cannot use the terminal: %s", strerror(errno)), &cause, NULL,
                            error);
    enum cf_status status = watch(&screen, target, &own, &cause);
    goc_screen_close(&screen);
    return goc_conclude(status, &cause, NULL, error);
}
