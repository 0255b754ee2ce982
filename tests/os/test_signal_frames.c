/* Constructed signal frames. The offsets are spelled out here, apart from the tables that they check. */
#include "corefile/os/notes.h"
#include "tests/support/unit.h"

enum {
    SP = 0x10000
};

struct frame_case {
    const char *os;
    const char *arch;
    size_t info, context;    /* from the handler's sp */
    size_t pointers;         /* where the frame holds pointers to them, if it does */
    size_t code, address;    /* in the siginfo */
    size_t mask, pc, sp, lr; /* in the context */
};

static const struct frame_case cases[] = {
    { "linux", "amd64", 312, 8, 0, 8, 16, 296, 168, 160 },
    { "linux", "386", 16, 144, 0, 8, 12, 108, 76, 48 },
    { "linux", "arm64", 0, 128, 0, 8, 16, 40, 440, 432, 424 },
    { "linux", "arm", 0, 128, 0, 8, 12, 104, 92, 84, 88 },
    { "linux", "ppc64le", 1888, 128, 1872, 8, 16, 40, 488, 240, 520 },
    { "linux", "ppc64le", 3584, 128, 3568, 8, 16, 40, 488, 240, 520 },
    { "linux", "s390x", 168, 296, 0, 8, 16, 384, 48, 176, 168 },
    { "linux", "riscv64", 0, 128, 0, 8, 16, 40, 176, 192, 184 },
    { "linux", "loong64", 0, 128, 0, 8, 16, 40, 176, 208, 192 },
    { "linux", "ppc64", 1888, 128, 1872, 8, 16, 40, 488, 240, 520 },
    { "linux", "mips", 24, 152, 0, 4, 12, 616, 36, 276, 292 },
    { "linux", "mipsle", 24, 152, 0, 4, 12, 616, 32, 272, 288 },
    { "linux", "mips64", 24, 152, 0, 4, 16, 640, 616, 272, 288 },
    { "linux", "mips64le", 24, 152, 0, 4, 16, 640, 616, 272, 288 },
    { "openbsd", "ppc64", 1424, 48, 0, 4, 16, 8, 304, 24, 272 },
    { "openbsd", "riscv64", 544, 8, 0, 4, 16, 4, 256, 16, 8 },
    { "freebsd", "amd64", 904, 24, 0, 8, 24, 0, 176, 200 },
    { "freebsd", "386", 740, 36, 8, 8, 24, 0, 76, 88 },
    { "freebsd", "arm64", 0, 80, 0, 8, 24, 0, 272, 264, 256 },
    { "freebsd", "arm", 0, 64, 0, 8, 24, 0, 76, 68, 72 },
    { "dragonfly", "amd64", 1480, 72, 0, 8, 24, 0, 232, 256 },
    { "netbsd", "amd64", 8, 136, 0, 4, 16, 16, 224, 248 },
    { "netbsd", "386", 16, 144, 0, 4, 12, 8, 92, 104 },
    { "netbsd", "arm64", 0, 128, 0, 4, 16, 16, 320, 312, 304 },
    { "netbsd", "arm", 0, 128, 0, 4, 16, 8, 100, 92, 96 },
    { "openbsd", "amd64", 248, 8, 0, 4, 16, 220, 168, 192 },
    { "openbsd", "386", 104, 20, 8, 4, 12, 68, 44, 56 },
    { "openbsd", "arm64", 840, 552, 0, 4, 16, 4, 24, 8, 16 },
    { "openbsd", "arm", 360, 16, 4, 4, 16, 4, 76, 64, 68 },
};

static const struct cf_abi *abi_named(const char *os, const char *arch)
{
    return cf_abi_of(cf_os_named(os), cf_arch_named(arch));
}

static void check_frame(const struct frame_case *c)
{
    const struct cf_abi *abi = abi_named(c->os, c->arch);
    size_t word = abi->arch->word_size;
    bool big = abi->arch->big_endian;
    uint8_t stack[8192] = { 0 };
    struct cf_region region = { SP, SP + sizeof stack, .bytes = stack };
    struct cf_mem mem = { word, big, &region, 1 };
    struct cf_signal_frame frame;
    assert_int_not_equal(cf_signal_frame_at(abi, &mem, SP, &frame), CF_OK);

    if (c->pointers != 0) {
        cf_encode_uint(stack + c->pointers, word, big, SP + c->info);
        cf_encode_uint(stack + c->pointers + word, word, big, SP + c->context);
    }
    cf_encode_uint(stack + c->info, 4, big, 11);
    cf_encode_uint(stack + c->info + c->code, 4, big, 2);
    cf_encode_uint(stack + c->info + c->address, word, big, 0x28);
    cf_encode_uint(stack + c->context + c->mask, big ? CF_MIN(word, abi->sigset->size) : 4, big, 1U << 2);
    cf_encode_uint(stack + c->context + c->pc, word, big, 0x401000);
    cf_encode_uint(stack + c->context + c->sp, word, big, 0x7ff0);
    if (c->lr != 0)
        cf_encode_uint(stack + c->context + c->lr, word, big, 0x402000);

    assert_int_equal(cf_signal_frame_at(abi, &mem, SP, &frame), CF_OK);
    assert_string_equal(cf_signal_code_name(abi->os, frame.info.number, frame.info.code), "SEGV_ACCERR");
    assert_true(frame.info.has_address && !frame.info.has_sender);
    assert_int_equal(frame.info.address, 0x28);
    assert_true(cf_sigset_has(&frame.context.mask, 3) && !cf_sigset_has(&frame.context.mask, 2));
    assert_int_equal(frame.context.regs.pc, 0x401000);
    assert_int_equal(cf_regs_get(&frame.context.regs, abi->arch->sp_reg), 0x7ff0);
    assert_int_equal(cf_regs_get(&frame.context.regs, abi->arch->lr_reg), c->lr != 0 ? 0x402000 : 0);
}

static void every_target_decodes_its_frame(void **state)
{
    (void)state;
    for (size_t i = 0; i < CF_COUNT(cases); i++)
        check_frame(&cases[i]);
}

/* A name that is mistyped in an order would silently lose its register. */
static void every_order_gives_all_registers(void **state)
{
    (void)state;
    static const uint8_t zeros[1024];
    const struct cf_os *os;
    for (size_t i = 0; (os = cf_os_at(i)) != NULL; i++) {
        for (const struct cf_abi *abi = os->abis; abi < os->abis + os->abi_count; abi++) {
            const char *orders[] = { abi->note_regs, abi->context_regs };
            for (size_t order = 0; order < CF_COUNT(orders) && orders[order] != NULL; order++) {
                struct cf_regs regs;
                assert_true(cf_regs_decode(abi->arch, orders[order], (struct cf_bytes){ zeros, sizeof zeros }, &regs));
                for (int reg = 0; reg < CF_REG_COUNT; reg++)
                    if (abi->arch->reg_names[reg] != NULL && strcmp(abi->arch->reg_names[reg], "zero") != 0)
                        assert_true(cf_regs_has(&regs, reg));
            }
        }
    }
}

static void numbers_are_each_systems_own(void **state)
{
    (void)state;
    assert_string_equal(cf_signal_name(&cf_linux, 7), "SIGBUS");
    assert_string_equal(cf_signal_name(&cf_netbsd, 10), "SIGBUS");
    assert_null(cf_signal_name(&cf_linux, 34));
    assert_string_equal(cf_signal_code_name(&cf_linux, 8, 1), "FPE_INTDIV");
    assert_string_equal(cf_signal_code_name(&cf_freebsd, 8, 1), "FPE_INTOVF");
    assert_int_equal(cf_signal_origin(&cf_freebsd, 11, 0x10001), CF_SIGNAL_SENT);
    assert_int_equal(cf_signal_origin(&cf_netbsd, 11, 32767), CF_SIGNAL_UNKNOWN);
    assert_int_equal(cf_signal_origin(&cf_linux, 3, 128), CF_SIGNAL_KERNEL);
}

static void the_code_selects_the_member_of_the_union(void **state)
{
    (void)state;
    uint8_t raw[128] = { [0] = 11, [16] = 42, [20] = 7, [24] = 6 };
    struct cf_bytes bytes = { raw, sizeof raw };
    struct cf_siginfo sent = cf_siginfo_decode(abi_named("netbsd", "amd64"), bytes);
    assert_true(sent.has_sender && !sent.has_address && sent.sender_pid == 42 && sent.sender_uid == 7);
    raw[4] = 1;
    struct cf_siginfo fault = cf_siginfo_decode(abi_named("netbsd", "amd64"), bytes);
    assert_true(!fault.has_sender && fault.address == 0x70000002a && fault.has_trap && fault.trap == 6);
    raw[8] = 128;
    struct cf_siginfo protection = cf_siginfo_decode(abi_named("linux", "amd64"), bytes);
    assert_true(protection.origin == CF_SIGNAL_FAULT && !protection.has_address);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_target_decodes_its_frame),
        cmocka_unit_test(every_order_gives_all_registers),
        cmocka_unit_test(numbers_are_each_systems_own),
        cmocka_unit_test(the_code_selects_the_member_of_the_union),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
