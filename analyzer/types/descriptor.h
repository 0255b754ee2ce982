/*
 * The runtime's own description of a type, as the collector reads it. Every Go binary has these, with DWARF or without.
 * Nothing here is cached: keep the answers for types that come up often.
 */
#pragma once

#include "analyzer/binary/release.h"
#include "analyzer/types/type.h"
#include "corefile/mem/mem.h"

struct goc_descriptor {
    cf_addr addr;
    uint64_t size;
    uint64_t pointer_bytes; /* the prefix of a value that can hold pointers */
    enum goc_kind kind;     /* INVALID in the stand-ins that the allocator makes to carry a mask */
    bool direct;            /* an interface holds the value itself, not a pointer to it */
    bool named;
    bool extra_star;   /* its name is stored with a leading star that is not part of it */
    bool has_uncommon; /* a package path and methods follow */
    bool indirect_mask;
    cf_addr gc_data;
    int32_t name_offset;
};

struct goc_descriptor_field {
    cf_addr name;
    cf_addr type;
    uint64_t offset;
    bool embedded; /* from Go 1.19 the name says so instead */
};

/* CF_INVALID if the bytes are no descriptor. */
CF_MUST enum cf_status goc_descriptor_read(const struct cf_mem *mem, const struct goc_release *release, cf_addr addr,
                                           struct goc_descriptor *out);

/*
 * One bit per word of the first `pointer_bytes`, lowest bit first, set for a pointer. The mask is borrowed from `mem`,
 * or built in `arena` for a large type.
 */
CF_MUST enum cf_status goc_descriptor_mask(const struct cf_mem *mem, const struct goc_release *release,
                                           const struct goc_descriptor *type, struct cf_arena *arena,
                                           const uint8_t **out);

/* Runs the GC program at `addr`, which starts with its 4-byte length, to make a mask of `words` bits. */
CF_MUST enum cf_status goc_gc_program_mask(const struct cf_mem *mem, cf_addr addr, uint64_t words,
                                           struct cf_arena *arena, const uint8_t **out);

/* The descriptor of the dynamic type, given the first word of an interface that has methods. */
CF_MUST enum cf_status goc_itab_type(const struct cf_mem *mem, cf_addr itab, cf_addr *out);

/* The words that follow the common part; their meaning depends on the kind. */
enum goc_descriptor_word {
    GOC_WORD_ELEM = 0, /* of an array, channel, pointer or slice */
    GOC_WORD_ARRAY_LENGTH = 2,
    GOC_WORD_CHAN_DIRECTION = 1,
    GOC_WORD_MAP_KEY = 0,
    GOC_WORD_MAP_ELEM = 1,
    GOC_WORD_MAP_GROUP = 2, /* the bucket, before swiss maps */
    GOC_WORD_PACKAGE = 0,   /* of a struct or an interface */
    GOC_WORD_MEMBERS = 1,   /* its fields or methods */
    GOC_WORD_MEMBER_COUNT = 2,
};

/* The size of the part that all kinds have. */
static inline size_t goc_descriptor_size(const struct cf_mem *mem)
{
    return 4 * (size_t)mem->word_size + 16;
}

CF_MUST enum cf_status goc_descriptor_word(const struct cf_mem *mem, cf_addr descriptor, enum goc_descriptor_word word,
                                           uint64_t *out);

/* `members` is a struct's GOC_WORD_MEMBERS. */
CF_MUST enum cf_status goc_descriptor_field(const struct cf_mem *mem, const struct goc_release *release,
                                            cf_addr members, uint64_t index, struct goc_descriptor_field *out);
