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
    cf_addr pc; /* of the instruction, where the system records that, as Windows does; else 0 */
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

/* What a decoder takes a field for. */
enum cf_role {
    CF_ROLE_NONE,
    CF_ROLE_SIGNAL,
    CF_ROLE_CODE,
    CF_ROLE_ERROR,
    CF_ROLE_PID,
    CF_ROLE_UID,
    CF_ROLE_ADDRESS,
    CF_ROLE_TRAP,
    CF_ROLE_SIZE,
    CF_ROLE_FLAGS,
    CF_ROLE_MASK,
    CF_ROLE_STACK,
    CF_ROLE_REGISTERS,
};

struct cf_field {
    const char *name;
    uint16_t offset;
    uint16_t size;
    enum cf_role role;
};

enum {
    CF_MAX_FIELDS = 10
};

/* A struct of the kernel's. Members of a union share their offset. */
struct cf_layout {
    const char *name;
    uint16_t size;
    struct cf_field fields[CF_MAX_FIELDS + 1]; /* up to the first without a name */
};

/* Where a handler finds its siginfo and context, in bytes from its stack pointer at entry. */
struct cf_frame_rule {
    enum {
        CF_FRAME_FIXED,
        CF_FRAME_POINTERS,     /* the two offsets hold pointers */
        CF_FRAME_INFO_FOLLOWS, /* the siginfo follows pointers to itself and the context, at `info` or later */
    } kind;
    uint16_t info;
    uint16_t context;
};

/* One system on one CPU. The layouts are absent where only the core's notes can be read. */
struct cf_abi {
    const struct cf_os *os;
    const struct cf_arch *arch;
    const char *note_regs; /* register orders, for cf_regs_decode */
    const char *context_regs;
    const struct cf_layout *sigset;
    const struct cf_layout *siginfo;
    const struct cf_layout *stack;
    const struct cf_layout *timespec;
    const struct cf_layout *thread_parameters; /* NULL on most */
    struct cf_layout context;
    const struct cf_layout *machine_context; /* where the context only points to the registers; else NULL */
    struct cf_frame_rule frame;
    uint32_t page_fault_trap;  /* the context's trap field has this value if its error field describes a page fault */
    const char *go_difference; /* where Go's definitions differ from the kernel's on this CPU alone, or NULL */
};

/* One si_code. */
struct cf_signal_code {
    const char *signal; /* NULL if it goes with any */
    int code;
    const char *name;
    enum cf_signal_origin origin;
};

/* One of the exceptions that Windows has in place of signals. */
struct cf_exception {
    uint32_t code;
    const char *name;
};

struct cf_core_outline;
struct cf_mem;
struct cf_note;
struct cf_process;

struct cf_os {
    const char *name; /* as GOOS spells it */
    uint8_t executable_os_abi;
    const struct cf_abi *abis;
    size_t abi_count;

    const char *const *signals; /* by number */
    int signal_count;
    const struct cf_exception *exceptions; /* instead of those, up to the first without a name; or NULL */
    int first_realtime;                    /* 0 without real-time signals */
    int last_realtime;
    const struct cf_signal_code *codes; /* up to the first without a name; they override the common ones */
    uint32_t stack_disabled;            /* SS_DISABLE */
    const char *go_difference;

    bool trims_zeros; /* what a writable segment lacks at its end is zeros */
    /* The rest is NULL where gocore reads no cores. */
    bool (*wrote)(const struct cf_core_outline *core);
    /* CF_INVALID for a damaged note, which costs only that note. */
    enum cf_status (*read_note)(struct cf_process *process, const struct cf_note *note);
    /* Takes the place of the ABI's frame rule. NULL on most. */
    enum cf_status (*find_frame)(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr handler_sp,
                                 struct cf_signal_frame *out);
};

extern const struct cf_os cf_linux, cf_freebsd, cf_netbsd, cf_openbsd, cf_dragonfly, cf_windows, cf_darwin, cf_solaris,
    cf_illumos;

/* On some CPUs Linux has a table of its own. */
static inline bool cf_is_linux(const struct cf_os *os)
{
    return os->abis == cf_linux.abis;
}

/* The systems that gocore knows, by index; NULL past the last. */
const struct cf_os *cf_os_at(size_t index);

/* These give NULL if there is none. */
const struct cf_os *cf_os_named(const char *name);
const struct cf_abi *cf_abi_of(const struct cf_os *os, const struct cf_arch *arch);
const struct cf_field *cf_layout_field(const struct cf_layout *layout, enum cf_role role);

/* Each si_code of the system, by index; NULL past the last. */
const struct cf_signal_code *cf_signal_code_at(const struct cf_os *os, size_t index);

static inline bool cf_sigset_has(const struct cf_sigset *set, int number)
{
    return number >= 1 && number <= 128 && (set->bits[(number - 1) / 64] >> (number - 1) % 64 & 1) != 0;
}

/* These take the bytes of one such struct; what they lack counts as zeros. */
struct cf_sigset cf_sigset_decode(const struct cf_abi *abi, struct cf_bytes bytes);
struct cf_siginfo cf_siginfo_decode(const struct cf_abi *abi, struct cf_bytes bytes);

/* What the first parameter of an exception says of a memory fault. */
enum cf_access cf_exception_access(const struct cf_siginfo *exception);

/* "SIGSEGV" and "SEGV_MAPERR", or NULL if the system has no such name. */
const char *cf_signal_name(const struct cf_os *os, int number);
const char *cf_signal_code_name(const struct cf_os *os, int number, int code);
enum cf_signal_origin cf_signal_origin(const struct cf_os *os, int number, int code);

/* Decodes the frame of a handler, given its second and third arguments. CF_INVALID if the bytes are no such frame. */
CF_MUST enum cf_status cf_signal_frame_read(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr info_addr,
                                            cf_addr context_addr, struct cf_signal_frame *out);

/* The same, given the stack pointer at the handler's first instruction. */
CF_MUST enum cf_status cf_signal_frame_at(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr handler_sp,
                                          struct cf_signal_frame *out);
