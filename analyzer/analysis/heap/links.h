/*
 * For each live object, the pointer by which marking first came to it. Together they span the heap, so the way from a
 * root to any object can be read off without a search.
 */
#pragma once

#include "analyzer/analysis/heap/id_table.h"

enum {
    GOC_FAR_WORD = 62 /* stands for this word of an object and all later ones */
};

struct goc_back_link {
    uint32_t from; /* the holder's id, or the index of a root's reference */
    uint32_t word; /* of the holder */
    bool by_root;
    bool joined; /* another object or a root points here too */
};

/* The parts of an entry's `link`. */
enum {
    GOC_LINK_WORD = 63, /* plus 1, so that only a dead object has 0 */
    GOC_LINK_BY_ROOT = 64,
    GOC_LINK_JOINED = 128,
    GOC_LINK_FROM_SHIFT = 8,
    GOC_LINK_FROM_BITS = 32 - GOC_LINK_FROM_SHIFT,
};

struct goc_links {
    struct goc_id_entry *entries;
    uint8_t *high;         /* the rest of `from`; NULL in a heap that needs none */
    uint64_t *crosslinked; /* a bit per id: it points to an object that is neither its holder nor held by it */
};

/* `count` bounds both the ids and the references of roots. */
CF_MUST static inline enum cf_status goc_links_init(struct goc_links *links, struct cf_arena *arena, uint32_t count,
                                                    struct goc_id_entry *entries)
{
    bool wide = count > 1U << GOC_LINK_FROM_BITS;
    *links = (struct goc_links){ entries, wide ? cf_arena_table(arena, count, 1) : NULL, goc_new_bits(arena, count) };
    return (wide && links->high == NULL) || links->crosslinked == NULL ? CF_NO_MEMORY : CF_OK;
}

static inline bool goc_has_link(const struct goc_links *links, uint32_t id)
{
    return links->entries[id].link != 0;
}

/* The object must have one. */
static inline struct goc_back_link goc_link_of(const struct goc_links *links, uint32_t id)
{
    uint32_t low = links->entries[id].link;
    uint32_t high = links->high != NULL ? links->high[id] : 0;
    return (struct goc_back_link){ low >> GOC_LINK_FROM_SHIFT | high << GOC_LINK_FROM_BITS, (low & GOC_LINK_WORD) - 1,
                                   (low & GOC_LINK_BY_ROOT) != 0, (low & GOC_LINK_JOINED) != 0 };
}

static inline void goc_set_link(struct goc_links *links, uint32_t id, struct goc_back_link link)
{
    links->entries[id].link = link.from << GOC_LINK_FROM_SHIFT | (CF_MIN(link.word, GOC_FAR_WORD) + 1) |
                              (link.by_root ? GOC_LINK_BY_ROOT : 0) | (link.joined ? GOC_LINK_JOINED : 0);
    if (__builtin_expect(links->high != NULL, false))
        links->high[id] = (uint8_t)(link.from >> GOC_LINK_FROM_BITS);
}

static inline bool goc_is_held_by(const struct goc_links *links, uint32_t id, uint32_t holder)
{
    struct goc_back_link link = goc_link_of(links, id);
    return link.from == holder && !link.by_root;
}

static inline void goc_join(struct goc_links *links, uint32_t id)
{
    links->entries[id].link |= GOC_LINK_JOINED;
}

/* Notes a pointer from one live object to another. */
static inline void goc_link_again(struct goc_links *links, uint32_t from, uint32_t to)
{
    if (goc_is_held_by(links, to, from))
        return;
    goc_join(links, to);
    if (!goc_is_held_by(links, from, to))
        goc_set_bit(links->crosslinked, from);
}
