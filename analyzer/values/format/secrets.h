/* Credentials, which stay out of reports even without --redact. */
#pragma once

#include "corefile/base/arena.h"

/* As net/url's Redacted has it. */
#define GOC_CONCEALED "xxxxx"

/* Whether a header, a field or a context's key of that name holds credentials. */
bool goc_names_secret(const char *name);

/*
 * Conceals the password of a URL or a DSN, and what follows "Bearer", "Basic", "Authorization:" or "Cookie:". It gives
 * `text` itself, which may be NULL, if there is none.
 */
const char *goc_conceal(struct cf_arena *arena, const char *text);
