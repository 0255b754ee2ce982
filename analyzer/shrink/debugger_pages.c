#include "analyzer/shrink/debugger_pages.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "corefile/os/notes.h"

enum {
    PAGE = 4096,
    AROUND_A_POINTER = 256,
    MAX_REGISTER_NOTE = 512,
    TOP_OF_STACK = 32 << 10,
    MAX_GLOBAL = 4096
};

static void touch(const struct cf_mem *mem, cf_addr start, uint64_t size)
{
    uint8_t byte;
    for (uint64_t at = 0; at < size + start % PAGE; at += PAGE) {
        enum cf_status status = cf_mem_read(mem, start - start % PAGE + at, &byte, 1);
        (void)status;
    }
}

/* Registers lead to thread-local storage, where debuggers find the goroutine, and to the innermost frame's arguments.
 */
static void read_around_registers(const struct cf_process *process)
{
    const struct cf_mem *mem = process->mem;
    CF_EACH (note, &cf_process_notes(process)->all) {
        struct cf_cursor words = cf_cursor_at(note->contents, 0, mem->big_endian);
        while (note->contents.size <= MAX_REGISTER_NOTE && cf_cursor_left(&words) >= mem->word_size) {
            cf_addr addr = cf_cursor_uint(&words, mem->word_size);
            if (cf_mem_region(mem, addr) != NULL)
                touch(mem, addr - AROUND_A_POINTER, 2 * AROUND_A_POINTER);
        }
    }
}

static void read_shared_objects(struct goc_target *target)
{
    const struct cf_region *vdso = cf_mem_region(target->process->mem, target->process->vdso);
    if (target->process->vdso != 0 && vdso != NULL)
        touch(target->process->mem, vdso->start, CF_MIN(vdso->end - vdso->start, TOP_OF_STACK * 8));
    /* Debuggers go by the dynamic loader's list, which gocore reads only where a core names no files. */
    struct cf_process unnamed = { .mem = target->process->mem };
    struct goc_loaded_files files = { .executable = target->loaded.executable };
    enum cf_status status = goc_loaded_add_link_map(&unnamed, target->query->arena, &files);
    (void)status;
}

static void read_globals(struct goc_runtime *rt)
{
    static const char *const names[] = { "runtime.firstmoduledata", "runtime.buildVersion", "runtime.iscgo",
                                         "runtime.allglen" };
    for (size_t i = 0; i < CF_COUNT(names); i++) {
        struct goc_value place = goc_global(rt, names[i]);
        if (place.status == CF_OK && place.type != NULL)
            touch(rt->mem, place.addr, CF_MIN(place.type->size, MAX_GLOBAL));
    }
}

void goc_read_for_debuggers(struct goc_target *target)
{
    read_around_registers(target->process);
    read_shared_objects(target);
    if (target->rt == NULL)
        return;
    read_globals(target->rt);
    const struct goc_verdict *verdict = goc_verdict(target);
    if (verdict != NULL && verdict->goroutine != NULL) {
        struct goc_range stack = verdict->goroutine->g->stack;
        uint64_t size = CF_MIN(stack.end - stack.start, TOP_OF_STACK);
        touch(target->rt->mem, stack.end - size, size);
    }
}
