/* Finds objects of the program's own types without DWARF, by the names of their methods. */
#pragma once

#include "analyzer/analysis/lookup/slots.h"
#include "analyzer/analysis/names/names.h"

/*
 * Appends what could be the receiver of a call outside the standard library: a word of the stack, or of a closure that
 * it points to, that leads to an object of the right shape. They are guesses, so the caller must have a way to check.
 */
CF_MUST enum cf_status goc_find_receivers(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                          goc_value_vec *out);
