/* Runs tasks in child processes, so that a task that kills one costs only that task. */
#pragma once

#include <gocore/gocore.h>

gocore_scheduler goc_run_in_workers;
