/* A snapshot that is laid out by hand, with no target, no threads and no pcs, is enough for these reports. */
#include "tests/support/unit.h"

#include "analyzer/analysis/goroutines/counts.h"
#include "analyzer/report/compose/compose.h"
#include "analyzer/report/findings/table.h"
#include "analyzer/triage/record.h"

#define CALL(name, at, in_runtime)                                                                                     \
    {                                                                                                                  \
        .location = &(const struct goc_location){ name, name, "/src/main.go", .line = (at) }, .system = (in_runtime)   \
    }

static const struct goc_call crashed_calls[] = { CALL("runtime.gopanic", 1, true), CALL("main.parse", 12, false),
                                                 CALL("main.main", 5, false) };
static const struct goc_call parked_calls[] = { CALL("runtime.gopark", 2, true), CALL("main.worker", 20, false) };
static const struct goc_stack crashed = { crashed_calls, CF_COUNT(crashed_calls) };
static const struct goc_stack parked = { parked_calls, CF_COUNT(parked_calls) };
static const struct goc_call go_statement = CALL("main.main", 4, false);
static const struct goc_call no_call;
static const struct goc_labels no_labels;
static const char receiving[] = "chan receive";

static const struct goc_goroutine goroutines[] = {
    { 1, 0, NULL, 0, 0, &crashed, &no_call, &no_call, &no_labels, .status = GOC_STATUS_RUNNING },
    { 6, 1, receiving, 0, 0, &parked, &go_statement, &no_call, &no_labels, .status = GOC_STATUS_WAITING },
    { 7, 1, receiving, 0, 0, &parked, &go_statement, &no_call, &no_labels, .status = GOC_STATUS_WAITING },
    { 9, 1, NULL, 0, 0, &parked, &go_statement, &no_call, &no_labels, .status = GOC_STATUS_RUNNABLE },
};

struct fixture {
    struct goc_query query;
    struct goc_goroutine_list list;
    struct goc_verdict verdict;
    struct goc_snapshot snapshot;
    struct goc_report_options options;
    char *text;
};

static int set_up(void **state)
{
    static const struct goc_identity identity = { .program = "app" };
    struct fixture *f = calloc(1, sizeof *f);
    assert_non_null(f);
    goc_query_init(&f->query);
    f->list = (struct goc_goroutine_list){ goroutines, CF_COUNT(goroutines), CF_COUNT(goroutines) };
    assert_int_equal(goc_group_goroutines(&f->query, &f->list), CF_OK);
    f->verdict = (struct goc_verdict){
        GOC_CRASH_PANIC, "boom", .goroutine = &goroutines[0], .stack = &crashed, .call = crashed_calls[1],
    };
    f->snapshot = (struct goc_snapshot){ GOC_HAS_GOROUTINES, .identity = &identity, .verdict = &f->verdict,
                                         .goroutines = &f->list };
    f->options = (struct goc_report_options){ .top = -1, .goroutine = -1, .depth = -1, .length = -1 };
    *state = f;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    goc_query_fini(&f->query);
    free(f->text);
    free(f);
    return 0;
}

/* `writer` is NULL for JSON. */
static void write_report(struct fixture *f, unsigned sections, const struct goc_writer *writer)
{
    struct goc_report report = { .name = "test",
                                 .sections = sections,
                                 .options = &f->options,
                                 .digest = sections == GOC_DIGEST_SECTIONS,
                                 .json = writer == NULL,
                                 .query = &f->query,
                                 .snapshot = f->snapshot };
    struct cf_error error;
    size_t size;
    free(f->text);
    FILE *stream = open_memstream(&f->text, &size);
    assert_int_equal(goc_report_prepare(&report, 1U << GOC_ROW_deadlock, &error), CF_OK);
    assert_int_equal(goc_report_write(&report, &(struct goc_format){ writer, .one_line = true }, stream, &error),
                     CF_OK);
    assert_int_equal(fclose(stream), 0);
}

static void assert_has(const struct fixture *f, const char *expected)
{
    if (strstr(f->text, expected) == NULL)
        fail_msg("no '%s' in:\n%s", expected, f->text);
}

static void the_digest_has_the_verdict_and_the_groups(void **state)
{
    struct fixture *f = *state;
    write_report(f, GOC_DIGEST_SECTIONS, &goc_text_writer);
    assert_has(f, "PANIC boom\n  at main.parse main.go:12, goroutine 1\n");
    assert_has(f, "2 goroutines [chan receive] in main.worker main.go:20, ids 6, 7\n");
    assert_has(f, "created by main.main main.go:4 in goroutine 1\n");

    write_report(f, GOC_DIGEST_SECTIONS, NULL);
    assert_has(f, "\"signature_parts\":[\"panic\",\"main.parse\",\"main.main\"]");
    assert_has(f, "\"goroutines\":[6,7]");
    assert_null(strstr(f->text, "\"deadlocks\""));
    assert_null(strstr(f->text, "\"threads\""));
}

static void goroutines_are_selected(void **state)
{
    struct fixture *f = *state;
    f->options.match = "worker";
    write_report(f, GOC_SECTION_GOROUTINES, &goc_text_writer);
    assert_has(f, "3 of 4 goroutines");
    f->options.goroutine = 7;
    write_report(f, GOC_SECTION_GOROUTINES, &goc_text_writer);
    assert_has(f, "1 of 4 goroutines");
    assert_has(f, "goroutine 7 [chan receive]");
}

static void goroutines_are_counted(void **state)
{
    struct fixture *f = *state;
    struct goc_counts counts;
    assert_int_equal(goc_count_goroutines(f->query.arena, &f->list, GOC_BY_GO, &counts), CF_OK);
    assert_int_equal(counts.rows.len, 3);
    assert_int_equal(counts.rows.items[0].count, 2);
    assert_ptr_equal(counts.rows.items[0].call.location, go_statement.location);
}

static void triage_has_its_record(void **state)
{
    struct fixture *f = *state;
    struct goc_crash_record record = goc_record_from_snapshot(f->query.arena, &f->snapshot);
    assert_null(record.error);
    assert_string_equal(record.kind, "panic");
    assert_string_equal(record.location.function, "main.parse");
    assert_int_equal(record.signature_parts.len, 3);
    assert_string_equal(record.signature_parts.items[1], "main.parse");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_digest_has_the_verdict_and_the_groups, set_up, tear_down),
        cmocka_unit_test_setup_teardown(goroutines_are_selected, set_up, tear_down),
        cmocka_unit_test_setup_teardown(goroutines_are_counted, set_up, tear_down),
        cmocka_unit_test_setup_teardown(triage_has_its_record, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
