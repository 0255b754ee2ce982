#include "analyzer/analysis/heap/walk.h"

#include "analyzer/analysis/heap/fit.h"

enum {
    RUN_WORDS = 64,
    MOST_TABLED_WORDS = 1 << 12,
    BATCH_POINTERS = 128,
    FAR_AHEAD = 2048, /* bytes of a long object */
    PROGRESS_STEP = 1 << 18,
};

/* A layout's slots by word. They go on for one more run, so that a run can start at any word. */
struct goc_slot_table {
    struct goc_slot **slots; /* NULL for a layout that is too large */
    uint64_t words;          /* of one value; 0 until the table is made */
    bool repeats;
};

/* A pointer that has been found. Each step on its way is taken for many at once, so that their cache misses overlap. */
struct pointer {
    cf_addr addr;
    const uint8_t *bytes;
    struct goc_slot *slot; /* NULL if its type is unknown */
    uint32_t from;
    uint32_t word;
    uint32_t owner;
    const struct goc_heap_span *span; /* of its target */
    uint32_t target;                  /* the slot in there */
};

struct batch {
    struct pointer *end;
    struct pointer items[BATCH_POINTERS + RUN_WORDS];
};

struct walk {
    struct goc_typer *typer;
    struct batch near; /* those that stay in their span. They are followed soon, as the next links of a list are. */
    struct batch far;
};

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

static const struct goc_slot_table no_slots = { 0 };
static struct goc_slot *const untyped_run[RUN_WORDS];

static const struct goc_slot_table *make_table(struct goc_typer *typer, uint32_t tag)
{
    struct goc_object_layout *layout = goc_layout_of_tag(typer->layouts, tag);
    unsigned word_size = typer->objects->word_size;
    if (layout->slots.len == 0 || layout->size < word_size)
        return &no_slots;
    while (typer->slot_tables.len <= layout->id) {
        if (!goc_typer_check(typer, CF_PUSH(&typer->arena, &typer->slot_tables, no_slots)))
            return &no_slots;
    }
    struct goc_slot_table *table = &typer->slot_tables.items[layout->id];
    *table = (struct goc_slot_table){ NULL, layout->size / word_size, goc_role_repeats(layout->role) };
    if (table->words > MOST_TABLED_WORDS || layout->size % word_size != 0)
        return table;
    uint64_t count = table->words + (table->repeats ? RUN_WORDS : 0);
    table->slots = CF_NEW(&typer->arena, struct goc_slot *, table->words + RUN_WORDS);
    for (uint64_t word = 0; table->slots != NULL && word < count; word++)
        table->slots[word] = goc_slot_of(layout, word * word_size);
    return table;
}

ALWAYS_INLINE const struct goc_slot_table *table_of(struct goc_typer *typer, uint32_t tag)
{
    if (tag % 2 == 0)
        return &no_slots;
    bool made = tag / 2 < typer->slot_tables.len && typer->slot_tables.items[tag / 2].words != 0;
    return made ? &typer->slot_tables.items[tag / 2] : make_table(typer, tag);
}

/* The tag that goc_typer_follow would give to an untyped target, where that is plain to see; else 0. */
ALWAYS_INLINE uint32_t plain_tag(const struct goc_typer *typer, const struct pointer *pointer)
{
    const struct goc_objects *objects = typer->objects;
    const struct goc_heap_span *span = pointer->span;
    const struct goc_object_layout *layout = pointer->slot->target;
    enum goc_slot_kind kind = pointer->slot->kind;
    if (kind == GOC_SLOT_EFACE || kind == GOC_SLOT_IFACE)
        layout = goc_known_pointee(typer, goc_heap_word(objects, pointer->bytes - objects->word_size, 0));
    else if (kind > GOC_SLOT_SLICE)
        return 0;
    if (layout == NULL)
        return 0;
    uint64_t extent = layout->size;
    if (kind == GOC_SLOT_COUNTED || kind == GOC_SLOT_SLICE) {
        uint64_t count = goc_heap_word(objects, pointer->bytes, kind == GOC_SLOT_SLICE ? 2 : 1);
        if (count == 0 || __builtin_mul_overflow(count, extent, &extent) ||
            (span->has_pointers && span->object_size - extent >= layout->size))
            return 0;
    }
    bool fills = extent == span->object_size || (goc_nearly_fills(extent, span->object_size) && !goc_is_tiny(span));
    bool at_start = pointer->addr - span->start == pointer->target * span->object_size;
    return fills && at_start && span->bits_source != GOC_BITS_OF_TYPE ? goc_whole_tag(layout) : 0;
}

/* Gives whether the target has to be scanned. `tag` is from plain_tag. */
static bool follow_any(struct goc_typer *typer, const struct pointer *pointer, uint32_t id, uint32_t tag)
{
    struct goc_marks *marks = &typer->marks;
    uint32_t known = goc_id_get(&marks->owners, id);
    bool changed = true;
    if (known == 0) {
        goc_id_set(&marks->owners, id, pointer->owner);
        goc_set_link(&marks->links, id, (struct goc_back_link){ pointer->from, pointer->word });
    } else if (marks->complete) {
        changed = false;
    } else {
        goc_link_again(&marks->links, pointer->from, id);
        changed = goc_mark_again(marks, id, known, pointer->owner);
    }
    uint32_t old_tag = goc_id_get(&typer->tags, id);
    if (tag != 0 && old_tag == 0) {
        goc_set_tag(typer, id, tag);
        return changed || goc_layout_of_tag(typer->layouts, tag)->slots.len > 0;
    }
    if (pointer->slot != NULL && (tag == 0 || tag != old_tag))
        goc_typer_follow(typer, pointer->slot, pointer->bytes);
    return changed;
}

ALWAYS_INLINE void follow(struct goc_typer *typer, const struct pointer *pointer)
{
    const struct goc_heap_span *span = pointer->span;
    uint32_t id = span->first_id + pointer->target;
    uint32_t tag = pointer->slot != NULL ? plain_tag(typer, pointer) : 0;
    struct goc_id_entry *entry = &typer->entries[id];
    /* Most pointers are the first to their target. The high halves of its numbers are then 0, and can stay so. */
    if (entry->link == 0 && entry->tag == 0 && tag - 1 < UINT16_MAX && pointer->owner <= UINT16_MAX &&
        !typer->tags.wide && typer->guessed == NULL) {
        entry->tag = (uint16_t)tag;
        entry->group = (uint16_t)pointer->owner;
        goc_set_link(&typer->marks.links, id, (struct goc_back_link){ pointer->from, pointer->word });
    } else if (!follow_any(typer, pointer, id, tag)) {
        return;
    }
    if (span->bytes != NULL)
        goc_queue_add_slot(&typer->marks.queue, span, pointer->target);
}

/* Sets `target`; false unless the pointer leads to an object. */
ALWAYS_INLINE bool find_target(struct pointer *pointer, const struct goc_heap_span *span)
{
    pointer->span = span;
    pointer->target = goc_slot_in_span(span, pointer->addr);
    return pointer->target < span->slots && goc_slot_is_allocated(span, pointer->target);
}

static void pay(struct goc_typer *typer, uint64_t steps)
{
    const struct cf_progress *progress = typer->progress;
    uint64_t total = typer->objects->allocated_objects;
    typer->scanned += steps;
    if (typer->scanned % PROGRESS_STEP < steps && progress->report != NULL)
        progress->report(progress->context, "walking the heap", CF_MIN(typer->scanned, total), total);
    if (typer->stopped == CF_OK)
        typer->stopped = typer->marks.out_of_memory ? CF_NO_MEMORY : goc_spend(typer->layouts->rt->query, steps);
}

static void scan_views(struct goc_typer *typer)
{
    while (typer->views.len > 0 && typer->stopped == CF_OK) {
        goc_typer_scan_view(typer);
        pay(typer, 1);
    }
}

__attribute__((noinline)) static void follow_near(struct walk *walk, const struct goc_heap_span *span)
{
    for (struct pointer *pointer = walk->near.items; pointer < walk->near.end; pointer++) {
        if (find_target(pointer, span))
            follow(walk->typer, pointer);
    }
    walk->near.end = walk->near.items;
}

__attribute__((noinline)) static void follow_far(struct walk *walk)
{
    struct goc_typer *typer = walk->typer;
    const struct goc_objects objects = *typer->objects;
    struct pointer *end = walk->far.end;
    for (struct pointer *pointer = walk->far.items; pointer < end; pointer++) {
        uint32_t entry = goc_span_entry(&objects, pointer->addr);
        pointer->span = entry != 0 ? &objects.spans.items[entry - 1] : NULL;
        __builtin_prefetch(pointer->span);
    }
    for (struct pointer *pointer = walk->far.items; pointer < end; pointer++) {
        if (pointer->span != NULL && find_target(pointer, pointer->span))
            __builtin_prefetch(&typer->entries[pointer->span->first_id + pointer->target]);
        else
            pointer->span = NULL;
    }
    for (const struct pointer *pointer = walk->far.items; pointer < end; pointer++) {
        if (pointer->span != NULL)
            follow(typer, pointer);
    }
    walk->far.end = walk->far.items;
    /* A huge array must neither pile up views nor outlast the question. */
    pay(typer, 1);
    scan_views(typer);
}

/* What the objects of one tag in one span have in common. */
struct typing {
    uint32_t tag;
    struct goc_slot_table table;
    uint64_t typed_words;                /* the words of an object that its layout covers; UINT64_MAX for all */
    struct goc_slot *const *first_slots; /* of its first run */
};

static struct typing typing_of(struct goc_typer *typer, const struct goc_heap_span *span, uint32_t tag)
{
    struct typing typing = { tag, *table_of(typer, tag) };
    uint64_t room = span->object_size - span->header_size;
    typing.typed_words = typing.table.words;
    if (typing.table.repeats) {
        uint64_t size = goc_layout_of_tag(typer->layouts, tag)->size;
        typing.typed_words = room % size == 0 ? UINT64_MAX : typing.table.words * (room / size);
    }
    return typing;
}

/* `slots` has an entry for each word of the run. `holder` says whose run it is, and at which word it starts. */
ALWAYS_INLINE void add_run(struct walk *walk, const struct goc_heap_span *span, struct goc_pointer_run run,
                           struct goc_slot *const *slots, struct pointer holder, bool native)
{
    const struct goc_objects *objects = walk->typer->objects;
    for (uint64_t bits = run.pointers; bits != 0; bits &= bits - 1) {
        size_t index = (size_t)__builtin_ctzll(bits);
        const uint8_t *bytes = run.bytes + index * (native ? sizeof(uint64_t) : objects->word_size);
        cf_addr addr;
        if (native)
            memcpy(&addr, bytes, sizeof addr);
        else
            addr = goc_heap_word(objects, bytes, 0);
        if (addr == 0)
            continue;
        struct pointer *pointer =
            addr - span->start < span->slots * span->object_size ? walk->near.end++ : walk->far.end++;
        pointer->addr = addr;
        pointer->bytes = bytes;
        pointer->slot = slots[index];
        pointer->from = holder.from;
        pointer->word = holder.word + (uint32_t)index;
        pointer->owner = holder.owner;
    }
    if (walk->near.end >= walk->near.items + BATCH_POINTERS)
        follow_near(walk, span);
    if (walk->far.end >= walk->far.items + BATCH_POINTERS)
        follow_far(walk);
}

/* The slots of the run that starts at word `first`. */
static struct goc_slot *const *slots_from(const struct goc_typer *typer, const struct typing *typing, uint64_t first,
                                          struct goc_slot *room[RUN_WORDS])
{
    if (first >= typing->typed_words)
        return untyped_run;
    uint64_t within = first % typing->table.words;
    if (typing->table.slots != NULL && (!typing->table.repeats || first + RUN_WORDS <= typing->typed_words))
        return typing->table.slots + within;
    struct goc_object_layout *layout = goc_layout_of_tag(typer->layouts, typing->tag);
    for (uint64_t i = 0; i < RUN_WORDS; i++) {
        room[i] = first + i >= typing->typed_words ? NULL
                  : typing->table.slots != NULL    ? typing->table.slots[within + i]
                                                   : goc_slot_of(layout, (first + i) * typer->objects->word_size);
    }
    return room;
}

static void scan_any_object(struct walk *walk, struct goc_object object, const struct typing *typing,
                            struct pointer holder)
{
    const struct goc_objects *objects = walk->typer->objects;
    struct goc_slot *room[RUN_WORDS];
    do {
        struct goc_pointer_run run = goc_any_pointer_run(objects, object, holder.word);
        for (size_t line = 0; run.next != 0 && line < RUN_WORDS * sizeof(uint64_t); line += 64)
            __builtin_prefetch((const void *)((uintptr_t)run.bytes + FAR_AHEAD + line));
        if (run.pointers != 0)
            add_run(walk, goc_span_of(objects, object), run,
                    holder.word == 0 ? typing->first_slots : slots_from(walk->typer, typing, holder.word, room), holder,
                    false);
        holder.word = run.next;
    } while (holder.word != 0 && walk->typer->stopped == CF_OK);
}

/* Where the objects that are scanned next are. */
struct ahead {
    const uint8_t *bytes;
    uint64_t object_size;
};

/* Starts to load the entries of the next chunk, which are too few for the CPU to see them coming. */
ALWAYS_INLINE struct ahead look_ahead(const struct goc_typer *typer)
{
    struct goc_object next;
    if (!goc_queue_peek(&typer->marks.queue, &next))
        return (struct ahead){ (const uint8_t *)typer, 0 };
    const struct goc_heap_span *span = goc_span_of(typer->objects, next);
    uint64_t bits = typer->marks.queue.waiting[span->first_chunk + next.slot / 64];
    for (uint32_t slot = next.slot; bits != 0 && slot < span->slots; slot += 8, bits >>= 8)
        __builtin_prefetch(&typer->entries[span->first_id + slot]);
    return (struct ahead){ span->bytes + next.slot * span->object_size, span->object_size };
}

/* Scans until nothing waits in the queue's current chunk. Gives how many objects that were. */
__attribute__((noinline)) static uint64_t scan_chunk(struct walk *walk)
{
    struct goc_typer *typer = walk->typer;
    uint64_t *waiting = typer->marks.queue.current;
    const struct goc_object first = typer->marks.queue.first;
    const struct goc_heap_span *span = goc_span_of(typer->objects, first);
    const struct goc_heap_span own = *span;
    bool small = typer->objects->native && own.bits_source == GOC_BITS_IN_SPAN;
    struct goc_slot *room[RUN_WORDS];
    struct typing typing = { .first_slots = untyped_run };
    struct ahead ahead = look_ahead(typer);
    uint64_t count = 0;
    while (*waiting != 0) {
        uint64_t bits = *waiting;
        for (*waiting = 0; bits != 0; bits &= bits - 1, count++) {
            uint32_t slot = first.slot + (uint32_t)__builtin_ctzll(bits);
            uint32_t id = own.first_id + slot;
            uint32_t tag = goc_id_get(&typer->tags, id);
            if (tag != typing.tag) {
                typing = typing_of(typer, span, tag);
                typing.first_slots = slots_from(typer, &typing, 0, room);
            }
            struct pointer holder = { .from = id, .owner = goc_id_get(&typer->marks.owners, id) };
            goc_prefetch_around(&own, slot);
            __builtin_prefetch((const void *)((uintptr_t)ahead.bytes + count * ahead.object_size));
            if (small)
                add_run(walk, span, goc_small_pointer_run(&own, slot), typing.first_slots, holder, true);
            else
                scan_any_object(walk, (struct goc_object){ first.span, slot }, &typing, holder);
        }
        if (walk->near.end != walk->near.items)
            follow_near(walk, span);
    }
    return count;
}

void goc_walk_heap(struct goc_typer *typer)
{
    struct goc_object_queue *queue = &typer->marks.queue;
    struct walk walk;
    walk.typer = typer;
    walk.near.end = walk.near.items;
    walk.far.end = walk.far.items;
    typer->outside = (struct goc_range){ 0 };
    for (scan_views(typer); typer->stopped == CF_OK; scan_views(typer)) {
        if (*queue->current != 0 || goc_queue_advance(queue))
            pay(typer, scan_chunk(&walk));
        else if (walk.far.end != walk.far.items)
            follow_far(&walk);
        else
            return;
    }
}
