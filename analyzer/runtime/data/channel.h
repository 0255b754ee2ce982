/* Channels. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_channel {
    uint64_t len;
    uint64_t cap;
    uint64_t send_index;
    uint64_t receive_index;
    cf_addr buffer;
    cf_addr elem_descriptor;
    cf_addr first_sender; /* sudogs */
    cf_addr first_receiver;
    cf_addr timer; /* that sends on it, from Go 1.23; else 0 */
    uint32_t elem_size;
    bool closed;
};

/* CF_INVALID if its fields contradict each other. */
CF_MUST enum cf_status goc_read_channel(struct goc_runtime *rt, cf_addr addr, struct goc_channel *out);

/* The buffered value that would be received after `index` others; `index` is below `len`. */
static inline cf_addr goc_channel_value(const struct goc_channel *channel, uint64_t index)
{
    return channel->buffer + (channel->receive_index + index) % channel->cap * channel->elem_size;
}
