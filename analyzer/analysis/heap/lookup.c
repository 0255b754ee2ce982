#include "analyzer/analysis/heap/lookup.h"

#include "analyzer/analysis/heap/spell.h"
#include "corefile/base/limits.h"

#include <stdio.h>

enum {
    MOST_CANDIDATES = 8
};

static const struct goc_tiny_piece *first_piece(const struct goc_census *census, uint32_t id)
{
    size_t low = 0;
    for (size_t high = census->piece_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (census->pieces[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < census->piece_count && census->pieces[low].id == id ? &census->pieces[low] : NULL;
}

static struct goc_heap_object whole_slot(const struct goc_census *census, struct goc_object slot)
{
    const struct goc_objects *objects = &census->objects;
    const struct goc_heap_span *span = goc_span_of(objects, slot);
    uint32_t id = span->first_id + slot.slot;
    struct goc_heap_object object = { slot, goc_object_addr(objects, slot), span->object_size };
    const struct goc_object_layout *layout = goc_layout_of_object(census, slot);
    if (!goc_is_live(census, id))
        object.liveness = goc_slot_is_allocated(span, slot.slot) ? GOC_GARBAGE : GOC_FREED;
    object.layout = layout != NULL && layout->role != GOC_UNTYPED ? layout : NULL;
    object.guessed = object.layout != NULL && goc_bit(census->guessed_ids, id);
    return object;
}

/* Gives the objects of a slot that have a type, which only in a block of the tiny allocator can be several. */
static size_t objects_in(const struct goc_census *census, struct goc_object slot, struct goc_heap_object *out)
{
    const struct goc_heap_object block = out[0] = whole_slot(census, slot);
    uint32_t id = goc_object_id(&census->objects, slot);
    const uint16_t *masks = census->tiny_bytes[slot.span];
    if (masks == NULL || block.layout == NULL || goc_id_get(census->tags, id) % 2 == 1)
        return 1;
    unsigned left = masks[slot.slot];
    size_t count = 1;
    const struct goc_tiny_piece *end = census->pieces + census->piece_count;
    for (const struct goc_tiny_piece *piece = first_piece(census, id);
         piece != NULL && piece < end && piece->id == id && count < GOC_TINY_SIZE; piece++) {
        out[count] = block;
        out[count].addr += piece->offset;
        out[count].size = piece->size;
        out[count++].layout = census->layouts.all.items[piece->layout - 1];
        out[0].size -= piece->size;
        left &= ~(((1U << piece->size) - 1) << piece->offset);
    }
    out[0].addr += left != 0 ? (unsigned)__builtin_ctz(left) : 0;
    return count;
}

bool goc_heap_object_at(const struct goc_census *census, cf_addr addr, struct goc_heap_object *out)
{
    struct goc_object slot;
    if (!goc_slot_at(&census->objects, addr, &slot))
        return false;
    struct goc_heap_object parts[GOC_TINY_SIZE];
    size_t count = objects_in(census, slot, parts);
    *out = parts[0];
    for (size_t i = 1; i < count; i++) {
        if (addr - parts[i].addr < parts[i].size)
            *out = parts[i];
    }
    return true;
}

/* Whether `name` is `full` with the start of some import paths, or all of a package, left out. */
static bool abbreviates(const char *name, const char *full)
{
    if (*name == '\0' || *full == '\0')
        return *name == *full;
    size_t word = strcspn(name, "*[](), ");
    size_t whole = strcspn(full, "*[](), ");
    if (word > whole || memcmp(name, full + whole - word, word) != 0 || name[word] != full[whole])
        return false;
    if (word < whole) {
        char before = full[whole - word - 1];
        if (word == 0 || (before != '/' && (before != '.' || memchr(name, '.', word) != NULL)))
            return false;
    }
    return name[word] == '\0' || abbreviates(name + word + 1, full + whole + 1);
}

static enum cf_status find_type(const struct goc_census *census, const char *name, struct cf_error *error,
                                const struct cf_interned **out)
{
    char list[sizeof error->text] = "";
    size_t count = 0;
    CF_EACH (row, &census->types) {
        if (strcmp(row->name, name) == 0) {
            *out = row->key;
            return CF_OK;
        }
        if (!abbreviates(name, row->name))
            continue;
        *out = row->key;
        if (count++ < MOST_CANDIDATES)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", count > 1 ? ", " : "", row->name);
    }
    if (count > 1)
        return cf_fail(error, CF_USAGE, "%s is ambiguous; name one of these %zu in full: %s", name, count, list);
    return count == 1 ? CF_OK : CF_NOT_FOUND;
}

enum cf_status goc_heap_type_named(const struct goc_census *census, const char *name, struct cf_error *error,
                                   const struct cf_interned **out)
{
    char plain[CF_MAX_TYPE_NAME];
    snprintf(plain, sizeof plain, "%s", name);
    goc_unescape_name(plain);
    enum cf_status status = plain[0] == '*' ? find_type(census, plain + 1, error, out) : CF_NOT_FOUND;
    if (status == CF_NOT_FOUND)
        status = find_type(census, plain, error, out);
    if (status != CF_NOT_FOUND)
        return status;
    return cf_fail(error, status, "no live object has the type %s; gocore heap --all lists the types", name);
}

static enum cf_status visit_block(const struct goc_census *census, struct goc_object slot,
                                  const struct cf_interned *type, goc_object_visitor *visit, void *context)
{
    struct goc_heap_object parts[GOC_TINY_SIZE];
    size_t count = objects_in(census, slot, parts);
    for (size_t i = 0; i < count; i++) {
        if ((count == 1 ? goc_layout_of_object(census, slot) : parts[i].layout)->name == type)
            CF_TRY(visit(context, &parts[i]));
    }
    return CF_OK;
}

enum cf_status goc_each_live_object(struct goc_query *query, const struct goc_census *census,
                                    const struct cf_interned *type, goc_object_visitor *visit, void *context)
{
    uint32_t other = 0; /* the latest tag of another type; the next objects mostly have it too */
    for (uint32_t index = 0; index < census->objects.spans.len; index++) {
        const struct goc_heap_span *span = &census->objects.spans.items[index];
        bool tiny = census->tiny_bytes[index] != NULL;
        for (uint32_t slot = 0; slot < span->slots; slot++) {
            uint32_t tag = goc_id_get(census->tags, span->first_id + slot);
            if (tag == 0 || (tag == other && !tiny) || !goc_is_live(census, span->first_id + slot))
                continue;
            if (tiny || goc_layout_of_tag(&census->layouts, tag)->name == type)
                CF_TRY(visit_block(census, (struct goc_object){ index, slot }, type, visit, context));
            else
                other = tag;
        }
        CF_TRY(goc_spend(query, span->slots));
    }
    return CF_OK;
}

static enum cf_status visit_pointers(const struct goc_objects *objects, struct goc_object object,
                                     struct goc_range wanted, goc_pointer_visitor *visit, void *context)
{
    uint32_t word = 0;
    do {
        struct goc_pointer_run run = goc_pointer_run(objects, object, word);
        for (; run.pointers != 0; run.pointers &= run.pointers - 1) {
            unsigned index = (unsigned)__builtin_ctzll(run.pointers);
            cf_addr value = goc_heap_word(objects, run.bytes, index);
            if (goc_range_has(wanted, value))
                CF_TRY(visit(context, object, (uint64_t)(word + index) * objects->word_size, value));
        }
        word = run.next;
    } while (word != 0);
    return CF_OK;
}

enum cf_status goc_each_pointer_into(struct goc_query *query, const struct goc_census *census, struct goc_range wanted,
                                     goc_pointer_visitor *visit, void *context)
{
    const struct goc_objects *objects = &census->objects;
    for (uint32_t index = 0; index < objects->spans.len; index++) {
        const struct goc_heap_span *span = &objects->spans.items[index];
        for (uint32_t i = 0; span->bytes != NULL && i < span->slots; i++) {
            if (goc_is_live(census, span->first_id + i))
                CF_TRY(visit_pointers(objects, (struct goc_object){ index, i }, wanted, visit, context));
        }
        CF_TRY(goc_spend(query, span->slots));
    }
    return CF_OK;
}

struct referrer_search {
    const struct goc_census *census;
    struct cf_arena *arena;
    struct goc_range wanted;
    size_t most;
    struct goc_referrers *out;
};

static enum cf_status add_referrer(struct referrer_search *s, struct goc_referrer referrer,
                                   const struct goc_root_ref *ref)
{
    if (s->out->all.len >= s->most) {
        s->out->omitted++;
        return CF_OK;
    }
    struct cf_text text = cf_text_begin(s->arena);
    if (ref != NULL) {
        cf_text_printf(&text, "%s", referrer.root->name);
        goc_spell_ref(&s->census->root_set, ref, &text);
    } else {
        const struct goc_object_layout *layout = goc_layout_of_object(s->census, referrer.object.slot);
        cf_text_printf(&text, "%s", layout->name->bytes);
        goc_spell_step(layout, referrer.at - referrer.object.addr, &text);
    }
    referrer.name = cf_text_finish(&text);
    return referrer.name != NULL ? CF_PUSH(s->arena, &s->out->all, referrer) : CF_NO_MEMORY;
}

static enum cf_status add_object_referrer(void *context, struct goc_object object, uint64_t offset, cf_addr value)
{
    struct referrer_search *s = context;
    struct goc_heap_object holder = whole_slot(s->census, object);
    return add_referrer(s, (struct goc_referrer){ holder.addr + offset, value, NULL, holder }, NULL);
}

enum cf_status goc_find_referrers(struct goc_query *query, const struct goc_census *census, cf_addr addr, size_t most,
                                  struct goc_referrers *out)
{
    const struct goc_objects *objects = &census->objects;
    struct goc_object slot;
    *out = (struct goc_referrers){ 0 };
    struct referrer_search s = { census, query->arena, { addr, addr + 1 }, most, out };
    if (goc_slot_at(objects, addr, &slot)) {
        const struct goc_heap_span *span = goc_span_of(objects, slot);
        s.wanted.start = span->start + slot.slot * span->object_size;
        s.wanted.end = s.wanted.start + span->object_size;
    }
    CF_EACH (ref, &census->root_set.refs) {
        cf_addr value = goc_object_addr(objects, ref->object) + ref->inner;
        if (goc_range_has(s.wanted, value))
            CF_TRY(
                add_referrer(&s, (struct goc_referrer){ ref->at, value, &census->root_set.all.items[ref->root] }, ref));
    }
    return goc_each_pointer_into(query, census, s.wanted, add_object_referrer, &s);
}
