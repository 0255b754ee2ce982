#include "analyzer/analysis/requests/unclosed.h"

#include "analyzer/analysis/lookup/slots.h"
#include "analyzer/binary/code/disasm.h"
#include "analyzer/runtime/data/follow.h"
#include "analyzer/snapshot/authorship.h"

enum {
    MAX_WRAPPERS = 3,
    MAX_FUNCTION_SIZE = 64 << 10,
    BYTES_PER_STEP = 64
};

#define SQL "database/sql."
#define CLIENT "net/http.(*Client)."

/* A function that opens and never closes. */
struct opener {
    const struct goc_location *call;
    bool passes_on; /* a caller closes for it */
    struct opener *callee;
};

struct search {
    struct goc_runtime *rt;
    enum goc_closable what;
    struct goc_disasm *disasm;
    struct cf_arena scratch;
    uint64_t body_offset;
    CF_VEC(struct goc_func) own;
    struct cf_map library; /* the entries of the functions that open one */
    struct cf_map callees; /* the openers whose callers are looked for, by entry */
    struct cf_map seen;
    CF_VEC(struct opener *) openers;
};

/* What one function's instructions do. */
struct uses {
    const struct goc_location *opens;
    struct opener *callee;
    bool closes;
    bool consumes; /* it reads the Rows itself, so it does not pass them on */
    bool loads_body;
    bool calls_first_method;
};

static const char *const library_openers[] = {
    [GOC_CLOSABLE_ROWS] = SQL "(*DB).Query|" SQL "(*DB).QueryContext|" SQL "(*Tx).Query|" SQL "(*Tx).QueryContext|" SQL
                              "(*Stmt).Query|" SQL "(*Stmt).QueryContext|" SQL "(*Conn).QueryContext",
    [GOC_CLOSABLE_BODY] = CLIENT "Do|" CLIENT "do|" CLIENT "Get|" CLIENT "Post|" CLIENT "PostForm|net/http.Get|"
                                 "net/http.Post|net/http.PostForm",
};

static bool is_own(const char *name, const char *module)
{
    size_t length = module != NULL ? strlen(module) : 0;
    return goc_is_in_package(name, "main") ||
           (length > 0 && strncmp(name, module, length) == 0 && (name[length] == '.' || name[length] == '/'));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct goc_func *)a)->name, ((const struct goc_func *)b)->name);
}

static enum cf_status list_functions(struct search *s)
{
    const struct goc_module *module = &s->rt->program->modules.items[0];
    struct goc_func func;
    for (size_t i = 0; goc_func_by_index(module, i, &func); i++) {
        if (func.name == NULL || func.end - func.entry > MAX_FUNCTION_SIZE)
            continue;
        if (is_own(func.name, module->binary->build.module))
            CF_TRY(CF_PUSH(&s->scratch, &s->own, func));
        else if (goc_function_matches(func.name, library_openers[s->what]))
            CF_TRY(cf_map_put(&s->scratch, &s->library, func.entry, s));
    }
    CF_SORT(&s->own, compare_names);
    return CF_OK;
}

static bool is_opener(void *context, cf_addr target)
{
    const struct search *s = context;
    return cf_map_get(&s->library, target) != NULL || cf_map_get(&s->callees, target) != NULL;
}

/* NULL if the call is part of an inlined function that closes by itself, such as QueryRow. */
static const struct goc_location *opening_call(const struct search *s, cf_addr pc)
{
    const struct goc_site *site = goc_site_at(s->rt->program, pc);
    for (size_t i = 0; site != NULL && i < site->depth; i++) {
        const struct goc_location *location = &site->locations[i];
        if (!goc_is_standard_location(location))
            return location->wrapper ? NULL : location;
        if (!goc_function_matches(location->symbol, library_openers[s->what]))
            break;
    }
    return NULL;
}

static void note_call(struct search *s, const struct goc_insn *insn, struct uses *uses)
{
    struct goc_func callee;
    if (uses->opens == NULL && is_opener(s, insn->target)) {
        uses->opens = opening_call(s, insn->address);
        uses->callee = cf_map_get(&s->callees, insn->target);
    } else if (s->what == GOC_CLOSABLE_ROWS && goc_func_at(s->rt->program, insn->target, &callee)) {
        uses->closes |= goc_function_matches(callee.name, SQL "(*Rows).Close|" SQL "(*Rows).close");
        uses->consumes |= goc_function_matches(callee.name, SQL "(*Rows).Next");
    }
}

/* Body.Close is an indirect call of the first method in an itab. Other calls look the same, and clear a function too.
 */
static enum cf_status read_uses(struct search *s, const struct goc_func *func, struct uses *uses)
{
    uint64_t first_method = 2 * (uint64_t)s->rt->mem->word_size + 2 * sizeof(uint32_t);
    struct goc_insn insn;
    CF_TRY(goc_spend(s->rt->query, func->end - func->entry));
    for (cf_addr pc = func->entry; pc < func->end; pc += CF_MAX(insn.size, 1)) {
        CF_TRY(goc_disasm_at(s->disasm, pc, &insn));
        if (insn.flow == GOC_FLOW_CALL && insn.target != 0)
            note_call(s, &insn, uses);
        if (s->what != GOC_CLOSABLE_BODY || insn.width == 0 || insn.writes_memory || insn.base == s->rt->arch->sp_reg)
            continue;
        uses->loads_body |= (uint64_t)insn.offset == s->body_offset;
        uses->calls_first_method |= (uint64_t)insn.offset == first_method;
    }
    return CF_OK;
}

/* A closure, a deferred call or the body of a loop over a function. By name, these sort right after `func`. */
static bool is_part_of(const struct goc_func *inner, const struct goc_func *func)
{
    size_t length = strlen(func->name);
    return strncmp(inner->name, func->name, length) == 0 && (inner->name[length] == '.' || inner->name[length] == '-');
}

static enum cf_status read_family(struct search *s, const struct goc_func *func, struct uses *uses)
{
    CF_TRY(read_uses(s, func, uses));
    for (const struct goc_func *inner = func + 1; inner < s->own.items + s->own.len && is_part_of(inner, func);
         inner++) {
        struct uses more = *uses;
        CF_TRY(read_uses(s, inner, &more));
        more.opens = uses->opens;
        more.callee = uses->callee;
        *uses = more;
    }
    uses->closes |= uses->loads_body && uses->calls_first_method;
    return CF_OK;
}

/* Finds the callers of the library's functions, or of the last round's openers, which may only be wrappers. */
static enum cf_status search_round(struct search *s)
{
    struct cf_map found = { 0 };
    CF_EACH (func, &s->own) {
        struct uses uses = { 0 };
        CF_TRY(goc_spend(s->rt->query, (func->end - func->entry) / BYTES_PER_STEP));
        if (cf_map_get(&s->seen, func->entry) != NULL ||
            !goc_disasm_may_call(s->disasm, (struct goc_range){ func->entry, func->end }, is_opener, s))
            continue;
        CF_TRY(read_family(s, func, &uses));
        if (uses.opens == NULL)
            continue;
        CF_TRY(cf_map_put(&s->scratch, &s->seen, func->entry, func));
        for (struct opener *callee = uses.callee; callee != NULL; callee = callee->callee)
            callee->passes_on |= uses.closes || uses.consumes;
        if (uses.closes)
            continue;
        struct opener *opener = CF_NEW(&s->scratch, struct opener, 1);
        CF_TRY(opener != NULL ? CF_PUSH(&s->scratch, &s->openers, opener) : CF_NO_MEMORY);
        *opener = (struct opener){ uses.opens, .callee = uses.callee };
        CF_TRY(uses.consumes ? CF_OK : cf_map_put(&s->scratch, &found, func->entry, opener));
    }
    s->library = (struct cf_map){ 0 };
    s->callees = found;
    return CF_OK;
}

static enum cf_status find(struct search *s, goc_location_vec *out)
{
    struct goc_field body = { 0 };
    if (s->what == GOC_CLOSABLE_BODY)
        CF_TRY(goc_find_field(goc_type_named(s->rt->types, "net/http.Response"), "Body", &body));
    s->body_offset = body.offset;
    CF_TRY(list_functions(s));
    for (int i = 0; i <= MAX_WRAPPERS && s->library.len + s->callees.len > 0; i++)
        CF_TRY(search_round(s));
    /* Of each chain of wrappers, the first function that nobody closes for. */
    CF_EACH (opener, &s->openers) {
        bool is_repeat = false; /* an inlined copy */
        CF_EACH (call, out)
            is_repeat |= (*call)->line == (*opener)->call->line && (*call)->file == (*opener)->call->file;
        if (!is_repeat && !(*opener)->passes_on && ((*opener)->callee == NULL || (*opener)->callee->passes_on))
            CF_TRY(CF_PUSH(s->rt->query->arena, out, (*opener)->call));
    }
    return CF_OK;
}

enum cf_status goc_find_unclosed(struct goc_runtime *rt, enum goc_closable what, goc_location_vec *out)
{
    struct search search = { rt, what };
    CF_TRY(goc_disasm_open(rt->arch, rt->mem, &search.disasm));
    enum cf_status status = find(&search, out);
    goc_disasm_close(search.disasm);
    cf_arena_fini(&search.scratch);
    return status;
}
