/* A struct's descriptor lists its fields with plain pointers to their names, so the list can be found from one name. */
#include "analyzer/types/bootstrap.h"

#include "analyzer/types/descriptor_source.h"

enum {
    MAX_FIELDS = 256
};

static cf_addr find_first_name(const struct goc_module *module)
{
    static const char encoded[] = "\0\10pcHeader";
    const struct cf_image *image = module->binary->image;
    CF_EACH (segment, &image->segments) {
        struct cf_bytes bytes = cf_image_bytes_at(image, segment->address);
        const uint8_t *found = bytes.size > 0 ? memmem(bytes.data, bytes.size, encoded, sizeof encoded - 1) : NULL;
        if (found != NULL)
            return segment->address + module->bias + (found - bytes.data);
    }
    return 0;
}

static enum cf_status read_fields(const struct cf_mem *mem, cf_addr members, struct cf_arena *arena,
                                  struct goc_field_list *out)
{
    const struct goc_release recent = { 0 };
    struct goc_field_list list = { 0 };
    for (uint64_t i = 0, previous = 0; i < MAX_FIELDS; i++) {
        struct goc_descriptor_field raw;
        struct goc_encoded_name name;
        CF_TRY(goc_descriptor_field(mem, &recent, members, i, &raw));
        CF_TRY(goc_encoded_name_read(mem, raw.name, &name));
        if (raw.offset < previous)
            break;
        previous = raw.offset;
        struct goc_field field = { cf_arena_copy(arena, name.text.data, name.text.size), raw.offset };
        CF_TRY(field.name != NULL ? CF_PUSH(arena, &list.all, field) : CF_NO_MEMORY);
        if (strcmp(field.name, "next") == 0) {
            *out = list;
            return CF_OK;
        }
    }
    return CF_INVALID;
}

enum cf_status goc_moduledata_fields(const struct goc_module *module, const struct cf_mem *mem, struct cf_arena *arena,
                                     struct goc_field_list *out)
{
    cf_addr name = find_first_name(module);
    CF_EACH (segment, &module->binary->image->segments) {
        cf_addr start = cf_align_up(segment->address + module->bias, mem->word_size);
        size_t size = cf_image_bytes_at(module->binary->image, start - module->bias).size;
        const uint8_t *bytes;
        if (name == 0 || segment->bytes.size == 0 || cf_mem_view(mem, start, size, &bytes) != CF_OK)
            continue;
        for (size_t at = 0; cf_fits(at, mem->word_size, size); at += mem->word_size) {
            if (cf_decode_uint(bytes + at, mem->word_size, mem->big_endian) == name &&
                read_fields(mem, start + at, arena, out) == CF_OK)
                return CF_OK;
        }
    }
    return CF_NOT_FOUND;
}
