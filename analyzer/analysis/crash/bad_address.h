/* The address that a crash is about: the one that faulted, or that the runtime complained of. */
#pragma once

#include "analyzer/snapshot/verdict.h"
#include "analyzer/target/target.h"

enum {
    GOC_NIL_PAGE_SIZE = 4096
};

struct goc_bad_address {
    bool known; /* if not, it is non-canonical, and the register that held it is lost */
    cf_addr addr;
    cf_addr pointer; /* the address less the offset in the instruction */
    bool reloaded;   /* it was read again from where the code read it, which may have changed */
};

/* False if the crash is about none. */
bool goc_find_bad_address(struct goc_target *target, const struct goc_verdict *verdict, struct goc_bad_address *out);

/* Whether the CPU can have memory there at all. */
bool goc_is_canonical(const struct cf_arch *arch, cf_addr addr);
