/* A running process as a target, with as short a pause as a consistent result allows. */
#pragma once

#include "analyzer/target/open.h"

struct goc_live_plan {
    bool everything; /* the work reads the whole heap */
    bool for_core_file;
    /* Reads what the work will need, perhaps while the process waits. */
    void (*read)(const void *context, struct goc_target *target);
    const void *context;
    struct goc_target *previous; /* an earlier target of this process, to be closed before the new one; may be NULL */
};

CF_MUST enum cf_status goc_target_open_live(const struct goc_target_options *options, const struct goc_live_plan *plan,
                                            struct cf_error *error, struct goc_target **out);

/* goc_target_open for a `process` that is live and captured, with its own executable and root directory. */
CF_MUST enum cf_status goc_target_open_captured(const struct goc_target_options *options, struct cf_error *error,
                                                struct goc_target **out);
