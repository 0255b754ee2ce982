#include "analyzer/report/common/section.h"

#include "analyzer/analysis/snapshot/take.h"

enum cf_status goc_need(struct goc_report *report, unsigned parts)
{
    return report->target != NULL ? goc_take_snapshot(report->target, parts, &report->snapshot) : CF_OK;
}
