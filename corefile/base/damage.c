#include "corefile/base/damage.h"

#include "corefile/base/unicode.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_WARNINGS = 200
};

void cf_damage_fini(struct cf_damage *log)
{
    cf_arena_fini(&log->arena);
    *log = (struct cf_damage){ 0 };
}

static void add(struct cf_damage *log, struct cf_warning warning)
{
    if (log->warnings.len > MAX_WARNINGS)
        return;
    if (log->warnings.len == MAX_WARNINGS)
        warning = (struct cf_warning){ .text = "further warnings are left out" };
    CF_EACH (known, &log->warnings)
        if (strcmp(known->text, warning.text) == 0)
            return;
    warning.text = cf_arena_copy(&log->arena, warning.text, strlen(warning.text));
    if (warning.text == NULL || CF_PUSH(&log->arena, &log->warnings, warning) != CF_OK)
        log->partial = true;
}

/* False if no failed read of that kind has been noted yet. */
static bool count_repeat(struct cf_damage *log, enum cf_status status, const char *what, size_t count)
{
    CF_EACH (known, &log->warnings) {
        if (known->what != NULL && known->status == status && strcmp(known->what, what) == 0) {
            known->count += count;
            return true;
        }
    }
    return false;
}

void cf_damage_add(struct cf_damage *log, struct cf_warning warning)
{
    if (warning.what == NULL || !count_repeat(log, warning.status, warning.what, warning.count))
        add(log, warning);
}

enum cf_status cf_damage_note(struct cf_damage *log, enum cf_status status, cf_addr addr, const char *what)
{
    log->partial = true;
    if (status == CF_NO_MEMORY || status == CF_CANCELLED)
        return status;
    if (count_repeat(log, status, what, 1))
        return CF_OK;
    char text[256];
    if (addr != 0)
        snprintf(text, sizeof text, "cannot read %s at 0x%" PRIx64 ": %s", what, addr, cf_status_text(status));
    else
        snprintf(text, sizeof text, "cannot read %s: %s", what, cf_status_text(status));
    add(log, (struct cf_warning){ .text = text, .what = what, .status = status, .count = 1 });
    return CF_OK;
}

CF_PRINTF(2, 0) static void add_formatted(struct cf_damage *log, const char *format, va_list args)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, args);
    goc_utf8_trim(text, sizeof text);
    add(log, (struct cf_warning){ .text = text, .count = 1 });
}

void cf_damage_missing(struct cf_damage *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_formatted(log, format, args);
    va_end(args);
    log->partial = true;
}

void cf_damage_remark(struct cf_damage *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_formatted(log, format, args);
    va_end(args);
}

const char *cf_warning_text(const struct cf_warning *warning, char *buffer, size_t size)
{
    if (warning->count <= 1)
        return warning->text;
    snprintf(buffer, size, "%s (and %zu more like it)", warning->text, warning->count - 1);
    goc_utf8_trim(buffer, size);
    return buffer;
}
