#include "inputs/command/output_search.hpp"

#include <re2/re2.h>

#include <mutex>
#include <random>

#include "base/parallel.hpp"

namespace pawl {
namespace {

class Variations {
 public:
  Variations(const std::vector<Input>& corpus, Strings words, unsigned seed)
      : corpus_(corpus), words_(std::move(words)), random_(seed) {
    for (const auto& word : Strings(words_)) {
      if (long long number = 0; RE2::FullMatch(word, R"((\d{1,15}))", &number))
        append(words_, Strings{std::to_string(number - 1), std::to_string(number + 1)});
    }
    append(words_,
           Strings{"", "0", "1", "-1", "2", "99999999999", "0.5", " ", "\n", "\t", "\r\n", "\"", "'", "\\", ",", "é"});
  }

  Input next() {
    Input input = corpus_[below(corpus_.size())];
    for (std::size_t edits = 1 + below(2) * below(3); edits > 0; --edits) edit(input.bytes);
    return input;
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  void edit(std::string& bytes) {
    std::size_t begin = below(bytes.size() + 1);
    std::size_t end = begin;
    const std::string& other = corpus_[below(corpus_.size())].bytes;
    switch (below(6)) {
      case 0: bytes.insert(begin, words_[below(words_.size())]); return;
      case 1: bytes.erase(begin, below(2) == 0 ? 1 + below(8) : std::string::npos); return;
      case 2: bytes.insert(begin, other.substr(below(other.size() + 1), 1 + below(32))); return;
      default:
        while (begin > 0 && is_word_char(bytes[begin - 1])) --begin;
        while (end < bytes.size() && is_word_char(bytes[end])) ++end;
        bytes.replace(begin, end - begin, words_[below(words_.size())]);
    }
  }

  const std::vector<Input>& corpus_;
  Strings words_;
  std::mt19937 random_;
};

}  // namespace

std::pair<Contrast, Difference> vary_inputs(const std::function<Difference(const Input&)>& compare, const Aim& aim,
                                            const SearchOptions& options, bool may_vary, int threads) {
  Contrast result;
  Difference kind = Difference::none;
  Variations variations(options.corpus, literals_of(aim), options.seed);
  std::mutex mutex;
  const Stopwatch watch;
  const auto next = [&]() -> std::optional<Input> {
    const std::scoped_lock lock(mutex);
    if (!result.inputs.empty() || watch.elapsed() > options.time) return std::nullopt;
    if (!may_vary && result.tried == options.corpus.size()) return std::nullopt;
    const std::size_t count = result.tried++;
    return count < options.corpus.size() ? options.corpus[count] : variations.next();
  };
  parallel_for(threads, threads, [&](std::size_t /*thread*/) {
    while (auto input = next()) {
      const Difference difference = compare(*input);
      if (difference == Difference::none) continue;
      const std::scoped_lock lock(mutex);
      if (!result.inputs.empty()) return;
      kind = difference;
      result.inputs.push_back({input->bytes, input->call});
    }
  });
  return {result, kind};
}

}  // namespace pawl
