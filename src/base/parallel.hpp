#pragma once

#include <cstddef>
#include <functional>

namespace pawl {

/// Calls `work(i)` for each i below `count`, in order of starting, on up to `threads` threads.
/// The first exception stops new calls and is rethrown.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

}  // namespace pawl
