#include "analyzer/export/trace/buffers.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/stack/unwind.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

enum {
    MAX_BATCHES = 1 << 16, /* of one generation: 4 GiB */
    MAX_TABLE_SLOTS = 1 << 16,
};

uint64_t goc_tracer_word(struct goc_value value)
{
    uint64_t word;
    enum cf_status status = goc_read_uint(value, &word);
    if (status != CF_OK && status != CF_NOT_FOUND)
        cf_damage_note(value.rt->query->damage, status, value.addr, "the tracer's state");
    return status == CF_OK ? word : 0;
}

/* Later releases keep a second buffer beside it, for experiments. */
static struct goc_value thread_buffer(struct goc_runtime *rt, cf_addr m, uint64_t generation)
{
    struct goc_value slot = goc_index(goc_field(goc_struct_at(rt, "runtime.m", m), "trace.buf"), generation % 2);
    return slot.status == CF_OK && slot.type->kind == GOC_KIND_ARRAY ? goc_index(slot, 0) : slot;
}

bool goc_trace_is_running(struct goc_runtime *rt)
{
    if (rt->release.trace_version == 0)
        return false;
    CF_EACH (m, &goc_goroutines(rt)->ms)
        if (goc_tracer_word(thread_buffer(rt, m->addr, 0)) != 0 || goc_tracer_word(thread_buffer(rt, m->addr, 1)) != 0)
            return true;
    return false;
}

static bool is_recorder(struct goc_value candidate)
{
    static const char start[] = "go 1.";
    static const char end[] = " trace\0\0";
    char header[16];
    uint64_t enabled;
    struct goc_value field = goc_field(candidate, "header");
    return field.status == CF_OK && cf_mem_read(candidate.rt->mem, field.addr, header, sizeof header) == CF_OK &&
           memcmp(header, start, strlen(start)) == 0 &&
           memcmp(header + sizeof header - sizeof end, end, sizeof end) == 0 &&
           goc_read_uint(goc_field(candidate, "enabled"), &enabled) == CF_OK && enabled == 1;
}

static enum cf_status search_frame(const struct goc_frame *frame, struct goc_value *recorder)
{
    enum {
        MAX_FRAME = 1 << 12,
        MAX_HOPS = 4 /* the slot, a captured variable, the subscriber, and one to spare */
    };
    const struct cf_mem *mem = recorder->rt->mem;
    for (cf_addr slot = frame->sp; slot < frame->cfa && slot - frame->sp < MAX_FRAME; slot += mem->word_size) {
        recorder->addr = slot;
        for (int hops = 0; hops < MAX_HOPS && cf_mem_word(mem, recorder->addr, &recorder->addr) == CF_OK; hops++)
            if (is_recorder(*recorder))
                return CF_OK;
    }
    return CF_NOT_FOUND;
}

/* The goroutine that feeds the recorder holds it in its frame. That needs no name of a global, and so no DWARF. */
static enum cf_status find_recorder(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_value *recorder = result;
    *recorder = goc_struct_at(rt, "runtime/trace.FlightRecorder", 0);
    CF_TRY(recorder->status);
    CF_EACH (g, &goc_goroutines(rt)->gs) {
        const struct goc_site *start = goc_site_at(rt->program, g->start_pc);
        if (start == NULL || !cf_has_prefix(start->func.name, "runtime/trace.(*traceMultiplexer)."))
            continue;
        struct goc_unwinder u;
        for (goc_unwind_goroutine(&u, rt, g); goc_unwind_next(&u);)
            if (u.frame.site->func.entry == start->func.entry && search_frame(&u.frame, recorder) == CF_OK)
                return CF_OK;
    }
    return CF_NOT_FOUND;
}

struct goc_value goc_flight_recorder(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_value), find_recorder };
    const struct goc_value *recorder = goc_memo_get(rt->query, &memo, rt, NULL);
    return recorder != NULL ? *recorder : goc_value_at(rt, NULL, 0);
}

static enum cf_status add_batch(const struct cf_mem *mem, cf_addr addr, uint64_t size, struct cf_arena *arena,
                                struct goc_batches *out)
{
    struct cf_bytes bytes = { .size = size };
    struct goc_batch batch;
    if (size > GOC_MAX_BATCH_SIZE || out->all.len == MAX_BATCHES)
        return CF_INVALID;
    CF_TRY(cf_mem_view(mem, addr, size, &bytes.data));
    return goc_batch_read(bytes, &batch) ? CF_PUSH(arena, &out->all, batch) : CF_INVALID;
}

enum cf_status goc_recorded_batches(struct goc_value generation, struct cf_arena *arena, struct goc_batches *out)
{
    struct goc_value batches = goc_field(generation, "batches");
    uint64_t count;
    CF_TRY(goc_read_length(batches, &count));
    for (uint64_t i = 0; i < count; i++) {
        struct goc_value batch = goc_index(batches, i);
        if (batch.status == CF_OK && batch.type->kind == GOC_KIND_STRUCT)
            batch = goc_field(batch, "data");
        struct goc_slice data;
        CF_TRY(batch.status);
        CF_TRY(goc_read_slice(batch, &data));
        /* A single byte marks the end of the generation. */
        if (data.len != 1)
            CF_TRY(add_batch(batch.rt->mem, data.data, data.len, arena, out));
    }
    return CF_OK;
}

struct gathering {
    struct goc_runtime *rt;
    uint64_t generation;
    struct cf_arena *arena;
    struct goc_batches *out;
};

/* A buffer that makes no sense was just being set up, or is damaged: either way the replay notices what is missing. */
static enum cf_status add_buffer(struct gathering *gathering, cf_addr addr)
{
    struct goc_value buffer = goc_struct_at(gathering->rt, "runtime.traceBuf", addr);
    struct goc_value bytes = goc_field(buffer, "arr");
    struct goc_batches *out = gathering->out;
    uint64_t size;
    if (addr == 0 || bytes.status != CF_OK)
        return CF_OK;
    enum cf_status status = goc_read_uint(goc_field(buffer, "pos"), &size);
    if (status == CF_OK)
        status = add_batch(gathering->rt->mem, bytes.addr, size, gathering->arena, out);
    if (status == CF_OK && out->all.items[out->all.len - 1].generation != gathering->generation)
        out->all.len--;
    if (status == CF_OK || status == CF_INVALID)
        return CF_OK;
    return cf_damage_note(gathering->rt->query->damage, status, addr, "a trace buffer");
}

static enum cf_status add_list(struct gathering *gathering, struct goc_value head)
{
    struct cf_walk walk = cf_walk_begin(MAX_BATCHES);
    cf_addr addr = goc_tracer_word(head);
    while (addr != 0) {
        enum cf_status status = cf_walk_step(&walk, addr);
        if (status != CF_OK)
            return cf_damage_note(gathering->rt->query->damage, status, addr, "a list of trace buffers");
        CF_TRY(add_buffer(gathering, addr));
        addr = goc_tracer_word(goc_field(goc_struct_at(gathering->rt, "runtime.traceBuf", addr), "link"));
    }
    return CF_OK;
}

enum cf_status goc_buffered_batches(struct goc_runtime *rt, uint64_t generation, struct cf_arena *arena,
                                    struct goc_batches *out)
{
    struct gathering gathering = { rt, generation, arena, out };
    struct goc_value tracer = goc_global(rt, "runtime.trace");
    uint64_t half = generation % 2;
    CF_TRY(add_list(&gathering, goc_field(tracer, "empty")));
    CF_TRY(add_buffer(&gathering, goc_tracer_word(goc_field(tracer, "reading"))));
    CF_TRY(add_list(&gathering, goc_field(goc_index(goc_field(tracer, "full"), half), "head")));
    CF_TRY(add_buffer(&gathering, goc_tracer_word(goc_field(goc_index(goc_field(tracer, "stringTab"), half), "buf"))));
    CF_TRY(add_buffer(&gathering, goc_tracer_word(goc_index(goc_field(tracer, "cpuBuf"), half))));
    CF_EACH (m, &goc_goroutines(rt)->ms)
        CF_TRY(add_buffer(&gathering, goc_tracer_word(thread_buffer(rt, m->addr, generation))));
    return CF_OK;
}

struct node_walk {
    struct cf_arena *arena;
    CF_VEC(cf_addr) pending;
    struct cf_map seen;
};

/* `links` is one pointer or an array of them. */
static enum cf_status follow(struct node_walk *walk, struct goc_value links)
{
    bool many = links.status == CF_OK && links.type->kind == GOC_KIND_ARRAY;
    uint64_t count = many ? CF_MIN(goc_type_parts(links.type)->length, (uint64_t)MAX_TABLE_SLOTS) : 1;
    for (uint64_t i = 0; i < count; i++) {
        cf_addr node = goc_tracer_word(many ? goc_index(links, i) : links);
        if (node != 0 && cf_map_get(&walk->seen, node) == NULL) {
            CF_TRY(cf_map_put(walk->arena, &walk->seen, node, walk));
            CF_TRY(CF_PUSH(walk->arena, &walk->pending, node));
        }
    }
    return CF_OK;
}

/* A table is a trie, or in Go 1.22 an array of chains. */
enum cf_status goc_trace_table(struct goc_runtime *rt, const char *table, uint64_t generation, struct cf_arena *arena,
                               struct goc_table_items *out)
{
    struct node_walk walk = { arena };
    struct goc_value half = goc_index(goc_field(goc_global(rt, "runtime.trace"), table), generation % 2);
    CF_TRY(follow(&walk, goc_field(half, "tab.root|tab.tab")));
    while (walk.pending.len > 0) {
        CF_TRY(goc_spend(rt->query, 1));
        struct goc_value node = goc_struct_at(rt, "runtime.traceMapNode", walk.pending.items[--walk.pending.len]);
        struct goc_table_item item;
        enum cf_status status = goc_read_uint(goc_field(node, "id"), &item.id);
        if (status == CF_OK)
            status = goc_read_slice(goc_field(node, "data"), &item.data);
        if (status != CF_OK) {
            CF_TRY(cf_damage_note(rt->query->damage, status, node.addr, "the trace's stacks and strings"));
            continue;
        }
        CF_TRY(CF_PUSH(arena, &out->all, item));
        CF_TRY(follow(&walk, goc_field(node, "children|link")));
    }
    return CF_OK;
}
