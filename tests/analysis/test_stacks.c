#include "tests/support/unit.h"

#include "analyzer/extract/stack_builder.h"

static const struct goc_module module;

static const struct goc_site *new_site(struct cf_arena *arena, size_t depth)
{
    struct goc_site *site = cf_arena_alloc(arena, 1, sizeof *site + depth * sizeof site->locations[0]);
    assert_non_null(site);
    site->func.module = &module;
    site->depth = depth;
    for (size_t i = 0; i < depth; i++)
        site->locations[i].symbol = "main.f";
    return site;
}

/* One frame, then a cycle of two frames of which one has an inlined call, then one frame. */
static const struct goc_stack *recursion(struct cf_arena *arena, uint64_t repeats)
{
    struct goc_stack_builder builder;
    const struct goc_site *plain = new_site(arena, 1);
    const struct goc_site *inlining = new_site(arena, 2);
    goc_stack_begin(&builder);
    goc_stack_add(&builder, &(struct goc_frame){ .site = plain, .pc = 1 });
    for (uint64_t i = 0; i < repeats; i++) {
        goc_stack_add(&builder, &(struct goc_frame){ .site = inlining, .pc = 2 });
        goc_stack_add(&builder, &(struct goc_frame){ .site = plain, .pc = 3 });
    }
    goc_stack_add(&builder, &(struct goc_frame){ .site = plain, .pc = 4 });
    return goc_stack_finish(&builder, CF_OK, NULL, arena);
}

static void recursion_is_counted_and_keeps_both_ends(void **state)
{
    (void)state;
    static const uint64_t depths[] = { 20, 99, 100, 150, 199, 200, 100000 };
    struct cf_arena arena = { 0 };
    for (size_t i = 0; i < CF_COUNT(depths); i++) {
        const struct goc_stack *stack = recursion(&arena, depths[i]);
        assert_int_equal(stack->cycle.start, 1);
        assert_int_equal(stack->cycle.period, 3);
        assert_int_equal(stack->cycle.repeats, depths[i]);
        assert_int_equal(stack->len + stack->elided, 3 * depths[i] + 2);
        assert_int_equal(stack->elided > 0, depths[i] >= GOC_STACK_END_FRAMES);
        assert_int_equal(stack->calls[0].pc, 1);
        assert_int_equal(stack->calls[stack->len - 1].pc, 4);
    }
    assert_int_equal(recursion(&arena, 3)->cycle.period, 0);
    cf_arena_fini(&arena);
}

static void code_is_told_apart_by_who_wrote_it(void **state)
{
    (void)state;
    static const struct {
        const char *symbol;
        const char *file;
        bool runtime;
        bool standard;
    } cases[] = {
        { "runtime.gopark", "runtime/proc.go", true, true },
        { "time.Sleep", "/opt/go/src/runtime/time.go", true, true },
        { "sync.(*Mutex).Lock", "sync/mutex.go", true, true },
        { "runtime/pprof.Do", "runtime/pprof/runtime.go", false, true },
        { "net/http.(*conn).serve", "net/http/server.go", false, true },
        { "main._Cfunc_open", "_cgo_gotypes.go", true, false },
        { "main.main.OnceFunc.func1", "/opt/go/src/sync/oncefunc.go", false, true },
        { "main.main.func1", "/src/maps/tiles.go", false, false },
        { "go.uber.org/zap.New", "go.uber.org/zap/logger.go", false, false },
        { "example.com/app/runtime.Run", "/src/runtime/run.go", false, false },
        { "main.Map[net/http.Header]", "main.go", false, false },
        { "sync.example.com/app.(*T).Run", "/home/u/app/run.go", false, false },
        { "runtime.example.com/app.Run", "runtime.example.com/app/run.go", false, false },
        { "sync%2eexample%2ecom.Run", "sync.example.com/run.go", false, false },
        { "image/resize.Scale", "image/resize/scale.go", false, false },
        { "image/png.Decode", "/usr/lib/go/src/image/png/reader.go", false, true },
        { "internal/store.Open", "/home/u/app/store/open.go", false, false },
        { "internal/poll.(*FD).Read", "/usr/lib/go/src/internal/poll/fd_unix.go", true, true },
        { "uuid.New", "/home/u/uuid/new.go", false, false },
        { "crosscallback.Run", "crosscallback/run.go", false, false },
        { "slices.Sort[go.shape.[]example.com/app.T]", "slices/sort.go", false, true },
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++) {
        struct goc_location location = { .symbol = cases[i].symbol, .file = cases[i].file };
        assert_int_equal(goc_is_runtime_location(&location), cases[i].runtime);
        assert_int_equal(goc_is_standard_location(&location), cases[i].standard);
    }
}

static void the_release_decides_which_packages_are_standard(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        struct goc_build_info build;
        bool standard;
    } cases[] = {
        { "maps", { "go1.20.14" }, false },
        { "maps", { "go1.21.0" }, true },
        { "internal/store", { "go1.26.3" }, false },
        { "net/quic", { "go1.99" }, true },
        { "net/quic", { "go1.99", .module = "net" }, false },
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++)
        assert_int_equal(goc_is_standard_package(goc_package_of(cases[i].path), &cases[i].build), cases[i].standard);
}

static void add_frames(struct goc_stack_builder *builder, const struct goc_site *site, size_t count, cf_addr last_pc)
{
    goc_stack_begin(builder);
    for (size_t i = 1; i <= count; i++)
        goc_stack_add(builder, &(struct goc_frame){ .site = site, .pc = i < count ? i : last_pc });
}

static void stacks_are_compared_by_their_frames(void **state)
{
    (void)state;
    static const size_t counts[] = { 2, GOC_STACK_END_FRAMES, GOC_STACK_END_FRAMES + 1, 1000 };
    struct cf_arena arena = { 0 };
    struct goc_stack_builder builder;
    const struct goc_site *site = new_site(&arena, 2);
    for (size_t i = 0; i < CF_COUNT(counts); i++) {
        add_frames(&builder, site, counts[i], 5000);
        const struct goc_stack *stack = goc_stack_finish(&builder, CF_OK, NULL, &arena);
        assert_true(goc_stack_is(&builder, CF_OK, stack));
        assert_false(goc_stack_is(&builder, CF_TRUNCATED, stack));
        add_frames(&builder, site, counts[i], 5001);
        assert_false(goc_stack_is(&builder, CF_OK, stack));
        add_frames(&builder, site, counts[i] + 1, 5000);
        assert_false(goc_stack_is(&builder, CF_OK, stack));
    }
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_is_counted_and_keeps_both_ends),
        cmocka_unit_test(stacks_are_compared_by_their_frames),
        cmocka_unit_test(code_is_told_apart_by_who_wrote_it),
        cmocka_unit_test(the_release_decides_which_packages_are_standard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
