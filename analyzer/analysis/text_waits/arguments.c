#include "analyzer/analysis/text_waits/arguments.h"

#include "analyzer/text/scan.h"

cf_addr goc_printed_argument(const struct goc_goroutine *goroutine, size_t index, int position)
{
    const char *at = goroutine->printed != NULL && position >= 0 ? goroutine->printed->arguments : NULL;
    if (at == NULL)
        return 0;
    for (; index > 0; index--)
        at += strlen(at) + 1;
    for (int depth = 0; position > 0 && *at != '\0'; at++) {
        depth += (*at == '{') - (*at == '}');
        position -= depth == 0 && *at == ' ';
    }
    uint64_t word;
    return goc_take_hex(&at, &word) && (*at == ',' || *at == '\0') ? word : 0;
}
