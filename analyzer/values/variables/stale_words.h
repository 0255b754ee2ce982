/* The words of arguments that were passed in registers, and never stored in their spill slots. */
#pragma once

#include "analyzer/runtime/stack/arguments.h"
#include "analyzer/values/variables/locals.h"

/*
 * Replaces stale words by what the code shows was passed. Gives a bit for each that is only a guess: it was loaded
 * again, or it is or follows a word that may be a float, which takes another kind of register.
 */
unsigned goc_refresh_stale_words(const struct goc_call_walk *walk, struct goc_argument_words *words);
