/*
 * libgocore: what is wrong with a target, what its goroutines wait on, and its requests in flight.
 *
 * The members mean what the keys of the same names do in a JSON report, which has more of them. What is unknown or
 * redacted is NULL, an address of 0 or a number of -1. Later releases may add members at the end of a finding, a wait
 * and a request.
 */
#ifndef GOCORE_FINDINGS_H
#define GOCORE_FINDINGS_H

#include <gocore/values.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gocore_ids {
    const uint64_t *ids; /* of goroutines */
    size_t count;
} gocore_ids;

typedef struct gocore_location {
    const char *function;
    const char *file;
    int64_t line;
} gocore_location;

typedef struct gocore_finding {
    const char *kind;      /* a word of the option "fail-on" */
    const char *certainty; /* "proven", "likely" or "possible" */
    const char *summary;
    const char *const *evidence; /* lines, and then NULL */
    gocore_ids goroutines;
    gocore_ids victims;
    gocore_location frame;
    const char *next;
} gocore_finding;

typedef struct gocore_wait {
    const char *kind; /* "mutex", "chan", "waitgroup", ... */
    const char *name;
    const char *type;
    uint64_t address;
    gocore_ids waiters;
    gocore_ids holders;
} gocore_wait;

typedef struct gocore_request {
    const char *kind; /* "http_server", "http_client", "grpc_server", "grpc_client" or "sql" */
    int64_t goroutine;
    const char *method;
    const char *url;
    const char *route;
    const char *statement;
    const char *peer;
    const char *state;
    const char *waits_on;
    int64_t age_ns;
    int64_t parent;
    gocore_location frame;
} gocore_request;

/* The answer to one of the next three questions. It is the caller's to free, and may outlast its target. */
typedef struct gocore_records gocore_records;

/* They take the options of `analyze`, `waits` and `requests`. The best explanation is the first finding. */
GOCORE_API gocore_code gocore_findings(gocore_target *target, const gocore_options *options, gocore_error *error,
                                       gocore_records **records);
GOCORE_API gocore_code gocore_waits(gocore_target *target, const gocore_options *options, gocore_error *error,
                                    gocore_records **records);
GOCORE_API gocore_code gocore_requests(gocore_target *target, const gocore_options *options, gocore_error *error,
                                       gocore_records **records);

/* NULL past the last, and for the records of another question. */
GOCORE_API const gocore_finding *gocore_finding_at(const gocore_records *records, size_t index);
GOCORE_API const gocore_wait *gocore_wait_at(const gocore_records *records, size_t index);
GOCORE_API const gocore_request *gocore_request_at(const gocore_records *records, size_t index);

/* Why something could not be checked, so that a finding may be missing. NULL past the last. */
GOCORE_API const char *gocore_undecided_at(const gocore_records *records, size_t index);

GOCORE_API void gocore_records_free(gocore_records *records);

#ifdef __cplusplus
}
#endif

#endif
