/* What the parts of evaluation share. */
#pragma once

#include "analyzer/values/expr/tree.h"

/*
 * A failure is CF_USAGE or CF_INVALID if the expression makes no sense for the types. Other statuses depend on the
 * data: CF_NIL, CF_NOT_FOUND for a missing key or element, CF_UNAVAILABLE, and those of unreadable memory.
 */
struct goc_evaluator {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    struct cf_error *error; /* may be NULL */
    /* Finds the variable that a dotted name starts with, and says how much of the name that took. */
    enum cf_status (*resolve)(void *context, const char *name, struct goc_value *out, size_t *used);
    void *context;
    /*
     * What `self` stands for, and whose fields are in scope; its type is NULL if there is none. After binding it may
     * change to another value of the same type.
     */
    struct goc_value subject;
    /* A condition on many objects needs Go's rule. One who asks for an element wants to hear that it is missing. */
    bool missing_keys_are_zero;
};

/* Words the failure to read a value of that type, if `status` is one. */
static inline enum cf_status goc_explain(const struct goc_evaluator *e, enum cf_status status,
                                         const struct goc_type *type)
{
    if (status == CF_OK)
        return CF_OK;
    if (status == CF_NIL)
        return cf_fail(e->error, status, "the %s is nil", type->name);
    if (status == CF_UNAVAILABLE)
        return cf_fail(e->error, status,
                       "the %s is unavailable here: the compiler did not keep it; try a caller's frame", type->name);
    return cf_fail(e->error, status, "cannot read the %s: %s", type->name, cf_status_text(status));
}
