/* One place holds much of the heap. */
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/heap/suspects.h"

static const char *next_command(const struct goc_suspect *suspect, struct cf_arena *arena)
{
    if (suspect->kind == GOC_SUSPECT_GOROUTINES)
        return "gocore goroutines";
    if (suspect->expression == NULL || strchr(suspect->expression, '\'') != NULL)
        return "gocore heap --tree";
    return cf_arena_printf(arena, "gocore print '%s'", suspect->expression);
}

/* A large collection may be meant to be large. It is the likely cause only of a death for lack of memory. */
static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_heap_view *view = goc_view_of(finder->report, GOC_SECTION_HEAP);
    if (view == NULL || view->census == NULL)
        return goc_add_undecided(
            finder,
            (struct goc_undecided){ "heap_suspect", "the heap cannot be walked; use the whole core and its binary" });
    CF_EACH (suspect, &view->suspects.all) {
        struct goc_finding finding = {
            .certainty = view->explains_death && suspect == view->suspects.all.items ? GOC_LIKELY : GOC_POSSIBLE,
            .subject = suspect,
            .next = next_command(suspect, finder->arena),
            .stands_alone = true,
        };
        if (suspect->allocated_at != NULL) {
            struct goc_call call = { suspect->allocated_at, .pc = suspect->allocated_at->pc };
            finding.call = cf_arena_copy(finder->arena, &call, sizeof call);
        }
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_heap_view *view = goc_view_of(report, GOC_SECTION_HEAP);
    goc_begin_finding(doc, finding->certainty, "HEAP SUSPECT");
    goc_present_suspect(view, finding->subject, doc);
    CF_EACH (waste, &view->waste.all) {
        const struct goc_suspect *suspect = finding->subject;
        if (waste->bytes > suspect->retained / 2 &&
            (cf_has_prefix(waste->path, suspect->path.text) || waste->kind == GOC_WASTE_FINALIZERS))
            goc_present_waste(waste, doc);
    }
    goc_end_group(doc);
}

static void require(struct goc_report_options *options)
{
    options->heap = true;
}

const struct goc_finding_kind goc_heap_suspect_finding = { "heap_suspect", GOC_SECTION_HEAP, find, present, require };
