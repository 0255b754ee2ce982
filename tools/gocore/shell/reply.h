/* What the shell itself says, as text or as a line of JSON. */
#pragma once

#include "session.h"

#include <jansson.h>

/* Writes bytes of the target's or of the user's so that they stay text. */
void print_visible(FILE *out, const char *text);

/* null for NULL. */
json_t *json_of_text(const char *text);

/* A line of JSON with `details` under the key "shell", and the warnings of `target`. Either may be NULL. */
void reply_json(json_t *details, gocore_target *target);

/* Writes a JSON report as one line. */
void reply_squeezed(const char *report);

void reply_error(const struct session *session, const char *text);
