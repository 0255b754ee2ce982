#include "corefile/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    SHORT_TEXT = 4096,         /* up to here, matching without backtracking is quick even at its worst */
    SHORT_TEXT_STEPS = 100000, /* of backtracking, before that takes over */
    WORKSPACE_INTS = 8192
};

struct cf_pattern {
    pcre2_code *code;
    pcre2_code *strict_code; /* for valid UTF-8, which alone can be matched without backtracking */
    pcre2_match_data *match;
    pcre2_match_context *few_steps;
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
    if (pattern == NULL || context == NULL || (pattern->match = pcre2_match_data_create(1, memory)) == NULL ||
        (pattern->few_steps = pcre2_match_context_create(memory)) == NULL)
        return CF_NO_MEMORY;
    pcre2_set_match_limit(pattern->few_steps, SHORT_TEXT_STEPS);
    int problem;
    size_t offset;
    /* As in Go, $ does not match before a last newline, and the text need not be valid UTF-8. */
    uint32_t options = PCRE2_DOLLAR_ENDONLY | PCRE2_MATCH_INVALID_UTF;
    pattern->code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &problem, &offset, context);
    if (pattern->code != NULL) {
        options = PCRE2_DOLLAR_ENDONLY | PCRE2_UTF;
        pattern->strict_code =
            pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &problem, &offset, context);
        *out = pattern;
        return pattern->strict_code != NULL ? CF_OK : CF_NO_MEMORY;
    }
    PCRE2_UCHAR reason[200];
    pcre2_get_error_message(problem, reason, sizeof reason);
    return cf_fail(error, CF_USAGE, "%s: '%s' is not a regular expression: %s", what, source, (const char *)reason);
}

enum cf_status cf_pattern_search(struct cf_pattern *pattern, struct cf_bytes text, bool *out)
{
    PCRE2_SPTR subject = text.size > 0 ? text.data : (PCRE2_SPTR) "";
    int result = PCRE2_ERROR_MATCHLIMIT;
    /* Go never backtracks, so its users write patterns such as (\w+\.?)*$ that take for ever with backtracking. */
    if (text.size <= SHORT_TEXT)
        result = pcre2_match(pattern->code, subject, text.size, 0, 0, pattern->match, pattern->few_steps);
    if (text.size <= SHORT_TEXT && result == PCRE2_ERROR_MATCHLIMIT) {
        int workspace[WORKSPACE_INTS];
        result = pcre2_dfa_match(pattern->strict_code, subject, text.size, 0, PCRE2_DFA_SHORTEST, pattern->match, NULL,
                                 workspace, WORKSPACE_INTS);
    }
    if (result < PCRE2_ERROR_NOMATCH)
        result = pcre2_match(pattern->code, subject, text.size, 0, 0, pattern->match, NULL);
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
