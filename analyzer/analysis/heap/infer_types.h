/*
 * Types for the objects that are left, by their shape. Without DWARF that is all that only globals and frames lead to.
 * An object gets a type only if no other type of the program fits it, and what it points to, as well.
 */
#pragma once

#include "analyzer/analysis/heap/census_model.h"

/* Finds the maps whose groups have a type by their allocation headers. It may give origins to the roots' references. */
CF_MUST enum cf_status goc_infer_maps(struct goc_census *census, struct goc_typer *typer);

CF_MUST enum cf_status goc_infer_types(struct goc_census *census, struct goc_typer *typer);

/* A step of that, on amd64: tries the types that the code names beside each global. */
CF_MUST enum cf_status goc_infer_globals(struct goc_census *census, struct goc_typer *typer);
