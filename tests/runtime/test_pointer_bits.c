/* Each era's bitmap is written here as the runtime's comments describe it, in every word size and byte order. */
#include "tests/support/unit.h"

#include "analyzer/runtime/heap/objects.h"

enum {
    SPAN_WORDS = 1024,
    ARENA_SHIFT = 22,
    SLOT = 1,
};

struct fixture {
    struct goc_objects objects;
    struct goc_heap_span span;
    struct goc_heap_arena *arena;
    uint8_t bytes[SPAN_WORDS * 8];
    uint8_t bitmap[SPAN_WORDS];
    uint8_t ends[SPAN_WORDS / 8];
};

static const struct {
    unsigned word_size;
    bool big_endian;
} targets[] = { { 8, false }, { 8, true }, { 4, false }, { 4, true } };

static void set_up(struct fixture *f, size_t target, enum goc_bits_source source, uint64_t object_words)
{
    *f = (struct fixture){ .arena = test_calloc(1, sizeof *f->arena) };
    f->arena->bitmap = f->bitmap;
    f->arena->ends = f->ends;
    f->span = (struct goc_heap_span){ .start = 1 << ARENA_SHIFT,
                                      .object_size = object_words * targets[target].word_size,
                                      .bytes = f->bytes,
                                      .bitmap = f->bitmap,
                                      .bits_source = (uint8_t)source };
    f->objects = (struct goc_objects){ .spans = { &f->span, 1, 1 },
                                       .arenas = &f->arena,
                                       .first_arena = 1,
                                       .arena_count = 1,
                                       .arena_shift = ARENA_SHIFT,
                                       .word_size = targets[target].word_size,
                                       .big_endian = targets[target].big_endian };
    f->objects.native = f->objects.word_size == 8 && f->objects.big_endian == (BYTE_ORDER == BIG_ENDIAN);
}

static void set_word_bit(struct fixture *f, uint64_t word)
{
    unsigned size = f->objects.word_size;
    uint8_t *at = f->bitmap + word / (size * 8) * size;
    uint64_t bits = cf_decode_uint(at, size, f->objects.big_endian) | (uint64_t)1 << word % (size * 8);
    cf_encode_uint(at, size, f->objects.big_endian, bits);
}

/* The object in SLOT must have a pointer in every `step`th word below `end`, and no other. */
static void expect_and_tear_down(struct fixture *f, uint64_t step, uint64_t end)
{
    uint64_t expected = 0;
    uint32_t word = 0;
    do {
        struct goc_pointer_run run = goc_pointer_run(&f->objects, (struct goc_object){ 0, SLOT }, word);
        assert_ptr_equal(run.bytes, f->bytes + SLOT * f->span.object_size + word * f->objects.word_size);
        for (; run.pointers != 0; run.pointers &= run.pointers - 1, expected += step)
            assert_int_equal(word + (unsigned)__builtin_ctzll(run.pointers), expected);
        word = run.next;
    } while (word != 0);
    assert_int_equal(expected, (end + step - 1) / step * step);
    test_free(f->arena);
}

static void bits_in_the_span_may_straddle_two_words(void **state)
{
    (void)state;
    for (size_t target = 0; target < CF_COUNT(targets); target++) {
        for (uint64_t words = 3; words < targets[target].word_size * 8; words += 3) {
            struct fixture f;
            set_up(&f, target, GOC_BITS_IN_SPAN, words);
            for (uint64_t word = 0; word < 3 * words; word += 3)
                set_word_bit(&f, word);
            expect_and_tear_down(&f, 3, words);
        }
    }
}

static void arena_words_end_where_flagged(void **state)
{
    (void)state;
    for (size_t target = 0; target < CF_COUNT(targets); target++) {
        struct fixture f;
        set_up(&f, target, GOC_BITS_ARENA_WORDS, 300);
        for (uint64_t word = 300; word < 400; word += 7)
            set_word_bit(&f, word);
        set_word_bit(&f, 500); /* left by an earlier object */
        unsigned last = 399 / (targets[target].word_size * 8);
        f.ends[last / 8] = (uint8_t)(1U << last % 8);
        expect_and_tear_down(&f, 7, 100);
    }
}

static void arena_nibbles_end_at_the_first_dead_word(void **state)
{
    (void)state;
    for (size_t target = 0; target < CF_COUNT(targets); target++) {
        struct fixture f;
        set_up(&f, target, GOC_BITS_ARENA_NIBBLES, 150);
        for (unsigned word = 150; word < 300; word++) {
            bool scanned = word != 150 + 101;
            f.bitmap[word / 4] |= (uint8_t)((scanned << 4 | (word % 5 == 0)) << word % 4);
        }
        expect_and_tear_down(&f, 5, 101);
    }
}

static void a_long_type_repeats_over_an_array(void **state)
{
    (void)state;
    static const uint8_t mask[] = { 1, 0, 0, 0, 0, 0, 0, 0, 0xfe }; /* the bits past its pointer words mean nothing */
    const struct goc_header_type type = { .mask = mask, .period = 100, .pointer_words = 65 };
    const struct goc_header_type *types[] = { NULL, &type };
    for (size_t target = 0; target < CF_COUNT(targets); target++) {
        struct fixture f;
        set_up(&f, target, GOC_BITS_OF_TYPE, 400);
        f.span.types = types;
        assert_int_equal(goc_pointer_run(&f.objects, (struct goc_object){ 0, 0 }, 0).pointers, 0);
        expect_and_tear_down(&f, 100, 400);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bits_in_the_span_may_straddle_two_words),
        cmocka_unit_test(arena_words_end_where_flagged),
        cmocka_unit_test(arena_nibbles_end_at_the_first_dead_word),
        cmocka_unit_test(a_long_type_repeats_over_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
