#include "adopt/schedule.hpp"

#include <fmt/format.h>

#include "base/interrupt.hpp"

namespace pawl {

bool Schedule::run_in_time(const std::function<void()>& work, double share) {
  const Seconds left = time_ - watch_.elapsed();
  if (time_ > 0 && left <= 0) return false;
  try {
    const Deadline deadline(time_ > 0 ? left * share : 0);
    work();
    return true;
  } catch (const Interrupted&) {
    throw_if_interrupted();
    return false;
  }
}

void Schedule::run(Queue& waiting, std::size_t takers, const std::function<void(const Fixes&)>& work) {
  // Few keep the loss at an interrupt small. One by one, several takers end together.
  const std::size_t most_at_once = takers > 1 ? 1 : 8;
  std::set<const Fix*> put_off;
  while (!waiting.empty()) {
    const Seconds left = time_ - watch_.elapsed();
    // With a limit, the first one shows how many fit in a small part of it.
    const std::size_t count =
        time_ <= 0 ? most_at_once
        : each_ == 0
            ? 1
            : std::clamp<std::size_t>(static_cast<std::size_t>(std::max(0.0, left / 4 / each_)), 1, most_at_once);
    Fixes some;
    for (; !waiting.empty() && some.size() < count && (some.empty() || !put_off.contains(waiting.front()));
         waiting.pop_front())
      some.push_back(waiting.front());
    const Account& first = *some.front()->account;
    bar_.value().advance(0, short_commit(first.commit) + (some.size() > 1 ? fmt::format(" and {} more", some.size() - 1)
                                                                          : " " + shorten(first.subject, 30)));
    const Stopwatch watch;
    const bool is_last_try = put_off.contains(some.front());
    if (run_in_time([&] { work(some); }, waiting.empty() ? 1 : 0.5)) {
      each_ = watch.elapsed() / static_cast<double>(some.size());
      bar_.value().advance(std::ranges::count_if(some, [](const Fix* fix) {
        return fix->account->state != Account::State::inconclusive || !fix->doubt.empty();
      }));
      continue;
    }
    for (Fix* fix : is_last_try ? Fixes() : some) {
      // Of its tests, some were taken up and not finished.
      fix->tried.clear();
      put_off.insert(fix);
      waiting.push_back(fix);
    }
  }
}

}  // namespace pawl
