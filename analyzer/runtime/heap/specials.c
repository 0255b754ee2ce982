#include "analyzer/runtime/heap/specials.h"

#include "analyzer/runtime/access/globals.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

enum {
    SPECIAL_NEXT,
    SPECIAL_OFFSET,
    SPECIAL_KIND
};
static const struct goc_field_spec special_fields[] = {
    [SPECIAL_NEXT] = { "next" },
    [SPECIAL_OFFSET] = { "offset" },
    [SPECIAL_KIND] = { "kind" },
};
static const struct goc_layout_spec special_spec = GOC_LAYOUT_SPEC("runtime.special", special_fields);

enum cf_status goc_each_special(struct goc_runtime *rt, cf_addr mspan, int64_t kind,
                                enum cf_status (*visit)(void *context, cf_addr record, cf_addr object), void *context)
{
    struct goc_span span;
    CF_TRY(goc_read_span(rt, mspan, &span));
    const struct goc_layout *layout = goc_layout(rt, &special_spec);
    struct cf_walk walk = cf_walk_begin(CF_MAX_OBJECTS);
    for (cf_addr at = span.specials; at != 0;) {
        struct goc_record record;
        CF_TRY(cf_walk_step(&walk, at));
        CF_TRY(goc_record_load(rt, layout, at, &record));
        if (goc_record_int(&record, SPECIAL_KIND) == kind)
            CF_TRY(visit(context, at, span.start + goc_record_uint(&record, SPECIAL_OFFSET)));
        at = goc_record_uint(&record, SPECIAL_NEXT);
    }
    return CF_OK;
}

struct goc_due_queue {
    const char *head;
    const char *head_path;
    const char *block_type;
    const char *count_path;
    const char *entries_path;
};

const struct goc_due_queue goc_finalizer_queue = { "runtime.allfin", NULL, "runtime.finBlock|runtime.finblock", "cnt",
                                                   "fin" };
const struct goc_due_queue goc_cleanup_queue = { "runtime.gcCleanups", "all", "runtime.cleanupBlock", "n", "cleanups" };

enum cf_status goc_each_due(struct goc_runtime *rt, const struct goc_due_queue *queue,
                            enum cf_status (*visit)(void *context, struct goc_value entry), void *context)
{
    struct goc_value head = goc_global(rt, queue->head);
    /* The linker drops a queue that the program cannot use. */
    if (head.status == CF_NOT_FOUND)
        return CF_OK;
    cf_addr at;
    CF_TRY(goc_read_uint(queue->head_path != NULL ? goc_field(head, queue->head_path) : head, &at));
    struct cf_walk walk = cf_walk_begin(CF_MAX_SPANS);
    while (at != 0) {
        struct goc_value block = goc_struct_at(rt, queue->block_type, at);
        struct goc_elements entries;
        uint64_t count;
        CF_TRY(cf_walk_step(&walk, at));
        CF_TRY(goc_read_uint(goc_field(block, queue->count_path), &count));
        CF_TRY(goc_read_elements(goc_field(block, queue->entries_path), &entries));
        for (uint64_t i = 0; i < CF_MIN(count, entries.count); i++)
            CF_TRY(visit(context, goc_element(&entries, i)));
        CF_TRY(goc_read_uint(goc_field(block, "alllink"), &at));
    }
    return CF_OK;
}

/* Reads one word of each record of a kind. */
struct field_walk {
    struct goc_value field; /* as if the record were at address 0 */
    enum cf_status (*visit)(void *context, cf_addr object, cf_addr word);
    void *context;
};

static enum cf_status visit_field(void *context, cf_addr record, cf_addr object)
{
    const struct field_walk *walk = context;
    cf_addr word;
    CF_TRY(goc_read_uint(goc_value_part(walk->field, walk->field.type, record), &word));
    return walk->visit(walk->context, object, word);
}

static enum cf_status each_field(struct goc_runtime *rt, const struct goc_objects *objects, const char *kind,
                                 struct field_walk walk)
{
    int64_t number;
    CF_TRY(goc_constant(rt, kind, &number));
    CF_TRY(walk.field.status);
    CF_EACH (mspan, &objects->spans_with_specials)
        CF_TRY(goc_each_special(rt, *mspan, number, visit_field, &walk));
    return CF_OK;
}

struct finalizer_walk {
    enum cf_status (*visit)(void *context, const struct goc_finalizer *finalizer);
    void *context;
};

static enum cf_status visit_set(void *context, cf_addr object, cf_addr type)
{
    const struct finalizer_walk *walk = context;
    return walk->visit(walk->context, &(struct goc_finalizer){ object, type });
}

static enum cf_status visit_due(void *context, struct goc_value entry)
{
    const struct finalizer_walk *walk = context;
    struct goc_finalizer finalizer = { .due = true };
    CF_TRY(goc_read_uint(goc_field(entry, "arg"), &finalizer.object));
    CF_TRY(goc_read_uint(goc_field(entry, "ot"), &finalizer.pointer_type));
    return walk->visit(walk->context, &finalizer);
}

enum cf_status goc_each_finalizer(struct goc_runtime *rt, const struct goc_objects *objects,
                                  enum cf_status (*visit)(void *context, const struct goc_finalizer *finalizer),
                                  void *context)
{
    struct finalizer_walk walk = { visit, context };
    struct goc_value type = goc_field(goc_struct_at(rt, "runtime.specialfinalizer", 0), "ot");
    CF_TRY(each_field(rt, objects, "runtime._KindSpecialFinalizer", (struct field_walk){ type, visit_set, &walk }));
    return goc_each_due(rt, &goc_finalizer_queue, visit_due, &walk);
}

enum cf_status goc_each_sampled_object(struct goc_runtime *rt, const struct goc_objects *objects,
                                       enum cf_status (*visit)(void *context, cf_addr object, cf_addr bucket),
                                       void *context)
{
    struct goc_value bucket = goc_field(goc_struct_at(rt, "runtime.specialprofile", 0), "b");
    return each_field(rt, objects, "runtime._KindSpecialProfile", (struct field_walk){ bucket, visit, context });
}
