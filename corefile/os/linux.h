/* The layout of Linux's thread and process notes, for their reader and their writer. */
#pragma once

#include "corefile/arch/arch.h"

enum {
    CF_LINUX_CURRENT_SIGNAL = 12,
    CF_LINUX_NAME_SIZE = 16,
    CF_LINUX_ARGUMENTS_SIZE = 80
};

struct cf_linux_notes {
    size_t pending, blocked, thread_id, registers; /* in prstatus */
    size_t pid, name, arguments;                   /* in prpsinfo */
};

static inline struct cf_linux_notes cf_linux_notes(const struct cf_arch *arch)
{
    if (arch->word_size == 8)
        return (struct cf_linux_notes){ 16, 24, 32, 112, 24, 40, 56 };
    if (arch == &cf_mips || arch == &cf_mipsle) /* with 32-bit user and group ids */
        return (struct cf_linux_notes){ 16, 20, 24, 72, 16, 32, 48 };
    return (struct cf_linux_notes){ 16, 20, 24, 72, 12, 28, 44 };
}
