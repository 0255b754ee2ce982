#include "condition.h"

#include "quantity.h"

#include "corefile/base/bytes.h"

enum unit {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_PERCENT,
    UNIT_MEMORY /* a size, or percent of the limit */
};

static const struct {
    const char *name;
    enum unit unit;
} metrics[METRIC_COUNT] = {
    [METRIC_RSS] = { "rss", UNIT_MEMORY },
    [METRIC_HEAP] = { "heap", UNIT_MEMORY },
    [METRIC_GOROUTINES] = { "goroutines", UNIT_COUNT },
    [METRIC_THREADS] = { "threads", UNIT_COUNT },
    [METRIC_CPU] = { "cpu", UNIT_PERCENT },
    [METRIC_DEADLOCK] = { "deadlock", UNIT_NONE },
    [METRIC_SIGTERM] = { "sigterm", UNIT_NONE },
};

/* Steps over `word` and the blanks around it, if it comes next. */
static bool accept(const char **text, const char *word)
{
    *text += strspn(*text, " ");
    if (!cf_has_prefix(*text, word))
        return false;
    *text += strlen(word);
    *text += strspn(*text, " ");
    return true;
}

static bool parse_threshold(const char **text, enum unit unit, struct condition *out)
{
    if (unit == UNIT_NONE)
        return true;
    if (!accept(text, ">"))
        return false;
    const char *start = *text;
    if (!parse_number(text, &out->threshold))
        return false;
    if (unit != UNIT_COUNT && accept(text, "%")) {
        out->of_limit = unit == UNIT_MEMORY;
        return !out->of_limit || out->threshold < 100;
    }
    if (unit != UNIT_MEMORY)
        return true;
    *text = start;
    return parse_size(text, &out->threshold);
}

enum cf_status parse_condition(const char *text, struct cf_error *error, struct condition *out)
{
    const char *rest = text;
    *out = (struct condition){ .text = text };
    while (out->metric < METRIC_COUNT && !accept(&rest, metrics[out->metric].name))
        out->metric++;
    bool valid = out->metric < METRIC_COUNT && parse_threshold(&rest, metrics[out->metric].unit, out);
    if (valid && (accept(&rest, "for") || accept(&rest, ":")))
        valid = parse_duration(&rest, &out->duration);
    if (valid && *rest == '\0')
        return CF_OK;
    return cf_fail(
        error, CF_USAGE,
        "--when does not understand '%s'; write, in quotes, 'rss>90%%', 'rss>2G', 'heap>1G', 'goroutines>10000', "
        "'threads>500', 'cpu>150%%', 'deadlock' or 'sigterm', perhaps followed by ' for 30s'",
        text);
}

bool is_due(const struct condition *condition, struct condition_state *state, bool holds, int64_t now)
{
    if (!holds)
        *state = (struct condition_state){ 0 };
    else if (state->since == 0)
        state->since = now;
    return holds && !state->fired && now - state->since >= condition->duration;
}
