#include "corefile/os/notes.h"

#include "corefile/base/limits.h"
#include "corefile/base/unicode.h"

#include <elf.h>
#include <limits.h>

enum {
    NOTES_PER_THREAD = 16
};

static struct cf_bytes take_padded(struct cf_cursor *cursor, uint64_t size)
{
    struct cf_bytes bytes = cf_cursor_take(cursor, size);
    cursor->at += CF_MIN(cf_align_up(size, 4) - size, cf_cursor_left(cursor));
    return bytes;
}

bool cf_note_next(struct cf_cursor *cursor, struct cf_note *out)
{
    if (cf_cursor_left(cursor) == 0)
        return false;
    uint64_t owner_size = cf_cursor_uint(cursor, 4);
    uint64_t size = cf_cursor_uint(cursor, 4);
    out->type = cf_cursor_uint(cursor, 4);
    const char *owner = cf_bytes_string(take_padded(cursor, owner_size), 0);
    out->owner = owner != NULL ? owner : "";
    out->contents = take_padded(cursor, size);
    return !cursor->failed;
}

struct cf_bytes cf_note_from(const struct cf_note *note, size_t offset)
{
    return cf_bytes_slice(note->contents, offset, note->contents.size - offset);
}

int64_t cf_note_int(const struct cf_process *process, const struct cf_note *note, size_t offset, size_t width)
{
    struct cf_cursor cursor = cf_cursor_at(note->contents, offset, process->abi->arch->big_endian);
    return cf_cursor_int(&cursor, width);
}

const char *cf_note_string(struct cf_process *process, const struct cf_note *note, size_t offset, size_t size)
{
    const char *text = (const char *)cf_bytes_slice(note->contents, offset, size).data;
    size_t length = text != NULL ? strnlen(text, size) : 0;
    length = goc_utf8_whole(text, length); /* the kernel cuts names and arguments at any byte */
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length > 0 ? cf_arena_copy(&process->arena, text, length) : NULL;
}

enum cf_status cf_process_add_bare_thread(struct cf_process *process, int64_t id)
{
    if (process->threads.len == CF_MAX_THREADS)
        return CF_LIMIT;
    return CF_PUSH(&process->arena, &process->threads, (struct cf_thread){ .id = id });
}

enum cf_status cf_process_add_thread(struct cf_process *process, int64_t id, struct cf_bytes regs)
{
    CF_TRY(cf_process_add_bare_thread(process, id));
    struct cf_thread *thread = cf_process_last_thread(process);
    thread->has_regs = cf_regs_decode(process->abi->arch, process->abi->note_regs, regs, &thread->regs);
    return thread->has_regs ? CF_OK : CF_INVALID;
}

struct cf_thread *cf_process_last_thread(struct cf_process *process)
{
    return process->threads.len > 0 ? &process->threads.items[process->threads.len - 1] : NULL;
}

void cf_process_read_auxv(struct cf_process *process, struct cf_bytes auxv, uint32_t path_tag)
{
    const struct cf_arch *arch = process->abi->arch;
    struct cf_cursor cursor = cf_cursor_at(auxv, 0, arch->big_endian);
    for (;;) {
        uint64_t word = cf_cursor_uint(&cursor, arch->word_size);
        uint64_t value = cf_cursor_uint(&cursor, arch->word_size);
        /* NetBSD and OpenBSD have a 32-bit tag and then padding, which need not be zero. */
        uint32_t tag = arch->big_endian && word >> 32 != 0 ? word >> 32 : word;
        if (cursor.failed || tag == AT_NULL)
            return;
        if (tag == AT_ENTRY)
            process->entry = value;
        else if (tag == AT_PHDR)
            process->program_headers = value;
        else if (tag == path_tag)
            process->executable_path_addr = value;
        else if (tag == AT_SYSINFO_EHDR && cf_is_linux(process->abi->os))
            process->vdso = value;
    }
}

void cf_process_read_pac_masks(struct cf_process *process, const struct cf_note *note)
{
    uint64_t code_bits = cf_note_int(process, note, 0, 8) | cf_note_int(process, note, 8, 8);
    /* The mask leaves out the top byte, which the CPU ignores. */
    if (process->abi->arch->code_address_bits != 0 && code_bits >> 32 != 0 && (uint32_t)code_bits == 0)
        process->code_mask = (code_bits & -code_bits) - 1;
}

enum cf_status cf_process_add_file(struct cf_process *process, struct cf_mapped_file file)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(file.path) - (cf_has_suffix(file.path, deleted) ? strlen(deleted) : 0);
    file.path = cf_arena_copy(&process->arena, file.path, length);
    return file.path != NULL ? CF_PUSH(&process->arena, &process->files, file) : CF_NO_MEMORY;
}

const struct cf_notes *cf_process_notes(const struct cf_process *process)
{
    static const struct cf_notes none;
    return process->notes != NULL ? process->notes : &none;
}

static enum cf_status make_notes(struct cf_process *process)
{
    if (process->notes == NULL)
        process->notes = CF_NEW(&process->arena, struct cf_notes, 1);
    return process->notes != NULL ? CF_OK : CF_NO_MEMORY;
}

enum cf_status cf_process_keep_header(struct cf_process *process, uint8_t os_abi, uint32_t flags)
{
    CF_TRY(make_notes(process));
    process->notes->os_abi = os_abi;
    process->notes->flags = flags;
    return CF_OK;
}

enum cf_status cf_process_read_note(struct cf_process *process, const struct cf_note *note)
{
    CF_TRY(make_notes(process));
    if (process->notes->all.len == (size_t)CF_MAX_THREADS * NOTES_PER_THREAD)
        return CF_LIMIT;
    if (note->contents.size > 0)
        CF_TRY(CF_PUSH(&process->arena, &process->notes->all, *note));
    return process->abi->os->read_note(process, note);
}

void cf_process_find_executable(struct cf_process *process)
{
    CF_EACH (file, &process->files)
        if (process->entry >= file->start && process->entry < file->end)
            process->executable_path = file->path;
    char path[PATH_MAX];
    if (process->executable_path == NULL && process->executable_path_addr != 0 &&
        cf_mem_c_string(process->mem, process->executable_path_addr, path, sizeof path) == CF_OK && path[0] != '\0')
        process->executable_path = cf_arena_copy(&process->arena, path, strlen(path));
}
