/* The lists of values.h: variables, map entries, and the heap's types, objects and referrers. */
#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/heap/dominator_tree.h"
#include "analyzer/analysis/objects/selection.h"
#include "analyzer/analysis/print/print.h"
#include "analyzer/api/value_handle.h"
#include "analyzer/values/expr/bind.h"
#include "analyzer/values/format/map_entries.h"
#include "analyzer/values/variables/arguments.h"

#include <inttypes.h>

struct row {
    gocore_item item;
    struct goc_value value; /* its type is NULL if it has none */
};

/* One of `rows`, `entries` and `objects` is used. The last two can be millions, so they keep their compact form. */
struct gocore_list {
    gocore_target *target;
    struct goc_value_storage *storage;
    size_t count;
    gocore_item item;
    CF_VEC(struct row) rows;
    const struct goc_type *map_type;
    struct goc_map_entries entries;
    struct goc_instances instances;
    struct goc_object_selection objects;
};

/* The arguments of a question. Each kind of list uses a few. */
struct request {
    const gocore_value *map;
    uint64_t goroutine;
    size_t frame;
    const char *type;
    const char *where;
    bool garbage;
    cf_addr address;
    size_t most;
};

typedef enum cf_status list_filler(gocore_list *list, const struct request *request, struct cf_error *error);

static enum cf_status fill_list(gocore_list *list, list_filler *fill, const struct request *request,
                                struct cf_error *error)
{
    CF_TRY(goc_begin_value_question(list->target, error));
    CF_TRY(goc_end_reading(list->target->inner, fill(list, request, error), error));
    list->count = list->rows.len + list->entries.all.len + list->objects.objects.len;
    list->storage = goc_keep_question(list->target, request->map != NULL ? request->map->storage : NULL);
    return list->storage != NULL ? CF_OK : CF_NO_MEMORY;
}

static gocore_code ask(gocore_target *target, list_filler *fill, struct request request, gocore_error *error,
                       gocore_list **out)
{
    struct cf_error cause = { "" };
    gocore_list *list = malloc(sizeof *list);
    if (list == NULL)
        return goc_conclude_code(CF_NO_MEMORY, NULL, error);
    *list = (gocore_list){ target };
    enum cf_status status = fill_list(list, fill, &request, &cause);
    if (status == CF_OK)
        *out = list;
    else
        gocore_list_free(list);
    return goc_conclude_code(status, &cause, error);
}

static enum cf_status add_row(gocore_list *list, struct row row)
{
    return CF_PUSH(list->target->inner->query->arena, &list->rows, row);
}

static enum cf_status require_dwarf(const struct goc_runtime *rt, struct cf_error *error)
{
    return goc_types_have_dwarf(rt->types)
               ? CF_OK
               : cf_fail(error, CF_UNSUPPORTED, "the binary is stripped of DWARF, which holds the names of variables");
}

static enum cf_status list_variables(gocore_list *list, const struct request *request, struct cf_error *error)
{
    struct goc_runtime *rt = list->target->inner->rt;
    CF_TRY(require_dwarf(rt, error));
    uint64_t id = request->goroutine;
    size_t frame = request->frame;
    const struct goc_g *g = goc_g_by_id(rt, id);
    if (g == NULL || frame >= goc_stack_of(rt, g)->len)
        return cf_fail(error, CF_NOT_FOUND, "there is no frame %zu of goroutine %" PRIu64, frame, id);
    if (goc_stack_of(rt, g)->calls[frame].location->native)
        return cf_fail(error, CF_UNSUPPORTED, "frame %zu is C code, whose variables gocore does not read; gdb does",
                       frame);
    struct goc_call_walk walk;
    struct goc_locals locals = { 0 };
    goc_calls_begin(&walk, rt, g);
    if (!goc_calls_seek(&walk, goc_stack_of(rt, g), frame))
        return cf_fail(error, CF_UNAVAILABLE, "frame %zu of goroutine %" PRIu64 " cannot be unwound to", frame, id);
    CF_TRY(goc_read_locals(&walk, rt->query->arena, &locals));
    CF_TRY(goc_recover_arguments(&walk, false, rt->query->arena, &locals));
    CF_EACH (local, &locals.all) {
        gocore_item item = { local->variable->name, goc_role_name(local->variable->role),
                             .size = local->value.type->size, .is_shadowed = local->shadowed };
        item.address = goc_has_address(local->value) ? local->value.addr : 0;
        CF_TRY(add_row(list, (struct row){ item, local->value }));
    }
    return CF_OK;
}

gocore_code gocore_variables(gocore_target *target, uint64_t goroutine, size_t frame, gocore_error *error,
                             gocore_list **list)
{
    return ask(target, list_variables, (struct request){ .goroutine = goroutine, .frame = frame }, error, list);
}

static enum cf_status list_globals(gocore_list *list, const struct request *request, struct cf_error *error)
{
    (void)request;
    struct goc_runtime *rt = list->target->inner->rt;
    const struct goc_global *globals = NULL;
    size_t count = 0;
    CF_TRY(require_dwarf(rt, error));
    CF_TRY(goc_globals(rt->types, &globals, &count));
    for (size_t i = 0; i < count; i++) {
        const struct goc_global *global = &globals[i];
        if (global->type != NULL)
            CF_TRY(add_row(list, (struct row){ { global->name, NULL, global->addr, global->type->size },
                                               goc_value_at(rt, global->type, global->addr) }));
    }
    return CF_OK;
}

gocore_code gocore_globals(gocore_target *target, gocore_error *error, gocore_list **list)
{
    return ask(target, list_globals, (struct request){ 0 }, error, list);
}

static enum cf_status list_entries(gocore_list *list, const struct request *request, struct cf_error *error)
{
    struct goc_value map = request->map->value;
    if (map.type->kind != GOC_KIND_MAP)
        return cf_fail(error, CF_INVALID, "a %s is no map", map.type->name);
    cf_addr addr = 0;
    list->map_type = map.type;
    list->entries.most = UINT64_MAX;
    enum cf_status status = goc_read_word(map, 0, &addr);
    if (status == CF_OK)
        status = goc_sort_entries(map.rt, map.type, addr, &list->entries);
    return status == CF_OK ? CF_OK
                           : cf_fail(error, status, "cannot read the %s: %s", map.type->name, cf_status_text(status));
}

gocore_code gocore_value_entries(const gocore_value *map, gocore_error *error, gocore_list **list)
{
    return ask(map->target, list_entries, (struct request){ map }, error, list);
}

static enum cf_status list_heap_types(gocore_list *list, const struct request *request, struct cf_error *error)
{
    (void)request;
    const struct goc_census *census = NULL;
    CF_TRY(goc_require_census(list->target->inner, error, &census));
    CF_EACH (type, &census->types)
        CF_TRY(type->untyped ? CF_OK : add_row(list, (struct row){ { type->name, .size = type->tally.bytes } }));
    return CF_OK;
}

gocore_code gocore_heap_types(gocore_target *target, gocore_error *error, gocore_list **list)
{
    return ask(target, list_heap_types, (struct request){ 0 }, error, list);
}

static enum cf_status list_objects(gocore_list *list, const struct request *request, struct cf_error *error)
{
    struct goc_target *target = list->target->inner;
    CF_TRY(goc_find_instances(target, request->type, error, &list->instances));
    struct goc_global_scope scope = { target, list->instances.name, error };
    struct goc_evaluator evaluator = { target->rt, target->query->arena,
                                       error,      goc_resolve_global,
                                       &scope,     goc_value_at(target->rt, list->instances.type, 0) };
    evaluator.missing_keys_are_zero = true;
    struct goc_object_filter filter = { .garbage = request->garbage, .most = UINT64_MAX };
    CF_TRY(request->where != NULL ? goc_compile(&evaluator, request->where, &filter.where) : CF_OK);
    CF_TRY(goc_select_objects(&list->instances, &evaluator, &filter, &list->objects));
    if (list->objects.failures > 0)
        cf_damage_remark(target->query->damage,
                         "%" PRIu64 " objects are left out, since the condition has no value for them",
                         list->objects.failures);
    return CF_OK;
}

gocore_code gocore_objects(gocore_target *target, const char *type, const char *where, bool garbage,
                           gocore_error *error, gocore_list **list)
{
    return ask(target, list_objects, (struct request){ .type = type, .where = where, .garbage = garbage }, error, list);
}

static enum cf_status find_object(struct goc_target *target, cf_addr addr, struct cf_error *error,
                                  const struct goc_census **census, struct goc_heap_object *out)
{
    CF_TRY(goc_require_census(target, error, census));
    return goc_heap_object_at(*census, addr, out)
               ? CF_OK
               : cf_fail(error, CF_NOT_FOUND, "0x%" PRIx64 " is not in the heap", addr);
}

static enum cf_status list_referrers(gocore_list *list, const struct request *request, struct cf_error *error)
{
    struct goc_target *target = list->target->inner;
    const struct goc_census *census = NULL;
    struct goc_heap_object object;
    struct goc_referrers referrers = { 0 };
    CF_TRY(find_object(target, request->address, error, &census, &object));
    CF_TRY(goc_find_referrers(target->query, census, request->address, request->most, &referrers));
    if (referrers.omitted > 0)
        cf_damage_remark(target->query->damage, "%" PRIu64 " more referrers are left out", referrers.omitted);
    CF_EACH (referrer, &referrers.all)
        CF_TRY(add_row(list, (struct row){ { referrer->name, .address = referrer->at } }));
    return CF_OK;
}

gocore_code gocore_referrers(gocore_target *target, uint64_t address, size_t most, gocore_error *error,
                             gocore_list **list)
{
    return ask(target, list_referrers, (struct request){ .address = address, .most = most }, error, list);
}

static enum cf_status retained_size(gocore_target *target, cf_addr addr, struct cf_error *error, uint64_t *out)
{
    const struct goc_census *census = NULL;
    struct goc_heap_object object = { 0 };
    const uint64_t *sizes = NULL;
    CF_TRY(goc_begin_value_question(target, error));
    CF_TRY(find_object(target->inner, addr, error, &census, &object));
    CF_TRY(goc_end_reading(target->inner, goc_retained_sizes(target->inner, &sizes), error));
    *out = sizes[goc_object_id(&census->objects, object.slot)];
    return CF_OK;
}

gocore_code gocore_retained_size(gocore_target *target, uint64_t address, gocore_error *error, uint64_t *size)
{
    struct cf_error cause = { "" };
    return goc_conclude_code(retained_size(target, address, &cause, size), &cause, error);
}

size_t gocore_list_count(const gocore_list *list)
{
    return list->count;
}

const gocore_item *gocore_list_item(gocore_list *list, size_t index)
{
    if (index < list->rows.len)
        return &list->rows.items[index].item;
    if (index >= list->count)
        return NULL;
    if (list->map_type != NULL) {
        list->item = (gocore_item){ .address = list->entries.all.items[index].elem };
        return &list->item;
    }
    const struct goc_listed_object *object = &list->objects.objects.items[index];
    list->item =
        (gocore_item){ list->instances.name, NULL, object->addr, object->size, false, !object->live, object->guessed };
    return &list->item;
}

static enum cf_status object_value(const gocore_list *list, const struct goc_listed_object *object, gocore_value **out)
{
    /* A slice's header has to last as long as its value. */
    struct goc_header *header = list->instances.is_value ? NULL : CF_NEW(&list->storage->arena, struct goc_header, 1);
    CF_TRY(list->instances.is_value || header != NULL ? CF_OK : CF_NO_MEMORY);
    return goc_new_value(list->target, list->storage,
                         goc_instance_value(&list->instances, object->addr, object->size, header), out);
}

static enum cf_status value_at(const gocore_list *list, size_t index, bool is_key, gocore_value **out)
{
    if (index >= list->count || (is_key && list->map_type == NULL))
        return CF_NOT_FOUND;
    if (list->objects.objects.len > 0)
        return object_value(list, &list->objects.objects.items[index], out);
    if (list->map_type == NULL) {
        struct goc_value value = list->rows.items[index].value;
        return value.type != NULL ? goc_new_value(list->target, list->storage, value, out) : CF_NOT_FOUND;
    }
    const struct goc_type_parts *parts = goc_type_parts(list->map_type);
    const struct goc_map_entry *entry = &list->entries.all.items[index];
    return goc_new_value(
        list->target, list->storage,
        goc_value_at(list->target->inner->rt, is_key ? parts->key : parts->elem, is_key ? entry->key : entry->elem),
        out);
}

gocore_code gocore_list_value(const gocore_list *list, size_t index, gocore_value **result)
{
    return goc_conclude_code(value_at(list, index, false, result), NULL, NULL);
}

gocore_code gocore_list_key(const gocore_list *list, size_t index, gocore_value **result)
{
    return goc_conclude_code(value_at(list, index, true, result), NULL, NULL);
}

void gocore_list_free(gocore_list *list)
{
    if (list == NULL)
        return;
    cf_arena_fini(&list->entries.arena);
    goc_release_storage(list->storage);
    free(list);
}
