/* Calls that ask the other side to answer only when there is news, and so are meant to last. */
#pragma once

#include "analyzer/analysis/requests/model/model.h"

/* By its URL, method or headers, or those of the request that it is for. It reads the target. */
bool goc_is_long_poll(const struct goc_request *call);
