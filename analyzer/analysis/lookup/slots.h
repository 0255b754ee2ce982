/* The words of a goroutine's frames, and how far each can be trusted. Goroutines with the same stack share them. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* From the best to the worst. */
enum goc_trust {
    GOC_SLOT_LIVE,    /* a pointer, by the stack map */
    GOC_SLOT_OBJECT,  /* a pointer in a variable whose address is taken, which may be out of scope */
    GOC_SLOT_SPILLED, /* an argument as it was passed; what it points to may have been freed */
    GOC_SLOT_STALE,   /* anything else, perhaps left by an earlier call */
};

/* Places are depths: bytes below the end of the stack, which stay the same when it is moved. */
struct goc_slot {
    uint32_t depth;
    uint32_t object_depth; /* of a GOC_SLOT_OBJECT: its variable */
    uint32_t object_size;
    enum goc_trust trust;
};

struct goc_slot_frame {
    const struct goc_site *site;
    uint32_t arguments_depth;
    bool interrupted;            /* no stack map holds, so a stale slot may be live */
    CF_VEC(struct goc_slot) all; /* by trust */
};

struct goc_slots {
    CF_VEC(struct goc_slot_frame) frames; /* innermost first */
    bool incomplete;
};

/* Never NULL. Of a very deep stack it has both ends. */
const struct goc_slots *goc_slots_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine);

/* 0 if it cannot be read. */
static inline uint64_t goc_slot_word(const struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                     uint64_t depth)
{
    uint64_t word;
    return cf_mem_word(rt->mem, goroutine->g->stack.end - depth, &word) == CF_OK ? word : 0;
}

/*
 * The word at `depth` of the group's members from `index` on, at most `room` of them; gives how many. It starts to
 * fetch those of as many more.
 */
size_t goc_slot_words(const struct goc_runtime *rt, const struct goc_stack_group *group, size_t index, uint64_t depth,
                      size_t room, cf_addr *out);

/* Whether `name` is one of "a|b". A pattern that ends in a dot stands for all that start with it. */
bool goc_function_matches(const char *name, const char *patterns);

/* Whether the function of the frame, or one that is inlined at its pc, matches. */
bool goc_site_matches(const struct goc_site *site, const char *patterns);
