#include "analyzer/values/variables/arguments.h"

#include "analyzer/dataflow/recover.h"
#include "analyzer/values/variables/liveness.h"
#include "analyzer/values/variables/suspect.h"
#include "analyzer/values/variables/variables.h"

enum {
    MAX_SIZE = 256
};

struct reader {
    const struct goc_unwinder *u;
    bool may_guess;
    bool guessed;
};

/* Whether the function can have changed no memory on its way to where it stands, so that loads give what they gave. */
static bool has_only_read(const struct goc_unwinder *u)
{
    const struct goc_site *site = u->frame.site;
    struct goc_blocks blocks;
    if (goc_read_blocks(u->rt, &site->func, &blocks) != CF_OK)
        return false;
    bool loops = false;
    CF_EACH (insn, &blocks.insns.all)
        loops |= insn->address > site->pc && insn->target > site->func.entry && insn->target <= site->pc;
    CF_EACH (insn, &blocks.insns.all) {
        const char *callee = blocks.callees[insn - blocks.insns.all.items].name;
        bool ahead = insn->address + insn->size > site->pc && (!loops || insn->address <= site->pc);
        bool calls = insn->flow == GOC_FLOW_CALL && !goc_never_returns(callee) &&
                     (callee == NULL || !cf_has_prefix(callee, "runtime.morestack"));
        if (!ahead && (calls || (insn->writes_memory && insn->base != u->rt->arch->sp_reg)))
            return false;
    }
    return true;
}

static bool read_word(struct reader *r, struct goc_recipe place, const struct goc_type *type, uint64_t *out)
{
    if (goc_recover_argument(r->u, place, true, out) == CF_OK) {
        bool in_use = r->may_guess || goc_is_live_in_frame(r->u->rt, &r->u->frame, *out);
        return type->kind < GOC_KIND_ARRAY || in_use || goc_dead_pointer_is_valid(r->u, *out);
    }
    bool found = r->may_guess &&
                 (goc_recover_argument(r->u, place, false, out) == CF_OK || goc_only_suspect(r->u, &place, type, out));
    r->guessed |= found;
    return found;
}

static void read_piece(struct reader *r, const struct goc_variable *variable, const struct goc_piece *piece,
                       uint8_t *bytes, uint8_t *known)
{
    const struct cf_mem *mem = r->u->rt->mem;
    bool in_register = piece->storage == GOC_IN_REGISTER;
    if (in_register ? piece->size > mem->word_size || (uint64_t)piece->where >= CF_REG_COUNT
                    : piece->size % mem->word_size != 0 || (variable->fixed && r->u->rt->release.register_arguments))
        return;
    for (uint64_t at = 0; at < piece->size; at += mem->word_size) {
        struct goc_recipe place = { GOC_FROM_FRAME, .loads = 1, .offsets = { piece->where + (int64_t)at } };
        size_t size = CF_MIN(piece->size, (uint64_t)mem->word_size);
        uint64_t value;
        if (!read_word(r, in_register ? (struct goc_recipe){ GOC_FROM_REGISTER, (int8_t)piece->where } : place,
                       variable->type, &value))
            continue;
        cf_encode_uint(bytes + piece->offset + at, size, mem->big_endian, value);
        memset(known + piece->offset + at, 1, size);
    }
}

static enum cf_status recover(struct reader r, const struct goc_variable *at_entry, struct cf_arena *arena,
                              struct goc_local *local)
{
    const struct goc_type *type = local->value.type;
    if (at_entry->doubtful || at_entry->boxed || type->size == 0 || type->size > MAX_SIZE ||
        type->size != at_entry->type->size)
        return CF_OK;
    uint8_t *bytes = cf_arena_alloc(arena, 2, type->size);
    if (bytes == NULL)
        return CF_NO_MEMORY;
    uint8_t *known = bytes + type->size;
    for (size_t i = 0; i < at_entry->piece_count; i++)
        read_piece(&r, at_entry, &at_entry->pieces[i], bytes, known);
    /* Of a string, slice or interface, the first two words make the value. */
    size_t needed = type->kind == GOC_KIND_STRUCT ? 0 : CF_MIN(type->size, 2U * r.u->rt->mem->word_size);
    if (memchr(known, 1, type->size) == NULL || memchr(known, 0, needed) != NULL)
        return CF_OK;
    local->value = goc_value_of(r.u->rt, type, (struct cf_bytes){ bytes, type->size }, known);
    local->available = true;
    local->source = r.guessed ? GOC_AS_GUESSED : GOC_AS_PASSED;
    return CF_OK;
}

static bool is_lost(const struct goc_local *local)
{
    uint64_t word;
    enum goc_kind kind = local->value.type->kind;
    bool has_two_words = kind == GOC_KIND_STRING || kind == GOC_KIND_SLICE || kind == GOC_KIND_INTERFACE;
    return !local->available || (has_two_words && (goc_read_word(local->value, 0, &word) == CF_UNAVAILABLE ||
                                                   goc_read_word(local->value, 1, &word) == CF_UNAVAILABLE));
}

bool goc_may_reload_arguments(const struct goc_call_walk *walk)
{
    bool crashed =
        walk->u.frame.faulted || (walk->callee.site != NULL && goc_never_returns(walk->callee.site->func.name));
    return crashed && has_only_read(&walk->u);
}

static const struct goc_variable *argument_named(struct goc_runtime *rt, const struct goc_site *entry, const char *name)
{
    CF_EACH (variable, &goc_scope_at(rt, entry)->variables)
        if (variable->role == GOC_ROLE_ARGUMENT && variable->call + 1 == entry->depth &&
            strcmp(variable->name, name) == 0)
            return variable;
    return NULL;
}

enum cf_status goc_recover_arguments(const struct goc_call_walk *walk, bool guess, struct cf_arena *arena,
                                     struct goc_locals *locals)
{
    struct goc_runtime *rt = walk->u.rt;
    const struct goc_site *site = walk->u.frame.site;
    const struct goc_site *entry = site->func.module != NULL ? goc_site_at(rt->program, site->func.entry) : NULL;
    if (entry == NULL || walk->level + 1 != site->depth)
        return CF_OK;
    CF_EACH (local, &locals->all) {
        const struct goc_variable *at_entry =
            local->variable->role == GOC_ROLE_ARGUMENT ? argument_named(rt, entry, local->variable->name) : NULL;
        if (at_entry != NULL && goc_is_mixed_up(goc_scope_at(rt, entry), at_entry)) {
            local->available = false;
            local->value = goc_value_of(rt, local->value.type, (struct cf_bytes){ 0 }, NULL);
        } else if (at_entry != NULL && is_lost(local)) {
            struct reader r = { &walk->u, guess && goc_may_reload_arguments(walk) };
            CF_TRY(recover(r, at_entry, arena, local));
        }
    }
    return CF_OK;
}
