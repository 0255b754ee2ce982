/* A row of the table of options (option_table.c), and the ways to parse a value. */
#pragma once

#include "analyzer/api/handles.h"

struct goc_option;

/* `field` is the option's own member of `options`, and `value` lasts as long as they do. */
typedef enum cf_status goc_option_parser(const struct goc_option *option, const char *value, gocore_options *options,
                                         void *field, struct cf_error *error);

goc_option_parser goc_parse_flag;    /* bool */
goc_option_parser goc_parse_text;    /* const char * */
goc_option_parser goc_parse_texts;   /* goc_text_list, which it adds to */
goc_option_parser goc_parse_number;  /* int64_t, from `least` up */
goc_option_parser goc_parse_ids;     /* replaces report.ids, and sets report.goroutine */
goc_option_parser goc_parse_seconds; /* int64_t, in milliseconds */
goc_option_parser goc_parse_choice;  /* unsigned: the index of one of its choices */
goc_option_parser goc_parse_choices; /* unsigned: a bit for each that is listed, by its index */

/* Lists of commands are names separated by spaces. */
struct goc_option {
    gocore_option shown;      /* one without help is only for programs, and stands after all others */
    goc_option_parser *parse; /* NULL in a row that only words another row's help for some commands */
    size_t field;             /* an offset in gocore_options; 0 if only gocore_options_get reads it */
    const char *commands;     /* it is for these, */
    unsigned group;           /* and for those that have all of these goc_command_flag bits, */
    const char *except;       /* but not for these */
    const char *required_by;
    unsigned adds; /* goc_command_flag bits that it adds to the command's */
    int64_t least;
};

/* It ends with a zeroed row. */
extern const struct goc_option goc_option_table[];

/* `words` may be NULL. */
bool goc_has_word(const char *words, const char *word);
