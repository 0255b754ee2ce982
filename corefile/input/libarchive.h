/* libarchive, loaded on first use: it brings XML and cipher libraries with it, which would slow every start. */
#pragma once

#include "corefile/base/status.h"

#include <archive.h>
#include <archive_entry.h>

// clang-format off
#define CF_LIBARCHIVE_FUNCTIONS(X) \
    X(read_new) X(read_support_format_tar) X(read_support_format_zip) X(read_open_memory) X(read_next_header) \
    X(read_data) X(read_free) X(error_string) X(entry_pathname) X(entry_pathname_utf8) X(entry_filetype) \
    X(entry_size) X(entry_mtime) X(entry_new) X(entry_free) X(entry_set_pathname) X(entry_set_size) \
    X(entry_set_mode) X(entry_set_mtime) X(write_new) X(write_set_format_zip) X(write_set_format_pax_restricted) \
    X(write_add_filter_gzip) X(write_add_filter_zstd) X(write_add_filter_xz) X(write_set_bytes_in_last_block) \
    X(write_open_FILE) X(write_header) X(write_data) X(write_close) X(write_free)
// clang-format on

/* Its functions, without their prefix. */
struct cf_libarchive {
#define CF_LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *(name);
    CF_LIBARCHIVE_FUNCTIONS(CF_LIBARCHIVE_MEMBER)
};

/* `path` is the archive that needs it, for the message. */
CF_MUST enum cf_status cf_libarchive_load(const char *path, struct cf_error *error, struct cf_libarchive *out);
