#include "corefile/os/os.h"

static const struct cf_os *const systems[] = { &cf_freebsd, &cf_openbsd, &cf_netbsd,  &cf_dragonfly, &cf_windows,
                                               &cf_linux,   &cf_darwin,  &cf_solaris, &cf_illumos };

#define FAULT(signal, code, name)                                                                                      \
    {                                                                                                                  \
        "SIG" #signal, code, #name, CF_SIGNAL_FAULT                                                                    \
    }

/* The same on every system, unless its own table says otherwise. */
static const struct cf_signal_code common_codes[] = {
    FAULT(ILL, 1, ILL_ILLOPC),  FAULT(ILL, 2, ILL_ILLOPN),   FAULT(ILL, 3, ILL_ILLADR),   FAULT(ILL, 4, ILL_ILLTRP),
    FAULT(ILL, 5, ILL_PRVOPC),  FAULT(ILL, 6, ILL_PRVREG),   FAULT(ILL, 7, ILL_COPROC),   FAULT(ILL, 8, ILL_BADSTK),
    FAULT(TRAP, 1, TRAP_BRKPT), FAULT(TRAP, 2, TRAP_TRACE),  FAULT(FPE, 1, FPE_INTDIV),   FAULT(FPE, 2, FPE_INTOVF),
    FAULT(FPE, 3, FPE_FLTDIV),  FAULT(FPE, 4, FPE_FLTOVF),   FAULT(FPE, 5, FPE_FLTUND),   FAULT(FPE, 6, FPE_FLTRES),
    FAULT(FPE, 7, FPE_FLTINV),  FAULT(FPE, 8, FPE_FLTSUB),   FAULT(BUS, 1, BUS_ADRALN),   FAULT(BUS, 2, BUS_ADRERR),
    FAULT(BUS, 3, BUS_OBJERR),  FAULT(SEGV, 1, SEGV_MAPERR), FAULT(SEGV, 2, SEGV_ACCERR),
};

const struct cf_os *cf_os_at(size_t index)
{
    return index < CF_COUNT(systems) ? systems[index] : NULL;
}

const struct cf_os *cf_os_named(const char *name)
{
    for (size_t i = 0; i < CF_COUNT(systems); i++)
        if (strcmp(systems[i]->name, name) == 0)
            return systems[i];
    return NULL;
}

const struct cf_abi *cf_abi_of(const struct cf_os *os, const struct cf_arch *arch)
{
    for (size_t i = 0; i < os->abi_count; i++)
        if (os->abis[i].arch == arch)
            return &os->abis[i];
    return NULL;
}

const struct cf_field *cf_layout_field(const struct cf_layout *layout, enum cf_role role)
{
    for (const struct cf_field *field = layout->fields; field->name != NULL; field++)
        if (field->role == role)
            return field;
    return NULL;
}

enum cf_access cf_exception_access(const struct cf_siginfo *exception)
{
    if (!exception->has_code)
        return CF_ACCESS_UNKNOWN;
    return exception->code == 0 ? CF_ACCESS_READ : exception->code == 1 ? CF_ACCESS_WRITE : CF_ACCESS_EXECUTE;
}

const char *cf_signal_name(const struct cf_os *os, int number)
{
    for (const struct cf_exception *known = os->exceptions; known != NULL && known->name != NULL; known++)
        if (known->code == (uint32_t)number)
            return known->name;
    return number > 0 && number < os->signal_count ? os->signals[number] : NULL;
}

static bool is_overridden(const struct cf_os *os, const struct cf_signal_code *common)
{
    for (const struct cf_signal_code *own = os->codes; own->name != NULL; own++)
        if (own->code == common->code && own->signal != NULL && strcmp(own->signal, common->signal) == 0)
            return true;
    return false;
}

const struct cf_signal_code *cf_signal_code_at(const struct cf_os *os, size_t index)
{
    for (const struct cf_signal_code *own = os->codes; own->name != NULL; own++)
        if (index-- == 0)
            return own;
    for (size_t i = 0; i < CF_COUNT(common_codes); i++)
        if (!is_overridden(os, &common_codes[i]) && index-- == 0)
            return &common_codes[i];
    return NULL;
}

static const struct cf_signal_code *find_code(const struct cf_os *os, int number, int code)
{
    const char *signal = cf_signal_name(os, number);
    const struct cf_signal_code *row;
    for (size_t i = 0; (row = cf_signal_code_at(os, i)) != NULL; i++)
        if (row->code == code && (row->signal == NULL || (signal != NULL && strcmp(row->signal, signal) == 0)))
            break;
    return row;
}

const char *cf_signal_code_name(const struct cf_os *os, int number, int code)
{
    const struct cf_signal_code *row = find_code(os, number, code);
    return row != NULL ? row->name : NULL;
}

enum cf_signal_origin cf_signal_origin(const struct cf_os *os, int number, int code)
{
    const struct cf_signal_code *row = find_code(os, number, code);
    return row != NULL ? row->origin : CF_SIGNAL_UNKNOWN;
}
