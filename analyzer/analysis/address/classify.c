#include "analyzer/analysis/address/classify.h"

#include "analyzer/analysis/crash/bad_address.h"
#include "analyzer/runtime/heap/spans.h"
#include "analyzer/runtime/sched/goroutine.h"

enum {
    MAX_GUARD_SIZE = 1 << 20,
    MALLOC_HEAP_ALIGNMENT = 1 << 20, /* at least, of glibc's heaps for threads */
    CHUNK_FLAGS = 7,
    CHUNK_PREVIOUS_IN_USE = 1,
    CHUNK_IS_MAPPED = 2,
};

static struct goc_range range_of(const struct cf_region *region)
{
    return (struct goc_range){ region->start, region->end };
}

static const struct cf_mapped_file *file_at(const struct cf_process *process, cf_addr addr)
{
    CF_EACH (file, &process->files)
        if (addr >= file->start && addr < file->end && strcmp(file->path, "/dev/zero") != 0) /* shared memory */
            return file;
    return NULL;
}

/* An empty range if `addr` is in none. */
static struct goc_range system_stack_at(struct goc_target *target, cf_addr addr, int64_t *thread)
{
    for (size_t i = 0; target->rt != NULL && i < goc_goroutines(target->rt)->ms.len; i++) {
        const struct goc_m *m = &goc_goroutines(target->rt)->ms.items[i];
        if (goc_range_has(m->g0_stack, addr) || goc_range_has(m->signal_stack, addr)) {
            *thread = m->thread != NULL ? m->thread->id : 0;
            return goc_range_has(m->g0_stack, addr) ? m->g0_stack : m->signal_stack;
        }
    }
    const struct cf_region *region = cf_mem_region(target->process->mem, addr);
    cf_addr arena;
    if (region == NULL || (target->rt != NULL && goc_arena_at(target->rt, addr, &arena) != CF_NOT_FOUND))
        return (struct goc_range){ 0 };
    CF_EACH (known, &target->process->threads) {
        if (goc_range_has(range_of(region), cf_regs_get(&known->regs, target->process->abi->arch->sp_reg))) {
            *thread = known->id;
            return range_of(region);
        }
    }
    return (struct goc_range){ 0 };
}

static bool classify_stack(struct goc_target *target, struct goc_address *out)
{
    for (size_t i = 0; target->rt != NULL && i < goc_goroutines(target->rt)->gs.len; i++) {
        const struct goc_g *g = &goc_goroutines(target->rt)->gs.items[i];
        if (goc_range_has(g->stack, out->addr)) {
            *out = (struct goc_address){ out->addr, GOC_AT_STACK, g->stack, .goroutine = g->id };
            return true;
        }
    }
    out->kind = GOC_AT_SYSTEM_STACK;
    out->extent = system_stack_at(target, out->addr, &out->thread);
    return out->extent.end != 0;
}

static enum cf_status classify_in_heap(struct goc_runtime *rt, struct goc_address *out)
{
    struct goc_span span;
    enum cf_status status = goc_span_at(rt, out->addr, &span);
    if (status == CF_NOT_FOUND || (status == CF_OK && span.state != GOC_SPAN_IN_USE)) {
        out->kind = status == CF_OK && span.state == GOC_SPAN_MANUAL ? GOC_AT_FREE_STACK : GOC_AT_FREE_PAGE;
        return CF_OK;
    }
    CF_TRY(status);
    uint64_t slot = (out->addr - span.start) / span.object_size;
    cf_addr start = span.start + slot * span.object_size;
    if (slot >= span.slots) {
        out->kind = GOC_AT_SPAN_TAIL;
        return CF_OK;
    }
    bool allocated;
    struct goc_allocation object;
    CF_TRY(goc_read_allocated(rt, &span, slot, &allocated));
    CF_TRY(goc_allocation_at(rt, out->addr, &object));
    out->kind = allocated ? GOC_AT_OBJECT : GOC_AT_FREE_SLOT;
    out->extent = (struct goc_range){ out->addr < object.start ? start : object.start, start + span.object_size };
    const struct goc_type *type = object.descriptor != 0 ? goc_type_of_descriptor(rt->types, object.descriptor) : NULL;
    out->type = type != NULL && allocated ? type->name : NULL;
    return CF_OK;
}

static bool classify_heap(struct goc_runtime *rt, struct goc_address *out)
{
    cf_addr arena;
    enum cf_status status = goc_arena_at(rt, out->addr, &arena);
    if (status == CF_NOT_FOUND)
        return false;
    status = status == CF_OK ? classify_in_heap(rt, out) : status;
    if (status != CF_OK) {
        out->kind = GOC_AT_UNKNOWN;
        cf_damage_note(rt->query->damage, status, 0, "the allocator's record of an address");
    }
    return true;
}

static bool classify_data(struct goc_runtime *rt, struct goc_address *out)
{
    CF_EACH (module, &rt->program->modules) {
        const struct goc_range ranges[] = { module->data, module->bss, module->noptr_data, module->noptr_bss };
        for (size_t i = 0; i < CF_COUNT(ranges); i++) {
            struct goc_global global;
            if (!goc_range_has(ranges[i], out->addr))
                continue;
            out->kind = GOC_AT_GLOBAL;
            if (goc_global_at(rt->types, out->addr, &global) != CF_OK)
                return true;
            out->name = global.name;
            out->type = global.type != NULL ? global.type->name : NULL;
            if (global.type != NULL)
                out->extent = (struct goc_range){ global.addr, global.addr + global.type->size };
            return true;
        }
        const struct cf_region *region = cf_mem_region(rt->mem, module->types.start);
        const struct cf_region *strings = cf_mem_region(rt->mem, module->read_only);
        if (goc_range_has(module->types, out->addr) ||
            (region != NULL && !region->executable && !region->writable &&
             goc_range_has(range_of(region), out->addr)) ||
            (strings != NULL && !strings->executable && goc_range_has(range_of(strings), out->addr))) {
            out->kind = GOC_AT_CONSTANTS;
            return true;
        }
    }
    return false;
}

static bool classify_code(struct goc_target *target, const struct cf_region *region, struct goc_address *out)
{
    const struct goc_site *site = target->rt != NULL ? goc_site_at(target->rt->program, out->addr) : NULL;
    if (site == NULL && region->executable)
        site = goc_native_site(target->native, out->addr);
    if (site == NULL)
        return false;
    out->kind = GOC_AT_CODE;
    out->name = site->func.name;
    out->extent = (struct goc_range){ site->func.entry, site->func.end };
    out->call = (struct goc_call){ .location = site->locations, .site = site, .pc = out->addr };
    return true;
}

/* glibc starts its main heap and each large block with a chunk's header, and a thread's heap with its own size. */
static bool is_from_malloc(const struct cf_mem *mem, const struct cf_region *region)
{
    uint64_t words[4];
    for (size_t i = 0; i < CF_COUNT(words); i++)
        if (cf_mem_word(mem, region->start + i * mem->word_size, &words[i]) != CF_OK)
            return false;
    uint64_t size = region->end - region->start;
    if (region->start % MALLOC_HEAP_ALIGNMENT == 0 && words[0] != 0 && words[2] <= size && words[3] == size)
        return true;
    uint64_t flags = words[1] & CHUNK_FLAGS;
    return words[0] == 0 && words[1] > CHUNK_FLAGS && words[1] - flags <= size &&
           (words[1] - flags) % (2U * mem->word_size) == 0 &&
           (flags == CHUNK_PREVIOUS_IN_USE || flags == CHUNK_IS_MAPPED);
}

/* The kernel keeps a gap below the first thread's stack, and libc a page without access below the others. */
static bool classify_stack_guard(struct goc_target *target, struct goc_address *out)
{
    const struct cf_mem *mem = target->process->mem;
    for (size_t i = 0; i < mem->region_count; i++) {
        const struct cf_region *above = &mem->regions[i];
        if (above->start <= out->addr)
            continue;
        cf_addr arena;
        bool is_heap = target->rt != NULL && goc_arena_at(target->rt, above->start, &arena) == CF_OK;
        if (above->start - out->addr > MAX_GUARD_SIZE || is_heap || !above->writable ||
            system_stack_at(target, above->start + (above->end - above->start) / 2, &out->thread).end == 0)
            return false;
        out->kind = GOC_AT_GUARD;
        return true;
    }
    return false;
}

static void classify_mapped(struct goc_target *target, const struct cf_region *region, struct goc_address *out)
{
    struct goc_runtime *rt = target->rt;
    const struct cf_mapped_file *file = file_at(target->process, out->addr);
    if (classify_code(target, region, out) || (rt != NULL && classify_data(rt, out)))
        return;
    if (file != NULL) {
        *out = (struct goc_address){ out->addr, GOC_AT_FILE, { file->start, file->end }, .path = file->path };
        out->file_offset = file->offset + out->addr - file->start;
        return;
    }
    if (classify_stack(target, out) || (rt != NULL && classify_heap(rt, out)))
        return;
    out->extent = range_of(region);
    if (region->readable || region->writable)
        out->kind = rt == NULL                                     ? GOC_AT_UNKNOWN
                    : is_from_malloc(target->process->mem, region) ? GOC_AT_MALLOC
                                                                   : GOC_AT_ANONYMOUS;
    else if (!classify_stack_guard(target, out))
        out->kind = region->end - region->start <= MAX_GUARD_SIZE ? GOC_AT_GUARD : GOC_AT_RESERVED;
}

struct goc_address goc_classify_address(struct goc_target *target, cf_addr addr)
{
    struct goc_address address = { addr };
    const struct cf_region *region = cf_mem_region(target->process->mem, addr);
    const struct cf_mapped_file *file = file_at(target->process, addr);
    /* A debugger leaves out of its cores the mappings that it does not dump. */
    static const struct cf_region left_out = { .readable = true };
    region = region == NULL && file != NULL ? &left_out : region;
    if (addr < GOC_NIL_PAGE_SIZE)
        address.kind = GOC_AT_NIL;
    else if (region != NULL)
        classify_mapped(target, region, &address);
    else if (!goc_is_canonical(target->process->abi->arch, addr))
        address.kind = GOC_AT_NON_CANONICAL;
    else if (!classify_stack_guard(target, &address))
        address.kind = GOC_AT_UNMAPPED;
    address.writable = region != NULL && region->writable;
    return address;
}
