#include "analyzer/analysis/heap/marks.h"

enum cf_status goc_marks_init(struct goc_marks *marks, const struct goc_objects *objects, struct goc_id_entry *entries)
{
    *marks = (struct goc_marks){ .objects = objects };
    CF_TRY(goc_id_table_init(&marks->owners, &marks->arena, objects->id_count, &entries->group, sizeof *entries));
    return goc_queue_init(&marks->queue, objects, &marks->arena);
}

uint32_t goc_shared_owner(struct goc_marks *marks, uint32_t first, uint32_t second)
{
    uint64_t pair = (uint64_t)CF_MIN(first, second) << 32 | CF_MAX(first, second);
    const uint32_t *known = cf_map_get(&marks->sharers_index, pair);
    if (known != NULL)
        return *known;
    uint32_t owner = marks->first_shared + (uint32_t)marks->sharers.len;
    known = cf_arena_copy(&marks->arena, &owner, sizeof owner);
    marks->out_of_memory |= known == NULL || CF_PUSH(&marks->arena, &marks->sharers, pair) != CF_OK ||
                            cf_map_put(&marks->arena, &marks->sharers_index, pair, known) != CF_OK;
    return owner;
}

void goc_mark_from_root(struct goc_marks *marks, struct goc_object object, uint32_t ref, uint32_t owner)
{
    uint32_t id = goc_object_id(marks->objects, object);
    uint32_t known = goc_id_get(&marks->owners, id);
    if (known == 0) {
        goc_id_set(&marks->owners, id, owner);
        goc_set_link(&marks->links, id, (struct goc_back_link){ .from = ref, .by_root = true });
    } else {
        goc_join(&marks->links, id);
    }
    if ((known == 0 || goc_mark_again(marks, id, known, owner)) && goc_span_of(marks->objects, object)->bytes != NULL)
        goc_queue_add(&marks->queue, object);
}
