#include "analyzer/analysis/objects/instances.h"

#include "analyzer/analysis/heap/garbage.h"
#include "analyzer/values/expr/type_name.h"

#include <inttypes.h>

static void choose_type(struct goc_instances *instances)
{
    const struct goc_object_layout *layout = NULL;
    CF_EACH (known, &instances->census->layouts.all)
        if ((*known)->name == instances->live_name && (layout == NULL || layout->type == NULL))
            layout = *known;
    enum goc_role role = layout != NULL && layout->type != NULL ? layout->role : GOC_UNTYPED;
    const struct goc_type *string = goc_type_named(instances->rt->types, "string");
    instances->is_value = role == GOC_ONE_VALUE;
    if (role == GOC_ONE_VALUE || role == GOC_MAP)
        instances->type = layout->type;
    else if (string != NULL && strcmp(instances->name, string->name) == 0)
        instances->type = string;
    else
        instances->type = goc_slice_of(instances->rt, instances->rt->query->arena,
                                       role == GOC_ELEMENTS ? layout->type : &goc_byte_type);
}

enum cf_status goc_require_census(struct goc_target *target, struct cf_error *error, const struct goc_census **out)
{
    *out = target->rt != NULL ? goc_census(target) : NULL;
    CF_TRY(goc_query_status(target->query));
    return *out != NULL ? CF_OK
                        : cf_fail(error, CF_UNSUPPORTED, "the heap cannot be read; `gocore heap` says what is missing");
}

enum cf_status goc_find_instances(struct goc_target *target, const char *name, struct cf_error *error,
                                  struct goc_instances *out)
{
    const struct goc_census *census = NULL;
    CF_TRY(goc_require_census(target, error, &census));
    struct goc_instances instances = { target->rt, census };
    enum cf_status status = goc_heap_type_named(census, name, error, &instances.live_name);
    if (status == CF_OK) {
        instances.name = instances.live_name->bytes;
        choose_type(&instances);
        CF_TRY(instances.type != NULL ? CF_OK : CF_NO_MEMORY);
    } else {
        instances.type =
            status == CF_NOT_FOUND ? goc_type_spelled(target->rt, target->query->arena, name + (name[0] == '*')) : NULL;
        if (instances.type == NULL)
            return status;
        instances = (struct goc_instances){ target->rt, census, instances.type->name, NULL, instances.type, true };
    }
    *out = instances;
    return CF_OK;
}

enum cf_status goc_each_instance(const struct goc_instances *instances, bool live, goc_object_visitor *visit,
                                 void *context)
{
    struct goc_query *query = instances->rt->query;
    if (!live)
        return goc_each_dead_object(query, instances->census, instances->type, visit, context);
    return instances->live_name != NULL
               ? goc_each_live_object(query, instances->census, instances->live_name, visit, context)
               : CF_OK;
}

/* Only a string's holders know its length. The rest of its slot is mostly zeros. */
static uint64_t text_length(const struct cf_mem *mem, cf_addr addr, uint64_t size)
{
    uint64_t last = 0;
    while (size > 0 && cf_mem_uint(mem, addr + size - 1, 1, &last) == CF_OK && last == 0)
        size--;
    return size;
}

struct goc_value goc_instance_value(const struct goc_instances *instances, cf_addr addr, uint64_t size,
                                    struct goc_header *header)
{
    const struct goc_type *type = instances->type;
    if (instances->is_value)
        return goc_value_at(instances->rt, type, addr);
    const struct cf_mem *mem = instances->rt->mem;
    uint64_t length = type->kind == GOC_KIND_SLICE ? size / CF_MAX(goc_type_parts(type)->elem->size, 1) : 0;
    if (type->kind == GOC_KIND_STRING)
        length = text_length(mem, addr, size);
    const uint64_t words[] = { addr, length, length };
    for (size_t i = 0; i < CF_COUNT(words); i++)
        cf_encode_uint(header->bytes + i * mem->word_size, mem->word_size, mem->big_endian, words[i]);
    return goc_value_of(instances->rt, type, (struct cf_bytes){ header->bytes, sizeof header->bytes }, NULL);
}

struct tally {
    uint64_t count;
    cf_addr last;
};

static enum cf_status count_instance(void *context, const struct goc_heap_object *object)
{
    struct tally *tally = context;
    *tally = (struct tally){ tally->count + 1, object->addr };
    return CF_OK;
}

enum cf_status goc_only_instance(struct goc_target *target, const char *name, struct cf_error *error,
                                 struct goc_value *out)
{
    struct goc_instances instances = { 0 };
    struct tally tally = { 0 };
    CF_TRY(goc_find_instances(target, name, error, &instances));
    CF_TRY(goc_each_instance(&instances, true, count_instance, &tally));
    if (tally.count != 1 || !instances.is_value)
        return cf_fail(error, CF_INVALID,
                       "%s is a type with %" PRIu64 " live objects, not a variable; `gocore objects` lists them", name,
                       tally.count);
    *out = goc_value_at(target->rt, instances.type, tally.last);
    return CF_OK;
}
