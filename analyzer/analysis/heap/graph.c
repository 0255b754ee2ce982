#include "analyzer/analysis/heap/graph.h"

#include "analyzer/analysis/heap/batch.h"

enum cf_status goc_graph_open(struct goc_target *target, struct cf_arena *arena, struct goc_objects *out)
{
    struct goc_runtime *rt = target->rt;
    if (rt == NULL)
        return CF_NOT_FOUND;
    if (target->process->shrunk) {
        cf_damage_missing(rt->query->damage, "the heap was left out when this core was shrunk; use the whole core");
        return CF_NOT_DUMPED;
    }
    return goc_graph_index(rt, arena, out);
}

enum cf_status goc_graph_index(struct goc_runtime *rt, struct cf_arena *arena, struct goc_objects *out)
{
    enum cf_status status = goc_objects_index(rt, arena, out);
    if (status != CF_OK) {
        cf_damage_missing(rt->query->damage, "the heap's objects cannot be listed: %s", cf_status_text(status));
        return status;
    }
    CF_EACH (g, &goc_goroutines(rt)->gs) {
        struct goc_object object;
        if (goc_object_at(out, g->addr, &object))
            CF_TRY(goc_objects_hide(out, arena, object));
    }
    return CF_OK;
}

enum cf_status goc_marks_init(struct goc_marks *marks, const struct goc_objects *objects, uint32_t owner_count)
{
    *marks = (struct goc_marks){ .objects = objects, .first_shared = owner_count + 1 };
    marks->owner_of = cf_arena_table(&marks->arena, objects->id_count, sizeof(uint32_t));
    return marks->owner_of != NULL ? goc_queue_init(&marks->queue, objects, &marks->arena) : CF_NO_MEMORY;
}

static enum cf_status shared_by(struct goc_marks *marks, uint32_t first, uint32_t second, uint32_t *out)
{
    uint64_t pair = (uint64_t)CF_MIN(first, second) << 32 | CF_MAX(first, second);
    uint32_t *known = cf_map_get(&marks->sharers_index, pair);
    if (known == NULL) {
        known = CF_NEW(&marks->arena, uint32_t, 1);
        if (known == NULL)
            return CF_NO_MEMORY;
        *known = marks->first_shared + (uint32_t)marks->sharers.len;
        CF_TRY(CF_PUSH(&marks->arena, &marks->sharers, pair));
        CF_TRY(cf_map_put(&marks->arena, &marks->sharers_index, pair, known));
    }
    *out = *known;
    return CF_OK;
}

__attribute__((always_inline)) static inline enum cf_status reach(struct goc_marks *marks, struct goc_object object,
                                                                  uint32_t owner)
{
    const struct goc_heap_span *span = goc_span_of(marks->objects, object);
    uint32_t *mark = &marks->owner_of[span->first_id + object.slot];
    if (*mark == 0)
        marks->marked_bytes += span->object_size;
    else if (*mark == owner || *mark >= marks->first_shared)
        return CF_OK;
    else if (owner < marks->first_shared)
        CF_TRY(shared_by(marks, *mark, owner, &owner));
    *mark = owner;
    if (span->bytes != NULL)
        goc_queue_add(&marks->queue, object);
    return CF_OK;
}

enum cf_status goc_mark(struct goc_marks *marks, struct goc_object object, uint32_t owner)
{
    return reach(marks, object, owner);
}

__attribute__((always_inline)) static inline enum cf_status
follow(struct goc_marks *marks, uint32_t from, uint32_t word, struct goc_object target, uint32_t owner)
{
    uint32_t to = goc_object_id(marks->objects, target);
    if (marks->links != NULL)
        goc_link_objects(marks->links, from, word, to, marks->owner_of[to] == 0);
    return reach(marks, target, owner);
}

static enum cf_status scan_long_object(struct goc_marks *marks, struct goc_object object, uint32_t owner)
{
    const struct goc_objects *objects = marks->objects;
    uint32_t id = goc_object_id(objects, object);
    struct goc_pointer_batch batch;
    uint32_t word = 0;
    do {
        batch.len = 0;
        do {
            struct goc_pointer_run run = goc_any_pointer_run(objects, object, word);
            goc_batch_add_run(&batch, objects, run, id, word);
            word = run.next;
        } while (word != 0 && !goc_batch_is_full(&batch));
        goc_batch_resolve(&batch, objects, marks->owner_of);
        for (size_t i = 0; marks->links != NULL && i < batch.len; i++)
            __builtin_prefetch(&marks->links[batch.items[i].target_id]);
        CF_EACH (pointer, &batch)
            CF_TRY(follow(marks, id, pointer->word, pointer->target, owner));
    } while (word != 0);
    return CF_OK;
}

enum cf_status goc_marks_scan(struct goc_marks *marks, uint64_t most, uint64_t *scanned)
{
    uint64_t count = 0;
    const struct goc_objects *objects = marks->objects;
    for (struct goc_object object; count < most && goc_queue_take(&marks->queue, &object); count++) {
        uint32_t id = goc_object_id(objects, object);
        uint32_t owner = marks->owner_of[id];
        struct goc_pointer_run run = goc_pointer_run(objects, object, 0);
        if (run.next != 0) {
            CF_TRY(scan_long_object(marks, object, owner));
            continue;
        }
        struct goc_object target;
        for (unsigned word; goc_run_next(objects, &run, &word, &target);)
            CF_TRY(follow(marks, id, word, target, owner));
    }
    *scanned = count;
    return CF_OK;
}

enum cf_status goc_marks_spread(struct goc_marks *marks, struct goc_query *query)
{
    for (uint64_t scanned = GOC_MARK_BATCH; scanned == GOC_MARK_BATCH;) {
        CF_TRY(goc_marks_scan(marks, GOC_MARK_BATCH, &scanned));
        CF_TRY(goc_spend(query, scanned));
    }
    return CF_OK;
}
