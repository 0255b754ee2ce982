#include "analyzer/values/format/format.h"

#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/values/format/context.h"
#include "analyzer/values/format/format_readable.h"
#include "analyzer/values/format/instant.h"
#include "analyzer/values/format/literal.h"
#include "analyzer/values/format/map_entries.h"
#include "analyzer/values/format/outline.h"
#include "analyzer/values/format/secrets.h"
#include "analyzer/values/variables/variables.h"
#include "corefile/base/limits.h"

#include <inttypes.h>

const struct goc_format_limits goc_brief_limits = {
    .depth = 2, .length = 8, .text = 80, .total = 240, .conceals = true
};

enum {
    PLAIN_FLOAT_DIGITS = 21,
    MAX_STEPS = 4 * CF_MAX_NESTING, /* interfaces and pointers nest without adding a level */
};

static void write_value(struct goc_formatter *f, struct goc_value value, enum goc_typing typing);

static enum cf_status note_loss(struct goc_formatter *f, enum cf_status status)
{
    f->loss = status == CF_NOT_DUMPED || status == CF_TRUNCATED ? status : f->loss;
    return status;
}

static enum cf_status write_nil(struct goc_formatter *f, const struct goc_type *type, enum goc_typing typing)
{
    if (typing == GOC_TYPE_UNKNOWN)
        goc_write_conversion(f, type, 0);
    else
        goc_write_text(f, "nil");
    return CF_OK;
}

static enum cf_status write_float(struct goc_formatter *f, struct goc_value value, uint64_t offset, size_t width)
{
    uint64_t bits = 0;
    CF_TRY(goc_read_bits(value, offset, width, &bits));
    goc_append_float(&f->out, goc_float_from_bits(bits, width), width, PLAIN_FLOAT_DIGITS);
    return CF_OK;
}

static enum cf_status write_number(struct goc_formatter *f, struct goc_value value)
{
    enum goc_kind kind = value.type->kind;
    size_t size = value.type->size;
    if (kind == GOC_KIND_FLOAT32 || kind == GOC_KIND_FLOAT64)
        return write_float(f, value, 0, size);
    if (kind == GOC_KIND_COMPLEX64 || kind == GOC_KIND_COMPLEX128) {
        goc_write_text(f, "complex(");
        CF_TRY(write_float(f, value, 0, size / 2));
        goc_write_text(f, ", ");
        CF_TRY(write_float(f, value, size / 2, size / 2));
        goc_write_text(f, ")");
        return CF_OK;
    }
    uint64_t bits = 0;
    CF_TRY(goc_read_bits(value, 0, size, &bits));
    if (kind == GOC_KIND_BOOL)
        goc_write_text(f, bits != 0 ? "true" : "false");
    else if (strcmp(value.type->name, "time.Duration") == 0)
        goc_append_duration(&f->out, (int64_t)bits);
    else if (goc_is_signed(kind))
        cf_text_printf(&f->out, "%" PRId64, cf_sign_extend(bits, size));
    else
        cf_text_printf(&f->out, kind == GOC_KIND_UINTPTR ? "%#" PRIx64 : "%" PRIu64, bits);
    return CF_OK;
}

static enum cf_status write_string(struct goc_formatter *f, struct goc_value value)
{
    struct goc_elements text;
    struct cf_bytes shown;
    CF_TRY(goc_read_elements(value, &text));
    CF_TRY(goc_read_bytes(text.first, CF_MIN(text.count, f->limits->text), &shown));
    goc_write_quoted(f, shown, text.count);
    return CF_OK;
}

static enum cf_status write_basic(struct goc_formatter *f, struct goc_value value, enum goc_typing typing)
{
    const char *name = value.type->name;
    bool convert = typing == GOC_TYPE_UNKNOWN && strcmp(name, "string") != 0 && strcmp(name, "bool") != 0;
    if (convert) {
        goc_write_name(f, name);
        goc_write_text(f, "(");
    }
    CF_TRY(value.type->kind == GOC_KIND_STRING ? write_string(f, value) : write_number(f, value));
    goc_write_text(f, convert ? ")" : "");
    return CF_OK;
}

static enum cf_status write_sequence(struct goc_formatter *f, struct goc_value value, enum goc_typing typing)
{
    struct goc_elements elements;
    CF_TRY(goc_read_elements(value, &elements));
    if (elements.nil)
        return write_nil(f, value.type, typing);
    struct cf_bytes shown;
    if (elements.first.type->kind == GOC_KIND_UINT8 &&
        goc_read_bytes(elements.first, CF_MIN(elements.count, f->limits->text), &shown) == CF_OK &&
        goc_is_text(shown, shown.size < elements.count)) {
        goc_write_name(f, strcmp(value.type->name, "[]uint8") == 0 ? "[]byte" : value.type->name);
        goc_write_text(f, "(");
        goc_write_quoted(f, shown, elements.count);
        goc_write_text(f, ")");
        return CF_OK;
    }
    uint64_t most = CF_MIN(elements.count, f->limits->length);
    /* A mapped file is mostly not in the core, which is said once. */
    if (elements.first.type->kind == GOC_KIND_UINT8 && most > 1 && goc_read_bytes(elements.first, 1, &shown) != CF_OK &&
        goc_read_bytes(goc_element(&elements, most - 1), 1, &shown) != CF_OK)
        most = 1;
    goc_open_list(f, value.type, typing);
    uint64_t i = 0;
    for (; goc_next_item(f, i, most); i++)
        goc_write_item(f, goc_element(&elements, i), GOC_TYPE_IMPLIED);
    goc_close_list(f, i, elements.count);
    return CF_OK;
}

static void write_fields(struct goc_formatter *f, struct goc_value value)
{
    const struct goc_type_parts *parts = goc_type_parts(value.type);
    uint64_t shown = 0;
    for (size_t i = 0; i < parts->field_count; i++) {
        const struct goc_field *field = &parts->fields[i];
        if (strcmp(field->name, "_") == 0)
            continue;
        if (!goc_next_item(f, shown, UINT64_MAX)) {
            goc_write_text(f, shown > 0 ? GOC_LIST_NEXT "..." : "...");
            break;
        }
        shown++;
        struct goc_value part = goc_value_part(value, field->type, field->offset);
        bool by_reference = field->name[0] == '&' && goc_deref(part).status == CF_OK;
        goc_write_name(f, field->name + by_reference);
        goc_write_text(f, ": ");
        if (f->limits->conceals && part.type->kind == GOC_KIND_STRING &&
            (goc_names_secret(field->name) ||
             (goc_is_type(value, "net/http.Cookie") && strcmp(field->name, "Value") == 0)))
            goc_write_text(f, GOC_CONCEALED);
        else
            goc_write_item(f, by_reference ? goc_deref(part) : part, GOC_TYPE_DECLARED);
    }
    goc_write_text(f, GOC_LIST_CLOSE);
}

static enum cf_status write_struct(struct goc_formatter *f, struct goc_value value, enum goc_typing typing)
{
    struct goc_instant time;
    if (strcmp(value.type->name, "time.Time") == 0 && goc_read_instant(value, &time) == CF_OK) {
        goc_write_text(f, "time.Time(");
        goc_append_instant(&f->out, time.unix_seconds, time.nanoseconds, time.zone);
        goc_write_text(f, ")");
        return CF_OK;
    }
    goc_open_list(f, value.type, typing);
    if (cf_has_prefix(value.type->name, "sync/atomic.Pointer[") && goc_unwrap(value).type->kind == GOC_KIND_POINTER) {
        goc_write_text(f, "v: ");
        write_value(f, goc_unwrap(value), GOC_TYPE_DECLARED);
        goc_write_text(f, GOC_LIST_CLOSE);
    } else {
        write_fields(f, value);
    }
    return CF_OK;
}

/* Whether the same place, as the same type, is already being written further out. */
static bool is_on_path(const struct goc_formatter *f, struct goc_value value)
{
    for (size_t i = 0; goc_has_address(value) && i < f->steps; i++) {
        if (goc_has_address(f->path[i]) && f->path[i].addr == value.addr && f->path[i].type == value.type)
            return true;
    }
    return false;
}

static enum cf_status write_pointer(struct goc_formatter *f, struct goc_value value, cf_addr addr,
                                    enum goc_typing typing)
{
    const struct goc_type *elem = goc_type_parts(value.type)->elem;
    struct goc_value target = goc_value_at(f->rt, elem, addr);
    struct cf_bytes first;
    if (!f->limits->as_structs && elem != NULL && goc_is_derived_context(elem) && goc_write_context(f, target) == CF_OK)
        return CF_OK;
    /* Generic code uses one go.shape type for all pointers, so its element type says nothing. */
    if (elem == NULL || elem->kind == GOC_KIND_INVALID || cf_has_prefix(value.type->name, "go.shape.*") ||
        goc_is_at_limit(f) || is_on_path(f, target) ||
        note_loss(f, goc_read_bytes(target, CF_MIN(elem->size, 1), &first)) != CF_OK) {
        goc_write_conversion(f, value.type, addr);
        goc_write_text(f, is_on_path(f, target) ? " /* cycle */" : "");
        return CF_OK;
    }
    bool literal = elem->kind == GOC_KIND_STRUCT || elem->kind == GOC_KIND_ARRAY;
    goc_write_text(f, "&");
    write_value(f, target, literal && typing != GOC_TYPE_UNKNOWN ? GOC_TYPE_DECLARED : GOC_TYPE_UNKNOWN);
    return CF_OK;
}

/* Most headers have one value, which needs no list. */
static void write_map_element(struct goc_formatter *f, const struct goc_type *type, const struct goc_map_entry *entry)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    struct goc_value elem = goc_value_at(f->rt, parts->elem, entry->elem);
    uint64_t length;
    if (goc_conceals_entry(f, goc_value_at(f->rt, parts->key, entry->key)))
        goc_write_text(f, GOC_CONCEALED);
    else if (!f->limits->as_structs && strcmp(type->name, "net/http.Header") == 0 &&
             goc_read_length(elem, &length) == CF_OK && length == 1)
        goc_write_item(f, goc_index(elem, 0), GOC_TYPE_IMPLIED);
    else
        goc_write_item(f, elem, GOC_TYPE_IMPLIED);
}

static enum cf_status write_map(struct goc_formatter *f, struct goc_value value, cf_addr map, enum goc_typing typing)
{
    const struct goc_type_parts *parts = goc_type_parts(value.type);
    uint64_t count = 0;
    CF_TRY(goc_map_length(f->rt, map, &count));
    /* Of a map far too large to show, the first entries in memory are sorted. */
    struct goc_map_entries entries = { .most =
                                           CF_MAX(f->limits->length, CF_MIN(f->limits->total, (size_t)UINT16_MAX)) };
    enum cf_status status =
        goc_is_at_limit(f) || count == 0 ? CF_OK : goc_sort_entries(f->rt, value.type, map, &entries);
    goc_open_list(f, value.type, typing);
    uint64_t i = 0;
    for (; goc_next_item(f, i, CF_MIN(entries.all.len, f->limits->length)); i++) {
        goc_write_item(f, goc_value_at(f->rt, parts->key, entries.all.items[i].key), GOC_TYPE_IMPLIED);
        goc_write_text(f, ": ");
        write_map_element(f, value.type, &entries.all.items[i]);
    }
    goc_close_list(f, i, count);
    if (note_loss(f, status) != CF_OK)
        cf_text_printf(&f->out, " /* partly unreadable: %s */", cf_status_text(status));
    cf_arena_fini(&entries.arena);
    return CF_OK;
}

static enum cf_status write_channel(struct goc_formatter *f, struct goc_value value, cf_addr addr)
{
    struct goc_channel channel;
    CF_TRY(goc_read_channel(f->rt, addr, &channel));
    goc_open_list(f, value.type, GOC_TYPE_DECLARED);
    uint64_t i = 0;
    for (; goc_next_item(f, i, CF_MIN(channel.len, f->limits->length)); i++)
        goc_write_item(f, goc_value_at(f->rt, goc_type_parts(value.type)->elem, goc_channel_value(&channel, i)),
                       GOC_TYPE_IMPLIED);
    goc_close_list(f, i, channel.len);
    cf_text_printf(&f->out, " /* len %" PRIu64 ", cap %" PRIu64 "%s */", channel.len, channel.cap,
                   channel.closed ? ", closed" : "");
    return CF_OK;
}

static enum cf_status write_func(struct goc_formatter *f, struct goc_value value, cf_addr closure)
{
    cf_addr code = 0;
    struct goc_func func;
    CF_TRY(cf_mem_word(f->rt->mem, closure, &code));
    if (!goc_func_at(f->rt->program, code, &func) || func.name == NULL) {
        goc_write_conversion(f, value.type, closure);
        return CF_OK;
    }
    goc_write_name(f, func.name);
    const struct goc_type *captured = goc_closure_type(f->rt, code);
    if (captured != NULL) {
        goc_write_text(f, GOC_LIST_OPEN);
        write_fields(f, goc_value_at(f->rt, captured, closure));
    }
    return CF_OK;
}

static enum cf_status write_reference(struct goc_formatter *f, struct goc_value value, enum goc_typing typing)
{
    cf_addr addr = 0;
    CF_TRY(goc_read_word(value, 0, &addr));
    if (addr == 0)
        return write_nil(f, value.type, typing);
    switch (value.type->kind) {
    case GOC_KIND_MAP:
        return write_map(f, value, addr, typing);
    case GOC_KIND_CHAN:
        return write_channel(f, value, addr);
    case GOC_KIND_FUNC:
        return write_func(f, value, addr);
    default:
        return write_pointer(f, value, addr, typing);
    }
}

static enum cf_status write_by_kind(struct goc_formatter *f, struct goc_value value, enum goc_typing typing)
{
    CF_TRY(value.status);
    if ((value.type->kind == GOC_KIND_STRUCT || value.type->kind == GOC_KIND_SLICE) && goc_write_readable(f, value))
        return CF_OK;
    switch (value.type->kind) {
    case GOC_KIND_INVALID:
        return CF_UNSUPPORTED;
    case GOC_KIND_ARRAY:
    case GOC_KIND_SLICE:
        return write_sequence(f, value, typing);
    case GOC_KIND_STRUCT:
        return write_struct(f, value, typing);
    case GOC_KIND_INTERFACE:
        write_value(f, goc_dynamic_value(value), GOC_TYPE_UNKNOWN);
        return CF_OK;
    case GOC_KIND_CHAN:
    case GOC_KIND_FUNC:
    case GOC_KIND_MAP:
    case GOC_KIND_POINTER:
    case GOC_KIND_UNSAFE_POINTER:
        return write_reference(f, value, typing);
    default:
        return write_basic(f, value, typing);
    }
}

/* A writer that fails has opened no list, so its text can be taken back. */
static void write_value(struct goc_formatter *f, struct goc_value value, enum goc_typing typing)
{
    if (f->steps == MAX_STEPS || is_on_path(f, value)) {
        goc_write_text(f, f->steps == MAX_STEPS ? "..." : "... /* cycle */");
        return;
    }
    size_t start = f->out.len;
    f->path[f->steps++] = value;
    enum cf_status status = note_loss(f, write_by_kind(f, value, typing));
    f->steps--;
    if (status == CF_OK)
        return;
    cf_text_truncate(&f->out, start);
    if (status == CF_NIL)
        goc_write_text(f, "nil");
    else if (status == CF_UNAVAILABLE || status == CF_NOT_FOUND)
        goc_write_text(f, GOC_UNAVAILABLE);
    else
        cf_text_printf(&f->out, "<unreadable: %s>", cf_status_text(status));
}

const char *goc_format_with_loss(struct cf_arena *arena, struct goc_value value, const struct goc_format_limits *limits,
                                 enum cf_status *loss)
{
    struct goc_value path[MAX_STEPS];
    struct goc_formatter f = {
        .rt = value.rt, .limits = limits, .out = cf_text_begin(arena), .path = path, .write_value = write_value
    };
    write_value(&f, value, limits->typing);
    *loss = f.loss;
    const char *marked = cf_text_finish(&f.out);
    const char *text = marked != NULL ? goc_lay_out(arena, marked, limits->width) : NULL;
    return text != NULL ? text : "<out of memory>";
}

const char *goc_format_value(struct cf_arena *arena, struct goc_value value, const struct goc_format_limits *limits)
{
    enum cf_status loss;
    return goc_format_with_loss(arena, value, limits, &loss);
}
