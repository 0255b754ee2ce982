#include "corefile/os/bsd.h"

static const char *const signals[] = { BSD_SIGNALS, [32] = "SIGPWR" };

static const struct cf_signal_code codes[] = {
    { NULL, 0, "SI_USER", CF_SIGNAL_SENT },
    { NULL, -1, "SI_QUEUE", CF_SIGNAL_SENT },
    { NULL, -2, "SI_TIMER", CF_SIGNAL_KERNEL },
    { NULL, -3, "SI_ASYNCIO", CF_SIGNAL_KERNEL },
    { NULL, -4, "SI_MESGQ", CF_SIGNAL_KERNEL },
    { NULL, -5, "SI_LWP", CF_SIGNAL_SENT_TO_THREAD },
    { NULL, BSD_SI_NOINFO, "SI_NOINFO", CF_SIGNAL_UNKNOWN },
    { "SIGTRAP", 3, "TRAP_EXEC", CF_SIGNAL_KERNEL },
    { "SIGTRAP", 4, "TRAP_CHLD", CF_SIGNAL_KERNEL },
    { "SIGTRAP", 5, "TRAP_LWP", CF_SIGNAL_KERNEL },
    { "SIGTRAP", 6, "TRAP_DBREG", CF_SIGNAL_FAULT },
    { "SIGTRAP", 7, "TRAP_SCE", CF_SIGNAL_KERNEL },
    { "SIGTRAP", 8, "TRAP_SCX", CF_SIGNAL_KERNEL },
    { 0 },
};

static const struct cf_layout siginfo_64 = NETBSD_SIGINFO(128, 16, 8);
static const struct cf_layout siginfo_386 = NETBSD_SIGINFO(128, 12, 4);
static const struct cf_layout siginfo_arm = NETBSD_SIGINFO(128, 16, 4);

#define TARGET(cpu, bits, kind)                                                                                        \
    .os = &cf_netbsd, .arch = &cf_##cpu, .sigset = &cf_bsd_sigset, .siginfo = &siginfo_##kind,                         \
    .stack = &cf_bsd_stack_##bits, .timespec = &cf_bsd_timespec_##kind
#define UCONTEXT_HEAD(W)                                                                                               \
    { "uc_flags", 0, 4 }, { "uc_link", W, W }, { "uc_sigmask", 2 * (W), 16, CF_ROLE_MASK },                            \
    {                                                                                                                  \
        "uc_stack", 2 * (W) + 16, 3 * (W), CF_ROLE_STACK                                                               \
    }

enum {
    T_PAGEFLT = 6
};

static const struct cf_abi abis[] = {
    {
        TARGET(amd64, 64, 64),
        .note_regs = NETBSD_AMD64_REGS,
        .context_regs = NETBSD_AMD64_REGS,
        .context = { "ucontext",
                     784,
                     { UCONTEXT_HEAD(8),
                       { "uc_mcontext", 56, 728, CF_ROLE_REGISTERS },
                       { "uc_mcontext.__gregs.trapno", 208, 8, CF_ROLE_TRAP },
                       { "uc_mcontext.__gregs.err", 216, 8, CF_ROLE_ERROR } } },
        .frame = { .info = 8, .context = 136 },
        .page_fault_trap = T_PAGEFLT,
    },
    {
        TARGET(386, 32, 386),
        .note_regs = NETBSD_386_REGS,
        .context_regs = "gs fs es ds edi esi ebp isp ebx edx ecx eax trapno err eip cs eflags esp ss",
        .context = { "ucontext",
                     776,
                     { UCONTEXT_HEAD(4),
                       { "uc_mcontext", 36, 724, CF_ROLE_REGISTERS },
                       { "uc_mcontext.__gregs.trapno", 84, 4, CF_ROLE_TRAP },
                       { "uc_mcontext.__gregs.err", 88, 4, CF_ROLE_ERROR } } },
        .frame = { .info = 16, .context = 144 },
        .page_fault_trap = T_PAGEFLT,
    },
    {
        TARGET(arm64, 64, 64),
        .note_regs = ARM64_REGS,
        .context_regs = ARM64_REGS,
        .context = { "ucontext", 944, { UCONTEXT_HEAD(8), { "uc_mcontext", 64, 880, CF_ROLE_REGISTERS } } },
        .frame = { .info = 0, .context = 128 },
        .go_difference =
            "Go's ucontextt is 4576 bytes, and agrees with the kernel's only through the general registers.",
    },
    {
        TARGET(arm, 32, arm),
        .note_regs = ARM_REGS,
        .context_regs = ARM_REGS,
        .context = { "ucontext", 400, { UCONTEXT_HEAD(4), { "uc_mcontext", 40, 360, CF_ROLE_REGISTERS } } },
        .frame = { .info = 0, .context = 128 },
        .go_difference = "Go has _reason at offset 12; the kernel aligns that union to 16.",
    },
};

enum {
    NOTE_PROCINFO = 1,
    NOTE_NETBSD_AUXV = 2,
    NOTE_LWP_STATUS = 24,
    PT_FIRSTMACH = 32,
    AUX_EXECNAME = 2014
};

static enum cf_status read_thread_note(struct cf_process *process, const struct cf_note *note, struct cf_thread *thread)
{
    /* The type is the number of ptrace's PT_GETREGS. */
    if (note->type == (process->abi->arch == &cf_arm64 ? PT_FIRSTMACH : PT_FIRSTMACH + 1))
        return cf_bsd_read_registers(process, note, thread);
    if (note->type == NOTE_LWP_STATUS) {
        thread->has_signal_sets = note->contents.size >= 36;
        thread->pending = cf_sigset_decode(process->abi, cf_note_from(note, 4));
        thread->blocked = cf_sigset_decode(process->abi, cf_note_from(note, 20));
        thread->name = cf_note_string(process, note, 36, 20);
    }
    return CF_OK;
}

static enum cf_status read_note(struct cf_process *process, const struct cf_note *note)
{
    struct cf_thread *thread;
    CF_TRY(cf_bsd_note_thread(process, note, "NetBSD-CORE", &thread));
    if (thread != NULL)
        return read_thread_note(process, note, thread);
    if (strcmp(note->owner, "NetBSD-CORE") != 0)
        return CF_OK;
    if (note->type == NOTE_PROCINFO) {
        cf_bsd_read_signal(process, note);
        process->pid = cf_note_int(process, note, 80, 4);
        process->name = cf_note_string(process, note, 124, 32);
        process->signalled_id = cf_note_int(process, note, 156, 4);
        /* No thread is named for a signal that was sent to the whole process. */
        if (process->signalled_id == 0 && process->signal.origin == CF_SIGNAL_UNKNOWN)
            process->signal.origin = CF_SIGNAL_SENT;
    } else if (note->type == NOTE_NETBSD_AUXV) {
        cf_process_read_auxv(process, note->contents, AUX_EXECNAME);
    }
    return CF_OK;
}

/* The notes come last, so a cut core has none. It may then be OpenBSD's, which the executable will tell. */
static bool wrote(const struct cf_core_outline *core)
{
    if (core->first.owner == NULL)
        return core->notes_last && core->os_abi == ELFOSABI_NONE;
    return cf_has_prefix(core->first.owner, "NetBSD-CORE");
}

const struct cf_os cf_netbsd = {
    .name = "netbsd",
    .executable_os_abi = ELFOSABI_NETBSD,
    .abis = abis,
    .abi_count = CF_COUNT(abis),
    .signals = signals,
    .signal_count = CF_COUNT(signals),
    .first_realtime = 33,
    .last_realtime = 63,
    .codes = codes,
    .stack_disabled = BSD_SS_DISABLE,
    .go_difference = "Go's siginfo has _signo, _code and _errno, declares the union as the opaque _reason, and "
                     "describes only the first "
                     "40 bytes (32 on 32-bit CPUs).",
    .trims_zeros = true,
    .wrote = wrote,
    .read_note = read_note,
};
