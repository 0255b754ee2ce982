#include "analyzer/analysis/heap/graph.h"

enum cf_status goc_graph_open(struct goc_target *target, struct cf_arena *arena, struct goc_objects *out)
{
    struct goc_runtime *rt = target->rt;
    if (rt == NULL)
        return CF_NOT_FOUND;
    if (target->process->shrunk) {
        cf_damage_missing(rt->query->damage, "the heap was left out when this core was shrunk; use the whole core");
        return CF_NOT_DUMPED;
    }
    return goc_graph_index(rt, arena, out);
}

enum cf_status goc_graph_index(struct goc_runtime *rt, struct cf_arena *arena, struct goc_objects *out)
{
    enum cf_status status = goc_objects_index(rt, arena, out);
    if (status != CF_OK) {
        cf_damage_missing(rt->query->damage, "the heap's objects cannot be listed: %s", cf_status_text(status));
        return status;
    }
    CF_EACH (g, &goc_goroutines(rt)->gs) {
        struct goc_object object;
        if (goc_object_at(out, g->addr, &object))
            CF_TRY(goc_objects_hide(out, arena, object));
    }
    return CF_OK;
}
