#include "analyzer/analysis/heap/queue.h"

enum {
    SORT_THRESHOLD = 32, /* the ring is sorted by address once one in so many chunks is waiting */
    PREFETCHED_OBJECTS = 16,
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

/* Starts to load the first objects of a chunk, which goc_prefetch_around does not see coming. */
__attribute__((always_inline)) static inline void prefetch_chunk(const struct goc_object_queue *queue,
                                                                 struct goc_object first)
{
    const struct goc_heap_span *span = goc_span_of(queue->objects, first);
    uint64_t bits = queue->waiting[span->first_chunk + first.slot / 64];
    for (int i = 0; bits != 0 && i < PREFETCHED_OBJECTS; bits &= bits - 1, i++)
        goc_prefetch_object(span, first.slot + (uint32_t)__builtin_ctzll(bits));
}

/* So many entries must be in the ring. */
static struct goc_object later(const struct goc_object_queue *queue, size_t places)
{
    size_t index = queue->head + places;
    return queue->ring[index <= queue->objects->chunks ? index : index - queue->objects->chunks - 1];
}

static uint32_t chunk_of(const struct goc_objects *objects, struct goc_object object)
{
    return goc_span_of(objects, object)->first_chunk + object.slot / 64;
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
    queue->current = &queue->waiting[chunk_of(objects, queue->first)];
    if (count > 1)
        prefetch_chunk(queue, queue->ring[queue->head]);
    if (count > 2)
        __builtin_prefetch(&queue->waiting[chunk_of(objects, later(queue, 1))]);
    if (count > 4)
        __builtin_prefetch(goc_span_of(objects, later(queue, 3)));
    return true;
}
