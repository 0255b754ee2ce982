/* Groups the goroutines of a text by what they wait on. */
#pragma once

#include "analyzer/analysis/text_waits/model.h"

CF_MUST enum cf_status goc_group_text_waiters(struct goc_query *query, const struct goc_goroutine_list *list,
                                              struct goc_text_waits *waits);
