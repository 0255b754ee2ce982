/* What kind of thing a goroutine waits on, told from its wait reason and its stack alone. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"

struct goc_wait_class {
    enum goc_wait_kind kind;
    enum goc_wait_op op;
    enum goc_rwmutex_semaphore semaphore; /* of an RWMutex */
};

/* False if the goroutines of `group` do not wait, or not on anything of the program. */
bool goc_classify_wait(const struct goc_stack_group *group, struct goc_wait_class *out);
