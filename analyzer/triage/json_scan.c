#include "analyzer/triage/json_scan.h"

enum {
    END = -1,
    MAX_DEPTH = 512, /* it also bounds how often the text after a cut is read again */
    MAX_KEPT = 16 << 20
};

struct goc_json_scanner goc_json_scan_begin(const struct cf_file *file, const char *const *keys)
{
    return (struct goc_json_scanner){ file, keys, goc_encoding_of(file->bytes), { 0, 1 } };
}

/* JSON's punctuation is ASCII, so the text between it need not be decoded. */
static inline size_t unit_size(const struct goc_json_scanner *s)
{
    return s->encoding == GOC_UTF8 ? 1 : 2;
}

static inline int unit_at(const struct goc_json_scanner *s, size_t offset)
{
    struct cf_bytes bytes = s->file->bytes;
    if (offset + unit_size(s) > bytes.size)
        return END;
    return s->encoding == GOC_UTF8 ? bytes.data[offset]
                                   : (int)cf_decode_uint(bytes.data + offset, 2, s->encoding == GOC_UTF16_BE);
}

static inline int take(struct goc_json_scanner *s)
{
    int unit = unit_at(s, s->at.offset);
    s->at.offset += unit != END ? unit_size(s) : 0;
    s->at.line += unit == '\n';
    return unit;
}

/* From after its opening quote. */
static bool skip_string(struct goc_json_scanner *s)
{
    for (int unit; (unit = take(s)) != '"';)
        if (unit == END || unit == '\n' || (unit == '\\' && take(s) == END))
            return false;
    return true;
}

/* NULL unless it is one to keep. */
static const char *key_of(const struct goc_json_scanner *s, size_t member)
{
    for (const char *const *key = s->keys; *key != NULL; key++) {
        size_t i = 0;
        while ((*key)[i] != '\0' && unit_at(s, member + i * unit_size(s)) == (*key)[i])
            i++;
        if ((*key)[i] == '\0')
            return *key;
    }
    return NULL;
}

/* Call it after the comma or brace that ends the member. */
static void keep_member(const struct goc_json_scanner *s, size_t member, struct cf_text *out)
{
    size_t size = s->at.offset - unit_size(s) - member;
    const char *key = key_of(s, member);
    if (key == NULL)
        return;
    cf_text_append(out, ",", out->len > 1);
    if (out->len + size > MAX_KEPT)
        cf_text_printf(out, "%s:null", key);
    else
        goc_append_decoded(out, cf_bytes_slice(s->file->bytes, member, size), s->encoding);
}

/* From after its opening brace. It checks only enough to notice that a cut object has run into the next one. */
static bool scan_object(struct goc_json_scanner *s, struct cf_text *out)
{
    size_t member = 0; /* the offset of its key; 0 between members */
    int last = '{';
    for (size_t depth = 1; depth > 0;) {
        size_t offset = s->at.offset;
        int unit = take(s);
        if (unit == END)
            return false;
        if (unit <= ' ')
            continue;
        if (unit == '"' && !skip_string(s))
            return false;
        if ((unit == '{' || unit == '[') && (++depth > MAX_DEPTH || (last != ':' && last != ',' && last != '[')))
            return false;
        depth -= unit == '}' || unit == ']';
        if (depth == 0 || (depth == 1 && unit == ',')) {
            if (member != 0)
                keep_member(s, member, out);
            member = 0;
        } else if (member == 0) {
            if (unit != '"')
                return false;
            member = offset;
        }
        if (unit == '}')
            goc_release_pages(s->file, offset, &s->released);
        last = unit;
    }
    return true;
}

/* Byte order marks stand between files that were joined. */
static bool is_filler(int unit)
{
    return (unit >= 0 && unit <= ' ') || unit == ',' || unit == 0xfeff || unit == 0xef || unit == 0xbb || unit == 0xbf;
}

static void skip_damage(struct goc_json_scanner *s)
{
    s->at = s->start;
    s->open_arrays = 0;
    for (int unit; (unit = take(s)) != END && (unit != '\n' || unit_at(s, s->at.offset) != '{');)
        if (unit == '\n')
            goc_release_pages(s->file, s->at.offset, &s->released);
}

enum goc_json_scan_result goc_json_scan_next(struct goc_json_scanner *scanner, struct cf_text *out)
{
    int unit;
    do {
        scanner->start = scanner->at;
        unit = take(scanner);
        scanner->open_arrays += unit == '[';
        scanner->open_arrays -= unit == ']' && scanner->open_arrays > 0;
    } while (is_filler(unit) || unit == '[' || unit == ']');
    if (unit == END && scanner->open_arrays == 0)
        return GOC_SCAN_END;
    out->len = 0;
    cf_text_append(out, "{", 1);
    if (unit != '{' || !scan_object(scanner, out)) {
        skip_damage(scanner);
        return GOC_SCAN_DAMAGED;
    }
    cf_text_append(out, "}", 1);
    return GOC_SCAN_OBJECT;
}
