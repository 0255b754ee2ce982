/* Sorts large records in place by a serial number, in linear time. */
#pragma once

#include "corefile/base/status.h"

/*
 * Each record has a uint64_t at `key_offset`. False, with nothing moved, if two have the same, if one needs more than
 * 38 bits, or if memory is short: then use qsort.
 */
CF_MUST bool cf_sort_records(void *records, size_t count, size_t size, size_t key_offset);
