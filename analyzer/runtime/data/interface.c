#include "analyzer/runtime/data/interface.h"

#include "analyzer/types/descriptor.h"

struct first_word {
    struct goc_runtime *rt;
    bool has_methods;
    cf_addr word;
};

static enum cf_status read_dynamic_type(void *input, void *result)
{
    const struct first_word *first = input;
    struct goc_runtime *rt = first->rt;
    cf_addr addr = first->word;
    if (first->has_methods)
        CF_TRY(goc_itab_type(rt->mem, first->word, &addr));
    struct goc_descriptor descriptor;
    CF_TRY(goc_descriptor_read(rt->mem, &rt->release, addr, &descriptor));
    const struct goc_type *type = goc_type_of_descriptor(rt->types, addr);
    if (type == NULL || type->kind == GOC_KIND_INTERFACE || (descriptor.direct && type->size != rt->mem->word_size))
        return CF_INVALID;
    *(struct goc_dynamic *)result = (struct goc_dynamic){ addr, type, descriptor.direct };
    return CF_OK;
}

enum cf_status goc_dynamic_type(struct goc_runtime *rt, bool has_methods, cf_addr first_word, struct goc_dynamic *out)
{
    static const struct goc_memo by_itab = { sizeof *out, read_dynamic_type };
    static const struct goc_memo by_descriptor = { sizeof *out, read_dynamic_type };
    if (first_word == 0) {
        *out = (struct goc_dynamic){ 0 };
        return CF_OK;
    }
    enum cf_status status;
    const struct goc_dynamic *dynamic = goc_memo_at(rt->query, has_methods ? &by_itab : &by_descriptor, first_word,
                                                    &(struct first_word){ rt, has_methods, first_word }, &status);
    if (dynamic != NULL)
        *out = *dynamic;
    return status;
}

struct goc_value goc_eface_at(struct goc_runtime *rt, cf_addr addr)
{
    static const struct goc_type narrow = { .name = "interface {}", .kind = GOC_KIND_INTERFACE, .size = 8 };
    static const struct goc_type wide = { .name = "interface {}", .kind = GOC_KIND_INTERFACE, .size = 16 };
    return goc_value_at(rt, rt->mem->word_size == sizeof(uint64_t) ? &wide : &narrow, addr);
}

static inline enum cf_status read_words(const struct goc_value *interface, struct goc_dynamic *dynamic, cf_addr *data)
{
    cf_addr first = 0;
    CF_TRY(interface->status);
    CF_TRY(interface->type->kind == GOC_KIND_INTERFACE ? goc_read_word(*interface, 0, &first) : CF_INVALID);
    CF_TRY(first != 0 ? goc_dynamic_type(interface->rt, goc_type_parts(interface->type)->has_methods, first, dynamic)
                      : CF_NIL);
    return goc_read_word(*interface, 1, data);
}

struct goc_value goc_dynamic_value(struct goc_value interface)
{
    struct goc_runtime *rt = interface.rt;
    struct goc_dynamic dynamic;
    cf_addr data = 0;
    enum cf_status status = read_words(&interface, &dynamic, &data);
    if (status != CF_OK)
        return goc_failed_value(rt, status);
    if (!dynamic.direct || goc_has_address(interface))
        return goc_value_at(rt, dynamic.type, dynamic.direct ? interface.addr + rt->mem->word_size : data);
    return goc_value_part(interface, dynamic.type, rt->mem->word_size);
}
