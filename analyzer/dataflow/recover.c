#include "analyzer/dataflow/recover.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/value.h"

enum {
    MAX_CALLERS = 4,
    MAX_ARGUMENT_BYTES = 512
};

enum cf_status goc_read_blocks(struct goc_runtime *rt, const struct goc_func *func, struct goc_blocks *out)
{
    struct goc_disasm *disasm = NULL;
    CF_TRY(func->module != NULL ? goc_disasm_open(rt->arch, rt->mem, &disasm) : CF_NOT_FOUND);
    enum cf_status status = goc_blocks_of(rt, disasm, func, rt->query->arena, out);
    goc_disasm_close(disasm);
    return status;
}

struct flow_request {
    struct goc_runtime *rt;
    const struct goc_func *func;
    bool exact;
};

/*
 * Later questions move the code's cursor and add to its table of terms, so it allocates from `kept`. Neither changes an
 * answer: each use seeks first, and a term is added once and only compared.
 */
static enum cf_status follow_code(void *input, void *result)
{
    const struct flow_request *request = input;
    struct goc_runtime *rt = request->rt;
    struct goc_disasm *disasm = NULL;
    CF_TRY(goc_disasm_open(rt->arch, rt->mem, &disasm));
    enum cf_status status = goc_code_follow(rt, disasm, request->func, request->exact, &rt->query->kept, result);
    goc_disasm_close(disasm);
    return status;
}

/* NULL if the function cannot be followed. */
static struct goc_code *code_of(struct goc_runtime *rt, const struct goc_func *func, bool exact)
{
    static const struct goc_memo memo = { sizeof(struct goc_code *), follow_code };
    if (func->module == NULL)
        return NULL;
    struct goc_code **code =
        goc_memo_at(rt->query, &memo, func->entry * 2 + exact, &(struct flow_request){ rt, func, exact }, NULL);
    return code != NULL ? *code : NULL;
}

struct goc_cursor *goc_seek_pc(struct goc_runtime *rt, const struct goc_func *func, cf_addr pc, bool exact)
{
    struct goc_code *code = code_of(rt, func, exact);
    uint32_t insn = 0;
    uint32_t block = 0;
    if (code == NULL || !goc_blocks_find(goc_code_blocks(code), pc, &insn, &block))
        return NULL;
    return goc_code_seek(code, block, insn);
}

static struct goc_cursor *seek_frame(struct goc_runtime *rt, const struct goc_frame *frame, bool exact)
{
    return goc_seek_pc(rt, &frame->site->func, frame->site->pc, exact);
}

/* Looks in the arguments' spill slots, which goc_cursor_locate leaves out while the frame is not set up yet. */
static bool locate_spill(struct goc_runtime *rt, const struct goc_frame *frame, const struct goc_cursor *cursor,
                         struct goc_symbol symbol, struct goc_recipe *out)
{
    for (int32_t at = 0; at < CF_MIN(frame->site->func.args_size, MAX_ARGUMENT_BYTES); at += rt->arch->word_size) {
        struct goc_symbol slot = { GOC_TERM_FRAME, rt->cpu->min_frame_size + at };
        if (goc_symbols_equal(goc_cursor_load(cursor, slot), symbol)) {
            *out = (struct goc_recipe){ .start = GOC_FROM_FRAME, .loads = 1, .offsets = { slot.offset } };
            return true;
        }
    }
    return false;
}

static enum cf_status read_in_frame(struct goc_runtime *rt, const struct goc_frame *frame,
                                    const struct goc_cursor *cursor, struct goc_symbol symbol, uint64_t *out)
{
    struct goc_recipe recipe;
    if (!goc_cursor_locate(cursor, symbol, frame->regs != NULL, &recipe) &&
        !locate_spill(rt, frame, cursor, symbol, &recipe))
        return CF_NOT_FOUND;
    return goc_recipe_value(rt, &recipe, frame->cfa, frame->regs, out);
}

static bool may_be_method(const char *name)
{
    const char *rest = name + goc_package_of(name).length;
    const char *last = strrchr(rest, '.');
    return last != rest && (last == NULL || !cf_has_prefix(last, ".func"));
}

/* An indirect call can reach its callee through a wrapper that changes the receiver and leaves no frame. */
static bool passes_unchanged(struct goc_runtime *rt, const struct goc_cursor *cursor, const struct goc_func *callee,
                             const struct goc_recipe *argument)
{
    const struct goc_insn *call = &goc_code_blocks(cursor->code)->insns.all.items[cursor->at];
    if (call->flow != GOC_FLOW_CALL)
        return false;
    if (call->target != 0)
        return call->target == callee->entry;
    return argument->start == GOC_FROM_REGISTER &&
           (argument->reg != rt->cpu->argument_regs[0] || !may_be_method(callee->name));
}

/* `symbol` belongs to the function of the unwinder's frame. */
static enum cf_status read_outwards(struct goc_unwinder u, struct goc_symbol symbol, bool exact, uint64_t *out)
{
    const struct goc_cursor *cursor = seek_frame(u.rt, &u.frame, exact);
    for (int callers = 0; cursor != NULL && callers <= MAX_CALLERS; callers++) {
        if (read_in_frame(u.rt, &u.frame, cursor, symbol, out) == CF_OK)
            return CF_OK;
        const struct goc_func *callee = &u.frame.site->func;
        struct goc_recipe origin;
        if (!goc_code_origin(cursor->code, symbol, &origin) || !goc_unwind_next(&u) || u.frame.exact_pc)
            break;
        cursor = seek_frame(u.rt, &u.frame, exact);
        if (cursor == NULL || !passes_unchanged(u.rt, cursor, callee, &origin))
            break;
        symbol = goc_cursor_pass(cursor, &origin);
    }
    return CF_NOT_FOUND;
}

static bool entry_symbol(struct goc_runtime *rt, const struct goc_frame *frame, const struct goc_recipe *argument,
                         bool exact, struct goc_symbol *out)
{
    struct goc_code *code = code_of(rt, &frame->site->func, exact);
    if (code == NULL)
        return false;
    *out = goc_code_argument(code, argument);
    return true;
}

enum cf_status goc_recover_argument(const struct goc_unwinder *u, struct goc_recipe argument, bool exact, uint64_t *out)
{
    struct goc_symbol symbol;
    return entry_symbol(u->rt, &u->frame, &argument, exact, &symbol) ? read_outwards(*u, symbol, exact, out)
                                                                     : CF_NOT_FOUND;
}

/* A code that goes with any signal, as that of a non-canonical address does, comes with a 0 that means nothing. */
bool goc_fault_address(const struct goc_unwinder *u, cf_addr *out)
{
    if (!u->frame.faulted || u->g == NULL)
        return false;
    struct goc_value g = goc_struct_at(u->rt, "runtime.g", u->g->addr);
    cf_addr pc = 0;
    uint64_t code = 0;
    return goc_read_uint(goc_field(g, "sigpc"), &pc) == CF_OK && pc == u->frame.site->pc &&
           goc_read_uint(goc_field(g, "sigcode0"), &code) == CF_OK &&
           (code == 0 || cf_signal_code_name(u->process->abi->os, 0, (int)code) == NULL) &&
           goc_read_uint(goc_field(g, "sigcode1"), out) == CF_OK;
}

/* If the fault's address is just the offset, the base register was 0. */
static bool was_nil(const struct goc_unwinder *u, const struct goc_cursor *cursor, struct goc_symbol symbol)
{
    const struct goc_insn *insn = &goc_code_blocks(cursor->code)->insns.all.items[cursor->at];
    cf_addr address = 0;
    return insn->width != 0 && !insn->indexed && insn->base != CF_NO_REG && goc_fault_address(u, &address) &&
           address == (cf_addr)insn->offset && goc_symbols_equal(symbol, goc_cursor_register(cursor, insn->base));
}

enum cf_status goc_recover_register(const struct goc_unwinder *u, const struct goc_frame *callee, int reg,
                                    uint64_t *out)
{
    struct goc_runtime *rt = u->rt;
    const struct goc_cursor *cursor = seek_frame(rt, &u->frame, true);
    if (cursor == NULL || reg < 0 || reg >= CF_REG_COUNT)
        return CF_NOT_FOUND;
    struct goc_symbol symbol = goc_cursor_register(cursor, reg);
    if (was_nil(u, cursor, symbol)) {
        *out = 0;
        return CF_OK;
    }
    struct goc_recipe passed = { .start = GOC_FROM_REGISTER, .reg = (int8_t)reg };
    struct goc_symbol received;
    bool handed_over = callee != NULL && !u->frame.faulted &&
                       (u->frame.preempted || passes_unchanged(rt, cursor, &callee->site->func, &passed));
    if (handed_over && entry_symbol(rt, callee, &passed, true, &received) &&
        (cursor = seek_frame(rt, callee, true)) != NULL && read_in_frame(rt, callee, cursor, received, out) == CF_OK)
        return CF_OK;
    return read_outwards(*u, symbol, true, out);
}

enum cf_status goc_reload_register(const struct goc_unwinder *u, int reg, uint64_t *out)
{
    if (reg < 0 || reg >= CF_REG_COUNT)
        return CF_NOT_FOUND;
    return goc_reload_passed(u, u->frame.site->pc, &(struct goc_recipe){ GOC_FROM_REGISTER, (int8_t)reg }, out);
}

bool goc_origin_at(struct goc_runtime *rt, const struct goc_func *func, cf_addr pc, const struct goc_recipe *recipe,
                   struct goc_recipe *out)
{
    const struct goc_cursor *cursor = goc_seek_pc(rt, func, pc, false);
    return cursor != NULL && goc_code_origin(cursor->code, goc_cursor_pass(cursor, recipe), out);
}

enum cf_status goc_reload_passed(const struct goc_unwinder *u, cf_addr pc, const struct goc_recipe *argument,
                                 uint64_t *out)
{
    const struct goc_cursor *cursor = goc_seek_pc(u->rt, &u->frame.site->func, pc, false);
    return cursor != NULL ? read_outwards(*u, goc_cursor_pass(cursor, argument), false, out) : CF_NOT_FOUND;
}

bool goc_pieces_adjacent(const struct goc_unwinder *u, const struct goc_piece pieces[2])
{
    const struct goc_cursor *cursor = seek_frame(u->rt, &u->frame, true);
    struct goc_symbol symbols[2];
    for (size_t i = 0; i < CF_COUNT(symbols); i++) {
        if (cursor == NULL || (pieces[i].storage == GOC_IN_REGISTER && (uint64_t)pieces[i].where >= CF_REG_COUNT))
            return false;
        symbols[i] = pieces[i].storage == GOC_IN_FRAME
                         ? goc_cursor_load(cursor, (struct goc_symbol){ GOC_TERM_FRAME, pieces[i].where })
                         : goc_cursor_register(cursor, (int)pieces[i].where);
    }
    return goc_code_adjacent(cursor->code, symbols[0], symbols[1]);
}
