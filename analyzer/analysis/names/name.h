/* What an address is in source terms: an expression that leads to it from a variable. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

struct goc_name {
    const char *text;      /* main.bank["alice"].mu, which may hold the program's data */
    const char *plain;     /* main.bank[…].mu, which holds none */
    const char *member;    /* main.Account.mu; NULL unless it is a field of a named struct */
    const struct goc_g *g; /* whose variable the path starts at; NULL for a global */
    const char *function;  /* and in which function */
};
