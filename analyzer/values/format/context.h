/* A context.Context, read as the chain of its parents. */
#pragma once

#include "analyzer/runtime/data/follow.h"

enum {
    GOC_MAX_CONTEXT_CHAIN = 128
};

/* The struct that holds the next context outwards. It fails at the root, and in a type that hides its parent. */
struct goc_value goc_parent_context(struct goc_value context);

/* The innermost context of the chain that can be cancelled, as its cancelCtx. It fails if there is none. */
struct goc_value goc_canceller_of(struct goc_value context);

/* When its deadline or a parent's is due, on the runtime's clock; 0 if no timer runs for it. */
int64_t goc_context_due(struct goc_value context);

/* How many contexts its cancellation would reach directly; 0 too if that cannot be read. */
uint64_t goc_context_children(struct goc_value canceller);

/* Whether it is one of package context's own, other than a root. */
bool goc_is_derived_context(const struct goc_type *type);

struct goc_context_value {
    const char *key;
    const char *text; /* a string as it is, a number, or else the name of its type */
    bool is_string;
};

/* All text is the program's data, with credentials concealed. */
struct goc_flat_context {
    CF_VEC(struct goc_context_value) values; /* outermost first, without shadowed ones and the libraries' own */
    bool is_cut;                             /* it has more values or parents than are read */
    bool has_deadline;
    int64_t time_left;
    bool cancelled;
    const char *cause; /* NULL if it is not cancelled, or the error has no known text */
    uint64_t children;
};

/* `context` is the struct, as goc_referent gives it. */
CF_MUST enum cf_status goc_flatten_context(struct goc_value context, struct cf_arena *arena,
                                           struct goc_flat_context *out);

/* Whether its text would say nothing. */
static inline bool goc_is_blank_context(const struct goc_flat_context *context)
{
    return context == NULL || (context->values.len == 0 && !context->is_cut && !context->has_deadline &&
                               !context->cancelled && context->children == 0);
}

/* ctx{tenant: "acme", deadline in 3s}; NULL when out of memory. */
const char *goc_context_text(struct cf_arena *arena, const struct goc_flat_context *context);
