#include "analyzer/runtime/stack/arguments.h"

#include "analyzer/runtime/stack/frame_map.h"
#include "corefile/base/cursor.h"

#include <inttypes.h>

/* The compiler describes arguments as pairs of offset and size, among these markers. */
enum {
    TOO_FAR = 0xfb,
    MORE = 0xfc,
    CLOSE = 0xfd,
    OPEN = 0xfe,
    END = 0xff,
    MAX_DESCRIPTION = 256
};

/* Arguments passed in registers have spill slots, which hold them only at some instructions. */
struct spills {
    uint64_t first_offset;
    struct cf_bytes live; /* a bit per slot; none if all are live */
    unsigned next;
};

static struct spills spills_of(const struct goc_site *site)
{
    struct cf_bytes maps = goc_func_funcdata(&site->func, GOC_FUNCDATA_ARG_LIVE);
    int32_t index = maps.size > 0 ? goc_func_pcdata(&site->func, GOC_PCDATA_ARG_LIVE, site->pc) : 0;
    if (index <= 0)
        return (struct spills){ END };
    return (struct spills){ maps.data[0], cf_bytes_slice(maps, index, maps.size - index) };
}

static bool is_stale(struct spills *spills, uint64_t offset)
{
    if (offset < spills->first_offset)
        return false;
    unsigned slot = spills->next++;
    return slot / 8 < spills->live.size && (spills->live.data[slot / 8] >> slot % 8 & 1) == 0;
}

static struct cf_cursor description_of(const struct goc_site *site)
{
    return cf_cursor_at(goc_func_funcdata(&site->func, GOC_FUNCDATA_ARG_INFO), 0, false);
}

static void read_words(const struct cf_mem *mem, const struct goc_frame *frame, struct goc_argument_words *out)
{
    struct cf_cursor description = description_of(frame->site);
    struct spills spills = spills_of(frame->site);
    size_t group = SIZE_MAX;
    for (out->len = 0; description.at < MAX_DESCRIPTION && out->len < GOC_MAX_ARGUMENT_WORDS;) {
        uint64_t item = cf_cursor_uint(&description, 1);
        if (description.failed || item == END)
            return;
        if (item == CLOSE && group < out->len)
            out->items[group].group_size = (uint8_t)(out->len - group);
        if (item >= TOO_FAR) {
            group = item == OPEN ? out->len : SIZE_MAX;
            continue;
        }
        uint64_t size = cf_cursor_uint(&description, 1);
        struct goc_argument_word *word = &out->items[out->len++];
        *word = (struct goc_argument_word){ item, .size = CF_MIN(size, sizeof word->value) };
        word->stale = is_stale(&spills, item);
        word->in_register = item >= spills.first_offset;
        if (cf_mem_uint(mem, frame->argp + item, word->size, &word->value) != CF_OK)
            *word = (struct goc_argument_word){ item, .stale = true };
    }
}

/* All arguments are live at the entry, so its map has every pointer. */
void goc_read_argument_words(struct goc_runtime *rt, const struct goc_frame *frame, struct goc_argument_words *out)
{
    out->len = 0;
    if (frame->site->func.module == NULL)
        return;
    read_words(rt->mem, frame, out);
    const struct goc_site *entry = goc_site_at(rt->program, frame->site->func.entry);
    const struct goc_frame_map *map;
    if (entry == NULL || goc_frame_map_of(rt, entry, &map) != CF_OK || !map->has_arguments)
        return;
    for (struct goc_argument_word *word = out->items; word < out->items + out->len; word++) {
        uint64_t index = word->offset / rt->mem->word_size;
        word->is_pointer = index < map->arguments.words && (map->arguments.bits[index / 8] >> index % 8 & 1) != 0;
    }
}

void goc_append_read_words(struct cf_text *out, const struct goc_frame *frame, const struct goc_argument_words *words)
{
    struct cf_cursor description = description_of(frame->site);
    const struct goc_argument_word *word = words->items;
    for (uint64_t previous = OPEN, item; description.at < MAX_DESCRIPTION; previous = item) {
        item = cf_cursor_uint(&description, 1);
        if (description.failed || item == END || (item < TOO_FAR && word == words->items + words->len))
            return;
        if (previous != OPEN && item != CLOSE)
            cf_text_append(out, ", ", 2);
        if (item >= TOO_FAR) {
            cf_text_printf(out, "%s", item == OPEN ? "{" : item == CLOSE ? "}" : item == MORE ? "..." : "_");
            continue;
        }
        cf_cursor_uint(&description, 1);
        if (word->size != 0)
            cf_text_printf(out, "0x%" PRIx64 "%s", word->value, word->stale ? "?" : "");
        else
            cf_text_append(out, "_", 1);
        word++;
    }
}

void goc_append_argument_words(struct cf_text *out, const struct cf_mem *mem, const struct goc_frame *frame)
{
    struct goc_argument_words words;
    read_words(mem, frame, &words);
    goc_append_read_words(out, frame, &words);
}

enum cf_status goc_argument_word(const struct cf_mem *mem, const struct goc_frame *frame, unsigned index, uint64_t *out)
{
    struct spills spills = spills_of(frame->site);
    uint64_t offset = (uint64_t)index * mem->word_size;
    spills.next = index;
    return is_stale(&spills, offset) ? CF_NOT_FOUND : cf_mem_word(mem, frame->argp + offset, out);
}

enum cf_status goc_argument_offset(const struct goc_site *site, unsigned index, uint64_t *out)
{
    struct cf_cursor description = description_of(site);
    struct spills spills = spills_of(site);
    while (description.at < MAX_DESCRIPTION) {
        uint64_t item = cf_cursor_uint(&description, 1);
        if (description.failed || item == END || item == TOO_FAR)
            break;
        if (item > TOO_FAR)
            continue;
        (void)cf_cursor_uint(&description, 1);
        bool stale = is_stale(&spills, item);
        if (index-- == 0) {
            *out = item;
            return stale ? CF_UNAVAILABLE : CF_OK;
        }
    }
    return CF_NOT_FOUND;
}
