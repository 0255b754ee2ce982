#include "analyzer/values/expr/data.h"

#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/values/expr/scalar.h"
#include "analyzer/values/format/instant.h"
#include "analyzer/values/format/literal.h"
#include "analyzer/values/format/map_entries.h"
#include "corefile/base/limits.h"
#include "corefile/base/unicode.h"

#include <inttypes.h>
#include <math.h>

struct reader {
    struct cf_arena *arena;
    const struct goc_format_limits *limits;
    size_t items_left;
    size_t nesting; /* pointers and interfaces nest without adding a level */
    bool cut;
};

/* These leave `out->key` as it is. */
static enum cf_status read_datum(struct reader *r, struct goc_value value, unsigned depth, struct goc_datum *out);

static enum cf_status begin_items(struct cf_arena *arena, enum goc_datum_kind kind, size_t count, struct goc_datum *out)
{
    *out = (struct goc_datum){ out->key, kind, (uint32_t)count, .items = CF_NEW(arena, struct goc_datum, count) };
    return out->items != NULL || count == 0 ? CF_OK : CF_NO_MEMORY;
}

enum cf_status goc_error_datum(struct cf_arena *arena, const char *text, struct goc_datum *out)
{
    CF_TRY(begin_items(arena, GOC_DATUM_RECORD, 1, out));
    out->items[0] = (struct goc_datum){ "error", GOC_DATUM_TEXT, .text = text };
    return CF_OK;
}

/* How many of `count` items there is room for. */
static size_t take_items(struct reader *r, uint64_t count, uint64_t most, unsigned depth)
{
    size_t taken = depth >= r->limits->depth ? 0 : CF_MIN(CF_MIN(count, most), (uint64_t)r->items_left);
    r->items_left -= taken;
    r->cut |= taken < count;
    return taken;
}

static enum cf_status finish_text(struct cf_text *text, struct goc_datum *out)
{
    *out = (struct goc_datum){ out->key, GOC_DATUM_TEXT, .text = cf_text_finish(text) };
    return out->text != NULL ? CF_OK : CF_NO_MEMORY;
}

/* A NUL becomes \x00, as the JSON writer spells other bytes that are no text. */
static enum cf_status read_text(struct reader *r, struct goc_value value, uint64_t most, struct goc_datum *out)
{
    struct goc_elements elements;
    struct cf_bytes bytes;
    CF_TRY(goc_read_elements(value, &elements));
    CF_TRY(goc_read_bytes(elements.first, CF_MIN(elements.count, most), &bytes));
    if (bytes.size == elements.count && memchr(bytes.data, 0, bytes.size) == NULL) {
        *out = (struct goc_datum){ out->key, GOC_DATUM_TEXT, .text = cf_arena_copy(r->arena, bytes.data, bytes.size) };
        return out->text != NULL ? CF_OK : CF_NO_MEMORY;
    }
    bytes.size = goc_utf8_prefix(bytes.data, elements.count, bytes.size);
    struct cf_text text = cf_text_begin(r->arena);
    for (size_t i = 0; i < bytes.size; i++)
        cf_text_append(&text, bytes.data[i] != 0 ? (const void *)&bytes.data[i] : "\\x00", bytes.data[i] != 0 ? 1 : 4);
    if (bytes.size < elements.count)
        cf_text_printf(&text, "…");
    r->cut |= bytes.size < elements.count;
    return finish_text(&text, out);
}

/* JSON has no number for these three. */
static struct goc_datum real_datum(const char *key, double real)
{
    if (isfinite(real))
        return (struct goc_datum){ key, GOC_DATUM_REAL, .real = real };
    return (struct goc_datum){ key, GOC_DATUM_TEXT, .text = isnan(real) ? "NaN" : real > 0 ? "+Inf" : "-Inf" };
}

static enum cf_status read_complex(struct reader *r, struct goc_value value, struct goc_datum *out)
{
    size_t width = value.type->size / 2;
    CF_TRY(begin_items(r->arena, GOC_DATUM_RECORD, 2, out));
    for (size_t i = 0; i < 2; i++) {
        uint64_t bits = 0;
        CF_TRY(goc_read_bits(value, i * width, width, &bits));
        out->items[i] = real_datum(i == 0 ? "real" : "imag", goc_float_from_bits(bits, width));
    }
    return CF_OK;
}

static enum cf_status read_sequence(struct reader *r, struct goc_value value, unsigned depth, struct goc_datum *out)
{
    struct goc_elements elements;
    CF_TRY(goc_read_elements(value, &elements));
    if (elements.nil)
        return CF_NIL;
    struct cf_bytes shown;
    if (goc_is_made_string(value.type) ||
        (elements.first.type->kind == GOC_KIND_UINT8 &&
         goc_read_bytes(elements.first, CF_MIN(elements.count, r->limits->text), &shown) == CF_OK &&
         goc_is_text(shown, shown.size < elements.count)))
        return read_text(r, value, r->limits->text, out);
    CF_TRY(begin_items(r->arena, GOC_DATUM_LIST, take_items(r, elements.count, r->limits->length, depth), out));
    for (size_t i = 0; i < out->count; i++)
        CF_TRY(read_datum(r, goc_element(&elements, i), depth + 1, &out->items[i]));
    return CF_OK;
}

static enum cf_status read_struct(struct reader *r, struct goc_value value, unsigned depth, struct goc_datum *out)
{
    struct goc_instant time;
    if (strcmp(value.type->name, "time.Time") == 0 && goc_read_instant(value, &time) == CF_OK) {
        struct cf_text text = cf_text_begin(r->arena);
        goc_append_instant(&text, time.unix_seconds, time.nanoseconds, time.zone);
        return finish_text(&text, out);
    }
    if (strstr(value.type->name, "atomic.") != NULL && goc_unwrap(value).type != value.type)
        return read_datum(r, goc_unwrap(value), depth, out);
    const struct goc_type_parts *parts = goc_type_parts(value.type);
    size_t count = take_items(r, parts->field_count, UINT64_MAX, depth);
    CF_TRY(begin_items(r->arena, GOC_DATUM_RECORD, count, out));
    out->count = 0;
    for (const struct goc_field *field = parts->fields; count > 0; field++, count--) {
        if (strcmp(field->name, "_") == 0)
            continue;
        struct goc_datum *item = &out->items[out->count++];
        item->key = field->name;
        CF_TRY(read_datum(r, goc_value_part(value, field->type, field->offset), depth + 1, item));
    }
    return CF_OK;
}

/* As in encoding/json, a string or an integer is the key of a record. Other keys give a list of pairs. */
static enum cf_status read_entry(struct reader *r, struct goc_value key, struct goc_value elem, unsigned depth,
                                 bool is_pair, struct goc_datum *out)
{
    if (is_pair) {
        CF_TRY(begin_items(r->arena, GOC_DATUM_RECORD, 2, out));
        out->items[0].key = "key";
        out->items[1].key = "value";
        CF_TRY(read_datum(r, key, depth, &out->items[0]));
        return read_datum(r, elem, depth, &out->items[1]);
    }
    int64_t number = 0;
    if (key.type->kind == GOC_KIND_STRING) {
        CF_TRY(read_text(r, key, CF_MAX_MESSAGE, out));
        out->key = out->text;
    } else {
        CF_TRY(goc_read_int(key, &number));
        out->key = cf_arena_printf(r->arena, goc_is_signed(key.type->kind) ? "%" PRId64 : "%" PRIu64, number);
    }
    return out->key != NULL ? read_datum(r, elem, depth, out) : CF_NO_MEMORY;
}

static enum cf_status read_map(struct reader *r, struct goc_value value, cf_addr map, unsigned depth,
                               struct goc_datum *out)
{
    const struct goc_type_parts *parts = goc_type_parts(value.type);
    uint64_t length = 0;
    CF_TRY(parts->key != NULL ? goc_map_length(value.rt, map, &length) : CF_INVALID);
    enum goc_kind kind = parts->key->kind;
    bool is_pair = kind != GOC_KIND_STRING && (kind < GOC_KIND_INT || kind > GOC_KIND_UINTPTR);
    size_t count = take_items(r, length, r->limits->length, depth);
    struct goc_map_entries entries = { .most = CF_MAX(count, CF_MIN(r->limits->total, (size_t)UINT16_MAX)) };
    enum cf_status status = count > 0 ? goc_sort_entries(value.rt, value.type, map, &entries) : CF_OK;
    if (status == CF_OK)
        status =
            begin_items(r->arena, is_pair ? GOC_DATUM_LIST : GOC_DATUM_RECORD, CF_MIN(count, entries.all.len), out);
    for (size_t i = 0; status == CF_OK && i < out->count; i++)
        status = read_entry(r, goc_value_at(value.rt, parts->key, entries.all.items[i].key),
                            goc_value_at(value.rt, parts->elem, entries.all.items[i].elem), depth + 1, is_pair,
                            &out->items[i]);
    cf_arena_fini(&entries.arena);
    return status;
}

/* Starts a record with the address, and room for `more` items. */
static enum cf_status begin_reference(struct reader *r, cf_addr addr, size_t more, struct goc_datum *out)
{
    CF_TRY(begin_items(r->arena, GOC_DATUM_RECORD, 1 + more, out));
    out->items[0] = (struct goc_datum){ "address", GOC_DATUM_ADDRESS, .bits = addr };
    return CF_OK;
}

static enum cf_status read_channel(struct reader *r, struct goc_runtime *rt, cf_addr addr, struct goc_datum *out)
{
    struct goc_channel channel;
    CF_TRY(goc_read_channel(rt, addr, &channel));
    CF_TRY(begin_reference(r, addr, 3, out));
    out->items[1] = (struct goc_datum){ "len", GOC_DATUM_UINT, .bits = channel.len };
    out->items[2] = (struct goc_datum){ "cap", GOC_DATUM_UINT, .bits = channel.cap };
    out->items[3] = (struct goc_datum){ "closed", GOC_DATUM_BOOL, .bits = channel.closed };
    return CF_OK;
}

static enum cf_status read_func(struct reader *r, struct goc_runtime *rt, cf_addr closure, struct goc_datum *out)
{
    cf_addr code = 0;
    struct goc_func func;
    CF_TRY(cf_mem_word(rt->mem, closure, &code));
    CF_TRY(begin_reference(r, closure, 1, out));
    out->items[1] = (struct goc_datum){ "function", GOC_DATUM_TEXT,
                                        .text = goc_func_at(rt->program, code, &func) ? func.name : NULL };
    return CF_OK;
}

static enum cf_status read_pointer(struct reader *r, struct goc_value value, cf_addr addr, unsigned depth,
                                   struct goc_datum *out)
{
    struct goc_value target = goc_deref(value);
    /* Generic code uses one go.shape type for all pointers, so its element type says nothing. */
    bool is_typed = target.type->kind != GOC_KIND_INVALID && !cf_has_prefix(value.type->name, "go.shape.*");
    bool follows = is_typed && take_items(r, 1, 1, depth) > 0;
    CF_TRY(begin_reference(r, addr, follows, out));
    if (!follows)
        return CF_OK;
    out->items[1].key = "value";
    return read_datum(r, target, depth, &out->items[1]);
}

static enum cf_status read_word(struct reader *r, struct goc_value value, unsigned depth, struct goc_datum *out)
{
    struct goc_scalar scalar;
    CF_TRY(goc_read_scalar(value, &scalar));
    enum goc_kind kind = value.type->kind;
    if (scalar.kind == GOC_SCALAR_OTHER)
        return CF_UNSUPPORTED;
    if (scalar.kind == GOC_SCALAR_FLOAT) {
        *out = real_datum(out->key, scalar.real);
        return CF_OK;
    }
    if (kind <= GOC_KIND_UINTPTR) {
        enum goc_datum_kind as = kind == GOC_KIND_BOOL ? GOC_DATUM_BOOL
                                 : scalar.is_unsigned  ? GOC_DATUM_UINT
                                                       : GOC_DATUM_INT;
        *out = (struct goc_datum){ out->key, kind == GOC_KIND_UINTPTR ? GOC_DATUM_ADDRESS : as, .bits = scalar.bits };
        return CF_OK;
    }
    if (scalar.bits == 0)
        return CF_NIL;
    if (kind == GOC_KIND_MAP)
        return read_map(r, value, scalar.bits, depth, out);
    if (kind == GOC_KIND_CHAN)
        return read_channel(r, value.rt, scalar.bits, out);
    return kind == GOC_KIND_FUNC ? read_func(r, value.rt, scalar.bits, out)
                                 : read_pointer(r, value, scalar.bits, depth, out);
}

static enum cf_status read_by_kind(struct reader *r, struct goc_value value, unsigned depth, struct goc_datum *out)
{
    CF_TRY(value.status);
    switch (value.type->kind) {
    case GOC_KIND_STRING:
        return read_text(r, value, r->limits->text, out);
    case GOC_KIND_ARRAY:
    case GOC_KIND_SLICE:
        return read_sequence(r, value, depth, out);
    case GOC_KIND_STRUCT:
        return read_struct(r, value, depth, out);
    case GOC_KIND_INTERFACE:
        return read_datum(r, goc_dynamic_value(value), depth, out);
    case GOC_KIND_COMPLEX64:
    case GOC_KIND_COMPLEX128:
        return read_complex(r, value, out);
    default:
        return read_word(r, value, depth, out);
    }
}

static enum cf_status read_datum(struct reader *r, struct goc_value value, unsigned depth, struct goc_datum *out)
{
    enum cf_status status = ++r->nesting > 2 * CF_MAX_NESTING ? CF_LIMIT : read_by_kind(r, value, depth, out);
    r->nesting--;
    r->cut |= status == CF_LIMIT;
    if (status == CF_OK || status == CF_NO_MEMORY || status == CF_CANCELLED)
        return status;
    *out = (struct goc_datum){ out->key };
    return status == CF_NIL ? CF_OK : goc_error_datum(r->arena, cf_status_text(status), out);
}

enum cf_status goc_read_datum(struct cf_arena *arena, struct goc_value value, const struct goc_format_limits *limits,
                              struct goc_datum *out, bool *cut)
{
    struct reader r = { arena, limits, limits->total };
    CF_TRY(read_datum(&r, value, 0, out));
    *cut |= r.cut;
    return CF_OK;
}
