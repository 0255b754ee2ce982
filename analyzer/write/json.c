/* The sink, as JSON. It streams, since a report can be far larger than a tree of it could be in memory. */
#include "analyzer/write/sink.h"

#include "analyzer/values/format/secrets.h"
#include "analyzer/write/visible.h"
#include "corefile/base/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    INDENT = 2,
    FLUSH_SIZE = 1 << 16,
    MAX_SHARED_BYTES = 16 << 20
};

struct shared_value {
    void (*describe)(struct goc_sink *out, const void *item);
    size_t size;
    const char *json;
};

struct shared_values {
    struct cf_arena arena;
    struct cf_map by_item;
    size_t bytes;
};

struct goc_sink {
    FILE *stream; /* NULL while a shared value is collected in `buffer` */
    struct goc_sink_options options;
    struct cf_text buffer;
    struct cf_text cleaned;
    struct shared_values *shared;
    struct cf_arena arena;
    enum cf_status status;
    size_t depth;
    bool has_items; /* the innermost open record or list does */
};

static void flush(struct goc_sink *out)
{
    if (out->buffer.len > 0 && !ferror(out->stream))
        fwrite(out->buffer.data, 1, out->buffer.len, out->stream);
    out->buffer.len = 0;
}

static void append(struct goc_sink *out, const char *bytes, size_t size)
{
    struct cf_text *buffer = &out->buffer;
    if (buffer->cap - buffer->len <= size) {
        cf_text_append(buffer, bytes, size);
        return;
    }
    /* Most pieces are a byte or two, for which a call would cost more than the copy. */
    memcpy(buffer->data + buffer->len, bytes, size);
    buffer->len += size;
}

static void fail(struct goc_sink *out, enum cf_status status)
{
    if (out->status == CF_OK)
        out->status = status;
}

static void sink_init(struct goc_sink *out, FILE *stream, struct goc_sink_options options)
{
    *out = (struct goc_sink){ .stream = stream, .options = options };
    out->buffer = out->cleaned = cf_text_begin(&out->arena);
}

static enum cf_status sink_fini(struct goc_sink *out)
{
    if (out->buffer.failed || out->cleaned.failed)
        fail(out, CF_NO_MEMORY);
    cf_arena_fini(&out->arena);
    return out->status;
}

enum cf_status goc_sink_open(FILE *stream, struct goc_sink_options options, struct goc_sink **out)
{
    struct goc_sink *sink = malloc(sizeof *sink);
    if (sink == NULL)
        return CF_NO_MEMORY;
    sink_init(sink, stream, options);
    sink->shared = CF_NEW(&sink->arena, struct shared_values, 1);
    if (sink->shared == NULL) {
        sink_fini(sink);
        free(sink);
        return CF_NO_MEMORY;
    }
    *out = sink;
    return CF_OK;
}

enum cf_status goc_sink_close(struct goc_sink *out)
{
    append(out, "\n", 1);
    flush(out);
    cf_arena_fini(&out->shared->arena);
    enum cf_status status = sink_fini(out);
    free(out);
    return status;
}

/* `text` is valid UTF-8. JSON allows DEL, C1 controls and direction marks as they are, but terminals obey them. */
static void append_escaped(struct goc_sink *out, const char *text)
{
    static const char special[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    for (size_t length; *text != '\0'; text += length) {
        uint32_t code_point = ' ';
        length = goc_utf8_decode(text, &code_point);
        length += length == 0;
        const char *found = strchr(special, *text);
        if (found != NULL)
            append(out, (char[]){ '\\', letters[found - special] }, 2);
        else if (code_point < ' ')
            cf_text_printf(&out->buffer, "\\u%04X", code_point);
        else if (goc_is_hidden_character(code_point))
            cf_text_printf(&out->buffer, "\\u%04x", code_point);
        else
            append(out, text, length);
    }
}

static bool needs_no_escape(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static void write_string(struct goc_sink *out, const char *text)
{
    size_t length = 0;
    while (needs_no_escape(text[length]))
        length++;
    append(out, "\"", 1);
    append(out, text, length);
    if (text[length] != '\0') {
        out->cleaned.len = 0;
        goc_append_valid(&out->cleaned, text + length);
        if (!out->cleaned.failed)
            append_escaped(out, out->cleaned.data);
    }
    append(out, "\"", 1);
}

static void break_line(struct goc_sink *out)
{
    if (out->options.one_line)
        return;
    append(out, "\n", 1);
    for (size_t i = 0; i < out->depth; i++)
        append(out, "  ", INDENT);
}

static void begin_value(struct goc_sink *out, const char *key)
{
    if (out->stream != NULL && out->buffer.len >= FLUSH_SIZE)
        flush(out);
    if (out->has_items)
        append(out, ",", 1);
    if (out->depth > 0)
        break_line(out);
    out->has_items = true;
    if (key == NULL)
        return;
    write_string(out, key);
    append(out, ":", 1);
    if (!out->options.one_line)
        append(out, " ", 1);
}

static void put_json(struct goc_sink *out, const char *key, const char *json, size_t size)
{
    begin_value(out, key);
    append(out, json, size);
}

static void begin_container(struct goc_sink *out, const char *key, char bracket)
{
    put_json(out, key, &bracket, 1);
    out->depth++;
    out->has_items = false;
}

static void end_container(struct goc_sink *out, char bracket)
{
    out->depth--;
    if (out->has_items)
        break_line(out);
    append(out, &bracket, 1);
    out->has_items = true;
}

void goc_begin_record(struct goc_sink *out, const char *key)
{
    begin_container(out, key, '{');
}

void goc_end_record(struct goc_sink *out)
{
    end_container(out, '}');
}

void goc_begin_list(struct goc_sink *out, const char *key)
{
    begin_container(out, key, '[');
}

void goc_end_list(struct goc_sink *out)
{
    end_container(out, ']');
}

void goc_put_null(struct goc_sink *out, const char *key)
{
    put_json(out, key, "null", strlen("null"));
}

void goc_put_name(struct goc_sink *out, const char *key, const char *name)
{
    if (name == NULL) {
        goc_put_null(out, key);
        return;
    }
    begin_value(out, key);
    write_string(out, name);
}

void goc_put_names(struct goc_sink *out, const char *key, const char *const *names, size_t count)
{
    goc_begin_list(out, key);
    for (size_t i = 0; i < count; i++)
        goc_put_name(out, NULL, names[i]);
    goc_end_list(out);
}

static const char *shown_text(struct goc_sink *out, const char *text)
{
    return out->options.conceal ? goc_conceal(&out->arena, text) : text;
}

void goc_put_text(struct goc_sink *out, const char *key, const char *text)
{
    goc_put_name(out, key, out->options.redact ? NULL : shown_text(out, text));
}

void goc_put_word(struct goc_sink *out, const char *key, uint64_t value)
{
    goc_put_addr_if(out, key, !out->options.redact, value);
}

void goc_put_text_pair(struct goc_sink *out, const char *key, const char *text)
{
    if (!out->options.redact)
        goc_put_name(out, key != NULL ? key : "", shown_text(out, text));
}

/* Writes digits that end at `end`, several times faster than printf, and gives their start. */
static inline char *digits_before(char *end, uint64_t value, unsigned base)
{
    do {
        *--end = "0123456789abcdef"[value % base];
        value /= base;
    } while (value != 0);
    return end;
}

static void put_decimal(struct goc_sink *out, const char *key, bool negative, uint64_t magnitude, bool quoted)
{
    char text[24];
    char *end = text + sizeof text;
    end[-1] = '"';
    char *start = digits_before(end - quoted, magnitude, 10);
    if (negative)
        *--start = '-';
    if (quoted)
        *--start = '"';
    put_json(out, key, start, (size_t)(end - start));
}

static const char *exact_key(struct goc_sink *out, const char *key)
{
    const char *name = cf_arena_printf(&out->arena, "%s_exact", key);
    if (name == NULL)
        fail(out, CF_NO_MEMORY);
    return name;
}

static void put_integer(struct goc_sink *out, const char *key, bool negative, uint64_t magnitude)
{
    put_decimal(out, key, negative, magnitude, false);
    if (magnitude > GOC_MAX_EXACT && key != NULL)
        put_decimal(out, exact_key(out, key), negative, magnitude, true);
}

void goc_put_count(struct goc_sink *out, const char *key, uint64_t value)
{
    put_integer(out, key, false, value);
}

/* Gives the largest. */
static uint64_t put_list(struct goc_sink *out, const char *key, const uint64_t *values, size_t count, bool quoted)
{
    uint64_t largest = 0;
    goc_begin_list(out, key);
    for (size_t i = 0; i < count; i++) {
        put_decimal(out, NULL, false, values[i], quoted);
        largest = values[i] > largest ? values[i] : largest;
    }
    goc_end_list(out);
    return largest;
}

void goc_put_counts(struct goc_sink *out, const char *key, const uint64_t *values, size_t count)
{
    if (put_list(out, key, values, count, false) > GOC_MAX_EXACT)
        put_list(out, exact_key(out, key), values, count, true);
}

void goc_put_int(struct goc_sink *out, const char *key, int64_t value)
{
    put_integer(out, key, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void goc_put_addr(struct goc_sink *out, const char *key, cf_addr addr)
{
    char text[24] = { 0 };
    char *start = digits_before(text + sizeof text - 1, addr, 16);
    *--start = 'x';
    *--start = '0';
    goc_put_name(out, key, start);
}

void goc_put_real(struct goc_sink *out, const char *key, double value)
{
    if (!isfinite(value)) {
        goc_put_null(out, key);
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    char *comma = strchr(text, ','); /* the calling program may have set a locale */
    if (comma != NULL)
        *comma = '.';
    put_json(out, key, text, strlen(text));
}

void goc_put_bool(struct goc_sink *out, const char *key, bool value)
{
    const char *word = value ? "true" : "false";
    put_json(out, key, word, strlen(word));
}

void goc_put_count_if(struct goc_sink *out, const char *key, bool known, uint64_t value)
{
    if (known)
        goc_put_count(out, key, value);
    else
        goc_put_null(out, key);
}

void goc_put_int_if(struct goc_sink *out, const char *key, bool known, int64_t value)
{
    if (known)
        goc_put_int(out, key, value);
    else
        goc_put_null(out, key);
}

void goc_put_addr_if(struct goc_sink *out, const char *key, bool known, cf_addr addr)
{
    if (known)
        goc_put_addr(out, key, addr);
    else
        goc_put_null(out, key);
}

/* Keeping a value only saves time, so one that finds no room is described again when it is next needed. */
static void keep(struct shared_values *shared, const void *item, struct shared_value value)
{
    if (shared->bytes + value.size > MAX_SHARED_BYTES)
        return;
    value.json = cf_arena_copy(&shared->arena, value.json, value.size);
    const void *kept = value.json != NULL ? cf_arena_copy(&shared->arena, &value, sizeof value) : NULL;
    if (kept != NULL && cf_map_put(&shared->arena, &shared->by_item, (uintptr_t)item, kept) == CF_OK)
        shared->bytes += sizeof value + value.size;
}

void goc_put_shared(struct goc_sink *out, const char *key, const void *item,
                    void (*describe)(struct goc_sink *out, const void *item))
{
    const struct shared_value *kept = cf_map_get(&out->shared->by_item, (uintptr_t)item);
    if (kept != NULL && kept->describe == describe) {
        put_json(out, key, kept->json, kept->size);
        return;
    }
    struct goc_sink inner;
    sink_init(&inner, NULL, (struct goc_sink_options){ .redact = out->options.redact, .one_line = true });
    inner.shared = out->shared;
    describe(&inner, item);
    if (inner.buffer.len > 0) {
        put_json(out, key, inner.buffer.data, inner.buffer.len);
        keep(out->shared, item, (struct shared_value){ describe, inner.buffer.len, inner.buffer.data });
    } else {
        fail(out, CF_NO_MEMORY);
    }
    fail(out, sink_fini(&inner));
}
