/* Ties goroutines and outgoing calls to the incoming requests that they work for. */
#pragma once

#include "analyzer/analysis/requests/model/model.h"

CF_MUST enum cf_status goc_link_requests(struct goc_runtime *rt, struct goc_service *service);
