#include "analyzer/report/waits/deadlock_text.h"
#include "analyzer/report/waits/graph.h"
#include "analyzer/report/waits/json.h"
#include "analyzer/report/waits/leak_text.h"
#include "analyzer/report/waits/prepare.h"
#include "analyzer/report/waits/resource_text.h"

static void describe(const struct goc_report *report, const void *view, struct goc_sink *out)
{
    (void)report;
    goc_describe_waits(view, out);
}

/* In `analyze` the deadlocks are part of the verdict. */
static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_waits_view *view = prepared;
    if (view == NULL)
        return;
    if (!report->digest) {
        goc_begin_section(doc, "Deadlocks");
        goc_present_deadlocks(report, view, doc);
        goc_end_section(doc);
    }
    if (view->leaks != NULL) {
        goc_begin_section(doc, "Leaks");
        goc_present_leaks(view, doc);
        goc_end_section(doc);
    }
    goc_begin_section(doc, "Waits");
    goc_present_wait_graph(view, doc);
    goc_present_resources(report, view, doc);
    goc_end_section(doc);
}

static enum cf_status write_plain(const struct goc_report *report, const void *view, FILE *stream,
                                  struct cf_error *error)
{
    (void)report;
    if (view == NULL)
        return cf_fail(error, CF_NOT_FOUND,
                       "there is no wait graph without the Go binary of this core; name it after the core");
    enum cf_status status = goc_write_wait_graph(view, stream);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot write the graph: %s", cf_status_text(status));
}

const struct goc_section goc_waits_section = {
    .prepare = goc_prepare_waits,
    .describe = describe,
    .present = present,
    .write_plain = write_plain,
};
