/* The words for waits, the same in every part of the report. */
#pragma once

#include "analyzer/analysis/waits/waits.h"
#include "analyzer/report/common/section.h"

const char *goc_wait_kind_name(enum goc_wait_kind kind);
const char *goc_wait_op_name(enum goc_wait_op op);
const char *goc_duty_name(enum goc_duty duty);

/* "sends on", "waits for", ...; without the s if `plural`. */
const char *goc_wait_verb(enum goc_wait_op op, bool plural);

/* The form that --redact allows; NULL if it has no name. */
const char *goc_resource_name(const struct goc_report *report, const struct goc_resource *resource);

/* Its type, or what it is if it has none: "chan int", "a nil channel". */
const char *goc_resource_noun(struct goc_runtime *rt, const struct goc_resource *resource);

/* Whether it is never shown as one of many: it has a holder, or a name that is its alone. */
bool goc_stands_alone(const struct goc_resource *resource);

/* Adds a type with its packages' names alone: "chan http.Request". */
void goc_say_short_type(struct goc_doc *doc, const char *name);

/* Adds its name, or else its type and address. */
void goc_say_resource(const struct goc_report *report, struct goc_doc *doc, const struct goc_resource *resource);

/* Adds "locked, 6 waiters", "0/8 buffered, timer due in 59m59s" and the like. */
void goc_say_state(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_resource *resource);

/* Adds "sends on main.jobs"; or "selects on", and leaves the last of its cases on the current line. */
void goc_say_wait(const struct goc_report *report, struct goc_doc *doc, const struct goc_blocked *blocked, bool plural);

/* Adds "(locked at main.go:25, Unlock deferred)" and the like. */
void goc_say_evidence(struct goc_doc *doc, const struct goc_wait_holder *holder);

/* Adds "goroutines 6, 7 in main.worker main.go:32" for some that are at the same line. */
void goc_say_parked(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_g *const *gs, size_t count,
                    size_t most);

/* The value that is at `addr` and has the channel's element type; NULL if that is unknown or takes no room. */
const char *goc_channel_value_text(struct goc_runtime *rt, struct cf_arena *arena, const struct goc_resource *channel,
                                   cf_addr addr);

/* The same for goroutines that are shown with the same source line. */
uint64_t goc_line_key(struct goc_runtime *rt, const struct goc_g *g);

/* Goroutines that wait in the same way at the same line. */
struct goc_crowd {
    goc_g_list gs;
    const struct goc_waiter *first;
};

struct goc_crowds {
    CF_VEC(struct goc_crowd *) all; /* in the order of their first goroutines */
    struct cf_map by_key;
};

/* `distinction` keeps apart those that should not share a line. One that does not fit in memory is left out. */
void goc_crowd_add(struct goc_runtime *rt, struct cf_arena *arena, struct goc_crowds *crowds, const struct goc_g *g,
                   const struct goc_waiter *waiter, uint64_t distinction);
