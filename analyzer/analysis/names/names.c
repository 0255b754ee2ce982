#include "analyzer/analysis/names/names.h"

#include "analyzer/analysis/names/name_path.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/snapshot/authorship.h"
#include "analyzer/values/variables/arguments.h"
#include "corefile/base/limits.h"

enum {
    MAX_DEPTH = 8,         /* pointers in one name */
    MAX_CALLS = 24,        /* of one goroutine */
    STEPS_PER_ELEMENT = 8, /* so that one large table leaves steps for the rest */
    MAX_LOCAL_STEPS = 8000,
};

struct search {
    struct goc_runtime *rt;
    CF_VEC(struct goc_name_query *) sorted; /* by address */
    size_t unnamed;
    size_t steps;
    size_t most_elements;
    CF_VEC(const struct goc_name_path *) queue;
    size_t visited;
    struct cf_map seen;
    struct cf_arena arena;
};

static int compare_queries(const void *a, const void *b)
{
    return CF_ORDER((*(struct goc_name_query *const *)a)->addr, (*(struct goc_name_query *const *)b)->addr);
}

/* Names the values that lie in [start, start + size), which is `offset` bytes into `path`, or the channel `start`. */
static void name_queries_in(struct search *s, const struct goc_name_path *path, uint64_t offset, cf_addr start,
                            uint64_t size)
{
    size_t low = 0;
    for (size_t high = s->sorted.len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (s->sorted.items[middle]->addr < start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < s->sorted.len && s->sorted.items[low]->addr - start < CF_MAX(size, 1); low++) {
        struct goc_name_query *query = s->sorted.items[low];
        if (query->name != NULL || (query->type_name == NULL) != (size == 0))
            continue;
        query->name = goc_spell_path(s->rt, path, offset + query->addr - start, query->type_name);
        s->unnamed -= query->name != NULL;
    }
}

static bool is_worth_searching(const struct goc_type *type)
{
    return type != NULL && type->size != 0 && type->kind >= GOC_KIND_ARRAY && type->kind != GOC_KIND_FUNC &&
           type->kind != GOC_KIND_STRING && type->kind != GOC_KIND_UNSAFE_POINTER &&
           !goc_is_in_package(type->name, "runtime") && !cf_has_prefix(type->name, "internal/") &&
           !cf_has_prefix(type->name, "reflect.");
}

static enum cf_status enqueue(struct search *s, struct goc_name_path path)
{
    int depth = 0;
    for (const struct goc_name_path *up = path.parent; up != NULL; up = up->parent)
        depth++;
    if (depth > MAX_DEPTH || path.count == 0 || !is_worth_searching(path.value.type))
        return CF_OK;
    if (path.value.bytes == NULL) {
        uint64_t key = cf_hash_mix(cf_hash_mix(0, path.value.addr), (uintptr_t)path.value.type);
        if (path.value.addr == 0 || cf_map_get(&s->seen, key) != NULL)
            return CF_OK;
        CF_TRY(cf_map_put(&s->arena, &s->seen, key, s));
    }
    const struct goc_name_path *copy = cf_arena_copy(&s->arena, &path, sizeof path);
    if (copy == NULL)
        return CF_NO_MEMORY;
    if (path.value.bytes == NULL)
        name_queries_in(s, copy, 0, path.value.addr, path.count * path.value.type->size);
    return CF_PUSH(&s->arena, &s->queue, copy);
}

static bool take_step(struct search *s)
{
    if (s->steps == 0 || s->unnamed == 0)
        return false;
    s->steps--;
    return true;
}

struct map_visit {
    struct search *search;
    struct goc_name_path entry;
    size_t count;
};

static enum cf_status visit_entry(void *context, cf_addr key, cf_addr elem)
{
    struct map_visit *visit = context;
    if (++visit->count > visit->search->most_elements || !take_step(visit->search))
        return CF_LIMIT;
    visit->entry.key.addr = key;
    visit->entry.value.addr = elem;
    return enqueue(visit->search, visit->entry);
}

static enum cf_status visit_map(struct search *s, struct goc_name_path next, const struct goc_type *type, cf_addr map)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    if (!is_worth_searching(parts->elem) || parts->key == NULL)
        return CF_OK;
    next.link = GOC_PATH_MAP;
    next.key = goc_value_at(s->rt, parts->key, 0);
    next.value = goc_value_at(s->rt, parts->elem, 0);
    struct map_visit visit = { s, next };
    enum cf_status status = goc_map_walk(s->rt, type, map, &(struct goc_map_visitor){ NULL, visit_entry, &visit });
    return status == CF_NO_MEMORY ? status : CF_OK;
}

static enum cf_status visit_word(struct search *s, const struct goc_name_path *path, uint64_t offset,
                                 struct goc_value value)
{
    struct goc_name_path next = { path, GOC_PATH_POINTER, offset, .count = 1 };
    struct goc_elements elements;
    uint64_t word;
    if (goc_read_word(value, 0, &word) != CF_OK || word == 0 || !take_step(s))
        return CF_OK;
    switch (value.type->kind) {
    case GOC_KIND_CHAN:
        name_queries_in(s, path, offset, word, 0);
        return CF_OK;
    case GOC_KIND_MAP:
        name_queries_in(s, path, offset, word, 0);
        return visit_map(s, next, value.type, word);
    case GOC_KIND_SLICE:
        if (goc_read_elements(value, &elements) != CF_OK)
            return CF_OK;
        return enqueue(s, (struct goc_name_path){ path, GOC_PATH_SLICE, offset, elements.first, elements.count });
    case GOC_KIND_INTERFACE:
        next.link = GOC_PATH_INTERFACE;
        next.value = goc_dynamic_value(value);
        return next.value.status == CF_OK ? enqueue(s, next) : CF_OK;
    default: /* a pointer, or an atomic.Pointer */
        next.value = goc_deref(value);
        return enqueue(s, next);
    }
}

static enum cf_status visit_values(struct search *s, const struct goc_name_path *path, uint64_t offset,
                                   const struct goc_type *type, uint64_t count, int depth)
{
    if (!is_worth_searching(type) || depth > MAX_DEPTH)
        return CF_OK;
    for (uint64_t i = 0; i < count && i < s->most_elements && s->unnamed > 0; i++, offset += type->size) {
        if (i > 0 && !take_step(s))
            break;
        if (type->kind == GOC_KIND_ARRAY) {
            CF_TRY(visit_values(s, path, offset, goc_type_parts(type)->elem, goc_type_parts(type)->length, depth + 1));
        } else if (type->kind == GOC_KIND_STRUCT && !cf_has_prefix(type->name, "sync/atomic.Pointer[")) {
            const struct goc_type_parts *parts = goc_type_parts(type);
            for (size_t f = 0; f < parts->field_count; f++)
                CF_TRY(visit_values(s, path, offset + parts->fields[f].offset, parts->fields[f].type, 1, depth + 1));
        } else {
            CF_TRY(visit_word(s, path, offset, goc_value_part(path->value, type, offset)));
        }
    }
    return CF_OK;
}

/* Breadth first, from the roots that are queued. */
static enum cf_status run(struct search *s, size_t steps)
{
    s->steps = steps;
    s->most_elements = steps / STEPS_PER_ELEMENT;
    while (s->visited < s->queue.len && take_step(s)) {
        const struct goc_name_path *path = s->queue.items[s->visited++];
        CF_TRY(visit_values(s, path, 0, path->value.type, path->count, 0));
    }
    s->visited = s->queue.len;
    return goc_spend(s->rt->query, steps - s->steps);
}

static enum cf_status add_root(struct search *s, struct goc_value value, struct goc_name root)
{
    return enqueue(s, (struct goc_name_path){ .value = value, .count = 1, .root = root });
}

static bool is_own(const struct goc_runtime *rt, const char *name)
{
    const char *module = rt->program->modules.items[0].binary->build.module;
    return cf_has_prefix(name, "main.") || (module != NULL && cf_has_prefix(name, module));
}

static bool is_outside_standard_library(const char *name)
{
    return !goc_is_standard_location(&(struct goc_location){ .symbol = name });
}

static enum cf_status search_globals(struct search *s, size_t steps)
{
    struct goc_types *types = s->rt->types;
    struct goc_global global;
    CF_EACH (query, &s->sorted)
        if ((*query)->type_name != NULL && goc_global_at(types, (*query)->addr, &global) == CF_OK)
            CF_TRY(add_root(s, goc_value_at(s->rt, global.type, global.addr), (struct goc_name){ global.name }));

    const struct goc_global *globals;
    size_t count;
    if (s->unnamed == 0 || goc_globals_of(types, is_outside_standard_library, &globals, &count) != CF_OK)
        return CF_OK;
    for (int pass = 0; pass < 2 && s->unnamed > 0; pass++) {
        for (size_t i = 0; i < count; i++) {
            const char *name = globals[i].name;
            if (pass == 0 ? is_own(s->rt, name) : is_outside_standard_library(name))
                CF_TRY(add_root(s, goc_value_at(s->rt, globals[i].type, globals[i].addr), (struct goc_name){ name }));
        }
        CF_TRY(run(s, steps));
    }
    return CF_OK;
}

/* Skips the frames of the runtime and of package sync, whose method receivers would name every lock "m". */
static enum cf_status add_variables(struct search *s, const struct goc_g *g, bool standard)
{
    struct goc_call_walk walk;
    goc_calls_begin(&walk, s->rt, g);
    while (s->unnamed > 0 && goc_calls_next(&walk) && walk.count < MAX_CALLS) {
        const struct goc_location *location = goc_walk_location(&walk);
        struct goc_locals locals = { 0 };
        if (goc_is_runtime_location(location) || goc_is_standard_location(location) != standard)
            continue;
        CF_TRY(goc_read_locals(&walk, &s->arena, &locals));
        CF_TRY(standard ? CF_OK : goc_recover_arguments(&walk, false, &s->arena, &locals));
        CF_EACH (local, &locals.all)
            if (local->available && !local->shadowed)
                CF_TRY(add_root(s, local->value,
                                (struct goc_name){ local->variable->name, .g = g, .function = location->function }));
    }
    return CF_OK;
}

static enum cf_status search_all(struct search *s, const struct goc_name_search *search)
{
    for (size_t i = 0; i < search->query_count; i++)
        CF_TRY(CF_PUSH(&s->arena, &s->sorted, &search->queries[i]));
    CF_SORT(&s->sorted, compare_queries);
    if (!goc_types_have_dwarf(s->rt->types)) {
        CF_EACH (object, &search->objects)
            CF_TRY(add_root(s, *object, (struct goc_name){ object->type->name }));
        return run(s, search->steps);
    }
    CF_TRY(search_globals(s, search->steps));
    s->seen = (struct cf_map){ 0 }; /* a search that ran out of steps has left some unvisited */
    /* The first of equally short names wins, and the program's own word for an object says more than fmt's. */
    for (int pass = 0; pass < (search->in_own_code ? 1 : 2); pass++)
        for (size_t i = 0; i < search->goroutine_count && s->unnamed > 0; i++)
            CF_TRY(add_variables(s, search->goroutines[i], pass == 1));
    return run(s, MAX_LOCAL_STEPS);
}

enum cf_status goc_name_addresses(struct goc_runtime *rt, const struct goc_name_search *search)
{
    if (search->query_count == 0 || (!goc_types_have_dwarf(rt->types) && search->objects.len == 0))
        return CF_OK;
    struct search s = { rt, .unnamed = search->query_count };
    enum cf_status status = search_all(&s, search);
    cf_arena_fini(&s.arena);
    return status;
}
