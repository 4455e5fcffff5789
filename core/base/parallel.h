#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace shardscape {

/// Calls `work(i)` for each i below `count`, on the threads of the current search. An exception is passed on.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

/// The results of `work(i)`, in order, whichever thread made them.
template <typename Work>
auto parallelMap(std::size_t count, const Work& work)
{
    std::vector<std::invoke_result_t<Work, std::size_t>> results(count);
    parallelFor(count, [&](std::size_t index) { results[index] = work(index); });
    return results;
}

/// Runs `first` on this thread, and `second` beside it if another thread is free, or else after it. If `first` throws,
/// `second` may not start.
void sideBySide(const std::function<void()>& first, const std::function<void()>& second);

/// How many threads a search has that asks for `threads`: at most one per core, which 0 also gives.
[[nodiscard]] int usableThreads(int threads);

/// Runs `work` on this thread, with `threads` in all for its parallel loops; 0 for one per core.
void withThreads(int threads, const std::function<void()>& work);

} // namespace shardscape
