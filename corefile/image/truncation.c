#include "corefile/image/truncation.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

/* A file that has only just been modified is watched for a moment. */
static bool is_growing(const struct cf_file *file)
{
    struct stat before;
    struct stat after;
    if (file->modified == 0 || stat(file->path, &before) != 0 || time(NULL) - before.st_mtime > 1)
        return false;
    if (!file->compressed && (uint64_t)before.st_size != file->bytes.size)
        return true;
    nanosleep(&(struct timespec){ .tv_nsec = 20L * 1000 * 1000 }, NULL);
    return stat(file->path, &after) == 0 && after.st_size != before.st_size;
}

static const char *likely_cause(const struct cf_process *process, const struct cf_file *file)
{
    enum {
        BLOCK = 512,
        SYSTEMD_LIMIT_UNIT = 1 << 30
    };
    if (is_growing(file))
        return "it is still being written; wait and run this again";
    if (file->cut_short)
        return "the compressed data ends early or is damaged, as after an interrupted copy; copy it again";
    if (process->abi->os == &cf_windows)
        return "a copy was likely interrupted, or a full disk cut it";
    if (file->bytes.size % SYSTEMD_LIMIT_UNIT == 0)
        return "it ends at a whole GiB, so a size limit likely cut it; raise ExternalSizeMax and ProcessSizeMax in "
               "coredump.conf, or `ulimit -c`";
    if (file->bytes.size % BLOCK == 0)
        return "it ends at a block boundary, so the core size limit or a full disk likely cut it; set `ulimit -c "
               "unlimited` (systemd: LimitCORE=infinity) and check the free space";
    return "a copy was likely interrupted, or the core size limit (`ulimit -c`) or a full disk cut it";
}

void cf_check_truncation(struct cf_process *process, const struct cf_file *file, uint64_t declared_size,
                         struct cf_damage *damage)
{
    uint64_t size = file->bytes.size;
    if (declared_size <= size) {
        if (file->cut_short)
            cf_damage_missing(damage,
                              "the core's compressed data is damaged or cut at its end, so its contents may be wrong");
        return;
    }
    process->missing_bytes = declared_size - size;
    cf_damage_missing(damage, "the core is truncated: %" PRIu64 " of its %" PRIu64 " bytes (%.3g%%) are missing; %s",
                      process->missing_bytes, declared_size,
                      100.0 * (double)process->missing_bytes / (double)declared_size, likely_cause(process, file));
}
