#include "corefile/input/sink.h"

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

static const uint64_t max_unpacked = (uint64_t)CF_MAX_UNPACKED_GIB << 30;

static enum cf_status fail_to_store(const struct cf_sink *sink)
{
    return cf_fail(sink->error, CF_IO, "cannot unpack %s into %s: %s; set TMPDIR to a writable directory with room",
                   sink->stream->path, sink->directory, strerror(errno));
}

static enum cf_status refuse_size(const struct cf_sink *sink)
{
    if (sink->most == MAX_OTHER)
        return cf_fail(sink->error, CF_INVALID, "%s is not an ELF file; give a core and the executable that left it",
                       sink->stream->path);
    return cf_fail(sink->error, CF_LIMIT, "%s would unpack to more than %d GiB, which is the most that gocore reads",
                   sink->stream->path, CF_MAX_UNPACKED_GIB);
}

enum cf_status cf_sink_open(const struct cf_stream *stream, struct cf_error *error, struct cf_sink *out)
{
    struct cf_bytes start = stream->first;
    const struct cf_core_format *format = cf_core_format_of(start);
    *out = (struct cf_sink){ stream, error, .enough = UINT64_MAX };
    out->declared_size = format != NULL ? format->declared_size : cf_is_elf(start) ? cf_elf_declared_size : NULL;
    bool is_text = memchr(start.data, 0, CF_MIN(start.size, CF_PROBE_SIZE)) == NULL;
    out->most = out->declared_size != NULL || is_text || cf_is_archive(start) ? max_unpacked : MAX_OTHER;
    out->fd = cf_open_temporary(&out->directory);
    return out->fd >= 0 ? CF_OK : fail_to_store(out);
}

/* A small file can unpack to terabytes, so a long one is held to the size that its own headers give. */
static enum cf_status check_declared_size(struct cf_sink *sink)
{
    CF_TRY(cf_sink_set_size(sink));
    void *start = mmap(NULL, HEADERS_END, PROT_READ, MAP_SHARED, sink->fd, 0);
    if (start == MAP_FAILED)
        return fail_to_store(sink);
    uint64_t declared = sink->declared_size((struct cf_bytes){ start, HEADERS_END });
    munmap(start, HEADERS_END);
    if (declared > max_unpacked)
        return refuse_size(sink);
    /* Delve and gdb put headers at the end, of which only the start is known here. */
    sink->enough = cf_align_up(declared + HEADERS_END + 1, CF_STREAM_CHUNK);
    return CF_OK;
}

enum cf_status cf_sink_store(struct cf_sink *sink, struct cf_bytes bytes)
{
    while (bytes.size > 0 && !cf_sink_is_full(sink)) {
        size_t size = CF_MIN(bytes.size, CF_STREAM_CHUNK - sink->written % CF_STREAM_CHUNK);
        if (sink->declared_size != NULL && sink->written == HEADERS_END)
            CF_TRY(check_declared_size(sink));
        if (sink->written >= sink->most)
            return refuse_size(sink);
        if (!cf_write_sparse(sink->fd, sink->written, cf_bytes_slice(bytes, 0, size)))
            return fail_to_store(sink);
        sink->written += size;
        bytes = cf_bytes_slice(bytes, size, bytes.size - size);
    }
    return CF_OK;
}

static void report(const struct cf_sink *sink, uint64_t done, uint64_t total)
{
    const struct cf_progress *progress = sink->stream->source.progress;
    if (progress != NULL && progress->report != NULL && sink->reported > 0)
        progress->report(progress->context, "unpacking", done, total);
}

void cf_sink_report(struct cf_sink *sink, uint64_t consumed)
{
    uint64_t total = sink->stream->source.size;
    if (sink->written < sink->reported + REPORT_EVERY)
        return;
    sink->reported = sink->written;
    report(sink, total > 0 ? CF_MIN(consumed, total - 1) : sink->written, total);
}

void cf_sink_report_end(const struct cf_sink *sink, uint64_t consumed)
{
    report(sink, consumed, consumed);
}

enum cf_status cf_sink_set_size(struct cf_sink *sink)
{
    return ftruncate(sink->fd, (off_t)sink->written) == 0 ? CF_OK : fail_to_store(sink);
}
