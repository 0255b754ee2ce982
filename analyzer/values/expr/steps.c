#include "analyzer/values/expr/steps.h"

#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/values/expr/compare.h"
#include "analyzer/values/expr/scalar.h"
#include "analyzer/values/expr/type_name.h"
#include "analyzer/values/format/literal.h"

#include <inttypes.h>

enum {
    MAX_LISTED_FIELDS = 30,
    MAX_ZERO_VALUE = 1 << 16,
};

/* Moves `value` on to `next`, or explains why that step from it failed. */
static enum cf_status take_step(const struct goc_evaluator *e, struct goc_value *value, struct goc_value next)
{
    CF_TRY(goc_explain(e, next.status, value->type));
    *value = next;
    return CF_OK;
}

static bool is_atomic_pointer(const struct goc_type *type)
{
    return type->kind == GOC_KIND_STRUCT && strstr(type->name, "atomic.Pointer[") != NULL &&
           goc_scalar_width(goc_unwrap_field((struct goc_field){ .type = type }).type) != 0;
}

/* Gives what an interface, an atomic.Value or an atomic.Pointer holds; leaves other values as they are. */
static enum cf_status open_holder(const struct goc_evaluator *e, struct goc_value *value)
{
    if (value->type->kind == GOC_KIND_STRUCT && cf_has_suffix(value->type->name, "atomic.Value"))
        CF_TRY(take_step(e, value, goc_field(*value, "v")));
    if (is_atomic_pointer(value->type))
        *value = goc_unwrap(*value);
    return value->type->kind == GOC_KIND_INTERFACE ? take_step(e, value, goc_dynamic_value(*value)) : CF_OK;
}

enum cf_status goc_dereference(const struct goc_evaluator *e, struct goc_value *value)
{
    CF_TRY(open_holder(e, value));
    if (value->type->kind != GOC_KIND_POINTER)
        return cf_fail(e->error, CF_INVALID, "a %s cannot be dereferenced; convert it with (*T)(...)",
                       value->type->name);
    return take_step(e, value, goc_deref(*value));
}

/* Selecting and indexing look through what holds a value, and a pointer. */
static enum cf_status look_inside(const struct goc_evaluator *e, struct goc_value *value)
{
    CF_TRY(open_holder(e, value));
    return value->type->kind == GOC_KIND_POINTER ? goc_dereference(e, value) : CF_OK;
}

static enum cf_status fail_for_field(const struct goc_evaluator *e, const struct goc_type *type, const char *name)
{
    if (e->error == NULL)
        return CF_INVALID;
    const struct goc_type_parts *parts = goc_type_parts(type);
    struct cf_text names = cf_text_begin(e->arena);
    for (size_t i = 0; i < CF_MIN(parts->field_count, (size_t)MAX_LISTED_FIELDS); i++)
        cf_text_printf(&names, "%s%s", i == 0 ? "; it has " : ", ", parts->fields[i].name);
    const char *list = cf_text_finish(&names);
    return cf_fail(e->error, CF_INVALID, "%s has no field %s%s%s", type->name, name, list != NULL ? list : "",
                   parts->field_count > MAX_LISTED_FIELDS ? " and more" : "");
}

/* As goc_field, but step by step, so that an error names the pointer that is nil. */
enum cf_status goc_select_field(const struct goc_evaluator *e, const char *name, struct goc_value *value)
{
    struct goc_selector selector;
    /* A holder's own fields come first. The second round is for a pointer to a holder. */
    for (int round = 0; value->type->kind != GOC_KIND_STRUCT || !goc_find_selector(value->type, name, &selector);
         round++) {
        if (round == 2)
            return fail_for_field(e, value->type, name);
        CF_TRY(look_inside(e, value));
    }
    if (is_atomic_pointer(value->type) && strcmp(name, "v") == 0) {
        *value = goc_unwrap(*value);
        return CF_OK;
    }
    for (size_t i = 0; i < selector.count; i++) {
        CF_TRY(value->type->kind == GOC_KIND_POINTER ? goc_dereference(e, value) : CF_OK);
        *value = goc_value_part(*value, selector.steps[i]->type, selector.steps[i]->offset);
    }
    return CF_OK;
}

struct search {
    struct goc_runtime *rt;
    const struct goc_type *key_type;
    const struct goc_scalar *key; /* NULL for any */
    bool found;
    cf_addr found_key;
    cf_addr found_elem;
};

static enum cf_status match_key(void *context, cf_addr key, cf_addr elem)
{
    struct search *search = context;
    struct goc_scalar candidate;
    bool equal = true;
    CF_TRY(goc_read_scalar(goc_value_at(search->rt, search->key_type, key), &candidate));
    CF_TRY(search->key != NULL ? goc_equal(&candidate, search->key, &equal) : CF_OK);
    *search = (struct search){ search->rt, search->key_type, search->key, equal, key, elem };
    return equal ? CF_LIMIT : CF_OK;
}

/* The hash is seeded and differs by CPU, so every key is compared. */
static enum cf_status find_entry(const struct goc_evaluator *e, struct goc_value map, const struct goc_scalar *key,
                                 struct search *out)
{
    *out = (struct search){ e->rt, goc_type_parts(map.type)->key, key };
    cf_addr addr = 0;
    CF_TRY(goc_explain(e, goc_read_word(map, 0, &addr), map.type));
    struct goc_map_visitor visitor = { .entry = match_key, .context = out };
    enum cf_status status = goc_map_walk(e->rt, map.type, addr, &visitor);
    if (!out->found && status == CF_INVALID && key != NULL)
        return cf_fail(e->error, status, "that %s is no key of a %s, or the map is damaged", goc_scalar_type_name(key),
                       map.type->name);
    return out->found ? CF_OK : goc_explain(e, status, map.type);
}

static enum cf_status make_zero(const struct goc_evaluator *e, const struct goc_type *type, struct goc_value *out)
{
    uint8_t *bytes = CF_NEW(e->arena, uint8_t, type->size + 1);
    *out = goc_value_of(e->rt, type, (struct cf_bytes){ bytes, type->size }, NULL);
    return bytes != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status look_up(const struct goc_evaluator *e, const struct goc_scalar *key, struct goc_value *value)
{
    const struct goc_type_parts *parts = goc_type_parts(value->type);
    /* As keys of an interface type, 1, uint8(1) and 1.0 differ. */
    struct goc_scalar typed;
    if (key != NULL && key->type == NULL && parts->key->kind == GOC_KIND_INTERFACE) {
        typed = *key;
        typed.type = goc_default_type(key);
        key = &typed;
    }
    struct search search;
    CF_TRY(find_entry(e, *value, key, &search));
    if (!search.found && key != NULL && e->missing_keys_are_zero && parts->elem->size <= MAX_ZERO_VALUE)
        return make_zero(e, parts->elem, value);
    if (!search.found)
        return cf_fail(e->error, CF_NOT_FOUND, "the %s has no such key; print the map to see its keys",
                       value->type->name);
    *value = goc_value_at(e->rt, parts->elem, search.found_elem);
    return CF_OK;
}

enum cf_status goc_first_key(const struct goc_evaluator *e, struct goc_value *value)
{
    CF_TRY(look_inside(e, value));
    if (value->type->kind != GOC_KIND_MAP)
        return cf_fail(e->error, CF_INVALID, "no variable is named key, and a %s has no keys", value->type->name);
    struct search search;
    CF_TRY(find_entry(e, *value, NULL, &search));
    if (!search.found)
        return cf_fail(e->error, CF_NOT_FOUND, "the %s is empty", value->type->name);
    *value = goc_value_at(e->rt, search.key_type, search.found_key);
    return CF_OK;
}

static enum cf_status first_buffered(const struct goc_evaluator *e, struct goc_value *value)
{
    cf_addr addr = 0;
    struct goc_channel channel = { 0 };
    CF_TRY(goc_explain(e, goc_read_word(*value, 0, &addr), value->type));
    CF_TRY(goc_explain(e, addr != 0 ? goc_read_channel(e->rt, addr, &channel) : CF_NIL, value->type));
    if (channel.len == 0)
        return cf_fail(e->error, CF_NOT_FOUND, "the %s is empty", value->type->name);
    *value = goc_value_at(e->rt, goc_type_parts(value->type)->elem, goc_channel_value(&channel, 0));
    return CF_OK;
}

static enum cf_status read_elements(const struct goc_evaluator *e, struct goc_value value, const char *verb,
                                    struct goc_elements *out)
{
    enum goc_kind kind = value.type->kind;
    if (kind != GOC_KIND_ARRAY && kind != GOC_KIND_SLICE && kind != GOC_KIND_STRING)
        return cf_fail(e->error, CF_INVALID, "a %s cannot be %s", value.type->name, verb);
    return goc_explain(e, goc_read_elements(value, out), value.type);
}

/* Leaves `out` as it is if `index` is NULL. */
static enum cf_status read_index(const struct goc_evaluator *e, const struct goc_scalar *index, uint64_t *out)
{
    if (index != NULL && index->kind != GOC_SCALAR_INTEGER)
        return cf_fail(e->error, CF_INVALID, "a %s cannot stand for an index",
                       index->kind == GOC_SCALAR_FLOAT ? "fraction" : goc_scalar_type_name(index));
    *out = index != NULL ? index->bits : *out;
    return CF_OK;
}

static enum cf_status fail_for_range(const struct goc_evaluator *e, uint64_t index, uint64_t length)
{
    return cf_fail(e->error, CF_NOT_FOUND, "index %" PRId64 " is out of range for length %" PRIu64, (int64_t)index,
                   length);
}

enum cf_status goc_index_value(const struct goc_evaluator *e, const struct goc_scalar *key, struct goc_value *value)
{
    CF_TRY(look_inside(e, value));
    if (value->type->kind == GOC_KIND_MAP)
        return look_up(e, key, value);
    if (value->type->kind == GOC_KIND_CHAN && key == NULL)
        return first_buffered(e, value);
    struct goc_elements elements = { 0 };
    uint64_t index = 0;
    CF_TRY(read_elements(e, *value, "indexed", &elements));
    CF_TRY(read_index(e, key, &index));
    if (index >= elements.count)
        return fail_for_range(e, index, elements.count);
    *value = goc_element(&elements, index);
    return CF_OK;
}

enum cf_status goc_first_spare_element(const struct goc_evaluator *e, struct goc_value *value)
{
    CF_TRY(look_inside(e, value));
    if (value->type->kind != GOC_KIND_SLICE)
        return cf_fail(e->error, CF_INVALID, "a %s has nothing beyond len", value->type->name);
    struct goc_elements elements = { 0 };
    uint64_t capacity = 0;
    CF_TRY(goc_explain(e, goc_read_elements(*value, &elements), value->type));
    CF_TRY(goc_explain(e, goc_read_word(*value, 2, &capacity), value->type));
    if (capacity <= elements.count)
        return cf_fail(e->error, CF_NOT_FOUND, "the %s has no capacity beyond len", value->type->name);
    *value = goc_element(&elements, elements.count);
    return CF_OK;
}

enum cf_status goc_slice_value(const struct goc_evaluator *e, const struct goc_scalar *low,
                               const struct goc_scalar *high, struct goc_value *value)
{
    CF_TRY(look_inside(e, value));
    struct goc_elements elements = { 0 };
    CF_TRY(read_elements(e, *value, "sliced", &elements));
    const struct goc_type *type = value->type;
    uint64_t start = 0;
    uint64_t end = elements.count;
    uint64_t capacity = elements.count;
    CF_TRY(read_index(e, low, &start));
    CF_TRY(read_index(e, high, &end));
    /* As in Go, a slice reaches up to its capacity. The compiler may have dropped that. */
    if (type->kind == GOC_KIND_SLICE && goc_read_word(*value, 2, &capacity) != CF_OK)
        capacity = elements.count;
    if (end > CF_MAX(capacity, elements.count) || start > end)
        return fail_for_range(e, start > end ? start : end, elements.count);
    *value = goc_element(&elements, start);
    if (!goc_has_address(*value)) {
        struct goc_type *array = goc_array_of(e->arena, value->type, end - start);
        if (array != NULL && goc_is_made_string(type))
            array->name = type->name;
        *value = goc_value_part(*value, array, 0);
        return value->status == CF_OK ? CF_OK : CF_NO_MEMORY;
    }
    type = type->kind == GOC_KIND_ARRAY ? goc_slice_of(e->rt, e->arena, value->type) : type;
    const uint64_t header[] = { value->addr, end - start, CF_MAX(capacity, end) - start };
    return goc_make_value(e, type, header, type != NULL && type->kind == GOC_KIND_STRING ? 2 : 3, value);
}

enum cf_status goc_assert_type(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *value)
{
    const char *name = expr->text;
    if (value->type->kind != GOC_KIND_INTERFACE && !cf_has_suffix(value->type->name, "atomic.Value"))
        return cf_fail(e->error, CF_INVALID, "a %s is not an interface", value->type->name);
    CF_TRY(open_holder(e, value));
    if (strcmp(expr->type != NULL ? expr->type->name : name, value->type->name) != 0 &&
        strcmp(name, goc_short_name(e->arena, value->type->name)) != 0)
        return cf_fail(e->error, CF_NOT_FOUND, "the interface holds a %s, not a %s", value->type->name, name);
    return CF_OK;
}

static bool is_number_type(const struct goc_type *type)
{
    return goc_scalar_width(type) != 0 && type->kind != GOC_KIND_COMPLEX64;
}

static enum cf_status convert_number(const struct goc_evaluator *e, const struct goc_type *type,
                                     struct goc_value *value)
{
    struct goc_scalar number;
    CF_TRY(goc_explain(e, goc_read_scalar(*value, &number), value->type));
    if (goc_is_float(type->kind))
        return goc_scalar_value(e, &(struct goc_scalar){ GOC_SCALAR_FLOAT, .type = type, .real = goc_real_of(&number) },
                                value);
    if (number.kind != GOC_SCALAR_FLOAT)
        return goc_make_value(e, type, &number.bits, 1, value);
    if (!(number.real >= -0x1p63 && number.real < 0x1p64))
        return cf_fail(e->error, CF_NOT_FOUND, "%g does not fit a %s", number.real, type->name);
    uint64_t bits = number.real < 0 ? (uint64_t)(int64_t)number.real : (uint64_t)number.real;
    return goc_make_value(e, type, &bits, 1, value);
}

enum cf_status goc_convert(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *value)
{
    const struct goc_type *type = expr->type;
    const struct goc_type *from = value->type;
    if (is_number_type(type) && is_number_type(from))
        return convert_number(e, type, value);
    if (type->kind == GOC_KIND_STRING && goc_is_made_string(from)) {
        struct goc_type *named = cf_arena_copy(e->arena, from, sizeof *from);
        if (named == NULL)
            return CF_NO_MEMORY;
        named->name = type->name;
        *value = goc_value_part(*value, named, 0);
        return CF_OK;
    }
    bool bytes_to_text = type->kind == GOC_KIND_STRING && from->kind == GOC_KIND_SLICE &&
                         goc_type_parts(from)->elem->size == 1 && type->size <= from->size;
    if (!bytes_to_text && (type->kind != from->kind || type->size != from->size))
        return cf_fail(e->error, CF_INVALID, "a %s cannot be converted to %s; to read memory, write (*%s)(0xADDR)",
                       from->name, expr->text, expr->text);
    *value = goc_value_part(*value, type, 0);
    return CF_OK;
}

static enum cf_status measure_channel(struct goc_value value, bool capacity, uint64_t *out)
{
    cf_addr addr = 0;
    struct goc_channel channel = { 0 };
    CF_TRY(goc_read_word(value, 0, &addr));
    CF_TRY(addr != 0 ? goc_read_channel(value.rt, addr, &channel) : CF_OK);
    *out = capacity ? channel.cap : channel.len;
    return CF_OK;
}

enum cf_status goc_value_length(struct goc_value value, uint64_t *out)
{
    cf_addr addr = 0;
    switch (value.type->kind) {
    case GOC_KIND_ARRAY:
        *out = goc_type_parts(value.type)->length;
        return CF_OK;
    case GOC_KIND_SLICE:
    case GOC_KIND_STRING:
        return goc_read_word(value, 1, out);
    case GOC_KIND_MAP:
        CF_TRY(goc_read_word(value, 0, &addr));
        return goc_map_length(value.rt, addr, out);
    case GOC_KIND_CHAN:
        return measure_channel(value, false, out);
    default:
        return CF_INVALID;
    }
}

static enum cf_status read_capacity(struct goc_value value, uint64_t *out)
{
    if (value.type->kind == GOC_KIND_SLICE)
        return goc_read_word(value, 2, out);
    if (value.type->kind == GOC_KIND_CHAN)
        return measure_channel(value, true, out);
    return value.type->kind == GOC_KIND_ARRAY ? goc_value_length(value, out) : CF_INVALID;
}

enum cf_status goc_measure(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value value,
                           uint64_t *out)
{
    CF_TRY(look_inside(e, &value));
    enum cf_status status = expr->operation == GOC_EXPR_LEN ? goc_value_length(value, out) : read_capacity(value, out);
    if (status == CF_INVALID)
        return cf_fail(e->error, status, "a %s has no %s", value.type->name, expr->text);
    return goc_explain(e, status, value.type);
}
