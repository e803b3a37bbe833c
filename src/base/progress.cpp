#include "base/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <cstdio>
#include <mutex>

#include "base/clock.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace pawl {
namespace {

std::mutex bar_mutex;
std::string bar;

std::string last_activity;

bool is_on_terminal() {
  static const bool answer = ::isatty(STDERR_FILENO) != 0 && env_value("TERM") != "dumb";
  return answer;
}

}  // namespace

void keep_progress_going() {
  constexpr Seconds interval = 30;
  static Stopwatch since_last;
  const std::scoped_lock lock(bar_mutex);
  if (is_on_terminal() || (bar.empty() && last_activity.empty()) || since_last.elapsed() < interval) return;
  since_last = {};
  std::fputs((std::string(trim(bar + printable(last_activity))) + "\n").c_str(), stderr);
}

void show_progress(std::string_view activity) {
  if (!is_on_terminal()) {
    {
      const std::scoped_lock lock(bar_mutex);
      last_activity = activity;
    }
    return keep_progress_going();
  }
  winsize size{};
  const std::size_t width = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 8 ? size.ws_col : 80;
  const std::scoped_lock lock(bar_mutex);
  std::fputs(("\r\033[K" + shorten(bar + printable(activity), width - 4)).c_str(), stderr);
}

ProgressBar::~ProgressBar() {
  const std::scoped_lock lock(bar_mutex);
  bar.clear();
}

void ProgressBar::advance(std::size_t steps, std::string_view subject) {
  constexpr std::size_t width = 10;
  const std::size_t done = std::min(total_, done_ += steps);
  {
    const std::scoped_lock lock(bar_mutex);
    const std::string filled(width * done / std::max<std::size_t>(total_, 1), '#');
    bar = fmt::format("[{:<{}}] {}/{} ", filled, width, done, count_of(total_, unit_));
    const Seconds left =
        done == 0 ? 0 : watch_.elapsed() * static_cast<double>(total_ - done) / static_cast<double>(done);
    if (left >= 1)
      bar += left < 100 ? fmt::format("({:.0f} s left) ", left) : fmt::format("({:.0f} min left) ", left / 60);
    if (!subject.empty()) bar += printable(subject) + ": ";
  }
  show_progress("");
}

}  // namespace pawl
