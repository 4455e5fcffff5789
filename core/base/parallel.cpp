#include "core/base/parallel.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace shardscape {

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work)
{
    // By default an exception elsewhere would end a nested loop early and silently, with results missing.
    tbb::task_group_context isolated(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, work, isolated);
}

void withThreads(int threads, const std::function<void()>& work)
{
    const int cores = tbb::info::default_concurrency();
    tbb::task_arena(threads > 0 ? std::min(threads, cores) : cores).execute(work);
}

} // namespace shardscape
