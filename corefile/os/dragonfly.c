#include "corefile/os/bsd.h"

static const char *const signals[] = { BSD_SIGNALS, [32] = "SIGTHR", [33] = "SIGCKPT", [34] = "SIGCKPTEXIT" };

static const struct cf_signal_code codes[] = {
    { NULL, 0, "SI_USER", CF_SIGNAL_SENT },         { NULL, -1, "SI_QUEUE", CF_SIGNAL_SENT },
    { NULL, -2, "SI_TIMER", CF_SIGNAL_KERNEL },     { NULL, -3, "SI_ASYNCIO", CF_SIGNAL_KERNEL },
    { NULL, -4, "SI_MESGQ", CF_SIGNAL_KERNEL },     { "SIGFPE", 1, "FPE_INTOVF", CF_SIGNAL_FAULT },
    { "SIGFPE", 2, "FPE_INTDIV", CF_SIGNAL_FAULT }, { 0 },
};

static const struct cf_layout siginfo = { "siginfo", 80, { FREEBSD_SIGINFO_HEAD(8), { "si_band", 40, 8 } } };
static const struct cf_layout lwp_params = {
    "lwpparams",
    40,
    { { "lwp_func", 0, 8 }, { "lwp_arg", 8, 8 }, { "lwp_stack", 16, 8 }, { "lwp_tid1", 24, 8 }, { "lwp_tid2", 32, 8 } }
};

#define AMD64_REGS                                                                                                     \
    "rdi rsi rdx rcx r8 r9 rax rbx rbp r10 r11 r12 r13 r14 r15 xflags trapno addr flags err rip cs rflags rsp ss"

static const struct cf_abi abis[] = {
    {
        .os = &cf_dragonfly,
        .arch = &cf_amd64,
        .sigset = &cf_bsd_sigset,
        .siginfo = &siginfo,
        .stack = &cf_bsd_stack_64,
        .timespec = &cf_bsd_timespec_64,
        .thread_parameters = &lwp_params,
        .note_regs = AMD64_REGS,
        .context_regs = "onstack " AMD64_REGS,
        .context = { "ucontext",
                     1408,
                     { { "uc_sigmask", 0, 16, CF_ROLE_MASK },
                       { "uc_mcontext", 64, 1280, CF_ROLE_REGISTERS },
                       { "uc_mcontext.mc_trapno", 200, 8, CF_ROLE_TRAP },
                       { "uc_mcontext.mc_addr", 208, 8 },
                       { "uc_mcontext.mc_err", 224, 8, CF_ROLE_ERROR },
                       { "uc_link", 1344, 8 },
                       { "uc_stack", 1352, 24, CF_ROLE_STACK } } },
        .frame = { .context = 72, .info = 1480 },
        .page_fault_trap = 12,
    },
};

static enum cf_status read_note(struct cf_process *process, const struct cf_note *note)
{
    CF_TRY(strcmp(note->owner, "CORE") == 0 ? cf_bsd_read_procfs_note(process, note) : CF_OK);
    /* This prpsinfo has padding where FreeBSD's has the pid, and repeats the name for arguments. */
    if (note->type == NT_PRPSINFO) {
        process->pid = 0;
        process->arguments = NULL;
    }
    return CF_OK;
}

/* Its notes have Linux's owner and types, but start with a version and their own size. */
static bool wrote(const struct cf_core_outline *core)
{
    struct cf_cursor first = cf_cursor_at(core->first.contents, 0, false);
    uint64_t version = (uint32_t)cf_cursor_uint(&first, 8);
    return version == 1 && cf_cursor_uint(&first, 8) == first.bytes.size && strcmp(core->first.owner, "CORE") == 0;
}

const struct cf_os cf_dragonfly = {
    .name = "dragonfly",
    .abis = abis,
    .abi_count = CF_COUNT(abis),
    .signals = signals,
    .signal_count = CF_COUNT(signals),
    .codes = codes,
    .stack_disabled = BSD_SS_DISABLE,
    .go_difference = "Go's ucontext spells out the 48 bytes of padding before uc_mcontext, and its spare area covers "
                     "the kernel's two "
                     "coroutine pointers. Go names the members of lwpparams start_func, arg, stack, tid1 and tid2.",
    .wrote = wrote,
    .read_note = read_note,
};
