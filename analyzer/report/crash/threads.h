/* What the verdict adds when a process could start no more threads: who has them. */
#pragma once

#include "analyzer/report/crash/view.h"

CF_MUST enum cf_status goc_prepare_thread_users(struct goc_report *report, struct goc_crash_view *view);

void goc_describe_thread_users(struct goc_sink *out, const struct goc_crash_view *view);
void goc_present_thread_users(struct goc_doc *doc, const struct goc_crash_view *view);
