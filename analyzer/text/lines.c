#include "analyzer/text/lines.h"

#include "analyzer/text/limits.h"
#include "corefile/base/unicode.h"
#include "corefile/base/vec.h"

enum {
    CHUNK = 128 << 10
};

enum cf_status goc_lines_open(const struct cf_file *file, struct cf_stream *stream, struct goc_lines *out)
{
    *out = (struct goc_lines){ .file = file,
                               .stream = stream,
                               .bytes = file->bytes,
                               .encoding = goc_encoding_of(file->bytes),
                               .buffer = malloc(GOC_MAX_LINE + CHUNK + 1) };
    return out->buffer != NULL ? CF_OK : CF_NO_MEMORY;
}

void goc_lines_close(struct goc_lines *lines)
{
    free(lines->buffer);
}

/* Gives the number of bytes that it made. */
static size_t decode(struct goc_lines *lines, char *to)
{
    struct cf_bytes bytes = lines->bytes;
    size_t size = 0;
    if (lines->encoding == GOC_UTF8) {
        size = CF_MIN(bytes.size - lines->taken, (size_t)CHUNK);
        memcpy(to, bytes.data + lines->taken, size);
        lines->taken += size;
        return size;
    }
    struct cf_cursor in = cf_cursor_at(bytes, lines->taken, lines->encoding == GOC_UTF16_BE);
    while (cf_cursor_left(&in) >= 2 && size + 4 <= CHUNK)
        size += goc_utf8_encode(goc_take_utf16(&in), to + size);
    lines->taken = cf_cursor_left(&in) >= 2 ? in.at : bytes.size;
    return size;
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
    goc_release_pages(lines->file, lines->taken, &lines->released);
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
