#include "corefile/base/status.h"

#include "corefile/base/unicode.h"

#include <stdarg.h>
#include <stdio.h>

const char *cf_status_text(enum cf_status status)
{
    static const char *const texts[] = {
        [CF_OK] = "ok",
        [CF_UNMAPPED] = "unmapped",
        [CF_NOT_DUMPED] = "not dumped",
        [CF_TRUNCATED] = "truncated",
        [CF_INVALID] = "damaged",
        [CF_NOT_FOUND] = "not found",
        [CF_UNSUPPORTED] = "not supported",
        [CF_LIMIT] = "past a limit",
        [CF_NO_MEMORY] = "out of memory",
        [CF_IO] = "input/output error",
        [CF_USAGE] = "wrong usage",
        [CF_CANCELLED] = "cancelled",
        [CF_NIL] = "nil",
        [CF_UNAVAILABLE] = "unavailable",
    };
    return (size_t)status < CF_COUNT(texts) ? texts[status] : "unknown status";
}

enum cf_status cf_fail(struct cf_error *error, enum cf_status status, const char *format, ...)
{
    if (error != NULL) {
        va_list args;
        va_start(args, format);
        vsnprintf(error->text, sizeof error->text, format, args);
        goc_utf8_trim(error->text, sizeof error->text);
        va_end(args);
    }
    return status;
}
