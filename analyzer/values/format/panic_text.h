/* What the runtime prints for the argument of a panic. */
#pragma once

#include "analyzer/runtime/access/value.h"

/*
 * The text after "panic: " for the interface{} at `eface`. The program's own Error or String method cannot be run, so a
 * value that has one is given in Go's syntax, unless it is one of the standard library's common errors.
 */
CF_MUST enum cf_status goc_panic_text(struct goc_runtime *rt, cf_addr eface, const char **text);
