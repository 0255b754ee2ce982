/* The pointers of one object, one by one, for the walks that are not worth unrolling. */
#pragma once

#include "analyzer/runtime/heap/objects.h"

struct goc_pointers {
    const struct goc_objects *objects;
    struct goc_object object;
    struct goc_pointer_run run;
    uint32_t first_word; /* of the run */

    /* The current one. */
    uint32_t word;
    const uint8_t *bytes; /* of that word */
    struct goc_object target;
    uint32_t target_id;
};

static inline struct goc_pointers goc_pointers_of(const struct goc_objects *objects, struct goc_object object)
{
    struct goc_pointers pointers = { objects, object };
    if (goc_span_of(objects, object)->bytes != NULL)
        pointers.run = goc_pointer_run(objects, object, 0);
    return pointers;
}

static inline bool goc_next_pointer(struct goc_pointers *p)
{
    unsigned index;
    while (!goc_run_next(p->objects, &p->run, &index, &p->target)) {
        if (p->run.next == 0)
            return false;
        p->first_word = p->run.next;
        p->run = goc_pointer_run(p->objects, p->object, p->first_word);
    }
    p->word = p->first_word + index;
    p->bytes = p->run.bytes + (size_t)index * p->objects->word_size;
    p->target_id = goc_object_id(p->objects, p->target);
    return true;
}
