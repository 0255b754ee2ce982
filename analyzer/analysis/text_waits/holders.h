/* Matches the locks that frames hold to those that are waited for. */
#pragma once

#include "analyzer/analysis/text_waits/model.h"

/* Tells the locks of a call, from its code or its source. */
struct goc_lock_reader {
    enum cf_status (*read)(void *context, const struct goc_call *call, struct goc_call_locks *out);
    void *context;
};

CF_MUST enum cf_status goc_find_text_holders(struct goc_query *query, const struct goc_goroutine_list *list,
                                             const struct goc_lock_reader *reader, struct goc_text_waits *waits);
