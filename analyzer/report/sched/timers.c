#include "analyzer/report/sched/timers.h"

#include "analyzer/runtime/sched/timers.h"

void goc_put_time_until(struct goc_runtime *rt, struct goc_sink *out, const char *key, int64_t when)
{
    int64_t left = 0;
    bool known = goc_time_until(rt, when, &left);
    goc_put_int_if(out, key, known, left);
}
