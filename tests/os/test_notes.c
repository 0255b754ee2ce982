/* Constructed notes, for what no real core at hand has. */
#include "corefile/elf/origin.h"
#include "corefile/os/builder.h"
#include "tests/support/unit.h"

struct value {
    size_t offset;
    size_t width;
    uint64_t number;
    const char *text;
};

static struct cf_process *new_process(const char *os, const char *arch)
{
    struct cf_process *process = calloc(1, sizeof *process);
    process->abi = cf_abi_of(cf_os_named(os), cf_arch_named(arch));
    return process;
}

static enum cf_status read_note(struct cf_process *process, const char *owner, uint32_t type, size_t size,
                                const struct value *values)
{
    uint8_t *raw = CF_NEW(&process->arena, uint8_t, size);
    for (; values->width != 0; values++) {
        if (values->text != NULL)
            memcpy(raw + values->offset, values->text, values->width);
        else
            cf_encode_uint(raw + values->offset, values->width, process->abi->arch->big_endian, values->number);
    }
    return cf_process_read_note(process, &(struct cf_note){ owner, type, { raw, size } });
}

#define READ(process, owner, type, size, ...)                                                                          \
    assert_int_equal(read_note(process, owner, type, size, (const struct value[]){ __VA_ARGS__, { 0 } }), CF_OK)

static void every_bsd_gives_its_thread(void **state)
{
    (void)state;
    static const struct {
        const char *os, *arch, *owner;
        uint32_t type;
        size_t size, id, pc, sp;
    } cases[] = {
        { "freebsd", "amd64", "FreeBSD", 1, 224, 40, 184, 208 },
        { "freebsd", "386", "FreeBSD", 1, 104, 24, 80, 92 },
        { "freebsd", "arm64", "FreeBSD", 1, 320, 40, 304, 296 },
        { "freebsd", "arm", "FreeBSD", 1, 96, 24, 88, 80 },
        { "dragonfly", "amd64", "CORE", 1, 248, 40, 208, 232 },
        { "netbsd", "amd64", "NetBSD-CORE@77", 33, 208, 0, 168, 192 },
        { "netbsd", "386", "NetBSD-CORE@77", 33, 64, 0, 32, 16 },
        { "netbsd", "arm64", "NetBSD-CORE@77", 32, 280, 0, 256, 248 },
        { "netbsd", "arm", "NetBSD-CORE@77", 33, 68, 0, 60, 52 },
        { "openbsd", "amd64", "OpenBSD@77", 20, 192, 0, 128, 120 },
        { "openbsd", "386", "OpenBSD@77", 20, 64, 0, 32, 16 },
        { "openbsd", "arm64", "OpenBSD@77", 20, 280, 0, 256, 248 },
        { "openbsd", "arm", "OpenBSD@77", 20, 68, 0, 60, 52 },
        { "openbsd", "riscv64", "OpenBSD@77", 20, 264, 0, 248, 8 },
        { "openbsd", "ppc64", "OpenBSD@77", 20, 312, 0, 292, 12 }, /* the low halves of big-endian words */
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++) {
        struct cf_process *process = new_process(cases[i].os, cases[i].arch);
        const struct cf_arch *arch = process->abi->arch;
        READ(process, cases[i].owner, cases[i].type, cases[i].size, { cases[i].id, 4, 77 }, { cases[i].pc, 4, 0x1234 },
             { cases[i].sp, 4, 0x5678 });
        assert_int_equal(process->threads.len, 1);
        assert_int_equal(process->threads.items->id, 77);
        assert_int_equal(process->threads.items->regs.pc, 0x1234);
        assert_int_equal(cf_regs_get(&process->threads.items->regs, arch->sp_reg), 0x5678);
        assert_int_equal(read_note(process, cases[i].owner, cases[i].type, 48, &(struct value){ 0 }), CF_INVALID);
        cf_process_close(process);
    }
}

static void freebsd_has_siginfo_names_files_and_auxv(void **state)
{
    (void)state;
    struct cf_process *process = new_process("freebsd", "amd64");
    READ(process, "FreeBSD", 3, 120, { 16, 3, .text = "api" }, { 33, 6, .text = "api -v" }, { 116, 4, 900 });
    READ(process, "FreeBSD", 1, 224, { 36, 4, 11 }, { 40, 4, 100100 });
    READ(process, "FreeBSD", 7, 24, { 0, 4, .text = "main" });
    READ(process, "FreeBSD", 17, 164, { 12, 4, 0x20 }, { 20, 4, 1 }, { 52, 4, 11 }, { 60, 4, 1 }, { 76, 8, 0x28 },
         { 92, 4, 12 });
    READ(process, "FreeBSD", 10, 160, { 4, 4, 144 }, { 8, 4, 2 }, { 12, 8, 0x400000 }, { 20, 8, 0x500000 },
         { 140, 4, .text = "/api" });
    READ(process, "FreeBSD", 16, 36, { 4, 8, 9 }, { 12, 8, 0x401000 });
    cf_process_find_executable(process);
    assert_int_equal(process->pid, 900);
    assert_string_equal(process->arguments, "api -v");
    assert_string_equal(process->executable_path, "/api");
    assert_string_equal(process->threads.items->name, "main");
    assert_true(cf_sigset_has(&process->threads.items->blocked, 33));
    assert_true(process->signal.address == 0x28 && process->signal.trap == 12 && process->signalled_id == 100100);
    cf_process_close(process);
}

static void netbsd_joins_the_notes_of_one_thread(void **state)
{
    (void)state;
    struct cf_process *process = new_process("netbsd", "amd64");
    READ(process, "NetBSD-CORE@5", 24, 64, { 4, 4, 1U << 15 }, { 20, 4, 1U << 5 }, { 36, 2, .text = "io" });
    READ(process, "NetBSD-CORE@5", 33, 208, { 168, 8, 0x1234 });
    assert_int_equal(process->threads.len, 1);
    const struct cf_thread *thread = process->threads.items;
    assert_true(thread->has_regs && cf_sigset_has(&thread->pending, 16) && cf_sigset_has(&thread->blocked, 6));
    assert_string_equal(thread->name, "io");
    cf_process_close(process);
}

static void authentication_codes_are_masked_off(void **state)
{
    (void)state;
    static const struct {
        const char *os, *owner;
        uint32_t type;
    } cases[] = { { "linux", "LINUX", 0x406 }, { "freebsd", "FreeBSD", 0x406 }, { "openbsd", "OpenBSD@7", 24 } };
    for (size_t i = 0; i < CF_COUNT(cases); i++) {
        struct cf_process *process = new_process(cases[i].os, "arm64");
        READ(process, cases[i].owner, cases[i].type, 16, { 0, 8, 0x007fff8000000000 }, { 8, 8, 0x007fff8000000000 });
        assert_int_equal(0xa52b115555401000 & process->code_mask, 0x5555401000);
        cf_process_close(process);
    }
}

static void a_file_note_that_lies_is_refused(void **state)
{
    (void)state;
    struct cf_process *process = new_process("linux", "amd64");
    assert_int_equal(
        read_note(process, "CORE", 0x46494c45, 64, (const struct value[]){ { 0, 8, UINT64_MAX / 24 + 1 }, { 0 } }),
        CF_INVALID);
    READ(process, "CORE", 0x46494c45, 64, { 0, 8, 1 }, { 8, 8, 4096 }, { 32, 8, 2 },
         { 40, 14, .text = "/api (deleted)" });
    assert_string_equal(process->files.items->path, "/api");
    assert_int_equal(process->files.items->offset, 8192);
    cf_process_close(process);
}

static void delve_names_its_registers(void **state)
{
    (void)state;
    struct cf_process *process = new_process("linux", "arm64");
    struct cf_builder note = { cf_text_begin(&process->arena), &cf_arm64 };
    cf_build_word(&note, 77);
    cf_build_word(&note, 0x1234);
    cf_build_word(&note, 0x5678);
    cf_build_pad_to(&note, 49);
    cf_build_uint(&note, 4, 1);
    cf_text_append(&note.text, "\3\0X30\10\0", 7);
    cf_build_word(&note, 0x9abc);
    assert_int_equal(cf_read_tool_note(process, &(struct cf_note){ "", 0x444c5654, cf_built(&note) }), CF_OK);
    const struct cf_thread *thread = process->threads.items;
    assert_true(thread->id == 77 && thread->has_regs && thread->regs.pc == 0x1234);
    assert_int_equal(cf_regs_get(&thread->regs, cf_arm64.sp_reg), 0x5678);
    assert_int_equal(cf_regs_get(&thread->regs, cf_arm64.lr_reg), 0x9abc);
    cf_process_close(process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bsd_gives_its_thread),
        cmocka_unit_test(freebsd_has_siginfo_names_files_and_auxv),
        cmocka_unit_test(netbsd_joins_the_notes_of_one_thread),
        cmocka_unit_test(authentication_codes_are_masked_off),
        cmocka_unit_test(a_file_note_that_lies_is_refused),
        cmocka_unit_test(delve_names_its_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
