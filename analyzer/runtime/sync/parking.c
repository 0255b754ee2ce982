#include "analyzer/runtime/sync/parking.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/stack/arguments.h"
#include "analyzer/runtime/sync/sync.h"

enum {
    SEARCHED_WORDS = 96,       /* more than the frames from gopark out to the caller that holds the record */
    OUTGOING_WORDS_OF_WAIT = 2 /* for its callees' arguments; they may hold anything */
};

enum {
    SUDOG_G,
    SUDOG_NEXT,
    SUDOG_LINK,
    SUDOG_TAIL,
    SUDOG_ELEM,
    SUDOG_CHAN
};
static const struct goc_field_spec sudog_fields[] = {
    [SUDOG_G] = { "g" },           [SUDOG_NEXT] = { "next" },         [SUDOG_LINK] = { "waitlink" },
    [SUDOG_TAIL] = { "waittail" }, [SUDOG_ELEM] = { "elem.vu|elem" }, [SUDOG_CHAN] = { "c.maybeTraceablePtr.vu|c" },
};
static const struct goc_layout_spec sudog_spec = GOC_LAYOUT_SPEC("runtime.sudog", sudog_fields);

enum {
    POLL_SELF,
    POLL_FD,
    POLL_READER,
    POLL_WRITER,
    POLL_READ_DEADLINE,
    POLL_WRITE_DEADLINE
};
static const struct goc_field_spec poll_fields[] = {
    [POLL_SELF] = { "self" },        [POLL_FD] = { "fd" },
    [POLL_READER] = { "rg" },        [POLL_WRITER] = { "wg" },
    [POLL_READ_DEADLINE] = { "rd" }, [POLL_WRITE_DEADLINE] = { "wd" },
};
static const struct goc_layout_spec poll_spec = GOC_LAYOUT_SPEC("runtime.pollDesc", poll_fields);

static enum cf_status load(struct goc_runtime *rt, const struct goc_layout_spec *spec, const struct goc_layout **layout,
                           cf_addr addr, struct goc_record *out)
{
    if (*layout == NULL)
        *layout = goc_layout(rt, spec);
    return goc_record_load(rt, *layout, addr, out);
}

enum cf_status goc_read_sudog(struct goc_parking *parking, cf_addr addr, struct goc_sudog *out)
{
    struct goc_record record;
    CF_TRY(load(parking->rt, &sudog_spec, &parking->sudog, addr, &record));
    *out = (struct goc_sudog){
        .addr = addr,
        .g = goc_record_uint(&record, SUDOG_G),
        .next = goc_record_uint(&record, SUDOG_NEXT),
        .link = goc_record_uint(&record, SUDOG_LINK),
        .elem = goc_record_uint(&record, SUDOG_ELEM),
        .channel = goc_record_uint(&record, SUDOG_CHAN),
        .leads = goc_record_uint(&record, SUDOG_TAIL) != 0,
    };
    return CF_OK;
}

/* Gives whether `candidate` is the record of `g`, and if so fills in `out`. */
typedef bool record_test(struct goc_parking *parking, const struct goc_g *g, cf_addr candidate, void *out);

/* Why no record was found at `candidate`: it is something else, or it is in writable memory that the core lacks. */
static enum cf_status why_not_found(const struct goc_runtime *rt, cf_addr candidate)
{
    const struct cf_region *region = cf_mem_region(rt->mem, candidate);
    return region != NULL && region->writable && region->status != CF_OK ? region->status : CF_NOT_FOUND;
}

static enum cf_status search_stack(struct goc_parking *parking, const struct goc_g *g, size_t *hint, record_test *test,
                                   void *out)
{
    const struct goc_runtime *rt = parking->rt;
    size_t word = rt->arch->word_size;
    enum cf_status failure = CF_NOT_FOUND;
    for (size_t i = 0; i < SEARCHED_WORDS; i++) {
        size_t offset = *hint + i * word;
        cf_addr slot = g->sp + (offset < SEARCHED_WORDS * word ? offset : offset - SEARCHED_WORDS * word);
        cf_addr candidate;
        if (!goc_range_has(g->stack, slot))
            continue;
        CF_TRY(cf_mem_word(rt->mem, slot, &candidate));
        if (candidate != 0 && !goc_range_has(g->stack, candidate) && test(parking, g, candidate, out)) {
            *hint = slot - g->sp;
            return CF_OK;
        }
        if (failure == CF_NOT_FOUND)
            failure = why_not_found(rt, candidate);
    }
    return failure;
}

static bool is_semaphore_sudog(struct goc_parking *parking, const struct goc_g *g, cf_addr candidate, void *out)
{
    const struct goc_sudog *sudog = out;
    return goc_read_sudog(parking, candidate, out) == CF_OK && sudog->g == g->addr && sudog->elem != 0 &&
           sudog->channel == 0;
}

enum cf_status goc_find_semaphore_sudog(struct goc_parking *parking, const struct goc_g *g, size_t *hint,
                                        struct goc_sudog *out)
{
    if (g->waiting != 0)
        return is_semaphore_sudog(parking, g, g->waiting, out) ? CF_OK : why_not_found(parking->rt, g->waiting);
    return search_stack(parking, g, hint, is_semaphore_sudog, out);
}

static bool holds_cond(struct goc_runtime *rt, cf_addr slot)
{
    cf_addr addr;
    struct goc_cond cond;
    return cf_mem_word(rt->mem, slot, &addr) == CF_OK && goc_read_cond(rt, addr, &cond) == CF_OK;
}

/* Wait needs its receiver again afterwards, so it is among the locals or in its argument's slot. */
static cf_addr cond_slot(struct goc_runtime *rt, const struct goc_frame *frame)
{
    size_t word = rt->arch->word_size;
    cf_addr locals = frame->sp + rt->cpu->min_frame_size + OUTGOING_WORDS_OF_WAIT * word;
    for (size_t i = 1; rt->release.register_arguments && i < SEARCHED_WORDS && frame->varp - i * word >= locals; i++)
        if (holds_cond(rt, frame->varp - i * word))
            return frame->varp - i * word;
    return holds_cond(rt, frame->argp) ? frame->argp : 0;
}

enum cf_status goc_find_cond(struct goc_runtime *rt, const struct goc_g *g, size_t *hint, cf_addr *out)
{
    struct goc_unwinder u;
    if (*hint == 0)
        goc_unwind_goroutine(&u, rt, g);
    while (*hint == 0 && goc_unwind_next(&u)) {
        cf_addr slot = goc_is_cond_wait(&u.frame) ? cond_slot(rt, &u.frame) : 0;
        *hint = slot != 0 ? slot - g->sp : 0;
    }
    return *hint != 0 ? cf_mem_word(rt->mem, g->sp + *hint, out) : CF_NOT_FOUND;
}

static bool is_poll(struct goc_parking *parking, const struct goc_g *g, cf_addr candidate, void *out)
{
    struct goc_record record;
    if (load(parking->rt, &poll_spec, &parking->poll, candidate, &record) != CF_OK)
        return false;
    bool writes = goc_record_uint(&record, POLL_WRITER) == g->addr;
    *(struct goc_poll *)out = (struct goc_poll){
        .addr = candidate,
        .fd = goc_record_int(&record, POLL_FD),
        .writes = writes,
        .deadline = goc_record_int(&record, writes ? POLL_WRITE_DEADLINE : POLL_READ_DEADLINE),
    };
    return goc_record_uint(&record, POLL_SELF) == candidate &&
           (writes || goc_record_uint(&record, POLL_READER) == g->addr);
}

enum cf_status goc_find_poll(struct goc_parking *parking, const struct goc_g *g, size_t *hint, struct goc_poll *out)
{
    return search_stack(parking, g, hint, is_poll, out);
}

enum cf_status goc_find_select_cases(struct goc_runtime *rt, const struct goc_g *g, uint64_t *depth)
{
    struct goc_unwinder u;
    for (goc_unwind_goroutine(&u, rt, g); goc_unwind_next(&u) && u.frame.site->func.name != NULL;) {
        if (strcmp(u.frame.site->func.name, "runtime.gopark") == 0)
            continue;
        cf_addr cases;
        if (strcmp(u.frame.site->func.name, "runtime.selectgo") != 0 ||
            goc_argument_word(rt->mem, &u.frame, 0, &cases) != CF_OK || !goc_range_has(g->stack, cases))
            break;
        *depth = g->stack.end - cases;
        return CF_OK;
    }
    return CF_NOT_FOUND;
}

enum cf_status goc_select_case_of(struct goc_runtime *rt, const struct goc_g *g, uint64_t depth, cf_addr channel,
                                  uint64_t *out)
{
    enum {
        CASE_WORDS = 2, /* a channel and a value */
        MAX_CASES = 64
    };
    uint64_t size = (uint64_t)CASE_WORDS * rt->arch->word_size;
    for (uint64_t i = 0; i < MAX_CASES && (i + 1) * size <= depth; i++) {
        cf_addr value;
        CF_TRY(cf_mem_word(rt->mem, g->stack.end - depth + i * size, &value));
        if (value == channel) {
            *out = i;
            return CF_OK;
        }
    }
    return CF_NOT_FOUND;
}
