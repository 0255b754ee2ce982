/* Why stalls are sought, which decides how much a wait may be suspected. */
#pragma once

enum goc_stall_occasion {
    GOC_STALLS_OF_CRASH, /* only what is proven */
    GOC_STALLS_OF_HANG,
    GOC_STALLS_OF_TIMEOUT /* a test is known to have waited too long */
};
