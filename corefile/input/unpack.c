#include "corefile/input/unpack.h"

#include "corefile/base/limits.h"
#include "corefile/base/sparse.h"
#include "corefile/elf/elf.h"
#include "corefile/input/formats.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    REPORT_EVERY = 16 << 20,
    HEADERS_END = 256 << 20, /* the longest table of segments ends before this */
    MAX_OTHER = 1 << 30      /* of what is neither a core, an ELF file, an archive nor text */
};

struct unpacker {
    struct cf_file *file;
    struct cf_error *error;
    struct cf_stream *stream;
    const char *directory;
    int sink;
    uint64_t written;
    uint64_t enough;                                  /* the rest is not unpacked */
    uint64_t most;                                    /* more is refused */
    uint64_t (*declared_size)(struct cf_bytes start); /* NULL if its headers give none */
};

static enum cf_status fail_to_store(const struct unpacker *u)
{
    return cf_fail(u->error, CF_IO, "cannot unpack %s into %s: %s; set TMPDIR to a writable directory with room",
                   u->file->path, u->directory, strerror(errno));
}

static void report(const struct unpacker *u, uint64_t done, uint64_t total)
{
    const struct cf_progress *progress = u->stream->source.progress;
    if (progress != NULL && progress->report != NULL && u->written >= REPORT_EVERY)
        progress->report(progress->context, "unpacking", done, total);
}

/* A small file can unpack to terabytes, so a long one is held to the size that its own headers give. */
static enum cf_status check_declared_size(struct unpacker *u)
{
    void *start =
        ftruncate(u->sink, HEADERS_END) == 0 ? mmap(NULL, HEADERS_END, PROT_READ, MAP_SHARED, u->sink, 0) : MAP_FAILED;
    if (start == MAP_FAILED)
        return fail_to_store(u);
    uint64_t declared = u->declared_size((struct cf_bytes){ start, HEADERS_END });
    munmap(start, HEADERS_END);
    if (declared > (uint64_t)CF_MAX_UNPACKED_GIB << 30)
        return cf_fail(u->error, CF_LIMIT, "%s would unpack to more than %d GiB, which is the most that gocore reads",
                       u->file->path, CF_MAX_UNPACKED_GIB);
    /* Delve and gdb put headers at the end, of which only the start is known here. */
    u->enough = declared + HEADERS_END;
    return CF_OK;
}

static enum cf_status choose_limit(struct unpacker *u, struct cf_bytes start)
{
    if (u->stream->source.wanted != NULL && !u->stream->source.wanted(start))
        return CF_NOT_FOUND;
    const struct cf_core_format *format = cf_core_format_of(start);
    u->declared_size = format != NULL ? format->declared_size : cf_is_elf(start) ? cf_elf_declared_size : NULL;
    bool is_text = memchr(start.data, 0, CF_MIN(start.size, CF_PROBE_SIZE)) == NULL;
    u->most =
        u->declared_size != NULL || is_text || cf_is_archive(start) ? (uint64_t)CF_MAX_UNPACKED_GIB << 30 : MAX_OTHER;
    return CF_OK;
}

static enum cf_status store(struct unpacker *u, struct cf_bytes bytes)
{
    if (u->written == 0 && bytes.size > 0)
        CF_TRY(choose_limit(u, bytes));
    if (u->declared_size != NULL && u->written == HEADERS_END)
        CF_TRY(check_declared_size(u));
    if (u->written > u->most)
        return cf_fail(u->error, CF_INVALID, "%s is not an ELF file; give a core and the executable that left it",
                       u->file->path);
    if (!cf_write_sparse(u->sink, u->written, bytes))
        return fail_to_store(u);
    u->written += bytes.size;
    uint64_t total = u->stream->source.size;
    if (u->written % REPORT_EVERY == 0)
        report(u, total > 0 ? CF_MIN(u->stream->consumed, total - 1) : u->written, total);
    return CF_OK;
}

static enum cf_status copy(struct unpacker *u)
{
    while (u->stream->chunk.size > 0) {
        CF_TRY(store(u, u->stream->chunk));
        if (u->written >= u->enough)
            break;
        CF_TRY(cf_stream_next(u->stream, u->error));
    }
    u->file->compressed = u->stream->codec != NULL;
    u->file->cut_short = u->stream->cut_short && u->written < u->enough;
    return ftruncate(u->sink, (off_t)u->written) == 0 ? CF_OK : fail_to_store(u);
}

enum cf_status cf_unpack_stream(struct cf_file *file, struct cf_stream *stream, struct cf_error *error, int *out)
{
    struct unpacker u = { file, error, stream, .enough = UINT64_MAX };
    u.sink = cf_open_temporary(&u.directory);
    enum cf_status status = u.sink >= 0 ? copy(&u) : fail_to_store(&u);
    report(&u, stream->consumed, stream->consumed);
    if (status == CF_OK)
        *out = u.sink;
    else if (u.sink >= 0)
        close(u.sink);
    return status;
}

enum cf_status cf_unpack(struct cf_file *file, const struct cf_source *source, struct cf_error *error, int *out)
{
    struct cf_stream *stream;
    CF_TRY(cf_stream_open(file->path, source, error, &stream));
    enum cf_status status = cf_unpack_stream(file, stream, error, out);
    cf_stream_close(stream);
    return status;
}
