#include "analyzer/write/html/pictures.h"

#include "analyzer/write/markup.h"
#include "corefile/base/vec.h"

/* Without printf's %f, which follows the calling program's locale. */
static void append_width(struct cf_text *out, uint64_t part, uint64_t whole)
{
    unsigned permille = whole > 0 ? (unsigned)((double)part * 1000 / (double)whole) : 0;
    cf_text_printf(out, " style=\"width:%u.%u%%\">", permille / 10, permille % 10);
}

void goc_append_bar_chart(struct cf_text *out, const char *title, const struct goc_bar *bars, size_t count)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = CF_MAX(longest, bars[i].used);
    goc_append_markup(out, "<figure><figcaption>");
    goc_append_label(out, title);
    goc_append_markup(out, "</figcaption><div class=bars>");
    for (const struct goc_bar *bar = bars; bar < bars + count; bar++) {
        goc_append_markup(out, "<span>");
        goc_append_label(out, bar->label);
        cf_text_printf(out, "</span><div class=\"bar%s\"><div", bar->total > 0 ? " track" : "");
        append_width(out, bar->used, bar->total > 0 ? CF_MAX(bar->total, bar->used) : longest);
        cf_text_printf(out, "</div></div><span class=r>%s", goc_human_size(bar->used).text);
        if (bar->total > 0)
            cf_text_printf(out, "<i class=d> of %s</i>", goc_human_size(bar->total).text);
        goc_append_markup(out, "</span>");
    }
    goc_append_markup(out, "</div></figure>");
}
