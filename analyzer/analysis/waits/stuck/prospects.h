/*
 * What the goroutines that can go on may yet do to channels that cannot be told beforehand, such as those in a map of
 * subscribers. That no partner is seen for a wait means little while they may do what ends it.
 */
#pragma once

#include "analyzer/analysis/waits/code/function.h"
#include "analyzer/analysis/waits/stuck/chains.h"

enum {
    GOC_MAY_CALL_ANYTHING = 1 << GOC_DO_UNKNOWN,
    GOC_MAY_RESET_TICKER = GOC_SEARCH_DEEP << 1,
    GOC_MAY_USE_PIPE = GOC_SEARCH_DEEP << 2 /* the standard library reads or writes through an interface */
};

/* Sets of goc_action, with those above. They are read on first use, since most processes have no wait in doubt. */
struct goc_prospects {
    struct goc_chains *chains;
    bool read;
    unsigned anywhere;
    struct cf_map by_package;
};

uint64_t goc_package_key(const struct goc_location *location);

/* In all of the program's own code. Code that cannot be read may call anything. */
unsigned goc_prospects_anywhere(struct goc_prospects *prospects);

/* Only in the package of `location`, when a timer or a signal comes. */
unsigned goc_prospects_near(struct goc_prospects *prospects, const struct goc_location *location);
