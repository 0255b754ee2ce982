/* The steps of a search for names, and their spelling as an expression. */
#pragma once

#include "analyzer/analysis/names/name.h"
#include "analyzer/runtime/access/value.h"

enum goc_path_link {
    GOC_PATH_ROOT,
    GOC_PATH_POINTER,   /* what the pointer at `slot` points to */
    GOC_PATH_INTERFACE, /* what the interface there holds, or points to */
    GOC_PATH_SLICE,     /* the elements of the slice there */
    GOC_PATH_MAP,       /* one element of the map there */
};

/* One step from a variable. It leads to `count` values in a row, the first of which is `value`. */
struct goc_name_path {
    const struct goc_name_path *parent;
    enum goc_path_link link;
    uint64_t slot; /* an offset into the parent */
    struct goc_value value;
    uint64_t count;
    struct goc_value key; /* in a map */
    struct goc_name root; /* its `text` is the variable's name */
};

/*
 * Names what is `offset` bytes into `path`: the value of type `type_name`, or without one the innermost. NULL if there
 * is no such value.
 */
const struct goc_name *goc_spell_path(struct goc_runtime *rt, const struct goc_name_path *path, uint64_t offset,
                                      const char *type_name);
