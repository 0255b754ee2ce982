#include "analyzer/report/crash/threads.h"

#include "analyzer/report/common/frames.h"

enum {
    GROUPS_SHOWN = 3
};

/* The others share the few threads that run Go code. */
static size_t threads_of(const struct goc_stack_group *group)
{
    size_t count = 0;
    CF_EACH (member, &group->members)
        count += (*member)->status == GOC_STATUS_SYSCALL || (*member)->locked_to_thread;
    return count;
}

static int most_threads_first(const void *left, const void *right)
{
    const struct goc_stack_group *a = *(const struct goc_stack_group *const *)left;
    const struct goc_stack_group *b = *(const struct goc_stack_group *const *)right;
    return threads_of(a) != threads_of(b) ? CF_ORDER(threads_of(b), threads_of(a))
                                          : CF_ORDER(a->members.items[0]->id, b->members.items[0]->id);
}

enum cf_status goc_prepare_thread_users(struct goc_report *report, struct goc_crash_view *view)
{
    if (!goc_ran_out_of_threads(view->verdict))
        return CF_OK;
    CF_TRY(goc_need(report, GOC_PART_GOROUTINES));
    const struct goc_goroutine_list *list = report->snapshot.goroutines;
    for (size_t i = 0; list != NULL && i < list->groups.len; i++)
        if (threads_of(list->groups.items[i]) > 0 && list->groups.items[i]->waiting_call != NULL)
            CF_TRY(CF_PUSH(report->query->arena, &view->thread_users, list->groups.items[i]));
    CF_SORT(&view->thread_users, most_threads_first);
    return CF_OK;
}

static bool is_in_c(const struct goc_stack_group *group)
{
    return goc_find_call(group->stack, "runtime.cgocall") != NULL;
}

static const char *reason_of(const struct goc_stack_group *group)
{
    return group->members.items[0]->status != GOC_STATUS_SYSCALL ? "locked" : is_in_c(group) ? "cgo" : "syscall";
}

void goc_describe_thread_users(struct goc_sink *out, const struct goc_crash_view *view)
{
    goc_begin_list(out, "thread_users");
    CF_EACH (group, &view->thread_users) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "threads", threads_of(*group));
        goc_put_name(out, "reason", reason_of(*group));
        goc_put_count(out, "goroutine", (*group)->members.items[0]->id);
        goc_describe_call(out, "frame", (*group)->waiting_call);
        goc_end_record(out);
    }
    goc_end_list(out);
}

/* The function of the standard library that the program called. */
static const char *called_function(const struct goc_stack_group *group)
{
    const struct goc_call *call = group->waiting_call;
    return call > group->stack->calls && !call[-1].location->native ? call[-1].location->function : NULL;
}

void goc_present_thread_users(struct goc_doc *doc, const struct goc_crash_view *view)
{
    for (size_t i = 0; i < CF_MIN(view->thread_users.len, (size_t)GROUPS_SHOWN); i++) {
        const struct goc_stack_group *group = view->thread_users.items[i];
        size_t count = threads_of(group);
        bool locked = group->members.items[0]->status != GOC_STATUS_SYSCALL;
        if (i > 0 && count == 1)
            break;
        goc_say(doc, GOC_STRONG, "  %s thread%s", goc_human_count(count).text, goc_plural(count));
        goc_say(doc, GOC_PLAIN, " %s",
                locked           ? "locked to goroutines that wait"
                : is_in_c(group) ? "blocked in C"
                                 : "blocked in a system call");
        if (called_function(group) != NULL)
            goc_say(doc, GOC_FUNCTION, " (%s)", called_function(group));
        goc_say(doc, GOC_PLAIN, " under ");
        goc_say_call(doc, group->waiting_call);
        goc_say(doc, GOC_PLAIN, ", ");
        goc_say_members(doc, group->members.items, group->members.len, GROUPS_SHOWN);
        goc_end_line(doc);
    }
}
