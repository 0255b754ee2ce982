#include "analyzer/values/format/literal.h"

#include "corefile/base/unicode.h"
#include "corefile/base/vec.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_DIGITS = 17,
    SECOND = 1000000000
};

double goc_float_from_bits(uint64_t bits, size_t width)
{
    union {
        uint32_t bits;
        float value;
    } narrow = { (uint32_t)bits };
    union {
        uint64_t bits;
        double value;
    } wide = { bits };
    return width == sizeof narrow ? narrow.value : wide.value;
}

void goc_append_float(struct cf_text *out, double value, size_t width, int exponent_from)
{
    if (!isfinite(value)) {
        cf_text_printf(out, "%s", isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
        return;
    }
    char text[32];
    int decimals = 0;
    for (;; decimals++) {
        (void)snprintf(text, sizeof text, "%.*e", decimals, value);
        if (decimals == MAX_DIGITS || (width == sizeof(float) ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= exponent_from)
        cf_text_printf(out, "%s", text);
    else
        cf_text_printf(out, "%.*Lf", decimals > exponent ? decimals - exponent : 0, strtold(text, NULL));
}

static bool is_major_version(const char *element)
{
    size_t digits = element[0] == 'v' ? strspn(element + 1, "0123456789") : 0;
    return digits > 0 && element[1] != '1' && element[1 + digits] == '.';
}

void goc_append_short_name(struct cf_text *out, const char *name)
{
    while (*name != '\0') {
        const char *end = name + strcspn(name, "*[](){},; \"");
        const char *slash = memrchr(name, '/', (size_t)(end - name));
        const char *dot = slash != NULL ? memchr(slash, '.', (size_t)(end - slash)) : NULL;
        if (dot != NULL) {
            const char *earlier = memrchr(name, '/', (size_t)(slash - name));
            /* example.com/chi/v5 and gopkg.in/yaml%2ev3 are chi and yaml. */
            const char *package = (earlier != NULL && is_major_version(slash + 1) ? earlier : slash) + 1;
            cf_text_append(out, package, strcspn(package, "./%"));
            name = dot;
        }
        end += *end != '\0';
        cf_text_append(out, name, (size_t)(end - name));
        name = end;
    }
}

const char *goc_short_name(struct cf_arena *arena, const char *name)
{
    struct cf_text text = cf_text_begin(arena);
    goc_append_short_name(&text, name);
    return text.failed ? name : cf_text_finish(&text);
}

static size_t decode_at(struct cf_bytes text, size_t at, uint32_t *rune)
{
    char sequence[5] = { 0 };
    memcpy(sequence, text.data + at, CF_MIN(text.size - at, sizeof sequence - 1));
    return goc_utf8_decode(sequence, rune);
}

/* Go also spells out unusual spaces, format characters and those for private use. */
static bool needs_escape(uint32_t rune)
{
    static const struct goc_character_range unprintable[] = {
        { 0xa0, 0xa0 },     { 0xad, 0xad },       { 0x1680, 0x1680 },    { 0x2000, 0x200f },
        { 0x2028, 0x202f }, { 0x205f, 0x206f },   { 0x3000, 0x3000 },    { 0xe000, 0xf8ff },
        { 0xfff0, 0xfffb }, { 0x323b0, 0xe00ff }, { 0xe01f0, 0x10ffff },
    };
    return goc_is_hidden_character(rune) || goc_in_ranges(rune, unprintable, CF_COUNT(unprintable));
}

void goc_append_quoted(struct cf_text *out, struct cf_bytes text)
{
    static const char special[] = "\a\b\f\n\r\t\v\\\"";
    static const char letters[] = "abfnrtv\\\"";
    cf_text_append(out, "\"", 1);
    for (size_t at = 0, size = 0; at < text.size; at += size != 0 ? size : 1) {
        uint32_t rune = 0;
        size = decode_at(text, at, &rune);
        const char *found = size == 1 && rune != 0 ? strchr(special, (int)rune) : NULL;
        if (found != NULL)
            cf_text_printf(out, "\\%c", letters[found - special]);
        else if (size != 0 && !needs_escape(rune))
            cf_text_append(out, text.data + at, size);
        else if (size <= 1)
            cf_text_printf(out, "\\x%02x", text.data[at]);
        else
            cf_text_printf(out, rune > UINT16_MAX ? "\\U%08" PRIx32 : "\\u%04" PRIx32, rune);
    }
    cf_text_append(out, "\"", 1);
}

bool goc_is_text(struct cf_bytes bytes, bool cut)
{
    for (size_t at = 0, size = 0; at < bytes.size; at += size) {
        uint32_t rune = 0;
        size = decode_at(bytes, at, &rune);
        if (size == 0)
            return cut && at > 0 && bytes.size - at < sizeof rune;
        if (goc_is_hidden_character(rune) && rune != '\n' && rune != '\r' && rune != '\t')
            return false;
    }
    return bytes.size > 0;
}

/* Appends `part / unit` as decimals, without trailing zeros. */
static void append_fraction(struct cf_text *out, uint64_t part, uint64_t unit)
{
    if (part != 0)
        cf_text_append(out, ".", 1);
    for (; part != 0 && unit > 1; part %= unit) {
        unit /= 10;
        cf_text_printf(out, "%" PRIu64, part / unit);
    }
}

void goc_append_duration(struct cf_text *out, int64_t nanoseconds)
{
    static const char *const units[] = { "ns", "µs", "ms", "s" };
    uint64_t left = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    uint64_t unit = SECOND;
    size_t index = 3;
    for (; left != 0 && left < unit; unit /= 1000)
        index--;
    uint64_t minutes = left / SECOND / 60;
    left -= minutes * 60 * SECOND;
    if (nanoseconds < 0)
        cf_text_append(out, "-", 1);
    if (minutes >= 60)
        cf_text_printf(out, "%" PRIu64 "h", minutes / 60);
    if (minutes > 0)
        cf_text_printf(out, "%" PRIu64 "m", minutes % 60);
    cf_text_printf(out, "%" PRIu64, left / unit);
    append_fraction(out, left % unit, unit);
    cf_text_printf(out, "%s", units[index]);
}

void goc_append_instant(struct cf_text *out, int64_t unix_seconds, uint32_t nanoseconds, int32_t zone)
{
    time_t local = (time_t)((uint64_t)unix_seconds + (uint64_t)zone);
    struct tm parts;
    if (gmtime_r(&local, &parts) == NULL) {
        cf_text_printf(out, "time.Unix(%" PRId64 ", %" PRIu32 ")", unix_seconds, nanoseconds);
        return;
    }
    cf_text_printf(out, "%04ld-%02d-%02dT%02d:%02d:%02d", parts.tm_year + 1900L, parts.tm_mon + 1, parts.tm_mday,
                   parts.tm_hour, parts.tm_min, parts.tm_sec);
    append_fraction(out, nanoseconds % SECOND, SECOND);
    if (zone == 0)
        cf_text_append(out, "Z", 1);
    else
        cf_text_printf(out, "%c%02d:%02d", zone < 0 ? '-' : '+', abs(zone / 3600), abs(zone / 60 % 60));
}
