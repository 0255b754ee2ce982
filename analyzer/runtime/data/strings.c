#include "analyzer/runtime/data/strings.h"

#include "corefile/base/limits.h"
#include "corefile/base/text.h"
#include "corefile/base/unicode.h"

struct goc_value goc_string_at(struct goc_runtime *rt, cf_addr addr)
{
    static const struct goc_type narrow = { .name = "string", .kind = GOC_KIND_STRING, .size = 8 };
    static const struct goc_type wide = { .name = "string", .kind = GOC_KIND_STRING, .size = 16 };
    return goc_value_at(rt, rt->mem->word_size == sizeof(uint64_t) ? &wide : &narrow, addr);
}

enum cf_status goc_read_text(struct goc_runtime *rt, cf_addr data, uint64_t length, const char **out)
{
    size_t kept = CF_MIN(length, (uint64_t)CF_MAX_MESSAGE);
    const uint8_t *bytes = NULL;
    if (kept > 0)
        CF_TRY(cf_mem_view(rt->mem, data, kept, &bytes));
    if (kept == length && (kept == 0 || memchr(bytes, 0, kept) == NULL)) {
        const char *copy = kept > 0 ? cf_arena_copy(rt->query->arena, bytes, kept) : "";
        if (copy == NULL)
            return CF_NO_MEMORY;
        *out = copy;
        return CF_OK;
    }
    struct cf_text text = cf_text_begin(rt->query->arena);
    kept = goc_utf8_prefix(bytes, length, kept);
    for (size_t at = 0; at < kept; at++) {
        size_t run = strnlen((const char *)bytes + at, kept - at);
        cf_text_append(&text, bytes + at, run);
        at += run;
        if (at < kept)
            cf_text_printf(&text, "\\x00");
    }
    if (kept < length)
        cf_text_printf(&text, "…");
    if (text.failed)
        return CF_NO_MEMORY;
    *out = cf_text_finish(&text);
    return CF_OK;
}

enum cf_status goc_read_string(struct goc_value value, const char **out)
{
    cf_addr data = 0;
    uint64_t length;
    CF_TRY(value.status);
    CF_TRY(value.type->kind == GOC_KIND_STRING ? goc_read_word(value, 1, &length) : CF_INVALID);
    CF_TRY(cf_sign_extend(length, value.rt->mem->word_size) >= 0 ? CF_OK : CF_INVALID);
    CF_TRY(length > 0 ? goc_read_word(value, 0, &data) : CF_OK);
    return goc_read_text(value.rt, data, length, out);
}
