#include "analyzer/analysis/crash/map_race.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/map_writers.h"
#include "analyzer/analysis/crash/operands.h"
#include "analyzer/analysis/crash/provenance.h"

/* What compiled code calls. All take the map's type and then the map, but for those that take only an iterator. */
static const struct entry_point {
    const char *prefix;
    const char *operation;
    const char *iterator;
} entry_points[] = {
    { "runtime.mapassign", "write" },
    { "runtime.mapdelete", "write" },
    { "runtime.mapclear", "write" },
    { "runtime.mapaccess", "read" },
    { "runtime.mapiterinit", "iterate" },
    { "runtime.mapIterStart", "iterate" },
    { "runtime.mapiternext", "iterate", "runtime.hiter" },
    { "runtime.mapIterNext", "iterate", "internal/runtime/maps.Iter" },
    { "internal/runtime/maps.(*Iter).Next", "iterate", "internal/runtime/maps.Iter" },
};

struct access {
    const struct entry_point *entry;
    size_t index; /* of its call in the stack */
    cf_addr map;
    cf_addr descriptor;
};

/* The outermost physical frame of the innermost run of map code. */
static bool find_access(const struct goc_stack *stack, struct access *out)
{
    *out = (struct access){ 0 };
    for (size_t i = 0; i < stack->len && (out->entry == NULL || stack->calls[i].system); i++) {
        const struct goc_location *location = stack->calls[i].location;
        for (size_t k = 0; k < CF_COUNT(entry_points) && location->symbol != NULL && !location->inlined; k++) {
            if (cf_has_prefix(location->symbol, entry_points[k].prefix))
                *out = (struct access){ &entry_points[k], i };
        }
    }
    return out->entry != NULL;
}

static void identify_map(struct goc_runtime *rt, const struct goc_g *g, struct access *access)
{
    struct goc_call_walk walk;
    goc_calls_begin(&walk, rt, g);
    if (!goc_calls_seek(&walk, goc_stack_of(rt, g), access->index))
        return;
    if (access->entry->iterator == NULL) {
        access->descriptor = goc_argument_or_zero(&walk.u, GOC_MAP_TYPE_ARGUMENT);
        access->map = goc_argument_or_zero(&walk.u, GOC_MAP_ARGUMENT);
        return;
    }
    struct goc_value iterator = goc_struct_at(rt, access->entry->iterator, goc_argument_or_zero(&walk.u, 0));
    /* The iterator's address is recovered from registers and may be wrong, so a failed read is no damage. */
    cf_addr descriptor;
    cf_addr map;
    if (goc_read_uint(goc_field(iterator, "typ|t"), &descriptor) == CF_OK &&
        goc_read_uint(goc_field(iterator, "m|h"), &map) == CF_OK) {
        access->descriptor = descriptor;
        access->map = map;
    }
}

static const struct goc_call *caller_of(const struct goc_stack *stack, const struct access *access)
{
    return access->index + 1 < stack->len ? &stack->calls[access->index + 1] : NULL;
}

static enum cf_status find_others(struct goc_runtime *rt, const struct goc_g *crashed, struct goc_map_race *race)
{
    CF_EACH (g, &goc_goroutines(rt)->gs) {
        CF_TRY(goc_spend(rt->query, 1));
        const struct goc_stack *stack = goc_stack_of(rt, g);
        struct access access;
        if (g == crashed || !find_access(stack, &access))
            continue;
        identify_map(rt, g, &access);
        if (access.map != 0 && race->map != 0 && access.map != race->map)
            continue;
        struct goc_map_user user = { g->id, caller_of(stack, &access), access.entry->operation,
                                     access.map != 0 && race->map != 0 };
        CF_TRY(CF_PUSH(rt->query->arena, &race->others, user));
    }
    return CF_OK;
}

enum cf_status goc_find_map_race(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_map_race *out)
{
    if (rt == NULL || verdict->kind != GOC_CRASH_FATAL || verdict->goroutine == NULL || verdict->message == NULL ||
        !cf_has_prefix(verdict->message, "concurrent map"))
        return CF_NOT_FOUND;
    const struct goc_stack *stack = goc_stack_of(rt, verdict->goroutine->g);
    struct goc_map_race race = { 0 };
    struct access access;
    if (find_access(stack, &access)) {
        identify_map(rt, verdict->goroutine->g, &access);
        const struct goc_type *type = goc_type_of_descriptor(rt->types, access.descriptor);
        race.map = access.map;
        race.type = type != NULL && type->kind == GOC_KIND_MAP ? type : NULL;
        race.name = goc_name_from_variables(rt, race.map, NULL);
        if (race.name == NULL && access.entry->iterator == NULL)
            race.name = goc_trace_argument(rt, caller_of(stack, &access), GOC_MAP_ARGUMENT, GOC_KIND_MAP).text;
    }
    CF_TRY(find_others(rt, verdict->goroutine->g, &race));
    bool has_party = false;
    CF_EACH (user, &race.others)
        has_party |= user->same_map && strcmp(user->operation, "write") == 0;
    if (!has_party)
        CF_TRY(goc_find_map_writers(rt, verdict->goroutine->g, access.descriptor, &race));
    *out = race;
    return CF_OK;
}
