/* Sorts pointers by a number, in linear time. */
#pragma once

#include "corefile/base/status.h"

/* `items` is an array of pointers, each of which `key_of` is given once. Those with equal keys keep their order. */
CF_MUST enum cf_status cf_sort_by_key(void *items, size_t count, uint64_t (*key_of)(const void *item));
