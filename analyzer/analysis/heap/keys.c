#include "analyzer/analysis/heap/keys.h"

#include "analyzer/analysis/heap/entries.h"
#include "analyzer/runtime/access/value.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    MOST_KEYS = 1 << 14,
    LONGEST_PREFIX = 64,
    LEAST_SHARE = 10, /* a prefix is told if one in so many keys has it */
};

struct sample {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    const struct goc_type *type;
    uint64_t count;
    CF_VEC(const char *) texts; /* cut at LONGEST_PREFIX, or at the first NUL */
    int64_t least;
    int64_t greatest;
};

static bool is_integer(const struct goc_type *type)
{
    return type->kind >= GOC_KIND_INT && type->kind <= GOC_KIND_UINT64;
}

static enum cf_status add_text(struct sample *sample, struct goc_value key)
{
    struct goc_elements text;
    struct cf_bytes bytes = { (const uint8_t *)"", 0 };
    CF_TRY(goc_read_elements(key, &text));
    if (text.count > 0)
        CF_TRY(goc_read_bytes(text.first, CF_MIN(text.count, LONGEST_PREFIX), &bytes));
    const char *copy = cf_arena_copy(sample->arena, bytes.data, bytes.size);
    return copy != NULL ? CF_PUSH(sample->arena, &sample->texts, copy) : CF_NO_MEMORY;
}

static enum cf_status add_key(void *context, cf_addr addr, cf_addr elem)
{
    struct sample *sample = context;
    struct goc_value key = goc_value_at(sample->rt, sample->type, addr);
    (void)elem;
    if (sample->count == MOST_KEYS)
        return CF_LIMIT;
    sample->count++;
    if (!is_integer(sample->type))
        return add_text(sample, key);
    int64_t number;
    CF_TRY(goc_read_int(key, &number));
    sample->least = CF_MIN(sample->least, number);
    sample->greatest = CF_MAX(sample->greatest, number);
    return CF_OK;
}

/* The end of the word at `from`: after the separators that follow it, or before a digit that follows its letters. */
static size_t end_of_word(const char *text, size_t from)
{
    size_t at = from;
    while (isalpha((uint8_t)text[at]) || (uint8_t)text[at] > INT8_MAX)
        at++;
    size_t letters = at;
    while (isalnum((uint8_t)text[at]) || (uint8_t)text[at] > INT8_MAX)
        at++;
    if (text[at] == '\0')
        return letters < at ? letters : from;
    while (text[at] != '\0' && !isalnum((uint8_t)text[at]) && (uint8_t)text[at] <= INT8_MAX)
        at++;
    return at;
}

static void keep_if_common(struct goc_keys *keys, struct goc_key_prefix prefix)
{
    size_t at = CF_MIN(keys->prefix_count, GOC_MAX_KEY_PREFIXES - 1);
    if (prefix.count < CF_MAX(keys->sampled / LEAST_SHARE, 2) || prefix.count <= keys->prefixes[at].count)
        return;
    keys->prefix_count = at + 1;
    for (; at > 0 && keys->prefixes[at - 1].count < prefix.count; at--)
        keys->prefixes[at] = keys->prefixes[at - 1];
    keys->prefixes[at] = prefix;
}

/* The texts are sorted, and agree in their first `from` bytes. Groups them by the word that follows. */
static enum cf_status group_by_word(const struct sample *sample, size_t from, struct goc_keys *out)
{
    const char *const *texts = sample->texts.items;
    *out = (struct goc_keys){ sample->texts.len };
    for (size_t first = 0, end; first < sample->texts.len; first = end) {
        size_t length = end_of_word(texts[first], from);
        for (end = first + 1;
             length > from && end < sample->texts.len && strncmp(texts[first], texts[end], length) == 0;)
            end++;
        if (end - first < 2)
            continue;
        const char *prefix = cf_arena_copy(sample->arena, texts[first], length);
        if (prefix == NULL)
            return CF_NO_MEMORY;
        keep_if_common(out, (struct goc_key_prefix){ prefix, end - first });
    }
    return CF_OK;
}

static int alphabetically(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* A prefix that all keys have says little, so it grows by words until it tells them apart. */
static enum cf_status find_prefixes(struct sample *sample, struct goc_keys *out)
{
    CF_SORT(&sample->texts, alphabetically);
    for (size_t from = 0;; from = strlen(out->prefixes[0].text)) {
        struct goc_keys longer;
        CF_TRY(group_by_word(sample, from, &longer));
        if (longer.prefix_count == 0)
            break;
        *out = longer;
        if (out->prefixes[0].count < out->sampled)
            break;
    }
    out->example = out->prefix_count == 0 ? sample->texts.items[sample->texts.len / 2] : NULL;
    return CF_OK;
}

enum cf_status goc_summarize_keys(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                  struct cf_arena *arena, struct goc_keys *out)
{
    const struct goc_type *type = node->layout->type;
    struct sample sample = { spanning->census->layouts.rt, arena, goc_type_parts(type)->key, .least = INT64_MAX,
                             .greatest = INT64_MIN };
    if (sample.type == NULL || (sample.type->kind != GOC_KIND_STRING && !is_integer(sample.type)))
        return CF_OK;
    enum cf_status status = CF_OK;
    for (struct goc_members m = goc_members_of(spanning, node); status == CF_OK && goc_next_member(&m);)
        status = goc_map_walk(sample.rt, type, goc_map_header(spanning, m.object),
                              &(struct goc_map_visitor){ .entry = add_key, .context = &sample });
    if (status == CF_NO_MEMORY)
        return status;
    out->sampled = sample.count;
    if (sample.texts.len > 0)
        return find_prefixes(&sample, out);
    if (status == CF_OK && sample.count > 0 && (sample.least >= 0 || sample.type->kind < GOC_KIND_UINT))
        out->range = cf_arena_printf(arena, "%" PRId64 " to %" PRId64, sample.least, sample.greatest);
    return CF_OK;
}
