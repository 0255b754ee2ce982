/* The view of the verdict's section, which json.c describes and text.c presents. */
#pragma once

#include "analyzer/analysis/address/model.h"
#include "analyzer/analysis/crash/bad_address.h"
#include "analyzer/analysis/crash/closed_channel.h"
#include "analyzer/analysis/crash/error_chain.h"
#include "analyzer/analysis/crash/listing.h"
#include "analyzer/analysis/crash/map_race.h"
#include "analyzer/analysis/crash/nil_pointer.h"
#include "analyzer/analysis/crash/source.h"
#include "analyzer/analysis/crash/torn.h"
#include "analyzer/analysis/signature/signature.h"
#include "analyzer/export/stack_counter.h"
#include "analyzer/report/common/section.h"
#include "analyzer/snapshot/variables.h"

struct goc_out_of_memory_view {
    uint64_t request; /* 0 if unknown */
    bool has_stats;
    uint64_t heap_bytes;
    uint64_t stack_bytes;
    bool has_census; /* with --heap */
    bool has_roots;
    const char *root_name; /* of the root that retains most; NULL if several roots together retain more */
    uint64_t root_bytes;
};

struct goc_crash_view {
    const struct goc_verdict *verdict;
    const struct goc_call *own_call; /* the innermost outside the standard library too; may be NULL */
    struct goc_source_listing source;
    const struct goc_labels *labels;                     /* NULL if no goroutine is at fault */
    CF_VEC(const struct goc_stack_group *) thread_users; /* if it ran out of threads: the largest first */
    struct goc_signature signature;                      /* only for JSON, as is the next */
    struct goc_stack_counter counter;

    /* The rest is read from memory, and stays empty or NULL without GOC_HAS_MEMORY. */
    struct goc_code_listing code;
    struct goc_call_variables variables;     /* of the verdict's call */
    struct goc_call_variables own_variables; /* of `own_call`, if that is another */
    struct goc_error_chain *chains;          /* parallel to the panics; never NULL */
    const struct goc_nil_pointer *nil;
    const struct goc_nil_pointer *wild; /* the pointer of any other fault */
    struct goc_bad_address bad;         /* set with the next */
    const struct goc_address *address;
    const struct goc_torn_value *torn;
    const struct goc_closed_channel *channel;
    const struct goc_map_race *race;
    const struct goc_out_of_memory_view *out_of_memory;
};

/* Whether the standard library crashed on behalf of the program's own code further out. */
static inline bool goc_has_other_own_call(const struct goc_crash_view *view)
{
    return view->own_call != NULL && view->own_call->location != view->verdict->call.location;
}

void goc_describe_crash(const struct goc_report *report, const void *prepared, struct goc_sink *out);
void goc_present_crash(const struct goc_report *report, const void *prepared, struct goc_doc *doc);

/* Its two parts: what ended the process, and where; then the source, variables, stack and instructions. */
void goc_present_crash_summary(const struct goc_report *report, const struct goc_crash_view *view, struct goc_doc *doc);
void goc_present_crash_details(const struct goc_report *report, const struct goc_crash_view *view, struct goc_doc *doc);
