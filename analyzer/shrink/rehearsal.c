#include "analyzer/shrink/rehearsal.h"

static ssize_t discard(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    (void)bytes;
    return (ssize_t)size;
}

FILE *goc_open_nowhere(void)
{
    return fopencookie(NULL, "w", (cookie_io_functions_t){ .write = discard });
}

void goc_rehearse_report(struct goc_report *report, unsigned wanted)
{
    struct goc_format format = { .writer = report->json ? NULL : &goc_text_writer, .one_line = true };
    struct cf_error unused;
    FILE *nowhere = goc_report_prepare(report, wanted, &unused) == CF_OK ? goc_open_nowhere() : NULL;
    if (nowhere == NULL)
        return;
    enum cf_status status = goc_report_write(report, &format, nowhere, &unused);
    (void)status;
    fclose(nowhere);
}
