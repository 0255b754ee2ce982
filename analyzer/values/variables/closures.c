#include "analyzer/values/variables/closures.h"

#include "analyzer/binary/code/operands.h"
#include "analyzer/types/descriptor.h"

enum {
    STEP = 4,
    LONGEST_ALLOCATION = 56, /* bytes of code that pass the type, call the allocator and load the function */
    MOST_CREATORS = 6,
};

struct creator {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    struct goc_func func;
    struct cf_bytes code;
};

static struct goc_operands operands_of(const struct creator *c, size_t start, size_t end, struct goc_range within)
{
    struct goc_operands found;
    struct cf_bytes code = cf_bytes_slice(c->code, start, end - start);
    if (goc_operands_scan(c->rt->arch, code, c->func.entry + start, within, c->arena, &found) != CF_OK)
        return (struct goc_operands){ 0 };
    return found;
}

/* Where the creator's first reference to `addr` ends; 0 if it has none. */
static size_t end_of_reference(const struct creator *c, cf_addr addr)
{
    struct goc_range only = { addr, addr + 1 };
    if (operands_of(c, 0, c->code.size, only).addrs.len == 0)
        return 0;
    size_t low = 0;
    size_t high = c->code.size / STEP;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (operands_of(c, 0, middle * STEP, only).addrs.len == 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low * STEP;
}

static const struct goc_type *closure_struct_at(struct goc_runtime *rt, cf_addr addr)
{
    struct goc_descriptor descriptor;
    if (goc_descriptor_read(rt->mem, &rt->release, addr, &descriptor) != CF_OK || descriptor.kind != GOC_KIND_STRUCT ||
        descriptor.named)
        return NULL;
    const struct goc_type *type = goc_type_of_descriptor(rt->types, addr);
    const struct goc_field *first =
        type != NULL && goc_type_parts(type)->field_count > 0 ? goc_type_parts(type)->fields : NULL;
    return first != NULL && (strcmp(first->name, "F") == 0 || strcmp(first->name, ".F") == 0) ? type : NULL;
}

/* The compiler stores the function's address right after it has allocated the struct. */
static const struct goc_type *allocated_in(struct creator *c, cf_addr closure)
{
    const struct goc_module *module = c->func.module;
    c->code = cf_image_bytes_at(module->binary->image, c->func.entry - module->bias);
    c->code = cf_bytes_slice(c->code, 0, c->func.end - c->func.entry);
    size_t end = end_of_reference(c, closure);
    for (size_t length = STEP; length <= CF_MIN(end, LONGEST_ALLOCATION); length += STEP) {
        struct goc_operands types = operands_of(c, end - length, end, module->types);
        CF_EACH (addr, &types.addrs) {
            const struct goc_type *type = closure_struct_at(c->rt, *addr);
            if (type != NULL)
                return type;
        }
    }
    return NULL;
}

/* Its name starts with that of the function that makes it: main.serve.func1, or main.serve.inlined.func1.2. */
const struct goc_type *goc_closure_struct(struct goc_runtime *rt, const struct goc_func *func)
{
    struct cf_arena arena = { 0 };
    struct creator creator = { .rt = rt, .arena = &arena };
    const struct goc_type *type = NULL;
    char *name = cf_arena_copy(&arena, func->name, strlen(func->name));
    for (int tries = 0; name != NULL && type == NULL && tries < MOST_CREATORS; tries++) {
        char *dot = strrchr(name, '.');
        if (dot == NULL || dot == strchr(name, '.'))
            break;
        *dot = '\0';
        if (goc_func_named(rt->program, name, &creator.func))
            type = allocated_in(&creator, func->entry);
    }
    cf_arena_fini(&arena);
    return type;
}
