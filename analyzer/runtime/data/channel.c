#include "analyzer/runtime/data/channel.h"

#include "analyzer/runtime/access/layout.h"

enum {
    CHAN_LEN,
    CHAN_CAP,
    CHAN_BUFFER,
    CHAN_ELEM_SIZE,
    CHAN_CLOSED,
    CHAN_ELEM_TYPE,
    CHAN_SEND_INDEX,
    CHAN_RECEIVE_INDEX,
    CHAN_SENDERS,
    CHAN_RECEIVERS,
    CHAN_TIMER
};
static const struct goc_field_spec channel_fields[] = {
    [CHAN_LEN] = { "qcount" },
    [CHAN_CAP] = { "dataqsiz" },
    [CHAN_BUFFER] = { "buf" },
    [CHAN_ELEM_SIZE] = { "elemsize" },
    [CHAN_CLOSED] = { "closed" },
    [CHAN_ELEM_TYPE] = { "elemtype" },
    [CHAN_SEND_INDEX] = { "sendx" },
    [CHAN_RECEIVE_INDEX] = { "recvx" },
    [CHAN_SENDERS] = { "sendq.first" },
    [CHAN_RECEIVERS] = { "recvq.first" },
    [CHAN_TIMER] = { "timer", .optional = true },
};
static const struct goc_layout_spec channel_spec = GOC_LAYOUT_SPEC("runtime.hchan", channel_fields);

enum cf_status goc_read_channel(struct goc_runtime *rt, cf_addr addr, struct goc_channel *out)
{
    struct goc_record record;
    CF_TRY(goc_record_load(rt, goc_layout(rt, &channel_spec), addr, &record));
    struct goc_channel channel = {
        .len = goc_record_uint(&record, CHAN_LEN),
        .cap = goc_record_uint(&record, CHAN_CAP),
        .send_index = goc_record_uint(&record, CHAN_SEND_INDEX),
        .receive_index = goc_record_uint(&record, CHAN_RECEIVE_INDEX),
        .buffer = goc_record_uint(&record, CHAN_BUFFER),
        .elem_descriptor = goc_record_uint(&record, CHAN_ELEM_TYPE),
        .first_sender = goc_record_uint(&record, CHAN_SENDERS),
        .first_receiver = goc_record_uint(&record, CHAN_RECEIVERS),
        .timer = goc_record_uint(&record, CHAN_TIMER),
        .elem_size = (uint32_t)goc_record_uint(&record, CHAN_ELEM_SIZE),
        .closed = goc_record_uint(&record, CHAN_CLOSED) != 0,
    };
    if (channel.cap > INT64_MAX || channel.len > channel.cap || channel.send_index > channel.cap ||
        channel.receive_index > channel.cap)
        return CF_INVALID;
    *out = channel;
    return CF_OK;
}
