/*
 * Draws a graph as SVG. Its connected parts stand one below the other. In each, edges run from left to right, and one
 * that closes a cycle or skips a column runs underneath.
 */
#include "analyzer/write/html/pictures.h"

#include "analyzer/write/markup.h"
#include "analyzer/write/visible.h"
#include "corefile/base/vec.h"

enum {
    MAX_NODES = 120,
    LONGEST_LABEL = 44,
    CHARACTER_WIDTH = 73, /* in tenths of a pixel; all else is in pixels */
    LINE_HEIGHT = 16,
    PADDING = 10,
    COLUMN_GAP = 84,
    ROW_GAP = 14,
    LANE_HEIGHT = 20,
    MARGIN = 24
};

enum visit {
    UNVISITED,
    ON_PATH,
    VISITED
};

struct box {
    size_t part; /* the first node of its connected part */
    size_t column;
    enum visit visit;
    int x;
    int y;
    int width;
    int height;
};

struct drawing {
    const struct goc_graph *graph;
    size_t count;
    struct box boxes[MAX_NODES];
    size_t finished[MAX_NODES]; /* nodes in the order in which the search left them */
    size_t finished_count;
    struct cf_text body;
    int width;
    int height;
};

static bool is_drawn(const struct drawing *drawing, const struct goc_graph_edge *edge)
{
    return edge->from < drawing->count && edge->to < drawing->count;
}

static const struct goc_graph_edge *next_edge(const struct drawing *drawing, size_t *index)
{
    while (*index < drawing->graph->edge_count)
        if (is_drawn(drawing, &drawing->graph->edges[(*index)++]))
            return &drawing->graph->edges[*index - 1];
    return NULL;
}

static void find_parts(struct drawing *drawing)
{
    struct box *boxes = drawing->boxes;
    for (size_t i = 0; i < drawing->count; i++)
        boxes[i].part = i;
    const struct goc_graph_edge *edge;
    for (size_t e = 0; (edge = next_edge(drawing, &e)) != NULL;) {
        size_t kept = CF_MIN(boxes[edge->from].part, boxes[edge->to].part);
        size_t merged = CF_MAX(boxes[edge->from].part, boxes[edge->to].part);
        for (size_t i = 0; i < drawing->count; i++)
            boxes[i].part = boxes[i].part == merged ? kept : boxes[i].part;
    }
}

static void search_from(struct drawing *drawing, size_t node)
{
    if (drawing->boxes[node].visit != UNVISITED)
        return;
    drawing->boxes[node].visit = ON_PATH;
    const struct goc_graph_edge *edge;
    for (size_t e = 0; (edge = next_edge(drawing, &e)) != NULL;)
        if (edge->from == node)
            search_from(drawing, edge->to);
    drawing->finished[drawing->finished_count++] = node;
}

static bool is_source(const struct drawing *drawing, size_t node)
{
    const struct goc_graph_edge *edge;
    for (size_t e = 0; (edge = next_edge(drawing, &e)) != NULL;)
        if (edge->to == node)
            return false;
    return true;
}

/* In reverse order of finishing, only an edge that closes a cycle leads to a node that was met before. */
static void assign_columns(struct drawing *drawing)
{
    for (size_t i = 0; i < drawing->count; i++)
        if (is_source(drawing, i))
            search_from(drawing, i);
    for (size_t i = 0; i < drawing->count; i++)
        search_from(drawing, i);
    struct box *boxes = drawing->boxes;
    for (size_t i = drawing->count; i-- > 0;) {
        size_t node = drawing->finished[i];
        boxes[node].visit = VISITED;
        const struct goc_graph_edge *edge;
        for (size_t e = 0; (edge = next_edge(drawing, &e)) != NULL;)
            if (edge->from == node && boxes[edge->to].visit != VISITED)
                boxes[edge->to].column = CF_MAX(boxes[edge->to].column, boxes[node].column + 1);
    }
}

/* Cuts the next line from a label; a long one keeps its end, which tells more. NULL past the last. */
static const char *next_line(struct cf_arena *arena, const char **label)
{
    if (*label == NULL || **label == '\0')
        return NULL;
    const char *line = *label;
    size_t size = strcspn(line, "\n");
    *label += size + (line[size] == '\n');
    size_t skipped = size > LONGEST_LABEL ? goc_utf8_prefix(line, size, size - LONGEST_LABEL + 3) : 0;
    return cf_arena_printf(arena, "%s%.*s", skipped > 0 ? "..." : "", (int)(size - skipped), line + skipped);
}

static void measure(struct drawing *drawing, size_t node)
{
    struct box *box = &drawing->boxes[node];
    const char *label = drawing->graph->nodes[node].label;
    box->height = PADDING;
    for (const char *line; (line = next_line(drawing->body.arena, &label)) != NULL; box->height += LINE_HEIGHT)
        box->width = CF_MAX(box->width, (int)goc_text_width(line, strlen(line)) * CHARACTER_WIDTH / 10);
    box->width += 2 * PADDING;
}

/* Gives the bottom of the part. */
static int place_part(struct drawing *drawing, size_t part, int top)
{
    int widths[MAX_NODES] = { 0 };
    int heights[MAX_NODES] = { 0 };
    int tallest = 0;
    struct box *end = drawing->boxes + drawing->count;
    for (struct box *box = drawing->boxes; box < end; box++) {
        if (box->part != part)
            continue;
        box->y = heights[box->column];
        heights[box->column] += box->height + ROW_GAP;
        widths[box->column] = CF_MAX(widths[box->column], box->width);
        tallest = CF_MAX(tallest, heights[box->column]);
    }
    for (struct box *box = drawing->boxes; box < end; box++) {
        if (box->part != part)
            continue;
        box->y += top + (tallest - heights[box->column]) / 2;
        box->x = MARGIN;
        for (size_t column = 0; column < box->column; column++)
            box->x += widths[column] + COLUMN_GAP;
        box->width = widths[box->column];
        drawing->width = CF_MAX(drawing->width, box->x + box->width + MARGIN);
    }
    return top + tallest;
}

static void draw_text(struct cf_text *out, int x, int y, const char *text)
{
    cf_text_printf(out, "<text x=\"%d\" y=\"%d\">", x, y);
    goc_append_label(out, text);
    goc_append_markup(out, "</text>");
}

static void draw_node(struct cf_text *out, const struct goc_graph_node *node, const struct box *box)
{
    cf_text_printf(out, "<g class=\"node%s\"><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"%d\"/>",
                   node->alert ? " alert" : "", box->x, box->y, box->width, box->height, node->resource ? 0 : 12);
    const char *label = node->label;
    int y = box->y + LINE_HEIGHT + 1;
    for (const char *line; (line = next_line(out->arena, &label)) != NULL; y += LINE_HEIGHT)
        draw_text(out, box->x + box->width / 2, y, line);
    goc_append_markup(out, "</g>");
}

/* An edge that runs underneath takes the lane at `bottom`, and moves that down. */
static void draw_edge(struct drawing *drawing, const struct goc_graph_edge *edge, int *bottom)
{
    struct cf_text *out = &drawing->body;
    const struct box *from = &drawing->boxes[edge->from];
    const struct box *to = &drawing->boxes[edge->to];
    int x1 = from->x + from->width;
    int y1 = from->y + from->height / 2;
    int y2 = to->y + to->height / 2;
    int middle = (x1 + to->x) / 2;
    int label_y = (y1 + y2) / 2 - 5;
    cf_text_printf(out, "<g class=\"edge%s\"><path d=\"M%d %d", edge->alert ? " alert" : "", x1, y1);
    if (to->column == from->column + 1) {
        cf_text_printf(out, "C%d %d %d %d %d %d", middle, y1, middle, y2, to->x - 6, y2);
    } else {
        y2 += to->height / 4;
        cf_text_printf(out, "h%dV%dH%dV%dH%d", MARGIN / 2, *bottom + 6, to->x - MARGIN + 6, y2, to->x - 6);
        label_y = *bottom + 10;
        *bottom += LANE_HEIGHT;
    }
    cf_text_printf(out, "\"/><polygon points=\"%d,%d %d,%d %d,%d\"/>", to->x, y2, to->x - 8, y2 - 4, to->x - 8, y2 + 4);
    draw_text(out, middle, label_y, edge->label);
    goc_append_markup(out, "</g>");
}

static void draw_part(struct drawing *drawing, size_t part)
{
    int bottom = place_part(drawing, part, drawing->height + PADDING);
    const struct goc_graph_edge *edge;
    for (size_t e = 0; (edge = next_edge(drawing, &e)) != NULL;)
        if (drawing->boxes[edge->from].part == part)
            draw_edge(drawing, edge, &bottom);
    for (size_t i = 0; i < drawing->count; i++)
        if (drawing->boxes[i].part == part)
            draw_node(&drawing->body, &drawing->graph->nodes[i], &drawing->boxes[i]);
    drawing->height = bottom;
}

void goc_append_graph(struct cf_text *out, const struct goc_graph *graph)
{
    struct drawing drawing = { graph, CF_MIN(graph->node_count, (size_t)MAX_NODES), .body = cf_text_begin(out->arena) };
    find_parts(&drawing);
    assign_columns(&drawing);
    for (size_t i = 0; i < drawing.count; i++)
        measure(&drawing, i);
    for (size_t i = 0; i < drawing.count; i++)
        if (drawing.boxes[i].part == i)
            draw_part(&drawing, i);
    cf_text_printf(out, "<figure><svg role=\"img\" aria-label=\"Wait graph\" width=\"%d\" viewBox=\"0 0 %d %d\">",
                   drawing.width, drawing.width, drawing.height);
    cf_text_append(out, drawing.body.data, drawing.body.len);
    goc_append_markup(out, "</svg>");
    if (drawing.count < graph->node_count)
        cf_text_printf(out, "<p class=d>%zu more nodes are not drawn.</p>", graph->node_count - drawing.count);
    goc_append_markup(out, "</figure>");
    out->failed |= drawing.body.failed;
}
