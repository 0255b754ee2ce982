/* Goroutines that can never wake. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/waits/leak_text.h"

enum {
    IDS_SHOWN = 5
};

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_waits_view *view = goc_view_of(finder->report, GOC_SECTION_WAITS);
    if (view == NULL || view->leaks == NULL)
        return CF_OK;
    CF_EACH (leak, &view->leaks->all) {
        struct goc_finding finding = { .subject = leak,
                                       .call = goc_waiting_call(leak->stack),
                                       .next = "gocore waits --leaks" };
        CF_TRY(goc_add_ids(finder->arena, &finding.goroutines, leak->members.items, leak->members.len));
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_leak *leak = finding->subject;
    goc_begin_finding(doc, finding->certainty, "STUCK");
    goc_say(doc, GOC_STRONG, " for good: ");
    goc_say_goroutines(doc, leak->members.items, leak->members.len, IDS_SHOWN);
    goc_say(doc, GOC_PLAIN, " in ");
    goc_say_call(doc, finding->call);
    goc_end_line(doc);
    goc_present_leak_cause(goc_view_of(report, GOC_SECTION_WAITS), doc, leak);
    goc_end_group(doc);
}

static void require(struct goc_report_options *options)
{
    options->leaks = true;
}

const struct goc_finding_kind goc_stuck_finding = { "stuck", GOC_SECTION_WAITS, find, present, require };
