/* The waits of a text, for people. The section's view is a goc_text_waits. */
#pragma once

#include "analyzer/analysis/text_waits/model.h"
#include "analyzer/report/common/section.h"

/* Adds "sync.Mutex 0xc000012100 (s.mu): 12 waiters, the longest at least 3m0s". */
void goc_say_text_resource(const struct goc_report *report, struct goc_doc *doc,
                           const struct goc_text_resource *resource);

/* A line for each of the first few places where it is waited for, and for each holder. */
void goc_present_text_parties(struct goc_doc *doc, const struct goc_text_resource *resource, size_t most);

/* Ends the title of a deadlock, and adds its cycle. */
void goc_present_text_cycle(const struct goc_report *report, struct goc_doc *doc,
                            const struct goc_text_deadlock *deadlock);
