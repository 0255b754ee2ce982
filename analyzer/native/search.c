#include "analyzer/native/search.h"

#include "analyzer/native/debuginfod.h"
#include "corefile/base/cursor.h"
#include "corefile/input/formats.h"
#include "corefile/input/open.h"

#include <dirent.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 16,
    MAX_INDEXED = 1 << 20
};

static const char debug_root[] = "/usr/lib/debug";

static enum cf_status open_file(const struct goc_search *search, const char *path, struct cf_file **out)
{
    for (const struct cf_member *member = search->members; member != NULL; member = member->next)
        if (strcmp(member->path, path) == 0)
            return cf_file_open_member(member, out);
    return cf_file_open_regular(path, NULL, out);
}

struct cf_image *goc_open_candidate(const struct goc_search *search, const char *path)
{
    struct cf_file *file;
    struct cf_image *image;
    if (open_file(search, path, &file) != CF_OK || cf_image_open(file, NULL, &image) != CF_OK)
        return NULL;
    if (image->kind != CF_IMAGE_OTHER)
        return image;
    cf_image_close(image);
    return NULL;
}

bool goc_has_debug_info(const struct cf_image *image)
{
    const struct cf_section *info = cf_image_section(image, ".debug_info");
    if (info == NULL)
        info = cf_image_section(image, ".zdebug_info");
    return info != NULL && info->bytes.size > 0;
}

CF_PRINTF(3, 4) static bool offer(struct goc_chooser chooser, bool named, const char *format, ...)
{
    char path[PATH_MAX];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path, sizeof path, format, args);
    va_end(args);
    return length > 0 && (size_t)length < sizeof path && chooser.take(chooser.context, path, named);
}

/* With its final slash; 0 for a bare name. */
static int directory_length(const char *path)
{
    return (int)(cf_base_name(path) - path);
}

static bool starts_as_image(const char *path)
{
    uint8_t start[CF_PROBE_SIZE];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, start, sizeof start);
    close(fd);
    return size > 0 && cf_image_format_of((struct cf_bytes){ start, size }) != NULL;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Links to files are followed; links to directories are not, since they can loop. */
static void index_path(struct goc_file_index *index, const char *path, int depth)
{
    struct stat info;
    if (path == NULL || index->files.len == MAX_INDEXED || stat(path, &info) != 0)
        return;
    if (S_ISREG(info.st_mode)) {
        (void)CF_PUSH(&index->arena, &index->files, (struct goc_indexed_file){ path, !starts_as_image(path) });
        return;
    }
    if (depth == MAX_DEPTH || (depth > 0 && (lstat(path, &info) != 0 || !S_ISDIR(info.st_mode))))
        return;
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_child, alphasort);
    for (int i = 0; i < count; i++) {
        index_path(index, cf_arena_printf(&index->arena, "%s/%s", path, entries[i]->d_name), depth + 1);
        free(entries[i]);
    }
    free(entries);
}

static const struct cf_build_ids *indexed_ids(const struct goc_search *search, struct goc_indexed_file *file)
{
    struct cf_image *image = file->examined ? NULL : goc_open_candidate(search, file->path);
    file->examined = true;
    if (image != NULL) {
        file->ids = image->ids;
        cf_image_close(image);
    }
    return &file->ids;
}

/* Plain files come first, since unpacking is slow. A file of the right name stands in where no ID can tell. */
static bool offer_indexed(const struct goc_search *search, const struct cf_build_ids *ids, const char *name,
                          struct goc_chooser chooser)
{
    struct goc_file_index *index = search->index;
    if (search->binaries == NULL)
        return false;
    if (index->directory == NULL || strcmp(index->directory, search->binaries) != 0) {
        cf_arena_fini(&index->arena);
        *index = (struct goc_file_index){ 0 };
        index->directory = cf_arena_copy(&index->arena, search->binaries, strlen(search->binaries));
        index_path(index, index->directory, 0);
    }
    bool has_ids = goc_build_ids_match(ids, ids) == GOC_MATCH_SAME;
    for (int packed = 0; packed <= 1; packed++)
        CF_EACH (file, &index->files) {
            if (file->packed != packed)
                continue;
            bool fits = has_ids ? goc_build_ids_match(ids, indexed_ids(search, file)) == GOC_MATCH_SAME
                                : name != NULL && cf_has_prefix(cf_base_name(file->path), name);
            if (fits && offer(chooser, false, "%s", file->path))
                return true;
        }
    return false;
}

/* People rename what they attach, so a Go program is also tried where the core has no ID that would tell. */
static bool offer_members(const struct goc_search *search, const struct cf_build_ids *ids, const char *name,
                          struct goc_chooser chooser)
{
    for (const struct cf_member *member = search->members; member != NULL; member = member->next) {
        struct cf_image *image = goc_open_candidate(search, member->path);
        if (image == NULL)
            continue;
        bool named = name != NULL && strcmp(cf_base_name(member->path), name) == 0;
        enum goc_match match = goc_build_ids_match(ids, &image->ids);
        bool fits = named || match == GOC_MATCH_SAME || (match == GOC_MATCH_UNKNOWN && image->ids.go[0] != '\0');
        cf_image_close(image);
        if (fits && offer(chooser, named, "%s", member->path))
            return true;
    }
    return false;
}

static bool offer_download(const struct goc_search *search, enum goc_download kind, const struct cf_build_ids *ids,
                           struct goc_chooser chooser)
{
    char *path = search->debuginfod && ids->gnu[0] != '\0' ? goc_debuginfod_fetch(kind, ids->gnu) : NULL;
    bool taken = path != NULL && offer(chooser, false, "%s", path);
    free(path);
    return taken;
}

bool goc_search_file(const struct goc_search *search, const struct goc_loaded *loaded, struct goc_chooser chooser)
{
    const char *path = loaded->path;
    const char *name = path != NULL ? cf_base_name(path) : NULL;
    const char *core = search->core_path;
    if (path != NULL && loaded->ids.pe[0] != '\0' && path[0] != '\0' && path[1] == ':')
        path += strlen("C:");
    if (offer_members(search, &loaded->ids, name, chooser))
        return true;
    if (path != NULL) {
        if (search->sysroot != NULL && offer(chooser, true, "%s%s%s", search->sysroot, path[0] == '/' ? "" : "/", path))
            return true;
        if (offer(chooser, search->sysroot == NULL && path[0] == '/', "%s%s", path[0] == '/' ? "" : "./", path))
            return true;
        if (core != NULL && offer(chooser, false, "%.*s%s", directory_length(core), core, name))
            return true;
        /* `gocore run` keeps NAME.bin beside NAME.core. */
        const char *suffix = core != NULL ? strstr(cf_base_name(core), ".core") : NULL;
        if (suffix != NULL && offer(chooser, false, "%.*s.bin", (int)(suffix - core), core))
            return true;
    }
    return offer_indexed(search, &loaded->ids, name, chooser) ||
           offer_download(search, GOC_DOWNLOAD_EXECUTABLE, &loaded->ids, chooser);
}

struct debug_search {
    struct cf_build_ids ids;
    const char *link; /* the name in .gnu_debuglink, or NULL */
    uint32_t checksum;
    struct cf_image *found;
    const struct goc_search *search;
};

static void read_debug_link(const struct cf_image *image, struct debug_search *wanted)
{
    const struct cf_section *section = cf_image_section(image, ".gnu_debuglink");
    const char *name = section != NULL ? cf_bytes_string(section->bytes, 0) : NULL;
    if (name == NULL)
        return;
    struct cf_cursor cursor = cf_cursor_at(section->bytes, cf_align_up(strlen(name) + 1, 4), image->arch->big_endian);
    wanted->checksum = cf_cursor_uint(&cursor, 4);
    wanted->link = cursor.failed ? NULL : cf_base_name(name);
}

static bool take_debug_file(void *context, const char *path, bool named)
{
    (void)named;
    struct debug_search *wanted = context;
    struct cf_image *image = goc_open_candidate(wanted->search, path);
    if (image == NULL)
        return false;
    enum goc_match match = goc_build_ids_match(&wanted->ids, &image->ids);
    if (match == GOC_MATCH_UNKNOWN && wanted->link != NULL &&
        libdeflate_crc32(0, image->file->bytes.data, image->file->bytes.size) == wanted->checksum)
        match = GOC_MATCH_SAME;
    if (match != GOC_MATCH_SAME || !goc_has_debug_info(image)) {
        cf_image_close(image);
        return false;
    }
    wanted->found = image;
    return true;
}

static bool offer_under_root(const char *root, const struct debug_search *wanted, const char *loaded_path,
                             struct goc_chooser chooser)
{
    const char *id = wanted->ids.gnu;
    if (strlen(id) > 2 && offer(chooser, true, "%s%s/.build-id/%.2s/%s.debug", root, debug_root, id, id + 2))
        return true;
    if (wanted->link == NULL || loaded_path == NULL)
        return false;
    int length = directory_length(loaded_path);
    return offer(chooser, true, "%s%s/%.*s%s", root, debug_root, length, loaded_path, wanted->link);
}

struct cf_image *goc_search_debug_file(const struct goc_search *search, const struct cf_image *image,
                                       const char *loaded_path)
{
    struct debug_search wanted = { image->ids, .search = search };
    struct goc_chooser chooser = { take_debug_file, &wanted };
    read_debug_link(image, &wanted);

    const char *path = image->file->path;
    int length = directory_length(path);
    bool found = offer_members(search, &wanted.ids, wanted.link, chooser) ||
                 (wanted.link != NULL && (offer(chooser, true, "%.*s%s", length, path, wanted.link) ||
                                          offer(chooser, true, "%.*s.debug/%s", length, path, wanted.link))) ||
                 (search->sysroot != NULL && offer_under_root(search->sysroot, &wanted, loaded_path, chooser)) ||
                 offer_under_root("", &wanted, loaded_path, chooser) ||
                 offer_indexed(search, &wanted.ids, wanted.link, chooser) ||
                 offer_download(search, GOC_DOWNLOAD_DEBUG_INFO, &wanted.ids, chooser);
    return found ? wanted.found : NULL;
}
