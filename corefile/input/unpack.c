#include "corefile/input/unpack.h"

#include "corefile/base/limits.h"
#include "corefile/base/sparse.h"
#include "corefile/elf/elf.h"
#include "corefile/input/formats.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK = 128 << 10,
    REPORT_EVERY = 16 << 20,
    HEADERS_END = 256 << 20, /* the longest table of segments ends before this */
    MAX_OTHER = 1 << 30      /* of what is neither a core, an ELF file, an archive nor text */
};

struct unpacker {
    struct cf_file *file;
    struct cf_error *error;
    const struct cf_source *source;
    const char *directory;
    int sink;
    uint64_t consumed;
    uint64_t written;
    uint64_t enough;                                  /* the rest is not unpacked */
    uint64_t most;                                    /* more is refused */
    uint64_t (*declared_size)(struct cf_bytes start); /* NULL if its headers give none */
    uint8_t in[CHUNK];
    uint8_t out[CHUNK];
};

static enum cf_status fail_to_store(const struct unpacker *u)
{
    return cf_fail(u->error, CF_IO, "cannot unpack %s into %s: %s; set TMPDIR to a writable directory with room",
                   u->file->path, u->directory, strerror(errno));
}

/* A whole chunk unless the input ends, so that pages of zeros stay aligned. It starts with what is left in `out`. */
static enum cf_status fill(struct unpacker *u, struct cf_bytes *out)
{
    size_t size = out->size;
    if (size > 0)
        memmove(u->in, out->data, size);
    for (ssize_t got = 1; got != 0 && size < CHUNK;) {
        got = u->source->read(u->source->context, u->in + size, CHUNK - size);
        if (got < 0 && errno != EINTR)
            return cf_fail(u->error, CF_IO, "cannot read %s: %s", u->file->path, strerror(errno));
        size += CF_MAX(got, 0);
    }
    u->consumed += size - out->size;
    *out = (struct cf_bytes){ u->in, size };
    return CF_OK;
}

static void report(const struct unpacker *u, uint64_t done, uint64_t total)
{
    const struct cf_progress *progress = u->source->progress;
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
    if (u->source->wanted != NULL && !u->source->wanted(start))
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
    if (u->written % REPORT_EVERY == 0)
        report(u, u->source->size > 0 ? CF_MIN(u->consumed, u->source->size - 1) : u->written, u->source->size);
    return CF_OK;
}

static enum cf_status copy(struct unpacker *u, struct cf_bytes chunk)
{
    while (chunk.size > 0 && u->written < u->enough) {
        CF_TRY(store(u, chunk));
        chunk.size = 0;
        CF_TRY(fill(u, &chunk));
    }
    return CF_OK;
}

static enum cf_status skip_padding(struct unpacker *u, struct cf_bytes *in)
{
    while (in->size > 0 && in->data[0] == 0) {
        *in = cf_bytes_slice(*in, 1, in->size - 1);
        if (in->size == 0)
            CF_TRY(fill(u, in));
    }
    return CF_OK;
}

static enum cf_status decode(struct unpacker *u, const struct cf_codec *codec, void *state, struct cf_bytes first)
{
    struct cf_codec_buffers buffers = { first, u->out, CHUNK };
    bool complete = false;
    for (bool moved = true; moved && u->written < u->enough;) {
        if (buffers.in.size == 0)
            CF_TRY(fill(u, &buffers.in));
        if (complete && !codec->frames_start_with_zero)
            CF_TRY(skip_padding(u, &buffers.in));
        if (complete && buffers.in.size == 0)
            break;
        size_t before = buffers.in.size + buffers.room;
        enum cf_codec_result result = codec->step(state, &buffers);
        complete = result == CF_CODEC_END;
        moved = result != CF_CODEC_DAMAGED && buffers.in.size + buffers.room < before;
        if (buffers.room == 0) {
            CF_TRY(store(u, (struct cf_bytes){ u->out, CHUNK }));
            buffers = (struct cf_codec_buffers){ buffers.in, u->out, CHUNK };
        }
    }
    u->file->cut_short = !complete && u->written < u->enough;
    CF_TRY(store(u, (struct cf_bytes){ u->out, CHUNK - buffers.room }));
    if (!complete && u->written == 0)
        return cf_fail(u->error, CF_INVALID, "%s is %s data that is damaged or cut at its start; copy it again",
                       u->file->path, codec->name);
    return CF_OK;
}

static enum cf_status skip_frames(struct unpacker *u, struct cf_bytes *in)
{
    for (uint64_t left = cf_skippable_size(*in); left > 0 && in->size > 0;) {
        size_t skipped = CF_MIN(left, in->size);
        *in = cf_bytes_slice(*in, skipped, in->size - skipped);
        left -= skipped;
        if (in->size < CF_MAGIC_SIZE)
            CF_TRY(fill(u, in));
        if (left == 0)
            left = cf_skippable_size(*in);
    }
    return in->size > 0 && in->data != u->in ? fill(u, in) : CF_OK;
}

static enum cf_status transfer(struct unpacker *u)
{
    struct cf_bytes first = { 0 };
    CF_TRY(fill(u, &first));
    CF_TRY(skip_frames(u, &first));
    const struct cf_codec *codec = cf_codec_of(first);
    if (codec == NULL)
        return copy(u, first);
    u->file->compressed = true;
    void *state = codec->open();
    if (state == NULL)
        return cf_fail(u->error, CF_NO_MEMORY, "out of memory");
    enum cf_status status = decode(u, codec, state, first);
    codec->close(state);
    return status;
}

enum cf_status cf_unpack(struct cf_file *file, const struct cf_source *source, struct cf_error *error, int *out)
{
    struct unpacker *u = calloc(1, sizeof *u);
    if (u == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    u->file = file;
    u->error = error;
    u->source = source;
    u->enough = UINT64_MAX;
    u->sink = cf_open_temporary(&u->directory);
    enum cf_status status = u->sink >= 0 ? transfer(u) : fail_to_store(u);
    if (status == CF_OK && ftruncate(u->sink, (off_t)u->written) != 0)
        status = fail_to_store(u);
    report(u, u->consumed, u->consumed);
    if (status == CF_OK)
        *out = u->sink;
    else if (u->sink >= 0)
        close(u->sink);
    free(u);
    return status;
}
