/* Signals, as the list of threads shows them. */
#pragma once

#include "analyzer/report/common/section.h"

/* Adds the keys about signals to the record of a thread. */
void goc_describe_thread_signals(struct goc_sink *out, const struct goc_report *report,
                                 const struct goc_thread *thread);
