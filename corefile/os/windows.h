/*
 * Windows has exceptions where others have signals: a cf_siginfo holds an exception record, with its code as `number`.
 * A minidump's reader turns its streams into these notes, so that a shrunk copy is an ELF core like any other.
 */
#pragma once

#include "corefile/os/notes.h"

#define CF_WINDOWS_NOTE_OWNER "WINDOWS"

/* Each starts with the 64-bit integers that are listed. */
enum cf_windows_note {
    CF_WINDOWS_PROCESS = 1, /* pid */
    CF_WINDOWS_MODULE,      /* base, size, time stamp; then the path. The executable comes first. */
    CF_WINDOWS_THREAD,      /* id, end of its stack; then a CONTEXT */
    CF_WINDOWS_THREAD_NAME, /* none; the name of the last thread */
    CF_WINDOWS_EXCEPTION,   /* thread id; then an EXCEPTION_RECORD64 */
};

/* Decodes an EXCEPTION_RECORD whose pointers have `word` bytes. */
struct cf_siginfo cf_exception_decode(struct cf_bytes record, size_t word);

/* False for the exceptions by which tools stop a healthy process. The modules must be known. */
bool cf_exception_is_crash(const struct cf_process *process, const struct cf_siginfo *exception);

/* What symbol servers know a PE file by. */
void cf_pe_id(uint32_t time_stamp, uint32_t image_size, char out[CF_PE_ID_SIZE]);
