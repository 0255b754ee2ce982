/* Looks up the symbols of a loaded file and of its debug file. */
#pragma once

#include "analyzer/native/object.h"

/* The function that holds `pc`. */
bool goc_object_symbol_at(struct goc_native *native, struct goc_object *object, cf_addr pc,
                          struct goc_native_symbol *out);
bool goc_object_symbol_named(struct goc_object *object, const char *name, cf_addr *out);
