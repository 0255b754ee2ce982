#include "analyzer/values/format/format_readable.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/values/format/context.h"
#include "analyzer/values/format/readable.h"
#include "analyzer/values/format/secrets.h"

enum cf_status goc_write_context(struct goc_formatter *f, struct goc_value value)
{
    struct cf_arena scratch = { 0 };
    struct goc_flat_context flat;
    bool is_read = goc_flatten_context(value, &scratch, &flat) == CF_OK;
    /* Without its request at hand, there is no telling which string repeats a credential. */
    for (size_t i = 0; is_read && f->limits->conceals && i < flat.values.len; i++)
        if (flat.values.items[i].is_string)
            flat.values.items[i] = (struct goc_context_value){ flat.values.items[i].key, "..." };
    const char *text = is_read ? goc_context_text(&scratch, &flat) : NULL;
    if (text != NULL)
        goc_write_text(f, text);
    cf_arena_fini(&scratch);
    return text != NULL ? CF_OK : CF_NOT_FOUND;
}

static enum cf_status write_sync_map(struct goc_formatter *f, struct goc_value value)
{
    struct goc_sync_entries entries = { .most = f->limits->length };
    enum cf_status status = goc_read_sync_map(value, &entries);
    if (status == CF_OK) {
        goc_open_list(f, value.type, GOC_TYPE_DECLARED);
        uint64_t i = 0;
        for (; goc_next_item(f, i, entries.first.len); i++) {
            goc_write_item(f, entries.first.items[i].key, GOC_TYPE_IMPLIED);
            goc_write_text(f, ": ");
            if (goc_conceals_entry(f, goc_dynamic_value(entries.first.items[i].key)))
                goc_write_text(f, GOC_CONCEALED);
            else
                goc_write_item(f, entries.first.items[i].value, GOC_TYPE_IMPLIED);
        }
        goc_close_list(f, i, entries.count);
    }
    cf_arena_fini(&entries.arena);
    return status;
}

/* What goes between the parentheses of url.URL(...) and its like. */
static enum cf_status write_meaning(struct goc_formatter *f, struct goc_value value)
{
    struct goc_elements buffered;
    struct cf_bytes shown;
    if (goc_buffered_bytes(value, &buffered) == CF_OK) {
        CF_TRY(goc_read_bytes(buffered.first, CF_MIN(buffered.count, f->limits->text), &shown));
        goc_write_quoted(f, shown, buffered.count);
        return CF_OK;
    }
    struct goc_value held = goc_held_value(value);
    if (held.status == CF_OK || held.status == CF_NIL) {
        f->write_value(f, held, GOC_TYPE_UNKNOWN);
        return CF_OK;
    }
    struct cf_arena scratch = { 0 };
    struct cf_text text = cf_text_begin(&scratch);
    enum cf_status status = goc_append_readable(value, &text);
    const char *whole = status == CF_OK && text.len > 0 ? cf_text_finish(&text) : "";
    whole = f->limits->conceals ? goc_conceal(&scratch, whole) : whole;
    size_t length = whole != NULL ? strlen(whole) : 0;
    if (status == CF_OK && whole != NULL)
        goc_write_quoted(f, (struct cf_bytes){ (const uint8_t *)whole, CF_MIN(length, f->limits->text) }, length);
    cf_arena_fini(&scratch);
    return status;
}

bool goc_write_readable(struct goc_formatter *f, struct goc_value value)
{
    static const char *const packages[] = { "net", "math/big.", "bytes.", "strings.", "sync", "reflect.", "context." };
    if (f->limits->as_structs || !cf_has_any_prefix(value.type->name, packages, CF_COUNT(packages)))
        return false;
    if (goc_is_derived_context(value.type))
        return goc_write_context(f, value) == CF_OK;
    if (write_sync_map(f, value) == CF_OK)
        return true;
    size_t start = f->out.len;
    goc_write_name(f, value.type->name);
    goc_write_text(f, "(");
    if (write_meaning(f, value) != CF_OK) {
        cf_text_truncate(&f->out, start);
        return false;
    }
    goc_write_text(f, ")");
    return true;
}
