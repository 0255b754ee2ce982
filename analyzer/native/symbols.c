#include "analyzer/native/symbols.h"

#include "analyzer/native/pe_module.h"

/* Of two names for one function, people know the one with fewer underscores: raise, not __GI_raise. */
static bool is_plainer(const char *name, const char *other)
{
    size_t underscores = strspn(name, "_");
    size_t other_underscores = strspn(other, "_");
    return underscores != other_underscores ? underscores < other_underscores : strlen(name) < strlen(other);
}

/* Keeps the last function that starts at or before `pc`. One without a size has `end` 0. */
static void find_nearest(const struct cf_image *image, cf_addr pc, struct goc_native_symbol *best)
{
    struct cf_symbol symbol;
    for (struct cf_symbol_walk walk = { CF_SYMBOL_CODE };
         image != NULL && cf_image_next_symbol(image, &walk, &symbol);) {
        cf_addr start = symbol.address;
        if (start > pc || start < best->start)
            continue;
        cf_addr end = symbol.size != 0 ? start + symbol.size : 0;
        if (best->name == NULL || start > best->start || (end != 0 && best->end == 0) ||
            (end == best->end && is_plainer(symbol.name, best->name)))
            *best = (struct goc_native_symbol){ symbol.name, start, end };
    }
}

/* NULL unless it is a file of its own. */
static const struct cf_image *separate_debug_image(const struct goc_object *object)
{
    return object->debug_image != object->image ? object->debug_image : NULL;
}

bool goc_object_symbol_at(struct goc_native *native, struct goc_object *object, cf_addr pc,
                          struct goc_native_symbol *out)
{
    enum {
        UNSIZED_REACH = 256 /* such symbols are short assembly routines */
    };
    goc_object_find_debug_file(native, object);
    struct goc_native_symbol best = { 0 };
    find_nearest(object->image, pc - object->bias, &best);
    find_nearest(separate_debug_image(object), pc - object->bias, &best);
    cf_addr end = best.end != 0 ? best.end : best.start + UNSIZED_REACH;
    if (object->loaded->ids.pe[0] != '\0')
        return goc_pe_symbol_at(native->process, object->loaded,
                                (struct goc_native_symbol){ best.name, best.start + object->bias }, pc, &native->arena,
                                out);
    if (best.name == NULL || pc - object->bias >= end)
        return false;
    *out = (struct goc_native_symbol){ best.name, best.start + object->bias, end + object->bias };
    return true;
}

static bool find_named(const struct cf_image *image, const char *name, cf_addr *out)
{
    struct cf_symbol symbol;
    for (struct cf_symbol_walk walk = { CF_SYMBOL_DATA };
         image != NULL && cf_image_next_symbol(image, &walk, &symbol);) {
        if (strcmp(symbol.name, name) == 0) {
            *out = symbol.address;
            return true;
        }
    }
    return false;
}

bool goc_object_symbol_named(struct goc_object *object, const char *name, cf_addr *out)
{
    if (!find_named(object->image, name, out) && !find_named(separate_debug_image(object), name, out))
        return false;
    *out += object->bias;
    return true;
}
