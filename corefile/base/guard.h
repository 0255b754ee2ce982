/*
 * Reading a mapped file past its end is a SIGBUS. A guarded mapping reads as zeros from there on instead, and is marked
 * as lost, so that its owner can fail. The handler is installed only while there is such a mapping, and passes every
 * other SIGBUS to the handler that was there before.
 */
#pragma once

#include "corefile/base/status.h"

/* What this thread maps from now on belongs to `owner`, which is only compared. With NULL it is not guarded. */
void cf_guard_for(const void *owner);
void cf_guard_transfer(const void *from, const void *to);

/* False when out of memory. */
CF_MUST bool cf_guard_add(void *start, size_t size);
/* Call it before munmap. */
void cf_guard_remove(const void *start);

/* Reads the end of each of the owner's mappings, so that a loss shows wherever it is. */
void cf_guard_probe(const void *owner);

/* CF_IO if a mapping of `owner` is lost, or one that this thread has removed since cf_guard_for. */
CF_MUST enum cf_status cf_guard_check(const void *owner, struct cf_error *error);
const void *cf_guard_owner(void);
