#include "analyzer/report/findings/rank.h"

static bool is_explained(const struct cf_map *explained, const struct goc_finding *finding)
{
    CF_EACH (id, &finding->goroutines.all)
        if (cf_map_get(explained, *id) == NULL)
            return false;
    return finding->goroutines.all.len > 0;
}

static enum cf_status mark_explained(struct cf_arena *arena, struct cf_map *explained, const struct goc_ids *ids)
{
    CF_EACH (id, &ids->all)
        CF_TRY(cf_map_put(arena, explained, *id, explained));
    return CF_OK;
}

/* A mere possibility explains nothing. */
static enum cf_status fold(struct cf_arena *arena, struct goc_findings *findings)
{
    struct cf_map explained = { 0 };
    size_t kept = 0;
    for (size_t i = 0; i < findings->all.len; i++) {
        const struct goc_finding *finding = &findings->all.items[i];
        if (!finding->stands_alone && is_explained(&explained, finding))
            continue;
        if (!finding->stands_alone && finding->certainty != GOC_POSSIBLE && i + 1 < findings->all.len) {
            CF_TRY(mark_explained(arena, &explained, &finding->goroutines));
            CF_TRY(mark_explained(arena, &explained, &finding->victims));
        }
        findings->all.items[kept++] = *finding;
    }
    findings->all.len = kept;
    return CF_OK;
}

static int tier_of(const struct goc_finding *finding)
{
    return finding->is_symptom ? 2 * GOC_LIKELY + 1 : 2 * (int)finding->certainty;
}

enum cf_status goc_rank_findings(struct cf_arena *arena, struct goc_findings *findings)
{
    CF_TRY(fold(arena, findings));
    /* A pass for each tier keeps the order of the table, and each kind's own. */
    struct goc_findings ranked = { 0 };
    for (int tier = 0; tier <= 2 * GOC_POSSIBLE; tier++)
        CF_EACH (finding, &findings->all)
            CF_TRY(tier_of(finding) == tier ? CF_PUSH(arena, &ranked.all, *finding) : CF_OK);
    findings->all = ranked.all;
    return CF_OK;
}
