/* Whether the bytes of an object could be a value of some type. */
#pragma once

#include "analyzer/analysis/heap/layouts.h"
#include "analyzer/runtime/heap/objects.h"
#include "analyzer/types/descriptor.h"

/* Whether the allocator could have rounded `size` up to `room`. It errs on the side of yes. */
static inline bool goc_nearly_fills(uint64_t size, uint64_t room)
{
    return size <= room && room - size < CF_MAX(room / 4, 16);
}

/* `size` must not be 0. */
static inline bool goc_is_zero(const uint8_t *bytes, uint64_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool goc_is_code(const struct goc_program *program, cf_addr addr);

/* Where type descriptors and itabs are. */
bool goc_is_among_types(const struct goc_program *program, cf_addr addr);

/* Which of a type's first 64 words are pointers; 0 if its mask is not at hand. */
uint64_t goc_pointer_bits(const struct goc_runtime *rt, const struct goc_descriptor *type);

/* The collector's pointer bits agree with those of `count` values, and each slice, string and interface in the first
 * makes sense. */
bool goc_object_fits(const struct goc_object_layouts *layouts, const struct goc_objects *objects,
                     struct goc_object object, const struct goc_object_layout *layout, const uint8_t *bytes,
                     uint64_t count);
