/*
 * Whose code a frame is, which decides what is blamed and what is folded. A location needs only its symbol. Its author,
 * or else its file, tells a module from a package of Go's that has the same name.
 */
#pragma once

#include "analyzer/binary/program.h"

/* Whether that is the Go runtime's code, its locks, or glue that the compiler or cgo made. */
bool goc_is_runtime_location(const struct goc_location *location);

/* Whether that is Go's standard library, the runtime included. */
bool goc_is_standard_location(const struct goc_location *location);
