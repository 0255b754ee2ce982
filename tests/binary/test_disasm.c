#include "analyzer/binary/code/disasm.h"
#include "tests/support/unit.h"

enum {
    START = 0x10000
};

struct machine {
    struct cf_mem *mem;
    struct goc_disasm *disasm;
    struct cf_arena arena;
    struct goc_insns insns;
};

static struct machine open_machine(const char *cpu, const char *code, size_t size)
{
    const struct cf_arch *arch = cf_arch_named(cpu);
    struct cf_region region = { START, START + size, .readable = true, .bytes = (const uint8_t *)code };
    struct machine machine = { 0 };
    assert_int_equal(cf_mem_open(arch->word_size, arch->big_endian, &region, 1, &machine.mem), CF_OK);
    assert_int_equal(goc_disasm_open(arch, machine.mem, &machine.disasm), CF_OK);
    return machine;
}

static void close_machine(struct machine *machine)
{
    goc_disasm_close(machine->disasm);
    cf_mem_close(machine->mem);
    cf_arena_fini(&machine->arena);
}

static void every_cpu_loads_and_calls(void **state)
{
    (void)state;
    /* A load of the word at 0x28 from a register, then a call to 0x100 past the call itself. */
    static const struct {
        const char *cpu;
        const char *code;
        size_t size;
        int reg;
        int base;
        const char *text;
    } cases[] = {
        { "amd64", "\x48\x8b\x41\x28\xe8\xfb\0\0\0", 9, 0, 2, "mov rax, qword ptr [rcx + 0x28]" },
        { "386", "\x8b\x41\x28\xe8\xfb\0\0\0", 8, 0, 1, "mov eax, dword ptr [ecx + 0x28]" },
        { "arm64", "\x20\x14\x40\xf9\x40\0\0\x94", 8, 0, 1, "ldr x0, [x1, #0x28]" },
        { "arm", "\x28\0\x91\xe5\x3e\0\0\xeb", 8, 0, 1, "ldr r0, [r1, #0x28]" },
        { "ppc64le", "\x28\0\x64\xe8\x01\x01\0\x48", 8, 3, 4, "ld r3, 0x28(r4)" },
        { "s390x", "\xe3\x20\x30\x28\0\x04\xc0\xe5\0\0\0\x80", 12, 2, 3, "lg %r2, 0x28(%r3)" },
        { "riscv64", "\x88\x75\xef\0\0\x10", 6, 10, 11, "" },
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++) {
        struct machine m = open_machine(cases[i].cpu, cases[i].code, cases[i].size);
        struct goc_range code = { START, START + cases[i].size };
        assert_int_equal(goc_disasm_range(m.disasm, code, &m.arena, &m.insns), CF_OK);
        assert_int_equal(m.insns.all.len, 2);
        const struct goc_insn *load = &m.insns.all.items[0];
        const struct goc_insn *call = &m.insns.all.items[1];
        assert_string_equal(load->text, cases[i].text);
        assert_int_equal(load->effect, GOC_EFFECT_LOAD);
        assert_int_equal(load->reg, cases[i].reg);
        assert_int_equal(load->base, cases[i].base);
        assert_int_equal(load->offset, 0x28);
        assert_int_equal(load->written, 1 << cases[i].reg);
        assert_int_equal(call->flow, GOC_FLOW_CALL);
        assert_int_equal(call->target, call->address + 0x100);
        close_machine(&m);
    }
}

static void neighbours_stay_in_step_and_in_the_function(void **state)
{
    (void)state;
    /* push rbp; lea rax, [rip + 0x10]; mov rax, [rax]; ret; int3 */
    static const char code[] = "\x55\x48\x8d\x05\x10\0\0\0\x48\x8b\x00\xc3\xcc";
    struct machine m = open_machine("amd64", code, sizeof code - 1);
    struct goc_range function = { START, START + 12 };
    assert_int_equal(goc_disasm_around(m.disasm, function, START + 8, 1, 5, &m.arena, &m.insns), CF_OK);
    assert_int_equal(m.insns.all.len, 3);
    assert_int_equal(m.insns.all.items[0].data, START + 0x18);
    assert_int_equal(m.insns.all.items[2].flow, GOC_FLOW_RETURN);

    m.insns.all.len = 0;
    assert_int_equal(goc_disasm_around(m.disasm, function, START + 9, 2, 0, &m.arena, &m.insns), CF_OK);
    assert_int_equal(m.insns.all.len, 1);
    assert_int_equal(goc_disasm_around(m.disasm, function, 0, 2, 2, &m.arena, &m.insns), CF_UNMAPPED);
    close_machine(&m);
}

static void an_arm64_atomic_changes_one_register(void **state)
{
    (void)state;
    /* casal w27, w2, [x0] */
    struct machine m = open_machine("arm64", "\x02\xfc\xfb\x88", 4);
    struct goc_insn insn;
    assert_int_equal(goc_disasm_at(m.disasm, START, &insn), CF_OK);
    assert_int_equal(insn.written, 1 << 27);
    assert_true(insn.writes_memory);
    close_machine(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cpu_loads_and_calls),
        cmocka_unit_test(neighbours_stay_in_step_and_in_the_function),
        cmocka_unit_test(an_arm64_atomic_changes_one_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
