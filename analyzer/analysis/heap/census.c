#include "analyzer/analysis/heap/census.h"

#include "analyzer/analysis/heap/graph.h"
#include "analyzer/analysis/heap/guess_types.h"
#include "analyzer/analysis/heap/infer_types.h"
#include "analyzer/analysis/heap/marking.h"

const char goc_shared_name[] = "(shared between roots)";

static void guess_root_types(const struct goc_census *census, struct goc_typer *typer)
{
    const struct cf_mem *mem = census->layouts.rt->mem;
    CF_EACH (ref, &census->root_set.refs) {
        cf_addr first_word;
        cf_addr value;
        if (ref->origin == NULL && cf_mem_word(mem, ref->at - mem->word_size, &first_word) == CF_OK &&
            cf_mem_word(mem, ref->at, &value) == CF_OK)
            goc_guess_interface(typer, first_word, value);
    }
}

static uint32_t untyped_tag(struct goc_census *census, const struct goc_heap_span *span)
{
    const struct goc_object_layout *layout =
        goc_untyped_layout(&census->layouts, span->reciprocal != 0 ? span->object_size : 0);
    return layout != NULL ? layout->id * 2 : 0;
}

/* Counts the live objects [id, last) of a span. Those without a type get the tag of their size. */
static void count_types(struct goc_census *census, struct goc_typer *typer, const struct goc_heap_span *span,
                        uint32_t id, uint32_t last, struct goc_type_row *by_layout)
{
    for (uint32_t end; id < last; id = end) {
        end = goc_id_run_end(&typer->tags, id, last);
        uint32_t tag = goc_id_get(&typer->tags, id);
        if (tag == 0) {
            tag = untyped_tag(census, span);
            for (uint32_t i = id; i < end; i++)
                goc_id_set(&typer->tags, i, tag);
        }
        goc_tally_add(&by_layout[tag / 2].tally, end - id, (end - id) * span->object_size);
        for (; (id = goc_next_bit(typer->guessed, id, end)) < end; id++)
            goc_tally_add(&by_layout[tag / 2].guessed, 1, span->object_size);
    }
}

static void count_span(struct goc_census *census, struct goc_typer *typer, const struct goc_heap_span *span,
                       struct goc_tally *by_owner, struct goc_type_row *by_layout)
{
    for (uint32_t id = span->first_id, last = id + span->slots, end; id < last; id = end) {
        end = goc_id_run_end(&typer->marks.owners, id, last);
        uint32_t owner = goc_id_get(&typer->marks.owners, id);
        if (owner == 0)
            continue;
        goc_tally_add(&by_owner[owner], end - id, (end - id) * span->object_size);
        count_types(census, typer, span, id, end, by_layout);
        for (; id < end; id++) /* the spanning tree takes over this field */
            typer->entries[id].group = 0;
    }
}

static void count_pieces(const struct goc_census *census, const struct goc_typer *typer, struct goc_type_row *by_layout)
{
    CF_EACH (piece, &typer->pieces) {
        uint32_t tag = goc_id_get(&typer->tags, piece->id);
        /* A block with a whole tag is one object, and the pieces were its fields. */
        if (!goc_is_live(census, piece->id) || tag % 2 == 1)
            continue;
        by_layout[tag / 2].tally.bytes -= piece->size;
        goc_tally_add(&by_layout[piece->layout].tally, 1, piece->size);
        if (!goc_bit(typer->guessed, piece->id))
            continue;
        by_layout[tag / 2].guessed.bytes -= piece->size;
        goc_tally_add(&by_layout[piece->layout].guessed, 1, piece->size);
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
    const struct goc_root *a = *(const struct goc_root *const *)left;
    const struct goc_root *b = *(const struct goc_root *const *)right;
    return most_first(a->retained, a->name, b->retained, b->name);
}

static int compare_sharers(const void *left, const void *right)
{
    const struct goc_shared_row *a = left;
    const struct goc_shared_row *b = right;
    int order = most_first(a->tally, a->roots[0]->name, b->tally, b->roots[0]->name);
    return order != 0 ? order : strcmp(a->roots[1]->name, b->roots[1]->name);
}

static enum cf_status list_types(struct goc_census *census, const struct goc_type_row *by_layout,
                                 struct cf_arena *scratch)
{
    const struct goc_object_layouts *layouts = &census->layouts;
    struct goc_type_row *by_name = CF_NEW(scratch, struct goc_type_row, layouts->names.by_hash.len);
    if (by_name == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < layouts->all.len; i++) {
        const struct goc_object_layout *layout = layouts->all.items[i];
        struct goc_type_row *row = &by_name[layout->name->index];
        row->name = layout->name->bytes;
        row->untyped = layout->role == GOC_UNTYPED;
        row->object_size = row->untyped && layout->size > 1 ? layout->size : 0;
        row->key = layout->name;
        const struct goc_type_row *part = &by_layout[layout->id];
        goc_tally_add(&row->tally, part->tally.objects, part->tally.bytes);
        goc_tally_add(&row->guessed, part->guessed.objects, part->guessed.bytes);
        goc_tally_add(&census->guessed, part->guessed.objects, part->guessed.bytes);
        if (row->untyped)
            goc_tally_add(&census->untyped, part->tally.objects, part->tally.bytes);
    }
    for (size_t i = 0; i < layouts->names.by_hash.len; i++) {
        if (by_name[i].tally.objects > 0)
            CF_TRY(CF_PUSH(layouts->arena, &census->types, by_name[i]));
    }
    CF_SORT(&census->types, compare_types);
    return CF_OK;
}

static enum cf_status list_roots(struct goc_census *census, const struct goc_marks *marks,
                                 const struct goc_tally *by_owner)
{
    struct cf_arena *arena = census->layouts.arena;
    struct goc_root *roots = census->root_set.all.items;
    for (size_t i = 0; i < census->root_set.all.len; i++) {
        roots[i].retained = by_owner[i + 1];
        goc_tally_add(&census->live, roots[i].retained.objects, roots[i].retained.bytes);
        if (roots[i].retained.objects > 0)
            CF_TRY(CF_PUSH(arena, &census->roots, &roots[i]));
    }
    for (size_t i = 0; i < marks->sharers.len; i++) {
        uint64_t pair = marks->sharers.items[i];
        struct goc_shared_row row = { { &roots[(pair >> 32) - 1], &roots[(uint32_t)pair - 1] },
                                      by_owner[marks->first_shared + i] };
        goc_tally_add(&census->shared, row.tally.objects, row.tally.bytes);
        CF_TRY(CF_PUSH(arena, &census->sharers, row));
    }
    goc_tally_add(&census->live, census->shared.objects, census->shared.bytes);
    CF_SORT(&census->roots, compare_roots);
    CF_SORT(&census->sharers, compare_sharers);
    return CF_OK;
}

static enum cf_status count(struct goc_census *census, struct goc_typer *typer)
{
    struct goc_marks *marks = &typer->marks;
    const struct goc_objects *objects = &census->objects;
    CF_EACH (span, &objects->spans)
        untyped_tag(census, span);
    struct goc_tally *by_owner = CF_NEW(&marks->arena, struct goc_tally, marks->first_shared + marks->sharers.len);
    struct goc_type_row *by_layout = CF_NEW(&marks->arena, struct goc_type_row, census->layouts.all.len + 1);
    if (by_owner == NULL || by_layout == NULL || census->layouts.out_of_memory || marks->out_of_memory)
        return CF_NO_MEMORY;
    CF_EACH (span, &objects->spans) {
        count_span(census, typer, span, by_owner, by_layout);
        CF_TRY(goc_spend(census->layouts.rt->query, 1));
    }
    count_pieces(census, typer, by_layout);
    CF_TRY(list_types(census, by_layout, &marks->arena));
    CF_TRY(list_roots(census, marks, by_owner));
    /* An allocation under way may be reachable before it is counted. */
    census->garbage.objects = objects->allocated_objects - CF_MIN(census->live.objects, objects->allocated_objects);
    census->garbage.bytes = objects->allocated_bytes - CF_MIN(census->live.bytes, objects->allocated_bytes);
    return CF_OK;
}

static int by_block(const void *left, const void *right)
{
    const struct goc_tiny_piece *a = left;
    const struct goc_tiny_piece *b = right;
    return a->id != b->id ? CF_ORDER(a->id, b->id) : CF_ORDER(a->offset, b->offset);
}

static enum cf_status keep_details(struct goc_census *census, struct goc_typer *typer)
{
    CF_SORT(&typer->pieces, by_block);
    census->pieces = typer->pieces.items;
    census->piece_count = typer->pieces.len;
    census->tiny_bytes = typer->tiny_bytes;
    census->guessed_ids = typer->guessed;
    census->tags = cf_arena_copy(census->layouts.arena, &typer->tags, sizeof typer->tags);
    census->links = cf_arena_copy(census->layouts.arena, &typer->marks.links, sizeof typer->marks.links);
    return census->tags != NULL && census->links != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status list_kept_by_finalizers(struct goc_census *census, const struct goc_typer *typer)
{
    CF_EACH (object, &census->root_set.finalizable) {
        if (goc_id_get(&typer->marks.owners, goc_object_id(&census->objects, *object)) ==
            census->root_set.finalizers + 1)
            CF_TRY(CF_PUSH(census->layouts.arena, &census->kept_by_finalizers, *object));
    }
    return CF_OK;
}

static enum cf_status guess(struct goc_census *census, struct goc_typer *typer)
{
    typer->guessed = goc_new_bits(census->layouts.arena, census->objects.id_count);
    CF_TRY(typer->guessed != NULL ? goc_guess_types(typer) : CF_NO_MEMORY);
    guess_root_types(census, typer);
    return goc_infer_types(census, typer);
}

static enum cf_status walk(struct goc_target *target, struct goc_census *census, struct goc_typer *typer)
{
    CF_TRY(goc_typer_init(typer, &census->layouts, &census->objects, &target->progress));
    census->tags = &typer->tags;
    census->links = &typer->marks.links;
    CF_TRY(goc_find_roots(typer, &census->root_set));
    census->incomplete = census->objects.incomplete || census->root_set.incomplete;
    CF_TRY(goc_mark_heap(census, typer));
    CF_TRY(goc_type_by_headers(typer));
    CF_TRY(goc_infer_maps(census, typer));
    CF_TRY(guess(census, typer));
    CF_TRY(list_kept_by_finalizers(census, typer));
    CF_TRY(count(census, typer));
    CF_TRY(keep_details(census, typer));
    return goc_query_status(target->query);
}

static enum cf_status build(struct goc_target *target, struct cf_arena *arena, struct goc_census *census)
{
    CF_TRY(goc_graph_open(target, arena, &census->objects));
    census->layouts = (struct goc_object_layouts){ .rt = target->rt, .arena = arena };
    struct goc_typer typer = { 0 };
    enum cf_status status = walk(target, census, &typer);
    census->layouts.arena = NULL;
    goc_typer_fini(&typer);
    if (status != CF_OK)
        cf_damage_missing(target->query->damage, "the heap cannot be walked: %s", cf_status_text(status));
    return status;
}

/* It is built in an arena of its own, so that an attempt which fails or is cancelled leaves no tables behind. */
static enum cf_status take_census(void *input, void *result)
{
    struct goc_target *target = input;
    struct cf_arena arena = { 0 };
    enum cf_status status = build(target, &arena, result);
    if (status == CF_OK)
        cf_arena_adopt(target->query->arena, &arena);
    cf_arena_fini(&arena);
    return status;
}

const struct goc_census *goc_census(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_census), take_census };
    return target->rt != NULL ? goc_memo_get(target->query, &memo, target, NULL) : NULL;
}
