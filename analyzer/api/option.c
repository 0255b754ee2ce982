/* Parses the values of options. */
#include "analyzer/api/option.h"

#include "corefile/base/text.h"

#include <errno.h>
#include <inttypes.h>

enum cf_status goc_parse_flag(const struct goc_option *option, const char *value, gocore_options *options, void *field,
                              struct cf_error *error)
{
    (void)option;
    (void)value;
    (void)options;
    (void)error;
    *(bool *)field = true;
    return CF_OK;
}

enum cf_status goc_parse_text(const struct goc_option *option, const char *value, gocore_options *options, void *field,
                              struct cf_error *error)
{
    (void)option;
    (void)options;
    (void)error;
    *(const char **)field = value;
    return CF_OK;
}

enum cf_status goc_parse_texts(const struct goc_option *option, const char *value, gocore_options *options, void *field,
                               struct cf_error *error)
{
    (void)option;
    (void)error;
    return CF_PUSH(&options->arena, (goc_text_list *)field, value);
}

enum cf_status goc_parse_number(const struct goc_option *option, const char *value, gocore_options *options,
                                void *field, struct cf_error *error)
{
    (void)options;
    char *end;
    errno = 0;
    int64_t number = strtoll(value, &end, 10);
    if (errno != 0 || end == value || *end != '\0' || number < option->least)
        return cf_fail(error, CF_USAGE, "--%s takes a whole number from %" PRId64 " up, not '%s'", option->shown.name,
                       option->least, value);
    *(int64_t *)field = number;
    return CF_OK;
}

enum cf_status goc_parse_ids(const struct goc_option *option, const char *value, gocore_options *options, void *field,
                             struct cf_error *error)
{
    (void)field;
    struct goc_report_options parsed = { 0 };
    do {
        size_t length = strcspn(value, ",");
        const char *word = cf_arena_copy(&options->arena, value, length);
        int64_t id = 0;
        CF_TRY(word != NULL ? goc_parse_number(option, word, options, &id, error) : CF_NO_MEMORY);
        CF_TRY(CF_PUSH(&options->arena, &parsed.ids, id));
        value += length;
    } while (*value++ == ',');
    options->report.ids = parsed.ids;
    options->report.goroutine = parsed.ids.items[0];
    return CF_OK;
}

enum cf_status goc_parse_seconds(const struct goc_option *option, const char *value, gocore_options *options,
                                 void *field, struct cf_error *error)
{
    (void)options;
    char *end;
    double seconds = strtod(value, &end);
    if (!(seconds >= 0.1 && seconds <= 86400) || (*end != '\0' && strcmp(end, "s") != 0))
        return cf_fail(error, CF_USAGE, "--%s takes seconds, from 0.1 to 86400, not '%s'", option->shown.name, value);
    *(int64_t *)field = (int64_t)(seconds * 1000);
    return CF_OK;
}

/* Steps over the first word of a list. */
static const char *next_word(const char *words)
{
    words += strcspn(words, " ");
    return words + (*words == ' ');
}

/* -1 if the `length` bytes at `word` are none of `words`. */
static int word_index(const char *words, const char *word, size_t length)
{
    for (int index = 0; *words != '\0'; words = next_word(words), index++)
        if (strcspn(words, " ") == length && memcmp(words, word, length) == 0)
            return index;
    return -1;
}

bool goc_has_word(const char *words, const char *word)
{
    return words != NULL && word_index(words, word, strlen(word)) >= 0;
}

static enum cf_status find_choice(const struct goc_option *option, const char *word, size_t length,
                                  struct cf_error *error, unsigned *out)
{
    int index = word_index(option->shown.choices, word, length);
    if (index >= 0) {
        *out = (unsigned)index;
        return CF_OK;
    }
    struct cf_arena arena = { 0 };
    struct cf_text listed = cf_text_begin(&arena);
    for (const char *choice = option->shown.choices; *choice != '\0'; choice = next_word(choice))
        cf_text_printf(&listed, "%s%.*s", listed.len > 0 ? ", " : "", (int)strcspn(choice, " "), choice);
    cf_fail(error, CF_USAGE, "--%s does not know '%.*s'; choose from %s", option->shown.name, (int)length, word,
            listed.failed ? option->shown.choices : listed.data);
    cf_arena_fini(&arena);
    return CF_USAGE;
}

enum cf_status goc_parse_choice(const struct goc_option *option, const char *value, gocore_options *options,
                                void *field, struct cf_error *error)
{
    (void)options;
    return find_choice(option, value, strlen(value), error, field);
}

enum cf_status goc_parse_choices(const struct goc_option *option, const char *value, gocore_options *options,
                                 void *field, struct cf_error *error)
{
    (void)options;
    unsigned bits = 0;
    do {
        size_t length = strcspn(value, ",");
        unsigned bit;
        CF_TRY(find_choice(option, value, length, error, &bit));
        bits |= 1U << bit;
        value += length;
    } while (*value++ == ',');
    *(unsigned *)field |= bits;
    return CF_OK;
}
