/* Operating systems and their signal ABIs, as constant tables: one file each. */
#pragma once

#include "corefile/arch/arch.h"

/* Signal n is bit n - 1. */
struct cf_sigset {
    uint64_t bits[2];
};

/* stack_t */
struct cf_signal_stack {
    cf_addr address;
    uint64_t size;
    uint32_t flags;
};

enum cf_signal_origin {
    CF_SIGNAL_UNKNOWN,
    CF_SIGNAL_FAULT,          /* an instruction trapped */
    CF_SIGNAL_SENT,           /* kill or sigqueue */
    CF_SIGNAL_SENT_TO_THREAD, /* raise, abort or tgkill */
    CF_SIGNAL_KERNEL,         /* the terminal, a timer, a limit */
};

struct cf_siginfo {
    int number;
    int code;
    int error;
    enum cf_signal_origin origin;
    bool has_code;
    bool has_address;
    bool has_sender;
    bool has_trap;
    cf_addr address;
    int64_t sender_pid;
    int64_t sender_uid;
    int64_t trap;
};

enum cf_access {
    CF_ACCESS_UNKNOWN,
    CF_ACCESS_READ,
    CF_ACCESS_WRITE,
    CF_ACCESS_EXECUTE
};

/* ucontext or sigcontext */
struct cf_context {
    struct cf_regs regs;
    struct cf_sigset mask;
    bool has_stack;
    struct cf_signal_stack stack;
    enum cf_access access; /* meaningful only if the signal was a memory fault */
};

/* What the kernel pushed for a signal handler. */
struct cf_signal_frame {
    cf_addr info_addr;
    cf_addr context_addr;
    struct cf_siginfo info;
    struct cf_context context;
};

struct cf_os {
    const char *name; /* as GOOS spells it */
};

/* One system on one CPU. */
struct cf_abi {
    const struct cf_os *os;
    const struct cf_arch *arch;
};

/* "SIGSEGV" and "SEGV_MAPERR", or NULL if the system has no such name. */
const char *cf_signal_name(const struct cf_os *os, int number);
const char *cf_signal_code_name(const struct cf_os *os, int number, int code);
enum cf_signal_origin cf_signal_origin(const struct cf_os *os, int number, int code);

struct cf_mem;

/* Decodes the frame of a handler, given its second and third arguments. CF_INVALID if the bytes are no such frame. */
CF_MUST enum cf_status cf_signal_frame_read(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr info_addr,
                                            cf_addr context_addr, struct cf_signal_frame *out);

/* The same, given the stack pointer at the handler's first instruction. */
CF_MUST enum cf_status cf_signal_frame_at(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr handler_sp,
                                          struct cf_signal_frame *out);
