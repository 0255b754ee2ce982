#include "analyzer/analysis/crash/nil_pointer.h"

#include "analyzer/analysis/crash/operands.h"
#include "analyzer/analysis/crash/provenance.h"
#include "analyzer/dataflow/recover.h"

#include <ctype.h>

enum {
    MAX_LOOKAHEAD = 20
};

/* A load of one byte that is thrown away: into the flags, or into the assembler's scratch register. */
static bool is_nil_check(const struct goc_insn *insn)
{
    return insn->offset == 0 && ((cf_has_prefix(insn->text, "test byte ptr") && cf_has_suffix(insn->text, ", al")) ||
                                 cf_has_prefix(insn->text, "ldrsb x27,"));
}

static int32_t line_of(struct goc_runtime *rt, const struct goc_insn *insn)
{
    const struct goc_site *site = goc_site_at(rt->program, insn->address);
    return site != NULL ? site->locations[0].line : 0;
}

/* Finds the access that a nil check guards. Before a pointer is stored, the write barrier reads the same field. */
static const struct goc_insn *find_guarded(struct goc_runtime *rt, const struct goc_blocks *blocks, uint32_t check)
{
    const struct goc_insn *insns = blocks->insns.all.items;
    int8_t base = insns[check].base;
    bool past_barrier = false;
    const struct goc_insn *found = NULL;
    for (uint32_t at = check + 1; at < CF_MIN(blocks->insns.all.len, (size_t)check + MAX_LOOKAHEAD); at++) {
        const struct goc_insn *insn = &insns[at];
        bool barrier = insn->flow == GOC_FLOW_CALL && goc_keeps_registers(blocks->callees[at].name);
        past_barrier = past_barrier || barrier;
        if (insn->base == base && insn->width != 0 && !is_nil_check(insn)) {
            if (found == NULL || (past_barrier && insn->writes_memory && insn->offset == found->offset))
                found = insn;
        }
        if ((insn->written >> base & 1) != 0 ||
            (!barrier && insn->flow != GOC_FLOW_NEXT && insn->flow != GOC_FLOW_BRANCH))
            break;
    }
    return found != NULL && line_of(rt, found) == line_of(rt, &insns[check]) ? found : NULL;
}

/* One instruction can move several fields; this names the first. */
static void name_field(struct goc_runtime *rt, struct goc_symbolic address, const struct goc_insn *access,
                       struct goc_nil_pointer *out)
{
    out->use = access->writes_memory ? GOC_NIL_WRITTEN : GOC_NIL_READ;
    address.text = "_";
    struct goc_symbolic part = access->indexed ? goc_symbolic_index(rt, address, "...", access->offset)
                                               : goc_symbolic_load(rt, goc_symbolic_add(rt, address, access->offset));
    part = goc_symbolic_narrow(rt, part);
    if (part.form == GOC_SYMBOLIC_CONTENTS && part.text[1] != '\0')
        out->field = part.text + 1;
}

static const char *without_brackets(struct goc_runtime *rt, const char *text)
{
    bool bracketed = cf_has_prefix(text, "(*") && strchr(text, ')') == text + strlen(text) - 1;
    return bracketed ? cf_arena_copy(rt->query->arena, text + 1, strlen(text) - 2) : text;
}

static bool is_name_part(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c > '~';
}

static bool starts_with_word(const char *text, const char *word)
{
    return cf_has_prefix(text, word) && !is_name_part(text[strlen(word)]);
}

bool goc_find_faulting_pointer(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_nil_pointer *out)
{
    const struct goc_call *call = verdict->trapped;
    if (rt == NULL || verdict->fault.kind != CF_FAULT_MEMORY || call == NULL || !goc_types_have_dwarf(rt->types) ||
        call->site->pc != verdict->fault_pc || goc_is_runtime_location(&call->site->locations[call->site->depth - 1]))
        return false;
    struct goc_blocks blocks;
    uint32_t at = 0;
    uint32_t block = 0;
    if (goc_read_blocks(rt, &call->site->func, &blocks) != CF_OK ||
        !goc_blocks_find(&blocks, verdict->fault_pc, &at, &block))
        return false;
    const struct goc_insn *insn = &blocks.insns.all.items[at];
    if (insn->width == 0 || insn->indexed || insn->base == CF_NO_REG)
        return false;

    struct goc_alias alias;
    struct goc_symbolic word = goc_trace_with_alias(rt, &blocks, call->site, insn->base, &alias);
    word = goc_symbolic_narrow(rt, word);
    struct goc_symbolic address = goc_symbolic_add(rt, word, 0);
    struct goc_nil_pointer found = { address.pointer, .type = address.pointer_type };
    if (word.form == GOC_SYMBOLIC_CONTENTS && word.offset == 0 &&
        (word.type->kind == GOC_KIND_INTERFACE || word.type->kind == GOC_KIND_FUNC))
        found = (struct goc_nil_pointer){ word.text, .type = word.type, .use = GOC_NIL_CALLED };
    /* A pointer that is small but not nil faults elsewhere. Some kernels give only the page. */
    cf_addr expected = (cf_addr)address.offset + (cf_addr)insn->offset;
    if (found.expression == NULL ||
        (verdict->nil_dereference && verdict->signal.address != expected && verdict->signal.address != 0))
        return false;
    const struct goc_insn *access = is_nil_check(insn) ? find_guarded(rt, &blocks, at) : insn;
    if (found.use != GOC_NIL_CALLED && access != NULL)
        name_field(rt, address, access, &found);
    found.expression = without_brackets(rt, found.expression);
    if (found.expression == NULL)
        return false;
    if (alias.other != NULL && starts_with_word(found.expression, alias.name)) {
        found.alternative =
            cf_arena_printf(rt->query->arena, "%s%s", alias.other, found.expression + strlen(alias.name));
        found.ambiguous = alias.mixed_up && found.alternative != NULL;
    }
    *out = found;
    return true;
}

bool goc_find_nil_map(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_nil_pointer *out)
{
    if (rt == NULL || verdict->kind != GOC_CRASH_PANIC || verdict->stack == NULL || verdict->fixed_text == NULL ||
        strcmp(verdict->fixed_text, "assignment to entry in nil map") != 0)
        return false;
    const struct goc_call *caller = goc_user_call(verdict->stack);
    const char *callee = caller != NULL && caller > verdict->stack->calls ? caller[-1].location->symbol : NULL;
    if (callee == NULL || !cf_has_prefix(callee, "runtime.mapassign"))
        return false;
    struct goc_symbolic map = goc_trace_argument(rt, caller, GOC_MAP_ARGUMENT, GOC_KIND_MAP);
    *out = (struct goc_nil_pointer){ map.text, .type = map.type, .use = GOC_NIL_WRITTEN };
    return map.text != NULL;
}

static bool has_expression(const char *line, const char *expression, const char *field)
{
    for (const char *at = strstr(line, expression); at != NULL; at = strstr(at + 1, expression)) {
        const char *rest = at + strlen(expression);
        if ((at == line || (!is_name_part(at[-1]) && at[-1] != '.')) && !is_name_part(*rest) &&
            (field == NULL || starts_with_word(rest, field)))
            return true;
    }
    return false;
}

void goc_choose_expression(struct goc_nil_pointer *pointer, const char *line)
{
    const char *const fields[] = { pointer->field, NULL };
    for (size_t i = 0; i < CF_COUNT(fields) && pointer->alternative != NULL; i++) {
        bool first = has_expression(line, pointer->expression, fields[i]);
        if (first == has_expression(line, pointer->alternative, fields[i]))
            continue;
        pointer->expression = first ? pointer->expression : pointer->alternative;
        pointer->alternative = NULL;
        pointer->ambiguous = false;
    }
}
