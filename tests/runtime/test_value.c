#include "tests/support/unit.h"

#include "analyzer/runtime/data/follow.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/strings.h"
#include "tests/support/sample.h"

#define STRUCT(type_name, type_size, members)                                                                          \
    {                                                                                                                  \
        (type_name), GOC_KIND_STRUCT, .size = (type_size), .parts = {                                                  \
            .fields = (members),                                                                                       \
            .field_count = CF_COUNT(members)                                                                           \
        }                                                                                                              \
    }

enum {
    NEXT_AT = 16,
    NODE_SIZE = 56
};

/* type Outer struct { *Inner; Self atomic.Pointer[Inner] }, and type Inner struct { *Inner; N int32; U uint32 } */
static const struct goc_type inner;
static const struct goc_type int32 = { "int32", GOC_KIND_INT32, .size = 4 };
static const struct goc_type uint32 = { "uint32", GOC_KIND_UINT32, .size = 4 };
static const struct goc_type to_inner = { "*Inner", GOC_KIND_POINTER, .size = 8, .parts.elem = &inner };
static const struct goc_field inner_fields[] = { { "Inner", 0, &to_inner, true },
                                                 { "N", 8, &int32 },
                                                 { "U", 12, &uint32 } };
static const struct goc_type inner = STRUCT("Inner", 16, inner_fields);
static const struct goc_type hint = { "[0]*Inner", GOC_KIND_ARRAY, .parts.elem = &to_inner };
static const struct goc_type untyped = { "unsafe.Pointer", GOC_KIND_UNSAFE_POINTER, .size = 8 };
static const struct goc_field atomic_fields[] = { { "_", 0, &hint }, { "v", 0, &untyped } };
static const struct goc_type atomic = STRUCT("sync/atomic.Pointer[Inner]", 8, atomic_fields);
static const struct goc_field outer_fields[] = { { "Inner", 0, &to_inner, true }, { "Self", 8, &atomic } };
static const struct goc_type outer = STRUCT("Outer", 16, outer_fields);

static struct goc_value in_memory(struct sample *sample)
{
    return goc_struct_at(&sample->rt, "main.Renamed|main.Node", SAMPLE_BASE);
}

static struct goc_value in_registers(struct sample *sample, size_t size, const uint8_t *known)
{
    return goc_value_of(&sample->rt, in_memory(sample).type, (struct cf_bytes){ sample->bytes, size }, known);
}

static int64_t number_in(struct goc_value value)
{
    int64_t number = 0;
    assert_int_equal(goc_read_int(value, &number), CF_OK);
    return number;
}

static enum cf_status status_of(struct goc_value value)
{
    uint64_t number = 0;
    return goc_read_uint(value, &number);
}

static void assert_steps_work(struct goc_value node)
{
    const char *text = NULL;
    uint64_t number = 1;
    assert_int_equal(number_in(goc_field(node, "Next.Next.Took")), 1500000000);
    assert_int_equal(number_in(goc_field(goc_deref(goc_field(node, "Next")), "Next.Gone|Took")), 1500000000);
    assert_int_equal(number_in(goc_index(goc_field(node, "list"), 0)), -1);
    assert_int_equal(number_in(goc_index(goc_field(node, "Name"), 3)), 0xff);
    assert_int_equal(goc_index(goc_field(node, "list"), 3).status, CF_INVALID);
    assert_int_equal(goc_read_string(goc_field(node, "Name"), &text), CF_OK);
    assert_string_equal(text, "a\1\"\xff");
    assert_int_equal(goc_read_optional(node, "Gone", &number), CF_OK);
    assert_int_equal(number, 0);
}

static void steps_work_in_memory_and_in_registers(void **state)
{
    (void)state;
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        struct sample sample;
        sample_init(&sample, big_endian);
        struct goc_value copy = in_registers(&sample, NODE_SIZE, NULL);
        assert_steps_work(in_memory(&sample));
        assert_steps_work(copy);
        assert_false(goc_has_address(goc_field(copy, "Took")));
        assert_true(goc_has_address(goc_field(copy, "Next.Took")));
        sample_fini(&sample);
    }
}

static void failures_are_told_apart(void **state)
{
    (void)state;
    struct sample sample;
    uint64_t number = 0;
    sample_init(&sample, false);
    struct goc_value node = in_memory(&sample);
    assert_int_equal(status_of(goc_field(node, "Gone")), CF_NOT_FOUND);
    assert_int_equal(status_of(goc_field(node, "Name")), CF_INVALID);
    assert_int_equal(status_of(goc_field(in_registers(&sample, 0, NULL), "Took")), CF_UNAVAILABLE);
    assert_int_equal(status_of(goc_field(goc_value_at(&sample.rt, node.type, 8), "Took")), CF_UNMAPPED);

    cf_encode_uint(sample.bytes + NEXT_AT, 8, false, 0);
    assert_int_equal(status_of(goc_field(node, "Next.Took|Took")), CF_NIL);
    assert_int_equal(status_of(goc_field(node, "Next.Next.Gone|Took")), CF_OK);
    assert_int_equal(goc_dynamic_value(goc_eface_at(&sample.rt, SAMPLE_BASE + NEXT_AT)).status, CF_NIL);

    sample.region.status = CF_NOT_DUMPED;
    assert_int_equal(goc_read_optional(node, "Took", &number), CF_NOT_DUMPED);
    assert_int_equal(goc_read_optional(node, "Next.Took", &number), CF_NOT_DUMPED);
    sample_fini(&sample);
}

static void the_first_failure_reaches_every_read(void **state)
{
    (void)state;
    struct sample sample;
    sample_init(&sample, false);
    struct goc_value missing = goc_struct_at(&sample.rt, "main.Gone", SAMPLE_BASE);
    const struct goc_value steps[] = {
        missing,
        goc_field(missing, "x"),
        goc_index(missing, 0),
        goc_deref(missing),
        goc_unwrap(missing),
        goc_dynamic_value(missing),
        goc_value_part(missing, &int32, 0),
    };
    for (size_t i = 0; i < CF_COUNT(steps); i++) {
        uint64_t number = 0;
        const char *text = NULL;
        struct cf_bytes bytes;
        struct goc_elements elements;
        assert_non_null(steps[i].type);
        assert_false(goc_is_available(steps[i]));
        assert_int_equal(status_of(steps[i]), CF_NOT_FOUND);
        assert_int_equal(goc_read_optional(steps[i], "x", &number), CF_NOT_FOUND);
        assert_int_equal(goc_read_word(steps[i], 0, &number), CF_NOT_FOUND);
        assert_int_equal(goc_read_length(steps[i], &number), CF_NOT_FOUND);
        assert_int_equal(goc_read_bytes(steps[i], 1, &bytes), CF_NOT_FOUND);
        assert_int_equal(goc_read_elements(steps[i], &elements), CF_NOT_FOUND);
        assert_int_equal(goc_read_string(steps[i], &text), CF_NOT_FOUND);
    }
    sample_fini(&sample);
}

static void only_the_bytes_that_are_gone_fail(void **state)
{
    (void)state;
    struct sample sample;
    uint8_t known[NODE_SIZE] = { 0 };
    sample_init(&sample, false);
    assert_false(goc_is_available(in_registers(&sample, NODE_SIZE, known)));
    memset(known + SAMPLE_LIST_AT, 1, 16); /* the pointer and the length, but not the capacity */
    struct goc_value node = in_registers(&sample, NODE_SIZE, known);
    assert_true(goc_is_available(node));
    assert_int_equal(number_in(goc_index(goc_field(node, "list"), 2)), 1);
    assert_false(goc_is_available(goc_field(node, "Took")));
    assert_int_equal(status_of(goc_field(node, "Next.Took")), CF_UNAVAILABLE);
    assert_int_equal(status_of(goc_value_part(node, &int32, UINT64_MAX)), CF_UNAVAILABLE);
    sample_fini(&sample);
}

static void a_slice_longer_than_its_capacity_is_damaged(void **state)
{
    (void)state;
    struct sample sample;
    sample_init(&sample, false);
    cf_encode_uint(sample.bytes + SAMPLE_LIST_AT + 8, 8, false, 5);
    assert_int_equal(goc_index(goc_field(in_memory(&sample), "list"), 0).status, CF_INVALID);
    sample_fini(&sample);
}

static void embedded_and_atomic_pointers_are_followed(void **state)
{
    (void)state;
    struct sample sample;
    struct goc_field field;
    sample_init(&sample, false);
    cf_encode_uint(sample.bytes, 8, false, SAMPLE_BASE + 16);
    cf_encode_uint(sample.bytes + 8, 8, false, SAMPLE_BASE + 16);
    cf_encode_uint(sample.bytes + 24, 8, false, UINT64_MAX);
    struct goc_value value = goc_value_at(&sample.rt, &outer, SAMPLE_BASE);
    assert_int_equal(number_in(goc_field(value, "N")), -1);
    assert_int_equal(number_in(goc_field(goc_deref(goc_field(value, "Self")), "U")), UINT32_MAX);
    assert_int_equal(goc_field(value, "Gone").status, CF_NOT_FOUND); /* though Inner embeds itself */
    assert_int_equal(goc_find_field(&outer, "N", &field), CF_NOT_FOUND);
    sample_fini(&sample);
}

static void a_bound_path_never_takes_lost_memory_for_zero(void **state)
{
    (void)state;
    struct sample sample;
    int64_t number = 1;
    sample_init(&sample, false);
    cf_encode_uint(sample.bytes, 8, false, 2 * SAMPLE_BASE);
    cf_encode_uint(sample.bytes + 8, 8, false, SAMPLE_BASE + 16);
    cf_encode_uint(sample.bytes + 16, 8, false, 0);
    cf_encode_uint(sample.bytes + 24, 8, false, UINT64_MAX);
    struct goc_value values[] = { goc_value_at(&sample.rt, &outer, SAMPLE_BASE),
                                  goc_value_of(&sample.rt, &outer, (struct cf_bytes){ sample.bytes, 16 }, NULL) };
    for (size_t i = 0; i < CF_COUNT(values); i++) {
        assert_int_equal(number_in(goc_follow(values[i], "Gone.N|Self.N|N")), -1);
        assert_int_equal(goc_follow_int(values[i], "N|Self.N", &number), CF_UNMAPPED);
        assert_int_equal(goc_follow_optional(values[i], "N", &number), CF_UNMAPPED);
        assert_int_equal(goc_follow_optional(values[i], "Self.Inner.N", &number), CF_NIL);
        assert_int_equal(goc_follow_int(values[i], "Gone", &number), CF_NOT_FOUND);
        assert_int_equal(goc_follow_optional(values[i], "Gone", &number), CF_OK);
        assert_int_equal(number, 0);
    }
    sample_fini(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_work_in_memory_and_in_registers),
        cmocka_unit_test(failures_are_told_apart),
        cmocka_unit_test(the_first_failure_reaches_every_read),
        cmocka_unit_test(only_the_bytes_that_are_gone_fail),
        cmocka_unit_test(a_slice_longer_than_its_capacity_is_damaged),
        cmocka_unit_test(embedded_and_atomic_pointers_are_followed),
        cmocka_unit_test(a_bound_path_never_takes_lost_memory_for_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
