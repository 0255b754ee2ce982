/* The last bytes that the runtime printed before it began to die. It keeps them for post-mortem readers. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_fatal_text {
    const char *message; /* what followed "fatal error: " */
    const char *detail;  /* the runtime's own lines just before that; NULL if there are none */
    bool cut;            /* the message filled the ring, and this is only its end */
};

/* Ask only if a thread is throwing: the text of an earlier print may linger. */
CF_MUST enum cf_status goc_read_fatal_text(struct goc_runtime *rt, struct goc_fatal_text *out);

/* The same from a NUL-terminated text, which it cuts into pieces. CF_NOT_FOUND if it has no fatal error. */
CF_MUST enum cf_status goc_parse_fatal_text(char *printed, struct goc_fatal_text *out);
