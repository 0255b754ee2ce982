#include "analyzer/analysis/crash/symbolic.h"

#include "corefile/base/limits.h"

#include <inttypes.h>

static const struct goc_symbolic nothing;

static struct goc_symbolic symbolic_of(enum goc_symbolic_form form, const char *text, const struct goc_type *type,
                                       int64_t offset)
{
    return text != NULL && type != NULL ? (struct goc_symbolic){ form, text, type, offset } : nothing;
}

static struct goc_symbolic element_at(struct goc_runtime *rt, const char *text, const struct goc_type *elem,
                                      int64_t offset)
{
    if (elem->size == 0 || offset < 0)
        return nothing;
    text = cf_arena_printf(rt->query->arena, "%s[%" PRIu64 "]", text, (uint64_t)offset / elem->size);
    return symbolic_of(GOC_SYMBOLIC_CONTENTS, text, elem, (int64_t)((uint64_t)offset % elem->size));
}

/* A closure has no name of its own, and holds the address of a variable that it captures by reference. */
static struct goc_symbolic field_at(struct goc_runtime *rt, struct goc_symbolic whole)
{
    const struct goc_type_parts *parts = goc_type_parts(whole.type);
    for (size_t i = 0; i < parts->field_count; i++) {
        const struct goc_field *field = &parts->fields[i];
        uint64_t offset = (uint64_t)whole.offset - field->offset;
        if (offset >= field->type->size)
            continue;
        if (field->name[0] == '&')
            return symbolic_of(GOC_SYMBOLIC_ADDRESS, field->name + 1, goc_type_parts(field->type)->elem, 0);
        const char *text =
            cf_arena_printf(rt->query->arena, "%s%s%s", whole.text, *whole.text != '\0' ? "." : "", field->name);
        return symbolic_of(GOC_SYMBOLIC_CONTENTS, text, field->type, (int64_t)offset);
    }
    return nothing;
}

struct goc_symbolic goc_symbolic_narrow(struct goc_runtime *rt, struct goc_symbolic contents)
{
    for (int depth = 0; contents.form == GOC_SYMBOLIC_CONTENTS; depth++) {
        if ((uint64_t)contents.offset >= contents.type->size || depth > CF_MAX_NESTING)
            return nothing;
        if (contents.type->kind == GOC_KIND_STRUCT)
            contents = field_at(rt, contents);
        else if (contents.type->kind == GOC_KIND_ARRAY)
            contents = element_at(rt, contents.text, goc_type_parts(contents.type)->elem, contents.offset);
        else
            break;
    }
    return contents;
}

/* As in Go, a field or element is selected through a pointer without a star. */
static struct goc_symbolic as_address(struct goc_runtime *rt, struct goc_symbolic word)
{
    word = goc_symbolic_narrow(rt, word);
    if (word.form != GOC_SYMBOLIC_CONTENTS)
        return word;
    const struct goc_type *elem = goc_type_parts(word.type)->elem;
    if (word.offset == 0 && word.type->kind == GOC_KIND_SLICE)
        return symbolic_of(GOC_SYMBOLIC_ELEMENTS, word.text, elem, 0);
    if (word.offset != 0 || word.type->kind != GOC_KIND_POINTER)
        return nothing;
    bool implicit = elem->kind == GOC_KIND_STRUCT || elem->kind == GOC_KIND_ARRAY;
    const char *text = implicit ? word.text : cf_arena_printf(rt->query->arena, "(*%s)", word.text);
    return text != NULL ? (struct goc_symbolic){ GOC_SYMBOLIC_ADDRESS, text, elem, 0, word.text, word.type } : nothing;
}

struct goc_symbolic goc_symbolic_add(struct goc_runtime *rt, struct goc_symbolic word, int64_t offset)
{
    word = as_address(rt, word);
    word.offset = (int64_t)((uint64_t)word.offset + (uint64_t)offset);
    return word;
}

static struct goc_symbolic place_global(struct goc_runtime *rt, struct goc_symbolic address)
{
    struct goc_global global;
    if (address.form != GOC_SYMBOLIC_CONSTANT)
        return address;
    if (address.offset == 0 || goc_global_at(rt->types, (cf_addr)address.offset, &global) != CF_OK)
        return nothing;
    return symbolic_of(GOC_SYMBOLIC_ADDRESS, global.name, global.type, address.offset - (int64_t)global.addr);
}

struct goc_symbolic goc_symbolic_load(struct goc_runtime *rt, struct goc_symbolic address)
{
    /* Code in a plugin finds its globals through a table of addresses. */
    cf_addr entry = 0;
    if (address.form == GOC_SYMBOLIC_CONSTANT && place_global(rt, address).form == GOC_SYMBOLIC_UNKNOWN &&
        cf_mem_word(rt->mem, (cf_addr)address.offset, &entry) == CF_OK)
        return (struct goc_symbolic){ GOC_SYMBOLIC_CONSTANT, .offset = (int64_t)entry };
    address = place_global(rt, as_address(rt, address));
    if (address.form == GOC_SYMBOLIC_ELEMENTS)
        return element_at(rt, address.text, address.type, address.offset);
    return symbolic_of(GOC_SYMBOLIC_CONTENTS, address.text, address.type, address.offset);
}

struct goc_symbolic goc_symbolic_index(struct goc_runtime *rt, struct goc_symbolic address, const char *index,
                                       int64_t offset)
{
    address = place_global(rt, as_address(rt, address));
    if (address.form == GOC_SYMBOLIC_UNKNOWN)
        return nothing;
    address.offset += offset;
    while (address.form != GOC_SYMBOLIC_ELEMENTS && address.form != GOC_SYMBOLIC_UNKNOWN &&
           address.type->kind == GOC_KIND_STRUCT && strlen(address.text) < CF_MAX_TYPE_NAME)
        address = field_at(rt, address);
    if (address.form == GOC_SYMBOLIC_UNKNOWN ||
        (address.form != GOC_SYMBOLIC_ELEMENTS && address.type->kind != GOC_KIND_ARRAY))
        return nothing;
    const struct goc_type *elem =
        address.form == GOC_SYMBOLIC_ELEMENTS ? address.type : goc_type_parts(address.type)->elem;
    bool plain = elem->size == rt->mem->word_size && address.offset == 0;
    const char *text = cf_arena_printf(rt->query->arena, "%s[%s]", address.text, plain ? index : "...");
    if (elem->size == 0 || address.offset < 0)
        return nothing;
    return symbolic_of(GOC_SYMBOLIC_CONTENTS, text, elem, (int64_t)((uint64_t)address.offset % elem->size));
}
