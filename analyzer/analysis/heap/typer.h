/* Gives objects their types, by following typed pointers. */
#pragma once

#include "analyzer/analysis/heap/layouts.h"
#include "analyzer/analysis/heap/queue.h"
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

struct goc_typer {
    struct goc_object_layouts *layouts;
    const struct goc_objects *objects;
    const struct cf_progress *progress;
    struct cf_arena arena;
    uint32_t *tags; /* by object id: its layout's id times 2, plus 1 if that layout covers the whole object */
    /* These two are in the arena of `layouts`, as is `tags`. */
    CF_VEC(struct goc_tiny_piece) pieces;
    uint8_t **tiny_bytes; /* by span of tiny blocks, made on demand: a bit per byte that has a type */

    /* Pointers into this range, which is a stack or static data, are not followed but listed. */
    struct goc_range outside;
    CF_VEC(struct goc_view) outside_views;

    enum cf_status stopped; /* once the question is cancelled or its budget spent, nothing more is typed */
    bool guessing;          /* accept only a view that fits its object exactly */
    uint64_t scanned;
    uint8_t **seen;                       /* by span, made on demand: a bit per word that a partial view has followed */
    struct goc_object_queue values;       /* objects that are one value of the layout in their tag */
    CF_VEC(struct goc_typing_work) stack; /* all other views */
    struct goc_known_word *dynamic_types;
};

/* `tags` is allocated in the arena of `layouts`. Release `arena` when done. */
CF_MUST enum cf_status goc_typer_init(struct goc_typer *typer, struct goc_object_layouts *layouts,
                                      const struct goc_objects *objects, const struct cf_progress *progress);

/*
 * These type one object, and leave those that it leads to for goc_typer_run. Failures are kept in
 * `layouts->out_of_memory`. `word` is the slot's own, with its neighbours around it; `layout` may be NULL.
 */
void goc_typer_follow(struct goc_typer *typer, struct goc_slot *slot, const uint8_t *word);
void goc_typer_visit(struct goc_typer *typer, struct goc_view view);
void goc_typer_assign(struct goc_typer *typer, struct goc_object object, struct goc_view view);
void goc_typer_walk_map(struct goc_typer *typer, struct goc_view map);

void goc_typer_run(struct goc_typer *typer);

/*
 * Whether a read that typing depends on succeeded. Memory that the core has lost is noted as damage. Other failures
 * are not: a stale pointer or a wrong guess leads to them in an intact core too.
 */
bool goc_typer_could_read(struct goc_typer *typer, enum cf_status status, cf_addr addr);

static inline struct goc_object_layout *goc_layout_of_tag(const struct goc_object_layouts *layouts, uint32_t tag)
{
    return tag == 0 ? NULL : layouts->all.items[tag / 2 - 1];
}
