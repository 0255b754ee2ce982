#include "analyzer/runtime/stack/defers.h"

#include "analyzer/runtime/access/layout.h"
#include "corefile/base/cursor.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

enum {
    DEFER_SP,
    DEFER_CLOSURE,
    DEFER_LINK,
    DEFER_STARTED,
    DEFER_LOOP_HEAD
};
static const struct goc_field_spec defer_fields[] = {
    [DEFER_SP] = { "sp" },
    [DEFER_CLOSURE] = { "fn" },
    [DEFER_LINK] = { "link" },
    [DEFER_STARTED] = { "started", .optional = true },
    [DEFER_LOOP_HEAD] = { "head", .optional = true },
};
static const struct goc_layout_spec defer_spec = GOC_LAYOUT_SPEC("runtime._defer", defer_fields);

static const struct goc_field_spec owner_fields[] = { { "_defer" } };
static const struct goc_layout_spec owner_spec = GOC_LAYOUT_SPEC("runtime.g", owner_fields);

/* A range-over-func loop has one record, which leads to a list of what its body defers for the frame at `loop_sp`. */
static enum cf_status read_list(struct goc_runtime *rt, cf_addr addr, cf_addr loop_sp, struct cf_arena *arena,
                                struct goc_defers *out)
{
    struct goc_record record;
    struct cf_walk walk = cf_walk_begin(CF_MAX_FRAMES);
    for (; addr != 0; addr = goc_record_uint(&record, DEFER_LINK)) {
        CF_TRY(cf_walk_step(&walk, addr));
        CF_TRY(goc_record_load(rt, goc_layout(rt, &defer_spec), addr, &record));
        struct goc_defer defer = { goc_record_uint(&record, DEFER_CLOSURE),
                                   loop_sp != 0 ? loop_sp : goc_record_uint(&record, DEFER_SP) };
        cf_addr head = loop_sp == 0 && defer.sp != 0 ? goc_record_uint(&record, DEFER_LOOP_HEAD) : 0;
        if (defer.closure != 0 && goc_record_uint(&record, DEFER_STARTED) == 0)
            CF_TRY(CF_PUSH(arena, &out->all, defer));
        /* The runtime sets the head to 1 once it has moved those calls to the g. */
        else if (head != 0 && cf_mem_word(rt->mem, head, &head) == CF_OK && head > 1)
            CF_TRY(read_list(rt, head, defer.sp, arena, out));
    }
    return CF_OK;
}

enum cf_status goc_linked_defers(struct goc_runtime *rt, const struct goc_g *g, struct cf_arena *arena,
                                 struct goc_defers *out)
{
    struct goc_record record;
    CF_TRY(goc_record_load(rt, goc_layout(rt, &owner_spec), g->addr, &record));
    return read_list(rt, goc_record_uint(&record, 0), 0, arena, out);
}

/* A byte in the frame has a bit for each pending one. Offsets count down from `varp`. */
size_t goc_open_coded_defers(const struct goc_runtime *rt, const struct goc_func *func, cf_addr varp,
                             cf_addr closures[GOC_MAX_OPEN_DEFERS])
{
    struct cf_cursor info = cf_cursor_at(goc_func_funcdata(func, GOC_FUNCDATA_OPEN_DEFERS), 0, false);
    uint64_t bits_offset = cf_cursor_uleb(&info);
    bool adjacent = rt->release.adjacent_defer_slots;
    uint64_t first_offset = adjacent ? cf_cursor_uleb(&info) : 0;
    uint64_t total = adjacent ? GOC_MAX_OPEN_DEFERS : cf_cursor_uleb(&info);
    uint64_t bits;
    if (info.failed || total > GOC_MAX_OPEN_DEFERS || cf_mem_uint(rt->mem, varp - bits_offset, 1, &bits) != CF_OK)
        return 0;

    size_t count = 0;
    for (uint64_t i = total; i-- > 0;) {
        cf_addr slot = adjacent ? varp - first_offset + i * rt->arch->word_size : varp - cf_cursor_uleb(&info);
        if (!info.failed && (bits >> i & 1) != 0 && cf_mem_word(rt->mem, slot, &closures[count]) == CF_OK)
            count++;
    }
    return count;
}
