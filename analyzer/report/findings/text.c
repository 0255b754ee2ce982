/* The first screen of `analyze`: the best findings, how the process ended, and what could not be decided. */
#include "analyzer/report/crash/view.h"
#include "analyzer/report/findings/section.h"
#include "analyzer/report/findings/table.h"
#include "analyzer/report/waits/verdict.h"
#include "analyzer/snapshot/hang.h"

enum {
    FINDINGS_SHOWN = 3
};

static void present_finding(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    finding->kind->present(report, finding, doc);
    if (finding->next != NULL) {
        goc_say(doc, GOC_DIM, "  next: ");
        goc_line(doc, GOC_COMMAND, "%s", finding->next);
    }
    goc_end_line(doc);
}

/* The crash is shown whatever its rank, so it is not counted. */
static void present_findings(const struct goc_report *report, const struct goc_findings *findings, struct goc_doc *doc)
{
    const struct goc_report_options *options = report->options;
    size_t most = options->all ? SIZE_MAX : options->top > 0 ? (size_t)options->top : FINDINGS_SHOWN;
    size_t count = 0;
    CF_EACH (finding, &findings->all)
        if (finding->row == GOC_ROW_crash || count++ < most)
            present_finding(report, finding, doc);
    if (count <= most)
        return;
    goc_say(doc, GOC_DIM, "%s more finding%s: ", goc_human_count(count - most).text, goc_plural(count - most));
    goc_line(doc, GOC_COMMAND, "gocore analyze --all");
    goc_end_line(doc);
}

static bool has_crash(const struct goc_findings *findings)
{
    CF_EACH (finding, &findings->all)
        if (finding->row == GOC_ROW_crash)
            return true;
    return false;
}

static bool crash_is_the_cause(const struct goc_findings *findings)
{
    return findings->all.len > 0 && findings->all.items->row == GOC_ROW_crash && !findings->all.items->is_symptom;
}

/* Under a crash that explains the death, a deadlock is no open question unless some goroutine raises it. */
static void present_undecided(const struct goc_report *report, const struct goc_findings *findings, struct goc_doc *doc)
{
    bool is_explained = report->digest && report->fail_on == 0 && crash_is_the_cause(findings);
    CF_EACH (undecided, &findings->undecided) {
        if (is_explained && undecided->goroutines.all.len == 0 && strcmp(undecided->question, "deadlock") == 0)
            continue;
        goc_say(doc, GOC_STRONG, "UNDECIDED %s: ", undecided->question);
        goc_line(doc, GOC_PLAIN, "%s", undecided->reason);
    }
}

void goc_present_verdict(const struct goc_report *report, const void *view, struct goc_doc *doc)
{
    const struct goc_findings *findings = view;
    if (!report->digest) {
        present_undecided(report, findings, doc);
        return;
    }
    const struct goc_crash_view *crash = goc_view_of(report, GOC_SECTION_CRASH);
    goc_begin_section(doc, "Verdict");
    present_findings(report, findings, doc);
    bool timed_out = goc_has_hung_test(crash->verdict, report->snapshot.goroutines);
    if (!has_crash(findings) && !timed_out)
        goc_present_crash_summary(report, crash, doc);
    if (findings->all.len == 0 || findings->all.items[0].row == GOC_ROW_non_go_memory)
        goc_present_hang_hints(report, doc);
    present_undecided(report, findings, doc);
    if (!timed_out)
        goc_present_crash_details(report, crash, doc);
    goc_end_section(doc);
}
