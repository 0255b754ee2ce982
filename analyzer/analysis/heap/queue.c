#include "analyzer/analysis/heap/queue.h"

enum {
    SORT_THRESHOLD = 32 /* the ring is sorted by address once one in so many chunks is waiting */
};

enum cf_status goc_queue_init(struct goc_object_queue *queue, const struct goc_objects *objects, struct cf_arena *arena)
{
    size_t count = objects->chunks;
    *queue = (struct goc_object_queue){ objects, CF_NEW(arena, uint64_t, count + 1),
                                        CF_NEW(arena, struct goc_object, count + 1) };
    if (queue->waiting == NULL || queue->ring == NULL)
        return CF_NO_MEMORY;
    queue->current = &queue->waiting[count];
    return CF_OK;
}

static void put_in_order(struct goc_object_queue *queue)
{
    const struct goc_objects *objects = queue->objects;
    queue->head = queue->tail = 0;
    for (uint32_t index = 0; index < objects->spans.len; index++) {
        const struct goc_heap_span *span = &objects->spans.items[index];
        for (uint32_t slot = 0; span->bytes != NULL && slot < span->slots; slot += 64) {
            if (queue->waiting[span->first_chunk + slot / 64] != 0)
                queue->ring[queue->tail++] = (struct goc_object){ index, slot };
        }
    }
    queue->ordered = queue->tail;
}

bool goc_queue_advance(struct goc_object_queue *queue)
{
    const struct goc_objects *objects = queue->objects;
    size_t room = (size_t)objects->chunks + 1;
    size_t count = queue->tail - queue->head + (queue->tail < queue->head ? room : 0);
    if (count == 0)
        return false;
    if (queue->ordered == 0 && count > (objects->spans.len + room) / SORT_THRESHOLD)
        put_in_order(queue);
    queue->ordered -= queue->ordered > 0;
    queue->first = queue->ring[queue->head];
    queue->head = queue->head + 1 < room ? queue->head + 1 : 0;
    queue->current = &queue->waiting[goc_span_of(objects, queue->first)->first_chunk + queue->first.slot / 64];
    return true;
}
