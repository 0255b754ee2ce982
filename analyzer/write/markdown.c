/*
 * The report for a GitHub issue. All of it stands in code blocks, where nothing is markup. The first section is open
 * and the others are folded. Long ones are cut until the whole fits.
 */
#include "analyzer/write/human.h"
#include "analyzer/write/markup.h"
#include "analyzer/write/plain.h"
#include "analyzer/write/visible.h"
#include "corefile/base/vec.h"

enum {
    BUDGET = 64000, /* bytes: GitHub takes 65,536 characters, and the sender will want to add a few lines */
    LONGEST_LINE = 2000,
    MAX_CONTINUATIONS = 50,
    BLOCK_MARKUP = 160, /* what stands around a block, but for its title and fences */
    OPEN_WEIGHT = 8     /* an open block's share of the room, against a folded one's */
};

struct block {
    struct cf_text title; /* escaped */
    struct cf_text text;
    size_t lines; /* with those that found no room in `text` */
    size_t fence;
    size_t room;
    bool folded;
};

struct markdown_writer {
    struct goc_plain plain;
    FILE *stream;
    CF_VEC(struct block) blocks;
    size_t sections;
    bool failed;
};

static void begin_block(struct markdown_writer *md, bool folded, const char *title)
{
    struct block block = { cf_text_begin(&md->plain.arena), cf_text_begin(&md->plain.arena), .fence = 3,
                           .folded = folded };
    goc_append_label(&block.title, title);
    md->failed |= CF_PUSH(&md->plain.arena, &md->blocks, block) != CF_OK;
}

static void add_line(struct block *block, const char *line, size_t size)
{
    block->lines++;
    if (block->text.len > BUDGET)
        return;
    size_t kept = goc_utf8_prefix(line, size, LONGEST_LINE);
    for (size_t at = 0, backticks = 0; at < kept; at++) {
        backticks = line[at] == '`' ? backticks + 1 : 0;
        block->fence = CF_MAX(block->fence, backticks + 1);
    }
    cf_text_append(&block->text, line, kept);
    goc_append_markup(&block->text, kept < size ? " ...\n" : "\n");
}

static void emit(void *self, const char *lines, size_t size, bool after_blank)
{
    struct markdown_writer *md = self;
    if (md->failed)
        return;
    struct block *block = &md->blocks.items[md->blocks.len - 1];
    if (after_blank && block->lines > 0)
        add_line(block, "", 0);
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strcspn(lines + at, "\n");
        add_line(block, lines + at, length);
    }
}

static void begin(void *self, FILE *stream, const struct goc_doc_options *options)
{
    (void)options;
    struct markdown_writer *md = self;
    *md = (struct markdown_writer){ { .emit = emit, .max_continuations = MAX_CONTINUATIONS }, stream };
    goc_plain_begin(&md->plain);
    begin_block(md, false, "");
}

/* An outermost section is a block, whose title stands outside the code. */
static void begin_section(void *self, const char *title)
{
    struct markdown_writer *md = self;
    bool is_block = md->plain.section_depth == 0;
    if (is_block)
        begin_block(md, md->sections++ > 0, title);
    goc_plain_begin_section(self, is_block ? "" : title);
}

static void end_section(void *self)
{
    struct markdown_writer *md = self;
    goc_plain_end_section(self);
    if (md->plain.section_depth == 0)
        begin_block(md, false, "");
}

static size_t overhead(const struct block *block)
{
    return BLOCK_MARKUP + block->title.len + 2 * block->fence;
}

static size_t room_for(const struct block *block, size_t share)
{
    size_t needed = block->lines > 0 ? block->text.len + overhead(block) : 0;
    return CF_MIN(needed, share * (block->folded ? 1 : OPEN_WEIGHT));
}

/* Finds the largest share that the blocks can each have, so that short ones stay whole. */
static void share_room(struct markdown_writer *md)
{
    size_t share = 0;
    for (size_t step = (size_t)1 << 16; step > 0; step /= 2) {
        size_t total = 0;
        CF_EACH (block, &md->blocks)
            total += room_for(block, share + step);
        share += total <= BUDGET ? step : 0;
    }
    CF_EACH (block, &md->blocks)
        block->room = room_for(block, share);
}

static void write_fence(FILE *stream, const struct block *block, const char *after)
{
    for (size_t i = 0; i < block->fence; i++)
        fputc('`', stream);
    fputs(after, stream);
}

static void write_block(FILE *stream, const struct block *block)
{
    if (block->folded)
        fprintf(stream, "<details>\n<summary>%s</summary>\n\n", cf_text_finish(&block->title));
    else if (block->title.len > 0)
        fprintf(stream, "### %s\n\n", block->title.data);
    write_fence(stream, block, "text\n");
    size_t size = 0;
    size_t lines = 0;
    for (size_t at = 0; at < block->room - overhead(block); at++) {
        if (block->text.data[at] == '\n') {
            size = at + 1;
            lines++;
        }
    }
    fwrite(block->text.data, 1, size, stream);
    write_fence(stream, block, "\n\n");
    if (lines < block->lines)
        fprintf(stream, "*%s more lines did not fit; the text and HTML formats have them.*\n\n",
                goc_human_count(block->lines - lines).text);
    if (block->folded)
        fputs("</details>\n\n", stream);
}

static enum cf_status end(void *self)
{
    struct markdown_writer *md = self;
    bool failed = md->failed || md->plain.lines.failed;
    CF_EACH (block, &md->blocks)
        failed |= block->title.failed || block->text.failed;
    share_room(md);
    CF_EACH (block, &md->blocks)
        if (!failed && block->room > overhead(block))
            write_block(md->stream, block);
    enum cf_status status = goc_plain_end(self);
    return failed ? CF_NO_MEMORY : status;
}

const struct goc_writer goc_markdown_writer = {
    .size = sizeof(struct markdown_writer),
    .begin = begin,
    .end = end,
    .begin_section = begin_section,
    .end_section = end_section,
    .begin_group = goc_plain_begin_group,
    .end_group = goc_plain_end_group,
    .line = goc_plain_line,
    .table = goc_plain_table,
};
