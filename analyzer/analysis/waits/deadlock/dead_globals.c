#include "analyzer/analysis/waits/deadlock/dead_globals.h"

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

static enum cf_status find_variables(const struct goc_wait_graph *graph, struct goc_range segment,
                                     struct variables *out)
{
    struct goc_runtime *rt = graph->target->rt;
    size_t word = rt->arch->word_size;
    const uint8_t *bytes;
    CF_TRY(cf_mem_view(rt->mem, segment.start, segment.end - segment.start, &bytes));
    for (size_t at = 0; at + word <= segment.end - segment.start && out->count < MAX_VARIABLES; at += word) {
        const struct goc_resource *channel =
            goc_resource_at(graph->waits, cf_decode_uint(bytes + at, word, rt->arch->big_endian));
        if (channel != NULL && channel->kind == GOC_WAIT_CHANNEL && channel->waiters != NULL &&
            graph->stuck.nodes[goc_resource_node(graph, channel, GOC_OP_RECEIVE)].stuck &&
            is_whole_variable(rt, segment.start + at))
            out->all[out->count++] = (struct variable){ segment.start + at };
    }
    return CF_OK;
}

static enum cf_status list_stuck_functions(struct goc_wait_graph *graph, struct cf_map *out)
{
    struct goc_runtime *rt = graph->target->rt;
    for (uint32_t i = 0; i < graph->waits->g_count; i++) {
        const struct goc_stack *stack = goc_stack_of(rt, &graph->waits->gs[i]);
        for (size_t call = 0; graph->stuck.nodes[i].stuck && call < stack->len; call++)
            if (stack->calls[call].site != NULL)
                CF_TRY(cf_map_put(&graph->arena, out, stack->calls[call].site->func.entry, stack));
    }
    return CF_OK;
}

/* These functions are never called again, and what a running one has still to do is known from its frame. */
static bool runs_once(const char *function)
{
    return strcmp(function, "main.main") == 0 || (cf_has_suffix(function, ".init") && strchr(function, '(') == NULL);
}

static enum cf_status note_uses(struct goc_wait_graph *graph, const struct goc_func *func, bool stuck,
                                struct variables *variables)
{
    struct goc_runtime *rt = graph->target->rt;
    struct goc_range within = { UINT64_MAX, 0 };
    struct cf_bytes code = { .size = func->end - func->entry };
    struct goc_operands operands = { 0 };
    for (size_t i = 0; i < variables->count; i++)
        within = (struct goc_range){ CF_MIN(within.start, variables->all[i].addr),
                                     CF_MAX(within.end, variables->all[i].addr + 1) };
    CF_TRY(cf_mem_view(rt->mem, func->entry, code.size, &code.data));
    CF_TRY(goc_operands_scan(rt->arch, code, func->entry, within, &graph->arena, &operands));
    CF_EACH (addr, &operands.addrs) {
        for (struct variable *variable = variables->all; variable < variables->all + variables->count; variable++) {
            variable->used_by_stuck |= variable->addr == *addr && stuck;
            variable->used_by_others |= variable->addr == *addr && !stuck && !runs_once(func->name);
        }
    }
    return CF_OK;
}

static enum cf_status find_dead_globals(struct goc_wait_graph *graph, goc_addr_list *out)
{
    const struct goc_program *program = graph->target->rt->program;
    const struct goc_module *module = program->modules.items;
    struct variables variables = { 0 };
    struct cf_map stuck = { 0 };
    CF_TRY(find_variables(graph, module->data, &variables));
    CF_TRY(find_variables(graph, module->bss, &variables));
    if (variables.count == MAX_VARIABLES)
        goc_note_cutoff(graph->target->query, "deadlock", "the uses of only %d global channels were checked",
                        MAX_VARIABLES);
    CF_TRY(list_stuck_functions(graph, &stuck));
    for (size_t i = 0; variables.count > 0 && i < module->binary->pclntab.func_count; i++) {
        struct goc_func func;
        if (!goc_func_by_index(module, i, &func) || func.name == NULL)
            return CF_INVALID;
        CF_TRY(goc_spend(graph->target->query, 1));
        CF_TRY(note_uses(graph, &func, cf_map_get(&stuck, func.entry) != NULL, &variables));
    }
    for (size_t i = 0; i < variables.count; i++)
        if (variables.all[i].used_by_stuck && !variables.all[i].used_by_others)
            CF_TRY(CF_PUSH(&graph->arena, out, variables.all[i].addr));
    return CF_OK;
}

enum cf_status goc_find_dead_globals(struct goc_wait_graph *graph, goc_addr_list *out)
{
    struct goc_query *query = graph->target->query;
    /* A plugin reaches the program's globals through a table, so its uses do not show in its code. */
    if (graph->target->rt->program->modules.len != 1) {
        goc_note_cutoff(query, "deadlock", "the uses of global channels cannot be checked in a program with plugins");
        return CF_OK;
    }
    enum cf_status status = find_dead_globals(graph, out);
    if (status != CF_OK)
        goc_note_cutoff(query, "deadlock", "the uses of global channels could not be checked: %s",
                        cf_status_text(status));
    return status == CF_NO_MEMORY ? status : goc_query_status(query);
}
