/* Questions about single objects of the heap. */
#pragma once

#include "analyzer/analysis/heap/census.h"

enum goc_liveness {
    GOC_LIVE,
    GOC_GARBAGE, /* allocated, but no root leads to it */
    GOC_FREED,   /* swept; its bytes stay until the slot is used again */
};

struct goc_heap_object {
    struct goc_object slot;
    cf_addr addr;
    uint64_t size; /* of its slot, or of its own part of a block that tiny objects share */
    enum goc_liveness liveness;
    /*
     * NULL if it has no type. `name` is that of the table of types. `type` is the value's where `role` is
     * GOC_ONE_VALUE, the element's where it is GOC_ELEMENTS (NULL in a string), and the map's in a map.
     */
    const struct goc_object_layout *layout;
    bool guessed; /* neither a typed pointer nor the allocator says so: the bytes only fit the type */
};

/* The slot or tiny object that holds `addr`, in any state. False outside the heap's spans. */
bool goc_heap_object_at(const struct goc_census *census, cf_addr addr, struct goc_heap_object *out);

/*
 * The name in the table of types that the user means: "http.Server" also finds "net/http.Server", and "*T" the objects
 * that such pointers lead to. `*out` compares by address with a layout's `name`. CF_NOT_FOUND if no live object has
 * the type, and CF_USAGE if several types fit; `error` then lists them.
 */
CF_MUST enum cf_status goc_heap_type_named(const struct goc_census *census, const char *name, struct cf_error *error,
                                           const struct cf_interned **out);

/* Anything but CF_OK ends the walk with that status. */
typedef enum cf_status goc_object_visitor(void *context, const struct goc_heap_object *object);

/* The live objects of a type, span by span. */
CF_MUST enum cf_status goc_each_live_object(struct goc_query *query, const struct goc_census *census,
                                            const struct cf_interned *type, goc_object_visitor *visit, void *context);

typedef enum cf_status goc_pointer_visitor(void *context, struct goc_object holder, uint64_t offset, cf_addr value);

/* The pointers in live objects whose values lie in `wanted`. `offset` counts from the holder's goc_object_addr. */
CF_MUST enum cf_status goc_each_pointer_into(struct goc_query *query, const struct goc_census *census,
                                             struct goc_range wanted, goc_pointer_visitor *visit, void *context);

/* A pointer to an object. */
struct goc_referrer {
    cf_addr at; /* where it is stored; 0 for a register */
    cf_addr value;
    const struct goc_root *root;   /* NULL if it lies in a live object, */
    struct goc_heap_object object; /* which is this */
    const char *name;              /* "main.holder.p", "main.serve: conn.buf", or by type: "main.Session.Buf" */
};

struct goc_referrers {
    CF_VEC(struct goc_referrer) all; /* those of roots first */
    uint64_t omitted;
};

/* Up to `most` pointers to any part of the slot that holds `addr`, which may be free. In the question's arena. */
CF_MUST enum cf_status goc_find_referrers(struct goc_query *query, const struct goc_census *census, cf_addr addr,
                                          size_t most, struct goc_referrers *out);
