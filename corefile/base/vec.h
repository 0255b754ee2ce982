/* Growing arrays that live in an arena. A zeroed one is empty; a push may move the items. */
#pragma once

#include "corefile/base/arena.h"

#include <stdlib.h>

#define CF_VEC(type)                                                                                                   \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                          \
        size_t len;                                                                                                    \
        size_t cap;                                                                                                    \
    }

/* Appends a value (a compound literal is fine) and gives a status. */
#define CF_PUSH(arena, vec, ...)                                                                                       \
    ((vec)->len < (vec)->cap || cf_vec_grow((arena), &(vec)->items, &(vec)->cap, sizeof *(vec)->items)                 \
         ? ((vec)->items[(vec)->len] = (__VA_ARGS__), (vec)->len++, CF_OK)                                             \
         : CF_NO_MEMORY)

/* Runs over pointers to the items that the vector has when the loop begins. */
#define CF_EACH(item, vec)                                                                                             \
    for (__typeof__((vec)->items + 0)(item) = (vec)->items,                                                            \
                                   item##_limit = (item) != NULL ? (item) + (vec)->len : NULL;                         \
         (item) != item##_limit; (item)++)

#define CF_SORT(vec, compare)                                                                                          \
    ((vec)->len > 1 ? qsort((vec)->items, (vec)->len, sizeof *(vec)->items, compare) : (void)0)

/* -1, 0 or 1, for comparison functions. */
#define CF_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define CF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CF_MAX(a, b) ((a) > (b) ? (a) : (b))

bool cf_vec_grow(struct cf_arena *arena, void *items_field, size_t *cap, size_t item_size);
