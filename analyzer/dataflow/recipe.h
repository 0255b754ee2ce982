/* A way to compute a value from a frame: start somewhere, then add and load in turn. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

enum {
    GOC_MAX_LOADS = 6
};

enum goc_start {
    GOC_FROM_ZERO,
    GOC_FROM_FRAME, /* the cfa */
    GOC_FROM_REGISTER,
};

/* value = start + offsets[0]; then, for i from 1 to `loads`, value = *value + offsets[i]. */
struct goc_recipe {
    enum goc_start start;
    int8_t reg;
    uint8_t loads;
    int64_t offsets[GOC_MAX_LOADS + 1];
    /* An array's index: `scale` times the word at cfa + `slot` is added to offsets[step]. There is none if that is 0.
     */
    struct {
        uint8_t scale;
        uint8_t step;
        int64_t slot;
    } index;
};

/* One of a function's first five arguments, at its entry. Each must be one word or less in size. */
struct goc_recipe goc_argument_recipe(const struct goc_runtime *rt, unsigned index);

/* `cfa` may be 0 and `regs` NULL; a recipe that needs them gives CF_NOT_FOUND. */
CF_MUST enum cf_status goc_recipe_value(const struct goc_runtime *rt, const struct goc_recipe *recipe, cf_addr cfa,
                                        const struct cf_regs *regs, uint64_t *out);
