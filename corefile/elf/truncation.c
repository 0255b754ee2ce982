#include "corefile/elf/truncation.h"

#include <inttypes.h>

static const char *likely_cause(const struct cf_file *file)
{
    enum {
        BLOCK = 512,
        SYSTEMD_LIMIT_UNIT = 1 << 30
    };
    if (file->cut_short)
        return "the compressed data ends early or is damaged, as after an interrupted copy; copy it again";
    if (file->growing)
        return "it is still being written; wait and run this again";
    if (file->bytes.size % SYSTEMD_LIMIT_UNIT == 0)
        return "it ends at a whole GiB, so a size limit likely cut it; raise ExternalSizeMax and ProcessSizeMax in "
               "coredump.conf, or `ulimit -c`";
    if (file->bytes.size % BLOCK == 0)
        return "it ends at a block boundary, so the core size limit or a full disk likely cut it; set `ulimit -c "
               "unlimited` (systemd: LimitCORE=infinity) and check the free space";
    return "a copy was likely interrupted, or the core size limit (`ulimit -c`) or a full disk cut it";
}

void cf_check_truncation(struct cf_process *process, struct cf_damage *damage)
{
    const struct cf_elf *core = process->core;
    uint64_t size = core->file->bytes.size;
    if (core->declared_size <= size) {
        if (core->file->cut_short)
            cf_damage_missing(damage,
                              "the core's compressed data is damaged or cut at its end, so its contents may be wrong");
        return;
    }
    process->missing_bytes = core->declared_size - size;
    cf_damage_missing(damage, "the core is truncated: %" PRIu64 " of its %" PRIu64 " bytes (%.0f%%) are missing; %s",
                      process->missing_bytes, core->declared_size,
                      100.0 * (double)process->missing_bytes / (double)core->declared_size, likely_cause(core->file));
}
