/* The expressions of `print`: parsed, then evaluated and formatted on a small made-up heap. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sample sample;
    sample_init(&sample, false);
    const char *source = cf_arena_copy(sample.query.arena, data, size);
    struct goc_format_limits limits = goc_brief_limits;
    limits.width = 20;
    if (source != NULL)
        sample_print(&sample, source, &limits);
    sample_fini(&sample);
    return 0;
}
