#include "analyzer/report/findings/table.h"

#define DECLARE(name) extern const struct goc_finding_kind goc_##name##_finding;
#define ADDRESS(name) &goc_##name##_finding,

GOC_FINDING_KINDS(DECLARE)
static const struct goc_finding_kind *const kinds[] = { GOC_FINDING_KINDS(ADDRESS) };

extern const struct goc_finding_kind goc_text_deadlock_finding;

static bool is_wanted(unsigned fail_on, unsigned row)
{
    return (fail_on >> row & 1) != 0 || (row == GOC_ROW_stuck && (fail_on >> GOC_ROW_LEAK & 1) != 0);
}

unsigned goc_sections_to_check(unsigned fail_on)
{
    unsigned sections = 0;
    for (unsigned row = 0; row < CF_COUNT(kinds); row++)
        sections |= is_wanted(fail_on, row) ? kinds[row]->sections : 0;
    return sections;
}

void goc_require_for(unsigned fail_on, struct goc_report_options *options)
{
    for (unsigned row = 0; row < CF_COUNT(kinds); row++)
        if (is_wanted(fail_on, row) && kinds[row]->require != NULL)
            kinds[row]->require(options);
}

enum cf_status goc_collect_findings(struct goc_report *report, unsigned prepared, struct goc_findings *out)
{
    for (unsigned row = 0; row < CF_COUNT(kinds); row++) {
        bool is_text = goc_has(&report->snapshot, GOC_HAS_TEXT);
        const struct goc_finding_kind *kind =
            is_text && row == GOC_ROW_deadlock ? &goc_text_deadlock_finding : kinds[row];
        struct goc_finder finder = { report, report->query->arena, out, kind, row };
        if ((kind->sections & ~prepared) == 0)
            CF_TRY(kind->find(&finder));
        else if (is_text && is_wanted(report->fail_on, row))
            CF_TRY(goc_add_undecided(&finder, (struct goc_undecided){ kind->name, "a text cannot tell; a core can" }));
    }
    return CF_OK;
}

unsigned goc_failures_of(const struct goc_findings *findings)
{
    return findings->rows_found | (unsigned)findings->has_leaks << GOC_ROW_LEAK |
           (unsigned)(findings->undecided.len > 0) << GOC_ROW_UNDECIDED;
}
