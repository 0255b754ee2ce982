#include "analyzer/runtime/heap/roots.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/heap/specials.h"

static const struct goc_range no_range;

enum cf_status goc_scan_note(struct goc_root_scan *scan, enum cf_status status, cf_addr addr, const char *what)
{
    if (status == CF_OK)
        return CF_OK;
    scan->incomplete = true;
    return cf_damage_note(scan->rt->query->damage, status, addr, what);
}

enum cf_status goc_scan_value(struct goc_root_scan *scan, struct goc_root_pointer pointer, struct goc_range own)
{
    struct goc_object object;
    bool wanted =
        scan->unfiltered || goc_range_has(own, pointer.value) || goc_object_at(scan->objects, pointer.value, &object);
    return wanted ? CF_PUSH(&scan->arena, &scan->pointers, pointer) : CF_OK;
}

enum cf_status goc_scan_block(struct goc_root_scan *scan, cf_addr start, uint64_t words, const uint8_t *mask,
                              struct goc_range own, uint32_t frame)
{
    uint64_t word = scan->objects->word_size;
    const uint8_t *bytes;
    if (words == 0)
        return CF_OK;
    CF_TRY(cf_mem_view(scan->rt->mem, start, words * word, &bytes));
    for (uint64_t i = 0; i < words; i++) {
        if (mask != NULL && (mask[i / 8] >> i % 8 & 1) == 0)
            continue;
        struct goc_root_pointer pointer = { start + i * word, goc_heap_word(scan->objects, bytes, i), frame };
        if (pointer.value != 0)
            CF_TRY(goc_scan_value(scan, pointer, own));
    }
    return CF_OK;
}

static int by_location(const void *left, const void *right)
{
    const struct goc_root_pointer *a = left;
    const struct goc_root_pointer *b = right;
    if (a->at != b->at)
        return CF_ORDER(a->at, b->at);
    return a->value != b->value ? CF_ORDER(a->value, b->value) : CF_ORDER(a->frame, b->frame);
}

void goc_scan_sort(struct goc_root_scan *scan)
{
    for (size_t i = 1; i < scan->pointers.len; i++) {
        if (by_location(&scan->pointers.items[i - 1], &scan->pointers.items[i]) > 0) {
            CF_SORT(&scan->pointers, by_location);
            return;
        }
    }
}

static enum cf_status scan_segment(struct goc_root_scan *scan, const struct goc_module *module, struct goc_range range,
                                   const char *mask_path)
{
    struct goc_runtime *rt = scan->rt;
    if (range.end <= range.start)
        return CF_OK;
    uint64_t words = (range.end - range.start) / rt->mem->word_size;
    cf_addr mask_addr;
    const uint8_t *mask;
    CF_TRY(
        goc_read_uint(goc_field(goc_struct_at(rt, "runtime.moduledata", module->moduledata), mask_path), &mask_addr));
    CF_TRY(cf_mem_view(rt->mem, mask_addr, (words + 7) / 8, &mask));
    struct goc_range own = { CF_MIN(module->data.start, module->bss.start), CF_MAX(module->data.end, module->bss.end) };
    return goc_scan_block(scan, range.start, words, mask, own, 0);
}

enum cf_status goc_scan_globals(struct goc_root_scan *scan)
{
    scan->pointers.len = 0;
    CF_EACH (module, &scan->rt->program->modules) {
        CF_TRY(goc_scan_note(scan, scan_segment(scan, module, module->data, "gcdatamask.bytedata"), module->data.start,
                             "globals"));
        CF_TRY(goc_scan_note(scan, scan_segment(scan, module, module->bss, "gcbssmask.bytedata"), module->bss.start,
                             "globals"));
    }
    goc_scan_sort(scan);
    return CF_OK;
}

/* These records hold nothing but pointers and small numbers, so they need no mask. */
static enum cf_status scan_record(struct goc_root_scan *scan, struct goc_value record)
{
    CF_TRY(record.status);
    return goc_scan_block(scan, record.addr, record.type->size / scan->objects->word_size, NULL, no_range, 0);
}

static enum cf_status scan_object(struct goc_root_scan *scan, struct goc_object object)
{
    const struct goc_objects *objects = scan->objects;
    uint32_t word = 0;
    if (goc_span_of(objects, object)->bytes == NULL)
        return CF_OK;
    do {
        struct goc_pointer_run run = goc_pointer_run(objects, object, word);
        struct goc_object target;
        for (unsigned i; goc_run_next(objects, &run, &i, &target);) {
            cf_addr at = goc_object_addr(objects, object) + (uint64_t)(word + i) * objects->word_size;
            CF_TRY(
                goc_scan_value(scan, (struct goc_root_pointer){ at, goc_heap_word(objects, run.bytes, i) }, no_range));
        }
        word = run.next;
    } while (word != 0);
    return CF_OK;
}

static const struct special_kind {
    const char *constant;
    const char *type;
    const char *path;
    const struct goc_due_queue *queue;
} kinds[] = {
    [GOC_FINALIZERS] = { "runtime._KindSpecialFinalizer", "runtime.specialfinalizer", "fn", &goc_finalizer_queue },
    [GOC_CLEANUPS] = { "runtime._KindSpecialCleanup", "runtime.specialCleanup", "cleanup|fn", &goc_cleanup_queue },
    [GOC_WEAK_HANDLES] = { "runtime._KindSpecialWeakHandle", "runtime.specialWeakHandle", "handle" },
    [GOC_WEAKLY_HELD] = { "runtime._KindSpecialWeakHandle" },
    [GOC_FINALIZABLE] = { "runtime._KindSpecialFinalizer" },
};

struct special_scan {
    struct goc_root_scan *scan;
    enum goc_special_root kind;
    struct goc_value pointers; /* the field of such a record that holds pointers, as if the record were at address 0 */
};

static enum cf_status scan_special(void *context, cf_addr record, cf_addr owner)
{
    const struct special_scan *s = context;
    struct goc_object object;
    if (s->kind == GOC_FINALIZABLE || s->kind == GOC_WEAKLY_HELD)
        return goc_scan_value(s->scan, (struct goc_root_pointer){ .value = owner }, no_range);
    if (s->kind == GOC_FINALIZERS && goc_object_at(s->scan->objects, owner, &object))
        CF_TRY(scan_object(s->scan, object));
    return scan_record(s->scan, goc_value_part(s->pointers, s->pointers.type, record));
}

static enum cf_status scan_due(void *context, struct goc_value entry)
{
    return scan_record(context, entry);
}

enum cf_status goc_scan_specials(struct goc_root_scan *scan, enum goc_special_root kind)
{
    const struct special_kind *special = &kinds[kind];
    scan->pointers.len = 0;
    int64_t number;
    if (goc_constant(scan->rt, special->constant, &number) != CF_OK)
        return CF_OK; /* not in this release */
    struct special_scan s = { scan, kind, goc_failed_value(scan->rt, CF_NOT_FOUND) };
    if (special->type != NULL)
        s.pointers = goc_field(goc_struct_at(scan->rt, special->type, 0), special->path);
    CF_EACH (mspan, &scan->objects->spans_with_specials)
        CF_TRY(goc_scan_note(scan, goc_each_special(scan->rt, *mspan, number, scan_special, &s), *mspan,
                             "finalizers and cleanups"));
    if (special->queue == NULL)
        return CF_OK;
    return goc_scan_note(scan, goc_each_due(scan->rt, special->queue, scan_due, scan), 0,
                         "queue of finalizers or cleanups");
}
