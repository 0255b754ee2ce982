#include "corefile/elf/writer.h"

#include "corefile/base/sparse.h"
#include "corefile/elf/elf.h"
#include "corefile/elf/origin.h"
#include "corefile/os/builder.h"

#include <elf.h>
#include <errno.h>
#include <unistd.h>
#include <zstd.h>

enum {
    PAGE = 4096,
    CHUNK = 1 << 20,
    SMALL_CORE = 4 << 20,  /* up to here, the dearest compression takes about a second */
    LARGE_CORE = 32 << 20, /* past here, three times the speed is worth a tenth more bytes */
    BEST_LEVEL = 17,
    GOOD_LEVEL = 7,
    QUICK_LEVEL = 3,
    QUICKEST_LEVEL = 1
};

struct piece {
    struct cf_elf_segment segment;
    const uint8_t *bytes;
};

struct writer {
    const struct cf_process *process;
    const struct cf_extents *pages;
    const struct cf_progress *progress;
    struct cf_output *output;
    bool shrunk;
    bool compressed;
    ZSTD_CCtx *compressor;
    uint8_t *buffer; /* for the compressor's output */
    const uint8_t *zeros;
    CF_VEC(struct piece) pieces;
    uint64_t written;
    uint64_t size;
    struct cf_arena arena;
};

static enum cf_status add_piece(struct writer *w, const struct cf_region *region, cf_addr start, cf_addr end, bool held)
{
    if (start == end)
        return CF_OK;
    struct piece piece = {
        .segment = {
            .type = PT_LOAD,
            .flags = (region->readable ? PF_R : 0) | (region->writable ? PF_W : 0) | (region->executable ? PF_X : 0) |
                     (region->status == CF_TRUNCATED ? CF_PF_CUT : 0),
            .address = start,
            .memory_size = end - start,
            .file_size = held ? end - start : 0,
        },
        .bytes = held ? region->bytes + (start - region->start) : NULL,
    };
    /* What a segment lacks is its end, so a gap joins the pages before it. */
    struct cf_elf_segment *last = w->pieces.len > 0 ? &w->pieces.items[w->pieces.len - 1].segment : NULL;
    if (!held && start != region->start) {
        last->memory_size += end - start;
        return CF_OK;
    }
    return CF_PUSH(&w->arena, &w->pieces, piece);
}

static enum cf_status plan_region(struct writer *w, const struct cf_region *region)
{
    bool held = region->status == CF_OK && !region->from_file;
    if (!held || !w->shrunk)
        return add_piece(w, region, region->start, region->end, held);
    for (cf_addr at = region->start; at < region->end;) {
        struct cf_extent kept = cf_extents_first(w->pages, (struct cf_extent){ at, region->end });
        CF_TRY(add_piece(w, region, at, kept.start, false));
        CF_TRY(add_piece(w, region, kept.start, kept.end, true));
        at = kept.end;
    }
    return CF_OK;
}

static void build_notes(const struct writer *w, struct cf_builder *notes)
{
    const struct cf_process *process = w->process;
    CF_EACH (note, &cf_process_notes(process)->all)
        if (note->type != CF_OWN_NOTE_TYPE && note->type != CF_PROOF_NOTE_TYPE)
            cf_build_note(notes, note);
    cf_build_own_note(notes, process, w->shrunk);
}

static void build_segment(struct cf_builder *out, const struct cf_elf_segment *segment)
{
    bool wide = out->arch->word_size == 8;
    cf_build_uint(out, 4, segment->type);
    cf_build_uint(out, wide ? 4 : 0, segment->flags);
    cf_build_word(out, segment->offset);
    cf_build_word(out, segment->address);
    cf_build_word(out, 0);
    cf_build_word(out, segment->file_size);
    cf_build_word(out, segment->memory_size);
    cf_build_uint(out, wide ? 0 : 4, segment->flags);
    cf_build_word(out, segment->type == PT_NOTE ? 4 : 1);
}

/* Ends with the one section header that holds a count too large for the ELF header, if that is needed. */
static void build_file_header(const struct writer *w, struct cf_builder *out, size_t segment_count, size_t segment_size)
{
    bool wide = out->arch->word_size == 8;
    size_t header_size = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    size_t section_size = segment_count < PN_XNUM ? 0 : wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    const struct cf_notes *source = cf_process_notes(w->process);
    const uint8_t ident[EI_NIDENT] = { ELFMAG0,
                                       ELFMAG1,
                                       ELFMAG2,
                                       ELFMAG3,
                                       wide ? ELFCLASS64 : ELFCLASS32,
                                       out->arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                       EV_CURRENT,
                                       source->os_abi };
    cf_text_append(&out->text, ident, sizeof ident);
    cf_build_uint(out, 2, ET_CORE);
    cf_build_uint(out, 2, out->arch->elf_machine);
    cf_build_uint(out, 4, EV_CURRENT);
    cf_build_word(out, 0);
    cf_build_word(out, header_size + section_size);
    cf_build_word(out, section_size > 0 ? header_size : 0);
    cf_build_uint(out, 4, source->flags);
    cf_build_uint(out, 2, header_size);
    cf_build_uint(out, 2, segment_size);
    cf_build_uint(out, 2, CF_MIN(segment_count, PN_XNUM));
    cf_build_uint(out, 2, section_size);
    cf_build_uint(out, 2, section_size > 0);
    cf_build_uint(out, 2, SHN_UNDEF);
    if (section_size == 0)
        return;
    cf_build_pad_to(out, header_size + (wide ? offsetof(Elf64_Shdr, sh_info) : offsetof(Elf32_Shdr, sh_info)));
    cf_build_uint(out, 4, segment_count);
    cf_build_pad_to(out, header_size + section_size);
}

/* All that comes before the memory. It also places the pieces. */
static void build_head(struct writer *w, struct cf_builder *out)
{
    struct cf_builder notes = { cf_text_begin(&w->arena), out->arch };
    build_notes(w, &notes);
    size_t segment_size = out->arch->word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    build_file_header(w, out, w->pieces.len + 1, segment_size);
    uint64_t notes_at = out->text.len + (w->pieces.len + 1) * segment_size;
    uint64_t memory_at = cf_align_up(notes_at + notes.text.len, PAGE);
    build_segment(out, &(struct cf_elf_segment){ .type = PT_NOTE, .offset = notes_at, .file_size = notes.text.len });
    w->size = memory_at;
    CF_EACH (piece, &w->pieces) {
        piece->segment.offset = w->size;
        w->size += piece->segment.file_size;
        build_segment(out, &piece->segment);
    }
    out->text.failed |= notes.text.failed;
    cf_text_append(&out->text, notes.text.data, notes.text.len);
    cf_build_pad_to(out, memory_at);
}

static bool compress(struct writer *w, struct cf_bytes bytes, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = { bytes.data, bytes.size, 0 };
    size_t left;
    do {
        ZSTD_outBuffer out = { w->buffer, CHUNK, 0 };
        left = ZSTD_compressStream2(w->compressor, &out, &in, directive);
        if (ZSTD_isError(left))
            errno = ENOMEM;
        if (ZSTD_isError(left) || fwrite(w->buffer, 1, out.pos, w->output->stream) != out.pos)
            return false;
    } while (in.pos < in.size || (directive == ZSTD_e_end && left > 0));
    return true;
}

static bool put_chunk(struct writer *w, struct cf_bytes bytes)
{
    if (w->compressed)
        return compress(w, (struct cf_bytes){ bytes.data != NULL ? bytes.data : w->zeros, bytes.size },
                        w->written + bytes.size == w->size ? ZSTD_e_end : ZSTD_e_continue);
    if (w->output->is_new_file)
        return bytes.data == NULL || cf_write_sparse(fileno(w->output->stream), w->written, bytes);
    return fwrite(bytes.data != NULL ? bytes.data : w->zeros, 1, bytes.size, w->output->stream) == bytes.size;
}

/* `bytes` is NULL for zeros. On failure errno says why. */
static bool put(struct writer *w, const uint8_t *bytes, uint64_t size)
{
    for (uint64_t at = 0; at < size; at += CHUNK) {
        struct cf_bytes chunk = { bytes != NULL ? bytes + at : NULL, CF_MIN(size - at, CHUNK) };
        if (!put_chunk(w, chunk))
            return false;
        w->written += chunk.size;
        if (w->progress != NULL && w->progress->report != NULL)
            w->progress->report(w->progress->context, "writing", w->written, w->size);
    }
    return true;
}

static bool put_piece(struct writer *w, const struct piece *piece)
{
    cf_addr start = piece->segment.address;
    cf_addr end = start + piece->segment.file_size;
    for (cf_addr at = start; at < end;) {
        struct cf_extent kept = cf_extents_first(w->pages, (struct cf_extent){ at, end });
        if (!put(w, NULL, kept.start - at) || !put(w, piece->bytes + (kept.start - start), kept.end - kept.start))
            return false;
        at = kept.end;
    }
    return true;
}

static enum cf_status open_compressor(struct writer *w)
{
    w->compressor = ZSTD_createCCtx();
    if (w->compressor == NULL)
        return CF_NO_MEMORY;
    ZSTD_CCtx_setParameter(w->compressor, ZSTD_c_compressionLevel,
                           !w->shrunk              ? QUICKEST_LEVEL
                           : w->size <= SMALL_CORE ? BEST_LEVEL
                           : w->size <= LARGE_CORE ? GOOD_LEVEL
                                                   : QUICK_LEVEL);
    ZSTD_CCtx_setParameter(w->compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(w->compressor, w->size);
    return CF_OK;
}

static enum cf_status write_core(struct writer *w)
{
    const struct cf_mem *mem = w->process->mem;
    for (size_t i = 0; i < mem->region_count; i++)
        CF_TRY(plan_region(w, &mem->regions[i]));
    struct cf_builder head = { cf_text_begin(&w->arena), w->process->abi->arch };
    build_head(w, &head);
    w->buffer = CF_NEW(&w->arena, uint8_t, CHUNK);
    w->zeros = CF_NEW(&w->arena, uint8_t, CHUNK);
    if (head.text.failed || w->buffer == NULL || w->zeros == NULL)
        return CF_NO_MEMORY;
    if (w->compressed)
        CF_TRY(open_compressor(w));
    bool written = put(w, cf_built(&head).data, head.text.len);
    CF_EACH (piece, &w->pieces)
        written = written && (piece->bytes == NULL || put_piece(w, piece));
    if (written && !w->compressed && w->output->is_new_file)
        written = ftruncate(fileno(w->output->stream), (off_t)w->size) == 0;
    return written ? CF_OK : CF_IO;
}

enum cf_status cf_write_core(const struct cf_process *process, const struct cf_extents *pages, enum cf_core_kind kind,
                             const struct cf_progress *progress, struct cf_output *output, struct cf_error *error)
{
    struct writer w = { process, pages, progress, output, kind == CF_CORE_SHRUNK, kind != CF_CORE_SPARSE };
    enum cf_status status = write_core(&w);
    if (status != CF_OK)
        cf_fail(error, status, "cannot write the core: %s", status == CF_IO ? strerror(errno) : cf_status_text(status));
    ZSTD_freeCCtx(w.compressor);
    cf_arena_fini(&w.arena);
    return status;
}
