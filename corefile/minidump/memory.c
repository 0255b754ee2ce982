/* One list has the bytes and others say what the memory is for. Their bounds differ, so they are laid as layers. */
#include "corefile/minidump/memory.h"

#include "corefile/base/limits.h"
#include "corefile/pe/headers.h"

enum {
    RANGE_SIZE = 16,
    PAGE = 4096,
    LOWEST_ADDRESS = 0x10000,
    MEM_COMMIT = 0x1000,
    MEM_FREE = 0x10000,
    PAGE_READABLE = 0xee,
    PAGE_WRITABLE = 0xcc,
    PAGE_EXECUTABLE = 0xf0
};

enum layer {
    HELD,
    DESCRIBED, /* by the list of protections, or else by the modules' headers */
    LAYER_COUNT
};

struct mapper {
    const struct cf_minidump *dump;
    const struct cf_arch *arch;
    struct cf_mem *layers[LAYER_COUNT];
    CF_VEC(struct cf_region) pending;
    CF_VEC(cf_addr) bounds;
    struct cf_arena arena;
};

bool cf_minidump_is_full(const struct cf_minidump *dump)
{
    enum {
        FLAGS = 24,
        WITH_FULL_MEMORY = 0x2,
        WITH_PRIVATE_READ_WRITE_MEMORY = 0x200,
        WITH_DATA_SEGMENTS = 0x1
    };
    uint64_t flags = cf_minidump_uint(dump->file, FLAGS, 8);
    return (flags & WITH_FULL_MEMORY) != 0 || dump->streams[CF_STREAM_MEMORY_64].data != NULL ||
           ((flags & WITH_PRIVATE_READ_WRITE_MEMORY) != 0 && (flags & WITH_DATA_SEGMENTS) != 0);
}

static struct cf_records full_ranges(const struct cf_minidump *dump, uint64_t *offset)
{
    struct cf_bytes list = dump->streams[CF_STREAM_MEMORY_64];
    *offset = cf_minidump_uint(list, 8, 8);
    return cf_records_in(list, 16, RANGE_SIZE, cf_minidump_uint(list, 0, 8));
}

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return cf_fits(a, b, UINT64_MAX) ? a + b : UINT64_MAX;
}

uint64_t cf_minidump_declared_size(struct cf_bytes start)
{
    struct cf_minidump dump;
    if (!cf_minidump_parse(start, &dump))
        return 0;
    uint64_t end;
    struct cf_records ranges = full_ranges(&dump, &end);
    for (size_t i = 0; i < ranges.count; i++)
        end = add_saturating(end, cf_minidump_uint(cf_record_at(&ranges, i), 8, 8));
    ranges = cf_minidump_list(&dump, CF_STREAM_MEMORY, RANGE_SIZE);
    for (size_t i = 0; i < ranges.count; i++) {
        struct cf_bytes range = cf_record_at(&ranges, i);
        end = CF_MAX(end, cf_minidump_uint(range, 8, 4) + cf_minidump_uint(range, 12, 4));
    }
    return CF_MAX(end, dump.declared_size);
}

/* A 32-bit address may come with its sign extended. */
static enum cf_status add(struct mapper *m, cf_addr start, uint64_t size, struct cf_region region)
{
    region.start = m->arch->word_size == 4 ? (uint32_t)start : start;
    region.end = region.start + size;
    if (region.end <= region.start)
        return CF_OK;
    return m->pending.len < CF_MAX_SEGMENTS ? CF_PUSH(&m->arena, &m->pending, region) : CF_LIMIT;
}

static enum cf_status add_held(struct mapper *m, cf_addr start, uint64_t size, uint64_t offset)
{
    struct cf_bytes file = m->dump->file;
    struct cf_bytes bytes = cf_bytes_slice(file, offset, CF_MIN(size, file.size - offset));
    if (offset == 0) /* a full dump lists the stacks only with the rest */
        return CF_OK;
    CF_TRY(add(m, start, bytes.size, (struct cf_region){ .bytes = bytes.data }));
    return add(m, start + bytes.size, size - bytes.size, (struct cf_region){ .status = CF_TRUNCATED });
}

static enum cf_status add_listed(struct mapper *m, struct cf_records records, size_t at)
{
    for (size_t i = 0; i < records.count; i++) {
        struct cf_bytes range = cf_record_at(&records, i);
        CF_TRY(add_held(m, cf_minidump_uint(range, at, 8), cf_minidump_uint(range, at + 8, 4),
                        cf_minidump_uint(range, at + 12, 4)));
    }
    return CF_OK;
}

static enum cf_status list_held(struct mapper *m)
{
    uint64_t offset;
    struct cf_records ranges = full_ranges(m->dump, &offset);
    for (size_t i = 0; i < ranges.count; i++) {
        uint64_t size = cf_minidump_uint(cf_record_at(&ranges, i), 8, 8);
        CF_TRY(add_held(m, cf_minidump_uint(cf_record_at(&ranges, i), 0, 8), size, offset));
        offset = add_saturating(offset, size);
    }
    CF_TRY(add_listed(m, cf_minidump_list(m->dump, CF_STREAM_MEMORY, RANGE_SIZE), 0));
    return ranges.count > 0 ? CF_OK
                            : add_listed(m, cf_minidump_list(m->dump, CF_STREAM_THREADS, CF_MINIDUMP_THREAD_SIZE), 24);
}

static enum cf_status list_protections(struct mapper *m)
{
    struct cf_bytes list = m->dump->streams[CF_STREAM_MEMORY_INFO];
    struct cf_records infos =
        cf_records_in(list, cf_minidump_uint(list, 0, 4), cf_minidump_uint(list, 4, 4), cf_minidump_uint(list, 8, 8));
    for (size_t i = 0; i < infos.count; i++) {
        struct cf_bytes info = cf_record_at(&infos, i);
        uint64_t state = cf_minidump_uint(info, 32, 4);
        uint64_t protection = state == MEM_COMMIT ? cf_minidump_uint(info, 36, 4) : 0;
        struct cf_region region = { .readable = (protection & PAGE_READABLE) != 0,
                                    .writable = (protection & PAGE_WRITABLE) != 0,
                                    .executable = (protection & PAGE_EXECUTABLE) != 0 };
        if (state != MEM_FREE)
            CF_TRY(add(m, cf_minidump_uint(info, 0, 8), cf_minidump_uint(info, 24, 8), region));
    }
    return CF_OK;
}

static enum cf_status list_module(struct mapper *m, cf_addr start, uint64_t size)
{
    struct cf_pe pe;
    if (cf_pe_read_loaded(m->layers[HELD], start, &pe) != CF_OK)
        return add(m, start, size, (struct cf_region){ .readable = true, .executable = true });
    CF_TRY(add(m, start, PAGE, (struct cf_region){ .readable = true }));
    for (size_t i = 0; i < pe.section_count; i++) {
        struct cf_pe_section section = cf_pe_section_at(&pe, i);
        struct cf_region region = { .readable = true, .writable = section.writable, .executable = section.executable };
        CF_TRY(add(m, start + section.memory.start, cf_align_up(section.memory.size, PAGE), region));
    }
    return CF_OK;
}

static enum cf_status list_described(struct mapper *m)
{
    if (m->dump->streams[CF_STREAM_MEMORY_INFO].size > 0)
        return list_protections(m);
    struct cf_records modules = cf_minidump_list(m->dump, CF_STREAM_MODULES, CF_MINIDUMP_MODULE_SIZE);
    for (size_t i = 0; i < modules.count; i++) {
        struct cf_bytes module = cf_record_at(&modules, i);
        CF_TRY(list_module(m, cf_minidump_uint(module, 0, 8), cf_minidump_uint(module, 8, 4)));
    }
    return CF_OK;
}

static enum cf_status finish_layer(struct mapper *m, struct cf_mem **out)
{
    enum cf_status status = cf_mem_open(m->arch->word_size, false, m->pending.items, m->pending.len, out);
    CF_EACH (region, &m->pending) {
        if (status == CF_OK)
            status = CF_PUSH(&m->arena, &m->bounds, region->start);
        if (status == CF_OK)
            status = CF_PUSH(&m->arena, &m->bounds, region->end);
    }
    m->pending.len = 0;
    return status;
}

static int compare_addrs(const void *a, const void *b)
{
    return CF_ORDER(*(const cf_addr *)a, *(const cf_addr *)b);
}

/* A small dump without the list of protections cannot tell unmapped memory from that which it leaves out. */
static enum cf_status add_merged(struct mapper *m, cf_addr start, cf_addr end)
{
    const struct cf_region *held = cf_mem_region(m->layers[HELD], start);
    const struct cf_region *described = cf_mem_region(m->layers[DESCRIBED], start);
    bool knows_all = cf_minidump_is_full(m->dump) || m->dump->streams[CF_STREAM_MEMORY_INFO].size > 0;
    if (held == NULL && described == NULL && (knows_all || start < LOWEST_ADDRESS))
        return CF_OK;
    struct cf_region region =
        described != NULL ? *described : (struct cf_region){ .readable = held != NULL, .writable = held != NULL };
    region.status = held != NULL ? held->status : CF_NOT_DUMPED;
    region.bytes = region.status == CF_OK ? held->bytes + (start - held->start) : NULL;
    return add(m, start, end - start, region);
}

static enum cf_status map(struct mapper *m, struct cf_mem **out)
{
    CF_TRY(list_held(m));
    CF_TRY(finish_layer(m, &m->layers[HELD]));
    CF_TRY(list_described(m));
    CF_TRY(finish_layer(m, &m->layers[DESCRIBED]));
    CF_TRY(CF_PUSH(&m->arena, &m->bounds, LOWEST_ADDRESS));
    CF_TRY(CF_PUSH(&m->arena, &m->bounds, m->arch->word_size == 4 ? UINT32_MAX : (cf_addr)1 << 47));
    CF_SORT(&m->bounds, compare_addrs);
    for (size_t i = 1; i < m->bounds.len; i++)
        CF_TRY(add_merged(m, m->bounds.items[i - 1], m->bounds.items[i]));
    return cf_mem_open(m->arch->word_size, false, m->pending.items, m->pending.len, out);
}

enum cf_status cf_minidump_memory(const struct cf_minidump *dump, const struct cf_arch *arch, struct cf_mem **out)
{
    struct mapper m = { dump, arch };
    enum cf_status status = map(&m, out);
    for (size_t i = 0; i < LAYER_COUNT; i++)
        cf_mem_close(m.layers[i]);
    cf_arena_fini(&m.arena);
    return status;
}
