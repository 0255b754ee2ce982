#include "analyzer/analysis/crash/meaning.h"

#include "corefile/base/limits.h"

#include <inttypes.h>

static const struct goc_meaning nothing;

static struct goc_meaning meaning_of(enum goc_form form, const char *text, const struct goc_type *type, int64_t offset)
{
    return text != NULL && type != NULL ? (struct goc_meaning){ form, text, type, offset } : nothing;
}

static struct goc_meaning element_at(struct goc_runtime *rt, const char *text, const struct goc_type *elem,
                                     int64_t offset)
{
    if (elem->size == 0 || offset < 0)
        return nothing;
    text = cf_arena_printf(rt->query->arena, "%s[%" PRIu64 "]", text, (uint64_t)offset / elem->size);
    return meaning_of(GOC_MEANS_CONTENTS, text, elem, (int64_t)((uint64_t)offset % elem->size));
}

/* A closure has no name of its own, and holds the address of a variable that it captures by reference. */
static struct goc_meaning field_at(struct goc_runtime *rt, struct goc_meaning whole)
{
    const struct goc_type_parts *parts = goc_type_parts(whole.type);
    for (size_t i = 0; i < parts->field_count; i++) {
        const struct goc_field *field = &parts->fields[i];
        uint64_t offset = (uint64_t)whole.offset - field->offset;
        if (offset >= field->type->size)
            continue;
        if (field->name[0] == '&')
            return meaning_of(GOC_MEANS_ADDRESS, field->name + 1, goc_type_parts(field->type)->elem, 0);
        const char *text =
            cf_arena_printf(rt->query->arena, "%s%s%s", whole.text, *whole.text != '\0' ? "." : "", field->name);
        return meaning_of(GOC_MEANS_CONTENTS, text, field->type, (int64_t)offset);
    }
    return nothing;
}

struct goc_meaning goc_meaning_narrow(struct goc_runtime *rt, struct goc_meaning contents)
{
    for (int depth = 0; contents.form == GOC_MEANS_CONTENTS; depth++) {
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
static struct goc_meaning as_address(struct goc_runtime *rt, struct goc_meaning word)
{
    word = goc_meaning_narrow(rt, word);
    if (word.form != GOC_MEANS_CONTENTS)
        return word;
    const struct goc_type *elem = goc_type_parts(word.type)->elem;
    if (word.offset == 0 && word.type->kind == GOC_KIND_SLICE)
        return meaning_of(GOC_MEANS_ELEMENTS, word.text, elem, 0);
    if (word.offset != 0 || word.type->kind != GOC_KIND_POINTER)
        return nothing;
    bool implicit = elem->kind == GOC_KIND_STRUCT || elem->kind == GOC_KIND_ARRAY;
    const char *text = implicit ? word.text : cf_arena_printf(rt->query->arena, "(*%s)", word.text);
    return text != NULL ? (struct goc_meaning){ GOC_MEANS_ADDRESS, text, elem, 0, word.text, word.type } : nothing;
}

struct goc_meaning goc_meaning_add(struct goc_runtime *rt, struct goc_meaning word, int64_t offset)
{
    word = as_address(rt, word);
    word.offset = (int64_t)((uint64_t)word.offset + (uint64_t)offset);
    return word;
}

static struct goc_meaning place_global(struct goc_runtime *rt, struct goc_meaning address)
{
    struct goc_global global;
    if (address.form != GOC_MEANS_CONSTANT)
        return address;
    if (address.offset == 0 || goc_global_at(rt->types, (cf_addr)address.offset, &global) != CF_OK)
        return nothing;
    return meaning_of(GOC_MEANS_ADDRESS, global.name, global.type, address.offset - (int64_t)global.addr);
}

struct goc_meaning goc_meaning_load(struct goc_runtime *rt, struct goc_meaning address)
{
    /* Code in a plugin finds its globals through a table of addresses. */
    cf_addr entry = 0;
    if (address.form == GOC_MEANS_CONSTANT && place_global(rt, address).form == GOC_MEANS_NOTHING &&
        cf_mem_word(rt->mem, (cf_addr)address.offset, &entry) == CF_OK)
        return (struct goc_meaning){ GOC_MEANS_CONSTANT, .offset = (int64_t)entry };
    address = place_global(rt, as_address(rt, address));
    if (address.form == GOC_MEANS_ELEMENTS)
        return element_at(rt, address.text, address.type, address.offset);
    return meaning_of(GOC_MEANS_CONTENTS, address.text, address.type, address.offset);
}

struct goc_meaning goc_meaning_index(struct goc_runtime *rt, struct goc_meaning address, const char *index,
                                     int64_t offset)
{
    address = place_global(rt, as_address(rt, address));
    if (address.form == GOC_MEANS_NOTHING)
        return nothing;
    address.offset += offset;
    while (address.form != GOC_MEANS_ELEMENTS && address.form != GOC_MEANS_NOTHING &&
           address.type->kind == GOC_KIND_STRUCT && strlen(address.text) < CF_MAX_TYPE_NAME)
        address = field_at(rt, address);
    if (address.form == GOC_MEANS_NOTHING ||
        (address.form != GOC_MEANS_ELEMENTS && address.type->kind != GOC_KIND_ARRAY))
        return nothing;
    const struct goc_type *elem =
        address.form == GOC_MEANS_ELEMENTS ? address.type : goc_type_parts(address.type)->elem;
    bool plain = elem->size == rt->mem->word_size && address.offset == 0;
    const char *text = cf_arena_printf(rt->query->arena, "%s[%s]", address.text, plain ? index : "...");
    if (elem->size == 0 || address.offset < 0)
        return nothing;
    return meaning_of(GOC_MEANS_CONTENTS, text, elem, (int64_t)((uint64_t)address.offset % elem->size));
}
