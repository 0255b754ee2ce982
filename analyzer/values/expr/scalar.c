#include "analyzer/values/expr/scalar.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/values/format/literal.h"

/* Apart from goc_byte_type, so that it marks the strings that an expression made. */
static const struct goc_type made_byte = { .name = "uint8", .kind = GOC_KIND_UINT8, .size = 1 };
static const struct goc_type bool_type = { .name = "bool", .kind = GOC_KIND_BOOL, .size = 1 };

bool goc_is_made_string(const struct goc_type *type)
{
    return type->kind == GOC_KIND_ARRAY && goc_type_parts(type)->elem == &made_byte;
}

const char *goc_format_result(struct cf_arena *arena, struct goc_value value, const struct goc_format_limits *limits,
                              enum cf_status *loss)
{
    struct cf_bytes bytes;
    if (!goc_is_made_string(value.type) || goc_read_bytes(value, value.type->size, &bytes) != CF_OK)
        return loss != NULL ? goc_format_with_loss(arena, value, limits, loss) : goc_format_value(arena, value, limits);
    struct cf_text text = cf_text_begin(arena);
    goc_append_quoted(&text, bytes);
    const char *quoted = cf_text_finish(&text);
    return quoted != NULL ? quoted : "<out of memory>";
}

static enum cf_status read_text(struct goc_value value, struct goc_scalar *out)
{
    struct goc_elements bytes;
    CF_TRY(goc_read_elements(value, &bytes));
    out->kind = GOC_SCALAR_STRING;
    return goc_read_bytes(bytes.first, bytes.count, &out->text);
}

/* It is stored as a uint32. */
static enum cf_status read_atomic_bool(struct goc_value value, struct goc_scalar *out)
{
    uint64_t bits = 0;
    CF_TRY(goc_read_uint(value, &bits));
    *out = (struct goc_scalar){ GOC_SCALAR_BOOL, .type = &bool_type, .bits = bits != 0 };
    return CF_OK;
}

enum cf_status goc_read_scalar(struct goc_value value, struct goc_scalar *out)
{
    CF_TRY(value.status);
    if (value.type->kind == GOC_KIND_STRUCT && cf_has_suffix(value.type->name, "atomic.Bool"))
        return read_atomic_bool(value, out);
    if (value.type->kind == GOC_KIND_STRUCT && strstr(value.type->name, "atomic.") != NULL)
        value = goc_unwrap(value);
    enum goc_kind kind = value.type->kind;
    size_t size = value.type->size;
    out->type = value.type;
    out->is_unsigned = !goc_is_signed(kind);
    if (kind == GOC_KIND_STRING || goc_is_made_string(value.type))
        return read_text(value, out);
    if (kind == GOC_KIND_COMPLEX64 || goc_scalar_width(value.type) == 0) {
        out->kind = GOC_SCALAR_OTHER;
        out->value = value;
        return CF_OK;
    }
    uint64_t bits = 0;
    CF_TRY(goc_read_bits(value, 0, size, &bits));
    out->kind = kind == GOC_KIND_BOOL ? GOC_SCALAR_BOOL : goc_is_float(kind) ? GOC_SCALAR_FLOAT : GOC_SCALAR_INTEGER;
    if (out->kind == GOC_SCALAR_FLOAT)
        out->real = goc_float_from_bits(bits, size);
    else
        out->bits = kind == GOC_KIND_BOOL ? bits != 0 : out->is_unsigned ? bits : (uint64_t)cf_sign_extend(bits, size);
    return CF_OK;
}

enum cf_status goc_open_scalar(struct goc_scalar *scalar)
{
    if (scalar->kind != GOC_SCALAR_OTHER || scalar->type->kind != GOC_KIND_INTERFACE)
        return CF_OK;
    return goc_read_scalar(goc_dynamic_value(scalar->value), scalar);
}

enum cf_status goc_make_value(const struct goc_evaluator *e, const struct goc_type *type, const uint64_t *numbers,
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

static enum cf_status make_string(const struct goc_evaluator *e, struct cf_bytes text, struct goc_value *out)
{
    struct goc_type string = { "string", GOC_KIND_ARRAY, .size = text.size,
                               .parts = { &made_byte, .length = text.size } };
    const struct goc_type *type = cf_arena_copy(e->arena, &string, sizeof string);
    *out = goc_value_of(e->rt, type, text, NULL);
    return type != NULL ? CF_OK : CF_NO_MEMORY;
}

static uint64_t float_bits(double real, size_t width)
{
    float narrow = (float)real;
    uint32_t narrow_bits;
    uint64_t bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
    memcpy(&bits, &real, sizeof bits);
    return width == sizeof narrow ? narrow_bits : bits;
}

const struct goc_type *goc_default_type(const struct goc_scalar *constant)
{
    static const struct goc_type int_type = { .name = "int", .kind = GOC_KIND_INT64, .size = 8 };
    static const struct goc_type uint_type = { .name = "uint64", .kind = GOC_KIND_UINT64, .size = 8 };
    static const struct goc_type float_type = { .name = "float64", .kind = GOC_KIND_FLOAT64, .size = 8 };
    static const struct goc_type string_type = { .name = "string", .kind = GOC_KIND_STRING };
    switch (constant->kind) {
    case GOC_SCALAR_BOOL:
        return &bool_type;
    case GOC_SCALAR_INTEGER:
        return constant->is_unsigned ? &uint_type : &int_type;
    case GOC_SCALAR_FLOAT:
        return &float_type;
    case GOC_SCALAR_STRING:
        return &string_type;
    default:
        return NULL;
    }
}

enum cf_status goc_scalar_value(const struct goc_evaluator *e, const struct goc_scalar *scalar, struct goc_value *out)
{
    static const struct goc_type nil_type = { .name = "unsafe.Pointer", .kind = GOC_KIND_UNSAFE_POINTER, .size = 8 };
    const struct goc_type *type = scalar->type != NULL ? scalar->type : goc_default_type(scalar);
    switch (scalar->kind) {
    case GOC_SCALAR_NIL:
        return goc_make_value(e, &nil_type, &(uint64_t){ 0 }, 1, out);
    case GOC_SCALAR_BOOL:
        return goc_make_value(e, &bool_type, &scalar->bits, 1, out);
    case GOC_SCALAR_INTEGER:
        return goc_make_value(e, type, &scalar->bits, 1, out);
    case GOC_SCALAR_FLOAT:
        return goc_make_value(e, type, &(uint64_t){ float_bits(scalar->real, type->size) }, 1, out);
    case GOC_SCALAR_STRING:
        return make_string(e, scalar->text, out);
    case GOC_SCALAR_LIST:
        return cf_fail(e->error, CF_USAGE, "a composite literal can only be a map's key, or be compared with ==");
    default:
        *out = scalar->value;
        return CF_OK;
    }
}

const char *goc_scalar_type_name(const struct goc_scalar *scalar)
{
    static const char *const names[] = {
        [GOC_SCALAR_NIL] = "nil",      [GOC_SCALAR_BOOL] = "bool",     [GOC_SCALAR_INTEGER] = "number",
        [GOC_SCALAR_FLOAT] = "number", [GOC_SCALAR_STRING] = "string", [GOC_SCALAR_LIST] = "composite literal",
        [GOC_SCALAR_OTHER] = "value"
    };
    return scalar->type != NULL ? scalar->type->name : names[scalar->kind];
}
