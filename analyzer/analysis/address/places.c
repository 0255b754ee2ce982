#include "analyzer/analysis/address/places.h"

#include "analyzer/analysis/crash/symbolic.h"
#include "analyzer/analysis/heap/paths.h"
#include "analyzer/analysis/heap/spell.h"
#include "analyzer/runtime/stack/unwind.h"
#include "analyzer/values/variables/variables.h"

#include <inttypes.h>

enum {
    MAX_STATIC_DEPTH = 6,
    MAX_STATIC_HOLDERS = 4, /* tried at each depth */
};

/* `offset` bytes into a value of `type`, or into a run of them. */
static struct goc_place place_within(struct goc_runtime *rt, const struct goc_type *type, bool repeats, uint64_t offset)
{
    struct goc_place place = { .whole_type = type->name, .field = "", .past_end = !repeats && offset >= type->size };
    if (type->size == 0 || place.past_end)
        return place;
    const char *start = repeats ? cf_arena_printf(rt->query->arena, "_[%" PRIu64 "]", offset / type->size) : "_";
    if (start == NULL)
        return place;
    struct goc_symbolic part = { GOC_SYMBOLIC_CONTENTS, start, type, (int64_t)(offset % type->size) };
    part = goc_symbolic_narrow(rt, part);
    bool known = part.form == GOC_SYMBOLIC_CONTENTS;
    place.field = (known ? part.text : start) + 1;
    place.type = known ? part.type : NULL;
    place.offset = (uint64_t)part.offset;
    return place;
}

const char *goc_place_name(struct cf_arena *arena, const struct goc_place *place)
{
    if (place->whole == NULL)
        return NULL;
    return cf_arena_printf(arena, "%s%s", place->whole, place->field != NULL ? place->field : "");
}

uint64_t goc_bytes_covered(struct goc_runtime *rt, const struct goc_place *place, cf_addr at)
{
    enum goc_kind kind = place->type != NULL && place->offset == 0 ? place->type->kind : GOC_KIND_INVALID;
    const struct goc_type *elem = kind != GOC_KIND_INVALID ? goc_type_parts(place->type)->elem : NULL;
    uint64_t count = 1;
    if (kind != GOC_KIND_POINTER && ((kind != GOC_KIND_SLICE && kind != GOC_KIND_STRING) ||
                                     cf_mem_word(rt->mem, at + rt->mem->word_size, &count) != CF_OK))
        return 0;
    uint64_t bytes;
    return __builtin_mul_overflow(count, elem != NULL ? elem->size : 1, &bytes) ? 0 : bytes;
}

/* The pointer among the globals that comes next before `bound`, by its value and then by its place. */
static const struct goc_root_pointer *pointer_before(const struct goc_namer *namer, struct goc_root_pointer bound)
{
    const struct goc_root_pointer *best = NULL;
    CF_EACH (pointer, &namer->globals.pointers) {
        bool before = pointer->value < bound.value || (pointer->value == bound.value && pointer->at < bound.at);
        if (before && (best == NULL || pointer->value >= best->value))
            best = pointer;
    }
    return best;
}

/* The compiler lays out the value of `var v = &T{...}` as static data without a name, so look for v. */
static struct goc_place place_in_data(const struct goc_namer *namer, cf_addr addr, int depth)
{
    struct goc_runtime *rt = namer->rt;
    struct goc_global global;
    struct goc_place place = { 0 };
    if (goc_global_at(rt->types, addr, &global) == CF_OK) {
        place = global.type != NULL ? place_within(rt, global.type, false, addr - global.addr) : place;
        place.whole = global.name;
        return place;
    }
    const struct goc_root_pointer *holder = &(struct goc_root_pointer){ .at = UINT64_MAX, .value = addr };
    for (int i = 0; depth < MAX_STATIC_DEPTH && i < MAX_STATIC_HOLDERS && goc_types_have_dwarf(rt->types); i++) {
        if ((holder = pointer_before(namer, *holder)) == NULL || goc_spend(rt->query, 1) != CF_OK)
            break;
        struct goc_place outer = place_in_data(namer, holder->at, depth + 1 + i);
        const struct goc_type *elem = outer.type != NULL ? goc_type_parts(outer.type)->elem : NULL;
        if (elem == NULL || addr - holder->value >= goc_bytes_covered(rt, &outer, holder->at))
            continue;
        place = place_within(rt, elem, outer.type->kind == GOC_KIND_SLICE, addr - holder->value);
        place.whole = goc_place_name(rt->query->arena, &outer);
        break;
    }
    return place;
}

struct goc_place goc_place_in_data(const struct goc_namer *namer, cf_addr addr)
{
    return place_in_data(namer, addr, 0);
}

static bool find_variable(struct goc_runtime *rt, const struct goc_frame *frame, cf_addr addr, struct goc_place *out)
{
    CF_EACH (variable, &goc_scope_at(rt, frame->site)->variables) {
        for (size_t i = 0; i < variable->piece_count && goc_is_source_name(variable->name); i++) {
            const struct goc_piece *piece = &variable->pieces[i];
            uint64_t offset = addr - frame->cfa - (uint64_t)goc_piece_slot(piece);
            if (!goc_piece_has_slot(piece) || offset >= piece->size || !goc_is_declared(frame->site, variable))
                continue;
            bool plain = !variable->boxed && !variable->doubtful;
            *out = plain ? place_within(rt, variable->type, false, piece->offset + offset) : (struct goc_place){ 0 };
            out->site = frame->site;
            out->in = &frame->site->locations[variable->call];
            out->whole = cf_arena_printf(rt->query->arena, "%s: %s%s", out->in->function, variable->boxed ? "&" : "",
                                         variable->name);
            return true;
        }
    }
    return false;
}

/* A function's arguments lie in the frame of its caller. */
struct goc_place goc_place_in_stack(struct goc_runtime *rt, const struct goc_g *g, cf_addr addr)
{
    struct goc_place place = { 0 };
    struct goc_unwinder u;
    for (goc_unwind_goroutine(&u, rt, g); goc_unwind_next(&u);) {
        const struct goc_frame *frame = &u.frame;
        if (!frame->on_goroutine_stack || addr >= frame->argp + (uint64_t)CF_MAX(frame->site->func.args_size, 0))
            continue;
        if (addr >= frame->sp && !find_variable(rt, frame, addr, &place))
            place = (struct goc_place){ .site = frame->site, .in = &frame->site->locations[frame->site->depth - 1] };
        break;
    }
    return place;
}

struct goc_place goc_place_in_object(const struct goc_namer *namer, cf_addr addr)
{
    struct goc_heap_object object;
    struct goc_place place = { 0 };
    if (!goc_heap_object_at(namer->census, addr, &object) || object.layout == NULL)
        return place;
    const struct goc_object_layout *layout = object.layout;
    bool repeats = layout->role == GOC_ELEMENTS || layout->role == GOC_CHANNEL_BUFFER;
    if (addr >= object.addr && layout->type != NULL && (repeats || layout->role == GOC_ONE_VALUE)) {
        place = place_within(namer->rt, layout->type, repeats, addr - object.addr);
        /* Objects without pointers can share the smallest slots. */
        const struct goc_heap_span *span = goc_span_of(&namer->census->objects, object.slot);
        place.past_end &= !object.guessed && (span->has_pointers || span->object_size > GOC_TINY_SIZE);
    } else if (addr >= object.addr) {
        struct cf_text step = cf_text_begin(namer->rt->query->arena);
        goc_spell_step(layout, addr - object.addr, &step);
        place.field = cf_text_finish(&step);
    }
    place.whole_type = layout->name->bytes;
    return place;
}

const char *goc_name_object(const struct goc_namer *namer, cf_addr addr)
{
    struct goc_query *query = namer->rt->query;
    const char *wanted = cf_arena_printf(query->arena, "0x%" PRIx64, addr);
    struct goc_paths paths;
    if (wanted == NULL || goc_find_paths(query, namer->census, wanted, 1, NULL, &paths) != CF_OK || paths.all.len == 0)
        return NULL;
    return paths.all.items[0].expression;
}
