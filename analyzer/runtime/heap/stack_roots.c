#include "analyzer/runtime/heap/stack_roots.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/stack/frame_map.h"
#include "analyzer/runtime/stack/unwind.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

static uint32_t current_frame(const struct goc_root_scan *scan)
{
    return scan->frames.len > 0 ? (uint32_t)scan->frames.len - 1 : 0;
}

static enum cf_status scan_range(struct goc_root_scan *scan, const struct goc_g *g, cf_addr start, cf_addr end)
{
    start = CF_MAX(start, g->stack.start);
    end = CF_MIN(end, g->stack.end);
    uint64_t words = end > start ? (end - start) / scan->objects->word_size : 0;
    size_t first = scan->pointers.len;
    CF_TRY(goc_scan_block(scan, start, words, NULL, g->stack, current_frame(scan)));
    for (size_t i = first; i < scan->pointers.len; i++)
        scan->pointers.items[i].unsure = true;
    return CF_OK;
}

static enum cf_status scan_registers(struct goc_root_scan *scan, const struct goc_g *g, const struct cf_regs *regs)
{
    for (int reg = 0; reg < CF_REG_COUNT; reg++) {
        struct goc_root_pointer pointer = { 0, cf_regs_get(regs, reg), current_frame(scan), true };
        CF_TRY(goc_scan_value(scan, pointer, g->stack));
    }
    return CF_OK;
}

static enum cf_status scan_masked(struct goc_root_scan *scan, const struct goc_g *g, cf_addr start,
                                  struct goc_word_mask mask, uint32_t frame)
{
    uint64_t size = mask.words * scan->objects->word_size;
    if (size > 0 && !cf_fits(start - g->stack.start, size, g->stack.end - g->stack.start))
        return CF_INVALID;
    return goc_scan_block(scan, start, mask.words, mask.bits, g->stack, frame);
}

static cf_addr arguments_end(const struct goc_frame *frame)
{
    return frame->argp + (uint64_t)CF_MAX(frame->site->func.args_size, 0);
}

static enum cf_status scan_precisely(struct goc_root_scan *scan, const struct goc_g *g, const struct goc_frame *frame,
                                     const struct goc_frame_map *map)
{
    uint32_t index = current_frame(scan);
    uint64_t locals_size = map->locals.words * scan->objects->word_size;
    if (!map->has_locals)
        CF_TRY(scan_range(scan, g, frame->sp + scan->rt->cpu->min_frame_size, frame->varp));
    else if (frame->sp + locals_size <= frame->varp) /* else the frame is not set up yet */
        CF_TRY(scan_masked(scan, g, frame->varp - locals_size, map->locals, index));
    CF_TRY(map->has_arguments ? scan_masked(scan, g, frame->argp, map->arguments, index)
                              : scan_range(scan, g, frame->argp, arguments_end(frame)));
    CF_EACH (record, &map->objects) {
        struct goc_stack_object object = *record;
        object.start += (int64_t)(record->start < 0 ? frame->varp : frame->argp);
        object.frame = index;
        if ((cf_addr)object.start >= frame->sp)
            CF_TRY(CF_PUSH(&scan->arena, &scan->stack_objects, object));
    }
    return CF_OK;
}

/* Its arguments are integers that its callers keep alive, so stale words around it need not count as pointers. */
static bool is_system_call_stub(const struct goc_func *func)
{
    return (func->flags & GOC_FUNC_ASSEMBLY) != 0 &&
           (cf_has_suffix(func->name, ".Syscall6") || cf_has_prefix(func->name, "syscall.RawSyscall"));
}

/* `lacks_map` says that this frame has no valid stack map; on return, that its caller has none. */
static enum cf_status scan_frame(struct goc_root_scan *scan, const struct goc_g *g, const struct goc_frame *frame,
                                 bool *lacks_map)
{
    const struct goc_func *func = &frame->site->func;
    CF_TRY(CF_PUSH(&scan->arena, &scan->frames, (struct goc_root_frame){ frame->site, frame->cfa }));
    if (frame->regs != NULL && is_system_call_stub(func))
        return CF_OK;
    if (frame->regs != NULL)
        CF_TRY(scan_registers(scan, g, frame->regs));
    bool interrupted = frame->regs != NULL || frame->faulted || frame->preempted;
    /* reflect's stubs take any arguments, which lie in the frame of their caller. */
    bool variadic = func->args_size < 0;
    bool conservative = *lacks_map || interrupted || variadic;
    /* Write barriers and copy routines are called where no stack map is kept. */
    *lacks_map = variadic || (frame->regs != NULL && (func->flags & GOC_FUNC_ASSEMBLY) != 0);
    if (conservative)
        return scan_range(scan, g, frame->sp, arguments_end(frame));
    const struct goc_frame_map *map;
    CF_TRY(goc_frame_map_of(scan->rt, frame->site, &map));
    CF_TRY(goc_scan_note(scan, map->objects_status, frame->site->pc, "table of stack objects"));
    return scan_precisely(scan, g, frame, map);
}

static enum cf_status scan_frames(struct goc_root_scan *scan, const struct goc_g *g)
{
    struct goc_unwinder u;
    cf_addr scanned_to = goc_range_has(g->stack, g->sp) ? g->sp : g->stack.start;
    bool lacks_map = false;
    for (goc_unwind_goroutine(&u, scan->rt, g); goc_unwind_next(&u);) {
        const struct goc_frame *frame = &u.frame;
        if (frame->on_goroutine_stack && frame->site->func.module != NULL) {
            CF_TRY(scan_frame(scan, g, frame, &lacks_map));
            scanned_to = frame->cfa;
        } else if (frame->regs != NULL && frame->site->func.module != NULL) {
            CF_TRY(scan_registers(scan, g, frame->regs));
        }
    }
    CF_TRY(goc_scan_note(scan, u.gap, g->addr, "the frames of a goroutine"));
    /* Where the frames are lost, every word may be a pointer, so nothing that is live is missed. */
    return u.status == CF_OK ? CF_OK : scan_range(scan, g, scanned_to, g->stack.end);
}

enum {
    G_CONTEXT,
    G_DEFER,
    G_PANIC
};
static const struct goc_field_spec g_fields[] = {
    [G_CONTEXT] = { "sched.ctxt" },
    [G_DEFER] = { "_defer" },
    [G_PANIC] = { "_panic" },
};
static const struct goc_layout_spec g_spec = GOC_LAYOUT_SPEC("runtime.g", g_fields);

enum {
    DEFER_FUNCTION,
    DEFER_LINK
};
static const struct goc_field_spec defer_fields[] = { [DEFER_FUNCTION] = { "fn" }, [DEFER_LINK] = { "link" } };
static const struct goc_layout_spec defer_spec = GOC_LAYOUT_SPEC("runtime._defer", defer_fields);

static uint32_t frame_holding(const struct goc_root_scan *scan, cf_addr addr)
{
    size_t low = 0;
    for (size_t high = current_frame(scan); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (scan->frames.items[middle].cfa <= addr)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static enum cf_status scan_field(struct goc_root_scan *scan, const struct goc_g *g, const struct goc_record *record,
                                 int field)
{
    cf_addr at = goc_record_addr(record, field);
    uint32_t frame = goc_range_has(g->stack, at) ? frame_holding(scan, at) : 0;
    return goc_scan_value(scan, (struct goc_root_pointer){ at, goc_record_uint(record, field), frame }, g->stack);
}

/* Pointers that lead from the g into its stack, and defer records, which no stack map covers. */
static enum cf_status scan_records(struct goc_root_scan *scan, const struct goc_g *g)
{
    struct goc_runtime *rt = scan->rt;
    struct goc_record record;
    CF_TRY(goc_record_load(rt, goc_layout(rt, &g_spec), g->addr, &record));
    CF_TRY(scan_field(scan, g, &record, G_CONTEXT));
    CF_TRY(scan_field(scan, g, &record, G_PANIC));
    struct cf_walk walk = cf_walk_begin(CF_MAX_FRAMES);
    for (cf_addr at = goc_record_uint(&record, G_DEFER); at != 0; at = goc_record_uint(&record, DEFER_LINK)) {
        CF_TRY(cf_walk_step(&walk, at));
        CF_TRY(goc_record_load(rt, goc_layout(rt, &defer_spec), at, &record));
        CF_TRY(scan_field(scan, g, &record, DEFER_FUNCTION));
        CF_TRY(scan_field(scan, g, &record, DEFER_LINK));
    }
    return CF_OK;
}

static int compare_with_object(const void *key, const void *item)
{
    cf_addr addr = *(const cf_addr *)key;
    const struct goc_stack_object *object = item;
    return addr < (cf_addr)object->start ? -1 : addr - (cf_addr)object->start >= object->size;
}

/* The list of pointers is its own work queue. */
static enum cf_status scan_stack_objects(struct goc_root_scan *scan, const struct goc_g *g)
{
    for (size_t i = 0; i < scan->pointers.len && scan->stack_objects.len > 0; i++) {
        struct goc_stack_object *object = bsearch(&scan->pointers.items[i].value, scan->stack_objects.items,
                                                  scan->stack_objects.len, sizeof *object, compare_with_object);
        if (object == NULL || object->scanned)
            continue;
        object->scanned = true;
        CF_TRY(scan_masked(scan, g, (cf_addr)object->start, object->mask, object->frame));
    }
    return CF_OK;
}

enum cf_status goc_scan_stack(struct goc_root_scan *scan, const struct goc_g *g)
{
    scan->pointers.len = 0;
    scan->frames.len = 0;
    scan->stack_objects.len = 0;
    CF_TRY(goc_scan_note(scan, scan_frames(scan, g), g->stack.start, "pointers on a stack"));
    CF_TRY(goc_scan_note(scan, scan_records(scan, g), g->addr, "deferred calls"));
    CF_TRY(goc_scan_note(scan, scan_stack_objects(scan, g), g->stack.start, "pointers on a stack"));
    goc_scan_sort(scan);
    return goc_spend(scan->rt->query, scan->frames.len);
}
