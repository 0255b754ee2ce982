/* A descriptor stores "[]*http.Server". Its parts give "[]*net/http.Server", which is what DWARF would say. */
#include "analyzer/types/descriptor_source.h"
#include "corefile/base/cursor.h"
#include "corefile/base/limits.h"
#include "corefile/base/text.h"

enum {
    NAME_EXPORTED = 0x01,
    NAME_HAS_TAG = 0x02,
    NAME_EMBEDDED = 0x08,
    LENGTH_BYTES = 3, /* enough for CF_MAX_TYPE_NAME */
    CHAN_RECEIVES = 1,
    CHAN_SENDS = 2,
};

/* Reads a varint length and that many bytes, and moves `addr` past them. */
static enum cf_status read_counted(const struct cf_mem *mem, cf_addr *addr, struct cf_bytes *out)
{
    struct cf_bytes prefix = { .size = LENGTH_BYTES };
    CF_TRY(cf_mem_view(mem, *addr, prefix.size, &prefix.data));
    struct cf_cursor cursor = cf_cursor_at(prefix, 0, false);
    struct cf_bytes text = { prefix.data, cf_cursor_uleb(&cursor) };
    if (cursor.failed || text.size > CF_MAX_TYPE_NAME)
        return CF_INVALID;
    if (text.size > 0)
        CF_TRY(cf_mem_view(mem, *addr + cursor.at, text.size, &text.data));
    *addr += cursor.at + text.size;
    *out = text;
    return CF_OK;
}

enum cf_status goc_encoded_name_read(const struct cf_mem *mem, cf_addr addr, struct goc_encoded_name *out)
{
    uint64_t flags;
    CF_TRY(cf_mem_uint(mem, addr++, 1, &flags));
    struct goc_encoded_name name = { .exported = flags & NAME_EXPORTED, .embedded = flags & NAME_EMBEDDED };
    CF_TRY(read_counted(mem, &addr, &name.text));
    if (flags & NAME_HAS_TAG)
        CF_TRY(read_counted(mem, &addr, &name.tag));
    if (memchr(name.text.data, 0, name.text.size) != NULL)
        return CF_INVALID;
    *out = name;
    return CF_OK;
}

/* Offsets count from the start of the types of the module that holds `descriptor`. */
static enum cf_status read_name_at_offset(const struct goc_descriptor_source *source, cf_addr descriptor,
                                          int64_t offset, struct cf_bytes *out)
{
    const struct goc_module *module = goc_module_of_descriptor(source->program, descriptor);
    if (module == NULL || offset <= 0 || !goc_range_has(module->types, module->types.start + offset))
        return CF_NOT_FOUND;
    struct goc_encoded_name name;
    CF_TRY(goc_encoded_name_read(source->mem, module->types.start + offset, &name));
    *out = name.text;
    return CF_OK;
}

enum cf_status goc_descriptor_short_name(const struct goc_descriptor_source *source, const struct goc_descriptor *type,
                                         struct cf_bytes *out)
{
    struct cf_bytes name;
    CF_TRY(read_name_at_offset(source, type->addr, type->name_offset, &name));
    if (name.size <= type->extra_star || (type->extra_star && name.data[0] != '*'))
        return CF_INVALID;
    *out = cf_bytes_slice(name, type->extra_star, name.size - type->extra_star);
    return CF_OK;
}

const char *goc_descriptor_spelling(struct goc_descriptor_source *source, cf_addr descriptor)
{
    struct goc_descriptor type;
    struct cf_bytes name;
    const char *spelling = cf_map_get(&source->spellings, descriptor);
    if (spelling != NULL || goc_descriptor_read(source->mem, &source->release, descriptor, &type) != CF_OK ||
        goc_descriptor_short_name(source, &type, &name) != CF_OK)
        return spelling;
    spelling = cf_arena_copy(&source->arena, name.data, name.size);
    return spelling != NULL && cf_map_put(&source->arena, &source->spellings, descriptor, spelling) == CF_OK ? spelling
                                                                                                             : NULL;
}

bool goc_descriptor_has_method(struct goc_descriptor_source *source, cf_addr descriptor, const char *name)
{
    struct goc_descriptor type;
    if (goc_descriptor_read(source->mem, &source->release, descriptor, &type) != CF_OK || !type.has_uncommon)
        return false;
    cf_addr uncommon = descriptor + goc_descriptor_base_size(source, type.kind);
    uint64_t count;
    uint64_t list;
    if (uncommon == descriptor || cf_mem_uint(source->mem, uncommon + GOC_UNCOMMON_METHOD_COUNT, 2, &count) != CF_OK ||
        cf_mem_uint(source->mem, uncommon + GOC_UNCOMMON_METHODS, 4, &list) != CF_OK)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset;
        struct cf_bytes found;
        if (cf_mem_uint(source->mem, uncommon + list + i * GOC_METHOD_SIZE, 4, &offset) != CF_OK ||
            read_name_at_offset(source, descriptor, (int32_t)offset, &found) != CF_OK)
            return false;
        if (found.size == strlen(name) && memcmp(found.data, name, found.size) == 0)
            return true;
    }
    return false;
}

static void put(struct cf_text *text, const char *words)
{
    cf_text_append(text, words, strlen(words));
}

/* The linker escapes dots in a path's last element, so that the first dot after it starts the name. */
static void put_package(struct cf_text *text, struct cf_bytes path)
{
    const uint8_t *slash = memrchr(path.data, '/', path.size);
    for (const uint8_t *c = path.data; c < path.data + path.size; c++) {
        if (*c <= ' ' || *c == '%' || *c == '"' || *c >= 0x7f || (*c == '.' && (slash == NULL || c > slash)))
            cf_text_printf(text, "%%%02x", *c);
        else
            cf_text_append(text, c, 1);
    }
}

static bool put_declared(struct goc_descriptor_source *source, const struct goc_descriptor *type,
                         struct cf_bytes short_name, struct cf_text *text)
{
    const uint8_t *dot = memchr(short_name.data, '.', short_name.size);
    size_t base_size = dot != NULL && type->has_uncommon ? goc_descriptor_base_size(source, type->kind) : 0;
    uint64_t offset;
    struct cf_bytes path;
    if (base_size == 0 || cf_mem_uint(source->mem, type->addr + base_size, 4, &offset) != CF_OK ||
        read_name_at_offset(source, type->addr, (int32_t)offset, &path) != CF_OK || path.size == 0)
        return false;
    /* The compiler's shapes are in a package whose name has a dot, and is never escaped. */
    if (path.size == strlen("go.shape") && memcmp(path.data, "go.shape", path.size) == 0)
        return false;
    put_package(text, path);
    cf_text_append(text, dot, short_name.data + short_name.size - dot);
    return true;
}

static bool put_type(struct cf_text *text, const struct goc_type *type)
{
    if (type == &goc_unknown_type || text->len + strlen(type->name) > CF_MAX_TYPE_NAME)
        return false;
    put(text, type->name);
    return true;
}

static bool put_part(struct goc_descriptor_source *source, const struct goc_descriptor *type,
                     enum goc_descriptor_word word, const char *before, struct cf_text *text)
{
    put(text, before);
    return put_type(text, goc_described_part(source, type->addr, word));
}

static bool put_field(struct goc_descriptor_source *source, const struct goc_descriptor_field *field,
                      struct cf_bytes package, struct cf_text *text)
{
    struct goc_encoded_name name;
    if (goc_encoded_name_read(source->mem, field->name, &name) != CF_OK)
        return false;
    if (!field->embedded && !name.embedded) {
        if (!name.exported && package.size > 0 && (name.text.size != 1 || name.text.data[0] != '_')) {
            put_package(text, package);
            put(text, ".");
        }
        cf_text_append(text, name.text.data, name.text.size);
        put(text, " ");
    }
    if (!put_type(text, goc_described_at(source, field->type)))
        return false;
    for (size_t i = 0; i < name.tag.size; i++) {
        char c = (char)name.tag.data[i];
        cf_text_printf(text, "%s%s%c%s", i == 0 ? " \"" : "", c == '"' || c == '\\' ? "\\" : "", c != 0 ? c : '?',
                       i + 1 == name.tag.size ? "\"" : "");
    }
    return true;
}

static bool put_struct(struct goc_descriptor_source *source, const struct goc_descriptor *type, struct cf_text *text)
{
    cf_addr members;
    uint64_t count;
    cf_addr package_addr;
    struct goc_encoded_name package = { 0 };
    if (goc_described_members(source, type->addr, &members, &count) != CF_OK ||
        goc_descriptor_word(source->mem, type->addr, GOC_WORD_PACKAGE, &package_addr) != CF_OK ||
        (package_addr != 0 && goc_encoded_name_read(source->mem, package_addr, &package) != CF_OK))
        return false;
    put(text, "struct {");
    for (uint64_t i = 0; i < count; i++) {
        struct goc_descriptor_field field;
        put(text, i == 0 ? " " : "; ");
        if (goc_descriptor_field(source->mem, &source->release, members, i, &field) != CF_OK ||
            !put_field(source, &field, package.text, text))
            return false;
    }
    put(text, count == 0 ? "}" : " }");
    return true;
}

static bool put_parameters(struct goc_descriptor_source *source, cf_addr list, uint64_t count, bool variadic,
                           struct cf_text *text)
{
    for (uint64_t i = 0; i < count; i++) {
        cf_addr addr;
        if (cf_mem_word(source->mem, list + i * source->mem->word_size, &addr) != CF_OK)
            return false;
        bool spread = variadic && i + 1 == count;
        put(text, i == 0 ? "" : ", ");
        put(text, spread ? "..." : "");
        if (!put_type(text, spread ? goc_described_part(source, addr, GOC_WORD_ELEM) : goc_described_at(source, addr)))
            return false;
    }
    return true;
}

static bool put_func(struct goc_descriptor_source *source, const struct goc_descriptor *type, struct cf_text *text)
{
    struct goc_signature signature;
    put(text, "func(");
    if (goc_descriptor_signature(source, type, &signature) != CF_OK ||
        !put_parameters(source, signature.types, signature.ins, signature.variadic, text))
        return false;
    put(text, signature.outs == 0 ? ")" : signature.outs == 1 ? ") " : ") (");
    if (!put_parameters(source, signature.types + signature.ins * source->mem->word_size, signature.outs, false, text))
        return false;
    put(text, signature.outs > 1 ? ")" : "");
    return true;
}

static bool put_composed(struct goc_descriptor_source *source, const struct goc_descriptor *type, struct cf_text *text)
{
    uint64_t number;
    switch (type->kind) {
    case GOC_KIND_POINTER:
        return put_part(source, type, GOC_WORD_ELEM, "*", text);
    case GOC_KIND_SLICE:
        return put_part(source, type, GOC_WORD_ELEM, "[]", text);
    case GOC_KIND_MAP:
        return put_part(source, type, GOC_WORD_MAP_KEY, "map[", text) &&
               put_part(source, type, GOC_WORD_MAP_ELEM, "]", text);
    case GOC_KIND_ARRAY:
        if (goc_descriptor_word(source->mem, type->addr, GOC_WORD_ARRAY_LENGTH, &number) != CF_OK)
            return false;
        cf_text_printf(text, "[%llu", (unsigned long long)number);
        return put_part(source, type, GOC_WORD_ELEM, "]", text);
    case GOC_KIND_CHAN:
        if (goc_descriptor_word(source->mem, type->addr, GOC_WORD_CHAN_DIRECTION, &number) != CF_OK)
            return false;
        put(text, number == CHAN_RECEIVES ? "<-chan" : number == CHAN_SENDS ? "chan<-" : "chan");
        return put_part(source, type, GOC_WORD_ELEM, " ", text);
    case GOC_KIND_STRUCT:
        return put_struct(source, type, text);
    case GOC_KIND_FUNC:
        return put_func(source, type, text);
    default:
        return false;
    }
}

/* The compiler's own structs, such as map.group[string]int, have a name without being declared. */
static bool is_internal_struct(const struct goc_descriptor *type, struct cf_bytes short_name)
{
    return type->kind == GOC_KIND_STRUCT && short_name.size > 4 && memcmp(short_name.data, "map.", 4) == 0;
}

const char *goc_descriptor_full_name(struct goc_descriptor_source *source, const struct goc_descriptor *type)
{
    struct cf_bytes short_name = { 0 };
    bool compiled = goc_module_of_descriptor(source->program, type->addr) != NULL;
    /* What reflect makes is never declared, and keeps its name where only the runtime can find it. */
    if (compiled ? goc_descriptor_short_name(source, type, &short_name) != CF_OK : type->named)
        return NULL;
    struct cf_text text = cf_text_begin(&source->arena);
    if (type->named ? put_declared(source, type, short_name, &text)
                    : !is_internal_struct(type, short_name) && put_composed(source, type, &text))
        return cf_text_finish(&text);
    return compiled ? cf_arena_copy(&source->arena, short_name.data, short_name.size) : NULL;
}
