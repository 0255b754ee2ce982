/* Finds each module's moduledata, which says where its code, types and data are. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

/* Fills in all of `module` after its bias. */
CF_MUST enum cf_status goc_module_read(struct goc_runtime *rt, struct goc_module *module);
