#include "analyzer/export/read_traceback.h"

#include "analyzer/export/godebug.h"
#include "analyzer/export/printed.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/stack/arguments.h"

enum {
    MAX_SHOWN = 100 /* calls of one stack; physical frames in releases that do not show both its ends */
};

struct reader {
    struct goc_target *target;
    struct goc_runtime *rt;
    bool redact;
    struct cf_text words;
    CF_VEC(struct goc_traceback_call) calls; /* of the current stack */
};

static uint64_t count_calls(struct goc_printed_frames frames)
{
    uint64_t count = 0;
    while (goc_next_printed_frame(&frames))
        count += frames.walk.frame.site->depth;
    return count;
}

static enum cf_status add_call(struct reader *r, const struct goc_frame *frame, const struct goc_location *location)
{
    struct cf_arena *arena = r->rt->query->arena;
    struct goc_traceback_call call = { location };
    if (!location->inlined)
        call = (struct goc_traceback_call){ location,   NULL,     frame->pc, frame->pc - frame->site->func.entry,
                                            frame->cfa, frame->sp };
    if (!location->inlined && !r->redact) {
        cf_text_truncate(&r->words, 0);
        goc_append_argument_words(&r->words, r->rt->mem, frame);
        call.arguments = r->words.len > 0 ? cf_arena_copy(arena, r->words.data, r->words.len) : "";
        if (r->words.failed || call.arguments == NULL)
            return CF_NO_MEMORY;
    }
    return CF_PUSH(arena, &r->calls, call);
}

/* Of a deep stack, newer releases show both ends and older ones the top. */
static enum cf_status add_calls(struct reader *r, struct goc_printed_frames *frames, struct goc_traceback_stack *out)
{
    bool both_ends = r->rt->release.traceback_shows_both_ends;
    uint64_t index = 0;
    for (size_t physical = 0; goc_next_printed_frame(frames); physical++) {
        const struct goc_frame *frame = &frames->walk.frame;
        out->cut = !both_ends && physical == MAX_SHOWN;
        if (out->cut)
            return CF_OK;
        CF_TRY(goc_spend(r->rt->query, 1));
        for (size_t level = 0; level < frame->site->depth; level++, index++) {
            if (both_ends && index == out->elided_at) {
                uint64_t total = index + frame->site->depth - level + count_calls(*frames);
                out->elided = total - CF_MIN(total, (uint64_t)MAX_SHOWN);
            }
            if (index < out->elided_at || index >= out->elided_at + out->elided)
                CF_TRY(add_call(r, frame, &frame->site->locations[level]));
        }
    }
    /* For a goroutine's own stack, the snapshot has noted the failure. */
    if (frames->walk.status == CF_OK || frames->own_stack)
        return CF_OK;
    return cf_damage_note(r->rt->query->damage, frames->walk.status, frames->walk.at.sp, "a goroutine's stack");
}

static enum cf_status read_stack(struct reader *r, struct goc_printed_frames *frames, struct goc_traceback_stack *out)
{
    *out = (struct goc_traceback_stack){ .elided_at = MAX_SHOWN / 2 };
    r->calls.len = 0;
    CF_TRY(add_calls(r, frames, out));
    out->count = r->calls.len;
    out->calls = cf_arena_copy(r->rt->query->arena, r->calls.items, r->calls.len * sizeof *r->calls.items);
    return out->calls != NULL ? CF_OK : CF_NO_MEMORY;
}

/* The return addresses of an ancestor give one call each: the innermost, if several are inlined. */
static enum cf_status read_ancestor(struct reader *r, struct goc_value info, struct goc_traceback_ancestor *out)
{
    uint64_t count;
    cf_addr pc;
    CF_TRY(goc_read_uint(goc_field(info, "goid"), &out->id));
    CF_TRY(goc_read_length(goc_field(info, "pcs"), &count));
    struct goc_traceback_call *calls = CF_NEW(r->rt->query->arena, struct goc_traceback_call, MAX_SHOWN);
    out->stack.calls = calls;
    for (size_t i = 0; calls != NULL && i < CF_MIN(count, (uint64_t)MAX_SHOWN); i++) {
        CF_TRY(goc_read_uint(goc_index(goc_field(info, "pcs"), i), &pc));
        const struct goc_site *site = goc_site_at(r->rt->program, pc);
        if (site != NULL)
            calls[out->stack.count++] = (struct goc_traceback_call){ site->locations, .offset = pc - site->func.entry };
    }
    CF_TRY(goc_read_uint(goc_field(info, "gopc"), &pc));
    const struct goc_site *creator = out->id != 1 ? goc_site_at(r->rt->program, pc - 1) : NULL;
    if (creator != NULL)
        out->creator = (struct goc_call){ creator->locations, creator, pc };
    return CF_OK;
}

/* Few goroutines have ancestors, so failed reads are no damage. */
static enum cf_status read_extras(struct reader *r, const struct goc_g *g, struct goc_traceback_goroutine *entry)
{
    static const char *const always_durable[] = {
        "sleep",          "select (no cases)", "chan receive (nil chan)", "chan send (nil chan)",
        "sync.Cond.Wait", "synctest.Run",      "synctest.Wait",           "coroutine"
    };
    struct goc_value record = goc_struct_at(r->rt, "runtime.g", g->addr);
    entry->bubble = goc_bubble_of(r->rt, g);
    entry->durable = entry->bubble != 0 &&
                     cf_has_any_prefix(g->wait_reason, always_durable, CF_COUNT(always_durable)) &&
                     !cf_has_suffix(g->wait_reason, "(durable)");
    struct goc_value ancestors = goc_deref(goc_field(record, "ancestors"));
    uint64_t count;
    if (goc_read_length(ancestors, &count) != CF_OK)
        return CF_OK;
    for (uint64_t i = 0; i < CF_MIN(count, (uint64_t)MAX_SHOWN); i++) {
        struct goc_traceback_ancestor ancestor = { 0 };
        if (read_ancestor(r, goc_index(ancestors, i), &ancestor) != CF_OK)
            break;
        CF_TRY(CF_PUSH(r->rt->query->arena, &entry->ancestors, ancestor));
    }
    return CF_OK;
}

static enum cf_status add_goroutine(struct reader *r, const struct goc_g *g, struct goc_traceback *traceback)
{
    struct goc_traceback_goroutine entry = {
        .goroutine = goc_goroutine_of(r->rt, g),
        .gp = r->rt->release.traceback_shows_addresses ? g->addr : 0,
        .mp = g->m != NULL ? g->m->addr : 0,
        .m_id = g->m != NULL ? g->m->id : 0,
    };
    CF_TRY(goc_query_status(r->rt->query));
    if (entry.goroutine == NULL)
        return CF_NO_MEMORY;
    struct goc_printed_frames frames;
    goc_begin_printed_frames(&frames, r->rt, g);
    CF_TRY(read_stack(r, &frames, &entry.stack));
    CF_TRY(read_extras(r, g, &entry));
    return CF_PUSH(r->rt->query->arena, &traceback->goroutines, entry);
}

/* For a fatal error that the runtime met on a thread's own stack. */
static enum cf_status read_runtime_stack(struct reader *r, const struct goc_m *m, struct goc_traceback *traceback)
{
    struct goc_printed_frames frames;
    traceback->has_runtime_stack = goc_begin_runtime_frames(&frames, r->target, m->thread);
    return traceback->has_runtime_stack ? read_stack(r, &frames, &traceback->runtime_stack) : CF_OK;
}

static struct goc_traceback_signal signal_of(const struct goc_target *target, const struct goc_verdict *verdict,
                                             const struct goc_m *m)
{
    struct goc_traceback_signal signal = { cf_signal_name(target->process->abi->os, verdict->signal.number) };
    if (m == NULL)
        return signal;
    uint64_t code = (uint64_t)(int64_t)verdict->signal.code;
    signal.pc = verdict->signal_frame != NULL ? verdict->signal_frame->context.regs.pc : verdict->fault_pc;
    signal.m_id = m->id;
    signal.code = target->rt->arch->word_size == 4 ? (uint32_t)code : code;
    signal.shows_address = target->rt->release.traceback_shows_addresses && verdict->fault.kind == CF_FAULT_MEMORY;
    signal.in_cgo = m->in_cgo && m->g != NULL;
    return signal;
}

enum cf_status goc_read_traceback(struct goc_target *target, bool redact, struct goc_traceback *out)
{
    const struct goc_verdict *verdict = goc_verdict(target);
    if (verdict == NULL) {
        CF_TRY(goc_query_status(target->query));
        return CF_NO_MEMORY;
    }
    struct reader r = { target, target->rt, redact, cf_text_begin(target->query->arena) };
    const struct goc_m *m = goc_dying_m(r.rt, verdict);
    *out = (struct goc_traceback){ verdict, signal_of(target, verdict, m), goc_label_style(target) };
    if (verdict->kind == GOC_CRASH_FATAL && m != NULL && m->thread != NULL)
        CF_TRY(read_runtime_stack(&r, m, out));
    if (verdict->goroutine != NULL)
        CF_TRY(add_goroutine(&r, verdict->goroutine->g, out));
    CF_EACH (g, &goc_goroutines(r.rt)->gs)
        if (verdict->goroutine == NULL || g != verdict->goroutine->g)
            CF_TRY(add_goroutine(&r, g, out));
    return CF_OK;
}
