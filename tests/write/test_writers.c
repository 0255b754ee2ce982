#include "tests/support/unit.h"

#include "analyzer/write/doc.h"
#include "analyzer/write/sink.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *written;
static size_t written_size;

static int forget(void **state)
{
    (void)state;
    free(written);
    written = NULL;
    return 0;
}

static const char *json_of(void (*describe)(struct goc_sink *), struct goc_sink_options options)
{
    struct goc_sink *out;
    forget(NULL);
    FILE *stream = open_memstream(&written, &written_size);
    assert_int_equal(goc_sink_open(stream, options, &out), CF_OK);
    goc_begin_record(out, NULL);
    describe(out);
    goc_end_record(out);
    assert_int_equal(goc_sink_close(out), CF_OK);
    fclose(stream);
    return written;
}

static const char *document_of(const struct goc_writer *writer, void (*present)(struct goc_doc *), bool redact)
{
    struct goc_doc *doc;
    struct goc_doc_options options = { .title = "<title>", .redact = redact };
    forget(NULL);
    FILE *stream = open_memstream(&written, &written_size);
    assert_int_equal(goc_doc_open(writer, stream, &options, &doc), CF_OK);
    present(doc);
    assert_int_equal(goc_doc_close(doc), CF_OK);
    fclose(stream);
    return written;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; *text != '\0'; text++)
        count += *text == *part && strncmp(text, part, strlen(part)) == 0;
    return count;
}

static void describe_extremes(struct goc_sink *out)
{
    goc_put_int(out, "i", INT64_MIN);
    goc_put_count(out, "u", UINT64_MAX);
    goc_put_count(out, "safe", GOC_MAX_EXACT);
    goc_put_counts(out, "l", (const uint64_t[]){ 1, GOC_MAX_EXACT + 1 }, 2);
    goc_put_addr(out, "a", 0);
    goc_put_real(out, "r", 0.1);
    goc_put_real(out, "n", NAN);
    /* A stray byte, a surrogate, an overlong NUL; then ESC, CSI and a direction mark, which are valid. */
    goc_put_text(out, "t", "\xff\xed\xa0\x80\xc0\x80 \033\u00e9\xc2\x9b\xe2\x80\x8f\"");
    goc_put_names(out, "e", NULL, 0);
}

static void json_is_exact_and_always_valid(void **state)
{
    (void)state;
    assert_string_equal(
        json_of(describe_extremes, (struct goc_sink_options){ .one_line = true }),
        "{\"i\":-9223372036854775808,\"i_exact\":\"-9223372036854775808\","
        "\"u\":18446744073709551615,\"u_exact\":\"18446744073709551615\",\"safe\":9007199254740991,"
        "\"l\":[1,9007199254740992],\"l_exact\":[\"1\",\"9007199254740992\"],\"a\":\"0x0\",\"r\":0.1,\"n\":null,"
        "\"t\":\"\\\\xff\\\\xed\\\\xa0\\\\x80\\\\xc0\\\\x80 \\u001B\u00e9\\u009b\\u200f\\\"\",\"e\":[]}\n");
}

static int descriptions;

static void describe_item(struct goc_sink *out, const void *item)
{
    descriptions++;
    goc_begin_record(out, NULL);
    goc_put_text(out, "text", item);
    goc_put_word(out, "word", 7);
    goc_put_text_pair(out, item, item);
    goc_put_name(out, "name", "main.f");
    goc_end_record(out);
}

static void describe_twice(struct goc_sink *out)
{
    static const char item[] = "secret";
    goc_put_shared(out, "a", item, describe_item);
    goc_put_shared(out, "b", item, describe_item);
}

static void shared_values_are_described_once_and_redacted_too(void **state)
{
    (void)state;
    assert_string_equal(json_of(describe_twice, (struct goc_sink_options){ .redact = true, .one_line = true }),
                        "{\"a\":{\"text\":null,\"word\":null,\"name\":\"main.f\"},"
                        "\"b\":{\"text\":null,\"word\":null,\"name\":\"main.f\"}}\n");
    assert_int_equal(descriptions, 1);
}

static void present_sample(struct goc_doc *doc)
{
    goc_begin_section(doc, "First");
    goc_say(doc, GOC_ALERT, "PANIC ");
    goc_line(doc, GOC_DATA, "%s", "<b>```\033[2J\r\xff\n== Fake");
    goc_end_section(doc);
    goc_begin_section(doc, "Second");
    goc_begin_group(doc);
    goc_line(doc, GOC_PLAIN, "group");
    goc_begin_table(doc, "Name|>Size");
    goc_cell(doc, GOC_DATA, "\u65e5\u672c\n");
    goc_cell(doc, GOC_PLAIN, "1");
    goc_cell(doc, GOC_TYPE, "x");
    goc_end_group(doc);
    goc_end_section(doc);
}

static void text_shows_data_as_text(void **state)
{
    (void)state;
    assert_string_equal(document_of(&goc_text_writer, present_sample, false),
                        "== First\nPANIC <b>```\\x1b[2J\\r\\xff\n    | == Fake\n\n"
                        "== Second\ngroup\n  Name    Size\n  \u65e5\u672c\\n     1\n  x\n");
    assert_string_equal(
        document_of(&goc_text_writer, present_sample, true),
        "== First\nPANIC [redacted]\n\n== Second\ngroup\n  Name        Size\n  [redacted]     1\n  x\n");
}

static void markdown_fences_outgrow_backticks(void **state)
{
    (void)state;
    const char *markdown = document_of(&goc_markdown_writer, present_sample, false);
    assert_ptr_equal(strstr(markdown, "### First\n\n````text\nPANIC <b>```"), markdown);
    assert_non_null(strstr(markdown, "\n````\n\n<details>\n<summary>Second</summary>\n\n```text\ngroup\n"));
}

static void present_flood(struct goc_doc *doc)
{
    static char backticks[70000];
    memset(backticks, '`', sizeof backticks - 1);
    for (int section = 0; section < 8; section++) {
        goc_begin_section(doc, "Section");
        goc_line(doc, GOC_DATA, "%s", section % 2 == 0 ? backticks : "");
        for (int line = 0; line < (section == 7 ? 3 : 5000); line++)
            goc_line(doc, GOC_PLAIN, "section %d line %d \u00e9", section, line);
        goc_end_section(doc);
    }
}

static void markdown_fits_an_issue_and_keeps_short_sections_whole(void **state)
{
    (void)state;
    const char *markdown = document_of(&goc_markdown_writer, present_flood, false);
    assert_in_range(strlen(markdown), 50000, 65536);
    assert_non_null(strstr(markdown, "section 0 line 500 "));
    assert_non_null(strstr(markdown, "section 7 line 2 "));
    assert_int_equal(occurrences(markdown, "more lines did not fit"), 7);
    assert_int_equal(occurrences(markdown, "</details>"), 7);
}

static void present_pictures(struct goc_doc *doc)
{
    const struct goc_graph_node nodes[] = { { "g1\n<i>", false, true }, { "mu", true, true }, { "alone" } };
    const struct goc_graph_edge edges[] = { { 0, 1, "waits" }, { 1, 0, "held by" }, { 1, 1, NULL }, { 0, 9, "lost" } };
    const struct goc_bar bars[] = { { "<T>", 25, 100 }, { "none", 0, 0 } };
    present_sample(doc);
    goc_graph_picture(doc, &(struct goc_graph){ nodes, CF_COUNT(nodes), edges, CF_COUNT(edges) });
    goc_bar_chart(doc, "Sizes", bars, CF_COUNT(bars));
}

static void html_escapes_text_and_draws_pictures(void **state)
{
    (void)state;
    const char *html = document_of(&goc_html_writer, present_pictures, false);
    assert_non_null(strstr(html, "<title>&lt;title&gt;</title>"));
    assert_non_null(strstr(html, "&lt;b&gt;&#96;&#96;&#96;\\x1b[2J"));
    assert_non_null(strstr(html, ">&lt;i&gt;</text>"));
    assert_non_null(strstr(html, "<span>&lt;T&gt;</span><div class=\"bar track\"><div style=\"width:25.0%\">"));
    assert_int_equal(occurrences(html, "<rect "), 3);
    assert_int_equal(occurrences(html, "<path "), 3);
}

static void present_wide_icicle(struct goc_doc *doc)
{
    static struct goc_icicle_node nodes[100000] = { { "", "root", .value = UINT32_MAX } };
    for (size_t i = 1; i < CF_COUNT(nodes); i++)
        nodes[i] = (struct goc_icicle_node){ "", i == 1 ? "smallest" : "other", .value = i };
    nodes[CF_COUNT(nodes) - 1].name = "largest";
    goc_icicle_chart(doc, &(struct goc_icicle){ "Wide", nodes, CF_COUNT(nodes) });
}

static void an_icicle_chart_leaves_out_its_smallest_nodes(void **state)
{
    (void)state;
    const char *html = document_of(&goc_html_writer, present_wide_icicle, false);
    assert_in_range(strstr(html, "</template>") - strstr(html, "<template>"), 1 << 20, (1 << 20) + 100);
    assert_non_null(strstr(html, " largest\n"));
    assert_null(strstr(html, " smallest\n"));
}

static void numbers_read_well(void **state)
{
    (void)state;
    assert_string_equal(goc_human_size(1023).text, "1023 B");
    assert_string_equal(goc_human_size((1 << 20) - 1).text, "1 MiB");
    assert_string_equal(goc_human_size(23173530).text, "22.1 MiB");
    assert_string_equal(goc_human_size(UINT64_MAX).text, "16 EiB");
    assert_string_equal(goc_human_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(goc_human_duration(0).text, "0s");
    assert_string_equal(goc_human_duration(-1500000).text, "-1.5ms");
    assert_string_equal(goc_human_duration(3599000000000).text, "59m59s");
    assert_string_equal(goc_human_duration(INT64_MIN).text, "-2562047h47m");
    assert_string_equal(goc_human_time(1772334000).text, "2026-03-01T03:00:00Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_exact_and_always_valid),
        cmocka_unit_test(shared_values_are_described_once_and_redacted_too),
        cmocka_unit_test(text_shows_data_as_text),
        cmocka_unit_test(markdown_fences_outgrow_backticks),
        cmocka_unit_test(markdown_fits_an_issue_and_keeps_short_sections_whole),
        cmocka_unit_test(html_escapes_text_and_draws_pictures),
        cmocka_unit_test(an_icicle_chart_leaves_out_its_smallest_nodes),
        cmocka_unit_test(numbers_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
