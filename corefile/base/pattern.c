#include "corefile/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct cf_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

static void *allocate(size_t size, void *arena)
{
    return cf_arena_alloc(arena, 1, size);
}

static void leave_to_arena(void *memory, void *arena)
{
    (void)memory;
    (void)arena;
}

enum cf_status cf_pattern_compile(struct cf_arena *arena, const char *what, const char *source, struct cf_error *error,
                                  struct cf_pattern **out)
{
    struct cf_pattern *pattern = CF_NEW(arena, struct cf_pattern, 1);
    pcre2_general_context *memory = pcre2_general_context_create(allocate, leave_to_arena, arena);
    pcre2_compile_context *context = memory != NULL ? pcre2_compile_context_create(memory) : NULL;
    if (pattern == NULL || context == NULL || (pattern->match = pcre2_match_data_create(1, memory)) == NULL)
        return CF_NO_MEMORY;
    int problem;
    size_t offset;
    /* As in Go, $ does not match before a last newline, and the text need not be valid UTF-8. */
    uint32_t options = PCRE2_DOLLAR_ENDONLY | PCRE2_MATCH_INVALID_UTF;
    pattern->code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &problem, &offset, context);
    if (pattern->code != NULL) {
        *out = pattern;
        return CF_OK;
    }
    PCRE2_UCHAR reason[200];
    pcre2_get_error_message(problem, reason, sizeof reason);
    return cf_fail(error, CF_USAGE, "%s: '%s' is not a regular expression: %s", what, source, (const char *)reason);
}

enum cf_status cf_pattern_search(struct cf_pattern *pattern, struct cf_bytes text, bool *out)
{
    int result =
        pcre2_match(pattern->code, text.size > 0 ? text.data : (PCRE2_SPTR) "", text.size, 0, 0, pattern->match, NULL);
    if (result < PCRE2_ERROR_NOMATCH)
        return result == PCRE2_ERROR_NOMEMORY ? CF_NO_MEMORY : CF_LIMIT;
    *out = result != PCRE2_ERROR_NOMATCH;
    return CF_OK;
}

bool cf_pattern_matches(struct cf_pattern *pattern, const char *name)
{
    bool matches = false;
    return name != NULL &&
           cf_pattern_search(pattern, (struct cf_bytes){ (const uint8_t *)name, strlen(name) }, &matches) == CF_OK &&
           matches;
}
