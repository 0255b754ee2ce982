#include "analyzer/analysis/lookup/holders.h"

#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/data/follow.h"
#include "analyzer/runtime/heap/spans.h"
#include "analyzer/runtime/sched/timers.h"
#include "corefile/base/limits.h"

enum {
    NEAR = 3, /* objects between a stack and a target */
    MAX_OBJECTS = 100000,
    MAX_WORDS = 1 << 20,
    MAX_NEAR_WORDS = 1024, /* a larger object is a table, and waits until the stacks are done */
    MAX_DEFERS = 4096,
    MAX_STACK_POINTERS = 256
};

struct pending {
    cf_addr start;
    uint64_t size;
    const struct goc_goroutine *goroutine;
};

typedef CF_VEC(struct pending) pending_list;

struct walk {
    struct goc_runtime *rt;
    const struct goc_holder_search *search;
    struct cf_map seen;  /* objects, and targets that were accepted */
    struct cf_map spans; /* by page */
    pending_list queue;
    pending_list tables;
    size_t next;
    size_t unfound;
    uint64_t words;
    bool lossy;
    struct cf_arena arena;
};

/* Its state is GOC_SPAN_FREE outside the heap; NULL when out of memory. */
static const struct goc_span *span_at(struct walk *w, cf_addr addr)
{
    struct goc_span *span = cf_map_get(&w->spans, addr >> GOC_PAGE_SHIFT);
    if (span != NULL || (span = CF_NEW(&w->arena, struct goc_span, 1)) == NULL)
        return span;
    enum cf_status status = goc_span_at(w->rt, addr, span);
    w->lossy |= status != CF_OK && status != CF_NOT_FOUND;
    span->state = status == CF_OK ? span->state : GOC_SPAN_FREE;
    return cf_map_put(&w->arena, &w->spans, addr >> GOC_PAGE_SHIFT, span) == CF_OK ? span : NULL;
}

/* Any word of an object with pointers is taken for one, which can only find more holders. */
static enum cf_status visit(struct walk *w, cf_addr word, struct goc_reference from)
{
    const struct cf_region *region = word != 0 ? cf_mem_region(w->rt->mem, word) : NULL;
    if (region == NULL || !region->writable)
        return CF_OK;
    const struct goc_span *span = span_at(w, word);
    if (span == NULL)
        return CF_NO_MEMORY;
    if (span->state != GOC_SPAN_IN_USE || word - span->start >= span->slots * span->object_size)
        return CF_OK;
    unsigned header = goc_header_size(w->rt, span);
    struct pending object = { word - (word - span->start) % span->object_size + header, span->object_size - header,
                              from.goroutine };
    if (cf_map_get(&w->seen, object.start) != NULL || cf_map_get(&w->search->barriers, object.start) != NULL)
        return CF_OK;
    void *target = cf_map_get(&w->search->targets, object.start);
    if (target != NULL ? !w->search->accept(w->rt, target, from) : !goc_class_has_pointers(span->span_class))
        return CF_OK;
    CF_TRY(cf_map_put(&w->arena, &w->seen, object.start, w));
    w->unfound -= target != NULL;
    pending_list *list = object.size > MAX_NEAR_WORDS * w->rt->mem->word_size ? &w->tables : &w->queue;
    return target == NULL ? CF_PUSH(&w->arena, list, object) : CF_OK;
}

static enum cf_status scan(struct walk *w, cf_addr start, uint64_t size, struct goc_reference from)
{
    size_t word = w->rt->mem->word_size;
    const uint8_t *bytes;
    w->words += size / word;
    if (w->words > MAX_WORDS || size == 0)
        return CF_OK;
    if (cf_mem_view(w->rt->mem, start, size, &bytes) != CF_OK) {
        w->lossy = true;
        return CF_OK;
    }
    for (uint64_t at = 0; at + word <= size; at += word)
        CF_TRY(visit(w, cf_decode_uint(bytes + at, word, w->rt->mem->big_endian), from));
    return goc_spend(w->rt->query, 1);
}

/* The live pointers into a goroutine's own stack, as depths. They say which of its variables are in use. */
struct inward {
    uint64_t depths[MAX_STACK_POINTERS];
    size_t count;
};

static enum cf_status visit_root(struct walk *w, const struct goc_goroutine *goroutine, cf_addr word,
                                 struct inward *inward)
{
    if (!goc_range_has(goroutine->g->stack, word))
        return visit(w, word, (struct goc_reference){ 0, goroutine });
    uint64_t depth = goroutine->g->stack.end - word;
    for (size_t i = 0; i < inward->count; i++)
        if (inward->depths[i] == depth)
            return CF_OK;
    if (inward->count < MAX_STACK_POINTERS)
        inward->depths[inward->count++] = depth;
    else
        w->lossy = true;
    return CF_OK;
}

static enum cf_status scan_defers(struct walk *w, const struct goc_goroutine *goroutine, const struct goc_type *g_type,
                                  struct inward *inward)
{
    struct goc_value record = goc_referent(goc_follow(goc_value_at(w->rt, g_type, goroutine->g->addr), "_defer"));
    for (size_t i = 0; i < MAX_DEFERS && record.status == CF_OK; i++) {
        cf_addr function = 0;
        w->lossy |= goc_read_word(goc_follow(record, "fn"), 0, &function) != CF_OK;
        CF_TRY(visit_root(w, goroutine, function, inward));
        record = goc_referent(goc_follow(record, "link"));
    }
    w->lossy |= record.status != CF_NIL;
    return CF_OK;
}

/* With a `depth`, the variable there; with 0, what is live by itself. */
static enum cf_status scan_slots(struct walk *w, const struct goc_goroutine *goroutine, const struct goc_slots *slots,
                                 uint64_t depth, struct inward *inward)
{
    CF_EACH (frame, &slots->frames) {
        CF_EACH (slot, &frame->all) {
            if (slot->trust > GOC_SLOT_OBJECT && (depth != 0 || !frame->interrupted))
                break;
            if (depth == 0 ? slot->trust == GOC_SLOT_OBJECT : slot->object_depth - depth >= slot->object_size)
                continue;
            cf_addr word = 0;
            w->lossy |= cf_mem_word(w->rt->mem, goroutine->g->stack.end - slot->depth, &word) != CF_OK;
            CF_TRY(visit_root(w, goroutine, word, inward));
        }
    }
    return CF_OK;
}

static enum cf_status scan_stack(struct walk *w, const struct goc_goroutine *goroutine, const struct goc_type *g_type)
{
    const struct goc_slots *slots = goc_slots_of(w->rt, goroutine);
    struct inward inward;
    inward.count = 0;
    w->lossy |= slots->incomplete;
    CF_TRY(scan_slots(w, goroutine, slots, 0, &inward));
    CF_TRY(scan_defers(w, goroutine, g_type, &inward));
    /* One that has yet to start has only its closure. */
    int64_t closure = 0;
    w->lossy |= goc_follow_int(goc_value_at(w->rt, g_type, goroutine->g->addr), "sched.ctxt", &closure) != CF_OK;
    CF_TRY(visit_root(w, goroutine, (cf_addr)closure, &inward));
    for (size_t i = 0; i < inward.count; i++)
        CF_TRY(scan_slots(w, goroutine, slots, inward.depths[i], &inward));
    return goc_spend(w->rt->query, slots->frames.len);
}

/* Scans the queue up to `end`. A limit may stop it earlier. */
static enum cf_status drain(struct walk *w, size_t end, bool near)
{
    for (; w->next < CF_MIN(end, w->queue.len) && w->unfound > 0; w->next++) {
        if (w->next >= MAX_OBJECTS || w->words > MAX_WORDS)
            break;
        struct pending object = w->queue.items[w->next];
        CF_TRY(
            scan(w, object.start, object.size, (struct goc_reference){ object.start, near ? object.goroutine : NULL }));
    }
    return CF_OK;
}

static enum cf_status scan_other_roots(struct walk *w)
{
    const struct goc_reference nobody = { 0 };
    w->lossy |= goc_timers(w->rt)->incomplete;
    CF_EACH (timer, &goc_timers(w->rt)->all)
        CF_TRY(visit(w, timer->argument, nobody));
    CF_EACH (module, &w->rt->program->modules) {
        CF_TRY(scan(w, module->data.start, module->data.end - module->data.start, nobody));
        CF_TRY(scan(w, module->bss.start, module->bss.end - module->bss.start, nobody));
    }
    return CF_OK;
}

static enum cf_status scan_registers(struct walk *w, const struct goc_goroutine *goroutine)
{
    CF_EACH (thread, &w->rt->process->threads)
        for (int reg = 0; goroutine->thread_id == thread->id && reg < CF_REG_COUNT; reg++)
            CF_TRY(visit(w, cf_regs_get(&thread->regs, reg), (struct goc_reference){ 0, goroutine }));
    return CF_OK;
}

/* Its records keep stale addresses as numbers, in the buffer of the write barrier for one. */
static enum cf_status pass_over_scheduler(struct walk *w)
{
    const struct goc_goroutines *all = goc_goroutines(w->rt);
    struct goc_value allp = goc_global(w->rt, "runtime.allp");
    struct goc_value p;
    CF_EACH (g, &all->gs)
        CF_TRY(cf_map_put(&w->arena, &w->seen, g->addr, w));
    CF_EACH (m, &all->ms)
        CF_TRY(cf_map_put(&w->arena, &w->seen, m->addr, w));
    for (uint64_t i = 0; i < CF_MAX_PROCESSORS && (p = goc_deref(goc_index(allp, i))).status == CF_OK; i++)
        CF_TRY(cf_map_put(&w->arena, &w->seen, p.addr, w));
    return CF_OK;
}

static enum cf_status run(struct walk *w, const struct goc_goroutine_list *list, enum goc_coverage *out)
{
    const struct goc_type *g_type = goc_runtime_type(w->rt, "runtime.g");
    CF_TRY(pass_over_scheduler(w));
    for (const struct goc_goroutine *g = list->items; g < list->items + list->len && w->unfound > 0; g++) {
        if (cf_map_get(&w->search->ignored, g->id) == NULL)
            CF_TRY(scan_stack(w, g, g_type));
        if (g->status == GOC_STATUS_RUNNING && g->has_thread)
            CF_TRY(scan_registers(w, g));
    }
    for (int depth = 0; depth < NEAR; depth++) {
        size_t end = w->queue.len;
        CF_TRY(drain(w, end, true));
        if (w->unfound > 0 && (w->next < end || w->lossy || list->incomplete))
            return CF_OK;
    }
    *out = GOC_COVERED_STACKS;
    CF_TRY(w->unfound > 0 ? scan_other_roots(w) : CF_OK);
    CF_TRY(drain(w, SIZE_MAX, false));
    for (size_t i = 0; i < w->tables.len && w->unfound > 0 && w->words <= MAX_WORDS; i++) {
        CF_TRY(CF_PUSH(&w->arena, &w->queue, w->tables.items[i]));
        CF_TRY(drain(w, SIZE_MAX, false));
    }
    if (w->unfound == 0 || (w->next == w->queue.len && w->words <= MAX_WORDS && !w->lossy))
        *out = GOC_COVERED_ALL;
    return CF_OK;
}

enum cf_status goc_find_holders(struct goc_runtime *rt, const struct goc_holder_search *search, enum goc_coverage *out)
{
    enum cf_status status = CF_OK;
    const struct goc_goroutine_list *list = goc_all_goroutines(rt, &status);
    struct walk w = { rt, search, .unfound = search->targets.len };
    *out = w.unfound > 0 ? GOC_COVERED_LITTLE : GOC_COVERED_ALL;
    if (list != NULL && w.unfound > 0)
        status = run(&w, list, out);
    cf_arena_fini(&w.arena);
    return status;
}
