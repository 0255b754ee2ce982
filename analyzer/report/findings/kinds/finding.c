#include "analyzer/report/findings/kinds/finding.h"

#include "analyzer/runtime/sched/goroutine.h"

enum cf_status goc_add_finding(struct goc_finder *finder, struct goc_finding finding)
{
    finding.kind = finder->kind;
    finding.row = finder->row;
    goc_count_as_found(finder);
    return CF_PUSH(finder->arena, &finder->findings->all, finding);
}

enum cf_status goc_add_undecided(struct goc_finder *finder, struct goc_undecided undecided)
{
    return CF_PUSH(finder->arena, &finder->findings->undecided, undecided);
}

enum cf_status goc_add_ids(struct cf_arena *arena, struct goc_ids *ids, const struct goc_g *const *gs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CF_TRY(CF_PUSH(arena, &ids->all, gs[i]->id));
    return CF_OK;
}

void goc_begin_finding(struct goc_doc *doc, enum goc_certainty certainty, const char *words)
{
    static const char *const marks[] = { [GOC_PROVEN] = "", [GOC_LIKELY] = "LIKELY ", [GOC_POSSIBLE] = "POSSIBLE " };
    goc_begin_group(doc);
    goc_say(doc, GOC_ALERT, "%s%s", marks[certainty], words);
}

const char *goc_certainty_name(enum goc_certainty certainty)
{
    static const char *const names[] = {
        [GOC_PROVEN] = "proven", [GOC_LIKELY] = "likely", [GOC_POSSIBLE] = "possible"
    };
    return names[certainty];
}
