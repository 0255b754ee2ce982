#include "analyzer/analysis/print/print.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/analysis/objects/instances.h"
#include "analyzer/values/expr/bind.h"
#include "analyzer/values/expr/evaluate.h"
#include "analyzer/values/expr/type_name.h"
#include "analyzer/values/variables/arguments.h"

#include <inttypes.h>

#define OF_GOROUTINE " of goroutine "

enum {
    MAX_FRAMES_TRIED = 100
};

struct resolver {
    struct goc_target *target;
    struct goc_print_request request;
    const struct goc_g *g;
    struct goc_answer *answer;
    struct cf_error *error;
};

/* The length of the first `count` dotted parts, not counting dots in an import path; 0 if there are fewer. */
static size_t parts_length(const char *name, int count)
{
    const char *at = cf_base_name(name);
    for (int i = 0; i < count; i++) {
        if (*at == '\0')
            return 0;
        at += (i > 0) + strcspn(at + (i > 0), ".");
    }
    return (size_t)(at - name);
}

/* Once a name has been found in a frame, the expression's other names are looked for there alone. */
static enum cf_status find_local(struct resolver *r, const char *name, size_t length, struct goc_value *out)
{
    struct goc_runtime *rt = r->target->rt;
    const struct goc_stack *stack = goc_stack_of(rt, r->g);
    int64_t only = r->answer->call != NULL ? (int64_t)r->answer->frame : r->request.frame;
    struct goc_call_walk walk;
    goc_calls_begin(&walk, rt, r->g);
    for (size_t i = 0; i < stack->len; i++) {
        struct goc_locals locals = { 0 };
        if (only >= 0 ? (int64_t)i != only : stack->calls[i].system)
            continue;
        if (!goc_calls_seek(&walk, stack, i))
            break;
        CF_TRY(goc_read_locals(&walk, r->target->query->arena, &locals));
        CF_TRY(goc_recover_arguments(&walk, true, r->target->query->arena, &locals));
        CF_EACH (local, &locals.all) {
            const char *own = local->variable->name;
            if (!local->shadowed && strncmp(own, name, length) == 0 && own[length] == '\0') {
                *out = local->value;
                r->answer->source = CF_MAX(r->answer->source, local->source);
                r->answer->call = &stack->calls[i];
                r->answer->goroutine = r->g->id;
                r->answer->frame = i;
                return CF_OK;
            }
        }
    }
    return CF_NOT_FOUND;
}

static bool use_global(struct resolver *r, const char *package, const char *name, size_t length, struct goc_value *out)
{
    struct goc_global global;
    const char *symbol = cf_arena_printf(r->target->query->arena, "%s%.*s", package, (int)length, name);
    if (symbol == NULL || goc_global_named(r->target->rt->types, symbol, &global) != CF_OK || global.type == NULL ||
        global.addr == 0)
        return false;
    *out = goc_value_at(r->target->rt, global.type, global.addr);
    return true;
}

/* The length of `name` that spells `symbol`, in which the linker wrote some dots as %2e; 0 if it does not. */
static size_t match_symbol(const char *symbol, const char *name)
{
    const char *at = name;
    for (; *symbol != '\0'; at++) {
        bool escaped = cf_has_prefix(symbol, "%2e") && *at == '.';
        if (!escaped && *symbol != *at)
            return 0;
        symbol += escaped ? strlen("%2e") : 1;
    }
    return *at == '\0' || *at == '.' ? (size_t)(at - name) : 0;
}

/* For http.DefaultClient, and for variables that are linked under another package's name. */
static enum cf_status search_globals(struct resolver *r, const char *name, struct goc_value *out, size_t *used)
{
    const struct goc_global *globals = NULL;
    const struct goc_global *found = NULL;
    size_t count = 0;
    CF_TRY(goc_globals(r->target->rt->types, &globals, &count));
    for (const struct goc_global *global = globals; global != NULL && global < globals + count; global++) {
        size_t length = CF_MAX(match_symbol(global->name, name), match_symbol(cf_base_name(global->name), name));
        if (length == 0 || global->type == NULL)
            continue;
        if (found != NULL && strcmp(found->name, global->name) != 0)
            return cf_fail(r->error, CF_INVALID, "%.*s could be %s or %s; write the one you mean", (int)length, name,
                           found->name, global->name);
        found = global;
        *used = length;
    }
    if (found != NULL)
        *out = goc_value_at(r->target->rt, found->type, found->addr);
    return found != NULL ? CF_OK : CF_NOT_FOUND;
}

static enum cf_status find_global(struct resolver *r, const char *name, struct goc_value *out, size_t *used)
{
    *used = parts_length(name, 2);
    if (*used != 0 && use_global(r, "", name, *used, out))
        return CF_OK;
    *used = parts_length(name, 1);
    return use_global(r, "main.", name, *used, out) ? CF_OK : CF_NOT_FOUND;
}

enum cf_status goc_resolve_global(void *context, const char *name, struct goc_value *out, size_t *used)
{
    const struct goc_global_scope *scope = context;
    struct resolver r = { scope->target, .error = scope->error };
    enum cf_status status = find_global(&r, name, out, used);
    if (status == CF_NOT_FOUND)
        status = search_globals(&r, name, out, used);
    if (status != CF_NOT_FOUND)
        return status;
    return cf_fail(scope->error, status,
                   "%s is no field of %s, and no global; without --fields, `gocore objects` shows the fields", name,
                   scope->type);
}

/* The heap's paths start at a type where it has one object, as in main.Server.cache. */
static enum cf_status find_only_instance(struct resolver *r, const char *name, struct goc_value *out, size_t *used)
{
    struct cf_arena *arena = r->target->query->arena;
    /* A package's own name can hold a dot, as yaml.v3 does. */
    for (int parts = 2; parts <= 3 && (*used = parts_length(name, parts)) != 0; parts++) {
        const char *spelled = cf_arena_copy(arena, name, *used);
        const struct goc_type *type = spelled != NULL ? goc_type_spelled(r->target->rt, arena, spelled) : NULL;
        if (type != NULL)
            return goc_only_instance(r->target, spelled, r->error, out);
    }
    return CF_NOT_FOUND;
}

static enum cf_status fail_for_name(const struct resolver *r, const char *name)
{
    if (!goc_types_have_dwarf(r->target->rt->types))
        return cf_fail(r->error, CF_NOT_FOUND,
                       "cannot find %s: the binary is stripped of DWARF, which holds the names of variables; give "
                       "--debug-file, or print (*T)(0xADDR)",
                       name);
    struct goc_package package = goc_package_of(name);
    bool qualified = name[package.length] == '.' && (cf_has_prefix(name, "main.") || strchr(name, '/') != NULL ||
                                                     goc_is_standard_package(package, NULL));
    if (r->g != NULL && !qualified && r->request.goroutine < 0 && r->request.frame < 0)
        return cf_fail(r->error, CF_NOT_FOUND,
                       "%.*s is in no frame of goroutine %" PRIu64 " and is no global: if it is a local there, it was "
                       "optimized away (-gcflags='all=-N -l' keeps them); for another goroutine's, add --goroutine N",
                       (int)package.length, name, r->g->id);
    if (r->request.goroutine < 0 && r->request.frame < 0)
        return cf_fail(r->error, CF_NOT_FOUND,
                       "no global is named %s (the linker drops unused ones); for a local, add --goroutine N --frame K",
                       name);
    return cf_fail(r->error, CF_NOT_FOUND,
                   "no variable is named %s in %s of goroutine %" PRIu64
                   ", or it was optimized away; `gocore goroutines --locals --id %" PRIu64 "` lists them",
                   name, r->request.frame >= 0 ? "that frame" : "any frame", r->g->id, r->g->id);
}

static enum cf_status resolve(void *context, const char *name, struct goc_value *out, size_t *used)
{
    struct resolver *r = context;
    bool locals_first = r->request.goroutine >= 0 || r->request.frame >= 0;
    enum cf_status status = locals_first ? CF_NOT_FOUND : find_global(r, name, out, used);
    if (status == CF_NOT_FOUND && r->g != NULL)
        status = find_local(r, name, *used = parts_length(name, 1), out);
    if (status == CF_NOT_FOUND && locals_first)
        status = find_global(r, name, out, used);
    if (status == CF_NOT_FOUND)
        status = search_globals(r, name, out, used);
    if (status == CF_NOT_FOUND)
        status = find_only_instance(r, name, out, used);
    return status == CF_NOT_FOUND ? fail_for_name(r, name) : status;
}

static enum cf_status choose_goroutine(struct resolver *r)
{
    struct goc_print_request request = r->request;
    const struct goc_verdict *verdict = request.goroutine < 0 ? goc_verdict(r->target) : NULL;
    r->g = request.goroutine >= 0                          ? goc_g_by_id(r->target->rt, (uint64_t)request.goroutine)
           : verdict != NULL && verdict->goroutine != NULL ? verdict->goroutine->g
                                                           : NULL;
    if (r->g == NULL && request.goroutine >= 0)
        return cf_fail(r->error, CF_NOT_FOUND, "there is no goroutine %" PRId64 "; `gocore goroutines` lists them",
                       request.goroutine);
    if (r->g == NULL && request.frame >= 0)
        return cf_fail(r->error, CF_USAGE, "--frame needs --goroutine, since no goroutine crashed");
    size_t frames = request.frame >= 0 ? goc_stack_of(r->target->rt, r->g)->len : 0;
    if (request.frame >= 0 && (uint64_t)request.frame >= frames)
        return cf_fail(r->error, CF_NOT_FOUND,
                       "there is no frame %" PRId64 ": goroutine %" PRIu64 " has %zu, counted from 0", request.frame,
                       r->g->id, frames);
    return CF_OK;
}

static enum cf_status answer_in_scope(struct goc_target *target, struct goc_print_request request,
                                      struct cf_error *error, struct goc_answer *out)
{
    struct goc_answer answer = { 0 };
    struct resolver resolver = { target, request, .answer = &answer, .error = error };
    CF_TRY(choose_goroutine(&resolver));
    struct goc_evaluator evaluator = { target->rt, target->query->arena, error, resolve, &resolver };
    const struct goc_expr *expr = NULL;
    CF_TRY(goc_compile(&evaluator, request.expression, &expr));
    if (expr->operation == GOC_EXPR_CONSTANT && expr->constant.kind == GOC_SCALAR_STRING)
        return cf_fail(error, CF_USAGE, "that is a string; write a variable's name without quotes");
    CF_TRY(goc_evaluate(&evaluator, expr, &answer.value));
    *out = answer;
    return CF_OK;
}

/* Tries each frame of that function in turn. */
static enum cf_status answer_in_function(struct goc_target *target, const char *function, const char *expression,
                                         struct cf_error *error, struct goc_answer *out)
{
    enum cf_status status = cf_fail(error, CF_NOT_FOUND, "no goroutine is in %s", function);
    size_t tries = 0;
    CF_EACH (g, &goc_goroutines(target->rt)->gs) {
        const struct goc_stack *stack = goc_stack_of(target->rt, g);
        for (size_t i = 0; status != CF_OK && i < stack->len; i++) {
            const char *own = stack->calls[i].location->function;
            if (own != NULL && strcmp(own, function) == 0 && tries++ < MAX_FRAMES_TRIED)
                status = answer_in_scope(target, (struct goc_print_request){ expression, (int64_t)g->id, (int64_t)i },
                                         error, out);
        }
        if (status == CF_OK || tries >= MAX_FRAMES_TRIED)
            break;
    }
    return status;
}

/* Reports name a local as "main.serve: conn.buf" or "p.wg of goroutine 1", and both can be pasted. */
enum cf_status goc_answer_print(struct goc_target *target, struct goc_print_request request, struct cf_error *error,
                                struct goc_answer *out)
{
    if (target->rt == NULL)
        return cf_fail(
            error, CF_UNSUPPORTED,
            "cannot print values without the Go binary and its runtime; `gocore analyze` says what is missing");
    struct cf_arena *arena = target->query->arena;
    const char *text = request.expression;
    size_t word = strcspn(text, " ");
    bool names_function = word > 1 && text[word] == ' ' && text[word - 1] == ':' && memchr(text, '{', word) == NULL &&
                          (memchr(text, '[', word) == NULL) == (memchr(text, ']', word) == NULL);
    if (names_function) {
        const char *function = cf_arena_copy(arena, text, word - 1);
        return function != NULL ? answer_in_function(target, function, text + word, error, out) : CF_NO_MEMORY;
    }
    const char *suffix = strstr(text, OF_GOROUTINE);
    const char *id = suffix != NULL ? suffix + strlen(OF_GOROUTINE) : "";
    if (*id != '\0' && id[strspn(id, "0123456789")] == '\0') {
        request = (struct goc_print_request){ cf_arena_copy(arena, text, (size_t)(suffix - text)),
                                              strtoll(id, NULL, 10), -1 };
        CF_TRY(request.expression != NULL ? CF_OK : CF_NO_MEMORY);
    }
    return answer_in_scope(target, request, error, out);
}
