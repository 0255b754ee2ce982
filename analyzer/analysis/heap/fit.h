/* Whether the bytes of an object could be a value of some type. */
#pragma once

#include "analyzer/analysis/heap/layouts.h"
#include "analyzer/runtime/heap/objects.h"

/* Whether the allocator could have rounded `size` up to `room`. It errs on the side of yes. */
static inline bool goc_nearly_fills(uint64_t size, uint64_t room)
{
    return room - size < CF_MAX(room / 4, 16);
}

/* The collector's pointer bits agree with the type's, and each slice, string and interface in `bytes` makes sense. */
bool goc_object_fits(const struct goc_object_layouts *layouts, const struct goc_objects *objects,
                     struct goc_object object, const struct goc_object_layout *layout, const uint8_t *bytes);
