#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/section.h"

char *goc_finding_text(const struct goc_report *report, const struct goc_finding *finding)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL)
        return NULL;
    struct goc_doc *doc;
    struct goc_doc_options options = { .redact = report->options->redact, .conceal = report->digest };
    enum cf_status status = goc_doc_open(&goc_text_writer, stream, &options, &doc);
    if (status == CF_OK) {
        finding->kind->present(report, finding, doc);
        status = goc_doc_close(doc);
    }
    if (fclose(stream) == 0 && status == CF_OK)
        return text;
    free(text);
    return NULL;
}

static void describe_words(struct goc_sink *out, char *text)
{
    char *rest = text;
    goc_put_name(out, "summary", strsep(&rest, "\n"));
    goc_begin_list(out, "evidence");
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;)
        if (line[0] != '\0')
            goc_put_name(out, NULL, line + strspn(line, " "));
    goc_end_list(out);
}

static void describe_ids(struct goc_sink *out, const char *key, const struct goc_ids *ids)
{
    goc_begin_list(out, key);
    CF_EACH (id, &ids->all)
        goc_put_count(out, NULL, *id);
    goc_end_list(out);
}

static void describe_finding(const struct goc_report *report, struct goc_sink *out, const struct goc_finding *finding)
{
    goc_begin_record(out, NULL);
    goc_put_name(out, "kind", finding->kind->name);
    goc_put_name(out, "certainty", goc_certainty_name(finding->certainty));
    char *text = goc_finding_text(report, finding);
    describe_words(out, text);
    free(text);
    describe_ids(out, "goroutines", &finding->goroutines);
    describe_ids(out, "victims", &finding->victims);
    goc_describe_call(out, "frame", finding->call);
    goc_put_name(out, "next", finding->next);
    goc_end_record(out);
}

void goc_describe_findings(const struct goc_report *report, const void *view, struct goc_sink *out)
{
    const struct goc_findings *findings = view;
    goc_begin_list(out, "findings");
    CF_EACH (finding, &findings->all)
        describe_finding(report, out, finding);
    goc_end_list(out);
    goc_begin_list(out, "undecided");
    CF_EACH (undecided, &findings->undecided) {
        goc_begin_record(out, NULL);
        goc_put_name(out, "question", undecided->question);
        goc_put_name(out, "reason", undecided->reason);
        describe_ids(out, "goroutines", &undecided->goroutines);
        goc_end_record(out);
    }
    goc_end_list(out);
}
