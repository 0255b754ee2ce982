/* Most of the process's memory is not Go's, so no heap profile shows it. */
#include "analyzer/analysis/address/foreign_memory.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/memory/view.h"

enum {
    ALLOCATIONS_SHOWN = 3
};

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_memory_view *view = goc_view_of(finder->report, GOC_SECTION_MEMORY);
    struct goc_foreign_memory *memory = CF_NEW(finder->arena, struct goc_foreign_memory, 1);
    if (memory == NULL)
        return CF_NO_MEMORY;
    if (view == NULL || view->memory->stats == NULL)
        return CF_OK;
    enum cf_status status = goc_find_foreign_memory(finder->report->target, view->memory->stats, memory);
    if (status != CF_OK)
        return status == CF_NOT_FOUND ? CF_OK : status;
    /* A core tells what is mapped, not what is resident. And a crash or a hang matters more. */
    return goc_add_finding(finder, (struct goc_finding){
                                       .certainty = GOC_LIKELY,
                                       .subject = memory,
                                       .call = memory->allocations.len == 1 ? &memory->allocations.items[0].call : NULL,
                                       .next = "gocore memory",
                                       .is_symptom = true,
                                       .stands_alone = true,
                                   });
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_foreign_memory *memory = finding->subject;
    goc_begin_finding(doc, finding->certainty, "NON-GO MEMORY");
    goc_say(doc, GOC_STRONG, ": %s", goc_human_size(memory->bytes).text);
    goc_say(doc, GOC_PLAIN, " is mapped by %s, ", memory->has_cgo ? "C or by calls of mmap" : "calls of mmap");
    goc_line(doc, GOC_PLAIN, "while Go has %s, with %s of heap objects", goc_human_size(memory->go_bytes).text,
             goc_human_size(memory->heap_bytes).text);
    size_t count = memory->allocations.len;
    size_t shown = report->options->all ? count : CF_MIN(count, (size_t)ALLOCATIONS_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        goc_say(doc, GOC_PLAIN, "possibly from C.%s in ", memory->allocations.items[i].allocator);
        goc_say_call(doc, &memory->allocations.items[i].call);
        goc_line(doc, GOC_PLAIN, "%s", memory->frees ? "" : "; the program never calls C.free");
    }
    if (shown < count)
        goc_line(doc, GOC_DIM, "and from %zu more", count - shown);
    goc_line(doc, GOC_DIM, "heap profiles do not show such memory, and GOMEMLIMIT does not count it");
    goc_end_group(doc);
}

const struct goc_finding_kind goc_non_go_memory_finding = { "non_go_memory", GOC_SECTION_MEMORY, find, present };
