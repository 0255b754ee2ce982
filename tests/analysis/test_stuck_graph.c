#include "analyzer/analysis/waits/deadlock/stuck_graph.h"
#include "tests/support/unit.h"

static void build(struct goc_stuck_graph *graph, struct cf_arena *arena, size_t nodes, const uint32_t (*edges)[2],
                  size_t count)
{
    assert_int_equal(goc_stuck_init(graph, arena, nodes), CF_OK);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(goc_stuck_link(graph, edges[i][0], edges[i][1]), CF_OK);
}

static void settle(struct goc_stuck_graph *graph)
{
    goc_stuck_propagate(graph);
    assert_int_equal(goc_stuck_find_cycles(graph), CF_OK);
}

static void a_way_out_breaks_a_cycle_unless_all_are_needed(void **state)
{
    (void)state;
    static const uint32_t edges[][2] = { { 0, 1 }, { 1, 0 }, { 1, 2 } };
    for (int needs_all = 0; needs_all <= 1; needs_all++) {
        struct cf_arena arena = { 0 };
        struct goc_stuck_graph graph;
        build(&graph, &arena, 3, edges, CF_COUNT(edges));
        graph.nodes[1].needs_all = needs_all;
        settle(&graph);
        assert_int_equal(graph.cycle_count, needs_all);
        assert_int_equal(graph.nodes[0].stuck, needs_all);
        assert_false(graph.nodes[2].stuck);
        cf_arena_fini(&arena);
    }
}

static void victims_go_to_the_cycle_that_they_wait_for(void **state)
{
    (void)state;
    static const uint32_t edges[][2] = { { 0, 1 }, { 1, 0 }, { 2, 3 }, { 3, 2 }, { 4, 5 }, { 5, 3 }, { 6, 0 } };
    struct cf_arena arena = { 0 };
    struct goc_stuck_graph graph;
    uint32_t cycle_of[7];
    build(&graph, &arena, CF_COUNT(cycle_of), edges, CF_COUNT(edges));
    settle(&graph);
    goc_stuck_blame(&graph, cycle_of);
    assert_int_equal(graph.cycle_count, 2);
    assert_int_equal(graph.nodes[4].cycle, 0);
    assert_int_equal(cycle_of[4], graph.nodes[2].cycle);
    assert_int_equal(cycle_of[6], graph.nodes[1].cycle);
    assert_int_not_equal(cycle_of[4], cycle_of[6]);

    goc_stuck_unblock(&graph, 2);
    assert_int_equal(goc_stuck_find_cycles(&graph), CF_OK);
    assert_int_equal(graph.cycle_count, 1);
    assert_false(graph.nodes[4].stuck);
    cf_arena_fini(&arena);
}

static void a_long_ring_needs_no_deep_stack(void **state)
{
    (void)state;
    const uint32_t count = 500000;
    struct cf_arena arena = { 0 };
    struct goc_stuck_graph graph;
    build(&graph, &arena, count, NULL, 0);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(goc_stuck_link(&graph, i, (i + 1) % count), CF_OK);
    settle(&graph);
    assert_int_equal(graph.cycle_count, 1);
    assert_int_equal(graph.nodes[count / 2].cycle, 1);
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_way_out_breaks_a_cycle_unless_all_are_needed),
        cmocka_unit_test(victims_go_to_the_cycle_that_they_wait_for),
        cmocka_unit_test(a_long_ring_needs_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
