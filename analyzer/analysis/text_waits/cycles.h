/* Cycles among the waiters and holders of locks. */
#pragma once

#include "analyzer/analysis/text_waits/model.h"

CF_MUST enum cf_status goc_find_text_cycles(struct goc_query *query, const struct goc_goroutine_list *list,
                                            struct goc_text_waits *waits);
