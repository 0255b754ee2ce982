/*
 * Picks a few members out of each JSON object of a file, and steps over the rest. A report can hold every goroutine of
 * a process, and a tree of it would take nine times the file's size.
 */
#pragma once

#include "analyzer/text/encoding.h"

struct goc_json_scan_place {
    size_t offset;
    size_t line; /* from 1 */
};

struct goc_json_scanner {
    const struct cf_file *file;
    const char *const *keys; /* of the members to keep, each with its quotes; NULL ends them */
    enum goc_encoding encoding;
    struct goc_json_scan_place at;
    struct goc_json_scan_place start; /* of the latest object, or of what stood in its place */
    size_t open_arrays;
    size_t released;
};

enum goc_json_scan_result {
    GOC_SCAN_END,
    GOC_SCAN_OBJECT,
    GOC_SCAN_DAMAGED, /* it goes on at the next line that starts with a brace */
};

struct goc_json_scanner goc_json_scan_begin(const struct cf_file *file, const char *const *keys);

/*
 * Objects may follow each other, or stand in arrays. `out` becomes the next, as UTF-8 with the kept members alone. One
 * that is too large becomes null.
 */
enum goc_json_scan_result goc_json_scan_next(struct goc_json_scanner *scanner, struct cf_text *out);
