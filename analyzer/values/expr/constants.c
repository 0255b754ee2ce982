#include "analyzer/values/expr/constants.h"

#include "corefile/base/text.h"
#include "corefile/base/unicode.h"

#include <ctype.h>
#include <errno.h>

enum {
    MAX_NUMBER_LENGTH = 100
};

bool goc_is_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static bool read_digits(const char **at, size_t count, int base, uint32_t *out)
{
    char digits[9] = { 0 };
    if (strspn(*at, base == 8 ? "01234567" : "0123456789abcdefABCDEF") < count)
        return false;
    memcpy(digits, *at, count);
    *out = (uint32_t)strtoul(digits, NULL, base);
    *at += count;
    return true;
}

static void append_rune(struct cf_text *text, uint32_t rune)
{
    uint8_t bytes[4];
    size_t size = rune < 0x80 ? 1 : rune < 0x800 ? 2 : rune < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, rune >>= 6)
        bytes[i] = 0x80 | (rune & 0x3f);
    bytes[0] = (uint8_t)(size == 1 ? rune : (0xf00U >> size) | rune);
    cf_text_append(text, bytes, size);
}

static bool read_escape(const char **at, struct cf_text *text)
{
    static const char letters[] = "abfnrtv\\\"'";
    static const char characters[] = "\a\b\f\n\r\t\v\\\"'";
    char letter = **at;
    const char *found = letter != '\0' ? strchr(letters, letter) : NULL;
    uint32_t value = found != NULL ? (uint32_t)characters[found - letters] : 0;
    bool unicode = letter == 'u' || letter == 'U';
    bool hexadecimal = unicode || letter == 'x';
    *at += found != NULL || hexadecimal;
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 3;
    if (found == NULL && !read_digits(at, digits, hexadecimal ? 16 : 8, &value))
        return false;
    if (unicode)
        append_rune(text, value);
    else
        cf_text_append(text, &(uint8_t){ (uint8_t)value }, 1);
    return true;
}

const char *goc_scan_quoted(const char **at, struct cf_arena *arena, struct goc_scalar *out)
{
    char quote = *(*at)++;
    struct cf_text text = cf_text_begin(arena);
    while (**at != quote) {
        if (**at == '\0')
            return "a closing quote";
        if (*(*at)++ != '\\' || quote == '`')
            cf_text_append(&text, *at - 1, 1);
        else if (!read_escape(at, &text))
            return "an escape sequence";
    }
    (*at)++;
    const char *contents = cf_text_finish(&text);
    if (contents == NULL)
        return "a shorter string";
    *out = (struct goc_scalar){ GOC_SCALAR_STRING, .text = { (const uint8_t *)contents, text.len } };
    if (quote != '\'')
        return NULL;
    uint32_t rune = 0;
    if (goc_utf8_decode(contents, &rune) != text.len && text.len != 1)
        return "one character between single quotes";
    *out = (struct goc_scalar){ GOC_SCALAR_INTEGER, .bits = rune };
    return NULL;
}

/* 1h2m3.5s, as gocore prints a time.Duration. */
static bool read_duration(const char *word, uint64_t *out)
{
    static const struct {
        const char *name;
        long double nanoseconds;
    } units[] = {
        { "ns", 1 }, { "us", 1e3 }, { "µs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 }
    };
    long double total = 0;
    while (isdigit((unsigned char)*word)) {
        char *end = NULL;
        long double count = strtold(word, &end);
        size_t unit = 0;
        while (unit < CF_COUNT(units) && !cf_has_prefix(end, units[unit].name))
            unit++;
        if (unit == CF_COUNT(units))
            return false;
        total += count * units[unit].nanoseconds;
        word = end + strlen(units[unit].name);
    }
    if (*word != '\0' || total >= (long double)INT64_MAX)
        return false;
    *out = (uint64_t)(total + 0.5L);
    return true;
}

/* Copies the number at `*at` without its underscores. A sign belongs to it after the letter of an exponent. */
static bool take_word(const char **at, char word[MAX_NUMBER_LENGTH])
{
    const char *exponent = tolower((unsigned char)(*at)[1]) == 'x' ? "pP" : "eE";
    size_t length = 0;
    for (; goc_is_letter(**at) || **at == '.' || ((**at == '+' || **at == '-') && strchr(exponent, (*at)[-1]) != NULL);
         (*at)++) {
        if (length + 1 == MAX_NUMBER_LENGTH)
            return false;
        word[length] = **at;
        length += **at != '_';
    }
    word[length] = '\0';
    return true;
}

const char *goc_scan_number(const char **at, struct goc_scalar *out)
{
    static const struct goc_type duration = { .name = "time.Duration", .kind = GOC_KIND_INT64, .size = 8 };
    char word[MAX_NUMBER_LENGTH] = "";
    if (!take_word(at, word))
        return "a shorter number";
    int base = word[0] != '0'                           ? 0
               : tolower((unsigned char)word[1]) == 'b' ? 2
               : tolower((unsigned char)word[1]) == 'o' ? 8
                                                        : 0;
    const char *digits = base != 0 ? word + 2 : word;
    char *end = NULL;
    errno = 0;
    uint64_t bits = strtoull(digits, &end, base);
    *out = (struct goc_scalar){ GOC_SCALAR_INTEGER, bits > INT64_MAX, .bits = bits };
    if (*end == '\0' && end != digits)
        return errno == 0 ? NULL : "an integer of at most 64 bits";
    *out = (struct goc_scalar){ GOC_SCALAR_FLOAT, .real = strtod(word, &end) };
    if (*end == '\0' && strpbrk(word, ".eEpP") != NULL)
        return NULL;
    *out = (struct goc_scalar){ GOC_SCALAR_INTEGER, .type = &duration };
    return read_duration(word, &out->bits) ? NULL : "a number";
}
