/* What a Go executable or plugin says about itself. It holds nothing of one process, so cores can share it. */
#pragma once

#include "analyzer/binary/build_info.h"
#include "analyzer/binary/pclntab.h"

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
