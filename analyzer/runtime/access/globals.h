/* Global variables by name. Those of the runtime are found in a stripped binary too. */
#pragma once

#include "analyzer/runtime/access/value.h"

/* Fails with CF_NOT_FOUND if the program has none of `names`, or if its address cannot be told. */
struct goc_value goc_global(struct goc_runtime *rt, const char *names);
