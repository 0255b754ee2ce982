/* What a Go executable or plugin says about itself. It holds nothing of one process, so cores can share it. */
#pragma once

#include "corefile/image/image.h"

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

/* The parts of the line table, in the binary's file. */
struct goc_pclntab {
    cf_addr address; /* at link time */
    const struct goc_pclntab_format *format;
    uint8_t pc_quantum;
    uint8_t word_size;
    bool big_endian;
    size_t func_count;
    struct cf_bytes names;
    struct cf_bytes units;
    struct cf_bytes files;
    struct cf_bytes pc_tables;
    struct cf_bytes funcs;
};

struct goc_binary {
    const struct cf_image *image;
    struct goc_build_info build;
    struct goc_pclntab pclntab;
    struct cf_arena arena;
};

/* Borrows `image`. CF_NOT_FOUND if it is not Go; CF_UNSUPPORTED if it is older than Go 1.18. `error` says which. */
CF_MUST enum cf_status goc_binary_open(const struct cf_image *image, struct cf_error *error, struct goc_binary **out);
/* For the plugins of older releases, which have no build information. */
CF_MUST enum cf_status goc_binary_open_plugin(const struct cf_image *image, struct goc_binary **out);
void goc_binary_close(struct goc_binary *binary);

/* NULL if absent. */
const char *goc_build_setting(const struct goc_build_info *build, const char *key);
