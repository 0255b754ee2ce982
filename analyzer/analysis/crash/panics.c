#include "analyzer/analysis/crash/panics.h"

#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/stack/unwind.h"
#include "analyzer/values/format/panic_text.h"
#include "corefile/base/walk.h"

enum {
    MAX_PANICS = 1000
};

static bool binary_holds(const struct goc_runtime *rt, const char *text, size_t length)
{
    const struct goc_module *module = rt->program->modules.items;
    struct cf_bytes file = module->binary->image->file->bytes;
    /* Go's strings follow its code, which there is no need to search. */
    struct cf_bytes code = cf_image_bytes_at(module->binary->image, module->text.end - module->bias - 1);
    size_t start = code.data != NULL ? (size_t)(code.data - file.data) : 0;
    return length > 0 && memmem(file.data + start, file.size - start, text, length) != NULL;
}

const char *goc_fixed_text(struct goc_runtime *rt, const char *message)
{
    static const char error_prefix[] = "runtime error: ";
    /* What follows these comes from the program. */
    static const char *const heads[] = { "panic while printing panic value",
                                         "interface conversion",
                                         "value method",
                                         "runtime error: index out of range",
                                         "runtime error: slice bounds out of range",
                                         "runtime error: cannot convert slice" };
    if (message == NULL)
        return NULL;
    for (size_t i = 0; i < CF_COUNT(heads); i++)
        if (cf_has_prefix(message, heads[i]))
            return heads[i];
    const char *words = cf_has_prefix(message, error_prefix) ? message + strlen(error_prefix) : message;
    return binary_holds(rt, words, strlen(words)) ? message : NULL;
}

/* Newest first. A panic that was raised again with the same value has its text in the older record alone. */
static enum cf_status read_chain(struct goc_runtime *rt, struct goc_verdict *verdict)
{
    cf_addr addr;
    CF_TRY(goc_read_uint(goc_field(goc_struct_at(rt, "runtime.g", verdict->goroutine->g->addr), "_panic"), &addr));
    size_t same_from = 0;
    for (struct cf_walk walk = cf_walk_begin(MAX_PANICS); addr != 0;) {
        struct goc_value record = goc_struct_at(rt, "runtime._panic", addr);
        CF_TRY(cf_walk_step(&walk, addr));
        CF_TRY(goc_read_uint(goc_field(record, "link"), &addr));
        uint64_t goexit;
        uint64_t recovered;
        uint64_t repanicked;
        CF_TRY(goc_read_optional(record, "goexit", &goexit));
        CF_TRY(goc_read_optional(record, "recovered", &recovered));
        CF_TRY(goc_read_optional(record, "repanicked", &repanicked));
        if (goexit != 0)
            continue;
        struct goc_panic panic = {
            .recovered = recovered != 0,
            .repanicked = repanicked != 0,
            .record = record.addr,
            .value = goc_field(record, "arg").addr,
        };
        enum cf_status status = goc_panic_text(rt, panic.value, &panic.message);
        if (status != CF_OK)
            CF_TRY(cf_damage_note(rt->query->damage, status, panic.value, "a panic's message"));
        if (repanicked == 0)
            same_from = verdict->panics.len;
        for (size_t i = same_from; i < verdict->panics.len; i++)
            verdict->panics.items[i].message = panic.message;
        CF_TRY(CF_PUSH(rt->query->arena, &verdict->panics, panic));
    }
    return CF_OK;
}

/* The runtime replaces an error by its text in the record, but not in gopanic's argument. */
static void recover_typed_value(struct goc_runtime *rt, const struct goc_frame *gopanic, struct goc_panic *panic)
{
    struct goc_value printed = goc_dynamic_value(goc_eface_at(rt, panic->value));
    if (printed.status != CF_OK || printed.type->kind != GOC_KIND_STRING)
        return;
    struct goc_value passed = goc_dynamic_value(goc_eface_at(rt, gopanic->argp));
    if (passed.status == CF_OK && passed.type != printed.type)
        panic->value = gopanic->argp;
}

static bool is_raised_by_runtime(const struct goc_frame *caller)
{
    const char *name = caller->site->locations[0].symbol;
    return name != NULL &&
           (goc_is_in_package(name, "runtime") || cf_has_prefix(name, "internal/runtime/") ||
            cf_has_prefix(name, "sync.(*WaitGroup).Add") || cf_has_prefix(name, "sync.(*WaitGroup).Wait"));
}

static struct goc_call user_call_in(const struct goc_frame *frame)
{
    for (size_t level = 0; frame->on_goroutine_stack && level < frame->site->depth; level++)
        if (!goc_is_runtime_location(&frame->site->locations[level]))
            return (
                struct goc_call){ .location = &frame->site->locations[level], .site = frame->site, .pc = frame->pc };
    return (struct goc_call){ 0 };
}

/* Each record is a local of its gopanic frame, and the code that panicked is the next user frame out. */
static void find_callers(struct goc_runtime *rt, struct goc_verdict *verdict)
{
    struct goc_panic *panics = verdict->panics.items;
    size_t found = 0;  /* panics whose gopanic has been passed */
    size_t placed = 0; /* those of them that have their user frame */
    bool in_caller = false;
    struct goc_unwinder u;
    for (goc_unwind_goroutine(&u, rt, verdict->goroutine->g); placed < verdict->panics.len && goc_unwind_next(&u);) {
        if (in_caller && is_raised_by_runtime(&u.frame))
            panics[found - 1].fixed_text = goc_fixed_text(rt, panics[found - 1].message);
        struct goc_call call = placed < found ? user_call_in(&u.frame) : (struct goc_call){ 0 };
        while (call.location != NULL && placed < found)
            panics[placed++].call = call;
        in_caller = found < verdict->panics.len && u.frame.on_goroutine_stack &&
                    goc_range_has((struct goc_range){ u.frame.sp, u.frame.cfa }, panics[found].record);
        if (in_caller)
            recover_typed_value(rt, &u.frame, &panics[found++]);
    }
}

enum cf_status goc_find_panics(struct goc_runtime *rt, struct goc_verdict *verdict)
{
    enum cf_status status = read_chain(rt, verdict);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, 0, "the chain of panics"));
    find_callers(rt, verdict);
    struct goc_panic *panics = verdict->panics.items;
    for (size_t low = 0, high = verdict->panics.len; low + 1 < high; low++, high--) {
        struct goc_panic newer = panics[low];
        panics[low] = panics[high - 1];
        panics[high - 1] = newer;
    }
    /* A runtime error that is recovered and raised again still has none of the program's data. */
    for (size_t i = 1; i < verdict->panics.len; i++)
        if (panics[i].fixed_text == NULL && panics[i - 1].fixed_text != NULL && panics[i].message != NULL &&
            strcmp(panics[i].message, panics[i - 1].message) == 0)
            panics[i].fixed_text = panics[i - 1].fixed_text;
    return CF_OK;
}
