/* The sizes to which the allocator rounds requests. They are the same in every supported release. */
#pragma once

#include "corefile/base/status.h"

enum {
    GOC_SIZE_CLASSES = 68,
    GOC_TINY_SIZE = 16, /* smaller objects without pointers share blocks of this size */
};

/* By size class. Class 0, that of large objects, has size 0. */
extern const uint16_t goc_class_sizes[GOC_SIZE_CLASSES];
