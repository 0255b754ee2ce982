/* An output file that appears whole or not at all. */
#pragma once

#include "corefile/base/status.h"

#include <stdio.h>

struct cf_output {
    FILE *stream;
    bool is_new_file; /* not a device, a pipe or standard output: it starts empty and can have holes */
};

/* `path` NULL or "-" is standard output. A file that holds the target's memory is `private`: mode 0600. */
CF_MUST enum cf_status cf_output_open(const char *path, bool private, struct cf_error *error, struct cf_output **out);

/* CF_USAGE if writing `path` would replace the file `input`. Either may be NULL. */
CF_MUST enum cf_status cf_output_spares(const char *path, const char *input, struct cf_error *error);

/* Flushes, reports any write error, and only then gives the file its name. Ends `output` either way. */
CF_MUST enum cf_status cf_output_commit(struct cf_output *output, struct cf_error *error);
void cf_output_discard(struct cf_output *output);
