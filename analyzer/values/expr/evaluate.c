#include "analyzer/values/expr/evaluate.h"

#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/values/expr/type_name.h"
#include "analyzer/values/format/literal.h"
#include "corefile/base/text.h"

#include <inttypes.h>

enum {
    MAX_LISTED_FIELDS = 30
};

static const struct goc_type int_type = { .name = "int", .kind = GOC_KIND_INT64, .size = 8 };
static const struct goc_type uint_type = { .name = "uint64", .kind = GOC_KIND_UINT64, .size = 8 };

static enum cf_status explain(const struct goc_evaluator *e, enum cf_status status, struct goc_value value)
{
    if (status == CF_NIL)
        return cf_fail(e->error, CF_INVALID, "the %s is nil", value.type->name);
    if (status == CF_UNAVAILABLE)
        return cf_fail(e->error, CF_NOT_FOUND,
                       "the %s is unavailable here: the compiler did not keep it; try a caller's frame",
                       value.type->name);
    if (status != CF_OK)
        return cf_fail(e->error, status, "cannot read the %s: %s", value.type->name, cf_status_text(status));
    return CF_OK;
}

/* Makes a value that has no address, from `count` numbers of equal width that fill the type. */
static enum cf_status make_value(const struct goc_evaluator *e, const struct goc_type *type, const uint64_t *numbers,
                                 size_t count, struct goc_value *out)
{
    size_t width = type != NULL ? type->size / count : 0;
    uint8_t *bytes = type != NULL && width <= sizeof *numbers ? cf_arena_alloc(e->arena, type->size + 1, 1) : NULL;
    if (bytes == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        cf_encode_uint(bytes + i * width, width, e->rt->mem->big_endian, numbers[i]);
    *out = goc_value_of(e->rt, type, (struct cf_bytes){ bytes, type->size }, NULL);
    return CF_OK;
}

/* In two's complement. As in Go, a struct that wraps a number is no number. */
static enum cf_status read_integer(struct goc_value value, uint64_t *out)
{
    int64_t number = 0;
    CF_TRY(goc_scalar_width(value.type) != 0 ? goc_read_int(value, &number) : CF_INVALID);
    *out = (uint64_t)number;
    return CF_OK;
}

static enum cf_status evaluate_integer(const struct goc_evaluator *e, const struct goc_expr *expr, uint64_t *out)
{
    struct goc_value value;
    CF_TRY(goc_evaluate(e, expr, &value));
    if (goc_scalar_width(value.type) == 0)
        return cf_fail(e->error, CF_INVALID, "a %s cannot stand for a number", value.type->name);
    return explain(e, read_integer(value, out), value);
}

/* Moves `value` on to `next`, or explains why that step from it failed. */
static enum cf_status take_step(const struct goc_evaluator *e, struct goc_value *value, struct goc_value next)
{
    CF_TRY(explain(e, next.status, *value));
    *value = next;
    return CF_OK;
}

static enum cf_status open_interface(const struct goc_evaluator *e, struct goc_value *value)
{
    return value->type->kind == GOC_KIND_INTERFACE ? take_step(e, value, goc_dynamic_value(*value)) : CF_OK;
}

static enum cf_status dereference(const struct goc_evaluator *e, struct goc_value *value)
{
    if (value->type->kind != GOC_KIND_POINTER)
        return cf_fail(e->error, CF_INVALID, "a %s cannot be dereferenced; convert it with (*T)(...)",
                       value->type->name);
    return take_step(e, value, goc_deref(*value));
}

/* Selecting and indexing look through an interface and a pointer. */
static enum cf_status look_inside(const struct goc_evaluator *e, struct goc_value *value)
{
    CF_TRY(open_interface(e, value));
    return value->type->kind == GOC_KIND_POINTER ? dereference(e, value) : CF_OK;
}

static enum cf_status fail_for_field(const struct goc_evaluator *e, const struct goc_type *type, const char *name)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    struct cf_text names = cf_text_begin(e->arena);
    for (size_t i = 0; i < CF_MIN(parts->field_count, (size_t)MAX_LISTED_FIELDS); i++)
        cf_text_printf(&names, "%s%s", i == 0 ? "; it has " : ", ", parts->fields[i].name);
    const char *list = cf_text_finish(&names);
    return cf_fail(e->error, CF_NOT_FOUND, "%s has no field %s%s%s", type->name, name, list != NULL ? list : "",
                   parts->field_count > MAX_LISTED_FIELDS ? " and more" : "");
}

/* As goc_field, but step by step, so that an error names the pointer that is nil. */
static enum cf_status select_field(const struct goc_evaluator *e, const char *name, struct goc_value *value)
{
    CF_TRY(look_inside(e, value));
    struct goc_selector selector;
    if (!goc_find_selector(value->type, name, &selector))
        return fail_for_field(e, value->type, name);
    for (size_t i = 0; i < selector.count; i++) {
        CF_TRY(look_inside(e, value));
        *value = goc_value_part(*value, selector.steps[i]->type, selector.steps[i]->offset);
    }
    return CF_OK;
}

static enum cf_status evaluate_name(const struct goc_evaluator *e, const char *name, struct goc_value *out)
{
    static const struct goc_type bool_type = { .name = "bool", .kind = GOC_KIND_BOOL, .size = 1 };
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0)
        return make_value(e, &bool_type, &(uint64_t){ name[0] == 't' }, 1, out);
    size_t used = 0;
    CF_TRY(e->resolve(e->context, name, out, &used));
    for (name += used; *name == '.'; name += used) {
        used = strcspn(++name, ".");
        const char *field = cf_arena_copy(e->arena, name, used);
        CF_TRY(field != NULL ? select_field(e, field, out) : CF_NO_MEMORY);
    }
    return CF_OK;
}

struct search {
    struct goc_runtime *rt;
    const struct goc_type *key_type;
    struct cf_bytes text; /* the wanted key if it is a string */
    uint64_t number;
    cf_addr found;
};

static enum cf_status match_key(void *context, cf_addr key, cf_addr elem)
{
    struct search *search = context;
    struct goc_value value = goc_value_at(search->rt, search->key_type, key);
    if (value.type->kind == GOC_KIND_INTERFACE)
        value = goc_dynamic_value(value);
    if (value.status != CF_OK)
        return value.status == CF_NIL ? CF_OK : value.status;
    struct goc_elements text;
    struct cf_bytes bytes;
    uint64_t number = 0;
    bool equal = false;
    if (search->text.data == NULL)
        equal = read_integer(value, &number) == CF_OK && number == search->number;
    else if (value.type->kind == GOC_KIND_STRING)
        equal = goc_read_elements(value, &text) == CF_OK && text.count == search->text.size &&
                goc_read_bytes(text.first, text.count, &bytes) == CF_OK &&
                memcmp(bytes.data, search->text.data, bytes.size) == 0;
    search->found = equal ? elem : 0;
    return equal ? CF_LIMIT : CF_OK;
}

static enum cf_status evaluate_key(const struct goc_evaluator *e, const struct goc_expr *expr, struct search *search)
{
    if (expr->operation == GOC_EXPR_STRING) {
        search->text = (struct cf_bytes){ (const uint8_t *)expr->text, expr->text_size };
        return CF_OK;
    }
    struct goc_value key;
    struct goc_elements text;
    CF_TRY(goc_evaluate(e, expr, &key));
    CF_TRY(open_interface(e, &key));
    if (key.type->kind != GOC_KIND_STRING)
        return explain(e, read_integer(key, &search->number), key);
    CF_TRY(explain(e, goc_read_elements(key, &text), key));
    return explain(e, goc_read_bytes(text.first, text.count, &search->text), key);
}

/* The hash is seeded and differs by CPU, so every key is compared. */
static enum cf_status look_up(const struct goc_evaluator *e, const struct goc_expr *key, struct goc_value *value)
{
    const struct goc_type_parts *parts = goc_type_parts(value->type);
    struct search search = { e->rt, parts->key };
    cf_addr map = 0;
    CF_TRY(evaluate_key(e, key, &search));
    CF_TRY(explain(e, goc_read_word(*value, 0, &map), *value));
    struct goc_map_visitor visitor = { .entry = match_key, .context = &search };
    enum cf_status status = goc_map_walk(e->rt, value->type, map, &visitor);
    if (search.found == 0 && status != CF_OK)
        return explain(e, status, *value);
    if (search.found == 0)
        return cf_fail(e->error, CF_NOT_FOUND, "the %s has no such key; print the map to see its keys",
                       value->type->name);
    *value = goc_value_at(e->rt, parts->elem, search.found);
    return CF_OK;
}

static bool has_elements(const struct goc_type *type)
{
    return type->kind == GOC_KIND_ARRAY || type->kind == GOC_KIND_SLICE || type->kind == GOC_KIND_STRING;
}

static enum cf_status index_value(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *value)
{
    CF_TRY(look_inside(e, value));
    bool slicing = expr->operation == GOC_EXPR_SLICE;
    if (value->type->kind == GOC_KIND_MAP && !slicing)
        return look_up(e, expr->first, value);
    if (!has_elements(value->type))
        return cf_fail(e->error, CF_INVALID, "a %s cannot be %s", value->type->name, slicing ? "sliced" : "indexed");
    struct goc_elements elements;
    CF_TRY(explain(e, goc_read_elements(*value, &elements), *value));
    uint64_t low = 0;
    uint64_t high = elements.count;
    CF_TRY(expr->first != NULL ? evaluate_integer(e, expr->first, &low) : CF_OK);
    CF_TRY(expr->second != NULL ? evaluate_integer(e, expr->second, &high) : CF_OK);
    if (high > elements.count || low > high || (low == high && !slicing))
        return cf_fail(e->error, CF_INVALID, "index %" PRId64 " is out of range for length %" PRIu64,
                       (int64_t)(high > elements.count ? high : low), elements.count);
    const struct goc_type *type = value->type;
    *value = goc_element(&elements, low);
    if (!slicing)
        return CF_OK;
    if (!goc_has_address(*value)) {
        *value = goc_value_part(*value, goc_array_of(e->arena, value->type, high - low), 0);
        return value->status == CF_OK ? CF_OK : CF_NO_MEMORY;
    }
    type = type->kind == GOC_KIND_ARRAY ? goc_slice_of(e->rt, e->arena, value->type) : type;
    const uint64_t header[] = { value->addr, high - low, high - low };
    return make_value(e, type, header, type != NULL && type->kind == GOC_KIND_STRING ? 2 : 3, value);
}

static enum cf_status assert_type(const struct goc_evaluator *e, const char *name, struct goc_value *value)
{
    if (value->type->kind != GOC_KIND_INTERFACE)
        return cf_fail(e->error, CF_INVALID, "a %s is not an interface", value->type->name);
    CF_TRY(open_interface(e, value));
    const struct goc_type *type = goc_type_spelled(e->rt, e->arena, name);
    if (strcmp(type != NULL ? type->name : name, value->type->name) != 0 &&
        strcmp(name, goc_short_name(e->arena, value->type->name)) != 0)
        return cf_fail(e->error, CF_INVALID, "the interface holds a %s, not a %s", value->type->name, name);
    return CF_OK;
}

static enum cf_status convert(const struct goc_evaluator *e, const char *name, struct goc_value *value)
{
    const struct goc_type *type = goc_type_spelled(e->rt, e->arena, name);
    if (type == NULL)
        return cf_fail(e->error, CF_NOT_FOUND,
                       "the program has no type %s; spell it with its import path, as in *net/http.Server", name);
    uint64_t number = 0;
    if (goc_scalar_width(type) != 0 && goc_scalar_width(value->type) != 0 && !goc_is_float(type->kind) &&
        !goc_is_float(value->type->kind)) {
        CF_TRY(explain(e, read_integer(*value, &number), *value));
        return make_value(e, type, &number, 1, value);
    }
    bool bytes_to_text = type->kind == GOC_KIND_STRING && value->type->kind == GOC_KIND_SLICE &&
                         goc_type_parts(value->type)->elem->size == 1 && type->size <= value->type->size;
    if (!bytes_to_text && (type->kind != value->type->kind || type->size != value->type->size))
        return cf_fail(e->error, CF_INVALID, "a %s cannot be converted to %s; to read memory, write (*%s)(0xADDR)",
                       value->type->name, name, name);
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

static enum cf_status measure(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *value)
{
    uint64_t number = 0;
    CF_TRY(look_inside(e, value));
    enum cf_status status =
        expr->operation == GOC_EXPR_LEN ? goc_value_length(*value, &number) : read_capacity(*value, &number);
    if (status == CF_INVALID)
        return cf_fail(e->error, status, "a %s has no %s", value->type->name, expr->text);
    CF_TRY(explain(e, status, *value));
    return make_value(e, &int_type, &number, 1, value);
}

enum cf_status goc_evaluate(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *out)
{
    if (expr->operand != NULL)
        CF_TRY(goc_evaluate(e, expr->operand, out));
    switch (expr->operation) {
    case GOC_EXPR_NAME:
        return evaluate_name(e, expr->text, out);
    case GOC_EXPR_INTEGER:
        return make_value(e, expr->negative || expr->number <= INT64_MAX ? &int_type : &uint_type, &expr->number, 1,
                          out);
    case GOC_EXPR_STRING:
        return cf_fail(e->error, CF_USAGE, "a string can only be a map's key; write a variable's name without quotes");
    case GOC_EXPR_FIELD:
        return select_field(e, expr->text, out);
    case GOC_EXPR_INDEX:
    case GOC_EXPR_SLICE:
        return index_value(e, expr, out);
    case GOC_EXPR_ASSERT:
        return assert_type(e, expr->text, out);
    case GOC_EXPR_CONVERT:
        return convert(e, expr->text, out);
    case GOC_EXPR_DEREFERENCE:
        CF_TRY(open_interface(e, out));
        return dereference(e, out);
    case GOC_EXPR_ADDRESS:
        if (!goc_has_address(*out))
            return cf_fail(e->error, CF_INVALID, "the %s has no address: it is not in one place", out->type->name);
        return make_value(e, goc_pointer_to(e->rt, e->arena, out->type), &(uint64_t){ out->addr }, 1, out);
    default:
        return measure(e, expr, out);
    }
}
