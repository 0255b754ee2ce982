/* The block that `go version -m` reads. */
#pragma once

#include "corefile/image/image.h"
#include "corefile/mem/mem.h"

struct goc_build_setting {
    const char *key; /* "GOOS", "GOEXPERIMENT", "vcs.revision", "-ldflags", ... */
    const char *value;
};

/* Strings are NULL where the binary has none. */
struct goc_build_info {
    const char *go_version; /* "go1.26.3", without the experiments that may follow it */
    const char *experiments;
    const char *path; /* the main package */
    const char *module;
    const char *module_version;
    CF_VEC(struct goc_build_setting) settings;
};

/* CF_NOT_FOUND if the file has none. */
CF_MUST enum cf_status goc_build_info_read(const struct cf_image *image, struct cf_arena *arena,
                                           struct goc_build_info *out);

/* The same from a process, in which the file was loaded from `start` to `end`. */
CF_MUST enum cf_status goc_build_info_find(const struct cf_mem *mem, cf_addr start, cf_addr end, struct cf_arena *arena,
                                           struct goc_build_info *out);

/* NULL if absent. */
const char *goc_build_setting(const struct goc_build_info *build, const char *key);
