#include "analyzer/values/variables/locals.h"

#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/stack/float_regs.h"
#include "analyzer/values/variables/liveness.h"
#include "analyzer/values/variables/variables.h"
#include "corefile/os/float_regs.h"

enum {
    MAX_COPIED = 4096, /* bytes of a variable that is judged word by word */
    MAX_TYPE_VISITS = 512,
    GENERAL_REGISTERS = 32, /* DWARF's numbers past these are not those of cf_regs */
};

void goc_calls_begin(struct goc_call_walk *walk, struct goc_runtime *rt, const struct goc_g *g)
{
    *walk = (struct goc_call_walk){ 0 };
    goc_unwind_goroutine(&walk->u, rt, g);
}

bool goc_calls_next(struct goc_call_walk *walk)
{
    if (walk->count++ > 0 && walk->u.frame.site != NULL && ++walk->level < walk->u.frame.site->depth)
        return true;
    walk->callee = walk->count > 1 ? walk->u.frame : (struct goc_frame){ 0 };
    walk->callee.regs = NULL;
    walk->level = 0;
    return goc_unwind_next(&walk->u);
}

/* One variable while its bytes are gathered. */
struct reader {
    const struct goc_call_walk *walk;
    const struct goc_scope *scope;
    const struct goc_variable *variable;
    bool at_entry; /* its place is that at the function's entry */
    uint64_t size;
    uint8_t *bytes;
    uint8_t *known;
    size_t visits;
    bool has_stale_pointer;
};

/* The function has called morestack, and has done nothing else but spill its arguments. */
static bool is_in_prologue(const struct goc_frame *frame)
{
    return !frame->exact_pc && frame->site->sp_delta == 0;
}

static bool read_register(const struct reader *r, int64_t number, uint64_t *out)
{
    const struct goc_unwinder *u = &r->walk->u;
    int index = cf_float_reg_index(u->rt->arch, number);
    if (index >= 0 && !r->at_entry && (u->frame.regs != NULL || u->frame.preempted))
        return goc_read_float_reg(u, &r->walk->callee, index, out) == CF_OK;
    if (number < 0 || number >= GENERAL_REGISTERS || (index < 0 && u->rt->arch->reg_names[number] == NULL))
        return false;
    int reg = (int)number;
    if (r->at_entry)
        return goc_recover_argument(u, (struct goc_recipe){ GOC_FROM_REGISTER, (int8_t)reg }, true, out) == CF_OK;
    if (u->frame.regs == NULL)
        return goc_recover_register(u, r->walk->callee.site != NULL ? &r->walk->callee : NULL, reg, out) == CF_OK;
    *out = cf_regs_get(u->frame.regs, reg);
    return cf_regs_has(u->frame.regs, reg);
}

static cf_addr slot_of(const struct reader *r, const struct goc_piece *piece)
{
    return r->walk->u.frame.cfa + (uint64_t)piece->where;
}

/* The location list may name a slot that is filled only after the call, so compare it with the recovered register. */
static bool is_spilled(const struct reader *r, const struct goc_piece *piece)
{
    const struct goc_frame *frame = &r->walk->u.frame;
    const struct goc_site *callee = r->walk->callee.site;
    uint64_t in_slot = 0;
    uint64_t in_register = 0;
    if (!piece->spilled || frame->exact_pc || r->at_entry || (callee != NULL && goc_never_returns(callee->func.name)))
        return false;
    return piece->size != r->walk->u.rt->mem->word_size || !read_register(r, piece->where, &in_register) ||
           (cf_mem_word(r->walk->u.rt->mem, frame->cfa + (uint64_t)piece->slot, &in_slot) == CF_OK &&
            in_slot == in_register);
}

static void read_piece(const struct reader *r, const struct goc_piece *piece)
{
    const struct goc_unwinder *u = &r->walk->u;
    uint64_t value = 0;
    if (piece->storage == GOC_IN_FRAME) {
        if (slot_of(r, piece) < u->frame.sp ||
            cf_mem_read(u->rt->mem, slot_of(r, piece), r->bytes + piece->offset, piece->size) != CF_OK)
            return;
    } else {
        if (piece->size > u->rt->mem->word_size || !read_register(r, piece->where, &value))
            return;
        cf_encode_uint(r->bytes + piece->offset, piece->size, u->rt->mem->big_endian, value);
    }
    memset(r->known + piece->offset, 1, piece->size);
}

static bool is_valid_pointer(const struct reader *r, const struct goc_piece *piece, uint64_t offset)
{
    const struct goc_unwinder *u = &r->walk->u;
    const struct cf_mem *mem = u->rt->mem;
    cf_addr pointer = 0;
    if (piece->storage == GOC_IN_REGISTER) {
        pointer = cf_decode_uint(r->bytes + offset, mem->word_size, mem->big_endian);
        return u->frame.exact_pc || r->at_entry || goc_is_live_in_frame(u->rt, &u->frame, pointer) ||
               goc_dead_pointer_is_valid(u, pointer);
    }
    cf_addr slot = slot_of(r, piece) + offset - piece->offset;
    if (goc_slot_state(u->rt, &u->frame, slot) != GOC_POINTER_DEAD)
        return true;
    /* The optimizer gives the slot of a dead local to others, and drops the stores that would fill it. */
    if (r->variable->fixed && r->variable->role == GOC_ROLE_LOCAL && r->scope->optimized)
        return false;
    return cf_mem_word(mem, slot, &pointer) == CF_OK && goc_dead_pointer_is_valid(u, pointer);
}

static void check_pointer(struct reader *r, uint64_t offset)
{
    size_t word = r->walk->u.rt->mem->word_size;
    for (const struct goc_piece *piece = r->variable->pieces; piece < r->variable->pieces + r->variable->piece_count;
         piece++) {
        if (offset < piece->offset || !cf_fits(offset - piece->offset, word, piece->size) ||
            is_valid_pointer(r, piece, offset))
            continue;
        r->has_stale_pointer = true;
        if (r->known != NULL)
            memset(r->known + offset, 0, word);
    }
}

static void check_pointers(struct reader *r, const struct goc_type *type, uint64_t offset)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    if (++r->visits > MAX_TYPE_VISITS || type->kind < GOC_KIND_ARRAY)
        return;
    if (type->kind == GOC_KIND_STRUCT) {
        for (size_t i = 0; i < parts->field_count; i++)
            check_pointers(r, parts->fields[i].type, offset + parts->fields[i].offset);
    } else if (type->kind == GOC_KIND_ARRAY) {
        for (uint64_t i = 0; i < parts->length && parts->elem->kind >= GOC_KIND_ARRAY && r->visits < MAX_TYPE_VISITS;
             i++)
            check_pointers(r, parts->elem, offset + i * parts->elem->size);
    } else {
        check_pointer(r, offset + (type->kind == GOC_KIND_INTERFACE ? r->walk->u.rt->mem->word_size : 0));
    }
}

/* Variables that are never live together can be given one slot. It belongs to the latest of them. */
static bool is_slot_reused(const struct reader *r)
{
    const struct goc_variable *own = r->variable;
    CF_EACH (other, &r->scope->variables) {
        if (other == own || !other->fixed || other->piece_count != 1 || other->pieces->size == 0 ||
            other->pieces->where != own->pieces->where)
            continue;
        if (other->call < own->call ||
            (other->call == own->call && other->line > own->line && goc_is_declared(r->walk->u.frame.site, other)))
            return true;
    }
    return false;
}

/* DWARF names a fixed slot for the whole function, also before anything is stored there. */
static bool is_filled(const struct reader *r)
{
    const struct goc_frame *frame = &r->walk->u.frame;
    const struct goc_variable *variable = r->variable;
    if (variable->role == GOC_ROLE_ARGUMENT && frame->exact_pc && frame->site->sp_delta == 0)
        return !r->walk->u.rt->release.register_arguments;
    if (variable->role == GOC_ROLE_LOCAL && variable->line == frame->site->locations[variable->call].line)
        return false;
    return !is_slot_reused(r);
}

/* The address of a variable whose pieces lie in order in the frame; else 0. */
static cf_addr frame_address(const struct reader *r)
{
    const struct goc_piece *pieces = r->variable->pieces;
    cf_addr start = slot_of(r, pieces) - pieces->offset;
    uint64_t covered = 0;
    for (size_t i = 0; i < r->variable->piece_count; i++) {
        if (pieces[i].storage != GOC_IN_FRAME || slot_of(r, &pieces[i]) != start + pieces[i].offset)
            return 0;
        covered += pieces[i].size;
    }
    return covered == r->size && start >= r->walk->u.frame.sp ? start : 0;
}

/* The location list of a slice whose capacity is never used has two pieces, and does not say which. */
static bool is_pointer_and_length(const struct reader *r)
{
    const struct goc_unwinder *u = &r->walk->u;
    const struct goc_variable *variable = r->variable;
    size_t word = u->rt->mem->word_size;
    if (variable->type->kind != GOC_KIND_SLICE || variable->piece_count != 2 || r->known == NULL || r->known[0] == 0 ||
        r->at_entry)
        return false;
    cf_addr first = cf_decode_uint(r->bytes, word, u->rt->mem->big_endian);
    const struct goc_piece *piece = variable->pieces;
    bool points =
        (piece->storage == GOC_IN_FRAME && goc_slot_state(u->rt, &u->frame, slot_of(r, piece)) == GOC_POINTER_LIVE) ||
        (first > UINT32_MAX && cf_mem_region(u->rt->mem, first) != NULL);
    return points && goc_pieces_adjacent(u, variable->pieces);
}

static enum cf_status gather(struct reader *r, struct cf_arena *arena, struct goc_value *value)
{
    const struct goc_variable *variable = r->variable;
    if (variable->piece_count == 0 || (variable->fixed && !is_filled(r)))
        return CF_UNAVAILABLE;
    if (r->size <= MAX_COPIED) {
        r->bytes = cf_arena_alloc(arena, 2, r->size);
        if (r->bytes == NULL)
            return CF_NO_MEMORY;
        r->known = r->bytes + r->size;
        for (size_t i = 0; i < variable->piece_count; i++)
            read_piece(r, &variable->pieces[i]);
    } else if (frame_address(r) == 0) {
        return CF_UNAVAILABLE;
    }
    if (variable->doubtful && !is_pointer_and_length(r))
        return CF_UNAVAILABLE;
    check_pointers(r, value->type, 0);
    if (!r->has_stale_pointer && frame_address(r) != 0) {
        *value = goc_value_at(value->rt, value->type, frame_address(r));
        return CF_OK;
    }
    *value = goc_value_of(value->rt, value->type, (struct cf_bytes){ r->bytes, r->size }, r->known);
    bool overwritten =
        r->has_stale_pointer && variable->fixed && variable->role == GOC_ROLE_LOCAL && r->scope->optimized;
    return goc_is_available(*value) && !overwritten ? CF_OK : CF_UNAVAILABLE;
}

static enum cf_status read_variable(struct reader r, struct cf_arena *arena, struct goc_value *out)
{
    struct goc_runtime *rt = r.walk->u.rt;
    struct goc_type box = { .kind = GOC_KIND_POINTER, .size = rt->mem->word_size, .parts.elem = r.variable->type };
    struct goc_value value = goc_value_at(rt, r.variable->boxed ? &box : r.variable->type, 0);
    struct goc_variable resolved = *r.variable;
    struct goc_piece pieces[GOC_MAX_PIECES];
    for (size_t i = 0; i < resolved.piece_count; i++) {
        pieces[i] = resolved.pieces[i];
        if (is_spilled(&r, &pieces[i]))
            pieces[i] = (struct goc_piece){ pieces[i].offset, pieces[i].size, GOC_IN_FRAME, pieces[i].slot };
    }
    resolved.pieces = pieces;
    r.variable = &resolved;
    r.size = value.type->size;
    if (r.size > 0)
        CF_TRY(gather(&r, arena, &value));
    *out = r.variable->boxed ? goc_deref(value) : value;
    return out->status;
}

/* Optimized code has no DWARF for its dictionary. That is the first argument, or from Go 1.20 follows a receiver. */
static cf_addr passed_dictionary(const struct goc_unwinder *u)
{
    const char *name = u->frame.site->func.name;
    const char *end = name != NULL ? strrchr(name, ']') : NULL;
    bool pointer_method = end != NULL && cf_has_prefix(end, "]).") && strchr(end + strlen("])."), '.') == NULL;
    for (unsigned index = 0; end != NULL && index < (pointer_method ? 2U : end[1] == '\0'); index++) {
        cf_addr addr = 0;
        if (goc_recover_argument(u, goc_argument_recipe(u->rt, index), true, &addr) != CF_OK)
            continue;
        const struct cf_region *region = cf_mem_region(u->rt->mem, addr);
        if (region != NULL && !region->writable)
            return addr;
    }
    return 0;
}

static cf_addr dictionary_of(struct reader r, struct cf_arena *arena)
{
    size_t call = r.variable->call;
    CF_EACH (variable, &r.scope->variables) {
        struct goc_value value;
        cf_addr addr = 0;
        r.variable = variable;
        if (variable->call == call && variable->in_scope && strcmp(variable->name, ".dict") == 0 &&
            read_variable(r, arena, &value) == CF_OK && goc_read_word(value, 0, &addr) == CF_OK)
            return addr;
    }
    return call + 1 == r.walk->u.frame.site->depth ? passed_dictionary(&r.walk->u) : 0;
}

/* Generic code is shared between types of one shape, and is told the real ones in a dictionary. */
static const struct goc_type *real_type(struct reader r, struct cf_arena *arena)
{
    struct goc_runtime *rt = r.walk->u.rt;
    const struct goc_type *shape = r.variable->type;
    cf_addr addr = r.variable->dict_index >= 0 ? dictionary_of(r, arena) : 0;
    if (addr == 0 || cf_mem_word(rt->mem, addr + (uint64_t)r.variable->dict_index * rt->mem->word_size, &addr) != CF_OK)
        return shape;
    const struct goc_type *type = goc_type_of_descriptor(rt->types, addr);
    return type != NULL && type->kind == shape->kind && type->size == shape->size ? type : shape;
}

/*
 * The compiler lists some named results twice, and one that has moved to the heap once more as a local. NULL unless
 * `variable` repeats one of the locals from `first` on.
 */
static struct goc_local *find_twin(const struct goc_locals *locals, size_t first, const struct goc_variable *variable)
{
    for (size_t i = first; i < locals->all.len; i++) {
        const struct goc_variable *other = locals->all.items[i].variable;
        if (other->role == GOC_ROLE_RESULT && other->block == variable->block && other->line == variable->line &&
            (variable->role == GOC_ROLE_RESULT || variable->boxed) && strcmp(other->name, variable->name) == 0)
            return &locals->all.items[i];
    }
    return NULL;
}

static void mark_shadowed(struct goc_local *first, struct goc_local *added)
{
    for (struct goc_local *other = first; other < added; other++) {
        if (strcmp(other->variable->name, added->variable->name) == 0)
            (other->variable->block <= added->variable->block ? other : added)->shadowed = true;
    }
}

enum cf_status goc_read_locals(const struct goc_call_walk *walk, struct cf_arena *arena, struct goc_locals *out)
{
    struct goc_runtime *rt = walk->u.rt;
    const struct goc_site *site = walk->u.frame.site;
    if (site->func.module == NULL || walk->u.frame.cfa == 0)
        return CF_OK;
    struct reader r = { .walk = walk, .at_entry = is_in_prologue(&walk->u.frame) && site->depth == 1 };
    site = r.at_entry ? goc_site_at(rt->program, site->func.entry) : site;
    if (site == NULL)
        return CF_OK;
    r.scope = goc_scope_at(rt, site);
    size_t first = out->all.len;
    CF_EACH (variable, &r.scope->variables) {
        if (variable->call != walk->level || !goc_is_declared(site, variable) || !goc_is_source_name(variable->name) ||
            (r.at_entry && variable->role != GOC_ROLE_ARGUMENT))
            continue;
        r.variable = variable;
        struct goc_local local = { variable };
        enum cf_status status = read_variable(r, arena, &local.value);
        if (status == CF_NO_MEMORY)
            return status;
        local.available = status == CF_OK;
        const struct goc_type *type = real_type(r, arena);
        local.value = local.available ? goc_value_part(local.value, type, 0)
                                      : goc_value_of(rt, type, (struct cf_bytes){ 0 }, NULL);
        struct goc_local *twin = find_twin(out, first, variable);
        if (twin == NULL) {
            CF_TRY(CF_PUSH(arena, &out->all, local));
            mark_shadowed(out->all.items + first, &out->all.items[out->all.len - 1]);
        } else if (variable->boxed || (local.available && !twin->variable->boxed)) {
            local.shadowed = twin->shadowed;
            *twin = local;
        }
    }
    return CF_OK;
}
