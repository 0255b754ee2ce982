#include "tests/support/unit.h"

#include "analyzer/analysis/heap/dominators.h"

enum {
    MOST = 40
};

struct graph {
    size_t count;
    bool edge[MOST][MOST];
    uint32_t vertex_of[MOST]; /* 0 for the root, and for a node that it does not reach */
};

static uint32_t label(size_t from, size_t to)
{
    return (uint32_t)(from * MOST + to);
}

static void search(struct graph *graph, struct goc_dominators *d, size_t from)
{
    for (size_t to = 1; to < graph->count; to++) {
        if (!graph->edge[from][to])
            continue;
        if (graph->vertex_of[to] != 0) {
            assert_int_equal(goc_add_edge(d, graph->vertex_of[from], graph->vertex_of[to], label(from, to)), CF_OK);
            continue;
        }
        graph->vertex_of[to] = goc_add_vertex(d, graph->vertex_of[from], label(from, to));
        search(graph, d, to);
    }
}

static void reach_without(const struct graph *graph, size_t from, size_t removed, bool *reached)
{
    if (from == removed || reached[from])
        return;
    reached[from] = true;
    for (size_t to = 0; to < graph->count; to++) {
        if (graph->edge[from][to])
            reach_without(graph, to, removed, reached);
    }
}

/* By the definition: of the nodes without which `node` is cut off, the one that the search met last. */
static size_t dominator_of(const struct graph *graph, size_t node)
{
    size_t nearest = 0;
    for (size_t other = 1; other < graph->count; other++) {
        bool reached[MOST] = { false };
        reach_without(graph, 0, other, reached);
        if (other != node && !reached[node] && graph->vertex_of[other] > graph->vertex_of[nearest])
            nearest = other;
    }
    return nearest;
}

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

static enum cf_status solve(struct goc_dominators *d)
{
    struct goc_query query;
    goc_query_init(&query);
    enum cf_status status = goc_dominators_solve(d, &query);
    goc_query_fini(&query);
    return status;
}

static void random_graphs_agree_with_the_definition(void **state)
{
    (void)state;
    uint32_t seed = 1;
    for (int round = 0; round < 400; round++) {
        struct graph graph = { .count = 2 + next_random(&seed) % (MOST - 2) };
        for (size_t edges = graph.count + next_random(&seed) % (2 * graph.count); edges > 0; edges--) {
            size_t from = next_random(&seed) % graph.count;
            graph.edge[from][next_random(&seed) % graph.count] = true;
        }
        graph.edge[0][1] = true;
        struct cf_arena arena = { 0 };
        struct goc_dominators d;
        assert_int_equal(goc_dominators_init(&d, &arena, graph.count), CF_OK);
        search(&graph, &d, 0);
        assert_int_equal(solve(&d), CF_OK);
        for (size_t node = 1; node < graph.count; node++) {
            uint32_t vertex = graph.vertex_of[node];
            if (vertex == 0)
                continue;
            size_t dominator = dominator_of(&graph, node);
            assert_int_equal(d.dominator[vertex], graph.vertex_of[dominator]);
            assert_true(d.via[vertex] == UINT32_MAX || d.via[vertex] == label(dominator, node));
        }
        cf_arena_fini(&arena);
    }
}

/* A list whose values are also in a slice: climbing from each value to its dominator would take quadratic time. */
static void a_long_list_with_shared_values(void **state)
{
    (void)state;
    const uint32_t length = 200000;
    struct cf_arena arena = { 0 };
    struct goc_dominators d;
    assert_int_equal(goc_dominators_init(&d, &arena, 2 * length + 3), CF_OK);
    uint32_t owner = goc_add_vertex(&d, 0, 0);
    for (uint32_t i = 0, node = owner; i < length; i++) {
        node = goc_add_vertex(&d, node, 0);
        goc_add_vertex(&d, node, 1);
    }
    uint32_t slice = goc_add_vertex(&d, owner, 1);
    for (uint32_t value = owner + 2; value < slice; value += 2)
        assert_int_equal(goc_add_edge(&d, slice, value, 0), CF_OK);
    assert_int_equal(solve(&d), CF_OK);
    for (uint32_t value = owner + 2; value < slice; value += 2)
        assert_int_equal(d.dominator[value], owner);
    assert_int_equal(d.dominator[slice - 2], slice - 4);
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_agree_with_the_definition),
        cmocka_unit_test(a_long_list_with_shared_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
