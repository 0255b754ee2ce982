/* The start of a descriptor is the compiler's contract with reflect, and the key to every other layout. */
#include "analyzer/types/descriptor.h"

enum {
    KIND_MASK = 0x1f,
    KIND_DIRECT = 0x20,
    KIND_GC_PROGRAM = 0x40,
    FLAG_UNCOMMON = 0x01,
    FLAG_EXTRA_STAR = 0x02,
    FLAG_NAMED = 0x04,
    FLAG_MASK_ON_DEMAND = 0x10,
    FLAG_DIRECT = 0x20,
    MAX_SIZE_BITS = 50, /* the compiler refuses larger types */
};

enum cf_status goc_descriptor_read(const struct cf_mem *mem, const struct goc_release *release, cf_addr addr,
                                   struct goc_descriptor *out)
{
    size_t word = mem->word_size;
    const uint8_t *raw;
    CF_TRY(cf_mem_view(mem, addr, goc_descriptor_size(mem), &raw));
    uint8_t flags = raw[2 * word + 4];
    uint8_t align = raw[2 * word + 5];
    uint8_t kind = raw[2 * word + 7];
    struct goc_descriptor type = {
        .addr = addr,
        .size = cf_decode_uint(raw, word, mem->big_endian),
        .pointer_bytes = cf_decode_uint(raw + word, word, mem->big_endian),
        .kind = kind & KIND_MASK,
        .direct = release->direct_flag_in_tflag ? flags & FLAG_DIRECT : kind & KIND_DIRECT,
        .named = flags & FLAG_NAMED,
        .extra_star = flags & FLAG_EXTRA_STAR,
        .has_uncommon = flags & FLAG_UNCOMMON,
        .indirect_mask = release->gc_programs ? kind & KIND_GC_PROGRAM : flags & FLAG_MASK_ON_DEMAND,
        .gc_data = cf_decode_uint(raw + 3 * word + 8, word, mem->big_endian),
        .name_offset = (int32_t)cf_decode_uint(raw + 4 * word + 8, 4, mem->big_endian),
    };
    if (type.kind > GOC_KIND_UNSAFE_POINTER || type.size >> MAX_SIZE_BITS != 0 || type.pointer_bytes > type.size ||
        (align & (align - 1)) != 0 || (type.kind == GOC_KIND_INVALID && type.size == 0))
        return CF_INVALID;
    *out = type;
    return CF_OK;
}

enum cf_status goc_descriptor_word(const struct cf_mem *mem, cf_addr descriptor, enum goc_descriptor_word word,
                                   uint64_t *out)
{
    return cf_mem_word(mem, descriptor + goc_descriptor_size(mem) + (size_t)word * mem->word_size, out);
}

enum cf_status goc_descriptor_field(const struct cf_mem *mem, const struct goc_release *release, cf_addr members,
                                    uint64_t index, struct goc_descriptor_field *out)
{
    size_t word = mem->word_size;
    const uint8_t *raw;
    CF_TRY(cf_mem_view(mem, members + index * 3 * word, 3 * word, &raw));
    uint64_t offset = cf_decode_uint(raw + 2 * word, word, mem->big_endian);
    *out = (struct goc_descriptor_field){
        .name = cf_decode_uint(raw, word, mem->big_endian),
        .type = cf_decode_uint(raw + word, word, mem->big_endian),
        .offset = release->doubled_field_offsets ? offset >> 1 : offset,
        .embedded = release->doubled_field_offsets && (offset & 1) != 0,
    };
    return CF_OK;
}

enum cf_status goc_itab_type(const struct cf_mem *mem, cf_addr itab, cf_addr *out)
{
    return cf_mem_word(mem, itab + mem->word_size, out);
}
