/* Where a report goes, and in which format. */
#include "analyzer/api/handles.h"

#include "corefile/base/output.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <unistd.h>

static const struct goc_format formats[] = {
    [GOC_FORMAT_TEXT] = { .writer = &goc_text_writer },
    [GOC_FORMAT_JSON] = { .one_line = false },
    [GOC_FORMAT_MARKDOWN] = { .writer = &goc_markdown_writer },
    [GOC_FORMAT_HTML] = { .writer = &goc_html_writer },
    [GOC_FORMAT_JSONL] = { .one_line = true },
    [GOC_FORMAT_TELEMETRY] = { .one_line = false },
};

bool gocore_wants_color(const gocore_options *options, FILE *stream)
{
    options = goc_options_or_defaults(options);
    if (options->color != GOC_COLOR_AUTO)
        return options->color == GOC_COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return (no_color == NULL || *no_color == '\0') && (terminal == NULL || strcmp(terminal, "dumb") != 0) &&
           isatty(fileno(stream));
}

/* A reader that has seen enough, such as head, is no failure. */
static bool reader_left(FILE *stream)
{
    struct pollfd pipe_end = { .fd = fileno(stream) };
    return ferror(stream) && poll(&pipe_end, 1, 0) == 1 && (pipe_end.revents & (POLLERR | POLLHUP)) != 0;
}

enum cf_status goc_write_output(const gocore_options *options, FILE *stream,
                                enum cf_status (*write)(const void *subject, const struct goc_format *format,
                                                        FILE *stream, struct cf_error *error),
                                const void *subject, struct cf_error *error)
{
    struct cf_output *output = NULL;
    if (stream == NULL) {
        CF_TRY(cf_output_open(options->output, !options->report.redact, error, &output));
        stream = output->stream;
    }
    struct goc_format format = formats[options->format];
    format.color = gocore_wants_color(options, stream);
    enum cf_status status = write(subject, &format, stream, error);
    bool written = fflush(stream) == 0 && !ferror(stream);
    if (status != CF_OK || reader_left(stream)) {
        if (output != NULL)
            cf_output_discard(output);
        return status;
    }
    if (output != NULL)
        return cf_output_commit(output, error);
    return written ? CF_OK : cf_fail(error, CF_IO, "cannot write the report: %s", strerror(errno));
}

void goc_notice(const gocore_call *call, const char *format, ...)
{
    char *line;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&line, format, args);
    va_end(args);
    if (call->notice != NULL)
        call->notice(call->context, length >= 0 ? line : cf_status_text(CF_NO_MEMORY));
    if (length >= 0)
        free(line);
}
