#include "corefile/os/bsd.h"

static const char *const signals[] = { BSD_SIGNALS, [32] = "SIGTHR" };

static const struct cf_signal_code codes[] = {
    { NULL, 0, "SI_USER", CF_SIGNAL_SENT },
    { NULL, -1, "SI_LWP", CF_SIGNAL_SENT_TO_THREAD },
    { NULL, -2, "SI_QUEUE", CF_SIGNAL_SENT },
    { NULL, -3, "SI_TIMER", CF_SIGNAL_KERNEL },
    { NULL, BSD_SI_NOINFO, "SI_NOINFO", CF_SIGNAL_UNKNOWN },
    { 0 },
};

static const struct cf_layout sigset = { "sigset", 4, { { "bits", 0, 4 } } };
static const struct cf_layout siginfo_64 = NETBSD_SIGINFO(136, 16, 8);
static const struct cf_layout siginfo_386 = NETBSD_SIGINFO(128, 12, 4);
static const struct cf_layout siginfo_arm = NETBSD_SIGINFO(136, 16, 4);

#define TARGET(cpu, bits, kind)                                                                                        \
    .os = &cf_openbsd, .arch = &cf_##cpu, .sigset = &sigset, .siginfo = &siginfo_##kind,                               \
    .stack = &cf_bsd_stack_##bits, .timespec = &cf_bsd_timespec_##kind

#define PPC64_REGS R0_TO_R31 " lr cr xer ctr nip msr"
#define RISCV_REGS "ra sp gp tp t0 t1 t2 t3 t4 t5 t6 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 a0 a1 a2 a3 a4 a5 a6 a7 pc"

enum {
    T_PAGEFLT = 6
};

static const struct cf_abi abis[] = {
    {
        TARGET(amd64, 64, 64),
        .note_regs = NETBSD_AMD64_GENERAL " rsp rip rflags cs ss ds es fs gs",
        .context_regs = NETBSD_AMD64_REGS,
        .context = { "sigcontext",
                     232,
                     { { "sc_rdi", 0, 208, CF_ROLE_REGISTERS },
                       { "sc_trapno", 152, 8, CF_ROLE_TRAP },
                       { "sc_err", 160, 8, CF_ROLE_ERROR },
                       { "sc_fpstate", 208, 8 },
                       { "sc_mask", 220, 4, CF_ROLE_MASK },
                       { "sc_cookie", 224, 8 } } },
        .frame = { .context = 8, .info = 248 },
        .page_fault_trap = T_PAGEFLT,
        .go_difference = "Go's sigcontext lacks sc_cookie, so it is 224 bytes.",
    },
    {
        TARGET(386, 32, 386),
        .note_regs = NETBSD_386_REGS,
        .context_regs = "gs fs es ds edi esi ebp ebx edx ecx eax eip cs eflags esp ss",
        .context = { "sigcontext",
                     84,
                     { { "sc_gs", 0, 64, CF_ROLE_REGISTERS },
                       { "sc_cookie", 64, 4 },
                       { "sc_mask", 68, 4, CF_ROLE_MASK },
                       { "sc_trapno", 72, 4, CF_ROLE_TRAP },
                       { "sc_err", 76, 4, CF_ROLE_ERROR },
                       { "sc_fpstate", 80, 4 } } },
        .frame = { CF_FRAME_POINTERS, .info = 8, .context = 12 },
        .page_fault_trap = T_PAGEFLT,
        .go_difference = "Go calls sc_cookie __sc_unused.",
    },
    {
        TARGET(arm64, 64, 64),
        .note_regs = ARM64_REGS,
        .context_regs = "sp lr pc spsr " ARM64_X0_TO_X29,
        .context = { "sigcontext",
                     288,
                     { { "sc_mask", 4, 4, CF_ROLE_MASK },
                       { "sc_sp", 8, 272, CF_ROLE_REGISTERS },
                       { "sc_cookie", 280, 8 } } },
        /* The trampoline first pushes 544 bytes of floating-point state. */
        .frame = { .context = 552, .info = 840 },
    },
    {
        TARGET(arm, 32, arm),
        .note_regs = ARM_REGS,
        .context_regs = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr svc_lr pc",
        .context = { "sigcontext",
                     344,
                     { { "sc_cookie", 0, 4 },
                       { "sc_mask", 4, 4, CF_ROLE_MASK },
                       { "sc_spsr", 8, 4 },
                       { "sc_r0", 12, 68, CF_ROLE_REGISTERS } } },
        .frame = { CF_FRAME_POINTERS, .info = 4, .context = 8 },
        .go_difference = "Go calls sc_cookie __sc_unused.",
    },
    {
        TARGET(ppc64, 64, 64),
        .note_regs = PPC64_REGS,
        .context_regs = PPC64_REGS,
        .context = { "sigcontext",
                     1376,
                     { { "sc_cookie", 0, 8 },
                       { "sc_mask", 8, 4, CF_ROLE_MASK },
                       { "sc_reg", 16, 304, CF_ROLE_REGISTERS },
                       { "sc_vsx", 336, 1024 } } },
        /* The trampoline first makes a frame of 32 bytes. */
        .frame = { .context = 48, .info = 1424 },
    },
    {
        TARGET(riscv64, 64, 64),
        .note_regs = RISCV_REGS,
        .context_regs = RISCV_REGS,
        .context = { "sigcontext",
                     536,
                     { { "sc_mask", 4, 4, CF_ROLE_MASK },
                       { "sc_ra", 8, 256, CF_ROLE_REGISTERS },
                       { "sc_f", 264, 256 },
                       { "sc_cookie", 528, 8 } } },
        .frame = { .context = 8, .info = 544 },
    },
    {
        .os = &cf_openbsd,
        .arch = &cf_sparc64,
        .note_regs = "tstate pc npc y g0 g1 g2 g3 g4 g5 g6 g7 o0 o1 o2 o3 o4 o5 o6 o7 l0 l1 l2 l3 l4 l5 l6 l7 i0 i1 i2 "
                     "i3 i4 i5 i6 i7",
    },
};

enum {
    NOTE_PROCINFO = 10,
    NOTE_OPENBSD_AUXV = 11,
    NOTE_REGS = 20,
    NOTE_PACMASK = 24
};

static enum cf_status read_note(struct cf_process *process, const struct cf_note *note)
{
    if (!cf_has_prefix(note->owner, "OpenBSD"))
        return CF_OK;
    struct cf_thread *thread;
    CF_TRY(cf_bsd_note_thread(process, note, "OpenBSD", &thread));
    if (note->type == NOTE_REGS && thread != NULL)
        return cf_bsd_read_registers(process, note, thread);
    if (note->type == NOTE_PROCINFO) {
        cf_bsd_read_signal(process, note);
        process->pid = cf_note_int(process, note, 32, 4);
        process->name = cf_note_string(process, note, 72, 32);
    } else if (note->type == NOTE_OPENBSD_AUXV) {
        cf_process_read_auxv(process, note->contents, 0);
    } else if (note->type == NOTE_PACMASK) {
        cf_process_read_pac_masks(process, note);
    }
    return CF_OK;
}

static bool wrote(const struct cf_core_outline *core)
{
    return core->first.owner != NULL && cf_has_prefix(core->first.owner, "OpenBSD");
}

const struct cf_os cf_openbsd = {
    .name = "openbsd",
    .executable_os_abi = ELFOSABI_OPENBSD,
    .abis = abis,
    .abi_count = CF_COUNT(abis),
    .signals = signals,
    .signal_count = CF_COUNT(signals),
    .codes = codes,
    .stack_disabled = BSD_SS_DISABLE,
    .go_difference =
        "Go declares the siginfo union as the opaque _data, and reads the fault address at a fixed offset.",
    .trims_zeros = true,
    .wrote = wrote,
    .read_note = read_note,
};
