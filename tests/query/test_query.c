#include "analyzer/query/hint.h"
#include "analyzer/query/memo.h"
#include "tests/support/unit.h"

static struct goc_query query;
static int runs;                    /* of all computations */
static enum cf_status leaf_outcome; /* what `leaf` returns */
static bool leaf_cancels;

static enum cf_status compute_leaf(void *input, void *result)
{
    (void)input;
    runs++;
    *(char **)result = cf_arena_printf(query.arena, "run %d", runs);
    CF_TRY(cf_damage_note(query.damage, CF_INVALID, 0, "leaf"));
    CF_TRY(cf_damage_note(query.damage, CF_INVALID, 0, "leaf"));
    goc_note_cutoff(&query, "deadlock", "after %d steps", 10);
    if (leaf_cancels)
        goc_query_cancel(&query);
    CF_TRY(goc_spend(&query, 10));
    return leaf_outcome;
}

static const struct goc_memo leaf = { sizeof(char *), compute_leaf };

/* Uses `leaf` twice, and goes on if that fails. */
static enum cf_status compute_branch(void *input, void *result)
{
    runs++;
    cf_damage_remark(query.damage, "before");
    *(bool *)result = goc_memo_get(&query, &leaf, input, NULL) != NULL;
    cf_damage_remark(query.damage, "after");
    if (*(bool *)result)
        goc_memo_get(&query, &leaf, input, NULL);
    return CF_OK;
}

static const struct goc_memo branch = { sizeof(bool), compute_branch };

static enum cf_status compute_itself(void *memo, void *result)
{
    runs++;
    assert_null(goc_memo_get(&query, memo, memo, result));
    return CF_OK;
}

static enum cf_status ask(const struct goc_memo *memo, uint64_t key)
{
    enum cf_status status;
    void *result = goc_memo_at(&query, memo, key, NULL, &status);
    assert_int_equal(result != NULL, status == CF_OK);
    return status;
}

/* The warnings so far, as in "before leaf*2 after". */
static const char *warnings(void)
{
    const char *all = "";
    CF_EACH (warning, &query.damage->warnings) {
        const char *word = warning->what == NULL
                               ? warning->text
                               : cf_arena_printf(query.arena, "%s*%zu", warning->what, warning->count);
        all = cf_arena_printf(query.arena, "%s%s%s", all, *all != '\0' ? " " : "", word);
    }
    return all;
}

static void next_question(void)
{
    goc_query_begin(&query, GOC_UNLIMITED);
}

static void a_question_leaves_nothing_for_the_next(void **state)
{
    (void)state;
    cf_damage_remark(query.damage, "opening");
    next_question();
    cf_damage_missing(query.damage, "lost");
    goc_note_cutoff(&query, "leaks", "too many");
    assert_string_equal(warnings(), "opening lost");
    assert_true(query.damage->partial);
    next_question();
    assert_null(query.arena->blocks);
    assert_string_equal(warnings(), "opening");
    assert_false(query.damage->partial);
    assert_int_equal(goc_query_notes(&query)->cutoffs.len, 0);
}

static void each_question_gets_a_memos_notes_once_and_in_order(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++) {
        next_question();
        cf_damage_remark(query.damage, "first");
        assert_int_equal(ask(&branch, 0), CF_OK);
        assert_int_equal(ask(&branch, 0), CF_OK);
        assert_int_equal(ask(&leaf, 0), CF_OK);
        assert_string_equal(warnings(), "first before leaf*2 after");
        assert_true(query.damage->partial);
        assert_int_equal(goc_query_notes(&query)->cutoffs.len, 1);
        assert_string_equal(goc_query_notes(&query)->cutoffs.items[0].reason, "after 10 steps");
    }
    assert_int_equal(runs, 2);
}

static void notes_do_not_depend_on_which_question_did_the_work(void **state)
{
    (void)state;
    next_question();
    ask(&leaf, 0);
    ask(&branch, 0);
    assert_string_equal(warnings(), "leaf*2 before after");
    next_question();
    ask(&branch, 0);
    ask(&branch, 1); /* it shares the leaf */
    assert_string_equal(warnings(), "before leaf*2 after");
    next_question();
    ask(&leaf, 0);
    ask(&leaf, 1);
    assert_string_equal(warnings(), "leaf*4");
}

static void a_memo_used_while_opening_is_counted_once(void **state)
{
    (void)state;
    ask(&leaf, 0);
    next_question();
    assert_true(query.damage->partial);
    ask(&branch, 0);
    assert_string_equal(warnings(), "leaf*2 before after");
}

static void results_last_and_asking_again_keeps_nothing_more(void **state)
{
    (void)state;
    next_question();
    char **text = goc_memo_get(&query, &leaf, NULL, NULL);
    ask(&branch, 0);
    struct cf_arena kept = query.kept;
    next_question();
    ask(&branch, 0);
    assert_ptr_equal(goc_memo_get(&query, &leaf, NULL, NULL), text);
    assert_string_equal(*text, "run 1");
    assert_memory_equal(&kept, &query.kept, sizeof kept);
}

static void a_failure_is_kept_with_its_notes(void **state)
{
    (void)state;
    leaf_outcome = CF_INVALID;
    for (int i = 0; i < 2; i++) {
        next_question();
        assert_int_equal(ask(&leaf, 0), CF_INVALID);
        assert_string_equal(warnings(), "leaf*2");
    }
    assert_int_equal(runs, 1);
}

static void assert_next_question_is_whole(void)
{
    leaf_outcome = CF_OK;
    leaf_cancels = false;
    next_question();
    const bool *had_leaf = goc_memo_get(&query, &branch, NULL, NULL);
    assert_true(had_leaf != NULL && *had_leaf);
    assert_string_equal(warnings(), "before leaf*2 after");
}

static void a_passing_failure_is_not_kept_even_by_a_memo_that_ignores_it(void **state)
{
    (void)state;
    const enum cf_status passing[] = { CF_NO_MEMORY, CF_CANCELLED };
    for (size_t i = 0; i < CF_COUNT(passing); i++) {
        next_question();
        leaf_outcome = passing[i];
        assert_int_equal(ask(&branch, 0), passing[i]);
    }
    assert_next_question_is_whole();
}

static void cancelling_stops_one_question(void **state)
{
    (void)state;
    next_question();
    leaf_cancels = true;
    assert_int_equal(ask(&branch, 0), CF_CANCELLED);
    assert_int_equal(ask(&branch, 1), CF_CANCELLED);
    assert_int_equal(runs, 2);
    assert_next_question_is_whole();
    goc_query_cancel(&query);
    assert_int_equal(ask(&branch, 0), CF_OK); /* it needs no work */
}

static void a_budget_allows_exactly_its_steps(void **state)
{
    (void)state;
    goc_query_begin(&query, 9);
    assert_int_equal(ask(&branch, 0), CF_LIMIT);
    assert_int_equal(goc_spend(&query, 0), CF_LIMIT);
    goc_query_begin(&query, 10);
    assert_int_equal(ask(&branch, 0), CF_OK);
    assert_int_equal(goc_spend(&query, 1), CF_LIMIT);
    assert_next_question_is_whole();
}

static void a_memo_that_needs_itself_is_refused(void **state)
{
    (void)state;
    static struct goc_memo itself = { sizeof(enum cf_status), compute_itself };
    next_question();
    const enum cf_status *inner = goc_memo_get(&query, &itself, &itself, NULL);
    assert_non_null(inner);
    assert_int_equal(*inner, CF_NOT_FOUND);
    assert_int_equal(runs, 1);
}

static int count_in_hint(void)
{
    static const struct goc_hint_kind kind = { sizeof(int) };
    return ++*(int *)goc_hint_at(&query, &kind, 7);
}

static enum cf_status count_twice(void *input, void *result)
{
    (void)input;
    count_in_hint();
    *(int *)result = count_in_hint();
    return CF_OK;
}

static void a_hint_reaches_no_other_question_or_memo(void **state)
{
    (void)state;
    static const struct goc_memo counter = { sizeof(int), count_twice };
    for (uint64_t key = 0; key < 2; key++) {
        goc_query_begin(&query, GOC_UNLIMITED);
        assert_int_equal(count_in_hint(), 1);
        assert_int_equal(*(int *)goc_memo_at(&query, &counter, key, NULL, NULL), 2);
        assert_int_equal(count_in_hint(), 2);
    }
}

static int set_up(void **state)
{
    (void)state;
    goc_query_init(&query);
    runs = 0;
    leaf_outcome = CF_OK;
    leaf_cancels = false;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    goc_query_fini(&query);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_question_leaves_nothing_for_the_next),
        TEST(each_question_gets_a_memos_notes_once_and_in_order),
        TEST(notes_do_not_depend_on_which_question_did_the_work),
        TEST(a_memo_used_while_opening_is_counted_once),
        TEST(results_last_and_asking_again_keeps_nothing_more),
        TEST(a_failure_is_kept_with_its_notes),
        TEST(a_passing_failure_is_not_kept_even_by_a_memo_that_ignores_it),
        TEST(cancelling_stops_one_question),
        TEST(a_budget_allows_exactly_its_steps),
        TEST(a_memo_that_needs_itself_is_refused),
        TEST(a_hint_reaches_no_other_question_or_memo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
