#include "analyzer/binary/program.h"

#include "corefile/base/limits.h"
#include "corefile/base/text.h"

void goc_program_fini(struct goc_program *program)
{
    cf_arena_fini(&program->arena);
    *program = (struct goc_program){ 0 };
}

bool goc_func_at(const struct goc_program *program, cf_addr pc, struct goc_func *out)
{
    CF_EACH (module, &program->modules)
        if (goc_range_has(module->text, pc))
            return goc_module_func_at(module, pc, out);
    return false;
}

/* The bracket that closes `open`, or NULL. */
static const char *closing_bracket(const char *open)
{
    size_t depth = 0;
    for (const char *c = open; *c != '\0'; c++) {
        depth += *c == '[';
        if (*c == ']' && --depth == 0)
            return c;
    }
    return NULL;
}

/* The traceback hides type arguments, and calls gopanic by its name in the language. */
static const char *traceback_name(struct goc_program *program, const char *symbol)
{
    if (strcmp(symbol, "runtime.gopanic") == 0)
        return "panic";
    const char *open = strchr(symbol, '[');
    const char *last = strrchr(symbol, ']');
    if (open == NULL || last == NULL || last < open)
        return symbol;
    struct cf_text name = cf_text_begin(&program->arena);
    cf_text_printf(&name, "%.*s[...]", (int)(open - symbol), symbol);
    const char *close = program->generic_methods ? closing_bracket(open) : NULL;
    const char *second = close != NULL ? strchr(close, '[') : NULL;
    if (second != NULL && second < last)
        cf_text_printf(&name, "%.*s[...]", (int)(second - close - 1), close + 1);
    cf_text_printf(&name, "%s", last + 1);
    return name.failed ? symbol : cf_text_finish(&name);
}

static size_t locate(struct goc_program *program, const struct goc_func *func, cf_addr pc,
                     struct goc_location locations[CF_MAX_NESTING])
{
    for (size_t depth = 0;; depth++) {
        struct goc_inlined_call call;
        bool inlined = depth + 1 < CF_MAX_NESTING && goc_func_inlined_call(func, pc, &call);
        if (!inlined)
            call = (struct goc_inlined_call){ .name = func->name, .start_line = func->start_line, .id = func->id };
        locations[depth] = (struct goc_location){
            .function = traceback_name(program, call.name),
            .symbol = call.name,
            .pc = pc,
            .start_line = call.start_line,
            .inlined = inlined,
            .wrapper = call.id == program->wrapper_id,
        };
        bool standard = goc_is_standard_package(goc_package_of(call.name), &func->module->binary->build);
        locations[depth].author = standard ? GOC_AUTHOR_GO : GOC_AUTHOR_PROGRAM;
        goc_func_position(func, pc, &locations[depth]);
        if (!inlined)
            return depth + 1;
        pc = call.parent_pc;
    }
}

static const struct goc_site *new_site(struct goc_program *program, cf_addr pc)
{
    struct goc_func func;
    if (!goc_func_at(program, pc, &func))
        return NULL;
    struct goc_location locations[CF_MAX_NESTING];
    size_t depth = locate(program, &func, pc, locations);
    struct goc_site *site = cf_arena_alloc(&program->arena, 1, sizeof *site + depth * sizeof locations[0]);
    if (site == NULL)
        return NULL;
    site->pc = pc;
    site->func = func;
    site->role = goc_frame_role_by_name(func.name);
    site->sp_delta = goc_func_sp_delta(&func, pc);
    site->return_sp_delta = goc_func_sp_delta(&func, pc + 1);
    site->depth = depth;
    memcpy(site->locations, locations, depth * sizeof locations[0]);
    return cf_map_put(&program->arena, &program->sites, pc, site) == CF_OK ? site : NULL;
}

const struct goc_site *goc_site_at(struct goc_program *program, cf_addr pc)
{
    const struct goc_site *site = cf_map_get(&program->sites, pc);
    return site != NULL ? site : new_site(program, pc);
}
