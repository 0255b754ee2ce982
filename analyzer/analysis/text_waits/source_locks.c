#include "analyzer/analysis/text_waits/source_locks.h"

#include "analyzer/analysis/crash/source.h"
#include "analyzer/text/scan.h"

#include <ctype.h>

/* The lines of a function that lead to one of them, which comes first. The last is the function's own. */
struct path {
    CF_VEC(const struct goc_source_line *) lines;
};

static size_t indent_of(const char *text)
{
    return strspn(text, "\t ");
}

static bool is_name_char(char c)
{
    return isalnum((uint8_t)c) || c == '_' || (uint8_t)c >= 0x80;
}

static bool is_jump(const char *text)
{
    static const char *const jumps[] = { "return", "continue", "goto", "panic" };
    for (size_t i = 0; i < CF_COUNT(jumps); i++)
        if (cf_has_prefix(text, jumps[i]) && !is_name_char(text[strlen(jumps[i])]))
            return true;
    return false;
}

static bool begins_other_branch(const char *text)
{
    static const char *const starts[] = { "} else", "case ", "default:" };
    return cf_has_any_prefix(text, starts, CF_COUNT(starts));
}

/* Adds the unlocks between two lines of a block, unless a jump follows them. One that may have run ends a hold. */
static enum cf_status add_inner_unlocks(struct cf_arena *arena, const struct goc_source_line *above,
                                        const struct goc_source_line *below, struct path *out)
{
    size_t jump_indent = SIZE_MAX;
    for (const struct goc_source_line *line = below - 1; line > above; line--) {
        size_t indent = indent_of(line->text);
        const char *text = line->text + indent;
        if (*text == '\0' || indent >= jump_indent)
            continue;
        jump_indent = is_jump(text) ? indent : SIZE_MAX;
        if (cf_has_suffix(text, "Unlock()"))
            CF_TRY(CF_PUSH(arena, &out->lines, line));
    }
    return CF_OK;
}

/* Of the blocks that ended before the line, it has only unlocks, and none of deferred calls or other branches. */
static enum cf_status find_path(struct cf_arena *arena, const struct goc_source_listing *source, struct path *out)
{
    const struct goc_source_line *line = &source->lines.items[source->lines.len - 1];
    size_t indent = indent_of(line->text);
    bool in_other_branch = false;
    CF_TRY(CF_PUSH(arena, &out->lines, line));
    for (const struct goc_source_line *below = line; indent > 0 && line-- > source->lines.items;) {
        size_t own = indent_of(line->text);
        const char *text = line->text + own;
        if (*text == '\0' || own > indent || cf_has_prefix(text, "//") ||
            (own == 0 && !cf_has_prefix(text, "func") && cf_has_suffix(text, ":")))
            continue;
        bool opens_block = own < indent;
        if (!in_other_branch && !cf_has_prefix(text, "defer "))
            CF_TRY(add_inner_unlocks(arena, line, below, out));
        in_other_branch = (opens_block || in_other_branch) && begins_other_branch(text);
        indent = own;
        below = line;
        CF_TRY(CF_PUSH(arena, &out->lines, line));
        if (opens_block && (strstr(text, "func(") != NULL || cf_has_prefix(text, "func ")))
            break;
    }
    return CF_OK;
}

/* The position of a parameter among the receiver and the parameters, or -1. `type` gets the name of its type. */
static int find_parameter(const char *header, struct goc_substring name, struct goc_substring *type)
{
    const char *at = strstr(header, "func");
    int lists = at != NULL && cf_has_prefix(at, "func (") ? 2 : 1;
    int position = -1;
    int found = -1;
    for (int depth = 0; at != NULL && *at != '\0' && lists > 0; at++) {
        depth += *at == '(';
        lists -= *at == ')' && --depth == 0;
        if (depth != 1 || (*at != '(' && *at != ','))
            continue;
        const char *word = at + 1 + (at[1] == ' ');
        position++;
        if (strncmp(word, name.start, name.length) == 0 && !is_name_char(word[name.length]))
            found = position;
        word += strcspn(word, " ,)");
        if (found >= 0 && goc_take(&word, " ")) {
            goc_take(&word, "*");
            *type = (struct goc_substring){ word, strcspn(word, ",)[") };
            return found;
        }
    }
    return -1;
}

/* Whether the file declares the name outside its functions. */
static bool is_declared_globally(const struct goc_source_listing *source, struct goc_substring name)
{
    bool in_group = false;
    CF_EACH (line, &source->lines) {
        const char *at = line->text;
        in_group = strcmp(at, "var (") == 0 || (in_group && *at != ')');
        if (!in_group && !goc_take(&at, "var "))
            continue;
        do {
            at += indent_of(at);
            if (strncmp(at, name.start, name.length) == 0 && !is_name_char(at[name.length]))
                return true;
            at += strcspn(at, " ,");
        } while (goc_take(&at, ","));
    }
    return false;
}

struct function {
    struct cf_arena *arena;
    const struct goc_location *location;
    const struct goc_source_listing *source;
    const char *header;
};

static enum cf_status describe_use(const struct function *function, const char *name, int32_t line,
                                   struct goc_lock_use *out)
{
    struct goc_substring base = { name, strcspn(name, ".[") };
    struct goc_substring type = { "" };
    const char *file = function->location->file;
    const char *dot = strrchr(name, '.');
    bool is_plain = strpbrk(name, "[(") == NULL;
    int argument = find_parameter(function->header, base, &type);
    struct goc_location place = *function->location;
    place.line = line;
    out->name = name;
    out->place = cf_arena_copy(function->arena, &place, sizeof place);
    out->is_global = argument < 0 && is_plain && is_declared_globally(function->source, base);
    out->argument = is_plain && (dot == NULL || dot == name + base.length) ? argument : -1;
    /* A package is a directory. Of a field, only the name is known in every function that uses it. */
    const char *field = out->is_global ? name : dot != NULL ? dot : argument >= 0 ? "" : name;
    out->field = cf_arena_printf(function->arena, "%.*s%s", (int)(cf_base_name(file) - file), file, field);
    out->type = out->argument >= 0 ? cf_arena_copy(function->arena, type.start, type.length) : NULL;
    return out->place != NULL && out->field != NULL ? CF_OK : CF_NO_MEMORY;
}

/* For the statement `x.method()`, gives x. */
static const char *receiver_of(struct cf_arena *arena, const char *text, const char *method)
{
    text += indent_of(text);
    const char *call = strstr(text, method);
    bool is_statement = call != NULL && call > text && strcspn(text, " ") > (size_t)(call - text);
    return is_statement ? cf_arena_copy(arena, text, (size_t)(call - text)) : NULL;
}

static void release(struct goc_call_locks *locks, const char *name)
{
    for (size_t i = 0; name != NULL && i < locks->held.len; i++)
        if (strcmp(locks->held.items[i].name, name) == 0)
            locks->held.items[i--] = locks->held.items[--locks->held.len];
}

/* After `n = n.next`, n.mu is another lock. */
static void forget_assigned(struct goc_call_locks *locks, const char *text)
{
    const char *end = strstr(text, " = ");
    end = end != NULL ? end : strstr(text, " := ");
    for (const char *at = text + indent_of(text); end != NULL && at < end; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ", ");
        for (size_t i = 0; i < locks->held.len; i++) {
            const char *name = locks->held.items[i].name;
            if (strncmp(name, at, length) == 0 && !is_name_char(name[length]))
                locks->held.items[i--] = locks->held.items[--locks->held.len];
        }
        at += length;
    }
}

static bool has_word(const char *text, struct goc_substring word)
{
    for (const char *at = text; *at != '\0'; at++)
        if ((at == text || (!is_name_char(at[-1]) && at[-1] != '.')) && strncmp(at, word.start, word.length) == 0 &&
            !is_name_char(at[word.length]))
            return true;
    return false;
}

/* Whether the call whose bracket is at `open` may be of the program's own code. One of a method sets `is_method`. */
static bool is_own_call(const char *text, const char *open, bool *is_method)
{
    static const char *const others[] = { "len(",   "cap(",  "append(", "delete(", "make(",   "new(",    "copy(",
                                          "close(", "func(", "Lock(",   "RLock(",  "Unlock(", "RUnlock(" };
    const char *name = open;
    while (name > text && is_name_char(name[-1]))
        name--;
    *is_method = name > text && name[-1] == '.';
    return name < open && !cf_has_any_prefix(name, others, CF_COUNT(others));
}

/* The source does not show what a callee does. It can unlock a global, and whatever the line hands to it. */
static void doubt_after_calls(struct goc_call_locks *locks, const char *text)
{
    text += indent_of(text);
    bool is_method;
    for (const char *open = strchr(text, '('); open != NULL; open = strchr(open + 1, '(')) {
        if (cf_has_prefix(text, "defer ") || !is_own_call(text, open, &is_method))
            continue;
        CF_EACH (use, &locks->held) {
            struct goc_substring base = { use->name, strcspn(use->name, ".[") };
            use->in_doubt |= !use->deferred && (has_word(text, base) || (use->is_global && !is_method));
        }
    }
}

static void note_deferred(struct goc_call_locks *locks, const char *text)
{
    text += indent_of(text);
    if (!goc_take(&text, "defer "))
        return;
    CF_EACH (use, &locks->held)
        use->deferred |= cf_has_prefix(text, use->name) && cf_has_suffix(text, "Unlock()");
}

static enum cf_status follow(const struct function *function, const struct path *path, struct goc_call_locks *out)
{
    struct cf_arena *arena = function->arena;
    for (size_t i = path->lines.len; i-- > 0;) {
        const struct goc_source_line *line = path->lines.items[i];
        if (i > 0) {
            forget_assigned(out, line->text);
            note_deferred(out, line->text);
            doubt_after_calls(out, line->text);
        }
        release(out, receiver_of(arena, line->text, ".Unlock()"));
        release(out, receiver_of(arena, line->text, ".RUnlock()"));
        const char *name = receiver_of(arena, line->text, ".Lock()");
        struct goc_lock_use use = { .shared = name == NULL };
        if (name == NULL && (name = receiver_of(arena, line->text, ".RLock()")) == NULL)
            continue;
        CF_TRY(describe_use(function, name, line->number, &use));
        if (i == 0)
            out->wanted = use;
        else
            CF_TRY(CF_PUSH(arena, &out->held, use));
    }
    return CF_OK;
}

enum cf_status goc_locks_in_source(struct cf_arena *arena, const struct goc_location *location, const char *source_dir,
                                   struct goc_call_locks *out)
{
    struct cf_arena scratch = { 0 };
    struct goc_source_listing source;
    struct path path = { 0 };
    enum cf_status status = goc_list_source_up_to(&scratch, location, source_dir, &source);
    out->known = status == CF_OK && source.lines.len > 0;
    if (out->known)
        status = find_path(&scratch, &source, &path);
    if (out->known && status == CF_OK)
        status = follow(&(struct function){ arena, location, &source, path.lines.items[path.lines.len - 1]->text },
                        &path, out);
    cf_arena_fini(&scratch);
    return status;
}
