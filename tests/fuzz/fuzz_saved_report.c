/* Saved reports, from their bytes to every format that triage writes. */
#include "tests/fuzz/fuzz.h"

#include "analyzer/triage/summary.h"
#include "analyzer/triage/telemetry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct goc_format formats[] = {
        { NULL }, { .one_line = true }, { &goc_text_writer }, { &goc_markdown_writer }, { &goc_html_writer },
    };
    static const struct goc_report_options options = { .top = -1 };
    struct goc_triage triage = { 0 };
    FILE *nowhere = fopen("/dev/null", "w");
    if (nowhere == NULL || goc_triage_load(&triage, "input", (struct cf_bytes){ data, size }) != CF_OK ||
        goc_triage_fill_buckets(&triage) != CF_OK || goc_write_telemetry(&triage, NULL, nowhere) != CF_OK)
        abort();
    for (size_t i = 0; i < CF_COUNT(formats); i++)
        if (goc_write_triage(&triage, &options, &formats[i], nowhere) != CF_OK)
            abort();
    fclose(nowhere);
    goc_triage_fini(&triage);
    return 0;
}
