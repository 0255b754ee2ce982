#include "corefile/base/guard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Slots are reused and never freed, so that the handler can walk them without a lock. */
struct slot {
    struct slot *next;
    _Atomic(const void *) owner; /* NULL if the slot is free */
    _Atomic(char *) start;
    atomic_size_t size;
    atomic_bool lost;
};

static _Atomic(struct slot *) slots;
static atomic_size_t lost_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for taking and freeing slots, and for the next four */
static size_t used_count;
static size_t page_size;
static bool installed;
static struct sigaction previous;

static _Thread_local const void *current_owner;
static _Thread_local bool removed_lost;

static bool replace_with_zeros(uintptr_t fault)
{
    for (struct slot *slot = slots; slot != NULL; slot = slot->next) {
        char *start = slot->start;
        size_t size = slot->size;
        size_t offset = fault - (uintptr_t)start;
        if (start == NULL || offset >= size || start != slot->start)
            continue;
        if (!atomic_exchange(&slot->lost, true))
            lost_count++;
        offset -= offset % page_size;
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
        return mmap(start + offset, size - offset, PROT_READ, flags, -1, 0) != MAP_FAILED;
    }
    return false;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    struct sigaction action = previous;
    if (action.sa_handler == SIG_IGN && info->si_code <= 0)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        /* A fault comes again by itself, with its address. */
        if (info->si_code <= 0 || info->si_code == BUS_MCEERR_AO)
            raise(number);
        return;
    }
    if ((action.sa_flags & SA_RESETHAND) != 0)
        previous = (struct sigaction){ .sa_handler = SIG_DFL };
    if ((action.sa_flags & SA_SIGINFO) != 0)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    bool handled = info->si_code > 0 && replace_with_zeros((uintptr_t)info->si_addr);
    errno = saved;
    if (!handled)
        pass_on(number, info, context);
}

static void install(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, NULL, &previous);
    struct sigaction action = { .sa_sigaction = on_bus_error, .sa_mask = previous.sa_mask };
    action.sa_flags = SA_SIGINFO | (previous.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART));
    installed = sigaction(SIGBUS, &action, NULL) == 0;
}

/* A handler that came later stays. It may pass signals on to ours, which then must not be put in front of it again. */
static void uninstall(void)
{
    struct sigaction now;
    sigaction(SIGBUS, NULL, &now);
    if (now.sa_sigaction == on_bus_error)
        installed = sigaction(SIGBUS, &previous, NULL) != 0;
    else if (now.sa_handler == SIG_DFL || now.sa_handler == SIG_IGN)
        installed = false;
}

void cf_guard_for(const void *owner)
{
    current_owner = owner;
    removed_lost = false;
}

const void *cf_guard_owner(void)
{
    return current_owner;
}

void cf_guard_transfer(const void *from, const void *to)
{
    for (struct slot *slot = slots; slot != NULL; slot = slot->next)
        if (slot->owner == from)
            slot->owner = to;
}

static struct slot *free_slot(void)
{
    struct slot *slot = slots;
    while (slot != NULL && slot->owner != NULL)
        slot = slot->next;
    if (slot == NULL && (slot = calloc(1, sizeof *slot)) != NULL) {
        slot->next = slots;
        slots = slot;
    }
    return slot;
}

bool cf_guard_add(void *start, size_t size)
{
    if (current_owner == NULL)
        return true;
    pthread_mutex_lock(&lock);
    struct slot *slot = free_slot();
    if (slot != NULL) {
        if (!installed)
            install();
        used_count++;
        slot->size = size;
        slot->start = start;
        slot->owner = current_owner;
    }
    pthread_mutex_unlock(&lock);
    return slot != NULL;
}

void cf_guard_remove(const void *start)
{
    struct slot *slot = slots;
    while (slot != NULL && slot->start != start)
        slot = slot->next;
    if (slot == NULL)
        return;
    pthread_mutex_lock(&lock);
    slot->start = NULL;
    if (atomic_exchange(&slot->lost, false)) {
        removed_lost = true;
        lost_count--;
    }
    slot->owner = NULL;
    if (--used_count == 0)
        uninstall();
    pthread_mutex_unlock(&lock);
}

void cf_guard_probe(const void *owner)
{
    for (struct slot *slot = slots; slot != NULL; slot = slot->next)
        if (slot->owner == owner)
            (void)((const volatile char *)slot->start)[slot->size - 1];
}

enum cf_status cf_guard_check(const void *owner, struct cf_error *error)
{
    if (owner == NULL)
        return CF_OK;
    bool lost = removed_lost && owner == current_owner;
    for (struct slot *slot = lost_count > 0 ? slots : NULL; slot != NULL; slot = slot->next)
        lost |= slot->owner == owner && slot->lost;
    if (!lost)
        return CF_OK;
    return cf_fail(error, CF_IO,
                   "an input file shrank or became unreadable while it was being read; "
                   "try again when nothing writes to it");
}
