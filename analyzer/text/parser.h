/* Picks the dumps out of the lines that one process wrote. */
#pragma once

#include "analyzer/text/profile.h"
#include "analyzer/text/race.h"
#include "analyzer/text/traceback.h"

/* A zeroed one with `traceback.sink` is ready. Before each line, set the place of the line in `traceback`. */
struct goc_parser {
    struct goc_traceback_reader traceback;
    struct goc_race_reader race;
    struct goc_profile_reader profile;
    struct goc_preamble *pending; /* no stack has followed it yet; may be NULL */
    struct goc_learnt_prefix prefix;
    size_t foreign_lines; /* within a race report or a profile */
};

CF_MUST enum cf_status goc_parse_line(struct goc_parser *parser, char *line);

/* Hands over what is under way. */
CF_MUST enum cf_status goc_parser_end(struct goc_parser *parser);
void goc_parser_fini(struct goc_parser *parser);

/* Whether it can do without lines that begin nothing. */
bool goc_parser_is_idle(const struct goc_parser *parser);
