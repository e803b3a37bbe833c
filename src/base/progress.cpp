#include "base/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/process.hpp"
#include "base/text.hpp"

namespace pawl {

void show_progress(std::string_view activity) {
  static const bool on_terminal = ::isatty(STDERR_FILENO) != 0 && env_value("TERM") != "dumb";
  if (!on_terminal) return;
  winsize size{};
  const std::size_t width = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 8 ? size.ws_col : 80;
  std::fputs(("\r\033[K" + shorten(printable(activity), width - 4)).c_str(), stderr);
}

}  // namespace pawl
