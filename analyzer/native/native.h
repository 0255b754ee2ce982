/* Code that is not Go: symbols, lines and call frame information of the executable, its libraries and the vDSO. */
#pragma once

#include "analyzer/binary/program.h"
#include "analyzer/native/search.h"
#include "analyzer/query/query.h"

struct goc_native;

/* Opens no file until it is needed. All arguments are borrowed. Warnings go to whatever `query` is working on. */
CF_MUST enum cf_status goc_native_open(struct cf_process *process, const struct goc_loaded_files *files,
                                       const struct goc_search *search, struct goc_query *query,
                                       struct goc_native **out);
void goc_native_close(struct goc_native *native);

/* The files that were opened so far, by index; NULL past the last. */
const struct cf_image *goc_native_image_at(const struct goc_native *native, size_t index);

/* The C code at `pc`, computed once, with whatever is known of it. NULL only when out of memory. */
const struct goc_site *goc_native_site(struct goc_native *native, cf_addr pc);

/*
 * Replaces `regs` by the caller's. `exact_pc` says that regs->pc is not a return address. CF_NOT_FOUND at the outermost
 * frame; another failure where the caller cannot be told.
 */
CF_MUST enum cf_status goc_native_step(struct goc_native *native, bool exact_pc, struct cf_regs *regs);

/* Whether a return to `pc` ends a signal handler. */
bool goc_native_is_sigreturn(struct goc_native *native, cf_addr pc);

/* Whether `pc` is in libc, the loader or the vDSO, or is no code at all: it is never blamed while there is a caller. */
bool goc_native_is_system(struct goc_native *native, cf_addr pc);

/* The address of a data symbol of the executable or a file that a stack has been in, such as glibc's __abort_msg. */
CF_MUST enum cf_status goc_native_symbol(struct goc_native *native, const char *name, cf_addr *out);
