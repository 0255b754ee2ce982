/*
 * The report for a GitHub issue. All of it stands in code blocks, where nothing is markup. The first section is open
 * and the others are folded. Long ones are cut until the whole fits.
 */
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
    FILE *stream;
    struct cf_arena arena;
    struct cf_text laid_out;
    struct goc_plain plain;
    CF_VEC(struct block) blocks;
    size_t section_depth;
    size_t sections;
    size_t continuations;
    bool owes_blank_line;
    bool failed;
};

static void begin_block(struct markdown_writer *md, bool folded, const char *title)
{
    struct block block = { cf_text_begin(&md->arena), cf_text_begin(&md->arena), .fence = 3, .folded = folded };
    goc_append_label(&block.title, title);
    md->failed |= CF_PUSH(&md->arena, &md->blocks, block) != CF_OK;
}

static void begin(void *self, FILE *stream, const struct goc_doc_options *options)
{
    (void)options;
    struct markdown_writer *md = self;
    md->stream = stream;
    md->laid_out = cf_text_begin(&md->arena);
    md->plain.out = &md->laid_out;
    begin_block(md, false, "");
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

static void add_laid_out(struct markdown_writer *md)
{
    if (md->failed || md->laid_out.failed)
        return;
    struct block *block = &md->blocks.items[md->blocks.len - 1];
    if (md->owes_blank_line && block->lines > 0)
        add_line(block, "", 0);
    md->owes_blank_line = false;
    for (size_t at = 0, size; at < md->laid_out.len; at += size + 1) {
        size = strcspn(md->laid_out.data + at, "\n");
        add_line(block, md->laid_out.data + at, size);
    }
    md->laid_out.len = 0;
}

static void line(void *self, struct goc_spans spans)
{
    struct markdown_writer *md = self;
    md->continuations = spans.continuation ? md->continuations + 1 : 0;
    if (spans.len == 0)
        md->owes_blank_line = true;
    if (spans.len == 0 || md->continuations > MAX_CONTINUATIONS)
        return;
    if (md->continuations == MAX_CONTINUATIONS)
        goc_append_markup(&md->laid_out, "    ... more lines left out\n");
    else
        goc_plain_line(&md->plain, spans);
    add_laid_out(md);
}

static void table(void *self, const struct goc_table *rows)
{
    struct markdown_writer *md = self;
    goc_plain_table(&md->plain, rows);
    add_laid_out(md);
}

static void begin_section(void *self, const char *title)
{
    struct markdown_writer *md = self;
    md->owes_blank_line = true;
    if (md->section_depth++ == 0) {
        begin_block(md, md->sections++ > 0, title);
        return;
    }
    cf_text_printf(&md->laid_out, "-- %s\n", title);
    add_laid_out(md);
}

static void end_section(void *self)
{
    struct markdown_writer *md = self;
    md->owes_blank_line = true;
    if (--md->section_depth == 0)
        begin_block(md, false, "");
}

static void begin_group(void *self, struct goc_spans title)
{
    struct markdown_writer *md = self;
    line(self, title);
    md->plain.depth++;
}

static void end_group(void *self)
{
    struct markdown_writer *md = self;
    md->plain.depth--;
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
    bool failed = md->failed || md->laid_out.failed;
    CF_EACH (block, &md->blocks)
        failed |= block->title.failed || block->text.failed;
    share_room(md);
    CF_EACH (block, &md->blocks)
        if (!failed && block->room > overhead(block))
            write_block(md->stream, block);
    cf_arena_fini(&md->arena);
    return failed ? CF_NO_MEMORY : CF_OK;
}

const struct goc_writer goc_markdown_writer = {
    .size = sizeof(struct markdown_writer),
    .begin = begin,
    .end = end,
    .begin_section = begin_section,
    .end_section = end_section,
    .begin_group = begin_group,
    .end_group = end_group,
    .line = line,
    .table = table,
};
