#include "analyzer/analysis/heap/census.h"

#include "analyzer/analysis/heap/graph.h"

#include <pthread.h>

enum {
    OBJECTS_WORTH_A_THREAD = 100000
};

const char goc_shared_name[] = "(shared between roots)";

struct marking {
    struct goc_marks marks;
    struct goc_holders *holders;
    enum cf_status status;
};

static enum cf_status mark_holds(struct marking *marking, bool unsure)
{
    CF_EACH (hold, &marking->holders->holds) {
        if (hold->unsure == unsure)
            CF_TRY(goc_mark(&marking->marks, hold->object, hold->holder + 1));
    }
    return goc_marks_spread(&marking->marks);
}

/* A stale register must not turn what a global holds into shared memory. It counts where nothing else does. */
static void drop_needless_holds(struct marking *marking)
{
    struct goc_holders *holders = marking->holders;
    size_t kept = 0;
    CF_EACH (hold, &holders->holds) {
        if (!hold->unsure || marking->marks.owner_of[goc_object_id(marking->marks.objects, hold->object)] == 0)
            holders->holds.items[kept++] = *hold;
    }
    holders->holds.len = kept;
}

static void *mark_all(void *context)
{
    struct marking *marking = context;
    marking->status = mark_holds(marking, false);
    if (marking->status == CF_OK) {
        drop_needless_holds(marking);
        marking->status = mark_holds(marking, true);
    }
    return NULL;
}

/* Neither walk reads what the other writes, so the result is the same with one thread or two. */
static enum cf_status mark_and_type(struct marking *marking, struct goc_typer *typer)
{
    pthread_t thread;
    bool threaded = typer->objects->allocated_objects >= OBJECTS_WORTH_A_THREAD &&
                    pthread_create(&thread, NULL, mark_all, marking) == 0;
    goc_typer_run(typer);
    if (threaded)
        pthread_join(thread, NULL);
    else
        mark_all(marking);
    return marking->status;
}

static void guess_root_types(const struct goc_census *census, struct goc_typer *typer)
{
    const struct cf_mem *mem = census->shapes.rt->mem;
    CF_EACH (hold, &census->holders.holds) {
        cf_addr first_word;
        cf_addr value;
        if (hold->origin == NULL && cf_mem_word(mem, hold->at - mem->word_size, &first_word) == CF_OK &&
            cf_mem_word(mem, hold->at, &value) == CF_OK)
            goc_guess_interface(typer, first_word, value);
    }
}

/* Neighbours are mostly alike, so they are counted in runs. */
static void count_span(struct goc_census *census, const struct goc_heap_span *span, const uint32_t *owner_of,
                       struct goc_tally *by_owner, struct goc_tally *by_shape)
{
    const uint32_t *owners = owner_of + span->first_id;
    uint32_t *claims = census->claims + span->first_id;
    for (uint32_t slot = 0, end; slot < span->slots; slot = end) {
        for (end = slot + 1; end < span->slots && owners[end] == owners[slot] && claims[end] == claims[slot];)
            end++;
        if (owners[slot] == 0)
            continue;
        if (claims[slot] == 0) {
            uint32_t untyped = goc_untyped_shape(&census->shapes, span->reciprocal != 0 ? span->object_size : 0)->id;
            for (uint32_t i = slot; i < end; i++)
                claims[i] = untyped * 2;
        }
        goc_tally_add(&by_owner[owners[slot]], end - slot, (end - slot) * span->object_size);
        goc_tally_add(&by_shape[claims[slot] / 2], end - slot, (end - slot) * span->object_size);
    }
}

static void count_pieces(const struct goc_typer *typer, const uint32_t *owner_of, struct goc_tally *by_shape)
{
    CF_EACH (piece, &typer->pieces) {
        uint32_t claim = typer->claims[piece->id];
        /* A block with a whole claim is one object, and the pieces were its fields. */
        if (owner_of[piece->id] == 0 || claim % 2 == 1)
            continue;
        by_shape[claim / 2].bytes -= piece->size;
        goc_tally_add(&by_shape[piece->shape], 1, piece->size);
    }
}

static int most_first(struct goc_tally a, const char *a_name, struct goc_tally b, const char *b_name)
{
    return a.bytes != b.bytes ? CF_ORDER(b.bytes, a.bytes) : strcmp(a_name, b_name);
}

static int compare_types(const void *left, const void *right)
{
    const struct goc_type_row *a = left;
    const struct goc_type_row *b = right;
    return most_first(a->tally, a->name, b->tally, b->name);
}

static int compare_roots(const void *left, const void *right)
{
    const struct goc_holder *a = *(const struct goc_holder *const *)left;
    const struct goc_holder *b = *(const struct goc_holder *const *)right;
    return most_first(a->retained, a->name, b->retained, b->name);
}

static int compare_sharers(const void *left, const void *right)
{
    const struct goc_shared_row *a = left;
    const struct goc_shared_row *b = right;
    int order = most_first(a->tally, a->holders[0]->name, b->tally, b->holders[0]->name);
    return order != 0 ? order : strcmp(a->holders[1]->name, b->holders[1]->name);
}

static enum cf_status list_types(struct goc_census *census, const struct goc_tally *by_shape, struct cf_arena *scratch)
{
    const struct goc_shapes *shapes = &census->shapes;
    struct goc_type_row *by_name = CF_NEW(scratch, struct goc_type_row, shapes->names.by_hash.len);
    if (by_name == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < shapes->all.len; i++) {
        const struct goc_shape *shape = shapes->all.items[i];
        struct goc_type_row *row = &by_name[shape->name->index];
        row->name = shape->name->bytes;
        row->untyped = shape->role == GOC_UNTYPED;
        row->object_size = row->untyped && shape->size > 1 ? shape->size : 0;
        goc_tally_add(&row->tally, by_shape[shape->id].objects, by_shape[shape->id].bytes);
        if (row->untyped)
            goc_tally_add(&census->untyped, by_shape[shape->id].objects, by_shape[shape->id].bytes);
    }
    for (size_t i = 0; i < shapes->names.by_hash.len; i++) {
        if (by_name[i].tally.objects > 0)
            CF_TRY(CF_PUSH(shapes->rt->query->arena, &census->types, by_name[i]));
    }
    CF_SORT(&census->types, compare_types);
    return CF_OK;
}

static enum cf_status list_roots(struct goc_census *census, const struct goc_marks *marks,
                                 const struct goc_tally *by_owner)
{
    struct cf_arena *arena = census->shapes.rt->query->arena;
    struct goc_holder *holders = census->holders.all.items;
    for (size_t i = 0; i < census->holders.all.len; i++) {
        holders[i].retained = by_owner[i + 1];
        goc_tally_add(&census->live, holders[i].retained.objects, holders[i].retained.bytes);
        if (holders[i].retained.objects > 0)
            CF_TRY(CF_PUSH(arena, &census->roots, &holders[i]));
    }
    for (size_t i = 0; i < marks->sharers.len; i++) {
        uint64_t pair = marks->sharers.items[i];
        struct goc_shared_row row = { { &holders[(pair >> 32) - 1], &holders[(uint32_t)pair - 1] },
                                      by_owner[marks->first_shared + i] };
        goc_tally_add(&census->shared, row.tally.objects, row.tally.bytes);
        CF_TRY(CF_PUSH(arena, &census->sharers, row));
    }
    goc_tally_add(&census->live, census->shared.objects, census->shared.bytes);
    CF_SORT(&census->roots, compare_roots);
    CF_SORT(&census->sharers, compare_sharers);
    return CF_OK;
}

static enum cf_status count(struct goc_census *census, struct goc_marks *marks, const struct goc_typer *typer)
{
    const struct goc_objects *objects = &census->objects;
    CF_EACH (span, &objects->spans)
        goc_untyped_shape(&census->shapes, span->reciprocal != 0 ? span->object_size : 0);
    struct goc_tally *by_owner = CF_NEW(&marks->arena, struct goc_tally, marks->first_shared + marks->sharers.len);
    struct goc_tally *by_shape = CF_NEW(&marks->arena, struct goc_tally, census->shapes.all.len + 1);
    if (by_owner == NULL || by_shape == NULL || census->shapes.out_of_memory)
        return CF_NO_MEMORY;
    CF_EACH (span, &objects->spans)
        count_span(census, span, marks->owner_of, by_owner, by_shape);
    count_pieces(typer, marks->owner_of, by_shape);
    CF_TRY(list_types(census, by_shape, &marks->arena));
    CF_TRY(list_roots(census, marks, by_owner));
    /* An allocation under way may be reachable before it is counted. */
    census->garbage.objects = objects->allocated_objects - CF_MIN(census->live.objects, objects->allocated_objects);
    census->garbage.bytes = objects->allocated_bytes - CF_MIN(census->live.bytes, objects->allocated_bytes);
    return CF_OK;
}

static enum cf_status walk(struct goc_target *target, struct goc_census *census, struct goc_typer *typer,
                           struct marking *marking)
{
    CF_TRY(goc_typer_init(typer, &census->shapes, &census->objects, &target->progress));
    census->claims = typer->claims;
    CF_TRY(goc_find_holders(typer, &census->holders));
    census->incomplete = census->objects.incomplete || census->holders.incomplete;
    CF_TRY(goc_marks_init(&marking->marks, &census->objects, (uint32_t)census->holders.all.len));
    CF_TRY(mark_and_type(marking, typer));
    goc_type_the_rest(typer, marking->marks.owner_of);
    guess_root_types(census, typer);
    return count(census, &marking->marks, typer);
}

static enum cf_status take_census(struct goc_target *target, struct goc_census *census)
{
    census->shapes.rt = target->rt;
    CF_TRY(goc_graph_open(target, target->rt->query->arena, &census->objects));
    struct goc_typer typer = { 0 };
    struct marking marking = { .holders = &census->holders };
    enum cf_status status = walk(target, census, &typer, &marking);
    cf_arena_fini(&typer.arena);
    cf_arena_fini(&marking.marks.arena);
    if (status != CF_OK)
        cf_damage_missing(target->rt->query->damage, "the heap cannot be walked: %s", cf_status_text(status));
    return status;
}

struct attempt {
    bool made;
    enum cf_status status;
    struct goc_census census;
};

struct goc_census *goc_census(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct attempt), NULL };
    struct attempt *attempt = target->rt != NULL ? goc_memo_get(target->rt->query, &memo, target->rt, NULL) : NULL;
    if (attempt != NULL && !attempt->made) {
        attempt->made = true;
        attempt->status = take_census(target, &attempt->census);
    }
    return attempt != NULL && attempt->status == CF_OK ? &attempt->census : NULL;
}
