#include "analyzer/analysis/address/foreign_memory.h"

#include "analyzer/analysis/memory/memory.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/sched/goroutine.h"

enum {
    MIN_BYTES = 64 << 20,
    MIN_RATIO = 2,
};

/* The stubs that cgo makes. The first three call the last, and can be inlined. */
static const struct {
    const char *stub;
    const char *name;
} allocators[] = {
    { "._Cfunc_CBytes", "CBytes" }, { "._Cfunc_CString", "CString" }, { "._Cfunc__CMalloc", "malloc" },
    { "._Cfunc_calloc", "calloc" }, { "._Cfunc_realloc", "realloc" }, { "._Cfunc_strdup", "strdup" },
    { "._cgo_cmalloc", "malloc" },
};

static const char *allocator_named(const char *symbol)
{
    for (size_t i = 0; symbol != NULL && i < CF_COUNT(allocators); i++)
        if (cf_has_suffix(symbol, allocators[i].stub))
            return allocators[i].name;
    return NULL;
}

static bool is_allocator(void *rt, cf_addr target)
{
    struct goc_func func;
    return goc_func_at(((struct goc_runtime *)rt)->program, target, &func) && func.entry == target &&
           allocator_named(func.name) != NULL;
}

static enum cf_status add_allocations(struct goc_runtime *rt, const struct goc_func *func, struct cf_map *lines,
                                      struct goc_foreign_memory *out)
{
    struct goc_blocks blocks;
    if (goc_read_blocks(rt, func, &blocks) != CF_OK)
        return CF_OK;
    for (size_t i = 0; i < blocks.insns.all.len; i++) {
        const char *name = allocator_named(blocks.callees[i].name);
        const struct goc_site *site = name != NULL ? goc_site_at(rt->program, blocks.insns.all.items[i].address) : NULL;
        size_t level = 0;
        for (; site != NULL && level < site->depth && allocator_named(site->locations[level].symbol) != NULL; level++)
            name = allocator_named(site->locations[level].symbol);
        if (site == NULL || level == site->depth)
            continue;
        struct goc_c_allocation found = { name, { .location = &site->locations[level], .site = site, .pc = site->pc } };
        const struct goc_location *at = found.call.location;
        uint64_t line = cf_hash_mix(cf_hash_text(at->function), (uint64_t)at->line);
        if (cf_map_get(lines, line) != NULL)
            continue;
        CF_TRY(cf_map_put(rt->query->arena, lines, line, at));
        CF_TRY(CF_PUSH(rt->query->arena, &out->allocations, found));
    }
    return CF_OK;
}

static enum cf_status find_allocations(struct goc_runtime *rt, struct goc_foreign_memory *out)
{
    const struct goc_module *module = rt->program->modules.items;
    struct cf_map lines = { 0 };
    struct goc_disasm *disasm;
    struct goc_func func;
    CF_TRY(goc_disasm_open(rt->arch, rt->mem, &disasm));
    enum cf_status status = CF_OK;
    for (size_t i = 0; status == CF_OK && i < module->binary->pclntab.func_count; i++) {
        if (!goc_func_by_index(module, i, &func) ||
            goc_is_standard_package(goc_package_of(func.name), &module->binary->build))
            continue;
        out->frees |= cf_has_suffix(func.name, "._Cfunc_free");
        status = goc_spend(rt->query, 1);
        if (status == CF_OK && out->has_cgo &&
            goc_disasm_may_call(disasm, (struct goc_range){ func.entry, func.end }, is_allocator, rt))
            status = add_allocations(rt, &func, &lines, out);
    }
    goc_disasm_close(disasm);
    return status;
}

/* C gives each thread megabytes of stack, of which it uses little. Without C, they are part of Go's heap. */
static uint64_t thread_stack_bytes(struct goc_target *target)
{
    const struct cf_process *process = target->process;
    uint64_t bytes = 0;
    CF_EACH (thread, &process->threads) {
        const struct goc_m *m = goc_m_of_thread(target->rt, thread);
        cf_addr sp = m != NULL ? m->g0_stack.end - 1 : cf_regs_get(&thread->regs, process->abi->arch->sp_reg);
        const struct cf_region *region = cf_mem_region(process->mem, sp);
        cf_addr arena;
        if (region != NULL && goc_arena_at(target->rt, sp, &arena) == CF_NOT_FOUND)
            bytes += sp - region->start;
    }
    return bytes;
}

static uint64_t writable_file_bytes(const struct cf_process *process)
{
    uint64_t bytes = 0;
    CF_EACH (file, &process->files) {
        const struct cf_region *region = cf_mem_region(process->mem, file->start);
        if (region != NULL && region->writable && strcmp(file->path, "/dev/zero") != 0)
            bytes += file->end - file->start;
    }
    return bytes;
}

/* Sanitizers map terabytes for their shadow of memory. */
static bool is_sanitized(const struct goc_build_info *build)
{
    return goc_build_setting(build, "-race") != NULL || goc_build_setting(build, "-asan") != NULL ||
           goc_build_setting(build, "-msan") != NULL;
}

enum cf_status goc_find_foreign_memory(struct goc_target *target, const struct goc_memstats *stats,
                                       struct goc_foreign_memory *out)
{
    struct goc_runtime *rt = target->rt;
    uint64_t go_bytes = stats->value[GOC_STAT_SYS] - stats->value[GOC_STAT_HEAP_RELEASED];
    uint64_t least = CF_MAX((uint64_t)MIN_BYTES, MIN_RATIO * go_bytes);
    uint64_t rest = goc_account_for(rt, stats, NULL).bytes[GOC_USE_NOT_GO];
    if (rest < least || is_sanitized(&target->binary->build))
        return CF_NOT_FOUND;
    uint64_t explained = thread_stack_bytes(target) + writable_file_bytes(target->process);
    if (rest - least < explained)
        return CF_NOT_FOUND;
    struct goc_func callback;
    *out = (struct goc_foreign_memory){ rest - explained, go_bytes, stats->value[GOC_STAT_HEAP_ALLOC],
                                        goc_func_named(rt->program, "runtime/cgo.set_crosscall2", &callback) ||
                                            goc_func_named(rt->program, "crosscall2", &callback) };
    return find_allocations(rt, out);
}
