#include "dap_stacks.h"

#include "crash_frame.h"
#include "messages.h"

#include <gocore/findings.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    NOTE_THREAD = -1,          /* a row of the list that is no goroutine */
    FIRST_UNNUMBERED = 1 << 30 /* a profile's goroutines have no ids, so theirs are this plus their place in the list */
};

/* The goroutine that crashed, or else the first of the best finding, such as a deadlock. May be NULL. */
static const gocore_goroutine *goroutine_at_fault(const struct session *session)
{
    const gocore_goroutine *crashed = gocore_crash_goroutine(session->target);
    gocore_records *findings;
    if (crashed != NULL || gocore_findings(session->target, session->call->options, NULL, &findings) != GOCORE_E_OK)
        return crashed;
    const gocore_finding *best = gocore_finding_at(findings, 0);
    uint64_t id = best != NULL && best->goroutines.count > 0 ? best->goroutines.ids[0] : 0;
    gocore_records_free(findings);
    return id != 0 ? gocore_goroutine_by_id(session->target, id) : NULL;
}

bool list_goroutines(struct session *session)
{
    const gocore_goroutine *first = goroutine_at_fault(session);
    size_t count = 0;
    while (gocore_goroutine_at(session->target, count) != NULL)
        count++;
    session->goroutines = (const gocore_goroutine **)calloc(count + 1, sizeof *session->goroutines);
    if (session->goroutines == NULL)
        return false;
    if (first != NULL)
        session->goroutines[session->goroutine_count++] = first;
    for (int is_system = 0; is_system <= 1; is_system++) {
        const gocore_goroutine *goroutine;
        for (size_t i = 0; i < count && (goroutine = gocore_goroutine_at(session->target, i)) != NULL; i++) {
            bool is_listed = first != NULL && gocore_goroutine_id(goroutine) == gocore_goroutine_id(first);
            if (!is_listed && gocore_goroutine_is_system(goroutine) == is_system)
                session->goroutines[session->goroutine_count++] = goroutine;
        }
    }
    return true;
}

static json_int_t thread_id_at(const struct session *session, size_t index)
{
    uint64_t id = gocore_goroutine_id(session->goroutines[index]);
    return (json_int_t)(id != 0 ? id : FIRST_UNNUMBERED + index);
}

/* NULL if there is none. */
static const gocore_goroutine *goroutine_of_thread(const struct session *session, json_int_t id)
{
    size_t index = (size_t)id - FIRST_UNNUMBERED;
    if (index < session->goroutine_count && thread_id_at(session, index) == id)
        return session->goroutines[index];
    return id > 0 ? gocore_goroutine_by_id(session->target, (uint64_t)id) : NULL;
}

size_t count_pages(const struct session *session)
{
    return session->goroutine_count > 0 ? (session->goroutine_count + PAGE_ROWS - 1) / PAGE_ROWS : 1;
}

json_int_t first_thread(const struct session *session)
{
    size_t index = session->page * PAGE_ROWS;
    return index < session->goroutine_count ? thread_id_at(session, index) : NOTE_THREAD;
}

size_t count_frames(const struct session *session, const gocore_goroutine *goroutine)
{
    size_t count = 0;
    while (gocore_frame_at(session->target, goroutine, count) != NULL)
        count++;
    return count;
}

static bool is_runtime_frame(const gocore_frame *frame)
{
    static const char *const prefixes[] = { "runtime.", "internal/", "sync.", "syscall.", "time.Sleep" };
    const char *function = gocore_frame_function(frame);
    for (size_t i = 0; function != NULL && i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(function, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Where an editor should open: the frame at fault, or else the innermost one that does more than wait. */
static size_t focus_of(const struct session *session, const gocore_goroutine *goroutine)
{
    size_t fault;
    if (find_crash_frame(session->target, goroutine, &fault))
        return fault;
    const gocore_frame *frame;
    for (size_t i = 0; (frame = gocore_frame_at(session->target, goroutine, i)) != NULL; i++)
        if (!is_runtime_frame(frame))
            return i;
    return 0;
}

json_t *describe_goroutine(const struct session *session, const gocore_goroutine *goroutine)
{
    const gocore_frame *frame = gocore_frame_at(session->target, goroutine, focus_of(session, goroutine));
    const char *function = frame != NULL ? gocore_frame_function(frame) : NULL;
    const char *reason = gocore_goroutine_wait_reason(goroutine);
    return format_text("goroutine %" PRIu64 " [%s] %s", gocore_goroutine_id(goroutine),
                       reason != NULL ? reason : gocore_goroutine_status(goroutine), function != NULL ? function : "?");
}

json_t *frame_name(const struct session *session, const gocore_goroutine *goroutine, size_t index)
{
    const gocore_frame *frame = gocore_frame_at(session->target, goroutine, index);
    const char *function = gocore_frame_function(frame);
    uint64_t elided = gocore_frames_elided(session->target, goroutine, index);
    if (elided > 0)
        return format_text("(%" PRIu64 " frames elided) %s", elided, function != NULL ? function : "?");
    return function != NULL ? text_of(function) : format_text("0x%" PRIx64, gocore_frame_pc(frame));
}

static void add_thread(json_t *threads, json_int_t id, json_t *name)
{
    json_array_append_new(threads, json_pack("{sI so}", "id", id, "name", name));
}

/* The protocol cannot page threads, so the debug console turns the page. */
json_t *answer_threads(struct session *session, const json_t *arguments)
{
    (void)arguments;
    json_t *threads = json_array();
    size_t first = session->page * PAGE_ROWS;
    for (size_t i = first; i < session->goroutine_count && i < first + PAGE_ROWS; i++)
        add_thread(threads, thread_id_at(session, i), describe_goroutine(session, session->goroutines[i]));
    if (session->goroutine_count == 0)
        add_thread(threads, NOTE_THREAD, text_of("no goroutine could be read; the debug console says why"));
    if (count_pages(session) > 1)
        add_thread(threads, NOTE_THREAD,
                   format_text("page %zu of %zu (%zu goroutines): enter 'gocore page N' in the debug console",
                               session->page + 1, count_pages(session), session->goroutine_count));
    return json_pack("{so}", "threads", threads);
}

/* As in Delve, "from" is the editor's directory and "to" the binary's. An empty "to" matches relative paths. */
static json_t *local_path(const struct session *session, const char *file)
{
    for (size_t i = 0; i < json_array_size(session->substitutions); i++) {
        const char *from = string_at(json_array_get(session->substitutions, i), "from");
        const char *to = string_at(json_array_get(session->substitutions, i), "to");
        if (from == NULL || to == NULL)
            continue;
        size_t length = strlen(to);
        if (length == 0 && file[0] != '/')
            return format_text("%s/%s", from, file);
        length -= length > 0 && to[length - 1] == '/';
        if (to[0] != '\0' && strncmp(file, to, length) == 0 && file[length] == '/')
            return format_text("%s%s", from, file + length);
    }
    return text_of(file);
}

static json_t *describe_frame(struct session *session, const gocore_goroutine *goroutine, size_t index, bool is_dim)
{
    const gocore_frame *frame = gocore_frame_at(session->target, goroutine, index);
    const char *file = is_dim && session->opens_first_source ? NULL : gocore_frame_file(frame);
    int line = file != NULL ? gocore_frame_line(frame) : 0;
    json_t *shown =
        json_pack("{sI so si si so ss}", "id", add_node(session, (struct node){ NODE_FRAME, goroutine, index }), "name",
                  frame_name(session, goroutine, index), "line", line > 0 ? line - session->lines_start_at_0 : 0,
                  "column", file != NULL && !session->columns_start_at_0, "instructionPointerReference",
                  format_text("0x%" PRIx64, gocore_frame_pc(frame)), "presentationHint", is_dim ? "subtle" : "normal");
    if (file == NULL)
        return shown;
    const char *slash = strrchr(file, '/');
    json_object_set_new(shown, "source",
                        json_pack("{so so ss}", "name", text_of(slash != NULL ? slash + 1 : file), "path",
                                  local_path(session, file), "presentationHint", is_dim ? "deemphasize" : "normal"));
    return shown;
}

json_t *answer_stack_trace(struct session *session, const json_t *arguments)
{
    const json_t *id = json_object_get(arguments, "threadId");
    if (json_integer_value(id) == NOTE_THREAD)
        return json_pack("{s[] si}", "stackFrames", "totalFrames", 0);
    const gocore_goroutine *goroutine = goroutine_of_thread(session, json_integer_value(id));
    if (goroutine == NULL)
        return fail_request(session, "there is no such goroutine");
    size_t total = count_frames(session, goroutine);
    size_t first = count_at(arguments, "startFrame");
    size_t levels = count_at(arguments, "levels");
    size_t focus = focus_of(session, goroutine);
    json_t *frames = json_array();
    for (size_t i = first; i < total && (levels == 0 || i - first < levels); i++)
        json_array_append_new(frames, describe_frame(session, goroutine, i, i < focus));
    return json_pack("{so sI}", "stackFrames", frames, "totalFrames", (json_int_t)total);
}
