/*
 * Maps the pages of many scattered structures before a loop reads them. A CPU drops the prefetch of a page that is not
 * mapped yet, and page faults are work that threads can share.
 */
#pragma once

#include "corefile/mem/mem.h"

/* `pointers` is the address of an array of them. It is only a hint, and does nothing behind an observer. */
void cf_mem_prefault(const struct cf_mem *mem, cf_addr pointers, size_t count, size_t jobs);
