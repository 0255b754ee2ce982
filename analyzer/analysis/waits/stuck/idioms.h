/* Shapes of code that tell a wait which is meant from one which is not. Code that cannot be read has none of them. */
#pragma once

#include "analyzer/extract/stacks.h"

/* What a frame goes on to do once its call returns, from the least to the most. */
enum goc_sequel {
    GOC_SEQUEL_NONE,
    GOC_SEQUEL_LIBRARY, /* it loops, and calls only the standard library, as a heartbeat does */
    GOC_SEQUEL_ANYTHING /* it loops through the program's own code, or calls a func value or an interface */
};

enum goc_sequel goc_sequel_of(struct goc_runtime *rt, const struct goc_site *site);

/* Whether the frame has made the channel or WaitGroup that it waits on, and no code of it hands that to anyone. */
bool goc_waits_on_unshared(struct goc_runtime *rt, const struct goc_site *site);

/* Whether it is the receive of `if !t.Stop() { <-t.C }`. */
bool goc_drains_timer(struct goc_runtime *rt, const struct goc_site *site);
