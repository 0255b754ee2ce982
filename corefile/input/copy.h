/* Two ways to fill a sink. Both store from the first byte on and in order, so they give the same file. */
#pragma once

#include "corefile/input/pieces.h"
#include "corefile/input/sink.h"

/* `stream` is at its first chunk. With several jobs, one thread decodes while another writes. */
CF_MUST enum cf_status cf_copy_stream(struct cf_stream *stream, struct cf_sink *sink);

/* Decodes several pieces of the sink's source at once. CF_UNSUPPORTED if one is damaged: only the stream tells how
 * much of it can be had. */
CF_MUST enum cf_status cf_copy_pieces(const struct cf_pieces *pieces, struct cf_sink *sink);
