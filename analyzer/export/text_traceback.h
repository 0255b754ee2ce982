/* Fills a traceback from a text, which has no frame addresses to show. */
#pragma once

#include "analyzer/export/traceback.h"
#include "analyzer/text/dump.h"

CF_MUST enum cf_status goc_traceback_of_dump(struct cf_arena *arena, const struct goc_dump *dump,
                                             struct goc_traceback *out);
