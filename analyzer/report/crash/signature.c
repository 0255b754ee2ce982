#include "analyzer/report/crash/signature.h"

#include "analyzer/analysis/signature/signature.h"
#include "analyzer/analysis/signature/stack_counter.h"

void goc_describe_crash_signature(struct goc_sink *out, struct goc_target *target)
{
    struct goc_signature signature = goc_crash_signature(target);
    struct goc_stack_counter counter = goc_stack_counter(target);
    goc_put_name(out, "signature", signature.hash);
    goc_put_names(out, "signature_parts", signature.parts.items, signature.parts.len);
    goc_put_names(out, "stack_counter", counter.lines.items, counter.lines.len);
}
