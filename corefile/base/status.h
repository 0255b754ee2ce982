/* Status codes, and the error text that open calls give to people. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An address in the target. Never a host pointer. */
typedef uint64_t cf_addr;

enum cf_status {
    CF_OK,
    CF_UNMAPPED,    /* the process had no memory there */
    CF_NOT_DUMPED,  /* it had, but the core leaves it out */
    CF_TRUNCATED,   /* the core should hold it, but the file ends first */
    CF_INVALID,     /* the bytes make no sense */
    CF_NOT_FOUND,   /* no such name, field or item */
    CF_UNSUPPORTED, /* valid, but not something that gocore reads */
    CF_LIMIT,       /* past a documented limit */
    CF_NO_MEMORY,
    CF_IO,
    CF_USAGE, /* the caller's request is wrong */
    CF_CANCELLED,
    CF_NIL,         /* a pointer that had to be followed is nil */
    CF_UNAVAILABLE, /* the compiler did not keep the value */
};

#define CF_MUST __attribute__((warn_unused_result))
#define CF_PRINTF(format_index, first_arg) __attribute__((format(printf, format_index, first_arg)))
#define CF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Only where nothing needs release. */
#define CF_TRY(call)                                                                                                   \
    do {                                                                                                               \
        enum cf_status cf_try_status = (call);                                                                         \
        if (cf_try_status != CF_OK)                                                                                    \
            return cf_try_status;                                                                                      \
    } while (0)

/* One line: the cause, then the way out. It may hold bytes from the target, so escape it when printing. */
struct cf_error {
    char text[1024];
};

/* "unmapped", "not dumped", "truncated", ... */
const char *cf_status_text(enum cf_status status);

/* Fills `error`, which may be NULL, and returns `status`. */
enum cf_status cf_fail(struct cf_error *error, enum cf_status status, const char *format, ...) CF_PRINTF(3, 4);
