#include "analyzer/report/compose/contents.h"

#include "analyzer/report/common/section.h"

static const struct {
    const char *name;
    unsigned sections;
} reports[] = {
    { "analyze", GOC_DIGEST_SECTIONS },
    { "goroutines", GOC_SECTION_GOROUTINES },
    { "waits", GOC_SECTION_WAITS },
    { "sched", GOC_SECTION_SCHED | GOC_SECTION_THREADS },
    { "memory", GOC_SECTION_MEMORY },
    { "heap", GOC_SECTION_HEAP },
    { "signals", GOC_SECTION_CRASH | GOC_SECTION_THREADS | GOC_SECTION_SIGNALS },
    { "print", GOC_SECTION_VALUE },
    { "abi", GOC_SECTION_ABI },
    { "top", GOC_SECTION_TOP },
};

unsigned goc_sections_of(const char *name)
{
    for (size_t i = 0; i < CF_COUNT(reports); i++)
        if (strcmp(name, reports[i].name) == 0)
            return reports[i].sections;
    return 0;
}
