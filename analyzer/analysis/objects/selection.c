#include "analyzer/analysis/objects/selection.h"

#include "analyzer/values/expr/evaluate.h"
#include "analyzer/values/expr/scalar.h"
#include "analyzer/values/format/format.h"

enum {
    OBJECTS_PER_SCRATCH = 1024
};

struct selector {
    const struct goc_instances *instances;
    const struct goc_object_filter *filter;
    struct goc_object_selection *out;
    struct cf_arena *arena;
    struct goc_evaluator evaluator;
    struct cf_arena scratch; /* the evaluator's, so that memory does not grow with the objects */
    struct cf_error failure;
    uint64_t type_errors;
    struct cf_intern_table keys; /* its indexes are those of the groups */
    struct cf_arena key_arena;
};

/* Equal values give equal bytes. What an interface holds starts with the name of its type. */
static enum cf_status key_of(struct selector *s, struct goc_scalar *scalar, uint8_t *room, size_t size,
                             struct cf_bytes *out)
{
    static const struct goc_format_limits limits = { .depth = 4, .length = 1000, .text = 1 << 16, .total = 1 << 20 };
    bool is_boxed = scalar->kind == GOC_SCALAR_OTHER && scalar->type->kind == GOC_KIND_INTERFACE;
    enum cf_status status = goc_open_scalar(scalar);
    if (status == CF_NIL)
        *scalar = (struct goc_scalar){ GOC_SCALAR_NIL, .bits = 0 };
    else
        CF_TRY(status);
    struct cf_bytes contents = { (const uint8_t *)&scalar->bits, sizeof scalar->bits };
    if (scalar->kind == GOC_SCALAR_LIST)
        return cf_fail(s->evaluator.error, CF_INVALID, "to group by several values, join strings with +");
    if (scalar->kind == GOC_SCALAR_STRING) {
        contents = scalar->text;
    } else if (scalar->kind == GOC_SCALAR_OTHER) {
        const char *text = goc_format_value(&s->scratch, scalar->value, &limits);
        contents = (struct cf_bytes){ (const uint8_t *)text, strlen(text) };
    }
    const char *type = is_boxed ? goc_scalar_type_name(scalar) : "";
    size_t start = strlen(type) + 1;
    uint8_t *key = start + contents.size <= size ? room : cf_arena_alloc(&s->scratch, 1, start + contents.size);
    if (key == NULL)
        return CF_NO_MEMORY;
    memcpy(key, type, start);
    memcpy(key + start, contents.data, contents.size);
    *out = (struct cf_bytes){ key, start + contents.size };
    return CF_OK;
}

static enum cf_status add_to_group(struct selector *s, const struct goc_listed_object *object)
{
    struct goc_scalar scalar;
    uint8_t room[256];
    struct cf_bytes key = { 0 };
    bool added = false;
    CF_TRY(goc_evaluate_scalar(&s->evaluator, s->filter->group_by, &scalar));
    CF_TRY(key_of(s, &scalar, room, sizeof room, &key));
    const struct cf_interned *known = cf_intern(&s->key_arena, &s->keys, key.data, key.size, &added);
    CF_TRY(known == NULL ? CF_NO_MEMORY
           : added       ? CF_PUSH(s->arena, &s->out->groups, (struct goc_object_group){ *object })
                         : CF_OK);
    struct goc_object_group *group = &s->out->groups.items[known->index];
    group->count++;
    group->bytes += object->size;
    group->retained += object->retained;
    return CF_OK;
}

static enum cf_status consider(struct selector *s, const struct goc_heap_object *found)
{
    const struct goc_object_filter *filter = s->filter;
    struct goc_object_selection *out = s->out;
    struct goc_header header;
    bool selected = true;
    if (filter->where != NULL || filter->group_by != NULL)
        s->evaluator.subject = goc_instance_value(s->instances, found->addr, found->size, &header);
    CF_TRY(filter->where != NULL ? goc_evaluate_bool(&s->evaluator, filter->where, &selected) : CF_OK);
    if (!selected)
        return CF_OK;
    struct goc_listed_object object = { found->addr, found->size, 0, found->liveness == GOC_LIVE, found->guessed };
    if (filter->retained != NULL)
        object.retained = filter->retained[goc_object_id(&s->instances->census->objects, found->slot)];
    if (filter->group_by != NULL)
        CF_TRY(add_to_group(s, &object));
    else if (filter->retained != NULL || out->objects.len < filter->most)
        CF_TRY(CF_PUSH(s->arena, &out->objects, object));
    out->count++;
    out->bytes += object.size;
    out->dead += !object.live;
    out->guessed += object.guessed;
    return CF_OK;
}

static enum cf_status visit(void *context, const struct goc_heap_object *object)
{
    struct selector *s = context;
    CF_TRY(goc_query_status(s->instances->rt->query)); /* a condition can be slow */
    if (++s->out->examined % OBJECTS_PER_SCRATCH == 0)
        cf_arena_fini(&s->scratch);
    enum cf_status status = consider(s, object);
    if (status == CF_OK || status == CF_NO_MEMORY || status == CF_CANCELLED)
        return status;
    s->out->failures++;
    /* Wording a failure costs more than evaluating, so only the first is worded. One of types goes before others. */
    bool is_first = status == CF_INVALID || status == CF_USAGE ? s->type_errors++ == 0 : s->out->failures == 1;
    if (is_first) {
        s->evaluator.error = &s->failure;
        cf_fail(&s->failure, status, "%s", cf_status_text(status));
        status = consider(s, object);
        s->evaluator.error = NULL;
    }
    if (status == CF_NOT_DUMPED || status == CF_TRUNCATED)
        return cf_damage_note(s->instances->rt->query->damage, status, object->addr, "what an object refers to");
    return CF_OK;
}

static int compare_objects(const void *a, const void *b)
{
    const struct goc_listed_object *x = a;
    const struct goc_listed_object *y = b;
    return x->retained != y->retained ? CF_ORDER(y->retained, x->retained) : CF_ORDER(x->addr, y->addr);
}

static int compare_groups(const void *a, const void *b)
{
    const struct goc_object_group *x = a;
    const struct goc_object_group *y = b;
    if (x->retained != y->retained)
        return CF_ORDER(y->retained, x->retained);
    return x->count != y->count ? CF_ORDER(y->count, x->count) : CF_ORDER(x->first.addr, y->first.addr);
}

enum cf_status goc_select_objects(const struct goc_instances *instances, const struct goc_evaluator *e,
                                  const struct goc_object_filter *filter, struct goc_object_selection *out)
{
    struct selector s = { instances, filter, out, e->arena, *e };
    s.evaluator.arena = &s.scratch;
    s.evaluator.error = NULL;
    enum cf_status status = filter->garbage ? goc_each_instance(instances, false, visit, &s) : CF_OK;
    if (status == CF_OK)
        status = goc_each_instance(instances, true, visit, &s);
    cf_arena_fini(&s.scratch);
    cf_arena_fini(&s.key_arena);
    CF_TRY(status);
    if (s.type_errors > 0 && out->count == 0)
        return cf_fail(e->error, CF_INVALID, "%s", s.failure.text);
    if (out->failures > 0 && (out->first_failure = cf_arena_printf(e->arena, "%s", s.failure.text)) == NULL)
        return CF_NO_MEMORY;
    if (filter->retained != NULL)
        CF_SORT(&out->objects, compare_objects);
    out->objects.len = CF_MIN(out->objects.len, filter->most);
    CF_SORT(&out->groups, compare_groups);
    return CF_OK;
}
