#include "analyzer/analysis/crash/source.h"

#include "corefile/base/unicode.h"
#include "corefile/input/open.h"

enum {
    LINES_AROUND = 1,
    MAX_LINE_LENGTH = 200
};

static struct cf_file *open_source(struct cf_arena *arena, const char *path, const char *source_dir)
{
    struct cf_file *file;
    for (const char *rest = path; source_dir != NULL && rest != NULL; rest = strchr(rest + 1, '/')) {
        const char *candidate = cf_arena_printf(arena, "%s/%s", source_dir, rest + (*rest == '/'));
        if (candidate != NULL && cf_file_open_regular(candidate, NULL, &file) == CF_OK)
            return file;
    }
    return path[0] == '/' && cf_file_open_regular(path, NULL, &file) == CF_OK ? file : NULL;
}

/* A binary is as untrusted as a core, and must not get any file on this machine quoted in a report. */
static bool is_source_name(const char *path)
{
    static const char *const endings[] = { ".go", ".s", ".S", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".rs" };
    for (size_t i = 0; i < CF_COUNT(endings); i++)
        if (cf_has_suffix(path, endings[i]))
            return true;
    return false;
}

static enum cf_status read_lines(struct cf_arena *arena, struct cf_bytes text, int64_t center, int64_t before,
                                 int64_t after, struct goc_source_listing *listing)
{
    size_t at = 0;
    for (int64_t number = 1; at < text.size && number <= center + after && number < INT32_MAX; number++) {
        const uint8_t *end = memchr(text.data + at, '\n', text.size - at);
        size_t length = end != NULL ? (size_t)(end - text.data) - at : text.size - at;
        if (number >= center - before) {
            size_t kept = length - (length > 0 && text.data[at + length - 1] == '\r');
            const char *line =
                cf_arena_copy(arena, text.data + at, goc_utf8_prefix(text.data + at, kept, MAX_LINE_LENGTH));
            CF_TRY(line != NULL ? CF_PUSH(arena, &listing->lines, (struct goc_source_line){ (int32_t)number, line })
                                : CF_NO_MEMORY);
        }
        at += length + 1;
    }
    if (listing->lines.len > 0 && listing->lines.items[listing->lines.len - 1].number < center)
        listing->lines.len = 0;
    return CF_OK;
}

static enum cf_status list_lines(struct cf_arena *arena, const struct goc_location *location, const char *source_dir,
                                 int64_t built, bool from_start, struct goc_source_listing *out)
{
    *out = (struct goc_source_listing){ 0 };
    if (location == NULL || location->file == NULL || location->line <= 0 || !is_source_name(location->file))
        return CF_OK;
    struct cf_file *file = open_source(arena, location->file, source_dir);
    if (file == NULL)
        return CF_OK;
    out->newer_than_binary = built != 0 && file->modified > built;
    out->path = cf_arena_copy(arena, file->path, strlen(file->path));
    enum cf_status status = read_lines(arena, file->bytes, location->line, from_start ? location->line : LINES_AROUND,
                                       from_start ? 0 : LINES_AROUND, out);
    cf_file_close(file);
    return status;
}

enum cf_status goc_list_source(struct cf_arena *arena, const struct goc_location *location, const char *source_dir,
                               int64_t built, struct goc_source_listing *out)
{
    return list_lines(arena, location, source_dir, built, false, out);
}

enum cf_status goc_list_source_up_to(struct cf_arena *arena, const struct goc_location *location,
                                     const char *source_dir, struct goc_source_listing *out)
{
    return list_lines(arena, location, source_dir, 0, true, out);
}
