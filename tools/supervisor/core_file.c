#include "core_file.h"

#include "notice.h"

#include "analyzer/shrink/shrink.h"
#include "analyzer/write/human.h"
#include "corefile/elf/writer.h"
#include "corefile/live/live.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_ALLOWANCE = 256 << 10,
    FLUSH_EVERY = 2 << 20
};

struct pace {
    int file;
    uint64_t flushed;
};

/* Pages that wait to be written count against the memory limit, and cannot give way. */
static void flush_often(void *context, const char *step, uint64_t done, uint64_t total)
{
    (void)step;
    (void)total;
    struct pace *pace = context;
    if (done - pace->flushed < FLUSH_EVERY)
        return;
    pace->flushed = done;
    sync_file_range(pace->file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
    posix_fadvise(pace->file, 0, 0, POSIX_FADV_DONTNEED);
}

/* The size of a compressed core shows only as it is written. */
static enum cf_status write_within(const struct core_request *request, const struct cf_extents *pages,
                                   enum cf_core_kind kind, struct cf_output *output, struct cf_error *error)
{
    struct pace pace = { fileno(output->stream) };
    struct cf_progress progress = { request->is_short_of_memory ? flush_often : NULL, &pace };
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    uint64_t room = CF_MIN(store_capacity(request->store), store_free_space(request->store->settings));
    struct rlimit limit = { kind == CF_CORE_SPARSE ? before.rlim_max : CF_MIN(room, before.rlim_max), before.rlim_max };
    setrlimit(RLIMIT_FSIZE, &limit);
    enum cf_status status = cf_write_core(request->target->process, pages, kind, &progress, output, error);
    fflush(output->stream);
    setrlimit(RLIMIT_FSIZE, &before);
    return status;
}

static enum cf_status make_room(const struct core_request *request, uint64_t size, struct cf_error *error)
{
    if (store_make_room(request->store, size + request->other_bytes))
        return CF_OK;
    return cf_fail(error, CF_LIMIT, "the core needs %s, and --max-size and the disk leave %s",
                   goc_human_size(size + request->other_bytes).text,
                   goc_human_size(store_capacity(request->store)).text);
}

static enum cf_status write_pages(const struct core_request *request, const struct cf_extents *pages,
                                  enum cf_core_kind kind, const char *path, struct cf_error *error)
{
    if (kind == CF_CORE_SPARSE)
        CF_TRY(make_room(request, cf_extents_size(pages) + HEAD_ALLOWANCE, error));
    struct cf_output *output;
    CF_TRY(cf_output_open(path, true, error, &output));
    enum cf_status status = write_within(request, pages, kind, output, error);
    struct stat written;
    if (status == CF_OK && kind != CF_CORE_SPARSE && fstat(fileno(output->stream), &written) == 0)
        status = make_room(request, (uint64_t)written.st_size, error);
    if (status == CF_OK)
        return cf_output_commit(output, error);
    cf_output_discard(output);
    return status;
}

static enum cf_status write_small(const struct core_request *request, const char *path, struct cf_error *error)
{
    struct cf_extents pages;
    goc_read_for_shrink(request->target, &goc_options_or_defaults(NULL)->report);
    if (cf_recorder_extents(request->target->recorder, &pages) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    return write_pages(request, &pages, CF_CORE_SHRUNK, path, error);
}

const char *write_core_file(const struct core_request *request, struct cf_arena *arena)
{
    const struct settings *settings = request->store->settings;
    const char *plain = cf_arena_printf(arena, "%s.core", request->path);
    const char *compressed = cf_arena_printf(arena, "%s.core.zst", request->path);
    if (plain == NULL || compressed == NULL)
        return NULL;
    struct cf_error error = { "there is no room for a whole core, in --max-size, on the disk or in memory" };
    if (!settings->shrinks) {
        const char *path = settings->compresses ? compressed : plain;
        if (request->is_whole &&
            write_pages(request, cf_live_copied_pages(request->target->process),
                        settings->compresses ? CF_CORE_COMPRESSED : CF_CORE_SPARSE, path, &error) == CF_OK)
            return path;
        notice("%s; trying a shrunk core", error.text);
    }
    if (write_small(request, compressed, &error) == CF_OK)
        return compressed;
    notice("no core was kept: %s", error.text);
    return NULL;
}

bool write_file(const char *path, struct cf_bytes bytes)
{
    struct cf_error error;
    struct cf_output *output;
    enum cf_status status = cf_output_open(path, true, &error, &output);
    if (status == CF_OK) {
        fwrite(bytes.data, 1, bytes.size, output->stream);
        status = cf_output_commit(output, &error);
    }
    if (status != CF_OK)
        notice("%s", error.text);
    return status == CF_OK;
}
