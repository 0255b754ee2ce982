/* Go's type descriptors as a source of the type model. */
#include "analyzer/types/descriptor_source.h"

#include "corefile/base/limits.h"

const struct goc_module *goc_module_of_descriptor(const struct goc_program *program, cf_addr addr)
{
    CF_EACH (module, &program->modules) {
        if (goc_range_has(module->types, addr))
            return module;
    }
    return NULL;
}

/* That of a map has changed with most releases, so it is asked for by name. */
static size_t map_descriptor_size(const struct goc_descriptor_source *source)
{
    const char *const names[] = {
        source->release.swiss_maps ? "internal/abi.SwissMapType" : "internal/abi.OldMapType",
        "internal/abi.MapType",
        "runtime.maptype",
    };
    for (size_t i = 0; i < CF_COUNT(names); i++) {
        const struct goc_type *type = goc_type_named(source->types, names[i]);
        if (type != NULL)
            return type->size;
    }
    return 0;
}

size_t goc_descriptor_base_size(struct goc_descriptor_source *source, enum goc_kind kind)
{
    static const uint8_t added_words[GOC_KIND_UNSAFE_POINTER + 1] = {
        [GOC_KIND_ARRAY] = 3,   [GOC_KIND_CHAN] = 2,  [GOC_KIND_FUNC] = 1,   [GOC_KIND_INTERFACE] = 4,
        [GOC_KIND_POINTER] = 1, [GOC_KIND_SLICE] = 1, [GOC_KIND_STRUCT] = 4,
    };
    if (kind != GOC_KIND_MAP)
        return goc_descriptor_size(source->mem) + added_words[kind] * source->mem->word_size;
    if (!source->asked_map_size) {
        source->asked_map_size = true;
        source->map_size = map_descriptor_size(source);
    }
    return source->map_size;
}

enum cf_status goc_descriptor_signature(struct goc_descriptor_source *source, const struct goc_descriptor *type,
                                        struct goc_signature *out)
{
    const uint64_t variadic_flag = 0x8000;
    cf_addr counts = type->addr + goc_descriptor_size(source->mem);
    uint64_t ins;
    uint64_t outs;
    CF_TRY(cf_mem_uint(source->mem, counts, 2, &ins));
    CF_TRY(cf_mem_uint(source->mem, counts + 2, 2, &outs));
    *out = (struct goc_signature){
        .types = type->addr + goc_descriptor_base_size(source, GOC_KIND_FUNC) + type->has_uncommon * GOC_UNCOMMON_SIZE,
        .ins = ins,
        .outs = outs & ~variadic_flag,
        .variadic = (outs & variadic_flag) != 0,
    };
    return CF_OK;
}

enum cf_status goc_described_members(const struct goc_descriptor_source *source, cf_addr addr, cf_addr *members,
                                     uint64_t *count)
{
    CF_TRY(goc_descriptor_word(source->mem, addr, GOC_WORD_MEMBERS, members));
    CF_TRY(goc_descriptor_word(source->mem, addr, GOC_WORD_MEMBER_COUNT, count));
    return *count <= CF_MAX_STRUCT_FIELDS ? CF_OK : CF_LIMIT;
}

const struct goc_type *goc_described_at(struct goc_descriptor_source *source, cf_addr addr)
{
    const struct goc_type *type = goc_type_of_descriptor(source->types, addr);
    return type != NULL ? type : &goc_unknown_type;
}

const struct goc_type *goc_described_part(struct goc_descriptor_source *source, cf_addr addr,
                                          enum goc_descriptor_word word)
{
    cf_addr part;
    return goc_descriptor_word(source->mem, addr, word, &part) == CF_OK ? goc_described_at(source, part)
                                                                        : &goc_unknown_type;
}

static enum cf_status read_field(struct goc_descriptor_source *source, cf_addr members, uint64_t index,
                                 struct goc_field *out)
{
    struct goc_descriptor_field raw;
    struct goc_encoded_name name;
    CF_TRY(goc_descriptor_field(source->mem, &source->release, members, index, &raw));
    CF_TRY(goc_encoded_name_read(source->mem, raw.name, &name));
    *out = (struct goc_field){
        .name = cf_arena_copy(&source->arena, name.text.data, name.text.size),
        .offset = raw.offset,
        .type = goc_described_at(source, raw.type),
        .embedded = raw.embedded || name.embedded,
    };
    return out->name != NULL ? CF_OK : CF_NO_MEMORY;
}

static void load_fields(struct goc_descriptor_source *source, const struct goc_type *type, struct goc_type_parts *parts)
{
    CF_VEC(struct goc_field) fields = { 0 };
    cf_addr members;
    uint64_t count;
    if (goc_described_members(source, type->descriptor, &members, &count) != CF_OK)
        return;
    for (uint64_t i = 0, end = 0; i < count; i++) {
        struct goc_field field;
        if (read_field(source, members, i, &field) != CF_OK)
            break;
        if (field.offset < end || !cf_fits(field.offset, field.type->size, type->size))
            continue;
        if (CF_PUSH(&source->arena, &fields, field) != CF_OK)
            break;
        end = field.offset + field.type->size;
    }
    parts->fields = fields.items;
    parts->field_count = fields.len;
}

static void load_parts(const struct goc_type *type, struct goc_type_parts *parts)
{
    struct goc_descriptor_source *source = type->lazy->owner;
    uint64_t count;
    switch (type->kind) {
    case GOC_KIND_STRUCT:
        load_fields(source, type, parts);
        break;
    case GOC_KIND_ARRAY:
        parts->elem = goc_described_part(source, type->descriptor, GOC_WORD_ELEM);
        if (goc_descriptor_word(source->mem, type->descriptor, GOC_WORD_ARRAY_LENGTH, &count) == CF_OK)
            parts->length = parts->elem->size != 0 ? CF_MIN(count, type->size / parts->elem->size) : count;
        break;
    case GOC_KIND_MAP:
        parts->key = goc_described_part(source, type->descriptor, GOC_WORD_MAP_KEY);
        parts->elem = goc_described_part(source, type->descriptor, GOC_WORD_MAP_ELEM);
        break;
    case GOC_KIND_CHAN:
    case GOC_KIND_POINTER:
    case GOC_KIND_SLICE:
        parts->elem = goc_described_part(source, type->descriptor, GOC_WORD_ELEM);
        break;
    case GOC_KIND_INTERFACE:
        parts->has_methods =
            goc_descriptor_word(source->mem, type->descriptor, GOC_WORD_MEMBER_COUNT, &count) == CF_OK && count != 0;
        break;
    default:
        break;
    }
}

/* Callers try words that may be anything, and then rely on a kind having its size. */
static bool size_suits_kind(const struct goc_descriptor *type, uint64_t word)
{
    static const struct {
        uint8_t bytes;
        uint8_t words;
    } sizes[GOC_KIND_UNSAFE_POINTER + 1] = {
        [GOC_KIND_BOOL] = { 1, 0 },        [GOC_KIND_INT] = { 0, 1 },     [GOC_KIND_INT8] = { 1, 0 },
        [GOC_KIND_INT16] = { 2, 0 },       [GOC_KIND_INT32] = { 4, 0 },   [GOC_KIND_INT64] = { 8, 0 },
        [GOC_KIND_UINT] = { 0, 1 },        [GOC_KIND_UINT8] = { 1, 0 },   [GOC_KIND_UINT16] = { 2, 0 },
        [GOC_KIND_UINT32] = { 4, 0 },      [GOC_KIND_UINT64] = { 8, 0 },  [GOC_KIND_UINTPTR] = { 0, 1 },
        [GOC_KIND_FLOAT32] = { 4, 0 },     [GOC_KIND_FLOAT64] = { 8, 0 }, [GOC_KIND_COMPLEX64] = { 8, 0 },
        [GOC_KIND_COMPLEX128] = { 16, 0 }, [GOC_KIND_CHAN] = { 0, 1 },    [GOC_KIND_FUNC] = { 0, 1 },
        [GOC_KIND_INTERFACE] = { 0, 2 },   [GOC_KIND_MAP] = { 0, 1 },     [GOC_KIND_POINTER] = { 0, 1 },
        [GOC_KIND_SLICE] = { 0, 3 },       [GOC_KIND_STRING] = { 0, 2 },  [GOC_KIND_UNSAFE_POINTER] = { 0, 1 },
    };
    if (type->kind == GOC_KIND_ARRAY || type->kind == GOC_KIND_STRUCT)
        return true;
    return type->kind != GOC_KIND_INVALID && type->size == sizes[type->kind].bytes + sizes[type->kind].words * word;
}

static const struct goc_type *type_of_descriptor(void *self, cf_addr addr)
{
    struct goc_descriptor_source *source = self;
    struct goc_type *type = cf_map_get(&source->by_addr, addr);
    if (type != NULL)
        return type->name != NULL ? type : NULL;
    struct goc_descriptor raw;
    if (addr % source->mem->word_size != 0 || source->naming_depth >= CF_MAX_NESTING ||
        goc_descriptor_read(source->mem, &source->release, addr, &raw) != CF_OK ||
        !size_suits_kind(&raw, source->mem->word_size))
        return NULL;

    /* It is entered without a name first, so that a damaged type that contains itself ends the recursion. */
    type = CF_NEW(&source->arena, struct goc_type, 1);
    struct goc_lazy_parts *lazy = CF_NEW(&source->arena, struct goc_lazy_parts, 1);
    if (type == NULL || lazy == NULL || cf_map_put(&source->arena, &source->by_addr, addr, type) != CF_OK)
        return NULL;
    *lazy = (struct goc_lazy_parts){ load_parts, source };
    source->naming_depth++;
    const char *name = goc_descriptor_full_name(source, &raw);
    source->naming_depth--;
    *type = (struct goc_type){
        .name = name,
        .kind = raw.kind,
        .source = GOC_SOURCE_DESCRIPTOR,
        .size = raw.size,
        .descriptor = addr,
        .lazy = lazy,
    };
    return name != NULL ? type : NULL;
}

static const struct goc_type *type_named(void *self, const char *name)
{
    struct goc_descriptor_source *source = self;
    /* A type that is absent may come with the next module that is read. */
    uint64_t key = cf_hash_text(name);
    CF_EACH (module, &source->program->modules)
        key = cf_hash_mix(key, module->types.end);
    const struct goc_type *type = cf_map_get(&source->by_name, key);
    if (type == &goc_unknown_type)
        return NULL;
    if (type != NULL && strcmp(type->name, name) == 0)
        return type;
    type = goc_typelinks_find(source, name);
    return cf_map_put(&source->arena, &source->by_name, key, type ? type : &goc_unknown_type) == CF_OK ? type : NULL;
}

static const char *spelling(void *self, cf_addr descriptor)
{
    return goc_descriptor_spelling(self, descriptor);
}

static bool has_method(void *self, cf_addr descriptor, const char *name)
{
    return goc_descriptor_has_method(self, descriptor, name);
}

static void close_source(void *self)
{
    struct goc_descriptor_source *source = self;
    cf_arena_fini(&source->arena);
    free(source);
}

enum cf_status goc_add_descriptor_source(struct goc_types *types, const struct goc_program *program,
                                         const struct cf_mem *mem)
{
    static const struct goc_type_source operations = {
        .type_named = type_named,
        .type_of_descriptor = type_of_descriptor,
        .close = close_source,
        .spelling = spelling,
        .listed_type = goc_typelinks_at,
        .has_method = has_method,
    };
    struct goc_release release;
    if (goc_release_of(&program->modules.items[0].binary->build, &release) != CF_OK)
        return CF_OK;
    struct goc_descriptor_source *source = calloc(1, sizeof *source + program->modules.len * sizeof source->links[0]);
    if (source == NULL)
        return CF_NO_MEMORY;
    source->types = types;
    source->program = program;
    source->mem = mem;
    source->release = release;
    return goc_types_add_source(types, &operations, source);
}
