#include "capture/minimize.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>
#include <unordered_set>

#include "base/archive.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"

namespace pawl {
namespace {

/// Tries to remove runs of items: halves, then quarters, down to single ones.
/// `remove(first, count)` returns whether the run could go; `spent` ends the search.
void remove_runs(std::size_t size, const std::function<bool(std::size_t, std::size_t)>& remove,
                 const std::function<bool()>& spent) {
  if (size > 1 && remove(0, size)) return;
  for (std::size_t run = (size + 1) / 2; run > 0; run = run == 1 ? 0 : std::min((run + 1) / 2, (size + 1) / 2)) {
    // From the back: what follows the failure is the most likely to be idle.
    for (std::size_t end = size; end > 0 && !spent();) {
      const std::size_t count = std::min(run, end);
      end -= count;
      if (remove(end, count)) size -= count;
    }
  }
}

class Minimizer {
 public:
  Minimizer(std::string input, const StillFails& still_fails, bool json_only, Seconds budget)
      : best_(std::move(input)), still_fails_(still_fails), json_only_(json_only), budget_(budget) {}

  std::string run(Minimization& record) {
    record.from_bytes = best_.size();
    for (std::string before; before != best_ && !spent();) {
      before = best_;
      shrink_json();
      if (json_only_) continue;
      if (contains(best_, "\n"))
        shrink_pieces(
            best_, [](char last, char /*next*/) { return last == '\n'; },
            [this](const std::string& text) { return accept(text); });
      shrink_bytes();
      if (before == best_) shrink_windows();
    }
    record.runs = tried_.size();
    record.seconds = std::round(watch_.elapsed() * 1000) / 1000;
    record.stopped =
        ran_out_ ? fmt::format("the time budget of {} s ran out", budget_) : "no single step makes it smaller";
    return best_;
  }

 private:
  using Accept = std::function<bool(const std::string&)>;

  bool spent() {
    throw_if_interrupted();
    return ran_out_ = watch_.elapsed() >= budget_;
  }

  bool accept(const std::string& candidate) {
    if (candidate.size() > best_.size() || candidate == best_ || spent()) return false;
    if (!tried_.insert(sha256(candidate)).second || !still_fails_(candidate)) return false;
    best_ = candidate;
    return true;
  }

  void remove_from(std::size_t size, const std::function<bool(std::size_t, std::size_t)>& remove) {
    remove_runs(size, remove, [this] { return spent(); });
  }

  void shrink_bytes() {
    remove_from(best_.size(), [this](std::size_t first, std::size_t count) {
      return accept(std::string(best_).erase(first, count));
    });
  }

  /// Bytes that can only go together, such as an escape and what it escapes, may straddle every power of two.
  void shrink_windows() {
    constexpr std::size_t small_enough = 128;
    for (std::size_t width = 2; width <= 4 && best_.size() <= small_enough; ++width) {
      for (std::size_t first = 0; first + width <= best_.size();) {
        if (!accept(std::string(best_).erase(first, width))) ++first;
      }
    }
  }

  /// Removes whole pieces of `text`; `ends_piece` sees a byte and the one after it.
  template <typename EndsPiece>
  void shrink_pieces(std::string text, const EndsPiece& ends_piece, const Accept& accept_text) {
    std::vector<std::size_t> sizes{0};
    for (std::size_t i = 0; i < text.size(); ++i) {
      ++sizes.back();
      if (i + 1 < text.size() && ends_piece(text[i], text[i + 1])) sizes.push_back(0);
    }
    remove_from(sizes.size(), [&](std::size_t first, std::size_t count) {
      const auto begin = sizes.begin() + static_cast<std::ptrdiff_t>(first);
      const auto end = begin + static_cast<std::ptrdiff_t>(count);
      std::string shorter = std::string(text).erase(std::reduce(sizes.begin(), begin), std::reduce(begin, end));
      if (!accept_text(shorter)) return false;
      text = std::move(shorter);
      sizes.erase(begin, end);
      return true;
    });
  }

  void shrink_json() {
    auto parsed = try_parse_json(best_);
    if (!parsed || !parsed->is_structured()) return;
    root_ = std::move(*parsed);
    shrink_value(root_);
  }

  /// Puts `value` in the place of `node`, and keeps it there if the whole still fails.
  bool replace(Json& node, Json value) {
    std::swap(node, value);
    if (accept(compact_json(root_) + (json_only_ ? "\n" : ""))) return true;
    std::swap(node, value);
    return false;
  }

  void shrink_value(Json& node) {
    if (spent()) return;
    if (node.is_string()) {
      const auto ends_letter = [](char /*last*/, char next) {
        return (static_cast<unsigned char>(next) & 0xC0U) != 0x80U;
      };
      shrink_pieces(node.get<std::string>(), ends_letter, [&](const std::string& text) { return replace(node, text); });
    }
    if (node.is_number()) shrink_number(node);
    if (!node.is_structured()) return;
    remove_from(node.size(), [&](std::size_t first, std::size_t count) {
      Json fewer = node;
      const auto begin = std::next(fewer.begin(), static_cast<std::ptrdiff_t>(first));
      fewer.erase(begin, std::next(begin, static_cast<std::ptrdiff_t>(count)));
      return replace(node, std::move(fewer));
    });
    // A wrapper may be idle while what it wraps is not.
    if (node.size() == 1 && node.front().type() == node.type() && !(json_only_ && &node == &root_) &&
        replace(node, node.front())) {
      return shrink_value(node);
    }
    for (Json& child : node) shrink_value(child);
  }

  void shrink_number(Json& node) {
    const double value = node.get<double>();
    const auto attempt = [&](double smaller) {
      if (std::abs(smaller) >= std::abs(node.get<double>())) return false;
      return replace(node, node.is_number_float() ? Json(smaller) : Json(static_cast<std::int64_t>(smaller)));
    };
    if (attempt(0) || attempt(value < 0 ? -1 : 1)) return;
    while (attempt(std::trunc(node.get<double>() / 10))) {
    }
    attempt(std::trunc(node.get<double>()));
  }

  std::string best_;
  const StillFails& still_fails_;
  bool json_only_;
  Seconds budget_;
  Stopwatch watch_;
  bool ran_out_ = false;
  std::unordered_set<std::string> tried_;
  Json root_;
};

}  // namespace

std::string minimize(std::string input, const StillFails& still_fails, bool json_only, Seconds budget,
                     Minimization& record) {
  return Minimizer(std::move(input), still_fails, json_only, budget).run(record);
}

std::string minimize_folder(const std::string& packed, const StillFails& still_fails, Seconds budget,
                            Minimization& record) {
  const Stopwatch watch;
  const TempDir scratch;
  const fs::path folder = scratch.path() / "folder";
  unpack_folder(packed, folder);
  record = {packed.size()};
  const auto fails = [&] { return ++record.runs, still_fails(pack_folder(folder)); };
  const auto entries = [&] { return std::set<fs::path>(fs::recursive_directory_iterator(folder), {}); };
  for (const auto& path : entries()) {
    if (!fs::exists(fs::symlink_status(path)) || watch.elapsed() >= budget) continue;
    fs::rename(path, scratch.path() / "aside");
    if (!fails()) fs::rename(scratch.path() / "aside", path);
    fs::remove_all(scratch.path() / "aside");
  }
  for (const auto& path : entries()) {
    const FileState file = read_state(path);
    const auto fails_with = [&](const std::string& bytes) { return write_state(path, {bytes, file.kind}), fails(); };
    if (Minimization part; file.is_file())
      write_state(path, {minimize(file.bytes, fails_with, false, budget - watch.elapsed(), part), file.kind});
  }
  record.seconds = std::round(watch.elapsed() * 1000) / 1000;
  record.stopped = watch.elapsed() >= budget ? fmt::format("the time budget of {} s ran out", budget)
                                             : "no single step makes it smaller";
  return pack_folder(folder);
}

}  // namespace pawl
