#include "corefile/os/fault.h"
#include "tests/support/unit.h"

static void a_kind_follows_from_the_signal_and_its_origin(void **state)
{
    (void)state;
    static const struct {
        const struct cf_os *os;
        int number;
        enum cf_signal_origin origin;
        enum cf_fault_kind kind;
    } cases[] = {
        { &cf_linux, 0, CF_SIGNAL_UNKNOWN, CF_FAULT_NONE },
        { &cf_linux, 7, CF_SIGNAL_FAULT, CF_FAULT_MEMORY },
        { &cf_freebsd, 10, CF_SIGNAL_FAULT, CF_FAULT_MEMORY },
        { &cf_freebsd, 7, CF_SIGNAL_FAULT, CF_FAULT_OTHER_TRAP },
        { &cf_linux, 8, CF_SIGNAL_FAULT, CF_FAULT_ARITHMETIC },
        { &cf_linux, 11, CF_SIGNAL_SENT, CF_FAULT_SENT },
        { &cf_linux, 6, CF_SIGNAL_SENT_TO_THREAD, CF_FAULT_ABORT },
        { &cf_linux, 3, CF_SIGNAL_KERNEL, CF_FAULT_SYSTEM },
        { &cf_linux, 99, CF_SIGNAL_UNKNOWN, CF_FAULT_UNKNOWN },
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++) {
        struct cf_siginfo signal = { .number = cases[i].number, .origin = cases[i].origin };
        struct cf_fault fault = cf_fault_of_signal(cases[i].os, &signal, NULL);
        assert_int_equal(fault.kind, cases[i].kind);
        assert_int_equal(cf_fault_is_trap(&fault), cases[i].origin == CF_SIGNAL_FAULT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_kind_follows_from_the_signal_and_its_origin) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
