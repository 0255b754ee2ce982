/* Gives objects their types, by following typed pointers. */
#pragma once

#include "analyzer/analysis/heap/layouts.h"
#include "analyzer/analysis/heap/marks.h"
#include "corefile/image/file.h"

/* Memory as a typed pointer or a slice sees it: `count` values of one layout. */
struct goc_view {
    cf_addr addr;
    struct goc_object_layout *layout;
    uint64_t count;
};

/* A further object in a block of the tiny allocator, beside the one in the block's tag. */
struct goc_tiny_piece {
    uint32_t id;
    uint32_t layout;
    uint16_t offset;
    uint16_t size;
};

enum {
    GOC_KNOWN_WORDS = 1024
};

/* What the first word of an interface stands for. */
struct goc_known_word {
    cf_addr word;
    struct goc_object_layout *layout;
    struct goc_object_layout *pointee; /* of the second word, if that is a plain pointer */
    bool direct;
};

/* A view that the scan of its object does not cover: a map's header, or a part of an object. */
struct goc_waiting_view {
    struct goc_view view;
    uint32_t span;
};

struct goc_typer {
    struct goc_object_layouts *layouts;
    const struct goc_objects *objects;
    const struct cf_progress *progress;
    struct cf_arena arena;
    struct goc_marks marks;

    /* These five are in the arena of `layouts`. */
    struct goc_id_entry *entries;
    struct goc_id_table tags; /* an object's layout's id times 2, plus 1 if that layout covers the whole object */
    uint64_t *guessed;        /* a bit per id; once it is there, each object that gets its first type is noted in it */
    CF_VEC(struct goc_tiny_piece) pieces;
    uint16_t **tiny_bytes; /* by span of tiny blocks, made on demand: a bit per byte that has a type */

    /* Pointers into this range, which is a stack or static data, are not followed but listed. */
    struct goc_range outside;
    CF_VEC(struct goc_view) outside_views;

    enum cf_status stopped; /* once the question is cancelled or its budget spent, nothing more is typed */
    bool guessing;          /* accept only a view that fits its object exactly */
    CF_VEC(struct goc_waiting_view) views;
    uint64_t **seen; /* by span, made on demand: a bit per word that such a view has followed */
    struct goc_known_word *dynamic_types;

    /* The walk's own. */
    uint64_t scanned;
    CF_VEC(struct goc_slot_table) slot_tables; /* by layout id */
};

/* Call goc_typer_fini on a zeroed one too. */
CF_MUST enum cf_status goc_typer_init(struct goc_typer *typer, struct goc_object_layouts *layouts,
                                      const struct goc_objects *objects, const struct cf_progress *progress);
void goc_typer_fini(struct goc_typer *typer);

/*
 * These type one object, and leave those that it leads to for goc_walk_heap. Failures are kept in
 * `layouts->out_of_memory`. `word` is the slot's own, with its neighbours around it; `layout` may be NULL.
 */
void goc_typer_follow(struct goc_typer *typer, struct goc_slot *slot, const uint8_t *word);
void goc_typer_visit(struct goc_typer *typer, struct goc_view view);
void goc_typer_assign(struct goc_typer *typer, struct goc_object object, struct goc_view view);
void goc_typer_walk_map(struct goc_typer *typer, struct goc_view map);

/* Has the pointers of a view followed, even if its object is never marked. The view must lie within the object. */
void goc_typer_add_view(struct goc_typer *typer, struct goc_object object, struct goc_view view);

/* Follows some pointers of the last of `views`. */
void goc_typer_scan_view(struct goc_typer *typer);

/*
 * Whether a read that typing depends on succeeded. Memory that the core has lost is noted as damage. Other failures
 * are not: a stale pointer or a wrong guess leads to them in an intact core too.
 */
bool goc_typer_could_read(struct goc_typer *typer, enum cf_status status, cf_addr addr);

/* Whether an allocation succeeded. */
static inline bool goc_typer_check(struct goc_typer *typer, enum cf_status status)
{
    typer->layouts->out_of_memory |= status != CF_OK;
    return status == CF_OK;
}

static inline bool goc_is_tiny(const struct goc_heap_span *span)
{
    return span->object_size == GOC_TINY_SIZE && !span->has_pointers;
}

static inline uint32_t goc_whole_tag(const struct goc_object_layout *layout)
{
    return layout->id * 2 + 1;
}

static inline struct goc_object_layout *goc_layout_of_tag(const struct goc_object_layouts *layouts, uint32_t tag)
{
    return tag == 0 ? NULL : layouts->all.items[tag / 2 - 1];
}

static inline void goc_set_tag(struct goc_typer *typer, uint32_t id, uint32_t tag)
{
    if (typer->guessed != NULL && goc_id_get(&typer->tags, id) == 0)
        goc_set_bit(typer->guessed, id);
    goc_id_set(&typer->tags, id, tag);
}

/* The entry that has the word, if any has. */
static inline struct goc_known_word *goc_known_word(const struct goc_typer *typer, cf_addr word)
{
    return &typer->dynamic_types[cf_hash_mix(0, word) % GOC_KNOWN_WORDS];
}

static inline const struct goc_object_layout *goc_known_pointee(const struct goc_typer *typer, cf_addr word)
{
    const struct goc_known_word *known = goc_known_word(typer, word);
    return known->word == word ? known->pointee : NULL;
}
