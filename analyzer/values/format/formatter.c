#include "analyzer/values/format/formatter.h"

#include "analyzer/runtime/data/strings.h"
#include "analyzer/values/format/literal.h"
#include "analyzer/values/format/outline.h"
#include "analyzer/values/format/secrets.h"
#include "corefile/base/unicode.h"

#include <inttypes.h>

void goc_write_text(struct goc_formatter *f, const char *text)
{
    cf_text_append(&f->out, text, strlen(text));
}

/* A name in a damaged binary may hold control characters, which would reach the terminal or pass for list marks. */
static void clean_from(struct goc_formatter *f, size_t start)
{
    for (size_t i = start; i < f->out.len; i++) {
        if ((unsigned char)f->out.data[i] < ' ')
            f->out.data[i] = '?';
    }
}

void goc_write_name(struct goc_formatter *f, const char *name)
{
    size_t start = f->out.len;
    goc_append_short_name(&f->out, name);
    clean_from(f, start);
}

bool goc_is_at_limit(const struct goc_formatter *f)
{
    return f->depth >= f->limits->depth || f->out.len >= f->limits->total || f->out.failed;
}

void goc_write_conversion(struct goc_formatter *f, const struct goc_type *type, cf_addr addr)
{
    size_t start = f->out.len;
    cf_text_printf(&f->out, type->kind != GOC_KIND_UNSAFE_POINTER ? "(%s)" : "%s", type->name);
    clean_from(f, start);
    if (addr == 0)
        goc_write_text(f, "(nil)");
    else
        cf_text_printf(&f->out, "(0x%" PRIx64 ")", addr);
}

void goc_open_list(struct goc_formatter *f, const struct goc_type *type, enum goc_typing typing)
{
    if (typing != GOC_TYPE_IMPLIED)
        goc_write_name(f, cf_has_prefix(type->name, "struct {") && typing != GOC_TYPE_UNKNOWN ? "struct" : type->name);
    goc_write_text(f, GOC_LIST_OPEN);
}

bool goc_next_item(struct goc_formatter *f, uint64_t index, uint64_t limit)
{
    if (index >= limit || goc_is_at_limit(f))
        return false;
    goc_write_text(f, index > 0 ? GOC_LIST_NEXT : "");
    return true;
}

void goc_write_item(struct goc_formatter *f, struct goc_value value, enum goc_typing typing)
{
    f->depth++;
    f->write_value(f, value, typing);
    f->depth--;
}

void goc_close_list(struct goc_formatter *f, uint64_t shown, uint64_t count)
{
    if (shown < count)
        cf_text_printf(&f->out, "%s...+%" PRIu64 " more", shown > 0 ? GOC_LIST_NEXT : "", count - shown);
    goc_write_text(f, GOC_LIST_CLOSE);
}

void goc_write_quoted(struct goc_formatter *f, struct cf_bytes shown, uint64_t length)
{
    shown.size = goc_utf8_prefix(shown.data, length, shown.size);
    goc_append_quoted(&f->out, shown);
    if (shown.size < length)
        cf_text_printf(&f->out, "...+%" PRIu64 " more", length - shown.size);
}

bool goc_conceals_entry(const struct goc_formatter *f, struct goc_value key)
{
    const char *text;
    return f->limits->conceals && goc_read_string(key, &text) == CF_OK && goc_names_secret(text);
}
