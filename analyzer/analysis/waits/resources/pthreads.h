/* Goroutines that wait in C, for a pthread mutex or for a thread to end. glibc records which thread they wait for. */
#pragma once

#include "analyzer/analysis/waits/resources/queues.h"

/* Adds the waits with their owners: the goroutines on those threads, or on the ones that these wait for in turn. */
CF_MUST enum cf_status goc_collect_pthread_waits(struct goc_queues *queues);
