#include "corefile/elf/process.h"

#include "corefile/base/limits.h"
#include "corefile/elf/origin.h"
#include "corefile/image/truncation.h"

#include <elf.h>
#include <sys/mman.h>

/* A longer run of trimmed zeros counts as not dumped. */
static const uint64_t MAX_ZERO_RUN = (uint64_t)1 << (sizeof(size_t) == 8 ? 36 : 28);

struct core {
    struct cf_elf elf;
    void *zeros; /* never touched, so they cost no memory */
    size_t zero_count;
};

static void close_core(void *back_end)
{
    struct core *core = back_end;
    if (core->zeros != NULL)
        munmap(core->zeros, core->zero_count);
}

static struct cf_cursor notes_of(const struct cf_elf *elf, const struct cf_elf_segment *segment)
{
    struct cf_bytes none = { 0 };
    return cf_cursor_at(segment->type == PT_NOTE ? cf_elf_segment_bytes(elf, segment) : none, 0, elf->arch->big_endian);
}

static struct cf_core_outline outline_of(const struct cf_elf *elf)
{
    struct cf_core_outline outline = { .os_abi = elf->os_abi };
    CF_EACH (segment, &elf->segments) {
        struct cf_cursor cursor = notes_of(elf, segment);
        struct cf_note note;
        if (outline.first.owner == NULL && cf_note_next(&cursor, &note))
            outline.first = note;
        outline.notes_last = segment->type == PT_NOTE && segment != elf->segments.items;
    }
    return outline;
}

static const char *unknown_system_name(uint8_t os_abi)
{
    static const char *const names[] = {
        [ELFOSABI_NONE] = "QNX",    [ELFOSABI_HPUX] = "HP-UX",
        [4] = "GNU Hurd",           [ELFOSABI_SOLARIS] = "Solaris or illumos",
        [ELFOSABI_AIX] = "AIX",     [ELFOSABI_IRIX] = "IRIX",
        [ELFOSABI_TRU64] = "Tru64",
    };
    return os_abi < CF_COUNT(names) && names[os_abi] != NULL ? names[os_abi] : "an unknown system";
}

static enum cf_status identify_system(struct cf_process *process, const struct cf_elf *elf, struct cf_error *error)
{
    struct cf_core_outline outline = outline_of(elf);
    char named[CF_DELVE_SYSTEM_SIZE];
    bool by_delve = cf_delve_system(elf, named);
    const struct cf_os *os;
    for (size_t i = 0; (os = cf_os_at(i)) != NULL &&
                       !(by_delve ? strcmp(os->name, named) == 0 : os->wrote != NULL && os->wrote(&outline));)
        i++;
    if (by_delve && (os == NULL || os->read_note == NULL))
        return cf_fail(error, CF_UNSUPPORTED,
                       "%s is Delve's dump of a process on %s, which gocore does not read; use `dlv core`",
                       elf->file->path, named);
    if (os == NULL)
        return cf_fail(error, CF_UNSUPPORTED, "%s is a core of %s (ELF OS ABI %u), which gocore does not read",
                       elf->file->path, unknown_system_name(elf->os_abi), elf->os_abi);
    process->abi = cf_abi_of(os, elf->arch);
    if (process->abi == NULL)
        return cf_fail(error, CF_UNSUPPORTED, "%s is a core of %s/%s, which gocore does not read", elf->file->path,
                       os->name, elf->arch->name);
    process->os_guessed = outline.first.owner == NULL;
    process->code_mask = cf_arch_code_mask(elf->arch);
    return CF_OK;
}

static enum cf_status read_notes(struct cf_process *process, const struct cf_elf *elf, struct cf_damage *damage)
{
    CF_TRY(cf_process_keep_header(process, elf->os_abi, elf->flags));
    CF_EACH (segment, &elf->segments) {
        struct cf_cursor cursor = notes_of(elf, segment);
        struct cf_note note;
        while (cf_note_next(&cursor, &note)) {
            enum cf_status status = cf_process_read_note(process, &note);
            if (status == CF_OK)
                status = cf_read_tool_note(process, &note);
            if (status == CF_INVALID)
                status = cf_damage_note(damage, status, 0, "one of the core's notes");
            CF_TRY(status);
        }
        if (cursor.failed && cursor.bytes.size == segment->file_size)
            cf_damage_missing(damage, "the core's notes are damaged, so threads may be missing");
    }
    if (process->threads.len == 0)
        cf_damage_missing(damage, "the core holds no threads: their registers and the signal are unknown");
    return CF_OK;
}

static bool ends_in_zeros(const struct cf_process *process, const struct cf_elf_segment *segment)
{
    return process->abi->os->trims_zeros && !process->shrunk && segment->type == PT_LOAD &&
           (segment->flags & PF_W) != 0 && segment->memory_size > segment->file_size &&
           segment->memory_size - segment->file_size <= MAX_ZERO_RUN;
}

static void map_zeros(const struct cf_process *process, struct core *core)
{
    CF_EACH (segment, &core->elf.segments)
        if (ends_in_zeros(process, segment))
            core->zero_count = CF_MAX(core->zero_count, segment->memory_size - segment->file_size);
    void *zeros = mmap(NULL, core->zero_count, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    core->zeros = zeros != MAP_FAILED ? zeros : NULL;
}

static struct cf_region region_of(const struct cf_elf_segment *segment, uint64_t from, uint64_t to,
                                  enum cf_status status, const uint8_t *bytes)
{
    return (struct cf_region){
        .start = segment->address + from,
        .end = segment->address + to,
        .status = status,
        .readable = (segment->flags & PF_R) != 0,
        .writable = (segment->flags & PF_W) != 0,
        .executable = (segment->flags & PF_X) != 0,
        .bytes = bytes,
    };
}

/* A segment is up to three regions: what the file holds, what was cut off, and what was never written. */
static enum cf_status map_segments(struct cf_process *process, struct core *core)
{
    const struct cf_elf *elf = &core->elf;
    struct cf_region *regions = malloc((3 * elf->segments.len + 1) * sizeof *regions);
    if (regions == NULL)
        return CF_NO_MEMORY;
    map_zeros(process, core);
    size_t count = 0;
    CF_EACH (segment, &elf->segments) {
        uint64_t size = segment->memory_size;
        if (segment->type != PT_LOAD || !cf_fits(segment->address, size, UINT64_MAX))
            continue;
        struct cf_bytes bytes = cf_elf_segment_bytes(elf, segment);
        uint64_t held = CF_MIN(bytes.size, size);
        uint64_t written =
            process->shrunk && (segment->flags & CF_PF_CUT) != 0 ? size : CF_MIN(segment->file_size, size);
        const uint8_t *zeros = ends_in_zeros(process, segment) ? core->zeros : NULL;
        if (held > 0)
            regions[count++] = region_of(segment, 0, held, CF_OK, bytes.data);
        if (written > held)
            regions[count++] = region_of(segment, held, written, CF_TRUNCATED, NULL);
        if (size > written)
            regions[count++] = region_of(segment, written, size, zeros != NULL ? CF_OK : CF_NOT_DUMPED, zeros);
    }
    enum cf_status status = cf_mem_open(elf->arch->word_size, elf->arch->big_endian, regions, count, &process->mem);
    free(regions);
    return status;
}

static enum cf_status read_core(struct cf_process *process, struct cf_file *file, struct cf_damage *damage,
                                struct cf_error *error)
{
    struct core *core = process->back_end = CF_NEW(&process->arena, struct core, 1);
    if (core == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    process->close_back_end = close_core;
    const struct cf_elf *elf = &core->elf;
    const char *path = file->path;
    CF_TRY(cf_elf_read(file, &process->arena, error, &core->elf));
    if (elf->segments.len == 0)
        return cf_fail(error, CF_INVALID, "%s is a core without any segment: it is truncated or damaged", path);
    CF_TRY(identify_system(process, elf, error));
    process->time = elf->file->modified;
    cf_read_origin(process, elf, damage);
    cf_check_truncation(process, file, elf->declared_size, damage);
    enum cf_status status = read_notes(process, elf, damage);
    if (status == CF_LIMIT)
        return cf_fail(error, status, "%s has more than %d threads, which is the most that gocore reads", path,
                       CF_MAX_THREADS);
    if (status != CF_OK || map_segments(process, core) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory reading %s", path);
    cf_process_find_signalled(process);
    cf_process_find_executable(process);
    return CF_OK;
}

static bool is_core(struct cf_bytes start)
{
    if (!cf_is_elf(start) || start.size < EI_NIDENT)
        return false;
    struct cf_cursor type = cf_cursor_at(start, EI_NIDENT, start.data[EI_DATA] == ELFDATA2MSB);
    return cf_cursor_uint(&type, 2) == ET_CORE;
}

const struct cf_core_format cf_elf_core_format = { is_core, cf_elf_declared_size, read_core };
