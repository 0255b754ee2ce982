/* Types for objects that no typed pointer leads to: behind unsafe pointers, and all of them in a stripped binary. */
#pragma once

#include "analyzer/analysis/heap/typer.h"

/* Types the live objects that have an allocation header, and what they lead to. That is no guess. */
CF_MUST enum cf_status goc_type_by_headers(struct goc_typer *typer);

/* Types the live objects that are closures or in an interface. */
CF_MUST enum cf_status goc_guess_types(struct goc_typer *typer);

/* Types `value` if the word before it, `first_word`, makes the two an interface. */
void goc_guess_interface(struct goc_typer *typer, uint64_t first_word, cf_addr value);
