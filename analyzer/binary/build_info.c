#include "analyzer/binary/build_info.h"

#include "corefile/base/cursor.h"

static const char magic[] = "\xff Go buildinf:";

enum {
    FLAGS_OFFSET = 15,
    POINTERS_OFFSET = 16,
    HEADER_SIZE = 32,
    FLAG_INLINE_STRINGS = 2, /* since Go 1.18 */
    SENTINEL_SIZE = 16,      /* before and after the module information */
    MAX_VERSION_SIZE = 1024,
    MAX_SEARCHED = 1 << 20, /* of each region; the block is near the start of the data */
};

static struct cf_bytes search_block(struct cf_bytes bytes)
{
    const uint8_t *found = bytes.size > 0 ? memmem(bytes.data, bytes.size, magic, strlen(magic)) : NULL;
    if (found == NULL || !cf_fits((size_t)(found - bytes.data), HEADER_SIZE, bytes.size))
        return (struct cf_bytes){ 0 };
    return (struct cf_bytes){ found, bytes.size - (size_t)(found - bytes.data) };
}

static struct cf_bytes find_block(const struct cf_image *image)
{
    const struct cf_section *section = cf_image_section(image, ".go.buildinfo");
    if (section != NULL && section->bytes.size >= HEADER_SIZE && !memcmp(section->bytes.data, magic, strlen(magic)))
        return section->bytes;
    CF_EACH (segment, &image->segments) {
        if (!segment->writable)
            continue;
        struct cf_bytes block = search_block(cf_image_bytes_at(image, segment->address));
        if (block.data != NULL)
            return block;
    }
    return (struct cf_bytes){ 0 };
}

/* Before Go 1.18 the block points to a string header. Only the version is wanted, to name it in the refusal. */
static struct cf_bytes version_by_pointer(const struct cf_image *image, struct cf_bytes block)
{
    const struct cf_arch *arch = image->arch;
    struct cf_cursor cursor = cf_cursor_at(block, POINTERS_OFFSET, arch->big_endian);
    cursor = cf_cursor_at(cf_image_bytes_at(image, cf_cursor_uint(&cursor, arch->word_size)), 0, arch->big_endian);
    cf_addr data = cf_cursor_uint(&cursor, arch->word_size);
    return cf_bytes_slice(cf_image_bytes_at(image, data), 0, cf_cursor_uint(&cursor, arch->word_size));
}

/* "go1.26.3-X:greenteagc", or with a space before the X up to Go 1.25. */
static void split_experiments(char *version, struct goc_build_info *info)
{
    info->go_version = version;
    char *mark = strstr(version, "X:");
    if (mark != NULL && mark > version && (mark[-1] == ' ' || mark[-1] == '-')) {
        mark[-1] = '\0';
        info->experiments = mark + strlen("X:");
    }
}

static enum cf_status parse_line(char *line, struct cf_arena *arena, struct goc_build_info *info)
{
    const char *kind = strsep(&line, "\t");
    if (line == NULL)
        return CF_OK;
    if (strcmp(kind, "path") == 0) {
        info->path = line;
    } else if (strcmp(kind, "mod") == 0) {
        info->module = strsep(&line, "\t");
        info->module_version = strsep(&line, "\t");
    } else if (strcmp(kind, "build") == 0) {
        const char *key = strsep(&line, "=");
        if (line != NULL)
            return CF_PUSH(arena, &info->settings, (struct goc_build_setting){ key, line });
    }
    return CF_OK;
}

static enum cf_status parse_modules(struct cf_bytes framed, struct cf_arena *arena, struct goc_build_info *info)
{
    if (framed.size <= 2 * SENTINEL_SIZE)
        return CF_OK;
    char *text = cf_arena_copy(arena, framed.data + SENTINEL_SIZE, framed.size - 2 * SENTINEL_SIZE);
    if (text == NULL)
        return CF_NO_MEMORY;
    while (text != NULL)
        CF_TRY(parse_line(strsep(&text, "\n"), arena, info));
    return CF_OK;
}

/* `image` is NULL for a block in memory. */
static enum cf_status parse_block(const struct cf_image *image, struct cf_bytes block, struct cf_arena *arena,
                                  struct goc_build_info *out)
{
    struct cf_bytes version = { 0 };
    struct cf_bytes modules = { 0 };
    if ((block.data[FLAGS_OFFSET] & FLAG_INLINE_STRINGS) != 0) {
        struct cf_cursor cursor = cf_cursor_at(block, HEADER_SIZE, false);
        version = cf_cursor_take(&cursor, cf_cursor_uleb(&cursor));
        modules = cf_cursor_take(&cursor, cf_cursor_uleb(&cursor));
    } else if (image != NULL) {
        version = version_by_pointer(image, block);
    }

    struct goc_build_info info = { 0 };
    if (version.size > 0 && version.size <= MAX_VERSION_SIZE) {
        char *text = cf_arena_copy(arena, version.data, version.size);
        if (text == NULL)
            return CF_NO_MEMORY;
        split_experiments(text, &info);
    }
    CF_TRY(parse_modules(modules, arena, &info));
    *out = info;
    return CF_OK;
}

enum cf_status goc_build_info_read(const struct cf_image *image, struct cf_arena *arena, struct goc_build_info *out)
{
    struct cf_bytes block = find_block(image);
    return block.data != NULL ? parse_block(image, block, arena, out) : CF_NOT_FOUND;
}

enum cf_status goc_build_info_find(const struct cf_mem *mem, cf_addr start, cf_addr end, struct cf_arena *arena,
                                   struct goc_build_info *out)
{
    for (size_t i = 0; i < mem->region_count; i++) {
        const struct cf_region *region = &mem->regions[i];
        struct cf_bytes bytes = { .size = CF_MIN(region->end - region->start, (uint64_t)MAX_SEARCHED) };
        if (!region->writable || region->start < start || region->start >= end ||
            cf_mem_view(mem, region->start, bytes.size, &bytes.data) != CF_OK)
            continue;
        struct cf_bytes block = search_block(bytes);
        if (block.data != NULL)
            return parse_block(NULL, block, arena, out);
    }
    return CF_NOT_FOUND;
}

const char *goc_build_setting(const struct goc_build_info *build, const char *key)
{
    CF_EACH (setting, &build->settings)
        if (strcmp(setting->key, key) == 0)
            return setting->value;
    return NULL;
}
