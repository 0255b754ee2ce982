/* Lists a core's goroutines. Build it with: cc goroutines.c $(pkg-config --cflags --libs gocore) */
#include <gocore/gocore.h>

#include <inttypes.h>

static const char *or_unknown(const char *text)
{
    return text != NULL ? text : "?";
}

int main(int argc, char **argv)
{
    gocore_error error = { "usage: goroutines CORE [BINARY]" };
    gocore_target *target;
    if (argc < 2 || gocore_open(argv[1], argv[2], NULL, &error, &target) != GOCORE_OK) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    const gocore_goroutine *g;
    for (size_t i = 0; (g = gocore_goroutine_at(target, i)) != NULL; i++) {
        const char *reason = gocore_goroutine_wait_reason(g);
        printf("goroutine %" PRIu64 " [%s]\n", gocore_goroutine_id(g), reason ? reason : gocore_goroutine_status(g));
        const gocore_frame *frame;
        for (size_t depth = 0; (frame = gocore_frame_at(target, g, depth)) != NULL; depth++)
            printf("  %s %s:%d\n", or_unknown(gocore_frame_function(frame)), or_unknown(gocore_frame_file(frame)),
                   gocore_frame_line(frame));
    }
    gocore_close(target);
    return 0;
}
