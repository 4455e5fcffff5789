#include "core/base/parallel.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>

namespace shardscape {

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work)
{
    if (count == 1 || tbb::this_task_arena::max_concurrency() == 1) {
        for (std::size_t index = 0; index < count; ++index) {
            work(index);
        }
        return;
    }
    // By default an exception elsewhere would end a nested loop early and silently, with results missing.
    tbb::task_group_context isolated(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, work, isolated);
}

void sideBySide(const std::function<void()>& first, const std::function<void()>& second)
{
    tbb::task_group_context isolated(tbb::task_group_context::isolated);
    tbb::task_group group(isolated);
    group.run(second);
    try {
        first();
    } catch (...) {
        group.cancel();
        group.wait();
        throw;
    }
    group.wait();
}

int usableThreads(int threads)
{
    const int cores = tbb::info::default_concurrency();
    return threads > 0 ? std::min(threads, cores) : cores;
}

void withThreads(int threads, const std::function<void()>& work)
{
    tbb::task_arena(usableThreads(threads)).execute(work);
}

} // namespace shardscape
