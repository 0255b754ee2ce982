#include "analyzer/report/compose/contents.h"

#include <string.h>

static const struct goc_placement placements[] = {
    { &goc_crash_section, "analyze signals", GOC_FOUND_CRASH },
    { &goc_goroutines_section, "analyze goroutines" },
    { &goc_waits_section, "analyze waits", GOC_FOUND_DEADLOCK | GOC_FOUND_LEAK },
    { &goc_sched_section, "analyze sched" },
    { &goc_threads_section, "analyze sched signals" },
    { &goc_memory_section, "analyze memory" },
    { &goc_heap_section, "heap --heap" },
    { &goc_signals_section, "analyze signals" },
    { &goc_trace_section, "analyze" },
    { &goc_value_section, "print" },
    { &goc_abi_section, "abi" },
    { &goc_top_section, "top" },
};

const struct goc_placement *goc_placement_at(size_t index)
{
    return index < CF_COUNT(placements) ? &placements[index] : NULL;
}

static bool has_word(const char *words, const char *word)
{
    for (size_t length; *words != '\0'; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && memcmp(words, word, length) == 0)
            return true;
    }
    return false;
}

bool goc_is_placed_in(const struct goc_placement *placement, const struct goc_report *report)
{
    return has_word(placement->reports, report->name) ||
           (report->digest && report->options->heap && has_word(placement->reports, "--heap"));
}
