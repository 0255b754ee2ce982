#include "corefile/live/procfs.h"

#include "corefile/base/clock.h"
#include "corefile/base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NANOSECONDS = 1000000000
};

struct cf_bytes cf_read_pseudo_file(struct cf_arena *arena, const char *format, ...)
{
    char buffer[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(buffer, sizeof buffer, format, args);
    va_end(args);
    int fd = open(buffer, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct cf_bytes){ 0 };
    struct cf_text text = cf_text_begin(arena);
    ssize_t got;
    while ((got = read(fd, buffer, sizeof buffer)) > 0)
        cf_text_append(&text, buffer, got);
    int cause = errno;
    close(fd);
    errno = cause;
    const char *data = got == 0 ? cf_text_finish(&text) : NULL;
    return (struct cf_bytes){ (const uint8_t *)data, data != NULL ? text.len : 0 };
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

/* What follows the label and its blanks; empty if no line starts with it. */
static const char *labelled(struct cf_bytes text, const char *label)
{
    for (const char *line = (const char *)text.data; line != NULL && *line != '\0'; line = next_line(line))
        if (cf_has_prefix(line, label))
            return line + strlen(label) + strspn(line + strlen(label), " \t");
    return "";
}

uint64_t cf_labelled_number(struct cf_bytes text, const char *label, int base)
{
    char *end;
    uint64_t value = strtoull(labelled(text, label), &end, base);
    while (*end == '\t' && isdigit((unsigned char)end[1]))
        value = strtoull(end, &end, base);
    return value;
}

/* A line is "start-end rwxp offset device inode path". */
static bool parse_mapping(char *line, struct cf_mapping *out)
{
    *out = (struct cf_mapping){ .start = strtoull(line, &line, 16) };
    if (*line != '-')
        return false;
    out->end = strtoull(line + 1, &line, 16);
    if (strnlen(line, 6) < 6)
        return false;
    out->readable = line[1] == 'r';
    out->writable = line[2] == 'w';
    out->executable = line[3] == 'x';
    out->shared = line[4] == 's';
    out->offset = strtoull(line + 5, &line, 16);
    for (int field = 0; field < 2; field++) {
        line += strspn(line, " ");
        line += strcspn(line, " ");
    }
    out->path = line + strspn(line, " ");
    return out->start < out->end;
}

enum cf_status cf_parse_mappings(struct cf_arena *arena, struct cf_bytes text, struct cf_mappings *out)
{
    *out = (struct cf_mappings){ 0 };
    char *rest = cf_arena_copy(arena, text.data, text.size);
    if (rest == NULL)
        return CF_NO_MEMORY;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        struct cf_mapping mapping;
        if (parse_mapping(line, &mapping))
            CF_TRY(CF_PUSH(arena, &out->all, mapping));
        else if (cf_has_prefix(line, "VmFlags:") && out->all.len > 0)
            out->all.items[out->all.len - 1].no_dump = strstr(line, " dd") != NULL || strstr(line, " io") != NULL;
    }
    return CF_OK;
}

enum cf_status cf_list_tasks(struct cf_arena *arena, int pid, struct cf_task_ids *out)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *directory = opendir(path);
    if (directory == NULL)
        return CF_NOT_FOUND;
    *out = (struct cf_task_ids){ 0 };
    enum cf_status status = CF_OK;
    for (const struct dirent *entry; status == CF_OK && (entry = readdir(directory)) != NULL;)
        if (isdigit((unsigned char)entry->d_name[0]))
            status = CF_PUSH(arena, &out->all, (int)strtol(entry->d_name, NULL, 10));
    closedir(directory);
    return status;
}

enum cf_status cf_read_task(struct cf_arena *arena, int pid, int id, struct cf_task *out)
{
    struct cf_bytes status = cf_read_pseudo_file(arena, "/proc/%d/task/%d/status", pid, id);
    if (status.size == 0)
        return CF_NOT_FOUND;
    const char *name = labelled(status, "Name:");
    int own_id = (int)cf_labelled_number(status, "NSpid:", 10);
    *out = (struct cf_task){
        .id = id,
        .own_id = own_id != 0 ? own_id : id,
        .state = *labelled(status, "State:"),
        .name = cf_arena_copy(arena, name, strcspn(name, "\n")),
        .pending = cf_labelled_number(status, "SigPnd:", 16),
        .blocked = cf_labelled_number(status, "SigBlk:", 16),
    };
    return out->name != NULL ? CF_OK : CF_NO_MEMORY;
}

int64_t cf_stat_field(struct cf_bytes stat, int number)
{
    const char *field = stat.data != NULL ? strrchr((const char *)stat.data, ')') : NULL;
    for (int i = 2; i < number && field != NULL; i++)
        field = strchr(field + 1, ' ');
    return field != NULL ? strtoll(field, NULL, 10) : 0;
}

int64_t cf_process_uptime(struct cf_arena *arena, int pid)
{
    enum {
        START_TIME = 22
    };
    int64_t ticks = cf_stat_field(cf_read_pseudo_file(arena, "/proc/%d/stat", pid), START_TIME);
    return ticks != 0 ? CF_MAX(cf_clock_ns(CLOCK_BOOTTIME) - ticks * (NANOSECONDS / sysconf(_SC_CLK_TCK)), 0) : 0;
}

static bool has_memory(struct cf_arena *arena, int id)
{
    return cf_labelled_number(cf_read_pseudo_file(arena, "/proc/%d/statm", id), "", 10) != 0;
}

int cf_living_thread(int pid)
{
    struct cf_arena arena = { 0 };
    struct cf_task_ids ids;
    int found = pid;
    if (!has_memory(&arena, pid) && cf_list_tasks(&arena, pid, &ids) == CF_OK)
        CF_EACH (id, &ids.all)
            found = found == pid && has_memory(&arena, *id) ? *id : found;
    cf_arena_fini(&arena);
    return found;
}

static enum cf_status explain(struct cf_arena *arena, int pid, int cause, struct cf_error *error)
{
    struct cf_bytes status = cf_read_pseudo_file(arena, "/proc/%d/status", cf_living_thread(pid));
    if (status.size == 0)
        return cf_fail(error, CF_NOT_FOUND,
                       "there is no process %d; for one in a container, give the pid that `ps` shows where gocore runs",
                       pid);
    if (*labelled(status, "VmSize:") == '\0')
        return cf_fail(error, CF_NOT_FOUND, "process %d has no memory to read: it has ended, or it is a kernel thread",
                       pid);
    if (cause != EPERM && cause != EACCES)
        return cf_fail(error, CF_IO, "cannot read process %d: %s", pid, strerror(cause));
    if (pid == getpid())
        return cf_fail(error, CF_UNSUPPORTED, "a process cannot pause itself; use --no-stop");
    uint64_t tracer = cf_labelled_number(status, "TracerPid:", 10);
    if (tracer != 0 && cause == EPERM)
        return cf_fail(error, CF_IO,
                       "cannot pause process %d: process %" PRIu64
                       " is already tracing it; detach that, or use --no-stop",
                       pid, tracer);
    uint64_t owner = strtoull(labelled(status, "Uid:"), NULL, 10);
    uint64_t scope = cf_labelled_number(cf_read_pseudo_file(arena, "/proc/sys/kernel/yama/ptrace_scope"), "", 10);
    const char *obstacle = owner != geteuid() && geteuid() != 0 ? "it belongs to another user"
                           : scope > 0 ? "kernel.yama.ptrace_scope restricts tracing (at 3, even for root)"
                                       : "it is privileged or not dumpable, or a security policy forbids tracing";
    return cf_fail(error, CF_IO,
                   "no permission to attach to process %d: %s; run gocore as root (sudo) or with CAP_SYS_PTRACE "
                   "(docker: --cap-add SYS_PTRACE)",
                   pid, obstacle);
}

enum cf_status cf_explain_refusal(int pid, int cause, struct cf_error *error)
{
    struct cf_arena arena = { 0 };
    enum cf_status status = explain(&arena, pid, cause, error);
    cf_arena_fini(&arena);
    return status;
}
