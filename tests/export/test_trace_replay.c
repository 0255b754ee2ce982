#include "analyzer/export/trace/restart.h"
#include "analyzer/export/trace/unfinished.h"
#include "tests/support/unit.h"

#define ADD(replay, thread, ...)                                                                                       \
    add((replay), (thread), (const struct goc_event[]){ __VA_ARGS__ },                                                 \
        sizeof((struct goc_event[]){ __VA_ARGS__ }) / sizeof(struct goc_event), 0)

/* Encodes the events as a batch at time 0, less its last `cut` bytes. */
static void add(struct goc_replay *replay, uint64_t thread, const struct goc_event *events, size_t count, size_t cut)
{
    struct cf_text bytes = cf_text_begin(replay->arena);
    for (size_t i = 0; i < count; i++)
        goc_event_append(&bytes, &events[i]);
    struct goc_batch batch = { .thread = thread, .payload = { (const uint8_t *)bytes.data, bytes.len - cut } };
    assert_int_equal(goc_replay_add(replay, &batch), CF_OK);
}

static int open_replay(void **state)
{
    static struct cf_arena arena;
    static struct goc_replay replay;
    arena = (struct cf_arena){ 0 };
    replay = (struct goc_replay){ &arena };
    *state = &replay;
    return 0;
}

static int close_replay(void **state)
{
    cf_arena_fini(((struct goc_replay *)*state)->arena);
    return 0;
}

static void a_half_written_event_is_dropped(void **state)
{
    struct goc_replay *replay = *state;
    const struct goc_event events[] = { { GOC_EV_PROC_STATUS, { 5, 0, GOC_P_RUNNING } },
                                        { GOC_EV_HEAP_ALLOC, { 2, 1 << 20 } } };
    add(replay, 1, events, CF_COUNT(events), 1);
    assert_int_equal(replay->timelines.items[0].events.len, 1);
}

static void causes_come_first_whatever_the_clock_says(void **state)
{
    struct goc_replay *replay = *state;
    ADD(replay, 1, { GOC_EV_PROC_STATUS, { 1, 0, GOC_P_RUNNING } }, { GOC_EV_GO_START, { 1, 7, 2 } });
    ADD(replay, 2, { GOC_EV_GO_STATUS, { 50, 7, GOC_NO_THREAD, GOC_G_WAITING } }, { GOC_EV_GO_UNBLOCK, { 1, 7, 1 } });
    assert_int_equal(goc_replay_run(replay), CF_OK);
    assert_int_equal(replay->timelines.items[0].played, 2);
    assert_int_equal(replay->timelines.items[0].g->id, 7);
}

static void a_thread_stops_where_a_cause_is_missing(void **state)
{
    struct goc_replay *replay = *state;
    ADD(replay, 1, { GOC_EV_PROC_STATUS, { 1, 0, GOC_P_RUNNING } }, { GOC_EV_GO_START, { 1, 7, 2 } },
        { GOC_EV_HEAP_ALLOC, { 1, 8 } });
    ADD(replay, 2, { GOC_EV_GO_STATUS, { 1, 7, GOC_NO_THREAD, GOC_G_WAITING } });
    assert_int_equal(goc_replay_run(replay), CF_OK);
    assert_int_equal(replay->timelines.items[0].played, 1);
    assert_int_equal(replay->timelines.items[1].played, 1);
}

static void a_generation_must_begin_as_the_last_ended(void **state)
{
    struct goc_replay *first = *state;
    struct goc_replay same = { first->arena };
    struct goc_replay other = { first->arena };
    ADD(first, 1, { GOC_EV_GO_STATUS, { 1, 7, GOC_NO_THREAD, GOC_G_WAITING } }, { GOC_EV_GO_UNBLOCK, { 1, 7, 1 } });
    ADD(&same, 1, { GOC_EV_GO_STATUS, { 1, 7, GOC_NO_THREAD, GOC_G_RUNNABLE } });
    ADD(&other, 1, { GOC_EV_GO_STATUS, { 1, 7, GOC_NO_THREAD, GOC_G_WAITING } });
    assert_int_equal(goc_replay_run(first) | goc_replay_run(&same) | goc_replay_run(&other), CF_OK);
    assert_true(goc_replay_follows(first, &same));
    assert_false(goc_replay_follows(first, &other));
}

static void so_must_its_ranges_and_its_collection(void **state)
{
    struct goc_replay *first = *state;
    struct goc_replay assisting = { first->arena };
    struct goc_replay collecting = { first->arena };
    ADD(first, 1, { GOC_EV_GO_STATUS, { 1, 7, GOC_NO_THREAD, GOC_G_WAITING } });
    ADD(&assisting, 1, { GOC_EV_GO_STATUS, { 1, 7, GOC_NO_THREAD, GOC_G_WAITING } },
        { GOC_EV_ASSIST_ACTIVE, { 1, 7 } });
    ADD(&collecting, 1, { GOC_EV_GC_ACTIVE, { 1, 5 } });
    assert_int_equal(goc_replay_run(first) | goc_replay_run(&assisting) | goc_replay_run(&collecting), CF_OK);
    assert_false(goc_replay_follows(first, &assisting));
    assert_false(goc_replay_follows(first, &collecting));
}

static struct goc_unfinished with_region(struct cf_arena *arena, uint8_t type, uint64_t task,
                                         const struct goc_trace_string *name)
{
    struct goc_unfinished generation = { .replay = { arena } };
    ADD(&generation.replay, 1, { GOC_EV_PROC_STATUS, { 1, 0, GOC_P_RUNNING } },
        { GOC_EV_GO_STATUS, { 1, 7, 1, GOC_G_RUNNING } }, { type, { 1, task, name->id } });
    assert_int_equal(goc_replay_run(&generation.replay), CF_OK);
    if (name->text.size > 0)
        assert_int_equal(cf_map_put(arena, &generation.strings_by_id, name->id, name), CF_OK);
    return generation;
}

static void a_region_has_one_name_in_both_generations(void **state)
{
    struct cf_arena *arena = ((struct goc_replay *)*state)->arena;
    static const struct goc_trace_string lost = { 40 };
    static const struct goc_trace_string serve = { 30, { (const uint8_t *)"serve", 5 } };
    static const struct goc_trace_string query = { 40, { (const uint8_t *)"query", 5 } };
    struct goc_unfinished next = with_region(arena, GOC_EV_REGION_END, 3, &serve);
    struct goc_unfinished previous = with_region(arena, GOC_EV_REGION_BEGIN, 3, &lost);
    assert_int_equal(goc_share_strings(&previous, &next), CF_OK);
    assert_int_equal(previous.strings.items[0]->id, lost.id);
    assert_ptr_equal(previous.strings.items[0]->text.data, serve.text.data);
    previous = with_region(arena, GOC_EV_REGION_BEGIN, 3, &query);
    assert_int_equal(goc_share_strings(&previous, &next), CF_INVALID);
    previous = with_region(arena, GOC_EV_REGION_BEGIN, 4, &serve);
    assert_int_equal(goc_share_strings(&previous, &next), CF_INVALID);
}

static void a_lost_start_is_made_up_for(void **state)
{
    struct goc_replay *replay = *state;
    ADD(replay, 1, { GOC_EV_GO_BLOCK, { 10 } }, { GOC_EV_GO_START, { 1, 7, 900 } }, { GOC_EV_ASSIST_END, { 1 } },
        { GOC_EV_GO_UNBLOCK, { 1, 8, 41 } }, { GOC_EV_GO_BLOCK, { 1 } }, { GOC_EV_GO_START, { 1, 8, 42 } });
    assert_int_equal(goc_replay_run(replay), CF_OK);
    assert_int_equal(replay->timelines.items[0].played, 0);

    struct goc_replay restarted;
    assert_int_equal(goc_replay_restart(replay, &(struct goc_thread_holdings){ .g = 8, .p = 3 }, 0, &restarted), CF_OK);
    assert_int_equal(goc_replay_run(&restarted), CF_OK);
    const struct goc_timeline *line = restarted.timelines.items;
    assert_int_equal(line->played, 7); /* three statuses, and all after the first event but the lone end */
    assert_int_equal(line->g->id, 8);
    assert_int_equal(line->p->id, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_half_written_event_is_dropped, open_replay, close_replay),
        cmocka_unit_test_setup_teardown(causes_come_first_whatever_the_clock_says, open_replay, close_replay),
        cmocka_unit_test_setup_teardown(a_thread_stops_where_a_cause_is_missing, open_replay, close_replay),
        cmocka_unit_test_setup_teardown(a_generation_must_begin_as_the_last_ended, open_replay, close_replay),
        cmocka_unit_test_setup_teardown(so_must_its_ranges_and_its_collection, open_replay, close_replay),
        cmocka_unit_test_setup_teardown(a_region_has_one_name_in_both_generations, open_replay, close_replay),
        cmocka_unit_test_setup_teardown(a_lost_start_is_made_up_for, open_replay, close_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
