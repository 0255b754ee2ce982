/* Logs, from their bytes to the waits and the traceback of each dump in them. */
#include "tests/fuzz/fuzz.h"

#include "analyzer/analysis/goroutines/spawn_tree.h"
#include "analyzer/analysis/text_waits/resources.h"
#include "analyzer/export/text_traceback.h"
#include "analyzer/text/read.h"

static enum cf_status use_dump(void *nowhere, struct goc_dump *dump)
{
    struct goc_query query;
    struct goc_text_waits waits = { 0 };
    struct goc_spawn_node root;
    struct goc_traceback traceback;
    goc_query_init(&query);
    if (goc_group_text_waiters(&query, &dump->goroutines, &waits) != CF_OK ||
        goc_build_spawn_tree(query.arena, &dump->goroutines, &root) != CF_OK ||
        (dump->goroutines.len < UINT16_MAX && (goc_traceback_of_dump(query.arena, dump, &traceback) != CF_OK ||
                                               goc_write_traceback(&traceback, false, nowhere) != CF_OK)))
        abort();
    goc_query_fini(&query);
    goc_dump_close(dump);
    return CF_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *nowhere = fopen("/dev/null", "w");
    if (nowhere == NULL)
        abort();
    struct cf_file file = { "input", { data, size } };
    enum cf_status status = goc_read_dumps(&file, NULL, &(struct goc_dump_sink){ use_dump, nowhere }, NULL);
    if (status != CF_OK && status != CF_NOT_FOUND)
        abort();
    fclose(nowhere);
    return 0;
}
