#include "analyzer/report/compose/hang_signature.h"

#include "analyzer/analysis/snapshot/take.h"
#include "analyzer/analysis/text_waits/model.h"
#include "analyzer/query/memo.h"
#include "analyzer/report/compose/compose.h"
#include "analyzer/report/findings/table.h"
#include "analyzer/snapshot/hang.h"

enum {
    /* No finding about a goroutine comes from these. */
    UNUSED_SECTIONS =
        GOC_SECTION_GOROUTINES | GOC_SECTION_THREADS | GOC_SECTION_MEMORY | GOC_SECTION_SIGNALS | GOC_SECTION_TRACE
};

static const struct goc_finding *top_finding(const struct goc_findings *findings)
{
    if ((findings->rows_found >> GOC_ROW_deadlock & 1) != 0)
        return NULL;
    CF_EACH (finding, &findings->all)
        if (finding->row != GOC_ROW_crash && finding->goroutines.all.len + finding->victims.all.len > 0)
            return finding;
    return NULL;
}

/* Of a text's findings, only a deadlock is what a core would show too. As there, the lowest hash stands for several. */
static void sign_text(struct goc_report *report, struct goc_signature *out)
{
    const struct goc_text_waits *waits = goc_view_of(report, GOC_SECTION_TEXT_WAITS);
    CF_EACH (deadlock, &waits->deadlocks) {
        struct goc_signature signature =
            goc_sign_deadlock(report->query->arena, &report->snapshot.tables, &deadlock->members);
        if (signature.hash != NULL && (out->hash == NULL || strcmp(signature.hash, out->hash) < 0))
            *out = signature;
    }
}

static enum cf_status sign_findings(struct goc_report *report, struct goc_signature *out)
{
    if (goc_has(&report->snapshot, GOC_HAS_TEXT)) {
        sign_text(report, out);
        return CF_OK;
    }
    const struct goc_finding *top = top_finding(goc_view_of(report, GOC_SECTION_FINDINGS));
    if (top == NULL)
        return CF_OK;
    CF_TRY(goc_need(report, GOC_PART_GOROUTINES));
    struct goc_goroutine_set set = { 0 };
    CF_EACH (id, top->goroutines.all.len > 0 ? &top->goroutines.all : &top->victims.all) {
        const struct goc_goroutine *goroutine = goc_goroutine_by_id(report->snapshot.goroutines, *id);
        CF_TRY(goroutine != NULL ? CF_PUSH(report->query->arena, &set.members, goroutine) : CF_OK);
    }
    *out = goc_sign_hang(report->query->arena, &report->snapshot.tables, top->kind->name, &set);
    return CF_OK;
}

static bool has_hung(const struct goc_snapshot *snapshot)
{
    return goc_has(snapshot, GOC_HAS_GOROUTINES) && !snapshot->verdict->unexplained &&
           goc_did_not_crash(snapshot->verdict);
}

enum cf_status goc_sign_top_finding(struct goc_target *target, struct goc_signature *out)
{
    static const struct goc_report_options plain = {
        .top = -1, .goroutine = -1, .frame = -1, .depth = -1, .length = -1
    };
    struct goc_report report = { "analyze",      GOC_DIGEST_SECTIONS & ~UNUSED_SECTIONS,
                                 target,         &plain,
                                 .digest = true, .query = target->query };
    struct cf_error unused;
    *out = (struct goc_signature){ 0 };
    CF_TRY(goc_need(&report, GOC_PART_VERDICT));
    if (!has_hung(&report.snapshot))
        return CF_OK;
    CF_TRY(goc_report_prepare(&report, 0, &unused));
    return sign_findings(&report, out);
}

enum cf_status goc_sign_report(struct goc_report *report, struct cf_error *error)
{
    const struct goc_report_options *options = report->options;
    if (!report->json || (report->sections & GOC_SECTION_CRASH) == 0 || !has_hung(&report->snapshot))
        return CF_OK;
    bool is_plain = report->digest && !options->leaks && options->ignore.len == 0;
    enum cf_status status = is_plain ? sign_findings(report, &report->hang_signature)
                                     : goc_sign_top_finding(report->target, &report->hang_signature);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot sign the findings: %s", cf_status_text(status));
}

static enum cf_status sign_target(void *target, void *result)
{
    return goc_sign_top_finding(target, result);
}

struct goc_signature goc_bucket_signature(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_signature), sign_target };
    const struct goc_signature *signature = goc_memo_get(target->query, &memo, target, NULL);
    return signature != NULL && signature->hash != NULL ? *signature : goc_crash_signature(target);
}
