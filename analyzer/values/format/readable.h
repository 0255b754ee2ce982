/* Types of the standard library whose fields say little, read as what they stand for. */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "corefile/base/text.h"

/* What its String method would give, for url.URL, net.IP, big.Int and the like. CF_NOT_FOUND for other types. */
CF_MUST enum cf_status goc_append_readable(struct goc_value value, struct cf_text *out);

/* The bytes in a bytes.Buffer or strings.Builder. CF_NOT_FOUND for other types. */
CF_MUST enum cf_status goc_buffered_bytes(struct goc_value value, struct goc_elements *out);

/* What an atomic.Value or reflect.Value holds; CF_NIL if nothing. It fails with CF_NOT_FOUND for other types. */
struct goc_value goc_held_value(struct goc_value value);

struct goc_sync_entry {
    struct goc_value key;
    struct goc_value value;
};

struct goc_sync_entries {
    uint64_t most; /* set by the caller, who also ends the arena */
    uint64_t count;
    CF_VEC(struct goc_sync_entry) first;
    struct cf_arena arena;
};

/* The entries of a sync.Map. CF_NOT_FOUND for other types. */
CF_MUST enum cf_status goc_read_sync_map(struct goc_value map, struct goc_sync_entries *out);
