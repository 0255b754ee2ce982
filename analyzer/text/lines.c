#include "analyzer/text/lines.h"

#include "analyzer/text/limits.h"
#include "corefile/base/vec.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    CHUNK = 128 << 10,
    RELEASE_STEP = 4 << 20
};

/* Logs start with an ASCII character, so in UTF-16 without a mark, one of the first two bytes is 0. */
static const char *utf16_name(struct cf_bytes bytes)
{
    uint64_t start = bytes.size >= 2 ? cf_decode_uint(bytes.data, 2, true) : 0;
    if (start == 0xfeff || (start != 0 && start >> 8 == 0))
        return "UTF-16BE";
    return start == 0xfffe || (start != 0 && (start & 0xff) == 0) ? "UTF-16LE" : NULL;
}

enum cf_status goc_lines_open(const struct cf_file *file, struct cf_stream *stream, struct goc_lines *out)
{
    const char *encoding = utf16_name(file->bytes);
    *out = (struct goc_lines){
        .file = file, .stream = stream, .bytes = file->bytes, .buffer = malloc(GOC_MAX_LINE + CHUNK + 1)
    };
    if (out->buffer == NULL)
        return CF_NO_MEMORY;
    if (encoding == NULL)
        return CF_OK;
    out->converter = iconv_open("UTF-8", encoding);
    out->is_utf16 = (intptr_t)out->converter != -1;
    if (!out->is_utf16)
        free(out->buffer);
    return out->is_utf16 ? CF_OK : CF_UNSUPPORTED;
}

void goc_lines_close(struct goc_lines *lines)
{
    if (lines->is_utf16)
        iconv_close(lines->converter);
    free(lines->buffer);
}

/* Gives the number of bytes that it made. */
static size_t decode(struct goc_lines *lines, char *to)
{
    struct cf_bytes bytes = lines->bytes;
    char *from = (char *)bytes.data + lines->taken;
    size_t left = bytes.size - lines->taken;
    size_t room = CHUNK;
    if (!lines->is_utf16) {
        size_t size = CF_MIN(left, room);
        memcpy(to, from, size);
        lines->taken += size;
        return size;
    }
    if (iconv(lines->converter, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG)
        left -= CF_MIN(left, sizeof(uint16_t)); /* half of a pair */
    lines->taken = bytes.size - left;
    return CHUNK - room;
}

static void fill(struct goc_lines *lines)
{
    if (lines->start > 0)
        memmove(lines->buffer, lines->buffer + lines->start, lines->end - lines->start);
    lines->end -= lines->start;
    lines->start = 0;
    char *fresh = lines->buffer + lines->end;
    size_t size = decode(lines, fresh);
    lines->end += size;
    if (memchr(fresh, '\n', size) == NULL) /* then lines may end in a carriage return alone */
        for (char *at = fresh; (at = memchr(at, '\r', size - (size_t)(at - fresh))) != NULL;)
            *at = '\n';
    for (; lines->file->mapping != NULL && lines->taken - lines->released >= RELEASE_STEP;
         lines->released += RELEASE_STEP)
        madvise((char *)lines->file->mapping + lines->released, RELEASE_STEP, MADV_DONTNEED);
}

static bool has_more(struct goc_lines *lines)
{
    if (lines->taken == lines->bytes.size && lines->stream != NULL && lines->taken > 0) {
        lines->status = cf_stream_next(lines->stream, &lines->error);
        lines->bytes = lines->status == CF_OK ? lines->stream->chunk : (struct cf_bytes){ 0 };
        lines->taken = 0;
    }
    return lines->taken < lines->bytes.size;
}

char *goc_next_line(struct goc_lines *lines)
{
    char *newline;
    size_t searched = 0;
    while ((newline = memchr(lines->buffer + lines->start + searched, '\n', lines->end - lines->start - searched)) ==
           NULL) {
        searched = lines->end - lines->start;
        if (!has_more(lines) || searched >= GOC_MAX_LINE)
            break;
        fill(lines);
    }
    char *line = lines->buffer + lines->start;
    size_t length = newline != NULL ? (size_t)(newline - line) : searched;
    if (newline == NULL && length == 0)
        return NULL;
    lines->start += length + (newline != NULL);
    lines->unterminated = newline == NULL;
    lines->number++;
    line[length] = '\0';
    goc_clean_line(line, length);
    return line;
}

void goc_clean_line(char *line, size_t length)
{
    char *to = line + strcspn(line, "\x1b\r\xc2\xef\x1a");
    for (const char *from = to; from < line + length; from++) {
        if (from[0] == '\x1b' && from[1] == '[') {
            from += 2 + strspn(from + 2, "0123456789;?");
        } else if (cf_has_prefix(from, "\xef\xbb\xbf")) {
            from += 2;
        } else if (cf_has_prefix(from, "\xc2\xa0")) { /* what web pages indent with */
            *to++ = ' ';
            from++;
        } else if (*from != '\r' && *from != '\0' && *from != '\x1a') {
            *to++ = *from;
        }
    }
    *to = '\0';
}
