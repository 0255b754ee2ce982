/*
 * What tools/tables took from the DWARF of each Go release, for binaries that have none. There is a table per release,
 * system, CPU and experiment; the text opens with a line "@table|VERSION|GOOS|GOARCH|EXPERIMENT" for each, in the order
 * of their numbers. All are one sorted text that is searched in place, so they cost nothing at start-up. A line is
 * "SECTION NAME|TABLES|VALUE|...", where TABLES is a bit set: a count of zero digits, a colon, and hex digits.
 *
 *     const   the value
 *     global  the name of its type
 *     find    its section; then per anchor: function, total, rank, offset (see runtime/access/locate.c)
 *     type    the kind; then element and key, or whether it has methods, or per field: name (+ if embedded), type
 *     size    the size; then the length, or each field's offset
 *     varies  nothing: it differs between systems, so only the binary's descriptors can tell
 */
#pragma once

#include "analyzer/binary/release.h"

/* Its tables serve the systems that have none of their own. They leave out what differs between those (`varies`). */
#define GOC_TABLE_FALLBACK_OS "linux"

enum {
    GOC_TABLE_EXPERIMENTS = 4,
    GOC_TABLE_NAME_SIZE = 2048, /* unnamed structs have long names */
};

struct goc_table {
    size_t index;
    size_t experiments[GOC_TABLE_EXPERIMENTS]; /* tables that replace the entries in which they differ */
    size_t experiment_count;
    struct goc_release release; /* of the toolchain that it was taken from */
    bool outdated;              /* the binary is of a later release */
};

/* The values of an entry that have not been read yet. */
struct goc_table_entry {
    const char *at;
    const char *end;
};

/* The nearest release's table; for a Go that is newer than all, the newest. If `os` has no table at all for that CPU,
 * the fallback's. CF_NOT_FOUND if that has none either. */
CF_MUST enum cf_status goc_table_choose(const struct goc_build_info *build, const char *os, const struct cf_arch *arch,
                                        struct goc_table *out);

bool goc_table_find(const struct goc_table *table, const char *section, const char *name, struct goc_table_entry *out);

static inline bool goc_table_has_more(const struct goc_table_entry *entry)
{
    return entry->at < entry->end;
}

/* These take the next value; past the last, it is empty or 0. */
struct cf_bytes goc_table_text(struct goc_table_entry *entry);
int64_t goc_table_number(struct goc_table_entry *entry);
/* Cut to fit `size`. */
const char *goc_table_string(struct goc_table_entry *entry, char *buffer, size_t size);
