/* The parts of the source that reads Go's type descriptors. */
#pragma once

#include "analyzer/types/descriptor.h"
#include "analyzer/types/types.h"

/* The unnamed types that a module lists for reflect, sorted by their short names. */
struct goc_typelinks {
    cf_addr offsets; /* up to Go 1.26, a table in the target */
    size_t count;
    CF_VEC(cf_addr) walked; /* later, the descriptors lie one after another and are collected here */
    bool loaded;
    /* Chains of those whose names end alike, made on first use. Both hold an index plus 1, or 0. */
    uint32_t *first;
    uint32_t *next;
};

struct goc_descriptor_source {
    struct goc_types *types;
    const struct goc_program *program;
    const struct cf_mem *mem;
    struct goc_release release;
    size_t map_size; /* of a map's descriptor */
    bool asked_map_size;
    int naming_depth;
    struct cf_map by_addr;
    struct cf_map by_name; /* keyed by a hash; goc_unknown_type for a name that was not found */
    struct cf_map spellings;
    struct cf_arena arena;
    struct goc_typelinks links[]; /* by module */
};

struct goc_encoded_name {
    struct cf_bytes text;
    struct cf_bytes tag;
    bool exported;
    bool embedded;
};

/* The type at `addr`, or the one that a word of that descriptor points to; goc_unknown_type if it cannot be read. */
const struct goc_type *goc_described_at(struct goc_descriptor_source *source, cf_addr addr);
const struct goc_type *goc_described_part(struct goc_descriptor_source *source, cf_addr addr,
                                          enum goc_descriptor_word word);

/* Where a struct's fields are listed, and how many. */
CF_MUST enum cf_status goc_described_members(const struct goc_descriptor_source *source, cf_addr addr, cf_addr *members,
                                             uint64_t *count);

/* The module that holds a descriptor; NULL for one that reflect made. */
const struct goc_module *goc_module_of_descriptor(const struct goc_program *program, cf_addr addr);

CF_MUST enum cf_status goc_encoded_name_read(const struct cf_mem *mem, cf_addr addr, struct goc_encoded_name *out);

/* The name as reflect prints it, with package names in place of import paths. */
CF_MUST enum cf_status goc_descriptor_short_name(const struct goc_descriptor_source *source,
                                                 const struct goc_descriptor *type, struct cf_bytes *out);

/* The name as the linker and DWARF spell it, in the arena; NULL if it has none. */
const char *goc_descriptor_full_name(struct goc_descriptor_source *source, const struct goc_descriptor *type);

/* The size of a descriptor up to its uncommon part; 0 if unknown. */
size_t goc_descriptor_base_size(struct goc_descriptor_source *source, enum goc_kind kind);

/* The uncommon part: the offset of the package path; counts of all and of exported methods; the offset of their list.
 */
enum {
    GOC_UNCOMMON_SIZE = 16,
    GOC_UNCOMMON_METHOD_COUNT = 4,
    GOC_UNCOMMON_METHODS = 8,
    GOC_METHOD_SIZE = 16, /* it starts with the offset of its name */
};

/* How many parameters and results a function type has, and where their types are listed. */
struct goc_signature {
    cf_addr types;
    uint64_t ins;
    uint64_t outs;
    bool variadic;
};

CF_MUST enum cf_status goc_descriptor_signature(struct goc_descriptor_source *source, const struct goc_descriptor *type,
                                                struct goc_signature *out);

/* NULL if no module describes a type with this full name. */
const struct goc_type *goc_typelinks_find(struct goc_descriptor_source *source, const char *name);

/* As goc_listed_type, for the module that holds the runtime. `self` is the source. */
bool goc_typelinks_at(void *self, size_t index, cf_addr *descriptor);

/* NULL if the descriptor holds none. */
const char *goc_descriptor_spelling(struct goc_descriptor_source *source, cf_addr descriptor);
bool goc_descriptor_has_method(struct goc_descriptor_source *source, cf_addr descriptor, const char *name);

/* Adds nothing if the release is unknown. The source asks the chain for the types that it refers to. */
CF_MUST enum cf_status goc_add_descriptor_source(struct goc_types *types, const struct goc_program *program,
                                                 const struct cf_mem *mem);
