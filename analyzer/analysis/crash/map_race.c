#include "analyzer/analysis/crash/map_race.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/provenance.h"
#include "analyzer/analysis/names/names.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/access/cpu.h"

enum {
    TYPE_ARGUMENT,
    MAP_ARGUMENT,
    NAMING_STEPS = 20000
};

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

static cf_addr argument_of(const struct goc_unwinder *u, unsigned index)
{
    uint64_t value = 0;
    return goc_recover_argument(u, goc_argument_recipe(u->rt, index), false, &value) == CF_OK ? value : 0;
}

static void identify_map(struct goc_runtime *rt, const struct goc_g *g, struct access *access)
{
    struct goc_call_walk walk;
    goc_calls_begin(&walk, rt, g);
    if (!goc_calls_seek(&walk, goc_stack_of(rt, g), access->index))
        return;
    if (access->entry->iterator == NULL) {
        access->descriptor = argument_of(&walk.u, TYPE_ARGUMENT);
        access->map = argument_of(&walk.u, MAP_ARGUMENT);
        return;
    }
    struct goc_value iterator = goc_struct_at(rt, access->entry->iterator, argument_of(&walk.u, 0));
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

/* As the code that used it spells it. */
static const char *name_in_caller(struct goc_runtime *rt, const struct goc_call *caller, const struct access *access)
{
    struct goc_blocks blocks;
    if (caller == NULL || access->entry->iterator != NULL || !rt->release.register_arguments ||
        goc_read_blocks(rt, &caller->site->func, &blocks) != CF_OK)
        return NULL;
    int8_t reg = rt->cpu->argument_regs[MAP_ARGUMENT];
    struct goc_symbolic map = goc_symbolic_narrow(rt, goc_trace_register(rt, &blocks, caller->site, reg));
    return map.form == GOC_SYMBOLIC_CONTENTS && map.type->kind == GOC_KIND_MAP ? map.text : NULL;
}

static const char *name_from_globals(struct goc_runtime *rt, cf_addr map)
{
    struct goc_name_query query = { .addr = map };
    struct goc_name_search search = { &query, 1, NAMING_STEPS };
    return map != 0 && goc_name_addresses(rt, &search) == CF_OK && query.name != NULL ? query.name->plain : NULL;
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
        race.name = name_from_globals(rt, race.map);
        if (race.name == NULL)
            race.name = name_in_caller(rt, caller_of(stack, &access), &access);
    }
    CF_TRY(find_others(rt, verdict->goroutine->g, &race));
    *out = race;
    return CF_OK;
}
