#include "crash_frame.h"

bool find_crash_frame(gocore_target *target, const gocore_goroutine *goroutine, size_t *index)
{
    const gocore_goroutine *crashed = gocore_crash_goroutine(target);
    const gocore_frame *blamed = gocore_crash_frame(target);
    if (crashed == NULL || blamed == NULL || gocore_goroutine_id(crashed) != gocore_goroutine_id(goroutine))
        return false;
    const gocore_frame *frame;
    for (size_t i = 0; (frame = gocore_frame_at(target, goroutine, i)) != NULL; i++) {
        if (gocore_frame_pc(frame) == gocore_frame_pc(blamed) &&
            gocore_frame_line(frame) == gocore_frame_line(blamed)) {
            *index = i;
            return true;
        }
    }
    return false;
}
