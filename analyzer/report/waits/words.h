/* The words for waits, the same in every part of the report. */
#pragma once

#include "analyzer/report/waits/view.h"

const char *goc_wait_kind_name(enum goc_wait_kind kind);
const char *goc_wait_op_name(enum goc_wait_op op);
const char *goc_release_name(const struct goc_wait_owner *owner);

/* The line "holds main.mu (locked in ...)", and the like. */
void goc_present_owner(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_wait_owner *owner,
                       bool plural);

/* The form that --redact allows; NULL if it has no name. */
const char *goc_resource_name(const struct goc_waits_view *view, const struct goc_resource *resource);

/* Its type, or what it is if it has none: "chan int", "a nil channel". */
const char *goc_resource_noun(const struct goc_waits_view *view, const struct goc_resource *resource);

/* Whether it is never shown as one of many: it has an owner, or a name that is its alone. */
bool goc_stands_alone(const struct goc_waits_view *view, const struct goc_resource *resource);

/* Adds a type with its packages' names alone: "chan http.Request". */
void goc_say_short_type(struct goc_doc *doc, const char *name);

/* Adds its name, or else its type and address. */
void goc_say_resource(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_resource *resource);

/* Adds "locked, 6 waiters", "0/8 buffered, timer due in 59m59s" and the like. */
void goc_say_state(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_resource *resource);

/* Adds "sends on main.jobs"; or "selects on", and leaves the last of its cases on the current line. */
void goc_say_wait(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_blocked *blocked,
                  bool plural);

/* Adds "(locked at main.go:25, Unlock deferred)" and the like. */
void goc_say_evidence(struct goc_doc *doc, const struct goc_wait_owner *owner);

/* Adds "goroutines 6, 7 in main.worker main.go:32" for some that are at the same line. */
void goc_say_goroutines_at(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_g *const *gs,
                           size_t count, size_t most);

/* Goroutines that wait in the same way at the same line. */
struct goc_waiter_row {
    goc_g_list gs;
    const struct goc_waiter *first;
};

struct goc_waiter_rows {
    CF_VEC(struct goc_waiter_row *) all; /* in the order of their first goroutines */
    struct cf_map by_key;
};

/* `distinction` keeps apart those that should not share a line. One that does not fit in memory is left out. */
void goc_add_to_row(const struct goc_waits_view *view, struct cf_arena *arena, struct goc_waiter_rows *rows,
                    const struct goc_g *g, const struct goc_waiter *waiter, uint64_t distinction);
