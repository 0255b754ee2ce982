/* The request that a crashed goroutine was serving. */
#include "analyzer/report/requests/crash.h"

#include "analyzer/report/requests/words.h"

#include <inttypes.h>

void goc_present_crash_request(const struct goc_report *report, struct goc_doc *doc)
{
    const struct goc_requests_view *view = goc_view_of(report, GOC_SECTION_REQUESTS);
    if (view == NULL)
        return;
    const struct goc_request *request = view->crashed.serves;
    if (request != NULL) {
        goc_say(doc, GOC_PLAIN,
                view->crashed.link == GOC_LINK_PARENT ? "  started by the handler of " : "  while serving ");
        goc_say_request(doc, request);
        if (view->crashed.link != GOC_LINK_GOROUTINE)
            goc_say(doc, GOC_DIM, " (goroutine %" PRIu64 ")", request->goroutine->id);
        goc_end_line(doc);
    }
    if (view->crash_details.context_text != NULL) {
        goc_say(doc, GOC_PLAIN, "  under ");
        goc_line(doc, GOC_DATA, "%s", view->crash_details.context_text);
    }
}

void goc_describe_crash_request(const struct goc_report *report, struct goc_sink *out)
{
    const struct goc_requests_view *view = goc_view_of(report, GOC_SECTION_REQUESTS);
    if (view == NULL || view->crashed.serves == NULL) {
        goc_put_null(out, "request");
    } else {
        goc_begin_record(out, "request");
        goc_describe_request(out, view->crashed.serves);
        goc_end_record(out);
    }
    goc_describe_context(out, view != NULL ? view->crash_details.context : NULL);
}
