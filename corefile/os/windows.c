#include "corefile/os/windows.h"

#include "corefile/os/common.h"

#include <stdio.h>

static const uint32_t BREAKPOINT = 0x80000003;
static const uint32_t ACCESS_VIOLATION = 0xc0000005;
static const uint32_t IN_PAGE_ERROR = 0xc0000006;

static const struct cf_exception exceptions[] = {
    { 0x80000001, "EXCEPTION_GUARD_PAGE" },
    { 0x80000002, "EXCEPTION_DATATYPE_MISALIGNMENT" },
    { 0x80000003, "EXCEPTION_BREAKPOINT" },
    { 0x80000004, "EXCEPTION_SINGLE_STEP" },
    { 0xc0000005, "EXCEPTION_ACCESS_VIOLATION" },
    { 0xc0000006, "EXCEPTION_IN_PAGE_ERROR" },
    { 0xc0000008, "EXCEPTION_INVALID_HANDLE" },
    { 0xc000000d, "STATUS_INVALID_PARAMETER" },
    { 0xc0000017, "STATUS_NO_MEMORY" },
    { 0xc000001d, "EXCEPTION_ILLEGAL_INSTRUCTION" },
    { 0xc0000025, "EXCEPTION_NONCONTINUABLE_EXCEPTION" },
    { 0xc000008c, "EXCEPTION_ARRAY_BOUNDS_EXCEEDED" },
    { 0xc000008d, "EXCEPTION_FLT_DENORMAL_OPERAND" },
    { 0xc000008e, "EXCEPTION_FLT_DIVIDE_BY_ZERO" },
    { 0xc000008f, "EXCEPTION_FLT_INEXACT_RESULT" },
    { 0xc0000090, "EXCEPTION_FLT_INVALID_OPERATION" },
    { 0xc0000091, "EXCEPTION_FLT_OVERFLOW" },
    { 0xc0000092, "EXCEPTION_FLT_STACK_CHECK" },
    { 0xc0000093, "EXCEPTION_FLT_UNDERFLOW" },
    { 0xc0000094, "EXCEPTION_INT_DIVIDE_BY_ZERO" },
    { 0xc0000095, "EXCEPTION_INT_OVERFLOW" },
    { 0xc0000096, "EXCEPTION_PRIV_INSTRUCTION" },
    { 0xc00000fd, "EXCEPTION_STACK_OVERFLOW" },
    { 0xc0000374, "STATUS_HEAP_CORRUPTION" },
    { 0xc0000409, "STATUS_STACK_BUFFER_OVERRUN" },
    { 0xc0000417, "STATUS_INVALID_CRUNTIME_PARAMETER" },
    { 0xc000041d, "STATUS_FATAL_USER_CALLBACK_EXCEPTION" },
    { 0xc0000420, "STATUS_ASSERTION_FAILURE" },
    { 0xc0000602, "STATUS_FAIL_FAST_EXCEPTION" },
    { 0xe06d7363, "MSVC_CPP_EXCEPTION" },
    { 0 },
};

/* The first parameter of a memory fault. */
static const struct cf_signal_code codes[] = {
    { "EXCEPTION_ACCESS_VIOLATION", 0, "EXCEPTION_READ_FAULT", CF_SIGNAL_FAULT },
    { "EXCEPTION_ACCESS_VIOLATION", 1, "EXCEPTION_WRITE_FAULT", CF_SIGNAL_FAULT },
    { "EXCEPTION_ACCESS_VIOLATION", 8, "EXCEPTION_EXECUTE_FAULT", CF_SIGNAL_FAULT },
    { 0 },
};

static const struct cf_abi abis[] = {
    {
        .os = &cf_windows,
        .arch = &cf_amd64,
        .context_regs = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip",
        .context = { "CONTEXT", 1232, { { "Rax", 120, 136, CF_ROLE_REGISTERS } } },
    },
    {
        .os = &cf_windows,
        .arch = &cf_386,
        .context_regs = "edi esi ebx edx ecx eax ebp eip cs eflags esp",
        .context = { "CONTEXT", 716, { { "Edi", 156, 44, CF_ROLE_REGISTERS } } },
    },
    {
        .os = &cf_windows,
        .arch = &cf_arm64,
        .context_regs = ARM64_X0_TO_X29 " lr sp pc",
        .context = { "CONTEXT", 912, { { "X", 8, 264, CF_ROLE_REGISTERS } } },
    },
};

struct cf_siginfo cf_exception_decode(struct cf_bytes record, size_t word)
{
    const uint32_t go_crash = 2; /* what Go raises at the end of a panic or a fatal error */
    struct cf_cursor cursor = cf_cursor_at(record, 0, false);
    uint32_t code = cf_cursor_uint(&cursor, 4);
    cf_cursor_take(&cursor, 4 + word);
    struct cf_siginfo info = { .number = (int)code, .origin = code == go_crash ? CF_SIGNAL_UNKNOWN : CF_SIGNAL_FAULT };
    info.pc = cf_cursor_uint(&cursor, word);
    uint32_t parameters = cf_cursor_uint(&cursor, word);
    info.has_code = info.has_address = (code == ACCESS_VIOLATION || code == IN_PAGE_ERROR) && parameters >= 2;
    if (info.has_code) {
        info.code = (int)cf_cursor_uint(&cursor, word);
        info.address = cf_cursor_uint(&cursor, word);
    }
    return info;
}

bool cf_exception_is_crash(const struct cf_process *process, const struct cf_siginfo *exception)
{
    /* A debugger's break-in, natively and under WOW64; the Task Manager's wake-up; Crashpad's dump on request. */
    static const uint32_t stops[] = { 0, 0x4000001f, 0x80000007, 0x0517a7ed };
    for (size_t i = 0; i < CF_COUNT(stops); i++)
        if ((uint32_t)exception->number == stops[i])
            return false;
    const struct cf_mapped_file *program = process->files.items;
    return (uint32_t)exception->number != BREAKPOINT ||
           (process->files.len > 0 && exception->pc >= program->start && exception->pc < program->end);
}

void cf_pe_id(uint32_t time_stamp, uint32_t image_size, char out[CF_PE_ID_SIZE])
{
    snprintf(out, CF_PE_ID_SIZE, "%08X%x", time_stamp, image_size);
}

static bool decode_context(const struct cf_abi *abi, struct cf_bytes context, struct cf_regs *out)
{
    const struct cf_field *field = cf_layout_field(&abi->context, CF_ROLE_REGISTERS);
    return cf_regs_decode(abi->arch, abi->context_regs, cf_bytes_slice(context, field->offset, field->size), out) &&
           cf_regs_get(out, abi->arch->sp_reg) != 0;
}

/* Whether `at` holds an EXCEPTION_POINTERS: the record and the context must name the same instruction. */
static bool read_pointers(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr at, struct cf_signal_frame *out)
{
    enum {
        RECORD_WORDS = 7,    /* through its second parameter */
        RAISER_SIZE = 0x100, /* a record that software raised may name the start of the function that did */
        MAX_DISTANCE = 1 << 16
    };
    const struct cf_field *regs = cf_layout_field(&abi->context, CF_ROLE_REGISTERS);
    struct cf_bytes record = { .size = (size_t)RECORD_WORDS * mem->word_size };
    struct cf_bytes context = { .size = (size_t)regs->offset + regs->size };
    struct cf_signal_frame frame = { 0 };
    if (cf_mem_word(mem, at, &frame.info_addr) != CF_OK ||
        cf_mem_word(mem, at + mem->word_size, &frame.context_addr) != CF_OK ||
        frame.info_addr - frame.context_addr + MAX_DISTANCE > 2 * MAX_DISTANCE ||
        cf_mem_view(mem, frame.info_addr, record.size, &record.data) != CF_OK ||
        cf_mem_view(mem, frame.context_addr, context.size, &context.data) != CF_OK ||
        !decode_context(abi, context, &frame.context.regs))
        return false;
    frame.info = cf_exception_decode(record, mem->word_size);
    bool is_null_call = frame.info.pc == 0 && (uint32_t)frame.info.number == ACCESS_VIOLATION;
    uint64_t flags = cf_decode_uint(record.data + 4, 4, false);
    if (frame.info.number == 0 || flags > UINT8_MAX || (frame.info.pc == 0 && !is_null_call) ||
        frame.context.regs.pc - frame.info.pc > RAISER_SIZE)
        return false;
    frame.context.access = cf_exception_access(&frame.info);
    *out = frame;
    return true;
}

/*
 * The system's dispatcher keeps the pointers in its frame, just above the handler's. Up to Go 1.20 the handler moves to
 * the system stack, where it has copies of them below.
 */
static enum cf_status find_frame(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr handler_sp,
                                 struct cf_signal_frame *out)
{
    enum {
        SEARCHED_WORDS = 64
    };
    for (cf_addr i = 0; i < SEARCHED_WORDS; i++)
        if (read_pointers(abi, mem, handler_sp + i * mem->word_size, out))
            return CF_OK;
    for (cf_addr i = SEARCHED_WORDS; i > 0; i--)
        if (read_pointers(abi, mem, handler_sp - i * mem->word_size, out))
            return CF_OK;
    uint64_t word;
    CF_TRY(cf_mem_word(mem, handler_sp, &word));
    return CF_INVALID;
}

static enum cf_status read_module(struct cf_process *process, const struct cf_note *note)
{
    uint64_t size = cf_note_int(process, note, 8, 8);
    struct cf_mapped_file file = { .start = cf_note_int(process, note, 0, 8),
                                   .path = cf_bytes_string(note->contents, 24) };
    char id[CF_PE_ID_SIZE];
    cf_pe_id((uint32_t)cf_note_int(process, note, 16, 8), (uint32_t)size, id);
    file.end = file.start + size;
    file.pe_id = cf_arena_copy(&process->arena, id, strlen(id));
    if (file.path == NULL || file.end <= file.start)
        return CF_INVALID;
    if (process->files.len == 0)
        process->entry = file.start;
    return cf_process_add_file(process, file);
}

static enum cf_status read_thread(struct cf_process *process, const struct cf_note *note)
{
    CF_TRY(cf_process_add_bare_thread(process, cf_note_int(process, note, 0, 8)));
    struct cf_thread *thread = cf_process_last_thread(process);
    thread->stack_end = cf_note_int(process, note, 8, 8);
    thread->has_regs = decode_context(process->abi, cf_note_from(note, 16), &thread->regs);
    return CF_OK;
}

static enum cf_status read_note(struct cf_process *process, const struct cf_note *note)
{
    if (strcmp(note->owner, CF_WINDOWS_NOTE_OWNER) != 0)
        return CF_OK;
    switch (note->type) {
    case CF_WINDOWS_PROCESS:
        process->origin = CF_ORIGIN_MINIDUMP;
        process->pid = cf_note_int(process, note, 0, 8);
        return CF_OK;
    case CF_WINDOWS_MODULE:
        return read_module(process, note);
    case CF_WINDOWS_THREAD:
        return read_thread(process, note);
    case CF_WINDOWS_THREAD_NAME:
        if (process->threads.len > 0)
            cf_process_last_thread(process)->name = cf_note_string(process, note, 0, note->contents.size);
        return CF_OK;
    case CF_WINDOWS_EXCEPTION:
        process->signalled_id = cf_note_int(process, note, 0, 8);
        process->signal = cf_exception_decode(cf_note_from(note, 8), 8);
        return CF_OK;
    default:
        return CF_OK;
    }
}

static bool wrote(const struct cf_core_outline *core)
{
    return core->first.owner != NULL && strcmp(core->first.owner, CF_WINDOWS_NOTE_OWNER) == 0;
}

const struct cf_os cf_windows = {
    .name = "windows",
    .abis = abis,
    .abi_count = CF_COUNT(abis),
    .exceptions = exceptions,
    .codes = codes,
    .wrote = wrote,
    .read_note = read_note,
    .find_frame = find_frame,
};
