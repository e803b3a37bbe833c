#include "adopt/hollow_tests.hpp"

#include <re2/re2.h>

#include "base/grouping.hpp"
#include "check/fix_undo.hpp"
#include "frameworks/judge.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

/// The code on one side of the hunks, with the other side's text in comments that shift no line.
/// Nothing if that would change what the code means, or pawl cannot tell.
std::optional<Overlay> with_other_side_in_comments(const Services& services, const std::vector<PlacedHunk>& hunks,
                                                   bool keeps_fix) {
  const Workspace& tree = services.workspace;
  const Overlay plain = apply_undo(tree, hunks);
  for (const char* sign : {" # ", " // "}) {
    Overlay commented;
    for (const auto& [file, members] : group_by(hunks, [](const PlacedHunk& one) { return one.hunk.file; })) {
      FileState state = keeps_fix ? tree.state(file) : plain.at(file);
      Strings lines = lines_of(state);
      Language* language = services.tools.language_of(file);
      if (language == nullptr || lines.empty()) return std::nullopt;
      std::ptrdiff_t shift = 0;
      for (const auto& [hunk, start, is_exact] : pick(hunks, members)) {
        const bool has_line = !(keeps_fix ? hunk.fixed : hunk.buggy).empty();
        const std::ptrdiff_t line = static_cast<std::ptrdiff_t>(start) + shift - (has_line ? 0 : 1);
        lines.at(std::clamp<std::ptrdiff_t>(line, 0, std::ssize(lines) - 1)) +=
            sign + join(keeps_fix ? hunk.buggy : hunk.fixed, " ");
        if (!keeps_fix) shift += std::ssize(hunk.buggy) - std::ssize(hunk.fixed);
      }
      try {
        const std::string before = std::exchange(state.bytes, join(lines, "\n") + "\n");
        if (language->meaning(state.bytes) == language->meaning(before)) commented[file] = state;
      } catch (const Error&) {
        break;  // The language has another sign.
      }
    }
    if (commented.size() == plain.size()) return commented;
  }
  return std::nullopt;
}

std::set<std::pair<std::string, int>> places_of(const Symptoms& symptoms) {
  std::set<std::pair<std::string, int>> places;
  for (const Symptom& one : symptoms) places.emplace(one.test_case + one.failure.file, one.failure.line);
  return places;
}

class HollowCheck {
 public:
  HollowCheck(const Services& services, const Candidate& candidate)
      : services_(services),
        candidate_(candidate),
        test_(candidate.test()),
        symptoms_(candidate.evidence.proof.symptoms) {}

  Reason run() const {
    const char* step = "assert what the product returns or does, for the input that had the bug";
    if (!std::ranges::all_of(symptoms_, &Symptom::is_check)) return {};
    if (const std::string name = private_name(); !name.empty())
      return {"without the fix it only misses " + name + ", a private name that the fix added", step};
    if (const std::string name = mocked_function(); !name.empty())
      return {"it only watches a mock of " + name + ", which the fix changed", step};
    if (reads_source_text()) return {"it only reads the source text of the fix: a comment changes its result", step};
    return {};
  }

 private:
  [[nodiscard]] Change change() const { return {candidate_.evidence.proof.commit, candidate_.evidence.proof.fix}; }

  [[nodiscard]] std::string private_name() const {
    static const RE2 name(R"(\b(_[A-Za-z]\w*))", RE2::Latin1);
    static const RE2 looks_for(
        R"(hasattr|getattr|\b(dir|vars|callable)\b|__dict__|typeof|['"] (not )?in |hasOwn|toHaveProperty|toBeDefined|respond_to)",
        RE2::Latin1);
    const auto naming = [](const Symptom& one) {
      const bool is_missing = one.failure.kind != FailureKind::assertion && one.failure.type != "AssertionError";
      return (is_missing ? one.failure.message : "") + " " + (RE2::PartialMatch(one.check, looks_for) ? one.check : "");
    };
    const std::string said = naming(symptoms_.front());
    re2::StringPiece rest(said);
    for (std::string word; RE2::FindAndConsume(&rest, name, &word);) {
      const auto has_it_at = [&](const std::string& commit) {
        return std::ranges::any_of(product_files(services_, change()), [&](const std::string& file) {
          return has_word(services_.history.state(commit, file).bytes, word);
        });
      };
      if (std::ranges::all_of(symptoms_, [&](const Symptom& one) { return has_word(naming(one), word); }) &&
          has_it_at(change().after) && !has_it_at(change().before))
        return word;
    }
    return "";
  }

  [[nodiscard]] std::string mocked_function() const {
    static const RE2 watches(R"((?i)call(ed|s\b|_count|_args|Count)|await(ed|_count)|mock|\bspy|have the attribute)",
                             RE2::Latin1);
    static const RE2 replaces(R"((?i)patch|mock|spy|stub|setattr)", RE2::Latin1);
    const auto is_about_calls = [](const Symptom& one) {
      return RE2::PartialMatch(one.check + " " + one.failure.message, watches);
    };
    if (!std::ranges::all_of(symptoms_, is_about_calls)) return "";
    const Workspace& tree = services_.workspace;
    TestSpec unbound = test_;
    unbound.binding = {};
    const Strings lines = lines_of(tree.state(test_.test.file));
    std::string replacing;
    const BoundTest bound = services_.tools.bind(tree, {&unbound}).front();
    for (const Span& span : bound.spans) {
      for (int line = std::max(span.first, 1);
           !contains(span.part, ": ") && line <= std::min<int>(span.last, std::ssize(lines)); ++line)
        replacing += RE2::PartialMatch(lines[line - 1], replaces) ? lines[line - 1] + "\n" : "";
    }
    for (const auto& function :
         functions_around(tree, undo_on_todays_code(services_, change(), product_files(services_, change())).hunks)) {
      // The line that makes a mock names its target in quotes, or assigns to it.
      if (RE2::PartialMatch(replacing, RE2("[.'\"]" + function + R"((['"]|\s*=[^=]))", RE2::Latin1))) return function;
    }
    return "";
  }

  [[nodiscard]] bool reads_source_text() const {
    static const RE2 may_read(
        R"(getsource|__file__|linecache|[rR]ead(_text|_bytes|File|_to_string)|\bf?open\(|ifstream|include_str|\bgrep\b)",
        RE2::Latin1);
    const Workspace& tree = services_.workspace;
    const auto speaks_of_reading = [&](const auto& file) {
      return RE2::PartialMatch(tree.state(file.first).bytes, may_read);
    };
    if (candidate_.evidence.proof.undo.empty() ||
        (!candidate_.is_new_work && std::ranges::none_of(test_.binding.files, speaks_of_reading)))
      return false;
    const std::vector<PlacedHunk> hunks = place_undo(tree, candidate_.evidence.proof.undo).placed;
    std::vector<TestJob> jobs = single_jobs(tree.config, {&test_});
    jobs.front().needs_receipt = false;
    const RunOptions options{.may_keep_build = candidate_.evidence.red.kept_build};
    for (const bool keeps_fix : {false, true}) {
      const auto overlay = with_other_side_in_comments(services_, hunks, keeps_fix);
      if (!overlay) continue;
      const TestRun run = services_.tools.run(tree.trial(*overlay), jobs, options).front();
      if (keeps_fix ? std::ranges::includes(places_of(run.symptoms), places_of(symptoms_)) : run.ended_green())
        return true;
    }
    return false;
  }

  const Services& services_;
  const Candidate& candidate_;
  const TestSpec& test_;
  const Symptoms& symptoms_;
};

}  // namespace

void refuse_hollow_tests(const Services& services, std::vector<Candidate>& candidates) {
  for (Candidate& candidate : candidates) {
    Evidence& evidence = candidate.evidence;
    if (!evidence.holds() || evidence.proof.symptoms.empty()) continue;
    const Reason reason = HollowCheck(services, candidate).run();
    if (reason.empty()) continue;
    evidence.outcome = Evidence::Outcome::cannot_tell;
    evidence.obstacle = reason.within("the test is hollow: ");
  }
}

}  // namespace pawl
