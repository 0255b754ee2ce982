#include "ballast.h"

#include "corefile/base/vec.h"
#include "corefile/live/cgroup.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    SHARE_OF_LIMIT = 32,
    LEAST = 3 << 20, /* for a plain copy */
    MOST = 64 << 20  /* for one that first asks the runtime what matters */
};

struct ballast take_ballast(void)
{
    struct cf_memory_limit limit = cf_memory_limit_of(getpid());
    size_t size = CF_MIN(CF_MAX(limit.bytes / SHARE_OF_LIMIT, LEAST), MOST);
    if (!limit.is_cgroup || limit.spare < 4 * (uint64_t)size)
        return (struct ballast){ 0 };
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (bytes == MAP_FAILED)
        return (struct ballast){ 0 };
    madvise(bytes, size, MADV_DONTFORK);
    return (struct ballast){ bytes, size };
}

void drop_ballast(struct ballast *ballast)
{
    if (ballast->bytes != NULL)
        munmap(ballast->bytes, ballast->size);
    *ballast = (struct ballast){ 0 };
}
