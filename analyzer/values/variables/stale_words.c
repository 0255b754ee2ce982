#include "analyzer/values/variables/stale_words.h"

#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/access/cpu.h"
#include "analyzer/values/variables/arguments.h"

unsigned goc_refresh_stale_words(const struct goc_call_walk *walk, struct goc_argument_words *words)
{
    const struct goc_unwinder *u = &walk->u;
    unsigned guessed = 0;
    unsigned reg = 0;
    size_t group_end = 0;
    bool sure = true;
    for (size_t i = 0; i < words->len && reg < CF_COUNT(u->rt->cpu->argument_regs); i++) {
        struct goc_argument_word *word = &words->items[i];
        if (word->group_size == 2 && i + 1 < words->len && (word[0].is_pointer || word[1].is_pointer))
            group_end = i + 2;
        if (!word->in_register)
            continue;
        sure = sure && (word->is_pointer || i < group_end);
        struct goc_recipe argument = goc_argument_recipe(u->rt, reg++);
        uint64_t value;
        if (!word->stale || word->size != u->rt->mem->word_size)
            continue;
        bool exact = goc_recover_argument(u, argument, true, &value) == CF_OK;
        if (!exact && (!goc_may_reload_arguments(walk) || goc_recover_argument(u, argument, false, &value) != CF_OK))
            continue;
        word->value = value;
        word->stale = !exact || !sure;
        guessed |= (unsigned)word->stale << i;
    }
    return guessed;
}
