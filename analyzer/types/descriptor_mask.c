/* Which words of a type are pointers. Large types store no mask, so theirs is made here. */
#include "analyzer/types/descriptor.h"
#include "corefile/base/cursor.h"
#include "corefile/base/limits.h"

/* A value of 8 GiB, in words. */
static const uint64_t max_mask_bits = (uint64_t)1 << 30;

struct mask {
    uint8_t *bits;
    uint64_t count;
    uint64_t steps_left; /* damaged types can overlap their parts without end */
};

static enum cf_status mask_begin(struct cf_arena *arena, uint64_t count, struct mask *out)
{
    if (count > max_mask_bits)
        return CF_LIMIT;
    *out = (struct mask){ cf_arena_alloc(arena, count / 8 + 1, 1), count, 4 * count + (1 << 20) };
    return out->bits != NULL ? CF_OK : CF_NO_MEMORY;
}

/* Goes forward bit by bit, so a source that overlaps the destination repeats. */
static enum cf_status copy_bits(struct mask *mask, uint64_t to, const uint8_t *source, uint64_t from, uint64_t count)
{
    count = to < mask->count ? CF_MIN(count, mask->count - to) : 0;
    if (count >= mask->steps_left)
        return CF_INVALID;
    mask->steps_left -= count + 1;
    for (uint64_t end = to + count; to < end; to++, from++)
        mask->bits[to / 8] |= (source[from / 8] >> from % 8 & 1) << to % 8;
    return CF_OK;
}

/* An instruction gives up to 127 bits as they are, or repeats the last bits some number of times. Zero stops. */
static enum cf_status run_program(struct cf_cursor program, struct mask *mask)
{
    for (uint64_t done = 0; done < mask->count;) {
        uint64_t instruction = cf_cursor_uint(&program, 1);
        uint64_t count = instruction & 0x7f;
        if (instruction == 0)
            break;
        if (instruction < 0x80) {
            struct cf_bytes literal = cf_cursor_take(&program, (count + 7) / 8);
            CF_TRY(program.failed ? CF_INVALID : copy_bits(mask, done, literal.data, 0, count));
        } else {
            uint64_t period = count != 0 ? count : cf_cursor_uleb(&program);
            uint64_t times = cf_cursor_uleb(&program);
            if (period > done)
                return CF_INVALID;
            count = period * CF_MIN(times, max_mask_bits);
            CF_TRY(copy_bits(mask, done, mask->bits, done - period, count));
        }
        done += count;
    }
    return program.failed ? CF_INVALID : CF_OK;
}

enum cf_status goc_gc_program_mask(const struct cf_mem *mem, cf_addr addr, uint64_t words, struct cf_arena *arena,
                                   const uint8_t **out)
{
    uint64_t length;
    struct cf_bytes program;
    struct mask mask;
    CF_TRY(cf_mem_uint(mem, addr, 4, &length));
    CF_TRY(cf_mem_view(mem, addr + 4, length, &program.data));
    program.size = length;
    CF_TRY(mask_begin(arena, words, &mask));
    CF_TRY(run_program(cf_cursor_at(program, 0, false), &mask));
    *out = mask.bits;
    return CF_OK;
}

struct builder {
    const struct cf_mem *mem;
    const struct goc_release *release;
    struct mask mask;
};

static enum cf_status add_type(struct builder *b, const struct goc_descriptor *type, uint64_t at, int depth);

static enum cf_status add_array(struct builder *b, const struct goc_descriptor *type, uint64_t at, int depth)
{
    uint64_t elem_addr;
    struct goc_descriptor elem;
    CF_TRY(goc_descriptor_word(b->mem, type->addr, GOC_WORD_ELEM, &elem_addr));
    CF_TRY(goc_descriptor_read(b->mem, b->release, elem_addr, &elem));
    CF_TRY(add_type(b, &elem, at, depth + 1));
    uint64_t stride = elem.size / b->mem->word_size;
    uint64_t words = type->pointer_bytes / b->mem->word_size;
    return words > stride ? copy_bits(&b->mask, at + stride, b->mask.bits, at, words - stride) : CF_OK;
}

static enum cf_status add_struct(struct builder *b, const struct goc_descriptor *type, uint64_t at, int depth)
{
    uint64_t members;
    uint64_t count;
    CF_TRY(goc_descriptor_word(b->mem, type->addr, GOC_WORD_MEMBERS, &members));
    CF_TRY(goc_descriptor_word(b->mem, type->addr, GOC_WORD_MEMBER_COUNT, &count));
    for (uint64_t i = 0; i < count; i++) {
        struct goc_descriptor_field field;
        struct goc_descriptor field_type;
        CF_TRY(goc_descriptor_field(b->mem, b->release, members, i, &field));
        CF_TRY(goc_descriptor_read(b->mem, b->release, field.type, &field_type));
        CF_TRY(add_type(b, &field_type, at + field.offset / b->mem->word_size, depth + 1));
    }
    return CF_OK;
}

static enum cf_status add_type(struct builder *b, const struct goc_descriptor *type, uint64_t at, int depth)
{
    if (depth > CF_MAX_NESTING || b->mask.steps_left == 0)
        return CF_INVALID;
    b->mask.steps_left--;
    uint64_t words = type->pointer_bytes / b->mem->word_size;
    if (words == 0)
        return CF_OK;
    if (!type->indirect_mask) {
        const uint8_t *stored;
        CF_TRY(cf_mem_view(b->mem, type->gc_data, (words + 7) / 8, &stored));
        return copy_bits(&b->mask, at, stored, 0, words);
    }
    if (type->kind == GOC_KIND_ARRAY)
        return add_array(b, type, at, depth);
    return type->kind == GOC_KIND_STRUCT ? add_struct(b, type, at, depth) : CF_INVALID;
}

enum cf_status goc_descriptor_mask(const struct cf_mem *mem, const struct goc_release *release,
                                   const struct goc_descriptor *type, struct cf_arena *arena, const uint8_t **out)
{
    static const uint8_t no_pointers;
    uint64_t words = type->pointer_bytes / mem->word_size;
    if (words == 0) {
        *out = &no_pointers;
        return CF_OK;
    }
    if (!type->indirect_mask)
        return cf_mem_view(mem, type->gc_data, (words + 7) / 8, out);
    if (release->gc_programs)
        return goc_gc_program_mask(mem, type->gc_data, words, arena, out);

    /* The runtime may not have built its own copy yet, or may have died doing so. */
    struct builder builder = { mem, release };
    CF_TRY(mask_begin(arena, words, &builder.mask));
    CF_TRY(add_type(&builder, type, 0, 0));
    *out = builder.mask.bits;
    return CF_OK;
}
