/* Goroutines that wait for each other in a cycle. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/waits/deadlock_text.h"

/* Deadlocks whose members wait at the same lines are one bug, and one finding. */
struct alike {
    struct goc_deadlock first;
    size_t count;
    size_t finding; /* its index */
};

static enum cf_status key_of(const struct goc_waits_view *view, struct cf_arena *arena,
                             const struct goc_deadlock *deadlock, uint64_t *out)
{
    struct cf_map seen = { 0 };
    *out = deadlock->likely;
    CF_EACH (g, &deadlock->members) {
        uint64_t line = goc_position_of(view, *g)->line_key;
        *out += cf_map_get(&seen, line) == NULL ? line : 0;
        CF_TRY(cf_map_put(arena, &seen, line, *g));
    }
    return CF_OK;
}

static enum cf_status with_all_victims(const struct goc_waits_view *view, struct cf_arena *arena,
                                       const struct goc_deadlock *deadlock, struct goc_deadlock *out)
{
    *out = *deadlock;
    out->victims = (goc_g_list){ 0 };
    CF_EACH (g, &deadlock->victims)
        CF_TRY(CF_PUSH(arena, &out->victims, *g));
    if (view->stalls != NULL)
        CF_EACH (g, &view->stalls->behind_deadlock[deadlock - view->waits->deadlocks.items])
            CF_TRY(CF_PUSH(arena, &out->victims, *g));
    return CF_OK;
}

static enum cf_status add_deadlock(struct goc_finder *finder, const struct goc_waits_view *view, struct cf_map *by_key,
                                   const struct goc_deadlock *found)
{
    struct goc_deadlock deadlock;
    uint64_t key;
    CF_TRY(with_all_victims(view, finder->arena, found, &deadlock));
    CF_TRY(key_of(view, finder->arena, &deadlock, &key));
    struct alike *alike = cf_map_get(by_key, key);
    if (alike == NULL) {
        alike = cf_arena_copy(finder->arena, &(struct alike){ deadlock, 0, finder->findings->all.len }, sizeof *alike);
        CF_TRY(alike != NULL ? cf_map_put(finder->arena, by_key, key, alike) : CF_NO_MEMORY);
        CF_TRY(goc_add_finding(finder, (struct goc_finding){
                                           .certainty = deadlock.likely ? GOC_LIKELY : GOC_PROVEN,
                                           .subject = alike,
                                           .call = &goc_position_of(view, deadlock.members.items[0])->call,
                                           .next = "gocore waits",
                                       }));
    }
    alike->count++;
    struct goc_finding *finding = &finder->findings->all.items[alike->finding];
    CF_TRY(goc_add_ids(finder->arena, &finding->goroutines, deadlock.members.items, deadlock.members.len));
    return goc_add_ids(finder->arena, &finding->victims, deadlock.victims.items, deadlock.victims.len);
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_waits_view *view = goc_view_of(finder->report, GOC_SECTION_WAITS);
    if (view == NULL)
        return goc_add_undecided(
            finder, (struct goc_undecided){ "deadlock", "the goroutines cannot be read; the warnings say why" });
    struct cf_map by_key = { 0 };
    CF_EACH (deadlock, &view->waits->deadlocks)
        CF_TRY(add_deadlock(finder, view, &by_key, deadlock));
    struct goc_undecided undecided = { "deadlock" };
    CF_TRY(goc_add_ids(finder->arena, &undecided.goroutines, view->doubted.items, view->doubted.len));
    CF_EACH (doubt, &view->doubts) {
        undecided.reason = *doubt;
        CF_TRY(goc_add_undecided(finder, undecided));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct alike *alike = finding->subject;
    goc_begin_deadlock(report, goc_view_of(report, GOC_SECTION_WAITS), doc, &alike->first);
    if (alike->count > 1)
        goc_line(doc, GOC_PLAIN, "and %s more deadlock%s at the same lines, %s goroutines in all",
                 goc_human_count(alike->count - 1).text, goc_plural(alike->count - 1),
                 goc_human_count(finding->goroutines.all.len + finding->victims.all.len).text);
    goc_end_group(doc);
}

const struct goc_finding_kind goc_deadlock_finding = { "deadlock", GOC_SECTION_WAITS, find, present };
