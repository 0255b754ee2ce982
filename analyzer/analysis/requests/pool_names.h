/* Names pools by a path from one of the program's variables or, without DWARF, from one of its types. */
#pragma once

#include "analyzer/analysis/requests/model/model.h"

CF_MUST enum cf_status goc_name_pools(struct goc_runtime *rt, struct goc_service *service);
