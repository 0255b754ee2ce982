#include "analyzer/runtime/heap/conform.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/heap/spans.h"

enum {
    MAX_STRUCT_DEPTH = 4,
    MAX_CHECKS = 256,
    NIL_PAGE = 4096,
    MAX_HEADER = 8
};

struct checks {
    CF_VEC(struct goc_field) all;
};

struct subject {
    struct goc_query *query;
    const struct goc_type *type;
};

static enum cf_status add_checks(struct cf_arena *arena, struct goc_field field, int depth, struct checks *checks)
{
    enum goc_kind kind = field.type->kind;
    if (kind != GOC_KIND_STRUCT) {
        bool tells = kind == GOC_KIND_BOOL || (kind >= GOC_KIND_CHAN && kind <= GOC_KIND_STRING);
        return tells ? CF_PUSH(arena, &checks->all, field) : CF_OK;
    }
    const struct goc_type_parts *parts = goc_type_parts(field.type);
    for (size_t i = 0; depth < MAX_STRUCT_DEPTH && i < parts->field_count && checks->all.len < MAX_CHECKS; i++) {
        struct goc_field inner = parts->fields[i];
        inner.offset += field.offset;
        CF_TRY(add_checks(arena, inner, depth + 1, checks));
    }
    return CF_OK;
}

static enum cf_status list_checks(void *input, void *result)
{
    const struct subject *subject = input;
    return add_checks(subject->query->arena, (struct goc_field){ .type = subject->type }, 0, result);
}

static bool interface_conforms(struct goc_runtime *rt, const struct goc_type *type, cf_addr first_word)
{
    struct goc_dynamic dynamic;
    cf_addr interface;
    bool has_methods = goc_type_parts(type)->has_methods;
    if (first_word == 0)
        return true;
    /* An itab starts with its interface's descriptor. */
    if (has_methods && type->descriptor != 0)
        return cf_mem_word(rt->mem, first_word, &interface) == CF_OK && interface == type->descriptor;
    return goc_dynamic_type(rt, has_methods, first_word, &dynamic) == CF_OK;
}

static bool field_conforms(struct goc_runtime *rt, const struct goc_type *type, const uint8_t *bytes)
{
    if (type->kind == GOC_KIND_BOOL)
        return bytes[0] <= 1;
    size_t size = rt->mem->word_size;
    uint64_t words[3] = { 0 };
    for (size_t i = 0; i < CF_COUNT(words) && (i + 1) * size <= type->size; i++)
        words[i] = cf_decode_uint(bytes + i * size, size, rt->mem->big_endian);
    switch (type->kind) {
    case GOC_KIND_INTERFACE:
        return interface_conforms(rt, type, words[0]);
    case GOC_KIND_STRING:
        return words[1] == 0 || (words[0] >= NIL_PAGE && words[1] <= INT32_MAX);
    case GOC_KIND_SLICE:
        return words[1] <= words[2] && (words[2] == 0 || words[0] >= NIL_PAGE);
    default:
        return words[0] == 0 || words[0] >= NIL_PAGE;
    }
}

bool goc_fields_conform(struct goc_runtime *rt, const struct goc_type *type, cf_addr addr)
{
    static const struct goc_memo memo = { sizeof(struct checks), list_checks };
    const uint8_t *bytes;
    if (type == NULL || addr < NIL_PAGE || addr % rt->mem->word_size != 0 ||
        cf_mem_view(rt->mem, addr, type->size, &bytes) != CF_OK)
        return false;
    const struct checks *checks =
        goc_memo_at(rt->query, &memo, (uintptr_t)type, &(struct subject){ rt->query, type }, NULL);
    if (checks == NULL)
        return false;
    CF_EACH (field, &checks->all)
        if (!cf_fits(field->offset, CF_MAX(field->type->size, 1), type->size) ||
            !field_conforms(rt, field->type, bytes + field->offset))
            return false;
    return true;
}

static uint64_t class_size(uint64_t size)
{
    for (size_t i = 1; i < GOC_SIZE_CLASSES; i++)
        if (goc_class_sizes[i] >= size)
            return goc_class_sizes[i];
    return UINT64_MAX;
}

/* The allocator is asked first, so that the pages of other objects stay out of a shrunk core. */
bool goc_object_conforms(struct goc_runtime *rt, const struct goc_type *type, cf_addr addr)
{
    struct goc_allocation object;
    if (type == NULL || addr < NIL_PAGE)
        return false;
    if (goc_allocation_at(rt, addr, &object) != CF_OK) {
        const struct cf_region *region = cf_mem_region(rt->mem, addr);
        return region != NULL && region->writable && goc_fields_conform(rt, type, addr);
    }
    bool fits = object.descriptor != 0 && type->descriptor != 0
                    ? object.descriptor == type->descriptor
                    : object.size >= type->size && object.size <= class_size(type->size + MAX_HEADER) &&
                          (object.descriptor != 0 || object.size == class_size(type->size));
    return object.start == addr && fits && goc_fields_conform(rt, type, addr);
}
