/* Finds what a library's functions work on, in their frames and without DWARF. */
#pragma once

#include "analyzer/analysis/lookup/slots.h"
#include "analyzer/runtime/data/follow.h"

/* Define one as a static constant: what is learnt from one goroutine is kept under its address. */
struct goc_object_spec {
    const char *functions;  /* whose frames point to it; see goc_function_matches */
    const char *type_names; /* "a|b" */
    /* Optional. Paths of which each must lead somewhere, so that a zeroed object does not pass. */
    const char *required[2];
    bool may_be_field; /* of a larger object, so that the allocator cannot vouch for it */
    /* Optional. Paths that are read of each, for goc_prefetch_objects. */
    const char *ahead[6];
};

/* Fails with CF_NOT_FOUND if no such function is on the stack, and with CF_UNAVAILABLE if none points to one. */
struct goc_value goc_object_on_stack(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                     const struct goc_object_spec *spec);

/* For a loop over a group that is at `index`: now and then it starts to fetch the objects of the members to come. */
void goc_prefetch_objects(struct goc_runtime *rt, const struct goc_stack_group *group, size_t index,
                          const struct goc_object_spec *spec);

/* The innermost call of one of `functions`, which must be a literal; NULL if there is none. */
const struct goc_call *goc_call_among(struct goc_runtime *rt, const struct goc_stack *stack, const char *functions);

/* The text that is passed to one of `functions` at `part`, as goc_argument_offset counts. NULL if it is lost. */
const char *goc_string_argument(struct goc_runtime *rt, const struct goc_goroutine *goroutine, const char *functions,
                                unsigned part);

/* The latest reading of time.Now in the frame of one of `functions`, in Unix nanoseconds; 0 if there is none. */
int64_t goc_time_in_frame(struct goc_runtime *rt, const struct goc_goroutine *goroutine, const char *functions,
                          int64_t near);
