/* The address space of a minidump. */
#pragma once

#include "corefile/arch/arch.h"
#include "corefile/mem/mem.h"
#include "corefile/minidump/streams.h"

enum {
    CF_MINIDUMP_THREAD_SIZE = 48,
    CF_MINIDUMP_MODULE_SIZE = 108
};

/* Whether all of the memory was asked for, and not only stacks and chosen pages. */
bool cf_minidump_is_full(const struct cf_minidump *dump);

/* The least that a minidump should hold, given its start with the lists of memory. */
uint64_t cf_minidump_declared_size(struct cf_bytes start);

CF_MUST enum cf_status cf_minidump_memory(const struct cf_minidump *dump, const struct cf_arch *arch,
                                          struct cf_mem **out);
