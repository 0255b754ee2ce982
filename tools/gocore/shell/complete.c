#include "complete.h"

#include "help.h"
#include "line.h"
#include "position.h"
#include "words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_INDIRECTIONS = 4
};

struct search {
    const struct session *session;
    const char *word; /* what is being completed */
    struct completions found;
    size_t capacity;
};

/* Offers the first `kept` bytes of the word, followed by `length` of `name`. */
static void offer_part(struct search *search, size_t kept, const char *name, size_t length)
{
    struct completions *found = &search->found;
    if (length < found->typed - kept || strncmp(name, search->word + kept, found->typed - kept) != 0)
        return;
    /* A name comes from the binary, and goes to the terminal as it is. */
    for (size_t i = 0; i < length; i++)
        if (name[i] < ' ' || name[i] > '~')
            return;
    if (found->count == search->capacity) {
        char **names = reallocarray(found->names, 2 * search->capacity + 64, sizeof *names);
        if (names == NULL)
            return;
        found->names = names;
        search->capacity = 2 * search->capacity + 64;
    }
    if (asprintf(&found->names[found->count], "%.*s%.*s", (int)kept, search->word, (int)length, name) >= 0)
        found->count++;
}

static void offer(struct search *search, size_t kept, const char *name)
{
    offer_part(search, kept, name, strlen(name));
}

/* Frees the list. A name may also go without the folders of its package. */
static void offer_list(struct search *search, gocore_list *list)
{
    const gocore_item *item;
    for (size_t i = 0; (item = gocore_list_item(list, i)) != NULL; i++) {
        offer(search, 0, item->name);
        if (strchr(item->name, '/') != NULL && strpbrk(item->name, "[* ") == NULL && search->word[0] != '\0')
            offer(search, 0, strrchr(item->name, '/') + 1);
    }
    gocore_list_free(list);
}

static void offer_commands(struct search *search)
{
    EACH_COMMAND (command)
        if (command_in_shell(command->name) != NULL)
            offer(search, 0, command->name);
    for (size_t i = 0; shell_command_name(i) != NULL; i++)
        offer(search, 0, shell_command_name(i));
}

static void offer_choices(struct search *search, const char *choices)
{
    while (*choices != '\0') {
        size_t length = strcspn(choices, " ");
        offer_part(search, 0, choices, length);
        choices += length + (choices[length] == ' ');
    }
}

static void offer_types(struct search *search)
{
    gocore_list *types;
    if (gocore_heap_types(search->session->target, NULL, &types) == GOCORE_E_OK)
        offer_list(search, types);
}

static const gocore_type *pointee(const gocore_type *type)
{
    for (int i = 0; i < MAX_INDIRECTIONS && type != NULL && gocore_type_kind(type) == GOCORE_POINTER; i++)
        type = gocore_type_elem(type);
    return type;
}

static void offer_fields(struct search *search, size_t kept, const gocore_type *type)
{
    const char *name;
    type = pointee(type);
    for (size_t i = 0; type != NULL && (name = gocore_type_field(type, i, NULL, NULL)) != NULL; i++)
        offer(search, kept, name);
}

/* The fields of what stands before the last dot. */
static void offer_selectors(struct search *search)
{
    const struct session *session = search->session;
    const char *dot = strrchr(search->word, '.');
    char *operand = dot != NULL ? strndup(search->word, (size_t)(dot - search->word)) : NULL;
    gocore_value *value;
    gocore_value *held = NULL;
    if (operand != NULL &&
        gocore_evaluate(session->target, operand, session->goroutine, session->frame, NULL, &value) == GOCORE_E_OK) {
        bool is_interface = gocore_type_kind(gocore_value_type(value)) == GOCORE_INTERFACE;
        if (!is_interface || gocore_value_deref(value, NULL, &held) == GOCORE_E_OK)
            offer_fields(search, strlen(operand) + 1, gocore_value_type(is_interface ? held : value));
        gocore_value_free(held);
        gocore_value_free(value);
    }
    free(operand);
}

static void offer_variables(struct search *search)
{
    gocore_target *target = search->session->target;
    struct position at = current_position(search->session);
    gocore_list *list;
    if (at.goroutine != NULL &&
        gocore_variables(target, gocore_goroutine_id(at.goroutine), at.frame, NULL, &list) == GOCORE_E_OK)
        offer_list(search, list);
    if (gocore_globals(target, NULL, &list) == GOCORE_E_OK)
        offer_list(search, list);
    offer_selectors(search);
}

/* Follows the dots of the word from the type that the command was given. */
static void offer_object_fields(struct search *search, const char *type_name)
{
    const gocore_type *type;
    if (gocore_type_named(search->session->target, type_name, NULL, &type) != GOCORE_E_OK)
        return;
    const char *part = search->word;
    for (const char *dot; (dot = strchr(part, '.')) != NULL; part = dot + 1) {
        const gocore_type *outer = pointee(type);
        const char *name = NULL;
        for (size_t i = 0; outer != NULL && (name = gocore_type_field(outer, i, &type, NULL)) != NULL; i++)
            if (strlen(name) == (size_t)(dot - part) && strncmp(name, part, strlen(name)) == 0)
                break;
        if (name == NULL)
            return;
    }
    offer_fields(search, (size_t)(part - search->word), type);
}

/* NULL unless `word` is an option of `command` that takes a value. */
static const gocore_option *option_with_value(const gocore_command *command, const char *word)
{
    EACH_OPTION (option)
        if (word[0] == '-' && option->value != NULL && gocore_command_takes(command, option) &&
            (word[1] == '-' ? strcmp(word + 2, option->name) == 0 : word[1] == option->letter && word[1] != '\0'))
            return option;
    return NULL;
}

/* `before` are the words before the one that is completed, the command first. */
static void offer_arguments(struct search *search, const gocore_command *command, struct words before, bool in_cast)
{
    const gocore_option *option = option_with_value(command, before.items[before.count - 1]);
    bool takes_type = strstr(command->operands, "TYPE") != NULL;
    if (strncmp(search->word, "--", 2) == 0) {
        EACH_OPTION (known)
            if (gocore_command_takes(command, known))
                offer(search, 2, known->name);
    } else if (option != NULL && option->choices != NULL) {
        offer_choices(search, option->choices);
    } else if (in_cast || (option != NULL ? strstr(option->value, "TYPE") != NULL : takes_type && before.count == 1)) {
        offer_types(search);
    } else if (takes_type && before.count > 1 && (option == NULL || strstr(option->value, "EXPR") != NULL)) {
        offer_object_fields(search, before.items[1]);
    } else if (option == NULL && strstr(command->operands, "EXPR") != NULL) {
        offer_variables(search);
    }
}

/* Goes back over a name with its selectors, indexes and casts. */
static const char *word_start(const char *line)
{
    const char *at = line + strlen(line);
    for (size_t depth = 0; at > line; at--) {
        char c = at[-1];
        if (c == ']' || c == ')')
            depth++;
        else if (depth > 0)
            depth -= c == '[' || c == '(';
        else if (!isalnum((unsigned char)c) && strchr("_./-", c) == NULL)
            break;
    }
    return at;
}

static void offer_for(struct search *search, const char *line)
{
    size_t length = (size_t)(search->word - line);
    bool in_cast = length >= 2 && strncmp(search->word - 2, "(*", 2) == 0;
    while (length > 0 && line[length - 1] != ' ')
        length--;
    char *start = strndup(line, length);
    struct words before = { 0 };
    gocore_error unused;
    /* A quote that is still open ends the words, and that is as far as they are needed. */
    if (start != NULL)
        split_words(start, &before, &unused);
    if (before.count == 0 || strcmp(before.items[0], "help") == 0)
        offer_commands(search);
    else if (command_in_shell(before.items[0]) != NULL)
        offer_arguments(search, command_in_shell(before.items[0]), before, in_cast);
    free(before.items);
    free(start);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

struct completions complete_line(const struct session *session, const char *line)
{
    struct search search = { session, word_start(line) };
    struct completions *found = &search.found;
    found->typed = strlen(search.word);
    offer_for(&search, line);
    if (found->count == 0)
        return *found;
    qsort(found->names, found->count, sizeof *found->names, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < found->count; i++) {
        if (strcmp(found->names[i], found->names[kept - 1]) != 0)
            found->names[kept++] = found->names[i];
        else
            free(found->names[i]);
    }
    found->count = kept;
    return *found;
}

void free_completions(struct completions *completions)
{
    for (size_t i = 0; i < completions->count; i++)
        free(completions->names[i]);
    free(completions->names);
}
