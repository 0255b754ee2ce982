/* Go does not record who holds a lock. This infers it from code, and checks it against the state of each lock. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"

/* Adds who holds each lock, and who owes each WaitGroup a Done. */
CF_MUST enum cf_status goc_infer_owners(struct goc_runtime *rt, struct goc_waits *waits);
