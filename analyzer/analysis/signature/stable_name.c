#include "analyzer/analysis/signature/stable_name.h"

#include "analyzer/binary/pclntab.h"
#include "corefile/base/text.h"

enum {
    MAX_SEARCHED_CODE = 1 << 16,
    SHORTEST_CLOSURE_SETUP = 4 /* bytes of code that take a closure's address */
};

static const char digits[] = "0123456789";

/* Without type arguments, and without the mark of the body of a range-over-func loop, which is its function's. */
static const char *without_decorations(struct cf_arena *arena, const char *name)
{
    struct cf_text out = cf_text_begin(arena);
    const char *package_end = cf_base_name(name);
    while (*name != '\0') {
        if (cf_has_prefix(name, "[...]"))
            name += strlen("[...]");
        else if (name >= package_end && cf_has_prefix(name, "-range") && strspn(name + strlen("-range"), digits) > 0)
            name += strlen("-range") + strspn(name + strlen("-range"), digits);
        else
            cf_text_append(&out, name++, 1);
    }
    return cf_text_finish(&out);
}

/* Whether the part of a name that starts here is `prefix` and a number. */
static bool is_numbered(const char *part, const char *prefix)
{
    if (!cf_has_prefix(part, prefix))
        return false;
    const char *number = part + strlen(prefix);
    size_t length = strspn(number, digits);
    return length > 0 && (number[length] == '.' || number[length] == '\0');
}

static const char *next_part(const char *part)
{
    const char *dot = part != NULL ? strchr(part, '.') : NULL;
    return dot != NULL ? dot + 1 : NULL;
}

/*
 * A closure of F is pkg.F.func2, but pkg.G.F.func5 where F was inlined into G, with G's package and G's count. So the
 * package goes, and such a closure counts as F's first: a function small enough to inline seldom has another.
 */
static const char *closure_name(struct cf_arena *arena, const char *first_part)
{
    const char *owner = NULL;
    const char *closure = NULL;
    size_t names = 0;
    for (const char *part = first_part; part != NULL; part = next_part(part)) {
        if (part != first_part && is_numbered(part, "func")) {
            closure = closure != NULL ? closure : part;
        } else if (*part != '.' && *part != '(' && !is_numbered(part, "")) {
            owner = part;
            closure = NULL;
            names++;
        }
    }
    if (owner == NULL || closure == NULL)
        return NULL;
    bool of_inlined_closure = next_part(closure) != NULL && is_numbered(next_part(closure), "func");
    if (names > 1 && !of_inlined_closure)
        closure = "func1";
    if (cf_has_prefix(owner, "glob..")) /* until Go 1.20, a closure outside any function */
        owner = "init";
    return cf_arena_printf(arena, "%.*s.%.*s", (int)strcspn(owner, "."), owner, (int)strcspn(closure, "."), closure);
}

const char *goc_stable_name(struct cf_arena *arena, const char *function)
{
    const char *name = without_decorations(arena, function);
    const char *closure = name != NULL ? closure_name(arena, next_part(cf_base_name(name))) : NULL;
    return closure != NULL ? closure : name;
}

/* The function that was inlined into `caller` and has code on the line where `closure` begins; NULL if none has. */
static const char *inlined_maker(struct goc_program *program, const struct goc_func *caller,
                                 const struct goc_func *closure)
{
    struct goc_location start = { 0 };
    goc_func_position(closure, closure->entry, &start);
    cf_addr end = CF_MIN(caller->end, caller->entry + MAX_SEARCHED_CODE);
    for (cf_addr pc = caller->entry; start.file != NULL && pc < end; pc += SHORTEST_CLOSURE_SETUP) {
        struct goc_inlined_call inlined;
        struct goc_location here = { 0 };
        if (!goc_func_inlined_call(caller, pc, &inlined) || strstr(inlined.name, ".func") != NULL)
            continue;
        goc_func_position(caller, pc, &here);
        const struct goc_site *site = here.line == start.line ? goc_site_at(program, pc) : NULL;
        if (site != NULL && here.file != NULL && strcmp(here.file, start.file) == 0)
            return site->locations[0].function;
    }
    return NULL;
}

const char *goc_stable_call_name(struct cf_arena *arena, const struct goc_line_tables *tables,
                                 const struct goc_call *call)
{
    const char *name = call->location->function;
    const char *symbol = call->location->symbol;
    const char *last = symbol != NULL ? strrchr(symbol, '.') : NULL;
    if (tables->closures_named_by_caller && call->site != NULL && !call->location->inlined && last != NULL &&
        is_numbered(last + 1, "func")) {
        struct goc_func caller;
        const char *caller_name = cf_arena_copy(arena, symbol, (size_t)(last - symbol));
        const char *maker = caller_name != NULL && goc_func_named(tables->program, caller_name, &caller)
                                ? inlined_maker(tables->program, &caller, &call->site->func)
                                : NULL;
        if (maker != NULL)
            name = cf_arena_printf(arena, "%s.func1", maker);
    }
    return name != NULL ? goc_stable_name(arena, name) : NULL;
}
