/* The rows of a deadlock or a stall: goroutines that wait in the same way at the same line share one. */
#pragma once

#include "analyzer/report/waits/words.h"

/* With `by_line`, those that wait on different things share a row too, which then speaks of the first. */
struct goc_rows {
    const struct goc_report *report;
    const struct goc_waits_view *view;
    struct goc_doc *doc;
    bool by_line;
};

/* For each row: where it is, what it waits on, and what others need from it. */
void goc_present_members(const struct goc_rows *rows, const goc_g_list *gs);

/* The same for goroutines of one line, without the first part. */
void goc_present_wait(const struct goc_rows *rows, const goc_g_list *gs);

/* A line "stuck behind: ..." for each row. */
void goc_present_victims(const struct goc_rows *rows, const goc_g_list *gs);

/* Adds ", with 5 more stuck behind them", if there are any. */
void goc_say_victim_count(struct goc_doc *doc, size_t members, size_t victims);
