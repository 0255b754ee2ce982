#include "corefile/minidump/process.h"

#include "corefile/base/limits.h"
#include "corefile/base/map.h"
#include "corefile/image/truncation.h"
#include "corefile/minidump/memory.h"
#include "corefile/os/builder.h"
#include "corefile/os/windows.h"

#include <strings.h>

enum {
    MAX_MODULES = 1 << 14,
    MAX_PATH_UNITS = 1024, /* many records can share one string, and each gets a copy */
    MAX_NAME_UNITS = 64,
    THREAD_NAME_SIZE = 12,
    EXCEPTION_RECORD = 8,
    EXCEPTION_RECORD_SIZE = 152,
    EXCEPTION_CONTEXT = 160
};

struct reader {
    struct cf_process *process;
    struct cf_damage *damage;
    struct cf_minidump dump;
    bool is_wow64; /* a 64-bit tool dumped a 32-bit process */
    struct cf_map thread_names;
};

static struct cf_builder begin_note(const struct reader *r, const uint64_t *integers, size_t count)
{
    struct cf_builder note = { cf_text_begin(&r->process->arena), r->process->abi->arch };
    for (size_t i = 0; i < count; i++)
        cf_build_uint(&note, 8, integers[i]);
    return note;
}

static enum cf_status add_note(struct reader *r, enum cf_windows_note type, struct cf_builder note,
                               struct cf_bytes rest)
{
    if (rest.size > 0)
        cf_text_append(&note.text, rest.data, rest.size);
    if (note.text.failed)
        return CF_NO_MEMORY;
    enum cf_status status =
        cf_process_read_note(r->process, &(struct cf_note){ CF_WINDOWS_NOTE_OWNER, type, cf_built(&note) });
    return status == CF_INVALID ? cf_damage_note(r->damage, status, 0, "one of the dump's records") : status;
}

static cf_addr address_at(const struct reader *r, struct cf_bytes record, size_t offset)
{
    return cf_minidump_uint(record, offset, r->process->abi->arch->word_size);
}

static enum cf_status read_modules(struct reader *r)
{
    struct cf_records modules = cf_minidump_list(&r->dump, CF_STREAM_MODULES, CF_MINIDUMP_MODULE_SIZE);
    if (modules.count > MAX_MODULES)
        cf_damage_missing(r->damage, "the dump has %zu modules; gocore reads the first %d", modules.count, MAX_MODULES);
    for (size_t i = 0; i < CF_MIN(modules.count, MAX_MODULES); i++) {
        struct cf_bytes module = cf_record_at(&modules, i);
        uint64_t fields[] = { address_at(r, module, 0), cf_minidump_uint(module, 8, 4),
                              cf_minidump_uint(module, 16, 4) };
        struct cf_builder note = begin_note(r, fields, CF_COUNT(fields));
        cf_minidump_string(&r->dump, cf_minidump_uint(module, 20, 4), MAX_PATH_UNITS, &note.text);
        if (fields[0] == cf_minidump_uint(module, 0, 8) || !r->is_wow64)
            CF_TRY(add_note(r, CF_WINDOWS_MODULE, note, (struct cf_bytes){ 0 }));
    }
    return CF_OK;
}

static enum cf_status read_exception(struct reader *r)
{
    struct cf_bytes stream = r->dump.streams[CF_STREAM_EXCEPTION];
    struct cf_bytes record = cf_bytes_slice(stream, EXCEPTION_RECORD, EXCEPTION_RECORD_SIZE);
    struct cf_siginfo exception = cf_exception_decode(record, 8);
    if (!cf_exception_is_crash(r->process, &exception))
        return CF_OK;
    return add_note(r, CF_WINDOWS_EXCEPTION, begin_note(r, &(uint64_t){ cf_minidump_uint(stream, 0, 4) }, 1), record);
}

/* The 64-bit thread block points to the registers of the 32-bit code, which follow two 16-bit fields. */
static struct cf_bytes wow64_context(const struct cf_process *process, cf_addr block)
{
    enum {
        CPU_SLOT = 0x1488
    };
    struct cf_bytes context = { .size = process->abi->context.size };
    cf_addr area;
    if (cf_mem_uint(process->mem, block + CPU_SLOT, 8, &area) != CF_OK ||
        cf_mem_view(process->mem, area + 4, context.size, &context.data) != CF_OK)
        return (struct cf_bytes){ 0 };
    return context;
}

/* A thread that raised an exception has gone on to report it, so the exception's context counts instead of its own. */
static struct cf_bytes context_of(const struct reader *r, struct cf_bytes thread)
{
    const struct cf_process *process = r->process;
    struct cf_bytes context = cf_minidump_located(&r->dump, r->dump.streams[CF_STREAM_EXCEPTION], EXCEPTION_CONTEXT);
    if (r->is_wow64)
        return wow64_context(process, cf_minidump_uint(thread, 16, 8));
    if (process->signal.number == 0 || (uint64_t)process->signalled_id != cf_minidump_uint(thread, 0, 4) ||
        context.size == 0)
        context = cf_minidump_located(&r->dump, thread, 40);
    context.size = CF_MIN(context.size, process->abi->context.size);
    return context;
}

/* From the thread block, whose second word it is; a 32-bit block follows the 64-bit one. */
static cf_addr stack_end_of(const struct reader *r, struct cf_bytes thread)
{
    enum {
        WOW64_BLOCK = 0x2000
    };
    const struct cf_mem *mem = r->process->mem;
    cf_addr end;
    if (cf_mem_word(mem, address_at(r, thread, 16) + (r->is_wow64 ? WOW64_BLOCK : 0) + mem->word_size, &end) == CF_OK)
        return end;
    return address_at(r, thread, 24) + cf_minidump_uint(thread, 32, 4);
}

static enum cf_status read_thread(struct reader *r, struct cf_bytes thread)
{
    uint64_t fields[] = { cf_minidump_uint(thread, 0, 4), stack_end_of(r, thread) };
    CF_TRY(add_note(r, CF_WINDOWS_THREAD, begin_note(r, fields, CF_COUNT(fields)), context_of(r, thread)));
    const uint8_t *named = cf_map_get(&r->thread_names, fields[0]);
    if (named == NULL)
        return CF_OK;
    struct cf_builder name = begin_note(r, NULL, 0);
    cf_minidump_string(&r->dump, cf_decode_uint(named + 4, 8, false), MAX_NAME_UNITS, &name.text);
    return add_note(r, CF_WINDOWS_THREAD_NAME, name, (struct cf_bytes){ 0 });
}

static enum cf_status read_threads(struct reader *r)
{
    struct cf_records names = cf_minidump_list(&r->dump, CF_STREAM_THREAD_NAMES, THREAD_NAME_SIZE);
    for (size_t i = 0; i < CF_MIN(names.count, CF_MAX_THREADS); i++) {
        struct cf_bytes name = cf_record_at(&names, i);
        CF_TRY(cf_map_put(&r->process->arena, &r->thread_names, cf_minidump_uint(name, 0, 4), name.data));
    }
    struct cf_records threads = cf_minidump_list(&r->dump, CF_STREAM_THREADS, CF_MINIDUMP_THREAD_SIZE);
    for (size_t i = 0; i < threads.count; i++)
        CF_TRY(read_thread(r, cf_record_at(&threads, i)));
    if (threads.count == 0)
        cf_damage_missing(r->damage, "the dump holds no threads: their registers are unknown");
    return CF_OK;
}

static bool has_module(const struct cf_minidump *dump, const char *name)
{
    struct cf_arena arena = { 0 };
    struct cf_records modules = cf_minidump_list(dump, CF_STREAM_MODULES, CF_MINIDUMP_MODULE_SIZE);
    bool found = false;
    for (size_t i = 0; !found && i < CF_MIN(modules.count, MAX_MODULES); i++) {
        struct cf_text path = cf_text_begin(&arena);
        cf_minidump_string(dump, cf_minidump_uint(cf_record_at(&modules, i), 20, 4), MAX_PATH_UNITS, &path);
        found = !path.failed && strcasecmp(cf_base_name(path.data), name) == 0;
    }
    cf_arena_fini(&arena);
    return found;
}

static enum cf_status identify_system(struct reader *r, const char *path, struct cf_error *error)
{
    enum {
        CPU_386 = 0,
        CPU_AMD64 = 9,
        CPU_ARM64 = 12,
        CPU_BREAKPAD_ARM64 = 0x8003,
        PLATFORM_UNIX = 0x8000,
        PLATFORM_LINUX = 0x8201
    };
    struct cf_bytes system = r->dump.streams[CF_STREAM_SYSTEM];
    uint64_t cpu = cf_minidump_uint(system, 0, 2);
    uint64_t platform = cf_minidump_uint(system, 20, 4);
    if (system.size < 24)
        return cf_fail(error, CF_INVALID, "%s is a minidump that does not name its system: it is truncated or damaged",
                       path);
    if (platform >= PLATFORM_UNIX)
        return cf_fail(error, CF_UNSUPPORTED, "%s is a minidump of %s, and gocore reads only those of Windows", path,
                       platform >= PLATFORM_LINUX ? "Linux or another Unix" : "macOS or iOS");
    r->is_wow64 = cpu == CPU_AMD64 && has_module(&r->dump, "wow64cpu.dll");
    const struct cf_arch *arch = cpu == CPU_386 || r->is_wow64                   ? &cf_386
                                 : cpu == CPU_AMD64                              ? &cf_amd64
                                 : cpu == CPU_ARM64 || cpu == CPU_BREAKPAD_ARM64 ? &cf_arm64
                                                                                 : NULL;
    if (arch == NULL)
        return cf_fail(error, CF_UNSUPPORTED,
                       "%s is a minidump for a CPU that gocore does not read on Windows (architecture %u)", path,
                       (unsigned)cpu);
    r->process->abi = cf_abi_of(&cf_windows, arch);
    r->process->code_mask = cf_arch_code_mask(arch);
    return CF_OK;
}

static enum cf_status read_streams(struct reader *r)
{
    struct cf_bytes misc = r->dump.streams[CF_STREAM_MISC];
    uint64_t pid = (cf_minidump_uint(misc, 4, 4) & 1) != 0 ? cf_minidump_uint(misc, 8, 4) : 0;
    CF_TRY(cf_minidump_memory(&r->dump, r->process->abi->arch, &r->process->mem));
    CF_TRY(add_note(r, CF_WINDOWS_PROCESS, begin_note(r, &pid, 1), (struct cf_bytes){ 0 }));
    CF_TRY(read_modules(r));
    CF_TRY(read_exception(r));
    return read_threads(r);
}

static enum cf_status read_dump(struct cf_process *process, struct cf_file *file, struct cf_damage *damage,
                                struct cf_error *error)
{
    struct reader r = { process, damage };
    if (!cf_minidump_parse(file->bytes, &r.dump))
        return cf_fail(error, CF_INVALID, "%s ends inside its minidump header; copy it again", file->path);
    CF_TRY(identify_system(&r, file->path, error));
    process->time = r.dump.time != 0 ? r.dump.time : file->modified;
    cf_check_truncation(process, file, cf_minidump_declared_size(file->bytes), damage);
    process->lacks_heap = !cf_minidump_is_full(&r.dump);
    if (process->lacks_heap)
        cf_damage_missing(
            damage,
            "this minidump leaves out the heap, where goroutines and their stacks are; for a full one set "
            "DumpType to 2 under the registry key LocalDumps of Windows Error Reporting, or run `procdump -ma`");
    enum cf_status status = read_streams(&r);
    if (status == CF_LIMIT)
        return cf_fail(error, status,
                       "%s has more than %d threads or %d ranges of memory, which is the most that gocore reads",
                       file->path, CF_MAX_THREADS, CF_MAX_SEGMENTS);
    if (status != CF_OK)
        return cf_fail(error, status, "out of memory reading %s", file->path);
    cf_process_find_signalled(process);
    cf_process_find_executable(process);
    return CF_OK;
}

const struct cf_core_format cf_minidump_format = { cf_is_minidump, cf_minidump_declared_size, read_dump };
