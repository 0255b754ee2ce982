#include "hand_on.h"

#include "notice.h"

#include "analyzer/write/visible.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_VERDICT_LINES = 24,
    MAX_TERMINATION_MESSAGE = 4096, /* the kubelet keeps the end of a longer one */
    HOOK_SECONDS = 300
};

/* Each finding is a paragraph that starts with a word in capitals. */
size_t verdict_length(const char *report)
{
    size_t length = 0;
    for (int lines = 0; lines < MAX_VERDICT_LINES && report[length] != '\0'; lines++) {
        const char *line = report + length;
        if (*line == '\n' && strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") < 2)
            break;
        size_t end = strcspn(line, "\n");
        length += end + (line[end] != '\0');
    }
    return length;
}

/* In place: in a container the file is a mount, which cannot be replaced. */
void write_termination_log(const char *path, const char *verdict, size_t length)
{
    length = goc_utf8_prefix(verdict, length, MAX_TERMINATION_MESSAGE);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    if (file < 0 || write(file, verdict, length) != (ssize_t)length)
        notice("cannot write %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
}

/* Gives an errno value. The hook's output goes to standard error, since standard output is the program's. */
static int spawn(char *const *words, pid_t *pid)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int failure = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* SIGCHLD is blocked, as all signals are in the supervisor's children. */
static void await_hook(const char *name, pid_t pid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (sigtimedwait(&child, NULL, &(struct timespec){ HOOK_SECONDS }) < 0 && errno == EAGAIN) {
            notice("--exec %s took more than %d seconds", name, HOOK_SECONDS);
            kill(pid, SIGKILL);
        }
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        notice("--exec %s exited with status %d", name, WEXITSTATUS(status));
    else if (WIFSIGNALED(status))
        notice("--exec %s was killed by signal %d", name, WTERMSIG(status));
}

void run_hook(const char *command, const char *const *paths, size_t count)
{
    char *copy = strdup(command);
    char **words = (char **)calloc(strlen(command) + count + 1, sizeof *words);
    size_t used = 0;
    const char *separators = access(command, X_OK) == 0 ? "" : " \t"; /* a path may have blanks */
    for (char *rest = copy, *word; words != NULL && (word = strsep(&rest, separators)) != NULL;)
        if (*word != '\0')
            words[used++] = word;
    for (size_t i = 0; used > 0 && i < count; i++)
        if (paths[i] != NULL)
            words[used++] = (char *)paths[i];
    pid_t pid = 0;
    int failure = copy == NULL || words == NULL ? ENOMEM : used == 0 ? ENOENT : spawn(words, &pid);
    if (failure != 0)
        notice("cannot run --exec %s: %s", command, strerror(failure));
    else
        await_hook(words[0], pid);
    free((void *)words);
    free(copy);
}
