#include "corefile/os/bsd.h"

static const char *const signals[] = { BSD_SIGNALS, [32] = "SIGTHR", [33] = "SIGLIBRT" };

static const struct cf_signal_code codes[] = {
    { NULL, 0, "SI_NOINFO", CF_SIGNAL_UNKNOWN },       { NULL, 0x10001, "SI_USER", CF_SIGNAL_SENT },
    { NULL, 0x10002, "SI_QUEUE", CF_SIGNAL_SENT },     { NULL, 0x10003, "SI_TIMER", CF_SIGNAL_KERNEL },
    { NULL, 0x10004, "SI_ASYNCIO", CF_SIGNAL_KERNEL }, { NULL, 0x10005, "SI_MESGQ", CF_SIGNAL_KERNEL },
    { NULL, 0x10006, "SI_KERNEL", CF_SIGNAL_KERNEL },  { NULL, 0x10007, "SI_LWP", CF_SIGNAL_SENT_TO_THREAD },
    { "SIGFPE", 1, "FPE_INTOVF", CF_SIGNAL_FAULT },    { "SIGFPE", 2, "FPE_INTDIV", CF_SIGNAL_FAULT },
    { "SIGFPE", 9, "FPE_FLTIDO", CF_SIGNAL_FAULT },    { "SIGSEGV", 100, "SEGV_PKUERR", CF_SIGNAL_FAULT },
    { "SIGBUS", 100, "BUS_OOMERR", CF_SIGNAL_FAULT },  { "SIGTRAP", 3, "TRAP_DTRACE", CF_SIGNAL_FAULT },
    { "SIGTRAP", 4, "TRAP_CAP", CF_SIGNAL_FAULT },     { 0 },
};

static const struct cf_layout siginfo_32 = { "siginfo",
                                             64,
                                             { FREEBSD_SIGINFO_HEAD(4), { "si_trapno", 32, 4, CF_ROLE_TRAP } } };
static const struct cf_layout siginfo_64 = { "siginfo",
                                             80,
                                             { FREEBSD_SIGINFO_HEAD(8), { "si_trapno", 40, 4, CF_ROLE_TRAP } } };
static const struct cf_layout timespec_386 = TIMESPEC(8, 4, 4);

#define TARGET(cpu, bits)                                                                                              \
    .os = &cf_freebsd, .arch = &cf_##cpu, .sigset = &cf_bsd_sigset, .siginfo = &siginfo_##bits,                        \
    .stack = &cf_bsd_stack_##bits
#define UC_SIGMASK                                                                                                     \
    {                                                                                                                  \
        "uc_sigmask", 0, 16, CF_ROLE_MASK                                                                              \
    }
#define I386_REGS "fs es ds edi esi ebp isp ebx edx ecx eax trapno err eip cs eflags esp ss"

enum {
    T_PAGEFLT = 12
};

static const struct cf_abi abis[] = {
    {
        TARGET(amd64, 64),
        .timespec = &cf_bsd_timespec_64,
        .note_regs = "r15 r14 r13 r12 r11 r10 r9 r8 rdi rsi rbp rbx rdx rcx rax trapno err rip cs rflags rsp ss",
        .context_regs = "onstack rdi rsi rdx rcx r8 r9 rax rbx rbp r10 r11 r12 r13 r14 r15 trapno addr flags err rip "
                        "cs rflags rsp ss",
        .context = { "ucontext",
                     880,
                     { UC_SIGMASK,
                       { "uc_mcontext", 16, 800, CF_ROLE_REGISTERS },
                       { "uc_mcontext.mc_trapno", 144, 4, CF_ROLE_TRAP },
                       { "uc_mcontext.mc_addr", 152, 8 },
                       { "uc_mcontext.mc_err", 168, 8, CF_ROLE_ERROR },
                       { "uc_link", 816, 8 },
                       { "uc_stack", 824, 24, CF_ROLE_STACK } } },
        .frame = { .context = 24, .info = 904 },
        .page_fault_trap = T_PAGEFLT,
    },
    {
        TARGET(386, 32),
        .timespec = &timespec_386,
        .note_regs = I386_REGS " gs",
        .context_regs = "onstack gs " I386_REGS,
        .context = { "ucontext",
                     704,
                     { UC_SIGMASK,
                       { "uc_mcontext", 16, 640, CF_ROLE_REGISTERS },
                       { "uc_mcontext.mc_trapno", 68, 4, CF_ROLE_TRAP },
                       { "uc_mcontext.mc_err", 72, 4, CF_ROLE_ERROR },
                       { "uc_link", 656, 4 },
                       { "uc_stack", 660, 12, CF_ROLE_STACK } } },
        .frame = { CF_FRAME_POINTERS, .info = 8, .context = 12 },
        .page_fault_trap = T_PAGEFLT,
    },
    {
        TARGET(arm64, 64),
        .timespec = &cf_bsd_timespec_64,
        .note_regs = ARM64_REGS,
        .context_regs = ARM64_REGS,
        .context = { "ucontext",
                     960,
                     { UC_SIGMASK,
                       { "uc_mcontext", 16, 880, CF_ROLE_REGISTERS },
                       { "uc_link", 896, 8 },
                       { "uc_stack", 904, 24, CF_ROLE_STACK } } },
        .frame = { .info = 0, .context = 80 },
    },
    {
        TARGET(arm, 32),
        .timespec = &cf_bsd_timespec_arm,
        .note_regs = ARM_REGS,
        .context_regs = ARM_REGS,
        .context = { "ucontext",
                     260,
                     { UC_SIGMASK,
                       { "uc_mcontext", 16, 208, CF_ROLE_REGISTERS },
                       { "uc_link", 224, 4 },
                       { "uc_stack", 228, 12, CF_ROLE_STACK } } },
        .frame = { .info = 0, .context = 64 },
        .go_difference = "Go's mcontext hides the size and address of the VFP state in a 140-byte __fpu.",
    },
};

enum {
    NOTE_THRMISC = 7,
    NOTE_PROCSTAT_PROC = 8,
    NOTE_PROCSTAT_VMMAP = 10,
    NOTE_PROCSTAT_AUXV = 16,
    NOTE_PTLWPINFO = 17,
    NOTE_ARM_ADDR_MASK = 0x406,
    SIZE_PREFIX = 4, /* of the notes from NOTE_PROCSTAT_PROC to NOTE_PTLWPINFO */
    AUX_EXECPATH = 15,
    PL_FLAG_SI = 0x20,
    KVME_TYPE_VNODE = 2
};

static void read_lwp_info(struct cf_process *process, const struct cf_note *note, struct cf_thread *thread)
{
    size_t info_at = SIZE_PREFIX + cf_by_width(process, 48, 44);
    thread->has_signal_sets = note->contents.size >= info_at;
    thread->blocked = cf_sigset_decode(process->abi, cf_note_from(note, SIZE_PREFIX + 12));
    thread->pending = cf_sigset_decode(process->abi, cf_note_from(note, SIZE_PREFIX + 28));
    struct cf_siginfo info = cf_siginfo_decode(process->abi, cf_note_from(note, info_at));
    if ((cf_note_int(process, note, SIZE_PREFIX + 8, 4) & PL_FLAG_SI) != 0 && info.number == process->signal.number &&
        !process->signal.has_code) {
        process->signal = info;
        process->signalled_id = thread->id;
    }
}

static enum cf_status read_memory_map(struct cf_process *process, const struct cf_note *note)
{
    enum {
        PATH_AT = 136
    };
    size_t size;
    for (size_t at = SIZE_PREFIX; (size = (uint32_t)cf_note_int(process, note, at, 4)) != 0; at += size) {
        struct cf_bytes record = cf_bytes_slice(note->contents, at, size);
        if (record.size < PATH_AT)
            return CF_INVALID;
        struct cf_mapped_file file = {
            .start = cf_note_int(process, note, at + 8, 8),
            .end = cf_note_int(process, note, at + 16, 8),
            .offset = cf_note_int(process, note, at + 24, 8),
            .path = cf_bytes_string(record, PATH_AT),
        };
        if (cf_note_int(process, note, at + 4, 4) == KVME_TYPE_VNODE && file.path != NULL && file.path[0] != '\0')
            CF_TRY(cf_process_add_file(process, file));
    }
    return CF_OK;
}

static enum cf_status read_note(struct cf_process *process, const struct cf_note *note)
{
    if (strcmp(note->owner, "FreeBSD") != 0)
        return CF_OK;
    struct cf_thread *thread = cf_process_last_thread(process);
    if (note->type == NOTE_PROCSTAT_VMMAP)
        return read_memory_map(process, note);
    if (note->type == NOTE_THRMISC && thread != NULL)
        thread->name = cf_note_string(process, note, 0, 20);
    else if (note->type == NOTE_PTLWPINFO && thread != NULL)
        read_lwp_info(process, note, thread);
    else if (note->type == NOTE_PROCSTAT_PROC && process->pid == 0) /* older kernels have none in prpsinfo */
        process->pid = cf_note_int(process, note, SIZE_PREFIX + cf_by_width(process, 72, 40), 4);
    else if (note->type == NOTE_PROCSTAT_AUXV)
        cf_process_read_auxv(process, cf_note_from(note, SIZE_PREFIX), AUX_EXECPATH);
    else if (note->type == NOTE_ARM_ADDR_MASK)
        cf_process_read_pac_masks(process, note);
    return cf_bsd_read_procfs_note(process, note);
}

static bool wrote(const struct cf_core_outline *core)
{
    return core->os_abi == ELFOSABI_FREEBSD || (core->first.owner != NULL && strcmp(core->first.owner, "FreeBSD") == 0);
}

const struct cf_os cf_freebsd = {
    .name = "freebsd",
    .executable_os_abi = ELFOSABI_FREEBSD,
    .abis = abis,
    .abi_count = CF_COUNT(abis),
    .signals = signals,
    .signal_count = CF_COUNT(signals),
    .first_realtime = 65,
    .last_realtime = 126,
    .codes = codes,
    .stack_disabled = BSD_SS_DISABLE,
    .go_difference = "Go's siginfo has si_value as raw bytes, and hides the trap number in the byte array _reason.",
    .wrote = wrote,
    .read_note = read_note,
};
