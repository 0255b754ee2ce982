#include "quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sizes in tebibytes and durations in hours then still fit 64 bits, once they are capped. */
static const double LARGEST = 4e18;

bool parse_number(const char **text, double *out)
{
    char *end;
    *out = strtod(*text, &end);
    bool is_plain = end > *text && end == *text + strspn(*text, "0123456789.");
    *text = end;
    return is_plain;
}

bool parse_size(const char **text, double *bytes)
{
    static const char units[] = "KMGT";
    if (!parse_number(text, bytes))
        return false;
    const char *unit = **text != '\0' ? strchr(units, toupper((unsigned char)**text)) : NULL;
    if (unit != NULL) {
        *bytes = ldexp(*bytes, 10 * (int)(unit - units + 1));
        *text += 1 + ((*text)[1] == 'i');
    }
    *text += toupper((unsigned char)**text) == 'B';
    *bytes = fmin(*bytes, LARGEST);
    return true;
}

bool parse_duration(const char **text, int64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = { { "ms", 1e6 }, { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 }, { "", 1e9 } };
    double sum = 0;
    do {
        double number;
        if (!parse_number(text, &number))
            return false;
        size_t i = 0;
        while (strncmp(*text, units[i].name, strlen(units[i].name)) != 0)
            i++;
        *text += strlen(units[i].name);
        sum += number * units[i].nanoseconds;
    } while (isdigit((unsigned char)**text));
    *nanoseconds = (int64_t)fmin(sum, LARGEST);
    return true;
}
