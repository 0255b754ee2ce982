/* A Go telemetry upload config: which programs and counters a report may hold. */
#pragma once

#include "corefile/base/status.h"

struct goc_upload_config;

/* One entry of a report's Programs. */
struct goc_telemetry_program {
    const char *path;
    const char *version;
    const char *go_version;
    const char *os;
    const char *arch;
};

struct goc_counter_rule {
    double rate;  /* negative if the counter is not listed */
    size_t depth; /* SIZE_MAX if there is no limit */
};

CF_MUST enum cf_status goc_upload_config_open(const char *path, struct cf_error *error, struct goc_upload_config **out);
void goc_upload_config_close(struct goc_upload_config *config);

/* A NULL config lets everything through. So does a list of systems, CPUs or versions that is absent or empty. */
bool goc_upload_allows(const struct goc_upload_config *config, const struct goc_telemetry_program *program);
struct goc_counter_rule goc_upload_rule(const struct goc_upload_config *config, const char *program, bool stack,
                                        const char *counter);
