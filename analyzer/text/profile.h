/* Reads goroutine profiles, which count goroutines by stack and have no ids, states or arguments. */
#pragma once

#include "analyzer/text/builder.h"

/* Of the form that debug=1 asks for. A zeroed one is idle. */
struct goc_profile_reader {
    struct goc_dump_builder builder;
    uint64_t total;
    uint64_t count; /* of the stack in the making */
    const struct goc_labels *labels;
    enum goc_status status;
};

/* "goroutine profile: total 12". `status` is what all of them have. */
bool goc_parse_profile_header(const char *text, uint64_t *total, enum goc_status *status);
/* Gives whether the line is the profile's. */
bool goc_profile_line(struct goc_profile_reader *reader, const char *text);
/* Hands the profile under way, if there is one, to the sink. */
CF_MUST enum cf_status goc_profile_end(struct goc_profile_reader *reader, const struct goc_dump_sink *sink);

/* The binary form, unzipped. CF_NOT_FOUND if it is none, CF_UNSUPPORTED if of another kind, CF_LIMIT if too large. */
CF_MUST enum cf_status goc_read_binary_profile(struct cf_bytes bytes, const struct goc_dump_sink *sink);
bool goc_may_be_binary_profile(struct cf_bytes start);
