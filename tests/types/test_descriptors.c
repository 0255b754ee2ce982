#include "analyzer/types/descriptor_source.h"
#include "corefile/base/limits.h"
#include "tests/support/described.h"
#include "tests/support/unit.h"

#define NODE "example.com/yaml%2ev3.Node"

static const char *const versions[] = { "go1.18.10", "go1.21.13", "go1.24.0", "go1.26.3", "go1.27.1" };
static const char *const cpus[] = { "amd64", "386", "s390x" };

static void in_every_format(void (*check)(struct described *d))
{
    static struct described d;
    for (size_t i = 0; i < CF_COUNT(versions) * CF_COUNT(cpus); i++) {
        described_init(&d, versions[i / CF_COUNT(cpus)], cpus[i % CF_COUNT(cpus)]);
        check(&d);
        described_fini(&d);
    }
}

static void run_check(void **state)
{
    in_every_format((void (*)(struct described *)) * state);
}

static void names_have_import_paths(struct described *d)
{
    const struct {
        cf_addr addr;
        const char *name;
    } cases[] = {
        { d->node, NODE },
        { d->slice, "[]*" NODE },
        { d->nodes, "[300]" NODE },
        { d->channel, "chan<- " NODE },
        { d->func, "func(int, ...*" NODE ") int" },
        { d->anonymous, "struct { example.com/yaml%2ev3.n *" NODE " \"a\" }" },
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++) {
        const struct goc_type *type = goc_type_named(d->types, cases[i].name);
        assert_non_null(type);
        assert_ptr_equal(type, goc_type_of_descriptor(d->types, cases[i].addr));
    }
    assert_null(goc_type_named(d->types, "example.org/yaml.Node"));
    assert_string_equal(goc_type_spelling(d->types, goc_type_of_descriptor(d->types, d->slice)), "[]*yaml.Node");
}

static void structs_have_fields_and_methods(struct described *d)
{
    const struct goc_type *node = goc_type_of_descriptor(d->types, d->node);
    const struct goc_type_parts *parts = goc_type_parts(node);
    assert_int_equal(parts->field_count, 3);
    assert_ptr_equal(goc_type_parts(parts->fields[0].type)->elem, node);
    assert_string_equal(parts->fields[1].name, "ID");
    assert_int_equal(parts->fields[1].offset, d->mem.word_size);
    assert_false(parts->fields[1].embedded);
    assert_true(parts->fields[2].embedded);
    assert_true(goc_type_has_method(d->types, node, "Error"));
    assert_false(goc_type_has_method(d->types, node, "Err"));
}

static void only_pointers_are_direct(struct described *d)
{
    struct goc_descriptor type;
    assert_int_equal(goc_descriptor_read(&d->mem, &d->release, d->pointer, &type), CF_OK);
    assert_true(type.direct);
    assert_int_equal(goc_descriptor_read(&d->mem, &d->release, d->slice, &type), CF_OK);
    assert_false(type.direct);
}

static void large_types_get_a_mask(struct described *d)
{
    struct cf_arena arena = { 0 };
    struct goc_descriptor type;
    const uint8_t *mask;
    assert_int_equal(goc_descriptor_read(&d->mem, &d->release, d->nodes, &type), CF_OK);
    assert_int_equal(goc_descriptor_mask(&d->mem, &d->release, &type, &arena, &mask), CF_OK);
    for (size_t word = 0; word < 3 * DESCRIBED_NODES - 2; word++)
        assert_int_equal(mask[word / 8] >> word % 8 & 1, word % 3 == 0);
    cf_arena_fini(&arena);
}

static void a_type_that_contains_itself_ends(struct described *d)
{
    struct cf_arena arena = { 0 };
    struct goc_descriptor type;
    const uint8_t *mask;
    described_set(d, d->nodes + goc_descriptor_size(&d->mem), d->mem.word_size, d->nodes);
    assert_string_equal(goc_type_of_descriptor(d->types, d->nodes)->name, "[300]yaml.Node");
    assert_int_equal(goc_descriptor_read(&d->mem, &d->release, d->nodes, &type), CF_OK);
    assert_int_equal(goc_descriptor_mask(&d->mem, &d->release, &type, &arena, &mask),
                     d->release.gc_programs ? CF_OK : CF_INVALID);
    cf_arena_fini(&arena);
}

static void other_bytes_are_no_type(struct described *d)
{
    assert_null(goc_type_of_descriptor(d->types, d->node + d->mem.word_size));
    assert_null(goc_type_of_descriptor(d->types, DESCRIBED_BASE + DESCRIBED_SIZE - 8));
    described_set(d, d->integer, d->mem.word_size, 3);
    assert_null(goc_type_of_descriptor(d->types, d->integer));
}

static void types_made_by_reflect_are_named_from_their_parts(struct described *d)
{
    const size_t on_heap = DESCRIBED_SIZE - 128;
    memcpy(d->bytes + on_heap, d->bytes + (d->slice - DESCRIBED_BASE), goc_descriptor_size(&d->mem) + d->mem.word_size);
    assert_string_equal(goc_type_of_descriptor(d->types, DESCRIBED_BASE + on_heap)->name, "[]*" NODE);
}

static void a_struct_of_too_many_fields_shows_none(struct described *d)
{
    size_t word = d->mem.word_size;
    described_set(d, d->node + goc_descriptor_size(&d->mem) + GOC_WORD_MEMBER_COUNT * word, word,
                  CF_MAX_STRUCT_FIELDS + 1);
    assert_int_equal(goc_type_parts(goc_type_of_descriptor(d->types, d->node))->field_count, 0);
}

static void a_mask_past_its_limit_is_refused(struct described *d)
{
    struct cf_arena arena = { 0 };
    struct goc_descriptor type;
    const uint8_t *mask;
    assert_int_equal(goc_descriptor_read(&d->mem, &d->release, d->nodes, &type), CF_OK);
    type.size = type.pointer_bytes = (((uint64_t)1 << 30) + 1) * d->mem.word_size;
    assert_int_equal(goc_descriptor_mask(&d->mem, &d->release, &type, &arena, &mask), CF_LIMIT);
}

/* Room for more than the fixture has. Its bytes start at DESCRIBED_BASE too. */
static uint8_t *enlarge(struct described *d, size_t size)
{
    uint8_t *bytes = calloc(1, size);
    memcpy(bytes, d->bytes, DESCRIBED_SIZE);
    d->region.bytes = bytes;
    d->region.end = DESCRIBED_BASE + size;
    return bytes;
}

static void a_name_that_is_too_long_is_unknown(struct described *d)
{
    uint8_t *bytes = enlarge(d, 2 * CF_MAX_TYPE_NAME);
    memset(bytes + DESCRIBED_SIZE, 'x', CF_MAX_TYPE_NAME + 8);
    for (uint8_t excess = 0; excess <= 1; excess++) {
        struct goc_encoded_name name;
        memcpy(bytes + DESCRIBED_SIZE, (uint8_t[]){ 0, 0x80 | excess, 0x80, CF_MAX_TYPE_NAME >> 14 }, 4);
        assert_int_equal(goc_encoded_name_read(&d->mem, DESCRIBED_BASE + DESCRIBED_SIZE, &name),
                         excess ? CF_INVALID : CF_OK);
    }
    free(bytes);
}

static void a_type_that_is_nested_too_deeply_is_unknown(struct described *d)
{
    const size_t size = goc_descriptor_size(&d->mem) + d->mem.word_size;
    uint8_t *bytes = enlarge(d, DESCRIBED_SIZE + 2 * CF_MAX_NESTING * size);
    cf_addr slices[2 * CF_MAX_NESTING];
    for (size_t i = 0; i < CF_COUNT(slices); i++) {
        uint8_t *slice = memcpy(bytes + DESCRIBED_SIZE + i * size, d->bytes + (d->slice - DESCRIBED_BASE), size);
        cf_encode_uint(slice + size - d->mem.word_size, d->mem.word_size, d->mem.big_endian,
                       i > 0 ? slices[i - 1] : d->integer);
        slices[i] = DESCRIBED_BASE + (slice - bytes);
    }
    assert_null(goc_type_of_descriptor(d->types, slices[CF_COUNT(slices) - 1]));
    assert_int_equal(strlen(goc_type_of_descriptor(d->types, slices[49])->name), 50 * strlen("[]") + strlen("int"));
    free(bytes);
}

#define CHECK(check)                                                                                                   \
    {                                                                                                                  \
#check, run_check, NULL, NULL, (void *)(check)                                                                 \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHECK(names_have_import_paths),
        CHECK(structs_have_fields_and_methods),
        CHECK(only_pointers_are_direct),
        CHECK(large_types_get_a_mask),
        CHECK(a_type_that_contains_itself_ends),
        CHECK(a_struct_of_too_many_fields_shows_none),
        CHECK(a_mask_past_its_limit_is_refused),
        CHECK(a_name_that_is_too_long_is_unknown),
        CHECK(a_type_that_is_nested_too_deeply_is_unknown),
        CHECK(other_bytes_are_no_type),
        CHECK(types_made_by_reflect_are_named_from_their_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
