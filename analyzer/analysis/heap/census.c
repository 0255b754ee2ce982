#include "analyzer/analysis/heap/census.h"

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

/* Adjacent objects mostly have the same owner and tag, so they are counted in runs. */
static void count_span(struct goc_census *census, const struct goc_heap_span *span, const uint32_t *owner_of,
                       struct goc_tally *by_owner, struct goc_type_row *by_layout)
{
    const uint32_t *owners = owner_of + span->first_id;
    uint32_t *tags = census->tags + span->first_id;
    for (uint32_t slot = 0, end; slot < span->slots; slot = end) {
        bool proven = goc_bit(census->proven, span->first_id + slot);
        for (end = slot + 1; end < span->slots && owners[end] == owners[slot] && tags[end] == tags[slot] &&
                             goc_bit(census->proven, span->first_id + end) == proven;)
            end++;
        if (owners[slot] == 0)
            continue;
        if (tags[slot] != 0 && !proven)
            goc_tally_add(&by_layout[tags[slot] / 2].guessed, end - slot, (end - slot) * span->object_size);
        if (tags[slot] == 0) {
            uint32_t untyped = goc_untyped_layout(&census->layouts, span->reciprocal != 0 ? span->object_size : 0)->id;
            for (uint32_t i = slot; i < end; i++)
                tags[i] = untyped * 2;
        }
        goc_tally_add(&by_owner[owners[slot]], end - slot, (end - slot) * span->object_size);
        goc_tally_add(&by_layout[tags[slot] / 2].tally, end - slot, (end - slot) * span->object_size);
    }
}

static void count_pieces(const struct goc_census *census, const struct goc_typer *typer, struct goc_type_row *by_layout)
{
    CF_EACH (piece, &typer->pieces) {
        uint32_t tag = typer->tags[piece->id];
        /* A block with a whole tag is one object, and the pieces were its fields. */
        if (!goc_is_live(census, piece->id) || tag % 2 == 1)
            continue;
        by_layout[tag / 2].tally.bytes -= piece->size;
        goc_tally_add(&by_layout[piece->layout].tally, 1, piece->size);
        if (goc_bit(census->proven, piece->id))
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

static enum cf_status count(struct goc_census *census, struct goc_marks *marks, const struct goc_typer *typer)
{
    const struct goc_objects *objects = &census->objects;
    CF_EACH (span, &objects->spans)
        goc_untyped_layout(&census->layouts, span->reciprocal != 0 ? span->object_size : 0);
    struct goc_tally *by_owner = CF_NEW(&marks->arena, struct goc_tally, marks->first_shared + marks->sharers.len);
    struct goc_type_row *by_layout = CF_NEW(&marks->arena, struct goc_type_row, census->layouts.all.len + 1);
    if (by_owner == NULL || by_layout == NULL || census->layouts.out_of_memory)
        return CF_NO_MEMORY;
    CF_EACH (span, &objects->spans) {
        count_span(census, span, marks->owner_of, by_owner, by_layout);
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

/* Whatever gets a type after this is a guess. */
static enum cf_status note_proven(struct goc_census *census)
{
    uint32_t count = census->objects.id_count;
    census->proven = CF_NEW(census->layouts.arena, uint64_t, count / 64 + 1);
    if (census->proven == NULL)
        return CF_NO_MEMORY;
    for (uint32_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
        for (uint32_t i = CF_MIN(count - first, 64); i-- > 0;)
            bits = bits * 2 + (census->tags[first + i] != 0);
        census->proven[first / 64] = bits;
    }
    return CF_OK;
}

static int by_block(const void *left, const void *right)
{
    const struct goc_tiny_piece *a = left;
    const struct goc_tiny_piece *b = right;
    return a->id != b->id ? CF_ORDER(a->id, b->id) : CF_ORDER(a->offset, b->offset);
}

static enum cf_status keep_details(struct goc_census *census, struct goc_typer *typer, const uint32_t *owner_of)
{
    CF_SORT(&typer->pieces, by_block);
    census->pieces = typer->pieces.items;
    census->piece_count = typer->pieces.len;
    census->tiny_bytes = typer->tiny_bytes;
    CF_EACH (object, &census->root_set.finalizable) {
        if (owner_of[goc_object_id(&census->objects, *object)] == census->root_set.finalizers + 1)
            CF_TRY(CF_PUSH(census->layouts.arena, &census->kept_by_finalizers, *object));
    }
    return CF_OK;
}

static enum cf_status walk(struct goc_target *target, struct goc_census *census, struct goc_typer *typer,
                           struct goc_marks *marks)
{
    CF_TRY(goc_typer_init(typer, &census->layouts, &census->objects, &target->progress));
    census->tags = typer->tags;
    CF_TRY(goc_find_roots(typer, &census->root_set));
    census->incomplete = census->objects.incomplete || census->root_set.incomplete;
    CF_TRY(goc_marks_init(marks, &census->objects, (uint32_t)census->root_set.all.len));
    census->links = marks->links =
        cf_arena_table(census->layouts.arena, census->objects.id_count, sizeof *marks->links);
    if (census->links == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_mark_and_type(marks, &census->root_set, typer));
    CF_TRY(goc_type_by_headers(typer, marks->owner_of));
    CF_TRY(goc_infer_maps(census, typer));
    CF_TRY(note_proven(census));
    CF_TRY(goc_guess_types(typer, marks->owner_of));
    guess_root_types(census, typer);
    CF_TRY(goc_infer_types(census, typer));
    CF_TRY(count(census, marks, typer));
    CF_TRY(keep_details(census, typer, marks->owner_of));
    return goc_query_status(target->query);
}

static enum cf_status build(struct goc_target *target, struct cf_arena *arena, struct goc_census *census)
{
    CF_TRY(goc_graph_open(target, arena, &census->objects));
    census->layouts = (struct goc_object_layouts){ .rt = target->rt, .arena = arena };
    struct goc_typer typer = { 0 };
    struct goc_marks marks = { 0 };
    enum cf_status status = walk(target, census, &typer, &marks);
    census->layouts.arena = NULL;
    cf_arena_fini(&typer.arena);
    cf_arena_fini(&marks.arena);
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
