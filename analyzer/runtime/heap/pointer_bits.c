/* The four ways in which releases have recorded which words of an object are pointers. */
#include "analyzer/runtime/heap/objects.h"

enum {
    RUN_WORDS = 64
};

/* Pointer bits, and how many words they cover. Covering all that is left of the object ends it. */
struct bits {
    uint64_t pointers;
    uint64_t words;
};

static uint64_t low_bits(uint64_t value, uint64_t count)
{
    return count >= 64 ? value : value & (((uint64_t)1 << count) - 1);
}

static unsigned word_shift(const struct goc_objects *objects)
{
    return objects->word_size == 8 ? 3 : 2;
}

/* Such an object has no more words than a word has bits, so its bits lie in at most two. */
static struct bits in_span(const struct goc_objects *objects, const uint8_t *bitmap, uint64_t first, uint64_t words)
{
    unsigned width = objects->word_size * 8;
    uint64_t index = first >> (word_shift(objects) + 3);
    unsigned skipped = first & (width - 1);
    uint64_t pointers = goc_heap_word(objects, bitmap, index) >> skipped;
    if (skipped + words > width)
        pointers |= goc_heap_word(objects, bitmap, index + 1) << (width - skipped);
    return (struct bits){ pointers, words };
}

static struct bits of_type(const struct goc_header_type *type, uint64_t word, uint64_t left)
{
    if (type == NULL)
        return (struct bits){ 0, left };
    if (type->mask == NULL)
        return (struct bits){ type->pattern, type->period };
    uint64_t within = word % type->period;
    uint64_t count = CF_MIN(type->pointer_words - within, RUN_WORDS);
    uint64_t pointers = low_bits(cf_decode_uint(type->mask + within / 8, (count + 7) / 8, false), count);
    return (struct bits){ pointers, within + count < type->pointer_words ? count : type->period - within };
}

static struct bits arena_words(const struct goc_objects *objects, const struct goc_heap_arena *arena, uint64_t first,
                               uint64_t left)
{
    unsigned width = objects->word_size * 8;
    uint64_t index = first >> (word_shift(objects) + 3);
    unsigned skipped = first & (width - 1);
    bool last = (arena->ends[index / 8] >> index % 8 & 1) != 0;
    return (struct bits){ goc_heap_word(objects, arena->bitmap, index) >> skipped, last ? left : width - skipped };
}

/* A byte covers four words: its low half marks pointers, and its high half is clear from the first word past them. */
static struct bits arena_nibbles(const struct goc_heap_arena *arena, uint64_t first, uint64_t left)
{
    uint64_t count = CF_MIN(left, RUN_WORDS - first % RUN_WORDS);
    uint64_t pointers = 0;
    for (uint64_t done = 0; done < count;) {
        unsigned skipped = (first + done) % 4;
        unsigned byte = arena->bitmap[(first + done) / 4];
        unsigned scanned = (unsigned)__builtin_ctz(~(byte >> 4 >> skipped));
        pointers |= low_bits((byte & 15) >> skipped, scanned) << done;
        if (scanned < 4 - skipped)
            return (struct bits){ pointers, left };
        done += scanned;
    }
    return (struct bits){ pointers, count };
}

static struct bits in_arena(const struct goc_objects *objects, enum goc_bits_source source, cf_addr addr, uint64_t left)
{
    const struct goc_heap_arena *arena = objects->arenas[(addr >> objects->arena_shift) - objects->first_arena];
    uint64_t first = low_bits(addr, objects->arena_shift) >> word_shift(objects);
    if (arena->bitmap == NULL)
        return (struct bits){ 0, left };
    return source == GOC_BITS_ARENA_WORDS ? arena_words(objects, arena, first, left)
                                          : arena_nibbles(arena, first, left);
}

struct goc_pointer_run goc_any_pointer_run(const struct goc_objects *objects, struct goc_object object, uint32_t word)
{
    const struct goc_heap_span *span = goc_span_of(objects, object);
    unsigned shift = word_shift(objects);
    uint64_t offset = object.slot * span->object_size + span->header_size + ((uint64_t)word << shift);
    uint64_t left = ((span->object_size - span->header_size) >> shift) - word;
    struct bits bits;
    if (span->bits_source == GOC_BITS_IN_SPAN)
        bits = in_span(objects, span->bitmap, offset >> shift, left);
    else if (span->bits_source == GOC_BITS_OF_TYPE)
        bits = of_type(span->types[object.slot], word, left);
    else
        bits = in_arena(objects, span->bits_source, span->start + offset, left);
    uint32_t next = bits.words < left ? word + (uint32_t)bits.words : 0;
    return (struct goc_pointer_run){ span->bytes + offset, low_bits(bits.pointers, left), next };
}
