/* What lies at an address and what points to it, as plain data. */
#pragma once

#include "analyzer/binary/func.h"
#include "analyzer/snapshot/stack.h"

enum goc_address_kind {
    GOC_AT_NIL,
    GOC_AT_NON_CANONICAL,
    GOC_AT_UNMAPPED,
    GOC_AT_FILE,
    GOC_AT_OBJECT,
    GOC_AT_FREE_SLOT,
    GOC_AT_FREE_PAGE, /* of Go's heap, in no span */
    GOC_AT_SPAN_TAIL, /* past the last slot */
    GOC_AT_STACK,
    GOC_AT_SYSTEM_STACK,
    GOC_AT_FREE_STACK, /* in a span for stacks and work buffers, and no goroutine's */
    GOC_AT_GLOBAL,
    GOC_AT_CONSTANTS,
    GOC_AT_CODE,
    GOC_AT_GUARD,
    GOC_AT_RESERVED,
    GOC_AT_MALLOC,
    GOC_AT_ANONYMOUS,
    GOC_AT_UNKNOWN, /* mapped, but the allocator's records cannot be read */
};

/* Places that hold the same pointer for the same reason, such as one field of many objects. */
struct goc_referrer_row {
    const char *name; /* of the first, in source terms; it holds none of the program's data */
    const char *type; /* NULL if unknown */
    cf_addr at;
    cf_addr value;
    uint64_t covers; /* the bytes of a slice or string; else 0 */
    uint64_t count;
    uint64_t goroutine; /* 0 unless it is on a stack */
};

/* Strings are NULL, and numbers 0, where they are unknown or do not apply. */
struct goc_address {
    cf_addr addr;
    enum goc_address_kind kind;
    struct goc_range extent; /* of the object, slot, stack, global, function or mapping */
    const char *name;        /* in source terms */
    const char *type;        /* of the whole object or variable */
    const char *field;       /* the way to the address within that, such as ".Rows[2].ID" */
    bool guessed;            /* the bytes only fit that type */
    bool live;               /* neither this nor the next is set where that is unknown */
    bool garbage;
    bool past_end; /* in the slot of an object, but after its type's last byte */

    /* An object that ends exactly here, if that may be what the address was meant for. */
    struct goc_range previous;
    const char *previous_type;

    uint64_t goroutine;
    int64_t thread;
    struct goc_call call; /* the frame or the code */

    const char *path;
    uint64_t file_offset;
    bool has_file_size;
    uint64_t file_size; /* of the file with that path on this machine, now */
    bool writable;

    /* Of a pointer that leads nowhere. */
    const char *text; /* its bytes, if they read as text */
    const char *poison;

    bool searched; /* for referrers */
    bool search_incomplete;
    CF_VEC(struct goc_referrer_row) referrers;
    uint64_t more_referrers;
};

static inline bool goc_leads_nowhere(const struct goc_address *address)
{
    return address->kind == GOC_AT_NON_CANONICAL || address->kind == GOC_AT_UNMAPPED;
}
