/* The other party of a map race has often left the map code by the time that the process stops. */
#pragma once

#include "analyzer/analysis/crash/map_users.h"

/*
 * Adds the goroutines whose innermost functions write a map of that type, themselves or through one call, unless it
 * is known to be another map. Those that were running are preferred.
 */
CF_MUST enum cf_status goc_find_map_writers(struct goc_runtime *rt, const struct goc_g *crashed, cf_addr descriptor,
                                            struct goc_map_race *race);
