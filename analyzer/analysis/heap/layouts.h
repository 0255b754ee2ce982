/* The layout of a heap object: its type, compiled to a list of its pointers and what each leads to. */
#pragma once

#include "analyzer/runtime/data/maps.h"
#include "corefile/base/intern.h"
#include "corefile/base/text.h"

enum goc_role {
    GOC_UNTYPED,
    GOC_ONE_VALUE,
    GOC_ELEMENTS, /* of a slice, or the bytes of a string */
    GOC_CLOSURE,
    GOC_CHANNEL,
    GOC_CHANNEL_BUFFER,
    GOC_MAP,
    GOC_MAP_TABLES,
    GOC_MAP_ENTRIES,
};

/* Whether an object of this role is its layout over and over. */
static inline bool goc_role_repeats(enum goc_role role)
{
    return role == GOC_ELEMENTS || role == GOC_CHANNEL_BUFFER || role == GOC_MAP_ENTRIES;
}

enum goc_slot_kind {
    GOC_SLOT_POINTER,
    GOC_SLOT_COUNTED, /* a pointer, then a length */
    GOC_SLOT_SLICE,
    GOC_SLOT_MAP,
    GOC_SLOT_EFACE, /* this and the next are at the interface's second word */
    GOC_SLOT_IFACE,
    GOC_SLOT_FUNC,
    GOC_SLOT_CHANNEL,
    GOC_SLOT_TRIE_NODE, /* in sync.Map: to an entry or to more nodes, as the first byte there says */
    GOC_SLOT_NESTED,    /* `count` values in place */
};

struct goc_slot {
    uint64_t offset;
    uint64_t count;
    const struct goc_type *type;      /* of what it leads to */
    struct goc_object_layout *target; /* made from `type` on first use */
    enum goc_slot_kind kind;
};

struct goc_object_layout {
    uint32_t id;
    const struct cf_interned *name; /* layouts of one name are one row in a report */
    enum goc_role role;
    uint64_t size;                   /* of one value, element or group; never 0 */
    uint64_t weight;                 /* of two layouts that fit one object, the heavier encloses the other and wins */
    const struct goc_type *type;     /* of that value or element; the map's own in its parts; may be NULL */
    const struct goc_map_shape *map; /* for GOC_MAP_ENTRIES */
    CF_VEC(struct goc_slot) slots;   /* by offset */
    /*
     * Related layouts, by role. Of a value: its array, and the runtime's struct that it is the start of. Of a channel:
     * its buffer. Of a map: its tables and its entries. Of a trie node: an inner node and an entry.
     */
    struct goc_object_layout *derived[2];
};

/* A zeroed one with `rt` and `arena` set is ready. */
struct goc_object_layouts {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    CF_VEC(struct goc_object_layout *) all; /* by id - 1 */
    struct cf_intern_table names;
    struct cf_map by_type;
    struct cf_map maps;
    struct cf_map channels;
    struct cf_map closures;
    struct cf_map tries;
    struct cf_map untyped;
    struct goc_object_layout *string;
    unsigned depth;
    bool out_of_memory;
};

/* Undoes the linker's escapes in import paths, as in gopkg.in/yaml%2ev3. */
void goc_unescape_name(char *name);

/* These give NULL if there is no such layout. They set `out_of_memory` if that is why. */
struct goc_object_layout *goc_value_layout(struct goc_object_layouts *layouts, const struct goc_type *type);
struct goc_object_layout *goc_array_layout(struct goc_object_layouts *layouts, struct goc_object_layout *element);
/* A pointer to `type`, as a frame has for a variable that was moved to the heap. */
struct goc_object_layout *goc_box_layout(struct goc_object_layouts *layouts, const struct goc_type *type);
struct goc_object_layout *goc_closure_layout(struct goc_object_layouts *layouts, cf_addr code);
struct goc_object_layout *goc_channel_layout(struct goc_object_layouts *layouts, const struct goc_type *element);
struct goc_object_layout *goc_trie_layout(struct goc_object_layouts *layouts, struct goc_slot *slot, bool is_entry);
/* An object without pointers whose type is known only by name. */
struct goc_object_layout *goc_opaque_layout(struct goc_object_layouts *layouts, const char *name, uint64_t size);
/* `object_size` is 0 for large objects. */
struct goc_object_layout *goc_untyped_layout(struct goc_object_layouts *layouts, uint64_t object_size);
/* Sets the `target` of a pointer, map, slice or counted slot. */
struct goc_object_layout *goc_resolve_slot(struct goc_object_layouts *layouts, struct goc_slot *slot);

/* The slot that starts `offset` bytes into a run of such layouts, within nested ones too; NULL if none does. */
struct goc_slot *goc_slot_of(struct goc_object_layout *layout, uint64_t offset);
