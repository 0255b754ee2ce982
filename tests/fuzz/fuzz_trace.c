/* Trace buffers: a batch as the runtime holds it, whose payload is also split among a few threads. */
#include "analyzer/export/trace/restart.h"
#include "analyzer/export/trace/trace.h"
#include "tests/fuzz/fuzz.h"

enum {
    THREADS = 4
};

static void replay_parts(struct cf_bytes rest, struct cf_arena *arena)
{
    struct goc_replay replay = { arena };
    struct goc_replay restarted;
    const struct goc_thread_holdings holdings[THREADS] = { { 1, 0 }, { 2, 1 }, { GOC_NOTHING, GOC_NOTHING }, { 1, 1 } };
    for (uint64_t thread = 0; thread < THREADS && rest.size > 0; thread++) {
        const uint8_t *end = memchr(rest.data, GOC_EV_END_OF_GENERATION, rest.size);
        size_t size = end != NULL ? (size_t)(end - rest.data) + 1 : rest.size;
        if (goc_replay_add(&replay, &(struct goc_batch){ .thread = thread, .payload = { rest.data, size } }) != CF_OK)
            return;
        rest = cf_bytes_slice(rest, size, rest.size - size);
    }
    if (goc_replay_run(&replay) == CF_OK && goc_replay_restart(&replay, holdings, 0, &restarted) == CF_OK &&
        goc_replay_run(&restarted) == CF_OK)
        goc_replay_follows(&replay, &restarted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct goc_batch batch;
    if (!goc_batch_read((struct cf_bytes){ data, size }, &batch))
        return 0;
    struct goc_trace trace = { .version = 26, .batches.all = { &batch, 1, 1 } };
    replay_parts(batch.payload, &trace.arena);
    FILE *sink = fopen("/dev/null", "we");
    if (sink == NULL || goc_trace_write(&trace, true, sink) != CF_OK || goc_trace_write(&trace, false, sink) != CF_OK)
        abort();
    fclose(sink);
    cf_arena_fini(&trace.arena);
    return 0;
}
