/* Decodes signal structs and frames by an ABI's layouts. */
#include "corefile/os/notes.h"

enum {
    MAX_SIGNAL = 128,
    FRAME_SEARCH_BYTES = 4096
};

static struct cf_bytes field_bytes(const struct cf_layout *layout, enum cf_role role, struct cf_bytes bytes)
{
    const struct cf_field *field = cf_layout_field(layout, role);
    return field != NULL ? cf_bytes_slice(bytes, field->offset, field->size) : (struct cf_bytes){ 0 };
}

static uint64_t field_uint(const struct cf_abi *abi, const struct cf_layout *layout, enum cf_role role,
                           struct cf_bytes bytes)
{
    struct cf_bytes raw = field_bytes(layout, role, bytes);
    return cf_decode_uint(raw.data, raw.size, abi->arch->big_endian);
}

struct cf_sigset cf_sigset_decode(const struct cf_abi *abi, struct cf_bytes bytes)
{
    /* Linux builds a set from words, the BSDs from 32-bit integers. */
    size_t width = cf_is_linux(abi->os) ? abi->arch->word_size : 4;
    struct cf_cursor cursor = cf_cursor_at(bytes, 0, abi->arch->big_endian);
    struct cf_sigset set = { 0 };
    for (size_t at = 0; at < abi->sigset->size; at += width)
        set.bits[at / 8] |= cf_cursor_uint(&cursor, width) << at % 8 * 8;
    return set;
}

struct cf_siginfo cf_siginfo_decode(const struct cf_abi *abi, struct cf_bytes bytes)
{
    const struct cf_layout *layout = abi->siginfo;
    struct cf_siginfo info = {
        .number = (int32_t)field_uint(abi, layout, CF_ROLE_SIGNAL, bytes),
        .code = (int32_t)field_uint(abi, layout, CF_ROLE_CODE, bytes),
        .error = (int32_t)field_uint(abi, layout, CF_ROLE_ERROR, bytes),
        .has_code = true,
    };
    info.origin = cf_signal_origin(abi->os, info.number, info.code);
    if (info.origin == CF_SIGNAL_FAULT) {
        /* A code that goes with any signal, as SI_KERNEL does for a protection fault, comes without an address. */
        info.has_address = cf_signal_code_name(abi->os, 0, info.code) == NULL;
        info.address = field_uint(abi, layout, CF_ROLE_ADDRESS, bytes);
        info.has_trap = cf_layout_field(layout, CF_ROLE_TRAP) != NULL;
        info.trap = (int32_t)field_uint(abi, layout, CF_ROLE_TRAP, bytes);
    } else if (info.origin == CF_SIGNAL_SENT || info.origin == CF_SIGNAL_SENT_TO_THREAD) {
        info.sender_pid = (int32_t)field_uint(abi, layout, CF_ROLE_PID, bytes);
        info.sender_uid = (int64_t)field_uint(abi, layout, CF_ROLE_UID, bytes);
        info.has_sender = info.sender_pid != 0; /* 0 from another pid namespace, and where the kernel never says */
    }
    return info;
}

static enum cf_access decode_access(const struct cf_abi *abi, struct cf_bytes bytes,
                                    const struct cf_signal_frame *frame)
{
    if (frame->info.has_address && frame->info.address == frame->context.regs.pc)
        return CF_ACCESS_EXECUTE;
    if (abi->page_fault_trap == 0 || field_uint(abi, &abi->context, CF_ROLE_TRAP, bytes) != abi->page_fault_trap)
        return CF_ACCESS_UNKNOWN;
    uint64_t error = field_uint(abi, &abi->context, CF_ROLE_ERROR, bytes);
    return (error & abi->arch->write_fault_bit) != 0 ? CF_ACCESS_WRITE : CF_ACCESS_READ;
}

static bool decode_context(const struct cf_abi *abi, struct cf_bytes bytes, struct cf_context *out)
{
    struct cf_bytes stack = field_bytes(&abi->context, CF_ROLE_STACK, bytes);
    out->mask = cf_sigset_decode(abi, field_bytes(&abi->context, CF_ROLE_MASK, bytes));
    out->stack = (struct cf_signal_stack){
        .address = field_uint(abi, abi->stack, CF_ROLE_ADDRESS, stack),
        .size = field_uint(abi, abi->stack, CF_ROLE_SIZE, stack),
        .flags = field_uint(abi, abi->stack, CF_ROLE_FLAGS, stack),
    };
    out->has_stack = out->stack.size != 0 || out->stack.flags != 0;
    return cf_regs_decode(abi->arch, abi->context_regs, field_bytes(&abi->context, CF_ROLE_REGISTERS, bytes),
                          &out->regs);
}

/* Only as far as the last field that is decoded: a kernel may leave out the rest. */
static enum cf_status view_struct(const struct cf_mem *mem, const struct cf_layout *layout, cf_addr addr,
                                  struct cf_bytes *out)
{
    out->size = 0;
    for (const struct cf_field *field = layout->fields; field->name != NULL; field++)
        if (field->role != CF_ROLE_NONE)
            out->size = CF_MAX(out->size, (size_t)field->offset + field->size);
    return cf_mem_view(mem, addr, out->size, &out->data);
}

enum cf_status cf_signal_frame_read(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr info_addr,
                                    cf_addr context_addr, struct cf_signal_frame *out)
{
    if (abi->siginfo == NULL)
        return CF_UNSUPPORTED;
    struct cf_bytes info;
    struct cf_bytes context;
    CF_TRY(view_struct(mem, abi->siginfo, info_addr, &info));
    CF_TRY(view_struct(mem, &abi->context, context_addr, &context));
    struct cf_signal_frame frame = { info_addr, context_addr, cf_siginfo_decode(abi, info) };
    if (frame.info.number < 1 || frame.info.number > MAX_SIGNAL || !decode_context(abi, context, &frame.context) ||
        cf_regs_get(&frame.context.regs, abi->arch->sp_reg) == 0)
        return CF_INVALID;
    frame.context.access = decode_access(abi, context, &frame);
    *out = frame;
    return CF_OK;
}

static enum cf_status find_info_after_pointers(const struct cf_mem *mem, cf_addr from, cf_addr context, cf_addr *out)
{
    for (cf_addr at = from; at - from < FRAME_SEARCH_BYTES; at += mem->word_size) {
        uint64_t info_pointer;
        uint64_t context_pointer;
        CF_TRY(cf_mem_word(mem, at - 2 * mem->word_size, &info_pointer));
        CF_TRY(cf_mem_word(mem, at - mem->word_size, &context_pointer));
        if (info_pointer == at && context_pointer == context) {
            *out = at;
            return CF_OK;
        }
    }
    return CF_INVALID;
}

enum cf_status cf_signal_frame_at(const struct cf_abi *abi, const struct cf_mem *mem, cf_addr handler_sp,
                                  struct cf_signal_frame *out)
{
    if (abi->os->find_frame != NULL)
        return abi->os->find_frame(abi, mem, handler_sp, out);
    cf_addr info = handler_sp + abi->frame.info;
    cf_addr context = handler_sp + abi->frame.context;
    if (abi->frame.kind == CF_FRAME_POINTERS) {
        CF_TRY(cf_mem_word(mem, info, &info));
        CF_TRY(cf_mem_word(mem, context, &context));
    } else if (abi->frame.kind == CF_FRAME_INFO_FOLLOWS) {
        CF_TRY(find_info_after_pointers(mem, info, context, &info));
    }
    return cf_signal_frame_read(abi, mem, info, context, out);
}
