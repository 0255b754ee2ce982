/*
 * Typed addresses, for reading runtime state by name. A failure travels along a chain of steps and is reported by the
 * read that ends it:
 *
 *     goc_read_uint(goc_field(goc_global(rt, "runtime.sched"), "runq.size|runqsize"), &size)
 *
 * Each step looks names up. For what is read once per goroutine or span, bind a layout instead (layout.h).
 */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_place {
    struct goc_runtime *rt;
    const struct goc_type *type;
    cf_addr addr;
    enum cf_status status;
};

struct goc_slice {
    cf_addr data;
    uint64_t len;
    uint64_t cap;
};

struct goc_place goc_global(struct goc_runtime *rt, const char *names);
struct goc_place goc_place_at(struct goc_runtime *rt, const char *type_names, cf_addr addr);
static inline struct goc_place goc_place_of(struct goc_runtime *rt, const struct goc_type *type, cf_addr addr)
{
    return (struct goc_place){ rt, type, addr, type != NULL ? CF_OK : CF_NOT_FOUND };
}

/* A dotted path within a struct; fields of embedded structs are found too. It follows no pointer. */
struct goc_place goc_field(struct goc_place place, const char *paths);
/* An element of an array or a slice. */
struct goc_place goc_index(struct goc_place place, uint64_t index);
/* What a typed pointer points to; CF_UNMAPPED if it is nil. */
struct goc_place goc_deref(struct goc_place place);

/* Integers, booleans and pointers. Atomic wrappers are unwrapped by shape. */
CF_MUST enum cf_status goc_read_uint(struct goc_place place, uint64_t *out);
CF_MUST enum cf_status goc_read_int(struct goc_place place, int64_t *out);
/* For optional fields, where absent and zero mean the same. */
uint64_t goc_uint_or_zero(struct goc_place place);
/* The length of an array or a slice. */
CF_MUST enum cf_status goc_read_length(struct goc_place place, uint64_t *out);

CF_MUST enum cf_status goc_read_slice_at(const struct goc_runtime *rt, cf_addr header, struct goc_slice *out);

/* Copies target text into the arena, cut at CF_MAX_MESSAGE with an ellipsis. A NUL in it becomes the text \x00. */
CF_MUST enum cf_status goc_read_text(struct goc_runtime *rt, cf_addr data, uint64_t length, const char **out);
CF_MUST enum cf_status goc_read_string_at(struct goc_runtime *rt, cf_addr header, const char **out);
CF_MUST enum cf_status goc_read_string(struct goc_place place, const char **out);
