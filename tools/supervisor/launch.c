#include "launch.h"

#include "notice.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

/* systemd names the process that its sockets and its watchdog are for. */
static void take_over_variable(const char *name)
{
    char own[16];
    const char *value = getenv(name);
    snprintf(own, sizeof own, "%d", getpid());
    if (value != NULL && strtol(value, NULL, 10) == getppid())
        setenv(name, own, true);
}

_Noreturn static void become_program(char *const *arguments, const struct inheritance *inheritance, int gate)
{
    /* Where Yama lets only ancestors read a process, this lets the supervisor's other children do so too. */
    prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
    take_over_variable("LISTEN_PID");
    take_over_variable("WATCHDOG_PID");
    char unused;
    while (read(gate, &unused, 1) < 0 && errno == EINTR)
        continue;
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    execvp(arguments[0], arguments);
    int cause = errno;
    notice("cannot run %s: %s", arguments[0], strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

/* Under a tracer without privilege, the kernel withholds what such a file grants. */
static bool grants_privilege(const char *path)
{
    struct stat info;
    return geteuid() != 0 && stat(path, &info) == 0 &&
           (((info.st_mode & S_ISUID) != 0 && info.st_uid != geteuid()) ||
            ((info.st_mode & S_ISGID) != 0 && info.st_gid != getegid()) ||
            getxattr(path, "security.capability", NULL, 0) > 0);
}

static bool is_privileged(const char *program)
{
    const char *directories = getenv("PATH");
    if (strchr(program, '/') != NULL || directories == NULL)
        return grants_privilege(program);
    for (size_t length; *directories != '\0'; directories += length + (directories[length] != '\0')) {
        char path[PATH_MAX];
        length = strcspn(directories, ":");
        snprintf(path, sizeof path, "%.*s%s%s", (int)length, directories, length > 0 ? "/" : "", program);
        if (access(path, X_OK) == 0)
            return grants_privilege(path);
    }
    return false;
}

/* In a pid namespace that kept its parent's /proc, the same number is another process. */
static bool has_own_proc(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

static void trace(const char *program, int pid, struct cf_tracer *tracer)
{
    struct cf_tracee *tracee;
    const char *obstacle = NULL;
    if (!has_own_proc())
        obstacle = "/proc is not mounted for this pid namespace";
    else if (is_privileged(program))
        obstacle = "tracing would cost it the privileges that its file grants";
    else if (cf_tracer_attach(tracer, pid, NULL, &tracee) != CF_OK)
        obstacle = "ptrace is forbidden here, by seccomp, Yama or another policy, or by a tracer of gocore itself";
    if (obstacle != NULL)
        notice("%s runs untraced, so there will be no cores, reports or dumps: %s", program, obstacle);
}

/* Whoever reads the program's output, or writes its input, must see when the program closes it. */
static void let_go_of_descriptors(void)
{
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    int null;
    while ((null = open("/dev/null", O_RDWR)) >= 0 && null <= STDERR_FILENO)
        continue;
    if (null >= 0)
        close(null);
}

int launch(char *const *arguments, const struct inheritance *inheritance, struct cf_tracer *tracer)
{
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0)
        return -1;
    int pid = fork();
    if (pid == 0) {
        close(gate[1]);
        become_program(arguments, inheritance, gate[0]);
    }
    if (pid < 0)
        return -1;
    close(gate[0]);
    trace(arguments[0], pid, tracer);
    close(gate[1]);
    let_go_of_descriptors();
    return pid;
}

void exit_like(int signal, int status)
{
    if (signal == 0)
        _exit(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); /* a core of the supervisor would only mislead */
    sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    kill(getpid(), signal);
    _exit(128 + signal); /* pid 1 cannot kill itself */
}
