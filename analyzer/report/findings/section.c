#include "analyzer/report/findings/section.h"

#include "analyzer/report/findings/rank.h"
#include "analyzer/report/findings/table.h"

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **view)
{
    struct goc_findings *findings = CF_NEW(report->query->arena, struct goc_findings, 1);
    enum cf_status status = findings != NULL ? goc_collect_findings(report, report->prepared, findings) : CF_NO_MEMORY;
    if (status == CF_OK)
        status = goc_rank_findings(report->query->arena, findings);
    if (status != CF_OK)
        return cf_fail(error, status, "cannot work out the findings: %s", cf_status_text(status));
    report->failures = goc_failures_of(findings);
    *view = findings;
    return CF_OK;
}

const struct goc_section goc_findings_section = { prepare, goc_describe_findings, goc_present_verdict };
