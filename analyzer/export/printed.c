#include "analyzer/export/printed.h"

#include "analyzer/runtime/access/value.h"

enum {
    MAX_FATAL_DEPTH = 100 /* frames above the function that ends the process */
};

bool goc_next_printed_frame(struct goc_printed_frames *frames)
{
    while (goc_unwind_next(&frames->walk))
        if (frames->walk.frame.site->func.module != NULL && frames->walk.frame.on_goroutine_stack == frames->own_stack)
            return true;
    return false;
}

/* The runtime starts at the caller of fatalpanic or fatalthrow. False if neither is on the stack. */
static bool skip_fatal_frames(struct goc_printed_frames *frames)
{
    struct goc_printed_frames rest = *frames;
    for (size_t i = 0; i < MAX_FATAL_DEPTH && goc_next_printed_frame(&rest); i++) {
        const char *name = rest.walk.frame.site->func.name;
        if (strcmp(name, "runtime.fatalpanic") == 0 || strcmp(name, "runtime.fatalthrow") == 0) {
            *frames = rest;
            return true;
        }
    }
    return false;
}

void goc_begin_printed_frames(struct goc_printed_frames *frames, struct goc_runtime *rt, const struct goc_g *g)
{
    frames->own_stack = true;
    goc_unwind_goroutine(&frames->walk, rt, g);
    if (g->m != NULL && g->m->dying != 0)
        skip_fatal_frames(frames);
}

bool goc_begin_runtime_frames(struct goc_printed_frames *frames, struct goc_target *target,
                              const struct cf_thread *thread)
{
    frames->own_stack = false;
    goc_unwind_thread(&frames->walk, target->rt, target->process, target->native, thread);
    return skip_fatal_frames(frames);
}

const struct goc_m *goc_dying_m(struct goc_runtime *rt, const struct goc_verdict *verdict)
{
    if (verdict->thread != NULL)
        return goc_m_of_thread(rt, verdict->thread);
    CF_EACH (m, &goc_goroutines(rt)->ms)
        if (m->dying != 0)
            return m;
    return NULL;
}

/* Few goroutines have one, and older releases none, so a failed read is no damage. */
uint64_t goc_bubble_of(struct goc_runtime *rt, const struct goc_g *g)
{
    uint64_t id;
    struct goc_value bubble = goc_deref(goc_field(goc_struct_at(rt, "runtime.g", g->addr), "bubble"));
    return goc_read_uint(goc_field(bubble, "id"), &id) == CF_OK ? id : 0;
}
