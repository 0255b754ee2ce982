#include "position.h"

#include "arguments.h"
#include "crash_frame.h"
#include "question.h"
#include "reply.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

struct position current_position(const struct session *session)
{
    gocore_target *target = session->target;
    struct position at = { session->goroutine >= 0 ? gocore_goroutine_by_id(target, (uint64_t)session->goroutine)
                                                   : gocore_crash_goroutine(target) };
    if (session->frame >= 0)
        at.frame = (size_t)session->frame;
    else if (at.goroutine != NULL)
        find_crash_frame(target, at.goroutine, &at.frame);
    return at;
}

static gocore_status require_position(const struct session *session, struct position *position, gocore_error *error)
{
    *position = current_position(session);
    return position->goroutine != NULL
               ? GOCORE_OK
               : wrong_usage(error, "no goroutine crashed; choose one with 'goroutine N', which 'goroutines' lists");
}

/* Leaves `number` as it is without an operand. */
static gocore_status read_number(const char *operand, int64_t *number, gocore_error *error)
{
    if (operand == NULL)
        return GOCORE_OK;
    char *end;
    errno = 0;
    *number = strtoll(operand, &end, 10);
    bool is_number = isdigit((unsigned char)operand[0]) && *end == '\0' && errno == 0;
    return is_number ? GOCORE_OK : wrong_usage(error, "'%s' is not a whole number from 0 up", operand);
}

static void print_heading(const gocore_goroutine *goroutine)
{
    const char *reason = gocore_goroutine_wait_reason(goroutine);
    printf("goroutine %" PRIu64 " [", gocore_goroutine_id(goroutine));
    print_visible(stdout, reason != NULL ? reason : gocore_goroutine_status(goroutine));
    puts("]");
}

static void print_frame(const gocore_frame *frame, size_t index, bool is_current)
{
    printf("%c %2zu  ", is_current ? '>' : ' ', index);
    if (gocore_frame_function(frame) != NULL)
        print_visible(stdout, gocore_frame_function(frame));
    else
        printf("0x%" PRIx64, gocore_frame_pc(frame));
    if (gocore_frame_file(frame) != NULL) {
        fputs("  ", stdout);
        print_visible(stdout, gocore_frame_file(frame));
        printf(":%d", gocore_frame_line(frame));
    }
    puts(gocore_frame_is_inlined(frame) ? " (inlined)" : "");
}

static gocore_status show_position(const struct session *session, gocore_error *error)
{
    struct position at;
    if (require_position(session, &at, error) != GOCORE_OK)
        return GOCORE_USAGE;
    const gocore_frame *frame = gocore_frame_at(session->target, at.goroutine, at.frame);
    if (session->json) {
        reply_json(json_pack("{s:I, s:I, s:o}", "goroutine", (json_int_t)gocore_goroutine_id(at.goroutine), "frame",
                             (json_int_t)at.frame, "function",
                             json_of_text(frame != NULL ? gocore_frame_function(frame) : NULL)),
                   NULL);
        return GOCORE_OK;
    }
    print_heading(at.goroutine);
    if (frame != NULL)
        print_frame(frame, at.frame, true);
    return GOCORE_OK;
}

gocore_status choose_goroutine(struct session *session, const char *operand, gocore_error *error)
{
    int64_t id = -1;
    if (read_number(operand, &id, error) != GOCORE_OK)
        return GOCORE_USAGE;
    if (id >= 0 && gocore_goroutine_by_id(session->target, (uint64_t)id) == NULL)
        return wrong_usage(error, "there is no goroutine %" PRId64 "; 'goroutines' lists those there are", id);
    if (id >= 0) {
        session->goroutine = id;
        session->frame = -1;
    }
    return show_position(session, error);
}

/* `direction` is 1 for outwards by `operand` frames, -1 for inwards, and 0 for the frame of that number. */
static gocore_status move(struct session *session, const char *operand, int direction, gocore_error *error)
{
    struct position at;
    int64_t number = 1;
    if (read_number(operand, &number, error) != GOCORE_OK || require_position(session, &at, error) != GOCORE_OK)
        return GOCORE_USAGE;
    /* Below 0 it wraps, to a frame that no stack has. */
    size_t frame = direction == 0 ? (size_t)number : at.frame + (size_t)(direction * number);
    if (gocore_frame_at(session->target, at.goroutine, frame) == NULL)
        return wrong_usage(error, "goroutine %" PRIu64 " has no such frame; 'stack' lists those it has",
                           gocore_goroutine_id(at.goroutine));
    session->goroutine = (int64_t)gocore_goroutine_id(at.goroutine);
    session->frame = (int64_t)frame;
    return show_position(session, error);
}

gocore_status choose_frame(struct session *session, const char *operand, gocore_error *error)
{
    return operand != NULL ? move(session, operand, 0, error) : show_position(session, error);
}

gocore_status move_up(struct session *session, const char *operand, gocore_error *error)
{
    return move(session, operand, 1, error);
}

gocore_status move_down(struct session *session, const char *operand, gocore_error *error)
{
    return move(session, operand, -1, error);
}

/* Asks a command about `at`, with `operands`. `id_option` is how that command takes a goroutine. */
static gocore_status ask_about(const struct session *session, struct position at, gocore_call call,
                               const char *id_option, gocore_error *error)
{
    char id[24];
    char frame[24];
    snprintf(id, sizeof id, "%" PRIu64, gocore_goroutine_id(at.goroutine));
    snprintf(frame, sizeof frame, "%zu", at.frame);
    call.options = gocore_options_new();
    gocore_status status =
        call.options != NULL ? gocore_options_set(call.options, id_option, id, error) : out_of_memory(error);
    if (status == GOCORE_OK)
        status = gocore_options_set(call.options, "frame", frame, error);
    if (status == GOCORE_OK)
        status = ask_question(session, &call, error);
    gocore_options_free(call.options);
    return status;
}

gocore_status show_stack(struct session *session, const char *operand, gocore_error *error)
{
    (void)operand;
    struct position at;
    if (require_position(session, &at, error) != GOCORE_OK)
        return GOCORE_USAGE;
    if (session->json)
        return ask_about(session, at, (gocore_call){ gocore_command_named("goroutines") }, "id", error);
    print_heading(at.goroutine);
    const gocore_frame *frame;
    for (size_t i = 0; (frame = gocore_frame_at(session->target, at.goroutine, i)) != NULL; i++) {
        uint64_t elided = gocore_frames_elided(session->target, at.goroutine, i);
        if (elided > 0)
            printf("      ... %" PRIu64 " frames elided\n", elided);
        print_frame(frame, i, i == at.frame);
    }
    return GOCORE_OK;
}

/* Through `print`, which knows the formats and what to redact. */
static gocore_status print_variables(const struct session *session, struct position at, gocore_list *variables,
                                     gocore_error *error)
{
    const char **names = calloc(gocore_list_count(variables) + 1, sizeof *names);
    if (names == NULL)
        return out_of_memory(error);
    gocore_call call = { gocore_command_named("print"), .operands = names };
    const gocore_item *variable;
    for (size_t i = 0; (variable = gocore_list_item(variables, i)) != NULL; i++)
        if (!variable->is_shadowed && variable->name[0] != '~' && variable->name[0] != '.')
            names[call.operand_count++] = variable->name;
    /* `print` names a value only among several. */
    if (call.operand_count == 1 && !session->json) {
        print_visible(stdout, names[0]);
        fputs(" = ", stdout);
    }
    gocore_status status = call.operand_count > 0
                               ? ask_about(session, at, call, "goroutine", error)
                               : wrong_usage(error, "frame %zu has no variables; 'up' goes to its caller", at.frame);
    free(names);
    return status;
}

gocore_status show_locals(struct session *session, const char *operand, gocore_error *error)
{
    (void)operand;
    struct position at;
    gocore_list *variables;
    if (require_position(session, &at, error) != GOCORE_OK)
        return GOCORE_USAGE;
    if (gocore_variables(session->target, gocore_goroutine_id(at.goroutine), at.frame, error, &variables) !=
        GOCORE_E_OK)
        return GOCORE_FAILED;
    gocore_status status = print_variables(session, at, variables, error);
    gocore_list_free(variables);
    return status;
}
