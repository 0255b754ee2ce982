#include "analyzer/report/waits/leak_text.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/waits/words.h"

enum {
    IDS_SHOWN = 5,
    LEAK_STACK_LINES = 6
};

static void present_leak_cause(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_leak *leak)
{
    const struct goc_blocked *blocked = goc_blocked_of(view->waits, leak->members.items[0]);
    const struct goc_resource *resource = blocked->cases->resource;
    bool shared = true;
    CF_EACH (g, &leak->members)
        shared &= goc_blocked_of(view->waits, *g)->cases->resource == resource;
    goc_say(doc, GOC_PLAIN, "%s", shared ? "" : "the first ");
    goc_say_wait(view, doc, blocked, shared && leak->members.len > 1);
    if (resource->addr != 0 && !blocked->selects) {
        goc_say(doc, GOC_PLAIN, ": ");
        goc_say_state(view, doc, resource);
    }
    goc_end_line(doc);
    if (resource->addr != 0)
        goc_line(doc, GOC_PLAIN, "nothing that can still run can reach %s",
                 blocked->cases->next_case != NULL ? "any of them" : "it");
}

static void present_leak(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_leak *leak,
                         const struct goc_leak_origin *origin)
{

    size_t count = leak->members.len;
    goc_begin_group(doc);
    goc_say(doc, GOC_ALERT, "LEAK");
    goc_say(doc, GOC_STRONG, " of %s goroutine%s in ", goc_human_count(count).text, goc_plural(count));
    goc_say_call(doc, goc_waiting_call(leak->stack));
    goc_say(doc, GOC_PLAIN, ", pinning ");
    if (view->leaks->proven)
        goc_say(doc, GOC_PLAIN, "%s of heap and ", goc_human_size(leak->heap_bytes).text);
    goc_line(doc, GOC_PLAIN, "%s of stack", goc_human_size(leak->stack_bytes).text);
    present_leak_cause(view, doc, leak);
    goc_say_goroutines(doc, leak->members.items, count, view->all ? SIZE_MAX : IDS_SHOWN);
    const char *separator = count > 1 ? "; the first is labelled " : ", labelled ";
    CF_EACH (label, &origin->labels->all) {
        goc_say(doc, GOC_PLAIN, "%s", separator);
        goc_say(doc, GOC_DATA, "%s=%s", label->key, label->value);
        separator = " ";
    }
    goc_end_line(doc);
    goc_present_stack_top(doc, leak->stack, view->all, view->all ? SIZE_MAX : LEAK_STACK_LINES);

    goc_present_creator(doc, &origin->creator, 0);
    goc_end_group(doc);
}

void goc_present_leaks(const struct goc_waits_view *view, struct goc_doc *doc)
{
    const struct goc_leaks *leaks = view->leaks;
    size_t shown = view->leaks_shown;
    for (size_t i = 0; i < shown; i++) {
        if (i > 0)
            goc_end_line(doc);
        present_leak(view, doc, &leaks->all.items[i], &view->origins[i]);
    }
    if (shown < leaks->all.len)
        goc_line(doc, GOC_DIM, "and %s more groups; --all lists each", goc_human_count(leaks->all.len - shown).text);
    if (leaks->all.len == 0)
        goc_line(doc, leaks->proven ? GOC_GOOD : GOC_PLAIN,
                 leaks->proven ? "No leak found." : "Unknown: the heap cannot be read in full.");
    if (leaks->ignored > 0)
        goc_line(doc, GOC_DIM, "%s more left out by --ignore", goc_human_count(leaks->ignored).text);
}
