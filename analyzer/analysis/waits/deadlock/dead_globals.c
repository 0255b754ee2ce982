/* A global keeps its channel reachable, yet nothing more can happen there if only stuck code mentions the global. */
#include "analyzer/analysis/waits/deadlock/deadlocks.h"

#include "analyzer/analysis/waits/stages.h"
#include "analyzer/binary/code/operands.h"

enum {
    MAX_VARIABLES = 64
};

struct variable {
    cf_addr addr;
    bool used_by_stuck;
    bool used_by_others;
};

struct variables {
    struct variable all[MAX_VARIABLES];
    size_t count;
};

/* A field of a larger global may also be reached through that one's address. */
static bool is_whole_variable(struct goc_runtime *rt, cf_addr addr)
{
    struct goc_global global;
    return goc_global_at(rt->types, addr, &global) != CF_OK || global.type == NULL ||
           global.type->kind == GOC_KIND_CHAN;
}

static enum cf_status find_variables(const struct goc_deadlock_search *search, struct goc_range segment,
                                     struct variables *out)
{
    struct goc_runtime *rt = search->target->rt;
    size_t word = rt->arch->word_size;
    const uint8_t *bytes;
    CF_TRY(cf_mem_view(rt->mem, segment.start, segment.end - segment.start, &bytes));
    for (size_t at = 0; at + word <= segment.end - segment.start && out->count < MAX_VARIABLES; at += word) {
        const struct goc_resource *channel =
            goc_resource_at(search->waits, cf_decode_uint(bytes + at, word, rt->arch->big_endian));
        if (channel != NULL && channel->kind == GOC_WAIT_CHANNEL && channel->waiters != NULL &&
            search->graph.nodes[goc_gate_of(search, channel, GOC_OP_RECEIVE)].stuck &&
            is_whole_variable(rt, segment.start + at))
            out->all[out->count++] = (struct variable){ segment.start + at };
    }
    return CF_OK;
}

static enum cf_status list_stuck_functions(struct goc_deadlock_search *search, struct cf_map *out)
{
    struct goc_runtime *rt = search->target->rt;
    for (uint32_t i = 0; i < search->goroutine_count; i++) {
        const struct goc_stack *stack = goc_stack_of(rt, &search->waits->gs[i]);
        for (size_t call = 0; search->graph.nodes[i].stuck && call < stack->len; call++)
            if (stack->calls[call].site != NULL)
                CF_TRY(cf_map_put(&search->arena, out, stack->calls[call].site->func.entry, stack));
    }
    return CF_OK;
}

/* What main has still to do is known from its frame. */
static bool runs_once(const char *function)
{
    return strcmp(function, "main.main") == 0 || (cf_has_suffix(function, ".init") && strchr(function, '(') == NULL);
}

static enum cf_status note_uses(struct goc_deadlock_search *search, const struct goc_func *func, bool stuck,
                                struct variables *variables)
{
    struct goc_runtime *rt = search->target->rt;
    struct goc_range within = { UINT64_MAX, 0 };
    struct cf_bytes code = { .size = func->end - func->entry };
    struct goc_operands operands = { 0 };
    for (size_t i = 0; i < variables->count; i++)
        within = (struct goc_range){ CF_MIN(within.start, variables->all[i].addr),
                                     CF_MAX(within.end, variables->all[i].addr + 1) };
    CF_TRY(cf_mem_view(rt->mem, func->entry, code.size, &code.data));
    CF_TRY(goc_operands_scan(rt->arch, code, func->entry, within, &search->arena, &operands));
    CF_EACH (addr, &operands.addrs) {
        for (struct variable *variable = variables->all; variable < variables->all + variables->count; variable++) {
            variable->used_by_stuck |= variable->addr == *addr && stuck;
            variable->used_by_others |= variable->addr == *addr && !stuck && !runs_once(func->name);
        }
    }
    return CF_OK;
}

enum cf_status goc_find_dead_globals(struct goc_deadlock_search *search, goc_addr_list *out)
{
    const struct goc_program *program = search->target->rt->program;
    const struct goc_module *module = program->modules.items;
    struct variables variables = { 0 };
    struct cf_map stuck = { 0 };
    if (program->modules.len != 1)
        return CF_OK; /* a plugin reaches the program's globals through a table */
    CF_TRY(find_variables(search, module->data, &variables));
    CF_TRY(find_variables(search, module->bss, &variables));
    CF_TRY(list_stuck_functions(search, &stuck));
    for (size_t i = 0; variables.count > 0 && i < module->binary->pclntab.func_count; i++) {
        struct goc_func func;
        if (!goc_func_by_index(module, i, &func) || func.name == NULL)
            return CF_INVALID;
        CF_TRY(note_uses(search, &func, cf_map_get(&stuck, func.entry) != NULL, &variables));
    }
    for (size_t i = 0; i < variables.count; i++)
        if (variables.all[i].used_by_stuck && !variables.all[i].used_by_others)
            CF_TRY(CF_PUSH(&search->arena, out, variables.all[i].addr));
    return CF_OK;
}
