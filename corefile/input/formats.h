/* The formats of cores and images that gocore reads. A file's contents tell which it has, never its name. */
#pragma once

#include "corefile/image/core_format.h"
#include "corefile/image/image.h"

enum {
    CF_PROBE_SIZE = 64 /* no probe looks further into a file */
};

/* These give NULL if there is none. Ask for a core first: an ELF core passes for an image too. */
const struct cf_core_format *cf_core_format_of(struct cf_bytes start);
const struct cf_image_format *cf_image_format_of(struct cf_bytes start);

/* A tar or zip file. This looks at 512 bytes. */
bool cf_is_archive(struct cf_bytes start);

/* What a file of a format that gocore does not read is, and the way out, as the rest of a sentence; else NULL. */
const char *cf_describe_foreign(struct cf_bytes start);

/* These take over `file`, also on failure. What is wrong with a core but survivable goes to `damage`. */
CF_MUST enum cf_status cf_core_open(struct cf_file *file, struct cf_damage *damage, struct cf_error *error,
                                    struct cf_process **out);
CF_MUST enum cf_status cf_image_open(struct cf_file *file, struct cf_error *error, struct cf_image **out);
